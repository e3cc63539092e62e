//! Amber draws only rectangles of whole pixels, and no more vertices than its vertex data has.

use std::collections::BTreeMap;
use std::sync::Arc;

use ash::vk::{self, PrimitiveTopology as Topology};

use super::parts::{actions, graphics, replace_actions};
use crate::case::data::Layout;
use crate::case::{
    Action, Buffer, Case, DataType, Element, GraphicsState, Pipeline, PipelineId, PipelineKind,
    Scalar, Span, VertexAttribute, VertexBinding, VertexInput, Work,
};
use crate::formats::amber::dialect::pixel_rect;
use crate::formats::amber::refusals::Refusals;
use crate::formats::script::MAX_DATA_BYTES;

/// Of a grid whose vertices have to be listed.
const MAX_LISTED_CELLS: u64 = 1 << 14;

const FLOAT: Scalar = Scalar::Float { bits: 32 };

pub fn fit_vertex_input(case: &mut Case, refusals: &mut Refusals) {
    for (pipeline, count) in vertex_counts(case) {
        pad_vertex_input(case, pipeline, count, refusals);
    }

    let originals = case.pipelines.clone();
    let mut variants = BTreeMap::<_, Vec<_>>::new();
    replace_actions(case, &mut |case, action| {
        let Action::Run { pipeline: id, work } = &action else { return vec![action] };
        let Some(original) = originals.get(id) else { return vec![action] };
        let Some(state) = graphics(original) else { return vec![action] };

        let (input, work) = fitted(case, state, work, refusals);
        let known = variants.entry(*id).or_default();
        vec![Action::Run { pipeline: variant(case, (*id, original), input, known), work }]
    });
}

/// How many elements the longest vertex buffer of each pipeline must have.
fn vertex_counts(case: &Case) -> BTreeMap<PipelineId, u64> {
    let end = |span: &Span| u64::from(span.first) + u64::from(span.count);
    let mut counts = BTreeMap::new();

    for action in actions(case) {
        if let Action::Run { pipeline, work: Work::Draw { is_indexed, vertices, .. } } = action {
            let count = counts.entry(*pipeline).or_insert(1);
            *count = if *is_indexed { *count } else { end(vertices).max(*count) };
        }
    }
    counts
}

/// With an attribute that no shader reads.
fn pad_vertex_input(case: &mut Case, id: PipelineId, count: u64, refusals: &mut Refusals) {
    let Some(state) = case.pipelines.get(&id).and_then(|pipeline| graphics(pipeline)) else {
        return;
    };
    let mut input = state.vertex_input.clone();
    let is_long_enough = |attribute: &VertexAttribute| {
        let buffer = case.buffers.get(&input.bindings.get(&attribute.binding)?.buffer?)?;
        Some((buffer.contents.len() / Layout::of(buffer.element)?.stride) as u64 >= count)
    };
    if input.attributes.values().any(|attribute| is_long_enough(attribute) == Some(true)) {
        return;
    } else if count > MAX_DATA_BYTES / 4 {
        return refusals.add(format!("a draw of {count} vertices"));
    }

    let element = Element::Data(DataType::vector(FLOAT, 1));
    let buffer = Buffer::new("unused_vertices", element, vec![0; count as usize * 4]);
    add_attribute(case, &mut input, buffer, vk::Format::R32_SFLOAT, 4);
    case.pipelines
        .entry(id)
        .and_modify(|pipeline| *pipeline = Arc::new(with_input(pipeline, input)));
}

/// At the first location that is free.
fn add_attribute(
    case: &mut Case,
    input: &mut VertexInput,
    buffer: Buffer,
    format: vk::Format,
    stride: u32,
) {
    let location = (0..).find(|location| !input.attributes.contains_key(location)).unwrap_or(0);
    let binding = (0..).find(|binding| !input.bindings.contains_key(binding)).unwrap_or(0);
    let buffer = Some(case.add_buffer(buffer));

    input.attributes.insert(location, VertexAttribute { binding, format, offset: 0 });
    input.bindings.insert(binding, VertexBinding { stride, buffer, ..VertexBinding::default() });
}

fn with_input(pipeline: &Pipeline, input: VertexInput) -> Pipeline {
    let mut pipeline = pipeline.clone();
    if let PipelineKind::Graphics(state) = &mut pipeline.kind {
        state.vertex_input = input;
    }
    pipeline
}

/// The work as Amber can do it, and the vertex input that it then needs.
fn fitted(
    case: &mut Case,
    state: &GraphicsState,
    work: &Work,
    refusals: &mut Refusals,
) -> (VertexInput, Work) {
    let mut input = state.vertex_input.clone();
    let &Work::DrawRect { rect, cells, is_patch } = work else { return (input, work.clone()) };

    if !is_patch && pixel_rect(rect, state.target.size).is_some() {
        // Amber lets a rectangle, but not a grid, ignore one attribute.
        if input.attributes.len() > usize::from(cells.is_none()) {
            input = VertexInput::default();
        }
        return (input, work.clone());
    } else if cells
        .is_some_and(|[columns, rows]| u64::from(columns) * u64::from(rows) > MAX_LISTED_CELLS)
    {
        refusals.add("a large grid that does not lie on whole pixels");
        return (input, work.clone());
    }

    let corners = rect.corners(cells);
    let bytes = corners.as_flattened().iter().flat_map(|number| number.to_le_bytes()).collect();
    let buffer = Buffer::new("corners", Element::Data(DataType::vector(FLOAT, 2)), bytes);
    input = VertexInput::default();
    add_attribute(case, &mut input, buffer, vk::Format::R32G32_SFLOAT, 8);

    let topology = match cells {
        _ if is_patch => Topology::PATCH_LIST,
        Some(_) => Topology::TRIANGLE_LIST,
        None => Topology::TRIANGLE_STRIP,
    };
    let [vertices, instances] = [corners.len() as u32, 1].map(|count| Span { first: 0, count });
    (input, Work::Draw { topology, is_indexed: false, vertices, instances })
}

/// The pipeline with this vertex input. The first variant takes the place of the original.
fn variant(
    case: &mut Case,
    (id, original): (PipelineId, &Pipeline),
    input: VertexInput,
    known: &mut Vec<(VertexInput, PipelineId)>,
) -> PipelineId {
    if let Some((_, variant)) = known.iter().find(|(other, _)| *other == input) {
        return *variant;
    }

    let last = case.pipelines.last_key_value().map_or(id, |(last, _)| *last);
    let variant = if known.is_empty() { id } else { PipelineId(last.0 + 1) };
    case.pipelines.insert(variant, Arc::new(with_input(original, input.clone())));
    known.push((input, variant));
    variant
}
