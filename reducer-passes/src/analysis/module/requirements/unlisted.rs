//! Needs that the specification states in prose, so that the grammar does not list them.

use std::sync::LazyLock;

use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, Dim, MemoryModel, Op, StorageClass,
};
use rustc_hash::FxHashSet;

use super::{Need, Requirements};
use crate::analysis::{ScalarKind, Snapshot};
use crate::ir::{
    ExtendedSet, Instruction, OperandKind, enumerant_needs, opcode_capabilities, opcodes,
};

/// The capabilities that the grammar ties to some opcode or enumerant.
static LISTED: LazyLock<FxHashSet<Capability>> = LazyLock::new(|| {
    use OperandKind::{
        BuiltIn, Decoration, ExecutionMode, ExecutionModel, GroupOperation, ImageFormat,
        StorageClass,
    };
    let kinds = [
        BuiltIn,
        Decoration,
        ExecutionMode,
        ExecutionModel,
        GroupOperation,
        ImageFormat,
        StorageClass,
    ];
    let values =
        kinds.into_iter().flat_map(|kind| (0..64).chain(4096..7000).map(move |word| (kind, word)));
    let needs = values.flat_map(|(kind, word)| enumerant_needs(kind, word).flatten());
    needs.flat_map(|needs| needs.capabilities.into_owned()).chain(opcode_capabilities()).collect()
});

/// Broad kinds of things that a module holds.
#[derive(Default)]
struct Contents {
    unknown_parts: bool,
    vendor_opcodes: bool,
    atomics: bool,
    scopes: bool,
    images: bool,
    image_reads: bool,
    image_writes: bool,
    narrow_types: bool,
    odd_types: bool,
    descriptor_arrays: bool,
    dynamic_indices: bool,
    non_uniform: bool,
    workgroup_memory: bool,
    variable_pointers: bool,
    point_size: bool,
    layers: bool,
}

pub(super) fn add(snapshot: &Snapshot, unknown_parts: bool, all: &mut Requirements) {
    let mut contents = Contents { unknown_parts, ..Contents::default() };
    for instruction in snapshot.instructions() {
        contents.note(snapshot, instruction);
        for any in needed_by_type(snapshot, instruction) {
            all.add(
                Need::AnyCapability(any.iter().map(|&capability| capability as u32).collect()),
                instruction.position,
            );
        }
        let extension = match snapshot
            .extended_set(instruction)
            .filter(|_| instruction.op == Op::ExtInstImport)
        {
            Some(ExtendedSet::NonSemantic | ExtendedSet::ShaderDebugInfo) => {
                "SPV_KHR_non_semantic_info".into()
            }
            Some(ExtendedSet::Amd) => String::from_utf8_lossy(&instruction.text()).into_owned(),
            _ => continue,
        };
        all.add(Need::AnyExtension(vec![extension]), instruction.position);
    }
    for &capability in
        snapshot.context().capabilities_in_input.iter().filter(|&&c| contents.may_need(snapshot, c))
    {
        all.add(Need::AnyCapability(vec![capability]), 0);
    }
    // AMD's extensions change rules without a capability to show for it.
    all.add_input_extensions(
        snapshot,
        |name| unknown_parts || name.starts_with("SPV_AMD_") && contents.is_exotic(),
        0,
    );
}

impl Contents {
    fn note(&mut self, snapshot: &Snapshot, instruction: Instruction<'_>) {
        let is_pointer =
            || instruction.result_type().is_some_and(|id| snapshot.is_pointer_type(id));
        match instruction.op {
            Op::TypeImage => self.images = true,
            Op::ImageRead | Op::ImageSparseRead => self.image_reads = true,
            Op::ImageWrite => self.image_writes = true,
            Op::ControlBarrier | Op::MemoryBarrier => self.scopes = true,
            Op::TypeVector => self.odd_types |= instruction.word(3) > 4,
            Op::TypeInt | Op::TypeFloat => match snapshot.scalar(instruction.word(1)) {
                Some(scalar) => self.narrow_types |= scalar.width < 32,
                None => self.odd_types = true,
            },
            Op::TypePointer => {
                let is_array = matches!(
                    snapshot.op_of(instruction.word(3)),
                    Op::TypeArray | Op::TypeRuntimeArray
                );
                let element = snapshot.without_arrays(instruction.word(3));
                let is_resource =
                    || snapshot.facts(element).has_handle || snapshot.is_block(element);
                self.descriptor_arrays |= is_array && is_resource();
                self.workgroup_memory |= instruction.word(2) == StorageClass::Workgroup as u32;
                self.variable_pointers |= snapshot.is_pointer_type(instruction.word(3));
            }
            Op::Phi | Op::Select | Op::Function | Op::ConstantNull | Op::Undef => {
                self.variable_pointers |= is_pointer()
            }
            Op::FunctionParameter => {
                let class = snapshot.storage_of(instruction.word(2));
                self.variable_pointers |=
                    matches!(class, Some(StorageClass::StorageBuffer | StorageClass::Workgroup));
            }
            Op::PtrAccessChain | Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => {
                self.variable_pointers = true
            }
            op if opcodes::is_access_chain(op) => {
                self.dynamic_indices |= snapshot.number(instruction.word(4)).is_none()
            }
            Op::Decorate => {
                self.non_uniform |= instruction.word(2) == Decoration::NonUniform as u32
            }
            Op::TerminateInvocation
            | Op::DemoteToHelperInvocation
            | Op::DecorateString
            | Op::MemberDecorateString => {}
            op => {
                self.atomics |= opcodes::is_atomic(op);
                self.vendor_opcodes |= opcodes::is_vendor(op);
            }
        }
        for (kind, word) in instruction.enumerants() {
            match (kind, BuiltIn::from_u32(word)) {
                (OperandKind::BuiltIn, Some(BuiltIn::PointSize)) => self.point_size = true,
                (OperandKind::BuiltIn, Some(BuiltIn::Layer | BuiltIn::ViewportIndex)) => {
                    self.layers = true
                }
                (OperandKind::MemoryAccess | OperandKind::ImageOperands, _) => {
                    self.scopes |= word > 7
                }
                _ => {}
            }
        }
    }

    fn is_exotic(&self) -> bool {
        self.vendor_opcodes || self.atomics || self.images || self.narrow_types || self.odd_types
    }

    fn may_need(&self, snapshot: &Snapshot, capability: u32) -> bool {
        use Capability::*;
        let Some(capability) = Capability::from_u32(capability).filter(|_| !self.unknown_parts)
        else {
            return self.unknown_parts || self.is_exotic();
        };
        let name = format!("{capability:?}");
        let names = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
        match capability {
            StorageImageReadWithoutFormat => self.image_reads,
            StorageImageWriteWithoutFormat => self.image_writes,
            ImageBasic | ImageReadWrite | ImageMipmap | Int64ImageEXT => self.images,
            VariablePointers | VariablePointersStorageBuffer => self.variable_pointers,
            TessellationPointSize | GeometryPointSize => self.point_size,
            Geometry
            | MultiViewport
            | ShaderLayer
            | ShaderViewportIndex
            | ShaderViewportIndexLayerEXT => self.layers,
            VulkanMemoryModelDeviceScope => {
                (self.scopes || self.is_exotic())
                    && uses_model(snapshot, 2, MemoryModel::Vulkan as u32)
            }
            PhysicalStorageBufferAddresses => {
                uses_model(snapshot, 1, AddressingModel::PhysicalStorageBuffer64 as u32)
            }
            RuntimeDescriptorArray => self.descriptor_arrays,
            Vector16 => self.odd_types,
            Float16Buffer => self.narrow_types,
            _ if names(&["Atomic"]) => self.atomics,
            _ if names(&["NonUniformIndexing"]) => self.descriptor_arrays && self.non_uniform,
            _ if names(&["Indexing"]) => self.descriptor_arrays && self.dynamic_indices,
            _ if names(&["WorkgroupMemory"]) => self.workgroup_memory,
            _ if names(&["DotProduct", "Cooperative", "Tensor"]) => self.vendor_opcodes,
            _ if names(&["Storage"]) && names(&["8", "16"]) => false,
            // The core capabilities that are left are listed, or covered by `needed_by_type`.
            _ => capability as u32 >= 4096 && !LISTED.contains(&capability) && self.is_exotic(),
        }
    }
}

fn uses_model(snapshot: &Snapshot, word: usize, model: u32) -> bool {
    snapshot.all(Op::MemoryModel).any(|declaration| declaration.word(word) == model)
}

/// Each entry is a choice of capabilities.
fn needed_by_type(snapshot: &Snapshot, declaration: Instruction<'_>) -> Vec<Vec<Capability>> {
    use Capability::*;
    let storage_8 =
        [StorageBuffer8BitAccess, StoragePushConstant8, WorkgroupMemoryExplicitLayout8BitAccessKHR];
    let storage_16 = [
        StorageBuffer16BitAccess,
        StoragePushConstant16,
        StorageInputOutput16,
        Float16Buffer,
        WorkgroupMemoryExplicitLayout16BitAccessKHR,
    ];
    match declaration.op {
        Op::TypeInt | Op::TypeFloat => {
            match snapshot.scalar(declaration.word(1)).map(|scalar| (scalar.kind, scalar.width)) {
                Some((ScalarKind::Float, 64)) => vec![vec![Float64]],
                Some((ScalarKind::Float, 16)) => vec![[&[Float16], &storage_16[..]].concat()],
                Some((_, 64)) => vec![vec![Int64]],
                Some((_, 16)) => vec![[&[Int16], &storage_16[..]].concat()],
                Some((_, 8)) => vec![[&[Int8], &storage_8[..]].concat()],
                _ => Vec::new(),
            }
        }
        Op::TypePointer => narrow_storage(snapshot, declaration)
            .into_iter()
            .map(|capability| vec![capability])
            .collect(),
        Op::TypeImage => {
            image_features(declaration).into_iter().map(|capability| vec![capability]).collect()
        }
        _ => Vec::new(),
    }
}

fn narrow_storage(snapshot: &Snapshot, pointer: Instruction<'_>) -> Vec<Capability> {
    use Capability::*;
    let (pointee, class) = (pointer.word(3), StorageClass::from_u32(pointer.word(2)));
    let (facts, element) = (snapshot.facts(pointee), snapshot.without_arrays(pointee));
    let (for_8, for_16) = match class {
        _ if !facts.has_8_bits && !facts.has_16_bits => return Vec::new(),
        Some(StorageClass::Uniform) if snapshot.is_decorated(element, Decoration::Block) => {
            (UniformAndStorageBuffer8BitAccess, UniformAndStorageBuffer16BitAccess)
        }
        Some(StorageClass::Uniform) if snapshot.is_block(element) => {
            (UniformAndStorageBuffer8BitAccess, StorageBuffer16BitAccess)
        }
        Some(StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer) => {
            (StorageBuffer8BitAccess, StorageBuffer16BitAccess)
        }
        Some(StorageClass::PushConstant) => (StoragePushConstant8, StoragePushConstant16),
        Some(StorageClass::Input | StorageClass::Output) => (Int8, StorageInputOutput16),
        _ => return Vec::new(),
    };
    facts
        .has_8_bits
        .then_some(for_8)
        .into_iter()
        .chain(facts.has_16_bits.then_some(for_16))
        .collect()
}

fn image_features(image: Instruction<'_>) -> Vec<Capability> {
    use Capability::*;
    let (is_arrayed, is_multisampled, is_storage) =
        (image.word(5) == 1, image.word(6) == 1, image.word(7) == 2);
    let pick = |storage, sampled| Some(if is_storage { storage } else { sampled });
    let by_dimension = match Dim::from_u32(image.word(3)) {
        Some(Dim::Dim1D) => pick(Image1D, Sampled1D),
        Some(Dim::DimRect) => pick(ImageRect, SampledRect),
        Some(Dim::DimBuffer) => pick(ImageBuffer, SampledBuffer),
        Some(Dim::DimCube) if is_arrayed => pick(ImageCubeArray, SampledCubeArray),
        _ => None,
    };
    let by_samples = [(true, StorageImageMultisample), (is_arrayed, ImageMSArray)];
    let by_samples =
        by_samples.into_iter().filter(|&(applies, _)| applies && is_multisampled && is_storage);
    by_dimension.into_iter().chain(by_samples.map(|(_, capability)| capability)).collect()
}
