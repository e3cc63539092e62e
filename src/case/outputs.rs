//! What a run leaves behind, whether on a device or in the interpreter.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use ash::vk;

use super::attachments::{Role, attachments};
use super::data::{aspects, texel_size};
use super::usage::{Usage, accesses, is_storage, target_of};
use super::{Action, BufferId, Case, Command, CommandId, Origin, Pipeline};

/// Beyond this, only what the last command leaves is kept.
const MOST_KEPT_BYTES: usize = 64 << 20;

/// An image and one of its mip levels.
pub type Level = (BufferId, u32);

/// A buffer, as a command that may write it has left it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Checkpoint {
    pub command: CommandId,
    pub buffer: BufferId,
}

pub struct FailedExpectation {
    pub line: u32,
    pub mismatch: String,
}

/// The first layer of an image.
pub struct Picture {
    pub buffer: BufferId,
    pub size: [u32; 2],
    pub format: vk::Format,
    /// Rows from the top, and then any further layers.
    pub texels: Arc<Vec<u8>>,
}

/// What outputs are called, where that is not the name of their buffer.
#[derive(Default)]
pub struct Names(BTreeMap<BufferId, String>);

impl fmt::Display for FailedExpectation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "expectation failed at line {}: {}", self.line, self.mismatch)
    }
}

impl Checkpoint {
    pub fn after(command: CommandId, all: &BTreeSet<Self>) -> impl Iterator<Item = Self> {
        let at = |buffer| Self { command, buffer: BufferId(buffer) };
        all.range(at(0)..=at(u32::MAX)).copied()
    }
}

impl Names {
    /// `case` has been completed from one of this origin.
    pub fn new(case: &Case, origin: Origin) -> Self {
        let mut pipelines = case.pipelines.values();
        let (Origin::Modules, Some(pipeline), None) = (origin, pipelines.next(), pipelines.next())
        else {
            return Self::default();
        };

        let attached = target_of(pipeline).map(attachments).unwrap_or_default().into_iter();
        let pictures =
            attached.filter_map(|(role, one)| Some((one.buffer?, attachment_name(role)?)));
        Self(
            storage(case, pipeline)
                .into_iter()
                .map(|(name, id)| (id, name))
                .chain(pictures)
                .collect(),
        )
    }

    pub fn of<'a>(&'a self, case: &'a Case, id: BufferId) -> &'a str {
        self.0.get(&id).unwrap_or(&case.buffers[&id].name)
    }
}

pub fn checkpoints(case: &Case, usage: &Usage) -> BTreeSet<Checkpoint> {
    // How depth and stencil lie side by side is up to the device.
    let is_comparable = |id: &BufferId| {
        usage.images.get(id).is_none_or(|plan| {
            plan.is_plain() && !aspects(plan.format).contains(vk::ImageAspectFlags::STENCIL)
        })
    };
    let after = |(&command, body): (&CommandId, &Arc<Command>)| {
        written_by(case, body)
            .into_iter()
            .filter(is_comparable)
            .map(move |buffer| Checkpoint { command, buffer })
    };
    let all: BTreeSet<_> = case.commands.iter().flat_map(after).collect();

    let size = |one: &Checkpoint| match usage.images.get(&one.buffer) {
        Some(plan) => plan.texels_at(0).saturating_mul(texel_size(plan.format).unwrap_or(0)),
        None => case.buffers[&one.buffer].contents.len(),
    };
    if all.iter().map(size).fold(0, usize::saturating_add) <= MOST_KEPT_BYTES {
        return all;
    }

    let last: BTreeMap<_, _> = all.into_iter().map(|one| (one.buffer, one)).collect();
    last.into_values().collect()
}

fn written_by(case: &Case, command: &Command) -> BTreeSet<BufferId> {
    match &command.action {
        Action::Run { pipeline, work } => {
            let all = accesses(case, &case.pipelines[pipeline], Some(work));
            all.into_iter().filter(|access| access.writes).map(|access| access.buffer).collect()
        }
        Action::Repeat { body, .. } => {
            body.iter().flat_map(|inner| written_by(case, inner)).collect()
        }
        _ => BTreeSet::new(),
    }
}

/// The buffers that a pipeline's shaders may write, by their set and binding.
pub fn storage(case: &Case, pipeline: &Pipeline) -> Vec<(String, BufferId)> {
    let mut named = Vec::new();

    for (point, binding) in pipeline.bindings.iter().filter(|(_, one)| is_storage(one.kind)) {
        for (index, descriptor) in binding.descriptors.iter().enumerate() {
            let is_array = binding.descriptors.len() > 1;
            let element = if is_array { format!(".{index}") } else { String::new() };
            let name = format!("{}.{}{element}", point.set, point.binding);
            named.extend(descriptor.buffer.map(|id| (name, id)));
        }
    }

    let addresses = case.buffers.values().flat_map(|buffer| buffer.addresses.values());
    for id in addresses.collect::<BTreeSet<_>>() {
        named.extend(case.buffers.get(id).map(|buffer| (buffer.name.clone(), *id)));
    }

    named
}

/// The first colour attachment or, with none, the first storage image.
pub fn picture(
    pipeline: &Pipeline,
    usage: &Usage,
    texels: &dyn Fn(BufferId) -> Arc<Vec<u8>>,
) -> Option<Picture> {
    let attachments = readable_attachments(pipeline, usage).into_iter();
    let colors = attachments.filter_map(|(location, (_, level))| location.and(Some(level)));
    let storage_images = (pipeline.bindings.values())
        .filter(|binding| binding.kind == vk::DescriptorType::STORAGE_IMAGE)
        .flat_map(|binding| &binding.descriptors)
        .filter_map(|descriptor| Some((descriptor.buffer?, descriptor.base_mip_level)));

    let (id, mip_level) = colors.chain(storage_images).find(|&(id, _)| is_readable(usage, id))?;
    let plan = usage.images.get(&id)?;
    let [width, height, _] = plan.extent_at(mip_level);
    Some(Picture { buffer: id, size: [width, height], format: plan.format, texels: texels(id) })
}

/// With their names, by location, and depth by none. A multisampled one is read where it is resolved.
pub fn readable_attachments(
    pipeline: &Pipeline,
    usage: &Usage,
) -> BTreeMap<Option<u32>, (String, Level)> {
    let mut readable = BTreeMap::new();

    for (role, attachment) in target_of(pipeline).map(attachments).unwrap_or_default() {
        let location = match role {
            Role::Color { location } | Role::Resolve { location } => Some(location),
            _ => None,
        };

        let id = attachment.buffer.filter(|&id| is_readable(usage, id));
        readable.extend(
            attachment_name(role)
                .zip(id)
                .map(|(name, id)| (location, (name, (id, attachment.mip_level)))),
        );
    }

    readable
}

fn attachment_name(role: Role) -> Option<String> {
    match role {
        Role::Color { location } | Role::Resolve { location } => Some(format!("color {location}")),
        Role::DepthStencil => Some("depth".into()),
        Role::Input { .. } => None,
    }
}

fn is_readable(usage: &Usage, id: BufferId) -> bool {
    usage.images.get(&id).is_some_and(|plan| plan.samples == vk::SampleCountFlags::TYPE_1)
}
