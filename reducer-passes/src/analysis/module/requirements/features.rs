//! Guesses, from the broad kinds of things in a module, at the capabilities that the specification
//! asks for only in prose.

use std::sync::LazyLock;

use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, MemoryModel, Op, StorageClass,
};
use rustc_hash::FxHashSet;

use crate::analysis::snapshot::Snapshot;
use crate::ir::views::{AnyArrayType, InstructionView, OpTypePointer, View};
use crate::ir::{Instruction, OperandKind, enumerant_needs, opcode_capabilities, opcodes};

/// Enumerants from here on came with extensions.
const FIRST_VENDOR_VALUE: u32 = 4096;

/// The capabilities that the grammar ties to some opcode or enumerant.
static LISTED: LazyLock<FxHashSet<Capability>> = LazyLock::new(|| {
    let kinds = [
        OperandKind::BuiltIn,
        OperandKind::Decoration,
        OperandKind::ExecutionMode,
        OperandKind::ExecutionModel,
        OperandKind::GroupOperation,
        OperandKind::ImageFormat,
        OperandKind::StorageClass,
    ];
    let mut listed: FxHashSet<Capability> = opcode_capabilities().collect();

    for kind in kinds {
        for value in (0..64).chain(FIRST_VENDOR_VALUE..7000) {
            for needs in enumerant_needs(kind, value).flatten() {
                listed.extend(needs.capabilities.iter());
            }
        }
    }
    listed
});

pub(super) fn is_core(capability: Capability) -> bool {
    (capability as u32) < FIRST_VENDOR_VALUE
}

#[derive(Default)]
pub(super) struct UsedFeatures {
    pub unknown_parts: bool,
    vendor_opcodes: bool,
    atomics: bool,
    wide_integers: bool,
    scopes: bool,
    images: bool,
    image_reads: bool,
    image_writes: bool,
    narrow_types: bool,
    unusual_types: bool,
    descriptor_arrays: bool,
    dynamic_indices: bool,
    non_uniform: bool,
    workgroup_memory: bool,
    variable_pointers: bool,
    point_size: bool,
    layers: bool,
    vulkan_memory_model: bool,
    buffer_addresses: bool,
}

impl UsedFeatures {
    pub fn note(&mut self, snapshot: &Snapshot, instruction: Instruction<'_>) {
        self.unknown_parts |= instruction.is_opaque();

        match instruction.view() {
            View::OpMemoryModel(model) => {
                self.vulkan_memory_model |= model.memory_model() == Some(MemoryModel::Vulkan);
                self.buffer_addresses |=
                    model.addressing_model() == Some(AddressingModel::PhysicalStorageBuffer64);
            }
            View::OpDecorate(found) => {
                self.non_uniform |= found.decoration() == Some(Decoration::NonUniform)
            }
            View::OpTypeInt(_) | View::OpTypeFloat(_) => match snapshot.scalar(instruction.id()) {
                Some(scalar) => {
                    self.narrow_types |= scalar.width < 32;
                    self.wide_integers |= scalar.is_integer() && scalar.width == 64;
                }
                None => self.unusual_types = true,
            },
            View::OpTypeVector(vector) => self.unusual_types |= vector.count() > 4,
            View::OpTypePointer(pointer) => self.note_pointer_type(snapshot, pointer),
            View::OpAccessChain(chain) => {
                let first_index = chain.indices().first().and_then(|index| snapshot.number(index));
                self.dynamic_indices |= first_index.is_none();
            }
            _ => self.note_opcode(snapshot, instruction),
        }

        for (kind, word) in instruction.enumerants() {
            self.note_enumerant(kind, word);
        }
    }

    pub fn has_any_unusual(&self) -> bool {
        self.vendor_opcodes
            || self.atomics
            || self.images
            || self.narrow_types
            || self.unusual_types
    }

    pub fn may_need(&self, capability: u32) -> bool {
        use Capability::*;

        if self.unknown_parts {
            return true;
        }
        let Some(capability) = Capability::from_u32(capability) else {
            return self.has_any_unusual();
        };

        match capability {
            StorageImageReadWithoutFormat => self.image_reads,
            StorageImageWriteWithoutFormat => self.image_writes,
            ImageBasic | ImageReadWrite | ImageMipmap | Int64ImageEXT => self.images,
            Int64Atomics => self.atomics && self.wide_integers,
            VariablePointers | VariablePointersStorageBuffer => self.variable_pointers,
            TessellationPointSize | GeometryPointSize => self.point_size,
            Geometry
            | MultiViewport
            | ShaderLayer
            | ShaderViewportIndex
            | ShaderViewportIndexLayerEXT => self.layers,
            VulkanMemoryModelDeviceScope => {
                self.vulkan_memory_model && (self.scopes || self.has_any_unusual())
            }
            PhysicalStorageBufferAddresses => self.buffer_addresses,
            RuntimeDescriptorArray => self.descriptor_arrays,
            Vector16 => self.unusual_types,
            Float16Buffer => self.narrow_types,
            _ => self.may_need_by_name(capability),
        }
    }

    fn may_need_by_name(&self, capability: Capability) -> bool {
        let name = format!("{capability:?}");
        let has = |part| name.contains(part);

        if has("Atomic") {
            self.atomics
        } else if has("NonUniformIndexing") {
            self.descriptor_arrays && self.non_uniform
        } else if has("Indexing") {
            self.descriptor_arrays && self.dynamic_indices
        } else if has("WorkgroupMemory") {
            self.workgroup_memory
        } else if has("DotProduct") || has("Cooperative") || has("Tensor") {
            self.vendor_opcodes
        } else if has("Storage") && (has("8") || has("16")) {
            // The types that need these say so.
            false
        } else {
            // The core capabilities that are left are listed, or needed by a type.
            !is_core(capability) && !LISTED.contains(&capability) && self.has_any_unusual()
        }
    }

    fn note_pointer_type(&mut self, snapshot: &Snapshot, pointer: OpTypePointer<'_>) {
        if AnyArrayType::accepts(snapshot.op_of(pointer.pointee())) {
            let element = snapshot.without_arrays(pointer.pointee());
            self.descriptor_arrays |=
                snapshot.type_properties(element).has_handle || snapshot.is_block(element);
        }

        self.workgroup_memory |= pointer.storage_class() == Some(StorageClass::Workgroup);
        self.variable_pointers |= snapshot.is_pointer_type(pointer.pointee());
    }

    fn note_opcode(&mut self, snapshot: &Snapshot, instruction: Instruction<'_>) {
        match instruction.op {
            Op::TypeImage => self.images = true,
            Op::ImageRead | Op::ImageSparseRead => self.image_reads = true,
            Op::ImageWrite => self.image_writes = true,
            Op::ControlBarrier | Op::MemoryBarrier => self.scopes = true,
            Op::PtrAccessChain | Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => {
                self.variable_pointers = true
            }
            Op::Phi | Op::Select | Op::Function | Op::ConstantNull | Op::Undef => {
                self.variable_pointers |= snapshot.yields_pointer(instruction);
            }
            Op::FunctionParameter => {
                let class = snapshot.storage_of(instruction.id());
                self.variable_pointers |=
                    matches!(class, Some(StorageClass::StorageBuffer | StorageClass::Workgroup));
            }
            Op::TerminateInvocation | Op::DemoteToHelperInvocation | Op::MemberDecorateString => {}
            op => {
                self.atomics |= opcodes::is_atomic(op);
                self.vendor_opcodes |= opcodes::is_vendor(op);
            }
        }
    }

    fn note_enumerant(&mut self, kind: OperandKind, word: u32) {
        match kind {
            OperandKind::BuiltIn => match BuiltIn::from_u32(word) {
                Some(BuiltIn::PointSize) => self.point_size = true,
                Some(BuiltIn::Layer | BuiltIn::ViewportIndex) => self.layers = true,
                _ => {}
            },
            // None of the three lowest bits of either mask takes a scope.
            OperandKind::MemoryAccess | OperandKind::ImageOperands => self.scopes |= word > 0b111,
            _ => {}
        }
    }
}
