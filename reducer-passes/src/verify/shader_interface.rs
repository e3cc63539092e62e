//! The decorations and types that inputs, outputs and resources must have.

use rspirv::spirv::{Decoration, ExecutionModel, Op, StorageClass};
use rustc_hash::FxHashSet;

use super::findings::Findings;
use crate::analysis::Snapshot;
use crate::analysis::values::Components;
use crate::ir::views::{
    AnyVariable, OpEntryPoint, OpMemberDecorate, OpTypeStruct, OpUntypedVariable, View,
};
use crate::ir::{Id, Instruction};
use crate::policy::Rules;

/// A global variable, with the type of what it holds.
#[derive(Clone, Copy)]
struct GlobalVariable<'a> {
    declaration: Instruction<'a>,
    class: StorageClass,
    contents: Id,
    /// The contents without the arrays around them.
    element: Id,
}

impl<'a> GlobalVariable<'a> {
    fn of(snapshot: &Snapshot, declaration: Instruction<'a>) -> Option<Self> {
        let class = AnyVariable::of(declaration)?.storage_class()?;
        let contents = match OpUntypedVariable::of(declaration) {
            Some(untyped) => untyped.data_type()?,
            None => snapshot.pointee(declaration.type_id())?,
        };

        Some(Self { declaration, class, contents, element: snapshot.without_arrays(contents) })
    }

    fn has(self, snapshot: &Snapshot, decoration: Decoration) -> bool {
        snapshot.is_decorated(self.declaration.id(), decoration)
    }
}

pub(super) fn check(snapshot: &Snapshot, rules: Rules, findings: &mut Findings) {
    let stages: FxHashSet<_> = snapshot
        .entry_points()
        .filter_map(OpEntryPoint::execution_model)
        .collect();

    for global in snapshot.globals() {
        check_built_in(snapshot, global, findings);

        let Some(variable) = GlobalVariable::of(snapshot, global) else { continue };
        match variable.class {
            StorageClass::Input | StorageClass::Output => {
                check_varying(snapshot, variable, &stages, findings)
            }
            _ => check_resource(snapshot, variable, rules, findings),
        }
    }
}

/// Each built-in has a type of its own, which is taken from the input.
fn check_built_in(snapshot: &Snapshot, decoration: Instruction<'_>, findings: &mut Findings) {
    let (built_in, of_type) = match decoration.view() {
        View::OpDecorate(found) if found.decoration() == Some(Decoration::BuiltIn) => {
            let of_type = snapshot.pointee_of(found.target()).or(snapshot.type_of(found.target()));
            (found.value(), of_type)
        }
        View::OpMemberDecorate(found) if found.decoration() == Some(Decoration::BuiltIn) => {
            findings.expect(
                snapshot.is_block(found.structure()),
                "a struct of built-ins is not a block",
                decoration,
            );
            (found.value(), snapshot.part_type(found.structure(), Some(found.member().into())))
        }
        _ => return,
    };

    let structure = of_type.map(|id| snapshot.structural_hash(id));
    findings.assume("a built-in has changed its type", decoration.position, (built_in, structure));
}

fn check_varying(
    snapshot: &Snapshot,
    variable: GlobalVariable<'_>,
    stages: &FxHashSet<ExecutionModel>,
    findings: &mut Findings,
) {
    let at = variable.declaration;
    findings.expect(has_location(snapshot, variable), "an input or output has no location", at);

    if stages.contains(&ExecutionModel::Fragment) && variable.class == StorageClass::Input {
        let is_sound = is_flat_or_interpolable(snapshot, variable);
        findings.expect(is_sound, "a fragment input that cannot be interpolated is not flat", at);
    }

    let sees_one_vertex = stages
        .iter()
        .all(|stage| matches!(stage, ExecutionModel::Vertex | ExecutionModel::Fragment));
    let may_be_per_vertex = !sees_one_vertex && !variable.has(snapshot, Decoration::Patch);

    if may_be_per_vertex || variable.has(snapshot, Decoration::PerVertexKHR) {
        let is_array = snapshot.op_of(variable.contents) == Op::TypeArray;
        let vertices = is_array.then(|| snapshot.part_count(variable.contents));
        findings.assume("an array over vertices has changed", at.position, (at.tag, vertices));
    }
}

fn has_location(snapshot: &Snapshot, variable: GlobalVariable<'_>) -> bool {
    let places = [Decoration::Location, Decoration::BuiltIn];

    if let Some(structure) = snapshot.defined_by::<OpTypeStruct>(variable.element) {
        let placed = members_with(snapshot, variable.element, &places).len();
        if structure.members().is_empty() {
            return false;
        }
        if placed > 0 {
            return placed == structure.members().len() && snapshot.is_block(variable.element);
        }
    }

    places.into_iter().any(|decoration| variable.has(snapshot, decoration))
}

fn is_flat_or_interpolable(snapshot: &Snapshot, variable: GlobalVariable<'_>) -> bool {
    if variable.has(snapshot, Decoration::Flat) {
        return true;
    }

    let is_interpolable = |id| {
        let components = snapshot.components(snapshot.without_arrays(id));
        components.is_some_and(|Components { scalar, .. }| scalar.is_float() && scalar.width <= 32)
    };
    let Some(structure) = snapshot.defined_by::<OpTypeStruct>(variable.element) else {
        return is_interpolable(variable.element);
    };

    let flat = members_with(snapshot, variable.element, &[Decoration::Flat]);
    (0..)
        .zip(structure.members().iter())
        .all(|(member, of_type)| is_interpolable(of_type) || flat.contains(&member))
}

/// The members that have at least one of these decorations.
fn members_with(snapshot: &Snapshot, structure: Id, wanted: &[Decoration]) -> FxHashSet<u32> {
    snapshot
        .member_decorations(structure)
        .filter(|found| {
            found
                .decoration()
                .is_some_and(|decoration| wanted.contains(&decoration))
        })
        .map(OpMemberDecorate::member)
        .collect()
}

fn check_resource(
    snapshot: &Snapshot,
    variable: GlobalVariable<'_>,
    rules: Rules,
    findings: &mut Findings,
) {
    use StorageClass::*;

    let GlobalVariable { declaration: at, class, contents, element } = variable;

    if rules.vulkan && matches!(class, Uniform | StorageBuffer | UniformConstant) {
        let is_bound = variable.has(snapshot, Decoration::DescriptorSet)
            && variable.has(snapshot, Decoration::Binding);
        findings.expect(is_bound, "a resource has no set or no binding", at);
    }
    if rules.vulkan {
        let is_loose_uniform =
            class == UniformConstant && !snapshot.type_properties(element).has_handle;
        findings.require(
            !is_loose_uniform && class != AtomicCounter,
            "Vulkan does not allow this kind of uniform",
            at,
        );
    }

    if matches!(class, Uniform | StorageBuffer | PushConstant | ShaderRecordBufferKHR) {
        findings.expect(snapshot.is_block(element), "a buffer is not a block", at);
    }
    if class == Workgroup {
        findings.assume(
            "shared memory has changed its kind",
            at.position,
            (at.tag, snapshot.is_block(element)),
        );
    }
    if !matches!(class, Uniform | StorageBuffer | UniformConstant | ShaderRecordBufferKHR) {
        findings.expect(
            !snapshot.type_properties(contents).has_runtime_array,
            "a variable has no size",
            at,
        );
    }
}
