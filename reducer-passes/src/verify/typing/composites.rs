//! Building and taking apart composites.

use rspirv::spirv::Op;
use rustc_hash::FxHashSet;

use super::checker::TypeChecker;
use crate::analysis::values::{Components, IndexStep, indexing};
use crate::ir::views::{
    OpComposite, OpCompositeExtract, OpCompositeInsert, OpCopyLogical, OpVectorExtractDynamic,
    OpVectorInsertDynamic, OpVectorShuffle, View,
};
use crate::ir::{Id, Instruction, opcodes};

/// The component of a shuffle that is left undefined.
const UNDEFINED_COMPONENT: u32 = u32::MAX;

impl TypeChecker<'_> {
    pub(super) fn construct(self, composite: OpComposite<'_>) -> Option<bool> {
        let snapshot = self.snapshot;
        let result_type = composite.type_id();
        if composite.op == Op::CompositeConstruct && snapshot.op_of(result_type) == Op::TypeVector {
            return self.construct_vector(composite);
        }

        let constituents = composite.constituents();
        let has_all_parts = snapshot.part_count(result_type)? == constituents.len() as u64;
        let has_part_type =
            |(index, id)| snapshot.type_of(id) == snapshot.part_type(result_type, Some(index));

        let is_fixed = |id| {
            let op = snapshot.op_of(id);
            op == Op::Undef || opcodes::is_fixed_constant(op)
        };
        let is_fixed_enough =
            composite.op != Op::ConstantComposite || constituents.iter().all(is_fixed);

        Some(has_all_parts && is_fixed_enough && (0..).zip(constituents.iter()).all(has_part_type))
    }

    /// A vector can also be made of shorter vectors.
    fn construct_vector(self, composite: OpComposite<'_>) -> Option<bool> {
        let result = self.result(*composite)?;
        let constituents = composite.constituents();

        let mut total = 0;
        for id in constituents.iter() {
            total += u64::from(self.components(id)?.count);
        }

        let has_one_scalar = self.all(constituents, |part| part.scalar == result.scalar)?;
        Some(constituents.len() > 1 && total == result.count.into() && has_one_scalar)
    }

    pub(super) fn extract(self, extract: OpCompositeExtract<'_>) -> Option<bool> {
        Some(
            !extract.indices().is_empty()
                && self.indices_lead_to(*extract, Some(extract.type_id()))?,
        )
    }

    pub(super) fn insert(self, insert: OpCompositeInsert<'_>) -> Option<bool> {
        Some(
            !insert.indices().is_empty()
                && self.has_type(insert.composite(), insert.type_id())?
                && self.indices_lead_to(*insert, self.snapshot.type_of(insert.object()))?,
        )
    }

    pub(super) fn extract_dynamic(self, extract: OpVectorExtractDynamic<'_>) -> Option<bool> {
        let vector = self.vector(extract.vector())?;
        Some(
            vector.scalar == self.snapshot.scalar(extract.type_id())?
                && self.components(extract.index())?.is_scalar_integer(),
        )
    }

    pub(super) fn insert_dynamic(self, insert: OpVectorInsertDynamic<'_>) -> Option<bool> {
        let vector = self.vector(insert.vector())?;

        Some(
            vector == self.result(*insert)?
                && self.components(insert.component())? == Components::one(vector.scalar)
                && self.components(insert.index())?.is_scalar_integer(),
        )
    }

    pub(super) fn shuffle(self, shuffle: OpVectorShuffle<'_>) -> Option<bool> {
        let result = self.result(*shuffle)?;
        let first = self.vector(shuffle.first())?;
        let second = self.vector(shuffle.second())?;

        let available = first.count.saturating_add(second.count);
        let exists = |&component: &u32| component == UNDEFINED_COMPONENT || component < available;

        Some(
            result.is_vector()
                && first.scalar == result.scalar
                && second.scalar == result.scalar
                && shuffle.components().len() == result.count as usize
                && shuffle.components().iter().all(exists),
        )
    }

    /// The two types differ, and have the same shape around the same leaves.
    pub(super) fn copy_logical(self, copy: OpCopyLogical<'_>) -> Option<bool> {
        let snapshot = self.snapshot;
        let ends = (snapshot.type_of(copy.operand())?, copy.type_id());
        let mut pending = vec![ends];
        let mut seen = FxHashSet::default();

        while let Some((from, to)) = pending.pop() {
            if from == to || !seen.insert((from, to)) {
                continue;
            }
            match (snapshot.definition(from)?.view(), snapshot.definition(to)?.view()) {
                (View::OpTypeArray(from), View::OpTypeArray(to))
                    if from.length() == to.length() =>
                {
                    pending.push((from.element_type(), to.element_type()));
                }
                (View::OpTypeStruct(from), View::OpTypeStruct(to))
                    if from.members().len() == to.members().len() =>
                {
                    pending.extend(from.members().iter().zip(to.members().iter()));
                }
                _ => return Some(false),
            }
        }
        Some(ends.0 != ends.1)
    }

    /// The instruction's indices are sound, and select a part of this type.
    pub(super) fn indices_lead_to(
        self,
        instruction: Instruction<'_>,
        wanted: Option<Id>,
    ) -> Option<bool> {
        let mut current = indexing::base_type(self.snapshot, instruction)?;

        for step in indexing::steps(self.snapshot, instruction) {
            let is_sound = self.index_is_sound(instruction, step)?;
            match step.part {
                Some(part) if is_sound => current = part,
                _ => return Some(false),
            }
        }
        Some(Some(current) == wanted)
    }

    fn index_is_sound(self, instruction: Instruction<'_>, step: IndexStep) -> Option<bool> {
        let composite = self.snapshot.op_of(step.composite);
        if opcodes::is_vendor(composite) || composite == Op::Nop {
            return None;
        }
        if step.is_literal {
            let count = self.snapshot.part_count(step.composite);
            return Some(count.is_none() || step.index < count);
        }

        let fits = |index: Components| {
            index.is_scalar_integer() && (composite != Op::TypeStruct || index.scalar.width == 32)
        };
        Some(self.components(instruction.id_at(step.word)).is_some_and(fits))
    }

    fn vector(self, value: Id) -> Option<Components> {
        self.components(value).filter(|components| components.is_vector())
    }
}
