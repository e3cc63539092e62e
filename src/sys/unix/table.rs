//! The system's list of processes.

use std::cell::OnceCell;
use std::fs;
use std::process::Command;

use rustix::process::Pid;

#[derive(Debug)]
pub struct Process {
    pub id: Pid,
    pub group: Pid,
    /// Reading that of every process would take longer than a quick test.
    status: OnceCell<Option<Status>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Status {
    pub parent: Option<Pid>,
    pub is_zombie: bool,
    pub resident_bytes: u64,
}

pub fn process_table() -> Option<Vec<Process>> {
    if cfg!(target_os = "linux") { from_proc() } else { from_ps() }
}

fn from_proc() -> Option<Vec<Process>> {
    let read = |entry: fs::DirEntry| {
        let id = process_id(entry.file_name().to_str()?)?;
        // SAFETY: it takes any number. The kernel's threads have group 0, which rustix cannot return.
        let group = unsafe { libc::getpgid(id.as_raw_nonzero().get()) };
        Some(Process { id, group: Pid::from_raw(group.max(0))?, status: OnceCell::new() })
    };
    Some(fs::read_dir("/proc").ok()?.flatten().filter_map(read).collect())
}

fn status_from_proc(id: Pid) -> Option<Status> {
    let stat = fs::read(format!("/proc/{}/stat", id.as_raw_nonzero())).ok()?;
    let stat = String::from_utf8_lossy(&stat);

    // The name, in parentheses, may hold anything. proc(5) numbers the next field 3.
    let fields: Vec<_> = stat.rsplit(')').next()?.split_whitespace().collect();
    let field = |number: usize| fields.get(number - 3).copied();
    Some(Status {
        is_zombie: field(3)? == "Z",
        parent: process_id(field(4)?),
        resident_bytes: field(24)?.parse::<u64>().ok()? * rustix::param::page_size() as u64,
    })
}

fn from_ps() -> Option<Vec<Process>> {
    let columns = ["pid=", "ppid=", "pgid=", "state=", "rss="].map(|column| ["-o", column]);
    let listing = Command::new("ps").arg("-A").args(columns.as_flattened()).output().ok()?.stdout;

    let read = |line: &str| {
        let [id, parent, group, state, kilobytes] = line.split_whitespace().collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let status = Status {
            parent: process_id(parent),
            is_zombie: state.starts_with('Z'),
            resident_bytes: kilobytes.parse::<u64>().ok()? << 10,
        };
        Some(Process {
            id: process_id(id)?,
            group: process_id(group)?,
            status: Some(status).into(),
        })
    };
    Some(String::from_utf8_lossy(&listing).lines().filter_map(read).collect())
}

fn process_id(digits: &str) -> Option<Pid> {
    Pid::from_raw(digits.parse().ok().filter(|id| *id > 0)?)
}

impl Process {
    /// `None` if it has gone.
    pub fn status(&self) -> Option<Status> {
        *self.status.get_or_init(|| status_from_proc(self.id))
    }

    /// Its resident memory, with each shared page divided among those who share it.
    pub fn proportional_bytes(&self) -> Option<u64> {
        let summary =
            fs::read_to_string(format!("/proc/{}/smaps_rollup", self.id.as_raw_nonzero())).ok()?;
        let kilobytes = summary
            .lines()
            .find_map(|line| line.strip_prefix("Pss:"))?
            .split_whitespace()
            .next()?;
        Some(kilobytes.parse::<u64>().ok()? << 10)
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::CommandExt;

    use super::*;

    #[test]
    fn ps_and_the_usual_table_both_list_a_child() {
        let mut child = Command::new("sleep").arg("60").process_group(0).spawn().unwrap();
        let tables = [from_ps(), process_table()];
        let id = Pid::from_child(&child);
        let entries = tables.map(|table| {
            let found = table?.into_iter().find(|one| one.id == id)?;
            Some((found.group, found.status()?))
        });
        child.kill().unwrap();
        child.wait().unwrap();

        for (group, status) in entries.map(Option::unwrap) {
            assert_eq!((status.parent, group), (Some(rustix::process::getpid()), id));
            assert!(!status.is_zombie && status.resident_bytes < 1 << 30);
        }
    }
}
