//! Builds the pipelines of an archive on one device, with one of them in memory at a time.

use std::ops::Range;

use super::adapter::Adapter;
use super::admission::{check_links, check_modules};
use super::description::Description;
use super::device::Device;
use super::error::Error;
use super::format_support;
use super::objects::Objects;
use super::request::Request;
use super::submit::build;
use super::support::{Needs, negotiate};
use super::watchdog::Watchdog;
use crate::case::usage::Usage;
use crate::case::{Case, Extras};
use crate::error::AnyError;

/// Pipelines that are read one by one, by their places.
pub trait PipelineSource {
    fn places(&self) -> Range<u32>;

    fn name(&self, place: u32) -> String;

    /// Those that each case has.
    fn extras(&self) -> Extras;

    /// With all that the pipeline refers to.
    fn read(&self, place: u32) -> Result<Case, AnyError>;

    /// Called before the driver sees the pipeline, which the process may not survive.
    fn announce(&self, place: u32) -> Result<(), AnyError>;
}

/// Returns how many were built. The others are skipped, each with a note.
pub fn build_archive(source: &dyn PipelineSource, request: Request<'_>) -> Result<usize, Error> {
    let adapter = request.adapter(&source.extras())?;
    let mut skipped = Skipped { source, request, first_reason: None };
    let (places, needs) = survey(&adapter, &mut skipped);
    if places.is_empty() {
        return Err(skipped.refusal());
    }

    let device = Device::open(&adapter, &negotiate(&adapter, &needs).enabled)?;
    let watchdog = request.watchdog()?;
    let mut built = 0;
    for place in places {
        source.announce(place).map_err(|error| Error::Unavailable(error.to_string()))?;
        match read(source, place).and_then(|case| build_one(&device, &watchdog, &case, request)) {
            Ok(()) => built += 1,
            Err(Error::Refused(reason)) => skipped.add(place, reason),
            Err(error) => return Err(error),
        }
    }

    if built == 0 { Err(skipped.refusal()) } else { Ok(built) }
}

pub fn describe_archive(
    source: &dyn PipelineSource,
    request: Request<'_>,
) -> Result<Description, Error> {
    let adapter = request.adapter(&source.extras())?;
    let (_, needs) = survey(&adapter, &mut Skipped { source, request, first_reason: None });
    Ok(Description::new(&adapter, &needs))
}

/// The pipelines that the device can take, and all that they need.
fn survey(adapter: &Adapter, skipped: &mut Skipped<'_>) -> (Vec<u32>, Needs) {
    let Skipped { source, request, .. } = *skipped;
    let needs_at = |place| {
        let case = read(source, place)?;
        let needs = Needs::of(&case);
        request.refuse(|| negotiate(adapter, &needs).objections)?;
        request.refuse(|| format_support::objections(adapter, &case, &Usage::default()))?;
        Ok(needs)
    };

    let (mut places, mut all_needs) = (Vec::new(), Needs::default());
    for place in source.places() {
        match needs_at(place) {
            Ok(needs) => {
                all_needs.merge(&needs);
                places.push(place);
            }
            Err(Error::Refused(reason)) => skipped.add(place, reason),
            Err(error) => skipped.add(place, error.to_string()),
        }
    }
    (places, all_needs)
}

fn read(source: &dyn PipelineSource, place: u32) -> Result<Case, Error> {
    source.read(place).map_err(|error| Error::Refused(error.to_string()))
}

fn build_one(
    device: &Device<'_>,
    watchdog: &Watchdog,
    case: &Case,
    request: Request<'_>,
) -> Result<(), Error> {
    check_modules(case, request)?;
    let ids = check_links(case, request)?;
    build(&Objects::on(device), watchdog, case, &ids).map(drop)
}

struct Skipped<'a> {
    source: &'a dyn PipelineSource,
    request: Request<'a>,
    first_reason: Option<String>,
}

impl Skipped<'_> {
    fn add(&mut self, place: u32, reason: String) {
        let name = format!("{}: ", self.source.name(place));
        (self.request.note)(&format!("skipped {name}{}", reason.trim_start_matches(&name)));
        self.first_reason.get_or_insert(reason);
    }

    /// For an archive of which nothing was built.
    fn refusal(self) -> Error {
        Error::Refused(match (self.source.places().len(), self.first_reason) {
            (_, None) => "the archive has no pipeline".into(),
            (1, Some(reason)) => reason,
            (count, Some(reason)) => {
                format!("all {count} pipelines are skipped; the first: {reason}")
            }
        })
    }
}
