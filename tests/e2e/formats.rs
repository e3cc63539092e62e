//! Assembly and Amber scripts.

use crate::support::{PARTICLES, PROGRAM, Running, Sandbox};

fn with_assembly() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    let assembly = sandbox.tool("spirv-dis", &["--raw-id", "in.spv"]).succeeds().stdout;
    (sandbox, assembly)
}

#[test]
fn assembly_reaches_the_test_as_assembly_at_its_own_version_with_its_ids() {
    let (sandbox, assembly) = with_assembly();
    let assembly = assembly.replace("Version: 1.0", "Version: 1.3").replace('%', "%100");
    sandbox.write("in.spvasm", &assembly);
    let division = assembly.lines().find(|line| line.contains("OpFDiv")).unwrap();
    let id = division.split_whitespace().next().unwrap();
    let test = format!(
        r#"case $1 in *.spvasm) ;; *) exit 1 ;; esac; [ -e first ] || cp "$1" first
        grep -q 'Version: 1.3' "$1" && grep -q '{id} = OpFDiv' "$1""#
    );
    sandbox.script("test.sh", &test);
    sandbox.run(&["in.spvasm", "--test", "./test.sh"]).succeeds().says("vulkan1.1");
    assert_eq!(sandbox.text("first"), assembly);
    assert!(sandbox.text("in.reduced.spvasm").lines().count() < 30);
    sandbox.tool("./test.sh", &["in.reduced.spvasm"]).succeeds();
}

#[test]
fn assembly_saved_on_windows_gives_the_same_result() {
    let (sandbox, clean) = with_assembly();
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let little: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = windows.encode_utf16().flat_map(u16::to_be_bytes).collect();
    let results = [clean.as_bytes(), windows.as_bytes(), &little, &big].map(|contents| {
        sandbox.write("in.txt", contents);
        sandbox
            .run(&["in.txt", "--test", "grep -q OpFDiv", "--step-limit=8", "-o", "out.spv"])
            .succeeds();
        sandbox.read("out.spv")
    });
    assert!(results[0].len() < PARTICLES.len());
    assert!(results.iter().all(|result| *result == results[0]));
}

#[test]
fn out_is_in_the_format_that_its_extension_names() {
    let (sandbox, assembly) = with_assembly();
    let convert =
        |from, to| sandbox.run(&[from, "-o", to, "--test=true", "--step-limit=0"]).succeeds();
    convert("in.spv", "text.spvasm");
    assert_eq!(sandbox.text("text.spvasm"), assembly);
    convert("text.spvasm", "binary.spv");
    assert_eq!(sandbox.read("binary.spv")[20..], PARTICLES[20..]);
    convert("text.spvasm", "unnamed");
    assert_eq!(sandbox.text("unnamed"), assembly);
}

#[test]
fn assembly_that_cannot_be_read_is_explained() {
    let (sandbox, assembly) = with_assembly();
    let reduce = ["in.spvasm", "--test=true", "--step-limit=0"];
    sandbox.write("in.spvasm", "; Version: 1.0\nOpCapability Shader\nOpNonsense\n");
    sandbox
        .run(&reduce)
        .exits(1)
        .says("in.spvasm: spirv-as rejects it")
        .says("3: 1")
        .says("OpNonsense");
    sandbox.write("in.spvasm", assembly.replace("; Version: 1.0\n", ""));
    sandbox.run(&reduce).succeeds().says("names no version");
    sandbox
        .run(&[&reduce[..], &["--target-env=vulkan1.0"]].concat())
        .succeeds()
        .never_says("warning");
    let without_tools =
        Running::start(sandbox.command(PROGRAM).env("PATH", "/nowhere").args(reduce));
    without_tools.finish().exits(1).says("needs spirv-as");
}

/// The result of a few steps on a file, with a test that takes a binary or assembly.
fn result_for(sandbox: &Sandbox, contents: impl AsRef<[u8]>) -> Vec<u8> {
    sandbox.write("pasted", contents);
    let test = "grep -q OpFDiv {} || spirv-dis {} | grep -q OpFDiv";
    let flags =
        ["pasted", "--test", test, "--step-limit=6", "--validator=builtin", "-o", "out.spv"];
    sandbox.run(&flags).succeeds().never_says("invalid");
    sandbox.read("out.spv")
}

#[test]
fn assembly_from_a_terminal_or_a_chat_gives_the_same_result() {
    let (sandbox, clean) = with_assembly();
    let coloured = sandbox.tool("spirv-dis", &["--raw-id", "--color", "in.spv"]).succeeds().stdout;
    assert!(coloured.contains('\x1b'));

    let expected = result_for(&sandbox, &clean);
    for pasted in [
        coloured.replace('\x1b', ""),
        coloured,
        clean.replace("  ", "\u{a0} "),
        clean.replace('\n', "\r"),
        clean.replace("\"main\"", "“main”"),
        format!("On Monday, you wrote:\n> OpFDiv crashes it:\n> {}", clean.replace('\n', "\n> ")),
        format!("It's this one:\n```\n$ spirv-dis in.spv\n{clean}$ \n```\n"),
        sandbox.disassemble("in.spv"),
    ] {
        assert_eq!(result_for(&sandbox, &pasted), expected, "{pasted}");
    }
}

#[test]
fn numbers_and_a_padded_binary_give_the_same_result_as_the_binary() {
    let sandbox = Sandbox::new();
    sandbox.write("in.comp", include_str!("../../examples/particles.comp"));
    let compiled = |flags: &[&str]| {
        sandbox
            .tool("glslangValidator", &[&["-V", "in.comp", "-o", "compiled"], flags].concat())
            .succeeds();
        sandbox.read("compiled")
    };

    let binary = compiled(&[]);
    let expected = result_for(&sandbox, &binary);
    for contents in
        [compiled(&["-x"]), compiled(&["--vn", "code"]), [&binary[..], &[0; 67]].concat()]
    {
        assert_eq!(result_for(&sandbox, contents), expected);
    }
}

#[test]
fn assembly_keeps_a_version_that_it_is_valid_for() {
    let sandbox = Sandbox::new();
    sandbox.write("in.comp", "#version 450\nshared int total;\nvoid main() { total = 3; }");
    sandbox.shell("glslangValidator -V --target-env vulkan1.2 in.comp -o in.spv").succeeds();
    sandbox.write("in.spvasm", sandbox.disassemble("in.spv"));
    sandbox.script(
        "test.sh",
        r#"spirv-as --target-env vulkan1.2 "$1" -o "$TMPDIR/m" && spirv-val "$TMPDIR/m" || touch invalid
           grep -q OpStore "$1" && grep -q 'OpVariable.*Workgroup' "$1""#,
    );
    sandbox.run(&["in.spvasm", "--test", "./test.sh"]).succeeds().says("read as SPIR-V 1.4");
    assert!(!sandbox.exists("invalid"));
}

const PIPELINE: &str = "END\n\nSHADER vertex helper PASSTHROUGH\nSHADER fragment glsl GLSL\n\
    #version 450\nvoid main() {}\nEND\n\nPIPELINE compute pipeline  # OpCapability\n  ATTACH first\nEND\n";

/// The three pieces of a script around its two assembly shaders.
const AROUND: [&str; 3] = [
    "#!amber\n# SHADER compute commented SPIRV-ASM\nSHADER compute first SPIRV-ASM\n",
    "END\n\nSHADER compute second SPIRV-ASM TARGET_ENV spv1.3\n",
    PIPELINE,
];

fn with_script() -> (Sandbox, String) {
    let (sandbox, assembly) = with_assembly();
    sandbox.write("in.amber", AROUND.join(&assembly));
    sandbox
        .script("test.sh", r#"head -n 1 "$1" | grep -q amber && [ $(grep -c OpFDiv "$1") = 2 ]"#);
    (sandbox, assembly)
}

/// Fails unless the rest of the script is untouched.
fn shaders_of(script: &str) -> [&str; 2] {
    let inner = script.strip_prefix(AROUND[0]).unwrap().strip_suffix(AROUND[2]).unwrap();
    inner.split_once(AROUND[1]).unwrap().into()
}

#[test]
fn a_script_that_cannot_be_read_whole_has_its_assembly_shaders_reduced_in_place() {
    let (sandbox, _) = with_script();
    sandbox.write("in.amber", sandbox.text("in.amber") + "NEWER_COMMAND\n");
    let run = sandbox.run(&["in.amber", "--test", "./test.sh", "--report=r.json"]).succeeds();
    run.says("NEWER_COMMAND").says("only its assembly shaders");

    let script = sandbox.text("in.reduced.amber");
    let shaders = shaders_of(script.strip_suffix("NEWER_COMMAND\n").unwrap());
    let mut total = 0;
    for (shader, version) in shaders.into_iter().zip(["1.0", "1.3"]) {
        assert!(shader.contains(&format!("; Version: {version}")), "{shader}");
        assert!(shader.contains("Binding 0") && shader.contains("Binding 1"), "{shader}");
        sandbox.assemble("shader.spv", &format!("spv{version}"), shader);
        sandbox.tool("spirv-val", &["--target-env", "vulkan1.1", "shader.spv"]).succeeds();
        total += sandbox.instruction_count("shader.spv");
    }
    assert!(total < 140);
    assert_eq!(sandbox.json("r.json")["after"]["instructions"], total);
}

#[test]
fn one_shader_can_be_picked_and_line_ends_stay() {
    let (sandbox, assembly) = with_script();
    sandbox.write("in.amber", sandbox.text("in.amber").replace('\n', "\r\n"));
    let reduce = ["in.amber", "--test", "./test.sh", "--step-limit=10"];
    sandbox.run(&[&reduce[..], &["--shader=second"]].concat()).succeeds();
    let script = sandbox.text("in.reduced.amber");
    assert_eq!(script.matches('\n').count(), script.matches("\r\n").count());
    let script = script.replace("\r\n", "\n");
    let [first, second] = shaders_of(&script);
    assert!(first == assembly && second.len() < assembly.len());

    sandbox.run(&[&reduce[..], &["--shader=none"]].concat()).exits(1).says("first, second");
    sandbox.run(&[&reduce[..], &["-o", "out.spv"]].concat()).exits(1).says("--shader");
    sandbox.run(&[&reduce[..], &["-o", "out.spv", "--shader=first"]].concat()).succeeds();
    assert!(sandbox.disassemble("out.spv").contains("OpFDiv"));
    sandbox.reduce(&["--shader=first"]).exits(1).says("Amber script");
}

#[test]
fn a_script_without_steps_comes_back_unchanged() {
    let (sandbox, _) = with_script();
    sandbox.run(&["in.amber", "--test", "./test.sh", "--step-limit=0"]).succeeds();
    assert_eq!(sandbox.read("in.reduced.amber"), sandbox.read("in.amber"));
}
