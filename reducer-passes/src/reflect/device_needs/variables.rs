//! The features that variables need, by their types and by how they are used.

use rspirv::spirv::{Decoration, Op, StorageClass};
use rustc_hash::FxHashSet;

use super::DeviceNeeds;
use crate::ir::views::{
    AnyArrayType, AnyNumberType, AnyVariable, OpEntryPoint, OpTypePointer, OpTypeStruct, OpVariable,
};
use crate::ir::{Id, Instruction, opcodes};
use crate::reflect::declarations::Declarations;
use crate::reflect::descriptors::{self, DescriptorKind};
use crate::reflect::usage::{Index, Usage, VariableUse};

/// The storage class and the innermost type of each global variable and physical pointer.
pub(super) fn stored_types<'a>(
    declarations: &Declarations<'a>,
) -> Vec<(StorageClass, Instruction<'a>)> {
    let module = declarations.module;

    let stored = |global: Instruction<'a>| {
        if let Some(pointer) = OpTypePointer::of(global) {
            let class = StorageClass::PhysicalStorageBuffer;
            let pointee = module.definition(pointer.pointee())?;
            return (pointer.storage_class() == Some(class)).then_some((class, pointee));
        }

        let variable = AnyVariable::of(global)?;
        let element = without_arrays(declarations, declarations.contents(variable)?);
        let class = match declarations.has(element.id(), Decoration::BufferBlock) {
            true => StorageClass::StorageBuffer,
            false => variable.storage_class()?,
        };
        Some((class, element))
    };
    globals(declarations).filter_map(stored).collect()
}

pub(super) fn globals<'a>(
    declarations: &Declarations<'a>,
) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
    declarations
        .module
        .instructions()
        .take_while(|instruction| instruction.op != Op::Function)
}

pub(super) fn without_arrays<'a>(
    declarations: &Declarations<'a>,
    mut of_type: Instruction<'a>,
) -> Instruction<'a> {
    while let Some(element) = AnyArrayType::of(of_type).and_then(|_| declarations.element(of_type))
    {
        of_type = element;
    }
    of_type
}

pub(super) fn note_narrow_storage(needs: &mut DeviceNeeds, declarations: &Declarations<'_>) {
    for bits in [8, 16] {
        let narrow = types_with_width(declarations, bits);
        if narrow.is_empty() {
            continue;
        }

        for (class, stored) in stored_types(declarations) {
            let is_block = declarations.has(stored.id(), Decoration::Block);

            // The validation layer goes by the storage class that is declared, too.
            let is_old_style = declarations.has(stored.id(), Decoration::BufferBlock);
            let classes = is_old_style.then_some(StorageClass::Uniform).into_iter().chain([class]);
            for class in classes.filter(|_| narrow.contains(&stored.id())) {
                if let Some(feature) = narrow_storage_feature(class, is_block, bits) {
                    needs.need(&feature, "a narrow type in memory");
                }
            }
        }
    }
}

/// The number types of this width, and the composites that hold one.
fn types_with_width(declarations: &Declarations<'_>, bits: u32) -> FxHashSet<Id> {
    let mut found = FxHashSet::default();

    for global in globals(declarations) {
        let has_width = match AnyNumberType::of(global) {
            Some(number) => number.width() == bits,
            None => {
                (opcodes::is_composite_type(global.op) || global.op == Op::TypeRuntimeArray)
                    && global.operand_ids().any(|part| found.contains(&part))
            }
        };
        found.extend(has_width.then_some(global.id()));
    }
    found
}

fn narrow_storage_feature(class: StorageClass, is_block: bool, bits: u32) -> Option<String> {
    use StorageClass::*;

    Some(match class {
        StorageBuffer | PhysicalStorageBuffer | ShaderRecordBufferKHR => {
            format!("storageBuffer{bits}BitAccess")
        }
        Uniform => format!("uniformAndStorageBuffer{bits}BitAccess"),
        PushConstant => format!("storagePushConstant{bits}"),
        Input | Output if bits == 16 => "storageInputOutput16".into(),
        Workgroup if is_block => format!("workgroupMemoryExplicitLayout{bits}BitAccess"),
        _ => return None,
    })
}

pub(super) fn note_resources(
    needs: &mut DeviceNeeds,
    declarations: &Declarations<'_>,
    entry_point: OpEntryPoint<'_>,
) {
    let module = declarations.module;

    let is_initialised_workgroup = |variable: OpVariable<'_>| {
        variable.storage_class() == Some(StorageClass::Workgroup)
            && variable.initializer().is_some()
    };
    if globals(declarations)
        .filter_map(OpVariable::of)
        .any(is_initialised_workgroup)
    {
        needs.need("shaderZeroInitializeWorkgroupMemory", "a Workgroup initialiser");
    }

    for (&position, usage) in &Usage::of(declarations, entry_point).variables {
        if let Some(variable) = AnyVariable::of(module.at(position)) {
            note_resource(needs, declarations, variable, usage);
        }
    }
}

fn note_resource(
    needs: &mut DeviceNeeds,
    declarations: &Declarations<'_>,
    variable: AnyVariable<'_>,
    usage: &VariableUse,
) {
    use DescriptorKind::*;

    let Some(contents) = declarations.contents(variable) else { return };
    let Ok(descriptor) = descriptors::describe(declarations, variable, usage) else { return };
    let element = without_arrays(declarations, contents);

    if matches!(descriptor.kind, StorageBuffer | StorageImage | StorageTexelBuffer) {
        needs.may_write_resources |= !is_read_only(declarations, variable, element);
    }

    let last_member = OpTypeStruct::of(element).and_then(|block| block.members().iter().last());
    let is_open =
        last_member.is_some_and(|id| declarations.module.op_of(id) == Op::TypeRuntimeArray);
    if descriptor.kind == UniformBuffer && is_open {
        needs.need("shaderUniformBufferUnsizedArray", "a runtime array in a uniform buffer");
    }

    // Front ends often leave out the capability that says so.
    let is_indexed = AnyArrayType::of(contents).is_some()
        && usage.accesses.iter().any(|access| access.indices[0] == Index::Computed);
    if is_indexed && let Some(stem) = indexing_stem(descriptor.kind) {
        let feature = format!("shader{stem}ArrayDynamicIndexing");
        needs.need(&feature, "a computed index into an array of descriptors");
    }
}

fn is_read_only(
    declarations: &Declarations<'_>,
    variable: AnyVariable<'_>,
    element: Instruction<'_>,
) -> bool {
    let has_only_read_only_members = |block: OpTypeStruct<'_>| {
        (0..block.members().len() as u32).all(|member| {
            declarations
                .decoration(block.id(), Some(member), Decoration::NonWritable)
                .is_some()
        })
    };

    declarations.has(variable.id(), Decoration::NonWritable)
        || OpTypeStruct::of(element).is_some_and(has_only_read_only_members)
}

fn indexing_stem(kind: DescriptorKind) -> Option<&'static str> {
    use DescriptorKind::*;

    Some(match kind {
        UniformBuffer => "UniformBuffer",
        StorageBuffer => "StorageBuffer",
        Sampler | SampledImage | CombinedImageSampler => "SampledImage",
        StorageImage => "StorageImage",
        UniformTexelBuffer => "UniformTexelBuffer",
        StorageTexelBuffer => "StorageTexelBuffer",
        InputAttachment { .. } => "InputAttachment",
        AccelerationStructure => return None,
    })
}
