//! Runs the checks that apply to a module.

use rspirv::spirv::Capability;

use super::findings::{Fault, Findings};
use super::{
    block_layout, control_flow, harm, pinned, shader_interface, stages, structure, typing,
};
use crate::analysis::Snapshot;
use crate::analysis::module::requirements::{Enabled, Requirement};
use crate::ir::Module;
use crate::ir::views::OpCapability;
use crate::policy::{BlockLayout, Policy, Rules};

impl Findings {
    pub fn of(snapshot: &Snapshot) -> Self {
        let mut findings = Self::with_pinned(pinned::fingerprint_of(snapshot));
        let Some(rules) = snapshot.policy().rules else { return findings };

        structure::check(snapshot, &mut findings);
        control_flow::check(snapshot, &mut findings);
        typing::check(snapshot, &mut findings);
        harm::check(snapshot, &mut findings);
        check_requirements(snapshot, &mut findings);
        if snapshot.declares(Capability::Shader) {
            check_shader(snapshot, rules, &mut findings);
        }
        findings
    }
}

/// The strictest rules that the module passes, as far as the built-in verifier can tell.
pub fn strictest_rules(module: &Module) -> Rules {
    let snapshot = Snapshot::new(module.clone(), Policy::default());
    if !snapshot.declares(Capability::Shader) {
        return Rules::default();
    }

    let fault_count = |rules| {
        let mut findings = Findings::default();
        check_shader(&snapshot, rules, &mut findings);
        findings.certain().count()
    };
    let unavoidable = fault_count(Rules::default());

    [BlockLayout::Standard, BlockLayout::Relaxed, BlockLayout::Scalar]
        .into_iter()
        .map(|layout| Rules { vulkan: true, layout })
        .find(|&rules| fault_count(rules) == unavoidable)
        .unwrap_or_default()
}

/// The module is neither a library nor a kernel.
pub fn may_be_for_vulkan(module: &Module) -> bool {
    let mut declared = module.every().filter_map(OpCapability::capability);
    !declared.any(|capability| matches!(capability, Capability::Linkage | Capability::Kernel))
}

/// The first thing wrong with the module under these rules, as a sentence.
pub fn first_fault(module: &Module, rules: Rules) -> Option<String> {
    let policy = Policy { rules: Some(rules), ..Policy::default() };
    let findings = Findings::of(&Snapshot::new(module.clone(), policy));

    Fault::first(findings.certain()).map(|fault| fault.describe(module))
}

fn check_shader(snapshot: &Snapshot, rules: Rules, findings: &mut Findings) {
    stages::check(snapshot, rules, findings);
    shader_interface::check(snapshot, rules, findings);
    block_layout::check(snapshot, rules, findings);
}

fn check_requirements(snapshot: &Snapshot, findings: &mut Findings) {
    let enabled = Enabled::by(snapshot);

    for (requirement, position) in &snapshot.requirements().all {
        if enabled.meets(requirement) {
            continue;
        }

        let rule = match requirement {
            Requirement::AnyCapability(_) => "a capability may be missing",
            Requirement::AnyExtension(_) => "an extension may be missing",
            Requirement::Version(_) => "the version may be too low",
        };
        findings.assume(rule, *position, requirement);
    }
}
