//! Carries out the commands of a case, under one set of a driver's choices.

use std::collections::{BTreeMap, BTreeSet};

use ash::vk::ShaderStageFlags as Stages;
use reducer_passes::interpret::{
    Choices, Environment, Fault, Machine, Memory, Program, Reason, Sink, compile,
};
use reducer_passes::spirv::ExecutionModel;

use super::bindings::Resources;
use super::draw::{self, Draw};
use super::expectations::{self, Subject};
use super::run::{Limits, Ran, Run};
use crate::case::link::stage_name;
use crate::case::outputs::{self, Checkpoint, FailedExpectation};
use crate::case::usage::Usage;
use crate::case::variant::{actions, variants_run};
use crate::case::{
    Action, BufferId, Case, Command, Expectation, Pipeline, PipelineId, PipelineKind, Stage,
    SubgroupSize, Work,
};

/// A command with nothing to do counts as so many steps, so that a repeat of it ends too.
const STEPS_OF_A_COMMAND: u64 = 100;

/// A case with its stages compiled.
pub struct Prepared<'a> {
    case: &'a Case,
    usage: Usage,
    /// The script says which outputs matter, so the others may depend on a driver's choices. It
    /// also vouches for what it expects of infinities and NaN.
    pub is_judged_by_expectations: bool,
    programs: BTreeMap<(PipelineId, Stages), Program>,
}

struct Runner<'a> {
    prepared: &'a Prepared<'a>,
    resources: Resources<'a>,
    environment: Environment,
    limits: Limits,
    /// Of the buffers that are images, or copies of one.
    extents: BTreeMap<BufferId, [u32; 3]>,
    failed: BTreeSet<u32>,
    run: Run,
}

impl<'a> Prepared<'a> {
    /// The case must be complete.
    pub fn new(case: &'a Case, limits: Limits) -> Ran<Self> {
        let unfit = |reason| Fault::not_modelled(format!("a case in which {reason}"));
        let usage = Usage::of(case).map_err(unfit)?;

        let expects = actions(case).iter().any(|action| matches!(action, Action::Expect(_)));
        let is_judged_by_expectations = limits.checks_expectations && expects;

        let mut programs = BTreeMap::new();
        for id in BTreeSet::from_iter(variants_run(case).into_iter().map(|(id, _)| id)) {
            for stage in &case.pipelines[&id].stages {
                let mut program = compile_stage(case, stage)?;
                program.keeps_non_finite = is_judged_by_expectations;
                programs.insert((id, stage.kind), program);
            }
        }

        Ok(Self { case, usage, is_judged_by_expectations, programs })
    }

    pub fn run(&self, choices: Choices, limits: Limits) -> Ran<Run> {
        let (case, usage) = (self.case, &self.usage);
        let resources = Resources::new(case, usage);
        let mut environment =
            Environment::new(resources.memories(choices)?, choices, limits.budget);
        environment.observations.traces = limits.keeps_traces.then(BTreeMap::new);

        let run = Run {
            outputs: BTreeMap::new(),
            failed_expectations: Vec::new(),
            doubt: None,
            observations: Default::default(),
            usage: usage.clone(),
            pipelines: Vec::new(),
        };
        let (extents, failed) = (usage.extents(case), BTreeSet::new());
        let mut runner =
            Runner { prepared: self, resources, environment, limits, extents, failed, run };

        let checkpoints = outputs::checkpoints(case, usage);
        for (&id, command) in &case.commands {
            runner.carry_out(command)?;
            Checkpoint::after(id, &checkpoints)
                .try_for_each(|checkpoint| runner.keep(checkpoint))?;
        }

        Ok(Run { observations: runner.environment.observations, ..runner.run })
    }
}

fn compile_stage(case: &Case, stage: &Stage) -> Ran<Program> {
    let model = match stage.kind {
        Stages::COMPUTE => ExecutionModel::GLCompute,
        Stages::VERTEX => ExecutionModel::Vertex,
        Stages::FRAGMENT => ExecutionModel::Fragment,
        other => return Err(Fault::not_modelled(format!("a {} shader", stage_name(other)))),
    };
    let shader = case.shaders.get(&stage.shader);
    let module = shader.ok_or_else(|| Fault::not_modelled("a missing shader"))?.module.clone();

    compile((stage.shader.0, module), (model, &stage.entry_point), &stage.specialization)
}

impl Runner<'_> {
    fn carry_out(&mut self, command: &Command) -> Ran {
        let case = self.prepared.case;
        self.environment.spend(STEPS_OF_A_COMMAND)?;

        match &command.action {
            Action::Run { pipeline, work } => self.launch(*pipeline, work),
            &Action::Clear { pipeline, color, depth, .. } => {
                let PipelineKind::Graphics(state) = &case.pipelines[&pipeline].kind else {
                    return Ok(());
                };
                let color = color.map(|channel| channel.0);
                draw::clear(&self.resources, &mut self.environment, &state.target, color, depth.0)
            }
            Action::Copy { from, to } => self.copy(*from, *to),
            Action::Write { buffer, offset, bytes } => {
                self.write(*buffer, *offset as usize, &Memory::new(bytes.clone()))
            }
            Action::Repeat { count, body } => {
                let rounds = if body.is_empty() { 0 } else { *count };
                (0..rounds).flat_map(|_| body).try_for_each(|command| self.carry_out(command))
            }
            Action::Expect(expectation) if self.limits.checks_expectations => {
                self.check(command.line, expectation)
            }
            Action::Expect(_) => Ok(()),
        }
    }

    fn launch(&mut self, id: PipelineId, work: &Work) -> Ran {
        let pipeline = &self.prepared.case.pipelines[&id];
        let program = |stage| self.prepared.programs.get(&(id, stage));
        self.resources.bind(&mut self.environment, pipeline)?;
        if self.run.pipelines.last() != Some(&id) {
            self.run.pipelines.push(id);
        }

        match (&pipeline.kind, work, program(Stages::COMPUTE), program(Stages::VERTEX)) {
            (PipelineKind::Compute, &Work::Dispatch(counts), Some(compute), _) => {
                dispatch(&mut self.environment, pipeline, compute, counts)
            }
            (PipelineKind::Graphics(state), _, _, Some(vertex)) => {
                let draw = Draw {
                    resources: &self.resources,
                    state,
                    vertex,
                    fragment: program(Stages::FRAGMENT),
                    most_pixels: self.limits.most_pixels,
                };
                let doubt = draw.carry_out(&mut self.environment, work)?;
                self.run.doubt = self.run.doubt.take().or(doubt);
                Ok(())
            }
            _ => Err(Fault::not_modelled("a command that does not fit its pipeline")),
        }
    }

    fn copy(&mut self, from: BufferId, to: BufferId) -> Ran {
        if let Some(&extent) = self.extents.get(&from) {
            self.extents.entry(to).or_insert(extent);
        }

        let source = self.environment.memories[self.resources.place(Some(from))?].clone();
        let target = &mut self.environment.memories[self.resources.place(Some(to))?];

        // A buffer that is only copied to needs no size of its own.
        if !self.prepared.usage.is_on_device(to) && target.size() <= source.size() {
            *target = source;
            return Ok(());
        }
        self.write(to, 0, &source)
    }

    fn write(&mut self, id: BufferId, offset: usize, source: &Memory) -> Ran {
        let target = &mut self.environment.memories[self.resources.place(Some(id))?];
        if offset.saturating_add(source.size()) > target.size() {
            return Err(Fault::not_modelled("a command that writes beyond the end of a buffer"));
        }

        target.copy_from(offset, source, 0, source.size());
        Ok(())
    }

    fn check(&mut self, line: u32, expectation: &Expectation) -> Ran {
        let subject = |id| {
            let memory = &self.environment.memories[self.resources.place(Some(id)).ok()?];
            Some(Subject { memory, extent: self.extents.get(&id).copied() })
        };

        match expectations::mismatch(self.prepared.case, expectation, &subject) {
            Ok(Some(mismatch)) if self.failed.insert(line) => {
                self.run.failed_expectations.push(FailedExpectation { line, mismatch });
            }
            Ok(_) => {}
            Err(flaw) => {
                let detail = format!("line {line} expects something of it");
                let fault = Fault::reaching(Sink::Output, flaw).with_detail(detail);
                if flaw.reason.is_undefined() {
                    return Err(fault);
                }
                self.run.doubt.get_or_insert(fault);
            }
        }
        Ok(())
    }

    fn keep(&mut self, checkpoint: Checkpoint) -> Ran {
        let buffer = &self.prepared.case.buffers[&checkpoint.buffer];
        let mut memory =
            self.environment.memories[self.resources.place(Some(checkpoint.buffer))?].clone();
        self.environment.spend(memory.size() as u64 / 16)?;

        let is_open = |reason| match reason {
            Reason::AtomicOrder => self.prepared.is_judged_by_expectations,
            _ => matches!(reason, Reason::Unspecified | Reason::NoOutput),
        };
        let flaw = memory.flaws_in(0, memory.size()).find(|(_, flaw)| !is_open(flaw.reason));
        if let Some((offset, flaw)) = flaw {
            let detail = format!("{}, byte {offset}", buffer.name);
            let fault = Fault::reaching(Sink::Output, flaw).with_detail(detail);
            if flaw.reason.is_undefined() {
                return Err(fault);
            }
            self.run.doubt.get_or_insert(fault);
        }

        for &offset in buffer.addresses.keys() {
            let size = memory.size().saturating_sub(offset as usize).min(size_of::<u64>());
            memory.spoil((offset as usize).min(memory.size()), size, Reason::Unspecified.into());
        }

        self.run.outputs.insert(checkpoint, memory);
        Ok(())
    }
}

fn dispatch(
    environment: &mut Environment,
    pipeline: &Pipeline,
    program: &Program,
    counts: [u32; 3],
) -> Ran {
    let chosen = environment.choices.subgroup_size;
    if let Some(SubgroupSize::Exactly(size)) = pipeline.stages[0].subgroup_size {
        if !size.is_power_of_two() || size > u128::BITS {
            return Err(Fault::not_modelled(format!("a subgroup of {size}")));
        }
        environment.choices.subgroup_size = size;
    }

    Machine::new(program, environment).dispatch(environment, counts)?;
    environment.choices.subgroup_size = chosen;
    Ok(())
}
