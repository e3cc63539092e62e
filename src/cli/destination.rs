//! The files that a reduction leaves: OUT, and the original, flaky module and history around it.

use std::fs;
use std::path::{Path, PathBuf};

use reducer_passes::ir::Module;

use super::args::ReduceArgs;
use crate::files::{self, WriteError, write_atomically};
use crate::formats::{Format, Input};
use crate::search::Failure;

pub struct Destination {
    pub path: PathBuf,
    format: Format,
    replaces_input: bool,
    /// What a pipe or device will get at the end, since it cannot take back an earlier result.
    held_back: Option<Vec<u8>>,
    holds_result: bool,
    history: Option<History>,
}

struct History {
    folder: PathBuf,
    next: u64,
}

impl Destination {
    /// Fails now for whatever could not be written later. OUT is not touched yet.
    pub fn check(args: &ReduceArgs, input_path: &Path, input: &Input) -> Result<Self, Failure> {
        let path =
            args.output.clone().unwrap_or_else(|| sibling(input_path, "reduced", input.format));
        let replaces_input = files::is_same_file(&path, input_path);
        let format = Format::named_by(&path).unwrap_or(input.format);
        files::check_writable(&path)?;
        if format != Format::Amber && input.later_modules().next().is_some() {
            let remedy = "give OUT the extension .amber, or pick one with --shader";
            return Err(format!("{} cannot hold several shaders; {remedy}", path.display()).into());
        }
        let destination = Self {
            path,
            format,
            replaces_input,
            held_back: None,
            holds_result: false,
            history: None,
        };
        destination.encode(input, &input.module, format)?;
        if let Some(report) = &args.report {
            let taken =
                [input_path, &destination.path].map(|other| files::is_same_file(report, other));
            if taken.contains(&true) && !files::is_stream(report) {
                return Err("--report names the input or OUT; give it a file of its own".into());
            }
            files::check_writable(report)?;
        }
        let history = args.history.as_deref().map(History::open).transpose()?;
        Ok(Self { history, ..destination })
    }

    /// Where OUT is the input, copies it and says where to.
    pub fn keep_original(&self, input_path: &Path) -> Result<Option<PathBuf>, WriteError> {
        let is_at_risk = self.replaces_input && !files::is_stream(&self.path);
        is_at_risk.then(|| files::keep_original(input_path)).transpose()
    }

    pub fn save(&mut self, input: &Input, best: &Module) -> Result<(), Failure> {
        let contents = self.encode(input, best, self.format)?;
        if files::is_stream(&self.path) {
            self.held_back = Some(contents);
        } else {
            write_atomically(&self.path, &contents)?;
        }
        self.holds_result = true;
        Ok(())
    }

    pub fn holds_result(&self) -> bool {
        self.holds_result
    }

    /// Adds a step to the history, in the format that the test reads.
    pub fn remember(&mut self, input: &Input, best: &Module, cause: &str) -> Result<(), Failure> {
        let Some(History { folder, next }) = &mut self.history else { return Ok(()) };
        let path = folder.join(format!("{next:04}-{cause}.{}", input.format.extension()));
        *next += 1;
        Ok(write_atomically(&path, &self.encode(input, best, input.format)?)?)
    }

    /// Keeps a module that shows the bug only now and then, and says where.
    pub fn save_flaky(&self, input: &Input, module: &Module) -> Result<PathBuf, Failure> {
        let beside =
            if files::is_stream(&self.path) { "reduced".as_ref() } else { self.path.as_path() };
        let path = sibling(beside, "flaky", self.format);
        write_atomically(&path, &self.encode(input, module, self.format)?)?;
        Ok(path)
    }

    pub fn close(&mut self) -> Result<(), WriteError> {
        self.held_back.take().map_or(Ok(()), |contents| write_atomically(&self.path, &contents))
    }

    fn encode(&self, input: &Input, module: &Module, format: Format) -> Result<Vec<u8>, Failure> {
        let binary = module.to_bytes();
        let contents = input.encode(&binary, format)?.map_err(|reason| {
            let (path, extension) = (self.path.display(), format.extension());
            format!("cannot write {path} as .{extension}: {reason}")
        })?;
        Ok(contents.into_owned())
    }
}

impl History {
    /// Numbering goes on after an earlier run's steps, which stay.
    fn open(folder: &Path) -> Result<Self, WriteError> {
        let entries = fs::create_dir_all(folder).and_then(|()| fs::read_dir(folder));
        let numbers = entries.map_err(WriteError::at(folder))?.filter_map(|entry| {
            entry.ok()?.file_name().to_str()?.split_once('-')?.0.parse::<u32>().ok()
        });
        let next = numbers.max().map_or(0, |last| u64::from(last) + 1);
        files::check_writable(&folder.join("step"))?;
        Ok(Self { folder: folder.into(), next })
    }
}

/// `shader.spv` becomes `shader.LABEL.spv`, and `shader.frag` becomes `shader.frag.LABEL.spv`.
fn sibling(path: &Path, label: &str, format: Format) -> PathBuf {
    let stem = if Format::named_by(path).is_some() { path.with_extension("") } else { path.into() };
    files::with_suffix(&stem, &format!(".{label}.{}", format.extension()))
}
