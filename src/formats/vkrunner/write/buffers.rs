//! The commands that make buffers and push constants, and fill them.

use std::collections::BTreeMap;
use std::ops::Range;

use ash::vk::DescriptorType;

use super::numbers::{self, wrapped};
use super::probes::ValueProbe;
use super::program::Program;
use crate::case::data::{Layout, little_endian};
use crate::case::{Action, BindingPoint, Buffer, BufferId, Case, PipelineKind, Scalar};
use crate::formats::vkrunner::dialect::Dialect;
use crate::formats::vkrunner::names::{BYTE, UINT, scalar_name};

/// Fewer zero bytes are written like any other values.
const LONG_RUN: usize = 64;

/// VkRunner does not clear a buffer. Beyond this many zeros, a script trusts fresh memory to hold them.
const MAX_WRITTEN_ZEROS: usize = 1 << 20;

pub struct Buffers<'a> {
    case: &'a Case,
    dialect: Dialect,
    bindings: BTreeMap<BindingPoint, (DescriptorType, BufferId)>,
    /// Amber allows a buffer only one type.
    fixed_types: BTreeMap<BufferId, Scalar>,
    /// As they are after the steps so far.
    push_constants: BTreeMap<BufferId, Vec<u8>>,
    pushed: Option<Vec<u8>>,
}

impl<'a> Buffers<'a> {
    pub fn new(
        case: &'a Case,
        program: &Program<'_>,
        steps: &[&Action],
        probes: &[&ValueProbe],
        dialect: Dialect,
    ) -> Result<Self, String> {
        let mut buffers = Self {
            case,
            dialect,
            bindings: program.bindings.clone(),
            fixed_types: BTreeMap::new(),
            push_constants: BTreeMap::new(),
            pushed: None,
        };

        for id in case.pipelines.values().filter_map(|pipeline| pipeline.push_constants) {
            buffers.push_constants.insert(id, buffers.get(id)?.contents.to_vec());
        }
        for probe in probes {
            buffers.bind_somewhere(probe.buffer);
        }

        buffers.check_uses(program, steps)?;
        if dialect == Dialect::VkScript {
            buffers.fix_types(steps, probes)?;
        }
        Ok(buffers)
    }

    pub fn has_storage(&self) -> bool {
        self.bindings.values().any(|&(kind, _)| kind == DescriptorType::STORAGE_BUFFER)
    }

    /// As a script spells it.
    pub fn binding_of(&self, id: BufferId) -> Option<String> {
        self.points(id).next().map(|(point, _)| spelled(point))
    }

    pub fn initial_contents(&self) -> Result<String, String> {
        let has_uniforms =
            self.bindings.values().any(|&(kind, _)| kind == DescriptorType::UNIFORM_BUFFER);
        let mut text = String::new();
        if has_uniforms && self.dialect == Dialect::VkRunner {
            // This only makes a list of values have no gaps.
            text += "ubo layout std430\n";
        }

        for (&point, &(kind, id)) in &self.bindings {
            let contents = &self.get(id)?.contents;
            let scalar = self.scalar_for(id, contents)?;
            let command = subdata(point, kind, self.dialect);

            // The last value gives the buffer its size.
            let zeros = zero_runs(&contents[..contents.len() - scalar.size()]);
            let mut start = 0;
            for run in zeros.iter().chain([&(contents.len()..contents.len())]) {
                text += &self.fill(&command, scalar, start as u64, &contents[start..run.start])?;
                start = run.end;
            }

            for run in zeros.into_iter().filter(|_| self.dialect == Dialect::VkRunner) {
                text += &if run.len() > MAX_WRITTEN_ZEROS {
                    format!("# Bytes {} to {} are taken to be zero.\n", run.start, run.end - 1)
                } else {
                    self.fill(
                        &command,
                        Scalar::Unsigned { bits: 64 },
                        run.start as u64,
                        &contents[run],
                    )?
                };
            }
        }
        Ok(text)
    }

    /// Empty for a buffer that is not bound.
    pub fn write(&mut self, id: BufferId, offset: u64, bytes: &[u8]) -> Result<String, String> {
        let size = self.get(id)?.contents.len() as u64;
        if offset.saturating_add(bytes.len() as u64) > size {
            return Err("a write beyond the end of a buffer".into());
        }

        if let Some(contents) = self.push_constants.get_mut(&id) {
            contents[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        }

        let fill = |(point, kind)| {
            self.fill(
                &subdata(point, kind, self.dialect),
                self.scalar_for(id, bytes)?,
                offset,
                bytes,
            )
        };
        self.points(id).map(fill).collect()
    }

    /// Empty if these are the push constants already.
    pub fn push(&mut self, id: BufferId) -> Result<String, String> {
        let mut bytes = self.push_constants[&id].clone();
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        if self.pushed.as_ref() == Some(&bytes) {
            return Ok(String::new());
        }

        let text = match self.dialect {
            Dialect::VkRunner => self.fill("push", self.scalar_for(id, &bytes)?, 0, &bytes),
            Dialect::VkScript => self.fill("uniform", UINT, 0, &bytes),
        };
        self.pushed = Some(bytes);
        text
    }

    /// VkRunner starts a new command buffer after a probe.
    pub fn forget_push_constants(&mut self) {
        self.pushed = None;
    }

    fn get(&self, id: BufferId) -> Result<&'a Buffer, String> {
        Ok(self.case.buffers.get(&id).ok_or("a buffer that the case lacks")?)
    }

    fn points(&self, id: BufferId) -> impl Iterator<Item = (BindingPoint, DescriptorType)> {
        let bound = self.bindings.iter().filter(move |(_, (_, buffer))| *buffer == id);
        bound.map(|(&point, &(kind, _))| (point, kind))
    }

    /// A script has only buffers that are bound.
    fn bind_somewhere(&mut self, id: BufferId) {
        let mut points = (0..).map(|binding| BindingPoint { set: 0, binding });
        let free = points.find(|point| !self.bindings.contains_key(point));
        if let Some(point) = free.filter(|_| self.binding_of(id).is_none()) {
            self.bindings.insert(point, (DescriptorType::STORAGE_BUFFER, id));
        }
    }

    /// Each use of a buffer gets a copy, which is right only if the buffer stays as it is.
    fn check_uses(&self, program: &Program<'_>, steps: &[&Action]) -> Result<(), String> {
        let states = self.case.pipelines.values().filter_map(|pipeline| match &pipeline.kind {
            PipelineKind::Graphics(state) => Some(state),
            _ => None,
        });
        let vertex_data: Vec<_> = states
            .map(|state| &state.vertex_input)
            .flat_map(|input| {
                input.bindings.values().map(|one| one.buffer).chain([input.index_buffer])
            })
            .flatten()
            .collect();
        let is_written = |id| {
            steps.iter().any(|step| matches!(step, Action::Write { buffer, .. } if *buffer == id))
        };

        for (&id, buffer) in &self.case.buffers {
            let bindings = self.points(id).count();
            let is_vertex_data = vertex_data.contains(&id);
            let uses = bindings
                + usize::from(is_vertex_data)
                + usize::from(self.push_constants.contains_key(&id));

            let obstacles = [
                (
                    program.is_attachment(id) && (uses > 0 || is_written(id)),
                    "the bytes of an attachment",
                ),
                (uses > 0 && !buffer.addresses.is_empty(), "addresses in a buffer"),
                (uses > 1 && program.is_storage(id), "a storage buffer with a second use"),
                (is_vertex_data && is_written(id), "a change to vertex data"),
                (bindings > 0 && buffer.contents.is_empty(), "an empty buffer"),
            ];
            if let Some((_, what)) = obstacles.iter().find(|(is_there, _)| *is_there) {
                return Err(format!("{what} ({})", buffer.name));
            }
        }
        Ok(())
    }

    fn fix_types(&mut self, steps: &[&Action], probes: &[&ValueProbe]) -> Result<(), String> {
        for &(_, id) in self.bindings.values() {
            let buffer = self.get(id)?;
            let probes: Vec<_> = probes.iter().filter(|probe| probe.buffer == id).collect();
            let writes = steps.iter().filter_map(|step| match step {
                Action::Write { buffer, offset, bytes } if *buffer == id => {
                    Some((*offset, &bytes[..]))
                }
                _ => None,
            });
            let pieces: Vec<_> = writes.chain([(0, &buffer.contents[..])]).collect();

            let suits = |scalar: &Scalar| {
                let is_aligned = |offset| offset % scalar.size() as u64 == 0;
                probes.iter().all(|probe| probe.scalar == *scalar && is_aligned(probe.offset))
                    && pieces.iter().all(|&(offset, bytes)| {
                        is_aligned(offset) && self.spell(*scalar, bytes).is_some()
                    })
            };
            let mut candidates =
                probes.first().map(|probe| probe.scalar).into_iter().chain(candidates(buffer));
            let refusal =
                || format!("a buffer whose data and probes have no one type ({})", buffer.name);
            self.fixed_types.insert(id, candidates.find(suits).ok_or_else(refusal)?);
        }
        Ok(())
    }

    fn scalar_for(&self, id: BufferId, bytes: &[u8]) -> Result<Scalar, String> {
        if let Some(&fixed) = self.fixed_types.get(&id) {
            return Ok(fixed);
        }

        let suits = |scalar: &Scalar| {
            let is_spelled =
                |one| numbers::value(*scalar, little_endian(one), self.dialect).is_some();
            bytes.len().is_multiple_of(scalar.size())
                && (!scalar.is_float() || bytes.chunks(scalar.size()).all(is_spelled))
        };
        Ok(candidates(self.get(id)?).find(suits).unwrap_or(BYTE))
    }

    fn spell(&self, scalar: Scalar, bytes: &[u8]) -> Option<Vec<String>> {
        let value = |one: &[u8]| {
            (one.len() == scalar.size())
                .then(|| numbers::value(scalar, little_endian(one), self.dialect))?
        };
        bytes.chunks(scalar.size()).map(value).collect()
    }

    fn fill(
        &self,
        command: &str,
        scalar: Scalar,
        offset: u64,
        bytes: &[u8],
    ) -> Result<String, String> {
        if bytes.is_empty() {
            return Ok(String::new());
        }

        let spelled = scalar_name(scalar).zip(self.spell(scalar, bytes));
        let (name, values) = spelled.ok_or_else(|| format!("values of {} bits", scalar.bits()))?;
        Ok(wrapped(&format!("{command} {name} {offset}"), &values))
    }
}

/// The types to write a buffer's bytes as, the most telling first.
fn candidates(buffer: &Buffer) -> impl Iterator<Item = Scalar> {
    let own = Layout::of(buffer.element).map(|layout| layout.fields[0].scalar);
    own.filter(|&scalar| scalar_name(scalar).is_some()).into_iter().chain([UINT, BYTE])
}

fn spelled(BindingPoint { set, binding }: BindingPoint) -> String {
    if set == 0 { binding.to_string() } else { format!("{set}:{binding}") }
}

fn subdata(point: BindingPoint, kind: DescriptorType, dialect: Dialect) -> String {
    let point = spelled(point);
    match (kind, dialect) {
        (DescriptorType::STORAGE_BUFFER, _) => format!("ssbo {point} subdata"),
        (_, Dialect::VkRunner) => format!("ubo {point} subdata"),
        (_, Dialect::VkScript) => format!("uniform ubo {point}"),
    }
}

/// Each starts and ends at a multiple of 8 bytes.
fn zero_runs(bytes: &[u8]) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (start, _) in (0..).step_by(8).zip(bytes.chunks(8)).filter(|(_, eight)| *eight == [0; 8]) {
        match runs.last_mut() {
            Some(last) if last.end == start => last.end += 8,
            _ => runs.push(start..start + 8),
        }
    }

    runs.retain(|run| run.len() >= LONG_RUN);
    runs
}
