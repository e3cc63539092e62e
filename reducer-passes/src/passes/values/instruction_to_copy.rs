//! Replaces an instruction with a copy, for a bug that is about its decoration, its place or what it
//! uses, and not about what it computes.

use rspirv::spirv::{Decoration, Op};

use crate::analysis::Snapshot;
use crate::edit::{Opportunity, Template, Term};
use crate::ir::views::Operator;
use crate::ir::{Id, Instruction};

/// In a larger module, the types that copies could free are needed elsewhere.
const LARGEST_MODULE_FOR_OPERATORS: usize = 48;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let is_small = snapshot.instruction_count() <= LARGEST_MODULE_FOR_OPERATORS;
    let operators = snapshot.code().take_while(move |_| is_small).filter_map(Operator::of);

    of_decorated(snapshot).chain(operators.filter_map(|operator| of_operand(snapshot, operator)))
}

/// A computed operand, if there is one.
fn of_operand(snapshot: &Snapshot, operator: Operator<'_>) -> Option<Opportunity> {
    let alike = operator
        .operand_ids()
        .filter(|&id| snapshot.type_of(id) == operator.result_type());
    let operand = alike.min_by_key(|&id| snapshot.is_constant_or_undef(id))?;
    let copy = Template::redefining(*operator, Op::CopyObject, [operand.into()]);

    Some(Opportunity::rewrite(operator.position, copy).variant("operand"))
}

fn of_decorated(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let any_number = snapshot.globals().find(|global| snapshot.number(global.id()).is_some());

    snapshot
        .code()
        .filter(|value| !matches!(value.op, Op::Variable | Op::Phi))
        .filter(|value| has_decoration_that_fits_a_copy(snapshot, value.id()))
        .filter_map(move |value| match value.op {
            Op::CopyObject => of_another_type(snapshot, value, any_number?),
            _ => of_zero(snapshot, value),
        })
}

fn of_zero(snapshot: &Snapshot, value: Instruction<'_>) -> Option<Opportunity> {
    let zero = Term::zero(snapshot, value.result_type()?)?;
    Some(Opportunity::rewrite(value.position, Template::redefining(value, Op::CopyObject, [zero])))
}

/// A copy that nothing uses needs no type of its own.
fn of_another_type(
    snapshot: &Snapshot,
    copy: Instruction<'_>,
    constant: Instruction<'_>,
) -> Option<Opportunity> {
    let result = Term::verbatim(copy.id());
    let retyped =
        Template::value(Op::CopyObject, constant.type_id(), result, [constant.id().into()]);

    (!snapshot.is_used(copy.id()) && copy.type_id() != constant.type_id())
        .then(|| Opportunity::rewrite(copy.position, retyped).variant("retyped"))
}

fn has_decoration_that_fits_a_copy(snapshot: &Snapshot, id: Id) -> bool {
    snapshot.is_decorated(id, Decoration::RelaxedPrecision)
        || snapshot.is_decorated(id, Decoration::NonUniform)
}
