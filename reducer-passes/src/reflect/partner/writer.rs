//! Builds a small shader from loads, conversions and stores of varyings.

use rspirv::dr::{Builder, Operand};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel,
    FunctionControl, MemoryModel, StorageClass, Word,
};

use rustc_hash::FxHashMap;

use crate::ir::{Module, Version};
use crate::reflect::varyings::{NumericType, Place, VaryingType, Vector};

pub(super) type Built<T> = Result<T, rspirv::dr::Error>;

#[derive(Clone, Copy)]
pub(super) struct Variable {
    pub id: Word,
    class: StorageClass,
}

pub(super) struct StageWriter {
    pub builder: Builder,
    pub stage: ExecutionModel,
    pub capabilities: Vec<Capability>,
    main: Word,
    interface: Vec<Word>,
    constants: FxHashMap<(Word, u32), Word>,
}

impl StageWriter {
    /// The entry point is named `main`. A `body` that ends the block itself needs no return.
    pub fn write(
        stage: ExecutionModel,
        version: Version,
        body: impl FnOnce(&mut Self) -> Built<()>,
    ) -> Module {
        let mut builder = Builder::new();
        let mut writer = Self {
            main: builder.id(),
            builder,
            stage,
            capabilities: vec![Capability::Shader],
            interface: Vec::new(),
            constants: FxHashMap::default(),
        };

        writer
            .function(body)
            .expect("the instructions are all inside one block");
        writer.finish(version)
    }

    fn finish(self, version: Version) -> Module {
        use rspirv::binary::Assemble;

        let Self { mut builder, stage, mut capabilities, main, interface, .. } = self;

        builder.set_version(1, version.minor() as u8);
        builder.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
        builder.entry_point(stage, main, "main", interface);

        capabilities.sort();
        capabilities.dedup();
        for capability in capabilities {
            builder.capability(capability);
            match capability {
                Capability::StorageInputOutput16 if version < Version::one_dot(3) => {
                    builder.extension("SPV_KHR_16bit_storage")
                }
                Capability::MeshShadingEXT => builder.extension("SPV_EXT_mesh_shader"),
                Capability::RayTracingKHR => builder.extension("SPV_KHR_ray_tracing"),
                _ => {}
            }
        }

        let words = builder.module().assemble();
        let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
        Module::parse(&bytes).expect("an assembled module is well framed")
    }

    fn function(&mut self, body: impl FnOnce(&mut Self) -> Built<()>) -> Built<()> {
        let void = self.builder.type_void();
        let signature = self.builder.type_function(void, []);
        self.builder
            .begin_function(void, Some(self.main), FunctionControl::NONE, signature)?;
        self.builder.begin_block(None)?;

        body(self)?;

        if self.builder.selected_block().is_some() {
            self.builder.ret()?;
        }
        self.builder.end_function()
    }

    pub fn mode(&mut self, mode: ExecutionMode, parameters: &[u32]) {
        self.builder.execution_mode(self.main, mode, parameters);
    }

    pub fn index(&mut self, value: u32) -> Word {
        self.constant(Vector::INDEX, value)
    }

    pub fn float(&mut self, value: f32) -> Word {
        self.constant(Vector::FLOAT, value.to_bits())
    }

    fn constant(&mut self, scalar: Vector, bits: u32) -> Word {
        let of_type = self.vector_type(scalar);
        let known = self.constants.entry((of_type, bits));
        *known.or_insert_with(|| self.builder.constant_bit32(of_type, bits))
    }

    pub fn add(&mut self, left: Word, right: Word) -> Built<Word> {
        let float = self.vector_type(Vector::FLOAT);
        self.builder.f_add(float, None, left, right)
    }

    /// `value * factor + term`.
    pub fn scale(&mut self, value: Word, factor: f32, term: f32) -> Built<Word> {
        let float = self.vector_type(Vector::FLOAT);
        let (factor, term) = (self.float(factor), self.float(term));

        let product = self.builder.f_mul(float, None, value, factor)?;
        self.add(product, term)
    }

    /// Stores one 32-bit float in each component.
    pub fn store(&mut self, pointer: Word, vector: Vector, floats: &[Word]) -> Built<()> {
        let as_floats = Vector { count: vector.count, ..Vector::FLOAT };
        let value = self.construct(as_floats, floats)?;

        let value = self.convert(value, as_floats, vector)?;
        self.builder.store(pointer, value, None, [])
    }

    pub fn construct(&mut self, vector: Vector, components: &[Word]) -> Built<Word> {
        if let &[scalar] = components {
            return Ok(scalar);
        }

        let result = self.vector_type(vector);
        self.builder.composite_construct(result, None, components.to_vec())
    }

    /// Each component as a 32-bit float.
    pub fn load_floats(&mut self, pointer: Word, vector: Vector) -> Built<Vec<Word>> {
        let value = self.load(vector, pointer)?;
        let value = self.convert(value, vector, Vector { count: vector.count, ..Vector::FLOAT })?;
        if vector.count == 1 {
            return Ok(vec![value]);
        }

        let float = self.vector_type(Vector::FLOAT);
        (0..vector.count)
            .map(|index| self.builder.composite_extract(float, None, value, [index]))
            .collect()
    }

    /// Changes the width and the kind of number in separate steps, by way of 32 bits: a device that
    /// only stores 16-bit types allows nothing else.
    pub fn convert(&mut self, mut value: Word, mut from: Vector, to: Vector) -> Built<Word> {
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

    pub fn load(&mut self, vector: Vector, pointer: Word) -> Built<Word> {
        let result = self.vector_type(vector);
        self.builder.load(result, None, pointer, None, [])
    }

    /// The part at `path`, of the element `vertex` if the variable is an array over vertices.
    pub fn part(
        &mut self,
        variable: Variable,
        vertex: Option<Word>,
        path: &[u32],
        of: Vector,
    ) -> Built<Word> {
        let indices: Vec<_> = vertex
            .into_iter()
            .chain(path.iter().map(|&index| self.index(index)))
            .collect();
        if indices.is_empty() {
            return Ok(variable.id);
        }

        let pointee = self.vector_type(of);
        let pointer = self.builder.type_pointer(None, variable.class, pointee);
        self.builder.access_chain(pointer, None, variable.id, indices)
    }

    pub fn decorate(&mut self, variable: Variable, decoration: Decoration, value: u32) {
        self.builder
            .decorate(variable.id, decoration, [Operand::LiteralBit32(value)]);
    }

    pub fn place(&mut self, variable: Variable, place: Place) {
        for (decoration, value) in decorations(place) {
            self.builder.decorate(variable.id, decoration, [value]);
        }
    }

    pub fn load_built_in(&mut self, built_in: BuiltIn, vector: Vector) -> Built<Word> {
        let variable = self.built_in(built_in, StorageClass::Input, &VaryingType::Vector(vector));
        self.load(vector, variable.id)
    }

    pub fn built_in(
        &mut self,
        built_in: BuiltIn,
        class: StorageClass,
        of_type: &VaryingType,
    ) -> Variable {
        let variable = self.variable(class, of_type);
        self.builder
            .decorate(variable.id, Decoration::BuiltIn, [Operand::BuiltIn(built_in)]);
        variable
    }

    pub fn variable(&mut self, class: StorageClass, of_type: &VaryingType) -> Variable {
        let contents = self.declare_type(of_type);
        self.variable_of(class, contents)
    }

    pub fn variable_of(&mut self, class: StorageClass, contents: Word) -> Variable {
        let pointer = self.builder.type_pointer(None, class, contents);

        // The builder puts a variable into the selected block, if there is one.
        let block = self.builder.selected_block();
        self.builder
            .select_block(None)
            .expect("selecting no block always works");
        let variable = self.builder.variable(pointer, None, class, None);
        self.builder.select_block(block).expect("it was selected before");

        self.interface.push(variable);
        Variable { id: variable, class }
    }

    pub fn declare_type(&mut self, of_type: &VaryingType) -> Word {
        match of_type {
            VaryingType::Bool => self.builder.type_bool(),
            VaryingType::Vector(vector) => self.vector_type(*vector),
            VaryingType::Matrix { column, columns } => {
                let column = self.vector_type(*column);
                self.builder.type_matrix(column, *columns)
            }
            VaryingType::Array { element, length } => {
                let element = self.declare_type(element);
                self.array_type(element, Some(*length))
            }
            VaryingType::Struct { members, is_block } => self.struct_type(members, *is_block),
        }
    }

    /// Without a length, the element itself.
    pub fn array_type(&mut self, element: Word, length: Option<u32>) -> Word {
        let Some(length) = length else { return element };
        let length = self.index(length);
        self.builder.type_array(element, length)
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
