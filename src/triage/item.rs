//! One input of a triage: a file, or the pipelines of an archive that make one failure.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use reducer_passes::reflect;

use super::request::Triage;
use crate::case::{Case, given};
use crate::formats::{CaseOptions, Input, load_case};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Item {
    pub path: PathBuf,
    /// By their places in the archive; `None` is all.
    pub pipelines: Option<Vec<u32>>,
}

impl Item {
    /// A module comes as a binary, however it was spelled. A failure does not repeat the path.
    pub fn load(&self, triage: &Triage<'_>) -> Result<Input, String> {
        if !fs::metadata(&self.path).map_err(|error| error.to_string())?.is_file() {
            return Err("it is not a regular file, nor a directory that can be listed".into());
        }

        let options = CaseOptions {
            target_env: triage.validation.target_env.as_deref(),
            may_read_outside: triage.may_read_outside,
            ..CaseOptions::default()
        };
        let prefix = format!("{}: ", self.path.display());
        let input = load_case(std::slice::from_ref(&self.path), &options)
            .and_then(|loaded| loaded.into_input())
            .map_err(|error| error.to_string().replacen(&prefix, "", 1))?;

        Ok(match (input.case.lone_module(), &self.pipelines) {
            (Some(module), _) => {
                let binary = Input::binary(module.clone());
                let data = given::lay_out(&binary.case, triage.data, &mut drop)
                    .map_err(|error| error.to_string())?;
                binary.with_data(data, triage.subgroup_size)
            }
            (None, Some(places)) => input.with_pipelines(places.clone()),
            (None, None) if triage.translator.writes_answers => input.without_expectations(),
            (None, None) => input,
        })
    }
}

/// Of all its modules.
pub fn marks(case: &Case) -> BTreeSet<String> {
    case.modules().flat_map(reflect::marks).collect()
}
