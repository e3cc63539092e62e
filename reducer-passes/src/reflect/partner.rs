//! Writes the other stage of a graphics pipeline.
//!
//! Drivers link stages, and drop the code behind an input that is constant or an output that is
//! never read. So a partner computes every input from the vertex index, and sums every output.

use rspirv::binary::Assemble;
use rspirv::dr::{Builder, Error, Operand};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel,
    FunctionControl, MemoryModel, StorageClass,
};

use super::varyings::{Place, Shape};
use super::{Interface, Number, Slot, Varying, Vector};
use crate::ir::{Id, Module};

const FLOAT: Vector = Vector { number: Number::Float, bits: 32, count: 1 };
const INDEX: Vector = Vector { number: Number::Unsigned, ..FLOAT };
const FOUR_FLOATS: Vector = Vector { count: 4, ..FLOAT };

/// A vertex shader, named `main`, that writes every input of a fragment shader.
pub fn vertex_partner(fragment: &Interface) -> Module {
    Writer::write(ExecutionModel::Vertex, |writer| {
        let index =
            writer.built_in(BuiltIn::VertexIndex, StorageClass::Input, &Shape::Vector(INDEX));
        let index = writer.load(INDEX, index)?;
        let seed = writer.convert(index, INDEX, FLOAT)?;
        let shape = Shape::Vector(FOUR_FLOATS);
        let position = writer.built_in(BuiltIn::Position, StorageClass::Output, &shape);
        writer.fill(position, FOUR_FLOATS, seed)?;
        for &(built_in, length) in &fragment.distances {
            writer.fill_distances(built_in, length, seed)?;
        }
        for input in &fragment.inputs {
            let variable = writer.counterpart(input, StorageClass::Output);
            for Slot { path, vector, .. } in &input.slots {
                let pointer = writer.part(variable, StorageClass::Output, *vector, path)?;
                writer.fill(pointer, *vector, seed)?;
            }
        }
        Ok(())
    })
}

/// A fragment shader, named `main`, whose colour depends on every output of a vertex shader.
pub fn fragment_partner(vertex: &Interface) -> Module {
    Writer::write(ExecutionModel::Fragment, |writer| {
        let float = writer.vector(FLOAT);
        let mut sum = writer.builder.constant_bit32(float, 0);
        for output in &vertex.outputs {
            let variable = writer.counterpart(output, StorageClass::Input);
            if output.slots.iter().any(|s| s.vector.number != Number::Float || s.vector.bits == 64)
            {
                writer.builder.decorate(variable, Decoration::Flat, []);
            }
            for Slot { path, vector, .. } in &output.slots {
                let pointer = writer.part(variable, StorageClass::Input, *vector, path)?;
                sum = writer.add_to(sum, pointer, *vector)?;
            }
        }
        let colour = writer.variable(StorageClass::Output, &Shape::Vector(FOUR_FLOATS));
        writer.builder.decorate(colour, Decoration::Location, [Operand::LiteralBit32(0)]);
        writer.fill(colour, FOUR_FLOATS, sum)
    })
}

struct Writer {
    builder: Builder,
    capabilities: Vec<Capability>,
    interface: Vec<Id>,
}

impl Writer {
    fn write(stage: ExecutionModel, body: impl FnOnce(&mut Self) -> Result<(), Error>) -> Module {
        let capabilities = vec![Capability::Shader];
        let mut writer = Self { builder: Builder::new(), capabilities, interface: Vec::new() };
        let main = writer.function(body).expect("the instructions are all inside one block");
        let Self { mut builder, mut capabilities, interface } = writer;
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
        capabilities.into_iter().for_each(|capability| builder.capability(capability));
        let words = builder.module().assemble();
        let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
        Module::parse(&bytes).expect("an assembled module is well framed")
    }

    fn function(&mut self, body: impl FnOnce(&mut Self) -> Result<(), Error>) -> Result<Id, Error> {
        let void = self.builder.type_void();
        let signature = self.builder.type_function(void, []);
        let main = self.builder.begin_function(void, None, FunctionControl::NONE, signature)?;
        self.builder.begin_block(None)?;
        body(self)?;
        self.builder.ret()?;
        self.builder.end_function()?;
        Ok(main)
    }

    /// Stores `value`, a float, in each component.
    fn fill(&mut self, pointer: Id, vector: Vector, mut value: Id) -> Result<(), Error> {
        let floats = Vector { count: vector.count, ..FLOAT };
        if vector.count > 1 {
            let (result, copies) = (self.vector(floats), vec![value; vector.count as usize]);
            value = self.builder.composite_construct(result, None, copies)?;
        }
        let value = self.convert(value, floats, vector)?;
        self.builder.store(pointer, value, None, [])
    }

    fn fill_distances(&mut self, built_in: BuiltIn, length: u32, value: Id) -> Result<(), Error> {
        self.capabilities.push(match built_in {
            BuiltIn::ClipDistance => Capability::ClipDistance,
            _ => Capability::CullDistance,
        });
        let shape = Shape::Array { element: Box::new(Shape::Vector(FLOAT)), length };
        let variable = self.built_in(built_in, StorageClass::Output, &shape);
        (0..length).try_for_each(|index| {
            let pointer = self.part(variable, StorageClass::Output, FLOAT, &[index])?;
            self.fill(pointer, FLOAT, value)
        })
    }

    /// Adds each component to `sum`, a float.
    fn add_to(&mut self, mut sum: Id, pointer: Id, vector: Vector) -> Result<Id, Error> {
        let value = self.load(vector, pointer)?;
        let value = self.convert(value, vector, Vector { count: vector.count, ..FLOAT })?;
        let float = self.vector(FLOAT);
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
    fn convert(&mut self, mut value: Id, mut from: Vector, to: Vector) -> Result<Id, Error> {
        use Number::{Float, Signed, Unsigned};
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
            let result = self.vector(step);
            value = convert(&mut self.builder, result, None, value)?;
            from = step;
        }
        Ok(value)
    }

    fn load(&mut self, vector: Vector, pointer: Id) -> Result<Id, Error> {
        let result = self.vector(vector);
        self.builder.load(result, None, pointer, None, [])
    }

    fn part(
        &mut self,
        base: Id,
        class: StorageClass,
        of: Vector,
        path: &[u32],
    ) -> Result<Id, Error> {
        if path.is_empty() {
            return Ok(base);
        }
        let (pointee, index) = (self.vector(of), self.vector(INDEX));
        let pointer = self.builder.type_pointer(None, class, pointee);
        let path: Vec<_> = path.iter().map(|&i| self.builder.constant_bit32(index, i)).collect();
        self.builder.access_chain(pointer, None, base, path)
    }

    fn counterpart(&mut self, varying: &Varying, class: StorageClass) -> Id {
        let variable = self.variable(class, &varying.shape);
        for (decoration, value) in decorations(varying.place) {
            self.builder.decorate(variable, decoration, [value]);
        }
        variable
    }

    fn built_in(&mut self, built_in: BuiltIn, class: StorageClass, shape: &Shape) -> Id {
        let variable = self.variable(class, shape);
        self.builder.decorate(variable, Decoration::BuiltIn, [Operand::BuiltIn(built_in)]);
        variable
    }

    fn variable(&mut self, class: StorageClass, shape: &Shape) -> Id {
        let contents = self.shape(shape);
        let pointer = self.builder.type_pointer(None, class, contents);
        // The builder puts a variable into the selected block, if there is one.
        let block = self.builder.selected_block();
        self.builder.select_block(None).expect("selecting no block always works");
        let variable = self.builder.variable(pointer, None, class, None);
        self.builder.select_block(block).expect("it was selected before");
        self.interface.push(variable);
        variable
    }

    fn shape(&mut self, shape: &Shape) -> Id {
        match shape {
            Shape::Vector(vector) => self.vector(*vector),
            Shape::Matrix { column, columns } => {
                let column = self.vector(*column);
                self.builder.type_matrix(column, *columns)
            }
            Shape::Array { element, length } => {
                let (element, index) = (self.shape(element), self.vector(INDEX));
                let length = self.builder.constant_bit32(index, *length);
                self.builder.type_array(element, length)
            }
            Shape::Struct { members, is_block } => self.structure(members, *is_block),
        }
    }

    fn structure(&mut self, members: &[(Shape, Place)], is_block: bool) -> Id {
        let types: Vec<_> = members.iter().map(|(member, _)| self.shape(member)).collect();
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

    fn vector(&mut self, Vector { number, bits, count }: Vector) -> Id {
        self.capabilities.extend(match (bits, number) {
            (16, _) => Some(Capability::StorageInputOutput16),
            (64, Number::Float) => Some(Capability::Float64),
            (64, _) => Some(Capability::Int64),
            _ => None,
        });
        let scalar = match number {
            Number::Float => self.builder.type_float(bits, None),
            _ => self.builder.type_int(bits, (number == Number::Signed).into()),
        };
        if count == 1 { scalar } else { self.builder.type_vector(scalar, count) }
    }
}

fn decorations(place: Place) -> impl Iterator<Item = (Decoration, Operand)> {
    [(Decoration::Location, place.location), (Decoration::Component, place.component)]
        .into_iter()
        .filter_map(|(decoration, value)| Some((decoration, Operand::LiteralBit32(value?))))
}
