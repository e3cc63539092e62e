//! Where the functions and blocks of a module are.

use std::num::NonZeroU32;

use rspirv::spirv::Op;

use crate::collections::{Idx, Span, Table, index_type};
use crate::ir::{Id, Instruction, Module, Position, opcodes};

index_type! {
    /// Blocks are numbered through the whole module, in the order in which they appear.
    pub struct BlockIndex;
}

index_type! {
    /// Functions are numbered in the order in which they appear.
    pub struct FunctionIndex;
}

#[derive(Clone, Debug)]
pub struct Function {
    pub id: Id,
    /// From `OpFunction` through `OpFunctionEnd`.
    pub span: Span<Position>,
    pub blocks: Span<BlockIndex>,
}

impl Function {
    /// `None` for a declaration.
    pub fn entry_block(&self) -> Option<BlockIndex> {
        self.blocks.first()
    }

    pub fn has_body(&self) -> bool {
        !self.blocks.is_empty()
    }
}

#[derive(Clone, Debug)]
pub struct Block {
    pub label: Id,
    pub function: FunctionIndex,
    /// From `OpLabel` up to the next block.
    pub span: Span<Position>,
    pub merge: Option<Position>,
    /// The last instruction but for line information, whatever it is in an invalid module.
    pub terminator: Position,
}

impl Block {
    /// The position of its `OpLabel`.
    pub fn start(&self) -> Position {
        self.span.start
    }

    /// What lies between the label and the merge instruction or terminator.
    pub fn body(&self) -> Span<Position> {
        let start = self.start() + 1;
        Span::new(start, self.tail().max(start))
    }

    /// The merge instruction, or else the terminator.
    pub fn tail(&self) -> Position {
        self.merge.unwrap_or(self.terminator)
    }

    fn append(&mut self, op: Op, position: Position) {
        self.span.end = position + 1;

        if opcodes::is_merge(op) {
            self.merge = Some(position);
        } else if !opcodes::is_line(op) {
            self.terminator = position;
        }
    }
}

/// The function and block that hold an instruction. Each is one more than its index, which keeps
/// the entry small.
#[derive(Clone, Copy, Debug, Default)]
struct Owners {
    function: Option<NonZeroU32>,
    block: Option<NonZeroU32>,
}

fn pack(index: impl Idx) -> Option<NonZeroU32> {
    NonZeroU32::new(index.index() as u32 + 1)
}

#[inline]
fn unpack<I: Idx>(packed: Option<NonZeroU32>) -> Option<I> {
    packed.map(|number| I::new(number.get() as usize - 1))
}

#[derive(Clone, Debug, Default)]
pub(super) struct Layout {
    pub functions: Table<FunctionIndex, Function>,
    pub blocks: Table<BlockIndex, Block>,
    owners: Table<Position, Owners>,
}

impl Layout {
    pub fn new(module: &Module) -> Self {
        let mut layout =
            Self { owners: Table::with_capacity(module.instruction_count()), ..Self::default() };
        let mut owners = Owners::default();

        for position in module.positions() {
            let op = module.op_at(position);
            match (op, unpack(owners.function)) {
                (Op::Function, _) => {
                    let function = layout.open_function(module.at(position));
                    owners = Owners { function: pack(function), block: None };
                }
                (Op::Label, Some(function)) => {
                    owners.block = pack(layout.open_block(module.at(position), function));
                }
                (Op::FunctionEnd, _) => owners.block = None,
                _ => {}
            }

            layout.owners.push(owners);
            if let Some(function) = unpack(owners.function) {
                layout.functions[function].span.end = position + 1;
            }
            if let Some(block) = unpack(owners.block) {
                layout.blocks[block].append(op, position);
            }

            if op == Op::FunctionEnd {
                owners.function = None;
            }
        }

        layout
    }

    #[inline]
    pub fn function_of(&self, position: Position) -> Option<FunctionIndex> {
        unpack(self.owners[position].function)
    }

    #[inline]
    pub fn block_of(&self, position: Position) -> Option<BlockIndex> {
        unpack(self.owners[position].block)
    }

    fn open_function(&mut self, start: Instruction<'_>) -> FunctionIndex {
        self.functions.push(Function {
            id: start.id(),
            span: Span::single(start.position),
            blocks: Span::with_len(self.blocks.next_index(), 0),
        })
    }

    fn open_block(&mut self, label: Instruction<'_>, function: FunctionIndex) -> BlockIndex {
        let block = self.blocks.push(Block {
            label: label.id(),
            function,
            span: Span::single(label.position),
            merge: None,
            terminator: label.position,
        });
        self.functions[function].blocks.end = block + 1;
        block
    }
}
