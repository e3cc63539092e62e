//! The `[test]` section.

use std::collections::HashMap;

use ash::vk::ShaderStageFlags as Stages;

use super::buffers::Buffers;
use super::numbers::floats;
use super::probes::{Probes, ValueProbe, value_probes};
use super::program::Program;
use super::state::changes;
use super::steps::{empty_runs, unrolled};
use super::vertices::Vertices;
use crate::case::{Action, Case, Expectation, Float, Pipeline, PipelineKind, Work};
use crate::formats::vkrunner::dialect::Dialect;
use crate::formats::vkrunner::names::{DEFAULT_ENTRY_POINT, stage_name};
use crate::formats::vkrunner::properties::{PATCH_SIZE, Properties};

/// VkRunner waits for the device at a probe, and nowhere else.
const WAIT: &str = "# A probe of no pixels waits for the commands above.\n\
                    probe rect rgb (0, 0, 0, 0) (0, 0, 0)\n";

struct Test<'a> {
    case: &'a Case,
    program: &'a Program<'a>,
    dialect: Dialect,
    text: String,
    buffers: Buffers<'a>,
    vertices: Vertices<'a>,
    probes: Probes,
    properties: Properties,
    entry_points: HashMap<Stages, &'a str>,
    clear_values: ([Float; 4], Float, u32),
    /// VkRunner has a run that it has not submitted.
    is_busy: bool,
    /// VkRunner's attachments start undefined, and the case counts on zeros.
    needs_zeros: bool,
}

/// The `[test]` section, and those with the vertices that it draws.
pub fn test_and_data(
    case: &Case,
    program: &Program<'_>,
    dialect: Dialect,
) -> Result<Vec<String>, String> {
    let own_steps = unrolled(case)?;
    let empty_runs = empty_runs(case, &own_steps);
    let steps: Vec<_> = own_steps.into_iter().chain(&empty_runs).collect();

    let probes_of = |step: &&Action| match step {
        Action::Expect(expectation) => value_probes(case, program, &steps, expectation),
        _ => Ok(Vec::new()),
    };
    let probes = steps.iter().map(probes_of).collect::<Result<Vec<_>, _>>()?;
    let buffers =
        Buffers::new(case, program, &steps, &Vec::from_iter(probes.iter().flatten()), dialect)?;

    let sees_attachments = case.pipelines.values().any(|pipeline| reads_depth_or_stencil(pipeline))
        || steps.iter().any(|step| matches!(step, Action::Expect(Expectation::Pixels { .. })));

    // VkRunner documents a patch of 3, but starts with none.
    let mut properties = Properties::initial(dialect);
    properties.0.remove(PATCH_SIZE);

    let mut test = Test {
        case,
        program,
        dialect,
        text: format!("[test]\n{}", buffers.initial_contents()?),
        buffers,
        vertices: Vertices::new(case, program, dialect),
        probes: Probes::new(dialect),
        properties,
        entry_points: HashMap::new(),
        clear_values: (Default::default(), Float(1.0), 0),
        is_busy: false,
        needs_zeros: dialect == Dialect::VkRunner && sees_attachments,
    };
    for (step, probes) in steps.iter().zip(&probes) {
        test.step(step, probes)?;
    }

    let mut sections = test.vertices.sections()?;
    let place = if test.vertices.must_follow_test() { 0 } else { sections.len() };
    sections.insert(place, test.text);
    Ok(sections)
}

impl<'a> Test<'a> {
    fn step(&mut self, action: &Action, probes: &[ValueProbe]) -> Result<(), String> {
        match action {
            Action::Run { pipeline, work } => {
                self.run(
                    self.case.pipelines.get(pipeline).ok_or("a run without a pipeline")?,
                    work,
                )?;
            }
            Action::Clear { color, depth, stencil, .. } => self.clear(*color, *depth, *stencil)?,
            Action::Write { buffer, offset, bytes } => {
                let lines = self.buffers.write(*buffer, *offset, bytes)?;
                if !lines.is_empty() {
                    self.wait();
                }
                self.text += &lines;
            }
            Action::Expect(Expectation::Pixels { buffer, rect, channels, tolerances }) => {
                self.zero_attachments()?;
                self.text +=
                    &self.probes.pixels(self.program, *buffer, *rect, channels, tolerances)?;
                self.note_probe();
            }
            Action::Expect(_) => {
                for probe in probes {
                    let binding = self.buffers.binding_of(probe.buffer).unwrap_or_default();
                    self.text += &self.probes.values(probe, &binding)?;
                    self.note_probe();
                }
            }
            Action::Copy { .. } => return Err("a copy between buffers".into()),
            Action::Repeat { .. } => return Err("a loop".into()),
        }
        Ok(())
    }

    fn run(&mut self, pipeline: &'a Pipeline, work: &Work) -> Result<(), String> {
        // VkRunner puts no barrier between two runs.
        if self.buffers.has_storage() {
            self.wait();
        }

        let command = match (&pipeline.kind, work) {
            (PipelineKind::Compute, Work::Dispatch([x, y, z])) => format!("compute {x} {y} {z}\n"),
            (PipelineKind::Graphics(state), _) => {
                self.zero_attachments()?;
                let command = self.vertices.draw(pipeline, state, work)?;

                let mut wanted = Properties::of(state);
                let has_own_size =
                    self.dialect == Dialect::VkRunner && command.starts_with("draw rect");
                if has_own_size || !self.program.shaders.contains_key(&Stages::TESSELLATION_CONTROL)
                {
                    wanted.0.remove(PATCH_SIZE);
                }
                self.text += &changes(&mut self.properties, &wanted, self.dialect)?;
                command
            }
            _ => return Err("work that does not fit its pipeline".into()),
        };

        for stage in &pipeline.stages {
            self.set_entry_point(stage.kind, &stage.entry_point)?;
        }
        if let Some(buffer) = pipeline.push_constants {
            self.text += &self.buffers.push(buffer)?;
        }

        self.text += &command;
        self.is_busy = self.dialect == Dialect::VkRunner;
        Ok(())
    }

    fn set_entry_point(&mut self, stage: Stages, name: &'a str) -> Result<(), String> {
        if self.entry_points.insert(stage, name).unwrap_or(DEFAULT_ENTRY_POINT) == name {
            return Ok(());
        }

        let is_word = |c: char| c.is_alphanumeric() || "_.-$@:".contains(c);
        let is_spellable = match self.dialect {
            Dialect::VkRunner => {
                !name.contains(char::is_control) && name.trim().trim_end_matches('\\') == name
            }
            Dialect::VkScript => {
                let starts_well = name.starts_with(|c: char| c.is_alphabetic() || c == '_');
                starts_well && name.chars().all(is_word) && !name.eq_ignore_ascii_case("nan")
            }
        };
        if !is_spellable || name.is_empty() || name.starts_with('#') {
            return Err(format!("the entry point {name:?}"));
        }

        self.text += &format!("{} entrypoint {name}\n", stage_name(stage).unwrap_or_default());
        Ok(())
    }

    fn clear(&mut self, color: [Float; 4], depth: Float, stencil: u32) -> Result<(), String> {
        let target = self.program.target.ok_or("a clear without a framebuffer")?;
        let has_depth = target.depth_stencil.is_some();

        let (old_color, old_depth, old_stencil) = self.clear_values;
        if color != old_color {
            self.text += &format!("clear color {}\n", floats(&color, self.dialect)?);
        }
        if has_depth && depth != old_depth {
            self.text += &format!("clear depth {}\n", floats(&[depth], self.dialect)?);
        }
        if has_depth && stencil != old_stencil {
            self.text += &format!("clear stencil {stencil}\n");
        }

        self.text += "clear\n";
        self.clear_values = (color, depth, stencil);
        self.needs_zeros = false;
        Ok(())
    }

    fn zero_attachments(&mut self) -> Result<(), String> {
        if self.needs_zeros { self.clear([Float(0.0); 4], Float(0.0), 0) } else { Ok(()) }
    }

    fn wait(&mut self) {
        if self.is_busy {
            self.text += WAIT;
            self.note_probe();
        }
    }

    fn note_probe(&mut self) {
        self.is_busy = false;
        if self.dialect == Dialect::VkRunner {
            self.buffers.forget_push_constants();
        }
    }
}

fn reads_depth_or_stencil(pipeline: &Pipeline) -> bool {
    let PipelineKind::Graphics(state) = &pipeline.kind else { return false };
    let is_tested =
        state.depth.test.is_some() || state.depth.bounds.is_some() || state.stencil.is_some();
    is_tested && state.target.depth_stencil.is_some()
}
