//! The five words before the first instruction.

use std::fmt;

pub(super) const HEADER_WORDS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Header {
    pub big_endian: bool,
    pub version: Version,
    pub generator: u32,
    /// Every id is below this.
    pub bound: u32,
    pub schema: u32,
}

/// The header's version word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(pub u32);

impl Version {
    /// SPIR-V `1.minor`.
    pub const fn one_dot(minor: u32) -> Self {
        Self(0x1_0000 | minor << 8)
    }

    pub fn minor(self) -> u32 {
        self.0 >> 8 & 0xff
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let major = self.0 >> 16 & 0xff;
        write!(f, "{major}.{}", self.minor())
    }
}
