//! Runs the search and rechecks its best module. If that fails, tells a flaky bug from a broken rig.

use std::rc::Rc;
use std::time::Duration;

use reducer_passes::ir::Module;

use super::driver::Driver;
use super::strategy::Strategy;
use super::workshop::Halt;
use super::{Ending, Event, Outcome, SearchError, Settings};

/// Steps before the first recheck. Later ones are this plus a quarter of the steps so far apart.
const SHORTEST_INTERVAL: u64 = 40;
const LONGEST_INTERVAL: u64 = 200;
const FINAL_RUNS: u32 = 2;
/// A bug that minds names or ids is likely to depend on the layout of the heap.
const FINAL_RUNS_AFTER_ODDITY: u32 = 12;
/// The confirmation that a flaky test gets at first. It doubles each time that it proves too little.
const FIRST_CONFIRMATION: u32 = 8;
/// After this many, the search ends on the module that it went back to.
const MOST_SETBACKS: u32 = 4;
/// Outages with no good check between them; an input that fails more often is flaky itself.
const MOST_OUTAGES: u32 = 3;
/// Each wait for a broken rig is twice as long as the last.
const WAITS: u32 = 7;

pub struct Supervisor<'scope, 'env> {
    driver: Driver<'scope, 'env>,
    is_checking: bool,
    /// As it was at the last good check.
    checkpoint: Strategy,
    next_check: u64,
    setbacks: u32,
    outages: u32,
    /// How many rechecks in a row the best module of the checkpoint has passed.
    passed: u32,
}

impl<'scope, 'env> Supervisor<'scope, 'env> {
    pub fn new(driver: Driver<'scope, 'env>, settings: &Settings) -> Self {
        Self {
            is_checking: settings.recheck,
            checkpoint: driver.strategy.clone(),
            driver,
            next_check: SHORTEST_INTERVAL,
            setbacks: 0,
            outages: 0,
            passed: 0,
        }
    }

    pub fn run(mut self) -> Result<Outcome, SearchError> {
        let ending = match self.search() {
            Ok(ending) | Err(Halt::Ended(ending)) => ending,
            Err(Halt::Failed(error)) => return Err(error),
        };
        let (passed, flaky) = (self.passed_by_best(), self.setbacks > 0);
        Ok(Outcome { reproduced: (passed, passed), flaky, ..self.driver.finish(ending) })
    }

    fn search(&mut self) -> Result<Ending, Halt> {
        loop {
            match self.driver.step()? {
                Some(ending) if self.result_stands()? => return Ok(ending),
                None if self.is_checking && self.driver.statistics.steps >= self.next_check => {
                    self.recheck(1)?;
                }
                _ => {}
            }
        }
    }

    fn passed_by_best(&self) -> u32 {
        if Rc::ptr_eq(self.checkpoint.best(), self.driver.strategy.best()) {
            self.passed
        } else {
            0
        }
    }

    /// The last check; `false` if the search has to go on.
    fn result_stands(&mut self) -> Result<bool, Halt> {
        if !self.is_checking || self.driver.statistics.steps == 0 {
            return Ok(true);
        }
        let runs = match self.setbacks > 0 {
            _ if self.driver.history.is_at_input() => 1,
            true => 2 * self.driver.confirm,
            false if self.driver.strategy.has_seen_oddity => FINAL_RUNS_AFTER_ODDITY,
            false => FINAL_RUNS,
        };
        Ok(self.recheck(runs)? || self.setbacks >= MOST_SETBACKS)
    }

    /// Whether the best module holds for so many runs. If not, the search is set back.
    fn recheck(&mut self, runs: u32) -> Result<bool, Halt> {
        let steps = self.driver.statistics.steps;
        self.next_check = steps + (SHORTEST_INTERVAL + steps / 4).min(LONGEST_INTERVAL);
        let best = self.driver.history.latest().clone();
        if self.driver.holds(&best, runs)? {
            self.passed = self.passed_by_best() + runs;
            self.checkpoint = self.driver.strategy.clone();
            self.outages = 0;
            return Ok(true);
        }
        self.driver.drop_tree();
        let input = self.driver.history.input().clone();
        if !self.driver.holds(&input, 1)? {
            self.wait_for_rig(&input)?;
            self.outages += 1;
            if self.outages <= MOST_OUTAGES && self.driver.holds(&best, 1)? {
                self.driver.strategy =
                    self.checkpoint.clone().moved_to(self.driver.strategy.best().clone());
                return Ok(false);
            }
        }
        self.go_back(&best)?;
        Ok(false)
    }

    fn wait_for_rig(&mut self, input: &Module) -> Result<(), Halt> {
        // A rig whose tests are slow, such as a phone, is also slow to come back.
        let usual = self.driver.jobs.tally.time.div_f64(self.driver.jobs.tally.runs.max(1) as f64);
        let first = Duration::from_millis(usual.as_millis().clamp(200, 10_000) as u64);
        for wait in (0..WAITS).map(|doublings| first * (1 << doublings)) {
            self.driver.notify(Event::RigBroken { wait })?;
            self.driver.pause(wait)?;
            if self.driver.holds(input, 1)? {
                return self.driver.notify(Event::RigRecovered);
            }
        }
        Err(Halt::Failed(SearchError::RigBroken))
    }

    /// Goes on from the latest earlier module that holds, with more confirmation.
    fn go_back(&mut self, unreliable: &Module) -> Result<(), Halt> {
        self.setbacks += 1;
        self.driver.confirm = self.driver.confirm.saturating_mul(2).max(FIRST_CONFIRMATION);
        let (runs, mut steps_back) = (2 * self.driver.confirm, 1);
        self.passed = 0;
        while let Some(earlier) = self.driver.history.before_latest(steps_back).cloned() {
            if self.driver.holds(&earlier, runs)? {
                self.passed = runs;
                break;
            }
            steps_back += 1;
        }
        self.driver.history.drop_latest(steps_back);
        let best = self.driver.history.latest().clone();
        let restored = Rc::new(self.driver.strategy.best().restore(best.clone()));
        self.driver.strategy = self.checkpoint.clone().moved_to(restored).without_blame();
        self.checkpoint = self.driver.strategy.clone();
        self.driver.notify(Event::Flaky { unreliable, best: &best })
    }
}
