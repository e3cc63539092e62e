//! `SHADER`.

use std::collections::BTreeSet;
use std::sync::Arc;

use ash::vk;
use reducer_passes::ir::Module;

use super::named::Named;
use super::text::Text;
use crate::case::Author;
use crate::error::AnyError;
use crate::formats::amber::words::STAGES;
use crate::formats::assembly::{Ids, disassemble_shared};
use crate::formats::script::Spelling;

const HEX_BYTES_PER_LINE: usize = 32;

/// Those that a pipeline has.
pub fn write(text: &mut Text, named: &Named<'_>, spelling: Spelling) -> Result<(), AnyError> {
    let stages = named.case.pipelines.values().flat_map(|pipeline| &pipeline.stages);
    let used: BTreeSet<_> = stages.map(|stage| (stage.shader, stage.kind)).collect();

    for (id, stage) in used {
        let (kind, name) =
            (text.word(&STAGES, stage), text.name(&named.shaders, Some((id, stage))));
        let Some(shader) = named.case.shaders.get(&id) else { continue };
        text.blank_line();
        if shader.author == Author::Passthrough && stage == vk::ShaderStageFlags::VERTEX {
            text.line(format_args!("SHADER vertex {name} PASSTHROUGH"));
            continue;
        }

        let assembly =
            if spelling == Spelling::Assembly { assembly(&shader.module)? } else { None };
        let format = if assembly.is_some() { "SPIRV-ASM" } else { "SPIRV-HEX" };
        let version = shader.module.version();
        text.line(format_args!("SHADER {kind} {name} {format} TARGET_ENV spv{version}"));
        text.script += &assembly.unwrap_or_else(|| hex(&shader.module));
        text.line("END");
    }
    Ok(())
}

/// `None` if the text would not give the module back.
fn assembly(module: &Arc<Module>) -> Result<Option<String>, AnyError> {
    let Ok(text) = disassemble_shared(module, Ids::Named)? else { return Ok(None) };

    // Amber ends a shader at these three letters, wherever they stand.
    if text.contains("END") || text.contains(['\r', char::REPLACEMENT_CHARACTER]) {
        return Ok(None);
    }
    Ok(Some(text.split_inclusive('\n').skip_while(|line| line.starts_with(';')).collect()))
}

/// With no line break at the end: Amber never returns from a blank between the last byte and `END`.
fn hex(module: &Module) -> String {
    let mut bytes = module.to_bytes();
    if module.header().big_endian {
        bytes.chunks_exact_mut(4).for_each(<[u8]>::reverse);
    }

    let digit = |nibble: u8| char::from(b"0123456789abcdef"[usize::from(nibble)]);
    let mut hex = String::with_capacity(3 * bytes.len());
    for (index, byte) in bytes.into_iter().enumerate() {
        if index > 0 {
            hex.push(if index % HEX_BYTES_PER_LINE == 0 { '\n' } else { ' ' });
        }
        hex.extend([digit(byte >> 4), digit(byte & 0xf)]);
    }
    hex
}
