//! Which memory accesses of a loop may touch the same place, in one iteration or in different ones.
//!
//! Accesses are sorted into sets one index at a time, so no pair is ever compared.

use rspirv::spirv::{Decoration, FunctionParameterAttribute, Op, StorageClass};

use super::subscripts;
use super::subscripts::Subscript;
use crate::analysis::cfg::LoopIndex;
use crate::analysis::memory::{Access, Effect};
use crate::analysis::snapshot::Snapshot;
use crate::ir::views::OpDecorate;
use crate::ir::{Id, Instruction, Position};
use crate::semantics::{OperandUse, SideEffect};

/// Instructions of which at least one writes what others may read or write.
pub struct ConflictSet {
    pub members: Vec<ConflictMember>,
    /// Some pointer in it may alias another.
    pub is_aliased: bool,
}

#[derive(Clone, Copy)]
pub struct ConflictMember {
    pub position: Position,
    pub writes: bool,
}

/// Pointers into different spaces never alias.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum AddressSpace {
    Tracked,
    Function,
    Private,
    Workgroup,
    Device,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum MemoryObject {
    /// May be any object of its space.
    Any,
    Declared(Position),
    /// Variables with the same descriptor set and binding are one buffer.
    Bound {
        set: u32,
        binding: u32,
    },
}

struct LoopAccess {
    member: ConflictMember,
    space: AddressSpace,
    object: MemoryObject,
    root: Option<Id>,
    /// Shorter than the object is deep if the access covers a whole part of it.
    path: Vec<Option<Subscript>>,
}

/// `code` is the whole of the loop.
pub fn conflicts(
    snapshot: &Snapshot,
    index: LoopIndex,
    code: &[Instruction<'_>],
) -> Vec<ConflictSet> {
    let accesses: Vec<LoopAccess> = code
        .iter()
        .flat_map(|&instruction| accesses_of(snapshot, instruction, index))
        .collect();
    let mut sorted: Vec<&LoopAccess> = accesses.iter().collect();
    sorted.sort_by_key(|access| (access.space, access.object));

    let mut sets = Vec::new();
    for space in sorted.chunk_by(|a, b| a.space == b.space) {
        let is_one_object = space[0].object == MemoryObject::Any;

        for object in space.chunk_by(|a, b| is_one_object || a.object == b.object) {
            let has_one_root = object
                .iter()
                .all(|access| access.root.is_some() && access.root == object[0].root);
            let parts = if has_one_root {
                split_by_subscripts(object)
            } else {
                vec![object.to_vec()]
            };

            sets.extend(parts.iter().map(|part| ConflictSet {
                members: part.iter().map(|access| access.member).collect(),
                is_aliased: !has_one_root,
            }));
        }
    }

    sets.retain(|set| set.members.iter().any(|member| member.writes));
    sets
}

fn split_by_subscripts<'a>(accesses: &[&'a LoopAccess]) -> Vec<Vec<&'a LoopAccess>> {
    let mut done = Vec::new();
    let mut pending = vec![(accesses.to_vec(), 0)];

    while let Some((list, level)) = pending.pop() {
        if list.len() == 1 || list.iter().any(|access| access.path.len() <= level) {
            done.push(list);
            continue;
        }

        let parts = match comparable_subscripts(&list, level) {
            Some(comparable) => subscripts::disjoint_parts(comparable),
            None => vec![list],
        };
        pending.extend(parts.into_iter().map(|part| (part, level + 1)));
    }
    done
}

/// Each access with its subscript at this level, if they all have one and share a base.
fn comparable_subscripts<'a>(
    accesses: &[&'a LoopAccess],
    level: usize,
) -> Option<Vec<(&'a Subscript, &'a LoopAccess)>> {
    let base = &accesses[0].path[level].as_ref()?.base;
    let with_subscript = |&access: &&'a LoopAccess| {
        let subscript = access.path[level].as_ref()?;
        (subscript.base == *base).then_some((subscript, access))
    };

    accesses.iter().map(with_subscript).collect()
}

fn accesses_of(
    snapshot: &Snapshot,
    instruction: Instruction<'_>,
    index: LoopIndex,
) -> Vec<LoopAccess> {
    let position = instruction.position;
    let mut accesses = Vec::new();

    if snapshot.effect(instruction) == Effect::ReadsMemory {
        accesses.extend(anywhere(ConflictMember { position, writes: false }));
    }

    if snapshot.behaviour(instruction).side_effect == SideEffect::EmitsVertex {
        accesses
            .push(anywhere_in(AddressSpace::Private, ConflictMember { position, writes: true }));
    }

    for access in snapshot.accesses(instruction) {
        let member = ConflictMember { position, writes: access.usage.may_write() };
        match locate(snapshot, member, access, index) {
            Some(located) => accesses.push(located),
            None => accesses.extend(anywhere(member)),
        }
    }
    accesses
}

/// An access that may touch anything but a tracked variable.
fn anywhere(member: ConflictMember) -> [LoopAccess; 4] {
    let spaces = [
        AddressSpace::Function,
        AddressSpace::Private,
        AddressSpace::Workgroup,
        AddressSpace::Device,
    ];
    spaces.map(|space| anywhere_in(space, member))
}

fn anywhere_in(space: AddressSpace, member: ConflictMember) -> LoopAccess {
    LoopAccess { member, space, object: MemoryObject::Any, root: None, path: Vec::new() }
}

fn locate(
    snapshot: &Snapshot,
    member: ConflictMember,
    access: Access<'_>,
    index: LoopIndex,
) -> Option<LoopAccess> {
    let root = access.root?;
    let space = space_of(snapshot, root)?;

    // A callee, or a copy of some size, can go on to the neighbours of what a pointer points at.
    let has_fixed_path = !snapshot.is_in_loop(index, root.position)
        && !matches!(access.usage, OperandUse::Pass | OperandUse::Update | OperandUse::Opaque);
    let indices = match snapshot.access_path(access.operand) {
        Some(path) if has_fixed_path => path.indices,
        _ => Vec::new(),
    };

    Some(LoopAccess {
        member,
        space,
        object: object_of(snapshot, root, space),
        root: Some(root.id()),
        path: indices
            .into_iter()
            .map(|id| Subscript::of(snapshot, id, index, member.position))
            .collect(),
    })
}

/// `None` for a generic pointer, and for an image of unknown origin.
fn space_of(snapshot: &Snapshot, root: Instruction<'_>) -> Option<AddressSpace> {
    Some(match snapshot.storage_of(root.id())? {
        _ if snapshot.is_tracked(root.id()) => AddressSpace::Tracked,
        StorageClass::Generic => return None,
        StorageClass::Function => AddressSpace::Function,
        StorageClass::Private | StorageClass::Input | StorageClass::Output => AddressSpace::Private,
        StorageClass::Workgroup => AddressSpace::Workgroup,
        _ => AddressSpace::Device,
    })
}

fn object_of(snapshot: &Snapshot, root: Instruction<'_>, space: AddressSpace) -> MemoryObject {
    let is_distinct = match root.op {
        _ if space == AddressSpace::Tracked => true,
        Op::Variable => !snapshot.is_decorated(root.id(), Decoration::Aliased),
        Op::FunctionParameter => snapshot.decorations(root.id()).any(rules_out_aliases),
        _ => false,
    };
    if !is_distinct {
        return MemoryObject::Any;
    }

    let set = snapshot.decoration(root.id(), Decoration::DescriptorSet).unwrap_or(0);
    match snapshot.decoration(root.id(), Decoration::Binding) {
        Some(binding) => MemoryObject::Bound { set, binding },
        None => MemoryObject::Declared(root.position),
    }
}

fn rules_out_aliases(found: OpDecorate<'_>) -> bool {
    match found.decoration() {
        Some(Decoration::Restrict) => true,
        Some(Decoration::FuncParamAttr) => {
            found.value() == FunctionParameterAttribute::NoAlias as u32
        }
        _ => false,
    }
}
