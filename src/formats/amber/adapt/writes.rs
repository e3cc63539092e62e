//! AmberScript cannot write to a buffer, but it can start one with any contents and copy it over another.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ash::vk::DescriptorType as Type;

use super::parts::{
    actions, actions_in, attachments, bound_buffers, index_buffer, replace_actions, vertex_buffers,
};
use crate::case::{Action, Buffer, BufferId, Case, Expectation};
use crate::formats::amber::refusals::Refusals;

/// What a buffer holds once a command has used it; `None` if that is up to the device.
type Used = BTreeMap<BufferId, Option<Arc<Vec<u8>>>>;

pub fn replace_writes(case: &mut Case, refusals: &mut Refusals) {
    let is_write = |action: &&Action| matches!(action, Action::Write { .. });
    if !actions(case).iter().any(is_write) {
        return;
    }

    let mut repeats =
        case.commands.values().filter(|one| matches!(one.action, Action::Repeat { .. }));
    let is_repeated = repeats.any(|repeat| actions_in(repeat).iter().any(is_write));
    refusals.add_any([(is_repeated, "a write to a buffer within a repeat")]);

    // Amber hands these to the device only once.
    let pipelines = case.pipelines.values();
    let sent_once: BTreeSet<_> = pipelines
        .flat_map(|pipeline| vertex_buffers(pipeline).chain(index_buffer(pipeline)))
        .collect();

    let mut used = Used::new();
    replace_actions(case, &mut |case, action| {
        let Action::Write { buffer, offset, bytes } = action else {
            note_uses(case, &action, &mut used);
            return vec![action];
        };

        let is_too_late = used.contains_key(&buffer) && sent_once.contains(&buffer);
        refusals.add_any([(is_too_late, "a write to vertex data or indices between draws")]);
        let copy = write(case, &mut used, buffer, offset as usize, &bytes);
        copy.map_err(|what| refusals.add(what)).into_iter().flatten().collect()
    });
}

/// The copy that does it, unless it can be part of the first contents.
fn write(
    case: &mut Case,
    used: &mut Used,
    id: BufferId,
    offset: usize,
    bytes: &[u8],
) -> Result<Option<Action>, &'static str> {
    let buffer = case.buffers.get_mut(&id).ok_or("a write to a missing buffer")?;
    let mut contents = match used.get(&id) {
        Some(Some(known)) => known.to_vec(),
        Some(None) if bytes.len() < buffer.contents.len() => {
            return Err("a write to part of a buffer that a shader may have written");
        }
        _ => buffer.contents.to_vec(),
    };
    let place = contents.get_mut(offset..).and_then(|rest| rest.get_mut(..bytes.len()));
    place.ok_or("a write past the end of a buffer")?.copy_from_slice(bytes);

    let contents = Arc::new(contents);
    let Some(known) = used.get_mut(&id) else {
        Arc::make_mut(buffer).contents = contents;
        return Ok(None);
    };
    *known = Some(Arc::clone(&contents));
    let source =
        Buffer { name: format!("{}_later", buffer.name), contents, ..Buffer::clone(buffer) };
    Ok(Some(Action::Copy { from: case.add_buffer(source), to: id }))
}

fn note_uses(case: &Case, action: &Action, used: &mut Used) {
    let (mut read, mut written) = (Vec::new(), Vec::new());
    match *action {
        Action::Run { pipeline, .. } | Action::Clear { pipeline, .. } => {
            let Some(pipeline) = case.pipelines.get(&pipeline) else { return };
            written.extend(attachments(pipeline).filter_map(|attachment| attachment.buffer));

            if matches!(action, Action::Run { .. }) {
                read.extend(vertex_buffers(pipeline).chain(index_buffer(pipeline)));
                read.extend(pipeline.push_constants);
                for (kind, buffer) in bound_buffers(pipeline) {
                    if is_writable(kind) { written.push(buffer) } else { read.push(buffer) }
                }
            }
        }
        Action::Copy { from, to } => {
            read.push(from);
            written.push(to);
        }
        Action::Expect(Expectation::Values { buffer, .. } | Expectation::Pixels { buffer, .. }) => {
            read.push(buffer);
        }
        Action::Expect(Expectation::Buffers { one, other, .. }) => read.extend([one, other]),
        Action::Write { .. } | Action::Repeat { .. } => {}
    }

    for id in read {
        used.entry(id).or_insert_with(|| Some(Arc::clone(&case.buffers.get(&id)?.contents)));
    }
    used.extend(written.into_iter().map(|id| (id, None)));
}

fn is_writable(kind: Type) -> bool {
    matches!(
        kind,
        Type::STORAGE_BUFFER
            | Type::STORAGE_BUFFER_DYNAMIC
            | Type::STORAGE_IMAGE
            | Type::STORAGE_TEXEL_BUFFER
    )
}
