//! Removes a global variable with all that goes through it, or takes an unused one off an entry
//! point's list.

use crate::analysis::Snapshot;
use crate::edit::{Edit, Opportunity};
use crate::ir::views::{AnyVariable, OpEntryPoint};

pub fn find(snapshot: &Snapshot) -> Vec<Opportunity> {
    let variables = snapshot.every_global::<AnyVariable>();
    let mut all: Vec<_> = variables
        .map(|variable| Opportunity::remove(variable.position))
        .collect();

    if !snapshot.policy().keep_interface {
        for entry_point in snapshot.entry_points() {
            all.extend(unlist_unused(snapshot, entry_point));
        }
    }
    all
}

fn unlist_unused(snapshot: &Snapshot, entry_point: OpEntryPoint<'_>) -> Vec<Opportunity> {
    let Some(function) = snapshot.function_with_id(entry_point.function()) else {
        return Vec::new();
    };
    let used = snapshot.calls().globals_under(function);
    let mut all = Vec::new();

    for (word, id) in entry_point.interface() {
        if let Some(variable) = snapshot.position_of(id)
            && used.binary_search(&variable).is_err()
        {
            let edit = Edit::drop_word(entry_point.position, word);
            all.push(Opportunity::new(variable, [edit]).variant(entry_point.tag));
        }
    }
    all
}
