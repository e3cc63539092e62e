//! Files to the case that they hold, by their contents and not by their names.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use reducer_passes::spirv::MAGIC_NUMBER;

use super::case_file::CaseFile;
use super::format::Format;
use super::fossilize::{self, Archive};
use super::input::{Input, Source, names_files};
use super::module_file::{self, ModuleFile};
use super::script::ScriptOptions;
use super::vkrunner::Dialect;
use super::{amber, vkrunner};
use crate::case::given::{self, Slot};
use crate::case::{Case, Number, Origin, ShaderId};
use crate::error::AnyError;
use crate::sys::scratch::Scratch;

#[derive(Clone, Default)]
pub struct CaseOptions<'a> {
    pub specialization: BTreeMap<u32, Number>,
    pub data: Vec<(Slot, given::Source)>,
    pub subgroup_size: Option<u32>,
    pub may_read_outside: bool,
    /// Gives the version of assembly that names none.
    pub target_env: Option<&'a str>,
    /// The one shader of an Amber script to reduce.
    pub shader: Option<&'a str>,
    /// An Amber script that cannot be read whole may still have its assembly shaders reduced.
    pub may_splice: bool,
    /// All of a script is needed, even with `shader`.
    pub reads_whole: bool,
}

pub enum Loaded {
    Case(Box<Input>),
    /// Too large to be read whole.
    Archive(Archive),
}

impl Loaded {
    /// Of an archive, all the pipelines that are whole, unread.
    pub fn into_input(self) -> Result<Input, AnyError> {
        let archive = match self {
            Self::Case(input) => return Ok(*input),
            Self::Archive(archive) => archive,
        };

        let faults = std::cell::RefCell::new(Vec::new());
        let places = archive.sound_places(&|cause| faults.borrow_mut().push(cause.to_owned()));
        let faults = faults.into_inner();
        if places.is_empty() {
            let cause = faults.first().map(|cause| format!(": {cause}")).unwrap_or_default();
            return Err(format!("the archive has no whole pipeline{cause}").into());
        }

        let mut warnings = archive.warnings.clone();
        if let [first, ..] = &faults[..] {
            warnings
                .push(format!("damaged pipelines are left out, {} in all: {first}", faults.len()));
        }
        let case =
            Case { unread_pipelines: places.into(), origin: Origin::Archive, ..Case::default() };
        let source = Source::Archive(archive.into());
        Ok(Input { warnings, ..Input::new(case, Format::Fossilize, source) })
    }
}

/// An error names the file, what it seems to be, and what to do.
pub fn load_case(paths: &[PathBuf], options: &CaseOptions<'_>) -> Result<Loaded, AnyError> {
    let mut modules = Vec::new();
    for path in paths {
        match read(path, options).map_err(|error| naming(path, error))? {
            Found::Module(module) => modules.push((path.as_path(), module)),
            Found::Whole(_) if paths.len() > 1 => {
                let cause = "this is a whole case; only modules can be given together";
                return Err(naming(path, cause.into()));
            }
            Found::Whole(_) if !options.specialization.is_empty() => {
                return Err(
                    "--spec is for modules: a script or an archive has its own values".into()
                );
            }
            Found::Whole(_) if !options.data.is_empty() || options.subgroup_size.is_some() => {
                return Err(
                    "--data and --subgroup-size are for modules: a script says that itself".into(),
                );
            }
            Found::Whole(loaded) => return Ok(loaded),
        }
    }
    Ok(Loaded::Case(Box::new(of_modules(modules, options)?)))
}

/// What a reader of this file gets, where that is not quite the case that was written.
pub fn read_back(file: &CaseFile, format: Format) -> Result<Input, AnyError> {
    let extension = if format == Format::VkScript { "vkscript" } else { format.extension() };
    let scratch = Scratch::new()?;
    let path = scratch.path().join("case").with_extension(extension);
    file.save(&path)?;

    let input = load_case(&[path], &CaseOptions::default())?.into_input()?;
    input.opened(&input.case).unwrap_or(Ok(input))
}

enum Found {
    Module(ModuleFile),
    Whole(Loaded),
}

fn naming(path: &Path, error: AnyError) -> AnyError {
    let (path, error) = (path.display().to_string(), error.to_string());
    if error.starts_with(&path) { error.into() } else { format!("{path}: {error}").into() }
}

fn read(path: &Path, options: &CaseOptions<'_>) -> Result<Found, AnyError> {
    let found = if is_archive(path) {
        Found::Whole(Loaded::Archive(Archive::open(path)?))
    } else {
        let bytes = module_file::read_within_limit(path)?;
        let is_binary = [MAGIC_NUMBER.to_le_bytes(), MAGIC_NUMBER.to_be_bytes()]
            .iter()
            .any(|m| bytes.starts_with(m));
        let text = encoding_rs::UTF_8.decode(if is_binary { &[] } else { &bytes }).0;

        let is_script = amber::is_script(&text) || vkrunner::is_script(&text);
        if is_script && text.trim().contains('\r') && !text.trim().contains('\n') {
            return Err("its lines end in a lone carriage return; save it with LF or CRLF".into());
        } else if amber::is_script(&text) {
            return Ok(Found::Whole(Loaded::Case(Box::new(amber_script(&text, path, options)?))));
        } else if vkrunner::is_script(&text) {
            Found::Whole(Loaded::Case(Box::new(vkrunner_script(&text, path, options)?)))
        } else {
            Found::Module(module_file::decode(&bytes, options.target_env)?)
        }
    };

    match options.shader {
        Some(_) => Err("--shader picks a shader of an Amber script, and this is not one".into()),
        None => Ok(found),
    }
}

/// Looking into a pipe would use up its start.
fn is_archive(path: &Path) -> bool {
    let mut start = Vec::new();
    path.is_file()
        && File::open(path).and_then(|file| file.take(16).read_to_end(&mut start)).is_ok()
        && fossilize::is_archive(&start)
}

fn script_options<'a>(path: &'a Path, options: &CaseOptions<'a>) -> ScriptOptions<'a> {
    ScriptOptions {
        folder: path.parent().unwrap_or(Path::new("")),
        may_read_outside: options.may_read_outside,
        target_env: options.target_env,
    }
}

fn amber_script(text: &str, path: &Path, options: &CaseOptions<'_>) -> Result<Input, AnyError> {
    let spliced = || Input::splicing(text, options.shader);
    // That leaves the rest of the text untouched.
    if options.shader.is_some()
        && !options.reads_whole
        && !names_files(text)
        && let Ok(input) = spliced()
    {
        return Ok(input);
    }

    let case = match amber::read(text, script_options(path, options)) {
        Ok(case) => case,
        Err(error) => {
            let mut input =
                spliced().ok().filter(|_| options.may_splice).ok_or(error.to_string())?;
            input.warnings.push(format!(
                "{}: {error}; so only its assembly shaders are reduced, and the rest stays as it is",
                path.display()
            ));
            return Ok(input);
        }
    };

    let only = options.shader.map(|name| shader_named(&case, text, name)).transpose()?;
    Ok(Input::new(case, Format::Amber, Source::Script { text: text.into(), only }))
}

fn shader_named(case: &Case, text: &str, name: &str) -> Result<ShaderId, String> {
    let found = case.shaders.iter().find(|(_, shader)| shader.name == name);
    found.map(|(&id, _)| id).ok_or_else(|| {
        // An assembly shader can be picked even if no pipeline has it.
        let spliced = Input::splicing(text, None).map(|input| input.case).unwrap_or_default();
        let shaders = case.shaders.values().chain(spliced.shaders.values());
        let names: BTreeSet<_> = shaders.map(|shader| shader.name.as_str()).collect();
        let names = Vec::from_iter(names);
        format!("this Amber script has no shader named '{name}'. Its shaders: {}", names.join(", "))
    })
}

fn vkrunner_script(text: &str, path: &Path, options: &CaseOptions<'_>) -> Result<Input, AnyError> {
    let dialect = Dialect::of(path, text);
    let format = match dialect {
        Dialect::VkRunner => Format::VkRunner,
        Dialect::VkScript => Format::VkScript,
    };
    let case = vkrunner::read(text, dialect, script_options(path, options))?;
    Ok(Input::new(case, format, Source::Script { text: text.into(), only: None }))
}

/// A test gets assembly only if all of them are.
fn of_modules(
    files: Vec<(&Path, ModuleFile)>,
    options: &CaseOptions<'_>,
) -> Result<Input, AnyError> {
    let is_assembly = files.iter().all(|(_, file)| file.assembly.is_some());
    let was_numbers = files.iter().any(|(_, file)| file.was_numbers);
    let is_one_of_several = files.len() > 1;

    let (mut modules, mut texts, mut warnings) = (Vec::new(), BTreeMap::new(), Vec::new());
    let mut names = BTreeSet::new();
    for (number, (path, file)) in (0..).zip(files) {
        let mut name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        while !names.insert(name.clone()) {
            name = format!("{}-{name}", number + 1);
        }

        let prefix =
            if is_one_of_several { format!("{}: ", path.display()) } else { String::new() };
        warnings.extend(file.assumptions.iter().map(|assumption| format!("{prefix}{assumption}")));
        texts.extend(file.assembly.map(|text| (ShaderId(number), text.into_bytes())));
        modules.push((name, file.module));
    }

    let mut case =
        Case { specialization: options.specialization.clone(), ..Case::of_modules(modules) };
    case.subgroup_size = options.subgroup_size;
    case.data = given::lay_out(&case, &options.data, &mut |warning| warnings.push(warning))?;

    let format = if is_assembly { Format::Assembly } else { Format::Binary };
    Ok(Input {
        case: Arc::new(case),
        format,
        warnings,
        was_numbers,
        source: Source::Modules(texts),
    })
}
