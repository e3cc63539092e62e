//! Drops a parameter and its arguments. A pointer to function memory becomes a local variable.

use rspirv::spirv::{Op, StorageClass};

use crate::analysis::{Function, Snapshot};
use crate::edit::{Edit, Opportunity, Template, Term};
use crate::ir::Instruction;
use crate::ir::views::{OpFunction, OpFunctionCall};

const RISK_IF_USED: f32 = 0.3;
const RISK_IF_UNUSED: f32 = 0.03;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let functions = snapshot
        .functions()
        .iter()
        .filter(|function| may_lose_parameters(snapshot, function));

    functions.flat_map(move |function| {
        let parameters = snapshot.parameters(function).enumerate();
        parameters
            .filter_map(move |(number, parameter)| remove(snapshot, function, number, parameter))
    })
}

/// A kernel is an entry point with parameters.
fn may_lose_parameters(snapshot: &Snapshot, function: &Function) -> bool {
    let can_adapt = |user: Instruction<'_>| {
        matches!(user.op, Op::FunctionCall | Op::EntryPoint) || snapshot.is_debug_info(user)
    };
    function.has_body() && snapshot.users(function.id).all(can_adapt)
}

fn remove(
    snapshot: &Snapshot,
    function: &Function,
    number: usize,
    parameter: Instruction<'_>,
) -> Option<Opportunity> {
    let signature = snapshot.signature_of(function.id)?;
    let types = signature.parameter_types().iter().enumerate();
    let other_types = types.filter(|&(other, _)| other != number).map(|(_, of_type)| of_type);
    let new_signature = Term::function_type(signature.return_type().into(), other_types);

    let mut edits = vec![
        Edit::Remove(parameter.position),
        Edit::set(function.span.start, OpFunction::FUNCTION_TYPE, new_signature),
    ];
    for call in snapshot.calls_to(function.id) {
        edits.push(Edit::drop_word(call.position, OpFunctionCall::ARGUMENTS + number));
    }

    let is_used = snapshot.is_used(parameter.id());
    if is_used && snapshot.storage_of(parameter.id()) == Some(StorageClass::Function) {
        let variable = Term::Fresh(0);
        let start = snapshot.block(function.entry_block()?).body().start;
        edits.push(Edit::insert(
            start,
            Template::local_variable(parameter.type_id(), variable.clone()),
        ));
        edits.push(Edit::replace_uses(parameter.id(), variable));
    }

    let risk = if is_used { RISK_IF_USED } else { RISK_IF_UNUSED };
    Some(Opportunity::new(parameter.position, edits).risk(risk))
}
