//! Takes a recorded create-info apart. What is not taken is left for the case's extras.

use ash::vk;
use serde_json::{Map, Value};

use super::container::{Container, Entry, RENDER_PASSES_2, Tag, check_version, hexadecimal};
use crate::case::{Extras, Float};

#[derive(Clone, Debug, Default)]
pub struct Fields(Map<String, Value>);

impl Fields {
    pub fn of(value: Value) -> Result<Self, String> {
        match value {
            Value::Object(members) => Ok(Self(members)),
            _ => Err("its JSON has something else where an object belongs".into()),
        }
    }

    /// The object that an entry holds. For the application, that is the whole document.
    pub fn of_entry(container: &Container, entry: &Entry) -> Result<Self, String> {
        let payload = container.payload(entry)?;
        let mut document = Self::of(parse_json(split_payload(&payload).0)?)?;
        check_version(document.uint("version")?)?;
        if entry.key.tag == Tag::Application {
            return Ok(document);
        }

        for section in [entry.key.tag.section(), RENDER_PASSES_2] {
            let objects = document.object(section)?.unwrap_or_default().0;
            if let Some(object) = find_by_hash(objects, entry.key.hash) {
                return Self::of(object);
            }
        }
        Err(NOT_HELD.into())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn into_value(self) -> Value {
        Value::Object(self.0)
    }

    fn take<T>(
        &mut self,
        name: &str,
        convert: impl FnOnce(&Value) -> Option<T>,
    ) -> Result<T, String> {
        let value = self.0.remove(name).ok_or_else(|| format!("`{name}` is missing"))?;
        convert(&value).ok_or_else(|| malformed(name))
    }

    pub fn uint(&mut self, name: &str) -> Result<u32, String> {
        self.take(name, as_uint)
    }

    pub fn uint64(&mut self, name: &str) -> Result<u64, String> {
        self.take(name, Value::as_u64)
    }

    /// Also an enumerant.
    pub fn int(&mut self, name: &str) -> Result<i32, String> {
        self.uint(name).map(u32::cast_signed)
    }

    pub fn is_set(&mut self, name: &str) -> Result<bool, String> {
        Ok(self.uint(name)? != 0)
    }

    pub fn float(&mut self, name: &str) -> Result<Float, String> {
        self.take(name, as_float)
    }

    pub fn floats<const N: usize>(&mut self, names: [&str; N]) -> Result<[Float; N], String> {
        let mut floats = [Float(0.0); N];
        for (float, name) in floats.iter_mut().zip(names) {
            *float = self.float(name)?;
        }
        Ok(floats)
    }

    pub fn text(&mut self, name: &str) -> Result<String, String> {
        self.take(name, |value| value.as_str().map(str::to_owned))
    }

    /// The hash of another object, or `None` for the null handle.
    pub fn handle(&mut self, name: &str) -> Result<Option<u64>, String> {
        self.take(name, as_handle)
    }

    /// Fossilize leaves out most lists that are empty.
    pub fn list<T>(
        &mut self,
        name: &str,
        convert: impl Fn(&Value) -> Option<T>,
    ) -> Result<Vec<T>, String> {
        if !self.0.contains_key(name) {
            return Ok(Vec::new());
        }
        self.take(name, |value| value.as_array()?.iter().map(convert).collect())
    }

    pub fn objects(&mut self, name: &str) -> Result<Vec<Self>, String> {
        match self.0.remove(name) {
            None => Ok(Vec::new()),
            Some(Value::Array(items)) => items.into_iter().map(Self::of).collect(),
            Some(_) => Err(malformed(name)),
        }
    }

    pub fn object(&mut self, name: &str) -> Result<Option<Self>, String> {
        self.0.remove(name).map(Self::of).transpose().map_err(|_| malformed(name))
    }

    pub fn required_object(&mut self, name: &str) -> Result<Self, String> {
        self.object(name)?.ok_or_else(|| format!("`{name}` is missing"))
    }

    /// Takes a structure out of the `pNext` chain.
    pub fn structure(&mut self, kind: vk::StructureType) -> Option<Self> {
        let chain = self.0.get_mut("pNext")?.as_array_mut()?;
        let index = chain.iter().position(|link| structure_type(link) == Some(kind))?;
        Self::of(chain.remove(index)).ok()
    }

    /// The rest of the `pNext` chain, and any other field that is left, but for `flags` of 0.
    pub fn into_extras(mut self) -> Result<Extras, String> {
        let mut extras = Extras::new();
        for link in self.objects("pNext")?.into_iter().map(Self::into_value) {
            let kind = structure_type(&link).ok_or_else(|| malformed("pNext"))?;
            extras.insert(format!("{kind:?}"), link.to_string().into());
        }

        self.0.retain(|name, value| name != "flags" || *value != 0);
        extras.extend(self.0.into_iter().map(|(name, value)| (name, value.to_string().into())));
        Ok(extras)
    }
}

pub const NOT_HELD: &str = "its JSON does not hold an object of that hash";

fn malformed(name: &str) -> String {
    format!("`{name}` is malformed")
}

/// The JSON, and the binary data that may follow it.
pub fn split_payload(payload: &[u8]) -> (&[u8], &[u8]) {
    match payload.iter().position(|&byte| byte == 0) {
        Some(end) => (&payload[..end], &payload[end + 1..]),
        None => (payload, &[]),
    }
}

/// The parser refuses more than 128 levels.
pub fn parse_json<'a, T: serde::Deserialize<'a>>(json: &'a [u8]) -> Result<T, String> {
    serde_json::from_slice(json).map_err(|error| format!("its JSON is malformed: {error}"))
}

pub fn find_by_hash<T>(objects: impl IntoIterator<Item = (String, T)>, hash: u64) -> Option<T> {
    let mut objects = objects.into_iter();
    objects.find(|(name, _)| hexadecimal(name.as_bytes()) == Some(hash)).map(|(_, object)| object)
}

/// A signed number gives its bits.
pub fn as_uint(value: &Value) -> Option<u32> {
    let number = value.as_i64()?;
    u32::try_from(number).or(i32::try_from(number).map(i32::cast_unsigned)).ok()
}

pub fn as_int(value: &Value) -> Option<i32> {
    as_uint(value).map(u32::cast_signed)
}

pub fn as_float(value: &Value) -> Option<Float> {
    value.as_f64().map(|number| Float(number as f32))
}

pub fn as_handle(value: &Value) -> Option<Option<u64>> {
    hexadecimal(value.as_str()?.as_bytes()).map(|hash| (hash != 0).then_some(hash))
}

/// The elements of a list that may be missing.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn structure_type(link: &Value) -> Option<vk::StructureType> {
    as_int(&link["sType"]).map(vk::StructureType::from_raw)
}

/// A structure in the `pNext` chain of a create-info.
pub fn find_structure(info: &Value, kind: vk::StructureType) -> Option<&Value> {
    items(&info["pNext"]).iter().find(|link| structure_type(link) == Some(kind))
}
