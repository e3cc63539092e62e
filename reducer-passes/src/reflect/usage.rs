//! The global variables of an entry point, and what its code does with each.

use std::collections::{BTreeMap, BTreeSet};

use rspirv::spirv::{Op, StorageClass};
use rustc_hash::FxHashSet;

use super::declarations::Declarations;
use crate::collections::Span;
use crate::ir::views::{AnyImageRead, AnyVariable, OpEntryPoint, View};
use crate::ir::{Id, Instruction, Position, opcodes};

/// Chains of pointers are short, and an invalid module may have a circle of them.
const MAX_STEPS: usize = 64;

/// How many indices of an access are kept: an array's, a member's, and one into that member.
const KEPT_INDICES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Index {
    Constant(u32),
    Computed,
    /// The access ends before this level, and takes every part.
    Whole,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Access {
    pub indices: [Index; KEPT_INDICES],
    pub may_write: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct VariableUse {
    /// Code refers to it. Otherwise the entry point only lists it.
    pub is_accessed: bool,
    pub is_depth_compared: bool,
    /// It is the payload of `OpEmitMeshTasksEXT`.
    pub is_emitted: bool,
    pub accesses: BTreeSet<Access>,
}

impl VariableUse {
    pub fn is_written(&self) -> bool {
        self.accesses.iter().any(|access| access.may_write)
    }

    /// How many parts the constant indices at this level need.
    pub fn parts_reached(&self, level: usize) -> u32 {
        let end = |access: &Access| match access.indices[level] {
            Index::Constant(index) => index.saturating_add(1),
            Index::Computed | Index::Whole => 1,
        };
        self.accesses.iter().map(end).max().unwrap_or(0)
    }

    /// The accesses that may reach this part.
    pub fn of_part(&self, level: usize, part: u32) -> impl Iterator<Item = &Access> {
        self.accesses.iter().filter(move |access| match access.indices[level] {
            Index::Constant(index) => index == part,
            Index::Computed | Index::Whole => true,
        })
    }
}

#[derive(Default)]
pub(super) struct Usage {
    pub variables: BTreeMap<Position, VariableUse>,
    pub traces_rays: bool,
    /// It turns integers into pointers.
    pub computes_addresses: bool,
}

impl Usage {
    pub fn of(declarations: &Declarations<'_>, entry_point: OpEntryPoint<'_>) -> Self {
        let module = declarations.module;
        let mut usage = Self::default();

        for (_, listed) in entry_point.interface() {
            if let Some(variable) = module.defined_by::<AnyVariable>(listed) {
                usage.variables.entry(variable.position).or_default();
            }
        }

        let mut reached = FxHashSet::default();
        let mut pending = vec![entry_point.function()];
        while let Some(function) = pending.pop() {
            let Some(start) = module.position_of(function).filter(|&start| reached.insert(start))
            else {
                continue;
            };

            let body = module
                .range(Span::new(start + 1, module.positions().end))
                .take_while(|next| !matches!(next.op, Op::FunctionEnd | Op::Function));
            for instruction in body {
                usage.note(declarations, instruction, &mut pending);
            }
        }
        usage
    }

    fn note(
        &mut self,
        declarations: &Declarations<'_>,
        user: Instruction<'_>,
        callees: &mut Vec<Id>,
    ) {
        let module = declarations.module;

        for id in user.referenced_ids() {
            match module.op_of(id) {
                Op::Function => callees.push(id),
                op if opcodes::is_variable(op) || derives_pointer(op) => {
                    self.note_operand(declarations, user, id)
                }
                _ => {}
            }
        }

        if compares_depth(user.op)
            && let Some(read) = AnyImageRead::of(user)
        {
            let combined = module
                .definition(read.image())
                .filter(|made| made.op == Op::SampledImage);
            let parts = combined.into_iter().flat_map(Instruction::operand_ids);

            for (variable, _) in
                parts.chain([read.image()]).filter_map(|id| locate(declarations, id))
            {
                self.variables.entry(variable).or_default().is_depth_compared = true;
            }
        }

        self.traces_rays |= matches!(user.op, Op::TraceRayKHR | Op::TraceNV);
        self.computes_addresses |= matches!(user.op, Op::ConvertUToPtr | Op::Bitcast)
            && module.op_of(user.type_id()) == Op::TypePointer
            && user
                .operand_ids()
                .filter_map(|operand| module.type_of(operand))
                .all(|of_type| module.op_of(of_type) != Op::TypePointer);
    }

    fn note_operand(&mut self, declarations: &Declarations<'_>, user: Instruction<'_>, id: Id) {
        let Some((variable, indices)) = locate(declarations, id) else { return };
        let found = self.variables.entry(variable).or_default();
        found.is_accessed = true;
        found.is_emitted |= user.op == Op::EmitMeshTasksEXT;

        if !derives_pointer(user.op) {
            let may_write = match user.view() {
                View::OpLoad(_) | View::OpArrayLength(_) => false,
                View::OpCopyMemory(copy) => copy.target() == id,
                _ => !declarations.module.is_non_semantic(user),
            };
            found.accesses.insert(Access { indices, may_write });
        }
    }
}

fn derives_pointer(op: Op) -> bool {
    opcodes::is_access_chain(op) || op == Op::CopyObject
}

fn compares_depth(op: Op) -> bool {
    use Op::*;

    matches!(op, ImageSampleDrefImplicitLod | ImageSampleDrefExplicitLod | ImageDrefGather)
        || matches!(op, ImageSampleProjDrefImplicitLod | ImageSampleProjDrefExplicitLod)
        || matches!(op, ImageSparseSampleDrefImplicitLod | ImageSparseSampleDrefExplicitLod)
        || op == ImageSparseDrefGather
}

/// The global variable that a pointer or an image comes from, with the first indices into it.
fn locate(
    declarations: &Declarations<'_>,
    mut id: Id,
) -> Option<(Position, [Index; KEPT_INDICES])> {
    let module = declarations.module;
    let mut indices = [Index::Whole; KEPT_INDICES];
    let is_image = module.type_of(id).is_some_and(|id| {
        matches!(module.op_of(id), Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage)
    });

    for _ in 0..MAX_STEPS {
        let definition = module.definition(id)?;
        if let Some(variable) = AnyVariable::of(definition) {
            let is_global = variable.storage_class() != Some(StorageClass::Function);
            return is_global.then_some((variable.position, indices));
        }

        id = match definition.view() {
            View::OpAccessChain(chain) => {
                for index in chain.indices().iter().rev() {
                    indices.rotate_right(1);
                    indices[0] =
                        declarations.integer(index).map_or(Index::Computed, Index::Constant);
                }
                chain.base()
            }
            View::OpCopyObject(copy) => copy.operand(),
            View::OpLoad(load) if is_image => load.pointer(),
            _ => return None,
        };
    }
    None
}
