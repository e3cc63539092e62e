//! Removes a pipeline.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::opportunity::{CaseOpportunity, CaseView, Effect};
use super::references::{goes_unnoticed, pipeline_of};

/// Of removing them all. One is nearly always to blame, and this takes about half at a time.
const TOTAL_RISK: f32 = 1.6;

pub fn find(view: &CaseView<'_>) -> Vec<CaseOpportunity> {
    let case = view.case;
    if case.pipeline_count() < 2 {
        return Vec::new();
    }

    let libraries: BTreeSet<_> = case.pipelines.values().flat_map(|one| &one.libraries).collect();
    let read = case.pipelines.keys().filter(|id| !libraries.contains(id)).map(|&id| {
        let is_unnoticed = goes_unnoticed(case, |command| pipeline_of(command) == Some(id));
        let effect = if is_unnoticed { Effect::None } else { Effect::OtherInputs };
        CaseOpportunity::new(id, effect, move |case| drop(case.pipelines.remove(&id)))
    });

    // The last first, which is the cheapest to take out of a long list.
    let unread = case.unread_pipelines.iter().rev().map(|&place| {
        CaseOpportunity::new(place, Effect::None, move |case| {
            let places = Arc::make_mut(&mut case.unread_pipelines);
            if let Ok(index) = places.binary_search(&place) {
                places.remove(index);
            }
        })
    });

    let risk = TOTAL_RISK / case.pipeline_count() as f32;
    read.chain(unread).map(|opportunity| opportunity.risk(risk)).collect()
}
