//! Rechecks the best module, and tells a flaky bug from a broken rig when it fails.

use std::rc::Rc;
use std::time::{Duration, Instant};

use reducer_passes::ir::Module;

use super::driver::{Driver, POLL};
use super::jobs::Order;
use super::strategy::Strategy;
use super::workshop::Halt;
use super::{Event, SearchError, Settings, Verdict};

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

pub struct Trust {
    is_checking: bool,
    /// As it was at the last good check.
    checkpoint: Strategy,
    next_check: u64,
    setbacks: u32,
    outages: u32,
    pub confirm: u32,
    /// In how many rechecks the best module was interesting, and out of how many.
    pub reproduced: (u32, u32),
}

impl Trust {
    pub fn new(strategy: &Strategy, settings: &Settings) -> Self {
        Self {
            is_checking: settings.recheck,
            checkpoint: strategy.clone(),
            next_check: SHORTEST_INTERVAL,
            setbacks: 0,
            outages: 0,
            confirm: settings.confirm,
            reproduced: (0, 0),
        }
    }

    pub fn is_flaky(&self) -> bool {
        self.setbacks > 0
    }
}

impl Driver<'_, '_, '_> {
    pub fn recheck_if_due(&mut self) -> Result<(), Halt> {
        if self.trust.is_checking && self.statistics.steps >= self.trust.next_check {
            self.recheck(1)?;
        }
        Ok(())
    }

    /// The last check; `false` if the search has to go on.
    pub fn result_stands(&mut self) -> Result<bool, Halt> {
        if !self.trust.is_checking || self.statistics.steps == 0 {
            return Ok(true);
        }
        let runs = match self.trust.is_flaky() {
            _ if self.history.is_at_input() => 1,
            true => 2 * self.trust.confirm,
            false if self.strategy.has_seen_oddity => FINAL_RUNS_AFTER_ODDITY,
            false => FINAL_RUNS,
        };
        Ok(self.recheck(runs)? || self.trust.setbacks >= MOST_SETBACKS)
    }

    /// Whether the best module holds for so many runs. If not, the search is set back.
    fn recheck(&mut self, runs: u32) -> Result<bool, Halt> {
        let steps = self.statistics.steps;
        self.trust.next_check = steps + (SHORTEST_INTERVAL + steps / 4).min(LONGEST_INTERVAL);
        let best = self.history.latest().clone();
        if self.holds(&best, runs)? {
            let (hits, total) = self.trust.reproduced;
            self.trust.reproduced = (hits + runs, total + runs);
            self.trust.checkpoint = self.strategy.clone();
            self.trust.outages = 0;
            return Ok(true);
        }
        self.drop_tree();
        let input = self.history.input().clone();
        if !self.holds(&input, 1)? {
            self.wait_for_rig(&input)?;
            self.trust.outages += 1;
            if self.trust.outages <= MOST_OUTAGES && self.holds(&best, 1)? {
                self.strategy =
                    self.trust.checkpoint.clone().moved_to(self.strategy.best().clone());
                return Ok(false);
            }
        }
        self.go_back(&best)?;
        Ok(false)
    }

    fn wait_for_rig(&mut self, input: &Module) -> Result<(), Halt> {
        // A rig whose tests are slow, such as a phone, is also slow to come back.
        let usual = self.jobs.tally.time.div_f64(self.jobs.tally.runs.max(1) as f64);
        let first = Duration::from_millis(usual.as_millis().clamp(200, 10_000) as u64);
        for wait in (0..WAITS).map(|doublings| first * (1 << doublings)) {
            self.notify(Event::RigBroken { wait })?;
            let start = Instant::now();
            while start.elapsed() < wait {
                self.collect(POLL)?;
            }
            if self.holds(input, 1)? {
                return self.notify(Event::RigRecovered);
            }
        }
        Err(Halt::Failed(SearchError::RigBroken))
    }

    /// Goes on from the latest earlier module that holds, with more confirmation.
    fn go_back(&mut self, unreliable: &Module) -> Result<(), Halt> {
        self.trust.setbacks += 1;
        self.trust.confirm = self.trust.confirm.saturating_mul(2).max(FIRST_CONFIRMATION);
        let (runs, mut steps_back) = (2 * self.trust.confirm, 1);
        self.trust.reproduced = (0, 0);
        while let Some(earlier) = self.history.before_latest(steps_back).cloned() {
            if self.holds(&earlier, runs)? {
                self.trust.reproduced = (runs, runs);
                break;
            }
            steps_back += 1;
        }
        self.history.drop_latest(steps_back);
        let best = self.history.latest().clone();
        let restored = Rc::new(self.strategy.best().restore(best.clone()));
        self.strategy = self.trust.checkpoint.clone().moved_to(restored).without_blame();
        self.trust.checkpoint = self.strategy.clone();
        self.notify(Event::Flaky { unreliable, best: &best })
    }

    /// Whether the module is interesting so many times in a row.
    fn holds(&mut self, module: &Module, runs: u32) -> Result<bool, Halt> {
        let slot = loop {
            match self.jobs.free_slot() {
                Some(slot) => break slot,
                None => self.collect(POLL)?,
            };
        };
        let order = Order { confirm: runs, is_recheck: true };
        let ticket = self.jobs.start(slot, module.to_bytes(), order);
        loop {
            if let Some((_, verdict)) = self.collect(POLL)?.filter(|(ended, _)| *ended == ticket) {
                return Ok(verdict == Verdict::Interesting);
            }
        }
    }
}
