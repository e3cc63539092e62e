//! Lays JSON out as C does.

use std::ffi::c_void;
use std::ptr;

use ash::vk;
use serde_json::Value;

use super::structures::{CHAINED, Layout, Member};

/// For a list that is filled with zeros. Such a list has an element for each attachment or viewport.
const MAX_FILLED: usize = 1024;

/// Structures, which stay in place for as long as this lasts.
#[derive(Default)]
pub struct Memory {
    /// Of `u64`, for their alignment.
    blocks: Vec<Vec<u64>>,
}

impl Memory {
    pub fn place(&mut self, layout: Layout, object: &Value) -> Result<*const c_void, String> {
        self.place_all(layout, std::slice::from_ref(object))
    }

    /// A structure for a `pNext` chain, which points to `next`.
    pub fn place_link(&mut self, link: &Value, next: *const c_void) -> Result<*mut c_void, String> {
        let kind = structure_type(link).ok_or("a recorded structure has no type")?;
        let known = CHAINED.iter().find(|(known, _)| *known == kind);
        let (_, layout) = known.ok_or_else(|| format!("the structure {kind:?} is not known"))?;

        let mut bytes = Bytes::default();
        bytes.header(kind, next);
        self.write(layout, link, &mut bytes)?;
        Ok(self.keep(&bytes))
    }

    /// As an array. Null if there are none.
    fn place_all(&mut self, layout: Layout, objects: &[Value]) -> Result<*const c_void, String> {
        let mut bytes = Bytes::default();
        for object in objects {
            self.write(layout, object, &mut bytes)?;
            bytes.pad_to(bytes.alignment);
        }
        Ok(if objects.is_empty() { ptr::null() } else { self.keep(&bytes) })
    }

    fn keep(&mut self, bytes: &Bytes) -> *mut c_void {
        let words = bytes.bytes.chunks(8).map(|chunk| {
            u64::from_ne_bytes(std::array::from_fn(|index| chunk.get(index).copied().unwrap_or(0)))
        });
        let mut block: Vec<u64> = words.collect();
        let address = block.as_mut_ptr().cast();
        self.blocks.push(block);
        address
    }

    fn write(&mut self, layout: Layout, object: &Value, bytes: &mut Bytes) -> Result<(), String> {
        for member in layout {
            match *member {
                Member::Header(kind) => {
                    let mut links = list(object, "pNext")?.iter();
                    let chain =
                        links.try_rfold(ptr::null_mut(), |next, link| self.place_link(link, next));
                    bytes.header(kind, chain?);
                }
                Member::Ints(names) => {
                    bytes.numbers(object, names, |value| {
                        Some((value.as_i64()? as u32).to_ne_bytes())
                    })?;
                }
                Member::Floats(names) => {
                    bytes.numbers(object, names, |value| {
                        Some((value.as_f64()? as f32).to_ne_bytes())
                    })?;
                }
                Member::Wides(names) => {
                    bytes.numbers(object, names, |value| Some(value.as_u64()?.to_ne_bytes()))?;
                }
                Member::Short(name) => {
                    bytes.numbers(object, name, |value| {
                        Some((value.as_u64()? as u16).to_ne_bytes())
                    })?;
                }
                Member::Inline(name, layout) => self.write(layout, field(object, name), bytes)?,
                Member::Pointer(name, layout) => {
                    bytes.pointer(self.place_all(layout, as_slice(object.get(name)))?);
                }
                Member::Count(name) => bytes.push((list(object, name)?.len() as u32).to_ne_bytes()),
                Member::List(name, element) => {
                    bytes.pointer(self.place_all(element, list(object, name)?)?);
                }
                Member::Parallel { name, to, element } => {
                    bytes.pointer(self.place_all(element, parallel(object, name, to)?)?);
                }
                Member::Filled { name, to, element } => {
                    let mut elements = parallel(object, name, to)?.to_vec();
                    if length(&object[to]) > MAX_FILLED {
                        return Err(malformed(to));
                    }
                    elements.resize(length(&object[to]), Value::Null);
                    bytes.pointer(self.place_all(element, &elements)?);
                }
            }
        }
        Ok(())
    }
}

#[derive(Default)]
struct Bytes {
    bytes: Vec<u8>,
    /// Of the largest member so far.
    alignment: usize,
}

impl Bytes {
    fn pad_to(&mut self, alignment: usize) {
        self.bytes.resize(self.bytes.len().next_multiple_of(alignment), 0);
    }

    fn push<const SIZE: usize>(&mut self, member: [u8; SIZE]) {
        self.pad_to(SIZE);
        self.bytes.extend(member);
        self.alignment = self.alignment.max(SIZE);
    }

    fn pointer(&mut self, pointer: *const c_void) {
        self.push(pointer.expose_provenance().to_ne_bytes());
    }

    fn header(&mut self, kind: vk::StructureType, next: *const c_void) {
        self.pad_to(align_of::<vk::BaseInStructure<'_>>());
        self.push(kind.as_raw().to_ne_bytes());
        self.pointer(next);
    }

    fn numbers<const SIZE: usize>(
        &mut self,
        object: &Value,
        names: &str,
        convert: fn(&Value) -> Option<[u8; SIZE]>,
    ) -> Result<(), String> {
        for name in names.split(' ') {
            match field(object, name) {
                Value::Null => self.push([0; SIZE]),
                value => self.push(convert(value).ok_or_else(|| malformed(name))?),
            }
        }
        Ok(())
    }
}

pub fn structure_type(value: &Value) -> Option<vk::StructureType> {
    Some(vk::StructureType::from_raw(value["sType"].as_i64()?.try_into().ok()?))
}

fn field<'a>(object: &'a Value, path: &str) -> &'a Value {
    path.split_terminator('.').fold(object, |value, step| match step.parse::<usize>() {
        Ok(index) => &value[index],
        Err(_) => &value[step],
    })
}

fn as_slice(value: Option<&Value>) -> &[Value] {
    value.map_or(&[], std::slice::from_ref)
}

fn list<'a>(object: &'a Value, name: &str) -> Result<&'a [Value], String> {
    match &object[name] {
        Value::Null => Ok(&[]),
        Value::Array(elements) => Ok(elements),
        _ => Err(malformed(name)),
    }
}

fn parallel<'a>(object: &'a Value, name: &str, to: &str) -> Result<&'a [Value], String> {
    let elements = list(object, name)?;
    if elements.is_empty() || elements.len() == length(&object[to]) {
        return Ok(elements);
    }
    Err(format!("the recorded `{name}` does not match `{to}` in length"))
}

/// Of a list, or as a count states it.
fn length(value: &Value) -> usize {
    value.as_array().map_or(value.as_i64().unwrap_or(0) as u32 as usize, Vec::len)
}

fn malformed(name: &str) -> String {
    format!("the recorded `{name}` is malformed")
}
