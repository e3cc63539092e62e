//! Entry points, and what a pipeline must provide for one.

use rspirv::spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, StorageClass};

use super::built_ins::BuiltInVariable;
use super::declarations::Declarations;
use super::descriptors::Descriptor;
use super::specialization::{SpecConstant, Specialization};
use super::unsupported::Unsupported;
use super::usage::{Usage, VariableUse};
use super::varyings::{Payload, Rate, Varying};
use super::{built_ins, descriptors, specialization, varyings};
use crate::ir::views::{AnyVariable, OpComposite, OpEntryPoint, OpExecutionMode, OpTypeArray};
use crate::ir::{Id, Instruction, Module, Position, Version, opcodes};

/// What GLSL declares for a patch of any size.
pub(super) const MAX_PATCH_VERTICES: u32 = 32;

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

#[derive(Clone, Copy, Debug)]
pub struct PushConstants {
    pub type_id: Id,
    /// Of the first member.
    pub offset: u64,
    pub end: u64,
    /// Code refers to them. Otherwise the entry point only lists them.
    pub is_accessed: bool,
}

/// Resources count only if the entry point uses or lists them, since entry points may share bindings.
#[derive(Clone, Debug)]
pub struct Interface {
    pub stage: Option<ExecutionModel>,
    pub version: Version,
    /// One for each variable. Several may share a binding.
    pub descriptors: Vec<Descriptor>,
    pub push_constants: Option<PushConstants>,
    pub push_constant_bytes: u64,
    pub spec_constants: Vec<SpecConstant>,
    pub inputs: Vec<Varying>,
    pub outputs: Vec<Varying>,
    pub built_in_inputs: Vec<BuiltInVariable>,
    pub built_in_outputs: Vec<BuiltInVariable>,
    /// Each with its first parameter, or 0.
    pub modes: Vec<(ExecutionMode, u32)>,
    /// How many vertices a patch must have for the stage's arrays of inputs.
    pub input_vertices: u32,
    /// What the stage is handed, or what a task shader declares.
    pub payload: Option<Payload>,
    /// What it hands to mesh workgroups, rays and calls.
    pub sent_payloads: Vec<Payload>,
    pub workgroup_size: Option<[u32; 3]>,
    /// Without padding, so no device needs less.
    pub workgroup_bytes: u64,
    pub writes_depth: bool,
    pub traces_rays: bool,
    /// It turns integers into pointers.
    pub computes_addresses: bool,
}

impl Interface {
    /// With specialisation constants at their defaults.
    pub fn of(module: &Module, entry: &EntryPoint) -> Result<Self, Unsupported> {
        Self::specialized(module, entry, &Specialization::new())
    }

    pub fn specialized(
        module: &Module,
        entry: &EntryPoint,
        values: &Specialization,
    ) -> Result<Self, Unsupported> {
        let declarations = &Declarations::of(module, values);
        let declared = OpEntryPoint::of(module.at(entry.position));
        let usage = Usage::of(declarations, declared.expect("the entry point is this module's"));

        let variables = usage
            .variables
            .iter()
            .filter_map(|(&position, usage)| Some((AnyVariable::of(module.at(position))?, usage)));
        let workgroup_types = variables
            .clone()
            .filter(|(variable, _)| variable.storage_class() == Some(StorageClass::Workgroup))
            .filter_map(|(variable, _)| declarations.contents(variable)?.result());

        let mut interface = Self {
            stage: entry.stage,
            version: module.version(),
            descriptors: Vec::new(),
            push_constants: None,
            push_constant_bytes: 0,
            spec_constants: specialization::of_declarations(declarations),
            inputs: Vec::new(),
            outputs: Vec::new(),
            built_in_inputs: Vec::new(),
            built_in_outputs: Vec::new(),
            modes: modes(module, entry.function),
            input_vertices: 0,
            payload: None,
            sent_payloads: Vec::new(),
            workgroup_size: workgroup_size(declarations, entry.function),
            workgroup_bytes: workgroup_bytes(declarations, workgroup_types),
            writes_depth: find_mode(module, entry.function, ExecutionMode::DepthReplacing)
                .is_some(),
            traces_rays: usage.traces_rays,
            computes_addresses: usage.computes_addresses,
        };

        for (variable, usage) in variables {
            interface.add(declarations, variable, usage)?;
        }
        Ok(interface)
    }

    /// The first parameter of an execution mode, or 0 if it has none.
    pub fn mode(&self, wanted: ExecutionMode) -> Option<u32> {
        self.modes
            .iter()
            .find(|&&(mode, _)| mode == wanted)
            .map(|&(_, value)| value)
    }

    /// The first of these modes that it has.
    pub fn mode_among(&self, wanted: &[ExecutionMode]) -> Option<ExecutionMode> {
        wanted.iter().copied().find(|&mode| self.mode(mode).is_some())
    }

    pub fn reads(&self, built_in: BuiltIn) -> bool {
        self.built_in_inputs
            .iter()
            .any(|input| input.built_in == built_in && input.is_accessed)
    }

    pub fn writes(&self, built_in: BuiltIn) -> bool {
        self.built_in_outputs
            .iter()
            .any(|output| output.built_in == built_in && output.is_written)
    }

    fn add(
        &mut self,
        declarations: &Declarations<'_>,
        variable: AnyVariable<'_>,
        usage: &VariableUse,
    ) -> Result<(), Unsupported> {
        use StorageClass::*;

        let contents = declarations.contents(variable);
        match variable.storage_class() {
            Some(Uniform | UniformConstant | StorageBuffer) => {
                self.descriptors
                    .push(descriptors::describe(declarations, variable, usage)?);
            }
            Some(Input) => {
                self.inputs
                    .extend(Varying::of(declarations, self.stage, variable, usage)?);
                self.built_in_inputs
                    .extend(built_ins::of_variable(declarations, variable, usage));

                let vertices = input_vertices(declarations, self.stage, variable, usage);
                self.input_vertices = self.input_vertices.max(vertices.unwrap_or(0));
            }
            Some(Output) => {
                self.outputs
                    .extend(Varying::of(declarations, self.stage, variable, usage)?);
                self.built_in_outputs
                    .extend(built_ins::of_variable(declarations, variable, usage));
            }
            Some(PushConstant) => {
                let Some(block) = contents else { return Ok(()) };
                let found = push_constants(declarations, block, usage);

                self.push_constant_bytes = self.push_constant_bytes.max(found.end);
                if found.is_accessed || self.push_constants.is_none() {
                    self.push_constants = Some(found);
                }
            }
            Some(IncomingRayPayloadKHR | IncomingCallableDataKHR | TaskPayloadWorkgroupEXT) => {
                self.payload = contents.map(|contents| Payload::of(declarations, contents));
                if usage.is_emitted {
                    self.sent_payloads.extend(self.payload.clone());
                }
            }
            Some(RayPayloadKHR | CallableDataKHR) => {
                self.sent_payloads
                    .extend(contents.map(|sent| Payload::of(declarations, sent)));
            }
            _ => {}
        }
        Ok(())
    }
}

fn push_constants(
    declarations: &Declarations<'_>,
    block: Instruction<'_>,
    usage: &VariableUse,
) -> PushConstants {
    let offsets = (0..)
        .map_while(|member| declarations.decoration(block.id(), Some(member), Decoration::Offset));

    PushConstants {
        type_id: block.id(),
        offset: offsets.min().unwrap_or(0).into(),
        end: declarations.size(block.id()),
        is_accessed: usage.is_accessed,
    }
}

/// The length of an array over vertices. If that fits any patch, what its constant indices reach.
fn input_vertices(
    declarations: &Declarations<'_>,
    stage: Option<ExecutionModel>,
    input: AnyVariable<'_>,
    usage: &VariableUse,
) -> Option<u32> {
    let is_level = matches!(
        declarations.built_in(input.id()),
        Some(BuiltIn::TessLevelInner | BuiltIn::TessLevelOuter)
    );
    let is_patch = is_level || varyings::is_decorated(declarations, input, Decoration::Patch);
    if is_patch || !varyings::is_arrayed(stage, input.storage_class(), Rate::Vertex) {
        return None;
    }

    let length = declarations.integer(OpTypeArray::of(declarations.contents(input)?)?.length())?;
    Some(if length < MAX_PATCH_VERTICES {
        length
    } else {
        usage.parts_reached(0)
    })
}

fn modes(module: &Module, function: Id) -> Vec<(ExecutionMode, u32)> {
    module
        .every::<OpExecutionMode>()
        .filter(|mode| mode.function() == function)
        .filter_map(|mode| Some((mode.mode()?, mode.parameters().first().copied().unwrap_or(0))))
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
