//! Data: buffers, images and samplers.

use std::collections::BTreeMap;
use std::sync::Arc;

use ash::vk;

use super::value::{BufferId, Extras, Float};

/// Bytes that last from one command to the next. As in Amber, one may be bound as a buffer or as an image.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Buffer {
    pub name: String,
    pub element: Element,
    /// The contents before the first command, padding included. An image's texels are tightly
    /// packed, row by row. An attachment may have none, and then starts as zeros.
    pub contents: Arc<Vec<u8>>,
    /// For an image with a size of its own. An attachment without one has its framebuffer's.
    pub image: Option<ImageShape>,
    pub mip_levels: u32,
    pub samples: vk::SampleCountFlags,
    /// The byte offsets at which the device address of another buffer takes the place of the contents.
    pub addresses: BTreeMap<u64, BufferId>,
}

impl Buffer {
    /// With one level, one sample and no addresses.
    pub fn new(name: impl Into<String>, element: Element, contents: Vec<u8>) -> Self {
        Self {
            name: name.into(),
            element,
            contents: Arc::new(contents),
            image: None,
            mip_levels: 1,
            samples: vk::SampleCountFlags::TYPE_1,
            addresses: BTreeMap::new(),
        }
    }
}

/// What a buffer is a list of, which says how its values are written and compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    Texel(vk::Format),
    Data(DataType),
}

/// A scalar, a vector (`rows` > 1) or a matrix (`columns` > 1 too), as laid out in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DataType {
    pub scalar: Scalar,
    pub rows: u8,
    pub columns: u8,
    pub packing: Packing,
    /// It has the stride of an array's element, as Amber's `float[]` has.
    pub is_array: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Signed { bits: u8 },
    Unsigned { bits: u8 },
    Float { bits: u8 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Packing {
    Std140,
    Std430,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageShape {
    pub view_type: vk::ImageViewType,
    pub extent: [u32; 3],
    /// Six for each cube.
    pub layers: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sampler {
    pub name: String,
    pub mag_filter: vk::Filter,
    pub min_filter: vk::Filter,
    pub mipmap_mode: vk::SamplerMipmapMode,
    pub address_modes: [vk::SamplerAddressMode; 3],
    pub border_color: vk::BorderColor,
    pub lod_bias: Float,
    pub lod_range: [Float; 2],
    pub max_anisotropy: Option<Float>,
    pub compare: Option<vk::CompareOp>,
    pub has_unnormalized_coordinates: bool,
    pub extras: Extras,
}
