//! Which loops `loop-fission` offers to split.

use reducer_passes::candidate::Candidate;
use reducer_passes::edit::Opportunity;
use reducer_passes::ir::views::OpLoopMerge;
use reducer_passes::passes::Pass;
use reducer_passes::policy::Policy;
use reducer_passes::spirv::Op;

use crate::tools;

/// The shader with locals in variables, and in phi form.
fn both_forms(qualifier: &str, body: &str) -> [Candidate; 2] {
    let source = format!(
        "#version 450
        layout(binding = 0) {qualifier} buffer X {{ int x[]; }};
        layout(binding = 1) {qualifier} buffer Y {{ int y[]; }};
        layout(binding = 2) {qualifier} buffer Z {{ int z[]; }};
        layout(binding = 3, r32i) {qualifier} uniform iimage1D texels;
        void note(int v) {{ y[0] = v; }}
        void main() {{ {body} }}"
    );

    let plain = tools::compile_glsl(&source, "comp", &[]);
    [tools::in_phi_form(&plain), plain].map(|module| {
        let policy = tools::strict_policy(&module);
        Candidate::input(module, policy)
    })
}

fn offered_splits(from: &Candidate) -> impl Iterator<Item = Opportunity> {
    let pass = Pass::named("loop-fission").unwrap();
    pass.opportunities(&from.snapshot).filter(|found| found.grows)
}

fn split(from: &Candidate) -> Option<Candidate> {
    let (result, _) = offered_splits(from).find_map(|found| from.attempt(&[found]).ok())?;
    Some(result)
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
fn a_write_to_an_image_does_not_conflict_with_a_buffer() {
    let body = "for (int i = 0; i < 8; i++) { imageStore(texels, i, ivec4(i)); y[i] = 1; }";

    for input in both_forms("", body) {
        tools::validate(&split(&input).unwrap().snapshot).unwrap();
    }
}

#[test]
fn the_loop_with_the_highest_register_pressure_is_split_first() {
    let light = "for (int i = 0; i < 8; i++) { x[i] = i; y[i] = 1; }";
    let heavy = "int a = z[0], b = z[1], c = z[2];
        for (int i = 0; i < 8; i++) { x[i] = a * i + b; y[i] = c; }";

    for input in both_forms("", &format!("{light} {heavy}")) {
        let first = offered_splits(&input).next().unwrap();
        let light_loop = input.snapshot.every::<OpLoopMerge>().next().unwrap();
        let end_of_light_loop = input.snapshot.position_of(light_loop.merge_block()).unwrap();

        assert!(first.anchor > end_of_light_loop);
    }
}

#[test]
fn a_split_that_could_change_the_result_is_refused() {
    let counted = |body| format!("for (int i = 0; i < 8; i++) {{ {body} }}");
    let loops = [
        ("", counted("x[i] = i; y[i] = x[i + 1];")),
        ("", counted("y[i] = x[i]; x[i + 1] = i;")),
        ("", "for (int i = 0; i < x[0]; i++) { x[i] = 3; y[i] = 1; }".into()),
        ("volatile", counted("x[i] = i; y[i] = 1;")),
        ("", counted("atomicAdd(x[i], 1); y[i] = 1;")),
        ("", counted("x[i] = i; barrier(); y[i] = 1;")),
        ("", counted("imageStore(texels, i + 1, ivec4(i)); y[i] = imageLoad(texels, i).x;")),
        ("", counted("x[i] = i; note(i);")),
        ("", counted("x[i] = i; if (z[i] > 0) break; y[i] = 1;")),
        ("", counted("x[i] = i; if (z[i] > 0) return; y[i] = 1;")),
    ];

    for (qualifier, body) in loops {
        for input in both_forms(qualifier, &body) {
            assert!(split(&input).is_none(), "{qualifier} {body}");
        }
    }
}

#[test]
fn buffers_that_may_alias_are_not_parted() {
    let [input, _] = both_forms("", "for (int i = 0; i < 8; i++) { x[i] = i; y[i] = 1; }");

    let mut assembly = String::new();
    for line in tools::disassemble(&input.snapshot).lines() {
        assembly += &format!("{line}\n");
        if let Some((decorate_buffer, _)) = line.split_once(" Binding") {
            assembly += &format!("{decorate_buffer} Aliased\n");
        }
    }
    let aliased = Candidate::input(tools::assemble(&assembly), Policy::default());

    assert!(split(&input).is_some());
    assert!(split(&aliased).is_none());
}
