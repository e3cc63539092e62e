//! The processes of one command: its process group, and the groups that its members start.

use std::time::{Duration, Instant};
use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

pub struct ProcessTree {
    groups: Vec<Pid>,
}

/// One line of the process table.
struct Process {
    id: Pid,
    parent: Option<Pid>,
    group: Pid,
    is_zombie: bool,
    resident_pages: u64,
}

impl ProcessTree {
    pub fn led_by(leader: Pid) -> Self {
        Self { groups: vec![leader] }
    }

    /// Takes in the groups that members have started, as `timeout` does. A daemon, whose parent
    /// has ended, is left alone.
    pub fn follow_children(&mut self) {
        self.members();
    }

    pub fn holds_more_than(&mut self, bytes: u64) -> bool {
        let members = self.members();
        let page = rustix::param::page_size() as u64;
        let resident = |member: &Process| member.resident_pages * page;

        // The exact figure counts a shared page once, but is slow to read.
        let exact =
            |member: &Process| member.proportional_bytes().unwrap_or_else(|| resident(member));
        members.iter().map(resident).sum::<u64>() > bytes
            && members.iter().map(exact).sum::<u64>() > bytes
    }

    pub fn signal(&self, signal: Signal) {
        for &group in &self.groups {
            // This fails when the group is already empty.
            let _ = kill_process_group(group, signal);
        }
    }

    /// Returns once no member runs, or at the deadline. Grandchildren cannot be waited for.
    pub fn wait_until(&self, deadline: Instant) {
        let mut pause = Duration::from_micros(500);
        while self.is_running() && Instant::now() < deadline {
            thread::sleep(pause);
            pause = (pause * 2).min(Duration::from_millis(16));
        }
    }

    fn is_running(&self) -> bool {
        if self.groups.iter().all(|&group| test_kill_process_group(group).is_err()) {
            return false;
        }

        // Zombies still count as members, and the init of a container may never reap them.
        let is_alive = |process: &Process| !process.is_zombie && self.holds(process);
        process_table().is_none_or(|table| table.iter().any(is_alive))
    }

    fn holds(&self, process: &Process) -> bool {
        self.groups.contains(&process.group)
    }

    fn members(&mut self) -> Vec<Process> {
        let mut others = process_table().unwrap_or_default();
        let mut members: Vec<Process> = Vec::new();
        loop {
            members.extend(others.extract_if(.., |process| self.holds(process)));

            let leaders = others.iter().filter(|process| process.id == process.group);
            let mut children =
                leaders.filter(|leader| members.iter().any(|m| leader.parent == Some(m.id)));
            match children.next() {
                Some(child) => self.groups.push(child.group),
                None => return members,
            }
        }
    }
}

fn process_table() -> Option<Vec<Process>> {
    let read = |entry: fs::DirEntry| {
        let id = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        Process::parse(id, &String::from_utf8_lossy(&stat))
    };
    Some(fs::read_dir("/proc").ok()?.flatten().filter_map(read).collect())
}

impl Process {
    /// Its resident memory, with each shared page divided among those who share it.
    fn proportional_bytes(&self) -> Option<u64> {
        let summary =
            fs::read_to_string(format!("/proc/{}/smaps_rollup", self.id.as_raw_nonzero())).ok()?;
        let kilobytes = summary
            .lines()
            .find_map(|line| line.strip_prefix("Pss:"))?
            .split_whitespace()
            .next()?;
        Some(kilobytes.parse::<u64>().ok()? << 10)
    }

    fn parse(id: Pid, stat: &str) -> Option<Self> {
        // The name, in parentheses, may hold anything. proc(5) numbers the next field 3.
        let fields: Vec<_> = stat.rsplit(')').next()?.split_whitespace().collect();
        let field = |number: usize| fields.get(number - 3).copied();
        let process_id = |number| Pid::from_raw(field(number)?.parse().ok().filter(|id| *id > 0)?);
        Some(Self {
            id,
            is_zombie: field(3)? == "Z",
            parent: process_id(4),
            group: process_id(5)?,
            resident_pages: field(24)?.parse().ok()?,
        })
    }
}
