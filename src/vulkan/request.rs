//! How a case is to be handed to the driver.

use std::time::Duration;

use super::adapter::Adapter;
use super::error::Error;
use super::recorded::Application;
use super::watchdog::{GiveUp, Watchdog};
use crate::case::Extras;

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// An index, or a part of a name.
    pub device: Option<&'a str>,
    pub force: bool,
    /// What each command leaves is wanted, to compare it with what is right.
    pub keeps_outputs: bool,
    /// For each pipeline that is built, and each command.
    pub timeout: Duration,
    /// After a hang or the loss of the device.
    pub give_up: GiveUp,
    /// Is told the device, and whatever is left out.
    pub note: &'a dyn Fn(&str),
    pub warn: &'a dyn Fn(&str),
}

impl Request<'_> {
    /// `extras` are those of the case.
    pub(super) fn adapter(&self, extras: &Extras) -> Result<Adapter, Error> {
        crate::sys::signal::restore_fault_handlers();
        let adapter = Adapter::choose(self.device, &Application::of(extras))?;
        (self.note)(&format!("device: {}", adapter.description));
        // Up to here, nothing can get in the way of another test on the device.
        crate::sys::gate::wait();
        Ok(adapter)
    }

    pub(super) fn watchdog(&self) -> Result<Watchdog, Error> {
        Watchdog::start(self.timeout, self.give_up)
    }

    /// A refusal for these reasons, if there are any and the user does not insist.
    pub(super) fn refuse(&self, reasons: impl FnOnce() -> Vec<String>) -> Result<(), Error> {
        match if self.force { Vec::new() } else { reasons() } {
            reasons if reasons.is_empty() => Ok(()),
            reasons => {
                Err(Error::Refused(format!("{} (--force tries anyway)", reasons.join("; "))))
            }
        }
    }
}
