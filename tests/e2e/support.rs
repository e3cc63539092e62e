//! A folder to run the program in, and ways to look at what it did.

use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal};
use tempfile::TempDir;
use wait_timeout::ChildExt;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_spv-reduce");

/// A compute shader of a few hundred instructions, with loops, calls and one `OpFDiv`.
pub const PARTICLES: &[u8] = include_bytes!("../../examples/particles.spv");

/// Shell that succeeds while the module in `$1` has a division.
pub const DIVIDES: &str = r#"spirv-dis "$1" | grep -q OpFDiv"#;

/// Long enough for a loaded machine. Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(240);

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The current directory of every command. It starts with [`PARTICLES`] as `in.spv`, and with the
/// empty folder `tmp` as `TMPDIR`.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self(TempDir::new().unwrap());
        fs::create_dir(sandbox.path("tmp")).unwrap();
        sandbox.write("in.spv", PARTICLES);
        sandbox
    }

    /// With a shell script `./test.sh`.
    pub fn with_test(body: &str) -> Self {
        let sandbox = Self::new();
        sandbox.script("test.sh", body);
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn exists(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    #[track_caller]
    pub fn text(&self, name: &str) -> String {
        String::from_utf8_lossy(&self.read(name)).into_owned()
    }

    #[track_caller]
    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    /// The sorted names in a folder.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn script(&self, name: &str, body: &str) {
        self.executable(name, &format!("#!/bin/sh\n{body}\n"));
    }

    pub fn executable(&self, name: &str, contents: &str) {
        // A child that another thread forks while we write would keep the file busy, so `cp` does it.
        self.write("draft", contents);
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        self.tool("cp", &["draft", name]).succeeds();
        fs::remove_file(self.path("draft")).unwrap();
        fs::set_permissions(self.path(name), Permissions::from_mode(0o755)).unwrap();
    }

    /// `env` is a target environment such as `spv1.3`.
    pub fn assemble(&self, name: &str, env: &str, assembly: &str) {
        let source = format!("{name}.source");
        self.write(&source, assembly);
        let flags = ["--preserve-numeric-ids", "--target-env", env, &source, "-o", name];
        self.tool("spirv-as", &flags).succeeds();
    }

    /// `stage` is such as `comp` or `frag`.
    pub fn compile(&self, name: &str, stage: &str, glsl: &str) {
        let source = format!("{name}.{stage}");
        self.write(&source, glsl);
        self.tool("glslangValidator", &["-V", &source, "-o", name]).succeeds();
    }

    #[track_caller]
    pub fn disassemble(&self, name: &str) -> String {
        self.tool("spirv-dis", &["--raw-id", "--no-header", name]).succeeds().stdout
    }

    #[track_caller]
    pub fn instruction_count(&self, name: &str) -> usize {
        self.disassemble(name).lines().count()
    }

    /// Any program, set up to run here.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env("TMPDIR", self.path("tmp")).stdin(Stdio::null());
        command
    }

    pub fn tool(&self, program: &str, args: &[&str]) -> Run {
        Running::start(self.command(program).args(args)).finish()
    }

    /// A shell line, in which `$REDUCE` is the program.
    pub fn shell(&self, line: &str) -> Run {
        Running::start(self.command("sh").args(["-c", line]).env("REDUCE", PROGRAM)).finish()
    }

    /// Runs the program.
    pub fn run(&self, args: &[&str]) -> Run {
        self.tool(PROGRAM, args)
    }

    /// Runs `spv-reduce in.spv --test ./test.sh -o out.spv FLAGS`.
    pub fn reduce(&self, flags: &[&str]) -> Run {
        self.start_reducing(flags).finish()
    }

    pub fn start_reducing(&self, flags: &[&str]) -> Running {
        let usual = ["in.spv", "--test", "./test.sh", "-o", "out.spv"];
        Running::start(self.command(PROGRAM).args(usual).args(flags))
    }

    /// Waits for a file to appear with something in it.
    #[track_caller]
    pub fn wait_for(&self, name: &str) {
        wait_until(name, || fs::metadata(self.path(name)).is_ok_and(|file| file.len() > 0));
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Whether the process with this id exists and is no zombie.
pub fn is_running(pid: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap().stdout;
    !matches!(state.trim_ascii().first(), None | Some(b'Z'))
}

/// A process that is killed if its test fails early.
pub struct Running {
    child: Child,
    output: TempDir,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let output = TempDir::new().unwrap();
        let file = |name| File::create(output.path().join(name)).unwrap();
        // SAFETY: `signal` may be called between fork and exec. The suite may run under nohup.
        unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGHUP, libc::SIG_DFL);
                Ok(())
            });
        }
        let child = command.stdout(file("stdout")).stderr(file("stderr")).spawn();
        let child = child.unwrap_or_else(|error| panic!("{command:?}: {error}; run tests/run"));
        Self { child, output }
    }

    pub fn signal(&self, signal: Signal) {
        rustix::process::kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn stderr(&self) -> String {
        self.text("stderr")
    }

    pub fn finish(mut self) -> Run {
        let status = self.child.wait_timeout(PATIENCE).unwrap();
        let status = status.unwrap_or_else(|| panic!("still running:\n{}", self.stderr()));
        Run { status, stdout: self.text("stdout"), stderr: self.stderr() }
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.output.path().join(name)).unwrap()).into_owned()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            self.signal(Signal::TERM);
            let _ = self.child.wait_timeout(Duration::from_secs(2));
            let _ = self.child.kill();
        }
    }
}

#[derive(Debug)]
pub struct Run {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status.code(), Some(status), "{}{}", self.stdout, self.stderr);
        self
    }

    /// Standard error has this text.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "expected {text:?} in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.stderr.contains(text), "did not expect {text:?} in:\n{}", self.stderr);
        self
    }

    /// Standard output has this text.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "expected {text:?} in:\n{}", self.stdout);
        self
    }
}
