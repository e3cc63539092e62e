//! What a result does not prove, in words.

use super::console::{Console, counted, indented};
use crate::case::Case;
use crate::report::Report;
use crate::search::{Ending, LastSteps, Sample};

/// Says why a search that ran to its end may have missed something.
pub fn tell(console: &Console, ending: Ending, last: LastSteps, rechecks: Sample) {
    if ending == Ending::Flaky {
        let remedy = match rechecks.retries_needed() {
            1 => "--retries N accepts modules that show the bug only sometimes".into(),
            retries => format!("this bug needs about --retries {retries}, and no --confirm"),
        };
        console
            .warn(format_args!("the result may not be minimal, since the test is flaky; {remedy}"));
    }

    let unjudged = [
        (last.timed_out, "timed out", "if they are only slow, raise --timeout"),
        (last.out_of_memory, "passed the memory limit", "raise --memory-limit to judge them"),
        (last.skipped, "got no verdict (exit status 125)", "free the device"),
    ];
    for (count, fate, remedy) in unjudged.into_iter().filter(|&(count, ..)| count > 0) {
        let steps = counted(last.all, "candidate");
        let text = format!(
            "{count} of the last {steps} {fate}, so the result may not be minimal; {remedy}"
        );
        // A few endless loops are usual, and under a limit the user expects no minimum.
        if ending == Ending::Inconclusive || count == last.all {
            console.warn(text);
        } else {
            console.say(text);
        }
    }
}

pub fn tell_of_endless_loops(console: &Console, result: &Case, report: &Report) {
    if result.endless_loop_count() > 0 {
        console.warn(
            "the result has a loop that need not end, as the input had; running it may hang a GPU",
        );
    } else if report.after.instructions > report.before.instructions
        && report.passes.iter().any(|pass| pass.name == "end-endless-loop" && pass.gains > 0)
    {
        console.say("the result has grown, since an endless loop has been given an exit");
    }
}

pub fn differences(differences: &[String]) -> String {
    let listed: String =
        differences.iter().map(|difference| format!("\n    {difference}")).collect();
    format!(
        "the result has the input's signature, but its failure differs; check that it is the same bug:{listed}"
    )
}

/// For `--anonymise`. What is left is shown even with `--quiet`, since the user has to decide on it.
pub fn tell_remnants(console: &Console, recognisable: Option<&[String]>) {
    match recognisable {
        None => console.warn("the result is not anonymised, since the run did not get that far or the test needs the input's own text"),
        Some([]) => {
            console.say("anonymised: no name, string or unusual number of the original is left")
        }
        Some(lines) => console.insist(format_args!(
            "anonymised, but a person could still recognise:{}",
            indented(&lines.join("\n"))
        )),
    }
}
