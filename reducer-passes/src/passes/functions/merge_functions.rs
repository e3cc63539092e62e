//! Moves the code of a function that nothing calls into another function.

use crate::analysis::{Function, Snapshot};
use crate::edit::{Edit, Opportunity};
use crate::ir::opcodes;

pub fn find(snapshot: &Snapshot) -> Vec<Opportunity> {
    let with_code = || snapshot.functions().iter().filter(|function| !function.blocks.is_empty());
    let hosts: Vec<_> = with_code()
        .filter(|function| snapshot.is_entry_point(function.id))
        .chain(with_code().filter(|function| !snapshot.is_entry_point(function.id)))
        .take(2)
        .collect();
    let guests = with_code().filter(|function| {
        function.blocks.len() == 1
            && snapshot.parameters(function).next().is_none()
            && snapshot.calls_to(function.id).next().is_none()
    });
    guests
        .filter_map(|guest| {
            Some(move_into(snapshot, guest, hosts.iter().find(|host| host.id != guest.id)?))
        })
        .collect()
}

fn move_into(snapshot: &Snapshot, guest: &Function, host: &Function) -> Opportunity {
    let (source, target) =
        (&snapshot.blocks()[guest.blocks.start], &snapshot.blocks()[host.blocks.start]);
    let edits = snapshot.range(guest.span.clone()).map(|instruction| {
        let what = instruction.position..instruction.position + 1;
        match instruction.op {
            _ if !source.body().contains(&what.start) => Edit::RemoveAlone(what.start),
            op if opcodes::is_variable(op) => Edit::MoveAfter { what, after: target.span.start },
            _ => Edit::Move { what, before: target.tail() },
        }
    });
    Opportunity::new(guest.span.start, edits.chain([Edit::Rely(host.span.start)]))
}
