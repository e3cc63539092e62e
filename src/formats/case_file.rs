//! One of the files that a case is written as.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use super::fossilize::Archive;
use crate::case::ShaderId;
use crate::digest::Digest;
use crate::sys::files::{self, WriteError};

#[derive(Clone)]
pub struct CaseFile {
    /// For a file that is one module.
    pub shader: Option<ShaderId>,
    pub contents: Contents,
}

#[derive(Clone)]
pub enum Contents {
    Bytes(Vec<u8>),
    /// These pipelines of an archive, which may be too large to hold.
    Pipelines(Arc<Archive>, Arc<Vec<u32>>),
}

impl CaseFile {
    pub fn whole(bytes: impl Into<Vec<u8>>) -> Self {
        Self { shader: None, contents: Contents::Bytes(bytes.into()) }
    }

    pub fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        match &self.contents {
            Contents::Bytes(bytes) => out.write_all(bytes),
            Contents::Pipelines(archive, places) => {
                let mut out = io::BufWriter::with_capacity(1 << 20, out);
                archive.copy(places, &mut out).map_err(io::Error::other)?;
                out.flush()
            }
        }
    }

    /// Replaces the file in one step.
    pub fn save(&self, path: &Path) -> Result<(), WriteError> {
        files::stream_atomically(path, &|out| self.write_to(out))
    }

    /// Quicker, for a file that nobody reads before it is whole.
    pub fn create(&self, path: &Path) -> Result<(), WriteError> {
        File::create(path)
            .and_then(|mut file| self.write_to(&mut file))
            .map_err(WriteError::at(path))
    }

    pub fn to_bytes(&self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.write_to(&mut bytes)?;
        Ok(bytes)
    }
}

/// Of their contents, one after the other.
pub fn digest_of(files: &[CaseFile]) -> io::Result<Digest> {
    Digest::of_stream(|out| files.iter().try_for_each(|file| file.write_to(out)))
}
