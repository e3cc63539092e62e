//! What can be run, and how.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

/// All that name the temporary folder.
pub const TEMPORARY_FOLDER_VARIABLES: &[&str] = &["TMPDIR", "TMP", "TEMP"];

const EXTENSIONS: [&str; 7] = ["exe", "com", "bat", "cmd", "ps1", "py", "sh"];

pub fn is_executable(path: &Path) -> bool {
    path.is_file() && EXTENSIONS.contains(&extension(path).as_str())
}

pub fn how_to_make_executable(_path: &Path) -> String {
    format!("give it one of the extensions .{}", EXTENSIONS.join(", ."))
}

/// Windows goes by the extension.
pub fn interpreter_line(_path: &Path) -> Option<String> {
    None
}

/// The words that go before a script that the system does not start itself.
pub fn launcher(script: &Path) -> Vec<OsString> {
    let either = |first, second| if which::which(first).is_ok() { first } else { second };
    let words = match extension(script).as_str() {
        // By default Windows runs no script at all, not even one that the user has just named.
        "ps1" => {
            let flags = ["-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass", "-File"];
            [&[either("pwsh", "powershell")], &flags[..]].concat()
        }
        "py" => vec![either("py", "python")],
        "sh" => vec!["sh"],
        _ => Vec::new(),
    };
    words.into_iter().map(OsString::from).collect()
}

/// `words` is not empty. The standard library quotes arguments safely for a batch file, but finds
/// only `.exe` files by their names.
pub fn command(words: &[OsString]) -> Command {
    let found = which::which(&words[0]).ok().and_then(|path| std::path::absolute(path).ok());
    let mut command = Command::new(found.as_deref().map_or(&*words[0], Path::as_os_str));
    command.args(&words[1..]);
    command
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}
