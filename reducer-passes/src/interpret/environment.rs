//! All that lies outside an invocation, and lasts from one command to the next.

use std::collections::BTreeMap;

use super::fault::Fault;
use super::memory::Memory;
use super::races::RaceDetector;
use super::resources::Descriptor;
use super::trace::Trace;

/// What is up to the driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Choices {
    pub subgroup_size: u32,
    /// The last invocation runs first.
    pub is_reversed: bool,
    /// An atomic returns no value, and leaves none where the order matters. All that such a run
    /// does give, it gives in any order.
    pub hides_atomic_results: bool,
    /// No corner of a triangle is moved, so no pixel near an edge is left open.
    pub has_exact_edges: bool,
    /// Of the first memory.
    pub first_address: u64,
}

impl Default for Choices {
    fn default() -> Self {
        Self {
            subgroup_size: 32,
            is_reversed: false,
            hides_atomic_results: false,
            has_exact_edges: false,
            first_address: 1 << 32,
        }
    }
}

impl Choices {
    pub fn address_of(self, memory: usize) -> u64 {
        self.first_address + ((memory as u64) << 32)
    }
}

/// In steps, each of which is about one instruction.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// A longer invocation is taken never to end.
    pub invocation: u64,
    pub total: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Observations {
    pub steps: u64,
    /// The steps of the longest invocation.
    pub longest: u64,
    /// What is undefined by the letter, and has changed no value. One for each reason.
    pub tolerated: Vec<Fault>,
    /// The first two atomics whose order could make a difference.
    pub unordered_atomics: Option<Fault>,
    pub(super) atomic_conflicts: u64,
    pub sees_subgroups: bool,
    /// By the number of the module, if wanted.
    pub traces: Option<BTreeMap<u32, Trace>>,
}

impl Observations {
    pub fn tolerate(&mut self, fault: Fault) {
        if self.tolerated.iter().all(|known| known.reason != fault.reason) {
            self.tolerated.push(fault);
        }
    }
}

pub struct Environment {
    pub memories: Vec<Memory>,
    pub choices: Choices,
    pub budget: Budget,
    pub observations: Observations,
    pub(super) descriptors: Vec<Descriptor>,
    /// By set and binding; `None` for push constants.
    pub(super) bindings: BTreeMap<Option<(u32, u32)>, std::ops::Range<u32>>,
    pub(super) races: RaceDetector,
    /// Races are looked for in pieces of this many bytes, if any stage of the command writes.
    pub(super) granule: u32,
    pub(super) has_writers: bool,
}

impl Environment {
    pub fn new(memories: Vec<Memory>, choices: Choices, budget: Budget) -> Self {
        Self {
            memories,
            choices,
            budget,
            observations: Observations::default(),
            descriptors: Vec::new(),
            bindings: BTreeMap::new(),
            races: RaceDetector::default(),
            granule: 4,
            has_writers: false,
        }
    }

    /// Counts work against the budget of the whole run.
    pub fn spend(&mut self, steps: u64) -> Result<(), Box<Fault>> {
        self.observations.steps = self.observations.steps.saturating_add(steps);

        match self.observations.steps > self.budget.total {
            true => Err(Fault::not_modelled(format!("a run of over {} steps", self.budget.total))),
            false => Ok(()),
        }
    }

    /// All that earlier commands wrote is visible, and nothing is bound.
    pub fn start_command(&mut self) {
        self.descriptors.clear();
        self.bindings.clear();
        self.races = RaceDetector::default();
        (self.granule, self.has_writers) = (4, false);
    }

    /// Whether some bytes are bound at both.
    pub(super) fn overlap(&self, bindings: [Option<(u32, u32)>; 2]) -> bool {
        let [ours, theirs] = bindings.map(|binding| {
            let bound = self.bindings.get(&binding).cloned().unwrap_or_default();
            &self.descriptors[bound.start as usize..bound.end as usize]
        });
        let overlap = |one: &Descriptor, other: &Descriptor| {
            one.memory == other.memory
                && one.bytes.start.max(other.bytes.start) < one.bytes.end.min(other.bytes.end)
        };

        ours.iter().any(|one| theirs.iter().any(|other| overlap(one, other)))
    }

    /// `binding` is `None` for push constants.
    pub fn bind(&mut self, binding: Option<(u32, u32)>, descriptors: Vec<Descriptor>) {
        let first = self.descriptors.len() as u32;
        for image in descriptors.iter().filter_map(|descriptor| descriptor.image.as_ref()) {
            self.granule = self.granule.min(1 << image.codec.size().trailing_zeros().min(2));
        }
        self.descriptors.extend(descriptors);
        self.bindings.insert(binding, first..self.descriptors.len() as u32);
    }
}
