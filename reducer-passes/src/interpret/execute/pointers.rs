//! The steps that make and compare pointers.

use rspirv::spirv::Op;

use super::executor::Executor;
use super::frame::{Computed, Executed, component, integer, unknown_instruction};
use crate::interpret::fault::{Fault, Reason, Sink};
use crate::interpret::program::{Register, Step};
use crate::interpret::types::{Shape, TypeIndex, Types};
use crate::interpret::value::{Marks, NoResult, Pointer, Space, Value};

impl Executor<'_> {
    #[inline]
    pub(super) fn pointer(&self, register: Register) -> Executed<Pointer> {
        self.value(register).pointer().map_err(|flawed| match flawed {
            NoResult::Inherited(flaw) if flaw.reason == Reason::IndexOutOfRange => {
                Box::new(Fault { origin: flaw.origin, ..*Fault::new(flaw.reason) })
            }
            _ => flawed.reaching(Sink::Address),
        })
    }

    /// A pointer that is out of range is a fault only once it is used.
    #[inline]
    pub(super) fn access_chain(&mut self, step: &Step, has_element: bool) -> Executed {
        let [base, indices @ ..] = &*step.operands else { return Err(unknown_instruction()) };
        let chained = self.chained(*base, indices, has_element);

        if let Err(no_result) = chained {
            let fault = no_result.reaching(Sink::Address);
            if fault.reason.is_undefined() {
                self.tolerate(step, *fault);
            }
        }
        self.frame(step).put(0, chained.map(Value::Pointer));
        Ok(())
    }

    #[inline]
    fn chained(
        &self,
        base: Register,
        indices: &[Register],
        has_element: bool,
    ) -> Result<Pointer, NoResult> {
        let types = &self.program.types;
        let mut pointer = self.value(base).pointer()?;
        let mut of_type = types[base.of_type].pointee().ok_or(Reason::NotModelled)?;

        for (place, &index) in indices.iter().enumerate() {
            let index = component(&self.me.cells, index, 0).number()?.signed();
            if place == 0 && has_element {
                pointer = stepped(pointer, index, self.element_stride(base, pointer))?;
            } else {
                let index = u32::try_from(index).map_err(|_| Reason::IndexOutOfRange)?;
                (pointer, of_type) = inner(types, (pointer, of_type), index)?;
            }
        }
        Ok(pointer)
    }

    fn element_stride(&self, register: Register, pointer: Pointer) -> u32 {
        match (&self.program.types[register.of_type].shape, pointer.space) {
            (&Shape::Pointer { pointee, .. }, Space::Own | Space::Workgroup) => {
                self.program.types[pointee].cells
            }
            (&Shape::Pointer { stride: 0, pointee, .. }, _) => match self.program.types[pointee]
                .shape
            {
                Shape::Array { length: Some(length), stride, .. } => length.saturating_mul(stride),
                Shape::Scalar => self.program.types[pointee].scalar.width / 8,
                _ => 0,
            },
            (&Shape::Pointer { stride, .. }, _) => stride,
            _ => 0,
        }
    }

    pub(super) fn array_length(&mut self, step: &Step, block: Register, member: u32) -> Executed {
        let types = &self.program.types;
        let pointee = types[block.of_type].pointee().ok_or_else(unknown_instruction)?;
        let array = inner(types, (self.pointer(block)?, pointee), member);
        let (array, of_type) = array.map_err(|flawed| flawed.reaching(Sink::Address))?;

        let (Space::Descriptor, &Shape::Array { stride: stride @ 1.., .. }) =
            (array.space, &types[of_type].shape)
        else {
            return Err(unknown_instruction());
        };
        if array.marks.is_picked {
            self.check_uniform(step, [array.object; 2])?;
        }

        let bound = self.environment.descriptors[array.object as usize].bytes.len();
        let length = bound.saturating_sub(array.offset as usize) / stride as usize;
        self.frame(step).put(0, Ok(Value::Bits(length as u64)));
        Ok(())
    }

    pub(super) fn compare_pointers(&mut self, step: &Step, op: Op, registers: [Register; 2]) {
        let compare = || -> Computed {
            let (left, right) =
                (self.value(registers[0]).pointer()?, self.value(registers[1]).pointer()?);
            let is_same_object = (left.space, left.object) == (right.space, right.object);
            let stride = i128::from(self.element_stride(registers[0], left));

            match op {
                Op::PtrDiff if is_same_object && stride > 0 => {
                    let distance = i128::from(left.offset as i32) - i128::from(right.offset as i32);
                    Ok(integer(step.result.scalar, distance / stride))
                }
                Op::PtrDiff if is_same_object => Err(Reason::NotModelled.into()),
                Op::PtrDiff => Err(Reason::BadAddress.into()),
                _ if !is_same_object && self.share_memory(left, right) => {
                    Err(Reason::Unspecified.into())
                }
                _ => {
                    let are_equal = is_same_object && left.offset == right.offset;
                    Ok(Value::Bits((are_equal == (op == Op::PtrEqual)).into()))
                }
            }
        };
        let compared = compare();
        self.frame(step).put(0, compared);
    }

    fn share_memory(&self, left: Pointer, right: Pointer) -> bool {
        let memory = |pointer: Pointer| {
            let descriptor = self.environment.descriptors.get(pointer.object as usize)?;
            descriptor.memory.filter(|_| pointer.space == Space::Descriptor)
        };
        memory(left).is_some() && memory(left) == memory(right)
    }

    pub(super) fn address_of(&self, value: Value) -> Result<u64, NoResult> {
        match value.pointer()? {
            Pointer { space: Space::Null, offset, .. } => Ok(offset.into()),
            Pointer { space: Space::Address, object, offset, .. } => {
                Ok(self.environment.choices.address_of(object as usize) + u64::from(offset))
            }
            _ => Err(Reason::NotModelled.into()),
        }
    }

    pub(super) fn pointer_to(&self, address: u64) -> Computed {
        let relative = address.wrapping_sub(self.environment.choices.first_address);
        match (relative >> 32) as usize {
            _ if address == 0 => Ok(Value::Pointer(Pointer::to(Space::Null, 0, 0))),
            memory if memory < self.environment.memories.len() => {
                let start = Pointer::to(Space::Address, memory as u32, 0);
                Ok(Value::Pointer(Pointer { offset: relative as u32, ..start }))
            }
            _ => Err(Reason::BadAddress.into()),
        }
    }

    pub(super) fn take_address(&mut self, step: &Step, pointer: Register) {
        let address = self.address_of(self.value(pointer));
        let scalar = step.result.scalar;

        self.frame(step).put_each(|_, index| {
            Ok(integer(scalar, (address? >> (index * scalar.width % 64)).into()))
        });
    }

    pub(super) fn follow_address(&mut self, step: &Step, address: Register) {
        let bits = (0..address.len).try_fold(0, |bits, index| {
            let part = component(&self.me.cells, address, index).bits()?;
            Ok(bits | part << (index * address.scalar.width % 64))
        });

        let pointer = bits.and_then(|bits| self.pointer_to(bits));
        self.frame(step).put(0, pointer);
    }
}

/// It may leave its object, to be compared. Before the start, its offset wraps around.
fn stepped(pointer: Pointer, count: i64, stride: u32) -> Result<Pointer, NoResult> {
    let offset = i128::from(pointer.offset as i32) + i128::from(count) * i128::from(stride);
    let offset = i32::try_from(offset).map_err(|_| Reason::IndexOutOfRange)?;

    Ok(Pointer { offset: offset as u32, ..pointer })
}

fn moved(pointer: Pointer, count: i64, stride: u32) -> Result<Pointer, NoResult> {
    let offset = i128::from(pointer.offset) + i128::from(count) * i128::from(stride);
    Ok(Pointer { offset: offset.try_into().map_err(|_| Reason::IndexOutOfRange)?, ..pointer })
}

/// The pointer to one part of a composite, and the type of that.
#[inline]
pub(super) fn inner(
    types: &Types,
    (mut pointer, of_type): (Pointer, TypeIndex),
    index: u32,
) -> Result<(Pointer, TypeIndex), NoResult> {
    let whole = &types[of_type];
    let (part, cell) = match whole.shape {
        Shape::Array { element, length: None, .. } => (element, 0),
        _ => whole.part(types, index).ok_or(Reason::IndexOutOfRange)?,
    };

    let member = match &whole.shape {
        Shape::Struct(members) => members.get(index as usize),
        _ => None,
    };
    if let Some(member) = member {
        pointer.marks = Marks {
            is_coherent: pointer.marks.is_coherent || member.marks.is_coherent,
            is_picked: pointer.marks.is_picked,
            ..member.marks
        };
    }

    let size = whole.scalar.width / 8;
    let (count, stride) = match (pointer.space, &whole.shape, member) {
        (Space::Own | Space::Workgroup, ..) => (1, cell),
        (Space::Descriptors, ..) if index < pointer.extent => {
            let marks = Marks { is_picked: true, ..pointer.marks };
            return Ok((
                Pointer { marks, ..Pointer::to(Space::Descriptor, pointer.object + index, 0) },
                part,
            ));
        }
        (Space::Descriptors, ..) => return Err(Reason::IndexOutOfRange.into()),
        (_, _, Some(member)) => {
            pointer.extent = member.matrix_stride;
            (1, member.offset)
        }
        (_, &Shape::Array { stride, .. }, _) => (index, stride),
        (_, Shape::Matrix { .. }, _) => {
            (index, if pointer.marks.is_row_major { size } else { pointer.extent })
        }
        _ => (
            index,
            if pointer.marks.is_row_major && pointer.extent > 0 {
                pointer.extent
            } else {
                size
            },
        ),
    };
    Ok((moved(pointer, count.into(), stride)?, part))
}
