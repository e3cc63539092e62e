//! A name for some contents that is the same in every build and on every machine.

use std::fmt;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

/// A SHA-1, in hexadecimal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Digest(String);

impl Digest {
    pub fn of(contents: &[u8]) -> Self {
        Self::of_parts([contents])
    }

    pub fn of_parts<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut hasher = sha1_smol::Sha1::new();
        for part in parts {
            hasher.update(part);
        }
        Self(hasher.digest().to_string())
    }

    /// In little memory, since a driver's library may have a gigabyte.
    pub fn of_file(path: &Path) -> io::Result<Self> {
        Self::of_stream(|out| io::copy(&mut File::open(path)?, out).map(drop))
    }

    pub fn of_stream(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<Self> {
        let mut hasher = Hasher(sha1_smol::Sha1::new());
        write(&mut hasher)?;
        Ok(Self(hasher.0.digest().to_string()))
    }

    /// The first 32 bits.
    pub fn number(&self) -> u32 {
        self.0.get(..8).and_then(|start| u32::from_str_radix(start, 16).ok()).unwrap_or(0)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

struct Hasher(sha1_smol::Sha1);

impl Write for Hasher {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
