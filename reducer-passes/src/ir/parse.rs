//! Bytes to a module. Only the framing is checked, so that nothing new or invalid is lost.

use rspirv::spirv::{MAGIC_NUMBER, Op};

use super::module::HEADER_WORDS;
use super::{Header, Module, ModuleBuilder, Version, opcodes};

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
        let (words, big_endian) = words_of(bytes)?;
        let (version, generator, bound, schema) = (Version(words[1]), words[2], words[3], words[4]);
        let mut builder =
            ModuleBuilder::new(Header { big_endian, version, generator, bound, schema });
        let mut offset = HEADER_WORDS;
        while offset < words.len() {
            let (needed, left) = ((words[offset] >> 16) as usize, words.len() - offset);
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

fn words_of(bytes: &[u8]) -> Result<(Vec<u32>, bool), ParseError> {
    let (whole, rest) = bytes.as_chunks::<4>();
    let offset = whole.len();
    let found = match whole.first() {
        Some(&first) => u32::from_le_bytes(first),
        None if bytes.is_empty() => return Err(ParseError::Empty),
        None => return Err(ParseError::ShortHeader { offset }),
    };
    let big_endian = found == MAGIC_NUMBER.swap_bytes();
    if !big_endian && found != MAGIC_NUMBER {
        Err(ParseError::NotSpirv { found })
    } else if bytes.len() > MAX_BYTES {
        Err(ParseError::TooLarge)
    } else if offset < HEADER_WORDS {
        Err(ParseError::ShortHeader { offset })
    } else if !rest.is_empty() {
        Err(ParseError::PartialWord { offset, extra: rest.len() })
    } else {
        let read = if big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
        Ok((whole.iter().map(|&word| read(word)).collect(), big_endian))
    }
}

fn check_type_depth(module: &Module) -> Result<(), ParseError> {
    let mut depths = vec![0; module.instruction_count()];
    for declaration in module.instructions().filter(|i| opcodes::is_type(i.op)) {
        let parts = declaration.operands().filter_map(|(_, id)| module.position_of(id));
        let depth = parts.map(|part| depths[part]).max().unwrap_or(0) + 1;
        if depth > MAX_TYPE_DEPTH {
            let offset = HEADER_WORDS + module.span(declaration.position).start;
            return Err(ParseError::TypeTooDeep { offset });
        }
        if declaration.op != Op::TypeFunction {
            depths[declaration.position] = depth;
        }
    }
    Ok(())
}
