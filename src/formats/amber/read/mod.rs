//! An AmberScript to the case that it describes. What Amber leaves unsaid, the case says.

mod bindings;
mod buffers;
mod commands;
mod declared;
mod draft_buffer;
mod draft_pipeline;
mod expectations;
mod graphics;
mod pipelines;
mod requirements;
mod runs;
mod samplers;
mod scenes;
mod shaders;
mod stages;
mod structs;
mod tokens;

use std::collections::BTreeMap;
use std::sync::Arc;

use bindings::Resources;
use buffers::Buffers;
use commands::CommandReader;
use declared::Declared;
use draft_buffer::DraftBuffer;
use draft_pipeline::{DraftPipeline, Kind};
use pipelines::PipelineReader;
use scenes::Scenes;
use shaders::Shaders;
use tokens::{Result, Token, Tokens};

use super::dialect::{ClearValues, DEFAULT_COLOR_FORMAT, DEFAULT_FRAMEBUFFER, FENCE_TIMEOUT};
use super::elements::format_of;
use crate::case::data::Layout;
use crate::case::{
    Attachment, BufferId, Case, CommandId, Element, Origin, PipelineId, Sampler, SamplerId,
    ShaderId,
};
use crate::formats::script::{ScriptError, ScriptOptions};

struct Script<'a> {
    /// Its commands, requirements and extras.
    case: Case,
    shaders: Shaders<'a>,
    buffers: Buffers<'a>,
    samplers: Declared<Sampler>,
    scenes: Scenes,
    pipelines: Declared<DraftPipeline>,
    clear_values: BTreeMap<PipelineId, ClearValues>,
}

pub fn read(text: &str, options: ScriptOptions<'_>) -> Result<Case> {
    let mut script = Script {
        case: Case { origin: Origin::Script, ..Case::default() },
        shaders: Shaders::new(options),
        buffers: Buffers::new(options),
        samplers: Declared::new("sampler"),
        scenes: Scenes::new(),
        pipelines: Declared::new("pipeline"),
        clear_values: BTreeMap::new(),
    };

    let mut tokens = Tokens::new(text);
    loop {
        match tokens.next_across_lines() {
            Token::Word(keyword) => script.statement(&mut tokens, keyword)?,
            Token::Note => {
                _ = script.case.requirements.insert(requirements::read_note(&mut tokens)?)
            }
            Token::End => return script.finish(),
            other => return Err(tokens.unexpected("a command", other)),
        }
    }
}

impl<'a> Script<'a> {
    fn statement(&mut self, tokens: &mut Tokens<'a>, keyword: &str) -> Result<()> {
        match keyword {
            "SHADER" => self.shaders.declare_shader(tokens),
            "VIRTUAL_FILE" => self.shaders.declare_virtual_file(tokens),
            "STRUCT" => structs::declare(tokens, &mut self.buffers.structs),
            "BUFFER" => self.buffers.declare_buffer(tokens),
            "IMAGE" => self.buffers.declare_image(tokens),
            "SAMPLER" => samplers::declare(tokens, &mut self.samplers),
            "ACCELERATION_STRUCTURE" => self.scenes.declare(tokens),
            "PIPELINE" => self.pipeline_reader().declare(tokens),
            "DERIVE_PIPELINE" => self.pipeline_reader().derive(tokens),
            "DEVICE_FEATURE" | "DEVICE_PROPERTY" | "DEVICE_EXTENSION" | "INSTANCE_EXTENSION" => {
                self.case.requirements.insert(requirements::read(tokens, keyword)?);
                Ok(())
            }
            "SET" => self.engine_data(tokens),
            _ => self.command(tokens, keyword),
        }
    }

    fn pipeline_reader(&mut self) -> PipelineReader<'_, 'a> {
        let Self { pipelines, shaders, buffers, samplers, scenes, .. } = self;
        let resources = Resources { buffers: &mut buffers.drafts, samplers, scenes };
        PipelineReader { pipelines, shaders: &shaders.drafts, resources }
    }

    fn engine_data(&mut self, tokens: &mut Tokens<'_>) -> Result<()> {
        tokens.expect("ENGINE_DATA")?;
        tokens.expect(FENCE_TIMEOUT)?;
        let milliseconds: u32 = tokens.integer("the timeout")?;
        self.case.extras.insert(FENCE_TIMEOUT.into(), milliseconds.to_string().into());
        tokens.end_statement()
    }

    fn command(&mut self, tokens: &mut Tokens<'_>, keyword: &str) -> Result<()> {
        let Self { case, pipelines, buffers, clear_values, .. } = self;
        let mut reader = CommandReader { pipelines, buffers: &mut buffers.drafts, clear_values };
        for command in reader.read(tokens, keyword)? {
            case.commands.insert(CommandId(case.commands.len() as u32), Arc::new(command));
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Case> {
        for draft in self.pipelines.iter_mut() {
            attach_default_framebuffer(draft, &mut self.buffers.drafts)?;
        }
        self.buffers.check_total_size()?;

        let buffers = self.buffers.drafts;
        let mut shader_ids = BTreeMap::new();
        for draft in self.pipelines.iter_mut() {
            draft.check(&buffers)?;
            shader_ids
                .extend(draft.stages.iter().map(|(variant, _)| (variant.clone(), ShaderId(0))));
        }

        let mut case = self.case;
        case.shaders = self.shaders.compile(&mut shader_ids)?;
        case.acceleration_structures = self.scenes.structures;
        for (id, draft) in self.pipelines.into_items() {
            case.pipelines.insert(PipelineId(id), Arc::new(draft.finish(&shader_ids, &buffers)));
        }
        for (id, draft) in buffers.into_items() {
            case.buffers.insert(BufferId(id), Arc::new(draft.finish()));
        }
        for (id, sampler) in self.samplers.into_items() {
            case.samplers.insert(SamplerId(id), Arc::new(sampler));
        }
        Ok(case)
    }
}

fn attach_default_framebuffer(
    draft: &mut DraftPipeline,
    buffers: &mut Declared<DraftBuffer>,
) -> Result<()> {
    if draft.kind != Kind::Graphics || !draft.graphics.target.colors.is_empty() {
        return Ok(());
    }

    let place = buffers.place_of(DEFAULT_FRAMEBUFFER).unwrap_or_else(|| {
        let element = Element::Texel(DEFAULT_COLOR_FORMAT);
        let layout = Layout::of(element).expect("the default format is a plain one");
        let buffer = DraftBuffer::new(DEFAULT_FRAMEBUFFER, draft.line, element, layout);
        buffers.add(DEFAULT_FRAMEBUFFER, DraftBuffer { follows_framebuffer: true, ..buffer })
    });
    let format = format_of(buffers[place].element).ok_or_else(|| ScriptError::Malformed {
        line: buffers[place].line,
        cause: format!("the type of '{DEFAULT_FRAMEBUFFER}' is no format"),
    })?;

    draft.add_color(0, Attachment { format, buffer: Some(BufferId(place)), mip_level: 0 });
    draft.resize_attachments(buffers);
    Ok(())
}
