//! The examples and the manual say what is true.

use crate::support::{Sandbox, repository};

/// The exit status of an example on `in.spv`, with these variables set.
fn status(sandbox: &Sandbox, example: &str, variables: &str) -> Option<i32> {
    let script = repository("examples/tests").join(example);
    sandbox.shell(&format!("{variables} '{}' in.spv", script.display())).status.code()
}

#[test]
fn the_optimiser_examples_pass_only_for_their_own_fault() {
    let sandbox = Sandbox::new();
    sandbox.script("crash.sh", "kill -SEGV $$");
    sandbox.script("hang.sh", "exec sleep 600");
    sandbox.script("invalid-output.sh", r#"head -c 28 "$2" >"$4""#);
    for example in ["crash.sh", "hang.sh", "invalid-output.sh"] {
        assert_eq!(status(&sandbox, example, &format!("LIMIT=0.1 OPT=./{example}")), Some(0));
        assert_eq!(status(&sandbox, example, "LIMIT=100"), Some(1), "{example}");
    }
}

#[test]
fn the_message_example_looks_for_its_message() {
    let sandbox = Sandbox::new();
    assert_eq!(status(&sandbox, "message.sh", ""), Some(0));
    assert_eq!(status(&sandbox, "message.sh", "MESSAGE=other"), Some(1));
}

#[test]
fn the_manual_has_each_pass_with_its_sentence() {
    let manual = std::fs::read_to_string(repository("docs/passes.md")).unwrap();
    for line in Sandbox::new().run(&["--list-passes"]).succeeds().stdout.lines() {
        let (name, sentence) = line.split_once(' ').unwrap();
        assert!(manual.contains(&format!("| `{name}` | {} |", sentence.trim())), "{name}");
    }
}
