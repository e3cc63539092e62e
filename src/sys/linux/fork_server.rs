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
use crate::sys::{interrupt, signal};

pub const IS_AVAILABLE: bool = true;

const STREAMS: [&str; 2] = ["stdout", "stderr"];
const MEMORY_MAP: &str = "maps";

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
        let worker = Pid::from_raw(self.answers.recv().ok()?)?;

        loop {
            match self.answers.recv_timeout(CANCEL_LATENCY) {
                Ok(status) => {
                    self.is_sound = true;
                    return Some(ExitStatus::from_raw(status).into());
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return None,
            }

            if let Some(end) = supervision.reason_to_end(start) {
                let _ = kill_process(worker, Signal::KILL);
                self.is_sound = self.answers.recv_timeout(PATIENCE).is_ok();
                return Some(end);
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
pub fn serve(prepare: impl FnOnce()) -> io::Result<Vec<u8>> {
    let mut at_work = None;
    let mut number = 0_u64;
    loop {
        let folder = env::temp_dir().join(number.to_string());
        fs::create_dir(&folder)?;
        let (from_server, mut to_worker) = io::pipe()?;

        // SAFETY: with one thread, the child may do anything.
        let worker = match unsafe { libc::fork() } {
            ..0 => return Err(io::Error::last_os_error()),
            0 => {
                drop(to_worker);
                return work(&folder, from_server, prepare);
            }
            id => id,
        };
        drop(from_server);

        if let Some((earlier, its_folder)) = at_work.replace((worker, folder)) {
            let (_, status) = waitpid(Pid::from_raw(earlier), WaitOptions::empty())?
                .ok_or(io::ErrorKind::NotFound)?;
            if number == 1 {
                keep_llvm_loaded(&its_folder);
            }
            writeln!(io::stdout(), "{}", status.as_raw())?;
        }

        let mut request = Vec::new();
        if io::stdin().lock().read_until(b'\n', &mut request)? == 0 {
            std::process::exit(0);
        }
        writeln!(io::stdout(), "{worker}")?;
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
    if folder.ends_with("0") {
        let _ = fs::read("/proc/self/maps").and_then(|map| fs::write(folder.join(MEMORY_MAP), map));
    }

    let mut request = Vec::new();
    from_server.read_to_end(&mut request)?;
    Ok(request)
}

/// The one that the worker of this folder has loaded. With two, their order might matter.
fn keep_llvm_loaded(folder: &Path) {
    let map = fs::read_to_string(folder.join(MEMORY_MAP)).unwrap_or_default();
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
