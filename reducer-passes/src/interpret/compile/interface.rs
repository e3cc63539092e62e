//! The place of each scalar of an input or an output.

use rspirv::spirv::{BuiltIn, Decoration, StorageClass};

use super::compiler::{Compiled, Compiler, grow};
use crate::analysis::Snapshot;
use crate::interpret::ports::{Interpolation, Place, Port};
use crate::interpret::program::Register;
use crate::interpret::types::{Shape, TypeIndex, Types};
use crate::interpret::value::Value;
use crate::ir::Id;
use crate::ir::views::{OpTypeStruct, OpVariable};
use crate::semantics::{Scalar, ScalarKind};

impl Compiler<'_> {
    /// As an input that the module does not declare.
    pub fn add_fragment_coordinates(&mut self) -> Compiled<Register> {
        let scalar = Scalar { kind: ScalarKind::Float, width: 32 };
        let cell = grow(&mut self.program.cells, 2, Value::Bits(0))?;

        self.program.inputs.extend([0, 1].map(|axis| Port {
            place: Place::BuiltIn(BuiltIn::FragCoord, axis),
            scalar,
            interpolation: Interpolation::NoPerspective,
            is_relaxed: false,
            cell: cell + axis,
        }));
        Ok(Register { cell, len: 2, scalar, ..self.nothing })
    }

    pub fn add_ports(&mut self, variable: OpVariable<'_>, contents: Register) {
        let is_input = match variable.storage_class() {
            Some(StorageClass::Input) => true,
            Some(StorageClass::Output) => false,
            _ => return,
        };

        let next = Port {
            place: Place::Location { location: 0, component: 0 },
            scalar: contents.scalar,
            interpolation: Interpolation::Perspective,
            is_relaxed: false,
            cell: contents.cell,
        };
        let mut walk = Walk { types: &self.program.types, next, ports: Vec::new() };
        for found in self.snapshot.decorations(variable.id()) {
            walk.obey(found.decoration(), found.value());
        }

        match self
            .snapshot
            .pointee_of(variable.id())
            .and_then(|id| self.snapshot.defined_by(id))
        {
            Some(block) => walk.members(self.snapshot, block, contents.of_type),
            None => walk.visit(contents.of_type),
        }

        let ports = walk.ports;
        let is_used = self.snapshot.uses(variable.id()).len() > 0;
        self.program.sees_subgroups |= is_used && ports.iter().any(describes_subgroup);
        if is_input {
            &mut self.program.inputs
        } else {
            &mut self.program.outputs
        }
        .extend(ports);
    }
}

fn describes_subgroup(port: &Port) -> bool {
    use BuiltIn::*;

    let Place::BuiltIn(built_in, _) = port.place else { return false };
    matches!(built_in, SubgroupSize | NumSubgroups | SubgroupId | SubgroupLocalInvocationId)
        || (SubgroupEqMask as u32..=SubgroupLtMask as u32).contains(&(built_in as u32))
}

struct Walk<'a> {
    types: &'a Types,
    next: Port,
    ports: Vec<Port>,
}

impl Walk<'_> {
    fn obey(&mut self, decoration: Option<Decoration>, value: u32) {
        let next = &mut self.next;
        match (decoration, &mut next.place) {
            (Some(Decoration::Location), Place::Location { location, .. }) => *location = value,
            (Some(Decoration::Component), Place::Location { component, .. }) => *component = value,
            (Some(Decoration::BuiltIn), place) => {
                *place = BuiltIn::from_u32(value)
                    .map_or(Place::NotModelled, |one| Place::BuiltIn(one, 0));
            }
            (Some(Decoration::PerVertexKHR | Decoration::ExplicitInterpAMD), place) => {
                *place = Place::NotModelled;
            }
            (Some(Decoration::Index), place) if value > 0 => *place = Place::NotModelled,
            (Some(Decoration::Flat), _) => next.interpolation = Interpolation::Flat,
            (Some(Decoration::NoPerspective), _) => {
                next.interpolation = Interpolation::NoPerspective
            }
            (Some(Decoration::RelaxedPrecision), _) => next.is_relaxed = true,
            _ => {}
        }
    }

    fn members(&mut self, snapshot: &Snapshot, block: OpTypeStruct<'_>, of_type: TypeIndex) {
        let (types, whole, id): (_, _, Id) = (self.types, self.next, block.id());

        for (index, (member, _)) in (0..).zip(types[of_type].parts(types)) {
            let place = match self.next.place {
                Place::Location { location, .. } => Place::Location { location, component: 0 },
                _ => whole.place,
            };
            self.next = Port { place, cell: self.next.cell, ..whole };

            for found in snapshot.member_decorations(id).filter(|found| found.member() == index) {
                self.obey(found.decoration(), found.value());
            }
            self.visit(member);
        }
    }

    fn visit(&mut self, of_type: TypeIndex) {
        let types = self.types;
        let declared = &types[of_type];
        if !matches!(declared.shape, Shape::Scalar | Shape::Vector { .. }) {
            let parts = declared.parts(types).take_while(|_| declared.cells > 0);
            return parts.for_each(|(part, _)| self.visit(part));
        }

        let width = declared.scalar.width.div_ceil(32);
        for index in 0..declared.cells {
            let place = match self.next.place {
                Place::Location { location, component } => {
                    let along = component.saturating_add(index * width);
                    Place::Location {
                        location: location.saturating_add(along / 4),
                        component: along % 4,
                    }
                }
                Place::BuiltIn(built_in, first) => Place::BuiltIn(built_in, first + index),
                Place::NotModelled => Place::NotModelled,
            };
            let cell = self.next.cell + index;
            self.ports
                .push(Port { place, cell, scalar: declared.scalar, ..self.next });
        }

        self.next.cell += declared.cells;
        match &mut self.next.place {
            Place::Location { location, .. } => {
                *location = location.saturating_add((declared.cells * width).div_ceil(4));
            }
            Place::BuiltIn(_, first) => *first += declared.cells,
            Place::NotModelled => {}
        }
    }
}
