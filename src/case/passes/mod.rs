//! The passes on a case: on its pipelines, state, data and commands.
//!
//! Like the passes on a module they only describe, and need not be sure that the stages still link.

mod anonymise;
mod apply;
mod attachments;
mod bindings;
mod commands;
mod data;
mod opportunity;
mod pipelines;
mod references;
mod run;
mod specialization;
mod stages;
mod state;
mod table;
mod unused;
mod varyings;

pub use anonymise::{chosen_names, remnants};
pub use apply::{apply, retain_commands};
pub use opportunity::{CaseOpportunity, CaseView, Effect};
pub use table::{ANONYMISING_PASSES, CASE_PASSES, CasePass};
