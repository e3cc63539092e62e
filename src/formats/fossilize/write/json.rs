//! Puts create-infos together.

use ash::vk;
use serde_json::Value;

use super::super::fields::structure_type;
use crate::case::Extras;
use crate::formats::script::Inexpressible;

/// A `VkBool32`.
pub fn bit(is_set: bool) -> u32 {
    is_set.into()
}

/// Appends a structure to the `pNext` chain.
pub fn link(info: &mut Value, kind: vk::StructureType, mut structure: Value) {
    structure["sType"] = kind.as_raw().into();
    match &mut info["pNext"] {
        Value::Array(chain) => chain.push(structure),
        chain => *chain = vec![structure].into(),
    }
}

/// Puts back the structures and fields that the model has no place for.
pub fn with_extras(mut info: Value, extras: &Extras) -> Result<Value, Inexpressible> {
    for (name, json) in extras {
        let value = parse_extra(name, json)?;
        match structure_type(&value) {
            Some(kind) => link(&mut info, kind, value),
            None => info[name] = value,
        }
    }
    Ok(info)
}

/// The extras of other formats are not JSON.
pub fn parse_extra(name: &str, json: &str) -> Result<Value, Inexpressible> {
    serde_json::from_str(json).map_err(|_| Inexpressible(format!("an archive cannot hold {name}")))
}
