//! Under `--keep-defined`, makes indices, shifts, divisors and variables plainly safe.
//!
//! A well-defined module computes the same with these guards, and what feeds them is then free to
//! change. Hazards often feed one another, so they all get their guards at once.

use rspirv::spirv::Op;

use crate::analysis::hazards::{self, Guard};
use crate::analysis::{Number, Snapshot};
use crate::edit::{Edit, Opportunity, Template, Term};
use crate::ir::{Instruction, Position};

pub fn find(snapshot: &Snapshot) -> Option<Opportunity> {
    snapshot.policy().keep_defined.then_some(())?;
    let mut guards: Vec<_> = hazards::guards(snapshot).collect();
    guards.sort_unstable();
    guards.dedup();
    let edits = (0..)
        .zip(&guards)
        .filter_map(|(number, &(at, guard))| guarded(snapshot, at, guard, 2 * number));
    let edits: Vec<_> = edits.flatten().collect();
    let anchor = guards.first().filter(|_| !edits.is_empty())?.0;
    Some(Opportunity::new(anchor, edits).keeping_values().growing())
}

fn guarded(snapshot: &Snapshot, at: Position, guard: Guard, fresh: u32) -> Option<Vec<Edit>> {
    let instruction = snapshot.at(at);
    let (word, comparison, limit, otherwise) = match guard {
        Guard::Below { word, limit } => (word, Op::ULessThan, limit, 0),
        Guard::NonZero { word } => (word, Op::INotEqual, 0, 1),
        Guard::Initialiser => return initialised(snapshot, instruction),
    };
    let (value, of_type) = (Term::of(instruction, word), snapshot.type_of(instruction.word(word))?);
    let scalar =
        snapshot.scalar(of_type).filter(|scalar| scalar.is_integer() && scalar.width >= 32)?;
    let constant = |bits| Term::number(Number::new(scalar, bits));
    let (is_safe, chosen) = (Term::Fresh(fresh), Term::Fresh(fresh + 1));
    let test = [Term::declared(Op::TypeBool, []), is_safe.clone(), value.clone(), constant(limit)];
    let choice = [Term::Id(of_type), chosen.clone(), is_safe, value, constant(otherwise)];
    Some(vec![
        Edit::Insert { before: at, new: Template::new(comparison, test) },
        Edit::Insert { before: at, new: Template::new(Op::Select, choice) },
        Edit::SetWord { at, word, to: chosen },
    ])
}

fn initialised(snapshot: &Snapshot, variable: Instruction<'_>) -> Option<Vec<Edit>> {
    let mut to = Template::copy(variable);
    to.operands.push(Term::zero(snapshot, snapshot.pointee(variable.word(1))?)?);
    Some(vec![Edit::Rewrite { at: variable.position, to }])
}
