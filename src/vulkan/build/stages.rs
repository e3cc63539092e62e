//! The shader stages of a pipeline, as Vulkan takes them.

use std::ffi::CString;

use ash::vk;
use reducer_passes::ir::Module;

use crate::case::part;
use crate::case::{Case, Stage, SubgroupSize};
use crate::vulkan::error::Error;
use crate::vulkan::objects::Objects;
use crate::vulkan::recorded::Chain;

/// A shader module, and the memory that the stage's create-info points into.
pub struct BuiltStage<'a> {
    stage: &'a Stage,
    module: vk::ShaderModule,
    entry_point: CString,
    constants: Vec<vk::SpecializationMapEntry>,
    values: Vec<u8>,
    specialization: vk::SpecializationInfo<'static>,
    subgroup_size: Option<vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo<'static>>,
    chain: Chain,
}

impl<'a> BuiltStage<'a> {
    pub fn create(objects: &Objects<'_>, case: &Case, stage: &'a Stage) -> Result<Self, Error> {
        let (mut constants, mut values) = (Vec::new(), Vec::new());
        for (&constant_id, bytes) in &stage.specialization {
            // Some drivers read a value in place.
            values.resize(values.len().next_multiple_of(8), 0);
            let offset = values.len() as u32;
            constants.push(vk::SpecializationMapEntry { constant_id, offset, size: bytes.len() });
            values.extend(bytes);
        }

        let subgroup_size = stage.subgroup_size.map(|size| {
            vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default()
                .required_subgroup_size(invocations(objects, size))
        });
        let entry_point = CString::new(stage.entry_point.as_str())
            .map_err(|_| Error::Refused("the name of an entry point has a zero byte".into()))?;
        let shader = part(&case.shaders, Some(stage.shader), "shader")?;
        Ok(Self {
            stage,
            chain: Chain::of(&stage.extras).map_err(Error::Refused)?,
            module: create_module(objects, &shader.module)?,
            entry_point,
            constants,
            values,
            specialization: vk::SpecializationInfo::default(),
            subgroup_size,
        })
    }

    pub fn info(&mut self) -> vk::PipelineShaderStageCreateInfo<'_> {
        let mut info = vk::PipelineShaderStageCreateInfo::default()
            .flags(self.stage.flags)
            .stage(self.stage.kind)
            .module(self.module)
            .name(&self.entry_point);
        if !self.constants.is_empty() {
            self.specialization.map_entry_count = self.constants.len() as u32;
            self.specialization.p_map_entries = self.constants.as_ptr();
            self.specialization.data_size = self.values.len();
            self.specialization.p_data = self.values.as_ptr().cast();
            info = info.specialization_info(&self.specialization);
        }
        if let Some(size) = &mut self.subgroup_size {
            info = info.push_next(size);
        }

        info.p_next = self.chain.before(info.p_next);
        info
    }
}

fn create_module(objects: &Objects<'_>, module: &Module) -> Result<vk::ShaderModule, Error> {
    let header = module.header();
    let magic = reducer_passes::spirv::MAGIC_NUMBER;
    let start = [magic, header.version.0, header.generator, header.bound, header.schema];
    let code = [&start, module.words()].concat();

    let info = vk::ShaderModuleCreateInfo::default().code(&code);
    let made = unsafe { objects.api().create_shader_module(&info, None) };
    objects.own("vkCreateShaderModule", made, ash::Device::destroy_shader_module)
}

fn invocations(objects: &Objects<'_>, size: SubgroupSize) -> u32 {
    let [smallest, largest] = objects.device.adapter.subgroup_sizes;
    match size {
        SubgroupSize::Exactly(count) => count,
        SubgroupSize::Smallest => smallest,
        SubgroupSize::Largest => largest,
    }
}
