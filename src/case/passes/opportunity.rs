//! What a pass on a case sees, and what it hands to the search.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::sync::Arc;

use reducer_passes::analysis::Snapshot;
use reducer_passes::collections::fingerprint;
use reducer_passes::edit::Opportunity;

use crate::case::{Author, Case, GraphicsState, Pipeline, PipelineId, PipelineKind, ShaderId};

pub struct CaseView<'a> {
    pub case: &'a Case,
    pub snapshots: BTreeMap<ShaderId, &'a Snapshot>,
}

/// How far an edit reaches, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// Whatever stays computes what it did.
    None,
    /// Less is computed, or it is put to other use.
    OtherResults,
    /// A shader may get values that it never did, and so may do what is undefined.
    OtherInputs,
}

/// It is applied together with others, so `change` must find its part by name and not by place.
pub struct CaseOpportunity {
    /// Tells it from the others of its pass, from one case to the next.
    pub variant: u64,
    pub risk: Option<f32>,
    pub effect: Effect,
    /// It removes a stage, or something that a stage talks through.
    pub changes_interface: bool,
    pub changes_specialization: bool,
    pub on_modules: Vec<(ShaderId, Opportunity)>,
    pub(super) change: Box<dyn Fn(&mut Case)>,
}

impl CaseOpportunity {
    pub(super) fn new(
        key: impl Hash,
        effect: Effect,
        change: impl Fn(&mut Case) + 'static,
    ) -> Self {
        Self {
            variant: fingerprint(key),
            risk: None,
            effect,
            changes_interface: false,
            changes_specialization: false,
            on_modules: Vec::new(),
            change: Box::new(change),
        }
    }

    pub(super) fn on_pipeline(
        id: PipelineId,
        key: impl Hash,
        effect: Effect,
        change: impl Fn(&mut Pipeline) + 'static,
    ) -> Self {
        Self::new((id, key), effect, move |case| {
            if let Some(pipeline) = case.pipelines.get_mut(&id) {
                change(Arc::make_mut(pipeline));
            }
        })
    }

    pub(super) fn on_graphics(
        id: PipelineId,
        key: impl Hash,
        effect: Effect,
        change: impl Fn(&mut GraphicsState) + 'static,
    ) -> Self {
        Self::on_pipeline(id, key, effect, move |pipeline| {
            if let PipelineKind::Graphics(state) = &mut pipeline.kind {
                change(state);
            }
        })
    }

    pub(super) fn risk(self, risk: f32) -> Self {
        Self { risk: Some(risk), ..self }
    }

    pub(super) fn changing_interface(self) -> Self {
        Self { changes_interface: true, ..self }
    }
}

impl<'a> CaseView<'a> {
    /// Those that we did not make ourselves.
    pub(super) fn users_modules(&self) -> impl Iterator<Item = (&ShaderId, &&'a Snapshot)> {
        self.snapshots.iter().filter(|(id, _)| self.case.shaders[id].author == Author::User)
    }

    /// Those that neither are nor link a library, whose parts would have to change together.
    pub(super) fn whole_pipelines(&self) -> impl Iterator<Item = (PipelineId, &'a Pipeline)> {
        let pipelines = self.case.pipelines.iter().map(|(&id, pipeline)| (id, &**pipeline));
        pipelines.filter(|(_, pipeline)| {
            pipeline.libraries.is_empty()
                && !pipeline.flags.contains(ash::vk::PipelineCreateFlags::LIBRARY_KHR)
        })
    }

    pub(super) fn graphics_states(&self) -> impl Iterator<Item = (PipelineId, &'a GraphicsState)> {
        self.whole_pipelines().filter_map(|(id, pipeline)| match &pipeline.kind {
            PipelineKind::Graphics(state) => Some((id, &**state)),
            _ => None,
        })
    }
}
