//! Whether an expectation holds, as Amber would judge it.

use std::cmp::Ordering;

use half::f16;

use super::format::{describe, vector_format};
use super::layout::Layout;
use crate::case::{
    Buffer, BufferId, Case, DataType, Element, Expectation, Metric, Number, Relation, Scalar,
    Tolerance,
};

/// For reals, when the script gives no tolerance.
pub const DEFAULT_PERCENT: f64 = 0.000_001;
pub const DEFAULT_PIXEL_TOLERANCE: f64 = 0.002;

/// A buffer as it is after some commands.
#[derive(Clone, Copy)]
pub struct Contents<'a> {
    pub bytes: &'a [u8],
    /// In texels, for an image or an attachment.
    pub extent: Option<[u32; 3]>,
}

/// `None` if the expectation holds, or else the first difference, in one line.
///
/// The channels of `Expectation::Pixels` are as a shader sees them: white is 1, not 255.
pub fn mismatch<'a>(
    case: &Case,
    expectation: &Expectation,
    contents: &dyn Fn(BufferId) -> Contents<'a>,
) -> Option<String> {
    let subject = |id: &BufferId| match case.buffers.get(id) {
        Some(buffer) => Ok(Subject { buffer, contents: contents(*id) }),
        None => Err("the expectation is of a buffer that the case lacks".to_owned()),
    };

    let verdict = || match expectation {
        Expectation::Values { buffer, offset, read_as, relation, values } => {
            subject(buffer)?.check_values(*offset, *read_as, relation, values)
        }
        Expectation::Pixels { buffer, rect, channels, tolerances } => {
            subject(buffer)?.check_pixels(*rect, channels, tolerances)
        }
        Expectation::Buffers { one, other, metric } => {
            subject(one)?.check_against(&subject(other)?, *metric)
        }
    };
    verdict().err()
}

struct Subject<'a> {
    buffer: &'a Buffer,
    contents: Contents<'a>,
}

impl Subject<'_> {
    fn layout(&self) -> Result<Layout, String> {
        let Buffer { name, element, .. } = self.buffer;
        Layout::of(*element).ok_or_else(|| format!("the format of {name} has no values to compare"))
    }

    fn check_values(
        &self,
        offset: u64,
        read_as: Option<DataType>,
        relation: &Relation,
        values: &[Number],
    ) -> Result<(), String> {
        let name = &self.buffer.name;
        let layout = read_as.map_or_else(|| self.layout(), |known| Ok(Layout::of_data(known)))?;
        let rows = read_as.map_or(layout.fields.len(), |known| known.rows.max(1).into());
        let start = usize::try_from(offset).unwrap_or(usize::MAX);
        let bytes = self.contents.bytes.get(start..).unwrap_or_default();

        for (index, &expected) in values.iter().enumerate() {
            let field = layout.field(index);
            let place = offset.saturating_add(field.offset as u64);
            let Some(actual) = layout.value(bytes, index) else {
                let size = self.contents.bytes.len();
                return Err(format!("{name} has {size} bytes, and so no value at byte {place}"));
            };

            let expected = as_compared(field.scalar, expected);
            let actual = as_amber_reads(field.scalar, actual, expected);
            if !holds(relation, index % rows, actual, expected) {
                let wanted = wording(relation, index % rows, expected);
                return Err(format!("{name} at byte {place}: expected {wanted}, got {actual}"));
            }
        }
        Ok(())
    }

    fn check_pixels(
        &self,
        rect: [u32; 4],
        channels: &[Number],
        tolerances: &[Tolerance],
    ) -> Result<(), String> {
        let name = &self.buffer.name;
        let format = match self.buffer.element {
            Element::Texel(format) => Some(format),
            Element::Data(data_type) => vector_format(data_type.scalar, data_type.rows.into()),
        };
        let format = format.and_then(describe).ok_or_else(|| format!("{name} has no pixels"))?;

        let [x, y, width, height] = rect.map(|number| number as usize);
        let extent = self.contents.extent.or(self.buffer.image.map(|image| image.extent));
        let [columns, rows, _] = extent.unwrap_or([1; 3]).map(|number| number as usize);
        let texels = self.contents.bytes.len() / format.size;
        if x + width > columns || y + height > rows || (y + height) * columns > texels {
            let rect = format!("{width}x{height} at ({x}, {y})");
            return Err(format!("{name} is {columns}x{rows}, and so has no pixels {rect}"));
        }

        let default = Tolerance::Absolute(Number::real(DEFAULT_PIXEL_TOLERANCE));
        let is_right = |(index, (actual, expected)): (usize, (&Option<f64>, &Number))| {
            let tolerance = Tolerance::among(tolerances, index).unwrap_or(default);
            // Here Amber takes a percentage of the actual value.
            actual.is_none_or(|actual| is_near(expected.to_f64(), actual, tolerance))
        };

        let mut last_right = None;
        for row in y..y + height {
            for column in x..x + width {
                let start = (row * columns + column) * format.size;
                let texel = &self.contents.bytes[start..][..format.size];
                if last_right == Some(texel) {
                    continue;
                }

                let color = format.color(texel);
                if !color.iter().zip(channels).enumerate().all(is_right) {
                    let expected = listed(channels.iter().map(|channel| channel.to_f64()));
                    let actual = listed(color.into_iter().take(channels.len()).flatten());
                    let place = format!("{name} at pixel ({column}, {row})");
                    return Err(format!("{place}: expected ({expected}), got ({actual})"));
                }
                last_right = Some(texel);
            }
        }
        Ok(())
    }

    fn check_against(&self, other: &Self, metric: Metric) -> Result<(), String> {
        let both = format!("{} and {}", self.buffer.name, other.buffer.name);
        let (ours, theirs) = (self.contents.bytes, other.contents.bytes);
        if ours.len() != theirs.len() {
            return Err(format!(
                "{both} differ in size: {} and {} bytes",
                ours.len(),
                theirs.len()
            ));
        }

        let (measure, distance, tolerance) = match metric {
            Metric::Equal => {
                let place = ours.iter().zip(theirs).position(|(our, their)| our != their);
                let Some(place) = place else { return Ok(()) };
                let bytes = format!("{} and {}", ours[place], theirs[place]);
                return Err(format!("{both} differ at byte {place}: {bytes}"));
            }
            Metric::RootMeanSquare { tolerance } => {
                let error = root_mean_square_error(&self.layout()?, ours, theirs);
                ("root mean square error", error, tolerance.0)
            }
            Metric::HistogramDistance { tolerance } => {
                let fields = self.layout()?.fields;
                if !fields.iter().map(|field| field.scalar).eq([Scalar::Unsigned { bits: 8 }; 4]) {
                    return Err(format!("{both} need four channels of 8 bits for a histogram"));
                }
                ("histogram distance", earth_movers_distance(ours, theirs), tolerance.0)
            }
        };

        if distance > tolerance.into() {
            let bound = format!("expected a {measure} of at most {tolerance}");
            return Err(format!("{both}: {bound}, got {}", distance as f32));
        }
        Ok(())
    }
}

fn as_compared(scalar: Scalar, expected: Number) -> Number {
    let scalar =
        if scalar.is_float() { Scalar::Float { bits: scalar.bits().max(32) } } else { scalar };
    scalar.value_of(scalar.bits_of(expected))
}

/// Amber reads a subnormal half as zero, and an infinite one as 65536. A script that expects such a
/// value is VkRunner's, and gets the true one.
fn as_amber_reads(scalar: Scalar, actual: Number, expected: Number) -> Number {
    let is_subnormal = |value: f64| value != 0.0 && value.abs() < f16::MIN_POSITIVE.to_f64();
    let (value, expected) = (actual.to_f64(), expected.to_f64());

    if scalar != (Scalar::Float { bits: 16 }) || is_subnormal(expected) || !expected.is_finite() {
        actual
    } else if is_subnormal(value) {
        Number::real(0.0)
    } else if value.is_infinite() {
        Number::real(65536f64.copysign(value))
    } else {
        actual
    }
}

fn holds(relation: &Relation, row: usize, actual: Number, expected: Number) -> bool {
    let (actual_real, expected_real) = (actual.to_f64(), expected.to_f64());
    let (order, is_equal) = match (actual, expected) {
        (Number::Integer(actual), Number::Integer(expected)) => {
            (Some(actual.cmp(&expected)), actual == expected)
        }
        _ => {
            let tolerance = Tolerance::Percent(Number::real(DEFAULT_PERCENT));
            (
                actual_real.partial_cmp(&expected_real),
                is_near(actual_real, expected_real, tolerance),
            )
        }
    };

    // Amber tests for the opposite order, so a NaN passes.
    match relation {
        Relation::Equal(tolerances) => Tolerance::among(tolerances, row)
            .map_or(is_equal, |tolerance| is_near(actual_real, expected_real, tolerance)),
        Relation::NotEqual => !is_equal,
        Relation::Less => order.is_none_or(Ordering::is_lt),
        Relation::LessOrEqual => order.is_none_or(Ordering::is_le),
        Relation::Greater => order.is_none_or(Ordering::is_gt),
        Relation::GreaterOrEqual => order.is_none_or(Ordering::is_ge),
    }
}

impl Tolerance {
    /// Only a list of four has one for each component.
    pub fn among(tolerances: &[Self], component: usize) -> Option<Self> {
        tolerances.get(if tolerances.len() == 4 { component % 4 } else { 0 }).copied()
    }
}

fn is_near(value: f64, reference: f64, tolerance: Tolerance) -> bool {
    if value.is_nan() || reference.is_nan() {
        return value.is_nan() == reference.is_nan();
    }

    let allowed = match tolerance {
        Tolerance::Absolute(amount) => amount.to_f64(),
        Tolerance::Percent(percent) => percent.to_f64() / 100.0 * reference.abs(),
    };
    (value - reference).abs().partial_cmp(&allowed) != Some(Ordering::Greater)
}

fn wording(relation: &Relation, row: usize, expected: Number) -> String {
    match relation {
        Relation::Equal(tolerances) => match Tolerance::among(tolerances, row) {
            Some(Tolerance::Absolute(amount)) if amount.to_f64() != 0.0 => {
                format!("{expected} within {amount}")
            }
            Some(Tolerance::Percent(percent)) => format!("{expected} within {percent}%"),
            _ => expected.to_string(),
        },
        Relation::NotEqual => format!("anything but {expected}"),
        Relation::Less => format!("less than {expected}"),
        Relation::LessOrEqual => format!("at most {expected}"),
        Relation::Greater => format!("more than {expected}"),
        Relation::GreaterOrEqual => format!("at least {expected}"),
    }
}

fn listed(channels: impl Iterator<Item = f64>) -> String {
    channels.map(|channel| (channel as f32).to_string()).collect::<Vec<_>>().join(", ")
}

fn root_mean_square_error(layout: &Layout, ours: &[u8], theirs: &[u8]) -> f64 {
    let difference = |index| {
        let (our, their) = (layout.value(ours, index)?, layout.value(theirs, index)?);
        let scalar = layout.field(index).scalar;
        let whole = Number::Integer(our.to_i128().wrapping_sub(their.to_i128()));

        // Amber subtracts in C's types, so wide integers wrap around.
        Some(match scalar {
            Scalar::Float { .. } => our.to_f64() - their.to_f64(),
            _ if scalar.bits() >= 32 => as_compared(scalar, whole).to_f64(),
            _ => whole.to_f64(),
        })
    };

    let differences = (0..).map_while(difference);
    let (sum, count) =
        differences.fold((0.0, 0.0), |(sum, count), one: f64| (sum + one * one, count + 1.0));
    (sum / count).sqrt()
}

/// From 0 to 1, for the channel whose histograms differ most.
fn earth_movers_distance(ours: &[u8], theirs: &[u8]) -> f64 {
    let mut surpluses = [[0i64; 256]; 4];
    for (index, (&our, &their)) in ours.iter().zip(theirs).enumerate() {
        surpluses[index % 4][usize::from(our)] += 1;
        surpluses[index % 4][usize::from(their)] -= 1;
    }

    let work = |bins: &[i64; 256]| {
        let carried = bins.iter().scan(0, |carried, surplus| {
            *carried += surplus;
            Some(i64::abs(*carried))
        });
        carried.sum::<i64>()
    };
    let most = surpluses.iter().map(work).max().unwrap_or(0);
    most as f64 / (ours.len() / 4) as f64 / 256.0
}
