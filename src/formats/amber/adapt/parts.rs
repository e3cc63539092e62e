//! Ways to go through the parts of a case, and to add to them.

use std::mem::take;
use std::sync::Arc;

use ash::vk;

use crate::case::{
    Action, Attachment, BufferId, Case, Command, CommandId, DataType, Element, GraphicsState,
    Pipeline, PipelineKind, Scalar,
};

pub fn element_of(scalar: Scalar) -> Element {
    Element::Data(DataType::vector(scalar, 1))
}

pub fn graphics(pipeline: &Pipeline) -> Option<&GraphicsState> {
    match &pipeline.kind {
        PipelineKind::Graphics(state) => Some(state),
        _ => None,
    }
}

pub fn attachments(pipeline: &Pipeline) -> impl Iterator<Item = Attachment> {
    graphics(pipeline).into_iter().flat_map(|state| {
        let colors =
            state.target.colors.values().flat_map(|color| [Some(color.image), color.resolve]);
        colors.chain([state.target.depth_stencil]).flatten()
    })
}

pub fn bound_buffers(pipeline: &Pipeline) -> impl Iterator<Item = (vk::DescriptorType, BufferId)> {
    pipeline.bindings.values().flat_map(|binding| {
        binding.descriptors.iter().filter_map(|descriptor| Some((binding.kind, descriptor.buffer?)))
    })
}

pub fn vertex_buffers(pipeline: &Pipeline) -> impl Iterator<Item = BufferId> {
    let bindings =
        graphics(pipeline).into_iter().flat_map(|state| state.vertex_input.bindings.values());
    bindings.filter_map(|binding| binding.buffer)
}

pub fn index_buffer(pipeline: &Pipeline) -> Option<BufferId> {
    graphics(pipeline)?.vertex_input.index_buffer
}

/// With the body of a repeat in its place.
pub fn actions(case: &Case) -> Vec<&Action> {
    case.commands.values().flat_map(|command| actions_in(command)).collect()
}

pub fn actions_in(command: &Command) -> Vec<&Action> {
    match &command.action {
        Action::Repeat { body, .. } => body.iter().flat_map(actions_in).collect(),
        action => vec![action],
    }
}

/// Replaces each action but a repeat, in order, and numbers the commands anew.
pub fn replace_actions(case: &mut Case, replace: &mut dyn FnMut(&mut Case, Action) -> Vec<Action>) {
    let commands = take(&mut case.commands).into_values().map(Arc::unwrap_or_clone).collect();
    let commands = replace_among(case, commands, replace);
    case.commands = (0..).map(CommandId).zip(commands.into_iter().map(Arc::new)).collect();
}

fn replace_among(
    case: &mut Case,
    commands: Vec<Command>,
    replace: &mut dyn FnMut(&mut Case, Action) -> Vec<Action>,
) -> Vec<Command> {
    let mut replaced = Vec::new();
    for Command { action, line } in commands {
        let actions = match action {
            Action::Repeat { count, body } => {
                vec![Action::Repeat { count, body: replace_among(case, body, replace) }]
            }
            action => replace(case, action),
        };
        replaced.extend(actions.into_iter().map(|action| Command { action, line }));
    }
    replaced
}
