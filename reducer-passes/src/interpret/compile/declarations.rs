//! Types, constants and variables.

use rspirv::spirv::{Decoration, Op, StorageClass};

use super::compiler::{Compiled, Compiler, grow};
use crate::interpret::execute::compute;
use crate::interpret::fault::{Fault, Flaw, Reason};
use crate::interpret::memory::Memory;
use crate::interpret::program::{Register, ResourceVariable};
use crate::interpret::types::{ImageType, Member, Shape, Type, TypeIndex};
use crate::interpret::value::{Marks, Pointer, Space, Value};
use crate::ir::views::{OpEntryPoint, OpTypeImage, OpTypeStruct, OpVariable, View};
use crate::ir::{Id, Instruction, opcodes};
use crate::reflect::Blocks;
use crate::semantics::{Number, Scalar};

impl Compiler<'_> {
    pub fn add_declarations(&mut self, entry_point: OpEntryPoint<'_>) -> Compiled<()> {
        let snapshot = self.snapshot;
        let is_listed = |variable: Id| entry_point.interface().any(|(_, id)| id == variable);

        for global in snapshot.globals() {
            match global.view() {
                View::OpTypeForwardPointer(forward) => {
                    let shape = Shape::NotModelled;
                    self.define(
                        forward.pointer_type(),
                        Type { shape, cells: 1, scalar: Scalar::UINT },
                    );
                }
                View::OpVariable(variable) => self.add_global(variable, is_listed)?,
                _ if opcodes::is_type(global.op) => {
                    let declared = self.declared_type(global);
                    self.define(global.id(), declared);
                }
                _ if opcodes::is_constant(global.op) => self.add_constant(global)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// Only a pointer takes the place of an earlier type, so no type holds itself.
    fn define(&mut self, id: Id, declared: Type) {
        match self.type_indices.get(&id) {
            Some(&index)
                if declared.pointee().is_some() && self.program.types[index].cells == 1 =>
            {
                self.program.types[index] = declared;
            }
            Some(_) => {}
            None => drop(self.type_indices.insert(id, self.program.types.push(declared))),
        }
    }

    fn declared_type(&mut self, declaration: Instruction<'_>) -> Type {
        let single = |shape| Type { shape, cells: 1, scalar: Scalar::UINT };
        if let Some(scalar) = self.snapshot.scalar(declaration.id()) {
            let bytes = if scalar == Scalar::BOOL { 4 } else { scalar.width / 8 };
            self.program.granule = self.program.granule.min(bytes);
            return Type { scalar, ..single(Shape::Scalar) };
        }

        let stride = self
            .snapshot
            .decoration(declaration.id(), Decoration::ArrayStride)
            .unwrap_or(0);
        let image = |image: OpTypeImage<'_>| {
            let dim = image.dim()?;
            let format = image.format().filter(|_| image.is_storage());
            Some(single(Shape::Image(ImageType { dim, is_arrayed: image.is_arrayed(), format })))
        };

        let declared = match declaration.view() {
            View::OpTypeVector(vector) => {
                let (component, count) = (self.type_index(vector.component_type()), vector.count());
                self.repeated(component, count, Shape::Vector { component, count })
            }
            View::OpTypeMatrix(matrix) => {
                let (column, count) = (self.type_index(matrix.column_type()), matrix.count());
                self.repeated(column, count, Shape::Matrix { column, count })
            }
            View::OpTypeArray(array) => self.integer(array.length()).ok().and_then(|length| {
                let element = self.type_index(array.element_type());
                self.repeated(
                    element,
                    length,
                    Shape::Array { element, length: Some(length), stride },
                )
            }),
            View::OpTypeRuntimeArray(array) => {
                let element = self.type_index(array.element_type());
                self.repeated(element, 0, Shape::Array { element, length: None, stride })
            }
            View::OpTypeStruct(structure) => Some(self.struct_type(structure)),
            View::OpTypePointer(pointer) => pointer.storage_class().map(|storage| {
                single(Shape::Pointer {
                    storage,
                    pointee: self.type_index(pointer.pointee()),
                    stride,
                })
            }),
            View::OpTypeImage(declared) => image(declared),
            View::OpTypeSampledImage(sampled) => {
                self.snapshot.defined_by(sampled.image_type()).and_then(image)
            }
            _ if declaration.op == Op::TypeSampler => Some(single(Shape::Sampler)),
            _ if declaration.op == Op::TypeVoid => Some(Type { cells: 0, ..single(Shape::Void) }),
            _ => None,
        };
        declared.unwrap_or(single(Shape::NotModelled))
    }

    fn repeated(&self, element: TypeIndex, count: u32, shape: Shape) -> Option<Type> {
        let Type { shape: inner, cells, scalar } = &self.program.types[element];
        let is_known = !matches!(inner, Shape::NotModelled) || matches!(shape, Shape::Array { .. });
        is_known.then_some(Type { shape, cells: cells.saturating_mul(count), scalar: *scalar })
    }

    fn struct_type(&self, structure: OpTypeStruct<'_>) -> Type {
        let (mut members, mut cells) = (Vec::new(), 0_u32);
        for of_type in structure.members().iter().map(|id| self.type_index(id)) {
            let marks = Marks::default();
            members.push(Member { of_type, cell: cells, offset: 0, matrix_stride: 0, marks });
            cells = cells.saturating_add(self.program.types[of_type].cells);
        }

        for found in self.snapshot.member_decorations(structure.id()) {
            let Some(member) = members.get_mut(found.member() as usize) else { continue };
            match found.decoration() {
                Some(Decoration::Offset) => member.offset = found.value(),
                Some(Decoration::MatrixStride) => member.matrix_stride = found.value(),
                decoration => member.marks.add(decoration),
            }
        }

        let scalar = members
            .first()
            .map_or(Scalar::UINT, |one| self.program.types[one.of_type].scalar);
        Type { shape: Shape::Struct(members), cells, scalar }
    }

    fn add_constant(&mut self, constant: Instruction<'_>) -> Compiled<()> {
        let register = self.register(constant.id())?;
        let bits = match (constant.op, constant.view()) {
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => 1,
            (Op::ConstantFalse | Op::SpecConstantFalse, _) => 0,
            (_, View::OpConstant(literal)) => literal.bits(),
            (Op::ConstantNull, _) => {
                self.set_null(register);
                return Ok(());
            }
            (_, View::OpSpecConstantOp(wrapper)) => {
                return wrapper.unwrapped(|inner| self.fold(inner)).unwrap_or(Ok(()));
            }
            _ => return self.fold(constant),
        };

        let spec_id = self.snapshot.decoration(constant.id(), Decoration::SpecId);
        let given = spec_id.and_then(|id| self.specialization.get(&id));
        let bits = given.map_or(bits, |bytes| {
            bytes
                .iter()
                .take(8)
                .rev()
                .fold(0, |bits, &byte| bits << 8 | u64::from(byte))
        });

        let bits = if register.scalar == Scalar::BOOL { (bits != 0).into() } else { bits };
        if matches!(self.type_of(register).shape, Shape::Scalar) {
            self.set(register, Value::Bits(Number::new(register.scalar, bits).bits));
        }
        Ok(())
    }

    fn set_null(&mut self, register: Register) {
        let is_pointer = self.type_of(register).pointee().is_some();
        let null = Value::Pointer(Pointer::to(Space::Null, 0, 0));
        self.set(register, if is_pointer { null } else { Value::Bits(0) });
    }

    /// What goes wrong here matters only if the constant is used.
    fn fold(&mut self, constant: Instruction<'_>) -> Compiled<()> {
        let step = self.step(constant)?;
        let mut cells = std::mem::take(&mut self.program.cells);
        let outcome = compute(&self.program, &step, &mut cells);
        self.program.cells = cells;

        if let Err(fault) = outcome {
            let origin = Some(self.program.site(constant.position));
            self.set(step.result, Value::flawed(fault.reason, origin));
        }
        Ok(())
    }

    fn add_global(
        &mut self,
        variable: OpVariable<'_>,
        is_listed: impl Fn(Id) -> bool,
    ) -> Compiled<()> {
        use StorageClass::*;

        match variable.storage_class() {
            Some(Input | Output) if !is_listed(variable.id()) => {}
            Some(Input | Output | Private) => {
                let contents = self.add_own_variable(variable)?;
                if let Some(initializer) = self.initializer(variable, contents)? {
                    self.program
                        .cells
                        .copy_within(initializer.cells(), contents.cell as usize);
                }
                self.program.globals.push(contents.cells());
                self.add_ports(variable, contents);
            }
            Some(Workgroup) => self.add_workgroup_variable(variable)?,
            Some(Uniform | StorageBuffer | UniformConstant | PushConstant) => {
                self.add_resource(variable)?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Returns its contents.
    pub fn add_own_variable(&mut self, variable: OpVariable<'_>) -> Compiled<Register> {
        let (pointer, pointee) = self.pointer_and_pointee(variable)?;
        let contents = self.allocate(pointee, Reason::Unwritten, variable.position)?;

        let target = Pointer::to(Space::Own, contents.cell, contents.len);
        self.set(pointer, Value::Pointer(Pointer { marks: self.marks(variable), ..target }));
        Ok(contents)
    }

    fn add_workgroup_variable(&mut self, variable: OpVariable<'_>) -> Compiled<()> {
        let (pointer, pointee) = self.pointer_and_pointee(variable)?;
        let len = self.program.types[pointee].cells;
        let unwritten =
            Value::flawed(Reason::Unwritten, Some(self.program.site(variable.position)));

        let marks = Marks { is_coherent: true, ..self.marks(variable) };
        if let Some(block) = self
            .snapshot
            .pointee_of(variable.id())
            .filter(|&id| self.snapshot.is_block(id))
        {
            self.set(
                pointer,
                Value::Pointer(Pointer { marks, ..Pointer::to(Space::WorkgroupBytes, 0, 0) }),
            );
            return self.add_workgroup_block(variable, block);
        }
        let start = if variable.initializer().is_some() {
            Value::Bits(0)
        } else {
            unwritten
        };
        let first = grow(&mut self.program.workgroup_cells, len, start)?;

        self.set(
            pointer,
            Value::Pointer(Pointer { marks, ..Pointer::to(Space::Workgroup, first, len) }),
        );
        Ok(())
    }

    fn add_workgroup_block(&mut self, variable: OpVariable<'_>, block: Id) -> Compiled<()> {
        /// Far more than any device has.
        const MOST_BYTES: u64 = 1 << 20;

        let size = Blocks::of(self.snapshot, self.specialization).size(block);
        if size > MOST_BYTES {
            return Err(Fault::not_modelled("a workgroup block of this size"));
        }

        let (size, earlier) = (size as usize, &self.program.workgroup_bytes);
        let mut all = Memory::new(vec![0; size.max(earlier.size())]);
        all.spoil(
            0,
            all.size(),
            Flaw { reason: Reason::Unwritten, origin: Some(self.program.site(variable.position)) },
        );
        all.copy_from(0, earlier, 0, earlier.size());
        if variable.initializer().is_some() {
            all.write_bytes(0, &vec![0; size]);
        }

        self.program.workgroup_bytes = all;
        Ok(())
    }

    fn add_resource(&mut self, variable: OpVariable<'_>) -> Compiled<()> {
        let (pointer, pointee) = self.pointer_and_pointee(variable)?;
        let number = |wanted| self.snapshot.decoration(variable.id(), wanted).unwrap_or(0);
        let binding = (number(Decoration::DescriptorSet), number(Decoration::Binding));

        let block = self.snapshot.pointee_of(variable.id()).unwrap_or(Id::NONE);
        let is_restricted = self.snapshot.is_decorated(variable.id(), Decoration::Restrict)
            || (self.snapshot.member_decorations(block))
                .any(|found| found.decoration() == Some(Decoration::Restrict));

        self.program.resources.push(ResourceVariable {
            is_restricted,
            pointer,
            binding: (variable.storage_class() != Some(StorageClass::PushConstant))
                .then_some(binding),
            is_array: matches!(self.program.types[pointee].shape, Shape::Array { .. }),
            marks: self.marks(variable),
        });
        Ok(())
    }

    fn pointer_and_pointee(&mut self, variable: OpVariable<'_>) -> Compiled<(Register, TypeIndex)> {
        let pointer = self.register(variable.id())?;
        let pointee = self.type_of(pointer).pointee();
        Ok((pointer, pointee.ok_or_else(|| Fault::not_modelled("a variable that is no pointer"))?))
    }

    fn initializer(
        &mut self,
        variable: OpVariable<'_>,
        contents: Register,
    ) -> Compiled<Option<Register>> {
        let register = variable.initializer().map(|id| self.register(id)).transpose()?;
        Ok(register.filter(|register| register.len == contents.len))
    }

    fn marks(&self, variable: OpVariable<'_>) -> Marks {
        let mut marks = Marks::default();
        self.snapshot
            .decorations(variable.id())
            .for_each(|found| marks.add(found.decoration()));
        marks
    }
}

impl Marks {
    fn add(&mut self, decoration: Option<Decoration>) {
        match decoration {
            Some(Decoration::Coherent | Decoration::Volatile) => self.is_coherent = true,
            Some(Decoration::RelaxedPrecision) => self.is_relaxed = true,
            Some(Decoration::RowMajor) => self.is_row_major = true,
            _ => {}
        }
    }
}
