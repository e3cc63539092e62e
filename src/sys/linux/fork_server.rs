//! A process that forks a worker for each request, and has the next one ready.
//!
//! A worker serves one request and ends, so nothing carries over. The server runs no code of a
//! driver. It only keeps LLVM loaded if the workers use it, which is most of the time that a Mesa
//! driver takes to load.
//!
//! A request is a line on the server's standard input. It answers with two: the worker's process id,
//! and its wait status. Worker N prints to files in `TMPDIR/N`, which is its own `TMPDIR`.

use std::ffi::CString;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, PipeReader, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};
use std::{env, thread};

use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};

use super::return_addresses;
use crate::error::AnyError;
use crate::sys::process::{CANCEL_LATENCY, Captured, End, Finished, Running, Supervision};
use crate::sys::{exit_at_once, interrupt, signal};

pub const IS_AVAILABLE: bool = true;

const STREAMS: [&str; 2] = ["stdout", "stderr"];

#[derive(Debug)]
pub struct ForkServer {
    running: Running,
    answers: Receiver<i32>,
    folder: PathBuf,
    served: u64,
    is_sound: bool,
}

impl ForkServer {
    /// The command calls [`serve`], and has `folder` as its `TMPDIR`.
    pub fn start(mut command: Command, folder: PathBuf) -> Result<Self, AnyError> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut running = Running::start(command, true)?;

        let lines = BufReader::new(running.child.stdout.take().expect("piped above")).lines();
        let (sender, answers) = channel();
        thread::spawn(move || {
            lines
                .map_while(|line| line.ok()?.parse().ok())
                .try_for_each(|number| sender.send(number))
        });
        Ok(Self { running, answers, folder, served: 0, is_sound: true })
    }

    /// It can take another request.
    pub fn is_sound(&self) -> bool {
        self.is_sound
    }

    /// `request` is one line. No limit on memory is kept. `None` if the server has died.
    pub fn run(
        &mut self,
        request: &[u8],
        supervision: Supervision<'_>,
    ) -> Result<Option<Finished>, AnyError> {
        let start = Instant::now();
        let folder = self.folder.join(self.served.to_string());
        self.served += 1;

        let end = self.supervise(request, start, supervision);
        interrupt::check()?;
        let Some(end) = end else { return Ok(None) };

        let [stdout, stderr] = STREAMS.map(|name| captured(&folder.join(name)));
        let return_addresses = return_addresses::noted_in(&folder);
        let _ = fs::remove_dir_all(&folder);
        Ok(Some(Finished { end, stdout, stderr, elapsed: start.elapsed(), return_addresses }))
    }

    fn supervise(
        &mut self,
        request: &[u8],
        start: Instant,
        supervision: Supervision<'_>,
    ) -> Option<End> {
        /// A worker that is stuck in a driver can outlast being killed.
        const PATIENCE: Duration = Duration::from_millis(200);

        self.is_sound = false;
        self.running.child.stdin.as_mut()?.write_all(&[request, b"\n"].concat()).ok()?;
        // A server that is still starting is worth waiting for, even if this verdict is not.
        let uncancelled = Supervision { is_cancelled: &|| false, ..supervision };
        let worker = match self.answer(start, uncancelled)? {
            Ok(id) => Pid::from_raw(id)?,
            // A driver may hang as it loads.
            Err(end) => return Some(end),
        };

        match self.answer(start, supervision)? {
            Ok(status) => {
                self.is_sound = true;
                Some(ExitStatus::from_raw(status).into())
            }
            Err(end) => {
                let _ = kill_process(worker, Signal::KILL);
                self.is_sound = self.answers.recv_timeout(PATIENCE).is_ok();
                Some(end)
            }
        }
    }

    /// The next one, or why it is no longer awaited. `None` if the server has died.
    fn answer(&self, start: Instant, supervision: Supervision<'_>) -> Option<Result<i32, End>> {
        loop {
            match self.answers.recv_timeout(CANCEL_LATENCY) {
                Ok(answer) => return Some(Ok(answer)),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return None,
            }

            if let Some(end) = supervision.reason_to_end(start) {
                return Some(Err(end));
            }
        }
    }
}

fn captured(path: &Path) -> Captured {
    let mut captured = Captured::default();
    let Ok(mut file) = File::open(path) else { return captured };

    let mut buffer = [0; 1 << 14];
    while let Ok(count @ 1..) = file.read(&mut buffer) {
        captured.push(&buffer[..count]);
    }
    captured
}

/// Returns in each worker, with its request, after it has done `prepare`. The server itself ends
/// with its standard input. This process must have one thread.
pub fn serve(prepare: impl Fn()) -> io::Result<Vec<u8>> {
    keep_llvm_loaded(&memory_map_after(&prepare)?);

    let mut at_work = None;
    let mut number = 0_u64;
    loop {
        let folder = env::temp_dir().join(number.to_string());
        fs::create_dir(&folder)?;
        let (from_server, mut to_worker) = io::pipe()?;

        let Some(worker) = fork()? else {
            drop(to_worker);
            return work(&folder, from_server, prepare);
        };
        drop(from_server);

        if let Some(earlier) = at_work.replace(worker) {
            writeln!(io::stdout(), "{}", wait_status(earlier)?)?;
        }

        let mut request = Vec::new();
        if io::stdin().lock().read_until(b'\n', &mut request)? == 0 {
            std::process::exit(0);
        }
        writeln!(io::stdout(), "{}", worker.as_raw_nonzero())?;
        // If it has died, its status says why.
        let _ = to_worker.write_all(&request);
        number += 1;
    }
}

fn work(folder: &Path, mut from_server: PipeReader, prepare: impl FnOnce()) -> io::Result<Vec<u8>> {
    let [stdout, stderr] = STREAMS.map(|name| File::create(folder.join(name)));
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    rustix::stdio::dup2_stdout(stdout?)?;
    rustix::stdio::dup2_stderr(stderr?)?;
    // SAFETY: there is still one thread.
    unsafe { env::set_var("TMPDIR", folder) };

    signal::restore_fault_handlers();
    return_addresses::note_on_crash(folder);
    prepare();

    let mut request = Vec::new();
    from_server.read_to_end(&mut request)?;
    Ok(request)
}

/// `None` in the child.
fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: with one thread, the child may do anything.
    match unsafe { libc::fork() } {
        ..0 => Err(io::Error::last_os_error()),
        id => Ok(Pid::from_raw(id)),
    }
}

fn wait_status(child: Pid) -> io::Result<i32> {
    let (_, status) = waitpid(Some(child), WaitOptions::empty())?.ok_or(io::ErrorKind::NotFound)?;
    Ok(status.as_raw())
}

/// That of a child which does nothing else. Empty if it has died.
fn memory_map_after(prepare: impl FnOnce()) -> io::Result<String> {
    let path = env::temp_dir().join("maps");
    let Some(child) = fork()? else {
        let save = || {
            // What a driver prints must not pass for an answer.
            rustix::stdio::dup2_stdout(File::create("/dev/null")?)?;
            prepare();
            fs::write(&path, fs::read("/proc/self/maps")?)
        };
        exit_at_once(save().is_err().into());
    };

    wait_status(child)?;
    Ok(fs::read_to_string(path).unwrap_or_default())
}

/// The one in this memory map. With two, their order might matter.
fn keep_llvm_loaded(map: &str) {
    let paths = map.lines().filter_map(|line| Some(&line[line.find('/')?..]));
    let mut libraries: Vec<_> = paths.filter(|path| path.contains("/libLLVM")).collect();
    libraries.dedup();

    if let [library] = libraries[..]
        && let Ok(library) = CString::new(library)
    {
        // SAFETY: LLVM's constructors only fill tables: they start no thread and open no device.
        unsafe { libc::dlopen(library.as_ptr(), libc::RTLD_LAZY | libc::RTLD_LOCAL) };
    }
}
