//! The capabilities that the declaration of a type needs. The grammar does not list them.

use rspirv::spirv::{Capability, Decoration, Dim, StorageClass};

use super::requirement::Requirement;
use crate::analysis::snapshot::Snapshot;
use crate::ir::Instruction;
use crate::ir::views::{OpTypeImage, OpTypePointer, View};
use crate::semantics::Scalar;

pub(super) fn requirements(snapshot: &Snapshot, declaration: Instruction<'_>) -> Vec<Requirement> {
    let each_of = |all: Vec<Capability>| {
        all.into_iter().map(|one| Requirement::any_capability(&[one])).collect()
    };

    match declaration.view() {
        View::OpTypeInt(_) | View::OpTypeFloat(_) => {
            let choices = snapshot.scalar(declaration.id()).and_then(any_for_scalar);
            choices.iter().map(|any| Requirement::any_capability(any)).collect()
        }
        View::OpTypePointer(pointer) => each_of(all_for_pointer(snapshot, pointer)),
        View::OpTypeImage(image) => each_of(all_for_image(image)),
        _ => Vec::new(),
    }
}

fn any_for_scalar(scalar: Scalar) -> Option<Vec<Capability>> {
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

    Some(match (scalar.is_float(), scalar.width) {
        (true, 64) => vec![Float64],
        (true, 16) => [&[Float16], &storage_16[..]].concat(),
        (false, 64) => vec![Int64],
        (false, 16) => [&[Int16], &storage_16[..]].concat(),
        (false, 8) => [&[Int8], &storage_8[..]].concat(),
        _ => return None,
    })
}

/// What lets narrow values be stored where the pointer points.
fn all_for_pointer(snapshot: &Snapshot, pointer: OpTypePointer<'_>) -> Vec<Capability> {
    use Capability::*;

    let pointee = snapshot.type_properties(pointer.pointee());
    if !pointee.has_8_bits && !pointee.has_16_bits {
        return Vec::new();
    }

    let element = snapshot.without_arrays(pointer.pointee());
    let (for_8_bits, for_16_bits) = match pointer.storage_class() {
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

    let mut all = Vec::new();
    all.extend(pointee.has_8_bits.then_some(for_8_bits));
    all.extend(pointee.has_16_bits.then_some(for_16_bits));
    all
}

fn all_for_image(image: OpTypeImage<'_>) -> Vec<Capability> {
    use Capability::*;

    let pick = |storage, sampled| vec![if image.is_storage() { storage } else { sampled }];
    let mut all = match image.dim() {
        Some(Dim::Dim1D) => pick(Image1D, Sampled1D),
        Some(Dim::DimRect) => pick(ImageRect, SampledRect),
        Some(Dim::DimBuffer) => pick(ImageBuffer, SampledBuffer),
        Some(Dim::DimCube) if image.is_arrayed() => pick(ImageCubeArray, SampledCubeArray),
        _ => Vec::new(),
    };

    if image.is_multisampled() && image.is_storage() {
        all.push(StorageImageMultisample);
        all.extend(image.is_arrayed().then_some(ImageMSArray));
    }
    all
}
