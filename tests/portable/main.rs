//! Processes, files and whole reductions, on any system and with no tool but `faulty_tool`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

const PROGRAM: &str = env!("CARGO_BIN_EXE_spv-reduce");
const PARTICLES: &[u8] = include_bytes!("../../examples/particles.spv");

const FAULT: &str = if cfg!(windows) { "STATUS_ACCESS_VIOLATION (0xC0000005)" } else { "SIGSEGV" };
const TRAP: &str = if cfg!(windows) { "STATUS_ILLEGAL_INSTRUCTION" } else { "SIGILL" };

/// Has `in.spv`, and a temporary folder whose name any shell would stumble over.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        fs::create_dir(folder.temporary()).unwrap();
        fs::write(folder.path("in.spv"), PARTICLES).unwrap();
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn temporary(&self) -> PathBuf {
        self.path("t & (m) $p' \u{e9}")
    }

    /// With only the examples and the system's own programs on PATH, so with no debugger.
    fn command(&self, program: impl AsRef<Path>) -> Command {
        let examples = Path::new(PROGRAM).with_file_name("examples");
        let system = std::env::var_os("SystemRoot").map(|root| Path::new(&root).join("system32"));

        let mut command = Command::new(program.as_ref());
        command.current_dir(self.0.path()).stdin(Stdio::null());
        command.env("PATH", std::env::join_paths([examples].into_iter().chain(system)).unwrap());
        command.envs(["TMPDIR", "TMP", "TEMP"].map(|name| (name, self.temporary())));
        command
    }

    /// Returns what the program says.
    #[track_caller]
    fn run(&self, status: i32, arguments: &[&str]) -> String {
        let output = self.command(PROGRAM).args(arguments).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        assert_eq!(output.status.code(), Some(status), "{stderr}");
        stderr
    }

    #[track_caller]
    fn reduce(&self, status: i32, flags: &[&str]) -> String {
        self.run(status, &[&["in.spv", "-o", "out.spv"], flags].concat())
    }

    #[track_caller]
    fn assert_is_reduced(&self, name: &str) {
        let result = fs::read(self.path(name)).unwrap();
        assert!(
            result.len() < 250 && result.as_chunks().0.contains(&[136, 0, 5, 0]),
            "{}",
            result.len()
        );
    }

    fn heartbeats(&self) -> u64 {
        fs::metadata(self.path("heartbeat")).map_or(0, |file| file.len())
    }

    #[track_caller]
    fn assert_heart_stops(&self) {
        wait_until(|| {
            let before = self.heartbeats();
            std::thread::sleep(Duration::from_millis(500));
            before > 0 && self.heartbeats() == before
        });
    }
}

#[track_caller]
fn wait_until(holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60), "gave up waiting");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
fn assert_says(said: &str, text: &str) {
    assert!(said.contains(text), "expected {text:?} in:\n{said}");
}

#[test]
fn a_shell_line_reduces_alike_with_any_jobs_and_leaves_nothing_behind() {
    let folder = Folder::new();
    folder.reduce(0, &["--test", "faulty_tool check {}"]);
    folder.assert_is_reduced("out.spv");

    folder.run(0, &["in.spv", "-j3", "-o", "jobs.spv", "--", "faulty_tool", "check"]);
    assert_eq!(
        fs::read(folder.path("jobs.spv")).unwrap(),
        fs::read(folder.path("out.spv")).unwrap()
    );
    assert_eq!(fs::read_dir(folder.temporary()).unwrap().count(), 0);
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 4);
}

#[test]
fn a_script_gets_the_candidate_as_one_word() {
    let folder = Folder::new();
    let (name, text) = match cfg!(windows) {
        true => ("my test.cmd", "@faulty_tool check \"%~1\"\r\n@exit /b %errorlevel%\r\n"),
        false => ("my test.sh", "faulty_tool check \"$1\"\n"),
    };
    fs::write(folder.path(name), text).unwrap();
    #[cfg(unix)]
    fs::set_permissions(folder.path(name), std::os::unix::fs::PermissionsExt::from_mode(0o755))
        .unwrap();

    folder.reduce(0, &["--test", name]);
    folder.assert_is_reduced("out.spv");
}

#[test]
fn a_crash_is_learned_and_kept_and_so_are_its_flag_and_another_bug() {
    let folder = Folder::new();
    let command = "faulty_tool crash {} --inline --fold --level 3";
    let said = folder.reduce(0, &["--crash", command, "--reduce-flags", "--other-bugs", "others"]);

    assert_says(&said, &format!("signature: {FAULT}"));
    assert_says(&said, "command: faulty_tool crash {} --fold\n");
    folder.assert_is_reduced("out.spv");

    assert_says(&said, "1 other bug in others");
    let said = folder.run(0, &["triage", "others", "--crash", command, "-o", "reports"]);
    assert_says(&said, TRAP);
    assert_says(&said, "1 bug in 1 of 1 files");
}

#[test]
fn a_missing_tool_is_no_crash() {
    assert_says(&Folder::new().reduce(1, &["--crash", "no_such_tool {}"]), "not found");
}

#[test]
fn a_timeout_ends_the_children_of_a_test() {
    let folder = Folder::new();
    assert_says(
        &folder.reduce(1, &["--test", "faulty_tool hang {}", "--timeout", "3"]),
        "timed out",
    );
    folder.assert_heart_stops();
}

#[test]
fn they_end_even_if_we_are_killed() {
    let folder = Folder::new();
    let mut command = folder.command(PROGRAM);
    let mut reducer =
        command.args(["in.spv", "-q", "--test", "faulty_tool hang {}"]).spawn().unwrap();

    wait_until(|| folder.heartbeats() > 0);
    reducer.kill().unwrap();
    reducer.wait().unwrap();
    folder.assert_heart_stops();
}

#[test]
fn the_memory_of_a_child_is_capped() {
    let said = Folder::new().reduce(1, &["--test", "faulty_tool hog {}", "--memory-limit", "200M"]);
    assert_says(&said, "passed the memory limit");
}

#[test]
fn a_run_in_place_keeps_the_original_stops_at_its_target_and_resumes() {
    let folder = Folder::new();
    let usual = ["in.spv", "-o", "in.spv", "--test", "faulty_tool check {}"];
    assert_says(
        &folder.run(0, &[&usual[..], &["--target-size", "200"]].concat()),
        "reached the target size",
    );
    assert!((250..PARTICLES.len()).contains(&fs::read(folder.path("in.spv")).unwrap().len()));

    assert_says(&folder.run(0, &[&usual[..], &["--resume"]].concat()), "from the journal");
    folder.assert_is_reduced("in.spv");
    assert_eq!(fs::read(folder.path("in.spv.orig")).unwrap(), PARTICLES);
}

#[test]
fn a_result_can_be_thrown_away() {
    let nowhere = if cfg!(windows) { "NUL" } else { "/dev/null" };
    let folder = Folder::new();
    folder
        .run(0, &["in.spv", "-o", nowhere, "--test", "faulty_tool check {}", "--step-limit", "2"]);
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2);
}

#[test]
fn triage_writes_a_script_that_crashes_again() {
    let folder = Folder::new();
    fs::create_dir(folder.path("found")).unwrap();
    fs::write(folder.path("found/a.spv"), PARTICLES).unwrap();
    let command = "faulty_tool crash {} --inline --fold";
    folder.run(0, &["triage", "found", "--crash", command, "--reduce-flags", "-o", "out"]);

    let summary: serde_json::Value =
        serde_json::from_slice(&fs::read(folder.path("out/summary.json")).unwrap()).unwrap();
    assert_eq!(summary["bugs"][0]["command"], "faulty_tool crash {} --fold");
    let bug = folder.path("out").join(summary["bugs"][0]["name"].as_str().unwrap());
    let script = bug.join(if cfg!(windows) { "reproduce.cmd" } else { "reproduce.sh" });
    assert!(!fs::read_to_string(&script).unwrap().contains("--inline"));

    let mut reproduce = folder.command(&script);
    #[cfg(unix)]
    reproduce.env(
        "PATH",
        format!("{}:/usr/bin:/bin", Path::new(PROGRAM).with_file_name("examples").display()),
    );
    let expected = if cfg!(windows) { 0xC000_0005_u32 as i32 } else { 139 };
    assert_eq!(reproduce.stderr(Stdio::null()).status().unwrap().code(), Some(expected));
    assert_eq!(fs::read_dir(folder.temporary()).unwrap().count(), 0);
}
