//! Under `--keep-defined`, makes indices, shifts, divisors and variables plainly safe.
//!
//! A well-defined module computes the same with these guards, and what feeds them is then free to
//! change. Hazards often feed one another, so they all get their guards at once.

use rspirv::spirv::Op;

use crate::analysis::Snapshot;
use crate::analysis::hazards::Guard;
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

/// `comparison(x, bound) ? x : otherwise`
struct Fallback {
    comparison: Op,
    bound: u64,
    otherwise: u64,
}

/// `number` tells the new ids of this guard from those of the others.
fn add_guard(
    snapshot: &Snapshot,
    instruction: Instruction<'_>,
    guard: Guard,
    number: usize,
) -> Option<Vec<Edit>> {
    let (word, fallback) = match guard {
        Guard::Below { word, limit } => {
            (word, Fallback { comparison: Op::ULessThan, bound: limit, otherwise: 0 })
        }
        Guard::NonZero { word } => {
            (word, Fallback { comparison: Op::INotEqual, bound: 0, otherwise: 1 })
        }
        Guard::Initializer => return add_initializer(snapshot, instruction),
    };

    let value = instruction.id_at(word);
    let of_type = snapshot.type_of(value)?;
    let scalar = snapshot
        .scalar(of_type)
        .filter(|scalar| scalar.is_integer() && scalar.width >= 32)?;
    let constant = |bits| Term::number(Number::new(scalar, bits));

    let is_safe = Term::Fresh(2 * number);
    let guarded = Term::Fresh(2 * number + 1);
    let test = Template::value(
        fallback.comparison,
        Term::scalar_type(Scalar::BOOL),
        is_safe.clone(),
        [value.into(), constant(fallback.bound)],
    );
    let choice = Template::value(
        Op::Select,
        of_type,
        guarded.clone(),
        [is_safe, value.into(), constant(fallback.otherwise)],
    );

    let at = instruction.position;
    Some(vec![Edit::insert(at, test), Edit::insert(at, choice), Edit::set(at, word, guarded)])
}

fn add_initializer(snapshot: &Snapshot, variable: Instruction<'_>) -> Option<Vec<Edit>> {
    let zero = Term::zero(snapshot, snapshot.pointee(variable.type_id())?)?;
    Some(vec![Edit::rewrite(variable.position, Template::copy(variable).extended([zero]))])
}
