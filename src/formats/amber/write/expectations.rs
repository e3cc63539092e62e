//! `EXPECT`.

use super::named::Named;
use super::text::{Text, double, float, joined, number};
use crate::case::data::{DEFAULT_PIXEL_TOLERANCE, Layout};
use crate::case::{Expectation, Metric, Number, Relation, Tolerance};
use crate::formats::amber::dialect::{channel, level_of};

pub fn write(text: &mut Text, named: &Named<'_>, expectation: &Expectation) {
    match expectation {
        Expectation::Values { buffer, offset, relation, values, .. } => {
            let name = text.name(&named.buffers, Some(*buffer));
            let element = named.case.buffers.get(buffer).map(|buffer| buffer.element);
            let Some(layout) = element.and_then(Layout::of) else { return };

            // Amber keeps the offset in a float.
            let is_too_far = *offset as f32 as u64 != *offset;
            text.refusals.add_any([(is_too_far, &format!("an expectation at byte {offset}"))]);

            let spell = |(index, &value)| number(layout.field(index).scalar, value);
            let (relation, list) =
                (relation_words(relation), joined(values.iter().enumerate().map(spell)));
            text.line_if(
                !values.is_empty(),
                format_args!("EXPECT {name} IDX {offset} {relation} {list}"),
            );
        }
        Expectation::Pixels { buffer, rect: [x, y, width, height], channels, tolerances } => {
            let name = text.name(&named.buffers, Some(*buffer));
            let Some(colors) = color_words(channels, tolerances) else {
                return text.refusals.add("an expected colour outside 0 to 1");
            };
            for color in colors.iter().filter(|_| *width > 0 && *height > 0) {
                text.line(format_args!("EXPECT {name} IDX {x} {y} SIZE {width} {height} {color}"));
            }
        }
        Expectation::Buffers { one, other, metric } => {
            let [one, other] = [one, other].map(|&id| text.name(&named.buffers, Some(id)));
            let (keyword, tolerance) = match *metric {
                Metric::Equal => return text.line(format_args!("EXPECT {one} EQ_BUFFER {other}")),
                Metric::RootMeanSquare { tolerance } => ("RMSE_BUFFER", tolerance),
                Metric::HistogramDistance { tolerance } => ("EQ_HISTOGRAM_EMD_BUFFER", tolerance),
            };
            text.line(format_args!(
                "EXPECT {one} {keyword} {other} TOLERANCE {}",
                float(tolerance)
            ));
        }
    }
}

fn relation_words(relation: &Relation) -> String {
    let word = match relation {
        Relation::Equal(tolerances) if tolerances.is_empty() => "EQ",
        Relation::Equal(tolerances) => return format!("{} EQ", tolerance_words(tolerances)),
        Relation::NotEqual => "NE",
        Relation::Less => "LT",
        Relation::LessOrEqual => "LE",
        Relation::Greater => "GT",
        Relation::GreaterOrEqual => "GE",
    };
    word.into()
}

fn tolerance_words(tolerances: &[Tolerance]) -> String {
    let words = tolerances.iter().map(|tolerance| match tolerance {
        Tolerance::Absolute(amount) => double(amount.to_f64()),
        Tolerance::Percent(amount) => double(amount.to_f64()) + "%",
    });
    format!("TOLERANCE {}", joined(words))
}

/// The ends of the statements that together accept just the colours that the expectation does.
///
/// Amber has only 256 levels of a channel. For a value between two, the lower one sets the upper
/// bound and the upper one the lower.
fn color_words(channels: &[Number], tolerances: &[Tolerance]) -> Option<Vec<String>> {
    let channels: Vec<_> = channels.iter().map(|channel| channel.to_f64()).collect();
    if !matches!(channels.len(), 3 | 4) {
        return None;
    }

    let default = Tolerance::Absolute(Number::real(DEFAULT_PIXEL_TOLERANCE));
    let tolerance_of =
        |index| *tolerances.get(if tolerances.len() == 4 { index } else { 0 }).unwrap_or(&default);
    let tolerances: Vec<_> = (0..channels.len()).map(tolerance_of).collect();

    if let Some(levels) = channels.iter().map(|&value| level_of(value as f32)).collect() {
        return Some(vec![statement_end(levels, tolerances)]);
    }

    let bound = |round: fn(f64) -> f64| {
        let widened = channels.iter().zip(&tolerances).map(|(&value, tolerance)| {
            if let Some(level) = level_of(value as f32) {
                return Some((level, *tolerance));
            }

            let (value, amount) = centre_and_radius(value, *tolerance)?;
            let level = u8::try_from(round(value * 255.0) as i64).ok()?;
            let distance = (f64::from(channel(level)) - value).abs();
            Some((level, Tolerance::Absolute(Number::real(amount + distance))))
        });
        widened
            .collect::<Option<(Vec<_>, Vec<_>)>>()
            .map(|(levels, tolerances)| statement_end(levels, tolerances))
    };
    Some(vec![bound(f64::floor)?, bound(f64::ceil)?])
}

/// Of the values that are accepted. A percentage is of the actual value, not of the expected one.
fn centre_and_radius(expected: f64, tolerance: Tolerance) -> Option<(f64, f64)> {
    match tolerance {
        Tolerance::Absolute(amount) => Some((expected, amount.to_f64())),
        Tolerance::Percent(percent) => {
            let share = Some(percent.to_f64() / 100.0).filter(|share| *share < 1.0)?;
            let centre = expected / (1.0 - share * share);
            Some((centre, centre * share))
        }
    }
}

fn statement_end(mut levels: Vec<u8>, mut tolerances: Vec<Tolerance>) -> String {
    if tolerances.iter().all(|tolerance| *tolerance == tolerances[0]) {
        tolerances.truncate(1);
    } else if levels.len() == 3 {
        // Only with alpha does Amber take a tolerance for each channel.
        levels.push(0);
        tolerances.push(Tolerance::Absolute(Number::real(f64::INFINITY)));
    }

    let keyword = if levels.len() == 3 { "EQ_RGB" } else { "EQ_RGBA" };
    let color = format!("{keyword} {}", joined(levels));
    match tolerances[..] {
        [Tolerance::Absolute(amount)] if amount.to_f64() == DEFAULT_PIXEL_TOLERANCE => color,
        _ => format!("{color} {}", tolerance_words(&tolerances)),
    }
}
