//! Who touched each location since the last barrier. That finds races without trying schedules.

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use super::fault::{Reason, Site};
use super::program::MemoryKinds;

/// An index into [`MemoryKinds`].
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
    pub site: Site,
}

/// When the invocations of a workgroup or a subgroup last met.
#[derive(Clone, Copy, Default)]
struct Meeting {
    any: u32,
    /// With a barrier for each kind of memory.
    fenced: [u32; 3],
    /// Covered by a memory barrier since then.
    pending: MemoryKinds,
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
    whole: Meeting,
    subgroups: Vec<Meeting>,
}

impl RaceDetector {
    /// Returns its first agent.
    pub fn start_group(&mut self, size: u32, subgroup_size: u32) -> u32 {
        let group = &mut self.group;
        group.agents = group.agents.end..group.agents.end.wrapping_add(size);
        (group.subgroup_size, group.time, group.whole) = (subgroup_size, 0, Meeting::default());
        group.subgroups.clear();
        group
            .subgroups
            .resize(size.div_ceil(subgroup_size) as usize, Meeting::default());

        self.of_workgroup.clear();
        group.agents.start
    }

    pub fn location_count(&self) -> usize {
        self.of_command.len()
    }

    pub fn fence(&mut self, kinds: MemoryKinds) {
        for meeting in self.group.subgroups.iter_mut().chain([&mut self.group.whole]) {
            meeting.pending = std::array::from_fn(|kind| meeting.pending[kind] || kinds[kind]);
        }
    }

    /// A barrier of the subgroup of this agent, or else of the workgroup.
    pub fn meet(&mut self, agent: Option<u32>, kinds: MemoryKinds) {
        let group = &mut self.group;
        group.time += 1;
        let meeting = match agent.map(|agent| group.subgroup_of(agent)) {
            Some(subgroup) => &mut group.subgroups[subgroup],
            None => &mut group.whole,
        };

        meeting.any = group.time;
        let pending = std::mem::take(&mut meeting.pending);
        for kind in (0..kinds.len()).filter(|&kind| kinds[kind] || pending[kind]) {
            meeting.fenced[kind] = group.time;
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

    /// Those at which both were.
    fn meetings(&self, earlier: u32, agent: u32) -> impl Iterator<Item = &Meeting> {
        let in_group = self.agents.contains(&earlier);
        let in_subgroup = in_group && self.subgroup_of(earlier) == self.subgroup_of(agent);

        let subgroup = in_subgroup.then(|| &self.subgroups[self.subgroup_of(agent)]);
        in_group.then_some(&self.whole).into_iter().chain(subgroup)
    }

    fn is_ordered(&self, earlier: Timed, agent: u32) -> bool {
        earlier.access.agent == agent
            || self
                .meetings(earlier.access.agent, agent)
                .any(|meeting| earlier.time < meeting.any)
    }

    fn conflict(&self, earlier: Timed, access: Access, kind: MemoryKind) -> Option<Reason> {
        let Timed { access: other, time } = earlier;
        let are_atomic = other.usage.is_atomic() && access.usage.is_atomic();

        if !self.is_ordered(earlier, access.agent) {
            return match (other.usage, access.usage) {
                (Use::AtomicWrite { commutes: Some(_) }, _) if other.usage == access.usage => None,
                _ if are_atomic => Some(Reason::AtomicOrder),
                (Use::Write { .. }, Use::Write { changes: false }) => Some(Reason::SameValueRace),
                _ => Some(Reason::Race),
            };
        } else if other.agent == access.agent || !other.usage.writes() || are_atomic {
            return None;
        }

        let mut meetings = self.meetings(other.agent, access.agent);
        if !meetings.any(|meeting| time < meeting.fenced[kind as usize]) {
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

        let adds_nothing = |earlier: &Timed| {
            earlier.access.usage == access.usage
                && (!self.agents.contains(&earlier.access.agent)
                    || self.subgroup_of(earlier.access.agent) != self.subgroup_of(access.agent))
        };
        let new = Some(Timed { access, time: self.time });
        match kept {
            [free @ None, _] | [_, free @ None] => *free = new,
            [Some(first), Some(second)] if first.access.usage != second.access.usage => {}
            [_, second] if !second.as_ref().is_some_and(adds_nothing) => *second = new,
            _ => {}
        }
    }
}
