//! Builds a small shader from loads, conversions and stores of varyings.

use rspirv::dr::{Builder, Operand};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel,
    FunctionControl, MemoryModel, StorageClass, Word,
};

use super::varyings::{NumericType, Place, Varying, VaryingType, Vector};
use crate::ir::Module;

type BuildError = rspirv::dr::Error;

pub(super) struct StageWriter {
    pub builder: Builder,
    capabilities: Vec<Capability>,
    interface: Vec<Word>,
}

impl StageWriter {
    pub fn write(
        stage: ExecutionModel,
        body: impl FnOnce(&mut Self) -> Result<(), BuildError>,
    ) -> Module {
        let capabilities = vec![Capability::Shader];
        let mut writer = Self { builder: Builder::new(), capabilities, interface: Vec::new() };
        let main = writer
            .function(body)
            .expect("the instructions are all inside one block");

        writer.finish(stage, main)
    }

    fn finish(self, stage: ExecutionModel, main: Word) -> Module {
        use rspirv::binary::Assemble;

        let Self { mut builder, mut capabilities, interface } = self;

        builder.set_version(1, 0);
        builder.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
        builder.entry_point(stage, main, "main", interface);
        if stage == ExecutionModel::Fragment {
            builder.execution_mode(main, ExecutionMode::OriginUpperLeft, []);
        }

        if capabilities.contains(&Capability::StorageInputOutput16) {
            builder.extension("SPV_KHR_16bit_storage");
        }
        capabilities.sort();
        capabilities.dedup();
        for capability in capabilities {
            builder.capability(capability);
        }

        let words = builder.module().assemble();
        let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
        Module::parse(&bytes).expect("an assembled module is well framed")
    }

    fn function(
        &mut self,
        body: impl FnOnce(&mut Self) -> Result<(), BuildError>,
    ) -> Result<Word, BuildError> {
        let void = self.builder.type_void();
        let signature = self.builder.type_function(void, []);
        let main = self
            .builder
            .begin_function(void, None, FunctionControl::NONE, signature)?;
        self.builder.begin_block(None)?;

        body(self)?;

        self.builder.ret()?;
        self.builder.end_function()?;
        Ok(main)
    }

    /// Stores `value`, a float, in each component.
    pub fn fill(
        &mut self,
        pointer: Word,
        vector: Vector,
        mut value: Word,
    ) -> Result<(), BuildError> {
        let floats = Vector { count: vector.count, ..Vector::FLOAT };
        if vector.count > 1 {
            let result = self.vector_type(floats);
            let copies = vec![value; vector.count as usize];
            value = self.builder.composite_construct(result, None, copies)?;
        }

        let value = self.convert(value, floats, vector)?;
        self.builder.store(pointer, value, None, [])
    }

    pub fn fill_distances(
        &mut self,
        built_in: BuiltIn,
        length: u32,
        value: Word,
    ) -> Result<(), BuildError> {
        self.capabilities.push(match built_in {
            BuiltIn::ClipDistance => Capability::ClipDistance,
            _ => Capability::CullDistance,
        });

        let of_type =
            VaryingType::Array { element: Box::new(VaryingType::Vector(Vector::FLOAT)), length };
        let variable = self.built_in(built_in, StorageClass::Output, &of_type);

        for index in 0..length {
            let pointer = self.part(variable, StorageClass::Output, Vector::FLOAT, &[index])?;
            self.fill(pointer, Vector::FLOAT, value)?;
        }
        Ok(())
    }

    /// Adds each component to `sum`, a float.
    pub fn add_to(
        &mut self,
        mut sum: Word,
        pointer: Word,
        vector: Vector,
    ) -> Result<Word, BuildError> {
        let value = self.load(vector, pointer)?;
        let value = self.convert(value, vector, Vector { count: vector.count, ..Vector::FLOAT })?;
        let float = self.vector_type(Vector::FLOAT);

        for index in 0..vector.count {
            let term = match vector.count {
                1 => value,
                _ => self.builder.composite_extract(float, None, value, [index])?,
            };
            sum = self.builder.f_add(float, None, sum, term)?;
        }
        Ok(sum)
    }

    /// Changes the width and the kind of number in separate steps, by way of 32 bits: a device that
    /// only stores 16-bit types allows nothing else.
    pub fn convert(
        &mut self,
        mut value: Word,
        mut from: Vector,
        to: Vector,
    ) -> Result<Word, BuildError> {
        use NumericType::{Float, Signed, Unsigned};

        for step in [Vector { bits: 32, ..from }, Vector { bits: 32, ..to }, to] {
            let convert = match (from.number, step.number) {
                _ if step == from => continue,
                (Float, Float) => Builder::f_convert,
                (Float, Signed) => Builder::convert_f_to_s,
                (Float, Unsigned) => Builder::convert_f_to_u,
                (Signed, Float) => Builder::convert_s_to_f,
                (Unsigned, Float) => Builder::convert_u_to_f,
                (_, Signed) => Builder::s_convert,
                (_, Unsigned) => Builder::u_convert,
            };

            let result = self.vector_type(step);
            value = convert(&mut self.builder, result, None, value)?;
            from = step;
        }
        Ok(value)
    }

    pub fn load(&mut self, vector: Vector, pointer: Word) -> Result<Word, BuildError> {
        let result = self.vector_type(vector);
        self.builder.load(result, None, pointer, None, [])
    }

    pub fn part(
        &mut self,
        base: Word,
        class: StorageClass,
        of: Vector,
        path: &[u32],
    ) -> Result<Word, BuildError> {
        if path.is_empty() {
            return Ok(base);
        }

        let pointee = self.vector_type(of);
        let index_type = self.vector_type(Vector::INDEX);
        let pointer = self.builder.type_pointer(None, class, pointee);

        let constant = |&index: &u32| self.builder.constant_bit32(index_type, index);
        let path: Vec<_> = path.iter().map(constant).collect();
        self.builder.access_chain(pointer, None, base, path)
    }

    pub fn counterpart(&mut self, varying: &Varying, class: StorageClass) -> Word {
        let variable = self.variable(class, &varying.of_type);
        for (decoration, value) in decorations(varying.place) {
            self.builder.decorate(variable, decoration, [value]);
        }
        variable
    }

    pub fn built_in(
        &mut self,
        built_in: BuiltIn,
        class: StorageClass,
        of_type: &VaryingType,
    ) -> Word {
        let variable = self.variable(class, of_type);
        self.builder
            .decorate(variable, Decoration::BuiltIn, [Operand::BuiltIn(built_in)]);
        variable
    }

    pub fn variable(&mut self, class: StorageClass, of_type: &VaryingType) -> Word {
        let contents = self.declare_type(of_type);
        let pointer = self.builder.type_pointer(None, class, contents);

        // The builder puts a variable into the selected block, if there is one.
        let block = self.builder.selected_block();
        self.builder
            .select_block(None)
            .expect("selecting no block always works");
        let variable = self.builder.variable(pointer, None, class, None);
        self.builder.select_block(block).expect("it was selected before");

        self.interface.push(variable);
        variable
    }

    fn declare_type(&mut self, of_type: &VaryingType) -> Word {
        match of_type {
            VaryingType::Vector(vector) => self.vector_type(*vector),
            VaryingType::Matrix { column, columns } => {
                let column = self.vector_type(*column);
                self.builder.type_matrix(column, *columns)
            }
            VaryingType::Array { element, length } => {
                let element = self.declare_type(element);
                let index = self.vector_type(Vector::INDEX);
                let length = self.builder.constant_bit32(index, *length);
                self.builder.type_array(element, length)
            }
            VaryingType::Struct { members, is_block } => self.struct_type(members, *is_block),
        }
    }

    fn struct_type(&mut self, members: &[(VaryingType, Place)], is_block: bool) -> Word {
        let types: Vec<_> = members.iter().map(|(member, _)| self.declare_type(member)).collect();
        let id = self.builder.id();
        self.builder.type_struct_id(Some(id), types);

        if is_block {
            self.builder.decorate(id, Decoration::Block, []);
        }
        for (member, (_, place)) in (0..).zip(members) {
            for (decoration, value) in decorations(*place) {
                self.builder.member_decorate(id, member, decoration, [value]);
            }
        }
        id
    }

    pub fn vector_type(&mut self, Vector { number, bits, count }: Vector) -> Word {
        self.capabilities.extend(match (bits, number) {
            (16, _) => Some(Capability::StorageInputOutput16),
            (64, NumericType::Float) => Some(Capability::Float64),
            (64, _) => Some(Capability::Int64),
            _ => None,
        });

        let scalar = match number {
            NumericType::Float => self.builder.type_float(bits, None),
            _ => self.builder.type_int(bits, (number == NumericType::Signed).into()),
        };
        if count == 1 {
            scalar
        } else {
            self.builder.type_vector(scalar, count)
        }
    }
}

fn decorations(place: Place) -> impl Iterator<Item = (Decoration, Operand)> {
    [(Decoration::Location, place.location), (Decoration::Component, place.component)]
        .into_iter()
        .filter_map(|(decoration, value)| Some((decoration, Operand::LiteralBit32(value?))))
}
