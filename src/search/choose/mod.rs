//! Which candidate to test next. This follows from the verdicts so far and from nothing else: no
//! test runs here, and neither the clock nor the number of jobs is seen.
//!
//! A *move* is one opportunity of one pass, and its *risk* is roughly the chance that it loses the
//! bug. Risks add up. From the bottom up:
//!
//! | File | Job |
//! |---|---|
//! | `moves`, `evidence` | name a move from one module to the next, and remember how it fared |
//! | `chunk`, `draft` | apply moves to a module, leaving out those that make it invalid |
//! | `agenda` | pick the moves for one candidate, in tiers, up to even odds |
//! | `strategy` | the state machine: gather moves, bisect a failure, end a round |
//! | `cache`, `forecast`, `planner` | skip candidates that are known or invalid, and guess verdicts |

mod agenda;
mod cache;
mod chunk;
mod draft;
mod evidence;
mod forecast;
mod moves;
mod planner;
mod proposal;
mod strategy;
#[cfg(test)]
mod tests;

pub use planner::{Planner, Trial};
pub use proposal::Notice;
