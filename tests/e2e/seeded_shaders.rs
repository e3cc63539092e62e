//! Small compute shaders, made from a seed. Their behaviour is defined: every variable is
//! initialised, every loop ends, and every index is in bounds.

use std::ops::Range;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// Each list has something for one pass, and something that the pass must leave alone.
///
/// `$v` is a variable, `$n` a small number, `$e` an expression, `$i` one that may use the loop's
/// counter, `$k` any constant, `$o` an operator, `$L` the head of a loop and `$s` a statement.
const THEMES: [&[&str]; 5] = [
    // Loads and stores.
    &[
        "$v = $e; $v = $e; a = a;",
        "{ int t = $e; t = $v; if ($v < $n) t = $e; $v += t; }",
        "{ ivec2 w = ivec2($v, $n); $v = w.x; w = ivec2($n, b); w.y = $e; $v += w.x - w.y; }",
        "{ int t[2] = int[](a, b); t[$v & 1] = $e; $v = t[0]; int unread = $e; }",
        "$v = $e; bump($v); $v += $v;",
        "{ int t = $v; a = $e; $v = t; b = t; }",
    ],
    // Closed forms and expressions.
    &[
        "$L $v += $n * i + $v;",
        "$L { a += $n; b -= $i; }",
        "$L { x[i + 8] = i + b + $n + b + c; a += $n; }",
        "{ int j = $v; $L { y[i] = $n * i + j; j += $n; } $v += j; }",
        "{ int i = $n; do { $v += i * i; } while (--i > 0); $v += i; }",
        "for (int j = 0; j < $n; j++) $L $v += j + $i;",
        "a = b + b * $k + c - c * $n + $k - 1;",
        "{ int i = 0; while (true) { $v += $n; if (++i >= $n) break; $v = i; } }",
    ],
    // Loops that can be split.
    &[
        "$L { x[i + 8] = $i; y[i] += $i; }",
        "$L { a = a * $n + i; b ^= y[i]; x[i + 8] = c; }",
        "$L { y[2 * i] = $i; y[2 * i + 1] += i; }",
        "{ int i = x[3] & 3; int idle = 0; do { y[i] = i; idle ^= i; a *= $n; } while (++i < 6); }",
        "$L { if (i > $n) y[i] = a; else x[i + 8] -= i; b = b * b + 1; }",
    ],
    // Loops in which the order matters.
    &[
        "$L { y[i] = $i; a += y[i + 1]; }",
        "$L { y[i + 1] = $i; x[i + 8] = y[i]; }",
        "$L { y[i] = i; if (y[i + 1] > 20) break; b *= $n; }",
        "for (int i = 0; i < 9 && i < y[2]; i++) { y[i] = $n; a = a * 3 + i; }",
        "$L { log(i); x[i + 8] = y[40]; }",
        "$L { if (a > $n) continue; $s $s }",
    ],
    // Constants, calls and branches.
    &[
        "{ int p = $k, q = $k; $v += (p $o q) $o (p >> $n); }",
        "{ int p = $k; $v += p / $n + int(uint(p) % $nu) + (p < $k ? a * 1 : b + 0); }",
        "{ float f = $n.5; ivec2 w = ivec2(a, $n); $v = int(f * 2.0) + w.y + min(w.y, $k); }",
        "$v = pick($e, $v); $v += ivec3(a, b, $n).y;",
        "switch ($v & 3) { case 0: $s case 1: $s break; default: log($v); }",
    ],
];

const STATEMENTS: &[&str] = &["$v = $e;", "$v += $e;", "y[$n] += $v;", "if ($v > $n) $v = $e;"];
const EXPRESSIONS: &[&str] =
    &["$v", "$k", "$v $o $v", "$v * $n - $v", "x[$n] $o $v", "$v + $n - $v"];
const WITH_COUNTER: &[&str] = &["i", "i * $n + $v", "$n - i", "i $o $v", "$k"];
const CONSTANTS: &[&str] = &["0", "1", "(-1)", "$n", "(-$n)", "65536", "2147483647"];
const LOOPS: &[&str] = &[
    "for (int i = 0; i < $n; i++)",
    "for (int i = $n; i >= 0; i--)",
    "for (int i = 1; i <= 9; i += $n)",
    "for (int i = x[$n] & 7, n = x[$n] & 7; i < n; i++)",
    "for (int i = x[$n] & 7; i != 0; i--)",
];

const DECLARATIONS: &str = "#version 450
layout(binding = 0) buffer X { int x[]; };
layout(binding = 1) buffer Y { int y[]; };
void bump(inout int v) { v = v * 3 + 1; }
void log(int v) { y[40] = y[40] * 5 + v; }
int pick(int p, int q) { if (p > q) return p - 1; return q; }";

pub fn seeds() -> Range<u64> {
    let range = std::env::var("SEEDS").unwrap_or("0..1".into());
    let (first, end) = range.split_once("..").expect("SEEDS is such as 10..50");
    first.parse().unwrap()..end.parse().unwrap()
}

pub struct Shaders(Xoshiro256PlusPlus);

impl Shaders {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    /// A few shaders that together use each line of [`THEMES`] once.
    pub fn round(&mut self, lines_each: usize) -> Vec<String> {
        let mut lines = THEMES.concat();
        lines.sort_by_cached_key(|_| self.0.random::<u32>());

        lines.chunks(lines_each).map(|chunk| self.shader(&chunk.join("\n"))).collect()
    }

    fn shader(&mut self, template: &str) -> String {
        let start = "int a = x[0], b = x[1], c = x[2];";
        let body = self.fill(template);
        let end = "x[0] = a; x[1] = b; x[2] = c;";

        format!("{DECLARATIONS}\nvoid main() {{\n{start}\n{body}\n{end}\n}}\n")
    }

    fn fill(&mut self, template: &str) -> String {
        let mut text = template.to_string();

        while let Some(at) = text.find('$') {
            let choices = match text.as_bytes()[at + 1] {
                b'v' => &["a", "b", "c"],
                b'n' => &["1", "2", "3", "4", "5", "7"][..],
                b'o' => &["+", "-", "*", "&", "|", "^"],
                b'e' => EXPRESSIONS,
                b'i' => WITH_COUNTER,
                b'k' => CONSTANTS,
                b'L' => LOOPS,
                _ => STATEMENTS,
            };
            let choice = choices[self.0.random_range(0..choices.len())];
            text.replace_range(at..at + 2, choice);
        }
        text
    }
}
