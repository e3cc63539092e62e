//! Removes a global variable with all that goes through it, or takes an unused one off an entry
//! point's list.

use crate::analysis::Snapshot;
use crate::edit::{Edit, Opportunity};
use crate::ir::opcodes;

pub fn find(snapshot: &Snapshot) -> Vec<Opportunity> {
    let variables = snapshot.globals().filter(|global| opcodes::is_variable(global.op));
    let mut all: Vec<_> =
        variables.map(|variable| Opportunity::remove(variable.position)).collect();
    for entry_point in snapshot.entry_points().filter(|_| !snapshot.policy().keep_interface) {
        let Some(function) = snapshot.function_with_id(entry_point.word(2)) else { continue };
        let used = snapshot.calls().globals_under(function);
        for (word, id) in snapshot.listed_interface(entry_point) {
            if let Some(variable) =
                snapshot.position_of(id).filter(|variable| used.binary_search(variable).is_err())
            {
                let edit = Edit::DropWords { at: entry_point.position, words: word..word + 1 };
                all.push(Opportunity::new(variable, [edit]).variant(entry_point.tag));
            }
        }
    }
    all
}
