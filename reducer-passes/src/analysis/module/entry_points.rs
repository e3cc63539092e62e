//! Entry points, their execution modes and their interface lists.

use rspirv::spirv::{ExecutionMode, Op, StorageClass};
use rustc_hash::FxHashSet;

use crate::analysis::snapshot::Snapshot;
use crate::ir::views::{AnyVariable, OpEntryPoint, OpExecutionMode, OpVariable};
use crate::ir::{Id, Version};

impl Snapshot {
    pub fn entry_points(&self) -> impl DoubleEndedIterator<Item = OpEntryPoint<'_>> {
        self.every_global()
    }

    pub fn is_entry_point(&self, function: Id) -> bool {
        self.users(function).any(|user| user.op == Op::EntryPoint)
    }

    pub fn execution_modes(&self, function: Id) -> impl Iterator<Item = OpExecutionMode<'_>> {
        self.mentions(function).filter_map(OpExecutionMode::of)
    }

    /// The function has at least one of these.
    pub fn has_execution_mode(&self, function: Id, wanted: &[ExecutionMode]) -> bool {
        self.execution_modes(function)
            .filter_map(OpExecutionMode::mode)
            .any(|mode| wanted.contains(&mode))
    }

    pub fn has_local_size(&self, function: Id) -> bool {
        self.has_execution_mode(function, &[ExecutionMode::LocalSize, ExecutionMode::LocalSizeId])
    }

    pub fn output_variables(&self) -> impl Iterator<Item = OpVariable<'_>> {
        self.every_global::<OpVariable>()
            .filter(|variable| variable.storage_class() == Some(StorageClass::Output))
    }

    /// Inputs and outputs belong in interface lists; from version 1.4, every global variable does.
    pub fn belongs_in_interface(&self, id: Id) -> bool {
        let Some(variable) = self.defined_by::<AnyVariable>(id) else { return false };

        match variable.storage_class() {
            Some(StorageClass::Input | StorageClass::Output) => true,
            Some(StorageClass::Function) => false,
            _ => self.version() >= Version::one_dot(4),
        }
    }

    /// The variables that an entry point uses and does not list.
    pub fn unlisted_interface(&self, entry_point: OpEntryPoint<'_>) -> Vec<Id> {
        let Some(function) = self.function_with_id(entry_point.function()) else {
            return Vec::new();
        };
        let listed: FxHashSet<Id> = entry_point.interface().map(|(_, id)| id).collect();

        self.calls()
            .globals_under(function)
            .into_iter()
            .map(|variable| self.at(variable).id())
            .filter(|&id| self.belongs_in_interface(id) && !listed.contains(&id))
            .collect()
    }

    /// The list holds all that it must, and nothing that it may not.
    pub fn interface_is_complete(&self, entry_point: OpEntryPoint<'_>) -> bool {
        entry_point.interface().all(|(_, id)| self.belongs_in_interface(id))
            && self.unlisted_interface(entry_point).is_empty()
    }
}
