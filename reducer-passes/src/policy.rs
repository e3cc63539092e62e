//! What a reduction has to preserve, besides the user's test.

use crate::ir::Id;

/// The validity rules that the built-in verifier applies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rules {
    /// Also require what Vulkan requires: decorations, execution modes and so on.
    pub vulkan: bool,
    pub layout: BlockLayout,
}

/// How members of buffer blocks must be aligned, strictest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum BlockLayout {
    Standard,
    Relaxed,
    Scalar,
    #[default]
    Unchecked,
}

/// The limits within which passes may change a module.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    /// `None` turns validation off.
    pub rules: Option<Rules>,
    /// Refuse edits that may add undefined behaviour.
    pub keep_defined: bool,
    /// Each candidate is run on known data, and refused if that is undefined or does not end.
    pub is_interpreted: bool,
    /// Keep entry points, inputs, outputs and resources as they are.
    pub keep_interface: bool,
    /// Keep the SPIR-V version, for a file format that does not carry it.
    pub keep_version: bool,
    /// Change this function alone.
    pub target_function: Option<Id>,
}

impl Policy {
    /// By whichever means.
    pub fn avoids_undefined(&self) -> bool {
        self.keep_defined || self.is_interpreted
    }
}
