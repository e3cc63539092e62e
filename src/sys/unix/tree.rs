//! The processes of one command: its process group, and the groups that its members start.

use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

use super::table::{Process, process_table};

#[derive(Debug)]
pub struct Groups {
    groups: Vec<Pid>,
}

impl Groups {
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
        let resident = |member: &Process| member.status().map_or(0, |status| status.resident_bytes);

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

    pub fn is_running(&self) -> bool {
        if self.groups.iter().all(|&group| test_kill_process_group(group).is_err()) {
            return false;
        }

        // Zombies still count as members, and the init of a container may never reap them.
        let is_alive = |process: &Process| {
            self.holds(process) && process.status().is_some_and(|status| !status.is_zombie)
        };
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
            let mut children = leaders.filter(|leader| {
                let parent = leader.status().and_then(|status| status.parent);
                members.iter().any(|member| parent == Some(member.id))
            });
            match children.next() {
                Some(child) => self.groups.push(child.group),
                None => return members,
            }
        }
    }
}
