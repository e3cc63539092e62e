//! Makes a function return nothing. Its callers get a constant.

use rspirv::spirv::Op;

use crate::analysis::{Function, Snapshot};
use crate::edit::{Edit, Opportunity, Template, Term};
use crate::ir::views::{OpFunction, OpReturnValue};
use crate::ir::{Instruction, WordIndex};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot
        .functions()
        .iter()
        .filter(|function| function.has_body() && !snapshot.returns_void(function))
        .filter(|function| snapshot.is_only_called(function.id))
        .map(|function| return_nothing(snapshot, function))
}

fn return_nothing(snapshot: &Snapshot, function: &Function) -> Opportunity {
    let start = function.span.start;
    let parameter_types = snapshot.parameters(function).map(Instruction::type_id);
    let signature = Term::function_type(Term::void_type(), parameter_types);

    let mut edits = vec![
        Edit::set_result_type(start, Term::void_type()),
        Edit::set(start, OpFunction::FUNCTION_TYPE, signature),
    ];
    for exit in snapshot.range(function.span).filter_map(OpReturnValue::of) {
        edits.push(Edit::rewrite(exit.position, Template::new(Op::Return, [])));
    }

    // With a new id for each call, repair sees the old results as deleted.
    for (number, call) in snapshot.calls_to(function.id).enumerate() {
        edits.push(Edit::set_result_type(call.position, Term::void_type()));
        edits.push(Edit::set(call.position, WordIndex::RESULT, Term::Fresh(number)));
    }

    Opportunity::new(start, edits)
}
