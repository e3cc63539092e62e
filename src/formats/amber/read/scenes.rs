//! `ACCELERATION_STRUCTURE`.

use ash::vk;

use super::declared::Declared;
use super::tokens::{Result, Token, Tokens};
use crate::case::{
    AccelerationContents, AccelerationStructure, AccelerationStructureId, Float, Geometry,
    GeometryInstance, Number, Parts,
};
use crate::formats::amber::dialect::identity_transform;
use crate::formats::amber::elements::unconverted;
use crate::formats::amber::words::{GEOMETRIES, GEOMETRY_FLAGS, INSTANCE_FLAGS, Words};

/// Each level has its own names.
pub struct Scenes {
    pub structures: Parts<AccelerationStructureId, AccelerationStructure>,
    pub top_levels: Declared<AccelerationStructureId>,
    bottom_levels: Declared<AccelerationStructureId>,
}

impl Scenes {
    pub fn new() -> Self {
        Self {
            structures: Parts::new(),
            top_levels: Declared::new("top-level structure"),
            bottom_levels: Declared::new("bottom-level structure"),
        }
    }

    pub fn declare(&mut self, tokens: &mut Tokens<'_>) -> Result<()> {
        let id = AccelerationStructureId(self.structures.len() as u32);
        let (name, contents) = match tokens.word("BOTTOM_LEVEL or TOP_LEVEL")? {
            "BOTTOM_LEVEL" => {
                let name = self.bottom_levels.new_name(tokens)?;
                self.bottom_levels.add(name, id);
                (name, AccelerationContents::Geometries(geometries(tokens)?))
            }
            "TOP_LEVEL" => {
                let name = self.top_levels.new_name(tokens)?;
                self.top_levels.add(name, id);
                (name, AccelerationContents::Instances(self.instances(tokens)?))
            }
            other => return Err(tokens.unknown("BOTTOM_LEVEL or TOP_LEVEL", other)),
        };

        self.structures.insert(id, AccelerationStructure { name: name.into(), contents }.into());
        Ok(())
    }

    fn instances(&self, tokens: &mut Tokens<'_>) -> Result<Vec<GeometryInstance>> {
        let opening = tokens.line();
        let mut instances = Vec::new();
        while let Some(word) = tokens.word_in_block(opening)? {
            if word != "BOTTOM_LEVEL_INSTANCE" {
                return Err(tokens.unknown("BOTTOM_LEVEL_INSTANCE or END", word));
            }
            instances.push(self.instance(tokens)?);
        }
        Ok(instances)
    }

    fn instance(&self, tokens: &mut Tokens<'_>) -> Result<GeometryInstance> {
        let opening = tokens.line();
        let mut instance = GeometryInstance {
            bottom_level: self.bottom_levels[self.bottom_levels.known_name(tokens)?],
            transform: identity_transform(),
            custom_index: 0,
            mask: 0xff,
            hit_group_offset: 0,
            flags: vk::GeometryInstanceFlagsKHR::empty(),
        };

        while let Some(word) = tokens.word_in_block(opening)? {
            match word {
                "TRANSFORM" => instance.transform = transform(tokens)?,
                "MASK" => instance.mask = tokens.integer("the mask")?,
                "OFFSET" => instance.hit_group_offset = of_24_bits(tokens, "the offset")?,
                "INDEX" => instance.custom_index = of_24_bits(tokens, "the index")?,
                "FLAGS" => {
                    instance.flags =
                        flags(tokens, &INSTANCE_FLAGS, vk::GeometryInstanceFlagsKHR::from_raw)?;
                }
                other => return Err(tokens.unknown("a property of the instance", other)),
            }
        }
        Ok(instance)
    }
}

fn geometries(tokens: &mut Tokens<'_>) -> Result<Vec<Geometry>> {
    let opening = tokens.line();
    let mut geometries: Vec<Geometry> = Vec::new();
    while let Some(word) = tokens.word_in_block(opening)? {
        if word != "GEOMETRY" {
            return Err(tokens.unknown("GEOMETRY or END", word));
        }

        let kind = tokens.one_of(&GEOMETRIES)?;
        if geometries.first().is_some_and(|first| first.kind != kind) {
            return Err(tokens.error("one structure cannot have both triangles and boxes"));
        }
        geometries.push(geometry(tokens, kind)?);
    }
    Ok(geometries)
}

fn geometry(tokens: &mut Tokens<'_>, kind: vk::GeometryTypeKHR) -> Result<Geometry> {
    let opening = tokens.line();
    let is_of_boxes = kind == vk::GeometryTypeKHR::AABBS;
    let mut geometry = Geometry { kind, flags: Default::default(), coordinates: Vec::new() };

    while let Some(token) = tokens.token_in_block(opening)? {
        match token {
            Token::Word("FLAGS") => {
                geometry.flags |= flags(tokens, &GEOMETRY_FLAGS, vk::GeometryFlagsKHR::from_raw)?;
            }
            Token::Number(number) => {
                let number = if is_of_boxes { number } else { unconverted(number, true) };
                geometry.coordinates.push(Float(number.to_f64() as f32));
            }
            other => return Err(tokens.unexpected("a coordinate, FLAGS or END", other)),
        }
    }

    let (given, needed) = (geometry.coordinates.len(), if is_of_boxes { 6 } else { 9 });
    if given == 0 || given % needed != 0 {
        return Err(
            tokens.error(format!("{given} coordinates do not make shapes of {needed} each"))
        );
    }
    Ok(geometry)
}

fn transform(tokens: &mut Tokens<'_>) -> Result<[Float; 12]> {
    let opening = tokens.line();
    let mut values = Vec::new();
    while let Some(token) = tokens.token_in_block(opening)? {
        let Token::Number(number) = token else { return Err(tokens.unexpected("a number", token)) };
        values.push(Float(unconverted(number, true).to_f64() as f32));
    }
    values.try_into().map_err(|_| tokens.error("a transform has 12 numbers"))
}

fn of_24_bits(tokens: &mut Tokens<'_>, what: &str) -> Result<u32> {
    match tokens.integer(what)? {
        value @ ..0x100_0000 => Ok(value),
        value => Err(tokens.error(format!("{value} is out of range for {what}"))),
    }
}

/// To the end of the line or, if that has none, to an `END`.
pub fn flags<T: Copy + PartialEq + std::ops::BitOrAssign>(
    tokens: &mut Tokens<'_>,
    words: &Words<T>,
    from_raw: fn(u32) -> T,
) -> Result<T> {
    let (opening, is_block) = (tokens.line(), tokens.at_line_end());
    let mut flags = from_raw(0);
    while is_block || !tokens.at_line_end() {
        flags |= match tokens.token_in_block(opening)? {
            None => break,
            Some(Token::Number(Number::Integer(bits))) => from_raw(bits as u32),
            Some(Token::Word(word)) => {
                words.value(word).ok_or_else(|| tokens.unknown(words.what, word))?
            }
            Some(other) => return Err(tokens.unexpected(words.what, other)),
        };
    }
    Ok(flags)
}
