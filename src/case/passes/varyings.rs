//! Removes an output of one stage together with the input of the next.
//!
//! The passes on a module can take away the input first and the output later. This does in one
//! test what takes them two, and works where a driver minds an output that nothing reads.

use std::collections::BTreeSet;

use reducer_passes::edit::Opportunity;
use reducer_passes::reflect::Varying;

use super::opportunity::{CaseOpportunity, CaseView, Effect};
use crate::case::link::{RAY_TRACING, interface_of, place_in_order, stages_of_modules};
use crate::case::{Origin, Stage};

pub fn find(view: &CaseView<'_>) -> Vec<CaseOpportunity> {
    let case = view.case;
    let pipelines = match case.origin {
        Origin::Modules => stages_of_modules(case, &|_| {}).unwrap_or_default(),
        _ => case.pipelines.values().map(|pipeline| pipeline.stages.clone()).collect(),
    };

    let mut all = Vec::new();
    for mut stages in pipelines {
        stages.retain(|stage| !RAY_TRACING.contains(stage.kind));
        stages.sort_by_key(|stage| place_in_order(stage.kind));
        for pair in stages.windows(2).rev() {
            all.extend(between(view, &pair[0], &pair[1]).into_iter().flatten());
        }
    }

    // Pipelines may share a pair of stages.
    let mut seen = BTreeSet::new();
    all.retain(|opportunity| seen.insert(opportunity.variant));
    all
}

fn between(view: &CaseView<'_>, earlier: &Stage, later: &Stage) -> Option<Vec<CaseOpportunity>> {
    let outputs = interface_of(view.case, earlier).ok()?.outputs;
    let inputs = interface_of(view.case, later).ok()?.inputs;
    let start =
        |varying: &Varying| varying.slots.first().map(|slot| (slot.location, slot.component));

    let removal = |input: &Varying| {
        let output = outputs.iter().find(|output| start(output) == start(input))?;
        let key = (earlier.shader, later.shader, later.kind, start(input));
        let mut removal =
            CaseOpportunity::new(key, Effect::OtherInputs, |_| {}).changing_interface();

        for (shader, varying) in [(earlier.shader, output), (later.shader, input)] {
            let position = view.snapshots[&shader].position_of(varying.variable)?;
            removal.on_modules.push((shader, Opportunity::remove(position)));
        }
        Some(removal)
    };
    Some(inputs.iter().filter_map(removal).collect())
}
