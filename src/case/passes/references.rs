//! Which parts of a case refer to which.

use std::collections::BTreeSet;

use ash::vk::DescriptorType;

use crate::case::{
    AccelerationContents, AccelerationStructureId, Action, Attachment, BufferId, Case, Command,
    Expectation, Pipeline, PipelineId, PipelineKind, RenderTarget, SamplerId, ShaderId,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Part {
    Shader(ShaderId),
    Buffer(BufferId),
    Sampler(SamplerId),
    Scene(AccelerationStructureId),
}

impl Part {
    pub fn all_of(case: &Case) -> impl Iterator<Item = Self> {
        let shaders = case.shaders.keys().copied().map(Self::Shader);
        let buffers = case.buffers.keys().copied().map(Self::Buffer);
        let samplers = case.samplers.keys().copied().map(Self::Sampler);
        let scenes = case.acceleration_structures.keys().copied().map(Self::Scene);
        shaders.chain(buffers).chain(samplers).chain(scenes)
    }

    pub fn remove_from(self, case: &mut Case) {
        match self {
            Self::Shader(id) => drop(case.shaders.remove(&id)),
            Self::Buffer(id) => drop(case.buffers.remove(&id)),
            Self::Sampler(id) => drop(case.samplers.remove(&id)),
            Self::Scene(id) => drop(case.acceleration_structures.remove(&id)),
        }
    }
}

/// Those that a pipeline, a command or another part names.
pub fn referred_to(case: &Case) -> BTreeSet<Part> {
    let mut parts: BTreeSet<_> = bound_buffers(case).into_iter().map(Part::Buffer).collect();
    parts.extend(all_commands(case).flat_map(named_buffers).map(Part::Buffer));

    for pipeline in case.pipelines.values() {
        parts.extend(pipeline.stages.iter().map(|stage| Part::Shader(stage.shader)));
        for descriptor in pipeline.bindings.values().flat_map(|binding| &binding.descriptors) {
            parts.extend(descriptor.sampler.map(Part::Sampler));
            parts.extend(descriptor.acceleration_structure.map(Part::Scene));
        }

        let sets = pipeline.layout.iter().flat_map(|layout| layout.sets.iter().flatten());
        let bindings = sets.flat_map(|set| set.bindings.values());
        parts.extend(bindings.flat_map(|one| &one.immutable_samplers).copied().map(Part::Sampler));
    }

    for scene in case.acceleration_structures.values() {
        if let AccelerationContents::Instances(instances) = &scene.contents {
            parts.extend(instances.iter().map(|instance| Part::Scene(instance.bottom_level)));
        }
    }
    parts
}

/// Those that a shader can reach.
pub fn bound_buffers(case: &Case) -> BTreeSet<BufferId> {
    let bound = case.pipelines.values().flat_map(|pipeline| buffers_of(pipeline));
    bound.chain(addressed_buffers(case)).collect()
}

fn addressed_buffers(case: &Case) -> impl Iterator<Item = BufferId> {
    case.buffers.values().flat_map(|buffer| buffer.addresses.values().copied())
}

pub fn attachments(target: &RenderTarget) -> impl Iterator<Item = &Attachment> {
    let colors =
        target.colors.values().flat_map(|color| [Some(&color.image), color.resolve.as_ref()]);
    colors.flatten().chain(&target.depth_stencil).chain(target.inputs.values())
}

pub fn attached_buffers(pipeline: &Pipeline) -> Vec<BufferId> {
    let PipelineKind::Graphics(state) = &pipeline.kind else { return Vec::new() };
    attachments(&state.target).filter_map(|attachment| attachment.buffer).collect()
}

pub fn descriptor_buffers(pipeline: &Pipeline) -> impl Iterator<Item = (DescriptorType, BufferId)> {
    pipeline.bindings.values().flat_map(|binding| {
        binding.descriptors.iter().filter_map(|descriptor| Some((binding.kind, descriptor.buffer?)))
    })
}

fn buffers_of(pipeline: &Pipeline) -> Vec<BufferId> {
    let mut buffers = attached_buffers(pipeline);
    buffers.extend(descriptor_buffers(pipeline).map(|(_, buffer)| buffer));
    buffers.extend(pipeline.push_constants);

    if let PipelineKind::Graphics(state) = &pipeline.kind {
        let input = &state.vertex_input;
        buffers.extend(input.bindings.values().filter_map(|binding| binding.buffer));
        buffers.extend(input.index_buffer);
    }
    buffers
}

/// With those within a repeat.
pub fn all_commands(case: &Case) -> impl Iterator<Item = &Command> {
    case.commands.values().flat_map(|command| flattened(command))
}

pub fn flattened(command: &Command) -> Vec<&Command> {
    let (mut all, mut pending) = (Vec::new(), vec![command]);
    while let Some(command) = pending.pop() {
        match &command.action {
            Action::Repeat { body, .. } => pending.extend(body.iter().rev()),
            _ => all.push(command),
        }
    }
    all
}

pub fn pipeline_of(command: &Command) -> Option<PipelineId> {
    match command.action {
        Action::Run { pipeline, .. } | Action::Clear { pipeline, .. } => Some(pipeline),
        _ => None,
    }
}

pub fn named_buffers(command: &Command) -> Vec<BufferId> {
    match command.action {
        Action::Copy { from, to } => vec![from, to],
        Action::Write { buffer, .. }
        | Action::Expect(Expectation::Values { buffer, .. } | Expectation::Pixels { buffer, .. }) =>
        {
            vec![buffer]
        }
        Action::Expect(Expectation::Buffers { one, other, .. }) => vec![one, other],
        Action::Run { .. } | Action::Clear { .. } | Action::Repeat { .. } => Vec::new(),
    }
}

/// Whether, without these commands, all the others would find their buffers as they do now.
pub fn goes_unnoticed(case: &Case, is_removed: impl Fn(&Command) -> bool) -> bool {
    let mut changed = BTreeSet::new();
    case.commands.values().all(|command| {
        let parts = flattened(command);
        let mut kept = parts.iter().filter(|part| !is_removed(part));

        // Within a repeat, each command comes after all the others.
        changed.extend(parts.iter().filter(|part| is_removed(part)).flat_map(|p| written(case, p)));
        kept.all(|part| touched(case, part).iter().all(|buffer| !changed.contains(buffer)))
    })
}

fn touched(case: &Case, command: &Command) -> Vec<BufferId> {
    match pipeline_of(command).and_then(|id| case.pipelines.get(&id)) {
        Some(pipeline) => buffers_of(pipeline).into_iter().chain(addressed_buffers(case)).collect(),
        None => named_buffers(command),
    }
}

fn written(case: &Case, command: &Command) -> Vec<BufferId> {
    const WRITABLE: [DescriptorType; 4] = [
        DescriptorType::STORAGE_BUFFER,
        DescriptorType::STORAGE_BUFFER_DYNAMIC,
        DescriptorType::STORAGE_TEXEL_BUFFER,
        DescriptorType::STORAGE_IMAGE,
    ];

    match (&command.action, pipeline_of(command).and_then(|id| case.pipelines.get(&id))) {
        (Action::Copy { to: buffer, .. } | Action::Write { buffer, .. }, _) => vec![*buffer],
        (_, Some(pipeline)) => {
            let stored = descriptor_buffers(pipeline).filter(|(kind, _)| WRITABLE.contains(kind));
            let stored = stored.map(|(_, buffer)| buffer).chain(addressed_buffers(case));
            stored.chain(attached_buffers(pipeline)).collect()
        }
        _ => Vec::new(),
    }
}
