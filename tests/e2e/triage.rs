//! `spv-reduce triage`.

use rustix::process::Signal;
use serde_json::Value;

use crate::ready_made::build_faulty;
use crate::support::{PROGRAM, Run, Running, Sandbox};

/// Logs each module that it gets, and fails with one line for a division and another for a root.
pub const TOOL: &str = r#"
    cksum < "$1" >> runs.log
    case $(spirv-dis "$1") in
        *OpFDiv*) echo "fatal: cannot divide <script>alert(1)</script> \`\`\`" >&2; exit 7 ;;
        *Sqrt*) echo "tool: Assertion 'root' failed in $1" >&2; kill -ABRT $$ ;;
    esac"#;

pub const TRIAGE: [&str; 6] = ["triage", "found", "--crash", "./test.sh {}", "-o", "out"];

/// A module in `found/` that stores `expression`, among `padding` other statements.
pub fn add(sandbox: &Sandbox, name: &str, expression: &str, padding: usize) {
    let others: String = (0..padding).map(|i| format!("x[{}] = x[{i}] + 1.0;", i + 3)).collect();
    let shader = format!(
        "#version 450\nlayout(binding = 0) buffer Data {{ float x[]; }};
         void main() {{ {others} x[0] = {expression}; }}"
    );
    sandbox.compile("module.spv", "comp", &shader);
    sandbox.write(&format!("found/{name}"), sandbox.read("module.spv"));
}

pub fn with_findings() -> Sandbox {
    let sandbox = Sandbox::with_test(TOOL);
    add(&sandbox, "divide-large.spv", "x[1] / x[2]", 4);
    add(&sandbox, "more/divide-small", "x[1] / x[2]", 1);
    add(&sandbox, "root.spv", "sqrt(x[1])", 2);
    add(&sandbox, "fine.spv", "x[1] - x[2]", 0);
    sandbox
}

pub fn triage(sandbox: &Sandbox, flags: &[&str]) -> Run {
    sandbox.run(&[&TRIAGE, flags].concat())
}

pub fn bugs(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.json("out/summary.json")["bugs"].as_array().unwrap().clone()
}

pub fn input_counts(sandbox: &Sandbox) -> Vec<usize> {
    bugs(sandbox).iter().map(|bug| bug["inputs"].as_array().unwrap().len()).collect()
}

pub fn file_of(bug: &Value, name: &str) -> String {
    format!("out/{}/{name}", bug["name"].as_str().unwrap())
}

pub fn runs(sandbox: &Sandbox) -> usize {
    sandbox.text("runs.log").lines().count()
}

#[test]
fn each_bug_gets_a_folder_from_its_smallest_input() {
    let sandbox = with_findings();
    triage(&sandbox, &["-j", "2"]).succeeds().says("2 bugs in 3 of 4 files");
    assert_eq!(sandbox.json("out/summary.json")["format_version"], 1);
    let [division, root] = &bugs(&sandbox)[..] else { panic!("expected two bugs") };
    assert_eq!(division["reduced_from"], "found/more/divide-small");
    let inputs = sandbox.text(&file_of(division, "inputs.txt"));
    assert_eq!(inputs, "found/divide-large.spv\nfound/more/divide-small\n");
    for (bug, mark, status) in [(division, "OpFDiv", 7), (root, "Sqrt", 134)] {
        assert!(sandbox.instruction_count(&file_of(bug, "reduced.spv")) < 25);
        for name in ["reduced.spvasm", "report.md"] {
            assert!(sandbox.text(&file_of(bug, name)).contains(mark));
        }
        let script = file_of(bug, "reproduce.sh");
        sandbox.shell(&format!("cd found && ../{script}")).exits(status);
        sandbox.shell(&format!("./{script} found/fine.spv")).succeeds();
    }
    assert!(sandbox.list("tmp").is_empty());
}

#[test]
fn files_that_are_unreadable_invalid_or_harmless_are_listed() {
    let sandbox = Sandbox::with_test(&format!("[ $(wc -c < $1) -lt 3000 ] || sleep 60\n{TOOL}"));
    add(&sandbox, "fine.spv", "x[1]", 0);
    add(&sandbox, "slow.spv", "x[1]", 50);
    add(&sandbox, "root.spv", "sqrt(x[1])", 0);
    let text = sandbox.disassemble("found/root.spv");
    sandbox.assemble("invalid.spv", "spv1.0", &text.replace("OpReturn", "OpBranch %999"));
    sandbox.write("found/invalid.spv", sandbox.read("invalid.spv"));
    sandbox.write("found/root.spvasm", format!("; Version: 1.0\n{text}"));
    sandbox.write("found/notes.txt", "seed 12");
    sandbox.shell("mkfifo found/pipe; ln -s gone found/link; ln -s . found/loop").succeeds();
    triage(&sandbox, &["--timeout", "3", "--step-limit", "0"])
        .succeeds()
        .says("unreadable: 3 files");
    let summary = sandbox.json("out/summary.json");
    let status = |file: &Value| format!("{} {}", file["path"], file["status"]).replace('"', "");
    let statuses: Vec<_> = summary["files"].as_array().unwrap().iter().map(status).collect();
    let expected = [
        "found/fine.spv passed",
        "found/invalid.spv invalid",
        "found/link unreadable",
        "found/notes.txt unreadable",
        "found/pipe unreadable",
        "found/root.spv failed",
        "found/root.spvasm failed",
        "found/slow.spv timed-out",
    ];
    assert_eq!(statuses, expected);
}

#[test]
fn two_bugs_with_one_stack_give_two_reports() {
    let sandbox = Sandbox::new();
    build_faulty(&sandbox, &["-s"]);
    add(&sandbox, "divide.spv", "x[1] / x[2]", 0);
    add(&sandbox, "multiply.spv", "x[1] * x[2]", 1);
    add(&sandbox, "multiply-again.spv", "x[1] * x[1]", 2);
    sandbox.run(&["triage", "found", "--crash", "./faulty {} one-line", "-o", "out"]).succeeds();
    let [first, second] = &bugs(&sandbox)[..] else { panic!("expected two bugs") };
    assert_eq!(first["signature"], second["signature"]);
    assert_eq!([&first["marks"][0], &second["marks"][0]], ["OpFMul", "OpFDiv"]);
    assert_eq!(input_counts(&sandbox), [2, 1]);
}

#[test]
fn one_bug_with_two_signatures_gives_one_report() {
    let sandbox = Sandbox::with_test(
        r#"spirv-dis "$1" | grep -q OpFDiv || exit 0
           grep -q first "$1" && name=first || name=second
           echo "error: cannot lower '$name'"; exit 1"#,
    );
    add(&sandbox, "one.spv", "x[1] / x[2]; float first = x[0]", 0);
    add(&sandbox, "two.spv", "x[1] / x[2]", 0);
    triage(&sandbox, &[]).succeeds().says("with 2 signatures");
    assert_eq!(input_counts(&sandbox), [2]);
    assert!(sandbox.exists(&file_of(&bugs(&sandbox)[0], "variant-1.spv")));
}

#[test]
fn a_rerun_does_only_the_new_work() {
    let sandbox = with_findings();
    triage(&sandbox, &[]).succeeds();
    let (summary, before) = (sandbox.json("out/summary.json"), runs(&sandbox));
    triage(&sandbox, &[]).succeeds();
    assert_eq!((sandbox.json("out/summary.json"), runs(&sandbox)), (summary.clone(), before));

    add(&sandbox, "divide-new.spv", "x[2] / x[1]", 0);
    std::fs::remove_file(sandbox.path("found/root.spv")).unwrap();
    triage(&sandbox, &[]).succeeds();
    assert_eq!((input_counts(&sandbox), runs(&sandbox)), (vec![3], before + 1));
    assert_eq!(bugs(&sandbox)[0]["name"], summary["bugs"][0]["name"]);
    assert!(!sandbox.exists(&file_of(&summary["bugs"][1], "")));
}

#[test]
fn a_stopped_run_resumes_within_a_reduction() {
    let sandbox = Sandbox::with_test(&format!(
        r#"for best in out/.store/reductions/*.spv; do
               [ -e go ] || [ ! -e "$best" ] || cmp -s "$best" found/a.spv || {{ echo > stalled; sleep 60; }}
           done
           {TOOL}"#
    ));
    add(&sandbox, "a.spv", "x[1] / x[2]", 8);
    let running = Running::start(sandbox.command(PROGRAM).args(TRIAGE).args(["--timeout", "100"]));
    sandbox.wait_for("stalled");
    running.signal(Signal::INT);
    running.finish().exits(130).says("the same command goes on");

    let original = sandbox.text("runs.log").lines().next().unwrap().to_owned();
    sandbox.write("runs.log", "");
    sandbox.write("go", "");
    triage(&sandbox, &["--timeout", "100"]).succeeds();
    assert_eq!(input_counts(&sandbox), [1]);
    assert!(!sandbox.text("runs.log").contains(&original));
}

#[test]
fn shards_under_gnu_parallel_leave_the_last_run_only_the_merging() {
    let sandbox = with_findings();
    let each = "$REDUCE triage found --crash './test.sh {}' -o out";
    let line = format!("HOME=$PWD parallel -q -j 3 -I @ {each} --shard @/3 ::: 1 2 3");
    sandbox.shell(&line).succeeds();
    assert!(!sandbox.exists("out/summary.json"));
    let before = runs(&sandbox);
    triage(&sandbox, &[]).succeeds();
    assert_eq!((input_counts(&sandbox), runs(&sandbox)), (vec![2, 1], before));
    let harmless = sandbox.shell("cksum < found/fine.spv").stdout;
    assert_eq!(sandbox.text("runs.log").matches(&harmless).count(), 1);
    for shard in ["0/3", "4/3", "1/0", "1"] {
        triage(&sandbox, &["--shard", shard]).exits(2);
    }
}

#[test]
fn names_and_output_stay_text() {
    let sandbox = Sandbox::with_test(TOOL);
    add(&sandbox, "<img src=x> $(touch pwned) '`\n.spv", "x[1] / x[2]", 0);
    let output = "o $(touch pwned) '";
    let flags = ["triage", "found", "--crash", "./test.sh {}", "-o", output, "--step-limit", "0"];
    sandbox.run(&flags).succeeds();
    let page = sandbox.text(&format!("{output}/index.html"));
    assert!(page.contains("&lt;img src=x&gt;") && page.contains("&lt;script&gt;"));
    assert!(!page.contains("<img") && !page.contains("<script"));
    let summary = sandbox.json(&format!("{output}/summary.json"));
    let folder = format!("{output}/{}", summary["bugs"][0]["name"].as_str().unwrap());
    assert!(sandbox.text(&format!("{folder}/report.md")).contains("\n````text\nfatal: cannot"));
    assert_eq!(sandbox.text(&format!("{folder}/inputs.txt")).lines().count(), 1);
    sandbox.tool("sh", &[&format!("{folder}/reproduce.sh")]).exits(7);
    assert!(!sandbox.exists("pwned"));
}

#[test]
fn a_folder_belongs_to_one_test_and_one_format() {
    let sandbox = Sandbox::with_test(TOOL);
    add(&sandbox, "fine.spv", "x[1]", 0);
    let with = |command| sandbox.run(&["triage", "found", "--crash", command, "-o", "out"]);
    with("mistyped {}").exits(1).says("was not found");
    triage(&sandbox, &[]).succeeds().says("0 bugs");
    with("true {}").exits(1).says("another test, './test.sh {}'");
    sandbox.write("out/.store/setup.json", r#"{"format_version": 2}"#);
    triage(&sandbox, &[]).exits(1).says("has format 2");
    sandbox.run(&["triage", "nowhere", "--vulkan", "-o", "other"]).exits(1).says("cannot list");
}

#[test]
fn a_folder_with_nothing_to_run_is_an_error() {
    let sandbox = Sandbox::with_test(TOOL);
    sandbox.write("found/shader.comp", "#version 450\n");
    triage(&sandbox, &[]).exits(1).says("no module that could be judged").says("GLSL");
}

#[test]
fn a_bug_is_published_while_the_next_is_being_reduced() {
    let stall = r#"[ ! -e out/summary.json ] || until [ -e go ]; do sleep 0.05; done"#;
    let sandbox = with_findings();
    sandbox.script("test.sh", &format!("{stall}\n{TOOL}"));
    let running = Running::start(sandbox.command(PROGRAM).args(TRIAGE).args(["--timeout", "200"]));
    sandbox.wait_for("out/summary.json");
    assert_eq!(sandbox.json("out/summary.json")["complete"], false);
    let [first] = &bugs(&sandbox)[..] else { panic!("expected one bug") };
    assert!(sandbox.exists(&file_of(first, "report.md")));

    sandbox.write("go", "");
    running.finish().succeeds();
    assert_eq!(sandbox.json("out/summary.json")["complete"], true);
}

#[test]
fn hangs_are_triaged_too() {
    let sandbox = with_findings();
    sandbox.script(
        "test.sh",
        r#"case $(spirv-dis "$1") in *OpFDiv*) exec sleep 60 ;; *Sqrt*) exit 1 ;; esac"#,
    );
    let flags = ["--hang", "./test.sh", "--timeout=1.5", "--step-limit=3", "-j2"];
    sandbox.run(&[&["triage", "found", "-o", "out"][..], &flags].concat()).succeeds();
    let summary = sandbox.json("out/summary.json");
    assert!(bugs(&sandbox).iter().all(|bug| bug["signature"] == "hang"));
    assert_eq!(input_counts(&sandbox).iter().sum::<usize>(), 2, "{summary}");
}

#[test]
fn an_input_that_fails_a_requirement_is_set_aside() {
    let sandbox = with_findings();
    triage(&sandbox, &["--require", "! spirv-dis {} | grep -q Sqrt"])
        .succeeds()
        .says("fails --require: 1 file");
    assert_eq!(input_counts(&sandbox), [2]);
}
