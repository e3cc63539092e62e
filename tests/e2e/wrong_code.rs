//! Reductions that the interpreter judges: `--wrong-code`, and `--keep-defined` with known data.

use crate::interpreted::{COLOUR, WORDS, shader};
use crate::support::{Run, Sandbox};

/// Shell, to stand before a command. LLVM's optimiser would take most of the time.
pub const LAVAPIPE: &str =
    "GALLIVM_PERF=nopt VK_ICD_FILENAMES=$(ls /usr/share/vulkan/icd.d/lvp_icd*.json | head -n 1)";

/// The walk has no counter, so no static rule shows that it ends.
const WALK: &str = "uint list[4] = uint[](w[1], 3, 5, 9), at = w[0], sum = 0;
    while (at != 0) { sum += list[at & 3] ^ at; at = (at + 2) % w[2]; }
    w[3] = 100 / sum; w[1] = sum * 2;";
const WALK_DATA: &str = "--data 0.0=3,4,7,0";

const SHADES: &str = "uvec2 at = uvec2(gl_FragCoord.xy); uint level = at.y * 9;
    if (at.x > 20) level = (at.x ^ 5) * 4;
    colour = vec4(level, at.x, 0, 255) / 255.0;";

/// A compiler that turns one opcode into another.
fn with_compiler(sandbox: Sandbox, from: &str, to: &str) -> Sandbox {
    let body = format!(
        r#"spirv-dis "$1" | sed 's/{from}/{to}/' | spirv-as --target-env spv1.5 -o "$2" -"#
    );
    sandbox.script("compile.sh", &body);

    sandbox
}

fn through(sandbox: &Sandbox, arguments: &str) -> Run {
    sandbox.shell(&format!("$REDUCE {arguments} --through './compile.sh {{}} {{out}}'"))
}

#[test]
fn a_compiler_s_wrong_code_is_reduced_with_no_script() {
    let sandbox = with_compiler(shader("comp", WORDS, WALK), "OpBitwiseXor", "OpBitwiseAnd");
    let run = through(
        &sandbox,
        &format!("s.spv --wrong-code {WALK_DATA} -o out.spv --report r.json --validator builtin"),
    );
    let run = run.succeeds().says("kept defined by: the interpreter").says(": expected ");

    assert!(sandbox.instruction_count("out.spv") < 25, "{}", sandbox.disassemble("out.spv"));
    assert_eq!(sandbox.json("r.json")["kept_defined_by"], "interpreter");
    assert!(sandbox.json("r.json")["wrong_values"][0].as_str().unwrap().starts_with("0.0["));

    let result = run.stderr.lines().find_map(|line| line.strip_prefix("result: ")).unwrap();
    sandbox.shell(&format!("$REDUCE run {result}")).succeeds();
    through(&sandbox, &format!("run {result}")).exits(5).says("wrong code: wrong values");
}

#[test]
fn what_a_script_cannot_hold_is_reduced_away_first() {
    let image = format!("{WORDS} layout(binding = 1, r32ui) uniform uimage2D image;");
    let sandbox = shader("comp", &image, "imageStore(image, ivec2(0), uvec4(1)); w[1] = w[0] ^ 6;");
    let sandbox = with_compiler(sandbox, "OpBitwiseXor", "OpBitwiseAnd");

    let flags =
        "--wrong-code --data 0.0=3,0 -o bug.shader_test --report r.json --validator builtin";
    through(&sandbox, &format!("s.spv {flags}")).succeeds();
    through(&sandbox, "run bug.shader_test").exits(5);
    assert!(sandbox.json("r.json")["reproducer"].is_null());
}

#[test]
fn a_file_of_data_is_an_input_too() {
    let sandbox =
        with_compiler(shader("comp", WORDS, "w[1] ^= 6;"), "OpBitwiseXor", "OpBitwiseAnd");
    sandbox.write("data.bin", [1; 8]);

    through(&sandbox, "s.spv --wrong-code --data 0.0=@data.bin -o data.bin")
        .exits(1)
        .says("would be overwritten");
    assert_eq!(sandbox.read("data.bin"), [1; 8]);
}

#[test]
fn a_result_is_also_defined_for_a_test_that_lays_the_values_out_anew() {
    let block = "layout(binding = 0) buffer Data { uint a, divisor, quotient; };";
    let sandbox = shader("comp", block, "quotient = (a + 100) / divisor;");
    sandbox.script("test.sh", r#"spirv-dis "$1" | grep -q 'OpUDiv %uint %[a-z_0-9]* %[0-9]*$' && spirv-dis "$1" | grep -q OpLoad"#);

    sandbox.shell("$REDUCE s.spv --test ./test.sh --keep-defined --data 0.0=0,7 -o out.spv --validator builtin").succeeds();
    let again = sandbox.run(&["run", "out.spv", "--data", "0.0=0,7"]);
    assert!(!again.stderr.contains("undefined"), "{}", again.stderr);
}

#[test]
fn the_printed_data_follows_the_layout_of_the_result() {
    let blocks = format!("{WORDS} layout(binding = 1) uniform In {{ float a, b; uint c; }};");
    let sandbox = shader("comp", &blocks, "w[0] = uint(a + b); w[1] = c ^ 8;");
    sandbox.script(
        "compile.sh",
        r#"spirv-dis "$1" | sed 's/Offset 8/Offset 12/' | spirv-as --target-env spv1.5 -o "$2" -"#,
    );

    let run = through(
        &sandbox,
        "s.spv --wrong-code --data 0.0=0,0 --data 0.1=0.5,1.5,77 -o out.spv --validator builtin",
    );
    run.succeeds().says("--data='0.1=77'\n");
}

#[test]
fn a_picture_shrinks_to_a_pixel_and_a_script_gets_the_right_values() {
    let sandbox = with_compiler(shader("frag", COLOUR, SHADES), "OpBitwiseXor", "OpBitwiseAnd");
    through(
        &sandbox,
        "s.spv --wrong-code --size 32x8 -o bug.amber --report r.json --validator builtin",
    )
    .succeeds();

    let script = sandbox.text("bug.amber");
    assert!(script.contains("FRAMEBUFFER_SIZE 1 1") && script.contains("EXPECT"), "{script}");
    assert!(sandbox.read("r.picture.png").starts_with(b"\x89PNG"));
    sandbox.run(&["run", "bug.amber"]).succeeds();
    sandbox.shell(&format!("{LAVAPIPE} $REDUCE vulkan bug.amber")).succeeds();
    through(&sandbox, "run bug.amber").exits(5);
}

#[test]
fn the_right_values_hold_on_a_driver_in_each_script_format() {
    let floats = "layout(binding = 0) buffer Data { float f[2]; uint u; };";
    let compute =
        ("comp", floats, "f[0] = f[1] / 3.0; f[1] = -f[1] * 0.0; u ^= 5;", "--data 0.0=0,1,4");

    for (stage, declarations, body, flags) in [compute, ("frag", COLOUR, SHADES, "--size 24x2")] {
        let sandbox =
            with_compiler(shader(stage, declarations, body), "OpBitwiseXor", "OpBitwiseAnd");

        for script in ["bug.amber", "bug.shader_test"] {
            through(&sandbox, &format!("s.spv --wrong-code {flags} --step-limit 0 -o {script}"))
                .succeeds();
            sandbox.shell(&format!("{LAVAPIPE} $REDUCE vulkan {script}")).succeeds();
            sandbox.run(&["run", script]).succeeds();
        }
    }
}

/// Debian's lavapipe leaves a loop after 65,535 iterations.
#[test]
fn a_driver_s_wrong_code_becomes_a_script_that_fails_on_it() {
    let body = "uint sum = w[1] * 3; for (uint i = 0; i < w[0]; i++) sum += 2; w[2] = sum; w[3] = w[1] / 7;";
    let sandbox = shader("comp", WORDS, body);
    let reduce = "s.spv --vulkan --wrong-code --data 0.0=66000,5,0,0 -o bug.amber --validator builtin --step-limit 25";

    sandbox
        .shell(&format!("{LAVAPIPE} $REDUCE {reduce}"))
        .succeeds()
        .says("expected")
        .never_says("too coarse");
    assert!(!sandbox.text("bug.amber").contains("OpUDiv"));
    sandbox.run(&["run", "bug.amber"]).succeeds();
    sandbox.shell(&format!("{LAVAPIPE} $REDUCE vulkan bug.amber")).exits(5);

    // The data comes from the script.
    let again = "bug.amber --vulkan --wrong-code --step-limit 2 -o again.amber";
    sandbox.shell(&format!("{LAVAPIPE} $REDUCE {again}")).succeeds();
    sandbox.shell(&format!("{LAVAPIPE} $REDUCE vulkan again.amber")).exits(5);
}

#[test]
fn an_input_with_no_wrong_code_is_explained_and_nothing_is_written() {
    let sandbox = with_compiler(shader("comp", WORDS, WALK), "OpFAdd", "OpFSub");
    let reduce = |data: &str| {
        through(&sandbox, &format!("s.spv --wrong-code --data 0.0={data} -o out.spv")).exits(1)
    };

    reduce("3,4,0,0")
        .says("undefined behaviour: a division by zero")
        .says("OpUMod")
        .says("no bug of a driver's");
    reduce("3,4,7,0").says("every output is right");
    sandbox.script("compile.sh", "exit 3");
    reduce("3,4,7,0").says("exit status 3").says("leave out --wrong-code");
    assert!(!sandbox.exists("out.spv"));

    sandbox.run(&["s.spv", "--wrong-code", "--through", "cp {}"]).exits(1).says("{out}");
    sandbox.run(&["s.spv", "--wrong-code", "--test", "true"]).exits(2);
    sandbox.run(&["s.spv", "--data", "0.0=1", "--test", "true"]).exits(2);
}

#[test]
fn a_compiler_that_adds_undefined_behaviour_or_breaks_the_module_is_told_apart() {
    let dividing = with_compiler(shader("comp", WORDS, "w[1] = w[2] + w[0];"), "OpIAdd", "OpUDiv");
    through(&dividing, "run s.spv --data 0.0=0,0,4")
        .exits(5)
        .says("the command's output has a division by zero");

    let breaking = with_compiler(dividing, "OpIAdd", "OpFAdd");
    through(&breaking, "run s.spv --data 0.0=1,0,4")
        .exits(4)
        .says("the command's output is invalid");
}

#[test]
fn keep_defined_runs_candidates_where_the_data_is_known_and_says_which() {
    let sandbox = shader("comp", WORDS, WALK);
    let holds = r#"spirv-dis "$1" | grep -q OpLoopMerge && spirv-dis "$1" | grep -q OpUMod && spirv-dis "$1" | grep -q OpUDiv"#;
    let watch =
        format!(r#""$REDUCE" run "$1" {WALK_DATA} >/dev/null 2>>faults || echo "$1" >>undefined"#);
    sandbox.script("test.sh", &format!("{watch}\n{holds}"));
    let reduce = |flags: &str| {
        sandbox.shell(&format!(
            "$REDUCE s.spv --test ./test.sh --keep-defined --validator builtin {flags}"
        ))
    };

    reduce(&format!("{WALK_DATA} -o known.spv"))
        .succeeds()
        .says("kept defined by: the interpreter");
    assert!(!sandbox.exists("undefined"), "{}", sandbox.text("faults"));
    assert!(sandbox.instruction_count("known.spv") < 30);

    reduce("--step-limit 1 -o static.spv")
        .succeeds()
        .says("static rules, since the data is not known");
    reduce("--data 0.0=3,4,0,0 -o bad.spv").exits(1).says("a division by zero");
}

#[test]
fn triage_finds_the_miscompiled_and_sets_the_undefined_apart() {
    let sandbox = with_compiler(shader("frag", COLOUR, SHADES), "OpBitwiseXor", "OpBitwiseAnd");
    sandbox.write("found/wrong.spv", sandbox.read("s.spv"));
    let others = [
        ("right", "colour = vec4(1);"),
        ("unwritten", "colour.x = 1;"),
        ("unknown", "colour = vec4(subgroupAdd(1));"),
    ];
    for (name, body) in others {
        sandbox.write(&format!("found/{name}.spv"), shader("frag", COLOUR, body).read("s.spv"));
    }

    let triage = || {
        through(
            &sandbox,
            "triage found --wrong-code --size 24x2 -o out --validator builtin --step-limit 20",
        )
    };
    triage().succeeds().says("1 bug in 1 of 4 files");

    let summary = sandbox.json("out/summary.json");
    let statuses: Vec<_> =
        summary["files"].as_array().unwrap().iter().map(|file| &file["status"]).collect();
    assert_eq!(statuses, ["passed", "cannot-tell", "undefined", "failed"]);

    let folder = format!("out/{}", summary["bugs"][0]["name"].as_str().unwrap());
    assert!(sandbox.text(&format!("{folder}/report.md")).contains(": expected "));
    assert!(sandbox.exists(&format!("{folder}/picture.png")));
    sandbox.shell(&format!("{folder}/reproduce.sh")).exits(5);
    triage().succeeds().never_says("reducing");
}
