//! All that a case has and AmberScript cannot say, so that one error names it all.

use std::collections::BTreeSet;

use crate::case::Extras;
use crate::formats::script::Inexpressible;

#[derive(Default)]
pub struct Refusals(BTreeSet<String>);

impl Refusals {
    pub fn add(&mut self, what: impl Into<String>) {
        self.0.insert(what.into());
    }

    /// Adds each thing that is there.
    pub fn add_any<const N: usize>(&mut self, things: [(bool, &str); N]) {
        self.0.extend(things.into_iter().filter(|thing| thing.0).map(|thing| thing.1.into()));
    }

    pub fn add_extras(&mut self, extras: &Extras) {
        self.0.extend(extras.keys().cloned());
    }

    pub fn into_result(self) -> Result<(), Inexpressible> {
        if self.0.is_empty() {
            return Ok(());
        }
        let things = Vec::from_iter(self.0).join("; ");
        Err(Inexpressible(format!("AmberScript cannot express {things}")))
    }
}
