//! Whether the parts of a pipeline fit one another.

mod attachments;
mod chain;
mod checks;
mod commands;
mod fault;
mod formats;
mod graphics;
mod groups;
mod modules;
mod primitives;
mod resources;
mod specialization;
mod stages;
// They run Khronos' tools, which Wine lacks.
#[cfg(all(test, unix))]
mod tests;
mod varyings;
mod vertices;

pub use checks::{faults, faults_among_modules};
pub use fault::{LinkFault, Severity};
pub use formats::{declared_format, element_format, index_size, numeric_type, view_type};
pub use modules::{stages_of_module, stages_of_modules};
pub use specialization::specialize;
pub use stages::*;
