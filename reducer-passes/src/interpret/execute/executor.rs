//! One invocation, with all that its steps can reach.

use rustc_hash::FxHashMap;

use super::frame::{Executed, Frame, component};
use crate::collections::fingerprint;
use crate::interpret::environment::Environment;
use crate::interpret::fault::{Fault, Flaw, Reason, Sink};
use crate::interpret::memory::Memory;
use crate::interpret::program::{Kind, Program, Reach, Register, Step, StepIndex};
use crate::interpret::races::{Access, Location, MemoryKind, Use};
use crate::interpret::trace::Trace;
use crate::interpret::value::Value;
use crate::ir::Position;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::interpret) enum State {
    #[default]
    Ready,
    /// For others, at its next step.
    Waiting,
    Ended,
}

#[derive(Clone, Default)]
pub(in crate::interpret) struct Invocation {
    pub cells: Vec<Value>,
    pub next: StepIndex,
    /// The calls and loops that it is in, each loop with its count of iterations.
    pub trail: Vec<(StepIndex, u32)>,
    pub state: State,
    /// It has no effect on memory or the picture.
    pub is_helper: bool,
    pub agent: u32,
    pub steps: u64,
    /// Its steps when it last used the result of one.
    pub last_atomic: u64,
    /// A fingerprint of its branches since it last met others.
    pub path: u64,
}

impl Invocation {
    /// Lower for one that structured control flow reaches earlier.
    pub fn progress(&self) -> impl Iterator<Item = (StepIndex, u32)> {
        self.trail.iter().copied().chain([(self.next, 0)])
    }
}

/// What the invocations of a workgroup, or of a draw, share.
#[derive(Default)]
pub(in crate::interpret) struct Group {
    pub cells: Vec<Value>,
    pub bytes: Memory,
    /// The descriptors that the first invocation chose at each point of its progress.
    pub chosen: FxHashMap<u64, [u32; 2]>,
    /// For values on their way to phis.
    pub spare: Vec<Value>,
}

pub(in crate::interpret) struct Executor<'a> {
    pub program: &'a Program,
    pub environment: &'a mut Environment,
    pub group: &'a mut Group,
    pub me: &'a mut Invocation,
}

impl Executor<'_> {
    pub(super) fn frame<'a>(&'a mut self, step: &'a Step) -> Frame<'a> {
        Frame { program: self.program, step, cells: &mut self.me.cells }
    }

    #[inline]
    pub(super) fn value(&self, register: Register) -> Value {
        component(&self.me.cells, register, 0).value
    }

    #[inline]
    pub(super) fn bits(&self, register: Register, sink: Sink) -> Executed<u64> {
        component(&self.me.cells, register, 0)
            .bits()
            .map_err(|flawed| flawed.reaching(sink))
    }

    pub(super) fn trace(&mut self) -> Option<&mut Trace> {
        let traces = self.environment.observations.traces.as_mut()?;
        Some(traces.entry(self.program.module).or_default())
    }

    /// For a value that has just been written.
    #[inline]
    pub(in crate::interpret) fn finish(
        &mut self,
        register: Register,
        position: Position,
        is_relaxed: bool,
    ) {
        let traces = &mut self.environment.observations.traces;
        if !is_relaxed && traces.is_none() || !self.program.is_numeric(register) {
            return;
        }

        let values = &mut self.me.cells[register.cells()];
        if let Some(traces) = traces {
            traces.entry(self.program.module).or_default().note_value(
                position,
                register.scalar,
                values,
            );
        }
        for value in values.iter_mut().filter(|_| is_relaxed) {
            *value = value
                .of_type(register.scalar)
                .relaxed(Some(self.program.site(position)));
        }
    }

    pub(super) fn tolerate(&mut self, step: &Step, fault: Fault) {
        if !self.me.is_helper {
            let at = Some(self.program.site(step.position));
            self.environment.observations.tolerate(Fault { at, ..fault });
        }
    }

    /// For a value on its way to a buffer or an image.
    pub(super) fn check_output(&self, value: Value) -> Executed {
        match value {
            // Whether that output matters is for the caller to say.
            Value::Flawed(Flaw { reason: Reason::AtomicOrder, .. }) => Ok(()),
            Value::Flawed(flaw) if flaw.reason.is_undefined() && !self.me.is_helper => {
                Err(Fault::reaching(Sink::Output, flaw))
            }
            _ => Ok(()),
        }
    }

    /// For descriptors that were picked from an array.
    pub(super) fn check_uniform(&mut self, step: &Step, descriptors: [u32; 2]) -> Executed {
        if step.is_non_uniform || self.me.is_helper {
            return Ok(());
        }

        let point = fingerprint((&self.me.trail, self.me.next));
        match *self.group.chosen.entry(point).or_insert(descriptors) == descriptors {
            true => Ok(()),
            false => Err(Fault::new(Reason::MissingNonUniform)),
        }
    }

    pub(super) fn touch(
        &mut self,
        step: &Step,
        (location, kind): (Location, MemoryKind),
        usage: Use,
        is_coherent: bool,
    ) -> Executed {
        /// Each takes about 150 bytes.
        const MOST_LOCATIONS: usize = 1 << 22;

        let environment = &mut *self.environment;
        if self.me.is_helper || kind != MemoryKind::Workgroup && !environment.has_writers {
            return Ok(());
        } else if environment.races.location_count() > MOST_LOCATIONS {
            return Err(Fault::not_modelled(format!("a command on over {MOST_LOCATIONS} words")));
        }

        let site = self.program.site(step.position);
        let is_coherent = is_coherent || step.is_coherent;
        let reach = match step.kind {
            Kind::Atomic { reach, .. } => reach,
            _ => Reach::Invocation,
        };
        let access = Access { agent: self.me.agent, usage, is_coherent, reach, site };
        let Some((reason, other)) = environment.races.touch(location, kind, access) else {
            return Ok(());
        };

        let fault = Fault { at: Some(site), origin: Some(other), ..*Fault::new(reason) };
        match reason {
            Reason::SameValueRace => environment.observations.tolerate(fault),
            // Old compilers wrote `barrier()` so, and drivers allow for it.
            Reason::NoMemoryBarrier if kind == MemoryKind::Workgroup => {
                environment.observations.tolerate(fault)
            }
            Reason::NotCoherent if usage.is_atomic() => environment.observations.tolerate(fault),
            Reason::AtomicOrder => {
                environment.observations.atomic_conflicts += 1;
                environment.observations.unordered_atomics.get_or_insert(fault);
            }
            _ if self.program.has_fences
                && environment.observations.unordered_atomics.is_some() =>
            {
                let what = "whether atomics order these accesses";
                return Err(Box::new(Fault { origin: fault.origin, ..*Fault::not_modelled(what) }));
            }
            _ => return Err(fault.into()),
        }
        Ok(())
    }
}
