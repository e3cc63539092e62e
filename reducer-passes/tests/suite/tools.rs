//! The real SPIR-V tools, from PATH.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use reducer_passes::analysis::Snapshot;
use reducer_passes::interpret::{Budget, Choices, Environment, Machine, compile};
use reducer_passes::ir::Module;
use reducer_passes::ir::views::OpMemoryModel;
use reducer_passes::passes::{Guidance, Opportunities, Pass, Property};
use reducer_passes::policy::Policy;
use reducer_passes::spirv::ExecutionModel;
use reducer_passes::spirv::MemoryModel;
use reducer_passes::verify;

/// What the program prints, or else why it failed.
fn pipe(program: &str, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, String> {
    let mut child = Command::new(program)
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap_or_else(|error| panic!("{program}: {error}; tests/run installs it"));

    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();

    if !output.status.success() {
        let printed = [output.stdout, output.stderr].concat();
        return Err(String::from_utf8_lossy(&printed).into_owned());
    }
    Ok(output.stdout)
}

pub fn test_data(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(path)
}

/// Holds candidates to the strictest rules that the module passes.
pub fn strict_policy(module: &Module) -> Policy {
    Policy { rules: Some(verify::strictest_rules(module)), ..Policy::default() }
}

/// Assembles at the version that a `; Version: 1.x` line names, or else 1.3.
pub fn assemble(text: &str) -> Module {
    let version = text.lines().find_map(|line| line.trim().strip_prefix("; Version: "));
    let environment = format!("spv{}", version.unwrap_or("1.3"));
    let arguments = ["--preserve-numeric-ids", "--target-env", &environment, "-o", "-", "-"];

    match pipe("spirv-as", &arguments, text.as_bytes()) {
        Ok(bytes) => Module::parse(&bytes).unwrap(),
        Err(error) => panic!("{error}\n{text}"),
    }
}

/// The assembly, or else why there is none.
pub fn disassemble(module: &Module) -> String {
    match pipe("spirv-dis", &["-"], &module.to_bytes()) {
        Ok(text) => String::from_utf8_lossy(&text).into(),
        Err(error) => error,
    }
}

/// Validates shaders for Vulkan, and kernels as plain SPIR-V.
pub fn validate(module: &Module) -> Result<(), String> {
    let model = module.every().find_map(OpMemoryModel::memory_model);
    let environment = if model == Some(MemoryModel::OpenCL) { "spv1.6" } else { "vulkan1.3" };

    pipe("spirv-val", &["--target-env", environment, "-"], &module.to_bytes()).map(drop)
}

pub fn compile_glsl(source: &str, stage: &str, flags: &[&str]) -> Module {
    let output = tempfile::NamedTempFile::new().unwrap();
    let mut arguments = vec!["--stdin", "-S", stage, "-V", "-o", output.path().to_str().unwrap()];
    arguments.extend(flags);

    if let Err(error) = pipe("glslangValidator", &arguments, source.as_bytes()) {
        panic!("{error}\n{source}");
    }
    Module::parse(&std::fs::read(output.path()).unwrap()).unwrap()
}

/// The same program with its local variables turned into values and phis.
pub fn in_phi_form(module: &Module) -> Module {
    let arguments = ["--ssa-rewrite", "--eliminate-dead-code-aggressive", "-", "-o", "-"];
    let bytes = pipe("spirv-opt", &arguments, &module.to_bytes()).unwrap();

    Module::parse(&bytes).unwrap()
}

/// With the trace of a run, if the pass needs one and the module is a compute shader without resources.
pub fn opportunities<'a>(pass: &Pass, snapshot: &'a Snapshot) -> Opportunities<'a> {
    let trace = || {
        let entry_point = (ExecutionModel::GLCompute, "main");
        let program =
            compile((0, snapshot.shared_module()), entry_point, &Default::default()).ok()?;
        let budget = Budget { invocation: 10_000, total: 100_000 };
        let mut environment = Environment::new(Vec::new(), Choices::default(), budget);
        environment.observations.traces = Some(Default::default());

        Machine::new(&program, &mut environment)
            .dispatch(&mut environment, [1; 3])
            .ok()?;
        environment.observations.traces?.remove(&0)
    };

    let trace = pass.has(Property::NeedsTrace).then(trace).flatten();
    pass.opportunities_given(snapshot, Guidance { is_needed: &|_| false, trace: trace.as_ref() })
}
