//! Whether commands and buffers refer only to what exists.

use super::fault::Faults;
use crate::case::data::Layout;
use crate::case::{
    AccelerationContents, Action, Buffer, BufferId, Case, Expectation, PipelineKind,
};

pub fn check(case: &Case, actions: &[&Action], faults: &mut Faults) {
    for action in actions {
        if check_action(case, action, faults).is_none() {
            faults.invalid("a command refers to something that does not exist");
        }
    }

    for buffer in case.buffers.values() {
        let is_sound = |(&offset, target): (&u64, &BufferId)| {
            case.buffers.contains_key(target) && holds(buffer, offset, 8)
        };
        if !buffer.addresses.iter().all(is_sound) {
            faults.invalid(format!("an address in {} has no place or no target", buffer.name));
        }
    }

    for structure in case.acceleration_structures.values() {
        let AccelerationContents::Instances(instances) = &structure.contents else { continue };
        if instances.iter().any(|one| !case.acceleration_structures.contains_key(&one.bottom_level))
        {
            faults.invalid(format!("{} has an instance of nothing", structure.name));
        }
    }
}

fn holds(buffer: &Buffer, offset: u64, bytes: usize) -> bool {
    offset.saturating_add(bytes as u64) <= buffer.contents.len() as u64
}

/// `None` if it refers to something that does not exist. An empty buffer may yet get its size
/// from a framebuffer or a copy.
fn check_action(case: &Case, action: &Action, faults: &mut Faults) -> Option<()> {
    let mut reach = |id, offset, bytes| {
        let buffer: &Buffer = case.buffers.get(id)?;
        if !buffer.contents.is_empty() && !holds(buffer, offset, bytes) {
            let (name, size) = (&buffer.name, buffer.contents.len());
            faults.undefined(format!("a command reaches beyond the {size} bytes of {name}"));
        }
        Some(())
    };
    let size = |id| Some(case.buffers.get(id)?.contents.len());

    match action {
        Action::Run { pipeline, .. } | Action::Clear { pipeline, .. } => {
            case.pipelines.get(pipeline).map(drop)
        }
        Action::Repeat { .. } => Some(()),
        Action::Write { buffer, offset, bytes } => reach(buffer, *offset, bytes.len()),
        Action::Copy { from, to } => reach(to, 0, size(from)?),
        Action::Expect(Expectation::Buffers { one, other, .. }) => {
            reach(one, 0, size(other)?).and(reach(other, 0, size(one)?))
        }
        Action::Expect(Expectation::Values { buffer, offset, read_as, values, .. }) => {
            let own = Layout::of(case.buffers.get(buffer)?.element);
            let layout = read_as.map(Layout::of_data).or(own).filter(|one| !one.fields.is_empty());
            let last = layout.zip(values.len().checked_sub(1)).map(|(all, last)| all.field(last));
            reach(buffer, *offset, last.map_or(0, |field| field.offset + field.scalar.size()))
        }
        Action::Expect(Expectation::Pixels { buffer, rect, .. }) => {
            check_pixels(case, *buffer, *rect, faults)
        }
    }
}

fn check_pixels(case: &Case, id: BufferId, rect: [u32; 4], faults: &mut Faults) -> Option<()> {
    let buffer = case.buffers.get(&id)?;
    let [x, y, width, height] = rect;
    let fits = |[right, bottom]: [u32; 2]| {
        x.saturating_add(width) <= right && y.saturating_add(height) <= bottom
    };

    let is_inside = match buffer.image {
        Some(shape) => fits([shape.extent[0], shape.extent[1]]),
        None => framebuffer_sizes(case, id).any(fits),
    };
    if !is_inside {
        faults.undefined(format!("the pixels from {x}, {y} on are not all in {}", buffer.name));
    }
    Some(())
}

fn framebuffer_sizes(case: &Case, id: BufferId) -> impl Iterator<Item = [u32; 2]> {
    case.pipelines.values().filter_map(move |pipeline| {
        let PipelineKind::Graphics(state) = &pipeline.kind else { return None };
        let target = &state.target;

        let colors = target.colors.values().flat_map(|color| [Some(color.image), color.resolve]);
        let mut drawn_to = colors.chain([target.depth_stencil]).flatten();
        drawn_to.any(|attachment| attachment.buffer == Some(id)).then_some(target.size)
    })
}
