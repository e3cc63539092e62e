//! A case with its modules' analyses, and the way from a chunk of opportunities to the next one.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use reducer_passes::analysis::Complexity;
use reducer_passes::candidate::Candidate;
use reducer_passes::edit::Opportunity;
use reducer_passes::interpret::Trace;
use reducer_passes::policy::Policy;

use super::interface::{Settings, Validities};
use crate::case::link::{self, LinkFault};
use crate::case::passes::{self, CaseOpportunity, CaseView};
use crate::case::{Case, Origin, PipelineId, ShaderId};
use crate::reference::{Blemishes, Referee, Traces};

/// The input, or a case that is no less valid than the one it was made from.
pub struct CaseCandidate {
    pub case: Arc<Case>,
    /// One for each shader of the case.
    pub modules: BTreeMap<ShaderId, Rc<Candidate>>,
    /// How many opportunities of passes on the case have led here.
    case_edits: usize,
    keeps_linking: bool,
    faults: OnceCell<BTreeSet<(PipelineId, LinkFault)>>,
    referee: Option<Arc<Referee>>,
    /// `None` unless it seems defined.
    blemishes: OnceCell<Option<Blemishes>>,
    traces: OnceCell<Traces>,
}

/// Compared field by field. An edit of the case removes a part or moves a value towards its
/// default, which can be done only so often, so every reduction ends.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct CaseComplexity {
    endless_loops: usize,
    instructions: usize,
    case_edits: Reverse<usize>,
    modules: Vec<Complexity>,
}

impl CaseCandidate {
    pub fn input(case: Arc<Case>, settings: &Settings, validities: &Validities<'_>) -> Self {
        let modules = case.shaders.iter().map(|(&id, shader)| {
            let rules = validities.get(&id).and_then(|validity| validity.rules);
            let policy = Policy { rules, ..settings.policy.clone() };
            (id, Rc::new(Candidate::input(shader.module.clone(), policy)))
        });
        Self {
            modules: modules.collect(),
            case,
            case_edits: 0,
            keeps_linking: settings.keeps_linking,
            faults: OnceCell::new(),
            referee: settings.referee.clone(),
            blemishes: OnceCell::new(),
            traces: OnceCell::new(),
        }
    }

    /// The candidate for a case that a reduction of this input has made.
    pub fn restore(&self, case: Arc<Case>) -> Self {
        let modules = case
            .shaders
            .iter()
            .map(|(&id, shader)| (id, Rc::new(self.modules[&id].restore(shader.module.clone()))));
        let modules = modules.collect();
        self.sibling(case, modules)
    }

    fn sibling(&self, case: Arc<Case>, modules: BTreeMap<ShaderId, Rc<Candidate>>) -> Self {
        let (faults, blemishes, traces) = Default::default();
        Self { case, modules, faults, referee: self.referee.clone(), blemishes, traces, ..*self }
    }

    /// `None` unless candidates are interpreted.
    pub fn trace(&self, shader: ShaderId) -> Option<&Trace> {
        let referee = self.referee.as_ref()?;
        self.traces.get_or_init(|| referee.traces(&self.case)).get(&shader)
    }

    pub fn view(&self) -> CaseView<'_> {
        let snapshots = self.modules.iter().map(|(&id, module)| (id, &module.snapshot));
        CaseView { case: &self.case, snapshots: snapshots.collect() }
    }

    pub fn complexity(&self) -> CaseComplexity {
        CaseComplexity {
            endless_loops: self
                .modules
                .values()
                .map(|module| module.complexity.endless_loops)
                .sum(),
            instructions: self.case.instruction_count(),
            case_edits: Reverse(self.case_edits),
            modules: self.modules.values().map(|module| module.complexity).collect(),
        }
    }

    /// The modules that are not as they are in an earlier candidate.
    pub fn changed_since<'a>(
        &'a self,
        earlier: &'a Self,
    ) -> impl Iterator<Item = (ShaderId, &'a Rc<Candidate>)> {
        let is_kept =
            |id, module| earlier.modules.get(id).is_some_and(|old| Rc::ptr_eq(old, module));
        let changed = self.modules.iter().filter(move |&(id, module)| !is_kept(id, module));
        changed.map(|(&id, module)| (id, module))
    }

    /// Applies a chunk to one module, and says which of its opportunities took effect.
    pub fn attempt_on_module(
        &self,
        shader: ShaderId,
        chunk: &[Opportunity],
    ) -> Option<(Self, Vec<bool>)> {
        let (module, took_effect) = self.modules.get(&shader)?.attempt(chunk).ok()?;
        let next = self.successor(Case::clone(&self.case), [(shader, module)], 0)?;
        Some((next, took_effect))
    }

    pub fn attempt_on_case(&self, chunk: &[CaseOpportunity]) -> Option<Self> {
        let case = passes::apply(&self.case, chunk)?;

        let mut chunks = BTreeMap::<ShaderId, Vec<Opportunity>>::new();
        for (shader, opportunity) in chunk.iter().flat_map(|offered| &offered.on_modules) {
            chunks.entry(*shader).or_default().push(opportunity.clone());
        }
        let attempt = |(shader, chunk): (ShaderId, Vec<Opportunity>)| {
            let (module, took_effect) = self.modules.get(&shader)?.attempt(&chunk).ok()?;
            took_effect.into_iter().all(|has| has).then_some((shader, module))
        };
        let edited: Vec<_> = chunks.into_iter().map(attempt).collect::<Option<_>>()?;

        let next = self.successor(case, edited, chunk.len())?;
        (next.case.fingerprint() != self.case.fingerprint()).then_some(next)
    }

    /// `None` if it would link worse, or be less well defined.
    fn successor(
        &self,
        mut case: Case,
        edited: impl IntoIterator<Item = (ShaderId, Candidate)>,
        case_edits: usize,
    ) -> Option<Self> {
        let mut modules = self.modules.clone();
        for (id, module) in edited {
            case.replace_module(id, module.snapshot.shared_module());
            modules.insert(id, Rc::new(module));
        }
        modules.retain(|id, _| case.shaders.contains_key(id));

        let next = Self {
            case_edits: self.case_edits + case_edits,
            ..self.sibling(Arc::new(case), modules)
        };
        let links = !self.keeps_linking || next.faults().is_subset(self.faults());

        (links && next.is_as_defined_as(self)).then_some(next)
    }

    fn is_as_defined_as(&self, earlier: &Self) -> bool {
        let Some(referee) = &self.referee else { return true };
        let [ours, theirs] =
            [self, earlier].map(|one| one.blemishes.get_or_init(|| referee.glance(&one.case)));

        // The input is defined, though a glance at only some of its pixels may find otherwise.
        ours.as_ref()
            .is_some_and(|ours| theirs.as_ref().is_none_or(|theirs| ours.are_among(theirs)))
    }

    fn faults(&self) -> &BTreeSet<(PipelineId, LinkFault)> {
        let case = &*self.case;
        let of =
            |pipeline, faults: Vec<LinkFault>| faults.into_iter().map(move |one| (pipeline, one));
        self.faults.get_or_init(|| match case.origin {
            Origin::Modules if case.shaders.len() < 2 => BTreeSet::new(),
            Origin::Modules => {
                of(PipelineId::default(), link::faults_among_modules(case)).collect()
            }
            _ => case.pipelines.keys().flat_map(|&id| of(id, link::faults(case, id))).collect(),
        })
    }
}
