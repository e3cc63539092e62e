//! Where the functions and blocks of a module are.

use std::ops::Range;

use rspirv::spirv::Op;

use crate::ir::{Id, Module, Position, opcodes};

/// Blocks are numbered through the whole module, in the order in which they appear.
pub type BlockIndex = usize;
pub type FunctionIndex = usize;

#[derive(Clone, Debug)]
pub struct Function {
    pub id: Id,
    /// From `OpFunction` through `OpFunctionEnd`.
    pub span: Range<Position>,
    /// The first is the entry block. A declaration has none.
    pub blocks: Range<BlockIndex>,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub label: Id,
    pub function: FunctionIndex,
    /// From `OpLabel` up to the next block.
    pub span: Range<Position>,
    pub merge: Option<Position>,
    /// The last instruction but for line information, whatever it is in an invalid module.
    pub terminator: Position,
}

impl Block {
    /// What lies between the label and the merge instruction or terminator.
    pub fn body(&self) -> Range<Position> {
        self.span.start + 1..self.tail().max(self.span.start + 1)
    }

    /// The merge instruction, or else the terminator.
    pub fn tail(&self) -> Position {
        self.merge.unwrap_or(self.terminator)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub functions: Vec<Function>,
    pub blocks: Vec<Block>,
    /// For each position, one more than its function and its block, or zero.
    places: Vec<(u32, u32)>,
}

impl Layout {
    pub(in crate::analysis) fn new(module: &Module) -> Self {
        let (mut functions, mut blocks) = (Vec::<Function>::new(), Vec::<Block>::new());
        let mut places = Vec::with_capacity(module.instruction_count());
        let (mut function, mut block) = (0, 0);
        for instruction in module.instructions() {
            let position = instruction.position;
            let span = position..position;
            match instruction.op {
                Op::Function => {
                    let (id, blocks) = (instruction.word(2), blocks.len()..blocks.len());
                    functions.push(Function { id, span, blocks });
                    (function, block) = (functions.len(), 0);
                }
                Op::Label if function != 0 => {
                    let (label, terminator) = (instruction.word(1), position);
                    blocks.push(Block {
                        label,
                        function: function - 1,
                        span,
                        merge: None,
                        terminator,
                    });
                    block = blocks.len();
                    functions[function - 1].blocks.end = block;
                }
                Op::FunctionEnd => block = 0,
                _ => {}
            }
            places.push((function as u32, block as u32));
            if function != 0 {
                functions[function - 1].span.end = position + 1;
            }
            if block != 0 {
                let block = &mut blocks[block - 1];
                block.span.end = position + 1;
                if opcodes::is_merge(instruction.op) {
                    block.merge = Some(position);
                } else if !opcodes::is_line(instruction.op) {
                    block.terminator = position;
                }
            }
            if instruction.op == Op::FunctionEnd {
                function = 0;
            }
        }
        Self { functions, blocks, places }
    }

    #[inline]
    pub fn function_of(&self, position: Position) -> Option<FunctionIndex> {
        (self.places[position].0 as usize).checked_sub(1)
    }

    #[inline]
    pub fn block_of(&self, position: Position) -> Option<BlockIndex> {
        (self.places[position].1 as usize).checked_sub(1)
    }

    #[inline]
    pub fn is_global(&self, position: Position) -> bool {
        self.places[position].0 == 0
    }

    /// The end of the section that holds types, constants and global variables.
    pub fn end_of_globals(&self) -> Position {
        self.functions.first().map_or(self.places.len(), |function| function.span.start)
    }
}
