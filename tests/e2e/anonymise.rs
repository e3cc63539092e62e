//! `--anonymise`. All that is private in these inputs has the word `secret` in it.

use serde_json::json;

use crate::archive_builder::ArchiveBuilder;
use crate::support::{DIVIDES, Sandbox};

const SHADER: &str = "#version 450
    // secret comment
    layout(binding = 0) buffer SecretBlock { float secret_values[]; } secret_buffer;
    float secret_formula(float secret_x) { return secret_x / 1.6180339; }
    void main() { secret_buffer.secret_values[0] = secret_formula(secret_buffer.secret_values[1]); }";

/// With source text, a path and an entry point of its own in `secret/shader.spv`.
fn with_secret(test: &str, debug_flag: &str) -> Sandbox {
    let sandbox = Sandbox::with_test(test);
    sandbox.write("secret/water.comp", SHADER);
    let naming = ["--source-entrypoint", "main", "-e", "secret_entry"];
    let files = ["-V", debug_flag, "secret/water.comp", "-o", "secret/shader.spv"];
    sandbox.tool("glslangValidator", &[&naming[..], &files].concat()).succeeds();
    sandbox
}

#[track_caller]
fn assert_keeps_secrets(sandbox: &Sandbox, name: &str) {
    let (text, folder) = (sandbox.text(name), sandbox.path("").display().to_string());
    for secret in ["secret", "1.618", folder.trim_end_matches('/')] {
        assert!(
            !text.to_lowercase().contains(&secret.to_lowercase()),
            "{name} has {secret}:\n{text}"
        );
    }
}

#[test]
fn no_string_of_the_input_is_left_even_where_the_bug_needs_the_instructions_that_hold_them() {
    for (debug_flag, needed) in
        [("-g", "OpLine OpName OpSource.*\\\""), ("-gVS", "DebugLine DebugLocalVariable")]
    {
        let needs = format!(
            r#"for need in OpFDiv {needed}; do spirv-dis "$1" | grep -q "$need" || exit 1; done"#
        );
        let sandbox = with_secret(&needs, debug_flag);
        // A limit ends the reduction, but not the anonymising.
        let flags = ["--test", "./test.sh", "--anonymise", "--step-limit", "4", "-o", "out.spv"];
        sandbox.run(&[&["secret/shader.spv"], &flags[..]].concat()).succeeds().says("anonymised");

        sandbox.tool("./test.sh", &["out.spv"]).succeeds();
        sandbox.tool("spirv-val", &["--target-env", "vulkan1.0", "out.spv"]).succeeds();
        let (listing, result) = (sandbox.disassemble("secret/shader.spv"), sandbox.text("out.spv"));
        let strings = listing.split('"').skip(1).step_by(2).flat_map(str::lines).map(str::trim);
        let is_public = |text: &str| {
            ["GLSL.std", "NonSemantic.", "SPV_KHR"].iter().any(|start| text.starts_with(start))
        };
        for string in strings.filter(|text| text.len() > 2 && *text != "main" && !is_public(text)) {
            assert!(!result.contains(string), "{string} is left");
        }
        assert_eq!(sandbox.read("out.spv")[8..12], [0; 4]);
    }
}

#[test]
fn what_the_bug_needs_is_listed_and_what_needs_only_a_length_is_masked() {
    let sandbox = with_secret(
        r#"spirv-dis "$1" >"$TMPDIR/text"; cd "$TMPDIR"
           grep -q secret_entry text && grep -q 1.618 text && grep -Eq 'OpName %[^ ]* "\w{13}"' text"#,
        "-g",
    );
    let flags = ["--test", "./test.sh", "--anonymise", "-q", "-o", "out.spv", "--report", "r.json"];
    let run = sandbox.run(&[&["secret/shader.spv"], &flags[..]].concat()).succeeds();

    run.says(
        "could still recognise:\n    constant: 1.6180339\n    entry point: \"secret_entry\"\n",
    );
    assert!(sandbox.disassemble("out.spv").contains(r#""xxxxxxxxxxxxx""#));
    assert_eq!(sandbox.json("r.json")["recognisable"].as_array().unwrap().len(), 2);
}

#[test]
fn a_report_has_no_path_and_no_name_of_the_user_or_the_input() {
    let sandbox = with_secret("", "-g");
    sandbox.script(
        "my secret tools/compile",
        &format!(r#"{DIVIDES} && echo "error: secretary: no divider in $1" >&2 && exit 3; exit 0"#),
    );
    sandbox.write("secret/secret_water.spv", sandbox.read("secret/shader.spv"));

    let line = r#"USER=secretary $REDUCE "$PWD/secret/secret_water.spv" --anonymise --report r.json --crash "'$PWD/my secret tools/compile' {} -o /dev/null""#;
    sandbox.shell(line).succeeds();
    assert_keeps_secrets(&sandbox, "r.json");
    assert_eq!(sandbox.json("r.json")["command"], "'compile' {} -o /dev/null");
}

#[test]
fn assembly_that_cannot_be_reduced_still_loses_its_comments_and_ids() {
    let sandbox = Sandbox::with_test(r#"grep -q OpFDiv "$1""#);
    sandbox
        .run(&[
            "in.spv",
            "--test",
            "spirv-dis {} | grep -q OpFDiv",
            "--anonymise",
            "-o",
            "small.spvasm",
        ])
        .succeeds();
    sandbox.write(
        "in.spvasm",
        format!(
            "; secret\n{}",
            sandbox.text("small.spvasm").replace("%1 ", "%secret ").replace("%1\n", "%secret\n")
        ),
    );

    sandbox
        .run(&[
            "in.spvasm",
            "--test",
            "./test.sh",
            "--anonymise",
            "--step-limit=0",
            "-o",
            "out.spvasm",
        ])
        .succeeds();
    assert_keeps_secrets(&sandbox, "out.spvasm");
}

#[test]
fn a_script_loses_its_names_comments_and_data() {
    let sandbox = Sandbox::with_test(
        r#"grep -q OpFDiv "$1" && grep -q "^RUN" "$1" && grep -q "BIND BUFFER" "$1""#,
    );
    sandbox.write(
        "in.amber",
        format!(
            "#!amber\n# secret plan\nSHADER compute secret_shader GLSL\n{SHADER}\nEND\n\
             BUFFER secret_data DATA_TYPE float DATA 1.618 31.337 END\n\
             PIPELINE compute secret_pipeline\nATTACH secret_shader\n\
             BIND BUFFER secret_data AS storage DESCRIPTOR_SET 0 BINDING 0\nEND\nRUN secret_pipeline 1 1 1\n"
        ),
    );

    let flags = ["--test", "./test.sh", "--anonymise", "--step-limit=0", "-o", "out.amber"];
    sandbox
        .run(&[&["in.amber"], &flags[..]].concat())
        .succeeds()
        .says("no name, string or unusual number");
    assert_keeps_secrets(&sandbox, "out.amber");
    sandbox.run(&["run", "out.amber"]).never_says("line ");
}

#[test]
fn an_archive_loses_the_names_of_its_application_and_its_entry_point() {
    let sandbox = with_secret("", "-g");
    let mut archive = ArchiveBuilder::new();
    archive.application("Secret Game", json!({"robustBufferAccess": 0}));
    let mut info = archive.compute_info(&sandbox.read("secret/shader.spv"));
    info["stage"]["name"] = "secret_entry".into();
    archive.add("computePipelines", info);
    sandbox.write("game.foz", &archive.bytes);

    let unpack = "import sys, zlib\ndata, at = open(sys.argv[1], 'rb').read(), 16\nwhile at < len(data):\n\
                  \tsize, packing = (int.from_bytes(data[at + n:at + n + 4], 'little') for n in (40, 44))\n\
                  \tstored = data[at + 56:at + 56 + size]; at += 56 + size\n\
                  \tsys.stdout.buffer.write(zlib.decompress(stored) if packing == 2 else stored)\n";
    sandbox.write("unpack.py", unpack);
    let flags = ["--test", "true", "--anonymise", "--passes", "remove-pipeline", "-o", "out.foz"];
    sandbox
        .run(&[&["game.foz"], &flags[..]].concat())
        .succeeds()
        .says("no name, string or unusual number");

    let before = sandbox.tool("python3", &["unpack.py", "game.foz"]).succeeds().stdout;
    assert!(before.contains("Secret Game") && before.contains("secret_entry"));
    sandbox.write("after", sandbox.tool("python3", &["unpack.py", "out.foz"]).succeeds().stdout);
    assert_keeps_secrets(&sandbox, "after");
    assert!(sandbox.text("after").contains(r#""name":"main""#));
}

#[test]
fn the_whole_folder_of_a_triage_can_be_sent() {
    let test = format!(
        r#"{DIVIDES} || exit 0
           echo "error: no divider in $(spirv-dis "$1" | awk -F'"' '/OpEntryPoint/ {{print $2}}') of $PWD/x.log" >&2; exit 3"#
    );
    let sandbox = with_secret(&test, "-g");
    let line = r#"MESA_LOG=$PWD/log $REDUCE triage "$PWD/secret" --crash "$PWD/test.sh {}" -o out"#;
    sandbox.shell(&format!("{line} --anonymise")).succeeds().says("not to be sent: out.private");

    let files = sandbox.shell("find out -type f").succeeds().stdout;
    assert!(files.contains("reproduce.sh") && !files.contains("secret"), "{files}");
    files.lines().for_each(|name| assert_keeps_secrets(&sandbox, name));
    assert!(sandbox.text("out.private/inputs.txt").contains("secret/shader.spv"));

    sandbox.shell("PATH=$PATH:$PWD out/*/reproduce.sh").exits(3);
    sandbox.shell(line).exits(1).says("was made with --anonymise");
}

#[test]
fn state_and_extensions_that_the_bug_needs_are_listed() {
    let sandbox =
        Sandbox::with_test(r#"grep -q VK_ACME_secret "$1" && grep -q "^RUN.* 1234 " "$1""#);
    sandbox.write(
        "in.amber",
        "#!amber\nDEVICE_EXTENSION VK_ACME_secret\nSHADER compute s GLSL\n#version 450\nvoid main() {}\nEND\n\
         PIPELINE compute p\nATTACH s\nEND\nRUN p 1234 1 1\n",
    );

    let run = sandbox.run(&["in.amber", "--test", "./test.sh", "--anonymise", "-o", "out.amber"]);
    run.succeeds().says("draw or dispatch: 1234").says("extension: \"VK_ACME_secret\"");
}

#[test]
fn triage_writes_into_no_private_folder_of_the_users_own() {
    let sandbox = with_secret("exit 3", "-g");
    sandbox.write("out.private/inputs.txt", "mine");

    let run =
        sandbox.run(&["triage", "secret", "--crash", "./test.sh", "--anonymise", "-o", "out"]);
    run.exits(1).says("has other files");
    assert_eq!(sandbox.text("out.private/inputs.txt"), "mine");
}

#[test]
fn modules_in_a_folder_get_plain_names() {
    let sandbox = Sandbox::new();
    sandbox.compile(
        "secret.vert.spv",
        "vert",
        "#version 450\nvoid main() { gl_Position = vec4(0); }",
    );
    sandbox.compile("secret.frag.spv", "frag", "#version 450\nvoid main() {}");

    let flags = ["--test", "true", "--anonymise", "--step-limit=0", "-o", "out"];
    sandbox.run(&[&["secret.vert.spv", "secret.frag.spv"], &flags[..]].concat()).succeeds();
    assert_eq!(sandbox.list("out"), ["shader_0.spv", "shader_1.spv"]);
}
