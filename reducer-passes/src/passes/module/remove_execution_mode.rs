//! Removes an execution mode that the stage can do without, or makes the workgroup a single invocation.

use rspirv::spirv::{ExecutionMode, Op};

use crate::analysis::Snapshot;
use crate::edit::{Edit, Opportunity, Template, Term};
use crate::ir::opcodes;

pub fn find(snapshot: &Snapshot) -> Vec<Opportunity> {
    use ExecutionMode::*;
    let mut all = Vec::new();
    for mode in snapshot.globals().filter(|global| opcodes::is_execution_mode(global.op)) {
        let (at, function) = (mode.position, mode.word(1));
        all.push(Opportunity::remove(at));
        let is_size =
            matches!(ExecutionMode::from_u32(mode.word(2)), Some(LocalSize | LocalSizeId));
        if is_size
            && !snapshot
                .has_execution_mode(function, &[DerivativeGroupQuadsKHR, DerivativeGroupLinearKHR])
        {
            let operands = [Term::Id(function)]
                .into_iter()
                .chain([LocalSize as u32, 1, 1, 1].map(Term::Literal));
            all.push(
                Opportunity::new(
                    at,
                    [Edit::Rewrite { at, to: Template::new(Op::ExecutionMode, operands) }],
                )
                .variant("size"),
            );
        }
    }
    all
}
