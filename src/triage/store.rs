//! The work that lasts from one run to the next, in `OUTDIR/.store`.
//!
//! Each record is written atomically and named by its module's contents. So shards share a store
//! without locks, and two stores are merged by copying one over the other.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fmt, fs};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::FORMAT_VERSION;
use crate::crash::{Probe, Signature};
use crate::files::{WriteError, write_atomically};
use crate::report::Size;
use crate::search::Failure;

/// Variables that choose or steer a driver or a sanitizer, which a reproduction needs too.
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
    "ASAN_",
    "UBSAN_",
    "LD_LIBRARY_PATH",
];

/// The SHA-1 of a binary module.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Digest(String);

impl Digest {
    pub fn of(module: &[u8]) -> Self {
        Self(sha1_smol::Sha1::from(module).digest().to_string())
    }

    pub fn number(&self) -> u32 {
        self.0.get(..8).and_then(|start| u32::from_str_radix(start, 16).ok()).unwrap_or(0)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// What the store's records are about.
#[derive(Serialize, Deserialize)]
pub struct Setup {
    format_version: u32,
    pub command: String,
    pub pattern: Option<String>,
    pub directory: String,
    pub environment: BTreeMap<String, String>,
}

/// How the command took one module.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "kebab-case")]
pub enum Run {
    Passed,
    Unmatched,
    TimedOut { seconds: f64 },
    Refused { reason: String },
    Failed { signature: Signature },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reduction {
    pub input: Digest,
    pub path: String,
    pub signature: Signature,
    pub before: Size,
    /// Tests so far and instructions left, at the start and after each gain.
    pub curve: Vec<(u64, usize)>,
    /// `None` while it is under way.
    pub result: Option<Conclusion>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Conclusion {
    pub after: Size,
    pub tests: u64,
    /// The marks that the result has kept from its input.
    pub marks: BTreeSet<String>,
    /// The last lines that the command printed for the result.
    pub output: String,
    pub flaky: bool,
    pub time: SystemTime,
}

pub struct Store {
    root: PathBuf,
    pub setup: Setup,
}

impl Store {
    pub fn open(output: &Path, probe: &Probe) -> Result<Self, Failure> {
        let root = output.join(".store");
        let [runs, reductions, file] = ["runs", "reductions", "setup.json"].map(|n| root.join(n));
        let version = read::<serde_json::Value>(&file).and_then(|s| s["format_version"].as_u64());
        if let Some(version) = version.filter(|&version| version != u64::from(FORMAT_VERSION)) {
            let problem =
                format!("has format {version}, and this spv-reduce reads {FORMAT_VERSION}");
            return Err(format!("{} {problem}; choose another OUTDIR", output.display()).into());
        }
        for folder in [&runs, &reductions] {
            fs::create_dir_all(folder).map_err(WriteError::at(folder))?;
        }
        let wanted = Setup::new(probe)?;
        // A mistyped command leaves no run behind, and so does not claim the folder.
        let is_used = fs::read_dir(&runs)?.next().is_some();
        match read::<Setup>(&file).filter(|_| is_used) {
            Some(setup) if setup.test() == wanted.test() => Ok(Self { root, setup }),
            Some(setup) => Err(format!(
                "{} holds the results of another test, {}; choose another OUTDIR, or delete it",
                output.display(),
                setup.test()
            )
            .into()),
            None => {
                write(&file, &wanted)?;
                Ok(Self { root, setup: wanted })
            }
        }
    }

    pub fn run(&self, module: &Digest) -> Option<Run> {
        read(&self.path("runs", module, "json"))
    }

    pub fn save_run(&self, module: &Digest, run: &Run) -> Result<(), Failure> {
        write(&self.path("runs", module, "json"), run)
    }

    pub fn reduction(&self, input: &Digest) -> Option<Reduction> {
        self.read_reduction(&self.path("reductions", input, "json"))
    }

    /// The smallest module so far.
    pub fn best_module(&self, input: &Digest) -> PathBuf {
        self.path("reductions", input, "spv")
    }

    pub fn save_reduction(&self, reduction: &Reduction, best: &[u8]) -> Result<(), Failure> {
        write_atomically(&self.best_module(&reduction.input), best)?;
        write(&self.path("reductions", &reduction.input, "json"), reduction)
    }

    /// Oldest first, so that later runs only add to the list.
    pub fn finished_reductions(&self) -> Result<Vec<(Reduction, Conclusion)>, Failure> {
        let mut all = Vec::new();
        for entry in fs::read_dir(self.root.join("reductions"))? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "json")
                && let Some(mut reduction) = self.read_reduction(&path)
                && let Some(result) = reduction.result.take()
            {
                all.push((reduction, result));
            }
        }
        all.sort_by_key(|(reduction, result)| (result.time, reduction.input.clone()));
        Ok(all)
    }

    fn read_reduction(&self, path: &Path) -> Option<Reduction> {
        read::<Reduction>(path).filter(|reduction| self.best_module(&reduction.input).is_file())
    }

    fn path(&self, folder: &str, module: &Digest, extension: &str) -> PathBuf {
        self.root.join(folder).join(format!("{module}.{extension}"))
    }
}

impl Setup {
    fn new(probe: &Probe) -> Result<Self, Failure> {
        let text = |word: std::ffi::OsString| word.to_string_lossy().into_owned();
        let steers = |name: &str| {
            STEERING.iter().any(|start| name.starts_with(start))
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        let environment = env::vars_os().map(|(name, value)| (text(name), text(value)));
        Ok(Self {
            format_version: FORMAT_VERSION,
            command: probe.spelling(),
            pattern: probe.pattern.as_ref().map(|pattern| pattern.to_string()),
            directory: text(env::current_dir()?.into()),
            environment: environment.filter(|(name, _)| steers(name)).collect(),
        })
    }

    fn test(&self) -> String {
        let pattern = self.pattern.iter().map(|pattern| format!(" with --match {pattern:?}"));
        format!("'{}'{}", self.command, pattern.collect::<String>())
    }
}

/// A damaged record counts as missing, so its work is done again.
pub fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

pub fn write(path: &Path, record: &impl Serialize) -> Result<(), Failure> {
    Ok(write_atomically(path, (serde_json::to_string_pretty(record)? + "\n").as_bytes())?)
}
