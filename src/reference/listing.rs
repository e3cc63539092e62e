//! What a run has changed, as lines of text.

use std::collections::BTreeSet;

use reducer_passes::interpret::Memory;

use super::run::Run;
use super::units::{Unit, Units};
use crate::case::Case;
use crate::case::outputs::Names;

/// A picture with more stretches of one colour is better looked at.
const MOST_STRETCHES: usize = 256;

/// `NAME[PLACE]=VALUE` for each number that has changed, and for each stretch of equal texels.
pub fn listing(case: &Case, run: &Run, names: &Names) -> Vec<String> {
    let mut lines = Vec::new();

    for id in BTreeSet::from_iter(run.outputs.keys().map(|checkpoint| checkpoint.buffer)) {
        let Some(memory) = run.last(id) else { continue };
        let (buffer, units, name) =
            (&case.buffers[&id], Units::of(case, run, id), names.of(case, id));

        if let Some([width, height]) = units.size {
            let stretches = stretches(&units, memory);
            if stretches.len() > MOST_STRETCHES {
                lines.push(format!("{name}={width}x{height} texels, too varied to list"));
                continue;
            }

            lines.extend(stretches.into_iter().map(|(first, value, count)| {
                let repeats = if count > 1 { format!(" x{count}") } else { String::new() };
                format!("{name}{}={value}{repeats}", units.place(first))
            }));
            continue;
        }

        let is_address = |unit: &Unit| {
            let before = buffer.addresses.range(..=unit.offset as u64).next_back();
            before.is_some_and(|(&start, _)| unit.offset as u64 - start < 8)
        };
        let has_changed = |unit: &Unit| {
            let bytes = unit.offset..unit.offset + unit.size;
            let differs = |end: &[u8]| end.get(bytes.clone()) != buffer.contents.get(bytes.clone());

            differs(memory.lowest())
                || differs(memory.highest())
                || memory.flaw_in(unit.offset, unit.size).is_some()
        };

        let changed = units.within(memory).filter(|unit| has_changed(unit) && !is_address(unit));
        lines.extend(
            changed
                .map(|unit| format!("{name}{}={}", units.place(unit), units.spell(memory, unit))),
        );
    }

    lines
}

/// Each with its first texel, its value and its length. It stops at one more than the most.
fn stretches(units: &Units, memory: &Memory) -> Vec<(Unit, String, usize)> {
    let mut stretches: Vec<(Unit, String, usize)> = Vec::new();

    for unit in units.within(memory) {
        let value = units.spell(memory, unit);
        match stretches.last_mut() {
            Some((_, last, count)) if *last == value => *count += 1,
            _ => stretches.push((unit, value, 1)),
        }

        if stretches.len() > MOST_STRETCHES {
            break;
        }
    }

    stretches
}
