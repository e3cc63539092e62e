//! Entry points, and what a pipeline must provide for one.

use std::collections::BTreeSet;

use rspirv::spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};

use super::declarations::Declarations;
use super::descriptors;
use super::descriptors::Descriptor;
use super::unsupported::Unsupported;
use super::varyings::Varying;
use crate::collections::Span;
use crate::ir::views::{AnyVariable, OpComposite, OpEntryPoint, OpExecutionMode, OpTypeArray};
use crate::ir::{Id, Instruction, Module, Position, opcodes};

/// No device has more clip or cull distances.
const MAX_DISTANCES: u32 = 32;

#[derive(Clone, Debug)]
pub struct EntryPoint {
    pub name: Vec<u8>,
    /// `None` for a stage that is newer than the grammar.
    pub stage: Option<ExecutionModel>,
    position: Position,
    function: Id,
}

pub fn entry_points(module: &Module) -> Vec<EntryPoint> {
    let describe = |declared: OpEntryPoint<'_>| EntryPoint {
        name: declared.text(),
        stage: declared.execution_model(),
        position: declared.position,
        function: declared.function(),
    };
    module.every().map(describe).collect()
}

/// Resources count only if the entry point uses them, since entry points may share bindings.
#[derive(Clone, Debug)]
pub struct Interface {
    pub descriptors: Vec<Descriptor>,
    pub push_constant_bytes: u64,
    pub inputs: Vec<Varying>,
    pub outputs: Vec<Varying>,
    pub workgroup_size: Option<[u32; 3]>,
    /// Without padding, so no device needs less.
    pub workgroup_bytes: u64,
    pub writes_depth: bool,
    /// The arrays of clip and cull distances that it reads, with their lengths.
    pub(super) distances: Vec<(BuiltIn, u32)>,
}

impl Interface {
    /// For a compute, vertex or fragment entry point of this module.
    pub fn of(module: &Module, entry: &EntryPoint) -> Result<Self, Unsupported> {
        let declarations = &Declarations::of(module);
        let variables = used_variables(module, module.at(entry.position));

        let stored_in = |class| {
            variables
                .iter()
                .copied()
                .filter(move |variable| variable.storage_class() == Some(class))
        };
        let types_in = |class| {
            stored_in(class).filter_map(|variable| declarations.contents(variable)?.result())
        };
        let varyings_in = |class| {
            stored_in(class)
                .filter_map(|variable| Varying::of(declarations, variable).transpose())
                .collect::<Result<_, _>>()
        };
        let push_constant_sizes =
            types_in(StorageClass::PushConstant).map(|id| declarations.size(id));

        Ok(Self {
            descriptors: descriptors::of_variables(declarations, &variables)?,
            push_constant_bytes: push_constant_sizes.max().unwrap_or(0),
            inputs: varyings_in(StorageClass::Input)?,
            outputs: varyings_in(StorageClass::Output)?,
            workgroup_size: workgroup_size(declarations, entry.function),
            workgroup_bytes: workgroup_bytes(declarations, types_in(StorageClass::Workgroup)),
            writes_depth: find_mode(module, entry.function, ExecutionMode::DepthReplacing)
                .is_some(),
            distances: stored_in(StorageClass::Input)
                .filter_map(|variable| distances(declarations, variable))
                .collect(),
        })
    }
}

/// The variables that the entry point lists, or that a function it reaches refers to.
fn used_variables<'a>(module: &'a Module, entry_point: Instruction<'a>) -> Vec<AnyVariable<'a>> {
    let mut found = BTreeSet::new();
    let mut pending = vec![entry_point];

    while let Some(user) = pending.pop() {
        for used in user.referenced_ids().filter_map(|id| module.definition(id)) {
            if opcodes::is_variable(used.op) {
                found.insert(used.position);
            } else if used.op == Op::Function && found.insert(used.position) {
                let rest = module.range(Span::new(used.position + 1, module.positions().end));
                pending.extend(
                    rest.take_while(|next| !matches!(next.op, Op::FunctionEnd | Op::Function)),
                );
            }
        }
    }

    found
        .into_iter()
        .filter_map(|position| AnyVariable::of(module.at(position)))
        .collect()
}

fn find_mode(module: &Module, function: Id, wanted: ExecutionMode) -> Option<OpExecutionMode<'_>> {
    module
        .every::<OpExecutionMode>()
        .find(|mode| mode.function() == function && mode.mode() == Some(wanted))
}

fn workgroup_size(declarations: &Declarations<'_>, function: Id) -> Option<[u32; 3]> {
    let module = declarations.module;
    let is_built_in = |constant: &Instruction<'_>| {
        opcodes::is_constant(constant.op)
            && declarations.built_in(constant.id()) == Some(BuiltIn::WorkgroupSize)
    };

    let ids: Vec<Id> = if let Some(built_in) = module.instructions().find(is_built_in) {
        OpComposite::of(built_in)?.constituents().iter().collect()
    } else if let Some(mode) = find_mode(module, function, ExecutionMode::LocalSizeId) {
        mode.parameters().iter().copied().map(Id).collect()
    } else {
        return find_mode(module, function, ExecutionMode::LocalSize)?
            .parameters()
            .try_into()
            .ok();
    };

    let &[x, y, z] = ids.first_chunk()?;
    Some([declarations.integer(x)?, declarations.integer(y)?, declarations.integer(z)?])
}

/// Workgroup variables that are blocks all lie at the same address.
fn workgroup_bytes(declarations: &Declarations<'_>, types: impl Iterator<Item = Id>) -> u64 {
    let mut largest_block = 0;
    let mut others = 0u64;

    for id in types {
        let size = declarations.size(id);
        if declarations.has(id, Decoration::Block) {
            largest_block = size.max(largest_block);
        } else {
            others = others.saturating_add(size);
        }
    }
    others.max(largest_block)
}

fn distances(declarations: &Declarations<'_>, variable: AnyVariable<'_>) -> Option<(BuiltIn, u32)> {
    let built_in = declarations.built_in(variable.id())?;
    let array = OpTypeArray::of(declarations.contents(variable)?)?;
    let length = declarations.integer(array.length())?;

    let is_distance = matches!(built_in, BuiltIn::ClipDistance | BuiltIn::CullDistance);
    (is_distance && (1..=MAX_DISTANCES).contains(&length)).then_some((built_in, length))
}
