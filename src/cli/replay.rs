//! `spv-reduce vulkan` on an archive, and the trace that says which pipeline it had reached.

use std::ops::Range;
use std::path::PathBuf;

use clap::Args;

use super::console;
use crate::case::{Case, Extras};
use crate::error::AnyError;
use crate::formats::fossilize::Archive;
use crate::vulkan::{self, PipelineSource, Request};

/// The hidden flags are for the reducer, which finds the failing pipelines without a process for each.
#[derive(Debug, Args)]
pub struct ReplayArgs {
    /// Build only this pipeline of a Fossilize archive
    #[arg(long, value_name = "HASH")]
    pipeline: Option<String>,

    /// Overwrite FILE with the place of each pipeline before it is built, and do not name it
    #[arg(long, hide = true, value_name = "FILE")]
    progress: Option<PathBuf>,

    /// Start at this place of the archive; the first is 0
    #[arg(long, hide = true, value_name = "N", default_value_t = 0)]
    first_pipeline: u32,
}

pub struct Replay<'a> {
    archive: &'a Archive,
    args: &'a ReplayArgs,
    places: Range<u32>,
}

impl<'a> Replay<'a> {
    pub fn new(archive: &'a Archive, args: &'a ReplayArgs) -> Result<Self, AnyError> {
        let mut places = args.first_pipeline..archive.pipeline_count() as u32;
        if let Some(hash) = &args.pipeline {
            let place = archive.places_named(hash, places)?[0];
            places = place..place + 1;
        }
        Ok(Self { archive, args, places })
    }

    pub fn build(&self, request: Request<'_>) -> Result<(), vulkan::Error> {
        let built = vulkan::build_archive(self, request)?;
        let skipped = self.places().len() - built;
        console::note(format!("{} built, {skipped} skipped", console::counted(built, "pipeline")));
        Ok(())
    }
}

impl PipelineSource for Replay<'_> {
    fn places(&self) -> Range<u32> {
        self.places.clone()
    }

    fn name(&self, place: u32) -> String {
        self.archive.pipeline_name(place)
    }

    fn extras(&self) -> Extras {
        self.archive.read(&[]).map(|case| case.extras).unwrap_or_default()
    }

    fn read(&self, place: u32) -> Result<Case, AnyError> {
        self.archive.read(&[place])
    }

    fn announce(&self, place: u32) -> Result<(), AnyError> {
        let count = self.archive.pipeline_count();
        match &self.args.progress {
            Some(path) => std::fs::write(path, format!("{place}\n"))
                .map_err(|error| format!("cannot write {}: {error}", path.display()))?,
            None if count > 1 => {
                console::note(format!("building {} ({} of {count})", self.name(place), place + 1));
            }
            None => {}
        }
        Ok(())
    }
}
