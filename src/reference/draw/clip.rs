//! Cuts off the part of a triangle that has no projection, since it lies behind the eye.

use reducer_passes::interpret::{Interpolation, NoResult, Port, Reason, Value};
use reducer_passes::semantics::Range;

use super::vertices::Vertex;
use crate::reference::texels::FIXED_FUNCTION_ERROR;

/// The triangles that are left between the near and the far plane. `None` if there is no need for
/// that, or no telling: each pixel's depth is looked at anyway.
pub fn clipped(
    vertices: [&Vertex; 3],
    inputs: &[Port],
    clamps_depth: bool,
) -> Option<Vec<[Vertex; 3]>> {
    if clamps_depth || vertices.iter().all(|vertex| vertex.position[3].low > 0.0) {
        return None;
    }

    let beyond_near = |vertex: &Vertex| vertex.position[2].middle();
    let before_far = |vertex: &Vertex| vertex.position[3].middle() - vertex.position[2].middle();
    let mut polygon = vertices.map(Vertex::clone).to_vec();

    for distance in [&beyond_near as &dyn Fn(&Vertex) -> f64, &before_far] {
        let edges = polygon.iter().zip(polygon.iter().cycle().skip(1));
        let kept = edges.flat_map(|(from, to)| {
            let (start, end) = (distance(from), distance(to));
            let crossing = ((start < 0.0) != (end < 0.0))
                .then(|| between([from, to], start / (start - end), inputs));
            (start >= 0.0).then(|| from.clone()).into_iter().chain(crossing)
        });
        polygon = kept.collect();
    }

    for (index, port) in inputs.iter().enumerate() {
        match port.interpolation {
            Interpolation::Perspective if port.scalar.is_float() => {}
            Interpolation::NoPerspective => {
                polygon
                    .iter_mut()
                    .for_each(|one| one.varyings[index] = Value::flawed(Reason::NotModelled, None));
            }
            _ => {
                polygon.iter_mut().for_each(|one| one.varyings[index] = vertices[0].varyings[index])
            }
        }
    }

    let piece = |next: &[Vertex]| [polygon[0].clone(), next[0].clone(), next[1].clone()];
    Some(polygon.windows(2).skip(1).map(piece).collect())
}

fn between([from, to]: [&Vertex; 2], share: f64, inputs: &[Port]) -> Vertex {
    let mixed = |from: Range, to: Range| {
        let end = |from: f64, to: f64| from + share * (to - from);
        let error = FIXED_FUNCTION_ERROR * from.hull(to).magnitude();
        Range::new(end(from.low, to.low), end(from.high, to.high)).widened(0.0, error)
    };

    let varying = |(index, port): (usize, &Port)| {
        let range = |vertex: &Vertex| vertex.varyings[index].of_type(port.scalar).range();
        let value = || Ok::<_, NoResult>(Value::Real(mixed(range(from)?, range(to)?)));
        Value::or_flaw(value(), None)
    };

    Vertex {
        position: [0, 1, 2, 3].map(|axis| mixed(from.position[axis], to.position[axis])),
        varyings: inputs.iter().enumerate().map(varying).collect(),
    }
}
