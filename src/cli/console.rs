//! Everything that the user is told. A closed terminal or pipe never ends a reduction.

use std::fmt::Display;
use std::io::{self, Write};
use std::time::Duration;

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};

#[derive(Clone, Copy, Debug, Args)]
pub struct Verbosity {
    /// Print only warnings and errors
    #[arg(short, long, conflicts_with = "verbose")]
    quiet: bool,

    /// Print a line for every test
    #[arg(short, long)]
    verbose: bool,
}

/// Standard error, with a live last line on a terminal.
#[derive(Clone)]
pub struct Console {
    verbosity: Verbosity,
    live: ProgressBar,
}

impl Console {
    pub fn new(verbosity: Verbosity) -> Self {
        let live = if verbosity.quiet { ProgressBar::hidden() } else { ProgressBar::new_spinner() };
        let style = ProgressStyle::with_template("{spinner} {elapsed_precise} {wide_msg}");
        live.set_style(style.expect("the template is fixed"));
        if !live.is_hidden() {
            live.enable_steady_tick(Duration::from_millis(100));
        }
        Self { verbosity, live }
    }

    pub fn is_live(&self) -> bool {
        !self.live.is_hidden()
    }

    pub fn is_quiet(&self) -> bool {
        self.verbosity.quiet
    }

    pub fn is_verbose(&self) -> bool {
        self.verbosity.verbose
    }

    /// Replaces the live line, if there is one.
    pub fn status(&self, text: impl Display) {
        if self.is_live() {
            self.live.set_message(printable(text));
        }
    }

    pub fn end_status(&self) {
        self.live.finish_and_clear();
    }

    pub fn say(&self, text: impl Display) {
        if !self.is_quiet() {
            self.insist(text);
        }
    }

    pub fn detail(&self, text: impl Display) {
        if self.is_verbose() {
            self.insist(text);
        }
    }

    pub fn warn(&self, text: impl Display) {
        self.insist(format_args!("warning: {text}"));
    }

    /// Printed even with `--quiet`.
    pub fn insist(&self, text: impl Display) {
        self.live.suspend(|| write_line(text));
    }
}

pub fn error(text: impl Display) {
    write_line(format_args!("error: {text}"));
}

pub fn warning(text: impl Display) {
    write_line(format_args!("warning: {text}"));
}

pub fn note(text: impl Display) {
    write_line(format_args!("note: {text}"));
}

/// Writes a command's product to standard output. A reader such as `head` may leave early.
pub fn print(bytes: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

/// File names, strings in modules and tools' output must not steer the terminal.
pub fn printable(text: impl Display) -> String {
    let is_unsafe = |c: char| c.is_control() && c != '\n' && c != '\t';
    text.to_string().replace("\r\n", "\n").replace(is_unsafe, "\u{fffd}")
}

/// Such as `1 test` or `2 tests`.
pub fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// Such as `0.25 s` or `2h 5m 10s`.
pub fn spell_time(time: Duration) -> String {
    match time.as_secs() {
        0..100 => format!("{} s", (time.as_secs_f64() * 100.0).round() / 100.0),
        seconds => humantime::format_duration(Duration::from_secs(seconds)).to_string(),
    }
}

/// A tool's message, set off below one of ours.
pub fn indented(text: &str) -> String {
    text.lines().map(|line| format!("\n    {line}")).collect()
}

fn write_line(text: impl Display) {
    let _ = io::stderr().write_all((printable(text) + "\n").as_bytes());
}
