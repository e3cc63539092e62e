//! The pixels that a triangle covers, and the values that it has there.

use ash::vk;
use reducer_passes::interpret::{Fault, Interpolation, NoResult, Port, Reason, Value};
use reducer_passes::semantics::Range;

use super::vertices::Vertex;
use crate::case::GraphicsState;
use crate::case::data::describe;
use crate::reference::run::Ran;
use crate::reference::texels::{FIXED_FUNCTION_ERROR, greatest_level};

/// A device keeps at least four bits of a position below the pixel.
const SUBPIXELS: f64 = 16.0;

/// A rectangle of pixels. The ends lie outside it.
#[derive(Clone, Copy, Debug)]
pub struct Area {
    pub start: [i64; 2],
    pub end: [i64; 2],
}

#[derive(Clone, Copy)]
pub struct Viewport {
    origin: [f64; 2],
    size: [f64; 2],
    depths: [f64; 2],
    clamps_depth: bool,
    /// With the scissor and the framebuffer.
    pub pixels: Area,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Coverage {
    Outside,
    /// So near an edge that devices differ.
    Unsure,
    Inside,
}

pub struct Triangle<'a> {
    vertices: [&'a Vertex; 3],
    /// In pixels.
    corners: [[f64; 2]; 3],
    /// Before the viewport's range of depths is applied.
    depths: [Range; 3],
    inverse_ws: [f64; 3],
    /// Twice the area, with the sign of the order of the corners.
    span: f64,
    /// How far a device may move a corner, in pixels.
    slack: f64,
    /// For the edge opposite each corner: its slack does not matter, as where another triangle
    /// goes on with the same values.
    is_decided: [bool; 3],
    viewport: Viewport,
    bias: Range,
    pub is_front: bool,
    pub primitive: u32,
}

impl Area {
    pub fn square([x, y]: [i64; 2], side: i64) -> Self {
        Self { start: [x, y], end: [x + side, y + side] }
    }

    pub fn within(self, other: Self) -> Self {
        Self {
            start: [0, 1].map(|axis| self.start[axis].max(other.start[axis])),
            end: [0, 1].map(|axis| self.end[axis].min(other.end[axis])),
        }
    }

    pub fn is_empty(self) -> bool {
        (0..2).any(|axis| self.start[axis] >= self.end[axis])
    }

    pub fn contains(self, pixel: [i64; 2]) -> bool {
        !self.within(Self::square(pixel, 1)).is_empty()
    }

    pub fn pixels(self) -> impl Iterator<Item = [i64; 2]> {
        (self.start[1]..self.end[1])
            .flat_map(move |y| (self.start[0]..self.end[0]).map(move |x| [x, y]))
    }

    /// Of the centres of its pixels.
    pub fn extent_along(self, axis: usize) -> Range {
        Range::in_whole_steps(self.start[axis] as f64 + 0.5, self.end[axis] as f64 - 0.5)
    }

    /// The centres of the pixels at its corners, or of its only pixel.
    fn outermost(self) -> impl Iterator<Item = [f64; 2]> {
        let [x, y] = [0, 1].map(|axis| self.extent_along(axis));
        let count = if x.is_point() && y.is_point() { 1 } else { 4 };

        [[x.low, y.low], [x.high, y.low], [x.low, y.high], [x.high, y.high]].into_iter().take(count)
    }

    /// The pixels whose centres lie between these places.
    fn between(least: [f64; 2], greatest: [f64; 2]) -> Self {
        Self {
            start: least.map(|along| (along - 0.5).ceil() as i64),
            end: greatest.map(|along| (along + 0.5).floor() as i64),
        }
    }
}

impl Viewport {
    pub fn of(state: &GraphicsState) -> Self {
        let [width, height] = state.target.size.map(i64::from);
        let whole = [0.0, 0.0, width as f64, height as f64, 0.0, 1.0];
        let given =
            state.viewport.viewports.first().map(|given| given.map(|number| f64::from(number.0)));
        let [x, y, across, down, near, far] = given.unwrap_or(whole);

        let clipped = Area::between([x, y.min(y + down)], [x + across, y.max(y + down)]);
        let [left, top, columns, rows] =
            *state.viewport.scissors.first().unwrap_or(&[0, 0, width, height]);
        let scissor = Area {
            start: [left, top],
            end: [left.saturating_add(columns), top.saturating_add(rows)],
        };
        let pixels = clipped.within(scissor).within(Area { start: [0, 0], end: [width, height] });

        let clamps_depth = state.rasterization.clamps_depth;
        Self { origin: [x, y], size: [across, down], depths: [near, far], clamps_depth, pixels }
    }

    /// What the depth test gets. Without the clamp, extensions say what is beyond the range.
    pub fn tested(self, depth: Range) -> Range {
        let clamped = self.clamped(depth);
        if self.clamps_depth { clamped } else { clamped.hull(depth) }
    }

    fn clamped(self, depth: Range) -> Range {
        let [near, far] = self.depths;
        depth.clamped(near.min(far), near.max(far))
    }
}

impl<'a> Triangle<'a> {
    /// `None` if it covers nothing.
    pub fn new(
        state: &GraphicsState,
        viewport: Viewport,
        vertices: [&'a Vertex; 3],
        is_decided: [bool; 3],
        primitive: u32,
    ) -> Ran<Option<Self>> {
        let ws = vertices.map(|vertex| vertex.position[3]);
        if ws.iter().all(|w| w.high <= 0.0) {
            return Ok(None);
        } else if ws.iter().any(|w| w.low <= 0.0) {
            return Err(Fault::not_modelled("a triangle that reaches behind the eye"));
        }

        let projected = |vertex: &Vertex, axis: usize| {
            let w = vertex.position[3];
            let divided = |by: f64| vertex.position[axis].through(|along| along / by);
            divided(w.low).hull(divided(w.high))
        };
        let in_pixels = |vertex, axis: usize| {
            projected(vertex, axis)
                .through(|along| viewport.origin[axis] + (along + 1.0) / 2.0 * viewport.size[axis])
        };
        let places = vertices.map(|vertex| [0, 1].map(|axis| in_pixels(vertex, axis)));

        let slack_of =
            |along: &Range| match along.is_point() && (along.low * SUBPIXELS).fract() == 0.0 {
                true => 0.0,
                false => (along.high - along.low) / 2.0 + SUBPIXELS.recip(),
            };
        let slack = places.as_flattened().iter().map(slack_of).fold(0.0, f64::max);
        if slack > 0.5 || ws.iter().any(|w| w.high - w.low > w.low * 1e-3) {
            return Err(Fault::new(Reason::Rounding).with_detail("the corners of a triangle"));
        }

        let corners = places.map(|place| place.map(Range::middle));
        let depths = vertices.map(|vertex| projected(vertex, 2));
        let span = side_of([corners[0], corners[1]], corners[2]);

        Ok((span != 0.0).then(|| Self {
            vertices,
            corners,
            depths,
            inverse_ws: ws.map(|w| w.middle().recip()),
            span,
            slack,
            is_decided,
            viewport,
            bias: depth_bias(
                state,
                corners,
                depths.map(|depth| {
                    viewport.depths[0] + depth.middle() * (viewport.depths[1] - viewport.depths[0])
                }),
            ),
            is_front: (span < 0.0)
                == (state.rasterization.front_face == vk::FrontFace::COUNTER_CLOCKWISE),
            primitive,
        }))
    }

    pub fn bounds(&self) -> Area {
        let along = |axis: usize| self.corners.iter().map(move |corner| corner[axis]);
        let least = [0, 1].map(|axis| along(axis).fold(f64::MAX, f64::min) - self.slack);
        let greatest = [0, 1].map(|axis| along(axis).fold(f64::MIN, f64::max) + self.slack);

        Area::between(least, greatest).within(self.viewport.pixels)
    }

    /// It surely covers no pixel of the area.
    pub fn misses(&self, area: Area) -> bool {
        (0..3).any(|edge| area.outermost().all(|place| self.side(edge, place) == Coverage::Outside))
    }

    pub fn coverage(&self, pixel: [i64; 2]) -> Coverage {
        let centre = pixel.map(|along| along as f64 + 0.5);
        let by_edges = (0..3).map(|edge| self.side(edge, centre)).fold(Coverage::Inside, Ord::min);

        let is_visible = |depth: &Range| depth.low >= 0.0 && depth.high <= 1.0;
        if self.viewport.clamps_depth || self.depths.iter().all(is_visible) {
            return by_edges;
        }

        by_edges.min(match self.interpolated(self.depths, Area::square(pixel, 1), false) {
            Ok(depth) if is_visible(&depth) => Coverage::Inside,
            Ok(depth) if depth.high < 0.0 || depth.low > 1.0 => Coverage::Outside,
            _ => Coverage::Unsure,
        })
    }

    fn edge(&self, opposite: usize) -> [[f64; 2]; 2] {
        [1, 2].map(|step| self.corners[(opposite + step) % 3])
    }

    /// A centre on an edge belongs to the triangle below it or to its right, as on every device.
    fn side(&self, opposite: usize, place: [f64; 2]) -> Coverage {
        let edge @ [from, to] = self.edge(opposite);
        let inward = side_of(edge, place) * self.span.signum();
        let [across, down] = [0, 1].map(|axis| (to[axis] - from[axis]) * self.span.signum());

        if self.slack > 0.0
            && !self.is_decided[opposite]
            && inward.abs() <= self.slack * (across.abs() + down.abs())
        {
            Coverage::Unsure
        } else if inward > 0.0 || inward == 0.0 && (down < 0.0 || down == 0.0 && across > 0.0) {
            Coverage::Inside
        } else {
            Coverage::Outside
        }
    }

    /// Devices differ in whether a shader sees it clamped.
    pub fn depth(&self, area: Area) -> Result<Range, NoResult> {
        let [near, far] = self.viewport.depths;
        let depth = self
            .interpolated(self.depths, area, false)?
            .through(|depth| near + depth * (far - near));
        let depth = Range::new(depth.low + self.bias.low, depth.high + self.bias.high);

        let is_exact = depth.is_point() && f64::from(depth.low as f32) == depth.low;
        let depth = if is_exact { depth } else { depth.widened(FIXED_FUNCTION_ERROR, 0.0) };
        Ok(depth.hull(self.viewport.clamped(depth)))
    }

    pub fn inverse_w(&self, area: Area) -> Result<Range, NoResult> {
        let inverse = |one: f64| {
            Range::point(one).widened(if one == 1.0 { 0.0 } else { FIXED_FUNCTION_ERROR }, 0.0)
        };
        self.interpolated(self.inverse_ws.map(inverse), area, false)
    }

    /// For the fragment shader's input of this index.
    pub fn varying(&self, index: usize, port: &Port, area: Area) -> Result<Value, NoResult> {
        let values = self.vertices.map(|vertex| vertex.varyings[index]);
        if port.interpolation == Interpolation::Flat || !port.scalar.is_float() {
            return Ok(values[0]);
        }

        let [first, second, third] = values.map(|value| value.of_type(port.scalar).range());
        let has_perspective = port.interpolation == Interpolation::Perspective;
        let range = self.interpolated([first?, second?, third?], area, has_perspective)?;

        Ok(Value::Real(values[0].of_type(port.scalar).precision().round(range)?))
    }

    /// All that a value takes within the area.
    fn interpolated(
        &self,
        values: [Range; 3],
        area: Area,
        has_perspective: bool,
    ) -> Result<Range, NoResult> {
        let is_affine = !has_perspective || self.inverse_ws == [1.0; 3];
        let all = values[0].hull(values[1]).hull(values[2]);
        if all.is_point() && is_affine {
            return Ok(all);
        }

        let (mut low, mut high) = (f64::MAX, f64::MIN);
        let shifts = [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]];
        for centre in area.outermost() {
            for shift in shifts.iter().take(if self.slack > 0.0 { 4 } else { 1 }) {
                let place = [0, 1].map(|axis| centre[axis] + shift[axis] * self.slack);
                let scale = |corner: usize| if is_affine { 1.0 } else { self.inverse_ws[corner] };
                let weights = [0, 1, 2]
                    .map(|corner| side_of(self.edge(corner), place) / self.span * scale(corner));

                let total: f64 = weights.iter().sum();
                if total <= 0.0 {
                    return Err(Reason::Rounding.into());
                }

                let terms = [0, 1, 2]
                    .map(|corner| values[corner].through(|value| value * weights[corner] / total));
                low = low.min(terms.iter().map(|term| term.low).sum());
                high = high.max(terms.iter().map(|term| term.high).sum());
            }
        }

        Ok(Range::new(low, high).widened(0.0, all.magnitude() * FIXED_FUNCTION_ERROR))
    }
}

fn depth_bias(state: &GraphicsState, corners: [[f64; 2]; 3], depths: [f64; 3]) -> Range {
    let [constant, limit, by_slope] =
        state.rasterization.depth_bias.unwrap_or_default().map(|one| f64::from(one.0));
    let format = state.target.depth_stencil.and_then(|attachment| describe(attachment.format));
    let Some(channel) = format.map(|format| format.channels[0]) else { return Range::point(0.0) };

    // The least difference that the format is sure to keep.
    let unit = match greatest_level(channel) {
        Some(levels) => Range::new(levels.recip(), 2.0 / levels),
        None => Range::point(
            depths.into_iter().fold(0.0, f64::max).log2().floor().exp2() * f64::from(f32::EPSILON),
        ),
    };

    let span = side_of([corners[0], corners[1]], corners[2]);
    let rise = |corner: usize| depths[corner] - depths[0];
    let run = |corner: usize, axis: usize| corners[corner][axis] - corners[0][axis];
    let [one, other] =
        [0, 1].map(|axis| ((rise(1) * run(2, axis) - rise(2) * run(1, axis)) / span).abs());
    let slope = Range::new(one.max(other), one.hypot(other));

    let terms = [unit.through(|unit| unit * constant), slope.through(|slope| slope * by_slope)];
    let bias = Range::new(terms[0].low + terms[1].low, terms[0].high + terms[1].high);
    match limit {
        0.0 => bias,
        ..0.0 => bias.max(Range::point(limit)),
        _ => bias.min(Range::point(limit)),
    }
}

/// Twice the area that the edge spans with the place. Its sign turns with the edge, to the last bit.
fn side_of([from, to]: [[f64; 2]; 2], place: [f64; 2]) -> f64 {
    if from > to {
        return -side_of([to, from], place);
    }

    (to[0] - from[0]) * (place[1] - from[1]) - (to[1] - from[1]) * (place[0] - from[0])
}
