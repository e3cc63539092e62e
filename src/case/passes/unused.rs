//! Removes a part that nothing referred to in the input.

use super::opportunity::{CaseOpportunity, CaseView, Effect};
use super::references::{Part, referred_to};
use crate::case::Origin;

pub fn find(view: &CaseView<'_>) -> Vec<CaseOpportunity> {
    if view.case.origin == Origin::Modules {
        return Vec::new();
    }

    let in_use = referred_to(view.case);
    let unused = Part::all_of(view.case).filter(|part| !in_use.contains(part));
    unused
        .map(|part| CaseOpportunity::new(part, Effect::None, move |case| part.remove_from(case)))
        .collect()
}
