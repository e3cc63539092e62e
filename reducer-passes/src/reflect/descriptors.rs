//! The resources that an application binds.

use rspirv::spirv::{Decoration, Dim, ImageFormat, Op, StorageClass};

use super::declarations::Declarations;
use super::unsupported::Unsupported;
use super::usage::{Index, VariableUse};
use super::varyings::NumericType;
use crate::ir::views::{
    AnyNumberType, AnyVariable, OpTypeImage, OpTypeRuntimeArray, OpTypeSampledImage, OpTypeStruct,
    View,
};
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
pub struct ImageType {
    pub dim: Dim,
    pub is_arrayed: bool,
    pub is_multisampled: bool,
    /// It is declared to hold depths.
    pub is_depth: bool,
    pub number: NumericType,
    pub bits: u32,
    pub format: ImageFormat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Descriptor {
    pub set: u32,
    pub binding: u32,
    pub kind: DescriptorKind,
    pub count: u32,
    /// The count that the module insists on: for an open array, what its constant indices reach.
    pub least_count: u32,
    /// The size of a buffer, less its runtime array.
    pub bytes: u64,
    /// With the elements of the runtime array that constant indices reach.
    pub reached_bytes: u64,
    /// The type of one element.
    pub type_id: Id,
    pub image: Option<ImageType>,
    /// It takes part in sampling with a reference value.
    pub is_depth_compared: bool,
    /// Code refers to it. Otherwise the entry point only lists it.
    pub is_accessed: bool,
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
        least_count: one.least_count.max(other.least_count),
        bytes: one.bytes.max(other.bytes),
        reached_bytes: one.reached_bytes.max(other.reached_bytes),
        image: one.image.filter(|_| one.is_accessed).or(other.image).or(one.image),
        is_depth_compared: one.is_depth_compared || other.is_depth_compared,
        is_accessed: one.is_accessed || other.is_accessed,
        ..one
    })
}

pub(super) fn describe(
    declarations: &Declarations<'_>,
    variable: AnyVariable<'_>,
    usage: &VariableUse,
) -> Result<Descriptor, Unsupported> {
    let id = variable.id();
    let problem = |what: &str| Unsupported(format!("the resource {id} {what}"));
    let required = |wanted| {
        let value = declarations.decoration(id, None, wanted);
        value.ok_or_else(|| problem(&format!("has no {wanted:?} decoration")))
    };

    if declarations.has(id, Decoration::BuiltIn) {
        return Err(Unsupported(
            "it uses a descriptor heap, which no pipeline layout describes".into(),
        ));
    }

    let contents = declarations.contents(variable);
    let (element, count) = contents
        .and_then(|contents| without_arrays(declarations, contents))
        .ok_or_else(|| problem("is an array of unknown length"))?;

    let is_open = contents.is_some_and(|contents| contents.op == Op::TypeRuntimeArray);
    let least_count = if is_open { usage.parts_reached(0) } else { count };
    let is_array = contents.is_some_and(|contents| contents.id() != element.id());

    let bytes = declarations.size(element.id());
    let runtime_bytes = runtime_bytes(declarations, element, usage, is_array.into());

    Ok(Descriptor {
        set: required(Decoration::DescriptorSet)?,
        binding: required(Decoration::Binding)?,
        kind: kind_of(declarations, variable, element)
            .ok_or_else(|| problem("has a type that fits no known descriptor"))?,
        count: count.max(least_count),
        least_count,
        bytes,
        reached_bytes: bytes.saturating_add(runtime_bytes.unwrap_or(0)),
        type_id: element.id(),
        image: image_type(declarations, element),
        is_depth_compared: usage.is_depth_compared,
        is_accessed: usage.is_accessed,
    })
}

/// How much of a block's runtime array is surely used. `level` is that of the block's members.
fn runtime_bytes(
    declarations: &Declarations<'_>,
    block: Instruction<'_>,
    usage: &VariableUse,
    level: usize,
) -> Option<u64> {
    let (member, type_id) = (0..).zip(OpTypeStruct::of(block)?.members().iter()).last()?;
    let array = OpTypeRuntimeArray::of(declarations.part(block, type_id)?)?;
    let stride = declarations.decoration(array.id(), None, Decoration::ArrayStride)?;

    let indices =
        usage
            .of_part(level, member)
            .filter_map(|access| match access.indices[level + 1] {
                Index::Constant(index) => Some(index),
                Index::Computed => Some(0),
                Index::Whole => None,
            });
    let last_start = u64::from(indices.max()?) * u64::from(stride);
    Some(last_start.saturating_add(declarations.size(array.element_type())))
}

fn image_type(declarations: &Declarations<'_>, element: Instruction<'_>) -> Option<ImageType> {
    let image = image_in(declarations, element)?;
    let sampled_type = declarations.part(*image, image.sampled_type())?;

    Some(ImageType {
        dim: image.dim()?,
        is_arrayed: image.is_arrayed(),
        is_multisampled: image.is_multisampled(),
        is_depth: image.is_depth(),
        number: NumericType::of(sampled_type)?,
        bits: AnyNumberType::of(sampled_type)?.width(),
        format: image.format()?,
    })
}

fn image_in<'a>(
    declarations: &Declarations<'a>,
    element: Instruction<'a>,
) -> Option<OpTypeImage<'a>> {
    match OpTypeSampledImage::of(element) {
        Some(combined) => OpTypeImage::of(declarations.part(element, combined.image_type())?),
        None => OpTypeImage::of(element),
    }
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
    let image = image_in(declarations, element)?;

    Some(match image.dim()? {
        Dim::DimSubpassData => DescriptorKind::InputAttachment {
            index: declarations.decoration(variable, None, Decoration::InputAttachmentIndex)?,
            number: NumericType::of(declarations.part(*image, image.sampled_type())?)?,
            multisampled: image.is_multisampled(),
        },
        Dim::DimBuffer if image.is_storage() => DescriptorKind::StorageTexelBuffer,
        Dim::DimBuffer => DescriptorKind::UniformTexelBuffer,
        _ if element.op == Op::TypeSampledImage => DescriptorKind::CombinedImageSampler,
        _ if image.is_storage() => DescriptorKind::StorageImage,
        _ => DescriptorKind::SampledImage,
    })
}
