//! The files that make up one bug's report.

use std::fs;
use std::path::Path;

use super::summary::{BugEntry, PICTURE, file_name};
use crate::case::{Case, Origin};
use crate::formats::Format;
use crate::oracle::conditions::DRIVER_LISTS;
use crate::scrubber::Scrubber;
use crate::search::Job;
use crate::sys::files::{WriteError, make_executable, write_atomically};
use crate::sys::shell::{self, quoted};
use crate::sys::{Script, reproducer};
use crate::triage::bugs::Bug;
use crate::triage::records::Setup;
use crate::triage::request::Triage;

const FILES: [&str; 4] = ["reduced.spvasm", reproducer::FILE_NAME, "inputs.txt", "report.md"];
const RESULT_FORMATS: [Format; 4] =
    [Format::Binary, Format::Amber, Format::VkRunner, Format::Fossilize];

pub struct Contents<'a> {
    pub bug: &'a Bug<'a>,
    pub entry: &'a BugEntry,
    /// Each result, the smallest first.
    pub results: Vec<Vec<u8>>,
    /// The smallest as a script or an archive, if it is a module.
    pub reproducer: Option<Vec<u8>>,
    pub picture: Option<Vec<u8>>,
    /// Of the smallest.
    pub assembly: &'a Assembly,
    /// With `--anonymise`.
    pub scrubber: Option<&'a Scrubber>,
}

#[derive(Clone)]
pub struct Assembly {
    /// Assembles to the module.
    pub exact: Option<String>,
    /// The same, with ids that are easier to read.
    pub listing: String,
}

impl Contents<'_> {
    pub fn write(
        &self,
        folder: &Path,
        setup: &Setup,
        triage: &Triage<'_>,
    ) -> Result<(), WriteError> {
        fs::create_dir_all(folder).map_err(WriteError::at(folder))?;
        let [assembly, script, inputs, report] = FILES.map(|name| folder.join(name));
        remove_results(folder, &[Some(&self.entry.file), self.entry.reproducer.as_ref()]);
        write_atomically(&folder.join(&self.entry.file), &self.results[0])?;
        if let Some((name, contents)) = self.entry.reproducer.as_ref().zip(self.reproducer.as_ref())
        {
            write_atomically(&folder.join(name), contents)?;
        }
        match &self.picture {
            Some(png) => write_atomically(&folder.join(PICTURE), png)?,
            None => drop(fs::remove_file(folder.join(PICTURE))),
        }
        match &self.assembly.exact {
            Some(text) => write_atomically(&assembly, text.as_bytes())?,
            None => drop(fs::remove_file(assembly)),
        }
        write_atomically(&script, self.script(setup, triage).as_bytes())?;
        make_executable(&script);
        write_atomically(&inputs, &self.inputs())?;
        write_atomically(&report, self.report(setup, triage).as_bytes())?;
        let mut variants = self.results.iter().enumerate().skip(1);
        variants.try_for_each(|(number, module)| {
            write_atomically(
                &folder.join(variant(number, self.bug.results[number].0.format)),
                module,
            )
        })
    }

    fn script(&self, setup: &Setup, triage: &Triage<'_>) -> String {
        const CACHE_SWITCH: &str = "MESA_SHADER_CACHE_DISABLE";

        let format = self.bug.results[0].0.format;
        let file = &file_name(format);
        let case = Case { origin: origin_of(format), ..Case::default() };
        let command = self.bug.failing_command(triage).command.for_case(&case, &Job::default());

        // The user's own settings win, so that a fix can be checked on another driver.
        let value = |name| setup.environment.get(name).map(String::as_str);
        let names = setup
            .environment
            .keys()
            .map(String::as_str)
            .filter(|name| !DRIVER_LISTS.contains(name));
        let mut defaults: Vec<_> = names.map(|name| vec![(name, value(name))]).collect();
        if DRIVER_LISTS.into_iter().any(|name| value(name).is_some()) {
            defaults.push(DRIVER_LISTS.map(|name| (name, value(name))).into());
        }
        defaults.push(vec![(CACHE_SWITCH, Some("true"))]);

        let mut comments = vec![format!(
            "Runs the failing command on {file}, or on the file that is given, and ends as the command does."
        )];
        if let Some(bytes) = triage.limits.memory {
            comments.push(format!(
                "It may take all memory: it was found with a limit of {} MiB.",
                bytes >> 20
            ));
        }
        if let Some(time) = triage.limits.time.filter(|_| setup.is_for_hangs) {
            comments
                .push(format!("It hangs: it was still running after {} s.", time.as_secs_f64()));
        }

        let directory = Some(setup.directory.as_str()).filter(|directory| !directory.is_empty());
        let command = self
            .scrubbed(&command.script_line(&self.arguments(triage, &shell::variable("module"))));
        reproducer::text(&Script { comments, file, defaults, directory, command })
    }

    fn scrubbed(&self, text: &str) -> String {
        self.scrubber.map_or_else(|| text.into(), |scrubber| scrubber.scrub(text))
    }

    /// What takes the place of `{}`. `file` is shell text.
    fn arguments(&self, triage: &Triage<'_>, file: &str) -> String {
        let flags = self.bug.results[0]
            .1
            .flags
            .iter()
            .filter(|_| triage.failing_command.harness().is_some());
        flags.map(|flag| quoted(flag) + " ").collect::<String>() + file
    }

    /// A path on each line; one with a line break is quoted and escaped.
    fn inputs(&self) -> Vec<u8> {
        if self.scrubber.is_some() {
            return self
                .entry
                .inputs
                .iter()
                .flat_map(|label| format!("{label}\n").into_bytes())
                .collect();
        }

        let line = |path: &&Path| match path.as_os_str().as_encoded_bytes() {
            bytes if bytes.contains(&b'\n') => format!("{path:?}\n").into_bytes(),
            bytes => [bytes, b"\n"].concat(),
        };
        self.bug.paths().iter().flat_map(line).collect()
    }

    fn report(&self, setup: &Setup, triage: &Triage<'_>) -> String {
        let BugEntry { signature, before, after, inputs, file, .. } = self.entry;
        let settings =
            setup.environment.iter().map(|(name, value)| format!("{name}={} ", quoted(value)));
        // The command of `--through` has a `{}` of its own.
        let command =
            self.bug.failing_command(triage).spelling_for(origin_of(self.bug.results[0].0.format));
        let command = match triage.failing_command.harness() {
            Some(_) => command.trim_end_matches("{}").to_owned() + &self.arguments(triage, file),
            None => command.replace("{}", file),
        };
        let command = settings.collect::<String>() + &self.scrubbed(&command);
        let verb = if setup.is_for_hangs { "hangs" } else { "fails" };
        let (noun, heading) = match self.bug.results[0].0.format {
            Format::Binary => ("a module", "The module"),
            Format::Fossilize => ("an archive", "The modules of the archive"),
            _ => ("a script", "The script"),
        };
        let mut parts = vec![
            format!("# {}", code(signature)),
            format!("This command {verb} on {noun} of {} instructions:", after.instructions),
            block("sh", &command),
        ];
        parts.extend(self.entry.driver.as_ref().map(driver_list));
        parts.extend(self.entry.reproducer.as_deref().map(how_to_run));
        let output = self.scrubbed(&self.bug.results[0].1.output);
        if !output.is_empty() {
            let lines: Vec<_> =
                output.lines().map(|l| l.strip_prefix("    ").unwrap_or(l)).collect();
            parts.extend(["Its output ends:".into(), block("text", &lines.join("\n"))]);
        }
        parts.extend(
            self.entry
                .picture
                .map(|file| format!("Right, got, and where they differ:\n\n![]({file})")),
        );
        if !self.entry.stack.is_empty() {
            parts.extend([
                "The stack, innermost first:".into(),
                block("text", &self.entry.stack.join("\n")),
            ]);
        }
        parts.extend(self.entry.reservations().map(String::from));
        if !self.entry.differences.is_empty() {
            parts.push(block("text", &self.entry.differences.join("\n")));
        }
        if let Some(lines) = self.entry.recognisable.as_ref().filter(|lines| !lines.is_empty()) {
            parts
                .extend(["It is anonymised, apart from:".into(), block("text", &lines.join("\n"))]);
        }
        parts.extend([format!("{heading}, `{file}`:"), block("text", &self.assembly.listing)]);
        parts.push(format!(
            "spv-reduce {} reduced it from {} instructions in {}. Inputs that seem to show this bug: {}.",
            env!("CARGO_PKG_VERSION"),
            before.instructions,
            code(&self.entry.reduced_from),
            inputs.len()
        ));
        let variants =
            self.bug.results.iter().enumerate().skip(1).map(|(number, (reduction, result))| {
                let size = result.after.instructions;
                let signature = code(&self.scrubbed(&result.signature.to_string()));
                format!(
                    "- `{}`, {size} instructions: {signature}",
                    variant(number, reduction.format)
                )
            });
        if self.results.len() > 1 {
            parts.push("Other inputs were reduced to these, which look like the same bug:".into());
            parts.push(variants.collect::<Vec<_>>().join("\n"));
        }
        parts.join("\n\n") + "\n"
    }
}

/// Removes what was written for a bug, and keeps whatever the user has added.
pub fn remove(output: &Path, name: &str) {
    if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
        return;
    }
    let folder = output.join(name);
    for file in FILES.into_iter().chain([PICTURE]) {
        let _ = fs::remove_file(folder.join(file));
    }
    remove_results(&folder, &[]);
    let remove_variant = |number| {
        RESULT_FORMATS
            .iter()
            .any(|&format| fs::remove_file(folder.join(variant(number, format))).is_ok())
    };
    (1..).take_while(|&number| remove_variant(number)).for_each(drop);
    let _ = fs::remove_dir(folder);
}

/// A smaller result may be of another format.
fn remove_results(folder: &Path, kept: &[Option<&String>]) {
    for name in RESULT_FORMATS.map(file_name).iter().filter(|name| !kept.contains(&Some(name))) {
        let _ = fs::remove_file(folder.join(name));
    }
}

fn variant(number: usize, format: Format) -> String {
    format!("variant-{number}.{}", format.extension())
}

fn driver_list(driver: &serde_json::Value) -> String {
    let rows = [
        ("Device", "device"),
        ("Driver", "driver"),
        ("Driver version", "driver_version"),
        ("Vulkan", "api_version"),
        ("Extensions in use", "extensions"),
        ("Features in use", "features"),
    ];
    let row = |(label, key): (&str, &str)| {
        let values =
            driver[key].as_array().map_or(std::slice::from_ref(&driver[key]), Vec::as_slice);
        let values: Vec<_> = values.iter().filter_map(|value| value.as_str()).map(code).collect();
        format!("- {label}: {}", if values.is_empty() { "none".into() } else { values.join(", ") })
    };
    rows.map(row).join("\n")
}

fn how_to_run(file: &str) -> String {
    let tool = match Format::named_by(file.as_ref()) {
        Some(Format::Fossilize) => "fossilize-replay",
        Some(Format::VkRunner) => "vkrunner",
        _ => "amber",
    };
    let notes = " Comments that start with `spv-reduce:` name any version or feature that it must be given.";
    format!("Without spv-reduce: `{tool} {file}`.{}", if tool == "amber" { notes } else { "" })
}

fn origin_of(format: Format) -> Origin {
    if format.is_module() { Origin::Modules } else { Origin::Script }
}

/// More backticks than the text has in a row, so that nothing in it ends the code.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

fn code(text: &str) -> String {
    let fence = fence(text, 1);
    let space = if text.contains('`') { " " } else { "" };
    format!("{fence}{space}{}{space}{fence}", text.replace(char::is_control, " "))
}

fn block(language: &str, text: &str) -> String {
    let fence = fence(text, 3);
    let text = text.trim_end().replace(|c: char| c.is_control() && c != '\n' && c != '\t', "");
    format!("{fence}{language}\n{text}\n{fence}")
}
