pub mod effects;
pub mod escape;
pub mod roots;
pub mod variables;
