//! Builds a ray-tracing pipeline or library.

use ash::vk::{self, RayTracingShaderGroupTypeKHR as GroupType, ShaderStageFlags as Stages};

use crate::case::{RayTracingState, ShaderGroup};
use crate::vulkan::build::Ingredients;
use crate::vulkan::error::Error;
use crate::vulkan::objects::Objects;

pub fn create_ray_tracing_pipeline(
    objects: &Objects<'_>,
    ingredients: &Ingredients<'_>,
    state: &RayTracingState,
) -> Result<vk::Pipeline, Error> {
    let device = objects.device;
    // With --force, or else the negotiation has refused the case.
    if !device.enabled.features.contains("rayTracingPipeline") {
        return Err(Error::Refused("the device has no ray-tracing pipelines".into()));
    }

    let groups = state.groups.iter().map(|group| group_info(group, ingredients.stages));
    let groups = groups.collect::<Result<Vec<_>, _>>()?;
    let mut info = vk::RayTracingPipelineCreateInfoKHR::default()
        .flags(ingredients.flags)
        .stages(ingredients.stages)
        .groups(&groups)
        .max_pipeline_ray_recursion_depth(state.max_recursion_depth)
        .layout(ingredients.layout)
        .base_pipeline_handle(ingredients.base)
        .base_pipeline_index(-1);
    info.p_next = ingredients.extras;

    let libraries = vk::PipelineLibraryCreateInfoKHR::default().libraries(ingredients.libraries);
    if !ingredients.libraries.is_empty() {
        info = info.library_info(&libraries);
    }

    let [payload_bytes, attribute_bytes] = state.library_interface.unwrap_or_default();
    let interface = vk::RayTracingPipelineInterfaceCreateInfoKHR::default()
        .max_pipeline_ray_payload_size(payload_bytes)
        .max_pipeline_ray_hit_attribute_size(attribute_bytes);
    let is_library = ingredients.flags.contains(vk::PipelineCreateFlags::LIBRARY_KHR);
    if is_library || !ingredients.libraries.is_empty() {
        info = info.library_interface(&interface);
    }

    let dynamic_states = Vec::from_iter(state.dynamic_states.iter().copied());
    let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&dynamic_states);
    if !dynamic_states.is_empty() {
        info = info.dynamic_state(&dynamic);
    }

    let api =
        ash::khr::ray_tracing_pipeline::Device::new(&device.adapter.instance.api, &device.api);
    let (at_once, no_cache) = (vk::DeferredOperationKHR::null(), vk::PipelineCache::null());
    let made = unsafe { api.create_ray_tracing_pipelines(at_once, no_cache, &[info], None) };
    objects.own_pipeline("vkCreateRayTracingPipelinesKHR", made)
}

fn group_info(
    group: &ShaderGroup,
    stages: &[vk::PipelineShaderStageCreateInfo<'_>],
) -> Result<vk::RayTracingShaderGroupCreateInfoKHR<'static>, Error> {
    let refusal = |problem| Error::Refused(format!("the shader group {} {problem}", group.name));
    let [mut general, mut closest_hit, mut any_hit, mut intersection] = [None; 4];

    for &place in &group.stages {
        let slot = match stages.get(place).ok_or_else(|| refusal("lacks a stage"))?.stage {
            Stages::CLOSEST_HIT_KHR => &mut closest_hit,
            Stages::ANY_HIT_KHR => &mut any_hit,
            Stages::INTERSECTION_KHR => &mut intersection,
            _ => &mut general,
        };
        if slot.replace(place as u32).is_some() {
            return Err(refusal("has two stages for one purpose"));
        }
    }

    let kind = match (general, intersection) {
        (Some(_), _) if group.stages.len() > 1 => return Err(refusal("mixes kinds of stage")),
        (Some(_), _) => GroupType::GENERAL,
        (None, Some(_)) => GroupType::PROCEDURAL_HIT_GROUP,
        (None, None) => GroupType::TRIANGLES_HIT_GROUP,
    };
    let index = |stage: Option<u32>| stage.unwrap_or(vk::SHADER_UNUSED_KHR);

    Ok(vk::RayTracingShaderGroupCreateInfoKHR::default()
        .ty(kind)
        .general_shader(index(general))
        .closest_hit_shader(index(closest_hit))
        .any_hit_shader(index(any_hit))
        .intersection_shader(index(intersection)))
}
