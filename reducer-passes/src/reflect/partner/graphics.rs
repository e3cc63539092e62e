//! Partners for the vertex, tessellation and fragment stages.

use rspirv::spirv::{BuiltIn, Capability, Decoration, ExecutionMode, StorageClass};

use super::point::Point;
use super::ports::{Arrays, FOUR_FLOATS, Neighbours, Ports};
use super::writer::{Built, StageWriter};
use crate::reflect::interface::{Interface, MAX_PATCH_VERTICES};
use crate::reflect::modes::{DOMAINS, GEOMETRY_INPUTS, SPACINGS, VERTEX_ORDERS};
use crate::reflect::varyings::{Rate, VaryingType, Vector};

/// Enough for vertices inside a patch as well as on its edges.
const TESSELLATION_LEVEL: f32 = 4.0;

pub(super) fn vertex(writer: &mut StageWriter, neighbours: Neighbours<'_>) -> Built<()> {
    let outputs = Ports::outputs(writer, neighbours.after, Arrays::default());

    let index = writer.load_built_in(BuiltIn::VertexIndex, Vector::INDEX)?;
    let corner = Point::corner(writer, index)?;
    let (position, values) = (corner.position(writer, 1.0)?, corner.values(writer, None)?);

    outputs.write(writer, (Rate::Vertex, None), position, values)
}

/// Its patches keep their size, so it reads each vertex that it writes.
pub(super) fn control(writer: &mut StageWriter, neighbours: Neighbours<'_>) -> Built<()> {
    let evaluation = neighbours.after;
    let vertices = evaluation.map_or(3, patch_size);
    writer.capabilities.push(Capability::Tessellation);
    writer.mode(ExecutionMode::OutputVertices, &[vertices]);
    add_missing_modes(writer, evaluation, ExecutionMode::Triangles);

    let inputs =
        Ports::inputs(writer, neighbours.before, Arrays::over_vertices(MAX_PATCH_VERTICES));
    let outputs = Ports::outputs(writer, evaluation, Arrays::over_vertices(vertices));

    let invocation = writer.load_built_in(BuiltIn::InvocationId, Vector::INDEX)?;
    let corner = Point::corner(writer, invocation)?;
    let position = match inputs.position(writer, invocation)? {
        Some(given) => given,
        None => corner.position(writer, 1.0)?,
    };
    let mean = inputs.mean(writer, Some(invocation))?;
    let values = corner.values(writer, mean)?;
    outputs.write(writer, (Rate::Vertex, Some(invocation)), position, values)?;

    // Every invocation writes these, so all must write the same.
    let patch = writer.load_built_in(BuiltIn::PrimitiveId, Vector::INDEX)?;
    let values = Point::corner(writer, patch)?.values(writer, None)?;
    outputs.write(writer, (Rate::Patch, None), position, values)?;

    write_levels(writer, BuiltIn::TessLevelOuter, 4)?;
    write_levels(writer, BuiltIn::TessLevelInner, 2)
}

fn patch_size(evaluation: &Interface) -> u32 {
    let corners = match evaluation.mode_among(&DOMAINS) {
        Some(ExecutionMode::Quads) => 4,
        Some(ExecutionMode::Isolines) => 2,
        _ => 3,
    };

    let stated = evaluation.mode(ExecutionMode::OutputVertices);
    stated.unwrap_or(evaluation.input_vertices.max(corners)).max(1)
}

fn write_levels(writer: &mut StageWriter, built_in: BuiltIn, count: u32) -> Built<()> {
    let of_type = VaryingType::Vector(Vector::FLOAT).in_array(Some(count));
    let levels = writer.built_in(built_in, StorageClass::Output, &of_type);
    writer.builder.decorate(levels.id, Decoration::Patch, []);

    let level = writer.float(TESSELLATION_LEVEL);
    for index in 0..count {
        let pointer = writer.part(levels, None, &[index], Vector::FLOAT)?;
        writer.store(pointer, Vector::FLOAT, &[level])?;
    }
    Ok(())
}

/// Either tessellation stage may state each of these, and one must.
fn add_missing_modes(writer: &mut StageWriter, other: Option<&Interface>, domain: ExecutionMode) {
    let choices =
        [(&DOMAINS[..], domain), (&SPACINGS, SPACINGS[0]), (&VERTEX_ORDERS, VERTEX_ORDERS[0])];

    for (modes, default) in choices {
        if other.and_then(|other| other.mode_among(modes)).is_none() {
            writer.mode(default, &[]);
        }
    }
}

pub(super) fn evaluation(writer: &mut StageWriter, neighbours: Neighbours<'_>) -> Built<()> {
    let control = neighbours.before;
    let wanted = neighbours
        .after
        .and_then(|geometry| geometry.mode_among(&GEOMETRY_INPUTS));
    let domain = control
        .and_then(|control| control.mode_among(&DOMAINS))
        .unwrap_or(match wanted {
            Some(ExecutionMode::InputLines) => ExecutionMode::Isolines,
            _ => ExecutionMode::Triangles,
        });

    writer.capabilities.push(Capability::Tessellation);
    add_missing_modes(writer, control, domain);
    if wanted == Some(ExecutionMode::InputPoints) {
        writer.mode(ExecutionMode::PointMode, &[]);
    }
    if control.is_none_or(|control| control.mode(ExecutionMode::OutputVertices).is_none()) {
        writer.mode(ExecutionMode::OutputVertices, &[3]);
    }

    let inputs = Ports::inputs(writer, control, Arrays::over_vertices(MAX_PATCH_VERTICES));
    let outputs = Ports::outputs(writer, neighbours.after, Arrays::default());

    let three_floats = Vector { count: 3, ..Vector::FLOAT };
    let coordinates = writer.built_in(
        BuiltIn::TessCoord,
        StorageClass::Input,
        &VaryingType::Vector(three_floats),
    );
    let coordinates = writer.load_floats(coordinates.id, three_floats)?;
    let point = Point { u: coordinates[0], v: coordinates[1] };

    let extent = if domain == ExecutionMode::Triangles { 2.0 } else { 1.0 };
    let position = point.position(writer, extent)?;
    let first_vertex = writer.index(0);
    let mean = inputs.mean(writer, Some(first_vertex))?;
    let values = point.values(writer, mean)?;
    outputs.write(writer, (Rate::Vertex, None), position, values)
}

/// The colour is the mean of the inputs, or white if there are none.
pub(super) fn fragment(writer: &mut StageWriter, neighbours: Neighbours<'_>) -> Built<()> {
    writer.mode(ExecutionMode::OriginUpperLeft, &[]);

    let inputs = Ports::inputs(writer, neighbours.before, Arrays::default());
    let one = writer.float(1.0);
    let [red, green, blue, last] = inputs.mean(writer, None)?.unwrap_or([one; 4]);
    let blue = writer.add(blue, last)?;

    let colour = writer.variable(StorageClass::Output, &VaryingType::Vector(FOUR_FLOATS));
    writer.decorate(colour, Decoration::Location, 0);
    writer.store(colour.id, FOUR_FLOATS, &[red, green, blue, one])
}
