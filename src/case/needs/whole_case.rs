//! Gathers the needs of all the parts of a case.

use std::collections::BTreeSet;

use super::demands::Demands;
use super::selection::{Offer, Selection};
use super::stages::ReflectedStage;
use super::{graphics, pipelines, resources, stages};
use crate::case::complete::layout_of;
use crate::case::{Case, DeviceRequirement, Pipeline, PipelineKind};

impl Demands {
    /// For a complete case. `visit` is shown each pipeline's stages, which take time to reflect.
    pub fn of(case: &Case, mut visit: impl FnMut(&Pipeline, &[ReflectedStage<'_>])) -> Self {
        let mut demands = Self::default();
        resources::add_shared_parts(&mut demands, case);

        for pipeline in case.pipelines.values() {
            pipelines::add_pipeline(&mut demands, pipeline);
            if let Ok(layout) = layout_of(case, pipeline) {
                pipelines::add_layout(&mut demands, &layout);
            }
            if let PipelineKind::Graphics(state) = &pipeline.kind {
                graphics::add_graphics(&mut demands, pipeline, state);
            }

            let reflected = ReflectedStage::all_of(case, pipeline);
            stages::add_stages(&mut demands, &reflected);
            visit(pipeline, &reflected);
        }
        demands
    }
}

/// What a script must ask for, so that Amber or VkRunner enables all that a complete case needs.
///
/// It has the least version that the modules allow, unless that is 1.0, and the extension of each
/// feature that this version lacks.
pub fn requirements(case: &Case) -> BTreeSet<DeviceRequirement> {
    let demands = Demands::of(case, |_, _| {});
    let insisted_on = demands.all.iter().filter_map(|demand| match demand.ways[..] {
        [DeviceRequirement::ApiVersion { minor }] => Some(minor),
        _ => None,
    });
    let device = FullDevice { minor: insisted_on.max().unwrap_or(0) };

    let mut chosen = Selection::of(&demands, &device).chosen;
    chosen.retain(|requirement| match *requirement {
        DeviceRequirement::ApiVersion { minor } => minor == device.minor && minor > 0,
        _ => true,
    });
    chosen.extend(case.requirements.iter().cloned());
    chosen
}

/// Has every extension and feature.
struct FullDevice {
    minor: u32,
}

impl Offer for FullDevice {
    fn minor(&self) -> u32 {
        self.minor
    }

    fn has(&self, requirement: &DeviceRequirement) -> bool {
        !matches!(*requirement, DeviceRequirement::ApiVersion { minor } if minor > self.minor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use DeviceRequirement::*;

    fn for_script_that_states(stated: &[DeviceRequirement]) -> Vec<DeviceRequirement> {
        let case = Case { requirements: stated.iter().cloned().collect(), ..Case::default() };
        Vec::from_iter(requirements(&case))
    }

    #[test]
    fn a_feature_brings_the_extensions_that_its_version_lacks() {
        let feature = Feature("shaderFloat16".into());
        let extension = DeviceExtension("VK_KHR_shader_float16_int8".into());
        let of_instance = InstanceExtension("VK_KHR_get_physical_device_properties2".into());
        let version = ApiVersion { minor: 2 };

        let on_1_0 = for_script_that_states(std::slice::from_ref(&feature));
        assert_eq!(on_1_0, [feature.clone(), extension, of_instance]);
        assert_eq!(for_script_that_states(&[feature.clone(), version.clone()]), [feature, version]);
    }
}
