//! Runs the invocations of a program: a workgroup from barrier to barrier, or a quad.

use rspirv::spirv::BuiltIn;

use super::environment::Environment;
use super::execute::{Executor, Group, Invocation, State, Tangle};
use super::fault::{Fault, Reason};
use super::ports::{Place, Port};
use super::program::{CELLS_IN_A_STEP, Kind, Program, ResourceVariable};
use super::value::{Pointer, Space, Value};

/// Of all the invocations that have to wait for one another.
const MOST_CELLS: usize = 1 << 24;

/// No device has a larger workgroup.
const MOST_INVOCATIONS: u64 = 1 << 12;

type Ran = Result<(), Box<Fault>>;

/// For one command.
pub struct Machine<'a> {
    program: &'a Program,
    /// The program's, with the resources bound.
    cells: Vec<Value>,
    invocations: Vec<Invocation>,
    group: Group,
}

/// The invocations that run together, each by its index.
pub struct Launch<'a> {
    pub count: usize,
    pub is_helper: &'a dyn Fn(usize) -> bool,
    /// Also by its index among the program's inputs.
    pub input: &'a dyn Fn(usize, usize) -> Value,
    pub name: &'a dyn Fn(usize) -> String,
}

impl<'a> Machine<'a> {
    /// Once all is bound, and before any stage of the command runs.
    pub fn new(program: &'a Program, environment: &mut Environment) -> Self {
        environment.granule = environment.granule.min(program.granule);
        environment.has_writers |= program.has_side_effects;
        environment.observations.sees_subgroups |= program.sees_subgroups;

        let mut cells = program.cells.clone();
        for resource in &program.resources {
            let bound = environment
                .bindings
                .get(&resource.binding)
                .filter(|bound| !bound.is_empty());
            let Some(bound) = bound else { continue };

            let pointer = match resource.is_array {
                true => Pointer::to(Space::Descriptors, bound.start, bound.len() as u32),
                false => Pointer::to(Space::Descriptor, bound.start, 0),
            };
            let is_aliased = |other: &ResourceVariable| {
                other.binding != resource.binding
                    && environment.overlap([other.binding, resource.binding])
            };
            let may_break_promise = resource.is_restricted
                && program.has_side_effects
                && program.resources.iter().any(is_aliased);

            cells[resource.pointer.cells()].fill(match may_break_promise {
                true => Value::flawed(Reason::RestrictedAlias, None),
                false => Value::Pointer(Pointer { marks: resource.marks, ..pointer }),
            });
        }
        Self { program, cells, invocations: Vec::new(), group: Group::default() }
    }

    pub fn dispatch(&mut self, environment: &mut Environment, counts: [u32; 3]) -> Ran {
        let size = self.program.workgroup_size;
        let volume =
            |sides: [u32; 3]| sides.into_iter().map(u64::from).fold(1, u64::saturating_mul);
        let (groups, count) = (volume(counts), volume(size));
        if count > MOST_INVOCATIONS || count == 0 || groups.saturating_mul(count) > u32::MAX.into()
        {
            return Err(Fault::not_modelled("a dispatch of this size"));
        } else if self
            .program
            .steps
            .iter()
            .any(|step| matches!(step.kind, Kind::Derivative(_)))
        {
            return Err(Fault::not_modelled("a derivative in a compute shader"));
        }

        let (choices, inputs) = (environment.choices, &self.program.inputs);
        for turn in 0..groups as u32 {
            let group = unflattened(
                if choices.is_reversed { groups as u32 - 1 - turn } else { turn },
                counts,
            );
            let place = WorkPlace { counts, group, size, subgroup_size: choices.subgroup_size };
            let launch = Launch {
                count: count as usize,
                is_helper: &|_| false,
                input: &|index, port| place.built_in(index as u32, &inputs[port]),
                name: &|index| {
                    format!(
                        "invocation {:?} of workgroup {group:?}",
                        unflattened(index as u32, size)
                    )
                },
            };

            self.group.cells.clone_from(&self.program.workgroup_cells);
            self.group.bytes.clone_from(&self.program.workgroup_bytes);
            self.group.chosen.clear();
            environment.observations.steps += self.group.cells.len() as u64 / CELLS_IN_A_STEP;
            self.run_group(environment, &launch, choices.subgroup_size)?;
        }
        Ok(())
    }

    /// One vertex, one fragment, or a quad.
    pub fn invoke(&mut self, environment: &mut Environment, launch: &Launch<'_>) -> Ran {
        if self.program.sees_subgroups {
            return Err(Fault::not_modelled("a subgroup in a draw"));
        }
        self.run_group(environment, launch, 4)
    }

    /// After [`Self::invoke`].
    pub fn output(&self, index: usize, port: &Port) -> Value {
        self.invocations[index].cells[port.cell as usize]
    }

    pub fn is_discarded(&self, index: usize) -> bool {
        self.invocations[index].is_helper
    }

    fn run_group(
        &mut self,
        environment: &mut Environment,
        launch: &Launch<'_>,
        subgroup_size: u32,
    ) -> Ran {
        let first_agent = environment.races.start_group(launch.count as u32, subgroup_size);
        let together = if self.program.has_collectives { launch.count } else { 1 };
        if together * self.cells.len() > MOST_CELLS {
            return Err(Fault::not_modelled("a workgroup with this many values"));
        }
        while self.invocations.len() < together {
            self.invocations
                .push(Invocation { cells: self.cells.clone(), ..Invocation::default() });
        }

        let is_reversed = environment.choices.is_reversed;
        let in_turn =
            (0..launch.count).map(|turn| if is_reversed { launch.count - 1 - turn } else { turn });
        for index in in_turn.clone() {
            self.start(index % together, first_agent, launch, index);
            self.resume(environment, index % together)
                .map_err(|fault| fault.in_invocation(|| (launch.name)(index)))?;
        }

        while together == launch.count && self.meet(environment, launch, subgroup_size)? {
            for index in in_turn.clone() {
                self.resume(environment, index)
                    .map_err(|fault| fault.in_invocation(|| (launch.name)(index)))?;
            }
        }
        Ok(())
    }

    fn start(&mut self, slot: usize, first_agent: u32, launch: &Launch<'_>, index: usize) {
        let me = &mut self.invocations[slot];
        (me.next, me.state, me.steps, me.path) = (0, State::Ready, 0, 0);
        me.agent = first_agent.wrapping_add(index as u32);
        me.is_helper = (launch.is_helper)(index);
        me.last_atomic = 0;
        me.trail.clear();

        for cells in &self.program.globals {
            me.cells[cells.clone()].copy_from_slice(&self.cells[cells.clone()]);
        }
        for (place, port) in self.program.inputs.iter().enumerate() {
            let value = (launch.input)(index, place).of_type(port.scalar);
            me.cells[port.cell as usize] =
                if port.is_relaxed { value.relaxed(None) } else { value.value };
        }
    }

    fn executor<'b>(&'b mut self, environment: &'b mut Environment, slot: usize) -> Executor<'b> {
        Executor {
            program: self.program,
            environment,
            group: &mut self.group,
            me: &mut self.invocations[slot],
        }
    }

    fn resume(&mut self, environment: &mut Environment, slot: usize) -> Ran {
        match self.invocations[slot].state {
            State::Ready => self.executor(environment, slot).run(),
            _ => Ok(()),
        }
    }

    /// Carries out the steps at which invocations wait. Returns whether any did.
    fn meet(
        &mut self,
        environment: &mut Environment,
        launch: &Launch<'_>,
        subgroup_size: u32,
    ) -> Result<bool, Box<Fault>> {
        let mut has_met = false;
        for first in (0..launch.count).step_by(subgroup_size as usize) {
            let lanes = first..launch.count.min(first + subgroup_size as usize);
            has_met |= self.meet_in_subgroup(environment, lanes, subgroup_size)?;
        }

        let invocations = &mut self.invocations[..launch.count];
        let waiting = invocations.iter().position(|one| one.state == State::Waiting);
        let Some(first) = waiting.filter(|_| !has_met) else { return Ok(has_met) };

        let step = &self.program.steps[invocations[first].next as usize];
        let is_absent = |one: &Invocation| {
            one.state != State::Waiting || one.progress().ne(invocations[first].progress())
        };
        if let Some(absent) = invocations.iter().position(is_absent) {
            let detail = format!("{} does not reach it", (launch.name)(absent));
            let mut fault = Fault::new(Reason::DivergentBarrier).with_detail(detail);
            fault.at = Some(self.program.site(step.position));
            return Err(fault.in_invocation(|| (launch.name)(first)));
        }

        if let Kind::WorkgroupBarrier(fence) = step.kind {
            environment.races.meet(None, fence);
        }
        invocations.iter_mut().for_each(go_on);
        Ok(true)
    }

    /// The invocations that are furthest behind go first, so the others wait to be joined.
    fn meet_in_subgroup(
        &mut self,
        environment: &mut Environment,
        lanes: std::ops::Range<usize>,
        subgroup_size: u32,
    ) -> Result<bool, Box<Fault>> {
        let subgroup = &self.invocations[lanes.clone()];
        let waiting = || {
            subgroup
                .iter()
                .enumerate()
                .filter(|(_, one)| one.state == State::Waiting)
        };
        let earliest = waiting()
            .map(|(_, one)| one)
            .min_by(|one, other| one.progress().cmp(other.progress()));
        let Some(earliest) = earliest else { return Ok(false) };

        let program = self.program;
        let step = &program.steps[earliest.next as usize];
        let site = Some(program.site(step.position));
        if matches!(step.kind, Kind::WorkgroupBarrier(_)) {
            return Ok(false);
        }

        let together = || waiting().filter(|(_, one)| one.progress().eq(earliest.progress()));
        let has_rejoined = together().count() < subgroup.len()
            && together().any(|(_, one)| one.path != earliest.path);
        if has_rejoined && !program.reconverges && !matches!(step.kind, Kind::Derivative(_)) {
            let what = "whether invocations meet again within divergent control flow";
            return Err(Box::new(Fault { at: site, ..*Fault::not_modelled(what) }));
        }
        if let Kind::SubgroupBarrier(fence) = step.kind {
            environment.races.meet(Some(earliest.agent), fence);
        }

        let active = together().fold(0, |active, (lane, _)| active | 1 << lane);
        let tangle = Tangle { step, subgroup, active, subgroup_size };
        let result = |lane| {
            Vec::from_iter(
                (0..step.result.len).map(|index| Value::or_flaw(tangle.result(lane, index), site)),
            )
        };
        let results: Vec<_> = tangle
            .lanes()
            .map(|lane| (lanes.start + lane as usize, result(lane)))
            .collect();

        environment.observations.steps += (results.len() as u64).pow(2);
        for (slot, values) in results {
            self.invocations[slot].cells[step.result.cells()].copy_from_slice(&values);
            self.executor(environment, slot).finish(
                step.result,
                step.position,
                step.modifiers.is_relaxed,
            );
            go_on(&mut self.invocations[slot]);
        }
        Ok(true)
    }
}

fn go_on(invocation: &mut Invocation) {
    (invocation.state, invocation.next, invocation.path) = (State::Ready, invocation.next + 1, 0);
}

fn unflattened(index: u32, [width, height, _]: [u32; 3]) -> [u32; 3] {
    [index % width, index / width % height, index / width / height]
}

/// Where a workgroup is in its dispatch.
struct WorkPlace {
    counts: [u32; 3],
    group: [u32; 3],
    size: [u32; 3],
    subgroup_size: u32,
}

impl WorkPlace {
    /// Subgroups are filled in the order of the invocations' indices.
    fn built_in(&self, index: u32, port: &Port) -> Value {
        use BuiltIn::*;

        let Place::BuiltIn(built_in, part) = port.place else {
            return Value::flawed(Reason::NotModelled, None);
        };
        let (local, axis) = (unflattened(index, self.size), part as usize % 3);
        let lane = index % self.subgroup_size;
        let mask = |holds: &dyn Fn(u32) -> bool| {
            let is_set = |bit: &u32| 32 * part + bit < self.subgroup_size && holds(32 * part + bit);
            (0..32).filter(is_set).map(|bit| 1 << bit).sum()
        };

        let value: u32 = match built_in {
            LocalInvocationId => local[axis],
            LocalInvocationIndex => index,
            GlobalInvocationId => self.group[axis] * self.size[axis] + local[axis],
            WorkgroupId => self.group[axis],
            NumWorkgroups => self.counts[axis],
            WorkgroupSize => self.size[axis],
            SubgroupSize => self.subgroup_size,
            NumSubgroups => self.size.iter().product::<u32>().div_ceil(self.subgroup_size),
            SubgroupId => index / self.subgroup_size,
            SubgroupLocalInvocationId => lane,
            SubgroupEqMask => mask(&|other| other == lane),
            SubgroupGeMask => mask(&|other| other >= lane),
            SubgroupGtMask => mask(&|other| other > lane),
            SubgroupLeMask => mask(&|other| other <= lane),
            SubgroupLtMask => mask(&|other| other < lane),
            DeviceIndex => 0,
            _ => return Value::flawed(Reason::NotModelled, None),
        };
        Value::Bits(value.into())
    }
}
