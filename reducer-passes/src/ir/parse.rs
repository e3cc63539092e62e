//! Bytes to a module. Only the framing is checked, so that nothing new or invalid is lost.

use rspirv::spirv;
use rspirv::spirv::Op;

use super::builder::ModuleBuilder;
use super::header::{HEADER_WORDS, Header, Version};
use super::module::Module;
use super::opcodes;
use crate::collections::Table;

/// The largest binary that is read: over a hundred times the largest known shader.
pub const MAX_BYTES: usize = 256 << 20;

/// How deeply types may nest. The specification guarantees 255 levels of structs.
pub const MAX_TYPE_DEPTH: u16 = 1000;

/// Why bytes are not a well-framed SPIR-V binary.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseError {
    #[error("the file is empty: a SPIR-V header is expected at word 0")]
    Empty,
    #[error("not a SPIR-V binary: word 0 is {found:#010x}, not the magic number 0x07230203")]
    NotSpirv { found: u32 },
    #[error("the file is cut short at word {offset}, inside the 5-word header")]
    ShortHeader { offset: usize },
    #[error("the file ends with {extra} stray bytes at word {offset}: it is cut short or padded")]
    PartialWord { offset: usize, extra: usize },
    #[error("the instruction at word {offset} has a word count of zero")]
    ZeroWordCount { offset: usize },
    #[error(
        "the file is cut short: the instruction at word {offset} needs {needed} words, and {left} are left"
    )]
    CutShort { offset: usize, needed: usize, left: usize },
    #[error("the module is larger than the limit of {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    #[error("the type at word {offset} nests deeper than the limit of {MAX_TYPE_DEPTH} levels")]
    TypeTooDeep { offset: usize },
}

impl Module {
    pub fn parse(bytes: &[u8]) -> Result<Self, ParseError> {
        let (header, words) = decode(bytes)?;
        let mut builder = ModuleBuilder::new(header);

        let mut offset = HEADER_WORDS;
        while offset < words.len() {
            let needed = (words[offset] >> 16) as usize;
            let left = words.len() - offset;
            if needed == 0 {
                return Err(ParseError::ZeroWordCount { offset });
            }
            if needed > left {
                return Err(ParseError::CutShort { offset, needed, left });
            }

            builder.push(&words[offset..offset + needed], None);
            offset += needed;
        }

        let module = builder.finish();
        check_type_depth(&module)?;
        Ok(module)
    }
}

/// The header, and all words with those of the header.
fn decode(bytes: &[u8]) -> Result<(Header, Vec<u32>), ParseError> {
    let (whole, rest) = bytes.as_chunks::<4>();
    let offset = whole.len();

    let found = match whole.first() {
        Some(&first) => u32::from_le_bytes(first),
        None if bytes.is_empty() => return Err(ParseError::Empty),
        None => return Err(ParseError::ShortHeader { offset }),
    };
    let big_endian = found == spirv::MAGIC_NUMBER.swap_bytes();
    if !big_endian && found != spirv::MAGIC_NUMBER {
        return Err(ParseError::NotSpirv { found });
    }
    if bytes.len() > MAX_BYTES {
        return Err(ParseError::TooLarge);
    }

    let read = if big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
    let words: Vec<u32> = whole.iter().map(|&word| read(word)).collect();
    let &[_, version, generator, bound, schema, ..] = &words[..] else {
        return Err(ParseError::ShortHeader { offset });
    };
    if !rest.is_empty() {
        return Err(ParseError::PartialWord { offset, extra: rest.len() });
    }

    let header = Header { big_endian, version: Version(version), generator, bound, schema };
    Ok((header, words))
}

fn check_type_depth(module: &Module) -> Result<(), ParseError> {
    let mut depths = Table::filled(module.instruction_count(), 0);

    for declaration in module.instructions() {
        if !opcodes::is_type(declaration.op) {
            continue;
        }

        let parts = module.operand_definitions(declaration);
        let depth = 1 + parts.map(|part| depths[part.position]).max().unwrap_or(0);
        if depth > MAX_TYPE_DEPTH {
            let offset = HEADER_WORDS + module.word_range(declaration.position).start;
            return Err(ParseError::TypeTooDeep { offset });
        }
        if declaration.op != Op::TypeFunction {
            depths[declaration.position] = depth;
        }
    }
    Ok(())
}
