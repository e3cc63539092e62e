//! The `[require]` section.

use reducer_passes::ir::Version;

use super::program::Program;
use crate::case::data::format_name;
use crate::case::needs::{requirements, structures_of};
use crate::case::{Case, DeviceRequirement, RenderTarget};
use crate::formats::amber::{FENCE_TIMEOUT, feature_word};
use crate::formats::shader_source::vulkan_env;
use crate::formats::vkrunner::dialect::Dialect;
use crate::formats::vkrunner::names::{
    DEFAULT_COLOR_FORMAT, FEATURE_NOTE, PROPERTIES_2, PROPERTY_NOTE,
};

/// VkRunner takes a feature of any other structure for an extension, and so skips the test.
const VKRUNNER_STRUCTURES: &str = "Features 16BitStorageFeatures 8BitStorageFeatures \
    BlendOperationAdvancedFeaturesEXT BufferDeviceAddressFeatures \
    ComputeShaderDerivativesFeaturesKHR CooperativeMatrixFeaturesKHR DescriptorIndexingFeatures \
    FragmentDensityMapFeaturesEXT FragmentShaderBarycentricFeaturesKHR MultiviewFeatures \
    ScalarBlockLayoutFeatures ShaderAtomicInt64Features ShaderFloat16Int8Features \
    ShaderImageFootprintFeaturesNV ShadingRateImageFeaturesNV SubgroupSizeControlFeatures \
    TransformFeedbackFeaturesEXT VariablePointersFeatures VulkanMemoryModelFeatures";

pub struct Require {
    /// With the comments that go before it. Empty if nothing is required.
    pub text: String,
    /// The version that the tool will give assembly.
    pub assembled_as: Version,
}

impl Require {
    pub fn of(case: &Case, program: &Program<'_>, dialect: Dialect) -> Result<Self, String> {
        let versions = program.shaders.values().map(|shader| shader.module.version());
        let newest = versions.max().unwrap_or(Version::one_dot(0));
        let mut minor = match newest.minor() {
            0 => 0,
            1..=4 => 1,
            5 => 2,
            _ => 3,
        };

        let mut comments = Vec::new();
        let mut lines = Vec::new();
        for requirement in requirements(case) {
            match (&requirement, line(&requirement, dialect)?) {
                (&DeviceRequirement::ApiVersion { minor: needed }, _) => minor = minor.max(needed),
                (_, Some(line)) => lines.push(line),
                (_, None) => comments.extend(note(&requirement)),
            }
        }

        if let Some(size) = program.subgroup_size {
            lines.push(format!("subgroup_size {size}"));
            minor = minor.max(1);
        }
        lines.extend(program.target.into_iter().flat_map(framebuffer));

        // VkRunner waits for ever.
        let timeout = case.extras.get(FENCE_TIMEOUT).filter(|_| dialect == Dialect::VkScript);
        lines.extend(timeout.map(|milliseconds| format!("fence_timeout {milliseconds}")));

        let of_vulkan = Version::one_dot([0, 3, 5, 6][minor.min(3) as usize]);
        let assembled_as = if dialect == Dialect::VkScript { newest } else { of_vulkan };
        match dialect {
            _ if minor == 0 => {}
            Dialect::VkRunner => lines.insert(0, format!("vulkan 1.{minor}.0")),
            Dialect::VkScript => {
                let env = if newest.minor() == 4 {
                    vulkan_env(newest).into()
                } else {
                    format!("spv{newest}")
                };
                comments.insert(0, format!("# Run with: amber -t {env} -v 1.{minor}"));
            }
        }

        let mut text: String = comments.iter().map(|comment| format!("{comment}\n")).collect();
        if !lines.is_empty() {
            text += &format!("[require]\n{}\n", lines.join("\n"));
        }
        Ok(Self { text, assembled_as })
    }
}

/// `None` for what the tool has no way to ask for.
fn line(requirement: &DeviceRequirement, dialect: Dialect) -> Result<Option<String>, String> {
    use DeviceRequirement::*;

    if let Feature(name) | Property(name) | DeviceExtension(name) | InstanceExtension(name) =
        requirement
        && !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    {
        return Err(format!("the requirement {name:?}"));
    }

    Ok(match (requirement, dialect) {
        (DeviceExtension(name), _) => Some(name.clone()),
        (Feature(name), Dialect::VkRunner) => is_known_to_vkrunner(name).then(|| name.clone()),
        (Feature(name), _) => feature_word(name),
        (InstanceExtension(name), Dialect::VkScript) if name == PROPERTIES_2 => Some(name.clone()),
        _ => None,
    })
}

fn is_known_to_vkrunner(feature: &str) -> bool {
    let mut structures =
        structures_of(feature).into_iter().filter_map(|name| name.strip_prefix("VkPhysicalDevice"));
    structures.any(|structure| VKRUNNER_STRUCTURES.split(' ').any(|known| known == structure))
}

fn note(requirement: &DeviceRequirement) -> Option<String> {
    let what = match requirement {
        DeviceRequirement::Feature(name) => return Some(format!("{FEATURE_NOTE}{name}")),
        DeviceRequirement::Property(name) => return Some(format!("{PROPERTY_NOTE}{name}")),
        DeviceRequirement::InstanceExtension(name) if name != PROPERTIES_2 => name.clone(),
        DeviceRequirement::SubgroupOperations(all) => format!("the subgroup operations {all:?}"),
        DeviceRequirement::SubgroupStages(all) => format!("subgroup operations in {all:?}"),
        _ => return None,
    };
    Some(format!("# The device also needs {what}"))
}

fn framebuffer(target: &RenderTarget) -> Vec<String> {
    let color = target.colors.get(&0).map(|color| color.image.format);
    let color = color.filter(|&format| format != DEFAULT_COLOR_FORMAT).and_then(format_name);
    let depth = target.depth_stencil.and_then(|image| format_name(image.format));
    let [width, height] = target.size;

    let lines = [
        color.map(|format| format!("framebuffer {format}")),
        depth.map(|format| format!("depthstencil {format}")),
        (target.size != RenderTarget::default().size).then(|| format!("fbsize {width} {height}")),
    ];
    lines.into_iter().flatten().collect()
}
