//! Which loops `loop-fission` offers to split.

use reducer_passes::candidate::Candidate;
use reducer_passes::ir::Module;
use reducer_passes::passes::Pass;
use reducer_passes::policy::Policy;
use reducer_passes::spirv::Op;
use reducer_passes::verify;

use crate::tools;

/// The shader with locals in variables, and in phi form.
fn both_forms(qualifier: &str, body: &str) -> [Candidate; 2] {
    let source = format!(
        "#version 450
        layout(binding = 0) {qualifier} buffer X {{ int x[]; }};
        layout(binding = 1) {qualifier} buffer Y {{ int y[]; }};
        layout(binding = 2) {qualifier} buffer Z {{ int z[]; }};
        void note(int v) {{ y[0] = v; }}
        void main() {{ {body} }}"
    );
    let module = tools::compile_glsl(&source, "comp", &[]);
    [tools::in_phi_form(&module), module].map(|module: Module| {
        let rules = Some(verify::strictest_rules(&module));
        Candidate::input(module, Policy { rules, ..Policy::default() })
    })
}

fn split(from: &Candidate) -> Option<Candidate> {
    let mut splits = Pass::named("loop-fission")
        .unwrap()
        .opportunities(&from.snapshot)
        .filter(|found| found.grows);
    splits.find_map(|found| Some(from.attempt(&[found]).ok()?.0))
}

#[test]
fn independent_parts_get_a_loop_each() {
    for input in both_forms("", "for (int i = 0; i < 8; i++) { x[i] = i; y[i] = 1; z[i] = 2; }") {
        let result = std::iter::successors(split(&input), split).last().unwrap();
        assert_eq!(result.snapshot.all(Op::LoopMerge).count(), 3);
        tools::validate(&result.snapshot).unwrap();
    }
}

#[test]
fn the_loop_with_the_highest_register_pressure_is_split_first() {
    let light = "for (int i = 0; i < 8; i++) { x[i] = i; y[i] = 1; }";
    let heavy = "int a = z[0], b = z[1], c = z[2];
        for (int i = 0; i < 8; i++) { x[i] = a * i + b; y[i] = c; }";
    for input in both_forms("", &format!("{light} {heavy}")) {
        let pass = Pass::named("loop-fission").unwrap();
        let first = pass.opportunities(&input.snapshot).find(|found| found.grows).unwrap();
        let light_exit = input.snapshot.all(Op::LoopMerge).next().unwrap().word(1);
        assert!(Some(first.anchor) > input.snapshot.position_of(light_exit));
    }
}

#[test]
fn a_split_that_could_change_the_result_is_refused() {
    let counted = |body| format!("for (int i = 0; i < 8; i++) {{ {body} }}");
    for (qualifier, body) in [
        ("", counted("x[i] = i; y[i] = x[i + 1];")),
        ("", counted("y[i] = x[i]; x[i + 1] = i;")),
        ("", "for (int i = 0; i < x[0]; i++) { x[i] = 3; y[i] = 1; }".into()),
        ("volatile", counted("x[i] = i; y[i] = 1;")),
        ("", counted("atomicAdd(x[i], 1); y[i] = 1;")),
        ("", counted("x[i] = i; barrier(); y[i] = 1;")),
        ("", counted("x[i] = i; note(i);")),
        ("", counted("x[i] = i; if (z[i] > 0) break; y[i] = 1;")),
        ("", counted("x[i] = i; if (z[i] > 0) return; y[i] = 1;")),
    ] {
        for input in both_forms(qualifier, &body) {
            assert!(split(&input).is_none(), "{qualifier} {body}");
        }
    }
}

#[test]
fn buffers_that_may_alias_are_not_parted() {
    let [input, _] = both_forms("", "for (int i = 0; i < 8; i++) { x[i] = i; y[i] = 1; }");
    let text = tools::disassemble(&input.snapshot);
    let aliased = text.lines().flat_map(|line| {
        let extra = line.split_once(" Binding").map(|(start, _)| format!("{start} Aliased"));
        [line.to_string()].into_iter().chain(extra)
    });
    let module = tools::assemble(&aliased.collect::<Vec<_>>().join("\n"));
    assert!(
        split(&input).is_some() && split(&Candidate::input(module, Policy::default())).is_none()
    );
}
