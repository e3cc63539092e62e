//! The pipeline properties of a `[test]` section, such as `cullMode`, and the state that they stand for.

use std::collections::BTreeMap;
use std::fmt::Debug;

use ash::vk;

use super::dialect::Dialect;
use crate::case::{BlendEquation, Float, GraphicsState, StencilFace};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Switch,
    Integer,
    Real,
    Topology,
    PolygonMode,
    CullMode,
    FrontFace,
    LogicOp,
    BlendFactor,
    BlendOp,
    ColorMask,
    CompareOp,
    StencilOp,
}

const PROPERTIES: [(Kind, &[&str]); 13] = [
    (
        Kind::Switch,
        &[
            "primitiveRestartEnable",
            "depthClampEnable",
            "rasterizerDiscardEnable",
            "depthBiasEnable",
            "logicOpEnable",
            "blendEnable",
            "depthTestEnable",
            "depthWriteEnable",
            "depthBoundsTestEnable",
            "stencilTestEnable",
        ],
    ),
    (Kind::Integer, &[PATCH_SIZE, "compareMask", "writeMask", "reference"]),
    (
        Kind::Real,
        &[
            "depthBiasConstantFactor",
            "depthBiasClamp",
            "depthBiasSlopeFactor",
            "lineWidth",
            "minDepthBounds",
            "maxDepthBounds",
        ],
    ),
    (Kind::Topology, &["topology"]),
    (Kind::PolygonMode, &["polygonMode"]),
    (Kind::CullMode, &["cullMode"]),
    (Kind::FrontFace, &["frontFace"]),
    (Kind::LogicOp, &["logicOp"]),
    (
        Kind::BlendFactor,
        &[
            "srcColorBlendFactor",
            "dstColorBlendFactor",
            "srcAlphaBlendFactor",
            "dstAlphaBlendFactor",
        ],
    ),
    (Kind::BlendOp, &["colorBlendOp", "alphaBlendOp"]),
    (Kind::ColorMask, &["colorWriteMask"]),
    (Kind::CompareOp, &["depthCompareOp", "compareOp"]),
    (Kind::StencilOp, &["failOp", "passOp", "depthFailOp"]),
];

pub const PATCH_SIZE: &str = "patchControlPoints";
const FACES: [&str; 2] = ["front.", "back."];
const OF_A_FACE: [&str; 7] =
    ["failOp", "passOp", "depthFailOp", "compareOp", "compareMask", "writeMask", "reference"];
const DEPTH_BIAS: [&str; 3] = ["depthBiasConstantFactor", "depthBiasClamp", "depthBiasSlopeFactor"];
const DEPTH_BOUNDS: [&str; 2] = ["minDepthBounds", "maxDepthBounds"];
const EQUATIONS: [[&str; 3]; 2] = [
    ["srcColorBlendFactor", "dstColorBlendFactor", "colorBlendOp"],
    ["srcAlphaBlendFactor", "dstAlphaBlendFactor", "alphaBlendOp"],
];

impl Kind {
    pub fn of(property: &str) -> Option<Self> {
        let of_face = FACES.iter().find_map(|face| property.strip_prefix(face));
        let name = of_face.unwrap_or(property);
        let (kind, _) = PROPERTIES.iter().find(|(_, names)| names.contains(&name))?;
        (of_face.is_some() == OF_A_FACE.contains(&name)).then_some(*kind)
    }

    /// Vulkan's names for its values.
    pub fn constants(self) -> Vec<(String, u32)> {
        fn named<T: Debug>(
            prefix: &str,
            from_raw: fn(i32) -> T,
            values: impl Iterator<Item = i32>,
        ) -> Vec<(String, u32)> {
            values.map(|raw| (format!("VK_{prefix}_{:?}", from_raw(raw)), raw as u32)).collect()
        }
        let listed = |prefix: &str, names: [(&str, u32); 4]| {
            names.map(|(name, value)| (format!("VK_{prefix}_{name}"), value)).to_vec()
        };

        let advanced = vk::BlendOp::ZERO_EXT.as_raw()..=vk::BlendOp::BLUE_EXT.as_raw();
        let rectangle = [vk::PolygonMode::FILL_RECTANGLE_NV.as_raw()];
        match self {
            Self::Switch | Self::Integer | Self::Real => Vec::new(),
            Self::Topology => named("PRIMITIVE_TOPOLOGY", vk::PrimitiveTopology::from_raw, 0..11),
            Self::PolygonMode => {
                named("POLYGON_MODE", vk::PolygonMode::from_raw, (0..3).chain(rectangle))
            }
            Self::FrontFace => named("FRONT_FACE", vk::FrontFace::from_raw, 0..2),
            Self::LogicOp => named("LOGIC_OP", vk::LogicOp::from_raw, 0..16),
            Self::BlendFactor => named("BLEND_FACTOR", vk::BlendFactor::from_raw, 0..19),
            Self::BlendOp => named("BLEND_OP", vk::BlendOp::from_raw, (0..5).chain(advanced)),
            Self::CompareOp => named("COMPARE_OP", vk::CompareOp::from_raw, 0..8),
            Self::StencilOp => named("STENCIL_OP", vk::StencilOp::from_raw, 0..8),
            Self::CullMode => listed(
                "CULL_MODE",
                [("NONE", 0), ("FRONT_BIT", 1), ("BACK_BIT", 2), ("FRONT_AND_BACK", 3)],
            ),
            Self::ColorMask => {
                listed("COLOR_COMPONENT", [("R_BIT", 1), ("G_BIT", 2), ("B_BIT", 4), ("A_BIT", 8)])
            }
        }
    }
}

/// The bits of each value, by the property's name.
#[derive(Clone, Debug, Default)]
pub struct Properties(pub BTreeMap<String, u32>);

impl Properties {
    /// Those that are left out are 0.
    pub fn initial(dialect: Dialect) -> Self {
        let mut initial = Self::default();
        initial.set(PATCH_SIZE, 3);
        initial.set("lineWidth", 1f32.to_bits());
        initial.set("colorWriteMask", vk::ColorComponentFlags::RGBA.as_raw());
        for face in FACES {
            initial.set(&format!("{face}compareOp"), vk::CompareOp::ALWAYS.as_raw() as u32);
            initial.set(&format!("{face}compareMask"), u32::MAX);
            initial.set(&format!("{face}writeMask"), u32::MAX);
        }

        let (depth_test, source) = match dialect {
            Dialect::VkRunner => (vk::CompareOp::LESS, vk::BlendFactor::ZERO),
            Dialect::VkScript => (vk::CompareOp::ALWAYS, vk::BlendFactor::ONE),
        };
        initial.set("depthCompareOp", depth_test.as_raw() as u32);
        for [name, ..] in EQUATIONS {
            initial.set(name, source.as_raw() as u32);
        }
        initial
    }

    /// Only those that matter: no blend factors with blending off, for one.
    pub fn of(state: &GraphicsState) -> Self {
        let GraphicsState { assembly, rasterization, depth, .. } = state;
        let color = state.target.colors.get(&0);
        let blend = color.and_then(|color| color.blend);
        let bits = |real: Float| real.0.to_bits();

        let mut all = Self::default();
        all.set("primitiveRestartEnable", assembly.has_primitive_restart.into());
        all.set(PATCH_SIZE, assembly.patch_control_points);
        all.set("depthClampEnable", rasterization.clamps_depth.into());
        all.set("rasterizerDiscardEnable", rasterization.discards.into());
        all.set("polygonMode", rasterization.polygon_mode.as_raw() as u32);
        all.set("cullMode", rasterization.cull_mode.as_raw());
        all.set("frontFace", rasterization.front_face.as_raw() as u32);
        all.set("lineWidth", bits(rasterization.line_width));
        all.set("depthWriteEnable", depth.writes.into());
        all.set("colorWriteMask", color.map_or(0, |color| color.write_mask.as_raw()));

        let bias = rasterization.depth_bias.map(|bias| bias.map(bits));
        let test = depth.test.map(|op| [op.as_raw() as u32]);
        let bounds = depth.bounds.map(|bounds| bounds.map(bits));
        let logic_op = state.blend.logic_op.map(|op| [op.as_raw() as u32]);
        all.set_if_enabled("depthBiasEnable", DEPTH_BIAS, bias);
        all.set_if_enabled("depthTestEnable", ["depthCompareOp"], test);
        all.set_if_enabled("depthBoundsTestEnable", DEPTH_BOUNDS, bounds);
        all.set_if_enabled("logicOpEnable", ["logicOp"], logic_op);

        for index in 0..2 {
            let equation = blend.map(|both| {
                let BlendEquation { source, destination, op } = both[index];
                [source.as_raw(), destination.as_raw(), op.as_raw()].map(|raw| raw as u32)
            });
            all.set_if_enabled("blendEnable", EQUATIONS[index], equation);

            let names = OF_A_FACE.map(|name| format!("{}{name}", FACES[index]));
            let face = state.stencil.map(|both| values_of_face(both[index]));
            all.set_if_enabled("stencilTestEnable", names.each_ref().map(String::as_str), face);
        }
        all
    }

    /// `state` has its attachments already.
    pub fn apply_to(&self, state: &mut GraphicsState) {
        let is_on = |name| self.get(name) != 0;
        let raw = |name| self.get(name) as i32;
        let real = |name| Float(f32::from_bits(self.get(name)));

        state.assembly.has_primitive_restart = is_on("primitiveRestartEnable");
        state.assembly.patch_control_points = self.get(PATCH_SIZE);

        let rasterization = &mut state.rasterization;
        rasterization.clamps_depth = is_on("depthClampEnable");
        rasterization.discards = is_on("rasterizerDiscardEnable");
        rasterization.polygon_mode = vk::PolygonMode::from_raw(raw("polygonMode"));
        rasterization.cull_mode = vk::CullModeFlags::from_raw(self.get("cullMode"));
        rasterization.front_face = vk::FrontFace::from_raw(raw("frontFace"));
        rasterization.depth_bias = is_on("depthBiasEnable").then(|| DEPTH_BIAS.map(real));
        rasterization.line_width = real("lineWidth");

        let depth_test = vk::CompareOp::from_raw(raw("depthCompareOp"));
        state.depth.test = is_on("depthTestEnable").then_some(depth_test);
        state.depth.writes = is_on("depthWriteEnable");
        state.depth.bounds = is_on("depthBoundsTestEnable").then(|| DEPTH_BOUNDS.map(real));
        state.stencil = is_on("stencilTestEnable").then(|| FACES.map(|face| self.face(face)));

        let equations = EQUATIONS.map(|[source, destination, op]| BlendEquation {
            source: vk::BlendFactor::from_raw(raw(source)),
            destination: vk::BlendFactor::from_raw(raw(destination)),
            op: vk::BlendOp::from_raw(raw(op)),
        });
        state.blend.logic_op =
            is_on("logicOpEnable").then(|| vk::LogicOp::from_raw(raw("logicOp")));
        for color in state.target.colors.values_mut() {
            color.blend = is_on("blendEnable").then_some(equations);
            color.write_mask = vk::ColorComponentFlags::from_raw(self.get("colorWriteMask"));
        }
    }

    pub fn get(&self, name: &str) -> u32 {
        self.0.get(name).copied().unwrap_or(0)
    }

    pub fn set(&mut self, name: &str, value: u32) {
        self.0.insert(name.into(), value);
    }

    fn set_if_enabled<const N: usize>(
        &mut self,
        switch: &str,
        names: [&str; N],
        values: Option<[u32; N]>,
    ) {
        self.set(switch, values.is_some().into());
        for (name, value) in names.into_iter().zip(values.into_iter().flatten()) {
            self.set(name, value);
        }
    }

    fn face(&self, face: &str) -> StencilFace {
        let [fail, pass, depth_fail, compare, compare_mask, write_mask, reference] =
            OF_A_FACE.map(|name| self.get(&format!("{face}{name}")));
        let [fail, pass, depth_fail] =
            [fail, pass, depth_fail].map(|op| vk::StencilOp::from_raw(op as i32));

        let compare = vk::CompareOp::from_raw(compare as i32);
        StencilFace { fail, pass, depth_fail, compare, compare_mask, write_mask, reference }
    }
}

/// In the order of `OF_A_FACE`.
fn values_of_face(face: StencilFace) -> [u32; 7] {
    let [fail, pass, depth_fail] =
        [face.fail, face.pass, face.depth_fail].map(|op| op.as_raw() as u32);
    let compare = face.compare.as_raw() as u32;
    [fail, pass, depth_fail, compare, face.compare_mask, face.write_mask, face.reference]
}
