//! The file: a header, then entries, each with a header of its own and a payload.

use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::sync::Mutex;

use flate2::Compression;
use flate2::read::{ZlibDecoder, ZlibEncoder};
use rustc_hash::FxHashMap;

use crate::error::AnyError;

const MAGIC: &[u8] = b"\x81FOSSILIZEDB\0\0\0";

/// The version that is written, and the oldest that is read. Files and payloads each state one.
pub const VERSION: u8 = 6;
pub const OLDEST_VERSION: u8 = 5;

const NAME_BYTES: usize = 40;
const HEADER_BYTES: usize = NAME_BYTES + 16;
const UNPACKED: u32 = 1;
const DEFLATED: u32 = 2;

const MAX_ENTRIES: usize = 4_000_000;
pub const MAX_MODULE_BYTES: u32 = 64 << 20;
/// Far less than a module, since parsed JSON can take a hundred times the memory of its text.
const MAX_JSON_BYTES: u32 = 4 << 20;

pub fn is_archive(first_bytes: &[u8]) -> bool {
    first_bytes.starts_with(&MAGIC[..12])
}

/// The tags that are missing are bookkeeping, which no pipeline refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tag {
    Application = 0,
    Sampler = 1,
    SetLayout = 2,
    PipelineLayout = 3,
    Module = 4,
    RenderPass = 5,
    Graphics = 6,
    Compute = 7,
    RayTracing = 9,
}

impl Tag {
    fn from_number(number: u64) -> Option<Self> {
        use Tag::*;
        let objects = [Application, Sampler, SetLayout, PipelineLayout, Module, RenderPass];
        let mut all = objects.into_iter().chain([Graphics, Compute, RayTracing]);
        all.find(|&tag| tag as u64 == number)
    }

    pub fn is_pipeline(self) -> bool {
        matches!(self, Self::Graphics | Self::Compute | Self::RayTracing)
    }

    /// The member of a payload's JSON that holds the object.
    pub fn section(self) -> &'static str {
        self.names().0
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Application => ("applicationInfo", "application"),
            Self::Sampler => ("samplers", "sampler"),
            Self::SetLayout => ("setLayouts", "set layout"),
            Self::PipelineLayout => ("pipelineLayouts", "pipeline layout"),
            Self::Module => ("shaderModules", "module"),
            Self::RenderPass => ("renderPasses", "render pass"),
            Self::Graphics => ("graphicsPipelines", "graphics pipeline"),
            Self::Compute => ("computePipelines", "compute pipeline"),
            Self::RayTracing => ("raytracingPipelines", "ray-tracing pipeline"),
        }
    }
}

/// The section of a render pass that was made with `vkCreateRenderPass2`.
pub const RENDER_PASSES_2: &str = "renderPasses2";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub tag: Tag,
    pub hash: u64,
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:016x}", self.tag.names().1, self.hash)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub key: Key,
    /// Of its header.
    offset: u64,
    stored_size: u32,
    packing: u32,
    /// 0 is not checked.
    checksum: u32,
    pub size: u32,
}

impl Entry {
    /// What can be told without reading the payload.
    pub fn check_header(&self) -> Result<(), String> {
        let limit = if self.key.tag == Tag::Module { MAX_MODULE_BYTES } else { MAX_JSON_BYTES };
        let size = self.size.max(self.stored_size);
        if size > limit {
            Err(format!("it declares {size} bytes, and the limit is {} MiB", limit >> 20))
        } else if !matches!(self.packing, UNPACKED | DEFLATED) {
            Err(format!("its compression, {}, is not known", self.packing))
        } else {
            Ok(())
        }
    }
}

/// An open file, and where its entries are.
#[derive(Debug)]
pub struct Container {
    file: Mutex<File>,
    version: u8,
    /// In the order of the file. Of two with the same key, only the first.
    pub entries: Vec<Entry>,
    numbers: FxHashMap<Key, usize>,
}

impl Container {
    /// Also says why the end of the file was left out, if it was.
    pub fn open(file: File) -> Result<(Self, Option<String>), AnyError> {
        let length = file.metadata()?.len();
        let mut reader = BufReader::new(file.try_clone()?);
        let version = read_version(&mut reader)?;
        let mut container =
            Self { file: Mutex::new(file), version, entries: Vec::new(), numbers: <_>::default() };

        let mut offset = MAGIC.len() as u64 + 1;
        while offset < length {
            let cut = || format!("the entry at byte {offset} is cut short, and is left out");
            let Some(left) = (length - offset).checked_sub(HEADER_BYTES as u64) else {
                return Ok((container, Some(cut())));
            };

            let mut header = [0; HEADER_BYTES];
            reader.read_exact(&mut header)?;
            let (Some(tag), Some(hash)) =
                (hexadecimal(&header[8..24]), hexadecimal(&header[24..40]))
            else {
                let damage = format!("no entry starts at byte {offset}, so the rest is left out");
                return Ok((container, Some(damage)));
            };

            let (words, _) = header[NAME_BYTES..].as_chunks();
            let [stored_size, packing, checksum, size] =
                std::array::from_fn(|index| u32::from_le_bytes(words[index]));
            if u64::from(stored_size) > left {
                let sizes = format!("it declares {stored_size} bytes, and {left} follow");
                return Ok((container, Some(format!("{}: {sizes}", cut()))));
            }

            if let Some(tag) = Tag::from_number(tag) {
                let key = Key { tag, hash };
                container.add(Entry { key, offset, stored_size, packing, checksum, size })?;
            }
            reader.seek_relative(stored_size.into())?;
            offset += HEADER_BYTES as u64 + u64::from(stored_size);
        }
        Ok((container, None))
    }

    fn add(&mut self, entry: Entry) -> Result<(), String> {
        let next = self.entries.len();
        if *self.numbers.entry(entry.key).or_insert(next) == next {
            self.entries.push(entry);
        }

        if self.entries.len() > MAX_ENTRIES {
            return Err(format!("the archive has more than the limit of {MAX_ENTRIES} objects"));
        }
        Ok(())
    }

    /// The entry's index in `entries`.
    pub fn find(&self, key: Key) -> Result<usize, String> {
        self.numbers.get(&key).copied().ok_or_else(|| format!("{key} is not in the archive"))
    }

    /// Checked and unpacked.
    pub fn payload(&self, entry: &Entry) -> Result<Vec<u8>, String> {
        entry.check_header()?;
        let bytes = self.as_stored(entry).map_err(|error| error.to_string())?;
        let stored = &bytes[HEADER_BYTES..];
        if entry.checksum != 0 && entry.checksum != crc32fast::hash(stored) {
            return Err("its checksum is wrong".into());
        }

        let mut payload = Vec::new();
        if entry.packing == DEFLATED {
            // One byte too many is enough to tell a bomb.
            let mut decoder = ZlibDecoder::new(stored).take(u64::from(entry.size) + 1);
            decoder
                .read_to_end(&mut payload)
                .map_err(|error| format!("it does not unpack: {error}"))?;
        } else {
            payload.extend(stored);
        }

        if payload.len() != entry.size as usize {
            return Err(format!("it does not unpack to the {} bytes that it declares", entry.size));
        }
        Ok(payload)
    }

    /// Writes an archive of these entries, unchanged. Their headers have been checked.
    pub fn copy(&self, numbers: &[usize], out: &mut dyn Write) -> io::Result<()> {
        out.write_all(&file_header(self.version))?;
        for &number in numbers {
            out.write_all(&self.as_stored(&self.entries[number])?)?;
        }
        Ok(())
    }

    fn as_stored(&self, entry: &Entry) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; HEADER_BYTES + entry.stored_size as usize];
        let mut file = crate::sync::lock(&self.file);
        file.seek(SeekFrom::Start(entry.offset))?;
        file.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}

fn read_version(reader: &mut impl Read) -> Result<u8, AnyError> {
    let mut header = Vec::new();
    reader.take(MAGIC.len() as u64 + 1).read_to_end(&mut header)?;
    let Some(&[version]) = header.strip_prefix(MAGIC) else {
        return Err("the header of the Fossilize archive is cut short or damaged".into());
    };

    check_version(version.into())?;
    Ok(version)
}

pub fn check_version(version: u32) -> Result<(), String> {
    if (OLDEST_VERSION.into()..=VERSION.into()).contains(&version) {
        return Ok(());
    }
    Err(format!("it is of Fossilize's version {version}: {OLDEST_VERSION} and {VERSION} are read"))
}

pub fn hexadecimal(digits: &[u8]) -> Option<u64> {
    u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

pub fn file_header(version: u8) -> Vec<u8> {
    [MAGIC, &[version]].concat()
}

/// An entry, deflated and with a checksum.
pub fn pack(key: Key, payload: &[u8]) -> io::Result<Vec<u8>> {
    let mut stored = Vec::new();
    ZlibEncoder::new(payload, Compression::fast()).read_to_end(&mut stored)?;

    let size = |bytes: &[u8]| u32::try_from(bytes.len()).map_err(io::Error::other);
    let words = [size(&stored)?, DEFLATED, crc32fast::hash(&stored), size(payload)?];
    let name = format!("{:024x}{:016x}", key.tag as u32, key.hash);
    Ok([name.as_bytes(), words.map(u32::to_le_bytes).as_flattened(), &stored].concat())
}
