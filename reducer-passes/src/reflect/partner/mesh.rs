//! Partners for the task and mesh stages.

use rspirv::spirv::{BuiltIn, Capability, Decoration, ExecutionMode, StorageClass, Word};

use super::point::Point;
use super::ports::{Arrays, Neighbours, Ports};
use super::writer::{Built, StageWriter};
use crate::reflect::varyings::{NumericType, Payload, Rate, VaryingType, Vector};

const THREE_INDICES: Vector = Vector { count: 3, ..Vector::INDEX };
const TRIANGLES: [[u32; 3]; 2] = [[0, 1, 2], [3, 2, 1]];
const CORNERS: u32 = 4;

/// Starts one mesh workgroup.
pub(super) fn task(writer: &mut StageWriter, neighbours: Neighbours<'_>) -> Built<()> {
    let workgroup = start(writer)?;

    let payload = declare_payload(writer, neighbours.after.and_then(|mesh| mesh.payload.as_ref()));
    if let Some((_, ports)) = &payload {
        let values = Point::corner(writer, workgroup)?.values(writer, None)?;
        ports.write(writer, (Rate::Vertex, None), values, values)?;
    }

    let one = writer.index(1);
    writer
        .builder
        .emit_mesh_tasks_ext(one, one, one, payload.map(|(variable, _)| variable))
}

/// Two triangles that cover the picture.
pub(super) fn mesh(writer: &mut StageWriter, neighbours: Neighbours<'_>) -> Built<()> {
    let primitives = TRIANGLES.len() as u32;
    let workgroup = start(writer)?;
    writer.mode(ExecutionMode::OutputVertices, &[CORNERS]);
    writer.mode(ExecutionMode::OutputPrimitivesEXT, &[primitives]);
    writer.mode(ExecutionMode::OutputTrianglesEXT, &[]);

    let counts = (writer.index(CORNERS), writer.index(primitives));
    writer.builder.set_mesh_outputs_ext(counts.0, counts.1)?;

    let arrays = Arrays { vertices: Some(CORNERS), primitives: Some(primitives) };
    let outputs = Ports::outputs(writer, neighbours.after, arrays);
    let sent = neighbours.before.and_then(|task| task.sent_payloads.first());
    let handed = match declare_payload(writer, sent) {
        Some((_, payload)) => payload.mean(writer, None)?,
        None => None,
    };

    for (rate, count) in [(Rate::Vertex, CORNERS), (Rate::Primitive, primitives)] {
        for index in 0..count {
            // The workgroup keeps the values from being constant.
            let (index, integer) = (writer.index(index), writer.vector_type(Vector::INDEX));
            let moved = writer.builder.i_add(integer, None, index, workgroup)?;

            let position = Point::corner(writer, index)?.position(writer, 1.0)?;
            let values = Point::corner(writer, moved)?.values(writer, handed)?;
            outputs.write(writer, (rate, Some(index)), position, values)?;
        }
    }

    if neighbours
        .after
        .is_some_and(|fragment| fragment.reads(BuiltIn::PrimitiveId))
    {
        write_primitive_ids(writer)?;
    }
    write_triangles(writer)
}

/// Returns the workgroup's first coordinate.
fn start(writer: &mut StageWriter) -> Built<Word> {
    writer.capabilities.push(Capability::MeshShadingEXT);
    writer.mode(ExecutionMode::LocalSize, &[1, 1, 1]);

    let workgroup = writer.load_built_in(BuiltIn::WorkgroupId, THREE_INDICES)?;
    let integer = writer.vector_type(Vector::INDEX);
    writer.builder.composite_extract(integer, None, workgroup, [0])
}

fn declare_payload(writer: &mut StageWriter, other: Option<&Payload>) -> Option<(Word, Ports)> {
    let (of_type, slots) = other?.shape.as_ref()?;
    let variable = writer.variable(StorageClass::TaskPayloadWorkgroupEXT, of_type);

    Some((variable.id, Ports::of_payload(variable, slots)))
}

fn write_triangles(writer: &mut StageWriter) -> Built<()> {
    let of_type = VaryingType::Vector(THREE_INDICES).in_array(Some(TRIANGLES.len() as u32));
    let triangles =
        writer.built_in(BuiltIn::PrimitiveTriangleIndicesEXT, StorageClass::Output, &of_type);

    for (primitive, corners) in (0..).zip(TRIANGLES) {
        let corners = corners.map(|corner| writer.index(corner));
        let corners = writer.construct(THREE_INDICES, &corners)?;
        let pointer = writer.part(triangles, None, &[primitive], THREE_INDICES)?;
        writer.builder.store(pointer, corners, None, [])?;
    }
    Ok(())
}

fn write_primitive_ids(writer: &mut StageWriter) -> Built<()> {
    let integer = Vector { number: NumericType::Signed, ..Vector::INDEX };
    let count = TRIANGLES.len() as u32;
    let of_type = VaryingType::Vector(integer).in_array(Some(count));
    let ids = writer.built_in(BuiltIn::PrimitiveId, StorageClass::Output, &of_type);
    writer.builder.decorate(ids.id, Decoration::PerPrimitiveEXT, []);

    for primitive in 0..count {
        let pointer = writer.part(ids, None, &[primitive], integer)?;
        let value = writer.float(primitive as f32);
        writer.store(pointer, integer, &[value])?;
    }
    Ok(())
}
