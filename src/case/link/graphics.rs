//! The stages of a graphics pipeline, against its state and its draws.

use ash::vk::{
    DynamicState, Format, GraphicsPipelineLibraryFlagsEXT as Parts, PrimitiveTopology as Topology,
    ShaderStageFlags as Stages,
};

use super::chain::Chain;
use super::fault::Faults;
use super::stages::TESSELLATION;
use super::vertices::AttributeFormats;
use super::{attachments, primitives, vertices};
use crate::case::variant::Variant;
use crate::case::{Case, GraphicsState, Origin, Pipeline, Work};

pub struct Graphics<'a> {
    pub case: &'a Case,
    pub pipeline: &'a Pipeline,
    pub state: &'a GraphicsState,
    pub chain: &'a Chain<'a>,
}

impl Graphics<'_> {
    /// A library has only some parts of the state.
    pub fn check(&self, draws: &[&Work], faults: &mut Faults) {
        let Self { case, state, chain, .. } = *self;
        let parts = self.pipeline.own_parts();
        let fragment = chain.get(Stages::FRAGMENT).map(|link| &link.interface);

        if parts.contains(Parts::PRE_RASTERIZATION_SHADERS) {
            self.check_stages(faults);
        }
        if draws.is_empty() && parts.contains(Parts::VERTEX_INPUT_INTERFACE) {
            self.check_undrawn(faults);
        }
        for draw in draws {
            self.check_draw(draw, faults);
        }
        if !draws.is_empty() {
            attachments::check_buffers(case, &state.target, faults);
        }

        if self.discards() {
            if fragment.is_some() {
                faults.undefined("it has a fragment stage, and discards all primitives");
            }
            return;
        }

        if let Some(fragment) = fragment {
            attachments::check_inputs(fragment, &state.target, faults);
            if parts.contains(Parts::FRAGMENT_OUTPUT_INTERFACE) {
                attachments::check_outputs(fragment, state, faults);
            }
        }
        if !draws.is_empty() {
            attachments::check_written(fragment, &state.target, faults);
        }
    }

    fn is_dynamic(&self, state: DynamicState) -> bool {
        self.state.dynamic_states.contains(&state)
    }

    fn discards(&self) -> bool {
        self.state.rasterization.discards
            && !self.is_dynamic(DynamicState::RASTERIZER_DISCARD_ENABLE)
    }

    fn check_stages(&self, faults: &mut Faults) {
        let kinds = self.chain.kinds;

        if !kinds.intersects(Stages::VERTEX | Stages::MESH_EXT) {
            faults.invalid("it has neither a vertex nor a mesh stage");
        }
        if kinds.intersects(TESSELLATION) && !kinds.contains(TESSELLATION) {
            faults.invalid("it has only one of the two tessellation stages");
        }
        let mesh = self.chain.get(Stages::MESH_EXT);
        if mesh.is_some_and(|mesh| mesh.interface.payload.is_some())
            && !kinds.contains(Stages::TASK_EXT)
        {
            faults.undefined("the mesh stage takes a payload, and there is no task stage");
        }
        if !self.is_dynamic(DynamicState::PATCH_CONTROL_POINTS_EXT) {
            primitives::check_patch_size(
                self.chain,
                self.state.assembly.patch_control_points,
                faults,
            );
        }
    }

    /// A script states neither patches nor the corners of a rectangle until it draws.
    fn check_undrawn(&self, faults: &mut Faults) {
        let is_script = self.case.origin == Origin::Script;
        let has_patches = is_script && self.chain.kinds.intersects(TESSELLATION);
        let topology =
            if has_patches { Topology::PATCH_LIST } else { self.state.assembly.topology };

        let is_rect = is_script && self.state.vertex_input.attributes.is_empty();
        self.check_vertices(topology, is_rect, faults);
    }

    fn check_draw(&self, work: &Work, faults: &mut Faults) {
        let has_meshes = self.chain.kinds.contains(Stages::MESH_EXT);

        match *work {
            Work::Dispatch(_) if has_meshes => {}
            Work::Draw { topology, is_indexed, vertices, instances } if !has_meshes => {
                self.check_vertices(topology, false, faults);
                vertices::check_draw(
                    self.case,
                    self.state,
                    is_indexed,
                    [vertices, instances],
                    faults,
                );
            }
            Work::DrawRect { .. } if !has_meshes => {
                self.check_vertices(Variant::of_work(work).topology, true, faults)
            }
            _ => faults.invalid("a command does not fit its stages"),
        }
    }

    fn check_vertices(&self, topology: Topology, is_rect: bool, faults: &mut Faults) {
        let Some(vertex) = self.chain.get(Stages::VERTEX) else { return };

        if !self.is_dynamic(DynamicState::VERTEX_INPUT_EXT) {
            let formats = if is_rect {
                AttributeFormats::from([(0, Format::R32G32_SFLOAT)])
            } else {
                vertices::formats_of(&self.state.vertex_input, faults)
            };
            vertices::check_inputs(&vertex.interface, &formats, faults);
        }

        // Even a dynamic topology keeps its kind of primitive, but it may gain or lose adjacency.
        if !self.is_dynamic(DynamicState::PRIMITIVE_TOPOLOGY)
            || !self.chain.kinds.contains(Stages::GEOMETRY)
            || self.chain.kinds.intersects(TESSELLATION)
        {
            primitives::check_topology(self.chain, topology, faults);
        }
        if !self.discards() {
            primitives::check_point_size(self.case, self.chain, topology, faults);
        }
    }
}
