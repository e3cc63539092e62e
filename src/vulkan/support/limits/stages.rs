//! The limits on one stage, after specialisation.

use reducer_passes::reflect::{BuiltInVariable, DeviceNeeds, Interface, Rate, Slot, Varying};
use reducer_passes::spirv::{BuiltIn, ExecutionMode, ExecutionModel};

use super::ledger::{Limits, limit, limits_xyz};
use super::resources::product;
use crate::case::needs::ReflectedStage;

const COMPONENTS_OF_LOCATION: u64 = 4;

pub fn add(limits: &mut Limits, reflected: &ReflectedStage<'_>) {
    add_offsets(limits, &reflected.needs);

    let Some(interface) = &reflected.interface else { return };
    add_distances(limits, &interface.built_in_inputs);
    add_distances(limits, &interface.built_in_outputs);

    match reflected.model {
        Some(ExecutionModel::Vertex) => add_vertex(limits, interface),
        Some(ExecutionModel::TessellationControl) => add_control(limits, interface),
        Some(ExecutionModel::TessellationEvaluation) => add_evaluation(limits, interface),
        Some(ExecutionModel::Geometry) => add_geometry(limits, interface),
        Some(ExecutionModel::Fragment) => add_fragment(limits, interface),
        Some(ExecutionModel::GLCompute) => add_compute(limits, interface),
        Some(ExecutionModel::TaskEXT) => add_task(limits, interface),
        Some(ExecutionModel::MeshEXT) => add_mesh(limits, interface),
        _ => {}
    }
}

fn add_offsets(limits: &mut Limits, needs: &DeviceNeeds) {
    let [least, greatest] = needs.texel_offsets;
    limits.at_least(limit!(min_texel_offset), least);
    limits.at_most(limit!(max_texel_offset), greatest);

    let [least, greatest] = needs.gather_offsets;
    limits.at_least(limit!(min_texel_gather_offset), least);
    limits.at_most(limit!(max_texel_gather_offset), greatest);
}

fn add_distances(limits: &mut Limits, built_ins: &[BuiltInVariable]) {
    // Front ends declare one of each, used or not.
    let count = |wanted| {
        let used = built_ins.iter().filter(|one| one.built_in == wanted && one.is_accessed);
        u64::from(used.filter_map(|one| one.length).max().unwrap_or(0))
    };
    let (clip, cull) = (count(BuiltIn::ClipDistance), count(BuiltIn::CullDistance));

    limits.at_most(limit!(max_clip_distances), clip);
    limits.at_most(limit!(max_cull_distances), cull);
    limits.at_most(limit!(max_combined_clip_and_cull_distances), clip + cull);
}

fn add_vertex(limits: &mut Limits, interface: &Interface) {
    limits.at_most(limit!(max_vertex_input_attributes), locations(&interface.inputs));
    limits.at_most(limit!(max_vertex_output_components), output_components(interface));
}

fn add_control(limits: &mut Limits, interface: &Interface) {
    let (inputs, outputs) = (input_components(interface), output_components(interface));
    limits.at_most(limit!(max_tessellation_control_per_vertex_input_components), inputs);
    limits.at_most(limit!(max_tessellation_control_per_vertex_output_components), outputs);

    let of_patch = used_components(&interface.outputs, Rate::Patch);
    limits.at_most(limit!(max_tessellation_control_per_patch_output_components), of_patch);

    let vertices = mode(interface, ExecutionMode::OutputVertices);
    let total = used_components(&interface.outputs, Rate::Vertex) * vertices + of_patch;
    limits.at_most(limit!(max_tessellation_patch_size), vertices);
    limits.at_most(limit!(max_tessellation_control_total_output_components), total);
}

fn add_evaluation(limits: &mut Limits, interface: &Interface) {
    let (inputs, outputs) = (input_components(interface), output_components(interface));
    limits.at_most(limit!(max_tessellation_evaluation_input_components), inputs);
    limits.at_most(limit!(max_tessellation_evaluation_output_components), outputs);

    let vertices = mode(interface, ExecutionMode::OutputVertices);
    limits.at_most(limit!(max_tessellation_patch_size), vertices);
}

fn add_geometry(limits: &mut Limits, interface: &Interface) {
    limits.at_most(limit!(max_geometry_input_components), input_components(interface));
    limits.at_most(limit!(max_geometry_output_components), output_components(interface));

    let invocations = mode(interface, ExecutionMode::Invocations);
    limits.at_most(limit!(max_geometry_shader_invocations), invocations);

    let vertices = mode(interface, ExecutionMode::OutputVertices);
    let written = interface.built_in_outputs.iter().filter(|output| output.is_written);
    let of_vertex =
        used_components(&interface.outputs, Rate::Vertex) + built_in_components(written);
    limits.at_most(limit!(max_geometry_output_vertices), vertices);
    limits
        .at_most(limit!(max_geometry_total_output_components), of_vertex.saturating_mul(vertices));
}

fn add_fragment(limits: &mut Limits, interface: &Interface) {
    limits.at_most(limit!(max_fragment_input_components), input_components(interface));
    limits.at_most(limit!(max_fragment_output_attachments), locations(&interface.outputs));

    let second_sources = interface.outputs.iter().filter(|output| output.index == 1);
    limits.at_most(limit!(max_fragment_dual_src_attachments), locations(second_sources));
}

fn add_compute(limits: &mut Limits, interface: &Interface) {
    let size = interface.workgroup_size.unwrap_or([1; 3]);
    limits.each_at_most(limits_xyz!(max_compute_work_group_size), size);
    limits.at_most(limit!(max_compute_work_group_invocations), product(size));
    limits.at_most(limit!(max_compute_shared_memory_size), interface.workgroup_bytes);
}

fn add_task(limits: &mut Limits, interface: &Interface) {
    let size = interface.workgroup_size.unwrap_or([1; 3]);
    limits.each_at_most(limits_xyz!(mesh.max_task_work_group_size), size);
    limits.at_most(limit!(mesh.max_task_work_group_invocations), product(size));

    let (payload, shared) = (payload_bytes(interface), i128::from(interface.workgroup_bytes));
    limits.at_most(limit!(mesh.max_task_payload_size), payload);
    limits.at_most(limit!(mesh.max_task_shared_memory_size), shared);
    limits.at_most(limit!(mesh.max_task_payload_and_shared_memory_size), payload + shared);
}

fn add_mesh(limits: &mut Limits, interface: &Interface) {
    let size = interface.workgroup_size.unwrap_or([1; 3]);
    limits.each_at_most(limits_xyz!(mesh.max_mesh_work_group_size), size);
    limits.at_most(limit!(mesh.max_mesh_work_group_invocations), product(size));

    let (payload, shared) = (payload_bytes(interface), i128::from(interface.workgroup_bytes));
    limits.at_most(limit!(mesh.max_mesh_shared_memory_size), shared);
    limits.at_most(limit!(mesh.max_mesh_payload_and_shared_memory_size), payload + shared);

    let vertices = mode(interface, ExecutionMode::OutputVertices);
    let primitives = mode(interface, ExecutionMode::OutputPrimitivesEXT);
    limits.at_most(limit!(mesh.max_mesh_output_vertices), vertices);
    limits.at_most(limit!(mesh.max_mesh_output_primitives), primitives);
    limits.at_most(limit!(mesh.max_mesh_output_components), output_components(interface));

    // Devices round the counts up, so none needs less.
    let bytes_for = |rate, count: u64| {
        4 * i128::from(used_components(&interface.outputs, rate)) * i128::from(count)
    };
    let output = bytes_for(Rate::Vertex, vertices) + bytes_for(Rate::Primitive, primitives);
    limits.at_most(limit!(mesh.max_mesh_output_memory_size), output);
    limits.at_most(limit!(mesh.max_mesh_payload_and_output_memory_size), payload + output);
}

fn mode(interface: &Interface, wanted: ExecutionMode) -> u64 {
    interface.mode(wanted).unwrap_or(0).into()
}

fn payload_bytes(interface: &Interface) -> i128 {
    interface.payload.as_ref().map_or(0, |payload| payload.bytes.into())
}

/// Up to the last one that is taken.
fn locations<'a>(varyings: impl IntoIterator<Item = &'a Varying>) -> u64 {
    varyings.into_iter().flat_map(|varying| &varying.slots).map(Slot::end).max().unwrap_or(0).into()
}

/// Without the gaps between them.
fn used_components(varyings: &[Varying], rate: Rate) -> u64 {
    let slots = varyings.iter().filter(|one| one.rate == rate).flat_map(|one| &one.slots);
    slots.map(|slot| u64::from(slot.vector.components())).sum()
}

fn input_components(interface: &Interface) -> u64 {
    spanned_components(&interface.inputs) + built_in_components(&interface.built_in_inputs)
}

fn output_components(interface: &Interface) -> u64 {
    spanned_components(&interface.outputs) + built_in_components(&interface.built_in_outputs)
}

/// Up to the last one that is taken.
fn spanned_components(varyings: &[Varying]) -> u64 {
    let end = |slot: &Slot| {
        let start = u64::from(slot.location) * COMPONENTS_OF_LOCATION + u64::from(slot.component);
        start + u64::from(slot.vector.components())
    };
    varyings.iter().flat_map(|varying| &varying.slots).map(end).max().unwrap_or(0)
}

/// Those that go from stage to stage count towards the same limits as varyings.
fn built_in_components<'a>(built_ins: impl IntoIterator<Item = &'a BuiltInVariable>) -> u64 {
    let components = |variable: &BuiltInVariable| match variable.built_in {
        BuiltIn::Position => COMPONENTS_OF_LOCATION,
        BuiltIn::PointSize => 1,
        BuiltIn::ClipDistance | BuiltIn::CullDistance => variable.length.unwrap_or(0).into(),
        _ => 0,
    };
    built_ins.into_iter().map(components).sum()
}
