//! Applies opportunities to a case, and takes away what they leave without a purpose.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::opportunity::CaseOpportunity;
use super::references::{all_commands, bound_buffers, named_buffers, pipeline_of, referred_to};
use crate::case::{Action, BufferId, Case, Command, PipelineId};

/// Leaves the modules as they are. `None` if too little would be left.
pub fn apply(before: &Case, chunk: &[CaseOpportunity]) -> Option<Case> {
    let mut case = before.clone();
    for opportunity in chunk {
        (opportunity.change)(&mut case);
    }
    remove_idle_commands(before, &mut case);
    remove_orphans(before, &mut case);

    let is_empty = case.shaders.is_empty() && case.unread_pipelines.is_empty()
        || case.pipeline_count() == 0 && before.pipeline_count() > 0;
    // Amber and VkRunner build a pipeline only when they run it.
    let still_run = run_pipelines(&case);
    let has_lost_a_run = run_pipelines(before)
        .iter()
        .any(|id| case.pipelines.contains_key(id) && !still_run.contains(id));
    (!is_empty && !has_lost_a_run).then_some(case)
}

fn run_pipelines(case: &Case) -> BTreeSet<PipelineId> {
    let runs = all_commands(case).filter(|command| matches!(command.action, Action::Run { .. }));
    runs.filter_map(pipeline_of).collect()
}

/// Those of a pipeline that has gone, and those on a buffer that no pipeline reaches any more.
fn remove_idle_commands(before: &Case, case: &mut Case) {
    let copies = all_commands(case).filter(|command| matches!(command.action, Action::Copy { .. }));
    let mut reached: BTreeSet<BufferId> = copies.flat_map(named_buffers).collect();
    reached.extend(bound_buffers(case));

    let lost = &bound_buffers(before) - &reached;
    let pipelines: BTreeSet<_> = case.pipelines.keys().copied().collect();
    retain_commands(case, &|command| {
        pipeline_of(command).is_none_or(|id| pipelines.contains(&id))
            && named_buffers(command).iter().all(|buffer| !lost.contains(buffer))
    });
}

/// What nothing referred to already may be what the test looks for, so it is offered on its own.
fn remove_orphans(before: &Case, case: &mut Case) {
    let mut in_use = referred_to(before);
    loop {
        let still_in_use = referred_to(case);
        let orphans: Vec<_> = in_use.difference(&still_in_use).copied().collect();
        if orphans.is_empty() {
            return;
        }

        orphans.into_iter().for_each(|orphan| orphan.remove_from(case));
        in_use = still_in_use;
    }
}

/// Also within a repeat, which goes with its last command.
pub fn retain_commands(case: &mut Case, keeps: &dyn Fn(&Command) -> bool) {
    fn retain(command: &mut Command, keeps: &dyn Fn(&Command) -> bool) -> bool {
        let Action::Repeat { body, .. } = &mut command.action else { return keeps(command) };
        body.retain_mut(|inner| retain(inner, keeps));
        !body.is_empty()
    }

    case.commands.retain(|_, command| match command.action {
        Action::Repeat { .. } => retain(Arc::make_mut(command), keeps),
        _ => keeps(command),
    });
}

/// Visits the commands within a repeat, and then the repeat.
pub fn change_commands(case: &mut Case, change: &dyn Fn(&mut Command)) {
    fn visit(command: &mut Command, change: &dyn Fn(&mut Command)) {
        if let Action::Repeat { body, .. } = &mut command.action {
            body.iter_mut().for_each(|inner| visit(inner, change));
        }
        change(command);
    }

    case.commands.values_mut().for_each(|command| visit(Arc::make_mut(command), change));
}
