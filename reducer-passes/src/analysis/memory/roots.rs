//! Which object each pointer points into, and what may write to each object.

use crate::analysis::cache::CacheKey;
use crate::analysis::snapshot::Snapshot;
use crate::collections::{Lists, Table};
use crate::ir::views::View;
use crate::ir::{Id, Instruction, Position, opcodes};

/// Through how many access chains and copies a path is followed.
const MAX_LINKS: usize = 8;

/// The way from an object to the part of it that a pointer points to.
pub struct AccessPath<'a> {
    pub root: Instruction<'a>,
    /// Outermost first. The first steps over whole objects, and is `None` where the pointer does
    /// not do that.
    pub indices: Vec<Option<Id>>,
}

struct PointerRoots {
    roots: Table<Position, Id>,
    writers: Lists<Position, Position>,
}

impl PointerRoots {
    fn new(snapshot: &Snapshot) -> Self {
        let mut roots = Table::filled(snapshot.instruction_count(), Id::NONE);
        let mut writers = Vec::new();

        for instruction in snapshot.instructions() {
            let root_of =
                |id| snapshot.position_of(id).map_or(Id::NONE, |position| roots[position]);
            if let Some(base) = base_pointer(instruction) {
                roots[instruction.position] = root_of(base);
                continue;
            }

            if !opcodes::is_pure(instruction.op) && !snapshot.is_global(instruction.position) {
                let written = instruction
                    .referenced_ids()
                    .map(root_of)
                    .filter(|&root| root != Id::NONE);
                let written = written.filter_map(|root| snapshot.position_of(root));
                writers.extend(written.map(|root| (root, instruction.position)));
            }
            if snapshot.yields_pointer(instruction) {
                roots[instruction.position] = instruction.id();
            }
        }

        Self { writers: Lists::new(roots.len(), writers.iter().copied()), roots }
    }
}

/// The operand that points into the same object as the result does.
fn base_pointer(instruction: Instruction<'_>) -> Option<Id> {
    match instruction.view() {
        View::OpAccessChain(chain) => Some(chain.base()),
        View::OpPtrAccessChain(chain) => Some(chain.base()),
        View::OpCopyObject(copy) => Some(copy.operand()),
        View::OpImageTexelPointer(texel) => Some(texel.image()),
        _ => None,
    }
}

impl Snapshot {
    /// Where a pointer comes from, past access chains and copies: a variable or parameter, or else
    /// the load, phi or cast that made it.
    pub fn root_of(&self, pointer: Id) -> Option<Instruction<'_>> {
        self.definition(self.pointer_roots().roots[self.position_of(pointer)?])
    }

    /// The stores, calls, atomics and unknown instructions that are handed a pointer into `root`.
    pub fn writers_of(&self, root: Instruction<'_>) -> &[Position] {
        self.pointer_roots().writers.of(root.position)
    }

    pub fn access_path(&self, pointer: Id) -> Option<AccessPath<'_>> {
        let root = self.root_of(pointer)?;
        let mut link = self.definition(pointer)?;
        let mut element = None;
        let mut innermost_first = Vec::new();

        for _ in 0..MAX_LINKS {
            if link.position == root.position {
                innermost_first.push(element);
                innermost_first.reverse();
                return Some(AccessPath { root, indices: innermost_first });
            }

            let base = match link.view() {
                View::OpAccessChain(chain) => {
                    innermost_first.extend(chain.indices().iter().rev().map(Some));
                    chain.base()
                }
                View::OpPtrAccessChain(chain) if chain.base() == root.id() => {
                    innermost_first.extend(chain.indices().iter().rev().map(Some));
                    element = Some(chain.element());
                    chain.base()
                }
                View::OpCopyObject(copy) => copy.operand(),
                _ => return None,
            };
            link = self.definition(base)?;
        }
        None
    }

    #[inline]
    fn pointer_roots(&self) -> &PointerRoots {
        self.cached(CacheKey::PointerRoots, PointerRoots::new)
    }
}
