//! Chooses one way to meet each demand.

use std::collections::BTreeSet;

use super::demands::{Demand, Demands};
use super::registry::{self, FeaturePlace};
use crate::case::DeviceRequirement::{self, *};

/// Vulkan allows the first of each pair to be enabled only along with the second, a feature.
#[rustfmt::skip]
const COMPANIONS: &[(&str, &str)] = &[
    ("VK_EXT_buffer_device_address", "bufferDeviceAddressEXT"),
    ("VK_EXT_descriptor_indexing", "descriptorIndexing"),
    ("VK_EXT_sampler_filter_minmax", "samplerFilterMinmax"),
    ("VK_EXT_shader_viewport_index_layer", "shaderOutputLayer"),
    ("VK_EXT_shader_viewport_index_layer", "shaderOutputViewportIndex"),
    ("VK_KHR_draw_indirect_count", "drawIndirectCount"),
    ("VK_KHR_sampler_mirror_clamp_to_edge", "samplerMirrorClampToEdge"),
    ("VK_KHR_shader_draw_parameters", "shaderDrawParameters"),
    ("multiviewGeometryShader", "multiview"),
    ("multiviewMeshShader", "multiview"),
    ("multiviewTessellationShader", "multiview"),
    ("primitiveFragmentShadingRateMeshShader", "primitiveFragmentShadingRate"),
    ("robustBufferAccess2", "robustBufferAccess"),
    ("sparseImageFloat32AtomicAdd", "shaderImageFloat32AtomicAdd"),
    ("sparseImageFloat32AtomicMinMax", "shaderImageFloat32AtomicMinMax"),
    ("sparseImageFloat32Atomics", "shaderImageFloat32Atomics"),
    ("sparseImageInt64Atomics", "shaderImageInt64Atomics"),
    ("variablePointers", "variablePointersStorageBuffer"),
];

/// What a device has.
pub trait Offer {
    /// The x of Vulkan 1.x.
    fn minor(&self) -> u32;

    fn has(&self, requirement: &DeviceRequirement) -> bool;
}

pub struct Selection<'a> {
    offer: &'a dyn Offer,
    /// With all that they depend on.
    pub chosen: BTreeSet<DeviceRequirement>,
    pub unmet: Vec<Demand>,
}

impl<'a> Selection<'a> {
    pub fn of(demands: &Demands, offer: &'a dyn Offer) -> Self {
        let mut selection = Self { offer, chosen: BTreeSet::new(), unmet: Vec::new() };

        // What leaves no choice goes first, since it may settle the choices of the rest.
        let mut ordered: Vec<_> = demands.all.iter().collect();
        ordered.sort_by_key(|demand| {
            (demand.ways.len() > 1, !matches!(demand.ways[..], [DeviceExtension(_), ..]))
        });
        ordered.into_iter().for_each(|demand| selection.meet(demand));

        if demands.uses_device_scope
            && selection.chosen.contains(&Feature("vulkanMemoryModel".into()))
        {
            selection.meet(&Demand {
                ways: vec![Feature("vulkanMemoryModelDeviceScope".into())],
                subject: "the Device scope".into(),
            });
        }
        selection
    }

    fn meet(&mut self, demand: &Demand) {
        let is_enabled = |way| self.chosen.contains(way) && !matches!(way, &ApiVersion { .. });
        if demand.ways.iter().any(is_enabled) {
            return;
        }

        match demand.ways.iter().find(|way| self.offer.has(way)) {
            Some(way) => self.choose(way),
            None => self.unmet.push(demand.clone()),
        }
    }

    fn choose(&mut self, way: &DeviceRequirement) {
        if !self.offer.has(way) || !self.chosen.insert(way.clone()) {
            return;
        }

        let name = match way {
            Feature(name) => {
                self.choose_extension_of(name);
                name
            }
            DeviceExtension(name) | InstanceExtension(name) => {
                self.choose_dependencies_of(name);
                name
            }
            _ => return,
        };
        for &(_, companion) in COMPANIONS.iter().filter(|(first, _)| first == name) {
            self.choose(&Feature(companion.into()));
        }
    }

    fn choose_extension_of(&mut self, feature: &str) {
        let minor = self.offer.minor();
        let is_chosen = |name: &str| self.chosen.contains(&DeviceExtension(name.into()));
        let is_offered = |name: &str| self.offer.has(&DeviceExtension(name.into()));

        let place = FeaturePlace::of(feature, minor, is_chosen)
            .or_else(|| FeaturePlace::of(feature, minor, is_offered));
        if let Some(extension) = place.and_then(|place| place.extension) {
            self.choose(&DeviceExtension(extension.into()));
        }
    }

    fn choose_dependencies_of(&mut self, extension: &str) {
        let mut lists = registry::dependencies(extension);
        for list in &mut lists {
            list.retain(|way| !self.is_promoted(way));
        }

        let is_offered = |list: &&Vec<_>| list.iter().all(|way| self.offer.has(way));
        for way in lists.iter().find(is_offered).or(lists.first()).into_iter().flatten() {
            self.choose(way);
        }
    }

    fn is_promoted(&self, way: &DeviceRequirement) -> bool {
        let (DeviceExtension(name) | InstanceExtension(name)) = way else { return false };
        registry::promotion(name).is_some_and(|version| self.offer.has(&version))
    }
}
