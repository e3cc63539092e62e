//! A stack, and the part of it that tells one bug from another.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::pattern::fixed;

/// The frames that a signature shows. Fewer would confuse the callers of a shared helper; more
/// would hold on to the route to a bug.
pub const SHOWN: usize = 3;

/// A tool that gives up does so through helpers of its own, which come on top.
const COMPARED_WHEN_DELIBERATE: usize = SHOWN + 2;

/// In a stripped Rust program, the standard library's frames cannot be told from the others.
const COMPARED_IN_STRIPPED_PANIC: usize = 16;

/// The frames whose line counts too: the failing one, and the call that a large `switch` may make.
const WITH_PLACE: usize = 2;

static RUNTIME_OBJECT: LazyLock<Regex> = LazyLock::new(|| {
    fixed(concat!(
        r"^(lib(c|m|dl|pthread|stdc\+\+|c\+\+(abi)?|gcc_s|unwind|[altm]san|ubsan|clang_rt|ffi)|ld)[.-]",
        r"|^(libsystem_\w+|libdyld|libobjc\.A)\.dylib$|^dyld$",
        r"|^(sh|dash|bash|zsh|ksh|busybox|timeout)$|^(lib)?(python|perl)[\d.]*(\.so.*)?$",
    ))
});

static RUNTIME_SOURCE: LazyLock<Regex> = LazyLock::new(|| {
    fixed(concat!(
        r"/include/c\+\+/|^/usr/include/.*bits/|^/rustc/|/rustlib/|libsanitizer/|compiler-rt/",
        r"|sysdeps/|/csu/|/lib/python[\d.]+/([^/]+|([^sd/]|s[^i]|d[^i]).*)$|^<frozen|^node:|/src/runtime/",
    ))
});

static RUNTIME_FUNCTION: LazyLock<Regex> = LazyLock::new(|| {
    fixed(concat!(
        r"^(std|core|alloc|__gnu_cxx|__cxxabiv1|__rustc|__[altm]san|__sanitizer|llvm::sys)::",
        r"|^(__interceptor_|__[altm]san_|__ubsan_|__cxa_|_Unwind_|__libc_|__GI_|__pthread_|__assert",
        r"|__run_exit|__mem|__str|__rust_|rust_panic|rust_begin_unwind|java\.|jdk\.|runtime\.)",
        r"|^(abort|raise|gsignal|kill|_?exit|_start|start_thread|clone3?|SignalHandler|<unknown>)$",
    ))
});

static RUST_HASH: LazyLock<Regex> =
    LazyLock::new(|| fixed(r"::h[0-9a-f]{16}$|\[[0-9a-f]{12,16}\]"));

#[derive(Clone, Debug, Default)]
pub struct Frame {
    pub function: Option<String>,
    /// A path and a line.
    pub source: Option<(String, u32)>,
    /// The path of a program or library, and an offset into it.
    pub object: Option<(String, u64)>,
}

/// How a stack came to an end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Fault,
    Overflow,
    /// An assertion, an exception, a panic or a call of `exit`.
    Deliberate,
}

/// The frames of the tool's own code, innermost first.
#[derive(Clone, Debug)]
pub struct Stack {
    frames: Vec<Frame>,
    cause: Cause,
}

impl Frame {
    /// The function or, without symbols, the place.
    pub fn name(&self) -> String {
        match &self.function {
            Some(function) => {
                RUST_HASH.replace_all(function, "").replace("(anonymous namespace)::", "")
            }
            None => self.place().unwrap_or_else(|| "?".into()),
        }
    }

    fn place(&self) -> Option<String> {
        let source = self.source.as_ref().map(|(path, line)| format!("{}:{line}", file_name(path)));
        let object = self.object.as_ref().map(|(path, at)| format!("{}+{at:#x}", file_name(path)));
        source.or(object)
    }

    fn name_and_place(&self) -> String {
        match self.place().filter(|_| self.function.is_some()) {
            Some(place) => format!("{} at {place}", self.name()),
            None => self.name(),
        }
    }

    /// Inside `abort`, `memcpy` or `std::vector`, all crashes look alike.
    fn is_runtime(&self) -> bool {
        self.object.as_ref().is_some_and(|(path, _)| RUNTIME_OBJECT.is_match(file_name(path)))
            || self.source.as_ref().is_some_and(|(path, _)| RUNTIME_SOURCE.is_match(path))
            || RUNTIME_FUNCTION.is_match(&qualified(&self.name()))
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// A function's name without its return type, template arguments and parameters.
fn qualified(function: &str) -> String {
    // Rust's `<Vec<T> as Index<I>>::index` belongs to its type or, for a primitive, to its trait.
    if let Some((ty, implemented)) = function.strip_prefix('<').and_then(|f| f.split_once(" as ")) {
        return if ty.contains("::") { ty } else { implemented }.trim_start_matches('&').into();
    } else if function == "<unknown>" {
        return function.into();
    }

    let mut depth = 0_usize;
    let mut outer = String::new();
    for c in function.split("::operator").next().unwrap_or(function).chars() {
        match c {
            '<' | '(' => depth += 1,
            '>' | ')' => depth = depth.saturating_sub(1),
            _ if depth == 0 => outer.push(c),
            _ => {}
        }
    }
    outer.split(' ').rfind(|word| !matches!(*word, "" | "const" | "&")).unwrap_or("").into()
}

impl Stack {
    /// `None` if no frame is the tool's own, as in a shell script.
    pub fn new(frames: Vec<Frame>, cause: Cause) -> Option<Self> {
        let starts_program = |frame: &Frame| {
            frame.function.as_deref().is_some_and(|name| name.starts_with("__libc_start"))
        };
        let below_start = frames.into_iter().take_while(|frame| !starts_program(frame));
        let own: Vec<_> = below_start.filter(|frame| !frame.is_runtime()).collect();

        let cycle = if cause == Cause::Overflow { cycle(&own) } else { Vec::new() };
        let stack = match cycle.is_empty() {
            true if cause == Cause::Overflow => {
                Self { frames: without_recursion(own), cause: Cause::Fault }
            }
            true => Self { frames: without_recursion(own), cause },
            false => Self { frames: cycle, cause },
        };
        (!stack.frames.is_empty()).then_some(stack)
    }

    pub fn depth(&self) -> usize {
        self.frames.len()
    }

    pub fn names(&self) -> impl Iterator<Item = String> {
        self.frames.iter().map(Frame::name)
    }

    /// The programs and libraries that the frames are in.
    pub fn objects(&self) -> BTreeSet<&str> {
        self.frames.iter().filter_map(|frame| Some(frame.object.as_ref()?.0.as_str())).collect()
    }

    /// Every frame, for a person to compare.
    pub fn listing(&self) -> impl Iterator<Item = String> {
        self.frames.iter().map(Frame::name_and_place)
    }

    /// What must be the same in another run for it to show the same bug.
    pub fn identity(&self, is_panic: bool) -> impl Iterator<Item = String> {
        let compared = match self.cause {
            Cause::Fault => SHOWN,
            Cause::Overflow => usize::MAX,
            _ if is_panic && self.frames[0].function.is_none() => COMPARED_IN_STRIPPED_PANIC,
            Cause::Deliberate => COMPARED_WHEN_DELIBERATE,
        };
        self.listing().take(WITH_PLACE).chain(self.names().skip(WITH_PLACE)).take(compared)
    }
}

/// Where in its cycle a runaway recursion hits the end of the stack is chance, so only the
/// functions that recur count, in alphabetical order.
fn cycle(frames: &[Frame]) -> Vec<Frame> {
    let names: Vec<_> = frames.iter().map(Frame::name).collect();
    let recurs = |name: &&String| names.iter().filter(|other| other == name).count() > 2;
    let recurring: BTreeSet<_> = names.iter().filter(recurs).collect();
    recurring
        .into_iter()
        .map(|name| Frame { function: Some(name.clone()), ..Frame::default() })
        .collect()
}

/// How deep a tool has recursed follows from the module's nesting, which is free to shrink.
fn without_recursion(frames: Vec<Frame>) -> Vec<Frame> {
    let names: Vec<_> = frames.iter().map(Frame::name).collect();
    let mut kept = Vec::new();
    let mut next = 0;
    while let Some(frame) = frames.get(next) {
        kept.push(frame.clone());
        next = names.iter().rposition(|name| *name == names[next]).unwrap_or(next) + 1;
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(functions: &[&str], cause: Cause) -> Vec<String> {
        let frame = |name: &&str| Frame { function: Some((*name).into()), ..Frame::default() };
        Stack::new(functions.iter().map(frame).collect(), cause)
            .iter()
            .flat_map(Stack::names)
            .collect()
    }

    #[test]
    fn only_the_tools_own_frames_count_whatever_their_names() {
        let stack = [
            "raise",
            "abort",
            "int& std::vector<int, std::allocator<int> >::operator[](unsigned long)",
            "<usize as core::slice::index::SliceIndex<[T]>>::index",
            "<naga::Arena<T> as core::ops::Index<H>>::index",
            "fold_abort_call",
            "std::string ir::name(std::vector<int> const&) const",
            "__libc_start_main",
            "unnamed_entry",
        ];
        assert_eq!(names(&stack, Cause::Fault), stack[4..7]);
    }

    #[test]
    fn the_depth_of_a_recursion_does_not_count() {
        for stack in
            [&["lower", "walk", "main"][..], &["lower", "walk", "if", "walk", "walk", "main"]]
        {
            assert_eq!(names(stack, Cause::Fault), ["lower", "walk", "main"]);
        }
    }

    #[test]
    fn an_overflow_is_known_by_its_cycle() {
        for stack in [["leaf", "b", "a", "b", "a", "b", "a"], ["a", "b", "a", "b", "a", "b", "a"]] {
            assert_eq!(names(&stack, Cause::Overflow), ["a", "b"]);
        }
    }
}
