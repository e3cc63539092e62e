//! Files to the case that they hold.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::fossilize::{self, Archive};
use super::script::ScriptOptions;
use super::{LoadOptions, amber, load, vkrunner};
use crate::case::{Author, Case, Number, Shader, ShaderId};
use crate::error::AnyError;

pub enum Loaded {
    Case(Box<Case>),
    /// Too large to be read whole.
    Archive(Archive),
}

pub fn load_case(
    paths: &[PathBuf],
    specialization: BTreeMap<u32, Number>,
    may_read_outside: bool,
) -> Result<Loaded, AnyError> {
    if let [path] = paths {
        let mut start = Vec::new();
        std::fs::File::open(path)?.take(16).read_to_end(&mut start)?;
        if fossilize::is_archive(&start) {
            return Ok(Loaded::Archive(Archive::open(path)?));
        }

        let bytes = std::fs::read(path)?;
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let folder = path.parent().unwrap_or(Path::new(""));
        let options = ScriptOptions { folder, may_read_outside, target_env: None };
        if amber::is_script(&text) {
            return Ok(Loaded::Case(Box::new(amber::read(&text, options)?)));
        } else if vkrunner::is_script(&text) {
            let dialect = vkrunner::Dialect::of(path, &text);
            return Ok(Loaded::Case(Box::new(vkrunner::read(&text, dialect, options)?)));
        }
    }

    let mut case = Case { specialization, ..Case::default() };
    for (id, path) in (0..).zip(paths) {
        let module = Arc::new(load(path, LoadOptions::default())?.module);
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        case.shaders.insert(ShaderId(id), Arc::new(Shader { name, module, author: Author::User }));
    }
    Ok(Loaded::Case(Box::new(case)))
}
