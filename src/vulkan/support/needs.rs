//! All that one or more cases ask of a device.

use super::limits::Limits;
use super::recorded_state;
use super::stage_rules::StageRules;
use crate::case::Case;
use crate::case::needs::Demands;

#[derive(Clone, Debug, Default)]
pub struct Needs {
    pub(super) demands: Demands,
    pub(super) limits: Limits,
    pub(super) stage_rules: StageRules,
}

impl Needs {
    /// For a case that is complete.
    pub fn of(case: &Case) -> Self {
        let mut limits = Limits::of_shared_parts(case);
        let mut stage_rules = StageRules::default();

        let mut demands = Demands::of(case, |pipeline, stages| {
            limits.add_pipeline(case, pipeline, stages);
            stages.iter().for_each(|stage| stage_rules.add(stage));
        });
        recorded_state::add(&mut demands, case);

        Self { demands, limits, stage_rules }
    }

    pub fn merge(&mut self, other: &Self) {
        self.demands.merge(&other.demands);
        self.limits.merge(&other.limits);
        self.stage_rules.merge(&other.stage_rules);
    }
}
