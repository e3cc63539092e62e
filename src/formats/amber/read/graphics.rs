//! The statements of a pipeline that set its fixed-function state.

use super::draft_pipeline::DraftPipeline;
use super::tokens::{Result, Tokens};
use crate::case::{Float, StencilFace};
use crate::formats::amber::dialect::DEFAULT_BLEND;
use crate::formats::amber::words::{BLEND_FACTORS, BLEND_OPS, COMPARE_OPS, STENCIL_OPS, SWITCHES};

impl DraftPipeline {
    pub fn viewport(&mut self, tokens: &mut Tokens<'_>) -> Result<()> {
        let (x, y) = (tokens.float("the viewport's x")?, tokens.float("the viewport's y")?);
        tokens.expect("SIZE")?;
        let (width, height) = (tokens.float("a width")?, tokens.float("a height")?);

        let (mut near, mut far) = (Float(0.0), Float(1.0));
        while !tokens.at_line_end() {
            match tokens.word("MIN_DEPTH or MAX_DEPTH")? {
                "MIN_DEPTH" => near = tokens.float("a depth")?,
                "MAX_DEPTH" => far = tokens.float("a depth")?,
                other => return Err(tokens.unknown("MIN_DEPTH or MAX_DEPTH", other)),
            }
        }
        self.graphics.viewport.viewports = vec![[x, y, width, height, near, far]];
        Ok(())
    }

    pub fn depth(&mut self, tokens: &mut Tokens<'_>) -> Result<()> {
        let opening = tokens.line();
        while let Some(word) = tokens.word_in_block(opening)? {
            match word {
                "TEST" => self.tests_depth = tokens.one_of(&SWITCHES)?,
                "WRITE" => self.graphics.depth.writes = tokens.one_of(&SWITCHES)?,
                "CLAMP" => self.graphics.rasterization.clamps_depth = tokens.one_of(&SWITCHES)?,
                "COMPARE_OP" => self.depth_compare = tokens.one_of(&COMPARE_OPS)?,
                // Amber never switches the bounds test on.
                "BOUNDS" => _ = labelled(tokens, ["min", "max"])?,
                "BIAS" => {
                    let bias = labelled(tokens, ["constant", "clamp", "slope"])?;
                    self.graphics.rasterization.depth_bias = Some(bias);
                }
                other => return Err(tokens.unknown("a setting of depth", other)),
            }
        }
        Ok(())
    }

    pub fn stencil(&mut self, tokens: &mut Tokens<'_>) -> Result<()> {
        let opening = tokens.line();
        let faces = match tokens.word("front, back or front_and_back")? {
            "front" => 0..1,
            "back" => 1..2,
            "front_and_back" => 0..2,
            other => return Err(tokens.unknown("front, back or front_and_back", other)),
        };

        while let Some(word) = tokens.word_in_block(opening)? {
            if word == "TEST" {
                self.tests_stencil = tokens.one_of(&SWITCHES)?;
                continue;
            }

            let value = *tokens;
            for face in &mut self.stencil[faces.clone()] {
                *tokens = value;
                stencil_setting(tokens, word, face)?;
            }
        }
        Ok(())
    }

    pub fn blend(&mut self, tokens: &mut Tokens<'_>) -> Result<()> {
        let opening = tokens.line();
        let [color, alpha] = self.blend.get_or_insert([DEFAULT_BLEND; 2]);
        while let Some(word) = tokens.word_in_block(opening)? {
            match word {
                "SRC_COLOR_FACTOR" => color.source = tokens.one_of(&BLEND_FACTORS)?,
                "DST_COLOR_FACTOR" => color.destination = tokens.one_of(&BLEND_FACTORS)?,
                "COLOR_OP" => color.op = tokens.one_of(&BLEND_OPS)?,
                "SRC_ALPHA_FACTOR" => alpha.source = tokens.one_of(&BLEND_FACTORS)?,
                "DST_ALPHA_FACTOR" => alpha.destination = tokens.one_of(&BLEND_FACTORS)?,
                "ALPHA_OP" => alpha.op = tokens.one_of(&BLEND_OPS)?,
                other => return Err(tokens.unknown("a setting of blending", other)),
            }
        }
        Ok(())
    }
}

fn stencil_setting(tokens: &mut Tokens<'_>, setting: &str, face: &mut StencilFace) -> Result<()> {
    // A full mask is also written as -1.
    let bits = |tokens: &mut Tokens<'_>| tokens.integer::<i64>(setting).map(|bits| bits as u32);

    match setting {
        "FAIL_OP" => face.fail = tokens.one_of(&STENCIL_OPS)?,
        "PASS_OP" => face.pass = tokens.one_of(&STENCIL_OPS)?,
        "DEPTH_FAIL_OP" => face.depth_fail = tokens.one_of(&STENCIL_OPS)?,
        "COMPARE_OP" => face.compare = tokens.one_of(&COMPARE_OPS)?,
        "COMPARE_MASK" => face.compare_mask = bits(tokens)?,
        "WRITE_MASK" => face.write_mask = bits(tokens)?,
        "REFERENCE" => face.reference = bits(tokens)?,
        other => return Err(tokens.unknown("a setting of the stencil", other)),
    }
    Ok(())
}

/// Such as `min 0.0 max 1.0`.
fn labelled<const N: usize>(tokens: &mut Tokens<'_>, labels: [&str; N]) -> Result<[Float; N]> {
    let mut values = [Float(0.0); N];
    for (value, label) in values.iter_mut().zip(labels) {
        tokens.expect(label)?;
        *value = tokens.float("a number")?;
    }
    Ok(values)
}
