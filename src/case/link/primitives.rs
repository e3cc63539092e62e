//! The kind of primitive, from the topology through tessellation and geometry.

use ash::vk::{PrimitiveTopology as Topology, ShaderStageFlags as Stages};
use reducer_passes::ir::views::OpCapability;
use reducer_passes::reflect::Interface;
use reducer_passes::reflect::modes::{DOMAINS, GEOMETRY_INPUTS, SPACINGS, VERTEX_ORDERS};
use reducer_passes::spirv::{BuiltIn, Capability, ExecutionMode as Mode};

use super::chain::Chain;
use super::fault::{Faults, Severity};
use super::stages::TESSELLATION;
use crate::case::{Case, DeviceRequirement};

/// What holds whatever the state is.
pub fn check_modes(chain: &Chain<'_>, faults: &mut Faults) {
    if let Some(geometry) = chain.get(Stages::GEOMETRY)
        && geometry.interface.mode(Mode::OutputVertices).unwrap_or(0) == 0
    {
        faults.invalid("the geometry stage does not say how many vertices it puts out");
    }

    let Some([control, evaluation]) = tessellation(chain) else { return };
    let choices = [
        (&DOMAINS[..], "domain", Severity::Invalid),
        (&SPACINGS, "spacing", Severity::Undefined),
        (&VERTEX_ORDERS, "order of vertices", Severity::Undefined),
    ];
    for (modes, what, severity) in choices {
        let stated = [control, evaluation].map(|stage| stage.mode_among(modes));
        check_agreement(stated, what, severity, faults);
    }

    let sizes = [control, evaluation].map(|stage| stage.mode(Mode::OutputVertices));
    check_agreement(sizes, "size of a patch", Severity::Invalid, faults);
    if sizes[0].or(sizes[1]).is_some_and(|size| size < evaluation.input_vertices) {
        faults.undefined("the tessellation evaluation stage reads more vertices than a patch has");
    }

    if let Some(made) = tessellated_primitive(chain) {
        check_geometry_input(chain, made, faults);
    }
}

fn tessellation<'a>(chain: &'a Chain<'_>) -> Option<[&'a Interface; 2]> {
    let control = chain.get(Stages::TESSELLATION_CONTROL)?;
    Some([&control.interface, &chain.get(Stages::TESSELLATION_EVALUATION)?.interface])
}

fn check_agreement<T: PartialEq>(
    stated: [Option<T>; 2],
    what: &str,
    severity: Severity,
    faults: &mut Faults,
) {
    match stated {
        [None, None] => {
            faults.add(format!("neither tessellation stage gives the {what}"), severity)
        }
        [Some(one), Some(other)] if one != other => {
            faults.add(format!("the tessellation stages differ on the {what}"), severity)
        }
        _ => {}
    }
}

/// As the input of a geometry stage.
fn tessellated_primitive(chain: &Chain<'_>) -> Option<Mode> {
    let stages = tessellation(chain)?;
    if stages.iter().any(|stage| stage.mode(Mode::PointMode).is_some()) {
        return Some(Mode::InputPoints);
    }

    let domain = stages.iter().find_map(|stage| stage.mode_among(&DOMAINS))?;
    Some(if domain == Mode::Isolines { Mode::InputLines } else { Mode::Triangles })
}

fn assembled_primitive(topology: Topology) -> Option<Mode> {
    Some(match topology {
        Topology::POINT_LIST => Mode::InputPoints,
        Topology::LINE_LIST | Topology::LINE_STRIP => Mode::InputLines,
        Topology::LINE_LIST_WITH_ADJACENCY | Topology::LINE_STRIP_WITH_ADJACENCY => {
            Mode::InputLinesAdjacency
        }
        Topology::TRIANGLE_LIST_WITH_ADJACENCY | Topology::TRIANGLE_STRIP_WITH_ADJACENCY => {
            Mode::InputTrianglesAdjacency
        }
        Topology::PATCH_LIST => return None,
        _ => Mode::Triangles,
    })
}

fn check_geometry_input(chain: &Chain<'_>, given: Mode, faults: &mut Faults) {
    let Some(geometry) = chain.get(Stages::GEOMETRY) else { return };

    if geometry.interface.mode_among(&GEOMETRY_INPUTS) != Some(given) {
        let given = match given {
            Mode::InputPoints => "points",
            Mode::InputLines => "lines",
            Mode::InputLinesAdjacency => "lines with adjacency",
            Mode::InputTrianglesAdjacency => "triangles with adjacency",
            _ => "triangles",
        };
        faults.invalid(format!("the geometry stage is given {given}, which it does not take"));
    }
}

pub fn check_topology(chain: &Chain<'_>, topology: Topology, faults: &mut Faults) {
    match (chain.kinds.intersects(TESSELLATION), assembled_primitive(topology)) {
        (true, Some(_)) => {
            faults.invalid(format!("tessellation needs patches, and gets {topology:?}"))
        }
        (false, None) => faults.invalid("patches are drawn without tessellation"),
        (false, Some(primitive)) => check_geometry_input(chain, primitive, faults),
        (true, None) => {}
    }
}

pub fn check_patch_size(chain: &Chain<'_>, control_points: u32, faults: &mut Faults) {
    let Some(control) = chain.get(Stages::TESSELLATION_CONTROL) else { return };

    if control_points == 0 {
        faults.invalid("a patch has no control points");
    } else if control_points < control.interface.input_vertices {
        faults.undefined("the tessellation control stage reads more vertices than a patch has");
    }
}

/// Points need a size, unless the device has one to fall back on.
pub fn check_point_size(case: &Case, chain: &Chain<'_>, topology: Topology, faults: &mut Faults) {
    let Some(last) = chain.last_before_rasterization() else { return };
    let asks_for =
        |name: &str| case.requirements.contains(&DeviceRequirement::Feature(name.into()));
    let later_stages_set_size = || {
        let sets_size = |declared: OpCapability<'_>| {
            let sizes = [Capability::GeometryPointSize, Capability::TessellationPointSize];
            declared.capability().is_some_and(|capability| sizes.contains(&capability))
        };
        asks_for("shaderTessellationAndGeometryPointSize")
            || chain.links.iter().any(|link| link.module.every().any(sets_size))
    };

    let needs_size = match last.stage.kind {
        Stages::VERTEX => topology == Topology::POINT_LIST,
        Stages::TESSELLATION_EVALUATION => {
            tessellated_primitive(chain) == Some(Mode::InputPoints) && later_stages_set_size()
        }
        Stages::GEOMETRY => {
            last.interface.mode(Mode::OutputPoints).is_some() && later_stages_set_size()
        }
        _ => false,
    };
    if needs_size && !last.interface.writes(BuiltIn::PointSize) && !asks_for("maintenance5") {
        faults.invalid(format!(
            "points are drawn, and the {} stage writes no PointSize",
            last.name()
        ));
    }
}
