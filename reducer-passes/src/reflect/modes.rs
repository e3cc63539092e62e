//! Execution modes of which a stage has at most one.

use rspirv::spirv::ExecutionMode::{self, *};

pub const DOMAINS: [ExecutionMode; 3] = [Triangles, Quads, Isolines];
pub const SPACINGS: [ExecutionMode; 3] =
    [SpacingEqual, SpacingFractionalEven, SpacingFractionalOdd];
pub const VERTEX_ORDERS: [ExecutionMode; 2] = [VertexOrderCcw, VertexOrderCw];
pub const GEOMETRY_INPUTS: [ExecutionMode; 5] =
    [InputPoints, InputLines, InputLinesAdjacency, Triangles, InputTrianglesAdjacency];
