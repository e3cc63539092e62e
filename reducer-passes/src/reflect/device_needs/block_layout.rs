//! Whether the offsets and strides of blocks need one of the features that loosen their alignment.

use rspirv::spirv::{Decoration, Op, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

use super::DeviceNeeds;
use super::variables::{globals, stored_types, without_arrays};
use crate::ir::views::{AnyArrayType, OpTypeMatrix, OpTypeStruct, OpTypeVector};
use crate::ir::{Id, Instruction};
use crate::reflect::declarations::Declarations;

/// No vector may cross a multiple of this needlessly, and std140 rounds alignments up to it.
const LINE_BYTES: u64 = 16;

pub(super) fn note(needs: &mut DeviceNeeds, declarations: &Declarations<'_>) {
    use StorageClass::*;

    let mut base = Alignments::of(declarations, 1);
    let mut extended = Alignments::of(declarations, LINE_BYTES);

    for (class, block) in stored_types(declarations) {
        let feature = match class {
            Workgroup if declarations.has(block.id(), Decoration::Block) && !base.fit(block) => {
                "workgroupMemoryExplicitLayoutScalarBlockLayout"
            }
            Uniform
            | StorageBuffer
            | PushConstant
            | PhysicalStorageBuffer
            | ShaderRecordBufferKHR
                if !base.fit(block) =>
            {
                "scalarBlockLayout"
            }
            Uniform if !extended.fit(block) => "uniformBufferStandardLayout",
            _ => continue,
        };
        needs.need(feature, "its block layout");
    }
}

/// Vulkan's base alignments, or its extended ones.
struct Alignments<'a> {
    declarations: &'a Declarations<'a>,
    /// Of a matrix, an array or a struct.
    least: u64,
    of_structs: FxHashMap<Id, u64>,
    /// Structs that are known to fit at these offsets within a line.
    fitting: FxHashSet<(Id, u64)>,
}

/// A member of a struct.
struct Member<'a> {
    offset: u64,
    of_type: Instruction<'a>,
    is_row_major: bool,
    matrix_stride: u64,
}

impl<'a> Alignments<'a> {
    fn of(declarations: &'a Declarations<'a>, least: u64) -> Self {
        let (of_structs, fitting) = Default::default();
        let mut alignments = Self { declarations, least, of_structs, fitting };

        for structure in globals(declarations).filter_map(OpTypeStruct::of) {
            let members = alignments.members(structure);
            let largest = members.iter().map(|member| alignments.of_member(member)).max();
            alignments
                .of_structs
                .insert(structure.id(), largest.unwrap_or(1).max(least));
        }
        alignments
    }

    /// In the order of their offsets.
    fn members(&self, structure: OpTypeStruct<'_>) -> Vec<Member<'a>> {
        let describe = |(index, type_id)| {
            let value = |wanted| self.declarations.decoration(structure.id(), Some(index), wanted);
            Some(Member {
                offset: value(Decoration::Offset)?.into(),
                of_type: self.declarations.module.definition(type_id)?,
                is_row_major: value(Decoration::RowMajor).is_some(),
                matrix_stride: value(Decoration::MatrixStride).unwrap_or(0).into(),
            })
        };

        let mut members: Vec<_> =
            (0..).zip(structure.members().iter()).filter_map(describe).collect();
        members.sort_by_key(|member| member.offset);
        members
    }

    fn of_member(&self, member: &Member<'a>) -> u64 {
        let element = without_arrays(self.declarations, member.of_type);
        let own = match element.op {
            Op::TypeStruct => self.of_structs.get(&element.id()).copied().unwrap_or(1),
            Op::TypeVector => self.of_vector(element, None),
            Op::TypeMatrix => {
                let row_length = OpTypeMatrix::of(element).filter(|_| member.is_row_major);
                let column = self.declarations.element(element).unwrap_or(element);
                self.of_vector(column, row_length.map(OpTypeMatrix::count))
            }
            _ => self.declarations.size(element.id()),
        };

        own.max(if is_aggregate(member.of_type) { self.least } else { 1 })
    }

    fn of_vector(&self, vector: Instruction<'_>, other_count: Option<u32>) -> u64 {
        let Some(vector) = OpTypeVector::of(vector) else { return 1 };
        let count = other_count.unwrap_or(vector.count()).clamp(1, 4).next_power_of_two();
        self.declarations
            .size(vector.component_type())
            .saturating_mul(count.into())
    }

    fn fit(&mut self, block: Instruction<'a>) -> bool {
        let mut pending = vec![(block, 0)];
        let mut seen = FxHashSet::default();

        while let Some((of_type, start)) = pending.pop() {
            let Some(structure) = OpTypeStruct::of(of_type) else { continue };
            let place = (structure.id(), start % LINE_BYTES);
            if self.fitting.contains(&place) || !seen.insert(place) {
                continue;
            }

            let mut first_free = 0;
            for member in self.members(structure) {
                if member.offset < first_free || !self.fits_at(&member, start) {
                    return false;
                }
                first_free = self.end_of_padding(&member);
                pending.extend(self.elements(member.of_type, start + member.offset));
            }
        }

        self.fitting.extend(seen);
        true
    }

    fn fits_at(&self, member: &Member<'a>, struct_start: u64) -> bool {
        let declarations = self.declarations;

        if let Some(vector) = OpTypeVector::of(member.of_type) {
            let component = declarations.size(vector.component_type()).max(1);
            let within_line = (struct_start + member.offset) % LINE_BYTES;
            let straddles =
                within_line > 0 && declarations.size(vector.id()) > LINE_BYTES - within_line;
            return member.offset.is_multiple_of(component) && !straddles;
        }

        let alignment = self.of_member(member);
        let distances = self.array_strides(member.of_type).chain([member.offset]);
        distances
            .chain([member.matrix_stride])
            .all(|bytes| bytes.is_multiple_of(alignment))
    }

    fn array_strides(&self, of_type: Instruction<'a>) -> impl Iterator<Item = u64> {
        let declarations = self.declarations;

        std::iter::successors(Some(of_type), |&outer| declarations.element(outer))
            .map_while(AnyArrayType::of)
            .filter_map(|array| declarations.decoration(array.id(), None, Decoration::ArrayStride))
            .map(u64::from)
    }

    /// Nothing may lie in the padding after an array or a struct.
    fn end_of_padding(&self, member: &Member<'a>) -> u64 {
        if !matches!(member.of_type.op, Op::TypeArray | Op::TypeStruct) {
            return 0;
        }

        let end = member
            .offset
            .saturating_add(self.declarations.size(member.of_type.id()));
        end.checked_next_multiple_of(self.of_member(member)).unwrap_or(end)
    }

    /// The innermost element of arrays, at each offset within a line that it may have.
    fn elements(&self, of_type: Instruction<'a>, start: u64) -> Vec<(Instruction<'a>, u64)> {
        let element = without_arrays(self.declarations, of_type);
        let step = self
            .array_strides(of_type)
            .map(|stride| 1 << (stride | LINE_BYTES).trailing_zeros())
            .fold(LINE_BYTES, u64::min);

        (0..LINE_BYTES / step)
            .map(|index| (element, (start + index * step) % LINE_BYTES))
            .collect()
    }
}

fn is_aggregate(of_type: Instruction<'_>) -> bool {
    matches!(of_type.op, Op::TypeMatrix | Op::TypeArray | Op::TypeRuntimeArray | Op::TypeStruct)
}
