//! Builds the acceleration structures of a case.

use std::collections::BTreeMap;

use ash::khr::acceleration_structure;
use ash::vk::{self, AccelerationStructureTypeKHR as Level, BufferUsageFlags as Usage};

use super::addressed::place;
use crate::case::{
    AccelerationContents, AccelerationStructureId, Case, Geometry, GeometryInstance,
};
use crate::vulkan::error::Error;
use crate::vulkan::memory::MappedBuffer;
use crate::vulkan::objects::Objects;
use crate::vulkan::queue::Queue;

const VERTEX_FLOATS: usize = 3;
const TRIANGLE_FLOATS: usize = 3 * VERTEX_FLOATS;
const BOX_FLOATS: usize = 2 * VERTEX_FLOATS;

/// Instances need the most.
const INPUT_ALIGNMENT: u32 = 16;

/// With the number of its primitives.
type Input = (vk::AccelerationStructureGeometryKHR<'static>, u32);

#[derive(Default)]
pub struct Scenes {
    top_levels: BTreeMap<AccelerationStructureId, vk::AccelerationStructureKHR>,
}

impl Scenes {
    pub fn build(objects: &Objects<'_>, queue: &Queue<'_>, case: &Case) -> Result<Self, Error> {
        let mut scenes = Self::default();
        if case.acceleration_structures.is_empty() {
            return Ok(scenes);
        }

        let builder = Builder::new(objects, queue)?;
        let mut bottom_levels = BTreeMap::new();
        for (&id, structure) in &case.acceleration_structures {
            if let AccelerationContents::Geometries(geometries) = &structure.contents {
                bottom_levels.insert(id, builder.bottom_level(geometries)?);
            }
        }

        for (&id, structure) in &case.acceleration_structures {
            if let AccelerationContents::Instances(instances) = &structure.contents {
                scenes.top_levels.insert(id, builder.top_level(instances, &bottom_levels)?);
            }
        }
        Ok(scenes)
    }

    /// Only a top level can be bound.
    pub fn get(&self, id: AccelerationStructureId) -> Option<vk::AccelerationStructureKHR> {
        self.top_levels.get(&id).copied()
    }
}

struct Builder<'a> {
    objects: &'a Objects<'a>,
    queue: &'a Queue<'a>,
    api: acceleration_structure::Device,
}

impl<'a> Builder<'a> {
    fn new(objects: &'a Objects<'a>, queue: &'a Queue<'a>) -> Result<Self, Error> {
        let device = objects.device;
        if !device.enabled.features.contains("accelerationStructure") {
            return Err(Error::Refused("the device has no acceleration structures".into()));
        }

        let api = acceleration_structure::Device::new(&device.adapter.instance.api, &device.api);
        Ok(Self { objects, queue, api })
    }

    fn bottom_level(&self, geometries: &[Geometry]) -> Result<vk::DeviceAddress, Error> {
        if geometries.windows(2).any(|pair| pair[0].kind != pair[1].kind) {
            return Err(Error::Refused("a bottom level has both triangles and boxes".into()));
        }

        let inputs = geometries.iter().map(|geometry| self.geometry(geometry));
        let handle = self.build(Level::BOTTOM_LEVEL, inputs.collect::<Result<_, _>>()?)?;

        let info =
            vk::AccelerationStructureDeviceAddressInfoKHR::default().acceleration_structure(handle);
        Ok(unsafe { self.api.get_acceleration_structure_device_address(&info) })
    }

    fn geometry(&self, geometry: &Geometry) -> Result<Input, Error> {
        let floats = &geometry.coordinates;
        let bytes: Vec<_> = floats.iter().flat_map(|float| float.0.to_ne_bytes()).collect();
        let data = self.input_data(&bytes)?;
        let stride_of = |floats| (floats * size_of::<f32>()) as u64;

        let (contents, count) = if geometry.kind == vk::GeometryTypeKHR::AABBS {
            let aabbs = vk::AccelerationStructureGeometryAabbsDataKHR::default()
                .data(data)
                .stride(stride_of(BOX_FLOATS));
            (vk::AccelerationStructureGeometryDataKHR { aabbs }, floats.len() / BOX_FLOATS)
        } else {
            let triangles = vk::AccelerationStructureGeometryTrianglesDataKHR::default()
                .vertex_format(vk::Format::R32G32B32_SFLOAT)
                .vertex_data(data)
                .vertex_stride(stride_of(VERTEX_FLOATS))
                .max_vertex((floats.len() / VERTEX_FLOATS).saturating_sub(1) as u32)
                .index_type(vk::IndexType::NONE_KHR);
            (vk::AccelerationStructureGeometryDataKHR { triangles }, floats.len() / TRIANGLE_FLOATS)
        };

        let info = vk::AccelerationStructureGeometryKHR::default()
            .geometry_type(geometry.kind)
            .geometry(contents)
            .flags(geometry.flags);
        Ok((info, count as u32))
    }

    fn top_level(
        &self,
        instances: &[GeometryInstance],
        bottom_levels: &BTreeMap<AccelerationStructureId, vk::DeviceAddress>,
    ) -> Result<vk::AccelerationStructureKHR, Error> {
        let mut bytes = Vec::new();
        for instance in instances {
            let address = bottom_levels.get(&instance.bottom_level);
            let lacking = || Error::Refused("an instance is not of a bottom level".into());
            write_instance(&mut bytes, instance, *address.ok_or_else(lacking)?);
        }

        let data = self.input_data(&bytes)?;
        let contents = vk::AccelerationStructureGeometryDataKHR {
            instances: vk::AccelerationStructureGeometryInstancesDataKHR::default().data(data),
        };
        let info = vk::AccelerationStructureGeometryKHR::default()
            .geometry_type(vk::GeometryTypeKHR::INSTANCES)
            .geometry(contents);
        self.build(Level::TOP_LEVEL, vec![(info, instances.len() as u32)])
    }

    fn input_data(&self, bytes: &[u8]) -> Result<vk::DeviceOrHostAddressConstKHR, Error> {
        let usage = Usage::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR;
        let device_address = place(self.objects, bytes, INPUT_ALIGNMENT, usage)?;
        Ok(vk::DeviceOrHostAddressConstKHR { device_address })
    }

    fn build(
        &self,
        level: Level,
        inputs: Vec<Input>,
    ) -> Result<vk::AccelerationStructureKHR, Error> {
        let (geometries, counts): (Vec<_>, Vec<_>) = inputs.into_iter().unzip();
        let info = vk::AccelerationStructureBuildGeometryInfoKHR::default()
            .ty(level)
            .flags(self.build_flags(level))
            .mode(vk::BuildAccelerationStructureModeKHR::BUILD)
            .geometries(&geometries);

        let mut sizes = vk::AccelerationStructureBuildSizesInfoKHR::default();
        let on_device = vk::AccelerationStructureBuildTypeKHR::DEVICE;
        unsafe {
            self.api.get_acceleration_structure_build_sizes(on_device, &info, &counts, &mut sizes)
        };
        let handle = self.create(level, sizes.acceleration_structure_size)?;

        let for_this_build = Objects::on(self.objects.device);
        let properties = &self.objects.device.adapter.properties.acceleration;
        let device_address = place(
            &for_this_build,
            &vec![0; sizes.build_scratch_size as usize],
            properties.min_acceleration_structure_scratch_offset_alignment,
            Usage::STORAGE_BUFFER,
        )?;
        let info = info
            .dst_acceleration_structure(handle)
            .scratch_data(vk::DeviceOrHostAddressKHR { device_address });

        let range =
            |&count| vk::AccelerationStructureBuildRangeInfoKHR::default().primitive_count(count);
        let ranges: Vec<_> = counts.iter().map(range).collect();
        self.queue.submit(|commands| unsafe {
            self.api.cmd_build_acceleration_structures(commands, &[info], &[&ranges]);
        })?;
        Ok(handle)
    }

    /// Shaders may fetch positions only from geometry that was built for it.
    fn build_flags(&self, level: Level) -> vk::BuildAccelerationStructureFlagsKHR {
        let features = &self.objects.device.enabled.features;

        match level == Level::BOTTOM_LEVEL && features.contains("rayTracingPositionFetch") {
            true => vk::BuildAccelerationStructureFlagsKHR::ALLOW_DATA_ACCESS,
            false => vk::BuildAccelerationStructureFlagsKHR::empty(),
        }
    }

    fn create(&self, level: Level, size: u64) -> Result<vk::AccelerationStructureKHR, Error> {
        let usage = Usage::ACCELERATION_STRUCTURE_STORAGE_KHR | Usage::SHADER_DEVICE_ADDRESS;
        let storage = MappedBuffer::create(self.objects, size as usize, usage)?;

        let info = vk::AccelerationStructureCreateInfoKHR::default()
            .buffer(storage.handle)
            .size(size)
            .ty(level);
        let made = unsafe { self.api.create_acceleration_structure(&info, None) };
        let handle = made.map_err(Error::from_call("vkCreateAccelerationStructureKHR"))?;

        let api = self.api.clone();
        self.objects.on_drop(move |_| unsafe { api.destroy_acceleration_structure(handle, None) });
        Ok(handle)
    }
}

/// As a `VkAccelerationStructureInstanceKHR`.
fn write_instance(bytes: &mut Vec<u8>, instance: &GeometryInstance, address: vk::DeviceAddress) {
    let packed = |low, high| {
        let fields = vk::Packed24_8::new(low, high);
        (fields.low_24() | u32::from(fields.high_8()) << 24).to_ne_bytes()
    };

    bytes.extend(instance.transform.iter().flat_map(|float| float.0.to_ne_bytes()));
    bytes.extend(packed(instance.custom_index, instance.mask));
    bytes.extend(packed(instance.hit_group_offset, instance.flags.as_raw() as u8));
    bytes.extend(address.to_ne_bytes());
}
