//! Entries to a case.

mod graphics;
mod known;
mod layout;
mod pipeline;
mod reader;
mod target;

pub use reader::Reader;
