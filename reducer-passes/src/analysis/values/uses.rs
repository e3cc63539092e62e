//! Def-use, with names and decorations kept apart since they keep nothing alive.

use rspirv::spirv::{Decoration, Op};

use crate::analysis::{Lists, Snapshot};
use crate::ir::{Id, Instruction, Module, opcodes};

type Site = (u32, u16);

pub(in crate::analysis) struct Uses {
    users: Lists<Site>,
    mentions: Lists<Site>,
}

impl Uses {
    pub fn new(module: &Module) -> Self {
        let (mut users, mut mentions) = (Vec::new(), Vec::new());
        for instruction in module.instructions() {
            for (index, id) in instruction.references() {
                if let Some(definition) = module.position_of(id) {
                    let list =
                        if instruction.only_mentions(index) { &mut mentions } else { &mut users };
                    list.push((definition as u32, (instruction.position as u32, index as u16)));
                }
            }
        }
        let by_definition = |pairs: Vec<(u32, Site)>| {
            let pairs = pairs.iter().map(|&(definition, site)| (definition as usize, site));
            Lists::new(module.instruction_count(), pairs)
        };
        Self { users: by_definition(users), mentions: by_definition(mentions) }
    }
}

impl Instruction<'_> {
    /// The id at this word index is named, decorated or listed here, and not used.
    pub fn only_mentions(self, index: usize) -> bool {
        match self.op {
            Op::EntryPoint => index > 2,
            Op::GroupDecorate | Op::GroupMemberDecorate => index > 1,
            Op::TypeForwardPointer => true,
            op => index == 1 && opcodes::is_attachment(op),
        }
    }
}

impl Snapshot {
    /// Each instruction that uses `id`, with the word index, in the order of the module.
    pub fn users(&self, id: Id) -> impl ExactSizeIterator<Item = (Instruction<'_>, usize)> {
        self.sites(&self.uses().users, id)
    }

    /// The one instruction that uses `id`, once or twice.
    pub fn only_user(&self, id: Id) -> Option<Instruction<'_>> {
        let mut users = self.users(id).map(|(user, _)| user);
        users
            .next()
            .filter(|first| users.len() <= 1 && users.all(|user| user.position == first.position))
    }

    pub fn is_used(&self, id: Id) -> bool {
        self.users(id).len() > 0
    }

    /// The names, decorations, execution modes and interface lists in which `id` appears.
    pub fn mentions(&self, id: Id) -> impl ExactSizeIterator<Item = (Instruction<'_>, usize)> {
        self.sites(&self.uses().mentions, id)
    }

    /// The decorations of `id` as a whole, including those that it gets from a group.
    pub fn decorations(&self, id: Id) -> impl Iterator<Item = Instruction<'_>> {
        let groups = self.mentions(id).filter(|(mention, _)| mention.op == Op::GroupDecorate);
        let shared = groups.flat_map(|(group, _)| self.mentions(group.word(1)));
        let all = self.mentions(id).chain(shared).map(|(mention, _)| mention);
        all.filter(|mention| opcodes::is_id_decoration(mention.op))
    }

    /// The decoration's first operand, or 0 if it has none; `None` if `id` is not so decorated.
    pub fn decoration(&self, id: Id, decoration: Decoration) -> Option<u32> {
        self.decorations(id)
            .find(|found| found.word(2) == decoration as u32)
            .map(|found| found.word(3))
    }

    pub fn is_decorated(&self, id: Id, decoration: Decoration) -> bool {
        self.decoration(id, decoration).is_some()
    }

    /// The type is the struct of a buffer or of an interface block.
    pub fn is_block(&self, id: Id) -> bool {
        self.is_decorated(id, Decoration::Block) || self.is_decorated(id, Decoration::BufferBlock)
    }

    /// The decorations of a struct's members: the member is word 2, the decoration word 3.
    pub fn member_decorations(&self, structure: Id) -> impl Iterator<Item = Instruction<'_>> {
        let mentions = self.mentions(structure).map(|(mention, _)| mention);
        mentions.filter(|mention| opcodes::is_member_decoration(mention.op))
    }

    fn sites<'a>(
        &'a self,
        lists: &'a Lists<Site>,
        id: Id,
    ) -> impl ExactSizeIterator<Item = (Instruction<'a>, usize)> {
        let sites = self.position_of(id).map_or(&[][..], |definition| lists.of(definition));
        sites.iter().map(|&(position, index)| (self.at(position as usize), index as usize))
    }
}
