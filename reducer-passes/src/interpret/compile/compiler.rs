//! Gives each value its cells.

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use crate::analysis::Snapshot;
use crate::interpret::fault::{Fault, Reason};
use crate::interpret::program::{Program, Register};
use crate::interpret::types::{Shape, Type, TypeIndex};
use crate::interpret::value::Value;
use crate::ir::{Id, Position};
use crate::reflect::Specialization;
use crate::semantics::Scalar;

/// For one invocation, and for the workgroup.
const MOST_CELLS: usize = 1 << 22;

pub(super) type Compiled<T> = Result<T, Box<Fault>>;

pub(super) struct Compiler<'a> {
    pub snapshot: &'a Snapshot,
    pub specialization: &'a Specialization,
    pub program: Program,
    pub type_indices: FxHashMap<Id, TypeIndex>,
    /// Of no cells.
    pub nothing: Register,
    registers: FxHashMap<Id, Register>,
}

impl<'a> Compiler<'a> {
    pub fn new(snapshot: &'a Snapshot, module: u32, specialization: &'a Specialization) -> Self {
        let mut program = Program { module, granule: 4, ..Program::default() };
        let scalar = Scalar::UINT;

        // The first type stands for each one that is unknown.
        program.types.push(Type { shape: Shape::NotModelled, cells: 1, scalar });
        let void = program.types.push(Type { shape: Shape::Void, cells: 0, scalar });

        let nothing = Register { cell: 0, len: 0, of_type: void, scalar };
        let (type_indices, registers) = Default::default();
        Self { snapshot, specialization, program, type_indices, nothing, registers }
    }

    pub fn type_index(&self, id: Id) -> TypeIndex {
        self.type_indices.get(&id).copied().unwrap_or_default()
    }

    pub fn type_of(&self, register: Register) -> &Type {
        &self.program.types[register.of_type]
    }

    /// Until a step writes them, the cells have this flaw.
    pub fn allocate(
        &mut self,
        of_type: TypeIndex,
        reason: Reason,
        at: Position,
    ) -> Compiled<Register> {
        let Type { cells: len, scalar, .. } = self.program.types[of_type];
        let flawed = Value::flawed(reason, Some(self.program.site(at)));

        let cell = grow(&mut self.program.cells, len, flawed)?;
        Ok(Register { cell, len, of_type, scalar })
    }

    pub fn register(&mut self, id: Id) -> Compiled<Register> {
        if let Some(&known) = self.registers.get(&id) {
            return Ok(known);
        }

        let definition = self.snapshot.definition(id);
        let definition =
            definition.ok_or_else(|| Fault::not_modelled("an id with no definition"))?;
        let Some(type_id) = definition.result_type() else { return Ok(self.nothing) };

        let reason = if definition.op == Op::Undef {
            Reason::OpUndef
        } else {
            Reason::NotModelled
        };
        let register = self.allocate(self.type_index(type_id), reason, definition.position)?;
        self.registers.insert(id, register);
        Ok(register)
    }

    pub fn set(&mut self, register: Register, value: Value) {
        self.program.cells[register.cells()].fill(value);
    }

    /// Of a constant, after specialisation.
    pub fn integers(&mut self, id: Id) -> Compiled<Vec<u32>> {
        let register = self.register(id)?;
        let integer = |value: &Value| match *value {
            Value::Bits(bits) => u32::try_from(bits).ok(),
            _ => None,
        };

        let integers: Option<_> =
            self.program.cells[register.cells()].iter().map(integer).collect();
        integers.ok_or_else(|| Fault::not_modelled(format!("the constant {id}")))
    }

    pub fn integer(&mut self, id: Id) -> Compiled<u32> {
        Ok(self.integers(id)?.first().copied().unwrap_or(0))
    }
}

/// Returns the first of the new cells.
pub(super) fn grow(cells: &mut Vec<Value>, count: u32, value: Value) -> Compiled<u32> {
    let first = cells.len();
    if first + count as usize > MOST_CELLS {
        return Err(Fault::not_modelled(format!("a module with over {MOST_CELLS} scalars")));
    }

    cells.resize(first + count as usize, value);
    Ok(first as u32)
}
