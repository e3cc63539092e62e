mod reading;
mod writing;

use std::path::Path;

use crate::case::{Action, Buffer, Case, GraphicsState, PipelineId, PipelineKind};
use crate::formats::script::{ScriptError, ScriptOptions};

const COMPUTE_SHADER: &str = "\
SHADER compute cs SPIRV-ASM TARGET_ENV spv1.0
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main \"main\"
OpExecutionMode %main LocalSize 1 1 1
%void = OpTypeVoid
%signature = OpTypeFunction %void
%main = OpFunction %void None %signature
%entry = OpLabel
OpReturn
OpFunctionEnd
END
";

const VERTEX_SHADER: &str = "SHADER vertex vs PASSTHROUGH\n";

fn options(folder: &Path) -> ScriptOptions<'_> {
    ScriptOptions { folder, may_read_outside: false, target_env: None }
}

fn try_read(text: &str) -> Result<Case, ScriptError> {
    super::read(text, options(Path::new("")))
}

#[track_caller]
fn read(text: &str) -> Case {
    try_read(text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

#[track_caller]
fn buffer<'a>(case: &'a Case, name: &str) -> &'a Buffer {
    case.buffers.values().find(|buffer| buffer.name == name).unwrap()
}

fn actions(case: &Case) -> Vec<Action> {
    let without_lines = |action: &Action| {
        let mut action = action.clone();
        if let Action::Repeat { body, .. } = &mut action {
            body.iter_mut().for_each(|command| command.line = 0);
        }
        action
    };
    case.commands.values().map(|command| without_lines(&command.action)).collect()
}

#[track_caller]
fn graphics(case: &Case, pipeline: u32) -> &GraphicsState {
    match &case.pipelines[&PipelineId(pipeline)].kind {
        PipelineKind::Graphics(state) => state,
        other => panic!("{other:?}"),
    }
}

fn bytes_of(floats: &[f32]) -> Vec<u8> {
    floats.iter().flat_map(|value| value.to_le_bytes()).collect()
}
