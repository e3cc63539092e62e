//! The files that people have: modules, scripts and archives.

pub mod amber;
mod assembly;
mod case_file;
mod cases;
mod format;
pub mod fossilize;
mod input;
mod module_file;
mod numbers;
mod paste;
pub mod script;
pub mod shader_source;
mod sniff;
mod splice;
mod translation;
pub mod vkrunner;
mod write;

pub use assembly::{Ids, disassemble};
pub use case_file::{CaseFile, Contents, digest_of};
pub use cases::{CaseOptions, Loaded, load_case, read_back};
pub use format::Format;
pub use input::Input;
pub use module_file::load_module;
pub use translation::Translator;
pub use write::Style;
