//! What the modules of a pipeline need.

use ash::vk::ShaderStageFlags as Stages;
use reducer_passes::ir::Version;
use reducer_passes::reflect::{self, DeviceNeeds, Interface, Slot};
use reducer_passes::spirv::{BuiltIn, ExecutionMode, ExecutionModel};

use super::demands::Demands;
use super::registry;
use crate::case::DeviceRequirement::{ApiVersion, Property, SubgroupStages};
use crate::case::link::{find_entry_point, place_in_order};
use crate::case::{Case, Pipeline, Stage};

/// Each with the start of the name of the properties that allow it.
const FLOAT_CONTROLS: [(ExecutionMode, &str); 5] = [
    (ExecutionMode::DenormPreserve, "shaderDenormPreserveFloat"),
    (ExecutionMode::DenormFlushToZero, "shaderDenormFlushToZeroFloat"),
    (ExecutionMode::SignedZeroInfNanPreserve, "shaderSignedZeroInfNanPreserveFloat"),
    (ExecutionMode::RoundingModeRTE, "shaderRoundingModeRTEFloat"),
    (ExecutionMode::RoundingModeRTZ, "shaderRoundingModeRTZFloat"),
];

/// A stage, with what its module says once it is specialised.
pub struct ReflectedStage<'a> {
    pub stage: &'a Stage,
    pub model: Option<ExecutionModel>,
    pub needs: DeviceNeeds,
    /// `None` if it cannot be made out. The check of the pipeline's links reports that.
    pub interface: Option<Interface>,
}

impl<'a> ReflectedStage<'a> {
    /// Less those whose entry point is missing.
    pub fn all_of(case: &Case, pipeline: &'a Pipeline) -> Vec<Self> {
        pipeline.stages.iter().filter_map(|stage| Self::of(case, stage)).collect()
    }

    fn of(case: &Case, stage: &'a Stage) -> Option<Self> {
        let (module, entry) = find_entry_point(case, stage)?;

        Some(Self {
            stage,
            model: entry.stage,
            needs: DeviceNeeds::of(module, &entry, &stage.specialization),
            interface: Interface::specialized(module, &entry, &stage.specialization).ok(),
        })
    }

    pub fn slots(
        &self,
        side: fn(&Interface) -> &[reflect::Varying],
    ) -> impl Iterator<Item = &Slot> {
        self.interface.iter().flat_map(side).flat_map(|varying| &varying.slots)
    }
}

pub(super) fn add_stages(demands: &mut Demands, stages: &[ReflectedStage<'_>]) {
    for reflected in stages {
        add_declarations(demands, &reflected.needs);
        add_stage_features(demands, reflected);

        if let Some(interface) = &reflected.interface {
            add_float_controls(demands, interface);
            add_shading_rate(demands, reflected.stage.kind, interface);
        }
    }

    let mut in_order: Vec<_> = stages.iter().collect();
    in_order.sort_by_key(|reflected| place_in_order(reflected.stage.kind));
    let drops_components = in_order.windows(2).any(|pair| has_longer_output(pair[0], pair[1]));
    demands.feature_if(drops_components, "maintenance4", "an output that is longer than its input");
}

fn add_declarations(demands: &mut Demands, needs: &DeviceNeeds) {
    let version = vulkan_minor_for(needs.version).map(|minor| ApiVersion { minor });
    demands.any_of(Vec::from_iter(version), &format!("SPIR-V {}", needs.version));

    for name in &needs.extensions {
        demands.any_of(registry::ways_to_spirv_extension(name), name);
    }

    for capability in &needs.capabilities {
        match capability {
            Ok(known) => demands
                .any_of(registry::ways_to_capability(*known), &format!("the capability {known:?}")),
            Err(number) => demands.any_of(Vec::new(), &format!("capability {number}")),
        }
    }

    for (feature, subject) in &needs.features {
        demands.feature(feature, subject);
    }
    demands.uses_device_scope |= needs.uses_device_scope;
}

fn vulkan_minor_for(version: Version) -> Option<u32> {
    match (0..=6).find(|&minor| version == Version::one_dot(minor))? {
        0 => Some(0),
        1..=3 => Some(1),
        4 | 5 => Some(2),
        _ => Some(3),
    }
}

fn add_stage_features(demands: &mut Demands, reflected: &ReflectedStage<'_>) {
    let (kind, needs) = (reflected.stage.kind, &reflected.needs);

    match reflected.model {
        Some(ExecutionModel::MeshEXT) => demands.feature("meshShader", "a mesh stage"),
        Some(ExecutionModel::TaskEXT) => demands.feature("taskShader", "a task stage"),
        Some(ExecutionModel::MeshNV) => demands.feature("meshShaderNV", "a mesh stage"),
        Some(ExecutionModel::TaskNV) => demands.feature("taskShaderNV", "a task stage"),
        _ => {}
    }

    if needs.may_write_resources && Stages::ALL_GRAPHICS.contains(kind) {
        let feature = match kind {
            Stages::FRAGMENT => "fragmentStoresAndAtomics",
            _ => "vertexPipelineStoresAndAtomics",
        };
        demands.feature(feature, "a writable storage buffer or image");
    }

    // Every device has them in compute shaders.
    if needs.has_subgroup_operations && kind != Stages::COMPUTE {
        demands.any_of(vec![SubgroupStages(kind)], "a subgroup operation");
    }
    if needs.has_quad_operations && !matches!(kind, Stages::COMPUTE | Stages::FRAGMENT) {
        let ways = vec![Property("subgroupQuadOperationsInAllStages".into())];
        demands.any_of(ways, "a quad operation");
    }
}

fn add_float_controls(demands: &mut Demands, interface: &Interface) {
    for &(mode, bits) in &interface.modes {
        if let Some((_, stem)) = FLOAT_CONTROLS.iter().find(|&&(control, _)| control == mode) {
            let subject = format!("the execution mode {mode:?}");
            demands.any_of(vec![Property(format!("{stem}{bits}"))], &subject);
        }
    }
}

fn add_shading_rate(demands: &mut Demands, kind: Stages, interface: &Interface) {
    if interface.writes(BuiltIn::PrimitiveShadingRateKHR) {
        let feature = match kind {
            Stages::MESH_EXT => "primitiveFragmentShadingRateMeshShader",
            _ => "primitiveFragmentShadingRate",
        };
        demands.feature(feature, "PrimitiveShadingRateKHR");
    }
}

fn has_longer_output(writer: &ReflectedStage<'_>, reader: &ReflectedStage<'_>) -> bool {
    reader.slots(|interface| &interface.inputs).any(|input| {
        writer.slots(|interface| &interface.outputs).any(|output| {
            (output.location, output.component) == (input.location, input.component)
                && output.vector.count > input.vector.count
        })
    })
}
