//! Amber's colour attachments start at location 0 and have no gaps, and each buffer has one size.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ash::vk;

use super::parts::{actions, attachments, graphics};
use crate::case::data::Layout;
use crate::case::{
    Action, Attachment, Buffer, BufferId, Case, ColorAttachment, Element, Expectation, ImageShape,
    PipelineKind, RenderTarget,
};
use crate::formats::amber::dialect::DEFAULT_COLOR_FORMAT;
use crate::formats::amber::elements::{can_be_filled, format_of, plain_scalar};
use crate::formats::amber::refusals::Refusals;

/// More than any device has.
const MAX_COLORS: u32 = 64;

/// Of each buffer that is an attachment.
pub type Extents = BTreeMap<BufferId, [u32; 3]>;

pub fn complete_attachments(case: &mut Case, refusals: &mut Refusals) -> Extents {
    let uncleared = uncleared_attachments(case);
    let mut pipelines = std::mem::take(&mut case.pipelines);
    let mut extents = Extents::new();

    for pipeline in pipelines.values_mut() {
        if let PipelineKind::Graphics(state) = &mut Arc::make_mut(pipeline).kind {
            fill_gaps(case, &mut state.target, refusals);
        }

        let Some(state) = graphics(pipeline) else { continue };
        for attachment in attachments(pipeline) {
            let scale = 2u32.saturating_pow(attachment.mip_level);
            let [width, height] = state.target.size.map(|side| side.saturating_mul(scale));
            let fitted = fit(case, attachment, [width, height, 1], &mut extents);
            fitted.unwrap_or_else(|what| refusals.add(what));
        }
    }

    case.pipelines = pipelines;

    // Only as an image with a size of its own can an attachment have contents.
    for (id, &extent) in &extents {
        let Some(buffer) = case.buffers.get_mut(id) else { continue };
        if !buffer.contents.is_empty() || uncleared.contains(id) && can_be_filled(buffer) {
            let shape = ImageShape { view_type: vk::ImageViewType::TYPE_2D, extent, layers: 1 };
            Arc::make_mut(buffer).image.get_or_insert(shape);
        }
    }
    extents
}

/// Those whose first contents an expectation may depend on. In Amber they would be undefined.
fn uncleared_attachments(case: &Case) -> BTreeSet<BufferId> {
    let actions = actions(case);
    if !actions.iter().any(|action| matches!(action, Action::Expect(_))) {
        return BTreeSet::new();
    }

    let mut is_cleared_first = BTreeMap::new();
    for action in actions {
        let (Action::Run { pipeline, .. } | Action::Clear { pipeline, .. }) = action else {
            continue;
        };
        for attachment in case.pipelines.get(pipeline).into_iter().flat_map(|one| attachments(one))
        {
            is_cleared_first
                .entry(attachment.buffer)
                .or_insert(matches!(action, Action::Clear { .. }));
        }
    }

    let all = case.pipelines.values().flat_map(|pipeline| attachments(pipeline));
    all.filter(|one| is_cleared_first.get(&one.buffer) != Some(&true))
        .filter_map(|one| one.buffer)
        .collect()
}

fn fill_gaps(case: &mut Case, target: &mut RenderTarget, refusals: &mut Refusals) {
    let last = target.colors.last_key_value().map(|(&location, &color)| (location, color));
    let (last_location, blend) =
        last.map_or((0, None), |(location, color)| (location, color.blend));
    if last_location >= MAX_COLORS {
        return refusals.add(format!("a colour attachment at location {last_location}"));
    }

    let mut unused = |samples| {
        let buffer = Buffer::new("unused_color", Element::Texel(DEFAULT_COLOR_FORMAT), Vec::new());
        let buffer = Some(case.add_buffer(Buffer { samples, ..buffer }));
        Attachment { format: DEFAULT_COLOR_FORMAT, buffer, mip_level: 0 }
    };
    let resolves = target.colors.values().any(|color| color.resolve.is_some());

    target.colors.retain(|_, color| color.image.format != vk::Format::UNDEFINED);
    for location in 0..=last_location {
        target.colors.entry(location).or_insert_with(|| ColorAttachment {
            image: unused(target.samples),
            resolve: resolves.then(|| unused(vk::SampleCountFlags::TYPE_1)),
            blend,
            write_mask: vk::ColorComponentFlags::RGBA,
        });
    }
}

fn fit(
    case: &Case,
    attachment: Attachment,
    extent: [u32; 3],
    extents: &mut Extents,
) -> Result<(), &'static str> {
    let id = attachment.buffer.ok_or("an attachment with no buffer")?;
    let buffer = case.buffers.get(&id).ok_or("an attachment with no buffer")?;
    if format_of(buffer.element) != Some(attachment.format) {
        return Err("an attachment in another format than its buffer's");
    }

    let own_extent = buffer.image.map_or(extent, |image| image.extent);
    if *extents.entry(id).or_insert(own_extent) != extent {
        return Err("an attachment of another size than its framebuffer");
    }
    Ok(())
}

/// Amber copies only between buffers of one size, and compares only those of one type as well.
pub fn check_pairs(case: &Case, extents: &Extents, refusals: &mut Refusals) {
    let size = |id| {
        let buffer = case.buffers.get(id)?;
        let extent = buffer.image.map(|image| image.extent).or(extents.get(id).copied());
        let texels = extent.map(|extent| extent.map(u128::from).iter().product::<u128>());
        let stride = Layout::of(buffer.element)?.stride as u128;

        let bytes = texels.map_or(buffer.contents.len() as u128, |texels| texels * stride);
        Some((bytes, extent.unwrap_or([1; 3])))
    };
    let kind = |id| {
        let element = case.buffers.get(id)?.element;
        Some((Layout::of(element), format_of(element), plain_scalar(element)))
    };

    for action in actions(case) {
        match action {
            Action::Copy { from, to } if size(from) != size(to) => {
                refusals.add("a copy between buffers of different sizes");
            }
            Action::Expect(Expectation::Buffers { one, other, .. })
                if size(one) != size(other) || kind(one) != kind(other) =>
            {
                refusals.add("a comparison of buffers of different types or sizes");
            }
            _ => {}
        }
    }
}
