//! Whether instructions refer only to what is available where they stand.

use rspirv::spirv::Op;

use crate::analysis::layout::BlockIndex;
use crate::analysis::snapshot::Snapshot;
use crate::ir::views::OpPhi;
use crate::ir::{Instruction, Position, Role, WordIndex};

impl Snapshot {
    /// Whether the validator lets this word of `user` name `definition`. A phi's use sits at the
    /// end of its predecessor, and unreachable code need only come after what it uses.
    pub fn may_use(&self, user: Instruction<'_>, word: WordIndex, definition: Position) -> bool {
        if self.is_global(definition) || self.op_at(definition) == Op::Function {
            return true;
        }
        let Some(block) = self.block_of(user.position) else { return true };
        if self.function_of(definition) != self.function_of(user.position) {
            return false;
        }
        if self.op_at(definition) == Op::Label {
            return true;
        }

        if let Some(phi) = OpPhi::of(user) {
            let parent = self.target_from(block, phi.parent_of(word));
            return parent.is_none_or(|parent| self.is_available_at_end(definition, parent));
        }
        definition < user.position
            && (self.strictly_dominates(definition, user.position) || !self.is_reachable(block))
    }

    /// A phi may take this value from this block.
    pub fn is_available_at_end(&self, definition: Position, block: BlockIndex) -> bool {
        self.strictly_dominates(definition, self.block(block).terminator)
            || !self.is_reachable(block)
    }

    /// Some id in the instruction is not defined, or not available there.
    pub fn has_bad_reference(&self, user: Instruction<'_>) -> bool {
        user.references().any(|(word, id)| {
            let is_good = self
                .position_of(id)
                .is_some_and(|definition| self.may_use(user, word, definition));
            !is_good && user.role(word) != Role::Unknown
        })
    }

    /// The later declarations that a declaration uses.
    pub fn forward_references(&self, user: Instruction<'_>) -> impl Iterator<Item = Position> {
        let is_declaration =
            self.is_global(user.position) && user.result().is_some() && !user.is_opaque();

        user.referenced_ids()
            .take_while(move |_| is_declaration)
            .filter_map(|id| self.position_of(id))
            .filter(move |&position| position >= user.position && self.is_global(position))
    }

    /// A phi has exactly one input for each predecessor of its block.
    pub fn phi_fits_block(&self, phi: OpPhi<'_>) -> bool {
        let Some(block) = self.block_of(phi.position) else { return false };

        let parents = phi.inputs().map(|input| self.target_from(block, input.parent));
        let Some(mut parents) = parents.collect::<Option<Vec<_>>>() else { return false };
        parents.sort_unstable();

        parents == self.cfg().predecessors(block)
    }
}
