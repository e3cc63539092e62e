//! The values in buffers and commands.

use std::ops::Range;
use std::sync::Arc;

use reducer_passes::anonymise::{Remnant, is_plain_integer, is_plain_real};
use reducer_passes::reflect;

use super::super::opportunity::{CaseOpportunity, Effect};
use super::super::references::all_commands;
use crate::case::data::{Field, Layout, little_endian};
use crate::case::{
    AccelerationContents, Action, Buffer, BufferId, Case, Expectation, Float, Number, given,
};

/// Makes a buffer's unusual values one: all of them, or half. `zero-data` has tried zero.
pub fn find(case: &Case) -> Vec<CaseOpportunity> {
    let mut all = Vec::new();
    for (&id, buffer) in &case.buffers {
        let mut places = unusual_values(buffer).map(|(index, _)| index);
        let Some(first) = places.next() else { continue };
        let end = places.last().unwrap_or(first) + 1;

        let middle = (first + end) / 2;
        all.push(to_ones(id, first..end));
        if first < middle {
            all.extend([to_ones(id, middle..end), to_ones(id, first..middle)]);
        }
    }
    all
}

fn to_ones(id: BufferId, places: Range<usize>) -> CaseOpportunity {
    CaseOpportunity::new((id, places.clone()), Effect::OtherInputs, move |case| {
        let Some(buffer) = case.buffers.get_mut(&id).map(Arc::make_mut) else { return };
        let Some(layout) = Layout::of(buffer.element) else { return };
        let unusual: Vec<_> = unusual_values(buffer)
            .map(|(index, _)| index)
            .filter(|index| places.contains(index))
            .collect();

        let contents = Arc::make_mut(&mut buffer.contents);
        for Field { offset, scalar } in unusual.into_iter().map(|index| layout.field(index)) {
            contents[offset..][..scalar.size()].copy_from_slice(&scalar.encode(Number::Integer(1)));
        }
    })
}

/// Each with its index.
fn unusual_values(buffer: &Buffer) -> impl Iterator<Item = (usize, Number)> {
    let layout = Layout::of(buffer.element);
    let values = (0..).map_while(move |index| layout.as_ref()?.value(&buffer.contents, index));
    values.enumerate().filter(|&(_, value)| !is_plain(value))
}

fn is_plain(value: Number) -> bool {
    match value {
        // Untyped words may hold floats.
        Number::Integer(integer) => {
            let as_float = u32::try_from(integer).map(f32::from_bits);
            is_plain_integer(integer)
                || as_float.is_ok_and(|float| float.is_normal() && is_plain_real(float.into()))
        }
        Number::Real(_) => is_plain_real(value.to_f64()),
    }
}

pub fn remnants(case: &Case) -> Vec<Remnant> {
    let mut all = Vec::new();
    let mut add = |kind, values: &mut dyn Iterator<Item = Number>| {
        all.extend(
            spelled(values.filter(|&value| !is_plain(value))).map(|text| Remnant { kind, text }),
        );
    };
    let words = |bytes: &[u8]| {
        Vec::from_iter(bytes.chunks(4).map(|word| Number::Integer(little_endian(word).into())))
    };
    let reals =
        |floats: &[Float]| Vec::from_iter(floats.iter().map(|float| Number::real(float.0.into())));

    for buffer in case.buffers.values() {
        match Layout::of(buffer.element) {
            Some(_) => add("data", &mut unusual_values(buffer).map(|(_, value)| value)),
            None => add("data", &mut words(&buffer.contents).into_iter()),
        }
    }
    // What no module declares any more is in no file of the result.
    let slots = given::lacking(&Case { data: Default::default(), ..case.clone() });
    for (_, given) in case.data.iter().filter(|(slot, _)| slots.contains(slot)) {
        add("data that was given, as words", &mut words(&given.bytes).into_iter());
    }
    let declared: Vec<_> =
        case.modules().flat_map(reflect::spec_constants).map(|constant| constant.spec_id).collect();
    let specialised = case.specialization.iter().filter(|(id, _)| declared.contains(id));

    let stages = case.pipelines.values().flat_map(|pipeline| &pipeline.stages);
    let values =
        stages.flat_map(|stage| stage.specialization.values()).flat_map(|bytes| words(bytes));
    add("specialisation values", &mut values.chain(specialised.map(|(_, &value)| value)));

    for command in all_commands(case) {
        match &command.action {
            Action::Write { bytes, .. } => add("data", &mut words(bytes).into_iter()),
            Action::Clear { color, .. } => add("clear colour", &mut reals(color).into_iter()),
            Action::Expect(
                Expectation::Values { values, .. } | Expectation::Pixels { channels: values, .. },
            ) => {
                add("expected values", &mut values.iter().copied());
            }
            _ => {}
        }
    }

    for scene in case.acceleration_structures.values() {
        let coordinates: Vec<_> = match &scene.contents {
            AccelerationContents::Geometries(all) => {
                all.iter().flat_map(|one| reals(&one.coordinates)).collect()
            }
            AccelerationContents::Instances(all) => {
                all.iter().flat_map(|one| reals(&one.transform)).collect()
            }
        };
        add("geometry", &mut coordinates.into_iter());
    }
    all
}

fn spelled(mut values: impl Iterator<Item = Number>) -> Option<String> {
    const MOST: usize = 8;

    let first: Vec<_> = values.by_ref().take(MOST).map(|value| value.to_string()).collect();
    let more =
        Some(values.count()).filter(|&count| count > 0).map(|count| format!(" and {count} more"));
    (!first.is_empty()).then(|| first.join(" ") + &more.unwrap_or_default())
}
