//! What the user has asked to stay, with `--keep-interface` or `--target-function`.

use rspirv::spirv::{Decoration, Op, StorageClass};

use crate::analysis::snapshot::Snapshot;
use crate::ir::views::AnyVariable;
use crate::ir::{Id, Instruction, opcodes};

impl Snapshot {
    /// The instruction has to stay, whether or not it is needed.
    pub fn is_pinned(&self, instruction: Instruction<'_>) -> bool {
        let policy = self.policy();
        let is_outside_target = policy
            .target_function
            .is_some_and(|target| !self.is_in_body_of(target, instruction));

        is_outside_target || policy.keep_interface && self.is_interface(instruction)
    }

    /// A variable or constant through which the application or another stage talks to the module.
    pub fn is_interface(&self, instruction: Instruction<'_>) -> bool {
        match AnyVariable::of(instruction) {
            Some(variable) => !matches!(
                variable.storage_class(),
                Some(StorageClass::Function | StorageClass::Private | StorageClass::Workgroup)
            ),
            None => {
                opcodes::is_constant(instruction.op)
                    && self.is_decorated(instruction.id(), Decoration::BuiltIn)
            }
        }
    }

    fn is_in_body_of(&self, function: Id, instruction: Instruction<'_>) -> bool {
        let owner = self
            .function_of(instruction.position)
            .map(|index| self.function(index).id);
        instruction.op != Op::Function && owner == Some(function)
    }
}
