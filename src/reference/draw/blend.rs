//! Blends a fragment's colour with the attachment's.

use ash::vk::{BlendFactor as Factor, BlendOp};
use reducer_passes::interpret::{NoResult, Reason, Typed, Value};
use reducer_passes::semantics::{Precision, Range};

use crate::case::BlendEquation;
use crate::case::data::Numeric;
use crate::reference::texels::{Codec, FLOAT, greatest_level};

/// A device may blend with no more bits than the attachment has, and round each term.
const LEVELS_OF_ERROR: f64 = 2.0;

const ALPHA: usize = 3;

/// The equations are for colour and for alpha.
pub fn blended(
    equations: [BlendEquation; 2],
    codec: Codec,
    source: [Typed; 4],
    old: [Value; 4],
    constants: [f32; 4],
) -> [Value; 4] {
    let Some(channel) =
        codec.channels().map(|(_, channel)| channel).min_by_key(|channel| channel.bits)
    else {
        return old;
    };
    let greatest = greatest_level(channel);
    let precision = Precision::of_width(channel.bits.into());

    let least = if channel.numeric == Numeric::Snorm { -1.0 } else { 0.0 };
    let clamped = |range: Range| if greatest.is_some() { range.clamped(least, 1.0) } else { range };
    let new = |index: usize| source[index].range().map(clamped);
    let old = |index: usize| old[index].of_type(FLOAT).range();
    let constant = |index: usize| clamped(Range::point(constants[index].into()));

    let factor = |factor, index: usize| -> Result<Range, NoResult> {
        let rest = |part: Range| precision.sub(Range::point(1.0), part);

        Ok(match factor {
            Factor::ONE => Range::point(1.0),
            Factor::SRC_COLOR => new(index)?,
            Factor::ONE_MINUS_SRC_COLOR => rest(new(index)?)?,
            Factor::DST_COLOR => old(index)?,
            Factor::ONE_MINUS_DST_COLOR => rest(old(index)?)?,
            Factor::SRC_ALPHA => new(ALPHA)?,
            Factor::ONE_MINUS_SRC_ALPHA => rest(new(ALPHA)?)?,
            Factor::DST_ALPHA => old(ALPHA)?,
            Factor::ONE_MINUS_DST_ALPHA => rest(old(ALPHA)?)?,
            Factor::CONSTANT_COLOR => constant(index),
            Factor::ONE_MINUS_CONSTANT_COLOR => rest(constant(index))?,
            Factor::CONSTANT_ALPHA => constant(ALPHA),
            Factor::ONE_MINUS_CONSTANT_ALPHA => rest(constant(ALPHA))?,
            _ => return Err(Reason::NotModelled.into()),
        })
    };

    let channel = |index: usize| -> Result<Value, NoResult> {
        let equation = equations[usize::from(index == ALPHA)];
        let term = |value: Result<Range, NoResult>, by| match by {
            Factor::ZERO => Ok::<_, NoResult>(Range::point(0.0)),
            _ => Ok(precision.mul(value?, factor(by, index)?)?),
        };
        let terms = || {
            Ok::<_, NoResult>((
                term(new(index), equation.source)?,
                term(old(index), equation.destination)?,
            ))
        };

        let exact = match equation.op {
            BlendOp::ADD => terms().and_then(|(new, old)| Ok(precision.add(new, old)?))?,
            BlendOp::SUBTRACT => terms().and_then(|(new, old)| Ok(precision.sub(new, old)?))?,
            BlendOp::REVERSE_SUBTRACT => {
                terms().and_then(|(new, old)| Ok(precision.sub(old, new)?))?
            }
            BlendOp::MIN => new(index)?.min(old(index)?),
            BlendOp::MAX => new(index)?.max(old(index)?),
            _ => return Err(Reason::NotModelled.into()),
        };

        Ok(Value::Real(exact.widened(0.0, greatest.map_or(0.0, |levels| LEVELS_OF_ERROR / levels))))
    };

    std::array::from_fn(|index| Value::or_flaw(channel(index), None))
}
