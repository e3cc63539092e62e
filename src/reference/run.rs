//! How far a run may go, and what it leaves.

use std::collections::BTreeMap;

use reducer_passes::interpret::{Budget, Fault, Memory, Observations};

use crate::case::outputs::{self, Checkpoint, FailedExpectation, Picture};
use crate::case::usage::Usage;
use crate::case::{BufferId, Case, PipelineId};

pub(super) type Ran<T = ()> = Result<T, Box<Fault>>;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub budget: Budget,
    /// Of a larger picture, only about so many are drawn. Such a run proves nothing.
    pub most_pixels: Option<u32>,
    pub keeps_traces: bool,
    pub checks_expectations: bool,
}

impl Default for Limits {
    /// Seconds for one invocation, and about a minute for all.
    fn default() -> Self {
        let budget = Budget { invocation: 1 << 27, total: 1 << 32 };
        Self { budget, most_pixels: None, keeps_traces: false, checks_expectations: true }
    }
}

/// A run in which nothing undefined was found.
pub struct Run {
    pub outputs: BTreeMap<Checkpoint, Memory>,
    pub failed_expectations: Vec<FailedExpectation>,
    /// Why a part of the run is not known. The rest of the outputs still is.
    pub doubt: Option<Box<Fault>>,
    pub observations: Observations,
    pub(super) usage: Usage,
    /// Those that ran, the latest last.
    pub(super) pipelines: Vec<PipelineId>,
}

impl Run {
    /// For what is made from this case. An edit may well make it slower, but not by much.
    pub fn budget_for_variants(&self) -> Budget {
        let Observations { longest, steps, .. } = self.observations;
        let most = Limits::default().budget;

        Budget {
            invocation: (4 * longest + 10_000).min(most.invocation),
            total: (8 * steps + 10_000_000).min(most.total),
        }
    }

    /// For what a compiler has made of this case, which it may have made much longer.
    pub fn budget_for_compiled(&self) -> Budget {
        let (variants, most) = (self.budget_for_variants(), Limits::default().budget);
        Budget { invocation: (16 * variants.invocation).min(most.invocation), total: most.total }
    }

    /// What the last command that may write the buffer left in it.
    pub(super) fn last(&self, id: BufferId) -> Option<&Memory> {
        self.outputs.iter().rfind(|(checkpoint, _)| checkpoint.buffer == id).map(|(_, last)| last)
    }

    /// What was drawn last, with each channel at the least that it may be.
    pub fn picture(&self, case: &Case) -> Option<Picture> {
        let texels =
            |id| self.last(id).map(|last| last.lowest().to_vec()).unwrap_or_default().into();
        let picture = |id| outputs::picture(&case.pipelines[id], &self.usage, &texels);

        self.pipelines.iter().rev().find_map(picture)
    }

    /// The right picture and the one that was got, which differ only where that is wrong.
    pub fn pictures_beside(
        &self,
        case: &Case,
        got: &BTreeMap<Checkpoint, Memory>,
    ) -> Option<[Picture; 2]> {
        let picture = self.picture(case)?;
        let (checkpoint, right) =
            self.outputs.iter().rfind(|(one, _)| one.buffer == picture.buffer)?;

        Some(
            right
                .nearest_pair(got.get(checkpoint)?)
                .map(|texels| Picture { texels: texels.into(), ..picture }),
        )
    }
}
