//! Fixes a specialisation constant at its default value. One that is computed becomes 1.

use rspirv::spirv::Op;

use crate::analysis::Snapshot;
use crate::edit::{Edit, Opportunity, Template, Term};
use crate::ir::opcodes;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot.globals().filter(|global| opcodes::is_spec_constant(global.op)).filter_map(
        |constant| {
            let (at, id, of_type) = (constant.position, constant.word(2), constant.word(1));
            if constant.op == Op::SpecConstantComposite {
                let to = Template { op: Op::ConstantComposite, ..Template::copy(constant) };
                let is_fixed = constant
                    .operands()
                    .all(|(_, part)| !opcodes::is_spec_constant(snapshot.op_of(part)));
                return is_fixed.then(|| Opportunity::new(at, [Edit::Rewrite { at, to }]));
            }
            let default = snapshot.default_number(id).map(Term::number);
            Some(Opportunity::replace(
                at,
                id,
                default
                    .or_else(|| Term::one(snapshot, of_type))
                    .or_else(|| Term::zero(snapshot, of_type))?,
            ))
        },
    )
}
