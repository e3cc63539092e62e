//! Why a case did not get through the driver.

use ash::vk;
use reducer_passes::reflect::Unsupported;

/// The exit status for [`Error::Refused`].
pub const REFUSED: u8 = 3;

/// How the message of [`Error::Refused`] starts.
pub const REFUSAL: &str = "the case is not handed to the driver";

/// The exit status for an error from the driver, a hang and a lost device.
pub const DRIVER_ERROR: u8 = 4;

/// The exit status for a script whose expectation fails.
pub const EXPECTATION_FAILED: u8 = 5;

/// What the driver was asked to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Activity {
    #[error("building a pipeline")]
    Building,
    #[error("running a command")]
    Running,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// There is no loader or no such device, or it cannot be opened.
    #[error("{0}")]
    Unavailable(String),
    /// No fault of the driver's.
    #[error("{REFUSAL}: {0}")]
    Refused(String),
    #[error("{call} returned VK_{result:?}")]
    Driver { call: &'static str, result: vk::Result },
    /// With no number or name, so that every such hang has the same line.
    #[error("hang in {0}")]
    Hang(Activity),
    #[error("the device was lost in {0}")]
    DeviceLost(Activity),
}

impl Error {
    pub fn exit_status(&self) -> u8 {
        match self {
            Self::Unavailable(_) => 1,
            Self::Refused(_) => REFUSED,
            Self::Driver { .. } | Self::Hang(_) | Self::DeviceLost(_) => DRIVER_ERROR,
        }
    }

    pub(super) fn from_call(call: &'static str) -> impl FnOnce(vk::Result) -> Self {
        move |result| Self::Driver { call, result }
    }
}

impl From<Unsupported> for Error {
    fn from(reason: Unsupported) -> Self {
        Self::Refused(reason.to_string())
    }
}
