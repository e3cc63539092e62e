//! All that is known of one failure, of which the signature is the part that candidates must share.

use serde::{Deserialize, Serialize};

use super::debugger::Shortcut;
use super::line::{Line, Names};
use super::message::{Message, is_diagnostic};
use super::printed_stacks::Splitter;
use super::signature::Signature;
use super::stack::Stack;
use crate::sys::process::Finished;

/// What one run printed.
pub(super) struct Output {
    pub message: Message,
    pub stacks: Vec<Stack>,
}

impl Output {
    pub fn of(run: &Finished, module: &[u8], harmless: &[Line]) -> Self {
        let texts = [&run.stdout, &run.stderr].map(|stream| stream.text());
        let texts =
            texts.each_ref().map(|text| console::strip_ansi_codes(text).replace('\r', "\n"));

        let mut splitter = Splitter::default();
        let [stdout, stderr] = texts.each_ref().map(|text| splitter.split(text));
        let stacks = splitter.stacks();

        let message =
            Message::read([&stdout, &stderr], &Names::of(module), harmless, !stacks.is_empty());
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
    /// The lines that may be the cause, whether or not the signature has them.
    pub(super) telling: Vec<Line>,
    /// Every line of the output.
    pub(super) printed: Vec<Line>,
    /// What the tool prints for a module that it accepts.
    pub(super) harmless: Vec<Line>,
    /// Some line reads differently each time.
    pub(super) is_volatile: bool,
    /// A quicker way to the same stack.
    pub(super) shortcut: Option<Shortcut>,
}

impl Failure {
    /// Whether a run's message starts or ends with something that the input's did not say.
    ///
    /// In between, a new line is more likely to follow from the same cause than to be another.
    pub(super) fn is_contradicted_by(&self, message: &Message, signature: &Signature) -> bool {
        let lines = self.relevant.filter(&message.telling);
        let opening = lines.iter().take_while(|line| !line.is_among(&signature.lines));
        let mut ends = opening.chain(lines.last());
        !self.is_volatile && ends.any(|line| !line.is_among(&self.printed))
    }

    /// How the result's failure differs from this one, in ways that nothing accounts for.
    pub(super) fn differences(&self, result: &Self, signature: &Signature) -> Vec<String> {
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
        let gone = self.telling.iter().filter(is_gone);
        differences.extend(gone.map(|line| format!("only the input prints: {line}")));

        let new = result.telling.iter().filter(|line| !line.is_among(&self.printed));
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

fn spell(frames: &[String]) -> String {
    const MOST: usize = 6;

    match frames.len() {
        0 => "nothing".into(),
        1..=MOST => frames.join(" < "),
        _ => frames[..MOST].join(" < ") + " < ...",
    }
}
