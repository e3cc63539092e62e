//! The buffers behind uniform, storage and push-constant blocks, and those that they point to.

use std::collections::BTreeMap;

use reducer_passes::ir::Id;
use reducer_passes::reflect::{Blocks, Field, Interface, Unsupported};
use reducer_passes::spirv::ExecutionModel;

use super::contents::{field_value, small_words, write_at};
use super::store::{Store, WORDS};
use crate::case::{Buffer, BufferId};

const SMALLEST_BUFFER: u64 = 4096;

/// Pointers further from a binding are null, so that the walk of a linked list ends.
const POINTER_DEPTH: u32 = 8;

/// A stage, with the types of its module.
pub struct Reader<'a> {
    pub interface: &'a Interface,
    pub types: Blocks<'a>,
    /// Its module has pointers to physical storage.
    pub has_addresses: bool,
}

/// A block as one of the stages declares it: the place of the stage, and the type.
pub type Declared = (usize, Id);

pub struct BlockFiller<'a> {
    readers: &'a [Reader<'a>],
    /// By the type that is pointed to, if known, and the distance from a binding.
    targets: BTreeMap<(Option<Declared>, u32), BufferId>,
    /// Some integer was taken for an address.
    pub has_guessed: bool,
}

impl<'a> BlockFiller<'a> {
    pub fn new(readers: &'a [Reader<'a>]) -> Self {
        Self { readers, targets: BTreeMap::new(), has_guessed: false }
    }

    pub fn add_buffer(
        &mut self,
        store: &mut Store<'_>,
        name: String,
        bytes: u64,
        blocks: &[Declared],
    ) -> Result<BufferId, Unsupported> {
        self.add_at_depth(store, name, bytes, blocks, 0)
    }

    pub fn add_push_constants(
        &mut self,
        store: &mut Store<'_>,
        bytes: u64,
    ) -> Result<BufferId, Unsupported> {
        let declared = |(place, reader): (usize, &Reader<'_>)| {
            Some((place, reader.interface.push_constants?.type_id))
        };
        let blocks: Vec<_> = self.readers.iter().enumerate().filter_map(declared).collect();

        let zeros = vec![0; store.reserve(bytes.div_ceil(4).saturating_mul(4))?];
        self.fill(store, "push_constants".into(), zeros, &blocks, 0)
    }

    fn add_at_depth(
        &mut self,
        store: &mut Store<'_>,
        name: String,
        bytes: u64,
        blocks: &[Declared],
        depth: u32,
    ) -> Result<BufferId, Unsupported> {
        let bytes = bytes.div_ceil(16).saturating_mul(16);
        let contents = if store.is_run {
            small_words(store.reserve(bytes.max(SMALLEST_BUFFER))?)
        } else {
            vec![0; store.reserve(bytes.max(16))?]
        };

        self.fill(store, name, contents, blocks, depth)
    }

    /// A compute shader gets the same words whatever its types, so that edits leave its input alone.
    fn fill(
        &mut self,
        store: &mut Store<'_>,
        name: String,
        mut contents: Vec<u8>,
        blocks: &[Declared],
        depth: u32,
    ) -> Result<BufferId, Unsupported> {
        let mut addresses = BTreeMap::new();
        let bytes = contents.len() as u64;

        for &(place, type_id) in blocks {
            let reader = &self.readers[place];
            let is_typed = reader.interface.stage != Some(ExecutionModel::GLCompute);
            if !store.is_run || !(is_typed || reader.has_addresses) {
                continue;
            }

            for (offset, field) in reader.types.fields(type_id, bytes) {
                let fits_address = offset % 8 == 0 && offset + 8 <= bytes;
                let pointee = match field {
                    Field::Pointer { pointee } if fits_address => Some((place, pointee)),
                    Field::Integer { bits: 64 } | Field::IntegerPair
                        if fits_address && reader.interface.computes_addresses =>
                    {
                        self.has_guessed = true;
                        None
                    }
                    _ if is_typed => {
                        write_at(&mut contents, offset, &field_value(offset, field));
                        continue;
                    }
                    _ => continue,
                };

                write_at(&mut contents, offset, &[0; 8]);
                if depth < POINTER_DEPTH {
                    addresses.insert(offset, self.target(store, pointee, depth + 1)?);
                }
            }
        }
        Ok(store.add(Buffer { addresses, ..Buffer::new(name, WORDS, contents) }))
    }

    fn target(
        &mut self,
        store: &mut Store<'_>,
        pointee: Option<Declared>,
        depth: u32,
    ) -> Result<BufferId, Unsupported> {
        if let Some(&known) = self.targets.get(&(pointee, depth)) {
            return Ok(known);
        }

        let bytes = pointee.map_or(0, |(place, type_id)| self.readers[place].types.size(type_id));
        let name = format!("memory_{}", self.targets.len());
        let id = self.add_at_depth(store, name, bytes, pointee.as_slice(), depth)?;
        self.targets.insert((pointee, depth), id);
        Ok(id)
    }
}
