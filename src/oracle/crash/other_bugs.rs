//! `--other-bugs`: the smallest candidate for each other way in which the command fails.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde::Serialize;

use super::debugger::FailedRun;
use super::failing_command::{Expectation, FailingCommand, Symptom};
use super::learn::Detail;
use super::message::Background;
use super::same_crash::SameCrash;
use super::signature::{Signature, StackSource};
use crate::digest::Digest;
use crate::error::AnyError;
use crate::formats::{CaseFile, Format, Input, Style, Translator};
use crate::oracle::test_files::TestFiles;
use crate::sync::lock;
use crate::sys::files::{self, WriteError};

pub struct OtherBugs {
    folder: PathBuf,
    translator: Translator,
    /// Each takes any failure, and remembers what its debugger has found.
    commands: Mutex<BTreeMap<String, Arc<FailingCommand>>>,
    found: Mutex<BTreeMap<Digest, OtherBug>>,
}

#[derive(Clone, Debug, Serialize)]
pub struct OtherBug {
    pub signature: String,
    pub files: Vec<String>,
    pub instructions: usize,
}

impl OtherBugs {
    pub fn in_folder(folder: &Path, translator: Translator) -> Result<Self, WriteError> {
        fs::create_dir_all(folder).map_err(WriteError::at(folder))?;
        files::check_writable(&folder.join("bug"))?;
        Ok(Self {
            folder: folder.into(),
            translator,
            commands: Mutex::default(),
            found: Mutex::default(),
        })
    }

    pub fn found(&self) -> Vec<OtherBug> {
        lock(&self.found).values().cloned().collect()
    }

    /// For a run that did not show the bug. `own` is that bug, if it is a failure.
    pub fn consider(
        &self,
        input: &Input,
        run: FailedRun<'_>,
        own: Option<&SameCrash>,
    ) -> Result<(), AnyError> {
        let Some(command) = self.command_for(run, own) else { return Ok(()) };
        if !matches!(command.symptom(run.failure), Symptom::Failed(_)) {
            return Ok(());
        }

        let background = own.map_or_else(Background::default, |own| own.failure.background.clone());
        let run = FailedRun { command: &command.command, ..run };
        let signature = command.observe(run, &background, Detail::Signature)?.signature;

        // An edit that nothing has kept defined can do these to any driver.
        let may_be_our_doing = command.harness().is_some_and(|ours| !ours.seeks_wrong_code())
            && (signature.is_wrong_result()
                || signature.is_hang_in_a_command()
                || signature.is_in_running_shader());
        let is_own = own.is_some_and(|own| may_be(&signature, &own.signature()));
        if may_be_our_doing || is_own || run.job.is_cancelled() {
            return Ok(());
        }
        self.keep(input, run.subject, &signature, command.harness().is_some())
    }

    fn command_for(
        &self,
        run: FailedRun<'_>,
        own: Option<&SameCrash>,
    ) -> Option<Arc<FailingCommand>> {
        let own = own.map(|own| &own.failing_command);
        let command =
            match own.filter(|own| own.harness().is_some_and(|ours| ours.seeks_wrong_code())) {
                None => run.command.clone(),
                Some(own) => match own.symptom(run.failure) {
                    Symptom::Failed(_) => return Some(own.clone()),
                    // A crash, which a harness that seeks wrong code does not count.
                    Symptom::Unexpected => run.command.for_case(run.subject.case, run.job),
                    _ => return None,
                },
            };

        let mut commands = lock(&self.commands);
        let entry = commands.entry(command.to_string());
        Some(entry.or_insert_with(|| FailingCommand::new(command, Expectation::Any).into()).clone())
    }

    fn keep(
        &self,
        input: &Input,
        subject: &TestFiles<'_>,
        signature: &Signature,
        is_of_harness: bool,
    ) -> Result<(), AnyError> {
        let (digest, instructions) = (signature.digest(), subject.case.instruction_count());
        let mut found = lock(&self.found);
        if found.get(&digest).is_some_and(|known| known.instructions <= instructions) {
            return Ok(());
        }

        let stem = self.folder.join(format!("{}{:08x}", signature.slug(), digest.number()));
        let (contents, format) = self.files_of(input, subject, is_of_harness)?;
        let mut paths = Vec::new();
        for file in &contents {
            let ending = subject
                .own_name(file)
                .map_or(format!(".{}", format.extension()), |name| format!("-{name}"));
            let path = files::with_suffix(&stem, &ending);

            // An earlier run may have found a smaller one.
            let bytes = file.to_bytes()?;
            let is_beaten = contents.len() == 1
                && fs::metadata(&path).is_ok_and(|old| old.len() < bytes.len() as u64);
            if !is_beaten {
                files::write_atomically(&path, &bytes)?;
            }
            paths.push(path.display().to_string());
        }

        let bug = OtherBug { signature: signature.to_string(), files: paths.clone(), instructions };
        let earlier = found.insert(digest, bug).into_iter().flat_map(|earlier| earlier.files);
        earlier.filter(|file| !paths.contains(file)).for_each(|file| drop(fs::remove_file(file)));
        Ok(())
    }

    /// Triage takes one file at a time and no `--spec`, so our harness's modules may need a script.
    fn files_of(
        &self,
        input: &Input,
        subject: &TestFiles<'_>,
        is_of_harness: bool,
    ) -> Result<(Vec<CaseFile>, Format), AnyError> {
        let case = subject.case;
        let needs_script = subject.format.is_module()
            && (case.shaders.len() > 1 || !case.specialization.is_empty());
        if is_of_harness
            && needs_script
            && let Ok(script) = self.translator.write(input, case, Format::Amber, &|_| {})?
        {
            return Ok((vec![script], Format::Amber));
        }

        // The test may have got its shaders in hexadecimal.
        let readable = input.encode(case, subject.format, Style::default())?;
        Ok((readable.unwrap_or_else(|_| subject.files.clone()), subject.format))
    }
}

/// Without a stack, a failure cannot be told from one that has the same ending and message.
fn may_be(found: &Signature, own: &Signature) -> bool {
    let lacks_stack = found.stack_source == StackSource::Unknown;
    own.covers(found) || lacks_stack && (&found.end, &found.message) == (&own.end, &own.message)
}
