//! `EXPECT`.

use super::buffers::value;
use super::declared::Declared;
use super::draft_buffer::DraftBuffer;
use super::tokens::{Result, Tokens};
use crate::case::{BufferId, DataType, Expectation, Metric, Number, Relation, Tolerance};
use crate::formats::amber::dialect::channel;

/// One, but for a buffer of structs: there, one for each value.
pub fn read(tokens: &mut Tokens<'_>, buffers: &Declared<DraftBuffer>) -> Result<Vec<Expectation>> {
    let buffer = BufferId(buffers.known_name(tokens)?);
    if !tokens.take("IDX") {
        return Ok(vec![comparison(tokens, buffer, buffers)?]);
    }

    let first: u32 = tokens.integer("the offset or x")?;
    if tokens.at_number() {
        return Ok(vec![pixels(tokens, buffer, first)?]);
    }
    values(tokens, buffer, &buffers[buffer.0], first.into())
}

fn comparison(
    tokens: &mut Tokens<'_>,
    one: BufferId,
    buffers: &Declared<DraftBuffer>,
) -> Result<Expectation> {
    const WANTED: &str = "IDX, EQ_BUFFER, RMSE_BUFFER or EQ_HISTOGRAM_EMD_BUFFER";

    let keyword = tokens.word(WANTED)?;
    if !matches!(keyword, "EQ_BUFFER" | "RMSE_BUFFER" | "EQ_HISTOGRAM_EMD_BUFFER") {
        return Err(tokens.unknown(WANTED, keyword));
    }

    let other = BufferId(buffers.known_name(tokens)?);
    let (ours, theirs) = (&buffers[one.0], &buffers[other.0]);
    if ours.layout != theirs.layout || ours.byte_count != theirs.byte_count {
        let both = format!("'{}' and '{}'", ours.name, theirs.name);
        return Err(tokens.error(format!("{both} differ in type or size")));
    }

    if keyword == "EQ_BUFFER" {
        return Ok(Expectation::Buffers { one, other, metric: Metric::Equal });
    } else if ours.is_of_structs {
        return Err(tokens.unsupported("a distance between buffers of structs"));
    }

    tokens.expect("TOLERANCE")?;
    let tolerance = tokens.float("a tolerance")?;
    let metric = match keyword {
        "RMSE_BUFFER" => Metric::RootMeanSquare { tolerance },
        _ => Metric::HistogramDistance { tolerance },
    };
    Ok(Expectation::Buffers { one, other, metric })
}

fn pixels(tokens: &mut Tokens<'_>, buffer: BufferId, x: u32) -> Result<Expectation> {
    let y = tokens.integer("y")?;
    tokens.expect("SIZE")?;
    let rect = [x, y, tokens.positive("the width")?, tokens.positive("the height")?];

    let count = match tokens.word("EQ_RGB or EQ_RGBA")? {
        "EQ_RGB" => 3,
        "EQ_RGBA" => 4,
        other => return Err(tokens.unknown("EQ_RGB or EQ_RGBA", other)),
    };
    let levels = (0..count).map(|_| tokens.integer("a channel of 0 to 255"));
    let channels =
        levels.map(|level| Ok(Number::real(channel(level?).into()))).collect::<Result<_>>()?;

    // Amber uses only the first of two or three.
    let mut tolerances = tolerances(tokens, count)?;
    if tolerances.len() < 4 {
        tolerances.truncate(1);
    }
    Ok(Expectation::Pixels { buffer, rect, channels, tolerances })
}

fn values(
    tokens: &mut Tokens<'_>,
    id: BufferId,
    buffer: &DraftBuffer,
    offset: u64,
) -> Result<Vec<Expectation>> {
    const WANTED: &str = "EQ, NE, LT, LE, GT or GE";

    // Amber uses only the first.
    let mut tolerances = tolerances(tokens, 4)?;
    tolerances.truncate(1);
    let relation = match tokens.word(WANTED)? {
        "EQ" => Relation::Equal(tolerances),
        _ if !tolerances.is_empty() => return Err(tokens.error("a TOLERANCE goes only with EQ")),
        "NE" => Relation::NotEqual,
        "LT" => Relation::Less,
        "LE" => Relation::LessOrEqual,
        "GT" => Relation::Greater,
        "GE" => Relation::GreaterOrEqual,
        other => return Err(tokens.unknown(WANTED, other)),
    };

    let layout = &buffer.layout;
    if !offset.is_multiple_of(layout.stride as u64) {
        let stride = layout.stride;
        return Err(
            tokens.error(format!("IDX counts bytes, and must be a multiple of {stride} here"))
        );
    }

    let mut values = Vec::new();
    while values.is_empty() || !tokens.at_line_end() {
        let token = tokens.next();
        values.push(value(tokens, token, layout.field(values.len()).scalar)?);
    }

    let expect = |offset, read_as, values| Expectation::Values {
        buffer: id,
        offset,
        read_as,
        relation: relation.clone(),
        values,
    };
    if !buffer.is_of_structs {
        return Ok(vec![expect(offset, None, values)]);
    }

    let each = values.into_iter().enumerate().map(|(index, value)| {
        let field = layout.field(index);
        expect(offset + field.offset as u64, Some(DataType::vector(field.scalar, 1)), vec![value])
    });
    Ok(each.collect())
}

fn tolerances(tokens: &mut Tokens<'_>, most: usize) -> Result<Vec<Tolerance>> {
    let mut tolerances = Vec::new();
    if !tokens.take("TOLERANCE") {
        return Ok(tolerances);
    }

    while tolerances.is_empty() || tokens.at_number() {
        let amount = Number::real(tokens.number("a tolerance")?.to_f64());
        tolerances.push(if tokens.take("%") {
            Tolerance::Percent(amount)
        } else {
            Tolerance::Absolute(amount)
        });
    }
    if tolerances.len() > most {
        return Err(tokens.error(format!("there are more than {most} tolerances")));
    }
    Ok(tolerances)
}
