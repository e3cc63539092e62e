//! A [`Script`] as a batch file.

use super::shell::quoted_in_script;
use crate::sys::script::Script;

pub const FILE_NAME: &str = "reproduce.cmd";

/// The command stands in a subroutine, so that a batch file which it runs comes back.
pub fn text(script: &Script<'_>) -> String {
    let Script { file, command, .. } = script;
    let comments: String = script.comments.iter().map(|line| format!("rem {line}\n")).collect();
    let defaults: String = script.defaults.iter().map(|group| set(group)).collect();
    let directory =
        script.directory.map(|path| format!("cd /d {} 2>nul\n", quoted_in_script(path.as_ref())));
    let directory = directory.unwrap_or_default();

    let body = format!(
        r#"{comments}setlocal DisableDelayedExpansion
set "given=%~1"
if not defined given set "given=%~dp0{file}"
:name
set "TMPDIR=%TEMP%\spv-reduce-%RANDOM%-%RANDOM%"
if exist "%TMPDIR%" goto name
set "module=%TMPDIR%\{file}"
mkdir "%TMPDIR%"
copy /b /y "%given%" "%module%" >nul
if not exist "%module%" exit /b 1
set "TMP=%TMPDIR%"
set "TEMP=%TMPDIR%"
set SPV_REDUCE_JOB=0
{defaults}{directory}call :run
set status=%errorlevel%
rmdir /s /q "%TMPDIR%"
exit /b %status%

:run
{command}
exit /b %errorlevel%
"#
    );
    let code_page = if body.is_ascii() { "" } else { "chcp 65001 >nul\n" };
    format!("@echo off\n{code_page}{body}").replace('\n', "\r\n")
}

/// A value that `cmd` cannot hold as text is left to the user.
fn set(group: &[(&str, Option<&str>)]) -> String {
    let is_unset: String =
        group.iter().map(|(name, _)| format!("if not defined {name} ")).collect();
    let values = group.iter().filter_map(|(name, value)| {
        let value = value.filter(|value| !value.contains(['"', '\r', '\n']))?;
        Some(format!("set \"{name}={}\"\n", value.replace('%', "%%")))
    });

    match values.collect::<String>() {
        values if values.is_empty() => values,
        values => format!("{is_unset}(\n{values})\n"),
    }
}
