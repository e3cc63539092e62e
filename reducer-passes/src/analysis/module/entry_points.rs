//! Entry points and their interface lists.

use rspirv::spirv::{ExecutionMode, Op, StorageClass};
use rustc_hash::FxHashSet;

use crate::analysis::Snapshot;
use crate::ir::{Id, Instruction, Version, opcodes};

impl Snapshot {
    pub fn entry_points(&self) -> impl DoubleEndedIterator<Item = Instruction<'_>> {
        self.globals().filter(|instruction| instruction.op == Op::EntryPoint)
    }

    pub fn is_entry_point(&self, function: Id) -> bool {
        self.users(function).any(|(user, _)| user.op == Op::EntryPoint)
    }

    pub fn has_execution_mode(&self, function: Id, modes: &[ExecutionMode]) -> bool {
        let mut declared =
            self.mentions(function).filter(|(mention, _)| opcodes::is_execution_mode(mention.op));
        declared
            .any(|(declaration, _)| modes.iter().any(|&mode| declaration.word(2) == mode as u32))
    }

    /// Word index and id of each variable in an entry point's interface list.
    pub fn listed_interface<'a>(
        &self,
        entry_point: Instruction<'a>,
    ) -> impl Iterator<Item = (usize, Id)> + use<'a> {
        entry_point.operands().skip(1)
    }

    /// Inputs and outputs belong in interface lists; from version 1.4, every global variable does.
    pub fn belongs_in_interface(&self, id: Id) -> bool {
        self.definition(id).filter(|variable| opcodes::is_variable(variable.op)).is_some_and(
            |variable| match StorageClass::from_u32(variable.word(3)) {
                Some(StorageClass::Input | StorageClass::Output) => true,
                Some(StorageClass::Function) => false,
                _ => self.version() >= Version::one_dot(4),
            },
        )
    }

    /// The variables that an entry point uses and does not list.
    pub fn unlisted_interface(&self, entry_point: Instruction<'_>) -> Vec<Id> {
        let Some(function) = self.function_with_id(entry_point.word(2)) else { return Vec::new() };
        let listed: FxHashSet<Id> = self.listed_interface(entry_point).map(|(_, id)| id).collect();
        let used = self
            .calls()
            .globals_under(function)
            .into_iter()
            .map(|position| self.at(position).word(2));
        used.filter(|&id| self.belongs_in_interface(id) && !listed.contains(&id)).collect()
    }

    /// The list holds all that it must, and nothing that it may not.
    pub fn interface_is_complete(&self, entry_point: Instruction<'_>) -> bool {
        self.listed_interface(entry_point).all(|(_, id)| self.belongs_in_interface(id))
            && self.unlisted_interface(entry_point).is_empty()
    }
}
