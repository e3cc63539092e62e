//! How a command failed, in terms that stay the same while its input shrinks.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::message;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Signature {
    /// Such as `SIGSEGV` or `exit status 1`.
    pub end: String,
    pub message: Option<String>,
    /// The top of the stack, innermost first, for a crash that explains nothing.
    pub frames: Vec<String>,
}

impl Signature {
    /// The failure is at the same place, though maybe by another route or about another name.
    pub fn is_near(&self, other: &Self) -> bool {
        let gist = |signature: &Self| signature.message.as_deref().map(message::without_names);
        self.end == other.end
            && self.frames.first() == other.frames.first()
            && gist(self) == gist(other)
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.end)?;
        if !self.frames.is_empty() {
            write!(f, " in {}", self.frames.join(" < "))?;
        }
        self.message.iter().try_for_each(|message| write!(f, ": {message}"))
    }
}
