//! Why a run has no one right answer.

use std::fmt;

use crate::ir::Position;
use crate::semantics::{Doubt, NoValue, Undefined};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Arithmetic(Undefined),
    OpUndef,
    Unwritten,
    /// A channel of an attachment that the shader has no output for.
    NoOutput,
    /// An input that no attribute and no earlier stage gives.
    NoInput,
    /// Floats where there are integers, or the reverse.
    WrongType,
    WrongFormat,
    IndexOutOfRange,
    BadAddress,
    Misaligned,
    InactiveInvocation,
    NotUniform,
    DivergentDerivative,
    DivergentBarrier,
    Race,
    SameValueRace,
    NotCoherent,
    NoMemoryBarrier,
    MissingNonUniform,
    FalseAssumption,
    FalseLoopHint,
    Unreachable,
    NoEnd,
    SubgroupSize,
    AtomicOrder,
    NotFinite,

    Rounding,
    /// Any value is right, as for a pixel on the edge of a triangle.
    Unspecified,
    /// Undefined only if the two bindings reach the same place.
    RestrictedAlias,
    NotModelled,
}

impl Reason {
    /// A fault of the program, and no gap in what is known of it.
    pub fn is_undefined(self) -> bool {
        use Reason::*;

        !matches!(self, NotFinite | Rounding | Unspecified | RestrictedAlias | NotModelled)
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Arithmetic(Undefined::DivisionByZero) => "a division by zero",
            Self::Arithmetic(Undefined::DivisionOverflow) => "a division that overflows",
            Self::Arithmetic(Undefined::NegativeRemainder) => "a remainder of a negative number",
            Self::Arithmetic(Undefined::ShiftTooWide) => "a shift by the width or more",
            Self::Arithmetic(Undefined::BitFieldTooWide) => "a bit field that does not fit",
            Self::Arithmetic(Undefined::ForbiddenWrap) => "a wrap that a decoration rules out",
            Self::Arithmetic(Undefined::ConversionOutOfRange) => "a conversion out of range",
            Self::Arithmetic(Undefined::EmptyClamp) => {
                "a clamp whose bounds are the wrong way round"
            }
            Self::Arithmetic(Undefined::OutsideDomain) => "an argument outside a function's domain",
            Self::OpUndef => "an undefined value",
            Self::Unwritten => "an uninitialised variable",
            Self::NoOutput => "a channel that the shader does not write",
            Self::NoInput => "an input that nothing provides",
            Self::WrongType => "a number of another type than its format or its source has",
            Self::WrongFormat => "an image of another format than the shader declares",
            Self::Misaligned => "an address that is less aligned than the access says",
            Self::RestrictedAlias => "Restrict memory that another binding shares",
            Self::IndexOutOfRange => "an index out of range",
            Self::BadAddress => "a pointer to nothing",
            Self::InactiveInvocation => "a value from an invocation that is not active",
            Self::NotUniform => "an operand that must be uniform and is not",
            Self::DivergentDerivative => "a derivative in non-uniform control flow",
            Self::DivergentBarrier => "a barrier in non-uniform control flow",
            Self::Race => "a data race",
            Self::SameValueRace => "a data race between writes of the same value",
            Self::NotCoherent => "a value that passes between invocations without Coherent",
            Self::NoMemoryBarrier => "a data race: no memory barrier covers this kind of memory",
            Self::MissingNonUniform => "a choice of different descriptors without NonUniform",
            Self::FalseAssumption => "a false assumption",
            Self::FalseLoopHint => "a false assumption about a loop's iterations",
            Self::Unreachable => "OpUnreachable is reached",
            Self::NoEnd => "a loop that does not end",
            Self::SubgroupSize => "a result that depends on the subgroup size",
            Self::AtomicOrder => "a result that depends on the order of atomics",
            Self::NotFinite => "an infinity or NaN, which a driver need not preserve,",
            Self::Rounding => "a value that depends on rounding",
            Self::Unspecified => "a value that Vulkan leaves open",
            Self::NotModelled => "something that is not modelled",
        })
    }
}

impl From<Doubt> for Reason {
    fn from(doubt: Doubt) -> Self {
        match doubt {
            Doubt::Undefined(undefined) => Self::Arithmetic(undefined),
            Doubt::Rounding => Self::Rounding,
            Doubt::NotFinite => Self::NotFinite,
            Doubt::NotModelled => Self::NotModelled,
        }
    }
}

impl From<NoValue> for Reason {
    fn from(no_value: NoValue) -> Self {
        match no_value {
            NoValue::Undefined(undefined) => Self::Arithmetic(undefined),
            NoValue::NotModelled => Self::NotModelled,
        }
    }
}

/// An instruction, in the module that was compiled with this number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    pub module: u32,
    pub position: Position,
}

/// What is wrong with a value, and where that began.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flaw {
    pub reason: Reason,
    pub origin: Option<Site>,
}

impl From<Reason> for Flaw {
    fn from(reason: Reason) -> Self {
        Self { reason, origin: None }
    }
}

/// Where a value matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sink {
    Branch,
    Address,
    Divisor,
    Output,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub reason: Reason,
    pub at: Option<Site>,
    pub sink: Option<Sink>,
    /// Of a flawed value, or the other access of a race.
    pub origin: Option<Site>,
    pub detail: Option<String>,
    pub invocation: Option<String>,
}

impl Fault {
    pub fn new(reason: Reason) -> Box<Self> {
        let (detail, invocation) = (None, None);
        Box::new(Self { reason, at: None, sink: None, origin: None, detail, invocation })
    }

    pub fn not_modelled(what: impl Into<String>) -> Box<Self> {
        Self::new(Reason::NotModelled).with_detail(what)
    }

    pub fn reaching(sink: Sink, flaw: Flaw) -> Box<Self> {
        Box::new(Self { sink: Some(sink), origin: flaw.origin, ..*Self::new(flaw.reason) })
    }

    pub fn with_detail(mut self: Box<Self>, detail: impl Into<String>) -> Box<Self> {
        self.detail = Some(detail.into());
        self
    }

    /// Adds to the detail.
    pub fn with_more(self: Box<Self>, more: String) -> Box<Self> {
        let detail = self.detail.iter().cloned().chain([more]).collect::<Vec<_>>().join(", ");
        self.with_detail(detail)
    }

    pub fn in_invocation(mut self: Box<Self>, name: impl FnOnce() -> String) -> Box<Self> {
        self.invocation.get_or_insert_with(name);
        self
    }

    /// A line for the reason, and one for each place. `spell` gives the text of an instruction.
    pub fn explain(&self, spell: &dyn Fn(Site) -> String) -> String {
        let mut text = match (self.reason, &self.detail) {
            (Reason::NotModelled, Some(what)) if self.sink.is_none() => {
                format!("{what} is not modelled")
            }
            (reason, _) => reason.to_string(),
        };
        if self.sink.is_none() {
            text.truncate(text.trim_end_matches(',').len());
        }
        text += match self.sink {
            Some(Sink::Branch) => " decides a branch",
            Some(Sink::Address) => " reaches an address",
            Some(Sink::Divisor) => " reaches a divisor",
            Some(Sink::Output) => " reaches an output",
            None => "",
        };
        if let Some(detail) = self
            .detail
            .as_ref()
            .filter(|_| self.reason != Reason::NotModelled || self.sink.is_some())
        {
            text += &format!(" ({detail})");
        }

        let origin = self.origin.filter(|&origin| Some(origin) != self.at);
        let origin_label = if self.sink.is_some() { "from" } else { "and" };
        let places = [
            ("at", self.at.map(spell)),
            (origin_label, origin.map(spell)),
            ("in", self.invocation.clone()),
        ];
        for (label, place) in places {
            text.extend(place.map(|place| format!("\n    {label} {place}")));
        }
        text
    }
}
