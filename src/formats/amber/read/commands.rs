//! The statements that do something, and `REPEAT`.

use std::collections::BTreeMap;

use super::declared::Declared;
use super::draft_buffer::DraftBuffer;
use super::draft_pipeline::{DraftPipeline, Kind};
use super::tokens::{Result, Token, Tokens};
use super::{expectations, runs};
use crate::case::{Action, BufferId, Command, Float, PipelineId, Work};
use crate::formats::amber::dialect::{ClearValues, channel};

pub struct CommandReader<'a> {
    pub pipelines: &'a mut Declared<DraftPipeline>,
    pub buffers: &'a mut Declared<DraftBuffer>,
    pub clear_values: &'a mut BTreeMap<PipelineId, ClearValues>,
}

impl CommandReader<'_> {
    pub fn read(&mut self, tokens: &mut Tokens<'_>, keyword: &str) -> Result<Vec<Command>> {
        match keyword {
            "REPEAT" => self.repeat(tokens),
            _ => self.single(tokens, keyword),
        }
    }

    fn repeat(&mut self, tokens: &mut Tokens<'_>) -> Result<Vec<Command>> {
        let line = tokens.line();
        let count = tokens.positive("the count")?;

        // From the second round on, a CLEAR has the values that the end of the first left.
        let mut first_round = self.block(&mut tokens.clone())?;
        let body = self.block(tokens)?;

        let repeated = |count, body| Command { action: Action::Repeat { count, body }, line };
        if first_round == body {
            return Ok(vec![repeated(count, body)]);
        }
        first_round.extend((count > 1).then(|| repeated(count - 1, body)));
        Ok(first_round)
    }

    fn block(&mut self, tokens: &mut Tokens<'_>) -> Result<Vec<Command>> {
        let opening = tokens.line();
        let mut commands = Vec::new();
        while let Some(keyword) = tokens.word_in_block(opening)? {
            commands.extend(self.single(tokens, keyword)?);
        }
        Ok(commands)
    }

    fn single(&mut self, tokens: &mut Tokens<'_>, keyword: &str) -> Result<Vec<Command>> {
        let line = tokens.line();
        let actions = match keyword {
            "RUN" => self.run(tokens)?.into_iter().collect(),
            "COPY" => vec![self.copy(tokens)?],
            "CLEAR" | "CLEAR_COLOR" | "CLEAR_DEPTH" | "CLEAR_STENCIL" => {
                self.clear(tokens, keyword)?.into_iter().collect()
            }
            "EXPECT" => {
                expectations::read(tokens, self.buffers)?.into_iter().map(Action::Expect).collect()
            }
            other => return Err(tokens.unknown("a command", other)),
        };

        tokens.end_statement()?;
        Ok(actions.into_iter().map(|action| Command { action, line }).collect())
    }

    /// `None` for a run that is there only because Amber builds no pipeline without one.
    fn run(&mut self, tokens: &mut Tokens<'_>) -> Result<Option<Action>> {
        tokens.take("TIMED_EXECUTION");
        let pipeline = PipelineId(self.pipelines.known_name(tokens)?);
        let draft = &mut self.pipelines[pipeline.0];
        let work = runs::work(tokens, draft, self.buffers)?;

        // The pipeline is still built for this topology once a reduction has dropped the draw.
        if let Work::Draw { topology, .. } = work
            && !std::mem::replace(&mut draft.is_drawn, true)
        {
            draft.graphics.assembly.topology = topology;
        }

        if tokens.peek() != Token::Note {
            return Ok(Some(Action::Run { pipeline, work }));
        }
        tokens.next();
        tokens.expect("BUILD_ONLY").map(|()| None)
    }

    fn copy(&mut self, tokens: &mut Tokens<'_>) -> Result<Action> {
        let from = BufferId(self.buffers.known_name(tokens)?);
        tokens.expect("TO")?;
        let to = BufferId(self.buffers.known_name(tokens)?);
        if from == to {
            return Err(tokens.error("a buffer cannot be copied to itself"));
        }

        let source = &mut self.buffers[from.0];
        source.follows_framebuffer = false;
        let (byte_count, shape) = (source.byte_count, source.shape);

        let destination = &mut self.buffers[to.0];
        destination.follows_framebuffer = false;
        destination.byte_count = byte_count;
        destination.shape = shape;
        Ok(Action::Copy { from, to })
    }

    /// `None` for a statement that only sets a value.
    fn clear(&mut self, tokens: &mut Tokens<'_>, keyword: &str) -> Result<Option<Action>> {
        let pipeline = PipelineId(self.pipelines.known_name(tokens)?);
        if self.pipelines[pipeline.0].kind != Kind::Graphics {
            return Err(tokens.error(format!("{keyword} needs a graphics pipeline")));
        }

        let values = self.clear_values.entry(pipeline).or_default();
        match keyword {
            "CLEAR_COLOR" => {
                let levels = tokens.integers("a channel of 0 to 255")?;
                values.color = levels.map(|level| Float(channel(level)));
            }
            "CLEAR_DEPTH" => values.depth = tokens.float("a depth")?,
            "CLEAR_STENCIL" => values.stencil = tokens.integer::<u8>("a stencil value")?.into(),
            _ => {
                let ClearValues { color, depth, stencil } = *values;
                return Ok(Some(Action::Clear { pipeline, color, depth, stencil }));
            }
        }
        Ok(None)
    }
}
