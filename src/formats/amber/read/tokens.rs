//! A script's text as words and numbers.

use std::fmt;

use crate::case::{Float, Number};
use crate::formats::amber::dialect::NOTE;
use crate::formats::amber::words::Words;
use crate::formats::script::ScriptError;

pub type Result<T> = std::result::Result<T, ScriptError>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    Word(&'a str),
    /// Without its quotes, and with its escapes.
    Quoted(&'a str),
    Number(Number),
    Note,
    LineEnd,
    End,
}

impl fmt::Display for Token<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Word(text) | Self::Quoted(text) => write!(f, "'{text:.80}'"),
            Self::Number(number) => write!(f, "{number}"),
            Self::Note => write!(f, "'{NOTE}'"),
            Self::LineEnd => f.write_str("the end of the line"),
            Self::End => f.write_str("the end of the file"),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Tokens<'a> {
    rest: &'a str,
    /// Of the last token.
    line: u32,
    line_of_rest: u32,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text.trim_start_matches('\u{feff}'), line: 1, line_of_rest: 1 }
    }

    pub fn line(&self) -> u32 {
        self.line
    }

    pub fn next(&mut self) -> Token<'a> {
        self.skip_blanks();
        self.line = self.line_of_rest;

        let (token, length) = match self.rest.as_bytes() {
            [] => (Token::End, 0),
            [b'\n', ..] => (Token::LineEnd, 1),
            [b'#', ..] => (Token::Note, NOTE.len()),
            [b'"', ..] => quoted(self.rest),
            [b',' | b'(' | b')', ..] => (Token::Word(&self.rest[..1]), 1),
            _ => word_or_number(self.rest),
        };
        self.advance(length);
        token
    }

    pub fn peek(&self) -> Token<'a> {
        self.clone().next()
    }

    /// The next that is not the end of a line.
    pub fn next_across_lines(&mut self) -> Token<'a> {
        loop {
            match self.next() {
                Token::LineEnd => {}
                token => return token,
            }
        }
    }

    pub fn at_line_end(&self) -> bool {
        matches!(self.peek(), Token::LineEnd | Token::End | Token::Note)
    }

    pub fn at_number(&self) -> bool {
        matches!(self.peek(), Token::Number(_))
    }

    /// Whether this keyword comes next; if so, it is read.
    pub fn take(&mut self, keyword: &str) -> bool {
        let is_next = self.peek() == Token::Word(keyword);
        if is_next {
            self.next();
        }
        is_next
    }

    pub fn expect(&mut self, keyword: &str) -> Result<()> {
        match self.next() {
            Token::Word(word) if word == keyword => Ok(()),
            other => Err(self.unexpected(keyword, other)),
        }
    }

    pub fn word(&mut self, what: &str) -> Result<&'a str> {
        match self.next() {
            Token::Word(word) => Ok(word),
            other => Err(self.unexpected(what, other)),
        }
    }

    /// A word, or text in quotes.
    pub fn text(&mut self, what: &str) -> Result<String> {
        match self.next() {
            Token::Word(word) => Ok(word.into()),
            Token::Quoted(text) => Ok(unescaped(text)),
            other => Err(self.unexpected(what, other)),
        }
    }

    pub fn one_of<T: Copy + PartialEq>(&mut self, words: &Words<T>) -> Result<T> {
        let word = self.word(words.what)?;
        words.value(word).ok_or_else(|| self.unknown(words.what, word))
    }

    pub fn number(&mut self, what: &str) -> Result<Number> {
        match self.next() {
            Token::Number(number) => Ok(number),
            other => Err(self.unexpected(what, other)),
        }
    }

    pub fn float(&mut self, what: &str) -> Result<Float> {
        Ok(Float(self.number(what)?.to_f64() as f32))
    }

    pub fn integer<T: TryFrom<i128>>(&mut self, what: &str) -> Result<T> {
        match self.next() {
            Token::Number(Number::Integer(value)) => T::try_from(value)
                .map_err(|_| self.error(format!("{value} is out of range for {what}"))),
            other => Err(self.unexpected(&format!("an integer for {what}"), other)),
        }
    }

    pub fn integers<T: TryFrom<i128> + Copy + Default, const N: usize>(
        &mut self,
        what: &str,
    ) -> Result<[T; N]> {
        let mut values = [T::default(); N];
        for value in &mut values {
            *value = self.integer(what)?;
        }
        Ok(values)
    }

    pub fn positive(&mut self, what: &str) -> Result<u32> {
        match self.integer(what)? {
            0 => Err(self.error(format!("{what} must not be 0"))),
            value => Ok(value),
        }
    }

    pub fn end_statement(&mut self) -> Result<()> {
        match self.next() {
            Token::LineEnd | Token::End => Ok(()),
            other => Err(self.unexpected("the end of the line", other)),
        }
    }

    /// The next token of the block that starts at line `opening`; `None` for its `END`.
    pub fn token_in_block(&mut self, opening: u32) -> Result<Option<Token<'a>>> {
        match self.next_across_lines() {
            Token::Word("END") => Ok(None),
            Token::End => Err(unclosed(opening)),
            token => Ok(Some(token)),
        }
    }

    pub fn word_in_block(&mut self, opening: u32) -> Result<Option<&'a str>> {
        match self.token_in_block(opening)? {
            None => Ok(None),
            Some(Token::Word(word)) => Ok(Some(word)),
            Some(other) => Err(self.unexpected("a word or END", other)),
        }
    }

    /// From the next line up to an `END` that closes a line, with the number of its first line.
    pub fn verbatim(&mut self) -> Result<(&'a str, u32)> {
        self.end_statement()?;
        let (rest, first_line) = (self.rest, self.line_of_rest);

        let closes = |&start: &usize| {
            let ends_a_name = rest[..start].ends_with(|c: char| c.is_ascii_uppercase() || c == '_');
            let after = rest[start + "END".len()..].trim_start_matches(is_blank);
            !ends_a_name && (after.is_empty() || after.starts_with(['\n', '#']))
        };
        let length = rest.match_indices("END").map(|(start, _)| start).find(closes);
        let length = length.ok_or_else(|| unclosed(self.line))?;

        self.advance(length);
        self.expect("END")?;
        Ok((&rest[..length], first_line))
    }

    pub fn error(&self, cause: impl Into<String>) -> ScriptError {
        ScriptError::Malformed { line: self.line, cause: cause.into() }
    }

    pub fn unexpected(&self, wanted: &str, found: Token<'_>) -> ScriptError {
        self.error(format!("expected {wanted}, found {found}"))
    }

    pub fn unknown(&self, wanted: &str, found: &str) -> ScriptError {
        self.unexpected(wanted, Token::Word(found))
    }

    pub fn unsupported(&self, what: &str) -> ScriptError {
        ScriptError::Unsupported { line: self.line, what: what.into() }
    }

    /// Comments too, and a backslash that continues the line.
    fn skip_blanks(&mut self) {
        loop {
            self.rest = self.rest.trim_start_matches(is_blank);
            let continued =
                self.rest.strip_prefix('\\').map(|rest| rest.trim_start_matches(is_blank));

            if let Some(next_line) = continued.and_then(|rest| rest.strip_prefix('\n')) {
                self.advance(self.rest.len() - next_line.len());
            } else if self.rest.starts_with('#') && !self.rest.starts_with(NOTE) {
                self.advance(self.rest.find('\n').unwrap_or(self.rest.len()));
            } else {
                return;
            }
        }
    }

    fn advance(&mut self, length: usize) {
        let (passed, rest) = self.rest.split_at(length);
        let lines = passed.bytes().filter(|&byte| byte == b'\n').count();
        self.line_of_rest = self.line_of_rest.saturating_add(lines as u32);
        self.rest = rest;
    }
}

fn unclosed(line: u32) -> ScriptError {
    ScriptError::Malformed { line, cause: "this block has no END".into() }
}

fn is_blank(character: char) -> bool {
    character != '\n' && (character.is_whitespace() || character == '\0')
}

fn quoted(text: &str) -> (Token<'_>, usize) {
    let mut is_escaped = false;
    let closing = text[1..].find(|character| {
        let closes = character == '"' && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        closes
    });

    match closing {
        Some(length) => (Token::Quoted(&text[1..=length]), length + 2),
        None => (Token::Quoted(&text[1..]), text.len()),
    }
}

fn unescaped(text: &str) -> String {
    let mut characters = text.chars();
    let next = || match characters.next()? {
        '\\' => characters.next().map(|escaped| match "abtnvfr".find(escaped) {
            Some(index) => char::from(7 + index as u8),
            None => escaped,
        }),
        plain => Some(plain),
    };
    std::iter::from_fn(next).collect()
}

fn word_or_number(text: &str) -> (Token<'_>, usize) {
    let ends_word = |c: char| is_blank(c) || matches!(c, '\n' | ',' | '(' | ')');
    let word = &text[..text.find(ends_word).unwrap_or(text.len())];

    // A percent sign or a comment may follow a number at once.
    let digits = word.split(['%', '#']).next().unwrap_or(word);
    match number(digits) {
        Some(number) => (Token::Number(number), digits.len()),
        None => (Token::Word(word), word.len()),
    }
}

fn number(word: &str) -> Option<Number> {
    let unsigned = word.strip_prefix('-').unwrap_or(word);
    if word.eq_ignore_ascii_case("nan") {
        Some(Number::real(f64::NAN))
    } else if !unsigned.trim_start_matches('.').starts_with(|c: char| c.is_ascii_digit()) {
        None
    } else if let Some(digits) = word.strip_prefix("0x") {
        u64::from_str_radix(digits, 16).ok().map(|value| Number::Integer(value.into()))
    } else {
        word.parse().map(Number::Integer).or_else(|_| word.parse().map(Number::real)).ok()
    }
}
