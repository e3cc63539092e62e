//! One entry point, in a form that is quick to run.
//!
//! Vulkan allows no recursion, so each value and each variable has cells of its own.

use rspirv::spirv::{GlslStd450Op, GroupOperation, Op};

use super::fault::Site;
use super::memory::Memory;
use super::ports::Port;
use super::types::{ImageType, Shape, TypeIndex, Types};
use super::value::{Marks, Value};
use crate::ir::{Id, Position};
use crate::semantics::{Modifiers, Operation, Scalar};

pub(super) const CELLS_IN_A_STEP: u64 = 16;

#[derive(Default)]
pub struct Program {
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    pub workgroup_size: [u32; 3],
    pub has_early_tests: bool,
    /// It has derivatives, or other operations on a quad.
    pub needs_quads: bool,
    /// It may write a buffer or an image.
    pub has_side_effects: bool,
    pub has_atomics: bool,
    /// It has subgroup operations, or reads a built-in that describes the subgroup.
    pub sees_subgroups: bool,
    /// For the caller to set: the driver is taken to preserve infinities and NaN.
    pub keeps_non_finite: bool,

    pub(super) module: u32,
    pub(super) types: Types,
    pub(super) steps: Vec<Step>,
    /// As each invocation starts: the constants, and the pointers to variables.
    pub(super) cells: Vec<Value>,
    /// The cells of the variables that each invocation has to start afresh.
    pub(super) globals: Vec<std::ops::Range<usize>>,
    pub(super) workgroup_cells: Vec<Value>,
    pub(super) workgroup_bytes: Memory,
    pub(super) resources: Vec<ResourceVariable>,
    /// Of the narrowest number, in bytes.
    pub(super) granule: u32,
    /// Some step waits for other invocations.
    pub(super) has_collectives: bool,
    /// An execution mode promises that invocations meet again.
    pub(super) reconverges: bool,
    /// Its atomics may order other accesses, by their own semantics or by a memory barrier's.
    pub(super) has_fences: bool,
}

impl Program {
    pub(super) fn site(&self, position: Position) -> Site {
        Site { module: self.module, position }
    }

    /// A scalar, a vector or a matrix.
    pub(super) fn is_numeric(&self, register: Register) -> bool {
        let shape = &self.types[register.of_type].shape;
        matches!(shape, Shape::Scalar | Shape::Vector { .. } | Shape::Matrix { .. })
    }
}

pub(super) struct ResourceVariable {
    pub pointer: Register,
    /// Set and binding; `None` for push constants.
    pub binding: Option<(u32, u32)>,
    pub is_array: bool,
    pub is_restricted: bool,
    pub marks: Marks,
}

/// The cells of one value.
#[derive(Clone, Copy, Debug)]
pub(super) struct Register {
    pub cell: u32,
    pub len: u32,
    pub of_type: TypeIndex,
    pub scalar: Scalar,
}

impl Register {
    #[inline]
    pub fn cells(self) -> std::ops::Range<usize> {
        self.cell as usize..(self.cell + self.len) as usize
    }
}

/// An index into the steps. Their order is that of structured control flow, and starts at the entry.
pub(super) type StepIndex = u32;

pub(super) struct Step {
    pub kind: Kind,
    pub position: Position,
    /// Of no cells if there is none.
    pub result: Register,
    pub operands: Box<[Register]>,
    pub modifiers: Modifiers,
    pub is_precise: bool,
    /// Its first operand has the decoration `NonUniform`.
    pub is_non_uniform: bool,
    /// Its memory operands make it visible to other invocations.
    pub is_coherent: bool,
    /// What its memory operands promise of the address, in bytes.
    pub alignment: u32,
}

impl Step {
    /// Copying a large value takes as long as many plain steps.
    #[inline]
    pub fn extra_cost(&self) -> u64 {
        let cells = match (&self.kind, &*self.operands) {
            (Kind::Move(moves), _) => moves.iter().map(|one| one.len).sum(),
            (Kind::Store, [_, value, ..]) | (Kind::Variable, [value, ..]) => value.len,
            _ => self.result.len,
        };
        u64::from(cells) / CELLS_IN_A_STEP
    }
}

pub(super) enum Kind {
    Move(Box<[Move]>),
    /// A scalar operand stands for each component.
    Componentwise(Operation),
    Geometric(GlslStd450Op),
    /// Of two matrices, or of vectors that stand for them. The result has this many rows.
    Product {
        rows: u32,
        terms: u32,
    },
    /// Its result is a struct of two vectors.
    TwoResults(Operation),
    Repack(Operation),
    IntegerDot(Op),
    AnyOrAll(Op),
    Select,
    ExtractDynamic,
    InsertDynamic,

    /// Starts the contents of a variable afresh. A second operand is its initialiser.
    Variable,
    AccessChain {
        has_element: bool,
    },
    Load,
    Store,
    ArrayLength {
        member: u32,
    },
    ComparePointers(Op),
    ToAddress,
    FromAddress,
    Atomic {
        op: Op,
        is_result_used: bool,
        reach: Reach,
    },

    SampledImage,
    Image(Box<ImageAccess>),

    MemoryBarrier(Fence),
    WorkgroupBarrier(Fence),
    SubgroupBarrier(Fence),
    /// The operands do not include the scope.
    Subgroup(Op, Option<GroupOperation>),
    Derivative(Op),

    /// With no operand there is one edge, and with a condition a true one and a false one.
    Branch(Box<[Edge]>),
    /// The default comes first, and then one edge for each literal.
    Switch(Box<[u64]>, Box<[Edge]>),
    EnterLoop,
    LeaveLoop {
        header: StepIndex,
        trips: TripHints,
    },
    Call(Edge),
    Return,
    Kill,
    Demote,
    IsHelper,
    Assume,
    Unreachable,
    NotModelled,
}

#[derive(Clone, Copy)]
pub(super) struct Move {
    pub to: u32,
    pub from: u32,
    pub len: u32,
}

pub(super) struct Edge {
    /// Of a block or a function.
    pub label: Id,
    pub target: StepIndex,
    /// To phis or parameters, all at once.
    pub moves: Vec<Move>,
    pub phis: Vec<Phi>,
}

/// Or a parameter.
pub(super) struct Phi {
    pub register: Register,
    pub position: Position,
    pub is_relaxed: bool,
}

#[derive(Clone, Copy)]
pub(super) struct TripHints {
    pub least: u32,
    pub most: u32,
    pub multiple: u32,
}

/// A memory scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    Invocation,
    Subgroup,
    Workgroup,
    Command,
}

#[derive(Clone, Copy)]
pub(super) struct Fence {
    /// Which of workgroup memory, buffers and images it covers.
    pub kinds: [bool; 3],
    pub reach: Reach,
}

pub(super) struct ImageAccess {
    pub op: Op,
    pub image: ImageType,
    pub offset: Option<Register>,
    pub lod: Option<Register>,
    pub sample: Option<Register>,
    /// To compare a depth with.
    pub reference: Option<Register>,
    /// The coordinates of the fragment, for an input attachment.
    pub origin: Option<Register>,
    /// The derivative that it takes implicitly, which a step before it has worked out.
    pub slope: Option<Register>,
}
