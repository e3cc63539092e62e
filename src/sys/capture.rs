//! What a process prints, in bounded memory.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hasher};

/// How much is kept of the start of a stream, and of its end.
const KEPT: usize = 256 << 10;

/// The start and the end of a stream. Two are equal when the whole streams were.
#[derive(Clone, Debug, Default)]
pub struct Captured {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    length: u64,
    digest: DefaultHasher,
}

impl Captured {
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// The stream as text, with a marker where its middle was dropped.
    pub fn text(&self) -> String {
        let mut bytes = self.head.clone();
        if self.length > 2 * KEPT as u64 {
            bytes.extend(b"\n[...]\n");
        }
        bytes.extend(&self.tail);
        String::from_utf8_lossy(&bytes).into_owned()
    }

    pub(super) fn push(&mut self, bytes: &[u8]) {
        self.length += bytes.len() as u64;
        self.digest.write(bytes);
        let (early, late) = bytes.split_at(bytes.len().min(KEPT - self.head.len()));
        self.head.extend(early);
        self.tail.extend(late);
        self.tail.drain(..self.tail.len().saturating_sub(KEPT));
    }
}

impl PartialEq for Captured {
    fn eq(&self, other: &Self) -> bool {
        (self.length, self.digest.finish()) == (other.length, other.digest.finish())
    }
}
