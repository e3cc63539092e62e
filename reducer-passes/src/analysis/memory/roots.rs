//! Which object each pointer points into, and which each image comes from.

use rspirv::spirv::StorageClass;

use crate::analysis::cache::CacheKey;
use crate::analysis::snapshot::Snapshot;
use crate::collections::Table;
use crate::ir::views::{OpLoad, View};
use crate::ir::{Id, Instruction, Position};
use crate::semantics::{Behaviour, OperandUse};

/// Through how many access chains and copies a path is followed.
const MAX_LINKS: usize = 8;

/// The way from an object to the part of it that a pointer points to.
pub struct AccessPath<'a> {
    pub root: Instruction<'a>,
    /// Outermost first. The first steps over whole objects, and is `None` where the pointer does
    /// not do that.
    pub indices: Vec<Option<Id>>,
}

/// By the position of each pointer, the id of its root.
fn find_roots(snapshot: &Snapshot) -> Table<Position, Id> {
    let mut roots = Table::filled(snapshot.instruction_count(), Id::NONE);

    for pointer in snapshot.instructions().filter(|&value| snapshot.yields_pointer(value)) {
        let behaviour = Behaviour::of(snapshot, pointer);
        let base = pointer
            .operands()
            .find(|&(word, _)| behaviour.use_of(pointer, word) == OperandUse::Derive);

        roots[pointer.position] = match base {
            Some((_, base)) => snapshot.position_of(base).map_or(Id::NONE, |base| roots[base]),
            None => pointer.id(),
        };
    }
    roots
}

impl Snapshot {
    /// Where a pointer comes from, past access chains and copies: a variable or parameter, or else
    /// the load, phi or cast that made it.
    pub fn root_of(&self, pointer: Id) -> Option<Instruction<'_>> {
        let roots = self.cached(CacheKey::PointerRoots, find_roots);
        self.definition(roots[self.position_of(pointer)?])
    }

    /// The root of the descriptor that an image was loaded from, or else the image's definition.
    pub fn root_of_image(&self, image: Id) -> Option<Instruction<'_>> {
        match self.defined_by::<OpLoad>(image) {
            Some(load) if self.points_to_descriptor(load.pointer()) => self.root_of(load.pointer()),
            _ => self.definition(image),
        }
    }

    /// It points to the images, samplers or the like that the application has bound.
    pub fn points_to_descriptor(&self, pointer: Id) -> bool {
        self.storage_of(pointer) == Some(StorageClass::UniformConstant)
            && self
                .pointee_of(pointer)
                .is_some_and(|contents| self.type_properties(contents).has_handle)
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
}
