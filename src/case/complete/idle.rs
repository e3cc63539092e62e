//! The state that a script leaves open for a pipeline with which it never draws.

use std::sync::Arc;

use super::state;
use crate::case::link::interfaces_of;
use crate::case::variant::variants_run;
use crate::case::{Case, Origin, PipelineKind};

/// Gives each such pipeline the topology and the vertex input that its stages take.
pub fn with_idle_pipelines_fitted(mut case: Case) -> Case {
    if case.origin != Origin::Script {
        return case;
    }

    let run = variants_run(&case);
    for (id, mut pipeline) in case.pipelines.clone() {
        let is_graphics = matches!(pipeline.kind, PipelineKind::Graphics(_));
        if !is_graphics || run.iter().any(|&(other, _)| other == id) {
            continue;
        }

        let interfaces = interfaces_of(&case, &pipeline.stages);
        let implied = interfaces.and_then(|interfaces| state::graphics(&interfaces));
        if let (Ok(implied), PipelineKind::Graphics(state)) =
            (implied, &mut Arc::make_mut(&mut pipeline).kind)
        {
            state.assembly.topology = implied.assembly.topology;
            if state.vertex_input.attributes.is_empty() {
                state.vertex_input = implied.vertex_input;
            }
        }
        case.pipelines.insert(id, pipeline);
    }
    case
}
