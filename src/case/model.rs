//! The whole case.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use reducer_passes::ir::Module;

use super::command::{Command, Number};
use super::pipeline::Pipeline;
use super::ray_tracing::AccelerationStructure;
use super::resource::{Buffer, Sampler};
use super::value::{
    AccelerationStructureId, BufferId, CommandId, Extras, Parts, PipelineId, SamplerId, ShaderId,
};

#[derive(Clone, Debug, Default, Hash)]
pub struct Case {
    pub shaders: Parts<ShaderId, Shader>,
    pub buffers: Parts<BufferId, Buffer>,
    pub samplers: Parts<SamplerId, Sampler>,
    pub acceleration_structures: Parts<AccelerationStructureId, AccelerationStructure>,
    pub pipelines: Parts<PipelineId, Pipeline>,
    /// A pipeline that none of them runs is only built.
    pub commands: Parts<CommandId, Command>,
    /// What the file asks of the device, besides what its modules and state need.
    pub requirements: BTreeSet<DeviceRequirement>,
    /// For [`Origin::Modules`], by `SpecId`. Each module reads a value as the type of its constant.
    pub specialization: BTreeMap<u32, Number>,
    /// Pipelines of an archive that have not been read, by their place in it. They can only be dropped.
    pub unread_pipelines: Arc<Vec<u32>>,
    pub origin: Origin,
    pub extras: Extras,
}

/// How much of a case its file gives, and so how much is left to the harness.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Origin {
    /// Only shaders and specialisation values. Pipelines, partners and data follow from the modules.
    #[default]
    Modules,
    /// State, data and commands. The layout follows from the bindings.
    Script,
    /// State and layout, as a driver was really given them. There are no data and no commands.
    Archive,
}

#[derive(Clone, Debug)]
pub struct Shader {
    pub name: String,
    pub module: Arc<Module>,
    pub author: Author,
}

/// Who wrote a module. Any edit makes it the user's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Author {
    #[default]
    User,
    /// A script's `PASSTHROUGH` vertex shader.
    Passthrough,
    /// A stage that the harness made, since the pipeline lacked it.
    Partner,
}

impl Hash for Shader {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.name, self.author, self.module.header(), self.module.words()).hash(state);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DeviceRequirement {
    /// By its name in Vulkan's structures, such as `shaderFloat16`.
    Feature(String),
    /// A property that must be true, such as `shaderDenormPreserveFloat32`.
    Property(String),
    DeviceExtension(String),
    InstanceExtension(String),
    /// Vulkan `1.minor`.
    ApiVersion {
        minor: u32,
    },
    SubgroupOperations(ash::vk::SubgroupFeatureFlags),
    SubgroupStages(ash::vk::ShaderStageFlags),
}
