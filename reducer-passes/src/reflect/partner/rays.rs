//! A ray generation shader for the other stages of ray tracing.

use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, Capability, Decoration, ExecutionModel, StorageClass, Word};

use super::point::Point;
use super::ports::{FOUR_FLOATS, Floats, Ports};
use super::writer::{Built, StageWriter, Variable};
use crate::ir::{Module, Version};
use crate::reflect::interface::Interface;
use crate::reflect::varyings::{Rate, Varying, VaryingType, Vector};

/// Traces a ray along z and makes a call for each callable stage, each with the payload that the
/// stages take. It stores what comes back, and so binds a scene and a buffer that they do not.
pub fn ray_generation_partner(stages: &[Interface]) -> Module {
    let version = stages
        .iter()
        .map(|stage| stage.version)
        .fold(Version::one_dot(4), Version::max);
    let free_binding = stages
        .iter()
        .flat_map(|stage| &stage.descriptors)
        .filter(|descriptor| descriptor.set == 0)
        .map(|descriptor| descriptor.binding.saturating_add(1))
        .max()
        .unwrap_or(0);
    let (callables, others): (Vec<&Interface>, Vec<_>) = stages
        .iter()
        .partition(|stage| stage.stage == Some(ExecutionModel::CallableKHR));

    StageWriter::write(ExecutionModel::RayGenerationKHR, version, |writer| {
        writer.capabilities.push(Capability::RayTracingKHR);
        let point = launch_point(writer)?;
        let mut results = Vec::new();

        if !others.is_empty() {
            let taker = others.iter().copied().find(|stage| stage.payload.is_some());
            let (payload, ports) = fill_payload(writer, StorageClass::RayPayloadKHR, taker, point)?;
            trace(writer, payload, point, free_binding.saturating_add(1))?;
            results.extend(ports.mean(writer, None)?);
        }

        for (index, &callable) in (0..).zip(&callables) {
            let class = StorageClass::CallableDataKHR;
            let (data, ports) = fill_payload(writer, class, Some(callable), point)?;
            let index = writer.index(index);
            writer.builder.execute_callable_khr(index, data.id)?;
            results.extend(ports.mean(writer, None)?);
        }

        store_sum(writer, &results, free_binding)
    })
}

fn launch_point(writer: &mut StageWriter) -> Built<Point> {
    let launch =
        writer.load_built_in(BuiltIn::LaunchIdKHR, Vector { count: 3, ..Vector::INDEX })?;
    let integer = writer.vector_type(Vector::INDEX);
    let column = writer.builder.composite_extract(integer, None, launch, [0])?;

    Point::corner(writer, column)
}

fn fill_payload(
    writer: &mut StageWriter,
    class: StorageClass,
    taker: Option<&Interface>,
    point: Point,
) -> Built<(Variable, Ports)> {
    let Varying { of_type, slots, .. } = Varying::four_floats();
    let taken = taker.and_then(|stage| stage.payload.as_ref()?.shape.clone());
    let (of_type, slots) = taken.unwrap_or((of_type, slots));

    let payload = writer.variable(class, &of_type);
    let ports = Ports::of_payload(payload, &slots);
    let values = point.values(writer, None)?;
    ports.write(writer, (Rate::Vertex, None), values, values)?;
    Ok((payload, ports))
}

fn trace(writer: &mut StageWriter, payload: Variable, point: Point, binding: u32) -> Built<()> {
    let scene_type = writer.builder.type_acceleration_structure_khr();
    let scene = resource(writer, StorageClass::UniformConstant, scene_type, binding);
    let scene = writer.builder.load(scene_type, None, scene.id, None, [])?;

    let three_floats = Vector { count: 3, ..Vector::FLOAT };
    let [zero, one, behind, far] = [0.0, 1.0, -1.0, 100.0].map(|value| writer.float(value));
    let origin = writer.construct(three_floats, &[point.u, point.v, behind])?;
    let direction = writer.construct(three_floats, &[zero, zero, one])?;

    let (none, all) = (writer.index(0), writer.index(0xff));
    writer
        .builder
        .trace_ray_khr(scene, none, all, none, none, none, origin, zero, direction, far, payload.id)
}

fn store_sum(writer: &mut StageWriter, results: &[Floats], binding: u32) -> Built<()> {
    let mut sums = [writer.float(0.0); 4];
    for result in results {
        for (sum, &value) in sums.iter_mut().zip(result) {
            *sum = writer.add(*sum, value)?;
        }
    }

    let members = vec![(VaryingType::Vector(FOUR_FLOATS), Default::default())];
    let block = writer.declare_type(&VaryingType::Struct { members, is_block: true });
    writer
        .builder
        .member_decorate(block, 0, Decoration::Offset, [Operand::LiteralBit32(0)]);

    let buffer = resource(writer, StorageClass::StorageBuffer, block, binding);
    let pointer = writer.part(buffer, None, &[0], FOUR_FLOATS)?;
    writer.store(pointer, FOUR_FLOATS, &sums)
}

fn resource(
    writer: &mut StageWriter,
    class: StorageClass,
    of_type: Word,
    binding: u32,
) -> Variable {
    let variable = writer.variable_of(class, of_type);
    writer.decorate(variable, Decoration::DescriptorSet, 0);
    writer.decorate(variable, Decoration::Binding, binding);
    variable
}
