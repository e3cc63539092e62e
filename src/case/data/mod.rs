//! The bytes of buffers and images as values, and whether they are what a script expects.

mod format;
mod layout;
mod number;
#[cfg(test)]
mod tests;
mod texel;
mod verdict;

pub use format::*;
pub use layout::*;
pub use number::little_endian;
pub use texel::*;
pub use verdict::*;
