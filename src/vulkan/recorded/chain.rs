//! The `pNext` chain and the flags that extras stand for.

use std::ffi::c_void;
use std::ptr;

use ash::vk;
use serde_json::Value;

use super::memory::{Memory, structure_type};
use crate::case::Extras;

/// A `pNext` chain, and the memory that it points into.
#[derive(Default)]
pub struct Chain {
    _memory: Memory,
    links: Vec<*mut vk::BaseInStructure<'static>>,
}

impl Chain {
    /// The error names a structure that is not known.
    pub fn of(extras: &Extras) -> Result<Self, String> {
        let mut memory = Memory::default();
        let links =
            structures(extras).map(|link| Ok(memory.place_link(&link, ptr::null())?.cast()));
        let links = links.collect::<Result<_, String>>()?;
        Ok(Self { _memory: memory, links })
    }

    /// Links the chain in front of `rest`, and returns its head.
    pub fn before(&mut self, rest: *const c_void) -> *const c_void {
        self.links.iter().rfold(rest, |next, &link| {
            // Each link starts with this header, in memory that the chain owns.
            unsafe { (*link).p_next = next.cast() };
            link.cast_const().cast()
        })
    }

    /// Unlinks a structure, which lasts as long as the chain does.
    pub fn take<T: vk::TaggedStructure + Copy>(&mut self) -> Option<T> {
        // A link has the layout of the structure whose type it states.
        let is_wanted =
            |&link: &*mut vk::BaseInStructure<'_>| unsafe { (*link).s_type } == T::STRUCTURE_TYPE;
        let link = self.links.remove(self.links.iter().position(is_wanted)?);
        Some(unsafe { *link.cast() })
    }
}

/// The extras that are structures. The others are fields.
pub fn structures(extras: &Extras) -> impl Iterator<Item = Value> {
    let values = extras.values().filter_map(|json| serde_json::from_str(json).ok());
    values.filter(|value| structure_type(value).is_some())
}

/// The `flags` of the create-info that these extras belong to, where the case has no field for them.
pub fn flags(extras: &Extras) -> u32 {
    extras.get("flags").and_then(|json| json.parse().ok()).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use ash::vk::TaggedStructure;
    use serde_json::json;

    use super::*;

    fn chain_of<T: TaggedStructure>(mut link: Value) -> Result<Chain, String> {
        link["sType"] = T::STRUCTURE_TYPE.as_raw().into();
        Chain::of(&[("link".into(), link.to_string().into())].into())
    }

    #[test]
    fn members_of_each_size_are_in_place() {
        type Line = vk::PipelineRasterizationLineStateCreateInfoKHR<'static>;
        let json =
            json!({"lineRasterizationMode": 2, "lineStippleFactor": 3, "lineStipplePattern": 513});
        let line: Line = chain_of::<Line>(json).unwrap().take().unwrap();
        assert_eq!(line.line_rasterization_mode, vk::LineRasterizationModeKHR::BRESENHAM);
        assert_eq!((line.line_stipple_factor, line.line_stipple_pattern), (3, 513));

        type Barrier = vk::MemoryBarrier2<'static>;
        let barrier: Barrier =
            chain_of::<Barrier>(json!({"dstStageMask": 1u64 << 40})).unwrap().take().unwrap();
        assert_eq!(barrier.dst_stage_mask.as_raw(), 1 << 40);
    }

    #[test]
    fn a_structure_within_another_is_aligned() {
        type State = vk::PipelineSampleLocationsStateCreateInfoEXT<'static>;
        let info = json!({
            "sampleLocationsPerPixel": 2,
            "sampleLocationGridSize": {"width": 4, "height": 5},
            "sampleLocations": [{"x": 0.25, "y": 0.5}, {"x": 0.75, "y": 1}],
        });
        let mut chain = chain_of::<State>(json!({"sampleLocationsInfo": info})).unwrap();
        let info = chain.take::<State>().unwrap().sample_locations_info;

        assert_eq!(info.s_type, vk::StructureType::SAMPLE_LOCATIONS_INFO_EXT);
        assert_eq!((info.sample_location_grid_size.height, info.sample_locations_count), (5, 2));
        let last = unsafe { *info.p_sample_locations.add(1) };
        assert_eq!((last.x, last.y), (0.75, 1.0));
    }

    #[test]
    fn a_list_is_never_shorter_than_its_count() {
        type Writes = vk::PipelineColorWriteCreateInfoEXT<'static>;
        let mut dynamic = chain_of::<Writes>(json!({"attachmentCount": 3})).unwrap();
        let writes: Writes = dynamic.take().unwrap();
        assert_eq!(unsafe { *writes.p_color_write_enables.add(2) }, 0);

        assert!(
            chain_of::<Writes>(json!({"attachmentCount": 3, "colorWriteEnables": [1]})).is_err()
        );
        assert!(chain_of::<Writes>(json!({"attachmentCount": u32::MAX})).is_err());
    }

    #[test]
    fn an_unknown_structure_is_named() {
        let error = chain_of::<vk::BufferCreateInfo<'_>>(json!({})).err().unwrap();
        assert_eq!(error, "the structure BUFFER_CREATE_INFO is not known");
    }
}
