//! Makes a wide or narrow scalar type 32 bits wide, or merges it into another that the module has.

use rspirv::spirv::{Decoration, Op};
use rustc_hash::FxHashSet;

use crate::analysis::{Number, Scalar, ScalarKind, Snapshot};
use crate::edit::{Edit, Opportunity, Template, Term};
use crate::ir::{Id, Instruction, opcodes};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let declared =
        snapshot.globals().filter(|global| matches!(global.op, Op::TypeInt | Op::TypeFloat));
    let scalars: Vec<_> = declared
        .filter_map(|declaration| Some((declaration, snapshot.scalar(declaration.word(1))?)))
        .collect();
    let mut changes = Vec::new();
    for &(declaration, old) in scalars.iter().rev().take(64) {
        // Those of the same kind first, since most opcodes take nothing else.
        let mut targets: Vec<_> = scalars
            .iter()
            .map(|&(_, other)| other)
            .filter(|&other| other.width == 32 && other != old)
            .take(3)
            .collect();
        targets.extend(
            Some(Scalar { width: 32, ..old })
                .filter(|same| *same != old && !targets.contains(same)),
        );
        targets.sort_by_key(|target| {
            (target.is_integer() != old.is_integer(), target.kind != old.kind)
        });
        changes.extend(targets.into_iter().map(|new| (declaration, old, new)));
    }
    changes.into_iter().map(|(declaration, old, new)| {
        let id = declaration.word(1);
        let mut opportunity =
            Opportunity::replace(declaration.position, id, Term::scalar_type(new)).variant(new);
        opportunity.edits.extend(
            snapshot.instructions().flat_map(|instruction| adapt(snapshot, instruction, old, new)),
        );
        if old.width < new.width {
            opportunity.edits.extend(spread_layout(snapshot, id, new.width / old.width));
        }
        opportunity
    })
}

/// The edits for an instruction whose encoding or opcode depends on the type.
fn adapt(snapshot: &Snapshot, instruction: Instruction<'_>, old: Scalar, new: Scalar) -> Vec<Edit> {
    let at = instruction.position;
    let scalar_of = |value| Some(snapshot.components(snapshot.type_of(value)?)?.0);
    let converted =
        |bits| convert(Number::new(old, bits), new).words().into_iter().map(Term::Literal);
    match instruction.op {
        Op::Constant | Op::SpecConstant if scalar_of(instruction.word(2)) == Some(old) => {
            let bits = snapshot.default_number(instruction.word(2)).map_or(0, |number| number.bits);
            vec![Edit::Rewrite {
                at,
                to: Template::redefining(instruction, instruction.op, converted(bits)),
            }]
        }
        Op::Switch if scalar_of(instruction.word(1)) == Some(old) => {
            let mut to =
                Template::new(Op::Switch, [Term::of(instruction, 1), Term::of(instruction, 2)]);
            let cases = instruction.words_from(3).chunks_exact(old.width.div_ceil(32) as usize + 1);
            let mut seen = FxHashSet::default();
            for case in cases.filter(|case| seen.insert(case[0])) {
                to.operands
                    .extend(converted(case[0].into()).chain([Term::Id(case[case.len() - 1])]));
            }
            vec![Edit::Rewrite { at, to }]
        }
        op if opcodes::is_between(op, Op::ConvertFToU, Op::FConvert) || op == Op::Bitcast => {
            let after =
                |value| scalar_of(value).map(|scalar| if scalar == old { new } else { scalar });
            let is_affected =
                [2, 3].iter().any(|&word| scalar_of(instruction.word(word)) == Some(old));
            match (after(instruction.word(2)), after(instruction.word(3))) {
                (Some(to), Some(from)) if is_affected && to == from => {
                    vec![
                        Edit::ReplaceUses {
                            of: instruction.word(2),
                            with: Term::of(instruction, 3),
                        },
                        Edit::Remove(at),
                    ]
                }
                (Some(to), Some(from))
                    if is_affected
                        && to.width == from.width
                        && to.is_integer()
                        && from.is_integer() =>
                {
                    vec![Edit::Rewrite {
                        at,
                        to: Template { op: Op::Bitcast, ..Template::copy(instruction) },
                    }]
                }
                _ => Vec::new(),
            }
        }
        _ => Vec::new(),
    }
}

/// Integers and doubles keep their value as far as it fits; anything else that is not 0 becomes 1.
fn convert(number: Number, to: Scalar) -> Number {
    match (number.scalar.kind, to.kind) {
        (ScalarKind::Signed, ScalarKind::Signed | ScalarKind::Unsigned) => {
            Number::new(to, number.signed() as u64)
        }
        (ScalarKind::Unsigned, ScalarKind::Signed | ScalarKind::Unsigned) => {
            Number::new(to, number.bits)
        }
        (ScalarKind::Float, ScalarKind::Float) if number.scalar.width == 64 => {
            Number::new(to, (f64::from_bits(number.bits) as f32).to_bits().into())
        }
        _ if number.bits == 0 => Number::new(to, 0),
        _ => Number::one(to),
    }
}

/// Multiplies the offsets and strides of every type that holds the widened scalar.
fn spread_layout(snapshot: &Snapshot, scalar: Id, factor: u32) -> Vec<Edit> {
    let (mut holders, mut edits) = (FxHashSet::from_iter([scalar]), Vec::new());
    for declaration in snapshot.globals().filter(|global| opcodes::is_type(global.op)) {
        if !declaration.operands().any(|(_, part)| holders.contains(&part)) {
            continue;
        }
        let id = declaration.word(1);
        holders.extend((declaration.op != Op::TypePointer).then_some(id));
        for decoration in snapshot.decorations(id).chain(snapshot.member_decorations(id)) {
            let word = decoration.words.len() - 1;
            let is_distance =
                [Decoration::Offset, Decoration::ArrayStride, Decoration::MatrixStride].iter().any(
                    |&kind| {
                        decoration
                            .enumerants()
                            .next()
                            .is_some_and(|(_, found)| found == kind as u32)
                    },
                );
            edits.extend(is_distance.then(|| {
                Edit::set_literal(
                    decoration.position,
                    word,
                    decoration.word(word).wrapping_mul(factor),
                )
            }));
        }
    }
    edits
}
