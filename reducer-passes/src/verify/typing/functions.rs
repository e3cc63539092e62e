//! Functions, calls and returns.

use rspirv::spirv::Op;

use super::checker::TypeChecker;
use crate::analysis::Function;
use crate::ir::views::{OpFunction, OpFunctionCall, OpReturnValue, OpTypeFunction};
use crate::ir::{Id, Instruction};

impl TypeChecker<'_> {
    pub(super) fn function(self, start: OpFunction<'_>) -> Option<bool> {
        let signature = self.snapshot.defined_by::<OpTypeFunction>(start.function_type())?;
        let parameters = self.snapshot.parameters(self.function_around(*start)?);

        let parameters_fit = parameters
            .map(Instruction::type_id)
            .eq(signature.parameter_types().iter());
        Some(start.type_id() == signature.return_type() && parameters_fit)
    }

    pub(super) fn call(self, call: OpFunctionCall<'_>) -> Option<bool> {
        let signature = self.snapshot.signature_of(call.callee())?;

        let argument_types =
            call.arguments().iter().map(|argument| self.snapshot.type_of(argument));
        let arguments_fit = argument_types.eq(signature.parameter_types().iter().map(Some));
        let may_be_passed = call.arguments().iter().all(|argument| self.may_be_passed(argument));

        Some(call.type_id() == signature.return_type() && arguments_fit && may_be_passed)
    }

    pub(super) fn plain_return(self, exit: Instruction<'_>) -> Option<bool> {
        Some(self.snapshot.returns_void(self.function_around(exit)?))
    }

    pub(super) fn return_value(self, exit: OpReturnValue<'_>) -> Option<bool> {
        let return_type = self.snapshot.return_type(self.function_around(*exit)?);
        Some(self.snapshot.type_of(exit.value()) == Some(return_type))
    }

    /// In logical addressing, a pointer argument must be a whole object.
    fn may_be_passed(self, argument: Id) -> bool {
        let snapshot = self.snapshot;
        let is_logical_pointer = snapshot
            .type_of(argument)
            .is_some_and(|id| snapshot.is_pointer_type(id) && !snapshot.has_zero(id));

        !is_logical_pointer
            || matches!(snapshot.op_of(argument), Op::Variable | Op::FunctionParameter)
    }

    fn function_around(&self, instruction: Instruction<'_>) -> Option<&Function> {
        Some(self.snapshot.function(self.snapshot.function_of(instruction.position)?))
    }
}
