//! One draw, from its vertices to its last fragment.

use std::collections::{BTreeMap, BTreeSet};

use ash::vk::{self, CullModeFlags, PrimitiveTopology as Topology};
use reducer_passes::interpret::{Environment, Fault, Interpolation, Program};

use super::clip::clipped;
use super::fragments::Fragments;
use super::targets::Targets;
use super::triangle::Triangle;
use super::vertices::{Vertex, Vertices};
use crate::case::variant::Variant;
use crate::case::{GraphicsState, Span, Work};
use crate::reference::bindings::Resources;
use crate::reference::run::Ran;

pub struct Draw<'a> {
    pub resources: &'a Resources<'a>,
    pub state: &'a GraphicsState,
    pub vertex: &'a Program,
    pub fragment: Option<&'a Program>,
    pub most_pixels: Option<u32>,
}

impl Draw<'_> {
    /// Returns why some pixel is not known, if one is not.
    pub fn carry_out(&self, environment: &mut Environment, work: &Work) -> Ran<Option<Box<Fault>>> {
        if let Some(what) = self.unmodelled_part() {
            return Err(Fault::not_modelled(what));
        }

        let inputs = self.fragment.map_or(&[][..], |program| &program.inputs);
        let mut vertices =
            Vertices::new(self.resources, self.state, self.vertex, inputs, work, environment)?;
        let targets = Targets::new(self.resources, self.state, self.fragment)?;
        let viewport = targets.viewport;
        let mut fragments =
            Fragments::new(self.fragment, targets, viewport, self.most_pixels, environment);

        let instances = match work {
            Work::Draw { instances, .. } => *instances,
            _ => Span { first: 0, count: 1 },
        };
        let is_smooth = inputs.iter().all(|port| port.interpolation != Interpolation::Flat);

        for instance in (0..instances.count).map(|index| instances.first.wrapping_add(index)) {
            let shaded = vertices.shade(environment, instance)?;
            if self.state.rasterization.discards {
                continue;
            }

            let corners = triangles(Variant::of_work(work).topology, &identities(&shaded))?;
            let edges: BTreeSet<_> =
                corners.iter().flat_map(|&corners| edges_of(corners)).collect();

            for (primitive, &corners) in (0..).zip(&corners) {
                let is_shared =
                    edges_of(corners).map(|[from, to]| is_smooth && edges.contains(&[to, from]));
                let vertices = corners.map(|index| &shaded[index]);

                let pieces = clipped(vertices, inputs, self.state.rasterization.clamps_depth);
                let whole = pieces.is_none().then_some((vertices, is_shared));
                let pieces = pieces.iter().flatten().map(|piece| (piece.each_ref(), [false; 3]));

                for (vertices, is_shared) in whole.into_iter().chain(pieces) {
                    let is_decided = is_shared.map(|is| is || environment.choices.has_exact_edges);
                    let triangle =
                        Triangle::new(self.state, viewport, vertices, is_decided, primitive)?;
                    if let Some(triangle) = triangle.filter(|triangle| !self.culls(triangle)) {
                        fragments.fill(environment, &triangle)?;
                    }
                }
            }
        }

        Ok(fragments.doubt)
    }

    fn culls(&self, triangle: &Triangle<'_>) -> bool {
        let face = if triangle.is_front { CullModeFlags::FRONT } else { CullModeFlags::BACK };
        self.state.rasterization.cull_mode.contains(face)
    }

    fn unmodelled_part(&self) -> Option<&'static str> {
        let GraphicsState { rasterization, multisample, depth, blend, target, .. } = self.state;
        let has_extras = self.state.extras_of_parts().iter().any(|extras| !extras.is_empty());

        let parts = [
            (target.samples != vk::SampleCountFlags::TYPE_1, "multisampling"),
            (!multisample.sample_mask.is_empty(), "a sample mask"),
            (
                multisample.has_alpha_to_coverage || multisample.has_alpha_to_one,
                "coverage from alpha",
            ),
            (target.view_mask != 0, "multiview"),
            (rasterization.polygon_mode != vk::PolygonMode::FILL, "a polygon that is not filled"),
            (depth.bounds.is_some(), "a depth bounds test"),
            (self.state.stencil.is_some(), "a stencil test"),
            (blend.logic_op.is_some(), "a logical operation on colours"),
            (self.state.assembly.has_primitive_restart, "primitive restart"),
            (has_extras || !self.state.dynamic_states.is_empty(), "extended or dynamic state"),
            // A driver may run it more than once for a vertex.
            (self.vertex.has_atomics, "an atomic in a vertex shader"),
        ];

        parts.into_iter().find_map(|(is_used, what)| is_used.then_some(what))
    }
}

/// For each vertex, the first that is just like it.
fn identities(vertices: &[Vertex]) -> Vec<usize> {
    let mut firsts = BTreeMap::new();
    let identity = |(index, vertex): (usize, &Vertex)| {
        let first =
            *firsts.entry(vertex.position.map(|range| range.middle().to_bits())).or_insert(index);
        if vertices[first] == *vertex { first } else { index }
    };

    vertices.iter().enumerate().map(identity).collect()
}

/// Each starts at its provoking vertex.
fn triangles(topology: Topology, vertices: &[usize]) -> Ran<Vec<[usize; 3]>> {
    let windows = vertices.windows(3);

    Ok(match topology {
        Topology::TRIANGLE_LIST => vertices.as_chunks().0.to_vec(),
        Topology::TRIANGLE_STRIP => windows
            .enumerate()
            .map(|(at, next)| [next[0], next[1 + at % 2], next[2 - at % 2]])
            .collect(),
        Topology::TRIANGLE_FAN => windows.map(|next| [next[1], next[2], vertices[0]]).collect(),
        other => return Err(Fault::not_modelled(format!("the topology {other:?}"))),
    })
}

/// Each lies opposite the corner of its index.
fn edges_of([first, second, third]: [usize; 3]) -> [[usize; 2]; 3] {
    [[second, third], [third, first], [first, second]]
}
