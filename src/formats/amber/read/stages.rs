//! The statements of a pipeline that are about its shaders.

use ash::vk;

use super::declared::Declared;
use super::draft_pipeline::{DraftPipeline, Kind};
use super::shaders::{DraftShader, Variant, is_optimization};
use super::tokens::{Result, Tokens};
use crate::case::{ShaderGroup, Stage, SubgroupSize};
use crate::formats::amber::elements::unconverted;
use crate::formats::amber::words::{SCALARS, STAGES, SWITCHES};

type Shaders<'a> = Declared<DraftShader<'a>>;

impl DraftPipeline {
    pub fn attach(&mut self, tokens: &mut Tokens<'_>, shaders: &Shaders<'_>) -> Result<()> {
        let shader = shaders.known_name(tokens)?;
        let kind =
            if tokens.take("TYPE") { tokens.one_of(&STAGES)? } else { shaders[shader].stage };
        let place = self.add_stage(tokens, shader, kind)?;
        if tokens.take("ENTRY_POINT") {
            self.stages[place].1.entry_point = tokens.word("the entry point's name")?.into();
        }

        while tokens.take("SPECIALIZE") {
            let id = tokens.integer("the constant's id")?;
            tokens.expect("AS")?;
            let scalar = tokens.one_of(&SCALARS)?;
            if scalar.bits() != 32 {
                return Err(tokens.error("a specialisation value is an int32, uint32 or float"));
            }

            let value = tokens.number("the constant's value")?;
            let value = if scalar.is_float() { value } else { unconverted(value, false) };
            self.stages[place].1.specialization.insert(id, scalar.encode(value));
        }
        tokens.end_statement()
    }

    /// Outside ray tracing, it takes over the stage of its kind, with the settings there.
    fn add_stage(
        &mut self,
        tokens: &Tokens<'_>,
        shader: u32,
        kind: vk::ShaderStageFlags,
    ) -> Result<usize> {
        let fitting = match kind {
            _ if kind.is_empty() => return Err(tokens.error("a multi shader needs a TYPE")),
            vk::ShaderStageFlags::COMPUTE => Kind::Compute,
            _ if vk::ShaderStageFlags::ALL_GRAPHICS.contains(kind) => Kind::Graphics,
            _ => Kind::RayTracing,
        };
        if fitting != self.kind {
            let word = STAGES.word(kind).unwrap_or_default();
            return Err(tokens.error(format!("this kind of pipeline has no {word} shader")));
        }

        let taken = self.stages.iter().position(|(_, stage)| stage.kind == kind);
        if let Some(place) = taken.filter(|_| self.kind != Kind::RayTracing) {
            self.stages[place].0.shader = shader;
            return Ok(place);
        }

        let stage = Stage { kind, entry_point: "main".into(), ..Stage::default() };
        self.stages.push((Variant { shader, optimizations: Vec::new() }, stage));
        Ok(self.stages.len() - 1)
    }

    fn place_of(&self, shader: u32) -> Option<usize> {
        self.stages.iter().position(|(variant, _)| variant.shader == shader)
    }

    fn attached(&self, tokens: &mut Tokens<'_>, shaders: &Shaders<'_>) -> Result<usize> {
        let shader = shaders.known_name(tokens)?;
        let name = shaders[shader].name;
        self.place_of(shader).ok_or_else(|| tokens.error(format!("'{name}' is not attached")))
    }

    pub fn optimization(&mut self, tokens: &mut Tokens<'_>, shaders: &Shaders<'_>) -> Result<()> {
        let opening = tokens.line();
        let place = self.attached(tokens, shaders)?;

        let mut flags = Vec::new();
        while let Some(flag) = tokens.word_in_block(opening)? {
            if !is_optimization(flag) {
                return Err(tokens.unknown("a pass of spirv-opt", flag));
            }
            flags.push(flag.into());
        }
        self.stages[place].0.optimizations = flags;
        Ok(())
    }

    pub fn subgroup(&mut self, tokens: &mut Tokens<'_>, shaders: &Shaders<'_>) -> Result<()> {
        use vk::PipelineShaderStageCreateFlags as Flags;

        let opening = tokens.line();
        let place = self.attached(tokens, shaders)?;
        let stage = &mut self.stages[place].1;

        while let Some(word) = tokens.word_in_block(opening)? {
            let flag = match word {
                "FULLY_POPULATED" => Flags::REQUIRE_FULL_SUBGROUPS,
                "VARYING_SIZE" => Flags::ALLOW_VARYING_SUBGROUP_SIZE,
                "REQUIRED_SIZE" => {
                    stage.subgroup_size = Some(subgroup_size(tokens)?);
                    continue;
                }
                other => return Err(tokens.unknown("a setting of subgroups", other)),
            };
            stage.flags =
                if tokens.one_of(&SWITCHES)? { stage.flags | flag } else { stage.flags & !flag };
        }
        Ok(())
    }

    pub fn shader_group(&mut self, tokens: &mut Tokens<'_>, shaders: &Shaders<'_>) -> Result<()> {
        use vk::ShaderStageFlags as Stages;

        let name = tokens.word("a name for the group")?;
        if self.ray_tracing.groups.iter().any(|group| group.name == name) {
            return Err(tokens.error(format!("another group is named '{name}'")));
        }

        let general = Stages::RAYGEN_KHR | Stages::MISS_KHR | Stages::CALLABLE_KHR;
        let (mut stages, mut kinds) = (Vec::new(), Stages::empty());
        while !tokens.at_line_end() {
            let shader = shaders.known_name(tokens)?;
            let place = match self.place_of(shader) {
                Some(place) => place,
                None => self.add_stage(tokens, shader, shaders[shader].stage)?,
            };

            let kind = self.stages[place].1.kind;
            if kinds.intersects(kind) || !stages.is_empty() && (kinds | kind).intersects(general) {
                return Err(tokens
                    .error("a group has one general shader, or hit shaders of different types"));
            }
            kinds |= kind;
            stages.push(place);
        }

        self.ray_tracing.groups.push(ShaderGroup { name: name.into(), stages });
        Ok(())
    }
}

fn subgroup_size(tokens: &mut Tokens<'_>) -> Result<SubgroupSize> {
    if tokens.take("MIN") {
        return Ok(SubgroupSize::Smallest);
    } else if tokens.take("MAX") {
        return Ok(SubgroupSize::Largest);
    }

    match tokens.positive("the subgroup size")? {
        size @ ..=128 if size.is_power_of_two() => Ok(SubgroupSize::Exactly(size)),
        size => Err(tokens.error(format!("the subgroup size {size} is no power of two up to 128"))),
    }
}
