//! What a descriptor holds.

use std::sync::Arc;

use rspirv::spirv::ImageFormat;

use super::memory::Memory;
use super::value::{Typed, Value};
use crate::semantics::{Relation, Scalar};

#[derive(Clone, Default)]
pub struct Descriptor {
    /// Among the environment's.
    pub memory: Option<usize>,
    /// The bytes of it that are bound.
    pub bytes: std::ops::Range<usize>,
    pub image: Option<Image>,
    pub sampler: Option<Sampler>,
}

/// Of one mip level. Texels are tightly packed, each with its samples side by side.
#[derive(Clone)]
pub struct Image {
    pub extent: [u32; 3],
    pub layers: u32,
    pub samples: u32,
    pub codec: Arc<dyn TexelCodec>,
}

/// A format. The bytes of a texel must be there.
pub trait TexelCodec {
    fn size(&self) -> usize;

    /// Whether red, green, blue and alpha are stored.
    fn has_channels(&self) -> [bool; 4];

    fn fit(&self, declared: ImageFormat) -> FormatFit;

    /// Red, green, blue and alpha, as values of this type.
    fn read(&self, memory: &Memory, offset: usize, scalar: Scalar) -> [Value; 4];

    fn write(&self, memory: &mut Memory, offset: usize, color: &[Typed]);
}

/// How an image's format stands to the one that a shader declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FormatFit {
    Exact,
    /// The same channels in another order, which drivers allow for.
    Reordered,
    Different,
}

#[derive(Clone, Copy, Debug)]
pub struct Sampler {
    /// To magnify and to minify.
    pub filters: [Filter; 2],
    pub wraps: [Wrap; 3],
    pub border: Border,
    pub is_unnormalized: bool,
    /// How the reference must stand to the texel.
    pub comparison: Option<Relation>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    Nearest,
    Linear,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrap {
    Repeat,
    MirroredRepeat,
    ClampToEdge,
    ClampToBorder,
    MirrorClampToEdge,
}

/// Whether the colour channels, and alpha, are one or zero.
#[derive(Clone, Copy, Debug)]
pub struct Border {
    pub is_white: bool,
    pub is_opaque: bool,
}
