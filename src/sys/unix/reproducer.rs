//! A [`Script`] for the shell.

use super::shell::quoted;
use crate::sys::script::Script;

pub const FILE_NAME: &str = "reproduce.sh";

pub fn text(script: &Script<'_>) -> String {
    let Script { file, command, .. } = script;
    let comments: String = script.comments.iter().map(|line| format!("# {line}\n")).collect();
    let defaults: String = script.defaults.iter().map(|group| export(group)).collect();
    let directory = script.directory.map(|path| format!("cd {} 2>/dev/null\n", quoted(path)));
    let directory = directory.unwrap_or_default();

    format!(
        r#"#!/bin/sh
{comments}TMPDIR=$(mktemp -d) || exit
trap 'rm -rf "$TMPDIR"' EXIT
module=$TMPDIR/{file}
cat -- "${{1:-$(dirname -- "$0")/{file}}}" >"$module" || exit
{defaults}export module TMPDIR SPV_REDUCE_JOB=0
{directory}(
{command}
)
"#
    )
}

fn export(group: &[(&str, Option<&str>)]) -> String {
    let is_set: String = group.iter().map(|(name, _)| format!("${{{name}+set}}")).collect();
    let values =
        group.iter().filter_map(|(name, value)| Some(format!(" {name}={}", quoted((*value)?))));
    format!("[ -n \"{is_set}\" ] || export{}\n", values.collect::<String>())
}
