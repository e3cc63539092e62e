//! Runs a case again under other choices of a driver's, where it could notice them.

use reducer_passes::interpret::{Choices, Fault, Reason};

use super::commands::Prepared;
use super::run::{Limits, Ran, Run};
use crate::case::Case;

/// Besides the usual one.
const SUBGROUP_SIZES: [u32; 5] = [64, 8, 16, 128, 4];

/// The case must be complete. An error is undefined behaviour, or what keeps that from being known.
pub fn run(case: &Case, limits: Limits) -> Ran<Run> {
    let prepared = Prepared::new(case, limits)?;
    let usual = Choices::default();
    let mut run = run_in_any_order(&prepared, usual, limits)?;
    let limits = Limits { keeps_traces: false, ..limits };

    let other_sizes = if run.observations.sees_subgroups { &SUBGROUP_SIZES[..] } else { &[] };
    for &subgroup_size in other_sizes {
        let other = run_in_any_order(&prepared, Choices { subgroup_size, ..usual }, limits);
        let other =
            other.map_err(|fault| fault.with_more(format!("with subgroups of {subgroup_size}")))?;

        if !prepared.is_judged_by_expectations && !agree(&run, &other) {
            let sizes = format!(
                "{} and {subgroup_size} give different outputs; a script can require a size, and --subgroup-size does for modules",
                usual.subgroup_size
            );
            return Err(Fault::new(Reason::SubgroupSize).with_detail(sizes));
        }
        allow_too(&mut run, other);
    }

    if case.buffers.values().any(|buffer| !buffer.addresses.is_empty()) {
        // Only as aligned as a device must make a buffer.
        let elsewhere = Choices { first_address: 0x5a5a_a5a5_2bad_cf00, ..usual };
        allow_too(&mut run, prepared.run(elsewhere, limits)?);
    }

    if prepared.is_judged_by_expectations {
        run.doubt.take_if(|doubt| {
            doubt.reason == Reason::Unspecified && is_met_with_exact_edges(&prepared, limits)
        });
    }

    Ok(run)
}

/// As with a range, it is enough that some conforming device meets the expectations.
fn is_met_with_exact_edges(prepared: &Prepared<'_>, limits: Limits) -> bool {
    let run = prepared.run(Choices { has_exact_edges: true, ..Choices::default() }, limits);
    run.is_ok_and(|run| run.doubt.is_none() && run.failed_expectations.is_empty())
}

fn run_in_any_order(prepared: &Prepared<'_>, choices: Choices, limits: Limits) -> Ran<Run> {
    let mut run = prepared.run(choices, limits)?;
    let Some(unordered) = run.observations.unordered_atomics.take() else { return Ok(run) };
    let limits = Limits { keeps_traces: false, ..limits };

    if let Ok(blind) = prepared.run(Choices { hides_atomic_results: true, ..choices }, limits) {
        allow_too(&mut run, blind);
        return Ok(run);
    }

    let reversed = prepared.run(Choices { is_reversed: true, ..choices }, limits)?;
    if !prepared.is_judged_by_expectations && !agree(&run, &reversed) {
        return Err(unordered.into());
    }

    // Two orders prove nothing of the others, so no output is known.
    let what = "every order of these atomics";
    Err(Box::new(Fault {
        at: unordered.at,
        origin: unordered.origin,
        ..*Fault::not_modelled(what)
    }))
}

fn agree(one: &Run, other: &Run) -> bool {
    one.outputs.values().zip(other.outputs.values()).all(|(ours, theirs)| {
        let [ours, theirs] = ours.nearest_pair(theirs);
        ours == theirs
    })
}

/// Leaves open whatever the other run has otherwise.
fn allow_too(run: &mut Run, other: Run) {
    for (ours, theirs) in run.outputs.values_mut().zip(other.outputs.values()) {
        ours.allow_too(theirs);
    }

    run.doubt = run.doubt.take().or(other.doubt);
    run.observations.longest = run.observations.longest.max(other.observations.longest);
    other.observations.tolerated.into_iter().for_each(|fault| run.observations.tolerate(fault));
    if run.failed_expectations.is_empty() {
        run.failed_expectations = other.failed_expectations;
    }
}
