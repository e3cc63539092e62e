//! The work that lasts from one run to the next, in `OUTDIR/.store` or, with `--anonymise`, in
//! `OUTDIR.private/.store`.
//!
//! Each record is written atomically and named by its module's contents. So shards share a store
//! without locks, and two stores are merged by copying one over the other.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, Once};
use std::time::SystemTime;
use std::{env, fs};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::records::{
    FORMAT_VERSION, Provenance, ReductionRecord, ResultRecord, Run, RunRecord, Setup,
};
use super::request::{Triage, TriageEvent};
use crate::digest::Digest;
use crate::error::AnyError;
use crate::formats::{CaseFile, Format};
use crate::oracle::conditions::{Conditions, Fingerprinter, steering_environment};
use crate::report::Conclusion;
use crate::sync::lock;
use crate::sys::files::{WriteError, write_atomically};

pub struct Store<'a> {
    triage: &'a Triage<'a>,
    root: PathBuf,
    pub setup: Setup,
    pub fingerprinter: Fingerprinter,
    /// It held runs when it was opened.
    pub is_used: bool,
    opened: SystemTime,
    question: String,
    /// For each record of conditions that has been looked at, what has changed since.
    changes: Mutex<BTreeMap<Digest, Option<String>>>,
    stale_notice: Once,
}

/// The files of one reduction.
#[derive(Clone, Copy)]
pub enum Part {
    Record,
    /// The smallest case so far.
    Best(Format),
    /// A module's result as a script or an archive.
    Reproducer,
    /// The right picture beside the wrong one.
    Picture,
    /// The case that the running search started from.
    Start,
    Journal,
}

impl<'a> Store<'a> {
    pub fn open(triage: &'a Triage<'a>) -> Result<Self, AnyError> {
        let output = triage.output.display();
        let root = root_of(triage)?;
        let setup_file = root.join("setup.json");
        let version = read::<serde_json::Value>(&setup_file)
            .and_then(|setup| setup["format_version"].as_u64());
        if let Some(version) = version.filter(|&version| version != u64::from(FORMAT_VERSION)) {
            let problem =
                format!("has format {version}, and this spv-reduce reads {FORMAT_VERSION}");
            return Err(format!("{output} {problem}; choose another OUTDIR").into());
        }

        for folder in ["runs", "reductions", "conditions"].map(|name| root.join(name)) {
            fs::create_dir_all(&folder).map_err(WriteError::at(&folder))?;
        }
        let setup = Setup {
            format_version: FORMAT_VERSION,
            command: triage.failing_command.spelling(),
            pattern: triage.failing_command.pattern().map(|pattern| pattern.to_string()),
            is_for_hangs: triage.failing_command.is_for_hangs(),
            directory: env::current_dir()?.to_string_lossy().into_owned(),
            environment: steering_environment(),
        };

        // A mistyped command leaves no run behind, and so does not claim the folder.
        let is_used = fs::read_dir(root.join("runs"))?.next().is_some();
        if let Some(other) =
            read::<Setup>(&setup_file).filter(|other| is_used && !other.has_same_test(&setup))
        {
            let test = other.test();
            return Err(format!("{output} holds the results of another test, {test}; choose another OUTDIR, or delete it").into());
        }
        write(&setup_file, &setup)?;

        Ok(Self {
            triage,
            root,
            setup,
            // Shards on other machines have copies of the programs, so only contents will do.
            fingerprinter: Fingerprinter::new(triage.spec.commands(), u64::MAX),
            is_used,
            opened: SystemTime::now(),
            question: triage.question(),
            changes: Mutex::default(),
            stale_notice: Once::new(),
        })
    }

    /// For a record of runs that loaded these programs and libraries.
    pub fn provenance(&self, loaded: &BTreeSet<String>) -> Result<Provenance, AnyError> {
        let contents = serde_json::to_vec_pretty(&self.fingerprinter.conditions(loaded))?;
        let conditions = Digest::of(&contents);
        let path = self.path("conditions", &conditions, "json");
        if !fs::read(&path).is_ok_and(|stored| stored == contents) {
            write_atomically(&path, &contents)?;
        }
        Ok(Provenance { question: self.question.clone(), conditions })
    }

    /// Why a record may no longer be true, if there is a reason.
    fn doubt(&self, provenance: Option<&Provenance>) -> Option<String> {
        let Some(Provenance { question, conditions }) = provenance else {
            return Some("the store does not say which build of the tool it is about".into());
        };
        if *question != self.question {
            return Some(format!("the store is about {question}"));
        }

        let look = || match read::<Conditions>(&self.path("conditions", conditions, "json")) {
            Some(earlier) => self.fingerprinter.change_since(&earlier),
            None => Some("a part of the store is missing".into()),
        };
        let mut changes = lock(&self.changes);
        changes.entry(conditions.clone()).or_insert_with(look).clone()
    }

    /// How the module was taken, if that would be so again.
    pub fn run(&self, module: &Digest, timeout: f64) -> Option<Run> {
        let RunRecord { run, provenance, tries, rules } = read(&self.path("runs", module, "json"))?;
        if let Some(doubt) = self.doubt(provenance.as_ref()) {
            let notice = || {
                (self.triage.tell)(TriageEvent::Note(&format!(
                    "{doubt}, so the inputs are run again"
                )))
            };
            self.stale_notice.call_once(notice);
            return None;
        }

        match run {
            _ if rules != self.triage.validation.flags() => None,
            Run::TimedOut { seconds } if seconds < timeout => None,
            Run::Passed | Run::Unmatched if tries < self.triage.settings.retries.unwrap_or(1) => {
                None
            }
            run => Some(run),
        }
    }

    pub fn save_run(&self, module: &Digest, record: &RunRecord) -> Result<(), AnyError> {
        write(&self.path("runs", module, "json"), record)
    }

    /// Whether or not it still holds.
    pub fn reduction(&self, input: &Digest) -> Option<ReductionRecord> {
        self.read_reduction(&self.part(input, Part::Record))
    }

    pub fn part(&self, input: &Digest, part: Part) -> PathBuf {
        let extension = match part {
            Part::Record => "json",
            Part::Best(format) => format.extension(),
            Part::Reproducer => "reproducer",
            Part::Picture => "png",
            Part::Start => "start",
            Part::Journal => "journal",
        };
        self.path("reductions", input, extension)
    }

    pub fn save_reduction(
        &self,
        reduction: &ReductionRecord,
        best: &CaseFile,
    ) -> Result<(), AnyError> {
        best.save(&self.part(&reduction.input, Part::Best(reduction.format)))?;
        write(&self.part(&reduction.input, Part::Record), reduction)
    }

    /// Those that this run would take no further. Oldest first, so that later runs only add to the list.
    pub fn finished_reductions(&self) -> Result<Vec<(ReductionRecord, ResultRecord)>, AnyError> {
        let mut all = Vec::new();
        for entry in fs::read_dir(self.root.join("reductions"))? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "json")
                && let Some(mut reduction) = self.read_reduction(&path)
                && let Some(result) = reduction.result.take()
                && self.is_finished(&reduction, &result)
            {
                all.push((reduction, result));
            }
        }
        all.sort_by_key(|(reduction, result)| {
            (reduction.first_finished.unwrap_or(result.time), reduction.input.clone())
        });
        Ok(all)
    }

    fn is_finished(&self, reduction: &ReductionRecord, result: &ResultRecord) -> bool {
        let is_lifted = match (result.limit, self.triage.limit_behind(result.ending)) {
            (Some(then), Some(now)) => now > then,
            (Some(_), None) => result.ending.is_cut_short(),
            (None, now) => now.is_some() && result.ending == Conclusion::Inconclusive,
        };
        self.doubt(reduction.provenance.as_ref()).is_none()
            && reduction.constraints == self.triage.constraints()
            && result.effort == self.triage.effort()
            && !is_lifted
            && !(result.has_skipped && result.time < self.opened)
    }

    /// The names of the bugs that have a folder in OUTDIR.
    pub fn published_file(&self) -> PathBuf {
        self.root.join("published.json")
    }

    fn read_reduction(&self, path: &Path) -> Option<ReductionRecord> {
        read::<ReductionRecord>(path)
            .filter(|reduction| self.part(&reduction.input, Part::Best(reduction.format)).is_file())
    }

    fn path(&self, folder: &str, name: &Digest, extension: &str) -> PathBuf {
        self.root.join(folder).join(format!("{name}.{extension}"))
    }
}

/// Reports that are anonymised and those that are not never share a folder.
fn root_of(triage: &Triage<'_>) -> Result<PathBuf, AnyError> {
    let [within, beside] =
        [triage.output.into(), triage.beside_output()].map(|folder: PathBuf| folder.join(".store"));
    let (root, other, how) = match triage.goals.anonymises {
        true => (beside, within, "without"),
        false => (within, beside, "with"),
    };

    if other.exists() {
        let output = triage.output.display();
        return Err(format!("{output} was made {how} --anonymise; choose another OUTDIR").into());
    }
    // A shard beside this one makes the store before anything else.
    let is_foreign = |folder: &PathBuf| {
        fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) && !root.exists()
    };
    if let Some(folder) = triage.private_folder().filter(is_foreign) {
        return Err(format!("{} has other files; choose another OUTDIR", folder.display()).into());
    }
    fs::create_dir_all(triage.output).map_err(WriteError::at(triage.output))?;
    Ok(root)
}

/// A damaged record counts as missing, so its work is done again.
pub fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

pub fn write(path: &Path, record: &impl Serialize) -> Result<(), AnyError> {
    Ok(write_atomically(path, (serde_json::to_string_pretty(record)? + "\n").as_bytes())?)
}
