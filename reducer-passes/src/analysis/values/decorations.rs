//! The decorations of an id, and of the members of a struct.

use rspirv::spirv::Decoration;

use crate::analysis::snapshot::Snapshot;
use crate::ir::Id;
use crate::ir::views::{OpDecorate, OpGroupDecorate, OpMemberDecorate};

impl Snapshot {
    /// The decorations of `id` as a whole, including those that it gets from a group.
    pub fn decorations(&self, id: Id) -> impl Iterator<Item = OpDecorate<'_>> {
        let groups = self.mentions(id).filter_map(OpGroupDecorate::of);
        let shared = groups.flat_map(|applied| self.mentions(applied.group()));

        self.mentions(id).chain(shared).filter_map(OpDecorate::of)
    }

    /// The decoration's first parameter, or 0 if it has none; `None` if `id` is not so decorated.
    pub fn decoration(&self, id: Id, wanted: Decoration) -> Option<u32> {
        let found = self.decorations(id).find(|found| found.decoration() == Some(wanted))?;
        Some(found.value())
    }

    pub fn is_decorated(&self, id: Id, wanted: Decoration) -> bool {
        self.decoration(id, wanted).is_some()
    }

    /// The type is the struct of a buffer or of an interface block.
    pub fn is_block(&self, id: Id) -> bool {
        self.is_decorated(id, Decoration::Block) || self.is_decorated(id, Decoration::BufferBlock)
    }

    pub fn member_decorations(&self, structure: Id) -> impl Iterator<Item = OpMemberDecorate<'_>> {
        self.mentions(structure).filter_map(OpMemberDecorate::of)
    }
}
