//! Passes that reduce instructions, their operands and constants.

pub mod composite_to_null;
pub mod fold_constants;
pub mod guard_hazards;
pub mod instruction_to_copy;
pub mod instruction_to_operand;
pub mod operand_to_constant;
pub mod operand_to_dominating_id;
pub mod operand_to_undef;
pub mod phi_to_input;
pub mod remove_instruction;
pub mod remove_optional_operand;
pub mod simplify_constant;
pub mod spec_constant_to_constant;
pub mod sweep;
