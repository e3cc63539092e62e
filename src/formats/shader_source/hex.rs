//! A module as hexadecimal numbers.

use reducer_passes::ir::Module;

use super::ShaderSource;
use crate::formats::script::ScriptError;

/// Each number is `width` bytes.
pub fn parse(source: &ShaderSource<'_>, width: usize) -> Result<Module, ScriptError> {
    let mut bytes = Vec::new();
    for (line, text) in (1..).zip(source.text.lines()) {
        let code = text.split('#').next().unwrap_or_default();
        for word in code.split_whitespace() {
            let digits = word.strip_prefix("0x").or(word.strip_prefix("0X")).unwrap_or(word);
            let value = u64::from_str_radix(digits, 16).ok();
            let value = value.filter(|value| value >> (8 * width) == 0).ok_or_else(|| {
                let cause = format!("'{word}' is no hexadecimal number of {} bits", 8 * width);
                source.error_at(line, &cause)
            })?;
            bytes.extend(&value.to_le_bytes()[..width]);
        }
    }

    Module::parse(&bytes).map_err(|error| source.error(error))
}
