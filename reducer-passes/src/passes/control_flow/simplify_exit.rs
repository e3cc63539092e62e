//! Turns a kill or an early return into a branch or a plain return, and a branch into a return
//! where that cuts off what follows.

use rspirv::spirv::Op;

use crate::analysis::Snapshot;
use crate::edit::{Opportunity, branches};

pub fn find(snapshot: &Snapshot) -> Vec<Opportunity> {
    let (constructs, mut all) = (snapshot.constructs(), Vec::new());
    for block in
        (0..snapshot.blocks().len()).filter(|&block| snapshot.dominators().is_reachable(block))
    {
        let (terminator, successors) =
            (snapshot.terminator(block), snapshot.cfg().successors(block));
        let merge = constructs.innermost(block).and_then(|inner| constructs.all[inner].merge);
        if let (Some(merge), []) = (merge, successors) {
            let edits = branches::keep_arm(snapshot, block, snapshot.blocks()[merge].label);
            all.push(Opportunity::new(terminator.position, edits).variant("branch"));
        }
        let is_worth_a_return = match successors {
            [] => !matches!(terminator.op, Op::Return | Op::ReturnValue),
            &[next] => {
                let is_natural_back_edge = snapshot.dominators().dominates(next, block)
                    && snapshot.blocks()[next].merge.is_none();
                (snapshot.dominators().dominates(block, next) || is_natural_back_edge)
                    && constructs.declaring(next).is_none()
                    && snapshot.blocks()[block].merge.is_none()
            }
            _ => false,
        };
        if let Some(to) = branches::plain_return(snapshot, block).filter(|_| is_worth_a_return) {
            all.push(
                Opportunity::new(terminator.position, branches::end_with(snapshot, block, to))
                    .variant("return")
                    .keeping_loops_finite(),
            );
        }
    }
    all
}
