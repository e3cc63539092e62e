//! Edits as data, and the one place that applies them, repairs what they break and sweeps.

mod apply;
pub mod branches;
mod change;
pub mod composites;
pub mod declarations;
pub mod decorations;
mod opportunity;
mod patch;
pub mod renumber;
mod repair;
mod retention;
mod term;

pub use apply::{Edited, apply, sweep, working_order};
pub use change::Edit;
pub use opportunity::{Opportunity, share_risk};
pub use term::{Template, Term};
