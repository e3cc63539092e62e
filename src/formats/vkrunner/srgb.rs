//! On an sRGB framebuffer VkRunner probes the stored values, and Amber and a case the linear ones.

use ash::vk;

use crate::case::data::{Numeric, describe};
use crate::case::{Number, Tolerance};

pub fn is_srgb(format: vk::Format) -> bool {
    describe(format).is_some_and(|texel| texel.channels[0].numeric == Numeric::Srgb)
}

/// The channels and four tolerances that accept the same colours after `transfer`, which spares alpha.
pub fn transferred(
    channels: &[Number],
    tolerances: &[Tolerance],
    transfer: fn(f64) -> f64,
) -> (Vec<Number>, Vec<Tolerance>) {
    let mut margins = vec![Tolerance::Absolute(Number::real(0.0)); 4];
    let mut middles = Vec::new();

    for (index, channel) in channels.iter().take(4).enumerate() {
        let value = channel.to_f64();
        let margin = margin(tolerances.get(index).unwrap_or(&tolerances[0]), value);
        let ends = [value - margin, value + margin];
        let [least, greatest] = if index == 3 { ends } else { ends.map(transfer) };

        middles.push(Number::real((least + greatest) / 2.0));
        margins[index] = Tolerance::Absolute(Number::real((greatest - least) / 2.0));
    }
    (middles, margins)
}

/// How far from `expected` a value may be.
pub fn margin(tolerance: &Tolerance, expected: f64) -> f64 {
    match tolerance {
        Tolerance::Absolute(amount) => amount.to_f64(),
        Tolerance::Percent(percent) => percent.to_f64() / 100.0 * expected.abs(),
    }
}
