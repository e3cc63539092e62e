//! Runs a case in the interpreter, to know whether it is defined and what it must leave behind.

mod answers;
mod bindings;
mod choices;
mod commands;
mod compare;
mod draw;
mod expectations;
mod explain;
mod listing;
mod referee;
mod run;
mod texels;
mod units;

pub use answers::{with_answers, without_expectations};
pub use choices::run;
pub use compare::wrong_values;
pub use explain::Unanswered;
pub use listing::listing;
pub use referee::{Blemishes, Referee, Traces};
pub use run::{Limits, Run};
