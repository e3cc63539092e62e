//! Ends the process when the driver does not come back.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use super::error::{Activity, Error};

/// Reports an error and ends the process, without a further call to the driver.
pub type GiveUp = fn(&Error) -> !;

pub struct Watchdog {
    /// What starts now, or `None` at its end.
    activities: Sender<Option<Activity>>,
    give_up: GiveUp,
}

impl Watchdog {
    pub fn start(timeout: Duration, give_up: GiveUp) -> Result<Self, Error> {
        let (activities, news) = mpsc::channel();
        let watch = move || {
            while let Ok(Some(activity)) = news.recv() {
                if news.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout) {
                    give_up(&Error::Hang(activity));
                }
            }
        };

        let started = std::thread::Builder::new().name("watchdog".into()).spawn(watch);
        started.map_err(|error| Error::Unavailable(format!("cannot start a thread: {error}")))?;
        Ok(Self { activities, give_up })
    }

    /// Watches do not nest.
    pub fn watch<T>(
        &self,
        activity: Activity,
        work: impl FnOnce() -> Result<T, Error>,
    ) -> Result<T, Error> {
        let _ = self.activities.send(Some(activity));
        let result = work();
        let _ = self.activities.send(None);

        match result {
            // Destroying what was made on a lost device may hang or crash in its turn.
            Err(Error::Driver { result: ash::vk::Result::ERROR_DEVICE_LOST, .. }) => {
                (self.give_up)(&Error::DeviceLost(activity))
            }
            result => result,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[should_panic(expected = "status 4: the device was lost in running a command")]
    fn a_lost_device_is_not_called_again() {
        let give_up: GiveUp = |error| panic!("status {}: {error}", error.exit_status());
        let watchdog = Watchdog::start(Duration::from_secs(3600), give_up).unwrap();
        let lost = Error::from_call("vkQueueWaitIdle")(ash::vk::Result::ERROR_DEVICE_LOST);
        let _ = watchdog.watch(Activity::Running, || Err::<(), _>(lost));
    }
}
