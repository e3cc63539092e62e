//! Whether instructions refer only to what they may.

use rspirv::spirv::Op;

use crate::analysis::Snapshot;
use crate::ir::{Instruction, Position, Role, opcodes};

impl Snapshot {
    /// Whether the validator lets this word of `user` name `definition`. A phi's use sits at the end
    /// of its predecessor, and unreachable code need only come after what it uses.
    pub fn may_use(&self, user: Instruction<'_>, word: usize, definition: Position) -> bool {
        let layout = self.layout();
        if layout.is_global(definition) || self.at(definition).op == Op::Function {
            return true;
        }
        let Some(block) = layout.block_of(user.position) else { return true };
        let is_reachable = |block| self.dominators().is_reachable(block);
        if layout.function_of(definition) != layout.function_of(user.position) {
            false
        } else if self.at(definition).op == Op::Label {
            true
        } else if user.op == Op::Phi {
            let from =
                self.target_from(block, user.word(word + 1)).filter(|&from| is_reachable(from));
            from.is_none_or(|from| {
                self.strictly_dominates(definition, self.blocks()[from].terminator)
            })
        } else if is_reachable(block) {
            definition < user.position && self.strictly_dominates(definition, user.position)
        } else {
            definition < user.position
        }
    }

    /// Some id in the instruction is not defined, or not available there.
    pub fn has_bad_reference(&self, user: Instruction<'_>) -> bool {
        let mut ids = user.references().filter(|&(word, _)| user.roles[word] != Role::Unknown);
        ids.any(|(word, id)| {
            self.position_of(id).is_none_or(|definition| !self.may_use(user, word, definition))
        })
    }

    /// The later declarations that a declaration uses.
    pub fn forward_references(&self, user: Instruction<'_>) -> impl Iterator<Item = Position> {
        let is_declaration =
            self.layout().is_global(user.position) && user.result().is_some() && !user.is_opaque();
        let definitions = user.references().filter_map(|(_, id)| self.position_of(id));
        definitions.filter(move |&position| {
            is_declaration && position >= user.position && self.layout().is_global(position)
        })
    }

    /// A phi has exactly one input for each predecessor of its block.
    pub fn phi_fits_block(&self, phi: Instruction<'_>) -> bool {
        let Some(block) = self.layout().block_of(phi.position) else { return false };
        let mut sources: Vec<_> =
            phi.phi_inputs().map(|(_, label)| self.target_from(block, label)).collect();
        sources.sort_unstable();
        sources.into_iter().eq(self.cfg().predecessors(block).iter().copied().map(Some))
    }

    /// Repair would change this instruction even if no edit were made.
    pub(in crate::analysis) fn looks_broken(&self, instruction: Instruction<'_>) -> bool {
        self.has_bad_reference(instruction)
            || self.forward_references(instruction).next().is_some()
            || instruction.op == Op::Phi && !self.phi_fits_block(instruction)
            || instruction.op == Op::EntryPoint && !self.interface_is_complete(instruction)
            || opcodes::is_execution_mode(instruction.op)
                && !self.is_entry_point(instruction.word(1))
    }
}
