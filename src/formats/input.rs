//! A case to reduce, and the files that it came in.

use std::collections::BTreeMap;
use std::sync::Arc;

use reducer_passes::anonymise::Remnant;
use reducer_passes::ir::Module;

use super::assembly::{Ids, disassemble};
use super::case_file::{CaseFile, Contents, digest_of};
use super::format::Format;
use super::fossilize::Archive;
use super::splice::SplicedScript;
use super::write::{self, Style};
use crate::case::given::GivenData;
use crate::case::passes::remnants;
use crate::case::{Case, ShaderId};
use crate::digest::Digest;
use crate::error::AnyError;
use crate::reference;
use crate::search::Settings;

#[derive(Clone)]
pub struct Input {
    pub case: Arc<Case>,
    pub format: Format,
    /// What had to be assumed or left out to read the files.
    pub warnings: Vec<String>,
    /// A file spelled its binary out in text.
    pub was_numbers: bool,
    pub(super) source: Source,
}

#[derive(Clone)]
pub(super) enum Source {
    /// The text of each module that came as assembly. A test gets that until the module changes.
    Modules(BTreeMap<ShaderId, Vec<u8>>),
    /// With the one shader to reduce, if the user has picked one.
    Script {
        text: Arc<str>,
        only: Option<ShaderId>,
    },
    /// The case has just the script's assembly shaders, which are put back into its text.
    Spliced(Arc<SplicedScript>),
    Archive(Arc<Archive>),
}

/// The files, or why the format cannot hold the case.
pub type Encoded = Result<Vec<CaseFile>, String>;

impl Input {
    pub(super) fn new(case: Case, format: Format, source: Source) -> Self {
        Self { case: case.into(), format, warnings: Vec::new(), was_numbers: false, source }
    }

    pub fn binary(module: Module) -> Self {
        Self::new(Case::of_module(module), Format::Binary, Source::Modules(BTreeMap::new()))
    }

    /// The same files, with another case in them.
    pub fn with_case(&self, case: Arc<Case>) -> Self {
        let source = match &self.source {
            Source::Modules(_) => Source::Modules(BTreeMap::new()),
            other => other.clone(),
        };
        Self { case, source, warnings: Vec::new(), ..*self }
    }

    /// The case in files that have nothing of the user's own text: no comment, and no name of an id.
    /// Of a spliced script, only the comments go.
    pub fn written_anew(&self, case: &Arc<Case>) -> Result<Self, AnyError> {
        Ok(match &self.source {
            Source::Spliced(script) => Self::splicing(&script.without_comments(case)??, None)?,
            Source::Script { .. } => {
                Self { source: Source::Modules(BTreeMap::new()), ..self.with_case(case.clone()) }
            }
            _ => self.with_case(case.clone()),
        })
    }

    /// What a person could recognise in the files of this case, a line for each kind.
    pub fn remnants(&self, case: &Case, format: Format) -> Vec<String> {
        let mut all = Vec::from_iter(remnants(case));
        if let Source::Spliced(script) = &self.source
            && !format.is_module()
        {
            all.extend(
                script
                    .own_words()
                    .into_iter()
                    .map(|word| Remnant { kind: "the script's own words", text: word.into() }),
            );
        }

        let line = |alike: &[Remnant]| {
            let texts: Vec<_> = alike.iter().map(|remnant| remnant.text.as_str()).collect();
            format!("{}: {}", alike[0].kind, texts.join(", "))
        };
        all.chunk_by(|one, other| one.kind == other.kind).map(line).collect()
    }

    pub fn with_data(&self, data: GivenData, subgroup_size: Option<u32>) -> Self {
        Self {
            case: Arc::new(Case { data, subgroup_size, ..Case::clone(&self.case) }),
            ..self.clone()
        }
    }

    /// For a script whose expectations are of no use, since its code is going to change.
    pub fn without_expectations(&self) -> Self {
        Self { case: reference::without_expectations(&self.case).into(), ..self.clone() }
    }

    pub fn archive(&self) -> Option<&Archive> {
        match &self.source {
            Source::Archive(archive) => Some(archive),
            _ => None,
        }
    }

    /// Of an archive, just these pipelines.
    pub fn with_pipelines(&self, places: Vec<u32>) -> Self {
        let unread_pipelines = Arc::new(places);
        self.with_case(Arc::new(Case { unread_pipelines, ..Case::clone(&self.case) }))
    }

    /// The case with its pipelines read, if it has any that are not.
    pub fn opened(&self, case: &Case) -> Option<Result<Self, AnyError>> {
        let archive = self.archive().filter(|_| !case.unread_pipelines.is_empty())?;
        Some(archive.read(&case.unread_pipelines).map(|case| self.with_case(case.into())))
    }

    /// A script with only its assembly shaders open to change, if it has any.
    pub fn spliced(&self) -> Option<Self> {
        let Source::Script { text, only } = &self.source else { return None };
        let only = only.map(|id| self.case.shaders[&id].name.as_str());
        Self::splicing(text, only).ok().filter(|_| self.format == Format::Amber)
    }

    pub(super) fn splicing(text: &str, only: Option<&str>) -> Result<Self, AnyError> {
        let (script, case) = SplicedScript::new(text, only)?;
        let mut input = Self::new(case, Format::Amber, Source::Spliced(script.into()));
        let lacks_files =
            "the files that the script names are not copied beside candidates or the result";
        input.warnings.extend(names_files(text).then(|| lacks_files.into()));
        Ok(input)
    }

    pub fn is_spliced(&self) -> bool {
        matches!(self.source, Source::Spliced(_))
    }

    /// The user's own text, where that can stand for the unchanged case.
    pub fn self_contained_script(&self) -> Option<&str> {
        match &self.source {
            Source::Script { text, .. } => Some(&**text).filter(|text| !names_files(text)),
            _ => None,
        }
    }

    /// The settings, with what these files need kept.
    pub fn restrict(&self, mut settings: Settings) -> Settings {
        if let Source::Script { only, .. } = self.source {
            settings.only_shader = only;
        }
        if self.is_spliced() || settings.only_shader.is_some() {
            // The rest of the script binds the shader's resources.
            settings.policy.keep_interface = true;
            settings.case_passes.retain(|pass| pass.anonymises);
        }
        settings.keeps_linking &= !self.is_spliced();
        // In assembly the version is a comment, and the test assembles for a version of its own.
        settings.policy.keep_version |= self.format.is_text();
        settings
    }

    /// Of the files as the test gets them first.
    pub fn digest(&self) -> Result<Digest, AnyError> {
        Ok(match &self.source {
            Source::Script { text, .. } if !names_files(text) => Digest::of(text.as_bytes()),
            _ => digest_of(&self.encode(&self.case, self.format, Style::default())??)?,
        })
    }

    /// The files of a case that was made from this one.
    pub fn encode(
        &self,
        case: &Case,
        format: Format,
        style: Style<'_>,
    ) -> Result<Encoded, AnyError> {
        let whole = |bytes: Vec<u8>| vec![CaseFile::whole(bytes)];
        let text = match (&self.source, format) {
            (Source::Archive(archive), _) if !case.unread_pipelines.is_empty() => {
                let contents = Contents::Pipelines(archive.clone(), case.unread_pipelines.clone());
                let files = vec![CaseFile { shader: None, contents }];
                let is_archive = format == Format::Fossilize;
                return Ok(is_archive
                    .then_some(files)
                    .ok_or("its pipelines could not be read".into()));
            }
            (_, Format::Binary | Format::Assembly) => return self.encode_modules(case, format),
            (Source::Spliced(script), Format::Amber) => script.with(case)?,
            (Source::Spliced(_), _) => Err("only the script's shaders were read".into()),
            (_, Format::Fossilize) => return Ok(write::archive(case, style).map(whole)),
            _ => write::script(case, format, style)?,
        };
        Ok(text.map(|text| whole(text.into())))
    }

    fn encode_modules(&self, case: &Case, format: Format) -> Result<Encoded, AnyError> {
        let mut files = Vec::new();
        for (&id, shader) in &case.shaders {
            let bytes = match (format, self.text_of(id, &shader.module)) {
                (Format::Binary, _) => shader.module.to_bytes(),
                (_, Some(text)) => text.to_vec(),
                (_, None) => match disassemble(&shader.module.to_bytes(), Ids::Numeric)? {
                    Ok(text) => text.into(),
                    Err(reason) => return Ok(Err(reason)),
                },
            };
            files.push(CaseFile { shader: Some(id), contents: Contents::Bytes(bytes) });
        }
        Ok(Ok(files))
    }

    fn text_of(&self, id: ShaderId, module: &Arc<Module>) -> Option<&[u8]> {
        let Source::Modules(texts) = &self.source else { return None };
        let is_unchanged = Arc::ptr_eq(module, &self.case.shaders.get(&id)?.module);
        texts.get(&id).filter(|_| is_unchanged).map(Vec::as_slice)
    }
}

/// Errs towards yes.
pub(super) fn names_files(script: &str) -> bool {
    script.split_whitespace().any(|word| word == "FILE")
}
