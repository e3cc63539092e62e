//! Where what a driver or a compiler gave lies outside what is right.

use std::collections::BTreeMap;

use reducer_passes::interpret::{Memory, Reason};

use super::run::Run;
use super::units::{Unit, Units};
use crate::case::Case;
use crate::case::outputs::{Checkpoint, Names};

const MOST_LISTED: usize = 8;

#[derive(Debug, Default)]
pub struct WrongValues {
    pub count: usize,
    /// `NAME[PLACE]: expected VALUE, got VALUE`, for the first few that are not alike.
    pub first: Vec<String>,
}

pub fn wrong_values(
    case: &Case,
    right: &Run,
    got: &BTreeMap<Checkpoint, Memory>,
    names: &Names,
) -> WrongValues {
    let mut wrong = WrongValues::default();

    for (checkpoint, expected) in &right.outputs {
        let Some(got) = got.get(checkpoint).filter(|got| got.size() == expected.size()) else {
            continue;
        };
        let nearest = expected.nearest_pair(got);
        let units = Units::of(case, right, checkpoint.buffer);

        let is_left_unwritten = |offset| {
            got.flaw_in(offset, 1).is_some_and(|flaw| flaw.reason == Reason::NoOutput)
                && expected.flaw_in(offset, 1).is_none()
        };
        let is_wrong = |unit: &Unit| {
            (unit.offset..unit.offset + unit.size)
                .any(|offset| nearest[0][offset] != nearest[1][offset] || is_left_unwritten(offset))
        };

        let line = case.commands[&checkpoint.command].line;
        let has_others = right.outputs.keys().any(|other| other.command != checkpoint.command);
        let when =
            if has_others && line > 0 { format!(" after line {line}") } else { String::new() };

        let mut last = None;
        for unit in units.within(expected).filter(is_wrong) {
            wrong.count += 1;
            if wrong.first.len() == MOST_LISTED {
                continue;
            }

            let values @ [expected, got] = &[expected, got].map(|memory| units.spell(memory, unit));
            if last.as_ref() != Some(values) {
                let (name, place) = (names.of(case, checkpoint.buffer), units.place(unit));
                wrong.first.push(format!("{name}{place}{when}: expected {expected}, got {got}"));
                last = Some(values.clone());
            }
        }
    }

    wrong
}
