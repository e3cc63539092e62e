//! The bytes of buffers and images as values, and whether they are what a script expects.

use ash::vk;

use super::{BufferId, Case, Expectation};

/// A buffer as it is after some commands.
#[derive(Clone, Copy)]
pub struct Contents<'a> {
    pub bytes: &'a [u8],
    /// In texels, for an image or an attachment.
    pub extent: Option<[u32; 3]>,
}

/// `None` for a format that is compressed or unknown. Depth comes before stencil, with no padding
/// but what Amber has.
pub fn texel_size(_format: vk::Format) -> Option<usize> {
    None
}

/// `None` if the expectation holds, or else the first difference, in one line.
pub fn mismatch<'a>(
    _case: &Case,
    _expectation: &Expectation,
    _contents: &dyn Fn(BufferId) -> Contents<'a>,
) -> Option<String> {
    None
}

/// Red, green, blue and alpha in 8 bits each, to show an image.
pub fn to_rgba8(_format: vk::Format, _bytes: &[u8]) -> Option<Vec<u8>> {
    None
}
