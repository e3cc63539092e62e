//! Matches what a case needs with what a device offers.

mod limits;
mod needs;
mod negotiation;
mod recorded_state;
mod stage_rules;

pub use needs::Needs;
pub use negotiation::{Agreement, Enabled, negotiate};
