//! What a script does, and what it expects.

use ash::vk;

use super::resource::DataType;
use super::value::{BufferId, Float, PipelineId};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Command {
    pub action: Action,
    /// In the script, for messages; 0 for a command that no script gave.
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Run {
        pipeline: PipelineId,
        work: Work,
    },
    /// Of all the pipeline's attachments.
    Clear {
        pipeline: PipelineId,
        color: [Float; 4],
        depth: Float,
        stencil: u32,
    },
    Copy {
        from: BufferId,
        to: BufferId,
    },
    /// Lies within the buffer.
    Write {
        buffer: BufferId,
        offset: u64,
        bytes: Vec<u8>,
    },
    Repeat {
        count: u32,
        body: Vec<Command>,
    },
    Expect(Expectation),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Work {
    /// Workgroups of a compute, task or mesh shader.
    Dispatch([u32; 3]),
    /// The harness supplies two floats a corner at location 0, in place of the pipeline's vertex input.
    DrawRect { rect: ClipRect, cells: Option<[u32; 2]>, is_patch: bool },
    Draw {
        topology: vk::PrimitiveTopology,
        is_indexed: bool,
        /// With indices, `first` is added to each, and they are read from the start of their buffer.
        vertices: Span,
        instances: Span,
    },
    /// The names of the binding tables for ray generation, misses, hits and calls.
    TraceRays { tables: [Option<String>; 4], size: [u32; 3] },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub first: u32,
    pub count: u32,
}

/// x, y, width and height, where the framebuffer reaches from -1 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ClipRect(pub [Float; 4]);

impl ClipRect {
    /// A strip, or with cells a list of triangles. It has Amber's order, which decides how they face.
    pub fn corners(self, cells: Option<[u32; 2]>) -> Vec<[f32; 2]> {
        let [x, y, width, height] = self.0.map(|number| number.0);
        let Some([columns, rows]) = cells else {
            return vec![[x, y + height], [x, y], [x + width, y + height], [x + width, y]];
        };

        let (width, height) = (width / columns as f32, height / rows as f32);
        let cell = |column: u32, row: u32| {
            let [left, right] = [column, column + 1].map(|index| x + width * index as f32);
            let [top, bottom] = [row, row + 1].map(|index| y + height * index as f32);
            [
                [right, bottom],
                [left, bottom],
                [left, top],
                [right, bottom],
                [left, top],
                [right, top],
            ]
        };
        (0..rows).flat_map(|row| (0..columns).flat_map(move |column| cell(column, row))).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expectation {
    /// Consecutive values from a byte offset on, with the padding of their type between them.
    Values {
        buffer: BufferId,
        offset: u64,
        /// `None` is the buffer's own element.
        read_as: Option<DataType>,
        relation: Relation,
        values: Vec<Number>,
    },
    /// Every pixel of a rectangle: x, y, width and height. Three channels leave alpha out.
    Pixels {
        buffer: BufferId,
        rect: [u32; 4],
        channels: Vec<Number>,
        tolerances: Vec<Tolerance>,
    },
    Buffers {
        one: BufferId,
        other: BufferId,
        metric: Metric,
    },
}

/// How the actual value must stand to the expected one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    /// With one tolerance for all components, or one for each. With none, the format's own applies.
    Equal(Vec<Tolerance>),
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tolerance {
    Absolute(Number),
    Percent(Number),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Metric {
    Equal,
    RootMeanSquare { tolerance: Float },
    HistogramDistance { tolerance: Float },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    Integer(i128),
    /// The bits of an `f64`.
    Real(u64),
}
