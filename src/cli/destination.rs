//! The files that a reduction leaves: OUT, and the flaky module and history around it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use reducer_passes::ir::Module;

use super::args::ReduceArgs;
use crate::error::AnyError;
use crate::formats::{self, Format, Input, LoadOptions};
use crate::journal::Journal;
use crate::report::Size;
use crate::sys::files::{self, WriteError, write_atomically};

pub struct Destination {
    pub path: PathBuf,
    format: Format,
    replaces_input: bool,
    shader: Option<String>,
    /// What a pipe or device will get at the end, since it cannot take back an earlier result.
    held_back: Option<Vec<u8>>,
    /// The size of a stopped run's result, which OUT keeps while this run retraces the way there.
    earlier: Option<Size>,
    holds_result: bool,
    history: Option<HistoryFolder>,
    journal: Option<Arc<Journal>>,
}

struct HistoryFolder {
    folder: PathBuf,
    next: u64,
}

impl Destination {
    /// Fails now for whatever could not be written later. OUT is not touched yet.
    pub fn check(args: &ReduceArgs, input_path: &Path, input: &Input) -> Result<Self, AnyError> {
        let path =
            args.output.clone().unwrap_or_else(|| sibling(input_path, "reduced", input.format));
        let format = Format::named_by(&path).unwrap_or(input.format);
        files::check_writable(&path)?;
        if format != Format::Amber && input.later_modules().next().is_some() {
            let remedy = "give OUT the extension .amber, or pick one with --shader";
            return Err(format!("{} cannot hold several shaders; {remedy}", path.display()).into());
        }

        let destination = Self {
            replaces_input: files::is_same_file(&path, input_path),
            path,
            format,
            shader: args.shader.clone(),
            held_back: None,
            earlier: None,
            holds_result: false,
            history: None,
            journal: None,
        };
        destination.encode(input, &input.module, format)?;

        if let Some(report) = &args.report {
            let is_taken = [input_path, &destination.path]
                .iter()
                .any(|other| files::is_same_file(report, other));
            if is_taken && !files::is_stream(report) {
                return Err("--report names the input or OUT; give it a file of its own".into());
            }
            files::check_writable(report)?;
        }
        let history = args.history.as_deref().map(HistoryFolder::open).transpose()?;
        Ok(Self { history, ..destination })
    }

    /// A warning if OUT will not hold what its name leads one to expect.
    pub fn surprise(&self, input_path: &Path, input: &Input) -> Option<String> {
        const ANY_TEXT: &[&str] = &["txt", "asm", "dis"];
        const ANY_BINARY: &[&str] = &["bin", "dat", "raw"];
        const ANYTHING: &[&str] = &["out", "tmp", "min", "reduced", "result"];

        let extension = self.path.extension()?.to_string_lossy().to_lowercase();
        let is_one_of = |extensions: &[&str]| extensions.contains(&extension.as_str());
        let is_as_input = input_path.extension() == self.path.extension()
            && self.format == input.format
            && !input.was_numbers;
        let is_expected = match Format::named_by(&self.path) {
            _ if is_as_input || files::is_stream(&self.path) => true,
            Some(format) => format == input.format || !is_one_of(ANY_TEXT),
            None => {
                is_one_of(ANYTHING)
                    || is_one_of(ANY_BINARY) && self.format == Format::Binary
                    || extension.bytes().all(|byte| byte.is_ascii_digit())
            }
        };

        let remedy = "the extensions .spv and .spvasm choose a binary or assembly";
        (!is_expected).then(|| {
            format!("{} will hold {}; {remedy}", self.path.display(), self.format.description())
        })
    }

    pub fn replaces_input(&self) -> bool {
        self.replaces_input
    }

    pub fn record_saves_in(&mut self, journal: Arc<Journal>) {
        self.journal = Some(journal);
    }

    /// From now on a result is saved only once it is as small as what OUT holds.
    pub fn keep_until_beaten(&mut self) {
        let shader = self.shader.as_deref().filter(|_| self.format == Format::Amber);
        let earlier = formats::load(&self.path, LoadOptions { shader, target_env: None });
        self.earlier = earlier.ok().map(|earlier| Size::of_all(&earlier));
        self.holds_result |= self.earlier.is_some();
    }

    /// The size of the earlier result, while OUT still holds that.
    pub fn earlier(&self) -> Option<Size> {
        self.earlier
    }

    pub fn give_up_earlier(&mut self) {
        self.earlier = None;
    }

    /// Where this run ends on a larger result than the earlier one, copies that and says where to.
    pub fn keep_earlier_if_smaller(&self, total: Size) -> Result<Option<PathBuf>, WriteError> {
        let is_smaller =
            self.earlier.is_some_and(|earlier| earlier.instructions < total.instructions);
        is_smaller.then(|| files::keep_original(&self.path)).transpose()
    }

    /// `total` is the size of all the file's modules. Returns whether the result is news.
    pub fn save(&mut self, input: &Input, best: &Module, total: Size) -> Result<bool, AnyError> {
        let order = |size: Size| (size.instructions, size.bytes);
        if self.earlier.is_some_and(|earlier| order(total) >= order(earlier)) {
            return Ok(false);
        }

        let contents = self.encode(input, best, self.format)?;
        if let Some(journal) = &self.journal {
            journal.record_saved(&contents)?;
        }
        if files::is_stream(&self.path) {
            self.held_back = Some(contents);
        } else {
            write_atomically(&self.path, &contents)?;
        }
        self.earlier = None;
        self.holds_result = true;
        Ok(true)
    }

    pub fn holds_result(&self) -> bool {
        self.holds_result
    }

    /// Adds a step to the history, in the format that the test reads.
    pub fn remember(&mut self, input: &Input, best: &Module, cause: &str) -> Result<(), AnyError> {
        let Some(HistoryFolder { folder, next }) = &mut self.history else { return Ok(()) };
        let path = folder.join(format!("{next:04}-{cause}.{}", input.format.extension()));
        *next += 1;
        Ok(write_atomically(&path, &self.encode(input, best, input.format)?)?)
    }

    /// Keeps a module that shows the bug only now and then, and says where.
    pub fn save_flaky(&self, input: &Input, module: &Module) -> Result<PathBuf, AnyError> {
        let beside =
            if files::is_stream(&self.path) { "reduced".as_ref() } else { self.path.as_path() };
        let path = sibling(beside, "flaky", self.format);
        write_atomically(&path, &self.encode(input, module, self.format)?)?;
        Ok(path)
    }

    pub fn close(&mut self) -> Result<(), WriteError> {
        self.held_back.take().map_or(Ok(()), |contents| write_atomically(&self.path, &contents))
    }

    fn encode(&self, input: &Input, module: &Module, format: Format) -> Result<Vec<u8>, AnyError> {
        let binary = module.to_bytes();
        let contents = input.encode(&binary, format)?.map_err(|reason| {
            let path = self.path.display();
            let extension = format.extension();
            format!("cannot write {path} as .{extension}: {reason}")
        })?;
        Ok(contents.into_owned())
    }
}

impl HistoryFolder {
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
