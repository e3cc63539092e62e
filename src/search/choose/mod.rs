//! Which candidate to test next. This follows from the verdicts so far and from nothing else: no
//! test runs here, and neither the clock nor the number of jobs is seen.
//!
//! A *move* is one opportunity of one pass. Risks add up: moves whose *risks* come to r keep the bug
//! with a chance of e^-r, so a small risk is about the chance of losing it. From the bottom up:
//!
//! | File | Job |
//! |---|---|
//! | `moves`, `kinds`, `losses`, `evidence` | name a move from one module to the next, and remember how it fared |
//! | `validators`, `chunk`, `draft`, `proposal` | apply moves to a case, leaving out those that make it invalid |
//! | `agenda` | pick the moves for one candidate, in tiers, up to the risk budget |
//! | `strategy` | the state machine: gather moves, bisect a failure, end a round |
//! | `cache`, `forecast`, `planner` | skip candidates that are known, and guess verdicts |

mod agenda;
mod cache;
mod chunk;
mod draft;
mod evidence;
mod forecast;
mod kinds;
mod losses;
mod moves;
mod planner;
mod proposal;
mod strategy;
#[cfg(test)]
mod tests;
mod validators;

pub use planner::{Planner, Trial};
pub use proposal::Notice;
