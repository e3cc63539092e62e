//! Says whether a candidate is as well defined as what it was made from.

use std::collections::BTreeMap;

use ash::vk;
use reducer_passes::interpret::{Budget, Fault, Memory, Reason, Trace};

use super::choices::run;
use super::explain::Unanswered;
use super::run::{Limits, Ran, Run};
use crate::case::complete::Staging;
use crate::case::link::interface_of;
use crate::case::usage::target_of;
use crate::case::{Case, Origin, Pipeline, ShaderId, given};

/// The search asks about many more candidates than it tests, so it looks at only so many pixels.
const PIXELS_AT_A_GLANCE: u32 = 1024;

/// A range of floats that is wider, for its size, is more than rounding.
const WIDE_SHARE: f64 = 1e-3;
const WIDE_LEVELS: f64 = 2.0;

pub type Traces = BTreeMap<ShaderId, Trace>;

/// What falls short of a clean run, without making it undefined.
#[derive(Clone, Debug, Default)]
pub struct Blemishes(Vec<Blemish>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Blemish {
    Tolerated(Reason),
    Doubt,
    /// Any value is right for a part of an output.
    Open(Reason),
    /// A fragment shader writes a colour that no attachment takes. A script format may add one.
    Unattached,
    /// A test that compares two outputs could take the error of a float for a bug.
    Wide,
}

#[derive(Debug)]
pub struct Referee {
    staging: Staging,
    budget: Budget,
    /// The test is the user's. It knows of no ranges.
    is_test_foreign: bool,
    /// Modules must still fit the pipeline that the user runs them in.
    attachments: Vec<(u32, vk::Format)>,
    is_picture_large: bool,
    of_input: Blemishes,
    /// Why a part of the input's run is not known.
    pub doubt: Option<Unanswered>,
}

impl Blemishes {
    pub fn are_among(&self, others: &Self) -> bool {
        self.0.iter().all(|blemish| others.0.contains(blemish))
    }

    fn add(&mut self, blemish: Blemish) {
        if !self.0.contains(&blemish) {
            self.0.push(blemish);
        }
    }
}

impl Referee {
    pub fn new(input: &Case, staging: Staging, is_test_foreign: bool) -> Result<Self, Unanswered> {
        let case = staged(&staging, input).map_err(|fault| Unanswered::new(input, &fault))?;
        let limits = Limits { checks_expectations: false, ..Limits::default() };
        let run = run(&case, limits).map_err(|fault| Unanswered::new(&case, &fault))?;

        let mut targets = case.pipelines.values().filter_map(|pipeline| target_of(pipeline));
        let pixels = |[width, height]: [u32; 2]| width.saturating_mul(height);

        let mut referee = Self {
            staging,
            budget: run.budget_for_variants(),
            is_test_foreign,
            attachments: attachments(&case),
            is_picture_large: targets.any(|target| pixels(target.size) > PIXELS_AT_A_GLANCE),
            of_input: Blemishes::default(),
            doubt: run.doubt.as_ref().map(|doubt| Unanswered::new(&case, doubt)),
        };
        referee.of_input = referee.blemishes(&case, &run);

        Ok(referee)
    }

    pub fn is_test_foreign(&self) -> bool {
        self.is_test_foreign
    }

    /// `None` unless it seems defined. Of a large picture, that is only likely; see [`Self::admits`].
    pub fn glance(&self, candidate: &Case) -> Option<Blemishes> {
        self.judge(candidate, self.glancing())
    }

    /// For a candidate that has passed [`Self::glance`].
    pub fn admits(&self, candidate: &Case) -> bool {
        let limits = Limits { most_pixels: None, ..self.glancing() };

        !self.is_picture_large
            || self.judge(candidate, limits).is_some_and(|found| found.are_among(&self.of_input))
    }

    pub fn traces(&self, candidate: &Case) -> Traces {
        let run = self.run(candidate, Limits { keeps_traces: true, ..self.glancing() });
        let traces = run.and_then(|(_, run)| run.observations.traces).unwrap_or_default();

        traces.into_iter().map(|(number, trace)| (ShaderId(number), trace)).collect()
    }

    fn glancing(&self) -> Limits {
        Limits {
            budget: self.budget,
            most_pixels: Some(PIXELS_AT_A_GLANCE),
            keeps_traces: false,
            checks_expectations: false,
        }
    }

    /// A test of the user's may hold the bytes, or lay the values out by each candidate's types.
    fn judge(&self, candidate: &Case, limits: Limits) -> Option<Blemishes> {
        let other = self.is_test_foreign.then(|| given::laid_out_again(candidate)).flatten();
        let mut all = Blemishes::default();

        for variant in [candidate].into_iter().chain(&other) {
            let (case, run) = self.run(variant, limits)?;
            self.blemishes(&case, &run).0.into_iter().for_each(|blemish| all.add(blemish));
        }
        Some(all)
    }

    fn run(&self, candidate: &Case, limits: Limits) -> Option<(Case, Run)> {
        let case = staged(&self.staging, candidate).ok()?;
        if candidate.origin == Origin::Modules && attachments(&case) != self.attachments {
            return None;
        }

        let run = run(&case, limits).ok()?;
        Some((case, run))
    }

    fn blemishes(&self, case: &Case, run: &Run) -> Blemishes {
        let mut all = Blemishes::default();
        run.observations
            .tolerated
            .iter()
            .for_each(|fault| all.add(Blemish::Tolerated(fault.reason)));
        run.doubt.iter().for_each(|_| all.add(Blemish::Doubt));

        if case.pipelines.values().any(|pipeline| has_unattached_output(case, pipeline)) {
            all.add(Blemish::Unattached);
        }

        for memory in run.outputs.values() {
            memory
                .flaws_in(0, memory.size())
                .for_each(|(_, flaw)| all.add(Blemish::Open(flaw.reason)));
            if self.is_test_foreign && has_wide_range(memory) {
                all.add(Blemish::Wide);
            }
        }

        all
    }
}

fn staged(staging: &Staging, case: &Case) -> Ran<Case> {
    staging
        .to_run(case, &|_| {})
        .map_err(|reason| Fault::not_modelled(format!("a case of which {reason}")))
}

fn attachments(case: &Case) -> Vec<(u32, vk::Format)> {
    let targets = case.pipelines.values().filter_map(|pipeline| target_of(pipeline));
    let colors = targets.flat_map(|target| &target.colors);

    colors.map(|(&location, color)| (location, color.image.format)).collect()
}

fn has_unattached_output(case: &Case, pipeline: &Pipeline) -> bool {
    let Some(target) = target_of(pipeline) else { return false };
    let fragment =
        pipeline.stages.iter().find(|stage| stage.kind == vk::ShaderStageFlags::FRAGMENT);
    let outputs = fragment
        .and_then(|stage| interface_of(case, stage).ok())
        .into_iter()
        .flat_map(|one| one.outputs);

    outputs.flat_map(|output| output.slots).any(|slot| !target.colors.contains_key(&slot.location))
}

fn has_wide_range(memory: &Memory) -> bool {
    (0..memory.size()).filter_map(|offset| memory.field_at(offset)).any(|field| {
        let [low, high] = field.ends();
        match field.low.scalar.is_float() {
            true => high - low > WIDE_SHARE * low.abs().max(high.abs()).max(WIDE_SHARE),
            false => high - low > WIDE_LEVELS,
        }
    })
}
