//! Where one copy of a case goes: a file, or one for each of several modules.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::case::{Case, ShaderId};
use crate::formats::{CaseFile, Format};
use crate::sys::files::{self, WriteError};

#[derive(Clone)]
pub struct Target {
    /// With several modules, the first one's or their folder.
    pub path: PathBuf,
    pub format: Format,
    /// Empty where one file holds all.
    module_paths: BTreeMap<ShaderId, PathBuf>,
}

impl Target {
    pub fn file(path: PathBuf, format: Format) -> Self {
        Self { path, format, module_paths: BTreeMap::new() }
    }

    /// `paths` are in the order of the case's modules.
    pub fn modules(
        path: PathBuf,
        format: Format,
        case: &Case,
        paths: impl IntoIterator<Item = PathBuf>,
    ) -> Self {
        Self { path, format, module_paths: case.shaders.keys().copied().zip(paths).collect() }
    }

    /// `STEM.EXTENSION` or, for each of several modules, `STEM-NAME`.
    pub fn named(stem: &Path, format: Format, case: &Case) -> Self {
        let path = files::with_suffix(stem, &format!(".{}", format.extension()));
        if !format.is_module() || case.shaders.len() < 2 {
            return Self::file(path, format);
        }

        let names = case.shaders.values().map(|shader| &shader.name);
        let paths = names.map(|name| files::with_suffix(stem, &format!("-{name}")));
        Self::modules(path, format, case, paths)
    }

    pub fn all_paths(&self) -> Vec<&Path> {
        self.paths_where(|_| true)
    }

    /// Those that this case has.
    pub fn paths(&self, case: &Case) -> Vec<&Path> {
        self.paths_where(|id| case.shaders.contains_key(id))
    }

    fn paths_where(&self, is_wanted: impl Fn(&ShaderId) -> bool) -> Vec<&Path> {
        if self.module_paths.is_empty() {
            return vec![&self.path];
        }
        let wanted = self.module_paths.iter().filter(|(id, _)| is_wanted(id));
        wanted.map(|(_, path)| path.as_path()).collect()
    }

    /// A module that has gone from the case loses its file.
    pub fn save(&self, files: &[CaseFile]) -> Result<(), WriteError> {
        for file in files {
            let own = file.shader.and_then(|id| self.module_paths.get(&id));
            file.save(own.unwrap_or(&self.path))?;
        }

        for (&id, path) in &self.module_paths {
            if files.iter().all(|file| file.shader != Some(id)) {
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }

    pub fn remove(&self) {
        self.all_paths().into_iter().for_each(|path| drop(fs::remove_file(path)));
    }
}

/// `shader.spv` becomes `shader.LABEL`, and `shader.frag` becomes `shader.frag.LABEL`.
pub fn labelled_stem(path: &Path, label: &str) -> PathBuf {
    let stem = if Format::named_by(path).is_some() { path.with_extension("") } else { path.into() };
    files::with_suffix(&stem.components().collect::<PathBuf>(), &format!(".{label}"))
}

pub fn spelled(paths: &[&Path]) -> String {
    paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(" ")
}
