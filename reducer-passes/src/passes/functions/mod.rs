//! Passes that reduce functions, their signatures and calls.

pub mod call_to_value;
pub mod callee_to_entry_point;
pub mod empty_function;
pub mod inline_call;
pub mod merge_functions;
pub mod remove_function;
pub mod remove_parameter;
pub mod result_to_void;
