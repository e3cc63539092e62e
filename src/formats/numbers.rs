//! A binary written out as numbers: `glslangValidator -x` and `--vn`, `glslc -mfmt=c` and `num`, `xxd -i`.

use std::sync::LazyLock;

use reducer_passes::spirv::MAGIC_NUMBER;
use regex::Regex;

use crate::pattern::fixed;

static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| fixed(r"(?<comment>//.*|(?s:/\*.*?\*/)|#.*)|\w+|```|[^\s,\p{Cf}]"));

/// How one file spells its numbers.
#[derive(Clone, Copy)]
struct Notation {
    /// In bytes.
    width: usize,
    /// Hexadecimal without `0x`.
    is_bare: bool,
}

/// The bytes; `None` if the text has no SPIR-V in numbers.
pub fn read(text: &str) -> Option<Result<Vec<u8>, String>> {
    let tokens = TOKEN.captures_iter(text).filter(|found| found.name("comment").is_none());
    let tokens: Vec<_> = tokens.filter_map(|found| found.get(0)).collect();
    let words: Vec<_> = tokens.iter().map(|token| token.as_str()).collect();

    let count_at = |at: usize, notation: Notation| {
        words[at..].iter().take_while(|word| notation.value(word).is_some()).count()
    };
    // A lone magic number is only being talked about.
    let start_in = |from: usize| {
        let mut starts = (from..words.len()).filter_map(|at| Some((at, Notation::at(&words, at)?)));
        starts.find(|&(at, notation)| count_at(at, notation) * notation.width > 4)
    };
    let (start, notation) = start_in(0)?;
    let end = start + count_at(start, notation);

    let line_of = |at: usize| text[..tokens[at].start()].matches('\n').count() + 1;
    let is_closed =
        words.get(end).is_none_or(|word| matches!(*word, "}" | "]" | ")" | ";" | "```"));
    // A prompt or a greeting may follow, but not more numbers, nor the dots that stand for them.
    let is_other_text = || {
        let has_more_numbers =
            words[end..].iter().filter(|word| notation.value(word).is_some()).count() > 4;
        line_of(end) > line_of(end - 1) && !matches!(words[end], "." | "…") && !has_more_numbers
    };
    if !is_closed && !is_other_text() {
        let word = words[end];
        let kind = if notation.width == 1 { "byte" } else { "32-bit word" };
        let problem = format!(
            "it is SPIR-V written out as numbers, but '{word}' in line {} is no {kind}",
            line_of(end)
        );
        return Some(Err(format!(
            "{problem}; copy the numbers again, whole and with nothing between them"
        )));
    } else if let Some((second, _)) = start_in(end) {
        let lines = format!("lines {} and {}", line_of(start), line_of(second));
        return Some(Err(format!("it holds several modules, which start in {lines}; keep one")));
    }

    let values = words[start..end].iter().filter_map(|word| notation.value(word));
    Some(Ok(values
        .flat_map(|value| value.to_le_bytes().into_iter().take(notation.width))
        .collect()))
}

impl Notation {
    /// The notation in which the magic number stands here.
    fn at(words: &[&str], at: usize) -> Option<Self> {
        let opens_list = at == 0 || matches!(words[at - 1], "{" | "[" | "(" | "```");
        let is_prefixed = words[at].starts_with("0x") || words[at].starts_with("0X");
        let notations = [(4, false), (1, false), (4, true), (1, true)]
            .map(|(width, is_bare)| Self { width, is_bare });

        // A dump's offsets would pass for bare numbers, so these must come first.
        notations.into_iter().filter(|_| opens_list || is_prefixed).find(|notation| {
            let values = words[at..].iter().map_while(|word| notation.value(word));
            let bytes =
                values.flat_map(|value| value.to_le_bytes().into_iter().take(notation.width));
            let start: Vec<_> = bytes.take(4).collect();
            start == MAGIC_NUMBER.to_le_bytes() || start == MAGIC_NUMBER.to_be_bytes()
        })
    }

    fn value(self, word: &str) -> Option<u32> {
        let value = if self.is_bare {
            u32::from_str_radix(word, 16).ok().filter(|_| word.len() == 2 * self.width)?
        } else {
            let word = word.trim_end_matches(['u', 'U', 'l', 'L']);
            match word.strip_prefix("0x").or(word.strip_prefix("0X")) {
                Some(digits) => u32::from_str_radix(digits, 16).ok()?,
                None => word.parse().ok()?,
            }
        };
        (self.width == 4 || value < 256).then_some(value)
    }
}

#[cfg(test)]
mod tests {
    use super::read;

    #[test]
    fn words_and_bytes_in_any_of_the_usual_spellings_are_one_binary() {
        for text in [
            "// 11.1.0\n0x07230203,0x00010000",
            "#pragma once\nconst uint32_t a[2] = { /* 0x1 */\n0x7230203u, 0X10000u, };\nint n = 2;",
            "#define MAGIC 0x07230203\nint m = 0x07230203;\n0x07230203,0x10000\n$ Thanks, see bug 12",
            "[119734787, 65536]",
            "07230203 00010000\n",
            "unsigned char a[] = { 0x03, 0x02, 0x23, 0x07, 0x00, 0x00, 0x01, 0x00 };",
            "03 02 23 07 00 00 01 00",
        ] {
            assert_eq!(read(text), Some(Ok(vec![3, 2, 0x23, 7, 0, 0, 1, 0])), "{text}");
        }
    }

    #[test]
    fn a_gap_and_a_second_module_are_errors_with_their_lines() {
        let error = |text| read(text).unwrap().unwrap_err();
        assert!(error("{0x07230203,\n0x1, ...\n0x2}").contains("'.' in line 2"));
        assert!(error("{0x07230203, 0x1};\n\n{0x07230203, 0x2}").contains("lines 1 and 3"));
        assert_eq!(read("0000000 07230203 00010000"), None);
    }
}
