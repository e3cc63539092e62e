//! `--resume`: the journal beside OUT, and what becomes of one that does not fit.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::args::ReduceArgs;
use super::console::Console;
use super::destination::Destination;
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

/// The file to read: the input or, where a stopped run has written over that, its original.
pub fn source(args: &ReduceArgs, input: &Path) -> PathBuf {
    let in_place =
        args.output.as_deref().filter(|output| args.resume && files::is_same_file(output, input));
    let earlier = in_place.and_then(|output| Earlier::read(&journal_path(output)).ok()?);
    // The file may have been replaced by a new input since.
    let earlier =
        earlier.filter(|earlier| fs::read(input).is_ok_and(|file| earlier.has_saved(&file)));
    earlier.and_then(|earlier| earlier.header.original).unwrap_or_else(|| input.into())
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
        } else if files::is_stream(&destination.path) {
            return Err(
                "--resume needs OUT to be a file, since the journal is kept beside it".into()
            );
        }

        let path = journal_path(&destination.path);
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
        source: &Path,
        destination: &mut Destination,
        console: &Console,
    ) -> Result<Option<Arc<Journal>>, AnyError> {
        if files::is_stream(&destination.path) {
            return Ok(None);
        }
        let path = journal_path(&destination.path);

        let holds_source = files::is_same_file(&destination.path, source);
        header.original = destination.replaces_input().then(|| source.into());
        if holds_source {
            let copy = files::keep_original(source)?;
            console.say(format_args!("the original is kept as {}", copy.display()));
            header.original = Some(copy);
        }

        let earlier = match self {
            Self::Resumed(earlier) => {
                console.say(format_args!("resuming from {}", path.display()));
                destination.keep_until_beaten();
                Some(*earlier)
            }
            Self::Again(reason) if path.exists() || destination.path.exists() && !holds_source => {
                console.warn(reason);
                if destination.path.exists() && !holds_source {
                    let copy = files::keep_original(&destination.path)?;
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
