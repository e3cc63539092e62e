//! The system's list of processes.

use std::fs;
use std::process::Command;

use rustix::process::Pid;

#[derive(Debug)]
pub struct Process {
    pub id: Pid,
    pub parent: Option<Pid>,
    pub group: Pid,
    pub is_zombie: bool,
    pub resident_bytes: u64,
}

pub fn process_table() -> Option<Vec<Process>> {
    if cfg!(target_os = "linux") { from_proc() } else { from_ps() }
}

fn from_proc() -> Option<Vec<Process>> {
    let read = |entry: fs::DirEntry| {
        let id = process_id(entry.file_name().to_str()?)?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);

        // The name, in parentheses, may hold anything. proc(5) numbers the next field 3.
        let fields: Vec<_> = stat.rsplit(')').next()?.split_whitespace().collect();
        let field = |number: usize| fields.get(number - 3).copied();
        Some(Process {
            id,
            is_zombie: field(3)? == "Z",
            parent: process_id(field(4)?),
            group: process_id(field(5)?)?,
            resident_bytes: field(24)?.parse::<u64>().ok()? * rustix::param::page_size() as u64,
        })
    };
    Some(fs::read_dir("/proc").ok()?.flatten().filter_map(read).collect())
}

fn from_ps() -> Option<Vec<Process>> {
    let columns = ["pid=", "ppid=", "pgid=", "state=", "rss="].map(|column| ["-o", column]);
    let listing = Command::new("ps").arg("-A").args(columns.as_flattened()).output().ok()?.stdout;

    let read = |line: &str| {
        let [id, parent, group, state, kilobytes] = line.split_whitespace().collect::<Vec<_>>()[..]
        else {
            return None;
        };
        Some(Process {
            id: process_id(id)?,
            parent: process_id(parent),
            group: process_id(group)?,
            is_zombie: state.starts_with('Z'),
            resident_bytes: kilobytes.parse::<u64>().ok()? << 10,
        })
    };
    Some(String::from_utf8_lossy(&listing).lines().filter_map(read).collect())
}

fn process_id(digits: &str) -> Option<Pid> {
    Pid::from_raw(digits.parse().ok().filter(|id| *id > 0)?)
}

impl Process {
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
        child.kill().unwrap();
        child.wait().unwrap();

        for table in tables {
            let found =
                table.unwrap().into_iter().find(|one| one.id == Pid::from_child(&child)).unwrap();
            assert_eq!((found.parent, found.group), (Some(rustix::process::getpid()), found.id));
            assert!(!found.is_zombie && found.resident_bytes < 1 << 30);
        }
    }
}
