//! Which objects can be read or written in ways that the code does not show.

use rspirv::spirv::{Decoration, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::cache::CacheKey;
use crate::analysis::layout::{Function, FunctionIndex};
use crate::analysis::snapshot::Snapshot;
use crate::collections::Table;
use crate::ir::views::{OpFunctionCall, OpMemberDecorate, OpVariable};
use crate::ir::{Id, Instruction, WordIndex, opcodes};
use crate::semantics;
use crate::semantics::{OperandUse, SideEffect};

struct Escapes {
    /// Variables and parameters.
    escaped: FxHashSet<Id>,
    /// The structs with a `Volatile` member, and the types that lead to one.
    volatile_types: FxHashSet<Id>,
}

impl Snapshot {
    /// A function variable that is not volatile and whose pointer never escapes, not even in a
    /// callee. Every access to it can be seen.
    pub(super) fn can_track(&self, variable: OpVariable<'_>) -> bool {
        variable.storage_class() == Some(StorageClass::Function)
            && self.block_of(variable.position).is_some()
            && !self.escapes().escaped.contains(&variable.id())
            && !self.is_volatile_object(*variable)
    }

    /// The instruction touches memory in a way that may be neither dropped nor reordered.
    pub fn is_volatile(&self, instruction: Instruction<'_>) -> bool {
        let mut roots = self.accesses(instruction).filter_map(|access| access.root);
        semantics::has_ordered_access(instruction)
            || roots.any(|root| self.is_volatile_object(root))
    }

    fn is_volatile_object(&self, root: Instruction<'_>) -> bool {
        self.escapes().volatile_types.contains(&root.type_id())
            || self.is_decorated(root.id(), Decoration::Volatile)
    }

    fn escapes(&self) -> &Escapes {
        self.cached(CacheKey::Escapes, |snapshot| Escapes {
            escaped: escaped_roots(snapshot),
            volatile_types: volatile_types(snapshot),
        })
    }
}

fn escaped_roots(snapshot: &Snapshot) -> FxHashSet<Id> {
    let parameters = parameters_of_bodies(snapshot);
    let parameter_at = |call: OpFunctionCall<'_>, word: WordIndex| {
        let index =
            (word >= OpFunctionCall::ARGUMENTS).then(|| word - OpFunctionCall::ARGUMENTS)?;
        parameters[snapshot.callee(call)?].get(index).copied()
    };

    // What is passed to a parameter escapes if the parameter does.
    let mut passed_to: FxHashMap<Id, Vec<Id>> = FxHashMap::default();
    let mut pending = Vec::new();

    for user in snapshot
        .instructions()
        .filter(|user| !snapshot.is_global(user.position))
    {
        for (word, id) in user.references() {
            let Some(root) = snapshot.root_of(id) else { continue };

            if let Some(call) = OpFunctionCall::of(user) {
                match parameter_at(call, word) {
                    Some(parameter) => passed_to.entry(parameter).or_default().push(root.id()),
                    None => pending.push(root.id()),
                }
            } else if exposes(snapshot, user, word) {
                pending.push(root.id());
            }
        }
    }

    let mut escaped = FxHashSet::default();
    while let Some(root) = pending.pop() {
        escaped.insert(root);
        pending.extend(passed_to.remove(&root).unwrap_or_default());
    }
    escaped
}

/// After this use of a pointer, other code or other invocations may reach what it points to.
fn exposes(snapshot: &Snapshot, user: Instruction<'_>, word: WordIndex) -> bool {
    let behaviour = snapshot.behaviour(user);

    matches!(behaviour.use_of(user, word), OperandUse::Escape | OperandUse::Opaque)
        || behaviour.side_effect == SideEffect::Atomic
        || semantics::has_ordered_access(user)
}

/// A function without a body has none here, since it may do anything with them.
fn parameters_of_bodies(snapshot: &Snapshot) -> Table<FunctionIndex, Vec<Id>> {
    let of_function = |function: &Function| {
        let parameters = snapshot.parameters(function).filter(|_| function.has_body());
        parameters.map(Instruction::id).collect()
    };
    snapshot.functions().iter().map(of_function).collect()
}

fn volatile_types(snapshot: &Snapshot) -> FxHashSet<Id> {
    let mut volatile = FxHashSet::default();

    for global in snapshot.globals() {
        if let Some(member) = OpMemberDecorate::of(global)
            && member.decoration() == Some(Decoration::Volatile)
        {
            volatile.insert(member.structure());
        } else if opcodes::is_type(global.op)
            && global.operand_ids().any(|part| volatile.contains(&part))
        {
            volatile.insert(global.id());
        }
    }
    volatile
}
