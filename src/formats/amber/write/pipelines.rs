//! `PIPELINE`, with its stages and bindings.

use std::collections::BTreeSet;

use ash::vk::{self, DescriptorType, PipelineShaderStageCreateFlags as StageFlags};

use super::named::Named;
use super::text::{Text, float, joined};
use super::{graphics, ray_tracing};
use crate::case::{
    Binding, BindingPoint, BoundDescriptor, Float, Pipeline, PipelineId, PipelineKind, Stage,
    SubgroupSize,
};
use crate::formats::amber::dialect::{is_dynamic, is_image, is_texel_buffer};
use crate::formats::amber::words::DESCRIPTORS;

pub fn write(text: &mut Text, named: &Named<'_>, id: PipelineId, pipeline: &Pipeline) {
    let name = text.name(&named.pipelines, Some(id));
    let kind = match pipeline.kind {
        PipelineKind::Compute => "compute",
        PipelineKind::Graphics(_) => "graphics",
        PipelineKind::RayTracing(_) => "raytracing",
    };
    refuse_the_rest(text, pipeline);
    text.blank_line();
    text.open(format_args!("PIPELINE {kind} {name}"));

    let mut attached = BTreeSet::new();
    for (place, stage) in pipeline.stages.iter().enumerate() {
        refuse_stage(text, stage);
        if !is_attached_by_group(pipeline, place) && attached.insert((stage.shader, stage.kind)) {
            write_stage(text, named, stage);
        }
    }

    match &pipeline.kind {
        PipelineKind::Compute => {}
        PipelineKind::Graphics(state) => graphics::write(text, named, state),
        PipelineKind::RayTracing(state) => {
            ray_tracing::write_state(text, named, (id, pipeline), state)
        }
    }

    for (&point, binding) in &pipeline.bindings {
        write_binding(text, named, point, binding);
    }
    if pipeline.push_constants.is_some() {
        let name = text.name(&named.buffers, pipeline.push_constants);
        text.line(format_args!("BIND BUFFER {name} AS push_constant"));
    }
    text.close();
}

fn refuse_the_rest(text: &mut Text, pipeline: &Pipeline) {
    text.refusals.add_extras(&pipeline.extras);
    text.refusals.add_any([(pipeline.layout.is_some(), "a pipeline layout")]);
    if matches!(pipeline.kind, PipelineKind::RayTracing(_)) {
        return;
    }

    if !pipeline.flags.is_empty() {
        text.refusals.add(format!("the pipeline flags {:?}", pipeline.flags));
    }
    let first_stages = [vk::ShaderStageFlags::VERTEX, vk::ShaderStageFlags::COMPUTE];
    let has_first_stage = pipeline.stages.iter().any(|stage| first_stages.contains(&stage.kind));
    let mut kinds = pipeline.bindings.values().map(|binding| binding.kind);
    let has_scene = kinds.any(|kind| kind == DescriptorType::ACCELERATION_STRUCTURE_KHR);

    text.refusals.add_any([
        (!has_first_stage, "a pipeline with no vertex or compute shader"),
        (!pipeline.libraries.is_empty(), "graphics pipeline libraries"),
        (has_scene, "an acceleration structure outside a ray-tracing pipeline"),
    ]);
}

fn refuse_stage(text: &mut Text, stage: &Stage) {
    let known_flags = StageFlags::ALLOW_VARYING_SUBGROUP_SIZE | StageFlags::REQUIRE_FULL_SUBGROUPS;
    let is_compute = stage.kind == vk::ShaderStageFlags::COMPUTE;
    let name = &stage.entry_point;
    let is_a_word = name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && !name.contains(|c: char| c.is_whitespace() || c.is_control() || ",()#".contains(c))
        && !name.eq_ignore_ascii_case("nan");

    text.refusals.add_extras(&stage.extras);
    text.refusals.add_any([
        (!is_a_word, &format!("an entry point named {name:?}")),
        (!known_flags.contains(stage.flags), &format!("the stage flags {:?}", stage.flags)),
        (stage.subgroup_size.is_some() && !is_compute, "a subgroup size outside a compute shader"),
    ]);
}

fn is_attached_by_group(pipeline: &Pipeline, place: usize) -> bool {
    let PipelineKind::RayTracing(state) = &pipeline.kind else { return false };
    pipeline.stages[place].entry_point == "main"
        && state.groups.iter().any(|group| group.stages.contains(&place))
}

fn write_stage(text: &mut Text, named: &Named<'_>, stage: &Stage) {
    let name = text.name(&named.shaders, Some((stage.shader, stage.kind)));
    let mut line = format!("ATTACH {name}");
    if stage.entry_point != "main" {
        line += &format!(" ENTRY_POINT {}", stage.entry_point);
    }
    for (id, bytes) in &stage.specialization {
        match bytes[..].try_into() {
            Ok(word) => line += &format!(" SPECIALIZE {id} AS {}", typed_value(word)),
            Err(_) => {
                text.refusals.add(format!("a specialisation value of {} bits", 8 * bytes.len()))
            }
        }
    }
    text.line(line);

    let size = stage.subgroup_size.map(|size| match size {
        SubgroupSize::Exactly(size) => format!("REQUIRED_SIZE {size}"),
        SubgroupSize::Smallest => "REQUIRED_SIZE MIN".into(),
        SubgroupSize::Largest => "REQUIRED_SIZE MAX".into(),
    });
    if size.is_some() || !stage.flags.is_empty() {
        text.open(format_args!("SUBGROUP {name}"));
        text.line_if(
            stage.flags.contains(StageFlags::REQUIRE_FULL_SUBGROUPS),
            "FULLY_POPULATED on",
        );
        text.line_if(
            stage.flags.contains(StageFlags::ALLOW_VARYING_SUBGROUP_SIZE),
            "VARYING_SIZE on",
        );
        text.lines([size]);
        text.close();
    }
}

/// Amber passes on only the bits, so the type is the one that they most look like.
fn typed_value(bytes: [u8; 4]) -> String {
    let (signed, real) = (i32::from_le_bytes(bytes), f32::from_le_bytes(bytes));
    if (1e-6..1e9).contains(&real.abs()) {
        format!("float {}", float(Float(real)))
    } else if (-0x100_0000..0).contains(&signed) {
        format!("int32 {signed}")
    } else {
        format!("uint32 {}", u32::from_le_bytes(bytes))
    }
}

fn write_binding(text: &mut Text, named: &Named<'_>, point: BindingPoint, binding: &Binding) {
    let Binding { kind, descriptors } = binding;
    let place = format!("DESCRIPTOR_SET {} BINDING {}", point.set, point.binding);
    let array = if descriptors.len() > 1 { "_ARRAY" } else { "" };
    let Some(first) = descriptors.first() else {
        return text.refusals.add("a binding with no descriptor");
    };

    match *kind {
        DescriptorType::SAMPLER => {
            let names =
                joined(descriptors.iter().map(|one| text.name(&named.samplers, one.sampler)));
            text.line(format_args!("BIND SAMPLER{array} {names} {place}"));
        }
        DescriptorType::ACCELERATION_STRUCTURE_KHR => {
            for descriptor in descriptors {
                let name = text.name(&named.structures, descriptor.acceleration_structure);
                text.line(format_args!("BIND ACCELERATION_STRUCTURE {name} {place}"));
            }
        }
        _ => {
            let names = joined(descriptors.iter().map(|one| text.name(&named.buffers, one.buffer)));
            let mut role = text.word(&DESCRIPTORS, *kind).to_owned();
            if *kind == DescriptorType::COMBINED_IMAGE_SAMPLER {
                role += &format!(" SAMPLER {}", text.name(&named.samplers, first.sampler));
            }
            let options = options(text, binding, first);
            text.line(format_args!("BIND BUFFER{array} {names} AS {role} {place}{options}"));
        }
    }
}

fn options(text: &mut Text, binding: &Binding, first: &BoundDescriptor) -> String {
    let Binding { kind, descriptors } = binding;
    let has_offsets = descriptors.iter().any(|one| one.offset != 0);
    let has_ranges = descriptors.iter().any(|one| one.range.is_some());
    text.refusals.add_any([
        (
            descriptors.iter().any(|one| one.sampler != first.sampler),
            "an array of images with different samplers",
        ),
        (
            descriptors.iter().any(|one| one.base_mip_level != first.base_mip_level),
            "an array of images from different mip levels",
        ),
        (is_texel_buffer(*kind) && (has_offsets || has_ranges), "a part of a texel buffer"),
    ]);

    let each = |number: fn(&BoundDescriptor) -> i128| joined(descriptors.iter().map(number));
    let is_buffer = !is_image(*kind);
    let options = [
        (
            !is_buffer && first.base_mip_level > 0,
            "BASE_MIP_LEVEL",
            first.base_mip_level.to_string(),
        ),
        (is_dynamic(*kind), "OFFSET", each(|one| one.dynamic_offset.into())),
        (is_buffer && has_offsets, "DESCRIPTOR_OFFSET", each(|one| one.offset.into())),
        (is_buffer && has_ranges, "DESCRIPTOR_RANGE", each(|one| one.range.map_or(-1, i128::from))),
    ];
    let needed = options.into_iter().filter(|(is_needed, ..)| *is_needed);
    needed.map(|(_, keyword, numbers)| format!(" {keyword} {numbers}")).collect()
}
