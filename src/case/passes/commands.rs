//! Removes a command, or repeats commands less often.

use std::sync::Arc;

use super::opportunity::{CaseOpportunity, CaseView, Effect};
use super::references::{flattened, goes_unnoticed};
use crate::case::{Action, Case, Command, CommandId};

/// Of removing them all, however many there are.
const MOST_RISK: f32 = 2.0;
const USUAL_RISK: f32 = 0.15;

/// The last first, since what remains is then a script that merely stops earlier.
pub fn find(view: &CaseView<'_>) -> Vec<CaseOpportunity> {
    let case = view.case;
    let mut all = Vec::new();
    for (&id, command) in case.commands.iter().rev() {
        let removal = move |case: &mut Case| drop(case.commands.remove(&id));
        all.push(CaseOpportunity::new(id, effect_of_removing(case, command), removal));

        if let Action::Repeat { count, body } = &command.action {
            all.extend(fewer_repeats(id, *count));
            all.extend(body.iter().rev().map(|inner| remove_inner(case, id, inner)));
        }
    }

    let risk = (MOST_RISK / all.len() as f32).min(USUAL_RISK);
    all.into_iter().map(|opportunity| opportunity.risk(risk)).collect()
}

fn effect_of_removing(case: &Case, command: &Command) -> Effect {
    if matches!(command.action, Action::Expect(_)) {
        return Effect::None;
    }

    let removed = flattened(command);
    let is_removed = |other: &Command| removed.iter().any(|&one| std::ptr::eq(one, other));
    if goes_unnoticed(case, is_removed) { Effect::None } else { Effect::OtherInputs }
}

fn fewer_repeats(id: CommandId, count: u32) -> Option<CaseOpportunity> {
    let half = count.div_ceil(2);
    let change = move |case: &mut Case| change_repeat(case, id, |count, _| *count = half);
    (half < count).then(|| CaseOpportunity::new((id, "count", half), Effect::OtherInputs, change))
}

fn remove_inner(case: &Case, id: CommandId, inner: &Command) -> CaseOpportunity {
    let removed = inner.clone();
    let change = move |case: &mut Case| {
        change_repeat(case, id, |_, body| body.retain(|other| *other != removed));
    };
    CaseOpportunity::new((id, inner), effect_of_removing(case, inner), change)
}

fn change_repeat(case: &mut Case, id: CommandId, change: impl Fn(&mut u32, &mut Vec<Command>)) {
    let action = case.commands.get_mut(&id).map(|command| &mut Arc::make_mut(command).action);
    if let Some(Action::Repeat { count, body }) = action {
        change(count, body);
    }
}
