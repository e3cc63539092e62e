//! Under `--keep-defined`, makes indices, shifts, divisors and variables plainly safe.
//!
//! A well-defined module computes the same with these guards, and what feeds them is then free to
//! change. Hazards often feed one another, so they all get their guards at once.

use rspirv::spirv::Op;

use crate::analysis::Snapshot;
use crate::analysis::hazards::Guard;
use crate::analysis::values::Components;
use crate::edit::{Edit, Opportunity, Template, Term};
use crate::ir::Instruction;
use crate::semantics::{Number, Scalar};

pub fn find(snapshot: &Snapshot) -> Option<Opportunity> {
    if !snapshot.policy().keep_defined {
        return None;
    }

    let mut guards: Vec<_> = snapshot.hazard_guards().collect();
    guards.sort_unstable();
    guards.dedup();

    let mut edits = Vec::new();
    for (number, &(at, guard)) in guards.iter().enumerate() {
        edits.extend(add_guard(snapshot, snapshot.at(at), guard, number).unwrap_or_default());
    }

    let &(anchor, _) = guards.first()?;
    (!edits.is_empty()).then(|| Opportunity::new(anchor, edits).keeping_values().growing())
}

/// `number` tells the new ids of this guard from those of the others.
fn add_guard(
    snapshot: &Snapshot,
    instruction: Instruction<'_>,
    guard: Guard,
    number: usize,
) -> Option<Vec<Edit>> {
    let word = match guard {
        Guard::Below { word, .. } | Guard::NonZero { word } => word,
        Guard::Initializer => return add_initializer(snapshot, instruction),
        Guard::Zero => {
            return Some(
                Edit::replace(instruction, Term::zero(snapshot, instruction.type_id())?).into(),
            );
        }
    };

    let value = instruction.id_at(word);
    let of_type = snapshot.type_of(value)?;
    let Components { scalar, count } =
        snapshot.components(of_type).filter(|parts| parts.scalar.width >= 32)?;

    // `comparison(x, bound) ? x : otherwise`
    let (zero, one) = (Number::zero(scalar), Number::one(scalar));
    let (comparison, bound, otherwise) = match guard {
        Guard::Below { limit, .. } => (Op::ULessThan, Number::new(scalar, limit), zero),
        _ if scalar.is_float() => (Op::FOrdNotEqual, zero, one),
        _ => (Op::INotEqual, zero, one),
    };

    let boolean = Term::scalar_type(Scalar::BOOL);
    let ([bound, otherwise], test_type) = match count {
        1 => ([bound, otherwise].map(Term::number), boolean),
        2..=Components::MAX_COUNT => (
            [bound, otherwise]
                .map(|each| Term::composite(of_type, vec![Term::number(each); count as usize])),
            Term::declared(Op::TypeVector, [boolean, Term::Literal(count)]),
        ),
        _ => return None,
    };

    let is_safe = Term::Fresh(2 * number);
    let guarded = Term::Fresh(2 * number + 1);
    let test = Template::value(comparison, test_type, is_safe.clone(), [value.into(), bound]);
    let choice =
        Template::value(Op::Select, of_type, guarded.clone(), [is_safe, value.into(), otherwise]);

    let at = instruction.position;
    Some(vec![Edit::insert(at, test), Edit::insert(at, choice), Edit::set(at, word, guarded)])
}

fn add_initializer(snapshot: &Snapshot, variable: Instruction<'_>) -> Option<Vec<Edit>> {
    let zero = Term::zero(snapshot, snapshot.pointee(variable.type_id())?)?;
    Some(vec![Edit::rewrite(variable.position, Template::copy(variable).extended([zero]))])
}
