//! A module's payload: its code follows the JSON as varints, or stands in it as base64.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reducer_passes::ir::Module;
use serde::Deserialize;

use super::container::{MAX_MODULE_BYTES, check_version};
use super::fields::{NOT_HELD, find_by_hash, parse_json, split_payload};

/// Typed, so that nothing else in a large payload takes memory.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Document {
    version: u32,
    shader_modules: BTreeMap<String, Description>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Description {
    code_size: usize,
    varint_offset: Option<usize>,
    varint_size: Option<usize>,
    code: Option<String>,
}

const MORE: u8 = 0x80;

pub fn read_module(payload: &[u8], hash: u64) -> Result<Module, String> {
    let (json, tail) = split_payload(payload);
    let document: Document = parse_json(json)?;
    check_version(document.version)?;
    let Description { code_size, varint_offset, varint_size, code } =
        find_by_hash(document.shader_modules, hash).ok_or(NOT_HELD)?;
    if code_size > MAX_MODULE_BYTES as usize {
        let limit = MAX_MODULE_BYTES >> 20;
        return Err(format!("it declares {code_size} bytes of code, and the limit is {limit} MiB"));
    }

    let bytes = match (varint_offset.zip(varint_size), code) {
        (Some((offset, size)), _) => {
            let varints = tail.get(offset..).and_then(|rest| rest.get(..size));
            decode_varints(varints.ok_or("its code lies outside its payload")?, code_size)?
        }
        (None, Some(code)) => decode_base64(&code)?,
        (None, None) => return Err("it has no code".into()),
    };

    if bytes.len() != code_size {
        return Err(format!("its code does not have the {code_size} bytes that it declares"));
    }
    Module::parse(&bytes).map_err(|error| error.to_string())
}

pub fn decode_base64(text: &str) -> Result<Vec<u8>, String> {
    BASE64_STANDARD.decode(text).map_err(|error| format!("its base64 is malformed: {error}"))
}

/// Stops once it has more than `size` bytes.
fn decode_varints(varints: &[u8], size: usize) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    for groups in varints.split_inclusive(|byte| byte & MORE == 0).take(size / 4 + 1) {
        if groups.len() > 5 || groups[groups.len() - 1] & MORE != 0 {
            return Err("its varints are malformed".into());
        }

        let word = groups.iter().rfold(0, |word, group| word << 7 | u32::from(group & !MORE));
        bytes.extend_from_slice(&word.to_le_bytes());
    }
    Ok(bytes)
}

pub fn encode_varints(words: &[u32]) -> Vec<u8> {
    let mut varints = Vec::new();
    for mut word in words.iter().copied() {
        while word >= MORE.into() {
            varints.push(word as u8 | MORE);
            word >>= 7;
        }
        varints.push(word as u8);
    }
    varints
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn varints_have_the_lowest_seven_bits_first() {
        let words = [0, 127, 128, u32::MAX];
        let varints = [0, 0x7f, 0x80, 1, 0xff, 0xff, 0xff, 0xff, 0x0f];
        assert_eq!(encode_varints(&words), varints);
        assert_eq!(decode_varints(&varints, 16).unwrap(), words.map(u32::to_le_bytes).concat());
    }

    #[test]
    fn a_varint_ends_within_five_bytes() {
        assert!(decode_varints(&[0x80], 4).is_err());
        assert!(decode_varints(&[0x80, 0x80, 0x80, 0x80, 0x80, 0], 4).is_err());
    }
}
