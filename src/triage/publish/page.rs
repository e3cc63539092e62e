//! `index.html`: one page, with no scripts and nothing to fetch.

use html_escape::encode_text as escaped;

use super::summary::{BugEntry, FileEntry, Summary};
use crate::sys::reproducer;

/// `listings` has the assembly of each bug.
pub fn render(summary: &Summary, listings: &[String]) -> String {
    let headline = summary.headline();
    let command = escaped(&summary.command);
    let style = include_str!("page.css");
    let table = if summary.bugs.is_empty() { String::new() } else { table(&summary.bugs) };
    let bugs: String = summary
        .bugs
        .iter()
        .zip(listings)
        .map(|(bug, l)| section(bug, l, &summary.command))
        .collect();
    let groups = summary.set_aside();
    let mut others: String =
        groups.iter().map(|(s, files)| file_list(s.heading(), files)).collect();
    if !others.is_empty() {
        others = format!("<section><h2>Other files</h2>\n{others}</section>\n");
    }
    format!(
        r#"<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Triage: {headline}</title>
<style>
{style}</style>
<h1>{headline}</h1>
<p><code>{command}</code></p>
{table}{bugs}{others}</html>
"#
    )
}

/// Names need no escaping: they are made of letters, digits and hyphens.
fn table(bugs: &[BugEntry]) -> String {
    let row = |bug: &BugEntry| {
        let name = &bug.name;
        let signature = escaped(&bug.signature);
        let inputs = bug.inputs.len();
        let size = bug.after.instructions;
        format!(
            r##"<tr><td class="number">{inputs}<td><a href="#{name}">{name}</a>
<td><code>{signature}</code><td class="number">{size}
"##
        )
    };
    let rows: String = bugs.iter().map(row).collect();
    format!(
        r#"<table>
<tr><th class="number">Inputs<th>Bug<th>Signature<th class="number">Instructions
{rows}</table>
"#
    )
}

/// `given` is the user's command.
fn section(bug: &BugEntry, listing: &str, given: &str) -> String {
    let BugEntry { name, tests, .. } = bug;
    let before = bug.before.instructions;
    let after = bug.after.instructions;
    let signature = escaped(&bug.signature);
    let source = escaped(&bug.reduced_from);
    let listing = escaped(listing);
    let plot = plot(&bug.curve);
    let reservations: String =
        bug.reservations().map(|sentence| format!(" <strong>{sentence}</strong>")).collect();
    let links = ["report.md", &bug.file, reproducer::FILE_NAME]
        .map(|file| format!(r#"<a href="{name}/{file}">{file}</a>"#))
        .join(" &middot; ");
    let picture = bug.picture.map_or(String::new(), |file| {
        format!(r#"<p>Right, got, and where they differ:<br><img src="{name}/{file}" alt="" width="100%"></p>"#)
    });
    let lists = [
        list("Command", Some(&bug.command).filter(|own| *own != given)),
        list("Could be recognised", bug.recognisable.iter().flatten()),
        list("Wrong values", &bug.wrong_values),
        list("Differences from the input's failure", &bug.differences),
        list("Stack", &bug.stack),
        list("Inputs", &bug.inputs),
        list("Marks", &bug.marks),
        list("Other signatures", &bug.other_signatures),
    ]
    .concat();
    format!(
        r#"<section id="{name}">
<h2>{name}</h2>
<p><code>{signature}</code></p>
<div class="sides"><pre>{listing}</pre>
<div>{plot}
<p>From {before} instructions in <code>{source}</code> to {after}, in {tests} tests.{reservations}</p>
<p>{links}</p>
{picture}{lists}</div></div>
</section>
"#
    )
}

fn list<'a>(heading: &str, items: impl IntoIterator<Item = &'a String>) -> String {
    let items = items.into_iter().map(|item| format!("<li><code>{}</code>\n", escaped(item)));
    folded(heading, "ul", items.collect())
}

fn file_list(heading: &str, files: &[&FileEntry]) -> String {
    let row = |file: &&FileEntry| {
        let detail = escaped(file.detail.as_deref().unwrap_or(""));
        format!("<tr><td><code>{}</code><td>{detail}\n", escaped(&file.path))
    };
    folded(heading, "table", files.iter().map(row).collect())
}

fn folded(heading: &str, tag: &str, items: Vec<String>) -> String {
    let count = items.len();
    let items = items.concat();
    let open = if count <= 8 { " open" } else { "" };
    match count {
        0 => String::new(),
        _ => format!(
            "<details{open}><summary>{heading} ({count})</summary>\n<{tag}>{items}</{tag}></details>\n"
        ),
    }
}

/// Instructions against tests, as steps.
fn plot(curve: &[(u64, usize)]) -> String {
    let tests = curve.iter().map(|&(tests, _)| tests).max().unwrap_or(0).max(1);
    let top = curve.iter().map(|&(_, size)| size).max().unwrap_or(0).max(1);
    let step = |&(at, size): &(u64, usize)| {
        let x = 50.0 + 290.0 * at as f64 / tests as f64;
        format!("H{x:.1}V{:.1}", 130.0 - 110.0 * size as f64 / top as f64)
    };
    let steps: String = curve.iter().map(step).collect();
    format!(
        r#"<svg viewBox="0 0 350 150" role="img" aria-label="Instructions against tests">
<path class="axis" d="M50 20V130H340"/><path class="curve" d="M50 20{steps}"/>
<text x="50" y="11">instructions</text>
<text x="45" y="24" text-anchor="end">{top}</text><text x="45" y="134" text-anchor="end">0</text>
<text x="340" y="145" text-anchor="end">{tests} tests</text>
</svg>"#
    )
}
