//! What a verdict depends on besides the module: the programs that ran, and their environment.
//!
//! A stored verdict holds only while these are as they were.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{LazyLock, Mutex};
use std::time::SystemTime;
use std::{env, fs};

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::command::CommandTemplate;
use super::named_programs::{NamedPrograms, resolve};
use crate::digest::Digest;
use crate::pattern::fixed;
use crate::sync::lock;
use crate::sys::files::is_same_file;
use crate::sys::programs::TEMPORARY_FOLDER_VARIABLES;

/// Variables that choose or steer a driver or a sanitizer, by how their names start.
const STEERING: &[&str] = &[
    "VK_",
    "MESA_",
    "RADV_",
    "ACO_",
    "AMD_",
    "ANV_",
    "INTEL_",
    "NIR_",
    "NVK_",
    "TU_",
    "LP_",
    "LVP_",
    "GALLIVM_",
    "GALLIUM_",
    "MVK_",
    "__GL_",
    "__NV_",
    "DRI_PRIME",
    "ASAN_",
    "UBSAN_",
    "MSAN_",
    "TSAN_",
    "LSAN_",
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
];

/// Either lists the manifests of the Vulkan drivers.
pub const DRIVER_LISTS: [&str; 2] = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"];

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| fixed(r"(?:\$\{?|%)([A-Za-z_]\w*)"));

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conditions {
    environment: BTreeMap<String, String>,
    programs: BTreeMap<String, Fingerprint>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Fingerprint {
    Contents(Digest),
    Metadata { bytes: u64, modified: SystemTime },
}

/// Looks at this machine, and at each file only once.
pub struct Fingerprinter {
    start: SystemTime,
    /// A larger file is known by its size and time, which is quicker but does not survive a copy.
    largest_hashed: u64,
    fingerprints: Mutex<BTreeMap<String, Option<Fingerprint>>>,
    /// The programs that the commands and their scripts name.
    named: BTreeSet<String>,
    /// The variables that the commands themselves expand.
    variables: BTreeSet<String>,
}

impl Fingerprinter {
    pub fn new<'a>(
        commands: impl IntoIterator<Item = &'a CommandTemplate>,
        largest_hashed: u64,
    ) -> Self {
        let mut named = NamedPrograms::default();
        let mut variables = BTreeSet::new();
        for command in commands {
            if let CommandTemplate::Shell(line) = command {
                variables.extend(VARIABLE.captures_iter(line).map(|found| found[1].to_owned()));
            }
            named.add_command(command);
        }
        // Each test gets its own.
        variables.retain(|name| {
            !TEMPORARY_FOLDER_VARIABLES.contains(&name.as_str()) && name != "SPV_REDUCE_JOB"
        });

        for list in DRIVER_LISTS.into_iter().filter_map(env::var_os) {
            for manifest in env::split_paths(&list) {
                named.add_file(&manifest);
            }
        }

        let fingerprinter = Self {
            start: SystemTime::now(),
            largest_hashed,
            fingerprints: Mutex::default(),
            named: named.0,
            variables,
        };
        fingerprinter.conditions(&BTreeSet::new());
        fingerprinter
    }

    /// The conditions of runs that loaded these programs and libraries.
    pub fn conditions(&self, loaded: &BTreeSet<String>) -> Conditions {
        let here = env::current_dir().unwrap_or_default();
        let own = env::current_exe().unwrap_or_default();
        let lasting = |name: &String| {
            let path = resolve(name)?;
            // What the test itself has just built or written is its product.
            let modified = fs::metadata(&path).ok()?.modified().ok()?;
            let is_product =
                !self.named.contains(name) && (self.start..=SystemTime::now()).contains(&modified);
            if is_product || is_same_file(&path, &own) {
                return None;
            }

            // A folder of work may move, or be copied to another machine.
            let relative =
                Path::new(name).strip_prefix(&here).map(|rest| format!("./{}", rest.display()));
            let name = relative.unwrap_or_else(|_| name.clone());
            Some((name.clone(), self.fingerprint(&name)?))
        };

        let programs = self.named.iter().chain(loaded).filter_map(lasting).collect();
        Conditions { environment: self.environment(), programs }
    }

    /// What has changed since, if anything has.
    pub fn change_since(&self, earlier: &Conditions) -> Option<String> {
        let now = self.environment();
        let mut variables = now.keys().chain(earlier.environment.keys());
        let variable = variables.find(|name| now.get(*name) != earlier.environment.get(*name));

        let is_changed =
            |(name, was): &(&String, &Fingerprint)| self.fingerprint(name).as_ref() != Some(was);
        let program = || earlier.programs.iter().find(is_changed).map(|(name, _)| name);
        variable.or_else(program).map(|name| format!("{name} has changed"))
    }

    fn environment(&self) -> BTreeMap<String, String> {
        // A variable of the command may hold a secret.
        let hashed = self.variables.iter().filter_map(|name| {
            Some((name.clone(), Digest::of(env::var_os(name)?.as_encoded_bytes()).to_string()))
        });
        hashed.chain(steering_environment()).collect()
    }

    fn fingerprint(&self, name: &str) -> Option<Fingerprint> {
        let take = || {
            let path = resolve(name)?;
            let metadata = fs::metadata(&path).ok()?;
            Some(match metadata.len() {
                bytes if bytes > self.largest_hashed => {
                    Fingerprint::Metadata { bytes, modified: metadata.modified().ok()? }
                }
                _ => Fingerprint::Contents(Digest::of_file(&path).ok()?),
            })
        };
        let mut known = lock(&self.fingerprints);
        known.entry(name.into()).or_insert_with(take).clone()
    }
}

pub fn steering_environment() -> BTreeMap<String, String> {
    let steers = |name: &str| {
        STEERING.iter().any(|start| name.starts_with(start))
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    let variables = env::vars_os().filter_map(|(name, value)| {
        Some((name.into_string().ok()?, value.to_string_lossy().into_owned()))
    });
    variables.filter(|(name, _)| steers(name)).collect()
}
