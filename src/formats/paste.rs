//! Assembly as it comes out of a terminal, a chat or a tracker.
//!
//! Lines keep their numbers, so that an error points into the user's file.

use std::sync::LazyLock;

use regex::Regex;

use crate::pattern::fixed;

/// With its escape character, with a stand-in for that, or with none.
static COLOUR: LazyLock<Regex> =
    LazyLock::new(|| fixed(r"(\x1b|\^\[|\\e|\\033|\\x1b|␛|←|\u{fffd})?\[[0-9;]*m|\x1b\[K"));

/// Prose that starts with an opcode goes on in lower case.
static INSTRUCTION: LazyLock<Regex> = LazyLock::new(|| {
    fixed(r"^[\s\p{Cf}]*(%\S+\s*=\s*)?(?<opcode>Op[A-Z]\w*)([\s\p{Cf}]*$|[\s\p{Cf}]+[^a-z\s]|;)")
});

pub struct PastedAssembly {
    pub text: String,
    /// The numbers of the lines around it that were no assembly, such as a shell's prompt.
    pub dropped: Vec<usize>,
}

/// Line ends and colours, which any text may have picked up.
pub fn plain(text: &str) -> String {
    let text =
        if text.contains('\n') { text.replace("\r\n", "\n") } else { text.replace('\r', "\n") };
    let is_coloured = text.contains('\x1b') || text.matches("[0m").count() > 2;
    let text = if is_coloured { COLOUR.replace_all(&text, "").into_owned() } else { text };

    let quoted_lines = text.lines().filter(|line| line.starts_with('>')).count();
    let is_quoted_mail = 2 * quoted_lines > text.lines().count();
    match is_quoted_mail {
        true => text.split_inclusive('\n').map(|line| line.trim_start_matches('>')).collect(),
        false => text,
    }
}

/// The assembly in a [`plain`] text, if it holds any.
pub fn assembly(text: &str) -> Option<PastedAssembly> {
    let mut lines: Vec<_> = text.split('\n').collect();
    let opcode = |line: &str| INSTRUCTION.captures(line).map(|found| found["opcode"].to_owned());
    let first = lines.iter().position(|line| opcode(line).is_some())?;
    let last = lines.iter().rposition(|line| opcode(line).is_some())?;

    // Only what stands outside a whole module can be dropped without losing a part of it.
    let is_other = |line: &str| !line.trim().is_empty() && !line.trim_start().starts_with(';');
    let mut dropped: Vec<_> = (0..first).filter(|&at| is_other(lines[at])).collect();
    if !dropped.is_empty() && opcode(lines[first])? != "OpCapability" {
        return None;
    }
    if opcode(lines[last])? == "OpFunctionEnd" {
        dropped.extend((last + 1..lines.len()).filter(|&at| is_other(lines[at])));
    }

    for &at in &dropped {
        lines[at] = "";
    }
    let dropped = dropped.into_iter().map(|at| at + 1).collect();
    Some(PastedAssembly { text: in_ascii(&lines.join("\n")), dropped })
}

/// Undoes typography, except within strings.
fn in_ascii(text: &str) -> String {
    enum Within {
        Code,
        Comment,
        /// With the quote that ends it.
        Text(char),
    }

    let mut result = String::with_capacity(text.len());
    let mut within = Within::Code;
    let mut characters = text.chars();
    while let Some(c) = characters.next() {
        match (&within, c) {
            (Within::Text(_), '\\') => {
                result.extend([Some(c), characters.next()].into_iter().flatten())
            }
            (Within::Text(closing), _) if c == *closing || c == '"' => {
                within = Within::Code;
                result.push('"');
            }
            (Within::Text(_), _) => result.push(c),
            (Within::Code, '"' | '“' | '”') => {
                within = Within::Text(if c == '"' { c } else { '”' });
                result.push('"');
            }
            (_, '\n') => {
                within = Within::Code;
                result.push(c);
            }
            (_, ';') => {
                within = Within::Comment;
                result.push(c);
            }
            (_, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' | '\u{ad}') => {}
            (Within::Code, '−' | '–' | '‑') => result.push('-'),
            _ => result.push(if c.is_whitespace() && c != '\t' { ' ' } else { c }),
        }
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typography_goes_from_the_code_and_stays_in_strings() {
        let pasted = "Try:\n```\n; it's \"odd\nOpCapability\u{a0}Shader\n%1 = OpString \"a\u{a0}“b” \\\" ;\"\n\
                      OpName %2 “main”\n\u{200b}%3 = OpConstant %4 −1\nOpFunctionEnd\n```\n";
        let clean = "\n\n; it's \"odd\nOpCapability Shader\n%1 = OpString \"a\u{a0}“b” \\\" ;\"\n\
                     OpName %2 \"main\"\n%3 = OpConstant %4 -1\nOpFunctionEnd\n\n";
        let found = assembly(pasted).unwrap();
        assert_eq!((found.text.as_str(), found.dropped), (clean, vec![1, 2, 9]));
    }

    #[test]
    fn text_before_the_middle_of_a_module_is_not_dropped() {
        assert!(assembly("1 OpCapability Shader\nOpMemoryModel Logical GLSL450\n").is_none());
    }
}
