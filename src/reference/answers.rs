//! The right values, as the expectations of a script.

use std::sync::Arc;

use reducer_passes::interpret::Memory;

use super::choices::run;
use super::explain::Unanswered;
use super::run::{Limits, Run};
use super::units::{Unit, Units, ends};
use crate::case::data::{Layout, Numeric, Role, TexelFormat, describe};
use crate::case::passes::retain_commands;
use crate::case::{
    Action, BufferId, Case, Command, CommandId, DataType, Expectation, Number, Relation, Scalar,
    Tolerance,
};

/// Well below a level of 16 bits, and well above the error of a float.
const MARGIN: f64 = 2e-6;

pub fn without_expectations(case: &Case) -> Case {
    let mut case = case.clone();
    retain_commands(&mut case, &|command| !matches!(command.action, Action::Expect(_)));

    case
}

/// The case must be complete. Its own expectations go, since they were of other code.
pub fn with_answers(case: &Case) -> Result<Case, Unanswered> {
    let mut case = without_expectations(case);
    let run = run(&case, Limits::default()).map_err(|fault| Unanswered::new(&case, &fault))?;

    let mut commands = Vec::new();
    for (&id, command) in &case.commands {
        commands.push(command.clone());

        let outputs = run.outputs.iter().filter(|(checkpoint, _)| checkpoint.command == id);
        let answers = outputs
            .flat_map(|(checkpoint, memory)| answers(&case, &run, checkpoint.buffer, memory));
        commands
            .extend(answers.map(|one| Arc::new(Command { action: Action::Expect(one), line: 0 })));
    }

    case.commands = (0..).map(CommandId).zip(commands).collect();
    Ok(case)
}

fn answers(case: &Case, run: &Run, buffer: BufferId, memory: &Memory) -> Vec<Expectation> {
    let units = Units::of(case, run, buffer);
    let plan = run.usage.images.get(&buffer);

    let is_picture = |format: &&TexelFormat| {
        format.channels.iter().all(|channel| {
            matches!(
                (channel.role, channel.numeric),
                (Role::Color(_), Numeric::Unorm | Numeric::Srgb)
            )
        })
    };
    let flat = plan.filter(|plan| plan.shape.layers == 1 && plan.shape.extent[2] == 1);

    match (flat.and_then(|plan| describe(plan.format)).filter(is_picture), units.size) {
        (Some(format), Some(size)) => pixels(buffer, memory, format, size),
        _ => {
            let texel = plan.and_then(|plan| Layout::of_tight_texel(plan.format));
            values(buffer, memory, &units, texel)
        }
    }
}

/// One for each rectangle of one colour.
fn pixels(
    buffer: BufferId,
    memory: &Memory,
    format: &TexelFormat,
    [width, height]: [usize; 2],
) -> Vec<Expectation> {
    let mut rectangles: Vec<([u32; 4], [[f64; 2]; 4])> = Vec::new();
    let mut above = Vec::new();

    for y in 0..height {
        let row: Vec<_> =
            (0..width).map(|x| color_at(memory, format, (y * width + x) * format.size)).collect();
        let (mut x, mut current) = (0, Vec::new());
        let mut candidates = above.iter().copied().peekable();

        for stretch in row.chunk_by(|one, other| one == other) {
            let length = stretch.len() as u32;
            while candidates.next_if(|&index: &usize| rectangles[index].0[0] < x).is_some() {}

            let is_continued = |&index: &usize| {
                let ([start, _, width, _], color) = rectangles[index];
                (start, width, color) == (x, length, stretch[0])
            };
            let index = candidates.next_if(is_continued).unwrap_or_else(|| {
                rectangles.push(([x, y as u32, length, 0], stretch[0]));
                rectangles.len() - 1
            });

            rectangles[index].0[3] += 1;
            current.push(index);
            x += length;
        }
        above = current;
    }

    let has_usual_levels =
        format.channels.iter().all(|one| (one.numeric, one.bits) == (Numeric::Unorm, 8));
    let expectation = |(rect, color): ([u32; 4], [[f64; 2]; 4])| {
        let is_exact = has_usual_levels && color.iter().all(|[low, high]| low == high);
        let tolerance = |[low, high]: [f64; 2]| match high - low {
            1.0 => 1.0,
            spread => spread / 2.0 + MARGIN,
        };
        let middle =
            |[low, high]: [f64; 2]| if high - low == 1.0 { 0.0 } else { low.midpoint(high) };

        let tolerances = color.map(|ends| Tolerance::Absolute(Number::real(tolerance(ends))));
        Expectation::Pixels {
            buffer,
            rect,
            channels: color.map(|ends| Number::real(middle(ends))).into(),
            tolerances: if is_exact { Vec::new() } else { tolerances.into() },
        }
    };

    let is_known =
        |(_, color): &(_, [[f64; 2]; 4])| color.iter().any(|[low, high]| high - low < 1.0);
    rectangles.into_iter().filter(is_known).map(expectation).collect()
}

/// The ends of each channel.
fn color_at(memory: &Memory, format: &TexelFormat, offset: usize) -> [[f64; 2]; 4] {
    let [low, high] =
        [memory.lowest(), memory.highest()].map(|end| format.color(&end[offset..][..format.size]));
    let mut color: [_; 4] = std::array::from_fn(|index| {
        let absent = f64::from(index == 3);
        [low[index].unwrap_or(absent), high[index].unwrap_or(absent)]
    });

    for channel in &format.channels {
        let flaw =
            memory.flaw_in(offset + channel.first_bit / 8, usize::from(channel.bits).div_ceil(8));
        if let (Role::Color(index), Some(_)) = (channel.role, flaw) {
            color[index] = [0.0, 1.0];
        }
    }

    color
}

/// One for each run of exact values, and one for each range.
fn values(
    buffer: BufferId,
    memory: &Memory,
    units: &Units,
    texel: Option<Layout>,
) -> Vec<Expectation> {
    let mut all = Vec::new();
    let mut end_of_last = None;

    for unit in units.within(memory) {
        let Some((scalar, new, radius)) = centre_and_radius(memory, unit, texel.as_ref()) else {
            continue;
        };
        let wanted = scalar.map(|scalar| DataType::vector(scalar, 1));
        let tolerance = (radius > 0.0).then(|| Tolerance::Absolute(Number::real(radius)));
        let equal = Relation::Equal(Vec::from_iter(tolerance));

        match all.last_mut().filter(|_| end_of_last == Some(unit.offset)) {
            Some(Expectation::Values { read_as, relation, values, .. })
                if *read_as == wanted && *relation == equal =>
            {
                values.extend(new);
            }
            _ => all.push(Expectation::Values {
                buffer,
                offset: unit.offset as u64,
                read_as: wanted,
                relation: equal,
                values: new,
            }),
        }
        end_of_last = Some(unit.offset + unit.size);
    }

    all
}

/// With the scalar to read it as, unless it is a texel. `None` if any value is right.
fn centre_and_radius(
    memory: &Memory,
    unit: Unit,
    texel: Option<&Layout>,
) -> Option<(Option<Scalar>, Vec<Number>, f64)> {
    let field = |offset, scalar| crate::case::data::Field { offset: unit.offset + offset, scalar };

    // No script can spell an infinity or a NaN.
    let is_finite =
        |scalar| ends(memory, field(0, scalar)).is_none_or(|[low, _]| low.to_f64().is_finite());
    let scalar = unit
        .scalar
        .map(|own| if is_finite(own) { own } else { Scalar::Unsigned { bits: own.bits() } });

    let of_texel =
        texel.into_iter().flat_map(|texel| &texel.fields).map(|one| field(one.offset, one.scalar));
    let (mut centres, mut radius) = (Vec::new(), 0_f64);

    for field in of_texel.chain(scalar.map(|scalar| field(0, scalar))) {
        let [low, high] = ends(memory, field)?;
        let middle = Number::real(low.to_f64().midpoint(high.to_f64()));
        let centre =
            if low == high { low } else { field.scalar.value_of(field.scalar.bits_of(middle)) };

        radius = radius.max(high.to_f64() - centre.to_f64()).max(centre.to_f64() - low.to_f64());
        centres.push(centre);
    }

    centres.iter().all(|centre| centre.to_f64().is_finite()).then_some((scalar, centres, radius))
}
