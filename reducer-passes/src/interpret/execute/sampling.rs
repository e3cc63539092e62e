//! All the colours that a sampler may return.

use super::frame::Computed;
use crate::interpret::fault::Reason;
use crate::interpret::memory::Memory;
use crate::interpret::resources::{Filter, Image, Sampler, Wrap};
use crate::interpret::value::{NoResult, Value};
use crate::semantics::{Number, Operation, Precision, Range, Relation, Scalar};
use rspirv::spirv::GlslStd450Op;

/// Vulkan asks for four bits of a coordinate below the texel.
const SUBTEXELS: f64 = 16.0;

/// A filter may work with no more bits than an 8-bit format has.
const FILTER_ERROR: f64 = 2.0 / 255.0;

const MOST_POINTS: f64 = 256.0;

pub(super) struct Texture<'a> {
    pub image: &'a Image,
    pub memory: &'a Memory,
    pub start: usize,
    pub sampler: Sampler,
    /// Along each axis, and then the layers.
    pub sizes: &'a [u32],
    pub is_arrayed: bool,
    /// Each face is a layer.
    pub is_cube: bool,
    /// With the reference.
    pub comparison: Option<(Result<Range, NoResult>, Relation)>,
    pub scalar: Scalar,
}

type Color = [Computed; 4];

impl Texture<'_> {
    pub fn sample(
        &self,
        place: &[Range],
        offset: [i64; 3],
        filters: &[Filter],
    ) -> Result<Color, NoResult> {
        let mut points = Vec::new();
        for filter in filters.chunk_by(|one, other| one == other).map(|same| same[0]) {
            let mut along_axes = vec![Vec::new()];
            for (axis, &coordinate) in place.iter().enumerate() {
                let stops = self.stops(axis, coordinate, offset[axis], filter)?;
                if (along_axes.len() * stops.len()) as f64 > MOST_POINTS {
                    return Err(Reason::Rounding.into());
                }
                let longer = |point: &Vec<f64>| {
                    Vec::from_iter(stops.iter().map(|&stop| [point, &[stop][..]].concat()))
                };
                along_axes = along_axes.iter().flat_map(longer).collect();
            }
            points.extend(along_axes);
        }

        let hull = |all: Color, one: Color| {
            std::array::from_fn(|channel| all[channel]?.of_type(self.scalar).hull(one[channel]?))
        };
        points
            .iter()
            .map(|point| self.filtered(point))
            .reduce(hull)
            .ok_or(Reason::NotModelled.into())
    }

    /// The places at which the colour can be extreme. A texel's centre is a whole number.
    fn stops(
        &self,
        axis: usize,
        coordinate: Range,
        offset: i64,
        filter: Filter,
    ) -> Result<Vec<f64>, NoResult> {
        let is_layer = self.is_layer(axis);
        let scale = if is_layer || self.sampler.is_unnormalized {
            1.0
        } else {
            self.sizes[axis].into()
        };
        let scaled = Precision::SINGLE.mul(coordinate, Range::point(scale))?;
        let low = (scaled.low * SUBTEXELS).floor() / SUBTEXELS + offset as f64;
        let high = (scaled.high * SUBTEXELS).ceil() / SUBTEXELS + offset as f64;

        let (first, last) = match filter {
            _ if is_layer => ((low - 0.5).ceil(), (high + 0.5).floor()),
            Filter::Nearest => (low.floor(), high.floor()),
            Filter::Linear => (low - 0.5, high - 0.5),
        };
        // A filter goes on into the next face.
        let is_at_seam = self.is_cube
            && !is_layer
            && filter == Filter::Linear
            && (first < 0.0 || last > scale - 1.0);
        if last - first > MOST_POINTS || is_at_seam {
            return Err(Reason::Rounding.into());
        }

        let between = (first.floor() as i64).saturating_add(1)..last.ceil() as i64;
        let mut stops = vec![first];
        stops.extend(between.map(|whole| whole as f64).chain((last > first).then_some(last)));
        Ok(stops)
    }

    fn is_layer(&self, axis: usize) -> bool {
        self.is_arrayed && axis + 1 == self.sizes.len()
    }

    fn filtered(&self, point: &[f64]) -> Color {
        let corner = |corner: usize| {
            let is_upper = |axis: usize| corner >> axis & 1 == 1;
            let weight = |(axis, along): (usize, &f64)| {
                let fraction = along - along.floor();
                if is_upper(axis) { fraction } else { 1.0 - fraction }
            };
            let whole = |(axis, along): (usize, &f64)| {
                (along.floor() as i64).saturating_add(is_upper(axis).into())
            };

            let weight: f64 = point.iter().enumerate().map(weight).product();
            (weight > 0.0)
                .then(|| (weight, self.compared(self.texel(point.iter().enumerate().map(whole)))))
        };
        let texels: Vec<_> = (0..1 << point.len()).filter_map(corner).collect();

        std::array::from_fn(|channel| {
            let first = texels.first().ok_or(Reason::NotModelled)?.1[channel];
            if texels.iter().all(|(_, texel)| texel[channel] == first) {
                return Ok(first);
            }

            let (mut low, mut high) = (0.0, 0.0);
            for (weight, texel) in &texels {
                let range = texel[channel].of_type(self.scalar).range()?;
                (low, high) = (low + weight * range.low, high + weight * range.high);
            }
            Ok(Value::Real(Range::new(low, high).widened(FILTER_ERROR, FILTER_ERROR)))
        })
    }

    fn compared(&self, texel: [Value; 4]) -> [Value; 4] {
        let Some((reference, relation)) = self.comparison else { return texel };

        let share = || {
            let (reference, depth) = (reference?, texel[0].of_type(self.scalar).range()?);
            // A fixed-point format clamps the reference.
            let holds = reference.hull(reference.clamped(0.0, 1.0)).compare(relation, depth);
            Ok(Value::Real(holds.map_or(Range::new(0.0, 1.0), |holds| Range::point(holds.into()))))
        };

        [Value::or_flaw(share(), None); 4]
    }

    fn texel(&self, place: impl DoubleEndedIterator<Item = i64> + ExactSizeIterator) -> [Value; 4] {
        let mut index = Some(0);
        for (axis, along) in place.enumerate().rev() {
            let wrap = if self.is_layer(axis) || self.is_cube {
                Wrap::ClampToEdge
            } else {
                self.sampler.wraps[axis]
            };
            let size = i64::from(self.sizes[axis]);
            index = index
                .zip(wrapped(wrap, along, size))
                .map(|(index, along)| index * size + along);
        }

        let codec = &self.image.codec;
        let Some(index) = index else {
            let border = self.sampler.border;
            let level =
                |is_one| Value::Bits(if is_one { Number::one(self.scalar).bits } else { 0 });
            let [.., has_alpha] = codec.has_channels();
            let [red, green, blue, _] = codec.has_channels().map(|has| has && border.is_white);
            return [red, green, blue, border.is_opaque || !has_alpha].map(level);
        };
        codec.read(self.memory, self.start + index as usize * codec.size(), self.scalar)
    }
}

/// The place on a face and its layer, for a direction and perhaps the number of a cube.
pub(super) fn on_face(place: &[Range], cubes: u32) -> Result<Vec<Range>, NoResult> {
    let &[x, y, z, ref cube @ ..] = place else { return Err(Reason::NotModelled.into()) };
    let is_major = |&axis: &usize| {
        (0..3).all(|other| other == axis || place[axis].abs().low > place[other].abs().high)
    };
    let axis = (0..3).find(is_major).ok_or(Reason::Rounding)?;

    let is_negative = place[axis].low < 0.0;
    let across_and_down = match (axis, is_negative) {
        (0, false) => [z.negated(), y.negated()],
        (0, true) => [z, y.negated()],
        (1, false) => [x, z],
        (1, true) => [x, z.negated()],
        (_, false) => [x, y.negated()],
        (_, true) => [x.negated(), y.negated()],
    };

    let cube = cube
        .first()
        .map_or(Range::point(0.0), |cube| cube.clamped(0.0, f64::from(cubes.max(1) - 1)));
    let cube = Precision::SINGLE.evaluate(Operation::Glsl(GlslStd450Op::Round), &[cube])?;
    if !cube.is_point() {
        return Err(Reason::Rounding.into());
    }

    let [across, down] =
        across_and_down.map(|along| Precision::SINGLE.div(along, place[axis].abs()));
    let layer = Range::point(6.0 * cube.low + (2 * axis + usize::from(is_negative)) as f64);
    Ok(vec![across?.through(|s| s.midpoint(1.0)), down?.through(|t| t.midpoint(1.0)), layer])
}

/// `None` on the border.
fn wrapped(wrap: Wrap, along: i64, size: i64) -> Option<i64> {
    let mirrored = |along: i64| along.max(!along);
    let last = Some(size - 1).filter(|&last| last >= 0)?;

    Some(match wrap {
        Wrap::Repeat => along.rem_euclid(size),
        Wrap::MirroredRepeat => last - mirrored(along.rem_euclid(2 * size) - size),
        Wrap::ClampToEdge => along.clamp(0, last),
        Wrap::MirrorClampToEdge => mirrored(along).min(last),
        Wrap::ClampToBorder => return (0..size).contains(&along).then_some(along),
    })
}
