//! From a module to the steps of one entry point.

mod compiler;
mod composites;
mod declarations;
mod functions;
mod instructions;
mod interface;

use std::sync::Arc;

use rspirv::spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel};

use super::fault::Fault;
use super::program::Program;
use crate::analysis::Snapshot;
use crate::ir::views::{OpDecorate, OpEntryPoint, OpExecutionMode};
use crate::ir::{Id, Module};
use crate::reflect::Specialization;
use compiler::{Compiled, Compiler};

/// `number` stands for the module in faults and traces.
pub fn compile(
    (number, module): (u32, Arc<Module>),
    (stage, name): (ExecutionModel, &str),
    specialization: &Specialization,
) -> Result<Program, Box<Fault>> {
    let snapshot = Snapshot::plain(module);
    let is_wanted = |entry_point: &OpEntryPoint<'_>| {
        entry_point.execution_model() == Some(stage) && entry_point.text() == name.as_bytes()
    };
    let entry_point = snapshot.every_global().find(is_wanted);
    let entry_point = entry_point.ok_or_else(|| Fault::not_modelled("a missing entry point"))?;

    let mut compiler = Compiler::new(&snapshot, number, specialization);
    compiler.add_declarations(entry_point)?;
    read_modes(&mut compiler, entry_point.function())?;
    compiler.add_functions(entry_point.function())?;
    Ok(compiler.program)
}

fn read_modes(compiler: &mut Compiler<'_>, function: Id) -> Compiled<()> {
    use ExecutionMode::*;

    let snapshot = compiler.snapshot;
    let modes = snapshot
        .every_global::<OpExecutionMode>()
        .filter(|mode| mode.function() == function);
    let mut size = vec![1; 3];

    for mode in modes {
        match mode.mode() {
            Some(LocalSize) => size = mode.parameters().to_vec(),
            Some(LocalSizeId) => {
                let ids = mode.parameters().iter().map(|&word| compiler.integer(Id(word)));
                size = ids.collect::<Compiled<_>>()?;
            }
            Some(EarlyFragmentTests) => compiler.program.has_early_tests = true,

            Some(MaximallyReconvergesKHR | SubgroupUniformControlFlowKHR) => {
                compiler.program.reconverges = true;
            }
            // A range holds whatever these choose.
            Some(DenormPreserve | DenormFlushToZero | RoundingModeRTE | RoundingModeRTZ) => {}
            Some(SignedZeroInfNanPreserve | FPFastMathDefault) => {}
            Some(OriginUpperLeft | LocalSizeHint | LocalSizeHintId | DepthReplacing) => {}
            Some(DepthGreater | DepthLess | DepthUnchanged) => {}
            Some(other) => return Err(Fault::not_modelled(format!("the mode {other:?}"))),
            None => return Err(Fault::not_modelled("an unknown execution mode")),
        }
    }

    let is_size = |found: &OpDecorate<'_>| {
        found.decoration() == Some(Decoration::BuiltIn)
            && found.value() == BuiltIn::WorkgroupSize as u32
    };
    if let Some(found) = snapshot.every_global().find(is_size) {
        size = compiler.integers(found.target())?;
    }
    compiler.program.workgroup_size = size.try_into().unwrap_or([1; 3]);
    Ok(())
}
