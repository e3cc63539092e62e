//! The resources that an application binds.

use rspirv::spirv::{Decoration, Dim, Op, StorageClass};

use super::declarations::Declarations;
use super::unsupported::Unsupported;
use super::varyings::NumericType;
use crate::ir::views::{AnyVariable, OpTypeImage, OpTypeSampledImage, View};
use crate::ir::{Id, Instruction};

/// The length given to an array of descriptors that the module leaves open.
const OPEN_LENGTH: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DescriptorKind {
    UniformBuffer,
    StorageBuffer,
    Sampler,
    SampledImage,
    CombinedImageSampler,
    StorageImage,
    UniformTexelBuffer,
    StorageTexelBuffer,
    InputAttachment { index: u32, number: NumericType, multisampled: bool },
    AccelerationStructure,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Descriptor {
    pub set: u32,
    pub binding: u32,
    pub kind: DescriptorKind,
    pub count: u32,
    /// The size of a buffer, less its runtime array.
    pub bytes: u64,
}

/// One descriptor for each binding that these variables use, in order.
pub(super) fn of_variables(
    declarations: &Declarations<'_>,
    variables: &[AnyVariable<'_>],
) -> Result<Vec<Descriptor>, Unsupported> {
    use StorageClass::{StorageBuffer, Uniform, UniformConstant};

    let mut all = Vec::new();
    for &variable in variables {
        if matches!(variable.storage_class(), Some(Uniform | UniformConstant | StorageBuffer)) {
            all.push(describe(declarations, variable)?);
        }
    }
    one_for_each_binding(all)
}

/// Sorts descriptors, and merges those that share a binding.
pub fn one_for_each_binding(mut all: Vec<Descriptor>) -> Result<Vec<Descriptor>, Unsupported> {
    let binding_of = |descriptor: &Descriptor| (descriptor.set, descriptor.binding);
    all.sort_by_key(binding_of);

    all.chunk_by(|a, b| binding_of(a) == binding_of(b))
        .map(|aliases| aliases[1..].iter().try_fold(aliases[0], share_binding))
        .collect()
}

fn share_binding(one: Descriptor, other: &Descriptor) -> Result<Descriptor, Unsupported> {
    use DescriptorKind::{CombinedImageSampler, SampledImage, Sampler};

    let combines = |kind| matches!(kind, Sampler | SampledImage | CombinedImageSampler);
    let kind = match (one.kind, other.kind) {
        (a, b) if a == b => a,
        (a, b) if combines(a) && combines(b) => CombinedImageSampler,
        (a, b) => {
            let Descriptor { set, binding, .. } = one;
            let conflict = format!("set {set}, binding {binding} is both {a:?} and {b:?}");
            return Err(Unsupported(conflict));
        }
    };

    Ok(Descriptor {
        kind,
        count: one.count.max(other.count),
        bytes: one.bytes.max(other.bytes),
        ..one
    })
}

fn describe(
    declarations: &Declarations<'_>,
    variable: AnyVariable<'_>,
) -> Result<Descriptor, Unsupported> {
    let id = variable.id();
    let problem = |what: &str| Unsupported(format!("the resource {id} {what}"));
    let required = |wanted| {
        let value = declarations.decoration(id, None, wanted);
        value.ok_or_else(|| problem(&format!("has no {wanted:?} decoration")))
    };

    let (element, count) = declarations
        .contents(variable)
        .and_then(|contents| without_arrays(declarations, contents))
        .ok_or_else(|| problem("is an array of unknown length"))?;

    Ok(Descriptor {
        set: required(Decoration::DescriptorSet)?,
        binding: required(Decoration::Binding)?,
        kind: kind_of(declarations, variable, element)
            .ok_or_else(|| problem("has a type that fits no known descriptor"))?,
        count,
        bytes: declarations.size(element.id()),
    })
}

/// The innermost element, and how many of those there are.
fn without_arrays<'a>(
    declarations: &Declarations<'a>,
    mut contents: Instruction<'a>,
) -> Option<(Instruction<'a>, u32)> {
    let mut count = 1_u32;

    loop {
        let length = match contents.view() {
            View::OpTypeArray(array) => declarations.integer(array.length())?.max(1),
            View::OpTypeRuntimeArray(_) => OPEN_LENGTH,
            _ => return Some((contents, count)),
        };
        count = count.saturating_mul(length);
        contents = declarations.element(contents)?;
    }
}

fn kind_of(
    declarations: &Declarations<'_>,
    variable: AnyVariable<'_>,
    element: Instruction<'_>,
) -> Option<DescriptorKind> {
    let is_storage_buffer = variable.storage_class() == Some(StorageClass::StorageBuffer)
        || declarations.has(element.id(), Decoration::BufferBlock);

    match element.op {
        Op::TypeStruct if is_storage_buffer => Some(DescriptorKind::StorageBuffer),
        Op::TypeStruct => Some(DescriptorKind::UniformBuffer),
        Op::TypeSampler => Some(DescriptorKind::Sampler),
        Op::TypeAccelerationStructureKHR => Some(DescriptorKind::AccelerationStructure),
        _ => kind_of_image(declarations, variable.id(), element),
    }
}

fn kind_of_image(
    declarations: &Declarations<'_>,
    variable: Id,
    element: Instruction<'_>,
) -> Option<DescriptorKind> {
    let combined = OpTypeSampledImage::of(element);
    let image = match combined {
        Some(combined) => OpTypeImage::of(declarations.part(element, combined.image_type())?)?,
        None => OpTypeImage::of(element)?,
    };

    Some(match image.dim()? {
        Dim::DimSubpassData => DescriptorKind::InputAttachment {
            index: declarations.decoration(variable, None, Decoration::InputAttachmentIndex)?,
            number: NumericType::of(declarations.part(*image, image.sampled_type())?)?,
            multisampled: image.is_multisampled(),
        },
        Dim::DimBuffer if image.is_storage() => DescriptorKind::StorageTexelBuffer,
        Dim::DimBuffer => DescriptorKind::UniformTexelBuffer,
        _ if combined.is_some() => DescriptorKind::CombinedImageSampler,
        _ if image.is_storage() => DescriptorKind::StorageImage,
        _ => DescriptorKind::SampledImage,
    })
}
