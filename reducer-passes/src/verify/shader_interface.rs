//! The decorations and types that inputs, outputs and resources must have.

use rspirv::spirv::{Decoration, ExecutionModel, Op, StorageClass};
use rustc_hash::FxHashSet;

use super::Findings;
use crate::analysis::{ScalarKind, Snapshot};
use crate::ir::{Id, Instruction};
use crate::policy::Rules;

pub(super) fn check(snapshot: &Snapshot, rules: Rules, findings: &mut Findings) {
    let models: FxHashSet<_> = snapshot
        .entry_points()
        .filter_map(|entry| ExecutionModel::from_u32(entry.word(1)))
        .collect();
    for global in snapshot.globals() {
        check_built_in(snapshot, global, findings);
        let held = match global.op {
            Op::Variable => snapshot.pointee(global.word(1)),
            Op::UntypedVariableKHR => global.words.get(4).copied(),
            _ => None,
        };
        let Some(held) = held else { continue };
        match StorageClass::from_u32(global.word(3)) {
            Some(StorageClass::Input | StorageClass::Output) => {
                check_varying(snapshot, global, held, &models, findings)
            }
            Some(class) => check_resource(snapshot, global, class, held, rules, findings),
            None => {}
        }
    }
}

/// Each built-in has a type of its own, which is taken from the input.
fn check_built_in(snapshot: &Snapshot, decoration: Instruction<'_>, findings: &mut Findings) {
    let (target, is_member) = (decoration.word(1), decoration.op == Op::MemberDecorate);
    let word = 2 + usize::from(is_member);
    if !(is_member || decoration.op == Op::Decorate)
        || decoration.word(word) != Decoration::BuiltIn as u32
    {
        return;
    }
    let of_type = match is_member {
        true => snapshot.part(target, Some(decoration.word(2).into())),
        false => {
            snapshot.type_of(target).map(|of_type| snapshot.pointee(of_type).unwrap_or(of_type))
        }
    };
    let shape = of_type.map(|of_type| snapshot.facts(of_type).shape);
    findings.assume(
        "a built-in has changed its type",
        decoration.position,
        (decoration.word(word + 1), shape),
    );
    findings.expect(
        !is_member || snapshot.is_block(target),
        "a struct of built-ins is not a block",
        decoration,
    );
}

fn check_varying(
    snapshot: &Snapshot,
    variable: Instruction<'_>,
    held: Id,
    models: &FxHashSet<ExecutionModel>,
    findings: &mut Findings,
) {
    let has = |decoration| snapshot.is_decorated(variable.word(2), decoration);
    let element = snapshot.without_arrays(held);
    let members = snapshot
        .definition(element)
        .filter(|i| i.op == Op::TypeStruct)
        .map(|structure| structure.words_from(2));
    let members_with = |decorations: &[Decoration]| -> FxHashSet<usize> {
        let found = snapshot
            .member_decorations(element)
            .filter(|found| decorations.iter().any(|&wanted| found.word(3) == wanted as u32));
        found.map(|found| found.word(2) as usize).collect()
    };
    let placed = members_with(&[Decoration::Location, Decoration::BuiltIn]).len();
    let is_placed = match members {
        Some([]) => false,
        Some(members) if placed > 0 => placed == members.len() && snapshot.is_block(element),
        _ => has(Decoration::Location) || has(Decoration::BuiltIn),
    };
    findings.expect(is_placed, "an input or output has no location", variable);
    if models.contains(&ExecutionModel::Fragment)
        && variable.word(3) == StorageClass::Input as u32
        && !has(Decoration::Flat)
    {
        let interpolates = |id| {
            snapshot
                .components(snapshot.without_arrays(id))
                .is_some_and(|(s, _)| s.kind == ScalarKind::Float && s.width <= 32)
        };
        let flat = members_with(&[Decoration::Flat]);
        let holds = match members {
            Some(members) => members
                .iter()
                .enumerate()
                .all(|(index, &member)| interpolates(member) || flat.contains(&index)),
            None => interpolates(element),
        };
        findings.expect(
            holds,
            "a fragment input that cannot be interpolated is not flat",
            variable,
        );
    }
    let has_one_vertex = models
        .iter()
        .all(|model| matches!(model, ExecutionModel::Vertex | ExecutionModel::Fragment));
    if !has_one_vertex && !has(Decoration::Patch) || has(Decoration::PerVertexKHR) {
        let vertices = (snapshot.op_of(held) == Op::TypeArray).then(|| snapshot.part_count(held));
        findings.assume(
            "an array over vertices has changed",
            variable.position,
            (variable.tag, vertices),
        );
    }
}

fn check_resource(
    snapshot: &Snapshot,
    variable: Instruction<'_>,
    class: StorageClass,
    held: Id,
    rules: Rules,
    findings: &mut Findings,
) {
    use StorageClass::*;
    let (id, element) = (variable.word(2), snapshot.without_arrays(held));
    if rules.vulkan && matches!(class, Uniform | StorageBuffer | UniformConstant) {
        let is_bound = snapshot.is_decorated(id, Decoration::DescriptorSet)
            && snapshot.is_decorated(id, Decoration::Binding);
        findings.expect(is_bound, "a resource has no set or no binding", variable);
    }
    if matches!(class, Uniform | StorageBuffer | PushConstant | ShaderRecordBufferKHR) {
        findings.expect(snapshot.is_block(element), "a buffer is not a block", variable);
    }
    if class == Workgroup {
        findings.assume(
            "shared memory has changed its kind",
            variable.position,
            (variable.tag, snapshot.is_block(element)),
        );
    }
    let is_loose_uniform = class == UniformConstant && !snapshot.facts(element).has_handle;
    findings.require(
        !rules.vulkan || !is_loose_uniform && class != AtomicCounter,
        "Vulkan does not allow this kind of uniform",
        variable,
    );
    let may_be_unsized =
        matches!(class, Uniform | StorageBuffer | UniformConstant | ShaderRecordBufferKHR);
    findings.expect(
        may_be_unsized || !snapshot.facts(held).has_runtime_array,
        "a variable has no size",
        variable,
    );
}
