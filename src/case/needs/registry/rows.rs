//! The rows of the generated tables. A version is the x of Vulkan 1.x.

use ash::vk::StructureType;

/// One way for a device to allow something.
#[derive(Clone, Copy)]
pub enum Way {
    Version(u32),
    Extension(&'static str),
    Feature(&'static str),
    Property(&'static str),
    SubgroupOperations(u32),
}

pub struct FeatureStructure {
    pub name: &'static str,
    pub kind: StructureType,
    /// The first version that has it without an extension.
    pub version: Option<u32>,
    /// Any one of them brings it.
    pub extensions: &'static [&'static str],
    /// In the order of its members.
    pub features: &'static [&'static str],
}

pub struct ExtensionRow {
    pub name: &'static str,
    pub is_for_instance: bool,
    pub promoted_in: Option<u32>,
    /// It needs all that is in any one of these lists.
    pub dependencies: Dependencies,
}

type Names = &'static [&'static str];
type Dependencies = &'static [&'static [Way]];

pub const fn structure(
    name: &'static str,
    kind: i32,
    version: Option<u32>,
    extensions: Names,
    features: Names,
) -> FeatureStructure {
    FeatureStructure { name, kind: StructureType::from_raw(kind), version, extensions, features }
}

pub const fn device(
    name: &'static str,
    promoted_in: Option<u32>,
    dependencies: Dependencies,
) -> ExtensionRow {
    ExtensionRow { name, is_for_instance: false, promoted_in, dependencies }
}

pub const fn instance(
    name: &'static str,
    promoted_in: Option<u32>,
    dependencies: Dependencies,
) -> ExtensionRow {
    ExtensionRow { name, is_for_instance: true, promoted_in, dependencies }
}
