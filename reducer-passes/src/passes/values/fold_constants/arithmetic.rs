//! Operations on constants, one component at a time. What is undefined is not folded.

use crate::analysis::Snapshot;
use crate::edit::{Opportunity, Term};
use crate::ir::Instruction;
use crate::semantics;
use crate::semantics::{Computed, Modifiers, Number, Operation};

pub(super) fn fold(snapshot: &Snapshot, instruction: Instruction<'_>) -> Option<Opportunity> {
    let results = evaluate_components(snapshot, instruction)?;

    let constant = match results[..] {
        [only] => Term::number(only.number),
        _ => Term::composite(
            instruction.type_id(),
            results.iter().map(|result| Term::number(result.number)),
        ),
    };
    let opportunity = Opportunity::replace(instruction, constant);

    let is_exact = results.iter().all(|result| result.is_exact);
    Some(if is_exact { opportunity.keeping_values() } else { opportunity })
}

fn evaluate_components(snapshot: &Snapshot, instruction: Instruction<'_>) -> Option<Vec<Computed>> {
    let (operation, arguments) = Operation::of(snapshot, instruction)?;
    let result = snapshot.components(instruction.type_id())?;
    let count = result.count as usize;

    let arguments: Vec<Vec<Number>> =
        arguments.iter().map(|id| snapshot.numbers(id)).collect::<Option<_>>()?;
    if arguments.is_empty() || arguments.iter().any(|argument| argument.len() != count) {
        return None;
    }

    let modifiers = Modifiers::of(snapshot.decorations(instruction.id()));
    let evaluate_one = |component: usize| {
        let numbers: Vec<Number> = arguments.iter().map(|argument| argument[component]).collect();
        semantics::evaluate(operation, modifiers, &numbers, result.scalar).ok()
    };
    (0..count).map(evaluate_one).collect()
}
