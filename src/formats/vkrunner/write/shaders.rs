//! The sections that hold shaders.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;
use std::sync::Arc;

use ash::vk::ShaderStageFlags as Stages;
use reducer_passes::ir::views::{AnyNumberType, OpConstant, OpDecorate, OpTypeInt};
use reducer_passes::ir::{Instruction, Module, ModuleBuilder, Version};
use reducer_passes::spirv::{Decoration, MAGIC_NUMBER, Op};

use crate::case::data::little_endian;
use crate::case::{Author, Scalar, Shader};
use crate::error::AnyError;
use crate::formats::assembly::{Ids, disassemble_shared};
use crate::formats::script::Spelling;
use crate::formats::vkrunner::dialect::Dialect;
use crate::formats::vkrunner::names::stage_name;

/// The tool gives all assembly the version `assembled_as`, so a module of another is written in hex.
pub fn section(
    stage: Stages,
    shader: &Shader,
    assembled_as: Version,
    dialect: Dialect,
    spelling: Spelling,
) -> Result<String, AnyError> {
    let stage = stage_name(stage).unwrap_or_default();
    if shader.author == Author::Passthrough {
        return Ok("[vertex shader passthrough]\n".into());
    }

    let assembly = match spelling {
        Spelling::Assembly => disassemble_shared(&shader.module, Ids::Named)?.ok(),
        Spelling::Hex => None,
    };
    Ok(match assembly {
        Some(text) if shader.module.version() == assembled_as && stays_text(&text) => {
            format!("[{stage} shader spirv]\n{}", trimmed(&text))
        }
        Some(text) => comment(&trimmed(&text)) + "\n" + &hex(stage, &shader.module, dialect),
        None => hex(stage, &shader.module, dialect),
    })
}

/// Neither tool can specialise, so the values become the constants' defaults.
pub fn specialized(shader: &Shader, values: &BTreeMap<u32, Vec<u8>>) -> Shader {
    let module = &*shader.module;
    let spec_ids =
        module.every::<OpDecorate>().filter(|one| one.decoration() == Some(Decoration::SpecId));
    let given: HashMap<_, _> = spec_ids
        .filter_map(|one| Some((one.target(), little_endian(values.get(&one.value())?))))
        .collect();
    if given.is_empty() {
        return shader.clone();
    }

    let mut builder = ModuleBuilder::succeeding(module);
    for instruction in module.instructions() {
        let tag = Some(instruction.tag);
        match instruction.result().and_then(|id| given.get(&id)) {
            Some(&bits) => builder.push(&with_default(module, instruction, bits), tag),
            None => builder.push(instruction.words, tag),
        };
    }
    Shader { module: Arc::new(builder.finish()), ..shader.clone() }
}

fn with_default(module: &Module, constant: Instruction<'_>, bits: u64) -> Vec<u32> {
    let mut words = constant.words.to_vec();
    if matches!(constant.op, Op::SpecConstantTrue | Op::SpecConstantFalse) {
        let op = if bits != 0 { Op::SpecConstantTrue } else { Op::SpecConstantFalse };
        words[0] = op as u32;
    } else if let Some(number) = OpConstant::of(constant) {
        // A narrow literal fills its word with its sign or with zeros.
        let type_id = constant.type_id();
        let width = module.defined_by::<AnyNumberType>(type_id).map_or(64, |one| one.width());
        let is_signed =
            module.defined_by::<OpTypeInt>(type_id).is_some_and(|one| one.signedness() != 0);
        let width = width.clamp(1, 64) as u8;
        let stored = if is_signed {
            Scalar::Signed { bits: width }
        } else {
            Scalar::Unsigned { bits: width }
        };
        let extended = stored.value_of(bits).to_i128();

        let start = words.len() - number.literal().len();
        for (word, shift) in words[start..].iter_mut().zip([0, 32]) {
            *word = (extended >> shift) as u32;
        }
    }
    words
}

/// Whether no string in it would open a section, join two lines or lose a character.
fn stays_text(assembly: &str) -> bool {
    let is_plain = |line: &str| !line.starts_with('[') && !line.ends_with('\\');
    assembly.lines().all(is_plain) && !assembly.contains(['\r', char::REPLACEMENT_CHARACTER])
}

/// Of the header's comments, only the version says anything.
fn trimmed(assembly: &str) -> String {
    let header = assembly.lines().take_while(|line| line.starts_with(';'));
    let version = header.clone().filter(|line| line.starts_with("; Version"));
    version.chain(assembly.lines().skip(header.count())).flat_map(|line| [line, "\n"]).collect()
}

fn comment(text: &str) -> String {
    let lines = text.lines().map(|line| format!("  {}\n", line.trim_end_matches(['\\', '\r'])));
    lines.fold("[comment]\nThe shader below, as assembly:\n".into(), |all, line| all + &line)
}

fn hex(stage: &str, module: &Module, dialect: Dialect) -> String {
    let header = module.header();
    let start = [MAGIC_NUMBER, header.version.0, header.generator, header.bound, header.schema];
    let (form, per_line) = match dialect {
        Dialect::VkRunner => ("binary", 10),
        Dialect::VkScript => ("spirv hex", 8),
    };

    let mut text = format!("[{stage} shader {form}]");
    for (index, word) in start.iter().chain(module.words()).enumerate() {
        text.push(if index % per_line == 0 { '\n' } else { ' ' });
        let [first, second, third, fourth] = word.to_le_bytes();
        let _ = match dialect {
            Dialect::VkRunner => write!(text, "{word:x}"),
            Dialect::VkScript => write!(text, "{first:02x} {second:02x} {third:02x} {fourth:02x}"),
        };
    }
    text + "\n"
}
