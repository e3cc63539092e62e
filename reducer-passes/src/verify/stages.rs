//! The execution modes that each stage needs, for the validator or for a driver.

use rspirv::spirv::{BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, Op};

use super::findings::Findings;
use super::stage_limits;
use crate::analysis::Snapshot;
use crate::ir::views::OpEntryPoint;
use crate::ir::{Instruction, OperandKind, opcodes};
use crate::policy::Rules;

pub(super) fn check(snapshot: &Snapshot, rules: Rules, findings: &mut Findings) {
    let features = StageFeatures::of(snapshot);

    for entry_point in snapshot.entry_points() {
        check_signature(snapshot, entry_point, findings);
        stage_limits::check(snapshot, entry_point, findings);
        check_modes(snapshot, entry_point, &features, rules, findings);
    }

    if rules.vulkan {
        let is_foreign =
            snapshot.declares(Capability::Linkage) || has_built_in(snapshot, BuiltIn::VertexId);
        findings.require_of_module(!is_foreign, "Vulkan does not allow linkage or VertexId");
    }
}

/// What the module uses that calls for an execution mode, or takes the place of one.
struct StageFeatures {
    workgroup_size: bool,
    depth: bool,
    stencil: bool,
    feedback: bool,
    derivatives: bool,
    interlock: bool,
}

impl StageFeatures {
    fn of(snapshot: &Snapshot) -> Self {
        let ops = || snapshot.positions().iter().map(|position| snapshot.op_at(position));

        Self {
            workgroup_size: has_built_in(snapshot, BuiltIn::WorkgroupSize),
            depth: has_built_in(snapshot, BuiltIn::FragDepth),
            stencil: has_built_in(snapshot, BuiltIn::FragStencilRefEXT),
            feedback: has_enumerant(
                snapshot,
                OperandKind::Decoration,
                Decoration::XfbBuffer as u32,
            ),
            derivatives: ops().any(opcodes::takes_derivatives),
            interlock: ops().any(|op| {
                matches!(op, Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT)
            }),
        }
    }
}

fn has_built_in(snapshot: &Snapshot, built_in: BuiltIn) -> bool {
    has_enumerant(snapshot, OperandKind::BuiltIn, built_in as u32)
}

fn has_enumerant(snapshot: &Snapshot, kind: OperandKind, value: u32) -> bool {
    snapshot
        .globals()
        .flat_map(Instruction::enumerants)
        .any(|found| found == (kind, value))
}

fn check_signature(snapshot: &Snapshot, entry_point: OpEntryPoint<'_>, findings: &mut Findings) {
    if entry_point.execution_model() == Some(ExecutionModel::Kernel) {
        return;
    }

    let is_plain = snapshot.signature_of(entry_point.function()).is_some_and(|signature| {
        signature.parameter_types().is_empty()
            && snapshot.op_of(signature.return_type()) == Op::TypeVoid
    });
    findings.require(is_plain, "an entry point has parameters or a result", *entry_point);
}

fn check_modes(
    snapshot: &Snapshot,
    entry_point: OpEntryPoint<'_>,
    features: &StageFeatures,
    rules: Rules,
    findings: &mut Findings,
) {
    use ExecutionMode::*;

    let Some(stage) = entry_point.execution_model() else { return };
    let has_any =
        |modes: &[ExecutionMode]| snapshot.has_execution_mode(entry_point.function(), modes);

    if stage == ExecutionModel::Fragment {
        let has_origin =
            has_any(&[OriginUpperLeft]) || !rules.vulkan && has_any(&[OriginLowerLeft]);
        findings.require(
            has_origin,
            "a fragment shader has no origin, or not Vulkan's",
            *entry_point,
        );
    }
    if entry_point.has_workgroups() {
        let has_size = features.workgroup_size || snapshot.has_local_size(entry_point.function());
        findings.expect(has_size, "a shader has no workgroup size", *entry_point);
    }

    let mut choices = modes_for_stage(stage).to_vec();
    choices.extend(modes_for_features(entry_point, features));
    if has_any(&[PostDepthCoverage]) {
        choices.push(&[EarlyFragmentTests]);
    }

    for modes in choices.into_iter().filter(|modes| !has_any(modes)) {
        findings.assume(
            "an execution mode may be missing",
            entry_point.position,
            (entry_point.tag, modes),
        );
    }
}

/// Modes of which an entry point needs one.
type ModeChoice = &'static [ExecutionMode];

fn modes_for_stage(stage: ExecutionModel) -> &'static [ModeChoice] {
    use ExecutionMode::*;

    match stage {
        ExecutionModel::Geometry => &[
            &[InputPoints, InputLines, InputLinesAdjacency, Triangles, InputTrianglesAdjacency],
            &[OutputPoints, OutputLineStrip, OutputTriangleStrip],
            &[OutputVertices],
            &[Invocations],
        ],
        ExecutionModel::TessellationControl | ExecutionModel::TessellationEvaluation => {
            &[&[OutputVertices], &[Triangles, Quads, Isolines]]
        }
        ExecutionModel::MeshEXT | ExecutionModel::MeshNV => &[
            &[OutputVertices],
            &[OutputPoints, OutputLinesEXT, OutputTrianglesEXT],
            &[OutputPrimitivesEXT],
        ],
        _ => &[],
    }
}

fn modes_for_features(entry_point: OpEntryPoint<'_>, features: &StageFeatures) -> Vec<ModeChoice> {
    use ExecutionMode::*;

    let is_fragment = entry_point.execution_model() == Some(ExecutionModel::Fragment);
    let mut choices: Vec<ModeChoice> = Vec::new();

    if is_fragment && features.depth {
        choices.push(&[DepthReplacing]);
    }
    if is_fragment && features.stencil {
        choices.push(&[StencilRefReplacingEXT]);
    }
    if features.feedback {
        choices.push(&[Xfb]);
    }
    if entry_point.has_workgroups() && features.derivatives {
        choices.push(&[DerivativeGroupQuadsKHR, DerivativeGroupLinearKHR]);
    }
    if features.interlock {
        choices.push(&[
            PixelInterlockOrderedEXT,
            PixelInterlockUnorderedEXT,
            SampleInterlockOrderedEXT,
            SampleInterlockUnorderedEXT,
            ShadingRateInterlockOrderedEXT,
            ShadingRateInterlockUnorderedEXT,
        ]);
    }
    choices
}
