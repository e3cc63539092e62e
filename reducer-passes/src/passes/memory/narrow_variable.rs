//! Gives a variable the type of the only part of it that matters, so that the access chain,
//! extraction or conversion next to it can go. Other values of the old type are left alone.

use rspirv::spirv::{Decoration, Op, StorageClass};

use crate::analysis::Snapshot;
use crate::edit::{Edit, Opportunity, Term};
use crate::ir::{Id, Instruction, opcodes};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    use StorageClass::*;
    snapshot.all(Op::Variable).filter_map(|variable| {
        let (at, id) = (variable.position, variable.word(2));
        let class = snapshot
            .storage_of(id)
            .filter(|class| matches!(class, Function | Private | Workgroup | Input | Output))?;
        if snapshot.is_decorated(id, Decoration::BuiltIn) {
            return None;
        }
        let mut edits = Vec::new();
        let mut wanted =
            snapshot.users(id).map(|(user, word)| bypass(snapshot, user, word, &mut edits));
        let held = wanted.next()??;
        let is_plain = matches!(class, Function | Private | Workgroup)
            || is_numeric(snapshot, held) && !snapshot.is_decorated(id, Decoration::Component);
        if !wanted.all(|other| other == Some(held)) || !is_plain {
            return None;
        }
        edits.extend([
            Edit::SetWord { at, word: 1, to: Term::pointer_type(class, Term::Id(held)) },
            Edit::DropWords { at, words: 4..5 },
        ]);
        Some(Opportunity::new(at, edits).variant(snapshot.facts(held).shape))
    })
}

/// The type that would let this user of the variable do with one instruction less.
fn bypass(
    snapshot: &Snapshot,
    user: Instruction<'_>,
    word: usize,
    edits: &mut Vec<Edit>,
) -> Option<Id> {
    let replace = |old: Instruction<'_>, with| {
        [Edit::ReplaceUses { of: old.word(2), with: Term::Id(with) }, Edit::Remove(old.position)]
    };
    match (user.op, word) {
        (op, 3) if opcodes::is_access_chain(op) => {
            edits.extend(replace(user, user.word(3)));
            snapshot.pointee(user.word(1))
        }
        (Op::Load, 3) => {
            let mut readers = snapshot.users(user.word(2)).map(|(reader, _)| reader);
            let reader = readers.next().filter(|reader| {
                opcodes::is_arithmetic(reader.op) && reader.word(1) != user.word(1)
            })?;
            edits.extend(replace(reader, user.word(2)));
            edits.push(Edit::SetWord { at: user.position, word: 1, to: Term::of(reader, 1) });
            readers.all(|other| other.position == reader.position).then(|| reader.word(1))
        }
        (Op::Store, 1) => {
            let value = snapshot
                .definition(user.word(2))
                .filter(|value| opcodes::is_arithmetic(value.op))?;
            let (_, source) =
                value.operands().find(|&(_, id)| !snapshot.is_constant_or_undef(id))?;
            edits.push(Edit::SetWord { at: user.position, word: 2, to: Term::Id(source) });
            edits.extend(
                (snapshot.users(user.word(2)).len() == 1)
                    .then(|| replace(value, source))
                    .into_iter()
                    .flatten(),
            );
            snapshot.type_of(source).filter(|&of_type| of_type != value.word(1))
        }
        _ => None,
    }
}

/// It fits one location, as any input or output did before.
fn is_numeric(snapshot: &Snapshot, of_type: Id) -> bool {
    snapshot.components(of_type).is_some_and(|(scalar, _)| scalar.width == 32)
}
