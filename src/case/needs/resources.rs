//! What the data, the commands and the stated requirements of a case need.

use ash::vk::{BorderColor, DescriptorType, Filter, Format, ImageViewType, SamplerAddressMode};

use super::demands::Demands;
use super::graphics::{add_depths, add_topology};
use super::registry;
use crate::case::{
    Action, Buffer, BufferId, Case, Command, DataType, DeviceRequirement, Element, GraphicsState,
    Pipeline, PipelineId, PipelineKind, Sampler, Scalar, Work,
};

pub(super) fn add_shared_parts(demands: &mut Demands, case: &Case) {
    case.requirements.iter().for_each(|stated| add_stated(demands, stated));
    case.buffers.values().for_each(|buffer| add_buffer(demands, buffer));
    case.samplers.values().for_each(|sampler| add_sampler(demands, sampler));
    case.pipelines.values().for_each(|pipeline| add_storage_images(demands, case, pipeline));
    case.commands.values().for_each(|command| add_command(demands, case, command));

    if !case.acceleration_structures.is_empty() {
        demands.feature("accelerationStructure", "an acceleration structure");
        demands.feature("bufferDeviceAddress", "an acceleration structure");
    }
}

fn add_stated(demands: &mut Demands, stated: &DeviceRequirement) {
    let promotion = match stated {
        DeviceRequirement::DeviceExtension(name) | DeviceRequirement::InstanceExtension(name) => {
            registry::promotion(name)
        }
        _ => None,
    };
    demands.any_of([stated.clone()].into_iter().chain(promotion).collect(), "the file");
}

fn add_buffer(demands: &mut Demands, buffer: &Buffer) {
    let has_addresses = !buffer.addresses.is_empty();
    demands.feature_if(has_addresses, "bufferDeviceAddress", "the address of a buffer");

    let is_cube_array =
        buffer.image.is_some_and(|shape| shape.view_type == ImageViewType::CUBE_ARRAY);
    demands.feature_if(is_cube_array, "imageCubeArray", "an array of cube maps");
}

fn add_sampler(demands: &mut Demands, sampler: &Sampler) {
    let is_anisotropic = sampler.max_anisotropy.is_some();
    demands.feature_if(is_anisotropic, "samplerAnisotropy", "anisotropic filtering");

    if sampler.address_modes.contains(&SamplerAddressMode::MIRROR_CLAMP_TO_EDGE) {
        let ways = vec![
            DeviceRequirement::Feature("samplerMirrorClampToEdge".into()),
            DeviceRequirement::DeviceExtension("VK_KHR_sampler_mirror_clamp_to_edge".into()),
        ];
        demands.any_of(ways, "a sampler's address mode");
    }

    let has_custom_border =
        matches!(sampler.border_color, BorderColor::FLOAT_CUSTOM_EXT | BorderColor::INT_CUSTOM_EXT);
    demands.feature_if(has_custom_border, "customBorderColors", "a sampler's border colour");

    if [sampler.mag_filter, sampler.min_filter].contains(&Filter::CUBIC_EXT) {
        demands.extension("VK_EXT_filter_cubic", "a cubic filter");
    }
}

fn add_storage_images(demands: &mut Demands, case: &Case, pipeline: &Pipeline) {
    let bindings = pipeline.bindings.values();
    let is_multisampled = bindings
        .filter(|binding| binding.kind == DescriptorType::STORAGE_IMAGE)
        .flat_map(|binding| &binding.descriptors)
        .filter_map(|descriptor| case.buffers.get(&descriptor.buffer?))
        .any(|buffer| buffer.samples.as_raw() > 1);

    demands.feature_if(
        is_multisampled,
        "shaderStorageImageMultisample",
        "a multisampled storage image",
    );
}

fn add_command(demands: &mut Demands, case: &Case, command: &Command) {
    match &command.action {
        Action::Repeat { body, .. } => {
            body.iter().for_each(|command| add_command(demands, case, command));
        }
        Action::Clear { pipeline, depth, .. } => {
            let attachment = graphics(case, *pipeline).and_then(|state| state.target.depth_stencil);
            add_depths(demands, attachment.map(|_| *depth).as_slice());
        }
        Action::Run { work: Work::TraceRays { .. }, .. } => {
            demands.feature("bufferDeviceAddress", "a shader binding table");
        }
        Action::Run { pipeline, work: Work::Draw { topology, is_indexed, .. } } => {
            let Some(state) = graphics(case, *pipeline) else { return };
            add_topology(demands, state, *topology);

            let indices = state.vertex_input.index_buffer.filter(|_| *is_indexed);
            let has_byte_indices = indices.is_some_and(|id| holds_bytes(case, id));
            demands.feature_if(has_byte_indices, "indexTypeUint8", "an index of 8 bits");
        }
        _ => {}
    }
}

fn graphics(case: &Case, pipeline: PipelineId) -> Option<&GraphicsState> {
    match &case.pipelines.get(&pipeline)?.kind {
        PipelineKind::Graphics(state) => Some(state),
        _ => None,
    }
}

fn holds_bytes(case: &Case, buffer: BufferId) -> bool {
    case.buffers.get(&buffer).is_some_and(|buffer| match buffer.element {
        Element::Data(DataType { scalar, .. }) => {
            matches!(scalar, Scalar::Unsigned { bits: 8 } | Scalar::Signed { bits: 8 })
        }
        Element::Texel(format) => matches!(format, Format::R8_UINT | Format::R8_SINT),
    })
}
