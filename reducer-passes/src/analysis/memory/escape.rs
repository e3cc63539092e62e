//! What instructions do with pointers, and which objects can be reached behind our back.

use rspirv::spirv::{Decoration, GlslStd450Op, MemoryAccess, Op, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Snapshot;
use crate::ir::{ExtendedSet, Id, Instruction, OperandKind, Role, opcodes};

/// What an instruction does with the pointer in one of its words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PointerUse {
    Read,
    Write,
    /// May read, and may write.
    Update,
    /// The result points into the same object.
    Derive,
    Describe,
    /// Stored, cast, selected, returned, or handed to an instruction that is not understood.
    Escape,
}

impl PointerUse {
    pub fn reads(self) -> bool {
        matches!(self, Self::Read | Self::Update)
    }

    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::Update)
    }
}

pub(in crate::analysis) struct Escapes {
    /// Variables and parameters.
    escaped: FxHashSet<Id>,
    /// What is decorated `Volatile`, and the types that lead to such a member.
    volatile: FxHashSet<Id>,
}

impl Escapes {
    pub fn new(snapshot: &Snapshot) -> Self {
        Self { escaped: escaped_roots(snapshot), volatile: volatile_declarations(snapshot) }
    }
}

fn escaped_roots(snapshot: &Snapshot) -> FxHashSet<Id> {
    let parameters: Vec<Vec<Id>> = (snapshot.functions().iter())
        .map(|function| {
            let parameters = snapshot.parameters(function).filter(|_| !function.blocks.is_empty());
            parameters.map(|parameter| parameter.word(2)).collect()
        })
        .collect();
    let mut arguments: FxHashMap<Id, Vec<Id>> = FxHashMap::default();
    let mut pending = Vec::new();
    for user in snapshot.instructions().filter(|i| !snapshot.layout().is_global(i.position)) {
        for (word, id) in user.references() {
            let Some(root) = snapshot.root_of(id).map(|root| root.word(2)) else { continue };
            if user.op == Op::FunctionCall {
                let callee = snapshot.function_with_id(user.word(3));
                match callee.and_then(|callee| parameters[callee].get(word.checked_sub(4)?)) {
                    Some(&parameter) => arguments.entry(parameter).or_default().push(root),
                    None => pending.push(root),
                }
            } else if snapshot.pointer_use(user, word) == PointerUse::Escape
                || has_ordered_access(user)
            {
                pending.push(root);
            }
        }
    }
    let mut escaped = FxHashSet::default();
    while let Some(root) = pending.pop() {
        escaped.insert(root);
        pending.extend(arguments.remove(&root).into_iter().flatten());
    }
    escaped
}

fn volatile_declarations(snapshot: &Snapshot) -> FxHashSet<Id> {
    let mut volatile = FxHashSet::default();
    for declaration in snapshot.globals() {
        let is_volatile = match declaration.op {
            Op::MemberDecorate => declaration.word(3) == Decoration::Volatile as u32,
            op => {
                opcodes::is_type(op) && declaration.operands().any(|(_, id)| volatile.contains(&id))
            }
        };
        volatile.extend(is_volatile.then(|| declaration.word(1)));
    }
    volatile
}

/// Its memory operands ask for more than an alignment or a cache hint.
fn has_ordered_access(instruction: Instruction<'_>) -> bool {
    let harmless = (MemoryAccess::ALIGNED | MemoryAccess::NONTEMPORAL).bits();
    let mut masks = instruction.enumerants().filter(|&(kind, _)| kind == OperandKind::MemoryAccess);
    masks.any(|(_, mask)| mask & !harmless != 0)
}

impl Snapshot {
    pub fn pointer_use(&self, user: Instruction<'_>, word: usize) -> PointerUse {
        let has_output = || {
            let outputs = [GlslStd450Op::Modf as u32, GlslStd450Op::Frexp as u32];
            self.extended_set(user) == Some(ExtendedSet::Glsl) && outputs.contains(&user.word(4))
        };
        match (user.op, word) {
            _ if user.roles[word] != Role::Id => PointerUse::Escape,
            (Op::Load, 3) | (Op::CopyMemory, 2) => PointerUse::Read,
            (Op::Store | Op::CopyMemory, 1) => PointerUse::Write,
            (Op::FunctionCall | Op::LifetimeStart | Op::LifetimeStop, _) => PointerUse::Update,
            (Op::ExtInst, _) if has_output() => PointerUse::Update,
            (Op::ExtInst, 5) if self.extended_set(user) == Some(ExtendedSet::Glsl) => {
                PointerUse::Read
            }
            (Op::CopyObject, 3) => PointerUse::Derive,
            (op, 3) if opcodes::is_access_chain(op) || opcodes::is_pointer_access_chain(op) => {
                PointerUse::Derive
            }
            (Op::ArrayLength, _) => PointerUse::Describe,
            _ if self.is_descriptive(user) => PointerUse::Describe,
            _ => PointerUse::Escape,
        }
    }

    /// A function variable that is not volatile and whose pointer never escapes, not even in a
    /// callee. Every access to it can be seen.
    pub fn is_tracked(&self, variable: Instruction<'_>) -> bool {
        variable.op == Op::Variable
            && variable.word(3) == StorageClass::Function as u32
            && self.layout().block_of(variable.position).is_some()
            && !self.escapes().escaped.contains(&variable.word(2))
            && !self.is_volatile_object(variable)
    }

    fn is_volatile_object(&self, root: Instruction<'_>) -> bool {
        self.escapes().volatile.contains(&root.word(1))
            || self.is_decorated(root.word(2), Decoration::Volatile)
    }

    /// The pointers through which the instruction reads or writes.
    pub fn accesses<'a>(&'a self, user: Instruction<'a>) -> impl Iterator<Item = (Id, PointerUse)> {
        let pointers = user.operands().filter(|&(_, id)| self.storage_of(id).is_some());
        let uses = pointers.map(move |(word, id)| (id, self.pointer_use(user, word)));
        uses.filter(|(_, action)| action.reads() || action.writes())
    }

    /// The instruction touches memory in a way that may be neither dropped nor reordered.
    pub fn is_volatile(&self, instruction: Instruction<'_>) -> bool {
        let mut roots = self.accesses(instruction).filter_map(|(pointer, _)| self.root_of(pointer));
        has_ordered_access(instruction) || roots.any(|root| self.is_volatile_object(root))
    }

    /// The object that a pointer points into and the ids of its indices, outermost first. The first
    /// steps over whole objects, and is `None` where the pointer does not do that.
    pub fn access_path(&self, pointer: Id) -> Option<(Instruction<'_>, Vec<Option<Id>>)> {
        const MAX_LINKS: usize = 8;
        let root = self.root_of(pointer)?;
        let (mut link, mut element, mut reversed) = (self.definition(pointer)?, None, Vec::new());
        for _ in 0..MAX_LINKS {
            if link.position == root.position {
                return Some((root, reversed.into_iter().chain([element]).rev().collect()));
            }
            let mut indices = link.words_from(4);
            if opcodes::is_pointer_access_chain(link.op) && link.word(3) == root.word(2) {
                (element, indices) = (Some(link.word(4)), link.words_from(5));
            } else if !opcodes::is_access_chain(link.op) && link.op != Op::CopyObject {
                return None;
            }
            reversed.extend(indices.iter().rev().copied().map(Some));
            link = self.definition(link.word(3))?;
        }
        None
    }
}
