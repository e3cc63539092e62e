//! `BUFFER` and `IMAGE`.

use std::io::Cursor;
use std::rc::Rc;

use ash::vk;

use super::declared::Declared;
use super::draft_buffer::{DraftBuffer, Initializer, flat_shape};
use super::structs::Struct;
use super::tokens::{Result, Token, Tokens};
use crate::case::data::Layout;
use crate::case::{DataType, Element, ImageShape, Number, Packing, Scalar};
use crate::formats::amber::elements::{MAX_LISTED_VALUES, data_type_named, texel_format_named};
use crate::formats::amber::words::DIMENSIONS;
use crate::formats::script::{MAX_DATA_BYTES, ScriptError, ScriptOptions};

const TOO_MUCH_DATA: &str = "the buffers of a script are limited to 1 GiB in all";

pub struct Buffers<'a> {
    pub structs: Declared<Rc<Struct>>,
    pub drafts: Declared<DraftBuffer>,
    options: ScriptOptions<'a>,
    declared_bytes: u64,
}

impl<'a> Buffers<'a> {
    pub fn new(options: ScriptOptions<'a>) -> Self {
        let (structs, drafts) = (Declared::new("struct"), Declared::new("buffer"));
        Self { structs, drafts, options, declared_bytes: 0 }
    }

    pub fn declare_buffer(&mut self, tokens: &mut Tokens<'_>) -> Result<()> {
        let name = self.drafts.new_name(tokens)?;
        let keyword = tokens.word("DATA_TYPE or FORMAT")?;
        if !matches!(keyword, "DATA_TYPE" | "FORMAT") {
            return Err(tokens.unknown("DATA_TYPE or FORMAT", keyword));
        }

        let mut buffer = self.of_type(tokens, name)?;
        if keyword == "FORMAT" {
            self.format_options(tokens, &mut buffer)?;
        } else {
            self.size_and_contents(tokens, &mut buffer)?;
        }
        self.add(tokens, buffer)
    }

    pub fn declare_image(&mut self, tokens: &mut Tokens<'_>) -> Result<()> {
        let name = self.drafts.new_name(tokens)?;
        let (mut typed, mut view_type, mut sides) = (None, None, [None; 3]);
        let (mut mip_levels, mut samples) = (1, vk::SampleCountFlags::TYPE_1);

        let initializers = ["DATA", "FILL", "SERIES_FROM"].map(Token::Word);
        while !tokens.at_line_end() && !initializers.contains(&tokens.peek()) {
            match tokens.word("a property of the image")? {
                "DATA_TYPE" | "FORMAT" => typed = Some(self.of_type(tokens, name)?),
                "MIP_LEVELS" => mip_levels = mip_level_count(tokens)?,
                "SAMPLES" => samples = sample_count(tokens)?,
                "WIDTH" => sides[0] = Some(tokens.positive("the width")?),
                "HEIGHT" => sides[1] = Some(tokens.positive("the height")?),
                "DEPTH" => sides[2] = Some(tokens.positive("the depth")?),
                word if DIMENSIONS.value(word).is_some() => view_type = DIMENSIONS.value(word),
                other => return Err(tokens.unknown("a property of the image", other)),
            }
        }

        // The three view types are numbered from 0.
        let dimensions = view_type.map_or(1, |known| known.as_raw() as usize + 1);
        if let Some(missing) = sides[..dimensions].iter().position(Option::is_none) {
            let side = ["WIDTH", "HEIGHT", "DEPTH"][missing];
            return Err(tokens.error(format!("the image needs a {side}")));
        }

        let typed = typed.ok_or_else(|| tokens.error("the image needs a FORMAT or DATA_TYPE"))?;
        let mut image = DraftBuffer { mip_levels, samples, ..typed };
        let view_type = view_type.unwrap_or(vk::ImageViewType::TYPE_2D);
        let extent = sides.map(|side| side.unwrap_or(1));
        image.set_shape(ImageShape { view_type, extent, layers: 1 });

        let texels = image.element_count();
        if !tokens.at_line_end() {
            self.contents(tokens, &mut image)?;
        }
        if image.element_count() != texels {
            let given = image.element_count();
            return Err(
                tokens.error(format!("the image has {texels} texels, and its data {given}"))
            );
        }
        self.add(tokens, image)
    }

    /// Once the pipelines and copies have given the buffers their last sizes.
    pub fn check_total_size(&mut self) -> Result<()> {
        let mut total = 0u64;
        for buffer in self.drafts.iter_mut() {
            total = total.saturating_add(buffer.byte_count);
            if total > MAX_DATA_BYTES {
                let cause = TOO_MUCH_DATA.into();
                return Err(ScriptError::Malformed { line: buffer.line, cause });
            }
        }
        Ok(())
    }

    fn add(&mut self, tokens: &mut Tokens<'_>, buffer: DraftBuffer) -> Result<()> {
        self.check_room(tokens, buffer.byte_count)?;
        self.declared_bytes += buffer.byte_count;
        self.drafts.add(&buffer.name.clone(), buffer);
        tokens.end_statement()
    }

    fn check_room(&self, tokens: &Tokens<'_>, byte_count: u64) -> Result<()> {
        if byte_count > MAX_DATA_BYTES - self.declared_bytes {
            return Err(tokens.error(TOO_MUCH_DATA));
        }
        Ok(())
    }

    fn of_type(&self, tokens: &mut Tokens<'_>, name: &str) -> Result<DraftBuffer> {
        let type_name = tokens.word("a type or format")?;
        let packing = if tokens.take("STD140") { Packing::Std140 } else { Packing::Std430 };
        tokens.take("STD430");

        if let Some(place) = self.structs.place_of(type_name) {
            let layout = self.structs[place].layout(packing).ok_or_else(|| {
                tokens.error(format!("an OFFSET or STRIDE of '{type_name}' leaves too little room"))
            })?;
            let bits = if layout.stride % 4 == 0 { 32 } else { 8 };
            let element = Element::Data(DataType::vector(Scalar::Unsigned { bits }, 1));
            let buffer = DraftBuffer::new(name, tokens.line(), element, layout);
            return Ok(DraftBuffer { is_of_structs: true, ..buffer });
        }

        let data = data_type_named(type_name).map(|data| DataType { packing, ..data });
        let element = data.map(Element::Data).or(texel_format_named(type_name).map(Element::Texel));
        let known = element.and_then(|element| Some((element, Layout::of(element)?)));
        let (element, layout) =
            known.ok_or_else(|| tokens.unknown("a type or format", type_name))?;
        Ok(DraftBuffer::new(name, tokens.line(), element, layout))
    }

    fn format_options(&self, tokens: &mut Tokens<'_>, buffer: &mut DraftBuffer) -> Result<()> {
        while !tokens.at_line_end() {
            match tokens.word("MIP_LEVELS, SAMPLES or FILE")? {
                "MIP_LEVELS" => buffer.mip_levels = mip_level_count(tokens)?,
                "SAMPLES" => buffer.samples = sample_count(tokens)?,
                "FILE" => self.file(tokens, buffer)?,
                other => return Err(tokens.unknown("MIP_LEVELS, SAMPLES or FILE", other)),
            }
        }
        buffer.follows_framebuffer = matches!(buffer.initializer, Initializer::None);
        Ok(())
    }

    fn size_and_contents(&self, tokens: &mut Tokens<'_>, buffer: &mut DraftBuffer) -> Result<()> {
        if tokens.take("SIZE") {
            buffer.set_element_count(tokens.integer("the size")?);
        } else if tokens.take("WIDTH") {
            let width = tokens.positive("the width")?;
            tokens.expect("HEIGHT")?;
            buffer.set_shape(flat_shape([width, tokens.positive("the height")?]));
            if tokens.at_line_end() {
                return Ok(());
            }
        } else if tokens.peek() != Token::Word("DATA") {
            return Err(tokens.unexpected("SIZE, WIDTH or DATA", tokens.peek()));
        }
        self.contents(tokens, buffer)
    }

    fn contents(&self, tokens: &mut Tokens<'_>, buffer: &mut DraftBuffer) -> Result<()> {
        const WANTED: &str = "DATA, FILL, SERIES_FROM or FILE";

        match tokens.word(WANTED)? {
            "DATA" => self.listed(tokens, buffer, true)?,
            "FILE" => self.file(tokens, buffer)?,
            "FILL" => buffer.initializer = Initializer::Fill(tokens.number("a value")?),
            "SERIES_FROM" if buffer.layout.fields.len() > 1 => {
                return Err(tokens.error("SERIES_FROM needs a scalar type"));
            }
            "SERIES_FROM" => {
                let first = tokens.number("the first value")?;
                tokens.expect("INC_BY")?;
                let step = tokens.number("the step")?;
                buffer.initializer = Initializer::Series { first, step };
            }
            other => return Err(tokens.unknown(WANTED, other)),
        }
        Ok(())
    }

    fn listed(
        &self,
        tokens: &mut Tokens<'_>,
        buffer: &mut DraftBuffer,
        needs_end: bool,
    ) -> Result<()> {
        let (opening, layout) = (tokens.line(), &buffer.layout);
        let mut values = Vec::new();
        while needs_end || tokens.clone().next_across_lines() != Token::End {
            let Some(token) = tokens.token_in_block(opening)? else { break };
            if values.len() == MAX_LISTED_VALUES {
                return Err(
                    tokens.error(format!("a list is limited to {MAX_LISTED_VALUES} values"))
                );
            }
            let scalar = layout.fields[values.len() % layout.fields.len()].scalar;
            values.push(value(tokens, token, scalar)?);
        }

        let (given, needed) = (values.len(), layout.fields.len());
        if given % needed != 0 {
            return Err(
                tokens.error(format!("{given} values do not fill elements of {needed} each"))
            );
        }

        self.check_room(tokens, ((given / needed) as u64).saturating_mul(layout.stride as u64))?;
        buffer.set_bytes(layout.encode(&values));
        Ok(())
    }

    fn file(&self, tokens: &mut Tokens<'_>, buffer: &mut DraftBuffer) -> Result<()> {
        let kind = ["TEXT", "BINARY", "PNG"].into_iter().find(|kind| tokens.take(kind));
        let name = tokens.text("a file name")?;
        let bytes = self.options.read_file(&name).map_err(|cause| tokens.error(cause))?;

        match kind {
            Some("TEXT") => {
                let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
                let outcome = self.listed(&mut Tokens::new(&text), buffer, false);
                outcome.map_err(|error| tokens.error(format!("{name}, {error}")))?;
            }
            Some("BINARY") => buffer.set_bytes(bytes),
            _ => {
                let room = MAX_DATA_BYTES - self.declared_bytes;
                let picture = decode_png(&bytes, room);
                let (size, rgba) =
                    picture.map_err(|cause| tokens.error(format!("{name}: {cause}")))?;
                buffer.shape = Some(flat_shape(size));
                buffer.set_bytes(rgba);
            }
        }
        Ok(())
    }
}

/// The token as a value of this type.
pub fn value(tokens: &Tokens<'_>, token: Token<'_>, scalar: Scalar) -> Result<Number> {
    match token {
        Token::Number(number) if scalar.is_float() => Ok(Number::real(number.to_f64())),
        Token::Number(number @ Number::Integer(_)) => Ok(number),
        _ => {
            Err(tokens.unexpected(if scalar.is_float() { "a number" } else { "an integer" }, token))
        }
    }
}

fn mip_level_count(tokens: &mut Tokens<'_>) -> Result<u32> {
    match tokens.positive("the number of mip levels")? {
        count @ ..=32 => Ok(count),
        count => Err(tokens.error(format!("no image has {count} mip levels"))),
    }
}

fn sample_count(tokens: &mut Tokens<'_>) -> Result<vk::SampleCountFlags> {
    match tokens.positive("the number of samples")? {
        count @ ..=64 if count.is_power_of_two() => Ok(vk::SampleCountFlags::from_raw(count)),
        count => Err(tokens.error(format!("{count} samples are no power of two up to 64"))),
    }
}

/// Its size, and its red, green, blue and alpha in 8 bits each.
fn decode_png(file: &[u8], room: u64) -> std::result::Result<([u32; 2], Vec<u8>), String> {
    use png::Transformations;

    let mut decoder = png::Decoder::new(Cursor::new(file));
    decoder.set_transformations(Transformations::ALPHA | Transformations::STRIP_16);
    let mut reader = decoder.read_info().map_err(|error| error.to_string())?;
    let (width, height) = reader.info().size();
    if u64::from(width) * u64::from(height) > room / 4 {
        return Err(TOO_MUCH_DATA.into());
    }

    let mut pixels = vec![0; reader.output_buffer_size().ok_or(TOO_MUCH_DATA)?];
    let frame = reader.next_frame(&mut pixels).map_err(|error| error.to_string())?;
    let rgba = pixels.chunks_exact(frame.color_type.samples()).flat_map(|pixel| match *pixel {
        [red, green, blue, alpha] => [red, green, blue, alpha],
        [red, green, blue] => [red, green, blue, 255],
        [grey, alpha] => [grey, grey, grey, alpha],
        _ => [pixel[0], pixel[0], pixel[0], 255],
    });
    Ok(([width, height], rgba.collect()))
}
