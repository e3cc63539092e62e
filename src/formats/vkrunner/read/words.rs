//! One line, word by word. An error is the cause, without the line's number.

use ash::vk;
use half::f16;

use crate::case::data::format_named;
use crate::case::{BindingPoint, Float, Number, Scalar};
use crate::formats::vkrunner::dialect::Dialect;

const PUNCTUATION: [char; 5] = ['(', ')', ',', '|', '%'];

#[derive(Clone, Copy)]
pub struct Words<'a> {
    rest: &'a str,
}

impl<'a> Words<'a> {
    pub fn new(line: &'a str) -> Self {
        Self { rest: line }
    }

    pub fn is_empty(self) -> bool {
        self.peek().is_none()
    }

    pub fn peek(mut self) -> Option<&'a str> {
        self.take()
    }

    fn take(&mut self) -> Option<&'a str> {
        let text = self.rest.trim_start();
        let length = match text.chars().next()? {
            '#' => return None,
            first if PUNCTUATION.contains(&first) => 1,
            _ => {
                let ends_word = |c: char| c.is_whitespace() || c == '#' || PUNCTUATION.contains(&c);
                text.find(ends_word).unwrap_or(text.len())
            }
        };

        let (word, rest) = text.split_at(length);
        self.rest = rest;
        Some(word)
    }

    /// Takes these words if they come next.
    pub fn accept(&mut self, phrase: &str) -> bool {
        let mut ahead = *self;
        let is_next = phrase.split(' ').all(|word| ahead.take() == Some(word));
        if is_next {
            *self = ahead;
        }
        is_next
    }

    pub fn end(&mut self) -> Result<(), String> {
        self.take().map_or(Ok(()), |word| Err(format!("expected no more, found '{word}'")))
    }

    /// The rest of the line, as it stands.
    pub fn remainder(&mut self) -> &'a str {
        std::mem::take(&mut self.rest).trim()
    }

    pub fn parse<T>(
        &mut self,
        what: &str,
        parse: impl FnOnce(&'a str) -> Option<T>,
    ) -> Result<T, String> {
        let word = self.take().ok_or_else(|| format!("expected {what}, found the line's end"))?;
        parse(word).ok_or_else(|| format!("expected {what}, found '{word}'"))
    }

    pub fn unsigned(&mut self, what: &str) -> Result<u32, String> {
        self.parse(what, |word| integer(word)?.try_into().ok())
    }

    pub fn float(&mut self, what: &str) -> Result<Float, String> {
        self.parse(what, |word| {
            let bits = hexadecimal(word).and_then(|bits| u32::try_from(bits).ok());
            bits.map(f32::from_bits).or_else(|| Some(word.parse::<f64>().ok()? as f32)).map(Float)
        })
    }

    pub fn double(&mut self, what: &str) -> Result<f64, String> {
        self.parse(what, |word| hexadecimal(word).map(f64::from_bits).or(word.parse().ok()))
    }

    pub fn format(&mut self) -> Result<vk::Format, String> {
        self.parse("a format, such as R8G8B8A8_UNORM", format_named)
    }

    /// `BINDING` or `SET:BINDING`.
    pub fn binding_point(&mut self) -> Result<BindingPoint, String> {
        self.parse("a binding", |word| {
            let (set, binding) = word.split_once(':').unwrap_or(("0", word));
            Some(BindingPoint { set: set.parse().ok()?, binding: binding.parse().ok()? })
        })
    }

    /// The bits of a value of this type.
    pub fn value(&mut self, scalar: Scalar, dialect: Dialect) -> Result<u64, String> {
        let what = match scalar {
            Scalar::Float { .. } => "a number".into(),
            _ => format!("an integer of {} bits", scalar.bits()),
        };
        self.parse(&what, |word| value(word, scalar, dialect))
    }

    /// Numbers that may have commas between them, and parentheses around them.
    pub fn list<T>(
        &mut self,
        count: usize,
        mut item: impl FnMut(&mut Self) -> Result<T, String>,
    ) -> Result<Vec<T>, String> {
        let is_open = self.accept("(");
        let mut items = vec![item(self)?];
        while items.len() < count {
            self.accept(",");
            items.push(item(self)?);
        }

        if is_open {
            self.parse("')'", |word| (word == ")").then_some(()))?;
        }
        Ok(items)
    }
}

pub fn integer(word: &str) -> Option<i128> {
    match word.strip_prefix('-').and_then(hexadecimal) {
        Some(magnitude) => Some(-i128::from(magnitude)),
        None => hexadecimal(word).map(i128::from).or(word.parse().ok()),
    }
}

fn hexadecimal(word: &str) -> Option<u64> {
    u64::from_str_radix(word.strip_prefix("0x")?, 16).ok()
}

fn value(word: &str, scalar: Scalar, dialect: Dialect) -> Option<u64> {
    // Amber cuts an integer down to its type, and VkRunner refuses one that is too large.
    let width = if dialect == Dialect::VkScript { 64 } else { scalar.bits() };
    let fitting = |value: &i128| (-(1 << (width - 1))..1 << width).contains(value);
    if !scalar.is_float() {
        return Some(scalar.bits_of(Number::Integer(integer(word).filter(fitting)?)));
    }

    match (dialect, hexadecimal(word)) {
        (Dialect::VkRunner, Some(bits)) => fitting(&bits.into()).then_some(bits),
        (Dialect::VkScript, Some(whole)) => Some(scalar.bits_of(Number::Integer(whole.into()))),
        (Dialect::VkRunner, None) if scalar.bits() == 16 => {
            Some(f16::from_f32(word.parse().ok()?).to_bits().into())
        }
        _ => Some(scalar.bits_of(Number::real(word.parse().ok()?))),
    }
}
