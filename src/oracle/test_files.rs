//! A case, as the files in which a command gets it.

use std::io;

use crate::case::Case;
use crate::digest::Digest;
use crate::error::AnyError;
use crate::formats::script::Spelling;
use crate::formats::{CaseFile, Contents, Format, Input, Style, digest_of};

#[derive(Clone)]
pub struct TestFiles<'a> {
    pub case: &'a Case,
    pub files: Vec<CaseFile>,
    pub format: Format,
    /// The user gave several modules, whose names may tell a test their stages.
    keeps_names: bool,
}

impl<'a> TestFiles<'a> {
    /// The inner error says why the format cannot hold the case.
    pub fn new(
        input: &Input,
        case: &'a Case,
        format: Format,
        spelling: Spelling,
    ) -> Result<Result<Self, String>, AnyError> {
        let files = input.encode(case, format, Style { spelling, ..Style::default() })?;
        let keeps_names = input.case.shaders.len() > 1;
        Ok(files.map(|files| Self { case, files, format, keeps_names }))
    }

    pub fn of_input(input: &'a Input) -> Result<Self, AnyError> {
        let files = Self::new(input, &input.case, input.format, Spelling::Assembly)?;
        Ok(files.map_err(|reason| format!("the input cannot be written back: {reason}"))?)
    }

    /// Each of the case's modules.
    pub fn binaries(case: &'a Case) -> Self {
        let files = case.shaders.iter().map(|(&id, shader)| CaseFile {
            shader: Some(id),
            contents: Contents::Bytes(shader.module.to_bytes()),
        });
        Self {
            case,
            files: files.collect(),
            format: Format::Binary,
            keeps_names: case.shaders.len() > 1,
        }
    }

    /// Files as long as these that hold nothing.
    pub fn blanked(&self) -> io::Result<Self> {
        let mut blank = self.clone();
        for file in &mut blank.files {
            file.contents = Contents::Bytes(self.format.blanked(&file.to_bytes()?));
        }
        Ok(blank)
    }

    pub fn digest(&self) -> io::Result<Digest> {
        digest_of(&self.files)
    }

    pub fn own_name(&self, file: &CaseFile) -> Option<&'a str> {
        let shader = self.case.shaders.get(&file.shader?)?;
        self.keeps_names.then_some(&shader.name)
    }
}
