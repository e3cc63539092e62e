//! The built-in inputs and outputs of a stage.

use rspirv::spirv::{BuiltIn, Decoration};

use super::declarations::Declarations;
use super::usage::VariableUse;
use crate::ir::Instruction;
use crate::ir::views::{AnyArrayType, AnyVariable, OpTypeArray, OpTypeStruct};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BuiltInVariable {
    pub built_in: BuiltIn,
    /// It is a member of a block, such as `gl_PerVertex`.
    pub is_member: bool,
    pub is_accessed: bool,
    pub is_written: bool,
    /// Of its innermost array: the number of clip or cull distances.
    pub length: Option<u32>,
}

/// One for a built-in variable, one for each member of a built-in block, and else none.
pub(super) fn of_variable(
    declarations: &Declarations<'_>,
    variable: AnyVariable<'_>,
    usage: &VariableUse,
) -> Vec<BuiltInVariable> {
    let Some(contents) = declarations.contents(variable) else { return Vec::new() };

    if let Some(built_in) = declarations.built_in(variable.id()) {
        return vec![BuiltInVariable {
            built_in,
            is_member: false,
            is_accessed: usage.is_accessed,
            is_written: usage.is_written(),
            length: innermost_length(declarations, contents),
        }];
    }

    let element = AnyArrayType::of(contents).and_then(|_| declarations.element(contents));
    let level = usize::from(element.is_some());
    let Some(block) = OpTypeStruct::of(element.unwrap_or(contents)) else { return Vec::new() };

    let describe = |(member, type_id)| {
        let number = declarations.decoration(block.id(), Some(member), Decoration::BuiltIn)?;
        Some(BuiltInVariable {
            built_in: BuiltIn::from_u32(number)?,
            is_member: true,
            is_accessed: usage.of_part(level, member).next().is_some(),
            is_written: usage.of_part(level, member).any(|access| access.may_write),
            length: innermost_length(declarations, declarations.part(*block, type_id)?),
        })
    };
    (0..).zip(block.members().iter()).filter_map(describe).collect()
}

fn innermost_length(declarations: &Declarations<'_>, of_type: Instruction<'_>) -> Option<u32> {
    let array = OpTypeArray::of(of_type)?;
    let inner = innermost_length(declarations, declarations.element(of_type)?);

    inner.or(declarations.integer(array.length()))
}
