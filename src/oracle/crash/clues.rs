//! Evidence that some lines of a signature are no part of the crash.

use super::line::Line;
use super::message::{MOST_LINES, is_diagnostic};
use crate::search::Clue;

/// A run that printed some of the signature's lines and was not the crash.
#[derive(Clone, Copy)]
pub struct NearMiss {
    /// A bit for each line.
    printed: u64,
    /// Otherwise it ended as the crash does, and said nothing new.
    has_succeeded: bool,
}

impl NearMiss {
    pub fn new(signature: &[Line], output: &[Line], has_succeeded: bool) -> Option<Self> {
        let is_printed = |(_, line): &(usize, &Line)| line.is_among(output);
        let printed =
            signature.iter().enumerate().filter(is_printed).map(|(index, _)| 1 << index).sum();
        (printed != 0).then_some(Self { printed, has_succeeded })
    }

    fn has(self, line: usize) -> bool {
        self.printed >> line & 1 == 1
    }
}

impl From<NearMiss> for Clue {
    fn from(miss: NearMiss) -> Self {
        Self(miss.printed | u64::from(miss.has_succeeded) << MOST_LINES)
    }
}

impl From<Clue> for NearMiss {
    fn from(Clue(bits): Clue) -> Self {
        Self { printed: bits & ((1 << MOST_LINES) - 1), has_succeeded: bits >> MOST_LINES != 0 }
    }
}

/// For each line, whether the clues show that the crash does not need it. One always stays.
pub fn needless(lines: &[Line], clues: &[Clue]) -> Vec<bool> {
    let (successes, failures): (Vec<_>, Vec<_>) =
        clues.iter().map(|&clue| NearMiss::from(clue)).partition(|miss| miss.has_succeeded);

    let is_harmless = |line: usize| successes.iter().any(|run| run.has(line));
    let fails_without = |present: usize, absent: usize| {
        failures.iter().any(|run| run.has(present) && !run.has(absent))
    };
    // Of two errors that each come alone too, the later cannot be merely harmless.
    let is_another_error = |line: usize| {
        let mut later =
            (line + 1..lines.len()).filter(|&l| is_diagnostic(&lines[l]) && !is_harmless(l));
        later.any(|other| fails_without(line, other) && fails_without(other, line))
    };

    let needless: Vec<_> =
        (0..lines.len()).map(|line| is_harmless(line) || is_another_error(line)).collect();
    if needless.contains(&false) { needless } else { vec![false; lines.len()] }
}

#[cfg(test)]
mod tests {
    use super::super::mask::Vocabulary;
    use super::*;

    fn needless_given(runs: &[(u64, bool)]) -> Vec<bool> {
        let lines = ["error: slow", "error: no divider", "failed"]
            .map(|raw| Line::new(raw, &Vocabulary::new([])));
        let clue = |&(printed, has_succeeded)| NearMiss { printed, has_succeeded }.into();
        needless(&lines, &runs.iter().map(clue).collect::<Vec<_>>())
    }

    #[test]
    fn a_line_of_a_run_that_succeeds_is_harmless_unless_all_are() {
        assert_eq!(needless_given(&[(0b001, true)]), [true, false, false]);
        assert_eq!(needless_given(&[(0b111, true)]), [false; 3]);
    }

    #[test]
    fn a_cause_stays_although_the_trailer_comes_without_it() {
        assert_eq!(needless_given(&[(0b100, false), (0b101, false)]), [false; 3]);
    }

    #[test]
    fn of_two_independent_errors_the_later_stays() {
        assert_eq!(needless_given(&[(0b101, false), (0b110, false)]), [true, false, false]);
    }
}
