//! Loads and stores.

use super::executor::Executor;
use super::frame::{Executed, unknown_instruction};
use super::pointers::inner;
use crate::interpret::fault::{Fault, Reason, Sink};
use crate::interpret::program::{Register, Step};
use crate::interpret::races::{MemoryKind, Use};
use crate::interpret::types::{Shape, TypeIndex};
use crate::interpret::value::{Handle, Pointer, Space, Typed, Value};
use crate::semantics::Scalar;

/// Where one scalar lies.
#[derive(Clone, Copy)]
pub(super) enum Target {
    Own(usize),
    Workgroup(usize),
    WorkgroupBytes(usize),
    Bytes { memory: usize, offset: usize, kind: MemoryKind },
}

impl Executor<'_> {
    #[inline]
    pub(super) fn load(&mut self, step: &Step, source: Register) -> Executed {
        let (pointer, result) = (self.pointer(source)?, step.result);

        match (pointer.space, &self.program.types[result.of_type].shape) {
            (Space::Own, _) => {
                let first = first_cell(pointer, result.len)?;
                self.me
                    .cells
                    .copy_within(first..first + result.len as usize, result.cell as usize);
                Ok(())
            }
            (Space::Descriptor, Shape::Image(_) | Shape::Sampler) => {
                let handle =
                    Handle { image: pointer.object, sampler: pointer.object, marks: pointer.marks };
                self.frame(step).put(0, Ok(Value::Handle(handle)));
                Ok(())
            }
            _ => self.each_scalar(step, pointer, result, |executor, pointer, of_type, cell| {
                let declared = &executor.program.types[of_type];
                let scalar = declared.stored_scalar();
                let target = executor.target(pointer, scalar)?;
                executor.note_access(
                    step,
                    (target, scalar),
                    Use::Read,
                    pointer.marks.is_coherent,
                )?;

                let mut value = executor.read(target, scalar);
                if declared.pointee().is_some() && pointer.space != Space::Workgroup {
                    let loaded =
                        value.of_type(scalar).bits().and_then(|bits| executor.pointer_to(bits));
                    value = Value::or_flaw(loaded, Some(executor.program.site(step.position)));
                }
                executor.me.cells[cell] = value;
                Ok(())
            }),
        }
    }

    #[inline]
    pub(super) fn store(
        &mut self,
        step: &Step,
        destination: Register,
        object: Register,
    ) -> Executed {
        let pointer = self.pointer(destination)?;
        let site = Some(self.program.site(step.position));

        if pointer.space == Space::Own {
            let first = first_cell(pointer, object.len)?;
            self.me.cells.copy_within(object.cells(), first);
            if pointer.marks.is_relaxed && self.program.is_numeric(object) {
                for value in &mut self.me.cells[first..][..object.len as usize] {
                    *value = value.of_type(object.scalar).relaxed(site);
                }
            }
            return Ok(());
        }

        self.each_scalar(step, pointer, object, |executor, pointer, of_type, cell| {
            let declared = &executor.program.types[of_type];
            let mut typed = executor.me.cells[cell].of_type(declared.stored_scalar());
            if declared.pointee().is_some() && pointer.space != Space::Workgroup {
                typed.value =
                    Value::or_flaw(executor.address_of(typed.value).map(Value::Bits), site);
            } else if pointer.marks.is_relaxed {
                typed.value = typed.relaxed(site);
            }

            let target = executor.target(pointer, typed.scalar)?;
            if matches!(target, Target::Bytes { .. }) {
                executor.check_output(typed.value)?;
            }

            let changes = !typed.is_like(executor.read(target, typed.scalar));
            executor.note_access(
                step,
                (target, typed.scalar),
                Use::Write { changes },
                pointer.marks.is_coherent,
            )?;
            executor.write(target, typed);
            Ok(())
        })
    }

    /// Visits each scalar of a value with its pointer, its type and its cell.
    fn each_scalar(
        &mut self,
        step: &Step,
        pointer: Pointer,
        value: Register,
        visit: impl Fn(&mut Self, Pointer, TypeIndex, usize) -> Executed,
    ) -> Executed {
        if pointer.marks.is_picked {
            self.check_uniform(step, [pointer.object; 2])?;
        } else if pointer.space == Space::Address && !pointer.offset.is_multiple_of(step.alignment)
        {
            return Err(Fault::new(Reason::Misaligned));
        }

        let types = &self.program.types;
        let (mut next, mut pending) = (Some((pointer, value.of_type, value.cell)), Vec::new());
        while let Some((pointer, of_type, cell)) = next.take().or_else(|| pending.pop()) {
            match types[of_type].shape {
                Shape::Scalar | Shape::Pointer { .. } => {
                    visit(self, pointer, of_type, cell as usize)?
                }
                Shape::Image(_) | Shape::Sampler | Shape::NotModelled => {
                    return Err(unknown_instruction());
                }
                _ if types[of_type].cells == 0 => {}
                _ => {
                    for (index, (_, first)) in (0..).zip(types[of_type].parts(types)) {
                        let part = inner(types, (pointer, of_type), index);
                        let (pointer, of_type) =
                            part.map_err(|flawed| flawed.reaching(Sink::Address))?;
                        pending.push((pointer, of_type, cell + first));
                    }
                }
            }
        }
        Ok(())
    }

    pub(super) fn target(&self, pointer: Pointer, scalar: Scalar) -> Executed<Target> {
        let environment = &*self.environment;
        let (memory, bytes) = match pointer.space {
            Space::Own => return Ok(Target::Own(first_cell(pointer, 1)?)),
            Space::Workgroup => return Ok(Target::Workgroup(first_cell(pointer, 1)?)),
            Space::WorkgroupBytes => {
                let offset = pointer.offset as usize;
                let fits = scalar != Scalar::BOOL
                    && offset + scalar.width as usize / 8 <= self.group.bytes.size();
                return if fits {
                    Ok(Target::WorkgroupBytes(offset))
                } else {
                    Err(unknown_instruction())
                };
            }
            Space::Null => return Err(Fault::new(Reason::BadAddress)),
            Space::Descriptors => return Err(unknown_instruction()),
            Space::Address => {
                let memory = pointer.object as usize;
                (memory, 0..environment.memories[memory].size())
            }
            Space::Descriptor | Space::Texel => {
                let descriptor = &environment.descriptors[pointer.object as usize];
                (descriptor.memory.ok_or_else(unknown_instruction)?, descriptor.bytes.clone())
            }
        };

        if scalar == Scalar::BOOL {
            return Err(Fault::not_modelled("a boolean in a buffer"));
        } else if pointer.offset as usize + scalar.width as usize / 8 > bytes.len() {
            let detail = format!("byte {} of {}", pointer.offset, bytes.len());
            return Err(Fault::new(Reason::IndexOutOfRange).with_detail(detail));
        }
        let kind = if pointer.space == Space::Texel {
            MemoryKind::Image
        } else {
            MemoryKind::Buffer
        };
        Ok(Target::Bytes { memory, offset: bytes.start + pointer.offset as usize, kind })
    }

    pub(super) fn note_access(
        &mut self,
        step: &Step,
        (target, scalar): (Target, Scalar),
        usage: Use,
        is_coherent: bool,
    ) -> Executed {
        match target {
            Target::Own(_) => Ok(()),
            Target::Workgroup(cell) => {
                self.touch(step, ((None, cell as u32), MemoryKind::Workgroup), usage, true)
            }
            Target::WorkgroupBytes(offset) => (offset..offset + scalar.width as usize / 8)
                .try_for_each(|byte| {
                    let location = (None, (self.group.cells.len() + byte) as u32);
                    self.touch(step, (location, MemoryKind::Workgroup), usage, true)
                }),
            Target::Bytes { memory, offset, kind } => {
                let granule = self.environment.granule as usize;
                let last = offset + scalar.width as usize / 8 - 1;
                (offset / granule..=last / granule).try_for_each(|piece| {
                    self.touch(
                        step,
                        ((Some(memory as u32), piece as u32), kind),
                        usage,
                        is_coherent,
                    )
                })
            }
        }
    }

    pub(super) fn read(&self, target: Target, scalar: Scalar) -> Value {
        match target {
            Target::Own(cell) => self.me.cells[cell],
            Target::Workgroup(cell) => self.group.cells[cell],
            Target::WorkgroupBytes(offset) => self.group.bytes.read(offset, scalar),
            Target::Bytes { memory, offset, .. } => {
                self.environment.memories[memory].read(offset, scalar)
            }
        }
    }

    pub(super) fn write(&mut self, target: Target, typed: Typed) {
        match target {
            Target::Own(cell) => self.me.cells[cell] = typed.value,
            Target::Workgroup(cell) => self.group.cells[cell] = typed.value,
            Target::WorkgroupBytes(offset) => self.group.bytes.write(offset, typed),
            Target::Bytes { .. } if self.me.is_helper => {}
            Target::Bytes { memory, offset, .. } => {
                self.environment.memories[memory].write(offset, typed)
            }
        }
    }
}

#[inline]
fn first_cell(pointer: Pointer, len: u32) -> Executed<usize> {
    match pointer.offset.checked_add(len) {
        Some(end) if end <= pointer.extent => Ok((pointer.object + pointer.offset) as usize),
        _ => Err(Fault::new(Reason::IndexOutOfRange)),
    }
}
