//! Shrinks and zeroes data, and shrinks the work that commands ask for.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use ash::vk::{ImageViewType, PrimitiveTopology};

use super::apply::change_commands;
use super::opportunity::{CaseOpportunity, CaseView, Effect};
use super::references::{all_commands, attached_buffers, descriptor_buffers, named_buffers};
use crate::case::data::Layout;
use crate::case::{
    Action, Buffer, BufferId, Case, Command, Origin, PipelineId, PipelineKind, Work,
};

pub fn find_shrinks(view: &CaseView<'_>) -> Vec<CaseOpportunity> {
    let case = view.case;
    let mut all: Vec<_> = all_commands(case).flat_map(|command| less_work(case, command)).collect();
    all.extend(smaller_framebuffers(view));

    let attached = case.pipelines.values().flat_map(|pipeline| attached_buffers(pipeline));
    let fixed: BTreeSet<_> = attached.chain(measured_buffers(case)).collect();
    let free = case.buffers.iter().filter(|(id, _)| !fixed.contains(id));
    all.extend(free.filter_map(|(&id, buffer)| smaller_buffer(id, buffer)));
    all
}

/// Those into which a command, a descriptor or an address reaches at a place of its own.
fn measured_buffers(case: &Case) -> BTreeSet<BufferId> {
    let mut buffers: BTreeSet<_> = all_commands(case).flat_map(named_buffers).collect();
    buffers
        .extend(case.buffers.iter().filter(|(_, one)| !one.addresses.is_empty()).map(|(id, _)| id));

    let bindings = case.pipelines.values().flat_map(|pipeline| pipeline.bindings.values());
    let descriptors = bindings.flat_map(|binding| &binding.descriptors);
    let partial =
        descriptors.filter(|one| one.offset > 0 || one.dynamic_offset > 0 || one.range.is_some());
    buffers.extend(partial.filter_map(|descriptor| descriptor.buffer));
    buffers
}

fn less_work(case: &Case, command: &Command) -> Vec<CaseOpportunity> {
    let Action::Run { pipeline, work } = &command.action else { return Vec::new() };
    let patch_size = match case.pipelines.get(pipeline).map(|pipeline| &pipeline.kind) {
        Some(PipelineKind::Graphics(state)) => state.assembly.patch_control_points,
        _ => 1,
    };

    lesser_works(work, patch_size)
        .into_iter()
        .filter(|less| less != work)
        .map(|less| with_work(command, *pipeline, less))
        .collect()
}

pub(super) fn with_work(run: &Command, pipeline: PipelineId, work: Work) -> CaseOpportunity {
    let (old, new) = (run.clone(), Action::Run { pipeline, work });

    CaseOpportunity::new((run.line, new.clone()), Effect::OtherResults, move |case| {
        change_commands(case, &|command| {
            if *command == old {
                command.action = new.clone();
            }
        });
    })
}

fn lesser_works(work: &Work, patch_size: u32) -> Vec<Work> {
    let changed = |change: &dyn Fn(&mut Work)| {
        let mut less = work.clone();
        change(&mut less);
        less
    };

    let in_one_way = |way: usize| {
        changed(&|work| match (work, way) {
            (Work::Dispatch(size) | Work::TraceRays { size, .. }, axis) => {
                size[axis] = size[axis].div_ceil(2);
            }
            (Work::DrawRect { cells, .. }, 0) => *cells = None,
            (Work::Draw { instances, .. }, 0) => instances.count = instances.count.div_ceil(2),
            (Work::Draw { topology, vertices, .. }, 1) => {
                let primitive = vertices_of_primitive(*topology, patch_size).max(1);
                let half = (vertices.count / primitive).div_ceil(2) * primitive;
                vertices.count = vertices.count.min(half.max(primitive));
            }
            _ => {}
        })
    };
    (0..3).map(in_one_way).collect()
}

fn vertices_of_primitive(topology: PrimitiveTopology, patch_size: u32) -> u32 {
    use PrimitiveTopology as Topology;

    match topology {
        Topology::POINT_LIST => 1,
        Topology::LINE_LIST | Topology::LINE_STRIP => 2,
        Topology::LINE_LIST_WITH_ADJACENCY | Topology::LINE_STRIP_WITH_ADJACENCY => 4,
        Topology::TRIANGLE_LIST_WITH_ADJACENCY | Topology::TRIANGLE_STRIP_WITH_ADJACENCY => 6,
        Topology::PATCH_LIST => patch_size,
        _ => 3,
    }
}

/// All framebuffers of one size together, since they may share images.
fn smaller_framebuffers(view: &CaseView<'_>) -> Vec<CaseOpportunity> {
    let offer = |size: [u32; 2]| {
        let change = move |case: &mut Case| halve_framebuffers(case, size);
        CaseOpportunity::new(("framebuffer", size), Effect::OtherResults, change)
    };

    free_framebuffer_sizes(view)
        .into_iter()
        .filter(|size| size.iter().any(|&side| side > 1))
        .map(offer)
        .collect()
}

/// None if anything but the draws depends on the size of an attachment.
pub(super) fn free_framebuffer_sizes(view: &CaseView<'_>) -> BTreeSet<[u32; 2]> {
    let case = view.case;
    let sampled = case.pipelines.values().flat_map(|pipeline| descriptor_buffers(pipeline));
    let mut fixed = measured_buffers(case);
    fixed.extend(sampled.map(|(_, buffer)| buffer));
    fixed.extend(case.buffers.iter().filter(|(_, one)| one.mip_levels > 1).map(|(id, _)| id));

    let mut attached = case.pipelines.values().flat_map(|pipeline| attached_buffers(pipeline));
    if case.origin != Origin::Script || attached.any(|buffer| fixed.contains(&buffer)) {
        return BTreeSet::new();
    }

    view.graphics_states().map(|(_, state)| state.target.size).collect()
}

pub(super) fn halve_framebuffers(case: &mut Case, size: [u32; 2]) {
    let mut images = BTreeSet::new();
    for pipeline in case.pipelines.values_mut().map(Arc::make_mut) {
        if let PipelineKind::Graphics(state) = &mut pipeline.kind
            && state.target.size == size
        {
            state.target.size = size.map(|side| side.div_ceil(2));
            images.extend(attached_buffers(pipeline));
        }
    }

    for (_, image) in case.buffers.iter_mut().filter(|(id, _)| images.contains(id)) {
        halve_image(Arc::make_mut(image), [size[0], size[1], 1]);
    }
}

/// `usual_extent` is for one that has none of its own.
fn halve_image(image: &mut Buffer, usual_extent: [u32; 3]) {
    let texels = |extent: [u32; 3]| extent.iter().map(|&side| side as usize).product::<usize>();
    let extent = image.image.map_or(usual_extent, |shape| shape.extent);
    let half = extent.map(|side| side.div_ceil(2));

    let length = image.contents.len() / texels(extent).max(1) * texels(half);
    Arc::make_mut(&mut image.contents).truncate(length);
    image.image.iter_mut().for_each(|shape| shape.extent = half);
}

fn smaller_buffer(id: BufferId, buffer: &Buffer) -> Option<CaseOpportunity> {
    if let Some(shape) = buffer.image {
        let can_shrink = buffer.mip_levels <= 1
            && shape.view_type != ImageViewType::TYPE_1D_ARRAY
            && shape.extent.iter().any(|&side| side > 1);
        return can_shrink.then(|| on_buffer(id, shape.extent, |image| halve_image(image, [1; 3])));
    }

    let stride = Layout::of(buffer.element)?.stride;
    let length = (buffer.contents.len() / stride).div_ceil(2) * stride;
    let change = move |buffer: &mut Buffer| Arc::make_mut(&mut buffer.contents).truncate(length);
    (length > 0 && length < buffer.contents.len()).then(|| on_buffer(id, length, change))
}

pub fn find_zeroings(view: &CaseView<'_>) -> Vec<CaseOpportunity> {
    let zeroing = |id: BufferId, range: Range<usize>| {
        on_buffer(id, range.clone(), move |buffer| {
            let contents = Arc::make_mut(&mut buffer.contents);
            contents.get_mut(range.clone()).into_iter().for_each(|bytes| bytes.fill(0));
        })
    };

    let mut all = Vec::new();
    for (&id, buffer) in &view.case.buffers {
        let stride = Layout::of(buffer.element).map_or(4, |layout| layout.stride);
        let is_set = |element: &[u8]| element.iter().any(|&byte| byte != 0);
        let elements = || buffer.contents.chunks(stride);
        let Some((first, last)) = elements().position(is_set).zip(elements().rposition(is_set))
        else {
            continue;
        };

        let [start, middle, end] = [first, (first + last).div_ceil(2), last + 1]
            .map(|element| (element * stride).min(buffer.contents.len()));
        all.push(zeroing(id, start..end));
        if first < last {
            all.extend([zeroing(id, middle..end), zeroing(id, start..middle)]);
        }
    }
    all
}

fn on_buffer(
    id: BufferId,
    key: impl std::hash::Hash,
    change: impl Fn(&mut Buffer) + 'static,
) -> CaseOpportunity {
    CaseOpportunity::new((id, key), Effect::OtherInputs, move |case| {
        case.buffers.get_mut(&id).map(Arc::make_mut).into_iter().for_each(&change);
    })
}
