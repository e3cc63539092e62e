//! What OUT is to be, going by the inputs and by its name.

use std::fs;
use std::path::{Path, PathBuf};

use super::target::{Target, labelled_stem};
use crate::error::AnyError;
use crate::formats::{Format, Input};
use crate::sys::files::{self, WriteError};

/// `output` is the user's choice. With `anonymises`, files in a folder get plain names.
pub fn target(
    output: Option<&Path>,
    inputs: &[PathBuf],
    input: &Input,
    anonymises: bool,
) -> Result<Target, AnyError> {
    let beside = |path: &PathBuf| {
        let extension = format!(".{}", input.format.extension());
        files::with_suffix(&labelled_stem(path, "reduced"), &extension)
    };
    let Some(path) = output else {
        let paths: Vec<_> = inputs.iter().map(beside).collect();
        if let Some(twice) =
            paths.iter().find(|&path| paths.iter().filter(|&other| other == path).count() > 1)
        {
            let twice = twice.display();
            return Err(
                format!("two results would be {twice}; name a folder for them with -o").into()
            );
        }

        let first = beside(&inputs[0]);
        return Ok(match inputs {
            [_] => Target::file(first, input.format),
            _ => Target::modules(first, input.format, &input.case, paths),
        });
    };

    let named = Format::named_by(path);
    let format = match named.unwrap_or(input.format) {
        // The two dialects share the extension.
        Format::Amber if input.format == Format::VkScript => Format::VkScript,
        format => format,
    };
    let cannot_hold = |what: &str, remedy: &str| {
        Err(format!("{} cannot hold {what}; {remedy}", path.display()).into())
    };

    if !format.is_module() || input.case.lone_module().is_some() {
        Ok(Target::file(path.into(), format))
    } else if input.format == Format::Amber {
        let remedy = "give OUT the extension .amber; a test of your own can also pick an assembly shader with --shader";
        cannot_hold("a whole script", remedy)
    } else if !input.format.is_module() {
        cannot_hold("a whole pipeline", "give OUT the extension .amber, .shader_test or .foz")
    } else if named.is_some() || files::is_stream(path) {
        cannot_hold("several modules", "make OUT a folder, or give it the extension .amber")
    } else {
        folder(path, inputs, input, anonymises)
    }
}

fn folder(
    path: &Path,
    inputs: &[PathBuf],
    input: &Input,
    anonymises: bool,
) -> Result<Target, AnyError> {
    let shaders = input.case.shaders.values().enumerate();
    let paths: Vec<_> = shaders
        .map(|(number, shader)| match anonymises {
            true => path.join(format!("shader_{number}.{}", input.format.extension())),
            false => path.join(&shader.name),
        })
        .collect();
    if paths.iter().any(|path| inputs.iter().any(|input| files::is_same_file(path, input))) {
        return Err("OUT is the folder of the inputs; choose one of its own".into());
    }

    fs::create_dir_all(path).map_err(WriteError::at(path))?;
    Ok(Target::modules(path.components().collect(), input.format, &input.case, paths))
}

/// A warning if OUT will not hold what its name leads one to expect.
pub fn surprise(out: &Target, input_path: &Path, input: &Input) -> Option<String> {
    const ANY_TEXT: &[&str] = &["txt", "asm", "dis"];
    const ANY_BINARY: &[&str] = &["bin", "dat", "raw"];
    const ANYTHING: &[&str] = &["out", "tmp", "min", "reduced", "result"];

    let extension = out.path.extension()?.to_string_lossy().to_lowercase();
    let is_one_of = |extensions: &[&str]| extensions.contains(&extension.as_str());
    let is_as_input = input_path.extension() == out.path.extension()
        && out.format == input.format
        && !input.was_numbers;
    let is_expected = match Format::named_by(&out.path) {
        _ if is_as_input || files::is_stream(&out.path) || out.path.is_dir() => true,
        Some(format) => format == input.format || !is_one_of(ANY_TEXT),
        None => {
            is_one_of(ANYTHING)
                || is_one_of(ANY_BINARY) && out.format == Format::Binary
                || extension.bytes().all(|byte| byte.is_ascii_digit())
        }
    };

    let remedy = "the extensions .spv, .spvasm, .amber, .shader_test and .foz choose a format";
    let (path, format) = (out.path.display(), out.format.description());
    (!is_expected).then(|| format!("{path} will hold {format}; {remedy}"))
}
