//! The execution modes that each stage needs, for the validator or for a driver.

use rspirv::spirv::{BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, Op};

use super::Findings;
use crate::analysis::Snapshot;
use crate::ir::{Instruction, OperandKind, opcodes};
use crate::policy::Rules;

pub(super) fn check(snapshot: &Snapshot, rules: Rules, findings: &mut Findings) {
    let has = |kind, value: u32| {
        snapshot.globals().any(|global| global.enumerants().any(|found| found == (kind, value)))
    };
    let uses = Uses {
        workgroup_size: has(OperandKind::BuiltIn, BuiltIn::WorkgroupSize as u32),
        depth: has(OperandKind::BuiltIn, BuiltIn::FragDepth as u32),
        stencil: has(OperandKind::BuiltIn, BuiltIn::FragStencilRefEXT as u32),
        feedback: has(OperandKind::Decoration, Decoration::XfbBuffer as u32),
        derivatives: snapshot.code().any(|instruction| opcodes::takes_derivatives(instruction.op)),
        interlock: snapshot
            .all(Op::BeginInvocationInterlockEXT)
            .chain(snapshot.all(Op::EndInvocationInterlockEXT))
            .next()
            .is_some(),
    };
    for entry_point in snapshot.entry_points() {
        check_modes(snapshot, entry_point, &uses, rules, findings);
        let signature = snapshot
            .definition(entry_point.word(2))
            .and_then(|function| snapshot.definition(function.word(4)));
        let is_plain = signature.is_some_and(|signature| {
            signature.words.len() == 3 && snapshot.op_of(signature.word(2)) == Op::TypeVoid
        });
        findings.require(
            is_plain || entry_point.word(1) == ExecutionModel::Kernel as u32,
            "an entry point has parameters or a result",
            entry_point,
        );
    }
    if rules.vulkan {
        let is_foreign = snapshot.declares(Capability::Linkage)
            || has(OperandKind::BuiltIn, BuiltIn::VertexId as u32);
        findings.require_of_module(!is_foreign, "Vulkan does not allow linkage or VertexId");
    }
}

/// What the module uses that calls for an execution mode.
struct Uses {
    workgroup_size: bool,
    depth: bool,
    stencil: bool,
    feedback: bool,
    derivatives: bool,
    interlock: bool,
}

fn check_modes(
    snapshot: &Snapshot,
    entry_point: Instruction<'_>,
    uses: &Uses,
    rules: Rules,
    findings: &mut Findings,
) {
    use ExecutionMode::*;
    use ExecutionModel as Model;
    let has = |modes: &[ExecutionMode]| snapshot.has_execution_mode(entry_point.word(2), modes);
    let Some(model) = Model::from_u32(entry_point.word(1)) else { return };
    let is_mesh = matches!(model, Model::MeshEXT | Model::MeshNV);
    let has_workgroups =
        is_mesh || matches!(model, Model::GLCompute | Model::TaskEXT | Model::TaskNV);
    let is_tessellation =
        matches!(model, Model::TessellationControl | Model::TessellationEvaluation);
    let (is_fragment, is_geometry) = (model == Model::Fragment, model == Model::Geometry);
    let origins: &[_] =
        if rules.vulkan { &[OriginUpperLeft] } else { &[OriginUpperLeft, OriginLowerLeft] };
    findings.require(
        !is_fragment || has(origins),
        "a fragment shader has no origin, or not Vulkan's",
        entry_point,
    );
    let has_size = uses.workgroup_size || has(&[LocalSize, LocalSizeId]);
    findings.expect(!has_workgroups || has_size, "a shader has no workgroup size", entry_point);
    let wanted: [(bool, &[ExecutionMode]); 12] = [
        (
            is_geometry,
            &[InputPoints, InputLines, InputLinesAdjacency, Triangles, InputTrianglesAdjacency],
        ),
        (is_geometry, &[OutputPoints, OutputLineStrip, OutputTriangleStrip]),
        (is_geometry || is_mesh || is_tessellation, &[OutputVertices]),
        (is_tessellation, &[Triangles, Quads, Isolines]),
        (is_mesh, &[OutputPoints, OutputLinesEXT, OutputTrianglesEXT]),
        (is_mesh, &[OutputPrimitivesEXT]),
        (is_fragment && uses.depth, &[DepthReplacing]),
        (is_fragment && uses.stencil, &[StencilRefReplacingEXT]),
        (has(&[PostDepthCoverage]), &[EarlyFragmentTests]),
        (uses.feedback, &[Xfb]),
        (has_workgroups && uses.derivatives, &[DerivativeGroupQuadsKHR, DerivativeGroupLinearKHR]),
        (
            uses.interlock,
            &[
                PixelInterlockOrderedEXT,
                PixelInterlockUnorderedEXT,
                SampleInterlockOrderedEXT,
                SampleInterlockUnorderedEXT,
                ShadingRateInterlockOrderedEXT,
                ShadingRateInterlockUnorderedEXT,
            ],
        ),
    ];
    for (_, modes) in wanted.iter().filter(|(applies, modes)| *applies && !has(modes)) {
        findings.assume(
            "an execution mode may be missing",
            entry_point.position,
            (entry_point.tag, modes),
        );
    }
}
