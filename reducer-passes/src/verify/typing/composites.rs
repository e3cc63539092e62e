//! Building and taking apart composites.

use rspirv::spirv::Op;

use super::typed::Typed;
use crate::analysis::indexing;
use crate::ir::{Id, opcodes};

impl Typed<'_> {
    pub fn composite(self) -> Option<bool> {
        let (snapshot, instruction, result) = (self.snapshot, self.instruction, self.result_type());
        let is_index =
            |word| self.operand(word).map(|(index, count)| index.is_integer() && count == 1);
        let vector = |word| self.operand(word).filter(|&(_, count)| count > 1);
        Some(match instruction.op {
            Op::CompositeExtract => {
                instruction.words.len() > 4 && self.indexed_type()? == Some(result)
            }
            Op::CompositeInsert => {
                instruction.words.len() > 5
                    && self.type_at(4)? == result
                    && self.indexed_type()? == self.type_at(3)
            }
            Op::VectorExtractDynamic => vector(3)?.0 == snapshot.scalar(result)? && is_index(4)?,
            Op::VectorInsertDynamic => {
                vector(3)? == self.result()?
                    && self.operand(4)? == (self.result()?.0, 1)
                    && is_index(5)?
            }
            Op::VectorShuffle => {
                let ((scalar, count), first, second) = (self.result()?, vector(3)?, vector(4)?);
                let picks = instruction.words_from(5);
                let exists =
                    |&pick: &u32| pick == u32::MAX || pick < first.1.saturating_add(second.1);
                count > 1
                    && picks.len() == count as usize
                    && first.0 == scalar
                    && second.0 == scalar
                    && picks.iter().all(exists)
            }
            Op::CompositeConstruct if snapshot.op_of(result) == Op::TypeVector => {
                let (scalar, count) = self.result()?;
                let total = (3..instruction.words.len())
                    .map(|word| Some(u64::from(self.operand(word)?.1)))
                    .sum::<Option<u64>>()?;
                instruction.words.len() > 4
                    && total == count.into()
                    && self.all_from(3, |(part, _)| part == scalar)?
            }
            op => {
                let parts = instruction.words_from(3);
                let fits = |(index, &part): (usize, &Id)| {
                    let is_fixed = snapshot.is_constant_or_undef(part)
                        && !opcodes::is_spec_constant(snapshot.op_of(part));
                    snapshot.type_of(part) == snapshot.part(result, Some(index as u64))
                        && (is_fixed || op != Op::ConstantComposite)
                };
                snapshot.part_count(result)? == parts.len() as u64
                    && parts.iter().enumerate().all(fits)
            }
        })
    }

    /// The type that the indices lead to; `Some(None)` if they are wrong.
    pub fn indexed_type(self) -> Option<Option<Id>> {
        let (mut current, ..) = indexing::start(self.snapshot, self.instruction)?;
        for step in indexing::steps(self.snapshot, self.instruction) {
            let index = self.operand(step.word).filter(|_| !step.is_literal);
            let is_sound = match (self.snapshot.op_of(step.composite), index) {
                (op, _) if opcodes::is_vendor(op) || op == Op::Nop => return None,
                (op, Some((scalar, count))) => {
                    scalar.is_integer()
                        && count == 1
                        && (op != Op::TypeStruct || scalar.width == 32)
                }
                _ => {
                    step.is_literal
                        && self
                            .snapshot
                            .part_count(step.composite)
                            .is_none_or(|count| step.index < Some(count))
                }
            };
            let Some(part) = step.part.filter(|_| is_sound) else { return Some(None) };
            current = part;
        }
        Some(Some(current))
    }
}
