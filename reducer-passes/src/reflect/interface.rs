//! Entry points, and what a pipeline must provide for one.

use std::collections::BTreeSet;

use rspirv::spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};

use super::declarations::Declarations;
use super::descriptors::descriptors;
use super::{Descriptor, Unsupported, Varying};
use crate::ir::{Id, Instruction, Module, Position, opcodes};

#[derive(Clone, Debug)]
pub struct EntryPoint {
    pub name: Vec<u8>,
    /// `None` for a stage that is newer than the grammar.
    pub stage: Option<ExecutionModel>,
    position: Position,
}

pub fn entry_points(module: &Module) -> Vec<EntryPoint> {
    let describe = |entry: Instruction<'_>| EntryPoint {
        name: entry.text(),
        stage: ExecutionModel::from_u32(entry.word(1)),
        position: entry.position,
    };
    module.all(Op::EntryPoint).map(describe).collect()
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
        let declarations = Declarations::of(module);
        let entry = module.at(entry.position);
        let variables = used_variables(module, entry);
        let stored_in = |class: StorageClass| {
            variables.iter().copied().filter(move |variable| variable.word(3) == class as u32)
        };
        let varyings = |class| {
            let each = stored_in(class).map(|variable| Varying::of(&declarations, variable));
            each.filter_map(Result::transpose).collect::<Result<_, _>>()
        };
        let types =
            |class| stored_in(class).filter_map(|v| Some(declarations.contents(v)?.word(1)));
        let largest = |class| types(class).map(|id| declarations.size(id)).max().unwrap_or(0);
        // Workgroup variables that are blocks all lie at the same address.
        let separate = types(StorageClass::Workgroup)
            .filter(|&id| !declarations.has(id, Decoration::Block))
            .fold(0, |sum, id| declarations.size(id).saturating_add(sum));
        Ok(Self {
            descriptors: descriptors(&declarations, &variables)?,
            push_constant_bytes: largest(StorageClass::PushConstant),
            inputs: varyings(StorageClass::Input)?,
            outputs: varyings(StorageClass::Output)?,
            workgroup_size: workgroup_size(&declarations, entry.word(2)),
            workgroup_bytes: separate.max(largest(StorageClass::Workgroup)),
            writes_depth: mode(module, entry.word(2), ExecutionMode::DepthReplacing).is_some(),
            distances: stored_in(StorageClass::Input)
                .filter_map(|variable| distances(&declarations, variable))
                .collect(),
        })
    }
}

/// The variables that the entry point lists, or that a function it reaches refers to.
fn used_variables<'a>(module: &'a Module, entry: Instruction<'a>) -> Vec<Instruction<'a>> {
    let mut found = BTreeSet::new();
    let mut waiting = vec![entry];
    while let Some(user) = waiting.pop() {
        for used in user.references().filter_map(|(_, id)| module.definition(id)) {
            if opcodes::is_variable(used.op) {
                found.insert(used.position);
            } else if used.op == Op::Function && found.insert(used.position) {
                let rest = module.range(used.position + 1..module.instruction_count());
                waiting
                    .extend(rest.take_while(|i| !matches!(i.op, Op::FunctionEnd | Op::Function)));
            }
        }
    }
    found.into_iter().map(|at| module.at(at)).filter(|i| opcodes::is_variable(i.op)).collect()
}

fn mode(module: &Module, function: Id, wanted: ExecutionMode) -> Option<Instruction<'_>> {
    let mut modes = module.instructions().filter(|i| opcodes::is_execution_mode(i.op));
    modes.find(|mode| mode.word(1) == function && mode.word(2) == wanted as u32)
}

fn workgroup_size(declarations: &Declarations<'_>, function: Id) -> Option<[u32; 3]> {
    let module = declarations.module;
    let built_in = module.instructions().filter(|i| opcodes::is_constant(i.op)).find(|constant| {
        let decoration = declarations.decoration(constant.word(2), None, Decoration::BuiltIn);
        decoration == Some(BuiltIn::WorkgroupSize as u32)
    });
    match built_in.or_else(|| mode(module, function, ExecutionMode::LocalSizeId)) {
        Some(ids) => {
            let size = |word| declarations.integer(ids.word(word));
            Some([size(3)?, size(4)?, size(5)?])
        }
        None => mode(module, function, ExecutionMode::LocalSize)?.words_from(3).try_into().ok(),
    }
}

fn distances(declarations: &Declarations<'_>, variable: Instruction<'_>) -> Option<(BuiltIn, u32)> {
    let built_in = declarations.decoration(variable.word(2), None, Decoration::BuiltIn);
    let built_in = BuiltIn::from_u32(built_in?)?;
    let length = declarations.integer(declarations.contents(variable)?.word(3))?;
    let is_distance = matches!(built_in, BuiltIn::ClipDistance | BuiltIn::CullDistance);
    (is_distance && (1..=32).contains(&length)).then_some((built_in, length))
}
