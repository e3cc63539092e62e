//! What the script asks of the device.

use std::collections::BTreeSet;

use ash::vk;

use super::text::Text;
use crate::case::{Case, DeviceRequirement, needs};
use crate::formats::amber::dialect::{FENCE_TIMEOUT, NOTE};
use crate::formats::amber::features::{
    OPERATIONS_GROUP, STAGES_GROUP, feature_word, property_word,
};
use crate::formats::amber::words::{SUBGROUP_OPERATIONS, SUBGROUP_STAGES};

pub fn write(text: &mut Text, case: &Case) {
    let mut requirements = needs::requirements(case);
    requirements.retain(|one| !goes_without_saying(one) || case.requirements.contains(one));
    requirements
        .extend(subgroup_features(case).map(|name| DeviceRequirement::Feature(name.into())));

    let mut lines = Lines::default();
    requirements.iter().for_each(|requirement| lines.add(requirement));
    lines.statements.iter().for_each(|statement| text.line(statement));

    text.line_if(
        !lines.notes.is_empty(),
        "# The device needs these too, which AmberScript cannot ask for:",
    );
    lines.notes.iter().for_each(|note| text.line(format_args!("{NOTE} {note}")));

    for (key, value) in &case.extras {
        match value.parse::<u32>() {
            Ok(value) if key == FENCE_TIMEOUT => {
                text.line(format_args!("SET ENGINE_DATA {key} {value}"))
            }
            _ => text.refusals.add(key),
        }
    }
}

/// Amber asks for Vulkan 1.1 unless it is told otherwise.
fn goes_without_saying(requirement: &DeviceRequirement) -> bool {
    match requirement {
        DeviceRequirement::ApiVersion { minor } => *minor <= 1,
        DeviceRequirement::InstanceExtension(name) => {
            name == "VK_KHR_get_physical_device_properties2"
        }
        _ => false,
    }
}

/// Amber reads a `SUBGROUP` block only after these.
fn subgroup_features(case: &Case) -> impl Iterator<Item = &'static str> {
    use vk::PipelineShaderStageCreateFlags as Flags;

    case.pipelines.values().flat_map(|pipeline| &pipeline.stages).flat_map(|stage| {
        let varies = stage.flags.contains(Flags::ALLOW_VARYING_SUBGROUP_SIZE);
        let control = (varies || stage.subgroup_size.is_some()).then_some("subgroupSizeControl");
        let full =
            stage.flags.contains(Flags::REQUIRE_FULL_SUBGROUPS).then_some("computeFullSubgroups");
        control.into_iter().chain(full)
    })
}

#[derive(Default)]
struct Lines {
    statements: BTreeSet<String>,
    notes: BTreeSet<String>,
}

impl Lines {
    fn add(&mut self, requirement: &DeviceRequirement) {
        match requirement {
            DeviceRequirement::Feature(name) => {
                self.add_named("DEVICE_FEATURE", name, feature_word(name))
            }
            DeviceRequirement::Property(name) => {
                self.add_named("DEVICE_PROPERTY", name, property_word(name))
            }
            DeviceRequirement::DeviceExtension(name) => {
                self.add_named("DEVICE_EXTENSION", name, Some(one_word(name)));
            }
            DeviceRequirement::InstanceExtension(name) => {
                self.add_named("INSTANCE_EXTENSION", name, Some(one_word(name)));
            }
            DeviceRequirement::ApiVersion { minor } => {
                self.notes.insert(format!("VULKAN_VERSION 1.{minor}"));
            }
            DeviceRequirement::SubgroupOperations(operations) => {
                let known = SUBGROUP_OPERATIONS.iter().map(|(word, bit)| (word, bit.as_raw()));
                self.add_bits(OPERATIONS_GROUP, "SUBGROUP_OPERATIONS", operations.as_raw(), known);
            }
            DeviceRequirement::SubgroupStages(stages) => {
                let known = SUBGROUP_STAGES.iter().map(|(word, bit)| (word, bit.as_raw()));
                self.add_bits(STAGES_GROUP, "SUBGROUP_STAGES", stages.as_raw(), known);
            }
        }
    }

    fn add_named(&mut self, keyword: &str, name: &str, word: Option<String>) {
        match word {
            Some(word) => self.statements.insert(format!("{keyword} {word}")),
            None => self.notes.insert(format!("{keyword} {}", one_word(name))),
        };
    }

    fn add_bits(
        &mut self,
        group: &str,
        note: &str,
        mut bits: u32,
        known: impl Iterator<Item = (&'static str, u32)>,
    ) {
        for (word, bit) in known {
            self.statements
                .extend((bits & bit != 0).then(|| format!("DEVICE_FEATURE {group}.{word}")));
            bits &= !bit;
        }
        self.notes.extend((bits != 0).then(|| format!("{note} {bits:#x}")));
    }
}

/// A name from an archive may be any text. No true one is changed.
fn one_word(name: &str) -> String {
    name.replace(|character: char| !character.is_ascii_alphanumeric(), "_")
}
