//! The built-in verifier.
//!
//! It compares rather than judges: a candidate passes if it has no fault that the module it was made
//! from did not have. So an invalid input can be reduced, and a rule that is too strict costs at most
//! some reduction. Where the verifier does not know the rules, it records what it sees as an
//! assumption, and a candidate passes only if it needs no new one.

mod block_layout;
mod control_flow;
mod findings;
mod pinned;
mod shader_interface;
mod signatures;
mod stages;
mod structure;
mod typing;

pub use findings::{Fault, Findings};
use rspirv::spirv::{Capability, Op};

use crate::analysis::Snapshot;
use crate::analysis::requirements::{Declared, Need};
use crate::ir::Module;
use crate::policy::{BlockLayout, Policy, Rules};

impl Findings {
    pub fn of(snapshot: &Snapshot) -> Self {
        let mut findings = Self::default();
        findings.pinned = pinned::fingerprint_of(snapshot);
        let Some(rules) = snapshot.policy().rules else { return findings };
        structure::check(snapshot, &mut findings);
        control_flow::check(snapshot, &mut findings);
        typing::check(snapshot, &mut findings);
        check_requirements(snapshot, &mut findings);
        if snapshot.declares(Capability::Shader) {
            stages::check(snapshot, rules, &mut findings);
            shader_interface::check(snapshot, rules, &mut findings);
            block_layout::check(snapshot, rules, &mut findings);
        }
        findings
    }
}

fn check_requirements(snapshot: &Snapshot, findings: &mut Findings) {
    let declared = Declared::by(snapshot);
    for (need, position) in
        snapshot.requirements().needs.iter().filter(|(need, _)| !declared.meets(need))
    {
        let rule = match need {
            Need::AnyCapability(_) => "a capability may be missing",
            Need::AnyExtension(_) => "an extension may be missing",
            Need::Version(_) => "the version may be too low",
        };
        findings.assume(rule, *position, need);
    }
}

/// The strictest rules that the module passes, as far as the built-in verifier can tell.
pub fn strictest_rules(module: &Module) -> Rules {
    let snapshot = Snapshot::new(module.clone(), Policy::default());
    let count = |rules: Rules| {
        let mut findings = Findings::default();
        stages::check(&snapshot, rules, &mut findings);
        shader_interface::check(&snapshot, rules, &mut findings);
        block_layout::check(&snapshot, rules, &mut findings);
        findings.certain().count()
    };
    let plain = count(Rules::default());
    let layouts = [BlockLayout::Standard, BlockLayout::Relaxed, BlockLayout::Scalar];
    let mut choices = layouts.into_iter().map(|layout| Rules { vulkan: true, layout });
    let is_shader = snapshot.declares(Capability::Shader);
    choices.find(|&rules| is_shader && count(rules) == plain).unwrap_or_default()
}

/// The module is neither a library nor a kernel.
pub fn may_be_for_vulkan(module: &Module) -> bool {
    let foreign = [Capability::Linkage as u32, Capability::Kernel as u32];
    !module.all(Op::Capability).any(|capability| foreign.contains(&capability.word(1)))
}

/// The first thing wrong with the module under these rules, as a sentence.
pub fn first_fault(module: &Module, rules: Rules) -> Option<String> {
    let snapshot =
        Snapshot::new(module.clone(), Policy { rules: Some(rules), ..Policy::default() });
    let findings = Findings::of(&snapshot);
    findings
        .certain()
        .min_by_key(|fault| (fault.position, fault.rule))
        .map(|fault| fault.describe(module))
}
