//! The flags that say what modules are run on.

use std::path::Path;
use std::sync::Arc;

use clap::Args;

use super::case_args::parse_value;
use crate::case::given::{Datum, Slot, Source};
use crate::case::{Author, BindingPoint, Case, Number, Origin, Shader};
use crate::error::AnyError;
use crate::formats::{CaseOptions, load_module};

/// As much as the interpreter takes.
const LARGEST_FILE: u64 = 256 << 20;

/// However they are spelled again, they must fit one argument of a test.
const MOST_VALUES: usize = 4096;

/// The command that has these flags defines the group `is_run`.
#[derive(Debug, Args)]
pub struct DataArgs {
    /// The scalars of a block, in order, such as 0.1=7,0.5,0x10 or push=3; 0.1=@FILE gives its
    /// bytes. May be given several times [default: fixed small numbers]
    #[arg(long, value_name = "SET.BINDING=V,...", requires = "is_run", value_parser = parse_data)]
    pub data: Vec<(Slot, Source)>,

    /// The size of the picture that modules draw [default: 256x256]
    #[arg(long, value_name = "WxH", requires = "is_run", value_parser = parse_size)]
    pub size: Option<[u32; 2]>,

    /// The subgroup size that a compute shader requires [default: it must give the same for all]
    #[arg(long, value_name = "N", requires = "is_run", value_parser = parse_subgroup_size)]
    pub subgroup_size: Option<u32>,
}

impl DataArgs {
    pub fn is_given(&self) -> bool {
        !self.data.is_empty() || self.size.is_some() || self.subgroup_size.is_some()
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.data.iter().filter_map(|(_, source)| match source {
            Source::File { path, .. } => Some(path.as_path()),
            Source::Values(_) => None,
        })
    }

    /// Refuses the flags that only modules have a use for.
    pub fn check_fit(&self, case: &Case, has_partner: bool) -> Result<(), &'static str> {
        match case.origin != Origin::Modules && (has_partner || self.size.is_some()) {
            true => Err("--partner and --size are for modules: a script has its own pipelines"),
            false => Ok(()),
        }
    }

    pub fn added_to<'a>(&self, options: CaseOptions<'a>) -> CaseOptions<'a> {
        CaseOptions { data: self.data.clone(), subgroup_size: self.subgroup_size, ..options }
    }
}

pub fn load_partner(path: Option<&Path>) -> Result<Option<Arc<Shader>>, AnyError> {
    let Some(path) = path else { return Ok(None) };
    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();

    Ok(Some(Shader { name, module: load_module(path)?.into(), author: Author::Partner }.into()))
}

fn parse_data(text: &str) -> Result<(Slot, Source), String> {
    let (slot, contents) =
        text.split_once('=').ok_or("expected SET.BINDING=V,V,..., such as 0.1=7,0.5")?;

    let number = |text: &str| text.trim().parse().ok();
    let slot = match slot.split_once('.').map(|(set, binding)| (number(set), number(binding))) {
        Some((Some(set), Some(binding))) => Slot::Binding(BindingPoint { set, binding }),
        _ if slot.trim() == "push" => Slot::PushConstants,
        _ => {
            return Err(
                "expected a set and a binding, such as 0.1, or 'push', before the '='".into()
            );
        }
    };

    if let Some(path) = contents.strip_prefix('@') {
        return Ok((slot, read(path.as_ref()).map_err(|error| format!("{path}: {error}"))?));
    }

    let list = contents.trim().strip_suffix(',').unwrap_or(contents);
    if list.split(',').count() > MOST_VALUES {
        return Err(format!("there are over {MOST_VALUES} values; give their bytes as @FILE"));
    }

    Ok((slot, Source::Values(list.split(',').map(parse_datum).collect::<Result<_, _>>()?)))
}

fn parse_datum(text: &str) -> Result<Datum, String> {
    let spelled = text.trim().to_lowercase();

    match parse_value(&spelled) {
        Some(Number::Integer(bits)) if spelled.starts_with("0x") => Ok(Datum::Bits(bits as u64)),
        Some(number) => Ok(Datum::Number(number)),
        None => Err(format!("'{}' is no integer of 64 bits, float, true or false", text.trim())),
    }
}

/// Each run of a test reads it again, so a pipe will not do.
fn read(path: &Path) -> Result<Source, AnyError> {
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err("it is not a regular file".into());
    } else if !(1..=LARGEST_FILE).contains(&metadata.len()) {
        return Err(format!("it must have from one byte to {} MiB", LARGEST_FILE >> 20).into());
    }

    Ok(Source::File { bytes: std::fs::read(path)?.into(), path: std::path::absolute(path)? })
}

fn parse_size(text: &str) -> Result<[u32; 2], &'static str> {
    let side = |text: &str| text.parse().ok().filter(|&side| side > 0);
    let sides =
        text.split_once(['x', 'X']).and_then(|(width, height)| side(width).zip(side(height)));

    sides.map(Into::into).ok_or("expected a width and a height, such as 64x64")
}

fn parse_subgroup_size(text: &str) -> Result<u32, &'static str> {
    let size = text.parse().ok().filter(|size: &u32| size.is_power_of_two() && *size <= 128);
    size.ok_or("expected a power of two, up to 128")
}
