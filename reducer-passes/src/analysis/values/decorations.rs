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

    /// Another value can take the place of this one, and its users lose no decoration.
    pub fn is_replaceable(&self, id: Id) -> bool {
        self.decorations_for_users(id).next().is_none()
    }

    /// The users of `old` lose no decoration if they use `new` in its place.
    pub fn can_stand_for(&self, new: Id, old: Id) -> bool {
        self.decorations_for_users(old)
            .all(|decoration| self.is_decorated(new, decoration))
    }

    /// Those that say how the users of a value must treat it. The others say how it is computed, or
    /// only permit something.
    fn decorations_for_users(&self, id: Id) -> impl Iterator<Item = Decoration> {
        use Decoration::{Coherent, NonUniform, Volatile};

        self.decorations(id)
            .filter_map(OpDecorate::decoration)
            .filter(|decoration| matches!(decoration, NonUniform | Volatile | Coherent))
    }

    /// The type is the struct of a buffer or of an interface block.
    pub fn is_block(&self, id: Id) -> bool {
        self.is_decorated(id, Decoration::Block) || self.is_decorated(id, Decoration::BufferBlock)
    }

    pub fn member_decorations(&self, structure: Id) -> impl Iterator<Item = OpMemberDecorate<'_>> {
        self.mentions(structure).filter_map(OpMemberDecorate::of)
    }
}
