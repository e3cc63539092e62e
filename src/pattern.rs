//! Regular expressions that are written in this program.

use regex::Regex;

pub fn fixed(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is fixed")
}
