//! Which memory accesses of a loop may touch the same place, in one iteration or in different ones.
//!
//! Accesses are sorted into clusters one index at a time, so no pair is ever compared.

use rspirv::spirv::{Decoration, FunctionParameterAttribute, Op, StorageClass};

use crate::analysis::evolution::{Polynomial, Product};
use crate::analysis::{Effect, LoopIndex, Snapshot};
use crate::ir::{Id, Instruction, Position};

/// Instructions of which at least one writes what others may read or write.
pub struct Cluster {
    /// Each instruction, and whether it writes.
    pub members: Vec<(Position, bool)>,
    /// Some pointer in it may alias another.
    pub is_aliased: bool,
}

/// Pointers into different spaces never alias.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Space {
    Tracked,
    Function,
    Private,
    Workgroup,
    Device,
}

const UNTRACKED: [Space; 4] = [Space::Function, Space::Private, Space::Workgroup, Space::Device];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Object {
    /// May be any object of its space.
    Any,
    Declared(Position),
    /// Variables with the same descriptor set and binding are one buffer.
    Bound(u32, u32),
}

struct Access {
    position: Position,
    writes: bool,
    space: Space,
    object: Object,
    root: Option<Id>,
    /// Shorter than the object is deep if the access covers a whole part of it.
    path: Vec<Option<Indices>>,
}

/// The values of one index over the whole loop: `base + first + stride * n`, up to `base + last`.
struct Indices {
    base: Vec<Product>,
    first: i64,
    stride: u64,
    /// `None` if there is no bound, or the index may wrap.
    last: Option<i64>,
}

pub fn clusters(snapshot: &Snapshot, index: LoopIndex, code: &[Instruction<'_>]) -> Vec<Cluster> {
    let mut accesses: Vec<_> = code.iter().flat_map(|&i| accesses_of(snapshot, i, index)).collect();
    accesses.sort_by_key(|access| (access.space, access.object));
    let mut clusters = Vec::new();
    let mut add = |members: &[&Access], is_aliased| {
        if members.iter().any(|access| access.writes) {
            let members = members.iter().map(|access| (access.position, access.writes)).collect();
            clusters.push(Cluster { members, is_aliased });
        }
    };
    let accesses: Vec<_> = accesses.iter().collect();
    for space in accesses.chunk_by(|a, b| a.space == b.space) {
        let has_one_root =
            |list: &[&Access]| list.iter().all(|a| a.root.is_some() && a.root == list[0].root);
        let is_open = space[0].object == Object::Any;
        for object in space.chunk_by(|a, b| is_open || a.object == b.object) {
            match has_one_root(object) {
                true => split_by_indices(object).iter().for_each(|part| add(part, false)),
                false => add(object, true),
            }
        }
    }
    clusters
}

fn split_by_indices<'a>(accesses: &[&'a Access]) -> Vec<Vec<&'a Access>> {
    let (mut done, mut pending) = (Vec::new(), vec![(accesses.to_vec(), 0)]);
    while let Some((list, level)) = pending.pop() {
        if list.len() == 1 || list.iter().any(|access| access.path.len() <= level) {
            done.push(list);
            continue;
        }
        let indexed: Option<Vec<_>> =
            list.iter().map(|&a| Some((a.path[level].as_ref()?, a))).collect();
        match indexed.filter(|all| all.iter().all(|(indices, _)| indices.base == all[0].0.base)) {
            Some(indexed) => {
                pending.extend(disjoint_parts(indexed).into_iter().map(|part| (part, level + 1)))
            }
            None => pending.push((list, level + 1)),
        }
    }
    done
}

/// Separates indices that differ modulo all strides, and then ranges that do not overlap.
fn disjoint_parts<'a>(mut indexed: Vec<(&Indices, &'a Access)>) -> Vec<Vec<&'a Access>> {
    let mut modulus = indexed.iter().fold(0, |modulus, (indices, _)| gcd(modulus, indices.stride));
    if indexed.iter().any(|(indices, _)| indices.last.is_none()) {
        // Only powers of two survive wrapping.
        modulus &= modulus.wrapping_neg();
    }
    let residue = |indices: &Indices| i128::from(indices.first).checked_rem_euclid(modulus.into());
    let range = |indices: &Indices| match indices.last {
        Some(last) => (indices.first.min(last), indices.first.max(last)),
        None => (i64::MIN, i64::MAX),
    };
    indexed.sort_by_key(|(indices, _)| (residue(indices), range(indices)));
    let (mut parts, mut open) = (Vec::<Vec<_>>::new(), None);
    for (indices, access) in indexed {
        let (low, high) = range(indices);
        match (parts.last_mut(), &mut open) {
            (Some(part), Some((class, end))) if *class == residue(indices) && low <= *end => {
                *end = high.max(*end);
                part.push(access);
            }
            _ => {
                open = Some((residue(indices), high));
                parts.push(vec![access]);
            }
        }
    }
    parts
}

fn gcd(mut a: u64, mut b: u64) -> u64 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

fn accesses_of(snapshot: &Snapshot, instruction: Instruction<'_>, index: LoopIndex) -> Vec<Access> {
    let position = instruction.position;
    let anywhere = |writes| {
        UNTRACKED.map(|space| Access {
            position,
            writes,
            space,
            object: Object::Any,
            root: None,
            path: Vec::new(),
        })
    };
    let mut accesses = Vec::new();
    if snapshot.effect(instruction) == Effect::ReadsMemory {
        accesses.extend(anywhere(false));
    }
    for (pointer, action) in snapshot.accesses(instruction) {
        let Some((root, space)) =
            snapshot.root_of(pointer).and_then(|root| Some((root, space_of(snapshot, root)?)))
        else {
            accesses.extend(anywhere(action.writes()));
            continue;
        };
        let is_fixed = !snapshot.is_in_loop(index, root.position);
        // A callee can step from a pointer to the neighbours of what it points at.
        let path = snapshot
            .access_path(pointer)
            .filter(|_| is_fixed && instruction.op != Op::FunctionCall);
        let path = path.into_iter().flat_map(|(_, path)| path);
        accesses.push(Access {
            position,
            writes: action.writes(),
            space,
            object: object_of(snapshot, root, space),
            root: Some(root.word(2)),
            path: path.map(|id| indices(snapshot, id, index, position)).collect(),
        });
    }
    accesses
}

/// `None` for a generic pointer.
fn space_of(snapshot: &Snapshot, root: Instruction<'_>) -> Option<Space> {
    Some(match snapshot.storage_of(root.word(2))? {
        _ if snapshot.variables().get(root.word(2)).is_some() => Space::Tracked,
        StorageClass::Generic => return None,
        StorageClass::Function => Space::Function,
        StorageClass::Private | StorageClass::Input | StorageClass::Output => Space::Private,
        StorageClass::Workgroup => Space::Workgroup,
        _ => Space::Device,
    })
}

fn object_of(snapshot: &Snapshot, root: Instruction<'_>, space: Space) -> Object {
    let decoration = |decoration| snapshot.decoration(root.word(2), decoration);
    let is_restricted = || {
        let no_alias =
            [Decoration::FuncParamAttr as u32, FunctionParameterAttribute::NoAlias as u32];
        snapshot.decorations(root.word(2)).any(|found| found.words_from(2) == no_alias)
            || decoration(Decoration::Restrict).is_some()
    };
    let is_distinct = space == Space::Tracked
        || match root.op {
            Op::Variable => decoration(Decoration::Aliased).is_none(),
            Op::FunctionParameter => is_restricted(),
            _ => false,
        };
    match decoration(Decoration::Binding) {
        _ if !is_distinct => Object::Any,
        Some(binding) => Object::Bound(decoration(Decoration::DescriptorSet).unwrap_or(0), binding),
        None => Object::Declared(root.position),
    }
}

fn indices(snapshot: &Snapshot, id: Option<Id>, index: LoopIndex, at: Position) -> Option<Indices> {
    let evolution = snapshot.evolution();
    let value = id.map_or(Some(Polynomial::constant(32, 0)), |id| evolution.value_at(id, at))?;
    let (offset, step) = evolution.recurrence(&value, index)?;
    let (first, step) = (offset.constant_term(), step.as_constant()?);
    let count = if step == 0 { Some(0) } else { evolution.last_iteration(index, at) };
    let last = count.and_then(|count| first.checked_add(step.checked_mul(count.try_into().ok()?)?));
    Some(Indices {
        base: offset.terms().iter().copied().filter(|term| !term.is_constant()).collect(),
        first,
        stride: step.unsigned_abs(),
        last: last.filter(|&last| Polynomial::constant(value.width, last).constant_term() == last),
    })
}
