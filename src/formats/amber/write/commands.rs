//! The statements that do something.

use std::collections::BTreeMap;

use super::expectations;
use super::named::Named;
use super::text::{Text, float, joined};
use crate::case::data::{Layout, Numeric, describe};
use crate::case::{
    Action, Command, CommandId, Float, GraphicsState, PipelineId, PipelineKind, RenderTarget, Span,
    Work,
};
use crate::formats::amber::dialect::{ClearValues, NOTE, level_of, pixel_rect};
use crate::formats::amber::words::{BINDING_TABLES, TOPOLOGIES};

struct Writer<'a> {
    text: &'a mut Text,
    named: &'a Named<'a>,
    /// `None` where they depend on the round of a repeat.
    clear_values: BTreeMap<PipelineId, Option<ClearValues>>,
    is_in_repeat: bool,
}

pub fn write<'a>(text: &'a mut Text, named: &'a Named<'a>, first_build_only: CommandId) {
    text.blank_line();
    let mut writer = Writer { text, named, clear_values: BTreeMap::new(), is_in_repeat: false };

    for (&id, command) in &named.case.commands {
        match &command.action {
            Action::Run { pipeline, work } if id >= first_build_only => {
                let run = writer.run(*pipeline, work);
                writer.text.line(format_args!("{run} {NOTE} BUILD_ONLY"));
            }
            action => writer.action(action),
        }
    }
}

impl Writer<'_> {
    fn action(&mut self, action: &Action) {
        match *action {
            Action::Run { pipeline, ref work } => {
                let run = self.run(pipeline, work);
                self.text.line(run);
            }
            Action::Clear { pipeline, color, depth, stencil } => {
                self.clear(pipeline, ClearValues { color, depth, stencil });
            }
            Action::Copy { from, to } => {
                let [from, to] = [from, to].map(|id| self.text.name(&self.named.buffers, Some(id)));
                self.text.line(format_args!("COPY {from} TO {to}"));
            }
            Action::Repeat { count, ref body } => self.repeat(count, body),
            Action::Expect(ref expectation) => {
                expectations::write(self.text, self.named, expectation)
            }
            Action::Write { .. } => self.text.refusals.add("a write to a buffer"),
        }
    }

    fn repeat(&mut self, count: u32, body: &[Command]) {
        if count == 0 {
            return;
        }
        self.text.refusals.add_any([(self.is_in_repeat, "a repeat within a repeat")]);

        // The values of a later CLEAR are still there when the next round begins.
        let mut first_clears = BTreeMap::new();
        for command in body {
            if let Action::Clear { pipeline, color, depth, stencil } = command.action {
                let values = ClearValues { color, depth, stencil };
                if *first_clears.entry(pipeline).or_insert(values) != values {
                    self.clear_values.insert(pipeline, None);
                }
            }
        }

        self.is_in_repeat = true;
        self.text.open(format_args!("REPEAT {count}"));
        body.iter().for_each(|command| self.action(&command.action));
        self.text.close();
        self.is_in_repeat = false;
    }

    fn clear(&mut self, pipeline: PipelineId, values: ClearValues) {
        let name = self.text.name(&self.named.pipelines, Some(pipeline));
        let Some(PipelineKind::Graphics(state)) =
            self.named.case.pipelines.get(&pipeline).map(|one| &one.kind)
        else {
            return self.text.refusals.add("a clear with no graphics pipeline");
        };
        let before = self
            .clear_values
            .insert(pipeline, Some(values))
            .unwrap_or(Some(ClearValues::default()));

        if before.is_none_or(|before| before.color != values.color) {
            match levels(values.color, &state.target) {
                Some(levels) => {
                    self.text.line(format_args!("CLEAR_COLOR {name} {}", joined(levels)))
                }
                None => self
                    .text
                    .refusals
                    .add("a clear colour that is no multiple of 1/255 from 0 to 1"),
            }
        }

        if state.target.depth_stencil.is_some() {
            let has_new_depth = before.is_none_or(|before| before.depth != values.depth);
            self.text
                .line_if(has_new_depth, format_args!("CLEAR_DEPTH {name} {}", float(values.depth)));
            let has_new_stencil = before.is_none_or(|before| before.stencil != values.stencil);
            self.text.line_if(
                has_new_stencil,
                format_args!("CLEAR_STENCIL {name} {}", values.stencil as u8),
            );
        }
        self.text.line(format_args!("CLEAR {name}"));
    }

    fn run(&mut self, id: PipelineId, work: &Work) -> String {
        let name = self.text.name(&self.named.pipelines, Some(id));
        let words = match (self.named.case.pipelines.get(&id).map(|pipeline| &pipeline.kind), work)
        {
            (Some(PipelineKind::Compute), Work::Dispatch(groups)) => Ok(joined(groups)),
            (Some(PipelineKind::Graphics(state)), _) => self.draw(state, work),
            (Some(PipelineKind::RayTracing(_)), Work::TraceRays { tables, size }) => {
                let given = BINDING_TABLES.iter().zip(tables).filter(|(_, table)| table.is_some());
                let tables = given.map(|(role, table)| {
                    format!("{role} {} ", self.text.name(&self.named.tables, table.as_deref()))
                });
                Ok(tables.collect::<String>() + &joined(size))
            }
            _ => Err("a run that does not suit its pipeline"),
        };

        let words = words.map_err(|what| self.text.refusals.add(what));
        format!("RUN {name} {}", words.unwrap_or_default())
    }

    fn draw(&mut self, state: &GraphicsState, work: &Work) -> Result<String, &'static str> {
        match *work {
            Work::DrawRect { rect, cells, .. } => {
                let pixels = pixel_rect(rect, state.target.size);
                let [x, y, width, height] =
                    pixels.ok_or("a rectangle that does not lie on whole pixels")?;
                let area = format!("POS {x} {y} SIZE {width} {height}");
                Ok(match cells {
                    Some(cells) => format!("DRAW_GRID {area} CELLS {}", joined(cells)),
                    None => format!("DRAW_RECT {area}"),
                })
            }
            Work::Draw { vertices, instances, .. }
                if vertices.count == 0 || instances.count == 0 =>
            {
                Err("a draw of no vertices or no instances")
            }
            Work::Draw { is_indexed: true, vertices, .. } if !self.has_indices(state, vertices) => {
                Err("an indexed draw whose count and vertex offset add up to more than its indices")
            }
            Work::Draw { topology, is_indexed, vertices, instances } => {
                let words = [
                    Some(format!("DRAW_ARRAY AS {}", self.text.word(&TOPOLOGIES, topology))),
                    is_indexed.then(|| "INDEXED".into()),
                    Some(format!("START_IDX {} COUNT {}", vertices.first, vertices.count)),
                    (instances.first != 0).then(|| format!("START_INSTANCE {}", instances.first)),
                    (instances.count != 1).then(|| format!("INSTANCE_COUNT {}", instances.count)),
                ];
                Ok(joined(words.into_iter().flatten()))
            }
            Work::Dispatch(_) | Work::TraceRays { .. } => Err("a draw of mesh tasks"),
        }
    }

    fn has_indices(&self, state: &GraphicsState, vertices: Span) -> bool {
        let buffer =
            state.vertex_input.index_buffer.and_then(|id| self.named.case.buffers.get(&id));
        let count = buffer
            .and_then(|buffer| Some(buffer.contents.len() / Layout::of(buffer.element)?.stride));
        u64::from(vertices.first) + u64::from(vertices.count) <= count.unwrap_or(0) as u64
    }
}

/// The nearest will do where the attachments would round the colour to them anyway.
fn levels(color: [Float; 4], target: &RenderTarget) -> Option<Vec<u8>> {
    let formats = target.colors.values().filter_map(|color| describe(color.image.format));
    let mut channels = formats.flat_map(|format| &format.channels);
    if channels.all(|channel| channel.numeric == Numeric::Unorm && channel.bits == 8) {
        return Some(color.map(|value| (value.0 * 255.0).round() as u8).into());
    }
    color.iter().map(|value| level_of(value.0)).collect()
}
