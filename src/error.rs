//! The errors that several parts share.

/// Anything that ends a run, such as a full disk. Its text is the message for the user.
pub type AnyError = Box<dyn std::error::Error + Send + Sync>;

/// Why a search gives no result.
#[derive(Debug, thiserror::Error)]
pub enum SearchError {
    #[error("{0}")]
    Outside(#[from] AnyError),
    #[error("the input itself is no longer interesting: the device or the test rig seems broken")]
    RigBroken,
    #[error("the test keeps answering that it cannot tell: the device or the test rig seems stuck")]
    RigBusy,
    #[error("pass {pass} made a candidate that the validator rejects: {reason}")]
    InvalidCandidate { pass: &'static str, reason: String },
    #[error("the module has no function with id {0}")]
    UnknownFunction(u32),
}
