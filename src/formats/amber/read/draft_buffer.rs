//! A buffer while the script is read. What binds it or copies to it may still change its size.

use std::collections::BTreeMap;
use std::sync::Arc;

use ash::vk;

use super::tokens::{Result, Tokens};
use crate::case::data::Layout;
use crate::case::{Buffer, Element, ImageShape, Number};
use crate::formats::amber::elements::{filled, format_of, series};

pub struct DraftBuffer {
    pub name: String,
    pub line: u32,
    /// Bytes, for a list of structs.
    pub element: Element,
    pub layout: Layout,
    pub is_of_structs: bool,
    pub initializer: Initializer,
    pub byte_count: u64,
    pub shape: Option<ImageShape>,
    pub mip_levels: u32,
    pub samples: vk::SampleCountFlags,
    /// The script gives it no size, and uses it only as an attachment and in expectations.
    pub follows_framebuffer: bool,
}

/// Kept as it is until the size of all buffers is known to be within the limit.
pub enum Initializer {
    None,
    Bytes(Vec<u8>),
    Fill(Number),
    Series { first: Number, step: Number },
}

pub fn flat_shape([width, height]: [u32; 2]) -> ImageShape {
    ImageShape { view_type: vk::ImageViewType::TYPE_2D, extent: [width, height, 1], layers: 1 }
}

impl DraftBuffer {
    pub fn new(name: &str, line: u32, element: Element, layout: Layout) -> Self {
        Self {
            name: name.into(),
            line,
            element,
            layout,
            is_of_structs: false,
            initializer: Initializer::None,
            byte_count: 0,
            shape: None,
            mip_levels: 1,
            samples: vk::SampleCountFlags::TYPE_1,
            follows_framebuffer: false,
        }
    }

    pub fn element_count(&self) -> u64 {
        self.byte_count / self.layout.stride as u64
    }

    pub fn set_element_count(&mut self, count: u64) {
        self.byte_count = count.saturating_mul(self.layout.stride as u64);
    }

    pub fn set_shape(&mut self, shape: ImageShape) {
        let count =
            shape.extent.iter().fold(1u64, |count, &side| count.saturating_mul(side.into()));
        self.set_element_count(count);
        self.shape = Some(shape);
    }

    pub fn set_bytes(&mut self, bytes: Vec<u8>) {
        self.set_element_count((bytes.len() / self.layout.stride) as u64);
        self.initializer = Initializer::Bytes(bytes);
    }

    pub fn format(&self, tokens: &Tokens<'_>) -> Result<vk::Format> {
        let format = format_of(self.element).filter(|_| !self.is_of_structs);
        format.ok_or_else(|| tokens.error(format!("the type of '{}' is no format", self.name)))
    }

    pub fn finish(self) -> Buffer {
        let size = if self.follows_framebuffer { 0 } else { self.byte_count as usize };
        let count = size.div_ceil(self.layout.stride);

        let mut contents = match self.initializer {
            Initializer::None => vec![0; size],
            Initializer::Bytes(bytes) => bytes,
            Initializer::Fill(value) => filled(self.element, &self.layout, value).repeat(count),
            Initializer::Series { first, step } => {
                let values = series(self.layout.field(0).scalar, first, step).take(count);
                values.flat_map(|value| self.layout.encode(&[value])).collect()
            }
        };
        contents.resize(size, 0);

        Buffer {
            name: self.name,
            element: self.element,
            contents: Arc::new(contents),
            image: self.shape.filter(|_| !self.follows_framebuffer),
            mip_levels: self.mip_levels,
            samples: self.samples,
            addresses: BTreeMap::new(),
        }
    }
}
