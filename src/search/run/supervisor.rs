//! Runs the search, and doubts its verdicts.
//!
//! The best module is rechecked now and then. When that fails, the input tells why:
//!
//! | The input shows the bug | Cause | Remedy |
//! |---|---|---|
//! | always | the reduction made the bug flaky | go back, and confirm each gain |
//! | sometimes | the bug is intermittent | measure its rate, and retry each candidate |
//! | never, and later always | the rig was down | forget the verdicts since the last good check |

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use super::driver::Driver;
use super::early_rechecks::FINAL_RUNS;
use crate::case::Case;
use crate::error::SearchError;
use crate::search::choose::Planner;
use crate::search::context::Halt;
use crate::search::interface::{Ending, Event, Outcome, Settings};
use crate::search::sample::{Goal, Sample};

/// Steps before the first recheck. Later ones are this plus a quarter of the steps so far apart.
const SHORTEST_INTERVAL: u64 = 40;
const LONGEST_INTERVAL: u64 = 200;

/// A cosmetic edit that loses the bug hints at chance, or at the layout of the heap.
const FINAL_RUNS_FOR_FRAGILE_BUG: u32 = 12;

/// An input that shows the bug this many times in a row is taken to do so always.
const STEADY: u32 = 24;
/// Enough to know a rate to within about a third.
const MEASUREMENT: Goal = Goal { hits: 8, within: 200 };
/// Above this chance of missing a good candidate, a result cannot be called minimal.
const TOLERABLE_MISS_CHANCE: f64 = 0.25;

/// The confirmation that a bug gets once it has turned flaky. It doubles at each further setback.
const FIRST_CONFIRMATION: u32 = 8;
/// At this many, the search ends on the module that it went back to.
const MOST_SETBACKS: u32 = 4;
/// Outages with no good check between them; an input that fails more often is flaky itself.
const MOST_OUTAGES: u32 = 3;
/// Each wait for the rig is twice as long as the last.
const WAITS: u32 = 7;

pub struct Supervisor<'scope, 'env> {
    driver: Driver<'scope, 'env>,
    settings: &'env Settings,
    /// As it was at the last good check.
    checkpoint: Planner,
    next_check: u64,
    /// How often the bug shows, once it has proved intermittent.
    rate: Option<Sample>,
    /// How often the search went back to a larger module.
    setbacks: u32,
    outages: u32,
    /// The size of the best module when skipped candidates last got another round.
    size_at_last_repeat: Option<usize>,
}

impl<'scope, 'env> Supervisor<'scope, 'env> {
    pub fn new(driver: Driver<'scope, 'env>, settings: &'env Settings) -> Self {
        Self {
            checkpoint: driver.planner.clone(),
            driver,
            settings,
            next_check: SHORTEST_INTERVAL,
            rate: None,
            setbacks: 0,
            outages: 0,
            size_at_last_repeat: None,
        }
    }

    pub fn run(mut self) -> Result<Outcome, SearchError> {
        let ending = match self.search() {
            Ok(ending) | Err(Halt::Ended(ending)) => ending,
            Err(Halt::Failed(error)) => return Err(error),
        };
        self.driver.wind_down();

        // A signal, or an error, leaves no time for that.
        if ending != Ending::TimeLimit || self.driver.validate_best().is_err() {
            self.driver.keep_only_validated();
        }

        let rechecks = self.driver.history.rechecks();
        Ok(Outcome {
            best: self.driver.history.latest().clone(),
            ending,
            rechecks,
            flaky: self.setbacks > 0 || self.rate.is_some() || rechecks.misses() > 0,
            last_steps: self.driver.last_steps,
            accepts_empty_module: self.driver.accepts_empty_module(),
            is_last_round_sampled: ending == Ending::Minimal
                && self.driver.planner.has_given_up_on_moves(),
            statistics: self.driver.statistics,
        })
    }

    fn search(&mut self) -> Result<Ending, Halt> {
        if self.settings.has_missed_input && self.settings.step_limit != Some(0) {
            self.measure_input_unless_steady()?;
        }

        while self.setbacks < MOST_SETBACKS {
            let skipped_before = self.driver.skipped;
            let Some(ending) = self.driver.step()? else {
                // A test that cannot tell may be waiting for its device, and then so should we.
                let has_skipped = self.driver.skipped > skipped_before;
                if has_skipped || self.driver.statistics.steps >= self.next_check {
                    self.recheck(1)?;
                }
                continue;
            };

            if ending == Ending::Minimal && self.opens_another_round()? {
                continue;
            } else if self.result_stands()? {
                return Ok(if ending == Ending::Minimal { self.how_minimal() } else { ending });
            }
        }
        Ok(Ending::Flaky)
    }

    /// Whether some of the boring verdicts may now come out differently.
    fn opens_another_round(&mut self) -> Result<bool, Halt> {
        let size = Some(self.driver.history.latest().instruction_count());
        let are_skips_asked_again = self.driver.skipped > 0 && self.size_at_last_repeat != size;
        if are_skips_asked_again {
            self.size_at_last_repeat = size;
            self.driver.skipped = 0;
        }

        let is_open = self.driver.relax_test()? || are_skips_asked_again;
        if is_open {
            self.start_afresh();
        }
        Ok(is_open)
    }

    /// What can be said of a result that no pass could shrink.
    fn how_minimal(&self) -> Ending {
        let miss_chance = self.rate.map_or(0.0, |rate| self.driver.repeats.miss_chance(rate));
        let size = |case: &Case| (case.instruction_count(), case.pipeline_count());
        let is_unreduced = size(self.driver.history.latest()) == size(self.driver.history.input());

        let last = self.driver.last_steps;
        let over_limit = last.timed_out + last.out_of_memory;
        if self.setbacks > 0 || miss_chance > TOLERABLE_MISS_CHANCE {
            Ending::Flaky
        } else if last.skipped > 0 || over_limit > 0 && (is_unreduced || over_limit * 3 > last.all)
        {
            Ending::Inconclusive
        } else {
            Ending::Minimal
        }
    }

    /// The last check; `false` if the search has to go on.
    fn result_stands(&mut self) -> Result<bool, Halt> {
        if self.driver.statistics.steps == 0 {
            return Ok(true);
        }

        let runs = if self.setbacks > 0 {
            2 * self.driver.repeats.confirm
        } else if self.driver.planner.has_lost_bug_to_cosmetics() && self.rate.is_none() {
            FINAL_RUNS_FOR_FRAGILE_BUG
        } else {
            FINAL_RUNS
        };
        if !self.recheck(runs)? {
            return Ok(false);
        }

        // The result may be flakier than the input, and the last round has then missed too much.
        let so_far = self.driver.history.rechecks();
        if so_far.misses() == 0 {
            return Ok(true);
        }
        self.sample_best(Goal {
            hits: MEASUREMENT.hits.saturating_sub(so_far.hits),
            ..MEASUREMENT
        })?;
        let is_redone = self.adopt_rate(self.driver.history.rechecks())?;
        Ok(!is_redone)
    }

    /// Whether the best module shows the bug so many times. If not, the search is set right.
    fn recheck(&mut self, hits: u32) -> Result<bool, Halt> {
        self.driver.validate_best()?;
        let steps = self.driver.statistics.steps;
        self.next_check = steps + (SHORTEST_INTERVAL + steps / 4).min(LONGEST_INTERVAL);

        let goal = self.goal(hits);
        if goal.is_met_by(self.sample_best(goal)?) {
            self.checkpoint = self.driver.planner.clone();
            self.outages = 0;
            return Ok(true);
        }

        self.driver.drop_tree();
        match self.rate {
            None => self.explain_first_miss()?,
            Some(_) => self.explain_run_of_misses()?,
        }
        Ok(false)
    }

    fn explain_first_miss(&mut self) -> Result<(), Halt> {
        let was_down = self.wait_for_input()?.misses() > 0;
        if !self.measure_input_unless_steady()? {
            return Ok(());
        }

        self.outages += u32::from(was_down);
        if was_down && self.outages <= MOST_OUTAGES && self.sample_best(Goal::every(1))?.hits > 0 {
            return self.recover_from_outage();
        }
        self.go_back(FIRST_CONFIRMATION)
    }

    /// The bug is known to be intermittent, and the best module has missed more than it should.
    fn explain_run_of_misses(&mut self) -> Result<(), Halt> {
        let was_down = self.wait_for_input()?.runs > self.goal(1).within;
        self.outages += 1;

        // Three hits, in the runs that five should take: lenient, since going back loses work.
        let goal = Goal { hits: 3, within: self.goal(5).within };
        let sample = self.sample_best(goal)?;
        if !goal.is_met_by(sample) || self.outages > MOST_OUTAGES {
            self.go_back(2)
        } else if was_down {
            self.recover_from_outage()
        } else {
            self.adopt_rate(self.driver.history.rechecks()).map(drop)
        }
    }

    /// Returns whether the input always shows the bug. If not, retries follow its rate from now on.
    fn measure_input_unless_steady(&mut self) -> Result<bool, Halt> {
        let input = self.driver.history.input().clone();
        let first = self.sample(&input, Goal::every(STEADY))?;
        if first.misses() == 0 {
            return Ok(true);
        }

        let mut second = self.sample(&input, MEASUREMENT)?;
        if second.hits == 0 {
            second = second.plus(self.wait_for_input()?);
        }
        self.adopt_rate(first.plus(second))?;
        Ok(false)
    }

    /// Whether the rate calls for so many more retries that the boring verdicts are void.
    fn adopt_rate(&mut self, rate: Sample) -> Result<bool, Halt> {
        let is_first = self.rate.replace(rate).is_none();
        let needed = rate.retries_needed();
        let is_ours_to_choose = self.settings.retries.is_none() && self.settings.confirm == 1;
        // Starting afresh is costly, so it takes half as many retries again.
        let is_raised = is_ours_to_choose && 2 * needed > 3 * self.driver.repeats.retries;

        if is_raised {
            self.driver.repeats.retries = needed;
            if is_first {
                // The earlier setbacks were bad luck, and not a fault of those modules.
                self.driver.repeats.confirm = 1;
                self.setbacks = 0;
            }
            self.start_afresh();
        }
        if is_first || is_raised {
            let retries = self.driver.repeats.retries;
            self.driver.notify(Event::Intermittent { rate, retries })?;
        }
        Ok(is_raised)
    }

    fn start_afresh(&mut self) {
        self.driver.forget_verdicts();
        self.checkpoint = self.driver.planner.clone();
    }

    fn recover_from_outage(&mut self) -> Result<(), Halt> {
        let best = self.driver.planner.best().clone();
        self.driver.planner = self.checkpoint.clone().moved_to(best);
        self.driver.history.forget_rechecks();
        self.driver.notify(Event::RigRecovered)
    }

    /// Goes on from the latest earlier module that holds, with more confirmation.
    fn go_back(&mut self, least_confirmation: u32) -> Result<(), Halt> {
        self.setbacks += 1;
        let confirm = self.driver.repeats.confirm.saturating_mul(2).max(least_confirmation);
        self.driver.repeats.confirm = confirm;

        let unreliable = self.driver.history.latest().clone();
        let goal = self.goal(confirm.saturating_mul(2));
        let mut steps_back = 1;
        let mut rechecks = Sample::default();
        while let Some(earlier) = self.driver.history.before_latest(steps_back).cloned() {
            let sample = self.sample(&earlier, goal)?;
            if goal.is_met_by(sample) {
                rechecks = sample;
                break;
            }
            steps_back += 1;
        }
        self.driver.history.drop_latest(steps_back);
        self.driver.history.add_rechecks(rechecks);

        let best = self.driver.history.latest().clone();
        let restored = Rc::new(self.driver.input.restore(best.clone()));
        self.driver.planner = self.checkpoint.clone().moved_to(restored).without_blame();
        self.checkpoint = self.driver.planner.clone();
        self.driver.notify(Event::Flaky { unreliable: &unreliable, best: &best })
    }

    /// So many hits, each with the runs that this bug needs to show.
    fn goal(&self, hits: u32) -> Goal {
        let needed = self.rate.map_or(1, Sample::retries_needed);
        Goal { hits, within: hits.saturating_mul(needed.max(self.driver.repeats.retries)) }
    }

    /// Runs the input until it shows the bug: a few times at once, and then after longer and longer waits.
    fn wait_for_input(&mut self) -> Result<Sample, Halt> {
        let input = self.driver.history.input().clone();
        let burst = Goal { hits: 1, within: self.goal(1).within.max(8) };

        let mut sample =
            self.sample(&input, Goal { within: burst.within.saturating_mul(2), ..burst })?;
        let mut waits = self.waits();
        while sample.hits == 0 {
            let wait = waits.next().ok_or(Halt::Failed(SearchError::RigBroken))?;
            self.driver.notify(Event::RigBroken { wait })?;
            self.driver.pause(wait, &input)?;
            sample = sample.plus(self.sample(&input, burst)?);
        }
        Ok(sample)
    }

    fn sample_best(&mut self, goal: Goal) -> Result<Sample, Halt> {
        let best = self.driver.history.latest().clone();
        let sample = self.sample(&best, goal)?;
        self.driver.history.add_rechecks(sample);
        Ok(sample)
    }

    /// Waits for a test that cannot tell.
    fn sample(&mut self, case: &Arc<Case>, goal: Goal) -> Result<Sample, Halt> {
        let mut waits = self.waits();
        loop {
            if let Some(sample) = self.driver.sample(case, goal)? {
                return Ok(sample);
            }
            let wait = waits.next().ok_or(Halt::Failed(SearchError::RigBusy))?;
            self.driver.notify(Event::RigBusy { wait })?;
            self.driver.pause(wait, case)?;
        }
    }

    /// A rig whose tests are slow, such as a phone, is also slow to come back.
    fn waits(&self) -> impl Iterator<Item = Duration> + use<> {
        let usual = self.driver.jobs.counts.mean_time();
        let first = usual.clamp(Duration::from_millis(200), Duration::from_secs(10));
        (0..WAITS).map(move |doublings| first * (1 << doublings))
    }
}
