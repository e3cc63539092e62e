//! Who touched each location since the last barrier. That finds races without trying schedules.

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use super::fault::{Reason, Site};
use super::program::{Fence, Reach};

/// An index into a [`Fence`]'s kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum MemoryKind {
    Workgroup,
    Buffer,
    Image,
}

/// The memory, or `None` for the workgroup's, and a place in it.
pub(super) type Location = (Option<u32>, u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Use {
    Read,
    Write {
        changes: bool,
    },
    AtomicRead,
    /// Two of the same `commutes` give the same in either order.
    AtomicWrite {
        commutes: Option<Op>,
    },
}

impl Use {
    fn writes(self) -> bool {
        matches!(self, Self::Write { .. } | Self::AtomicWrite { .. })
    }

    pub fn is_atomic(self) -> bool {
        matches!(self, Self::AtomicRead | Self::AtomicWrite { .. })
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Access {
    /// Counts the invocations of a command. Those of one group are next to each other.
    pub agent: u32,
    pub usage: Use,
    pub is_coherent: bool,
    /// Of an atomic: beyond this it is a plain access.
    pub reach: Reach,
    pub site: Site,
}

/// For each kind of memory, the time before which an invocation's writes are covered.
#[derive(Clone, Copy, Default)]
struct Release {
    /// By a memory barrier of its own.
    fenced: [u32; 3],
    /// By that, and a meeting since.
    published: [u32; 3],
}

#[derive(Clone, Copy, Default)]
struct Releases {
    to_subgroup: Release,
    to_workgroup: Release,
}

#[derive(Clone, Copy)]
struct Timed {
    access: Access,
    time: u32,
}

/// Two of each are enough, if they are as far apart as can be.
#[derive(Clone, Copy, Default)]
struct History {
    writes: [Option<Timed>; 2],
    reads: [Option<Timed>; 2],
}

#[derive(Default)]
pub(super) struct RaceDetector {
    of_workgroup: FxHashMap<Location, History>,
    of_command: FxHashMap<Location, History>,
    group: Group,
}

#[derive(Default)]
struct Group {
    agents: std::ops::Range<u32>,
    subgroup_size: u32,
    /// Counts its barriers.
    time: u32,
    /// When all its invocations last met, and when those of each subgroup did.
    met: u32,
    subgroups_met: Vec<u32>,
    releases: Vec<Releases>,
}

impl RaceDetector {
    /// Returns its first agent.
    pub fn start_group(&mut self, size: u32, subgroup_size: u32) -> u32 {
        let group = &mut self.group;
        group.agents = group.agents.end..group.agents.end.wrapping_add(size);
        (group.subgroup_size, group.time, group.met) = (subgroup_size, 0, 0);
        group.subgroups_met.clear();
        group.subgroups_met.resize(size.div_ceil(subgroup_size) as usize, 0);
        group.releases.clear();
        group.releases.resize(size as usize, Releases::default());

        self.of_workgroup.clear();
        group.agents.start
    }

    pub fn location_count(&self) -> usize {
        self.of_command.len()
    }

    /// Covers what this agent has written so far.
    pub fn fence(&mut self, agent: u32, fence: Fence) {
        let group = &mut self.group;
        group.time = group.time.saturating_add(1);
        let releases = &mut group.releases[(agent - group.agents.start) as usize];

        for kind in (0..fence.kinds.len()).filter(|&kind| fence.kinds[kind]) {
            if fence.reach >= Reach::Subgroup {
                releases.to_subgroup.fenced[kind] = group.time;
            }
            if fence.reach >= Reach::Workgroup {
                releases.to_workgroup.fenced[kind] = group.time;
            }
        }
    }

    /// A barrier of the subgroup of this agent, or else of the workgroup.
    pub fn meet(&mut self, agent: Option<u32>, fence: Fence) {
        let subgroup = agent.map(|agent| self.group.subgroup_of(agent));
        let agents = subgroup.map_or(self.group.agents.clone(), |one| self.group.agents_of(one));

        for agent in agents {
            self.fence(agent, fence);
            let releases = &mut self.group.releases[(agent - self.group.agents.start) as usize];
            releases.to_subgroup.published = releases.to_subgroup.fenced;
            if subgroup.is_none() {
                releases.to_workgroup.published = releases.to_workgroup.fenced;
            }
        }

        match subgroup {
            Some(subgroup) => self.group.subgroups_met[subgroup] = self.group.time,
            None => self.group.met = self.group.time,
        }
    }

    /// The worst conflict with an earlier access, if any, and the site of that.
    pub fn touch(
        &mut self,
        location: Location,
        kind: MemoryKind,
        access: Access,
    ) -> Option<(Reason, Site)> {
        let group = &self.group;
        let table = if location.0.is_some() {
            &mut self.of_command
        } else {
            &mut self.of_workgroup
        };
        let history = table.entry(location).or_default();

        let reads = history.reads.iter().filter(|_| access.usage.writes());
        let earlier = history.writes.iter().chain(reads).flatten();
        let conflicts = earlier.filter_map(|&earlier| {
            Some((group.conflict(earlier, access, kind)?, earlier.access.site))
        });
        let is_mild = |reason| matches!(reason, Reason::SameValueRace | Reason::AtomicOrder);
        let worst = conflicts.min_by_key(|&(reason, _)| is_mild(reason));

        let kept = if access.usage.writes() {
            &mut history.writes
        } else {
            &mut history.reads
        };
        group.remember(kept, access);
        worst
    }
}

impl Group {
    fn subgroup_of(&self, agent: u32) -> usize {
        ((agent - self.agents.start) / self.subgroup_size) as usize
    }

    fn agents_of(&self, subgroup: usize) -> std::ops::Range<u32> {
        let first = self.agents.start + subgroup as u32 * self.subgroup_size;
        first..self.agents.end.min(first + self.subgroup_size)
    }

    /// The narrowest scope that holds both.
    fn distance(&self, one: u32, other: u32) -> Reach {
        if one == other {
            Reach::Invocation
        } else if !self.agents.contains(&one) || !self.agents.contains(&other) {
            Reach::Command
        } else if self.subgroup_of(one) == self.subgroup_of(other) {
            Reach::Subgroup
        } else {
            Reach::Workgroup
        }
    }

    fn is_ordered(&self, earlier: Timed, agent: u32) -> bool {
        match self.distance(earlier.access.agent, agent) {
            Reach::Invocation => true,
            Reach::Subgroup => {
                earlier.time < self.met.max(self.subgroups_met[self.subgroup_of(agent)])
            }
            Reach::Workgroup => earlier.time < self.met,
            Reach::Command => false,
        }
    }

    fn conflict(&self, earlier: Timed, access: Access, kind: MemoryKind) -> Option<Reason> {
        let Timed { access: other, time } = earlier;
        let distance = self.distance(other.agent, access.agent);
        let is_atomic = |one: Access| one.usage.is_atomic() && one.reach >= distance;
        let are_atomic = is_atomic(other) && is_atomic(access);

        if !self.is_ordered(earlier, access.agent) {
            return match (other.usage, access.usage) {
                (Use::AtomicWrite { commutes: Some(_) }, _)
                    if are_atomic && other.usage == access.usage =>
                {
                    None
                }
                _ if are_atomic => Some(Reason::AtomicOrder),
                (Use::Write { .. }, Use::Write { changes: false }) => Some(Reason::SameValueRace),
                _ => Some(Reason::Race),
            };
        } else if other.agent == access.agent || !other.usage.writes() || are_atomic {
            return None;
        }

        let releases = self.releases[(other.agent - self.agents.start) as usize];
        let release = match distance {
            Reach::Subgroup => releases.to_subgroup,
            _ => releases.to_workgroup,
        };

        if time >= release.published[kind as usize] {
            Some(Reason::NoMemoryBarrier)
        } else if !other.is_coherent || !access.is_coherent {
            Some(Reason::NotCoherent)
        } else {
            None
        }
    }

    fn remember(&self, kept: &mut [Option<Timed>; 2], access: Access) {
        // An atomic leaves a plain access of the same invocation in force.
        let is_superseded = |earlier: &Timed| {
            self.is_ordered(*earlier, access.agent)
                && (earlier.access.usage == access.usage
                    || !access.usage.is_atomic()
                    || earlier.access.agent != access.agent)
        };
        for earlier in kept.iter_mut() {
            earlier.take_if(|earlier| is_superseded(earlier));
        }

        let adds_nothing = |first: &Timed, second: &Timed| {
            second.access.usage == access.usage
                && self.distance(first.access.agent, second.access.agent) > Reach::Subgroup
        };
        let new = Some(Timed { access, time: self.time });
        match kept {
            [free @ None, _] | [_, free @ None] => *free = new,
            [Some(first), Some(second)] if first.access.usage != second.access.usage => {}
            [Some(first), Some(second)] if adds_nothing(first, second) => {}
            [_, second] => *second = new,
        }
    }
}
