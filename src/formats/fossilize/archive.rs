//! An archive on disk, of which single pipelines are read or copied.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use super::container::{Container, Tag};
use super::read::Reader;
use super::references::References;
use crate::case::Case;
use crate::error::AnyError;

/// The most that one pipeline and all that it refers to may unpack to.
const MAX_PIPELINE_BYTES: u64 = 128 << 20;

/// An index of the entries. Their contents stay on disk.
///
/// A pipeline's place is its rank among the archive's pipelines, from 0.
#[derive(Debug)]
pub struct Archive {
    /// A cut last entry, and the like.
    pub warnings: Vec<String>,
    container: Container,
    references: References,
    /// The number of each pipeline's entry, by its place.
    pipelines: Vec<usize>,
    application: Option<usize>,
}

impl Archive {
    /// An archive with no pipeline is an error.
    pub fn open(path: &Path) -> Result<Self, AnyError> {
        let (container, damage) = Container::open(File::open(path)?)?;
        let numbers_of = |is_wanted: fn(Tag) -> bool| -> Vec<usize> {
            let numbers = 0..container.entries.len();
            numbers.filter(|&number| is_wanted(container.entries[number].key.tag)).collect()
        };

        let pipelines = numbers_of(Tag::is_pipeline);
        if pipelines.is_empty() {
            let damage = damage.map(|damage| format!(": {damage}")).unwrap_or_default();
            return Err(format!("the archive holds no pipeline{damage}").into());
        }

        let mut warnings = Vec::from_iter(damage);
        let applications = numbers_of(|tag| tag == Tag::Application);
        if let count @ 2.. = applications.len() {
            warnings.push(format!("the archive names {count} applications: the first is used"));
        }

        let application = applications.first().copied();
        if let Some(number) = application {
            // Every pipeline depends on it, so a fault is better told once.
            Reader::new(&container).add(&container.entries[number])?;
        }

        let references = References::new(&container);
        Ok(Self { warnings, container, references, pipelines, application })
    }

    pub fn places_named(
        &self,
        hash: &str,
        among: impl Iterator<Item = u32>,
    ) -> Result<Vec<u32>, String> {
        let digits =
            |text: &str| text.trim_start_matches("0x").trim_start_matches('0').to_lowercase();
        let is_named = |&place: &u32| {
            let name = self.pipeline_name(place);
            name.rsplit(' ').next().is_some_and(|own| digits(own) == digits(hash))
        };

        let places = Some(Vec::from_iter(among.filter(is_named))).filter(|found| !found.is_empty());
        places.ok_or(format!("the archive has no whole pipeline with the hash {hash}"))
    }

    pub fn pipeline_count(&self) -> usize {
        self.pipelines.len()
    }

    /// Such as `graphics pipeline 0123456789abcdef`.
    pub fn pipeline_name(&self, place: u32) -> String {
        self.container.entries[self.pipelines[place as usize]].key.to_string()
    }

    /// The places that `copy` accepts. `note` is told what is wrong with each other pipeline.
    ///
    /// This reads no module, so `read` may still refuse one of them.
    pub fn sound_places(&self, note: &dyn Fn(&str)) -> Vec<u32> {
        let mut walk = self.references.walk(&self.container);
        let mut places = Vec::new();
        for (place, &number) in (0..).zip(&self.pipelines) {
            match walk.visit(number) {
                Ok(()) => places.push(place),
                Err(cause) => note(&cause),
            }
        }
        places
    }

    /// These pipelines, with all that they refer to. A library or a base comes before its users.
    ///
    /// Of the features that the program had enabled, those for robustness become the case's
    /// `requirements`, since they change the code of every pipeline. The other features and the
    /// application's name are in its `extras`, and nothing needs them.
    pub fn read(&self, places: &[u32]) -> Result<Case, AnyError> {
        let mut reader = Reader::new(&self.container);
        if let Some(number) = self.application {
            reader.add(&self.container.entries[number])?;
        }

        let mut walk = self.references.walk(&self.container);
        for &place in places {
            let name = self.pipeline_name(place);
            walk.visit(self.pipelines[place as usize])?;
            let entries = walk.order.drain(..).map(|number| &self.container.entries[number]);
            let entries: Vec<_> = entries.collect();
            if entries.iter().map(|entry| u64::from(entry.size)).sum::<u64>() > MAX_PIPELINE_BYTES {
                let limit = MAX_PIPELINE_BYTES >> 20;
                return Err(format!("{name} unpacks to more than the limit of {limit} MiB").into());
            }

            for entry in entries {
                reader.add(entry).map_err(|cause| {
                    if cause.starts_with(&name) { cause } else { format!("{name}: {cause}") }
                })?;
            }
        }
        Ok(reader.finish())
    }

    /// Writes an archive of these pipelines and all that they refer to, each entry as it is.
    pub fn copy(&self, places: &[u32], out: &mut dyn Write) -> Result<(), AnyError> {
        let mut walk = self.references.walk(&self.container);
        let pipelines = places.iter().map(|&place| self.pipelines[place as usize]);
        for number in self.application.into_iter().chain(pipelines) {
            walk.visit(number)?;
        }
        Ok(self.container.copy(&walk.order, out)?)
    }
}
