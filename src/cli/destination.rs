//! The files that a reduction leaves: OUT, and the flaky case and history around it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::args::ReduceArgs;
use super::output;
use super::target::{Target, labelled_stem, spelled};
use crate::case::Case;
use crate::error::AnyError;
use crate::formats::{
    CaseFile, CaseOptions, Format, Input, Style, Translator, digest_of, load_case,
};
use crate::journal::Journal;
use crate::report::Size;
use crate::sys::files::{self, WriteError};

pub struct Destination {
    pub out: Target,
    /// Has the result as the test gets it, for as long as OUT is a translation that no test has seen.
    tested: Option<Target>,
    pub translator: Translator,
    replaces_input: bool,
    /// What a pipe or device will get at the end, since it cannot take back an earlier result.
    held_back: Option<Vec<CaseFile>>,
    /// Of a stopped run's result, which is kept while this run retraces the way there.
    earlier: Option<Merit>,
    holds_result: bool,
    holds_translation: bool,
    history: Option<HistoryFolder>,
    journal: Option<Arc<Journal>>,
}

#[derive(Clone, Copy)]
struct Merit {
    endless_loops: usize,
    size: Size,
}

impl Merit {
    fn of(case: &Case) -> Self {
        Self { endless_loops: case.endless_loop_count(), size: Size::of(case) }
    }

    /// The lower the better, as in the search.
    fn rank(self) -> (usize, usize) {
        (self.endless_loops, self.size.instructions)
    }
}

struct HistoryFolder {
    folder: PathBuf,
    next: u64,
}

impl Destination {
    /// Fails now for whatever could not be written later. OUT is not touched yet.
    pub fn check(args: &ReduceArgs, inputs: &[PathBuf], input: &Input) -> Result<Self, AnyError> {
        let out = output::target(args.output.as_deref(), inputs, input, args.search.anonymise)?;
        let is_data = |path: &Path| {
            args.ready_made.failure.data.files().any(|file| files::is_same_file(path, file))
        };
        let is_input = |path: &Path| {
            is_data(path) || inputs.iter().any(|input| files::is_same_file(path, input))
        };
        let is_translation = !out.format.is_module() && out.format != input.format;
        let tested = is_translation
            .then(|| Target::named(&labelled_stem(&out.path, "tested"), input.format, &input.case));

        let mut written = out.all_paths();
        written.extend(tested.iter().flat_map(Target::all_paths));
        written.iter().try_for_each(|path| files::check_writable(path))?;
        let replaces_input =
            inputs.len() == 1 && !is_translation && files::is_same_file(&out.path, &inputs[0]);
        if let Some(path) = written.iter().find(|path| !replaces_input && is_input(path)) {
            let remedy = "give OUT another name";
            return Err(
                format!("the input {} would be overwritten; {remedy}", path.display()).into()
            );
        }

        if let Some(report) = &args.report {
            let is_taken =
                is_input(report) || written.iter().any(|path| files::is_same_file(report, path));
            if is_taken && !files::is_stream(report) {
                return Err("--report names the input or OUT; give it a file of its own".into());
            }
            files::check_writable(report)?;
        }

        let translator = args.ready_made.translator()?;
        if translator.writes_answers && out.format == Format::Fossilize {
            return Err(
                "an archive cannot hold data or expectations; give OUT the extension .amber".into(),
            );
        }
        encode(input, &input.case, tested.as_ref().unwrap_or(&out), false)?;
        Ok(Self {
            out,
            tested,
            translator,
            replaces_input,
            held_back: None,
            earlier: None,
            holds_result: false,
            holds_translation: false,
            history: args.history.as_deref().map(HistoryFolder::open).transpose()?,
            journal: None,
        })
    }

    pub fn replaces_input(&self) -> bool {
        self.replaces_input
    }

    pub fn record_saves_in(&mut self, journal: Arc<Journal>) {
        self.journal = Some(journal);
    }

    /// Where the result is known to be true.
    pub fn trusted(&self) -> &Target {
        self.tested.as_ref().unwrap_or(&self.out)
    }

    pub fn awaits_translation(&self) -> bool {
        self.tested.is_some()
    }

    /// From now on a result is saved only once it is as small as the one that is there.
    pub fn keep_until_beaten(&mut self, options: &CaseOptions<'_>) {
        /// Reading more is slow, and finding them again takes no test.
        const MOST_PIPELINES: usize = 4;

        let target = self.trusted();
        let paths = target.all_paths().into_iter().filter(|path| path.exists());
        let paths: Vec<PathBuf> = paths.map(Into::into).collect();
        let shader = options.shader.filter(|_| target.format == Format::Amber);
        let merit = || {
            let options = CaseOptions { shader, target_env: None, ..options.clone() };
            let earlier = load_case(&paths, &options).ok()?.into_input().ok()?;
            let has_few = earlier.case.unread_pipelines.len() <= MOST_PIPELINES;
            let opened = has_few.then(|| earlier.opened(&earlier.case))?;
            Some(Merit::of(&opened.unwrap_or(Ok(earlier)).ok()?.case))
        };

        self.earlier = merit().filter(|_| !paths.is_empty());
        self.holds_result |= self.earlier.is_some();
    }

    /// The size of the earlier result, while that is still there.
    pub fn earlier(&self) -> Option<Size> {
        self.earlier.map(|earlier| earlier.size)
    }

    pub fn give_up_earlier(&mut self) {
        self.earlier = None;
    }

    /// Where this run ends on a larger result than the earlier one, copies that and says where to.
    pub fn keep_earlier_if_smaller(&self, best: &Case) -> Result<Vec<PathBuf>, WriteError> {
        let is_smaller =
            self.earlier.is_some_and(|earlier| earlier.rank() < Merit::of(best).rank());
        let paths = self.trusted().all_paths().into_iter();
        paths.filter(|path| is_smaller && path.exists()).map(files::keep_original).collect()
    }

    /// Returns whether the result is news.
    pub fn save(&mut self, input: &Input, best: &Case) -> Result<bool, AnyError> {
        let order = |merit: Merit| (merit.rank(), merit.size.bytes);
        let is_unread = !best.unread_pipelines.is_empty();
        if self.earlier.is_some_and(|earlier| is_unread || order(Merit::of(best)) >= order(earlier))
        {
            return Ok(false);
        }

        let files = encode(input, best, self.trusted(), self.translator.writes_answers)?;
        if let Some(journal) = &self.journal {
            journal.record_saved(digest_of(&files)?)?;
        }
        if files::is_stream(&self.trusted().path) {
            self.held_back = Some(files);
        } else {
            self.trusted().save(&files)?;
        }
        self.earlier = None;
        self.holds_result = true;

        if self.tested.is_some()
            && let Ok(file) = self.translator.write(input, best, self.out.format, &|_| {})?
        {
            self.save_translation(file)?;
        }
        Ok(true)
    }

    pub fn save_translation(&mut self, file: CaseFile) -> Result<(), WriteError> {
        self.holds_translation = true;
        self.out.save(&[file])
    }

    /// OUT has shown the bug, and is the result from now on.
    pub fn trust_translation(&mut self) {
        self.tested.take().iter().for_each(Target::remove);
    }

    /// OUT could only mislead.
    pub fn withdraw_translation(&mut self) {
        if std::mem::take(&mut self.holds_translation) {
            self.out.remove();
        }
    }

    /// OUT, if it holds a translation that no test has seen.
    pub fn untested(&self) -> Option<&Path> {
        (self.holds_translation && self.tested.is_some()).then_some(&self.out.path)
    }

    pub fn holds_result(&self) -> bool {
        self.holds_result
    }

    /// Adds a step to the history, in the format that the test reads.
    pub fn remember(&mut self, input: &Input, best: &Case, cause: &str) -> Result<(), AnyError> {
        let Some(HistoryFolder { folder, next }) = &mut self.history else { return Ok(()) };
        let step = Target::named(&folder.join(format!("{next:04}-{cause}")), input.format, best);
        *next += 1;
        Ok(step.save(&encode(input, best, &step, self.translator.writes_answers)?)?)
    }

    /// Keeps a case that shows the bug only now and then, and says where.
    pub fn save_flaky(&self, input: &Input, case: &Case) -> Result<String, AnyError> {
        let path = &self.out.path;
        let beside = if files::is_stream(path) { "reduced".as_ref() } else { path.as_path() };
        let flaky = Target::named(&labelled_stem(beside, "flaky"), self.trusted().format, case);
        flaky.save(&encode(input, case, &flaky, self.translator.writes_answers)?)?;
        Ok(spelled(&flaky.all_paths()))
    }

    pub fn close(&mut self) -> Result<(), WriteError> {
        self.held_back.take().map_or(Ok(()), |files| self.out.save(&files))
    }
}

fn encode(
    input: &Input,
    case: &Case,
    target: &Target,
    has_answers: bool,
) -> Result<Vec<CaseFile>, AnyError> {
    let is_unchanged = std::ptr::eq(case, &*input.case) && target.format == input.format;
    if let Some(text) = input.self_contained_script().filter(|_| is_unchanged && !has_answers) {
        return Ok(vec![CaseFile::whole(text)]);
    }

    Ok(input.encode(case, target.format, Style { has_answers, ..Style::default() })?.map_err(
        |reason| {
            let (path, extension) = (target.path.display(), target.format.extension());
            format!("cannot write {path} as .{extension}: {reason}")
        },
    )?)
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
