//! Rules on a stage that depend on the device, and are no plain limit.

use ash::vk::{
    PipelineShaderStageCreateFlags as Flags, ShaderFloatControlsIndependence as Independence,
    ShaderStageFlags,
};
use reducer_passes::spirv::ExecutionMode::{
    self, DenormFlushToZero, DenormPreserve, RoundingModeRTE, RoundingModeRTZ,
};

use crate::case::SubgroupSize;
use crate::case::needs::ReflectedStage;
use crate::vulkan::properties::Properties;

#[derive(Clone, Debug, Default)]
pub struct StageRules(Vec<Rule>);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Rule {
    Subgroups(Subgroups),
    /// Widths have different modes for denormals.
    Denormals(Independence),
    Rounding(Independence),
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Subgroups {
    stage: ShaderStageFlags,
    flags: Flags,
    size: Option<SubgroupSize>,
    workgroup: Option<[u32; 3]>,
}

impl StageRules {
    pub fn add(&mut self, reflected: &ReflectedStage<'_>) {
        let (stage, interface) = (reflected.stage, reflected.interface.as_ref());

        if stage.subgroup_size.is_some() || stage.flags.contains(Flags::REQUIRE_FULL_SUBGROUPS) {
            self.insert(Rule::Subgroups(Subgroups {
                stage: stage.kind,
                flags: stage.flags,
                size: stage.subgroup_size,
                workgroup: interface.and_then(|interface| interface.workgroup_size),
            }));
        }

        let modes = interface.map_or(&[][..], |interface| &interface.modes);
        if let Some(needed) = independence(modes, [DenormPreserve, DenormFlushToZero]) {
            self.insert(Rule::Denormals(needed));
        }
        if let Some(needed) = independence(modes, [RoundingModeRTE, RoundingModeRTZ]) {
            self.insert(Rule::Rounding(needed));
        }
    }

    fn insert(&mut self, rule: Rule) {
        if !self.0.contains(&rule) {
            self.0.push(rule);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|&rule| self.insert(rule));
    }

    /// A clause for each rule that is broken on this device.
    pub fn broken(&self, device: &Properties) -> Vec<String> {
        let floats = &device.vulkan_1_2;
        let clause = |&rule| match rule {
            Rule::Subgroups(subgroups) => subgroups.objection(device),
            Rule::Denormals(needed) => too_dependent(
                "denormBehaviorIndependence",
                needed,
                floats.denorm_behavior_independence,
            ),
            Rule::Rounding(needed) => {
                too_dependent("roundingModeIndependence", needed, floats.rounding_mode_independence)
            }
        };
        self.0.iter().filter_map(clause).collect()
    }
}

/// What a device must allow if some widths have the one mode, and some the other.
fn independence(
    modes: &[(ExecutionMode, u32)],
    rivals: [ExecutionMode; 2],
) -> Option<Independence> {
    let mode_of = |bits| rivals.into_iter().find(|&mode| modes.contains(&(mode, bits)));
    let differ = |one, other| mode_of(one).zip(mode_of(other)).is_some_and(|(a, b)| a != b);

    if differ(16, 64) {
        return Some(Independence::ALL);
    }
    (differ(16, 32) || differ(32, 64)).then_some(Independence::TYPE_32_ONLY)
}

fn too_dependent(name: &str, needed: Independence, offered: Independence) -> Option<String> {
    (offered != Independence::ALL && offered != needed)
        .then(|| format!("it needs {name} of {needed:?}, and the device has {offered:?}"))
}

impl Subgroups {
    fn objection(self, device: &Properties) -> Option<String> {
        let control = &device.subgroup_sizes;
        let (least, greatest) = (control.min_subgroup_size, control.max_subgroup_size);
        let size = match self.size {
            Some(SubgroupSize::Exactly(size)) => size,
            Some(SubgroupSize::Smallest) => least,
            Some(SubgroupSize::Largest) => greatest,
            None if self.flags.contains(Flags::ALLOW_VARYING_SUBGROUP_SIZE) => greatest,
            None => device.vulkan_1_1.subgroup_size,
        };

        let [width, ..] = self.workgroup.unwrap_or([size; 3]);
        if self.flags.contains(Flags::REQUIRE_FULL_SUBGROUPS) && !width.is_multiple_of(size) {
            return Some(format!("a workgroup of width {width} does not fill subgroups of {size}"));
        }
        self.size?;

        let invocations = self.workgroup.into_iter().flatten().map(u64::from);
        let subgroups = invocations.fold(1, u64::saturating_mul).div_ceil(size.max(1).into());
        let allowed = control.max_compute_workgroup_subgroups;

        if !control.required_subgroup_size_stages.contains(self.stage) {
            Some(format!("the device lacks {:?} in requiredSubgroupSizeStages", self.stage))
        } else if !size.is_power_of_two() || !(least..=greatest).contains(&size) {
            Some(format!("it needs subgroups of {size}, and the device has {least} to {greatest}"))
        } else {
            (subgroups > allowed.into()).then(|| {
                format!(
                    "it needs maxComputeWorkgroupSubgroups of {subgroups}, and the device has {allowed}"
                )
            })
        }
    }
}
