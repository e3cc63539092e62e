//! Other programs that judge a module: the user's test, and the validator.

mod capture;
pub mod command;
mod group;
pub mod interrupt;
pub mod mistakes;
pub mod process;
pub mod runner;
pub mod scratch;
pub mod script;
pub mod spirv_val;
pub mod tool;
pub mod validation;
