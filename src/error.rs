//! The error type that all parts share.

/// Anything that ends a run, such as a full disk. Its text is the message for the user.
pub type AnyError = Box<dyn std::error::Error + Send + Sync>;
