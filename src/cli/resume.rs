//! `--resume`: the journal beside OUT, and what becomes of one that does not fit.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::args::ReduceArgs;
use super::console::Console;
use super::destination::Destination;
use crate::digest::Digest;
use crate::error::AnyError;
use crate::journal::{Earlier, Journal, JournalHeader, Question};
use crate::oracle::Learned;
use crate::oracle::conditions::Fingerprinter;
use crate::sys::files::{self, WriteError};

/// How this run relates to an earlier one.
pub enum Start {
    /// The user asked for no other.
    Afresh,
    /// There is nothing to resume, for this reason.
    Again(String),
    Resumed(Box<Earlier>),
}

pub fn journal_path(output: &Path) -> PathBuf {
    files::with_suffix(output, ".journal")
}

/// The files to read: the inputs or, where a stopped run has written over one, its original.
pub fn sources(args: &ReduceArgs, inputs: &[PathBuf]) -> Vec<PathBuf> {
    let original = || {
        let ([input], Some(output)) = (inputs, &args.output) else { return None };
        if !args.resume || !files::is_same_file(output, input) {
            return None;
        }

        let earlier = Earlier::read(&journal_path(output)).ok()??;
        // The file may have been replaced by a new input since.
        let is_result = earlier.has_saved(&Digest::of_file(input).ok()?);
        earlier.header.original.filter(|_| is_result)
    };
    original().map_or_else(|| inputs.to_vec(), |original| vec![original])
}

impl Start {
    pub fn find(
        args: &ReduceArgs,
        destination: &Destination,
        question: &Question,
        fingerprinter: &Fingerprinter,
    ) -> Result<Self, AnyError> {
        if !args.resume {
            return Ok(Self::Afresh);
        } else if files::is_stream(&destination.out.path) {
            return Err(
                "--resume needs OUT to be a file, since the journal is kept beside it".into()
            );
        }

        let path = journal_path(&destination.out.path);
        let reason = match Earlier::read(&path) {
            Ok(Some(earlier)) => match earlier.mismatch(question, fingerprinter) {
                Some(reason) => reason,
                None => return Ok(Self::Resumed(earlier.into())),
            },
            Ok(None) => "there is no such file".into(),
            Err(reason) => reason,
        };
        Ok(Self::Again(format!("nothing is resumed from {}: {reason}", path.display())))
    }

    pub fn learned(&self) -> Option<&Learned> {
        match self {
            Self::Resumed(earlier) => Some(&earlier.header.learned),
            _ => None,
        }
    }

    /// Keeps whatever this run would overwrite, and opens its journal. A pipe gets none.
    pub fn begin(
        self,
        mut header: JournalHeader,
        args: &ReduceArgs,
        source: &Path,
        destination: &mut Destination,
        console: &Console,
    ) -> Result<Option<Arc<Journal>>, AnyError> {
        if files::is_stream(&destination.out.path) {
            return Ok(None);
        }
        let path = journal_path(&destination.out.path);

        let holds_source = files::is_same_file(&destination.out.path, source);
        header.original = destination.replaces_input().then(|| source.into());
        if holds_source {
            let copy = files::keep_original(source)?;
            console.say(format_args!("the original is kept as {}", copy.display()));
            header.original = Some(copy);
        }

        let earlier = match self {
            Self::Resumed(earlier) => {
                console.say(format_args!("resuming from {}", path.display()));
                destination.keep_until_beaten(&args.case_options());
                Some(*earlier)
            }
            Self::Again(reason)
                if path.exists() || destination.out.path.is_file() && !holds_source =>
            {
                console.warn(reason);
                if destination.out.path.is_file() && !holds_source {
                    let copy = files::keep_original(&destination.out.path)?;
                    console.warn(format_args!(
                        "starting from the input; the earlier result is kept as {}",
                        copy.display()
                    ));
                }
                None
            }
            Self::Again(_) | Self::Afresh => None,
        };

        if earlier.is_none() && path.exists() {
            let aside = files::with_suffix(&path, ".old");
            fs::rename(&path, &aside).map_err(WriteError::at(&aside))?;
            console
                .say(format_args!("the journal of an earlier run is kept as {}", aside.display()));
        }
        let journal = Arc::new(Journal::start(&path, &header, earlier)?);
        if destination.replaces_input() {
            destination.record_saves_in(journal.clone());
        }
        Ok(Some(journal))
    }
}
