//! The whole case.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use reducer_passes::analysis::Snapshot;
use reducer_passes::ir::Module;
use reducer_passes::policy::Policy;

use super::command::{Command, Number};
use super::given::GivenData;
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
    /// For [`Origin::Modules`]: what the user has put in its blocks.
    pub data: GivenData,
    /// For [`Origin::Modules`]: what a compute shader requires.
    pub subgroup_size: Option<u32>,
    /// Pipelines of an archive that have not been read, by their place in it. They can only be dropped.
    pub unread_pipelines: Arc<Vec<u32>>,
    pub origin: Origin,
    pub extras: Extras,
}

impl Case {
    /// The stages of one pipeline, by their names.
    pub fn of_modules(modules: impl IntoIterator<Item = (String, Module)>) -> Self {
        let shader = |(name, module)| {
            Arc::new(Shader { name, module: Arc::new(module), author: Author::User })
        };
        let shaders = (0..).map(ShaderId).zip(modules.into_iter().map(shader)).collect();
        Self { shaders, ..Self::default() }
    }

    pub fn of_module(module: Module) -> Self {
        Self::of_modules([(String::new(), module)])
    }

    pub fn next_buffer_id(&self) -> BufferId {
        BufferId(self.buffers.last_key_value().map_or(0, |(last, _)| last.0 + 1))
    }

    pub fn add_buffer(&mut self, buffer: Buffer) -> BufferId {
        let id = self.next_buffer_id();
        self.buffers.insert(id, Arc::new(buffer));
        id
    }

    pub fn modules(&self) -> impl Iterator<Item = &Module> {
        self.shaders.values().map(|shader| &*shader.module)
    }

    /// The module, if the case is nothing but that.
    pub fn lone_module(&self) -> Option<&Module> {
        self.modules().next().filter(|_| self.origin == Origin::Modules && self.shaders.len() == 1)
    }

    pub fn replace_module(&mut self, id: ShaderId, module: Arc<Module>) {
        if let Some(shader) = self.shaders.get_mut(&id) {
            *shader = Arc::new(Shader { name: shader.name.clone(), module, author: Author::User });
        }
    }

    pub fn instruction_count(&self) -> usize {
        self.modules().map(Module::instruction_count).sum()
    }

    /// Of those that plainly need not end.
    pub fn endless_loop_count(&self) -> usize {
        let snapshots = self
            .shaders
            .values()
            .map(|shader| Snapshot::new(shader.module.clone(), Policy::default()));
        snapshots.map(|snapshot| snapshot.endless_loops().possible.len()).sum()
    }

    pub fn pipeline_count(&self) -> usize {
        self.pipelines.len() + self.unread_pipelines.len()
    }

    /// Tells cases apart within one run.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        hasher.finish()
    }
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
