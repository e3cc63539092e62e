//! The `[test]` section.

use std::collections::BTreeSet;
use std::sync::Arc;

use ash::vk::{self, ShaderStageFlags as Stages};

use super::buffers::{Buffers, Slot};
use super::pipelines::Pipelines;
use super::probes::Probes;
use super::require::Required;
use super::values::{BlockLayout, ValueType};
use super::words::Words;
use crate::case::{
    Action, BufferId, Case, ClipRect, Command, CommandId, Expectation, Float, PipelineId, Span,
    Work,
};
use crate::formats::vkrunner::dialect::Dialect;
use crate::formats::vkrunner::names::STAGES;
use crate::formats::vkrunner::properties::{Kind, PATCH_SIZE};

/// In the order of Vulkan's numbers.
const GL_TOPOLOGIES: [&str; 11] = [
    "GL_POINTS",
    "GL_LINES",
    "GL_LINE_STRIP",
    "GL_TRIANGLES",
    "GL_TRIANGLE_STRIP",
    "GL_TRIANGLE_FAN",
    "GL_LINES_ADJACENCY",
    "GL_LINE_STRIP_ADJACENCY",
    "GL_TRIANGLES_ADJACENCY",
    "GL_TRIANGLE_STRIP_ADJACENCY",
    "GL_PATCHES",
];

pub struct Test<'a> {
    case: Case,
    dialect: Dialect,
    required: &'a Required,
    pipelines: Pipelines<'a>,
    buffers: Buffers,
    probes: Probes,
    layouts: Layouts,
    clear_values: ([Float; 4], Float, u32),
    line: u32,
    submitted: Vec<Command>,
    /// VkRunner submits these at the next probe, so they see buffers as they are by then.
    recorded: Vec<Command>,
    /// What has been probed, before anything ran.
    probed: BTreeSet<BufferId>,
    has_submitted_a_run: bool,
    has_recorded_a_run: bool,
}

struct Layouts {
    storage: BlockLayout,
    uniform: BlockLayout,
    push_constants: BlockLayout,
}

impl<'a> Test<'a> {
    pub fn new(
        case: Case,
        dialect: Dialect,
        required: &'a Required,
        pipelines: Pipelines<'a>,
    ) -> Self {
        let (storage, uniform) = (BlockLayout::STD430, BlockLayout::STD140);
        Self {
            case,
            dialect,
            required,
            pipelines,
            buffers: Buffers::new(dialect, required.attachment_bytes()),
            probes: Probes::new(dialect),
            layouts: Layouts { storage, uniform, push_constants: storage },
            clear_values: (Default::default(), Float(1.0), 0),
            line: 0,
            submitted: Vec::new(),
            recorded: Vec::new(),
            probed: BTreeSet::new(),
            has_submitted_a_run: false,
            has_recorded_a_run: false,
        }
    }

    pub fn read_line(&mut self, line: u32, words: &mut Words<'_>) -> Result<(), String> {
        self.line = line;
        let entry_point =
            STAGES.iter().find(|(_, name)| words.accept(&format!("{name} entrypoint")));

        if let Some(&(stage, _)) = entry_point {
            let name = match self.dialect {
                Dialect::VkRunner if !words.is_empty() => words.remainder(),
                _ => words.parse("the name of an entry point", Some)?,
            };
            self.pipelines.entry_points.insert(stage, name.into());
        } else if words.accept("draw rect") {
            self.draw_rect(words)?;
        } else if words.accept("draw arrays") {
            self.draw_arrays(words)?;
        } else if words.accept("compute") {
            let mut count = || words.unsigned("a number of workgroups");
            let work = Work::Dispatch([count()?, count()?, count()?]);
            let pipeline = self.pipelines.for_dispatch(&mut self.case)?;
            self.record(Action::Run { pipeline, work });
        } else if words.accept("clear") {
            self.clear(words)?;
        } else if words.accept("probe ssbo") {
            self.probe_values(words)?;
        } else if words.accept("probe") {
            self.probe_pixels(words, false)?;
        } else if words.accept("relative probe") {
            self.probe_pixels(words, true)?;
        } else if words.accept("tolerance") {
            self.probes.read_tolerances(words)?;
        } else if words.accept("patch parameter vertices") {
            self.pipelines.properties.set(PATCH_SIZE, words.unsigned("a number of vertices")?);
        } else {
            self.data_or_property(words)?;
        }

        if self.dialect == Dialect::VkScript {
            self.submit();
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Case, String> {
        self.submit();

        // With nothing to run, the shaders are at least built.
        let is_idle = self.case.pipelines.is_empty();
        if is_idle && self.pipelines.has(Stages::COMPUTE) {
            self.pipelines.for_dispatch(&mut self.case)?;
        }

        let draws = self.pipelines.has(Stages::VERTEX) || self.pipelines.has(Stages::FRAGMENT);
        if is_idle && draws || self.pipelines.has_framebuffer() {
            let graphics = self.pipelines.any_graphics(&mut self.case)?;
            for command in &mut self.submitted {
                if let Action::Clear { pipeline, .. } = &mut command.action {
                    *pipeline = graphics;
                }
            }
        }

        self.buffers.finish(&mut self.case);
        self.case.commands =
            (0..).map(CommandId).zip(self.submitted.into_iter().map(Arc::new)).collect();
        Ok(self.case)
    }

    fn data_or_property(&mut self, words: &mut Words<'_>) -> Result<(), String> {
        if words.accept("ssbo layout") {
            self.layouts.storage = BlockLayout::STD430.read(words)?;
        } else if words.accept("ubo layout") {
            self.layouts.uniform = BlockLayout::STD140.read(words)?;
        } else if words.accept("push layout") {
            self.layouts.push_constants = BlockLayout::STD430.read(words)?;
        } else if words.accept("ssbo") {
            self.size_or_subdata(Slot::Storage(words.binding_point()?), words)?;
        } else if words.accept("ubo") {
            self.size_or_subdata(Slot::Uniform(words.binding_point()?), words)?;
        } else if words.accept("uniform ubo") {
            self.subdata(Slot::Uniform(words.binding_point()?), words)?;
        } else if words.accept("uniform") || words.accept("push") {
            self.subdata(Slot::PushConstants, words)?;
        } else {
            self.pipelines.read_property(words)?;
        }
        Ok(())
    }

    fn draw_rect(&mut self, words: &mut Words<'_>) -> Result<(), String> {
        let [is_ortho, is_patch] = flags(words, ["ortho", "patch"]);
        let mut rect = [Float(0.0); 4];
        for (index, place) in rect.iter_mut().enumerate() {
            let Float(number) = words.float(["x", "y", "a width", "a height"][index])?;
            let length = self.required.size[index % 2] as f32;
            let origin = if index < 2 { 1.0 } else { 0.0 };
            *place = Float(if is_ortho { number * 2.0 / length - origin } else { number });
        }

        let (pipeline, work) = self.pipelines.for_rect(&mut self.case, ClipRect(rect), is_patch)?;
        self.record(Action::Run { pipeline, work });
        Ok(())
    }

    fn draw_arrays(&mut self, words: &mut Words<'_>) -> Result<(), String> {
        let [is_indexed, is_instanced] = flags(words, ["indexed", "instanced"]);
        let topology = words.parse("a topology, such as TRIANGLE_LIST", topology_named)?;
        let first = words.unsigned("the first vertex")?;
        let vertices = Span { first, count: words.unsigned("a number of vertices")? };

        let mut instances = Span { first: 0, count: 1 };
        if is_instanced && !words.is_empty() {
            instances.count = words.unsigned("a number of instances")?;
        }

        let pipeline = self.pipelines.for_arrays(&mut self.case, topology, is_indexed)?;
        let work = Work::Draw { topology, is_indexed, vertices, instances };
        self.record(Action::Run { pipeline, work });
        Ok(())
    }

    fn clear(&mut self, words: &mut Words<'_>) -> Result<(), String> {
        let (color, depth, stencil) = &mut self.clear_values;
        if words.accept("color") {
            for channel in color {
                *channel = words.float("a colour")?;
            }
        } else if words.accept("depth") {
            *depth = words.float("a depth")?;
        } else if words.accept("stencil") {
            *stencil = words.unsigned("a stencil value")?;
        } else {
            // The pipeline is known once the draws are.
            let (color, depth, stencil) = self.clear_values;
            self.pipelines.framebuffer(&mut self.case);
            self.record(Action::Clear { pipeline: PipelineId::default(), color, depth, stencil });
        }
        Ok(())
    }

    fn size_or_subdata(&mut self, slot: Slot, words: &mut Words<'_>) -> Result<(), String> {
        if words.accept("subdata") {
            return self.subdata(slot, words);
        }

        let buffer = self.buffers.get_or_add(slot, &mut self.case)?;
        self.buffers.declare_size(buffer, words.unsigned("subdata or a size")?)
    }

    fn subdata(&mut self, slot: Slot, words: &mut Words<'_>) -> Result<(), String> {
        let layout = match slot {
            Slot::Storage(_) => self.layouts.storage,
            Slot::Uniform(_) => self.layouts.uniform,
            Slot::PushConstants => self.layouts.push_constants,
        };
        let value_type = ValueType::read(words, layout, self.dialect)?;
        let offset = u64::from(words.unsigned("an offset")?);
        let bytes = value_type.read_bytes(words)?;

        let buffer = self.buffers.get_or_add(slot, &mut self.case)?;
        let is_pushed = slot == Slot::PushConstants;

        // The range of push constants must cover the padding that ends an array or a matrix.
        let stride = value_type.layout.stride;
        let is_padded = is_pushed && (bytes.len() > stride || value_type.data_type.columns > 1);
        let length = bytes.len().next_multiple_of(if is_padded { stride } else { 1 });
        self.buffers.touch(buffer, value_type.data_type, offset + length as u64)?;

        let has_been_seen = self.has_submitted_a_run
            || self.probed.contains(&buffer)
            || is_pushed && self.has_recorded_a_run;
        if has_been_seen {
            let queue = if is_pushed { &mut self.recorded } else { &mut self.submitted };
            queue
                .push(Command { action: Action::Write { buffer, offset, bytes }, line: self.line });
        } else {
            self.buffers.write_initially(buffer, offset, bytes);
        }
        Ok(())
    }

    fn probe_values(&mut self, words: &mut Words<'_>) -> Result<(), String> {
        let value_type = ValueType::read(words, self.layouts.storage, self.dialect)?;
        let buffer = self.buffers.at(words.binding_point()?)?;
        self.buffers.touch(buffer, value_type.data_type, 0)?;
        self.probed.insert(buffer);

        let expectations = self.probes.read_values(words, &value_type, buffer)?;
        self.expect(expectations);
        Ok(())
    }

    fn probe_pixels(&mut self, words: &mut Words<'_>, is_relative: bool) -> Result<(), String> {
        let framebuffer = || self.pipelines.framebuffer(&mut self.case);
        let expectation =
            self.probes.read_pixels(words, is_relative, self.required, framebuffer)?;
        self.expect(expectation);
        Ok(())
    }

    fn expect(&mut self, expectations: impl IntoIterator<Item = Expectation>) {
        for expectation in expectations {
            self.record(Action::Expect(expectation));
        }
        self.submit();
    }

    fn record(&mut self, action: Action) {
        self.has_recorded_a_run |= matches!(action, Action::Run { .. });
        self.recorded.push(Command { action, line: self.line });
    }

    fn submit(&mut self) {
        self.has_submitted_a_run = self.has_recorded_a_run;
        self.submitted.append(&mut self.recorded);
    }
}

/// Whether each of two words comes next, in either order.
fn flags(words: &mut Words<'_>, [one, other]: [&str; 2]) -> [bool; 2] {
    let is_first = words.accept(one);
    let has_other = words.accept(other);
    [is_first || words.accept(one), has_other]
}

fn topology_named(name: &str) -> Option<vk::PrimitiveTopology> {
    let in_full = format!("VK_PRIMITIVE_TOPOLOGY_{name}");
    let mut names = Kind::Topology.constants().into_iter().zip(GL_TOPOLOGIES);
    let ((_, raw), _) = names.find(|((vulkan, _), gl)| *vulkan == in_full || *gl == name)?;
    Some(vk::PrimitiveTopology::from_raw(raw as i32))
}
