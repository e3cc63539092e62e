//! The capabilities, extensions and version that a module needs.
//!
//! The list errs on the side of needing too much. That is safe, since a need that the input already
//! fails to meet is never held against a candidate.

mod unlisted;
mod versions;

use rspirv::spirv::{Capability, Op};
use rustc_hash::FxHashSet;

use crate::analysis::Snapshot;
use crate::ir::{
    Needs, OperandKind, Position, Version, enumerant_needs, extended_needs, opcode_needs,
};
pub use versions::promoted_in;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Need {
    AnyCapability(Vec<u32>),
    AnyExtension(Vec<String>),
    Version(Version),
}

/// What a module declares, or would after some removal.
#[derive(Clone, Debug)]
pub struct Declared {
    /// With those that are implied.
    pub capabilities: FxHashSet<u32>,
    pub extensions: FxHashSet<String>,
    pub version: Version,
}

impl Declared {
    pub fn by(snapshot: &Snapshot) -> Self {
        let capabilities = snapshot.capabilities().clone();
        Self {
            capabilities,
            extensions: snapshot.extensions().collect(),
            version: snapshot.version(),
        }
    }

    pub fn meets(&self, need: &Need) -> bool {
        match need {
            Need::AnyCapability(any) => {
                any.iter().any(|capability| self.capabilities.contains(capability))
            }
            Need::AnyExtension(any) => any.iter().any(|name| {
                self.extensions.contains(name)
                    || promoted_in(name).is_some_and(|version| version <= self.version)
            }),
            Need::Version(version) => *version <= self.version,
        }
    }
}

/// Each need, with an instruction that has it.
#[derive(Default)]
pub struct Requirements {
    pub needs: Vec<(Need, Position)>,
    seen: FxHashSet<Need>,
}

impl Requirements {
    pub(in crate::analysis) fn new(snapshot: &Snapshot) -> Self {
        let mut all = Self::default();
        let (mut opcodes, mut enumerants) = (FxHashSet::default(), FxHashSet::default());
        let mut has_unknown_parts = false;
        for instruction in snapshot.instructions() {
            let (at, set) = (instruction.position, snapshot.extended_set(instruction));
            let number = if instruction.op == Op::ExtInst { instruction.word(4) } else { 0 };
            has_unknown_parts |= instruction.is_opaque();
            if opcodes.insert((instruction.op, number)) {
                all.add_listed(opcode_needs(instruction.op), at);
                set.inspect(|&set| all.add_listed(extended_needs(set, number), at));
            }
            if instruction.op == Op::SpecConstantOp {
                Op::from_u32(instruction.word(3))
                    .inspect(|&inner| all.add_listed(opcode_needs(inner), at));
            }
            for (kind, word) in
                instruction.enumerants().filter(|&enumerant| enumerants.insert(enumerant))
            {
                all.add(Need::Version(versions::of_enumerant(kind, word)), at);
                for needs in enumerant_needs(kind, word) {
                    match (needs, kind) {
                        (Some(needs), OperandKind::Capability) => all.add_listed(
                            Needs { extensions: needs.extensions, ..Needs::default() },
                            at,
                        ),
                        (Some(needs), _) => all.add_listed(needs, at),
                        (None, OperandKind::Capability) => {
                            all.add_input_extensions(snapshot, |_| true, at)
                        }
                        (None, kind) => has_unknown_parts |= kind != OperandKind::SourceLanguage,
                    }
                }
            }
            if let Some(version) = versions::of_instruction(snapshot, instruction) {
                all.add(Need::Version(version), at);
            }
        }
        unlisted::add(snapshot, has_unknown_parts, &mut all);
        all
    }

    /// Whether `reduced` meets every need that `current` meets.
    pub fn allow(&self, current: &Declared, reduced: &Declared) -> bool {
        self.needs.iter().all(|(need, _)| reduced.meets(need) || !current.meets(need))
    }

    fn add(&mut self, need: Need, at: Position) {
        if self.seen.insert(need.clone()) {
            self.needs.push((need, at));
        }
    }

    fn add_listed(&mut self, needs: Needs, at: Position) {
        if !needs.capabilities.is_empty() {
            self.add(
                Need::AnyCapability(
                    needs.capabilities.iter().map(|&capability| capability as u32).collect(),
                ),
                at,
            );
        }
        // A capability that an extension brings needs that extension itself.
        let is_core = |&capability: &Capability| (capability as u32) < 4096;
        if !needs.extensions.is_empty() && needs.capabilities.iter().all(is_core) {
            self.add(
                Need::AnyExtension(needs.extensions.iter().map(|&name| name.into()).collect()),
                at,
            );
        }
    }

    fn add_input_extensions(
        &mut self,
        snapshot: &Snapshot,
        wanted: impl Fn(&str) -> bool,
        at: Position,
    ) {
        for name in snapshot.context().extensions_in_input.iter().filter(|name| wanted(name)) {
            self.add(Need::AnyExtension(vec![name.clone()]), at);
        }
    }
}
