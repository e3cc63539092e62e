//! Makes plain what a person could recognise in a case, and lists what is left.

mod data;
mod names;
mod state;

use std::collections::BTreeSet;
use std::sync::Arc;

use reducer_passes::analysis::Snapshot;
use reducer_passes::anonymise::{self, Remnant};
use reducer_passes::edit::Opportunity;
use reducer_passes::policy::Policy;

use super::opportunity::{CaseOpportunity, CaseView, Effect};
use crate::case::{Author, Case, Shader};
pub use names::chosen_names;

pub fn find_names(view: &CaseView<'_>) -> Vec<CaseOpportunity> {
    let mut all = names::find(view);
    all.extend(on_modules(view, |snapshot| {
        anonymise::without_generator(snapshot).into_iter().collect()
    }));
    all
}

pub fn find_strings(view: &CaseView<'_>) -> Vec<CaseOpportunity> {
    on_modules(view, anonymise::plain_texts)
}

pub fn find_numbers(view: &CaseView<'_>) -> Vec<CaseOpportunity> {
    let mut all = on_modules(view, anonymise::plain_numbers);
    all.extend(data::find(view.case));
    all
}

fn on_modules(
    view: &CaseView<'_>,
    find: fn(&Snapshot) -> Vec<Opportunity>,
) -> Vec<CaseOpportunity> {
    let mut all = Vec::new();
    for (&shader, snapshot) in view.users_modules() {
        all.extend(find(snapshot).into_iter().map(|edit| {
            let key = (shader, snapshot.at(edit.anchor).tag, edit.variant);
            let effect = if edit.keeps_values { Effect::None } else { Effect::OtherResults };
            let offer = CaseOpportunity::new(key, effect, |_| {});
            CaseOpportunity { risk: edit.risk, on_modules: vec![(shader, edit)], ..offer }
        }));
    }
    all
}

/// In order, and each once.
pub fn remnants(case: &Case) -> BTreeSet<Remnant> {
    let shaders = case.shaders.values().filter(|shader| shader.author == Author::User);
    let of_module = |shader: &Arc<Shader>| {
        anonymise::remnants(&Snapshot::new(shader.module.clone(), Policy::default()))
    };

    let of_case = [names::remnants(case), data::remnants(case), state::remnants(case)];
    shaders.flat_map(of_module).chain(of_case.into_iter().flatten()).collect()
}
