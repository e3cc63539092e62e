//! Names, paths, source text and all other strings.

use rspirv::spirv::{ExecutionModel, Op};

use super::{Remnant, by_rank};
use crate::analysis::Snapshot;
use crate::collections::{Idx, Span};
use crate::edit::{Edit, Opportunity, Template, Term};
use crate::ir::{Instruction, Role, WordIndex, encode_text, opcodes};

const MASK: u8 = b'x';

/// How the names of registered extensions start.
const VENDORS: &[&str] = &[
    "SPV_KHR_",
    "SPV_EXT_",
    "SPV_AMD",
    "SPV_ARM_",
    "SPV_GOOGLE_",
    "SPV_INTEL_",
    "SPV_NV",
    "SPV_QCOM_",
];

/// Less their versions.
const INSTRUCTION_SETS: &[&str] = &[
    "GLSL.std",
    "OpenCL.std",
    "OpenCL.DebugInfo",
    "DebugInfo",
    "NonSemantic.ClspvReflection",
    "NonSemantic.DebugBreak",
    "NonSemantic.DebugPrintf",
    "NonSemantic.Shader.DebugInfo",
];

/// One string operand.
struct Text<'a> {
    owner: Instruction<'a>,
    words: Span<WordIndex>,
    bytes: Vec<u8>,
}

pub struct EntryPointRenaming {
    pub model: Option<ExecutionModel>,
    pub old: Vec<u8>,
    pub new: String,
    pub opportunity: Opportunity,
}

/// To `main`, or to `main1` and so on where that is taken.
pub fn plain_entry_points(snapshot: &Snapshot) -> Vec<EntryPointRenaming> {
    let taken: Vec<_> = snapshot
        .entry_points()
        .map(|entry| (entry.execution_model(), entry.text()))
        .collect();
    let mut used = taken.clone();
    let mut all = Vec::new();

    for (entry, (model, old)) in snapshot
        .entry_points()
        .zip(taken)
        .filter(|(_, (_, name))| !is_plain(name))
    {
        let names =
            std::iter::once("main".into()).chain((1..).map(|number| format!("main{number}")));
        let is_free = |name: &String| !used.contains(&(model, name.clone().into_bytes()));
        let Some(new) = names.into_iter().find(is_free) else { continue };
        used.push((model, new.clone().into_bytes()));

        // Reflection repeats the name, and must agree.
        let echoes = snapshot.all(Op::String).filter(|string| string.text() == old);
        let texts = [*entry]
            .into_iter()
            .chain(echoes)
            .filter_map(|owner| texts_of(owner).next());
        let edits = texts.map(|text| text.rewritten(new.as_bytes()));

        let opportunity = Opportunity::new(entry.position, edits).keeping_values().growing();
        all.push(EntryPointRenaming { model, old, new, opportunity });
    }
    all
}

/// A short name or, for a bug that needs more of a string, one of its length and shape.
pub fn plain_texts(snapshot: &Snapshot) -> Vec<Opportunity> {
    let entry_points: Vec<_> = snapshot.entry_points().map(|entry| entry.text()).collect();
    let is_free = |text: &Text<'_>| match text.owner.op {
        Op::EntryPoint | Op::Extension | Op::ExtInstImport => false,
        Op::String if entry_points.contains(&text.bytes) => !is_reflected(snapshot, text.owner),
        _ => true,
    };

    by_rank(unusual_texts(snapshot).filter(is_free).map(|text| {
        let op = text.owner.op;
        let only_describes =
            op == Op::String || opcodes::is_name(op) || opcodes::is_source_information(op);

        let offer = |new: Vec<u8>| {
            let offer = Opportunity::new(text.owner.position, [text.rewritten(&new)]).variant(new);
            Opportunity { keeps_values: only_describes, ..offer.keeping_loops_finite() }
        };
        choices(snapshot, &text).into_iter().map(offer).collect()
    }))
}

fn is_reflected(snapshot: &Snapshot, string: Instruction<'_>) -> bool {
    snapshot
        .users(string.id())
        .any(|user| user.op == Op::ExtInst && !snapshot.is_debug_info(user))
}

fn choices(snapshot: &Snapshot, text: &Text<'_>) -> Vec<Vec<u8>> {
    let bytes = &text.bytes;
    let masked = |is_hidden: &dyn Fn(usize) -> bool| -> Vec<u8> {
        (0..bytes.len())
            .map(|at| if is_hidden(at) { MASK } else { bytes[at] })
            .collect()
    };

    let specifiers = format_specifiers(bytes);
    let is_letter = |at: usize| bytes[at].is_ascii_alphanumeric() && bytes[at] != MASK;
    let letters: Vec<_> = (0..bytes.len()).filter(|&at| is_letter(at)).collect();
    let middle = letters.get(letters.len() / 2).copied().unwrap_or(0);

    // Lines and columns are checked against source text.
    let is_source = text.owner.op == Op::String
        && snapshot
            .uses(text.owner.id())
            .any(|found| snapshot.holds_source_text(found.user, found.word));
    let is_format = text.owner.op == Op::String && !is_source && specifiers.contains(&true);

    let mut all = Vec::new();
    if is_format {
        all.push(masked(&|at| !specifiers[at] && bytes[at] != b'\n'));
    } else {
        // One word long, so that no other pass shortens it into something that is not plain.
        all.extend(
            (!is_source).then(|| format!("n{}", text.owner.position.index() % 100).into_bytes()),
        );
        all.push(masked(&|at| bytes[at] != b'\n'));
        all.push(masked(&is_letter));
        all.push(masked(&|at| is_letter(at) && at < middle));
        all.push(masked(&|at| is_letter(at) && at >= middle));
    }

    all.retain(|choice| choice != bytes);
    all.dedup();
    all
}

/// For each byte, whether it is in something like `%v3f`. A `printf` must go on matching its arguments.
fn format_specifiers(text: &[u8]) -> Vec<bool> {
    let mut is_within = false;
    let next = |&byte: &u8| {
        let is_part = byte == b'%' || is_within && byte.is_ascii_graphic();
        is_within = is_part && (byte == b'%' && !is_within || b"0123456789.+-#hlv".contains(&byte));
        is_part
    };
    text.iter().map(next).collect()
}

pub(super) fn remnants(snapshot: &Snapshot) -> impl Iterator<Item = Remnant> {
    unusual_texts(snapshot).map(|text| {
        let kind = match text.owner.op {
            Op::EntryPoint => "entry point",
            Op::Name | Op::MemberName => "name",
            Op::Extension | Op::ExtInstImport => "extension",
            Op::Source | Op::SourceContinued => "source text",
            _ => "string",
        };
        Remnant { kind, text: format!("{:?}", String::from_utf8_lossy(&text.bytes)) }
    })
}

fn unusual_texts(snapshot: &Snapshot) -> impl Iterator<Item = Text<'_>> {
    let is_public = |text: &Text<'_>| {
        let name = String::from_utf8_lossy(&text.bytes);
        let bare = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        matches!(text.owner.op, Op::Extension | Op::ExtInstImport)
            && (VENDORS.iter().any(|start| name.starts_with(start))
                || INSTRUCTION_SETS.contains(&bare))
    };
    snapshot
        .instructions()
        .flat_map(texts_of)
        .filter(move |text| !is_plain(&text.bytes) && !is_public(text))
}

/// It could have been made here.
fn is_plain(text: &[u8]) -> bool {
    let is_numbered = |stem: &[u8]| {
        text.strip_prefix(stem)
            .is_some_and(|rest| rest.len() <= 2 && rest.iter().all(u8::is_ascii_digit))
    };
    let says_nothing = |(&byte, is_specifier): (&u8, bool)| {
        is_specifier || byte == MASK || byte.is_ascii() && !byte.is_ascii_alphanumeric()
    };

    is_numbered(b"main")
        || is_numbered(b"n")
        || text.iter().zip(format_specifiers(text)).all(says_nothing)
}

fn texts_of(owner: Instruction<'_>) -> impl Iterator<Item = Text<'_>> {
    let all_words = owner.span_from(WordIndex::FIRST_OPERAND).iter();
    let mut words = all_words.filter(move |&word| owner.role(word) == Role::Text);

    std::iter::from_fn(move || {
        let start = words.next()?;
        let is_last = |word: WordIndex| owner.word(word).to_le_bytes().contains(&0);
        let last = if is_last(start) {
            start
        } else {
            words.find(|&word| is_last(word)).unwrap_or(owner.end() - 1)
        };

        let words = Span::new(start, last + 1);
        let bytes = words.iter().flat_map(|word| owner.word(word).to_le_bytes());
        Some(Text { owner, words, bytes: bytes.take_while(|&byte| byte != 0).collect() })
    })
}

impl Text<'_> {
    fn rewritten(&self, new: &[u8]) -> Edit {
        let rest = self
            .owner
            .span_from(self.words.end)
            .iter()
            .map(|word| Term::of(self.owner, word));
        let template = Template::copy(self.owner)
            .truncated(self.words.start)
            .extended(encode_text(new).into_iter().map(Term::Literal))
            .extended(rest);
        Edit::rewrite(self.owner.position, template)
    }
}
