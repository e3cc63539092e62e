//! Decides which pipelines a module gets, before any device is involved.

use std::ffi::CString;

use ash::vk::ShaderStageFlags as Stages;
use reducer_passes::ir::Module;
use reducer_passes::policy::{BlockLayout, Rules};
use reducer_passes::reflect::{
    self, Descriptor, DescriptorKind, DeviceNeeds, EntryPoint, Interface,
};
use reducer_passes::spirv::ExecutionModel;
use reducer_passes::verify;

use super::error::Error;

#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub module: &'a Module,
    pub partner: Option<&'a Module>,
    /// An index, or a part of a name.
    pub device: Option<&'a str>,
    pub run: bool,
    pub force: bool,
}

pub struct Plan {
    pub pipelines: Vec<Pipeline>,
}

pub struct Pipeline {
    /// One compute shader, or a vertex shader and then a fragment shader.
    pub shaders: Vec<Shader>,
    pub descriptors: Vec<Descriptor>,
}

pub struct Shader {
    pub stage: Stages,
    pub entry: CString,
    /// In the byte order of this machine.
    pub code: Vec<u32>,
    pub interface: Interface,
    pub requirements: DeviceNeeds,
    pub needs_scalar_layout: bool,
}

impl Plan {
    pub fn new(request: Request<'_>, note: &dyn Fn(&str)) -> Result<Self, Error> {
        let (usable, others): (Vec<_>, Vec<_>) =
            reflect::entry_points(request.module).into_iter().partition(|entry| {
                stage_of(entry).is_some_and(|stage| !request.run || stage == Stages::COMPUTE)
            });
        let mut left_out = others.iter().map(|entry| why_left_out(entry, request.run));
        if usable.is_empty() {
            return Err(Error::Refused(left_out.next().unwrap_or("it has no entry point".into())));
        }
        left_out.for_each(|reason| note(&format!("left out: {reason}")));
        if !request.force {
            check_valid(request.module, "it")?;
            request.partner.map_or(Ok(()), |partner| check_valid(partner, "the partner"))?;
        }
        let pipelines = usable.iter().map(|entry| Pipeline::new(request, entry));
        Ok(Self { pipelines: pipelines.collect::<Result<_, _>>()? })
    }
}

impl Pipeline {
    fn new(request: Request<'_>, entry: &EntryPoint) -> Result<Self, Error> {
        let own = Shader::new(request.module, entry)?;
        let partner = |stage, generate: fn(&Interface) -> Module| match request.partner {
            Some(given) => Shader::first_of(given, stage),
            None => Shader::first_of(&generate(&own.interface), stage),
        };
        let shaders = match own.stage {
            Stages::VERTEX => {
                let fragment = partner(Stages::FRAGMENT, reflect::fragment_partner)?;
                vec![own, fragment]
            }
            Stages::FRAGMENT => vec![partner(Stages::VERTEX, reflect::vertex_partner)?, own],
            _ => vec![own],
        };
        let all = shaders.iter().flat_map(|shader| shader.interface.descriptors.iter().copied());
        let pipeline = Self { descriptors: reflect::one_for_each_binding(all.collect())?, shaders };
        if request.run {
            pipeline.check_runnable(request.force)?;
        }
        Ok(pipeline)
    }

    pub fn stages(&self) -> Stages {
        self.shaders.iter().fold(Stages::empty(), |all, shader| all | shader.stage)
    }

    /// A whole number of words.
    pub fn push_constant_bytes(&self) -> u64 {
        let largest = self.shaders.iter().map(|shader| shader.interface.push_constant_bytes).max();
        largest.unwrap_or(0).div_ceil(4).saturating_mul(4)
    }

    fn check_runnable(&self, force: bool) -> Result<(), Error> {
        use DescriptorKind::{StorageBuffer, UniformBuffer};
        let is_buffer = |one: &&Descriptor| matches!(one.kind, UniformBuffer | StorageBuffer);
        let reason = match self.descriptors.iter().find(|one| !is_buffer(one)) {
            Some(Descriptor { set, binding, kind, .. }) => {
                format!("--run binds only buffers, and set {set}, binding {binding} is a {kind:?}")
            }
            None if self.shaders[0].interface.computes_addresses && !force => {
                "it has physical pointers, and --run puts no addresses in its buffers".into()
            }
            None => return Ok(()),
        };
        Err(Error::Refused(reason))
    }
}

impl Shader {
    fn new(module: &Module, entry: &EntryPoint) -> Result<Self, Error> {
        let header = module.header();
        let magic = reducer_passes::spirv::MAGIC_NUMBER;
        let start = [magic, header.version.0, header.generator, header.bound, header.schema];
        Ok(Self {
            stage: stage_of(entry).unwrap_or_default(),
            entry: CString::new(entry.name.clone())
                .expect("a SPIR-V string ends at its first zero"),
            code: [&start, module.words()].concat(),
            interface: Interface::of(module, entry)?,
            requirements: DeviceNeeds::of(module, entry, &Default::default()),
            needs_scalar_layout: verify::strictest_rules(module).layout == BlockLayout::Scalar,
        })
    }

    fn first_of(partner: &Module, stage: Stages) -> Result<Self, Error> {
        let entries = reflect::entry_points(partner);
        let entry =
            entries.iter().find(|entry| stage_of(entry) == Some(stage)).ok_or_else(|| {
                let stage = format!("{stage:?}").to_lowercase();
                Error::Refused(format!("the partner has no {stage} entry point"))
            })?;
        Self::new(partner, entry)
    }
}

fn stage_of(entry: &EntryPoint) -> Option<Stages> {
    match entry.stage? {
        ExecutionModel::GLCompute => Some(Stages::COMPUTE),
        ExecutionModel::Vertex => Some(Stages::VERTEX),
        ExecutionModel::Fragment => Some(Stages::FRAGMENT),
        _ => None,
    }
}

fn why_left_out(entry: &EntryPoint, run: bool) -> String {
    let name = String::from_utf8_lossy(&entry.name);
    let stage = entry.stage.map_or("unknown".into(), |stage| format!("{stage:?}"));
    let limit = match run {
        true => "--run takes only compute shaders",
        false => "pipelines are built only for compute, vertex and fragment shaders",
    };
    format!("the stage of entry point {name:?} is {stage}, and {limit}")
}

/// A driver may do anything with an invalid module.
fn check_valid(module: &Module, subject: &str) -> Result<(), Error> {
    match verify::first_fault(module, Rules { vulkan: true, layout: BlockLayout::Scalar }) {
        Some(fault) => Err(Error::Refused(format!(
            "{subject} is invalid for Vulkan: {fault} (--force tries anyway)"
        ))),
        None => Ok(()),
    }
}

impl super::device::Device<'_> {
    pub fn stage<'s>(
        &self,
        shader: &'s Shader,
    ) -> Result<ash::vk::PipelineShaderStageCreateInfo<'s>, Error> {
        let info = ash::vk::ShaderModuleCreateInfo::default().code(&shader.code);
        let made = unsafe { self.api.create_shader_module(&info, None) };
        let module = self.own("vkCreateShaderModule", made, ash::Device::destroy_shader_module)?;
        let stage = ash::vk::PipelineShaderStageCreateInfo::default().stage(shader.stage);
        Ok(stage.module(module).name(&shader.entry))
    }
}
