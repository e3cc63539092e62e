//! The buffers that a `[test]` section makes by naming them. Each grows to hold all that is put in it.

use std::collections::BTreeMap;
use std::sync::Arc;

use ash::vk;

use crate::case::data::Layout;
use crate::case::{
    Binding, BindingPoint, BoundDescriptor, Buffer, BufferId, Case, DataType, Element,
};
use crate::formats::script::MAX_DATA_BYTES;
use crate::formats::vkrunner::dialect::Dialect;
use crate::formats::vkrunner::names::{BYTE, UINT};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    Storage(BindingPoint),
    Uniform(BindingPoint),
    PushConstants,
}

pub struct Buffers {
    dialect: Dialect,
    bindings: BTreeMap<BindingPoint, (vk::DescriptorType, BufferId)>,
    push_constants: Option<BufferId>,
    drafts: BTreeMap<BufferId, Draft>,
    /// What is left of the limit.
    spare_bytes: u64,
}

#[derive(Default)]
struct Draft {
    /// The first that a command names.
    data_type: Option<DataType>,
    /// By a size command: bytes for VkRunner, and elements for Amber.
    declared: u64,
    size: u64,
    initial_writes: Vec<(u64, Vec<u8>)>,
}

impl Buffers {
    pub fn new(dialect: Dialect, bytes_in_use: u64) -> Self {
        Self {
            dialect,
            bindings: BTreeMap::new(),
            push_constants: None,
            drafts: BTreeMap::new(),
            spare_bytes: MAX_DATA_BYTES.saturating_sub(bytes_in_use),
        }
    }

    pub fn get_or_add(&mut self, slot: Slot, case: &mut Case) -> Result<BufferId, String> {
        let mut add = |name| {
            case.add_buffer(Buffer::new(name, Element::Data(DataType::vector(BYTE, 1)), vec![]))
        };
        let (point, kind, name) = match slot {
            Slot::Storage(point) => (point, vk::DescriptorType::STORAGE_BUFFER, "ssbo"),
            Slot::Uniform(point) => (point, vk::DescriptorType::UNIFORM_BUFFER, "ubo"),
            Slot::PushConstants => {
                return Ok(*self
                    .push_constants
                    .get_or_insert_with(|| add("push_constants".into())));
            }
        };

        let BindingPoint { set, binding } = point;
        let new = || (kind, add(format!("{name}_{set}_{binding}")));
        let &mut (first_kind, id) = self.bindings.entry(point).or_insert_with(new);

        // Amber keeps the first kind.
        if first_kind != kind && self.dialect == Dialect::VkRunner {
            return Err(format!("binding {set}:{binding} is both a ubo and an ssbo"));
        }
        Ok(id)
    }

    pub fn at(&self, point: BindingPoint) -> Result<BufferId, String> {
        let missing =
            || format!("no earlier command makes a buffer at {}:{}", point.set, point.binding);
        self.bindings.get(&point).map(|&(_, id)| id).ok_or_else(missing)
    }

    pub fn declare_size(&mut self, id: BufferId, size: u32) -> Result<(), String> {
        self.drafts.entry(id).or_default().declared = size.into();
        self.grow(id, 0)
    }

    /// Notes that a command reads the buffer, or writes it up to `end`, as this type.
    pub fn touch(&mut self, id: BufferId, data_type: DataType, end: u64) -> Result<(), String> {
        self.drafts.entry(id).or_default().data_type.get_or_insert(data_type);
        self.grow(id, end)
    }

    /// The buffer has been grown to hold them.
    pub fn write_initially(&mut self, id: BufferId, offset: u64, bytes: Vec<u8>) {
        self.drafts.entry(id).or_default().initial_writes.push((offset, bytes));
    }

    /// Gives the buffers their contents, and binds all of them to every pipeline.
    pub fn finish(self, case: &mut Case) {
        for (id, draft) in self.drafts {
            let Some(buffer) = case.buffers.get_mut(&id).map(Arc::make_mut) else { continue };
            let unit = if Some(id) == self.push_constants { 4 } else { 1 };

            let mut contents = vec![0; draft.size.next_multiple_of(unit) as usize];
            for (offset, bytes) in &draft.initial_writes {
                contents[*offset as usize..][..bytes.len()].copy_from_slice(bytes);
            }

            // Later commands may use other types, and put values where the first has padding.
            let scalars = [draft.data_type.map_or(UINT, |first| first.scalar), UINT];
            let scalar =
                scalars.into_iter().find(|scalar| contents.len().is_multiple_of(scalar.size()));
            buffer.element = Element::Data(DataType::vector(scalar.unwrap_or(BYTE), 1));
            buffer.contents = Arc::new(contents);
        }

        let binding = |&(kind, buffer): &(vk::DescriptorType, BufferId)| {
            let descriptor = BoundDescriptor { buffer: Some(buffer), ..BoundDescriptor::default() };
            Binding { kind, descriptors: vec![descriptor] }
        };
        for pipeline in case.pipelines.values_mut().map(Arc::make_mut) {
            pipeline.bindings =
                self.bindings.iter().map(|(&point, bound)| (point, binding(bound))).collect();
            pipeline.push_constants = self.push_constants;
        }
    }

    fn grow(&mut self, id: BufferId, end: u64) -> Result<(), String> {
        let draft = self.drafts.entry(id).or_default();
        let unit = match (self.dialect, draft.data_type) {
            (Dialect::VkScript, Some(data_type)) => Layout::of_data(data_type).stride as u64,
            _ => 1,
        };

        let size = draft.size.max(end).max(draft.declared * unit);
        let spare = self.spare_bytes.checked_sub(size - draft.size);
        self.spare_bytes = spare.ok_or("the script's data is larger than the limit of 1 GiB")?;
        draft.size = size;
        Ok(())
    }
}
