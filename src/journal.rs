//! The verdicts of a reduction, on disk, so that a stopped one can go on.
//!
//! The search follows from its verdicts alone. So resuming is running it again from the input, with
//! each verdict taken from here until they run out. The file has a line of JSON for the header, and
//! one for each run of the test.

use std::collections::{HashMap, HashSet, VecDeque};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::sync::{Mutex, MutexGuard};
use std::thread;

use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::error::AnyError;
use crate::oracle::Learned;
use crate::oracle::conditions::{Conditions, Fingerprinter};
use crate::search::Verdict;
use crate::sync::lock;
use crate::sys::files::{WriteError, write_atomically};
use crate::sys::process::Limits;

/// Changes when a field goes or changes its meaning, and not when one is added.
const FORMAT_VERSION: u64 = 1;

/// What the verdicts are about.
#[derive(Serialize, Deserialize)]
pub struct JournalHeader {
    format_version: u64,
    question: Question,
    conditions: Conditions,
    pub learned: Learned,
    /// Where the input was kept, if OUT has taken its place.
    pub original: Option<PathBuf>,
}

/// What the user asked.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Question {
    input: Digest,
    test: String,
    timeout_seconds: Option<f64>,
    memory_limit: Option<u64>,
}

/// One run of the test.
#[derive(Serialize, Deserialize)]
pub struct JournalEntry {
    pub candidate: Digest,
    pub verdict: Verdict,
    /// It was the input, which a working rig accepts.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_input: bool,
}

/// Written before a result replaces the input, to tell that from a new input in its place.
#[derive(Serialize, Deserialize)]
struct Saved {
    saved: Digest,
}

/// The journal of an earlier run.
pub struct Earlier {
    pub header: JournalHeader,
    entries: Vec<JournalEntry>,
    saved: Vec<Saved>,
}

pub struct Journal {
    path: PathBuf,
    file: Mutex<File>,
    /// Each candidate's verdicts that this run has yet to use, oldest first.
    unused: Mutex<HashMap<Digest, VecDeque<Verdict>>>,
    /// Wakes the thread that flushes the file to disk.
    flusher: SyncSender<()>,
}

impl Question {
    /// `limits` are those that the user gave.
    pub fn new(input: Digest, test: String, limits: Limits) -> Self {
        Self {
            input,
            test,
            timeout_seconds: limits.time.map(|time| time.as_secs_f64()),
            memory_limit: limits.memory,
        }
    }
}

impl JournalHeader {
    pub fn new(question: Question, conditions: Conditions, learned: Learned) -> Self {
        Self { format_version: FORMAT_VERSION, question, conditions, learned, original: None }
    }
}

impl Earlier {
    /// `None` if there is no such file. An error says why the file is of no use.
    pub fn read(path: &Path) -> Result<Option<Self>, String> {
        let contents = match fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            contents => contents.map_err(|error| format!("it cannot be read: {error}"))?,
        };
        let mut lines = contents.split(|&byte| byte == b'\n');

        let damaged = |_| "its first line is damaged, or it is no journal";
        let header: serde_json::Value =
            serde_json::from_slice(lines.next().unwrap_or(&[])).map_err(damaged)?;
        if let Some(version) =
            header["format_version"].as_u64().filter(|&version| version != FORMAT_VERSION)
        {
            return Err(format!(
                "it has format {version}, and this spv-reduce reads {FORMAT_VERSION}"
            ));
        }
        let header = serde_json::from_value(header).map_err(damaged)?;

        // A torn line costs only its own verdict.
        let entries = lines.clone().filter_map(|line| serde_json::from_slice(line).ok()).collect();
        let saved = lines.filter_map(|line| serde_json::from_slice(line).ok()).collect();
        Ok(Some(Self { header, entries, saved }))
    }

    /// Whether a reduction in place has left this in its input's place.
    pub fn has_saved(&self, file: &Digest) -> bool {
        self.saved.iter().any(|record| record.saved == *file)
    }

    /// Why these verdicts do not answer this question, if they do not.
    pub fn mismatch(&self, question: &Question, fingerprinter: &Fingerprinter) -> Option<String> {
        let asked = &self.header.question;
        if asked.input != question.input {
            Some("it is for another input".into())
        } else if asked.test != question.test {
            Some(format!("it is for another test: {}", asked.test))
        } else if asked != question {
            Some("it is for another --timeout or --memory-limit".into())
        } else {
            fingerprinter.change_since(&self.header.conditions)
        }
    }

    /// Less those that the end of the run casts doubt on.
    fn trusted_entries(mut self) -> Vec<JournalEntry> {
        let last_hit = self.entries.iter().rposition(|entry| entry.verdict == Verdict::Interesting);
        let first_of_misses = last_hit.map_or(0, |at| at + 1);
        if self.entries[first_of_misses..].iter().any(|entry| entry.is_input) {
            // The rig was down.
            self.entries.truncate(first_of_misses);
        } else {
            // Whatever killed us may have killed the last test first.
            self.entries.pop();
        }

        // A skip is no verdict. It is retraced only where a gain came after it, and depends on it.
        let mut accepted = HashSet::new();
        let mut is_gain = |entry: &JournalEntry| {
            entry.verdict == Verdict::Interesting && accepted.insert(entry.candidate.clone())
        };
        let gains =
            self.entries.iter().enumerate().filter(|(_, entry)| !entry.is_input && is_gain(entry));
        let after_last_gain = gains.last().map_or(0, |(at, _)| at + 1);

        let mut tail = self.entries.split_off(after_last_gain);
        tail.retain(|entry| entry.verdict != Verdict::Skipped);
        self.entries.into_iter().chain(tail).collect()
    }
}

impl Journal {
    /// Replaces the file with one that has this header, and the earlier verdicts.
    pub fn start(
        path: &Path,
        header: &JournalHeader,
        earlier: Option<Earlier>,
    ) -> Result<Self, AnyError> {
        let mut contents = line_for(header)?;
        for saved in earlier.iter().flat_map(|earlier| &earlier.saved) {
            contents.extend(line_for(saved)?);
        }

        let mut unused = HashMap::<_, VecDeque<_>>::new();
        for entry in earlier.map(Earlier::trusted_entries).unwrap_or_default() {
            contents.extend(line_for(&entry)?);
            unused.entry(entry.candidate).or_default().push_back(entry.verdict);
        }
        write_atomically(path, &contents)?;

        let open = || File::options().append(true).open(path).map_err(WriteError::at(path));
        let to_flush = open()?;
        // The next test may freeze the machine, but need not wait for the disk.
        let (flusher, requests) = sync_channel(1);
        thread::spawn(move || requests.iter().try_for_each(|()| to_flush.sync_data()));
        let _ = flusher.try_send(());

        Ok(Self { path: path.into(), file: open()?.into(), unused: unused.into(), flusher })
    }

    pub fn has_unused_verdicts(&self) -> bool {
        !self.unused().is_empty()
    }

    pub fn knows(&self, candidate: &Digest) -> bool {
        self.unused().contains_key(candidate)
    }

    /// The next verdict that the earlier run had for this candidate.
    pub fn take(&self, candidate: &Digest) -> Option<Verdict> {
        let mut unused = self.unused();
        let verdicts = unused.get_mut(candidate)?;
        let verdict = verdicts.pop_front();
        if verdicts.is_empty() {
            unused.remove(candidate);
        }
        verdict
    }

    pub fn record(&self, entry: &JournalEntry) -> Result<(), AnyError> {
        self.append(entry)
    }

    pub fn record_saved(&self, file: Digest) -> Result<(), AnyError> {
        self.append(&Saved { saved: file })
    }

    fn append(&self, record: &impl Serialize) -> Result<(), AnyError> {
        let line = line_for(record)?;
        let mut file = lock(&self.file);
        file.write_all(&line).map_err(WriteError::at(&self.path))?;
        // A full channel means that a flush is due anyway.
        let _ = self.flusher.try_send(());
        Ok(())
    }

    fn unused(&self) -> MutexGuard<'_, HashMap<Digest, VecDeque<Verdict>>> {
        lock(&self.unused)
    }
}

fn line_for(record: &impl Serialize) -> serde_json::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(record)?;
    line.push(b'\n');
    Ok(line)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::Clue;

    #[test]
    fn a_journal_of_format_1_is_read() {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stores/journal-1");
        let earlier = Earlier::read(&path).unwrap().unwrap();
        let failure = earlier.header.learned.failure.as_ref().unwrap();
        assert_eq!(
            failure.signature.to_string(),
            "exit status 1: error: slow multiplier error: no divider"
        );

        let verdicts: Vec<_> = earlier.entries.iter().map(|entry| entry.verdict).collect();
        assert_eq!(verdicts.len(), fs::read_to_string(&path).unwrap().lines().count() - 1);
        assert!(
            verdicts.contains(&Verdict::Interesting)
                && verdicts.contains(&Verdict::NearMiss(Clue(2)))
        );
    }
}
