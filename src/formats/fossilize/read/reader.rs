//! Collects entries in a case.

use std::sync::Arc;

use super::super::application::{APPLICATION_INFO, FEATURES, ROBUST_BUFFER_ACCESS, ROBUSTNESS};
use super::super::code::read_module;
use super::super::container::{Container, Entry, Tag};
use super::super::fields::Fields;
use super::known::Known;
use super::target::RenderPass;
use super::{layout, pipeline};
use crate::case::{
    Author, Case, DeviceRequirement, Origin, PipelineId, SamplerId, Shader, ShaderId,
};

pub struct Reader<'a> {
    container: &'a Container,
    case: Case,
    known: Known,
}

impl<'a> Reader<'a> {
    pub fn new(container: &'a Container) -> Self {
        let case = Case { origin: Origin::Archive, ..Case::default() };
        Self { container, case, known: Known::default() }
    }

    /// All that the entry refers to has been added.
    pub fn add(&mut self, entry: &Entry) -> Result<(), String> {
        self.convert(entry).map_err(|cause| format!("{}: {cause}", entry.key))
    }

    pub fn finish(self) -> Case {
        self.case
    }

    fn convert(&mut self, entry: &Entry) -> Result<(), String> {
        let Self { container, case, known } = self;
        let hash = entry.key.hash;
        let info = || Fields::of_entry(container, entry);

        match entry.key.tag {
            Tag::Application => read_application(info()?, case)?,
            Tag::Module => {
                let module = Arc::new(read_module(&container.payload(entry)?, hash)?);
                let name = format!("module_{hash:016x}");
                let id = ShaderId(case.shaders.len() as u32);
                case.shaders.insert(id, Arc::new(Shader { name, module, author: Author::User }));
                known.shaders.add(hash, id);
            }
            Tag::Sampler => {
                let sampler = layout::sampler(format!("sampler_{hash:016x}"), info()?)?;
                let id = SamplerId(case.samplers.len() as u32);
                case.samplers.insert(id, Arc::new(sampler));
                known.samplers.add(hash, id);
            }
            Tag::SetLayout => known.set_layouts.add(hash, layout::set_layout(info()?, known)?),
            Tag::PipelineLayout => {
                known.layouts.add(hash, layout::pipeline_layout(info()?, known)?)
            }
            Tag::RenderPass => known.render_passes.add(hash, RenderPass::new(info()?.into_value())),
            Tag::Graphics | Tag::Compute | Tag::RayTracing => {
                let pipeline = pipeline::read(entry.key, info()?, known)?;
                let id = PipelineId(case.pipelines.len() as u32);
                case.pipelines.insert(id, Arc::new(pipeline));
                known.pipelines.insert(entry.key, id);
            }
        }
        Ok(())
    }
}

fn read_application(mut document: Fields, case: &mut Case) -> Result<(), String> {
    let application = document.object(APPLICATION_INFO)?.unwrap_or_default();
    if !application.is_empty() {
        case.extras.insert(APPLICATION_INFO.into(), application.into_value().to_string().into());
    }

    let mut features = document.object(FEATURES)?.unwrap_or_default();
    let mut require_if_set = |holder: &mut Fields, name: &str| -> Result<(), String> {
        if holder.is_set(name)? {
            case.requirements.insert(DeviceRequirement::Feature(name.into()));
        }
        Ok(())
    };

    if !features.is_empty() {
        require_if_set(&mut features, ROBUST_BUFFER_ACCESS)?;
    }
    for (kind, names) in ROBUSTNESS {
        if let Some(mut structure) = features.structure(kind) {
            names.iter().try_for_each(|name| require_if_set(&mut structure, name))?;
        }
    }

    case.extras.extend(features.into_extras()?);
    Ok(())
}
