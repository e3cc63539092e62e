//! Turns a global variable that one function uses into a local variable of that function.

use rspirv::spirv::{Decoration, Op, StorageClass};
use rustc_hash::FxHashSet;

use crate::analysis::Snapshot;
use crate::edit::{Edit, Opportunity, Template, Term};
use crate::ir::{Id, Instruction, opcodes};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot
        .globals()
        .filter(|global| global.op == Op::Variable)
        .filter_map(|variable| localised(snapshot, variable))
}

fn localised(snapshot: &Snapshot, variable: Instruction<'_>) -> Option<Opportunity> {
    let (id, held) = (
        variable.word(2),
        snapshot.pointee(variable.word(1)).filter(|&held| snapshot.facts(held).has_zero)?,
    );
    let local_pointer = |to| Term::pointer_type(StorageClass::Function, Term::Id(to));
    let function = snapshot.layout().function_of(snapshot.users(id).next()?.0.position)?;
    let before =
        snapshot.blocks()[snapshot.functions()[function].blocks.clone().next()?].span.start + 1;
    let mut new = Template::new(
        Op::Variable,
        [local_pointer(held), Term::Fresh(0), Term::Literal(StorageClass::Function as u32)],
    );
    new.operands.extend(variable.operands().map(|(_, initial)| Term::Id(initial)));
    let mut opportunity = Opportunity::replace(variable.position, id, Term::Fresh(0));
    opportunity.edits.push(Edit::Insert { before, new });
    let mut pointers = vec![id];
    while let Some(pointer) = pointers.pop() {
        for (user, word) in snapshot.users(pointer) {
            let is_derived = opcodes::is_access_chain(user.op)
                && word == 3
                && user.position > snapshot.position_of(pointer)?;
            let is_access = matches!((user.op, word), (Op::Load, 3) | (Op::Store, 1))
                && user.words.len() == word + 1 + usize::from(word == 1);
            if snapshot.layout().function_of(user.position) != Some(function)
                || !is_derived && !is_access
            {
                return None;
            }
            if is_derived {
                opportunity.edits.push(Edit::SetWord {
                    at: user.position,
                    word: 1,
                    to: local_pointer(snapshot.pointee(user.word(1))?),
                });
                pointers.push(user.word(2));
            }
        }
    }
    opportunity.edits.extend(
        interface_decorations(snapshot, held)
            .into_iter()
            .map(|decoration| Edit::Remove(decoration.position)),
    );
    Some(opportunity)
}

/// What marks the type and its parts as belonging to a buffer or a stage's interface.
fn interface_decorations(snapshot: &Snapshot, of_type: Id) -> Vec<Instruction<'_>> {
    let (mut found, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![of_type]);
    while let Some(declaration) = pending.pop().and_then(|id| snapshot.definition(id)) {
        let id = declaration.word(1);
        if opcodes::is_type(declaration.op) && seen.insert(id) {
            found.extend(snapshot.member_decorations(id));
            found.extend(
                snapshot
                    .decorations(id)
                    .filter(|decoration| decoration.word(2) != Decoration::RelaxedPrecision as u32),
            );
            pending.extend(declaration.operands().map(|(_, part)| part));
        }
    }
    found
}
