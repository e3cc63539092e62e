//! `--anonymise`: reports in which inputs have numbers, and nothing has a path.

use std::collections::BTreeMap;
use std::path::Path;

use super::summary::Summary;
use crate::formats::Format;
use crate::scrubber::Scrubber;
use crate::triage::records::Setup;

/// Returns a line for each input, with its new name and its path.
pub fn summary(summary: &mut Summary, scrubber: &Scrubber) -> String {
    let mut labels = BTreeMap::new();
    for file in &summary.files {
        let extension = Format::named_by(Path::new(&file.path))
            .map(|format| format!(".{}", format.extension()));
        let label = format!("input-{:04}{}", labels.len() + 1, extension.unwrap_or_default());
        labels.entry(file.path.clone()).or_insert(label);
    }
    let label = |path: &mut String| *path = labels.get(path).map_or("input", String::as_str).into();

    summary.command = scrubber.scrub(&summary.command);
    for file in &mut summary.files {
        label(&mut file.path);
        // What a tool says of an input may quote it.
        (file.pipeline, file.detail) = (None, None);
    }

    for bug in &mut summary.bugs {
        bug.inputs.iter_mut().chain([&mut bug.reduced_from]).for_each(label);
        bug.other_signatures =
            bug.other_signatures.iter().map(|signature| scrubber.scrub(signature)).collect();

        let lists = [&mut bug.differences, &mut bug.stack, &mut bug.wrong_values];
        bug.recognisable.iter_mut().flatten().for_each(|line| scrubber.scrub_remnant(line));
        let texts = lists.into_iter().flatten();
        for text in texts.chain([&mut bug.signature, &mut bug.command]) {
            *text = scrubber.scrub(text);
        }
    }

    labels.iter().map(|(path, label)| format!("{label} {path}\n")).collect()
}

/// Without the folder, and without the variables that name a path or a person.
pub fn setup(setup: &Setup, scrubber: &Scrubber) -> Setup {
    let mut setup = Setup { directory: String::new(), ..setup.clone() };
    setup
        .environment
        .retain(|_, value| !value.contains(['/', '\\']) && scrubber.scrub(value) == *value);
    setup
}
