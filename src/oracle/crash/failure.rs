//! All that is known of one failure, of which the signature is the part that candidates must share.

use serde::{Deserialize, Serialize};

use super::debugger::Shortcut;
use super::line::Line;
use super::mask::Vocabulary;
use super::message::{Background, Message, is_diagnostic};
use super::printed_stacks::TraceSplitter;
use super::signature::Signature;
use super::stack::Stack;
use crate::case::Case;
use crate::sys::process::Finished;

/// What one run printed.
pub(super) struct Output {
    pub message: Message,
    pub stacks: Vec<Stack>,
}

impl Output {
    pub fn of(run: &Finished, case: &Case, background: &Background) -> Self {
        let texts = [&run.stdout, &run.stderr].map(|stream| stream.text());
        let texts =
            texts.each_ref().map(|text| console::strip_ansi_codes(text).replace('\r', "\n"));

        let mut splitter = TraceSplitter::default();
        let [stdout, stderr] = texts.each_ref().map(|text| splitter.split(text));
        let stacks = splitter.stacks();

        let message = Message::read(
            [&stdout, &stderr],
            &Vocabulary::of(case),
            background,
            !stacks.is_empty(),
        );
        Self { message, stacks }
    }
}

/// Which of a run's lines say anything about its failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Relevant {
    /// The stack, a limit or the user's pattern says it all.
    Nothing,
    /// The program was struck down, so its last words were only chatter.
    Diagnostics,
    Everything,
}

impl Relevant {
    pub fn filter(self, lines: &[Line]) -> Vec<Line> {
        let counts = |line: &&Line| {
            self == Self::Everything || self == Self::Diagnostics && is_diagnostic(line)
        };
        lines.iter().filter(counts).cloned().collect()
    }
}

/// Stored in a journal.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub signature: Signature,
    /// Every frame of the tool's own code, innermost first.
    pub stack: Vec<String>,
    /// Why other bugs may pass for this one.
    pub caveat: Option<String>,

    pub(super) relevant: Relevant,
    /// The lines that are likeliest to be the cause, whether or not the signature has them.
    pub(super) telling: Vec<Line>,
    /// Those, and all others that nothing accounts for.
    pub(super) unexplained: Vec<Line>,
    /// Every line of the output.
    pub(super) printed: Vec<Line>,
    pub(super) background: Background,
    /// Some line reads differently each time, or the output was too long. So a line that is not
    /// among `printed` need not be new.
    pub(super) is_open_ended: bool,
    /// A quicker way to the same stack.
    pub(super) shortcut: Option<Shortcut>,
}

impl Failure {
    /// Takes the lines of a reading of the output.
    pub(super) fn set_message(&mut self, message: Message) {
        self.telling = message.telling;
        self.unexplained = message.unexplained;
        self.printed = message.all;
        self.background.listings = message.listings;
        self.is_open_ended = message.is_partial;
    }

    /// Whether a run says something that the input's did not, which may be the cause of another bug.
    ///
    /// A further error amid the known ones is more likely to follow from the same cause.
    pub(super) fn is_contradicted_by(&self, message: &Message, signature: &Signature) -> bool {
        let lines = self.relevant.filter(&message.unexplained);
        let first_known =
            lines.iter().position(|line| line.is_among(&signature.lines)).unwrap_or(lines.len());
        let is_follow_up =
            |at: usize| at > first_known && at + 1 < lines.len() && is_diagnostic(&lines[at]);

        let mut others = (0..lines.len()).filter(|&at| !is_follow_up(at));
        !self.is_open_ended && others.any(|at| !lines[at].is_among(&self.printed))
    }

    /// How the result's failure differs from this one, in ways that nothing accounts for.
    pub(super) fn differences(&self, result: &Self, signature: &Signature) -> Vec<String> {
        const MOST_LISTED: usize = 10;

        let mut differences = Vec::new();
        if result.signature.end != self.signature.end {
            differences.push(format!(
                "it ends with {}, and the input with {}",
                result.signature.end, self.signature.end
            ));
        }

        let is_gone = |line: &&Line| {
            !line.is_among(&result.printed) && !line.is_among(&signature.dropped_lines)
        };
        let gone = self.unexplained.iter().filter(is_gone).take(MOST_LISTED);
        differences.extend(gone.map(|line| format!("{ONLY_INPUT}: {line}")));

        let new = result
            .unexplained
            .iter()
            .filter(|line| !line.is_among(&self.printed))
            .take(MOST_LISTED);
        differences.extend(new.map(|line| format!("only the result prints: {line}")));

        if self.stack != result.stack && !self.stack.is_empty() {
            let shared = self.stack.iter().zip(&result.stack).take_while(|(a, b)| a == b).count();
            let after = if shared == 0 {
                String::new()
            } else {
                format!(" below {}", self.stack[shared - 1])
            };
            differences.push(format!("the input's stack{after}: {}", spell(&self.stack[shared..])));
            differences
                .push(format!("the result's stack{after}: {}", spell(&result.stack[shared..])));
        }
        differences
    }
}

const ONLY_INPUT: &str = "only the input prints";

/// For a report that is anonymised: a line about the input may quote any of it.
pub fn withhold_input_lines(differences: &mut Vec<String>) {
    for difference in differences.iter_mut().filter(|text| text.starts_with(ONLY_INPUT)) {
        *difference = format!("{ONLY_INPUT} some lines, which are withheld");
    }
    differences.dedup();
}

fn spell(frames: &[String]) -> String {
    const MOST: usize = 6;

    match frames.len() {
        0 => "nothing".into(),
        1..=MOST => frames.join(" < "),
        _ => frames[..MOST].join(" < ") + " < ...",
    }
}
