//! Runs an invocation until it ends or has to wait.

use super::executor::{Executor, State};
use super::frame::{Executed, unknown_instruction};
use super::values::{compute, compute_quickly};
use crate::interpret::fault::{Fault, Reason, Sink};
use crate::interpret::program::{CELLS_IN_A_STEP, Edge, Kind, Step, StepIndex, TripHints};
use crate::interpret::value::Value;

/// SPIR-V's limit on the nesting of control flow.
const DEEPEST: usize = 1023;

impl Executor<'_> {
    pub fn run(&mut self) -> Executed {
        let (program, steps_before) = (self.program, self.me.steps);
        let is_untraced = self.environment.observations.traces.is_none();
        let mut outcome = Ok(());

        while self.me.state == State::Ready && outcome.is_ok() {
            let step = &program.steps[self.me.next as usize];
            self.me.steps += 1;
            if is_untraced && compute_quickly(step, &mut self.me.cells) {
                self.me.next += 1;
                continue;
            }

            self.me.steps += step.extra_cost();
            outcome = self.execute(step).map_err(|mut fault| {
                if self.me.is_helper && fault.reason == Reason::InactiveInvocation {
                    fault = Fault::not_modelled(
                        "what a helper invocation does with a value that it does not get",
                    );
                }
                fault.at.get_or_insert(program.site(step.position));
                fault
            });
        }

        let observations = &mut self.environment.observations;
        observations.longest = observations.longest.max(self.me.steps);

        outcome.and(self.environment.spend(self.me.steps - steps_before))
    }

    #[inline]
    fn execute(&mut self, step: &Step) -> Executed {
        match (&step.kind, &*step.operands) {
            (Kind::Load, &[pointer, ..]) => self.load(step, pointer)?,
            (Kind::Store, &[pointer, object, ..]) => self.store(step, pointer, object)?,
            (&Kind::AccessChain { has_element }, _) => self.access_chain(step, has_element)?,

            (Kind::Branch(edges), []) => return self.follow(step, &edges[0]),
            (Kind::Branch(edges), &[condition]) => {
                let is_false = self.bits(condition, Sink::Branch)? == 0;
                return self.follow(step, &edges[usize::from(is_false)]);
            }
            (Kind::Switch(literals, edges), &[selector]) => {
                let bits = self.bits(selector, Sink::Branch)?;
                let case = literals.iter().position(|&literal| literal == bits);
                return self.follow(step, &edges[case.map_or(0, |case| case + 1)]);
            }
            (Kind::Call(edge), _) => {
                self.descend(0)?;
                return self.follow(step, edge);
            }
            (Kind::Return, _) => {
                self.leave_function(step);
                return Ok(());
            }
            (Kind::EnterLoop, _) => self.enter_loop()?,
            (&Kind::LeaveLoop { header, trips }, _) => self.leave_loop(header, trips)?,
            (Kind::Kill, _) => (self.me.is_helper, self.me.state) = (true, State::Ended),
            (Kind::Demote, _) => self.me.is_helper = true,
            (Kind::IsHelper, _) => {
                let is_helper = Value::Bits(self.me.is_helper.into());
                self.frame(step).put(0, Ok(is_helper));
            }
            (Kind::Assume, &[condition]) => {
                if self.bits(condition, Sink::Branch)? == 0 {
                    return Err(Fault::new(Reason::FalseAssumption));
                }
            }
            (Kind::Unreachable, _) => return Err(Fault::new(Reason::Unreachable)),

            (Kind::Variable, &[contents]) => {
                let unwritten =
                    Value::flawed(Reason::Unwritten, Some(self.program.site(step.position)));
                self.me.cells[contents.cells()].fill(unwritten);
            }
            (Kind::Variable, &[contents, initializer]) if contents.len == initializer.len => {
                self.me.cells.copy_within(initializer.cells(), contents.cell as usize);
            }
            (&Kind::ArrayLength { member }, &[block]) => self.array_length(step, block, member)?,
            (&Kind::ComparePointers(op), &[left, right]) => {
                self.compare_pointers(step, op, [left, right])
            }
            (Kind::ToAddress, &[pointer]) => self.take_address(step, pointer),
            (Kind::FromAddress, &[address]) => self.follow_address(step, address),
            (&Kind::Atomic { op, is_result_used, .. }, _) => {
                self.atomic(step, op, is_result_used)?
            }
            (Kind::SampledImage, &[image, sampler]) => self.combine(step, image, sampler),
            (Kind::Image(access), _) => self.access_image(step, access)?,
            (&Kind::MemoryBarrier(fence), _) => self.environment.races.fence(self.me.agent, fence),

            (
                Kind::WorkgroupBarrier(_)
                | Kind::SubgroupBarrier(_)
                | Kind::Subgroup(..)
                | Kind::Derivative(_),
                _,
            ) => {
                self.me.state = State::Waiting;
                return Ok(());
            }
            (Kind::NotModelled, _) => return Err(unknown_instruction()),
            _ => {
                if let Some(flaw) = compute(self.program, step, &mut self.me.cells)? {
                    self.tolerate(step, Fault { origin: flaw.origin, ..*Fault::new(flaw.reason) });
                }
            }
        }

        self.finish(step.result, step.position, step.modifiers.is_relaxed);
        self.me.next += 1;
        Ok(())
    }

    #[inline]
    fn follow(&mut self, step: &Step, edge: &Edge) -> Executed {
        if edge.target <= self.me.next {
            self.check_budget()?;
        }

        if !edge.moves.is_empty() {
            self.bind(edge);
        }
        if let Some(trace) = self.trace() {
            trace.note_arm(step.position, edge.label);
        }
        self.me.path = (self.me.path.rotate_left(5) ^ u64::from(edge.target))
            .wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self.me.next = edge.target;
        Ok(())
    }

    fn bind(&mut self, edge: &Edge) {
        let (cells, spare) = (&mut self.me.cells, &mut self.group.spare);
        spare.clear();
        for one in &edge.moves {
            spare.extend_from_slice(&cells[one.from as usize..][..one.len as usize]);
        }
        self.me.steps += spare.len() as u64 / CELLS_IN_A_STEP;

        let mut taken = 0;
        for one in &edge.moves {
            let len = one.len as usize;
            cells[one.to as usize..][..len].copy_from_slice(&spare[taken..][..len]);
            taken += len;
        }

        for phi in &edge.phis {
            self.finish(phi.register, phi.position, phi.is_relaxed);
        }
    }

    fn check_budget(&self) -> Executed {
        let most = self.environment.budget.invocation;
        if self.me.steps <= most {
            return Ok(());
        }
        // Invocations run one after the other, so one that waits for another would wait for ever.
        if self.me.last_atomic > self.me.steps / 2 {
            return Err(Fault::not_modelled("a loop that waits on an atomic"));
        }

        Err(Fault::new(Reason::NoEnd).with_detail(format!("within {most} steps")))
    }

    fn descend(&mut self, iteration: u32) -> Executed {
        if self.me.trail.len() > DEEPEST {
            return Err(Fault::not_modelled("recursion"));
        }
        self.me.trail.push((self.me.next, iteration));
        self.check_budget()
    }

    fn enter_loop(&mut self) -> Executed {
        match self.me.trail.last_mut() {
            Some((header, count)) if *header == self.me.next => *count = count.saturating_add(1),
            _ => self.descend(1)?,
        }
        Ok(())
    }

    /// A hint may count the runs of the header or those of the body, so either will do.
    fn leave_loop(&mut self, header: StepIndex, trips: TripHints) -> Executed {
        let Some((_, count)) = self.me.trail.pop_if(|(innermost, _)| *innermost == header) else {
            return Ok(());
        };

        let fits = |count: u32| {
            (trips.least..=trips.most).contains(&count)
                && count.is_multiple_of(trips.multiple.max(1))
        };
        if fits(count) || fits(count - 1) {
            return Ok(());
        }
        let at = Some(self.program.site(self.program.steps[header as usize].position));
        Err(Box::new(Fault { at, ..*Fault::new(Reason::FalseLoopHint) }))
    }

    fn leave_function(&mut self, step: &Step) {
        let is_loop = |entry: &mut (StepIndex, u32)| entry.1 > 0;
        while self.me.trail.pop_if(is_loop).is_some() {}

        let Some((index, _)) = self.me.trail.pop() else {
            self.me.state = State::Ended;
            return;
        };
        let call = &self.program.steps[index as usize];
        if let Some(value) = step.operands.first().filter(|value| value.len == call.result.len) {
            self.me.cells.copy_within(value.cells(), call.result.cell as usize);
        }
        self.finish(call.result, call.position, call.modifiers.is_relaxed);
        self.me.next = index + 1;
    }
}
