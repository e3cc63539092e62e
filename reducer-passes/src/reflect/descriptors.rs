//! The resources that an application binds.

use rspirv::spirv::{Decoration, Dim, Op, StorageClass};

use super::declarations::Declarations;
use super::{Number, Unsupported};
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
    InputAttachment { index: u32, number: Number, multisampled: bool },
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
pub(super) fn descriptors(
    declarations: &Declarations<'_>,
    variables: &[Instruction<'_>],
) -> Result<Vec<Descriptor>, Unsupported> {
    use StorageClass::{StorageBuffer, Uniform, UniformConstant};
    let is_resource = |variable: &&Instruction<'_>| {
        [Uniform, UniformConstant, StorageBuffer].iter().any(|&c| c as u32 == variable.word(3))
    };
    let all = variables.iter().filter(is_resource).map(|&v| describe(declarations, v));
    one_for_each_binding(all.collect::<Result<_, _>>()?)
}

/// Sorts descriptors, and merges those that share a binding.
pub fn one_for_each_binding(mut all: Vec<Descriptor>) -> Result<Vec<Descriptor>, Unsupported> {
    all.sort_by_key(|descriptor| (descriptor.set, descriptor.binding));
    all.chunk_by(|a, b| (a.set, a.binding) == (b.set, b.binding))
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
            return Err(Unsupported(format!(
                "set {set}, binding {binding} is both {a:?} and {b:?}"
            )));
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
    variable: Instruction<'_>,
) -> Result<Descriptor, Unsupported> {
    let id = variable.word(2);
    let problem = |what: &str| Unsupported(format!("the resource %{id} {what}"));
    let required = |wanted| {
        let value = declarations.decoration(id, None, wanted);
        value.ok_or_else(|| problem(&format!("has no {wanted:?} decoration")))
    };
    let (element, count) = declarations
        .contents(variable)
        .and_then(|contents| without_arrays(declarations, contents))
        .ok_or_else(|| problem("is an array of unknown length"))?;
    let kind = match element.op {
        Op::TypeStruct if is_storage(declarations, variable, element.word(1)) => {
            Some(DescriptorKind::StorageBuffer)
        }
        Op::TypeStruct => Some(DescriptorKind::UniformBuffer),
        _ => opaque_kind(declarations, id, element),
    };
    Ok(Descriptor {
        set: required(Decoration::DescriptorSet)?,
        binding: required(Decoration::Binding)?,
        kind: kind.ok_or_else(|| problem("has a type that fits no known descriptor"))?,
        count,
        bytes: declarations.size(element.word(1)),
    })
}

fn is_storage(declarations: &Declarations<'_>, variable: Instruction<'_>, block: Id) -> bool {
    variable.word(3) == StorageClass::StorageBuffer as u32
        || declarations.has(block, Decoration::BufferBlock)
}

fn without_arrays<'a>(
    declarations: &Declarations<'a>,
    mut contents: Instruction<'a>,
) -> Option<(Instruction<'a>, u32)> {
    let mut count = 1_u32;
    loop {
        count = count.saturating_mul(match contents.op {
            Op::TypeArray => declarations.integer(contents.word(3))?.max(1),
            Op::TypeRuntimeArray => OPEN_LENGTH,
            _ => return Some((contents, count)),
        });
        contents = declarations.part(contents, 2)?;
    }
}

fn opaque_kind(
    declarations: &Declarations<'_>,
    variable: Id,
    element: Instruction<'_>,
) -> Option<DescriptorKind> {
    let image = match element.op {
        Op::TypeSampler => return Some(DescriptorKind::Sampler),
        Op::TypeAccelerationStructureKHR => return Some(DescriptorKind::AccelerationStructure),
        Op::TypeSampledImage => declarations.part(element, 2)?,
        Op::TypeImage => element,
        _ => return None,
    };
    let is_storage = image.word(7) == 2;
    Some(match Dim::from_u32(image.word(3))? {
        Dim::DimSubpassData => DescriptorKind::InputAttachment {
            index: declarations.decoration(variable, None, Decoration::InputAttachmentIndex)?,
            number: Number::of(declarations.part(image, 2)?)?,
            multisampled: image.word(6) == 1,
        },
        Dim::DimBuffer if is_storage => DescriptorKind::StorageTexelBuffer,
        Dim::DimBuffer => DescriptorKind::UniformTexelBuffer,
        _ if element.op == Op::TypeSampledImage => DescriptorKind::CombinedImageSampler,
        _ if is_storage => DescriptorKind::StorageImage,
        _ => DescriptorKind::SampledImage,
    })
}
