//! Removes the merge instruction of a branch that only breaks or continues, or is in a kernel.

use rspirv::spirv::Capability;

use crate::analysis::{ConstructKind, Snapshot};
use crate::edit::Opportunity;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let (constructs, is_shader) = (snapshot.constructs(), snapshot.declares(Capability::Shader));
    constructs.all.iter().filter_map(move |construct| {
        let arms = snapshot.cfg().successors(construct.header);
        let is_exit = |&arm: &usize| {
            constructs.declaring(arm).is_some_and(|outer| outer.header != construct.header)
        };
        let needs_none = construct.kind == ConstructKind::Selection
            && (arms.len() == 1 || arms.iter().any(is_exit));
        let merge = snapshot.blocks()[construct.header]
            .merge
            .filter(|_| construct.kind != ConstructKind::Continue)?;
        (needs_none || !is_shader).then(|| Opportunity::remove(merge).keeping_values())
    })
}
