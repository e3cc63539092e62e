//! The figures of one run. Serialised, they are the file that `--report` writes.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::case::Case;
use crate::oracle::crash::{OtherBug, withhold_input_lines};
use crate::scrubber::Scrubber;
use crate::search::{Ending, Sample, Statistics};

/// Changes when a field goes or changes its meaning, and not when one is added.
const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    format_version: u32,
    pub input: String,
    pub output: String,
    /// The test.
    pub command: String,
    /// Our own command line.
    pub arguments: Vec<String>,
    /// The `--spec`, `--data` and `--subgroup-size` that modules need as they are now.
    pub flags: Vec<String>,
    pub signature: Option<String>,
    /// How the result's failure differs from the input's, beyond the signature.
    pub differences: Vec<String>,
    /// Of the result's failure, innermost first.
    pub stack: Vec<String>,
    /// For `--wrong-code`: the result's first wrong values, each as expected and as got.
    pub wrong_values: Vec<String>,
    /// For `--wrong-code`: a PNG file of the right picture beside the wrong one.
    pub picture: Option<String>,
    /// What kept candidates defined: `interpreter` or `static-rules`.
    pub kept_defined_by: Option<&'static str>,
    /// For `--vulkan`: the device, the driver, and the features that the result enables.
    pub driver: Option<serde_json::Value>,
    /// For `--vulkan`: a file that shows the bug without spv-reduce.
    pub reproducer: Option<String>,
    pub tool_versions: BTreeMap<&'static str, String>,
    pub rules: String,
    pub ending: Conclusion,
    pub before: Size,
    pub after: Size,
    pub pipelines: PipelineCounts,
    pub steps: u64,
    pub tests: u64,
    /// The verdicts that `--resume` took from the journal.
    pub recalled: u64,
    pub timeouts: u64,
    pub seconds: f64,
    pub flaky: bool,
    pub rechecks: Rechecks,
    pub passes: Vec<PassFigures>,
    /// For `--anonymise`, once that is done: what a person could still recognise in the result.
    pub recognisable: Option<Vec<String>>,
    /// For `--other-bugs`.
    pub other_bugs: Vec<OtherBug>,
}

/// The better first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Conclusion {
    #[default]
    Minimal,
    Inconclusive,
    Flaky,
    TargetSize,
    StepLimit,
    TimeLimit,
    Signal,
    Error,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    pub instructions: usize,
    pub bytes: usize,
}

/// Modules on their own have none.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct PipelineCounts {
    pub before: usize,
    pub after: usize,
}

/// Runs of the test on the result, after it was accepted.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Rechecks {
    pub reproduced: u32,
    pub runs: u32,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct PassFigures {
    pub name: &'static str,
    pub tests: u64,
    pub gains: u64,
    pub instructions_removed: u64,
}

impl Report {
    pub fn new() -> Self {
        let tool_versions = [("spv-reduce", env!("CARGO_PKG_VERSION").into())].into();
        Self { format_version: FORMAT_VERSION, tool_versions, ..Self::default() }
    }

    /// Counts one search in. An archive takes one to find the pipeline, and another to reduce it.
    pub fn add(&mut self, statistics: &Statistics) {
        self.steps += statistics.steps;
        self.tests += statistics.tests;
        self.recalled += statistics.recalled;
        self.timeouts += statistics.timeouts;
        for pass in &statistics.passes {
            let known = self.passes.iter().position(|figures| figures.name == pass.name);
            let index = known.unwrap_or_else(|| {
                self.passes.push(PassFigures { name: pass.name, ..PassFigures::default() });
                self.passes.len() - 1
            });
            let figures = &mut self.passes[index];
            figures.tests += pass.tests;
            figures.gains += pass.gains;
            figures.instructions_removed += pass.instructions_removed;
        }
    }

    /// Without any path, any name of the inputs, the user or the host, and the values of our flags.
    pub fn anonymised(mut self, inputs: &[PathBuf], outputs: &[&Path]) -> Self {
        let scrubber = Scrubber::new();
        let name = |path: &Path| scrubber.file_name(path, inputs);
        self.input = Vec::from_iter(inputs.iter().map(|path| name(path))).join(" ");
        self.output = Vec::from_iter(outputs.iter().map(|path| name(path))).join(" ");
        for file in self.picture.iter_mut().chain(&mut self.reproducer) {
            *file = name(file.as_ref());
        }

        let ours = self
            .arguments
            .iter()
            .take_while(|word| *word != "--")
            .filter(|word| word.starts_with("--"));
        self.arguments =
            ours.filter_map(|flag| flag.split(['=', ' ']).next()).map(String::from).collect();
        self.other_bugs.clear();

        withhold_input_lines(&mut self.differences);
        self.recognisable.iter_mut().flatten().for_each(|line| scrubber.scrub_remnant(line));
        let lists =
            [&mut self.differences, &mut self.stack, &mut self.wrong_values, &mut self.flags];
        let texts = lists.into_iter().flatten();
        for text in texts.chain(&mut self.signature).chain([&mut self.command]) {
            *text = scrubber.scrub(text);
        }
        self
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("all keys are strings") + "\n"
    }
}

impl Conclusion {
    /// The passes had more to try.
    pub fn is_cut_short(self) -> bool {
        self >= Self::TargetSize
    }
}

impl From<Sample> for Rechecks {
    fn from(sample: Sample) -> Self {
        Self { reproduced: sample.hits, runs: sample.runs }
    }
}

impl From<Ending> for Conclusion {
    fn from(ending: Ending) -> Self {
        match ending {
            Ending::Minimal => Self::Minimal,
            Ending::Flaky => Self::Flaky,
            Ending::Inconclusive => Self::Inconclusive,
            Ending::TargetSize => Self::TargetSize,
            Ending::StepLimit => Self::StepLimit,
            Ending::TimeLimit => Self::TimeLimit,
            Ending::Stopped => Self::Signal,
        }
    }
}

impl Size {
    /// Of its modules. Pipelines that have not been read count for nothing.
    pub fn of(case: &Case) -> Self {
        let bytes = case.modules().map(|module| module.byte_count()).sum();
        Self { instructions: case.instruction_count(), bytes }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} instructions, {} bytes", self.instructions, self.bytes)
    }
}
