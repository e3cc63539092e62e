//! Between a texel's bytes and the ranges that a shader reads and writes.

use ash::vk;
use reducer_passes::interpret::{
    Fault, FormatFit, Memory, NoResult, Reason, TexelCodec, Typed, Value,
};
use reducer_passes::semantics::{Number, Precision, Range, Scalar, ScalarKind};
use reducer_passes::spirv::ImageFormat;

use super::run::Ran;
use crate::case::data::{
    Channel, Numeric, Role, TexelFormat, describe, linear_to_srgb, srgb_to_linear,
};
use crate::case::link::declared_format;

/// What Vulkan asks of arithmetic outside shaders: one part in 100,000.
pub const FIXED_FUNCTION_ERROR: f64 = 1e-5;

/// In levels. Vulkan gives the transfer function no precision.
const SRGB_ERROR: f64 = 1.0;

pub const FLOAT: Scalar = Scalar { kind: ScalarKind::Float, width: 32 };

#[derive(Clone, Copy)]
pub struct Codec(pub &'static TexelFormat);

impl Codec {
    pub fn of(format: vk::Format) -> Ran<Self> {
        let unknown = || Fault::not_modelled(format!("the format {format:?}"));
        describe(format).map(Self).ok_or_else(unknown)
    }

    /// Each with its place in a colour. Depth is red.
    pub fn channels(self) -> impl Iterator<Item = (usize, Channel)> + Clone {
        self.0.channels.iter().filter_map(|&channel| match channel.role {
            Role::Color(index) => Some((index, channel)),
            Role::Depth => Some((0, channel)),
            _ => None,
        })
    }

    /// Leaves alone each channel that has no bit in `mask`.
    pub fn write_masked(self, memory: &mut Memory, offset: usize, color: &[Typed], mask: u32) {
        let missing = Value::flawed(Reason::NoOutput, None).of_type(FLOAT);
        let channels = self.channels().filter(|&(index, _)| mask >> index & 1 == 1);
        let channels = channels.map(|(index, one)| (one, *color.get(index).unwrap_or(&missing)));

        if self.0.is_packed {
            let whole = self.whole();
            let packed = self.packed(memory.read(offset, whole).of_type(whole), channels);
            return memory.write(offset, Value::or_flaw(packed, None).of_type(whole));
        }

        for (channel, typed) in channels {
            let (start, stored) = (offset + channel.first_bit / 8, stored_scalar(channel));
            let written = match channel.numeric {
                Numeric::Sfloat => {
                    converted(typed, stored).map(|value| memory.write(start, value.of_type(stored)))
                }
                _ => levels_of(channel, typed).map(|levels| {
                    memory
                        .write_range(start, levels.map(|level| Number::new(stored, level as u64)));
                }),
            };

            if written.is_err() {
                memory.write(
                    start,
                    Value::or_flaw(written.map(|()| typed.value), None).of_type(stored),
                );
            }
        }
    }

    fn whole(self) -> Scalar {
        Scalar { width: self.0.size as u32 * 8, ..Scalar::UINT }
    }

    /// Memory has no room for a range in a bit field.
    fn packed(
        self,
        old: Typed,
        channels: impl Iterator<Item = (Channel, Typed)> + Clone,
    ) -> Result<Value, NoResult> {
        let is_whole = channels.clone().count() == self.channels().count();
        let mut bits = if is_whole { 0 } else { old.bits()? };

        for (channel, typed) in channels {
            let [low, high] = levels_of(channel, typed)?;
            if low != high {
                return Err(Reason::Rounding.into());
            }

            let mask = (1 << channel.bits) - 1;
            bits = bits & !(mask << channel.first_bit) | (low as u64 & mask) << channel.first_bit;
        }

        Ok(Value::Bits(bits))
    }

    fn read_channel(
        self,
        (memory, offset): (&Memory, usize),
        channel: Channel,
        scalar: Scalar,
    ) -> Result<Value, NoResult> {
        let (start, stored) = (offset + channel.first_bit / 8, stored_scalar(channel));
        if is_integer(channel) != scalar.is_integer() {
            return Err(Reason::WrongType.into());
        }

        let [low, high] = match channel.numeric {
            Numeric::Ufloat => return Err(Reason::NotModelled.into()),
            Numeric::Sfloat => {
                return converted(memory.read(start, stored).of_type(stored), scalar);
            }
            _ if self.0.is_packed => {
                let bits = memory.read(offset, self.whole()).of_type(self.whole()).bits()?;
                [Number::new(stored, bits >> channel.first_bit); 2]
            }
            _ => memory.read_levels(start, stored)?,
        }
        .map(|level| level.to_integer(stored.kind == ScalarKind::Signed));

        if is_integer(channel) {
            let value = Value::Bits(Number::new(scalar, low as u64).bits);
            return Some(value).filter(|_| low == high).ok_or(Reason::Rounding.into());
        }

        let range = Range::new(value_of(channel, low, -1.0), value_of(channel, high, 1.0));
        Ok(Value::Real(Precision::of_width(scalar.width).round(range)?))
    }
}

impl TexelCodec for Codec {
    fn size(&self) -> usize {
        self.0.size
    }

    fn has_channels(&self) -> [bool; 4] {
        std::array::from_fn(|wanted| self.channels().any(|(index, _)| index == wanted))
    }

    fn fit(&self, declared: ImageFormat) -> FormatFit {
        let Some(declared) = declared_format(declared).and_then(describe) else {
            return FormatFit::Exact;
        };
        let is_ours = |theirs: &Channel| {
            let kind = |one: &Channel| (one.role, one.numeric, one.bits);
            self.0.channels.iter().any(|ours| kind(ours) == kind(theirs))
        };

        if std::ptr::eq(declared, self.0) {
            FormatFit::Exact
        } else if declared.size == self.0.size && declared.channels.iter().all(is_ours) {
            FormatFit::Reordered
        } else {
            FormatFit::Different
        }
    }

    fn read(&self, memory: &Memory, offset: usize, scalar: Scalar) -> [Value; 4] {
        let mut color = [0, 0, 0, Number::one(scalar).bits].map(Value::Bits);
        for (index, channel) in self.channels() {
            color[index] =
                Value::or_flaw(self.read_channel((memory, offset), channel, scalar), None);
        }

        color
    }

    fn write(&self, memory: &mut Memory, offset: usize, color: &[Typed]) {
        self.write_masked(memory, offset, color, u32::MAX);
    }
}

pub fn is_integer(channel: Channel) -> bool {
    matches!(channel.numeric, Numeric::Uint | Numeric::Sint)
}

fn stored_scalar(channel: Channel) -> Scalar {
    let kind = match channel.numeric {
        Numeric::Sfloat => ScalarKind::Float,
        Numeric::Snorm | Numeric::Sscaled | Numeric::Sint => ScalarKind::Signed,
        _ => ScalarKind::Unsigned,
    };

    Scalar { kind, width: channel.bits.into() }
}

/// The level that stands for 1, or `None` where each stands for itself.
pub fn greatest_level(channel: Channel) -> Option<f64> {
    match channel.numeric {
        Numeric::Unorm | Numeric::Srgb => Some(2_f64.powi(channel.bits.into()) - 1.0),
        Numeric::Snorm => Some(2_f64.powi(i32::from(channel.bits) - 1) - 1.0),
        _ => None,
    }
}

fn is_encoded(channel: Channel) -> bool {
    channel.numeric == Numeric::Srgb && channel.role != Role::Color(3)
}

/// With its error, downwards or upwards.
fn value_of(channel: Channel, level: i128, direction: f64) -> f64 {
    let Some(greatest) = greatest_level(channel) else { return level as f64 };
    let value = (level as f64 / greatest).max(-1.0);

    if value.fract() == 0.0 {
        value
    } else if is_encoded(channel) {
        srgb_to_linear(value + direction * SRGB_ERROR / greatest)
    } else {
        value + direction * value.abs() * FIXED_FUNCTION_ERROR
    }
}

fn converted(typed: Typed, to: Scalar) -> Result<Value, NoResult> {
    match typed.value {
        Value::Flawed(_) => Ok(typed.value),
        _ if !typed.scalar.is_float() => Err(Reason::WrongType.into()),
        _ if typed.scalar.width == to.width => Ok(typed.value),
        _ => {
            let rounded = Precision::of_width(to.width).round(typed.range()?.settled());
            rounded.map(Value::Real).map_err(|_| Reason::Rounding.into())
        }
    }
}

/// The least and the greatest. Vulkan allows either of the two levels around a value.
fn levels_of(channel: Channel, typed: Typed) -> Result<[i128; 2], NoResult> {
    if let Value::Flawed(flaw) = typed.value {
        return Err(NoResult::Inherited(flaw));
    } else if is_integer(channel) != typed.scalar.is_integer() {
        return Err(Reason::WrongType.into());
    }

    if is_integer(channel) {
        let is_signed = channel.numeric == Numeric::Sint;
        let value = typed.number()?.to_integer(is_signed);
        let fits = Number::new(stored_scalar(channel), value as u64).to_integer(is_signed) == value;
        return if fits { Ok([value; 2]) } else { Err(Reason::Unspecified.into()) };
    }

    let greatest = greatest_level(channel).ok_or(Reason::NotModelled)?;
    let least = if channel.numeric == Numeric::Snorm { -1.0 } else { 0.0 };
    let range = typed.range()?.clamped(least, 1.0);

    let level = |value: f64, direction: f64| match is_encoded(channel) && value.fract() != 0.0 {
        true => (linear_to_srgb(value) * greatest + direction * SRGB_ERROR).clamp(0.0, greatest),
        false => value * greatest,
    };

    Ok([level(range.low, -1.0).floor() as i128, level(range.high, 1.0).ceil() as i128])
}
