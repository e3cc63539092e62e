//! The state that a script's draws bring with them, which an archive has in the pipeline.

use ash::vk::{self, PrimitiveTopology};

use crate::case::{
    Action, Case, Command, GraphicsState, PipelineId, VertexAttribute, VertexBinding, VertexInput,
    Work,
};

/// One state for each way in which the pipeline is drawn with, or else its own.
pub fn states_drawn_with(case: &Case, id: PipelineId, own: &GraphicsState) -> Vec<GraphicsState> {
    let mut states = Vec::new();
    let mut pending: Vec<&Command> = case.commands.values().rev().map(AsRef::as_ref).collect();
    while let Some(command) = pending.pop() {
        match &command.action {
            Action::Repeat { body, .. } => pending.extend(body.iter().rev()),
            Action::Run { pipeline, work } if *pipeline == id => {
                let state = state_for(own, work);
                if !states.contains(&state) {
                    states.push(state);
                }
            }
            _ => {}
        }
    }

    if states.is_empty() {
        states.push(own.clone());
    }
    states
}

fn state_for(own: &GraphicsState, work: &Work) -> GraphicsState {
    let mut state = own.clone();
    match *work {
        Work::Draw { topology, .. } => state.assembly.topology = topology,
        Work::DrawRect { cells, is_patch, .. } => {
            let corner =
                VertexAttribute { binding: 0, format: vk::Format::R32G32_SFLOAT, offset: 0 };
            state.vertex_input = VertexInput {
                attributes: [(0, corner)].into(),
                bindings: [(0, VertexBinding { stride: 8, ..VertexBinding::default() })].into(),
                ..VertexInput::default()
            };
            state.assembly.topology = match (is_patch, cells) {
                (true, _) => PrimitiveTopology::PATCH_LIST,
                (_, Some(_)) => PrimitiveTopology::TRIANGLE_LIST,
                (_, None) => PrimitiveTopology::TRIANGLE_STRIP,
            };
        }
        Work::Dispatch(_) | Work::TraceRays { .. } => {}
    }
    state
}
