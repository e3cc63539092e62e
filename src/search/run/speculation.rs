//! The tree of candidates that may be needed next: one branch for each verdict still unknown.

use std::sync::Arc;

use super::jobs::{JobId, JobUpdate, Jobs};
use super::validation_queue::Validation;
use crate::case::Case;
use crate::search::choose::{Notice, Planner, Trial};
use crate::search::context::{Context, Halt};
use crate::search::interface::Verdict;

/// A node of the tree.
pub struct Speculation {
    /// As it is after planning `trial`.
    planner: Planner,
    /// `None` where the search ends.
    pub trial: Option<Trial>,
    /// Of `trial`, until its job takes that over.
    pub validation: Option<Validation>,
    pub notices: Vec<Notice>,
    pub state: State,
    /// What follows a boring verdict, and an interesting one.
    children: [Option<Box<Speculation>>; 2],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Waiting,
    Running(JobId),
    Judged(Verdict),
}

/// A place in the tree, and the chance that the search comes to it.
#[derive(Clone)]
pub struct Branch {
    /// The verdicts, `true` for interesting, that lead there from the root.
    pub path: Vec<bool>,
    pub chance: f32,
}

/// The work that is likeliest to be of use.
#[derive(Default)]
pub struct Frontier {
    /// A node that is ready to be tested.
    pub to_test: Option<Branch>,
    /// A node that does not exist yet.
    pub to_plan: Option<Branch>,
    /// A result, and its chance. Every test on the way to it has started.
    pub to_recheck: Option<(Arc<Case>, f32)>,
    pub waiting: usize,
    pub nodes: usize,
}

impl Branch {
    fn offer_as(&self, likeliest: &mut Option<Self>) {
        if likeliest.as_ref().is_none_or(|to_beat| self.chance > to_beat.chance) {
            *likeliest = Some(self.clone());
        }
    }
}

impl Speculation {
    pub fn plan(
        mut planner: Planner,
        context: &Context<'_>,
        jobs: &mut Jobs<'_, '_>,
    ) -> Result<Box<Self>, Halt> {
        let mut notices = Vec::new();
        let trial = planner.plan(context, &mut notices)?;

        let due = trial.as_ref().filter(|trial| !trial.to_validate_first.is_empty());
        let validation = due.map(|trial| {
            jobs.validate(trial.proposal.candidate.case.clone(), trial.to_validate_first.clone())
        });
        let (state, children) = (State::Waiting, [None, None]);
        Ok(Box::new(Self { planner, trial, validation, notices, state, children }))
    }

    /// It has something else than a verdict to tell.
    pub fn has_news(&self) -> bool {
        self.trial.is_none() || !self.notices.is_empty()
    }

    /// The planner as it would be after this verdict.
    pub fn after(&self, context: &Context<'_>, is_interesting: bool) -> Planner {
        let mut planner = self.planner.clone();
        if let Some(trial) = &self.trial {
            planner.learn(context, trial, is_interesting);
        }
        planner
    }

    pub fn child(&mut self, is_interesting: bool) -> &mut Option<Box<Self>> {
        &mut self.children[usize::from(is_interesting)]
    }

    pub fn descendant(&mut self, path: &[bool]) -> Option<&mut Self> {
        path.iter().try_fold(self, |node, &verdict| node.child(verdict).as_deref_mut())
    }

    /// Looks no further than `depth` steps ahead, and at nothing less likely than `least_chance`.
    pub fn frontier(&self, depth: u64, least_chance: f32, jobs: &Jobs<'_, '_>) -> Frontier {
        let mut frontier = Frontier::default();
        let mut pending = vec![(Some(self), Branch { path: Vec::new(), chance: 1.0 }, true)];
        while let Some((node, branch, is_way_started)) = pending.pop() {
            let Some(node) = node else {
                branch.offer_as(&mut frontier.to_plan);
                continue;
            };
            let Some(trial) = &node.trial else {
                let to_beat = frontier.to_recheck.as_ref().map_or(0.0, |&(_, chance)| chance);
                if is_way_started && branch.chance > to_beat {
                    frontier.to_recheck = Some((node.planner.best().case.clone(), branch.chance));
                }
                continue;
            };

            frontier.nodes += 1;
            if node.state == State::Waiting {
                frontier.waiting += 1;
                branch.offer_as(&mut frontier.to_test);
            }

            let has_started = match node.state {
                State::Waiting => false,
                State::Running(job) => !jobs.awaits_validator(job),
                State::Judged(_) => true,
            };
            let interesting = match node.state {
                State::Judged(verdict) => f32::from(verdict == Verdict::Interesting),
                State::Running(_) | State::Waiting => trial.forecast,
            };
            for (verdict, chance) in [(false, 1.0 - interesting), (true, interesting)] {
                if branch.chance * chance >= least_chance && branch.path.len() as u64 + 1 < depth {
                    let path = [&branch.path[..], &[verdict]].concat();
                    let child = node.children[usize::from(verdict)].as_deref();
                    let branch = Branch { path, chance: branch.chance * chance };
                    pending.push((child, branch, is_way_started && has_started));
                }
            }
        }
        frontier
    }

    pub fn node_of(&mut self, job: JobId) -> Option<&mut Self> {
        let mut pending = vec![self];
        while let Some(node) = pending.pop() {
            if node.state == State::Running(job) {
                return Some(node);
            }
            pending.extend(node.children.iter_mut().flatten().map(Box::as_mut));
        }
        None
    }

    /// Files the update of its job, and returns the branches that this rules out.
    pub fn settle(&mut self, update: JobUpdate, context: &Context<'_>) -> Result<Vec<Self>, Halt> {
        let Some(trial) = &mut self.trial else { return Ok(Vec::new()) };
        let ruled_out = match update {
            JobUpdate::Judged(verdict) => {
                self.state = State::Judged(verdict);
                vec![verdict != Verdict::Interesting]
            }
            // The validator hardly ever objects.
            JobUpdate::Validating => {
                trial.forecast = 1.0;
                vec![false]
            }
            JobUpdate::Rejected(reason) => {
                self.trial = self.planner.plan_around(context, trial, reason, &mut self.notices)?;
                self.state = State::Waiting;
                vec![false, true]
            }
        };
        Ok(ruled_out
            .into_iter()
            .filter_map(|verdict| self.child(verdict).take())
            .map(|node| *node)
            .collect())
    }

    pub fn running_jobs(&self) -> Vec<JobId> {
        let mut jobs = Vec::new();
        let mut pending = vec![self];
        while let Some(node) = pending.pop() {
            if let State::Running(job) = node.state {
                jobs.push(job);
            }
            pending.extend(node.children.iter().flatten().map(Box::as_ref));
        }
        jobs
    }
}
