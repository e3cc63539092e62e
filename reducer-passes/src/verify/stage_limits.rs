//! Instructions, storage classes and built-ins that only some stages may use. Code that moves to
//! another entry point may bring none that its stage is not known to allow.

use rspirv::spirv::{BuiltIn, ExecutionModel, Op, StorageClass};

use super::findings::Findings;
use crate::analysis::Snapshot;
use crate::ir::views::{AnyVariable, OpEntryPoint};
use crate::ir::{OperandKind, opcodes};

const RULE: &str = "a stage uses something that it may not be allowed";

pub(super) fn check(snapshot: &Snapshot, entry_point: OpEntryPoint<'_>, findings: &mut Findings) {
    let (Some(stage), Some(root)) =
        (entry_point.execution_model(), snapshot.function_with_id(entry_point.function()))
    else {
        return;
    };
    let has_workgroups = entry_point.has_workgroups();

    for function in snapshot.calls().graph.post_order([root]) {
        for position in snapshot.function(function).span {
            let op = snapshot.op_at(position);
            if !allows_op(stage, has_workgroups, op) {
                findings.assume(RULE, position, (stage, op));
            }
        }
    }

    let used = snapshot
        .calls()
        .globals_under(root)
        .into_iter()
        .map(|at| snapshot.at(at).id());
    for id in used.chain(entry_point.interface().map(|(_, id)| id)) {
        let Some(variable) = snapshot.defined_by::<AnyVariable>(id) else { continue };
        let class = variable.storage_class();
        if class.is_some_and(|class| !allows_class(stage, has_workgroups, class)) {
            findings.assume(RULE, variable.position, (stage, "class", class));
        }

        for decoration in snapshot.decorations(id) {
            for (kind, value) in decoration.enumerants() {
                if kind == OperandKind::BuiltIn && !allows_built_in(stage, has_workgroups, value) {
                    findings.assume(RULE, variable.position, (stage, "built-in", value));
                }
            }
        }
    }
}

fn allows_op(stage: ExecutionModel, has_workgroups: bool, op: Op) -> bool {
    match op {
        Op::Kill
        | Op::TerminateInvocation
        | Op::DemoteToHelperInvocation
        | Op::IsHelperInvocationEXT
        | Op::BeginInvocationInterlockEXT
        | Op::EndInvocationInterlockEXT => stage == ExecutionModel::Fragment,
        Op::ControlBarrier | Op::MemoryBarrier => has_workgroups,
        Op::EmitVertex | Op::EndPrimitive | Op::EmitStreamVertex | Op::EndStreamPrimitive => {
            stage == ExecutionModel::Geometry
        }
        Op::TraceRayKHR
        | Op::ExecuteCallableKHR
        | Op::ReportIntersectionKHR
        | Op::IgnoreIntersectionKHR
        | Op::TerminateRayKHR
        | Op::EmitMeshTasksEXT
        | Op::SetMeshOutputsEXT => false,
        _ => stage == ExecutionModel::Fragment || !opcodes::takes_derivatives(op),
    }
}

fn allows_class(stage: ExecutionModel, has_workgroups: bool, class: StorageClass) -> bool {
    use ExecutionModel::*;
    use StorageClass::*;

    match class {
        Input | UniformConstant | Uniform | StorageBuffer | PushConstant | Private => true,
        Workgroup => has_workgroups,
        Output => matches!(
            stage,
            Vertex | TessellationControl | TessellationEvaluation | Geometry | Fragment | MeshEXT
        ),
        _ => false,
    }
}

fn allows_built_in(stage: ExecutionModel, has_workgroups: bool, built_in: u32) -> bool {
    use BuiltIn::*;

    match BuiltIn::from_u32(built_in) {
        Some(FragCoord | FrontFacing | FragDepth) => stage == ExecutionModel::Fragment,
        Some(Position | VertexIndex | InstanceIndex) => stage == ExecutionModel::Vertex,
        Some(
            GlobalInvocationId | LocalInvocationId | LocalInvocationIndex | WorkgroupId
            | NumWorkgroups,
        ) => has_workgroups,
        _ => false,
    }
}
