//! Draws, and the one table of vertices and the one list of indices that they all share.

use ash::vk::{self, PrimitiveTopology as Topology};
use reducer_passes::spirv::BuiltIn;

use super::numbers::{self, floats, wrapped};
use super::program::Program;
use crate::case::data::{Layout, describe, format_name, little_endian};
use crate::case::{
    BufferId, Case, ClipRect, Float, GraphicsState, Pipeline, Scalar, Span, VertexInput, Work,
};
use crate::formats::vkrunner::dialect::Dialect;
use crate::formats::vkrunner::rect::{has_built_in, sees_corner_order, vkrunner_corners};

pub struct Vertices<'a> {
    case: &'a Case,
    dialect: Dialect,
    /// The vertex shader would notice if its vertices came later in the table.
    sees_index: bool,
    /// One after the other, they make the section.
    tables: Vec<Table>,
    indices: Option<Vec<u32>>,
    has_rects: bool,
}

#[derive(PartialEq)]
struct Table {
    /// Locations and formats.
    columns: Vec<(u32, vk::Format)>,
    /// The cells of each, tightly packed.
    rows: Vec<Vec<u8>>,
}

impl<'a> Vertices<'a> {
    pub fn new(case: &'a Case, program: &Program<'_>, dialect: Dialect) -> Self {
        let sees_index = program.shaders.get(&vk::ShaderStageFlags::VERTEX).is_some_and(|shader| {
            [BuiltIn::VertexIndex, BuiltIn::BaseVertex]
                .into_iter()
                .any(|one| has_built_in(&shader.module, one))
        });
        Self { case, dialect, sees_index, tables: Vec::new(), indices: None, has_rects: false }
    }

    /// The command.
    pub fn draw(
        &mut self,
        pipeline: &Pipeline,
        state: &GraphicsState,
        work: &Work,
    ) -> Result<String, String> {
        let one = Span { first: 0, count: 1 };
        let four = Span { first: 0, count: 4 };

        match *work {
            Work::DrawRect { cells: Some(_), .. } => Err("a grid of rectangles".into()),
            Work::DrawRect { rect, is_patch, .. } => {
                if self.dialect == Dialect::VkScript
                    || !sees_corner_order(self.case, &pipeline.stages)
                {
                    return self.draw_rect(rect, is_patch);
                }

                let bytes = |corner: [f32; 2]| corner.map(f32::to_le_bytes).concat();
                let rows = rect.corners(None).into_iter().map(bytes).collect();
                let table = Table { columns: vec![(0, vk::Format::R32G32_SFLOAT)], rows };
                let topology =
                    if is_patch { Topology::PATCH_LIST } else { Topology::TRIANGLE_STRIP };
                self.draw_arrays(table, topology, false, four, one)
            }
            Work::Draw { topology, is_indexed, vertices, instances } => {
                let table = Table::of(self.case, &state.vertex_input)?;
                let is_patch =
                    topology == Topology::PATCH_LIST && state.assembly.patch_control_points == 4;
                let could_be_rect = (self.dialect, is_indexed, vertices, instances)
                    == (Dialect::VkRunner, false, four, one)
                    && (is_patch || topology == Topology::TRIANGLE_STRIP);
                if let Some(rect) = table.as_rect().filter(|_| could_be_rect) {
                    return self.draw_rect(rect, is_patch);
                }

                if is_indexed {
                    self.use_indices(state)?;
                }
                self.draw_arrays(table, topology, is_indexed, vertices, instances)
            }
            Work::Dispatch(_) | Work::TraceRays { .. } => {
                Err("a dispatch of a graphics pipeline".into())
            }
        }
    }

    /// Amber refuses a rectangle once it has read several columns.
    pub fn must_follow_test(&self) -> bool {
        let has_columns = self.tables.iter().any(|table| table.columns.len() > 1);
        self.dialect == Dialect::VkScript && self.has_rects && has_columns
    }

    pub fn sections(&self) -> Result<Vec<String>, String> {
        let mut sections = Vec::new();
        if let Some(first) = self.tables.first().filter(|table| !table.columns.is_empty()) {
            let mut text = format!("[vertex data]\n{}\n", first.header(self.dialect)?);
            for row in self.tables.iter().flat_map(|table| &table.rows) {
                text += &(first.spell_row(row, self.dialect)? + "\n");
            }
            sections.push(text);
        }

        if let Some(indices) = &self.indices {
            let indices: Vec<_> = indices.iter().map(u32::to_string).collect();
            sections.push(format!("[indices]\n{}", wrapped("", &indices).trim_start()));
        }
        Ok(sections)
    }

    fn draw_rect(&mut self, rect: ClipRect, is_patch: bool) -> Result<String, String> {
        self.has_rects = true;
        let patch = if is_patch { " patch" } else { "" };
        Ok(format!("draw rect{patch} {}\n", floats(&rect.0, self.dialect)?))
    }

    fn draw_arrays(
        &mut self,
        table: Table,
        topology: Topology,
        is_indexed: bool,
        vertices: Span,
        instances: Span,
    ) -> Result<String, String> {
        if instances.first != 0 {
            return Err("a first instance other than 0".into());
        }

        let first = self.place(table)? + vertices.first as usize;
        let indexed = if is_indexed { " indexed" } else { "" };
        let draw = format!("{topology:?} {first} {}", vertices.count);
        Ok(match instances.count {
            1 => format!("draw arrays{indexed} {draw}\n"),
            count => format!("draw arrays{indexed} instanced {draw} {count}\n"),
        })
    }

    /// The number of its first row.
    fn place(&mut self, table: Table) -> Result<usize, String> {
        let place =
            self.tables.iter().position(|known| *known == table).unwrap_or(self.tables.len());
        let earlier = &self.tables[..place];
        if earlier.first().is_some_and(|first| self.sees_index || first.columns != table.columns) {
            return Err("draws with different vertex buffers".into());
        }

        let first_row = earlier.iter().map(|table| table.rows.len()).sum();
        if place == self.tables.len() {
            self.tables.push(table);
        }
        Ok(first_row)
    }

    fn use_indices(&mut self, state: &GraphicsState) -> Result<(), String> {
        let buffer = state.vertex_input.index_buffer.and_then(|id| self.case.buffers.get(&id));
        let buffer = buffer
            .filter(|buffer| !buffer.contents.is_empty())
            .ok_or("an indexed draw without indices")?;
        let size =
            Layout::of(buffer.element).map_or(4, |layout| layout.fields[0].scalar.size()).min(4);

        // VkRunner's indices have 16 bits. Amber's have 32, but it reads only 16.
        let restarts = state.assembly.has_primitive_restart;
        let restart = u64::MAX >> (64 - 8 * size);
        let index = |bytes: &[u8]| match (little_endian(bytes), self.dialect) {
            (index, Dialect::VkRunner) if restarts && index == restart => Ok(0xffff),
            (index, _) if index > 0xffff || restarts && [0xffff, restart].contains(&index) => {
                Err(format!("the index {index}"))
            }
            (index, _) => Ok(index as u32),
        };

        let indices =
            buffer.contents.chunks_exact(size).map(index).collect::<Result<Vec<_>, _>>()?;
        match *self.indices.get_or_insert_with(|| indices.clone()) == indices {
            true => Ok(()),
            false => Err("draws with different indices".into()),
        }
    }
}

impl Table {
    /// As many rows as every attribute has, and at least one, since a buffer cannot be empty.
    fn of(case: &Case, input: &VertexInput) -> Result<Self, String> {
        let contents = |id: Option<BufferId>| {
            id.and_then(|id| case.buffers.get(&id)).map_or(&[][..], |one| &one.contents)
        };

        let mut columns = Vec::new();
        let mut cells = Vec::new();
        for (&location, attribute) in &input.attributes {
            let refusal = |what: &str| format!("{what} (vertex attribute {location})");
            let binding =
                input.bindings.get(&attribute.binding).ok_or_else(|| refusal("no buffer"))?;
            let format = describe(attribute.format).ok_or_else(|| refusal("the format"))?;
            if binding.rate != vk::VertexInputRate::VERTEX {
                return Err(refusal("data for each instance"));
            } else if binding.stride == 0 {
                return Err(refusal("a stride of 0"));
            }

            let bytes =
                contents(binding.buffer).get(attribute.offset as usize..).unwrap_or_default();
            let each = bytes.windows(format.size).step_by(binding.stride as usize);
            cells.push((each.collect::<Vec<_>>(), format.size));
            columns.push((location, attribute.format));
        }

        let count = cells.iter().map(|(column, _)| column.len().max(1)).min().unwrap_or(0);
        let row = |index: usize| {
            let cell = |(column, size): &(Vec<&[u8]>, usize)| {
                column.get(index).map_or(vec![0; *size], |cell| cell.to_vec())
            };
            cells.iter().flat_map(cell).collect()
        };
        Ok(Self { columns, rows: (0..count).map(row).collect() })
    }

    /// The rectangle for which VkRunner would make just these vertices.
    fn as_rect(&self) -> Option<ClipRect> {
        if self.columns != [(0, vk::Format::R32G32B32_SFLOAT)] || self.rows.len() != 4 {
            return None;
        }

        let number = |row: usize, axis: usize| {
            f32::from_bits(little_endian(&self.rows[row][axis * 4..]) as u32)
        };
        let length = |axis| {
            let (start, end) = (number(0, axis), number(3, axis));
            let near = end - start;
            [near, near.next_up(), near.next_down()]
                .into_iter()
                .find(|length| start + length == end)
        };

        let rect = ClipRect([number(0, 0), number(0, 1), length(0)?, length(1)?].map(Float));
        let is_plain = floats(&rect.0, Dialect::VkRunner).is_ok();
        (is_plain && vkrunner_corners(rect) == self.rows.concat()).then_some(rect)
    }

    fn header(&self, dialect: Dialect) -> Result<String, String> {
        let mut before_last = self.columns.iter().rev().skip(1);
        let is_packed = |format| describe(format).is_some_and(|texel| texel.is_packed);
        if dialect == Dialect::VkScript && before_last.any(|&(_, format)| is_packed(format)) {
            return Err("a packed vertex format before the last attribute".into());
        }

        let name = |&(location, format): &(u32, _)| {
            format!("{location}/{}", format_name(format).unwrap_or_default())
        };
        Ok(self.columns.iter().map(name).collect::<Vec<_>>().join(" "))
    }

    fn spell_row(&self, mut row: &[u8], dialect: Dialect) -> Result<String, String> {
        let mut cells = Vec::new();
        for &(location, format) in &self.columns {
            let Some(texel) = describe(format) else { continue };
            let (cell, rest) = row.split_at(texel.size);
            row = rest;

            let value = |offset: usize, scalar: Scalar| {
                let bits = little_endian(&cell[offset..][..scalar.size()]);
                spell_value(scalar, bits, dialect).ok_or_else(|| {
                    format!("the value {} of vertex attribute {location}", scalar.value_of(bits))
                })
            };
            cells.push(if texel.is_packed {
                format!("{:#x}", little_endian(cell))
            } else {
                let values =
                    texel.channels.iter().map(|one| value(one.first_bit / 8, one.scalar()));
                values.collect::<Result<Vec<_>, _>>()?.join(" ")
            });
        }
        Ok(cells.join("  "))
    }
}

fn spell_value(scalar: Scalar, bits: u64, dialect: Dialect) -> Option<String> {
    let value = scalar.value_of(bits);
    numbers::value(scalar, bits, dialect).or_else(|| match dialect {
        Dialect::VkRunner => Some(format!("{bits:#x}")),
        Dialect::VkScript if value.to_f64().is_finite() && scalar.bits_of(value) == bits => {
            numbers::double(value.to_f64(), dialect)
        }
        Dialect::VkScript => None,
    })
}
