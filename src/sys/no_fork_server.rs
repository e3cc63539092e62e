//! Windows has no `fork`, and macOS's libraries do not survive one.

use std::convert::Infallible;
use std::io;
use std::path::PathBuf;
use std::process::Command;

use super::process::{Finished, Supervision};
use crate::error::AnyError;

pub const IS_AVAILABLE: bool = false;

#[derive(Debug)]
pub struct ForkServer(Infallible);

impl ForkServer {
    pub fn start(_: Command, _: PathBuf) -> Result<Self, AnyError> {
        Err(io::Error::from(io::ErrorKind::Unsupported).into())
    }

    pub fn is_sound(&self) -> bool {
        match self.0 {}
    }

    pub fn run(&mut self, _: &[u8], _: Supervision<'_>) -> Result<Option<Finished>, AnyError> {
        match self.0 {}
    }
}

pub fn serve(_prepare: impl Fn()) -> io::Result<Vec<u8>> {
    Err(io::ErrorKind::Unsupported.into())
}
