//! Writes the reports. They follow from the store, so each run writes them all anew.

mod anonymous;
mod bug_folder;
mod page;
mod summary;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use bug_folder::Assembly;
pub use summary::Summary;

use super::bugs::{self, FinishedReduction};
use super::finding::Finding;
use super::request::{Triage, TriageEvent};
use super::store::{self, Part, Store};
use crate::digest::Digest;
use crate::error::AnyError;
use crate::formats::{CaseFile, Format, Ids, disassemble, read_back};
use crate::scrubber::Scrubber;
use crate::sys::files::write_atomically;
use crate::sys::interrupt::{self, Interrupted};

pub struct Publisher<'a> {
    triage: &'a Triage<'a>,
    store: &'a Store<'a>,
    /// The bugs that have a folder, from this run or an earlier one.
    names: BTreeSet<String>,
    /// By the digest of the module.
    assemblies: BTreeMap<Digest, Assembly>,
    /// With `--anonymise`.
    scrubber: Option<Scrubber>,
}

impl<'a> Publisher<'a> {
    pub fn new(triage: &'a Triage<'a>, store: &'a Store<'a>) -> Self {
        let mut names: BTreeSet<String> = store::read(&store.published_file()).unwrap_or_default();
        let earlier: serde_json::Value =
            store::read(&triage.output.join("summary.json")).unwrap_or_default();
        let listed = earlier["bugs"].as_array().into_iter().flatten();
        names.extend(listed.filter_map(|bug| Some(bug["name"].as_str()?.to_owned())));
        Self {
            triage,
            store,
            names,
            assemblies: BTreeMap::new(),
            scrubber: triage.goals.anonymises.then(Scrubber::new),
        }
    }

    /// The reports of an earlier run stay, since their turn may be still to come.
    pub fn publish_so_far(&mut self, findings: &[Finding]) -> Result<(), AnyError> {
        self.publish(findings, false).map(drop)
    }

    pub fn finish(mut self, findings: &[Finding]) -> Result<Summary, AnyError> {
        let summary = self.publish(findings, true)?;

        let current: BTreeSet<_> = summary.bugs.iter().map(|bug| bug.name.clone()).collect();
        for gone in self.names.difference(&current) {
            bug_folder::remove(self.triage.output, gone);
        }
        store::write(&self.store.published_file(), &current)?;
        Ok(summary)
    }

    fn publish(&mut self, findings: &[Finding], is_complete: bool) -> Result<Summary, AnyError> {
        let results = self.store.finished_reductions()?;
        let bugs = bugs::merge(&results, findings);
        let mut setup = self.store.setup.clone();
        let mut summary = Summary::new(self.triage, &setup, &bugs, findings, is_complete);
        if let Some((scrubber, folder)) = self.scrubber.as_ref().zip(self.triage.private_folder()) {
            setup = anonymous::setup(&setup, scrubber);
            write_atomically(
                &folder.join("inputs.txt"),
                anonymous::summary(&mut summary, scrubber).as_bytes(),
            )?;
        }

        self.names.extend(bugs.iter().map(|bug| bug.name.clone()));
        store::write(&self.store.published_file(), &self.names)?;

        let mut listings = Vec::new();
        for (bug, entry) in bugs.iter().zip(&summary.bugs) {
            let stored = |(reduction, _): &FinishedReduction, part| {
                fs::read(self.store.part(&reduction.input, part))
            };
            let results = bug.results.iter().map(|one| stored(one, Part::Best(one.0.format)));
            let results = results.collect::<Result<Vec<_>, _>>()?;
            let (reduction, result) = bug.results[0];
            let reproducer =
                result.reproducer.map(|_| stored(bug.results[0], Part::Reproducer)).transpose()?;
            let picture =
                result.has_picture.then(|| stored(bug.results[0], Part::Picture)).transpose()?;
            let assembly = self.assembly(&results[0], reduction.format, &bug.name)?;

            let contents = bug_folder::Contents {
                bug,
                entry,
                results,
                reproducer,
                picture,
                assembly: &assembly,
                scrubber: self.scrubber.as_ref(),
            };
            contents.write(&self.triage.output.join(&bug.name), &setup, self.triage)?;
            listings.push(assembly.listing);
        }

        write_atomically(
            &self.triage.output.join("index.html"),
            page::render(&summary, &listings).as_bytes(),
        )?;
        store::write(&self.triage.output.join("summary.json"), &summary)?;
        Ok(summary)
    }

    /// A missing or old `spirv-dis` costs only the assembly.
    fn assembly(
        &mut self,
        file: &[u8],
        format: Format,
        bug: &str,
    ) -> Result<Assembly, Interrupted> {
        let digest = Digest::of(file);
        if let Some(known) = self.assemblies.get(&digest) {
            return Ok(known.clone());
        }

        let assembly = match format {
            Format::Binary => {
                let exact = text_of(file, Ids::Numeric);
                interrupt::check()?;
                if let Err(reason) = &exact {
                    (self.triage.tell)(TriageEvent::Warning(&format!(
                        "{bug} has no assembly: {reason}"
                    )));
                }
                Assembly { exact: exact.ok(), listing: listing_of(file) }
            }
            Format::Fossilize => {
                let input = read_back(&CaseFile::whole(file), format);
                let modules = input.iter().flat_map(|input| input.case.modules());
                let listings: Vec<_> =
                    modules.map(|module| listing_of(&module.to_bytes())).collect();
                Assembly { exact: None, listing: listings.join("\n") }
            }
            _ => Assembly { exact: None, listing: String::from_utf8_lossy(file).into_owned() },
        };

        interrupt::check()?;
        self.assemblies.insert(digest, assembly.clone());
        Ok(assembly)
    }
}

fn text_of(module: &[u8], ids: Ids) -> Result<String, String> {
    disassemble(module, ids).unwrap_or_else(|error| Err(error.to_string()))
}

fn listing_of(module: &[u8]) -> String {
    text_of(module, Ids::Named).unwrap_or_else(|reason| format!("; no assembly: {reason}"))
}
