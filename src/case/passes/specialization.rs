//! Removes a specialisation value, or makes it a constant of the module.

use std::collections::{BTreeMap, BTreeSet};

use reducer_passes::analysis::Snapshot;
use reducer_passes::edit::{Opportunity, Term};
use reducer_passes::ir::{Instruction, opcodes};
use reducer_passes::reflect::Specialization;
use reducer_passes::semantics::{Number, ScalarKind};
use reducer_passes::spirv::Decoration;

use super::opportunity::{CaseOpportunity, CaseView, Effect};
use crate::case::data::little_endian;
use crate::case::link::specialize;
use crate::case::{Case, Origin, Pipeline, ShaderId};

pub fn find_removals(view: &CaseView<'_>) -> Vec<CaseOpportunity> {
    let effect = |is_used| if is_used { Effect::OtherInputs } else { Effect::None };
    let has = |shader, spec_id| constants(view.snapshots[&shader], spec_id).next().is_some();

    let mut all = Vec::new();
    for &spec_id in view.case.specialization.keys() {
        let is_used = view.snapshots.keys().any(|&shader| has(shader, spec_id));
        let change = move |case: &mut Case| _ = case.specialization.remove(&spec_id);
        all.push(CaseOpportunity::new(spec_id, effect(is_used), change));
    }

    for (&id, pipeline) in &view.case.pipelines {
        for stage in &pipeline.stages {
            let owner = (stage.kind, stage.shader);
            all.extend(stage.specialization.keys().map(|&spec_id| {
                let change = move |pipeline: &mut Pipeline| {
                    let stages = pipeline.stages.iter_mut();
                    for stage in stages.filter(|stage| (stage.kind, stage.shader) == owner) {
                        stage.specialization.remove(&spec_id);
                    }
                };
                let effect = effect(has(stage.shader, spec_id));
                CaseOpportunity::on_pipeline(id, (owner, spec_id), effect, change)
            }));
        }
    }

    let is_outside_files = view.case.origin == Origin::Modules;
    all.iter_mut().for_each(|removal| removal.changes_specialization = is_outside_files);
    all
}

/// Only a value on which all the uses of a module agree.
pub fn find_fixes(view: &CaseView<'_>) -> Vec<CaseOpportunity> {
    let mut all = Vec::new();
    for (shader, uses) in values_by_shader(view.case) {
        let snapshot = view.snapshots[&shader];
        let spec_ids: BTreeSet<u32> =
            uses.iter().flat_map(|values| values.keys().copied()).collect();

        for spec_id in spec_ids {
            let values: BTreeSet<_> = uses.iter().map(|values| values.get(&spec_id)).collect();
            let Ok([Some(bytes)]) = <[_; 1]>::try_from(Vec::from_iter(values)) else { continue };

            let mut fix = CaseOpportunity::new((shader, spec_id), Effect::None, |_| {});
            let edits = constants(snapshot, spec_id).filter_map(|one| fixed(snapshot, one, bytes));
            fix.on_modules.extend(edits.map(|edit| (shader, edit)));
            all.extend((!fix.on_modules.is_empty()).then_some(fix));
        }
    }
    all
}

/// What each stage that uses a module gives it.
fn values_by_shader(case: &Case) -> BTreeMap<ShaderId, Vec<Specialization>> {
    let mut uses = BTreeMap::<_, Vec<_>>::new();
    for stage in case.pipelines.values().flat_map(|pipeline| &pipeline.stages) {
        uses.entry(stage.shader).or_default().push(stage.specialization.clone());
    }
    for (&id, shader) in case.shaders.iter().filter(|_| case.origin == Origin::Modules) {
        uses.entry(id).or_default().extend(specialize(shader, &case.specialization));
    }
    uses
}

fn constants(snapshot: &Snapshot, spec_id: u32) -> impl Iterator<Item = Instruction<'_>> {
    snapshot.globals().filter(move |global| {
        opcodes::is_spec_constant(global.op)
            && snapshot.decoration(global.id(), Decoration::SpecId) == Some(spec_id)
    })
}

fn fixed(snapshot: &Snapshot, constant: Instruction<'_>, bytes: &[u8]) -> Option<Opportunity> {
    let scalar = snapshot.scalar(constant.type_id())?;
    let bits = little_endian(bytes);
    let value = match scalar.kind {
        ScalarKind::Bool => Term::boolean(bits != 0),
        _ => Term::number(Number::new(scalar, bits)),
    };
    Some(Opportunity::replace(constant, value).keeping_values())
}
