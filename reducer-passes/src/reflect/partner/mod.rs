//! Writes the stages that a pipeline lacks.
//!
//! Drivers link stages, and drop the code behind an input that is constant or an output that is
//! never read. So a partner computes all that the next stage reads, from all that the last wrote.

mod graphics;
mod mesh;
mod point;
mod ports;
mod rays;
mod writer;

use rspirv::spirv::ExecutionModel;

use crate::ir::{Module, Version};
pub use ports::Neighbours;
pub use rays::ray_generation_partner;
use writer::StageWriter;

/// A stage of a graphics pipeline, named `main`. `None` for one that no pipeline needs.
pub fn partner(stage: ExecutionModel, neighbours: Neighbours<'_>) -> Option<Module> {
    let (body, least_minor): (fn(&mut StageWriter, Neighbours<'_>) -> _, _) = match stage {
        ExecutionModel::Vertex => (graphics::vertex, 0),
        ExecutionModel::TessellationControl => (graphics::control, 0),
        ExecutionModel::TessellationEvaluation => (graphics::evaluation, 0),
        ExecutionModel::Fragment => (graphics::fragment, 0),
        ExecutionModel::TaskEXT => (mesh::task, 4),
        ExecutionModel::MeshEXT => (mesh::mesh, 4),
        _ => return None,
    };

    let versions = neighbours
        .before
        .iter()
        .chain(&neighbours.after)
        .map(|stage| stage.version);
    let version = versions.fold(Version::one_dot(least_minor), Version::max);
    Some(StageWriter::write(stage, version, |writer| body(writer, neighbours)))
}
