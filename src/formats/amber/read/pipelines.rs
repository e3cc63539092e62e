//! `PIPELINE` and `DERIVE_PIPELINE`.

use std::collections::BTreeSet;

use ash::vk;

use super::bindings::Resources;
use super::declared::Declared;
use super::draft_pipeline::{DraftPipeline, Kind};
use super::scenes::flags;
use super::shaders::DraftShader;
use super::tokens::{Result, Tokens};
use crate::case::PipelineId;
use crate::formats::amber::words::{PIPELINE_FLAGS, POLYGON_MODES};

pub struct PipelineReader<'a, 'text> {
    pub pipelines: &'a mut Declared<DraftPipeline>,
    pub shaders: &'a Declared<DraftShader<'text>>,
    pub resources: Resources<'a>,
}

impl PipelineReader<'_, '_> {
    pub fn declare(&mut self, tokens: &mut Tokens<'_>) -> Result<()> {
        let kind = match tokens.word("compute, graphics or raytracing")? {
            "compute" => Kind::Compute,
            "graphics" => Kind::Graphics,
            "raytracing" => Kind::RayTracing,
            other => return Err(tokens.unknown("compute, graphics or raytracing", other)),
        };
        let name = self.pipelines.new_name(tokens)?;
        self.body(tokens, name, DraftPipeline::new(kind))
    }

    pub fn derive(&mut self, tokens: &mut Tokens<'_>) -> Result<()> {
        let name = self.pipelines.new_name(tokens)?;
        tokens.expect("FROM")?;
        let parent = self.pipelines.known_name(tokens)?;
        self.body(tokens, name, self.pipelines[parent].derived())
    }

    fn body(
        &mut self,
        tokens: &mut Tokens<'_>,
        name: &str,
        mut draft: DraftPipeline,
    ) -> Result<()> {
        draft.line = tokens.line();
        draft.pipeline.name = name.into();
        tokens.end_statement()?;

        while let Some(keyword) = tokens.word_in_block(draft.line)? {
            self.statement(tokens, keyword, &mut draft)?;
        }

        draft.resize_attachments(self.resources.buffers);
        self.pipelines.add(name, draft);
        tokens.end_statement()
    }

    fn statement(
        &mut self,
        tokens: &mut Tokens<'_>,
        keyword: &str,
        draft: &mut DraftPipeline,
    ) -> Result<()> {
        let state = &mut draft.graphics;
        match keyword {
            "ATTACH" => draft.attach(tokens, self.shaders)?,
            "SHADER_OPTIMIZATION" => draft.optimization(tokens, self.shaders)?,
            "SUBGROUP" => draft.subgroup(tokens, self.shaders)?,
            "BIND" => draft.bind(tokens, &mut self.resources)?,
            "VERTEX_DATA" => draft.vertex_data(tokens, self.resources.buffers)?,
            "INDEX_DATA" => draft.index_data(tokens, self.resources.buffers)?,
            "FRAMEBUFFER_SIZE" => {
                state.target.size = [tokens.positive("the width")?, tokens.positive("the height")?];
            }
            "POLYGON_MODE" => state.rasterization.polygon_mode = tokens.one_of(&POLYGON_MODES)?,
            "PATCH_CONTROL_POINTS" => {
                state.assembly.patch_control_points = tokens.positive("the number of points")?;
            }
            "VIEWPORT" => draft.viewport(tokens)?,
            "DEPTH" => draft.depth(tokens)?,
            "STENCIL" => draft.stencil(tokens)?,
            "BLEND" => draft.blend(tokens)?,
            "SET" | "COMPILE_OPTIONS" => return Err(tokens.unsupported("a setting for OpenCL C")),
            _ if draft.kind == Kind::RayTracing => self.ray_tracing(tokens, keyword, draft)?,
            other => {
                return Err(tokens.unknown("a statement of this kind of pipeline, or END", other));
            }
        }
        Ok(())
    }

    fn ray_tracing(
        &self,
        tokens: &mut Tokens<'_>,
        keyword: &str,
        draft: &mut DraftPipeline,
    ) -> Result<()> {
        let state = &mut draft.ray_tracing;
        match keyword {
            "SHADER_GROUP" => draft.shader_group(tokens, self.shaders)?,
            "SHADER_BINDING_TABLE" => self.binding_table(tokens, draft)?,
            "MAX_RAY_RECURSION_DEPTH" => state.max_recursion_depth = tokens.integer("the depth")?,
            "MAX_RAY_PAYLOAD_SIZE" => {
                state.library_interface.get_or_insert_default()[0] = tokens.integer("the size")?;
            }
            "MAX_RAY_HIT_ATTRIBUTE_SIZE" => {
                state.library_interface.get_or_insert_default()[1] = tokens.integer("the size")?;
            }
            "FLAGS" => {
                draft.pipeline.flags |=
                    flags(tokens, &PIPELINE_FLAGS, vk::PipelineCreateFlags::from_raw)?;
                if draft.pipeline.flags.contains(vk::PipelineCreateFlags::LIBRARY_KHR) {
                    state.library_interface.get_or_insert_default();
                }
            }
            "USE_LIBRARY" => {
                state.library_interface.get_or_insert_default();
                while !tokens.at_line_end() {
                    draft.pipeline.libraries.push(PipelineId(self.pipelines.known_name(tokens)?));
                }
            }
            other => return Err(tokens.unknown("a statement of a pipeline, or END", other)),
        }
        Ok(())
    }

    fn binding_table(&self, tokens: &mut Tokens<'_>, draft: &mut DraftPipeline) -> Result<()> {
        let opening = tokens.line();
        let name = tokens.word("a name for the table")?;
        if draft.ray_tracing.binding_tables.contains_key(name) {
            return Err(tokens.error(format!("another table is named '{name}'")));
        }

        let mut groups = Vec::new();
        while let Some(group) = tokens.word_in_block(opening)? {
            if !self.reaches_group(draft, group) {
                return Err(tokens.error(format!("no shader group is named '{group}'")));
            }
            groups.push(group.into());
        }
        draft.ray_tracing.binding_tables.insert(name.into(), groups);
        Ok(())
    }

    fn reaches_group(&self, draft: &DraftPipeline, name: &str) -> bool {
        let mut seen = BTreeSet::new();
        let mut waiting = vec![draft];
        while let Some(next) = waiting.pop() {
            if next.ray_tracing.groups.iter().any(|group| group.name == name) {
                return true;
            }
            let unseen = next.pipeline.libraries.iter().filter(|&library| seen.insert(library));
            waiting.extend(unseen.map(|library| &self.pipelines[library.0]));
        }
        false
    }
}
