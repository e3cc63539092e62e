//! The archive that is being written.

use reducer_passes::ir::Module;
use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::super::code::encode_varints;
use super::super::container::{Key, RENDER_PASSES_2, Tag, VERSION, file_header, pack};
use super::super::hash::{module_hash, object_hash};
use super::super::rules::is_render_pass_2;
use crate::formats::script::Inexpressible;

/// A hash as the JSON has it. The default is the null handle.
#[derive(Clone, Copy, Default)]
pub struct Handle(u64);

impl serde::Serialize for Handle {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.name())
    }
}

impl Handle {
    fn name(self) -> String {
        format!("{:016x}", self.0)
    }
}

/// An object that is there already is not written again.
pub struct Entries {
    bytes: Vec<u8>,
    written: FxHashSet<Key>,
}

impl Entries {
    pub fn new() -> Self {
        Self { bytes: file_header(VERSION), written: FxHashSet::default() }
    }

    pub fn finish(self) -> Vec<u8> {
        self.bytes
    }

    pub fn add(&mut self, tag: Tag, info: Value) -> Result<Handle, Inexpressible> {
        if has_null(&info) {
            return Err(Inexpressible("an archive cannot hold an infinity or a NaN".into()));
        }
        let hash = object_hash(tag, &info).map_err(|unknown| {
            Inexpressible(format!("the hash of a structure of type {:?} is not known", unknown.0))
        })?;

        let name = Handle(hash).name();
        let document = match tag {
            Tag::Application => info,
            Tag::RenderPass if is_render_pass_2(&info) => json!({RENDER_PASSES_2: {name: info}}),
            _ => json!({tag.section(): {name: info}}),
        };
        self.push(Key { tag, hash }, document, &[])
    }

    pub fn add_module(&mut self, module: &Module) -> Result<Handle, Inexpressible> {
        let is_big_endian = module.header().big_endian;
        let word = if is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
        let words: Vec<u32> = module.to_bytes().as_chunks().0.iter().copied().map(word).collect();
        let key = Key { tag: Tag::Module, hash: module_hash(&words) };

        let varints = encode_varints(&words);
        let info = json!({
            "varintOffset": 0, "varintSize": varints.len(), "codeSize": words.len() * 4, "flags": 0,
        });
        let document = json!({key.tag.section(): {Handle(key.hash).name(): info}});
        self.push(key, document, &[&[0], &varints[..]].concat())
    }

    fn push(
        &mut self,
        key: Key,
        mut document: Value,
        tail: &[u8],
    ) -> Result<Handle, Inexpressible> {
        if self.written.insert(key) {
            document["version"] = VERSION.into();
            let payload = [document.to_string().as_bytes(), tail].concat();
            let entry =
                pack(key, &payload).map_err(|error| Inexpressible(format!("{key}: {error}")))?;
            self.bytes.extend(entry);
        }
        Ok(Handle(key.hash))
    }
}

/// That is what a float becomes if JSON has no number for it.
fn has_null(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_null),
        Value::Object(members) => members.values().any(has_null),
        other => other.is_null(),
    }
}
