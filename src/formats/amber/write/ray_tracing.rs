//! `ACCELERATION_STRUCTURE`, and the statements of a ray-tracing pipeline.

use std::collections::BTreeSet;

use ash::vk;

use super::named::Named;
use super::text::{Text, float, joined};
use crate::case::{
    AccelerationContents, Float, Geometry, GeometryInstance, Pipeline, PipelineId, RayTracingState,
};
use crate::formats::amber::dialect::identity_transform;
use crate::formats::amber::words::{GEOMETRIES, GEOMETRY_FLAGS, INSTANCE_FLAGS};

pub fn write_structures(text: &mut Text, named: &Named<'_>) {
    let mut structures: Vec<_> = named.case.acceleration_structures.iter().collect();
    structures.sort_by_key(|(_, one)| matches!(one.contents, AccelerationContents::Instances(_)));

    for (&id, structure) in structures {
        let name = text.name(&named.structures, Some(id));
        text.blank_line();
        match &structure.contents {
            AccelerationContents::Geometries(geometries) => {
                text.open(format_args!("ACCELERATION_STRUCTURE BOTTOM_LEVEL {name}"));
                geometries.iter().for_each(|geometry| write_geometry(text, geometry));
            }
            AccelerationContents::Instances(instances) => {
                text.open(format_args!("ACCELERATION_STRUCTURE TOP_LEVEL {name}"));
                instances.iter().for_each(|instance| write_instance(text, named, instance));
            }
        }
        text.close();
    }
}

fn write_geometry(text: &mut Text, geometry: &Geometry) {
    let kind = text.word(&GEOMETRIES, geometry.kind);
    text.refusals.add_any([(geometry.coordinates.is_empty(), "an empty geometry")]);
    text.open(format_args!("GEOMETRY {kind}"));

    let flags = GEOMETRY_FLAGS.iter().filter(|&(_, flag)| geometry.flags.contains(flag));
    text.line_if(
        !geometry.flags.is_empty(),
        format_args!("FLAGS {}", joined(flags.map(|flag| flag.0))),
    );
    write_rows(text, &geometry.coordinates, 3);
    text.close();
}

fn write_instance(text: &mut Text, named: &Named<'_>, instance: &GeometryInstance) {
    let &GeometryInstance { transform, custom_index, mask, hit_group_offset, flags, .. } = instance;
    let bottom_level = text.name(&named.structures, Some(instance.bottom_level));
    text.open(format_args!("BOTTOM_LEVEL_INSTANCE {bottom_level}"));
    text.line_if(custom_index != 0, format_args!("INDEX {custom_index}"));
    text.line_if(hit_group_offset != 0, format_args!("OFFSET {hit_group_offset}"));
    text.line_if(mask != 0xff, format_args!("MASK {mask:#x}"));

    let words = INSTANCE_FLAGS.iter().filter(|&(_, flag)| flags.contains(flag));
    text.line_if(!flags.is_empty(), format_args!("FLAGS {}", joined(words.map(|flag| flag.0))));
    if transform != identity_transform() {
        text.open("TRANSFORM");
        write_rows(text, &transform, 4);
        text.close();
    }
    text.close();
}

fn write_rows(text: &mut Text, values: &[Float], length: usize) {
    for row in values.chunks(length) {
        text.line(joined(row.iter().copied().map(float)));
    }
}

pub fn write_state(
    text: &mut Text,
    named: &Named<'_>,
    (id, pipeline): (PipelineId, &Pipeline),
    state: &RayTracingState,
) {
    refuse_the_rest(text, id, pipeline, state);

    if pipeline.flags == vk::PipelineCreateFlags::LIBRARY_KHR {
        text.line("FLAGS LIBRARY");
    } else if !pipeline.flags.is_empty() {
        text.line(format_args!("FLAGS {:#x}", pipeline.flags.as_raw()));
    }
    let libraries =
        joined(pipeline.libraries.iter().map(|&id| text.name(&named.pipelines, Some(id))));
    text.line_if(!libraries.is_empty(), format_args!("USE_LIBRARY {libraries}"));

    let ([payload, attribute], depth) =
        (state.library_interface.unwrap_or_default(), state.max_recursion_depth);
    text.line_if(payload != 0, format_args!("MAX_RAY_PAYLOAD_SIZE {payload}"));
    text.line_if(attribute != 0, format_args!("MAX_RAY_HIT_ATTRIBUTE_SIZE {attribute}"));
    text.line_if(depth != 1, format_args!("MAX_RAY_RECURSION_DEPTH {depth}"));

    for group in &state.groups {
        let name = text.name(&named.groups, Some(&group.name));
        let stages = group.stages.iter().map(|&place| pipeline.stages.get(place));
        let shaders = joined(
            stages.map(|stage| text.name(&named.shaders, stage.map(|one| (one.shader, one.kind)))),
        );
        text.line(format_args!("SHADER_GROUP {name} {shaders}"));
    }

    for (table, groups) in &state.binding_tables {
        let name = text.name(&named.tables, Some(table));
        text.open(format_args!("SHADER_BINDING_TABLE {name}"));
        for group in groups {
            let group = text.name(&named.groups, Some(group));
            text.line(group);
        }
        text.close();
    }
}

fn refuse_the_rest(text: &mut Text, id: PipelineId, pipeline: &Pipeline, state: &RayTracingState) {
    let stages = &pipeline.stages;
    let kinds: BTreeSet<_> = stages.iter().map(|stage| stage.kind).collect();
    let entry_points: BTreeSet<_> = stages.iter().map(|one| (one.kind, &one.entry_point)).collect();

    text.refusals.add_any([
        (!state.dynamic_states.is_empty(), "dynamic state"),
        (state.groups.iter().any(|group| group.stages.is_empty()), "a shader group with no shader"),
        (
            pipeline.libraries.iter().any(|&library| library >= id),
            "a library that follows its user",
        ),
        (stages.iter().any(|one| !one.specialization.is_empty()), "specialisation in ray tracing"),
        (entry_points.len() > kinds.len(), "different entry points for stages of one kind"),
    ]);
}
