pub mod constants;
pub mod indexing;
pub mod operands;
pub mod types;
pub mod uses;
