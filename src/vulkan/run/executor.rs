//! Carries out the commands of a case, one submission each.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use ash::vk;

use super::descriptors::{DescriptorSets, pushes};
use super::framebuffer::Framebuffer;
use super::launch;
use super::outputs::{self, Before};
use super::resources::Resources;
use crate::case::outputs::{Checkpoint, FailedExpectation, Picture, picture};
use crate::case::part;
use crate::case::usage::{Usage, accesses};
use crate::case::variant::Variant;
use crate::case::{
    Action, Author, Case, Command, Expectation, Pipeline, PipelineId, PipelineKind, Stage, Work,
    data,
};
use crate::vulkan::build::Pipelines;
use crate::vulkan::error::Error;
use crate::vulkan::objects::Objects;
use crate::vulkan::queue::Queue;
use crate::vulkan::ray_tracing::Scenes;
use crate::vulkan::watchdog::Watchdog;

#[derive(Default)]
pub struct Outcome {
    /// For modules, which expect nothing: a line for each word that changed and each attachment.
    pub results: Vec<String>,
    pub failed_expectations: Vec<FailedExpectation>,
    /// Of the last command that has one.
    pub picture: Option<Picture>,
    /// Only if they were asked for.
    pub outputs: BTreeMap<Checkpoint, Arc<Vec<u8>>>,
}

struct Executor<'a> {
    objects: &'a Objects<'a>,
    case: &'a Case,
    usage: &'a Usage,
    queue: Queue<'a>,
    pipelines: Pipelines<'a>,
    resources: Resources<'a>,
    scenes: Scenes,
    sets: BTreeMap<PipelineId, DescriptorSets>,
    framebuffers: BTreeMap<PipelineId, Framebuffer>,
    /// One that is repeated is reported once.
    failed: HashSet<(u32, &'a Expectation)>,
    /// Those that ran or were cleared, the latest last.
    used: Vec<PipelineId>,
    wants_results: bool,
    outcome: Outcome,
}

pub fn execute<'a>(
    objects: &'a Objects<'a>,
    watchdog: &'a Watchdog,
    case: &'a Case,
    usage: &'a Usage,
    pipelines: Pipelines<'a>,
    wants_results: bool,
    checkpoints: &BTreeSet<Checkpoint>,
) -> Result<Outcome, Error> {
    let queue = Queue::create(objects, watchdog)?;
    let mut executor = Executor {
        objects,
        case,
        usage,
        scenes: Scenes::build(objects, &queue, case)?,
        queue,
        pipelines,
        resources: Resources::create(objects, case, usage)?,
        sets: BTreeMap::new(),
        framebuffers: BTreeMap::new(),
        failed: HashSet::new(),
        used: Vec::new(),
        wants_results,
        outcome: Outcome::default(),
    };
    for (&id, command) in &case.commands {
        executor.carry_out(command)?;
        for checkpoint in Checkpoint::after(id, checkpoints) {
            executor
                .outcome
                .outputs
                .insert(checkpoint, executor.resources.snapshot(checkpoint.buffer));
        }
    }

    let drawn = |id| picture(&case.pipelines[id], usage, &|id| executor.resources.snapshot(id));
    Ok(Outcome { picture: executor.used.iter().rev().find_map(drawn), ..executor.outcome })
}

impl<'a> Executor<'a> {
    fn carry_out(&mut self, command: &'a Command) -> Result<(), Error> {
        match &command.action {
            Action::Run { pipeline, work } if self.wants_results => {
                self.run_and_describe(*pipeline, work)
            }
            Action::Run { pipeline, work } => self.run(*pipeline, work),
            &Action::Clear { pipeline, color, depth, stencil } => {
                let depth_stencil = vk::ClearDepthStencilValue { depth: depth.0, stencil };
                self.clear(pipeline, color.map(|channel| channel.0), depth_stencil)
            }
            Action::Copy { from, to } => self.resources.copy(*from, *to),
            Action::Write { buffer, offset, bytes } => {
                self.resources.write(*buffer, *offset, bytes)
            }
            Action::Repeat { count, body } => {
                let rounds = if body.is_empty() { 0 } else { *count };
                (0..rounds).flat_map(|_| body).try_for_each(|command| self.carry_out(command))
            }
            Action::Expect(expectation) => {
                self.check(command.line, expectation);
                Ok(())
            }
        }
    }

    fn check(&mut self, line: u32, expectation: &'a Expectation) {
        let mismatch = data::mismatch(self.case, expectation, &|id| self.resources.contents(id));
        if let Some(mismatch) = mismatch.filter(|_| self.failed.insert((line, expectation))) {
            self.outcome.failed_expectations.push(FailedExpectation { line, mismatch });
        }
    }

    fn run_and_describe(&mut self, id: PipelineId, work: &Work) -> Result<(), Error> {
        let pipeline = part(&self.case.pipelines, Some(id), "pipeline")?;
        let before = Before::running(self.case, pipeline, &self.resources);
        self.run(id, work)?;

        let mut lines = before.changes(&self.resources);
        lines.extend(outputs::digests(pipeline, self.usage, &self.resources));
        // With a name only where needed, and only on results, so that an idle entry point can go.
        let is_own = |stage: &&Stage| self.case.shaders[&stage.shader].author == Author::User;
        let named = pipeline.stages.iter().rfind(is_own).filter(|_| self.case.pipelines.len() > 1);
        let prefix = named.map(|stage| format!("{}: ", stage.entry_point)).unwrap_or_default();
        self.outcome.results.extend(lines.iter().map(|line| format!("{prefix}{line}")));
        Ok(())
    }

    fn run(&mut self, id: PipelineId, work: &Work) -> Result<(), Error> {
        let (objects, case) = (self.objects, self.case);
        let pipeline = self.start_using(id)?;
        let (bind_point, framebuffer) = match pipeline.kind {
            PipelineKind::Compute => (vk::PipelineBindPoint::COMPUTE, None),
            PipelineKind::Graphics(_) => {
                (vk::PipelineBindPoint::GRAPHICS, Some(self.framebuffer(id, pipeline)?))
            }
            PipelineKind::RayTracing(_) => (vk::PipelineBindPoint::RAY_TRACING_KHR, None),
        };

        let built = self.pipelines.get(id, Variant::of_work(work))?;
        let layout = &built.layout;
        let sets = match self.sets.entry(id) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let (resources, scenes) = (&mut self.resources, &self.scenes);
                entry.insert(DescriptorSets::create(
                    objects, case, pipeline, layout, resources, scenes,
                )?)
            }
        };
        let constants = pipeline.push_constants.map(|id| self.resources.snapshot(id));
        let pushes = pushes(&layout.description, &constants.unwrap_or_default());

        let for_this_command = Objects::on(objects.device);
        let launch = launch::prepare(
            &for_this_command,
            case,
            pipeline,
            built.handle,
            work,
            &self.resources,
        )?;
        let (api, layout) = (objects.api(), layout.handle);
        let record = |commands| unsafe {
            api.cmd_bind_pipeline(commands, bind_point, built.handle);
            if !sets.handles.is_empty() {
                let offsets = &sets.dynamic_offsets;
                api.cmd_bind_descriptor_sets(
                    commands,
                    bind_point,
                    layout,
                    0,
                    &sets.handles,
                    offsets,
                );
            }
            for (stages, offset, bytes) in &pushes {
                api.cmd_push_constants(commands, layout, *stages, *offset, bytes);
            }

            match framebuffer {
                Some(framebuffer) => framebuffer.record(api, commands, || launch(commands)),
                None => launch(commands),
            }
        };
        self.resources.submit(&self.queue, &accesses(case, pipeline, Some(work)), record)
    }

    fn clear(
        &mut self,
        id: PipelineId,
        color: [f32; 4],
        depth_stencil: vk::ClearDepthStencilValue,
    ) -> Result<(), Error> {
        let pipeline = self.start_using(id)?;
        let framebuffer = self.framebuffer(id, pipeline)?;
        let api = self.objects.api();
        self.resources.submit(&self.queue, &accesses(self.case, pipeline, None), |commands| {
            framebuffer.record_clear(api, commands, pipeline, color, depth_stencil);
        })
    }

    fn start_using(&mut self, id: PipelineId) -> Result<&'a Pipeline, Error> {
        let pipeline = part(&self.case.pipelines, Some(id), "pipeline")?;
        self.used.retain(|&other| other != id);
        self.used.push(id);
        Ok(pipeline)
    }

    fn framebuffer(&mut self, id: PipelineId, pipeline: &Pipeline) -> Result<Framebuffer, Error> {
        Ok(match self.framebuffers.entry(id) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => {
                let (objects, resources) = (self.objects, &mut self.resources);
                *entry.insert(Framebuffer::create(
                    objects, self.case, pipeline, self.usage, resources,
                )?)
            }
        })
    }
}
