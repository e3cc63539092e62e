//! The process group of a child that leads one.

use std::process::Child;
use std::time::{Duration, Instant};
use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

#[derive(Clone, Copy)]
pub struct Group(Pid);

impl Group {
    pub fn of(leader: &Child) -> Self {
        Self(Pid::from_child(leader))
    }

    pub fn signal(self, signal: Signal) {
        // This fails when the group is already empty.
        let _ = kill_process_group(self.0, signal);
    }

    /// Returns once no member runs, or at the deadline. Grandchildren cannot be waited for.
    pub fn wait_until(self, deadline: Instant) {
        let mut pause = Duration::from_micros(500);
        while self.is_running() && Instant::now() < deadline {
            thread::sleep(pause);
            pause = (pause * 2).min(Duration::from_millis(16));
        }
    }

    fn is_running(self) -> bool {
        if test_kill_process_group(self.0).is_err() {
            return false;
        }
        // Zombies still count as members, and the init of a container may never reap them.
        let Ok(processes) = fs::read_dir("/proc") else { return true };
        let group = self.0.as_raw_nonzero().to_string();
        processes.flatten().filter_map(|entry| fs::read(entry.path().join("stat")).ok()).any(
            |stat| {
                let stat = String::from_utf8_lossy(&stat);
                // The state, the parent and the group follow the name in parentheses.
                let mut fields = stat.rsplit(')').next().unwrap_or("").split_whitespace();
                fields.next() != Some("Z") && fields.nth(1) == Some(&group)
            },
        )
    }
}
