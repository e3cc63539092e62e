//! The tree of candidates that may be needed next: one branch for each verdict still unknown.

use super::Verdict;
use super::draft::Trial;
use super::jobs::{News, Ticket};
use super::strategy::Strategy;
use super::workshop::{Halt, Note, Workshop};

pub struct Node {
    /// As it is after proposing `trial`.
    pub strategy: Strategy,
    /// `None` where the search ends.
    pub trial: Option<Trial>,
    pub notes: Vec<Note>,
    pub state: State,
    /// What follows a boring verdict, and an interesting one.
    children: [Option<Box<Node>>; 2],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Waiting,
    Running(Ticket),
    Judged(Verdict),
}

/// The verdicts, `true` for interesting, that lead from the root to a node.
pub type Path = Vec<bool>;

/// The work that is likeliest to be of use.
#[derive(Default)]
pub struct Prospects {
    /// A node that is ready to be tested.
    pub to_test: Option<(f32, Path)>,
    /// A node that does not exist yet.
    pub to_plan: Option<(f32, Path)>,
    pub waiting: usize,
    pub nodes: usize,
}

impl Node {
    pub fn plan(mut strategy: Strategy, workshop: &Workshop<'_>) -> Result<Self, Halt> {
        let mut notes = Vec::new();
        let trial = strategy.propose(workshop, &mut notes)?;
        Ok(Self { strategy, trial, notes, state: State::Waiting, children: [None, None] })
    }

    pub fn after(&self, workshop: &Workshop<'_>, is_interesting: bool) -> Strategy {
        let mut strategy = self.strategy.clone();
        self.trial.iter().for_each(|trial| strategy.learn(workshop, trial, is_interesting));
        strategy
    }

    pub fn child(&mut self, is_interesting: bool) -> &mut Option<Box<Self>> {
        &mut self.children[usize::from(is_interesting)]
    }

    pub fn descendant(&mut self, path: &[bool]) -> Option<&mut Self> {
        path.iter().try_fold(self, |node, &verdict| node.child(verdict).as_deref_mut())
    }

    /// Looks no further than `depth` steps ahead.
    pub fn prospects(&self, depth: u64) -> Prospects {
        let mut prospects = Prospects::default();
        let mut pending = vec![(Some(self), 1.0, Path::new())];
        while let Some((node, chance, path)) = pending.pop() {
            let offer = |best: &mut Option<(f32, Path)>| {
                if best.as_ref().is_none_or(|(to_beat, _)| chance > *to_beat) {
                    *best = Some((chance, path.clone()));
                }
            };
            let Some(node) = node else {
                offer(&mut prospects.to_plan);
                continue;
            };
            let Some(trial) = &node.trial else { continue };
            prospects.nodes += 1;
            let odds = match node.state {
                State::Judged(verdict) => f32::from(verdict == Verdict::Interesting),
                State::Running(_) => trial.chance,
                State::Waiting => {
                    prospects.waiting += 1;
                    offer(&mut prospects.to_test);
                    trial.chance
                }
            };
            for (verdict, odds) in [(false, 1.0 - odds), (true, odds)] {
                if odds > 0.0 && path.len() as u64 + 1 < depth {
                    let child = node.children[usize::from(verdict)].as_deref();
                    pending.push((child, chance * odds, [&path[..], &[verdict]].concat()));
                }
            }
        }
        prospects
    }

    /// Files the news of a job, and returns the branch that it rules out.
    pub fn record(&mut self, ticket: Ticket, news: News) -> Option<Box<Self>> {
        let mut pending = vec![self];
        while let Some(node) = pending.pop() {
            if node.state == State::Running(ticket) {
                let News::Judged(verdict) = news else {
                    node.trial.iter_mut().for_each(|trial| trial.chance = 1.0);
                    return node.child(false).take();
                };
                node.state = State::Judged(verdict);
                return node.child(verdict != Verdict::Interesting).take();
            }
            pending.extend(node.children.iter_mut().flatten().map(Box::as_mut));
        }
        None
    }

    pub fn running(&self) -> Vec<Ticket> {
        let (mut tickets, mut pending) = (Vec::new(), vec![self]);
        while let Some(node) = pending.pop() {
            if let State::Running(ticket) = node.state {
                tickets.push(ticket);
            }
            pending.extend(node.children.iter().flatten().map(Box::as_ref));
        }
        tickets
    }
}
