//! Fixes a specialisation constant at its default value. One that is computed becomes 1.

use rspirv::spirv::Op;

use crate::analysis::Snapshot;
use crate::edit::{Opportunity, Template, Term};
use crate::ir::views::OpComposite;
use crate::ir::{Instruction, opcodes};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let constants = snapshot.globals().filter(|global| opcodes::is_spec_constant(global.op));

    constants.filter_map(|constant| match OpComposite::of(constant) {
        Some(composite) => fix_composite(snapshot, composite),
        None => fix_value(snapshot, constant),
    })
}

/// Possible once all its constituents are fixed.
fn fix_composite(snapshot: &Snapshot, composite: OpComposite<'_>) -> Option<Opportunity> {
    if composite
        .constituents()
        .iter()
        .any(|part| opcodes::is_spec_constant(snapshot.op_of(part)))
    {
        return None;
    }

    let fixed = Template::copy(*composite).with_op(Op::ConstantComposite);
    Some(Opportunity::rewrite(composite.position, fixed))
}

fn fix_value(snapshot: &Snapshot, constant: Instruction<'_>) -> Option<Opportunity> {
    let value = match snapshot.default_number(constant.id()) {
        Some(default) => Term::number(default),
        None => Term::one(snapshot, constant.type_id())
            .or_else(|| Term::zero(snapshot, constant.type_id()))?,
    };
    Some(Opportunity::replace(constant, value))
}
