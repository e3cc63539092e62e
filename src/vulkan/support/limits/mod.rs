//! Where a case goes beyond a device's limits.

mod layout;
mod ledger;
mod resources;
mod stages;
mod state;

pub use ledger::Limits;

use crate::case::complete::layout_of;
use crate::case::needs::ReflectedStage;
use crate::case::{Case, Pipeline};

impl Limits {
    /// Of the data and the commands.
    pub fn of_shared_parts(case: &Case) -> Self {
        let mut limits = Self::default();
        resources::add(&mut limits, case);
        limits
    }

    pub fn add_pipeline(
        &mut self,
        case: &Case,
        pipeline: &Pipeline,
        stages: &[ReflectedStage<'_>],
    ) {
        if let Ok(layout) = layout_of(case, pipeline) {
            layout::add(self, pipeline, &layout);
        }
        state::add(self, pipeline);
        stages.iter().for_each(|stage| stages::add(self, stage));
    }
}
