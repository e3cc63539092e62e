//! AmberScript.

mod adapt;
mod dialect;
mod elements;
mod features;
mod read;
mod refusals;
// They run Khronos' tools, which Wine lacks.
#[cfg(all(test, unix))]
mod tests;
mod words;
mod write;

pub use dialect::FENCE_TIMEOUT;
pub use features::{feature_named, feature_word};
pub use read::read;
pub use write::write;

pub fn is_script(text: &str) -> bool {
    text.trim_start_matches('\u{feff}').trim_start().starts_with("#!amber")
}
