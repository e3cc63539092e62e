//! The inputs and outputs of a partner, which mirror those of its neighbours.

use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, Capability, Decoration, ExecutionModel, StorageClass, Word};

use super::writer::{Built, StageWriter, Variable};
use crate::reflect::built_ins::BuiltInVariable;
use crate::reflect::interface::Interface;
use crate::reflect::varyings::{NumericType, Rate, Slot, Varying, VaryingType, Vector};

pub(super) const FOUR_FLOATS: Vector = Vector { count: 4, ..Vector::FLOAT };

/// No device has more clip or cull distances.
const MAX_DISTANCES: u32 = 32;

/// The stages on either side of a partner, where the pipeline has them yet.
#[derive(Clone, Copy, Default)]
pub struct Neighbours<'a> {
    pub before: Option<&'a Interface>,
    pub after: Option<&'a Interface>,
}

/// A float for each component of a location.
pub(super) type Floats = [Word; 4];

/// The lengths of the arrays over vertices and over primitives, in a stage that has them.
#[derive(Clone, Copy, Default)]
pub(super) struct Arrays {
    pub vertices: Option<u32>,
    pub primitives: Option<u32>,
}

impl Arrays {
    pub fn over_vertices(length: u32) -> Self {
        Self { vertices: Some(length), primitives: None }
    }

    fn length(self, rate: Rate) -> Option<u32> {
        match rate {
            Rate::Vertex => self.vertices,
            Rate::Primitive => self.primitives,
            Rate::Patch => None,
        }
    }
}

/// One vector that a partner reads or writes.
struct Port {
    variable: Variable,
    path: Vec<u32>,
    vector: Vector,
    rate: Rate,
    is_arrayed: bool,
    is_position: bool,
    location: u32,
    component: u32,
}

#[derive(Default)]
pub(super) struct Ports(Vec<Port>);

impl Ports {
    /// Declares all that `before` puts out. Only what it writes is read.
    pub fn inputs(writer: &mut StageWriter, before: Option<&Interface>, arrays: Arrays) -> Self {
        let mut ports = Self::default();
        let Some(before) = before else { return ports };

        for output in &before.outputs {
            let variable = counterpart(writer, output, StorageClass::Input, arrays);
            let is_flat = output.rate == Rate::Primitive || !output.slots.iter().all(interpolates);
            if writer.stage == ExecutionModel::Fragment && is_flat {
                writer.builder.decorate(variable.id, Decoration::Flat, []);
            }
            if output.is_written {
                ports.add_slots(variable, &output.slots, output.rate, arrays);
            }
        }

        if writer.stage != ExecutionModel::Fragment {
            let is_used =
                |one: &BuiltInVariable| one.built_in == BuiltIn::Position && one.is_written;
            let built_ins = per_vertex(&before.built_in_outputs);
            ports.add_built_ins(writer, StorageClass::Input, &built_ins, is_used, arrays);
        }
        ports
    }

    /// Declares a position, and all that `after` takes in. Without `after`, there is one varying.
    pub fn outputs(writer: &mut StageWriter, after: Option<&Interface>, arrays: Arrays) -> Self {
        let mut ports = Self::default();

        let mut built_ins = after.map_or(Vec::new(), |after| per_vertex(&after.built_in_inputs));
        if built_ins.iter().all(|one| one.built_in != BuiltIn::Position) {
            built_ins.push(BuiltInVariable {
                built_in: BuiltIn::Position,
                is_member: false,
                is_accessed: true,
                is_written: false,
                length: None,
            });
        }
        let is_used = |one: &BuiltInVariable| one.is_accessed || one.built_in == BuiltIn::Position;
        ports.add_built_ins(writer, StorageClass::Output, &built_ins, is_used, arrays);

        let only = [Varying::four_floats()];
        for input in after.map_or(&only[..], |after| &after.inputs) {
            let variable = counterpart(writer, input, StorageClass::Output, arrays);
            ports.add_slots(variable, &input.slots, input.rate, arrays);
        }
        ports
    }

    pub fn of_payload(variable: Variable, slots: &[Slot]) -> Self {
        let mut ports = Self::default();
        ports.add_slots(variable, slots, Rate::Vertex, Arrays::default());
        ports
    }

    /// The position of one vertex, if the stage before wrote it.
    pub fn position(&self, writer: &mut StageWriter, vertex: Word) -> Built<Option<Floats>> {
        let Some(port) = self.0.iter().find(|port| port.is_position) else { return Ok(None) };
        let pointer = port.pointer(writer, Some(vertex))?;

        Ok(writer.load_floats(pointer, port.vector)?.try_into().ok())
    }

    /// The mean of all the vectors of one vertex, if there are any.
    pub fn mean(&self, writer: &mut StageWriter, vertex: Option<Word>) -> Built<Option<Floats>> {
        if self.0.is_empty() {
            return Ok(None);
        }

        let mut sums = [writer.float(0.0); 4];
        for port in &self.0 {
            let pointer = port.pointer(writer, vertex)?;
            for (index, value) in writer.load_floats(pointer, port.vector)?.into_iter().enumerate()
            {
                let sum = &mut sums[port.place_of(index)];
                *sum = writer.add(*sum, value)?;
            }
        }

        for sum in &mut sums {
            *sum = writer.scale(*sum, 1.0 / self.0.len() as f32, 0.0)?;
        }
        Ok(Some(sums))
    }

    /// Writes one vertex, patch or primitive. Each location gets slightly different values.
    pub fn write(
        &self,
        writer: &mut StageWriter,
        (rate, element): (Rate, Option<Word>),
        position: Floats,
        values: Floats,
    ) -> Built<()> {
        for port in self.0.iter().filter(|port| port.rate == rate) {
            let mut floats = Vec::new();
            for index in 0..port.vector.count as usize {
                let value = if port.is_position { position } else { values }[port.place_of(index)];
                floats.push(match port.location % 64 {
                    0 => value,
                    location => writer.scale(value, 1.0, location as f32 / 64.0)?,
                });
            }

            let pointer = port.pointer(writer, element)?;
            writer.store(pointer, port.vector, &floats)?;
        }
        Ok(())
    }

    fn add_slots(&mut self, variable: Variable, slots: &[Slot], rate: Rate, arrays: Arrays) {
        self.0.extend(slots.iter().map(|slot| Port {
            variable,
            path: slot.path.clone(),
            vector: slot.vector,
            rate,
            is_arrayed: arrays.length(rate).is_some(),
            is_position: false,
            location: slot.location,
            component: slot.component,
        }));
    }

    /// The two sides of a block must have the same members, be they used or not.
    fn add_built_ins(
        &mut self,
        writer: &mut StageWriter,
        class: StorageClass,
        built_ins: &[BuiltInVariable],
        is_used: impl Fn(&BuiltInVariable) -> bool,
        arrays: Arrays,
    ) {
        let (members, loose): (Vec<_>, Vec<_>) = built_ins.iter().partition(|one| one.is_member);

        if !members.is_empty() {
            let block = built_in_block(writer, &members);
            let contents = writer.array_type(block, arrays.vertices);
            let variable = writer.variable_of(class, contents);

            for (member, one) in (0..).zip(&members).filter(|(_, one)| is_used(one)) {
                self.add_built_in(writer, variable, &[member], one, arrays);
            }
        }

        for one in loose.iter().filter(|one| is_used(one)) {
            let of_type = built_in_type(one).in_array(arrays.vertices);
            let variable = writer.built_in(one.built_in, class, &of_type);
            self.add_built_in(writer, variable, &[], one, arrays);
        }
    }

    fn add_built_in(
        &mut self,
        writer: &mut StageWriter,
        variable: Variable,
        path: &[u32],
        one: &BuiltInVariable,
        arrays: Arrays,
    ) {
        use ExecutionModel::{TessellationControl, TessellationEvaluation};

        let tessellates = matches!(writer.stage, TessellationControl | TessellationEvaluation);
        writer.capabilities.extend(match one.built_in {
            BuiltIn::ClipDistance => Some(Capability::ClipDistance),
            BuiltIn::CullDistance => Some(Capability::CullDistance),
            BuiltIn::PointSize if tessellates => Some(Capability::TessellationPointSize),
            _ => None,
        });

        let is_position = one.built_in == BuiltIn::Position;
        let paths = match built_in_type(one) {
            VaryingType::Array { length, .. } => {
                (0..length).map(|index| [path, &[index]].concat()).collect()
            }
            _ => vec![path.to_vec()],
        };
        self.0.extend(paths.into_iter().map(|path| Port {
            variable,
            path,
            vector: if is_position { FOUR_FLOATS } else { Vector::FLOAT },
            rate: Rate::Vertex,
            is_arrayed: arrays.vertices.is_some(),
            is_position,
            location: 0,
            // The last of the values is never zero, so nothing is clipped and points have a size.
            component: if is_position { 0 } else { 3 },
        }));
    }
}

impl Port {
    fn pointer(&self, writer: &mut StageWriter, element: Option<Word>) -> Built<Word> {
        let element = element.filter(|_| self.is_arrayed);
        writer.part(self.variable, element, &self.path, self.vector)
    }

    /// Which of four values goes with a component.
    fn place_of(&self, component: usize) -> usize {
        (self.component as usize + component) % 4
    }
}

fn counterpart(
    writer: &mut StageWriter,
    varying: &Varying,
    class: StorageClass,
    arrays: Arrays,
) -> Variable {
    let of_type = varying.of_type.clone().in_array(arrays.length(varying.rate));
    let variable = writer.variable(class, &of_type);
    writer.place(variable, varying.place);

    match varying.rate {
        Rate::Vertex => {}
        Rate::Patch => writer.builder.decorate(variable.id, Decoration::Patch, []),
        Rate::Primitive => {
            writer.capabilities.push(Capability::MeshShadingEXT);
            writer.builder.decorate(variable.id, Decoration::PerPrimitiveEXT, []);
        }
    }
    variable
}

fn interpolates(slot: &Slot) -> bool {
    slot.vector.number == NumericType::Float && slot.vector.bits != 64
}

/// The built-ins that one stage hands to the next.
fn per_vertex(built_ins: &[BuiltInVariable]) -> Vec<BuiltInVariable> {
    use BuiltIn::{ClipDistance, CullDistance, PointSize, Position};

    let is_handed_on = |one: &BuiltInVariable| {
        matches!(one.built_in, Position | PointSize | ClipDistance | CullDistance)
    };
    built_ins.iter().copied().filter(is_handed_on).collect()
}

fn built_in_type(one: &BuiltInVariable) -> VaryingType {
    match one.built_in {
        BuiltIn::Position => VaryingType::Vector(FOUR_FLOATS),
        BuiltIn::PointSize => VaryingType::Vector(Vector::FLOAT),
        _ => {
            let length = one.length.unwrap_or(1).clamp(1, MAX_DISTANCES);
            VaryingType::Vector(Vector::FLOAT).in_array(Some(length))
        }
    }
}

fn built_in_block(writer: &mut StageWriter, members: &[BuiltInVariable]) -> Word {
    let types: Vec<_> = members
        .iter()
        .map(|member| writer.declare_type(&built_in_type(member)))
        .collect();
    let block = writer.builder.id();
    writer.builder.type_struct_id(Some(block), types);
    writer.builder.decorate(block, Decoration::Block, []);

    for (index, member) in (0..).zip(members) {
        let built_in = Operand::BuiltIn(member.built_in);
        writer
            .builder
            .member_decorate(block, index, Decoration::BuiltIn, [built_in]);
    }
    block
}
