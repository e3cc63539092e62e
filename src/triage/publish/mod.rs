//! Writes the reports. They follow from the store, so each run writes them all anew.

mod bug_folder;
mod page;
mod summary;

use std::fs;

pub use summary::Summary;

use super::bugs::Bug;
use super::scan::Finding;
use super::store::{self, Store};
use super::{Event, Triage};
use crate::files::write_atomically;
use crate::formats::{Ids, disassemble};
use crate::oracle::interrupt::{self, Interrupted};
use crate::search::Failure;

pub fn publish(
    triage: &Triage<'_>,
    store: &Store,
    bugs: &[Bug<'_>],
    findings: &[Finding],
) -> Result<Summary, Failure> {
    let summary_file = triage.output.join("summary.json");
    let summary = Summary::new(&store.setup, bugs, findings);
    let mut listings = Vec::new();
    for (bug, entry) in bugs.iter().zip(&summary.bugs) {
        let modules = bug.results.iter().map(|(r, _)| fs::read(store.best_module(&r.input)));
        let modules = modules.collect::<Result<Vec<_>, _>>()?;
        let assembly = assembly(&modules[0], Ids::Numeric)?;
        let listing = self::assembly(&modules[0], Ids::Named)?;
        if let Err(reason) = &assembly {
            (triage.tell)(Event::Warning(&format!("{} has no assembly: {reason}", bug.name)));
        }
        let listing = listing.unwrap_or_else(|reason| format!("; no assembly: {reason}"));
        let assembly = assembly.as_deref().ok();
        let contents = bug_folder::Contents { bug, entry, modules, assembly, listing: &listing };
        contents.write(&triage.output.join(&bug.name), &store.setup, &triage.probe)?;
        listings.push(listing);
    }
    let earlier = store::read::<serde_json::Value>(&summary_file).unwrap_or_default();
    let names = earlier["bugs"].as_array().into_iter().flatten().filter_map(|b| b["name"].as_str());
    for gone in names.filter(|&name| bugs.iter().all(|bug| bug.name != name)) {
        bug_folder::remove(triage.output, gone);
    }
    write_atomically(
        &triage.output.join("index.html"),
        page::render(&summary, &listings).as_bytes(),
    )?;
    store::write(&summary_file, &summary)?;
    Ok(summary)
}

/// A missing or old `spirv-dis` costs only the assembly.
fn assembly(module: &[u8], ids: Ids) -> Result<Result<String, String>, Interrupted> {
    let text = disassemble(module, ids).unwrap_or_else(|error| Err(error.to_string()));
    interrupt::signal().map_or(Ok(text), |_| Err(Interrupted))
}
