//! What claims to keep the computed values leaves the buffers that lavapipe computes unchanged.
//!
//! `SEEDS=10..50` in the environment tries other shaders.

use std::collections::{BTreeMap, BTreeSet};

use reducer_passes::candidate::Candidate;
use reducer_passes::edit::Opportunity;
use reducer_passes::ir::Module;
use reducer_passes::passes::{PASSES, Pass};
use reducer_passes::policy::Policy;
use reducer_passes::verify;

use crate::seeded_shaders::{Shaders, seeds};
use crate::support::Sandbox;
use crate::wrong_code::LAVAPIPE;

fn claims(pass: &Pass, from: &Candidate) -> Vec<Opportunity> {
    pass.opportunities(&from.snapshot).filter(|found| found.keeps_values).collect()
}

struct Proof<'a> {
    sandbox: &'a Sandbox,
    source: &'a str,
    expected: String,
    seen: BTreeSet<Vec<u8>>,
}

impl<'a> Proof<'a> {
    /// Compiles the shader and runs it once.
    fn start(sandbox: &'a Sandbox, source: &'a str, optimiser_flags: &str) -> (Self, Candidate) {
        sandbox.compile("in.spv", "comp", source);
        sandbox
            .shell(&format!("spirv-opt --strip-debug {optimiser_flags} in.spv -o in.spv"))
            .succeeds();

        let expected = sandbox.shell(&on_lavapipe("in.spv")).succeeds().prints("=").stdout;
        let proof = Self { sandbox, source, expected, seen: BTreeSet::new() };

        let module = Module::parse(&sandbox.read("in.spv")).unwrap();
        let policy = Policy { rules: Some(verify::strictest_rules(&module)), ..Policy::default() };
        (proof, Candidate::input(module, policy))
    }

    /// The chunk's result, if it has one, once that is shown to compute the same.
    fn check(&mut self, from: &Candidate, pass: &Pass, chunk: &[Opportunity]) -> Option<Candidate> {
        let (result, _) = from.attempt(chunk).ok()?;

        let bytes = result.snapshot.to_bytes();
        if self.seen.insert(bytes.clone()) {
            self.sandbox.write("after.spv", bytes);
            let found = buffers(self.sandbox, "after.spv");
            assert_eq!(found, self.expected, "{} in\n{}", pass.name, self.describe_step(from));
        }
        Some(result)
    }

    fn describe_step(&self, from: &Candidate) -> String {
        self.sandbox.write("before.spv", from.snapshot.to_bytes());
        let before = self.sandbox.disassemble("before.spv");
        let after = self.sandbox.disassemble("after.spv");

        format!("{}\nbefore:\n{before}\nafter:\n{after}", self.source)
    }
}

fn buffers(sandbox: &Sandbox, file: &str) -> String {
    let line = format!("spirv-val {file} && {}", on_lavapipe(file));
    let run = sandbox.shell(&line);
    if run.status.success() { run.stdout } else { run.stderr }
}

/// Shell that prints what the shader changes.
pub fn on_lavapipe(file: &str) -> String {
    format!("{LAVAPIPE} '{}' vulkan {file} --run", crate::support::PROGRAM)
}

/// Tries each opportunity alone, and then all of each pass together, one pass after the other.
/// Returns how many of each pass were proved.
fn prove(optimiser_flags: &str) -> BTreeMap<&'static str, usize> {
    let sandbox = Sandbox::new();
    let mut proved = BTreeMap::new();

    for source in seeds().flat_map(|seed| Shaders::new(seed).round(3)) {
        let (mut proof, mut current) = Proof::start(&sandbox, &source, optimiser_flags);

        for pass in PASSES {
            for claim in claims(pass, &current) {
                let is_split = pass.name == "loop-fission" && claim.grows;
                if proof.check(&current, pass, &[claim]).is_some() {
                    *proved.entry(if is_split { "split" } else { pass.name }).or_default() += 1;
                }
            }
        }

        for pass in PASSES {
            current = proof.check(&current, pass, &claims(pass, &current)).unwrap_or(current);
        }
    }
    proved
}

#[track_caller]
fn has_some_of_each_pass(proved: &BTreeMap<&str, usize>) {
    println!("{proved:#?}");

    let names = [
        "local-load-store",
        "scalar-evolution",
        "loop-fission",
        "split",
        "fold-constants",
        "inline-call",
        "merge-blocks",
    ];
    for name in names {
        assert!(proved.contains_key(name), "{name} found nothing");
    }
}

#[test]
fn with_locals_in_variables() {
    has_some_of_each_pass(&prove(""));
}

#[test]
fn in_phi_form() {
    has_some_of_each_pass(&prove("--ssa-rewrite"));
}

/// A sandbox whose test holds while the shader computes what `in.spv` does.
fn with_same_output(body: &str) -> Sandbox {
    let sandbox = Sandbox::with_test(&format!("{} | cmp -s - expected", on_lavapipe("\"$1\"")));
    let buffers =
        "layout(binding = 0) buffer X { int x[8]; }; layout(binding = 1) buffer Y { int y[]; };";
    let source = format!("#version 450\n{buffers}\nvoid main() {{ {body} }}");

    sandbox.compile("in.spv", "comp", &source);
    sandbox.shell(&format!("{} >expected", on_lavapipe("in.spv"))).succeeds();
    sandbox
}

#[test]
fn each_of_the_three_passes_alone_shortens_a_shader() {
    let sandbox = with_same_output(
        "int a = x[0], sum = 0, idle = 1;
        for (int i = 0; i < 8; i++) { sum += a; idle *= 3; y[i] = i; }
        x[1] = sum + a * 2 - a - a;",
    );
    let size_before = sandbox.instruction_count("in.spv");

    for pass in ["local-load-store", "scalar-evolution", "loop-fission"] {
        sandbox.reduce(&["--passes", pass]).succeeds();
        assert!(sandbox.instruction_count("out.spv") < size_before, "{pass}");
    }
}

/// The second statement needs only one iteration, which shows once it has a loop of its own.
#[test]
fn a_split_leads_to_a_smaller_result() {
    let sandbox =
        with_same_output("for (int i = 0; i < 8; i++) { x[i] = i; y[0] += int(i == 0); }");
    let size = |flags: &[&str]| {
        sandbox.reduce(&[flags, &["--keep-defined", "--keep-interface"]].concat()).succeeds();
        sandbox.instruction_count("out.spv")
    };

    assert!(size(&[]) < size(&["--skip-passes=loop-fission"]));
}
