//! `--through`: a command that makes one module of another.

use std::ffi::OsStr;
use std::process::Stdio;

use reducer_passes::ir::Module;

use super::mistakes;
use crate::error::AnyError;
use crate::formats::load_module;
use crate::sys::process::End;
use crate::sys::scratch::Scratch;
use crate::sys::shell;

/// A line for the shell, which takes the two files from its environment.
pub struct Compiler(String);

impl Compiler {
    pub fn parse(text: &OsStr) -> Result<Self, AnyError> {
        let line = text.to_str().ok_or(mistakes::Mistake::NotUtf8)?.trim();
        if !line.contains("{}") || !line.contains("{out}") {
            let example = "--through 'spirv-opt -O {} -o {out}'";
            return Err(format!("--through needs {{}} for the module and {{out}} for what the command writes: {example}").into());
        }
        mistakes::check_shell_line(line)?;

        let filled = [("{}", "SPV_REDUCE_IN"), ("{out}", "SPV_REDUCE_OUT")].iter().fold(
            line.to_owned(),
            |line, (mark, name)| {
                let bare =
                    line.replace(&format!("'{mark}'"), mark).replace(&format!("\"{mark}\""), mark);
                bare.replace(mark, &shell::variable(name))
            },
        );
        Ok(Self(filled))
    }

    /// The inner error says how the command failed.
    ///
    /// It stays in our process group or job, so that whatever ends this process ends the command too.
    pub fn compile(&self, module: &Module) -> Result<Result<Module, String>, AnyError> {
        let scratch = Scratch::new()?;
        let (input, output) =
            (scratch.write("in.spv", &module.to_bytes())?, scratch.path().join("out.spv"));

        let status = shell::command(&self.0, &[])
            .envs([("SPV_REDUCE_IN", &input), ("SPV_REDUCE_OUT", &output)])
            .stdin(Stdio::null())
            .stdout(std::io::stderr())
            .status()?;

        Ok(match End::from(status) {
            End::Exited(126 | 127) => return Err("the command of --through cannot be run".into()),
            End::Exited(0) if !output.exists() => Err("the command wrote nothing to {out}".into()),
            End::Exited(0) => load_module(&output)
                .map_err(|error| format!("the command wrote no module: {error}")),
            end => Err(format!("the command {end}")),
        })
    }
}
