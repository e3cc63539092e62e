//! The real SPIR-V tools, from PATH.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use reducer_passes::ir::Module;

/// What the program prints, or else why it failed.
fn pipe(program: &str, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, String> {
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child =
        command.spawn().unwrap_or_else(|error| panic!("{program}: {error}; tests/run installs it"));
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    match output.status.success() {
        true => Ok(output.stdout),
        false => {
            Err(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
        }
    }
}

pub fn test_data(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(path)
}

/// Assembles at the version that a `; Version: 1.x` line names, or else 1.3.
pub fn assemble(text: &str) -> Module {
    let version =
        text.lines().find_map(|line| line.trim().strip_prefix("; Version: ")).unwrap_or("1.3");
    let arguments =
        ["--preserve-numeric-ids", "--target-env", &format!("spv{version}"), "-o", "-", "-"];
    let bytes = pipe("spirv-as", &arguments, text.as_bytes())
        .unwrap_or_else(|error| panic!("{error}\n{text}"));
    Module::parse(&bytes).unwrap()
}

pub fn disassemble(module: &Module) -> String {
    pipe("spirv-dis", &["-"], &module.to_bytes())
        .map_or_else(|error| error, |text| String::from_utf8_lossy(&text).into())
}

/// Validates shaders for Vulkan, and kernels as plain SPIR-V.
pub fn validate(module: &Module) -> Result<(), String> {
    use reducer_passes::spirv::{MemoryModel, Op};
    let is_kernel =
        module.all(Op::MemoryModel).any(|model| model.word(2) == MemoryModel::OpenCL as u32);
    let environment = if is_kernel { "spv1.6" } else { "vulkan1.3" };
    pipe("spirv-val", &["--target-env", environment, "-"], &module.to_bytes()).map(drop)
}

pub fn compile_glsl(source: &str, stage: &str, flags: &[&str]) -> Module {
    let output = tempfile::NamedTempFile::new().unwrap();
    let arguments =
        [&["--stdin", "-S", stage, "-V", "-o", output.path().to_str().unwrap()], flags].concat();
    pipe("glslangValidator", &arguments, source.as_bytes())
        .unwrap_or_else(|error| panic!("{error}\n{source}"));
    Module::parse(&std::fs::read(output.path()).unwrap()).unwrap()
}

/// The same program with its local variables turned into values and phis.
pub fn in_phi_form(module: &Module) -> Module {
    let arguments = ["--ssa-rewrite", "--eliminate-dead-code-aggressive", "-", "-o", "-"];
    Module::parse(&pipe("spirv-opt", &arguments, &module.to_bytes()).unwrap()).unwrap()
}
