//! One scalar, pointer or handle. A composite is its scalars in order.

use super::fault::{Fault, Flaw, Reason, Sink, Site};
use crate::semantics::{Doubt, NoValue, Number, Precision, Range, Scalar, ScalarKind};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    /// Of an integer, a boolean, or a float that nothing has computed.
    Bits(u64),
    /// A float, even after a cast to an integer of its width.
    Real(Range),
    Pointer(Pointer),
    Handle(Handle),
    Flawed(Flaw),
}

impl Value {
    pub fn flawed(reason: Reason, origin: Option<Site>) -> Self {
        Self::Flawed(Flaw { reason, origin })
    }

    pub fn real(value: f64) -> Self {
        Self::Real(Range::point(value))
    }

    pub fn of_type(self, scalar: Scalar) -> Typed {
        Typed { value: self, scalar }
    }

    #[inline]
    pub(super) fn pointer(self) -> Result<Pointer, NoResult> {
        match self {
            Self::Pointer(pointer) => Ok(pointer),
            // Within a null composite.
            Self::Bits(0) => Ok(Pointer::to(Space::Null, 0, 0)),
            other => Err(other.as_no_result()),
        }
    }

    pub(super) fn handle(self) -> Result<Handle, NoResult> {
        match self {
            Self::Handle(handle) => Ok(handle),
            other => Err(other.as_no_result()),
        }
    }

    fn as_no_result(self) -> NoResult {
        match self {
            Self::Flawed(flaw) => NoResult::Inherited(flaw),
            _ => Reason::NotModelled.into(),
        }
    }

    /// A new flaw begins at `origin`.
    #[inline]
    pub fn or_flaw(result: Result<Self, NoResult>, origin: Option<Site>) -> Self {
        match result {
            Ok(value) => value,
            Err(NoResult::Inherited(flaw)) => Self::Flawed(flaw),
            Err(NoResult::New(reason)) => Self::flawed(reason, origin),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer {
    pub(super) space: Space,
    pub(super) marks: Marks,
    /// What it points into; see [`Space`].
    pub(super) object: u32,
    pub(super) offset: u32,
    /// Among cells, how many the variable has. Among bytes, the stride of a matrix, or of the
    /// components of one of its columns.
    pub(super) extent: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Space {
    Null,
    /// The object is a variable's first cell, among the invocation's.
    Own,
    Workgroup,
    /// The blocks of workgroup memory, which all lie over one another.
    WorkgroupBytes,
    /// An array of this extent, whose first descriptor is the object.
    Descriptors,
    /// The object is the descriptor of a buffer, an image or a sampler.
    Descriptor,
    /// The object is a memory, which was reached by its address.
    Address,
    /// The object is the descriptor of the image.
    Texel,
}

/// The decorations that a pointer has met on its way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Marks {
    pub is_coherent: bool,
    pub is_relaxed: bool,
    pub is_row_major: bool,
    /// Its descriptor is one of an array.
    pub is_picked: bool,
}

impl Pointer {
    pub(super) fn to(space: Space, object: u32, extent: u32) -> Self {
        Self { space, marks: Marks::default(), object, offset: 0, extent }
    }
}

/// An image, a sampler or both, by their descriptors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handle {
    pub(super) image: u32,
    pub(super) sampler: u32,
    pub(super) marks: Marks,
}

/// Why an operation gives a flawed value.
#[derive(Clone, Copy, Debug)]
pub enum NoResult {
    Inherited(Flaw),
    New(Reason),
}

impl NoResult {
    pub fn reaching(self, sink: Sink) -> Box<Fault> {
        match self {
            Self::Inherited(flaw) => Fault::reaching(sink, flaw),
            Self::New(reason) => Fault::reaching(sink, reason.into()),
        }
    }
}

impl From<Reason> for NoResult {
    fn from(reason: Reason) -> Self {
        Self::New(reason)
    }
}

impl From<Doubt> for NoResult {
    fn from(doubt: Doubt) -> Self {
        Self::New(doubt.into())
    }
}

impl From<NoValue> for NoResult {
    fn from(no_value: NoValue) -> Self {
        Self::New(no_value.into())
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Typed {
    pub value: Value,
    pub scalar: Scalar,
}

impl Typed {
    #[inline]
    pub fn bits(self) -> Result<u64, NoResult> {
        match self.value {
            Value::Bits(bits) => Ok(bits),
            // A driver may give a computed zero either sign.
            Value::Real(range) if range.is_zero() => Err(Reason::Rounding.into()),
            Value::Real(range) if range.is_point() => Ok(self.precision().encode(range.low)),
            Value::Real(_) => Err(Reason::Rounding.into()),
            other => Err(other.as_no_result()),
        }
    }

    #[inline]
    pub fn number(self) -> Result<Number, NoResult> {
        Ok(Number { scalar: self.scalar, bits: self.bits()? })
    }

    #[inline]
    pub fn range(self) -> Result<Range, NoResult> {
        let precision = self.precision();
        match self.value {
            Value::Real(range) => Ok(range),
            _ => Ok(precision.admit(Range::point(precision.decode(self.bits()?)))?),
        }
    }

    #[inline]
    pub fn precision(self) -> Precision {
        Precision::of_width(self.scalar.width)
    }

    /// What is left if the driver keeps only the 16 bits that `RelaxedPrecision` asks for.
    pub fn relaxed(self, origin: Option<Site>) -> Value {
        let has_lost_bits = Value::flawed(Reason::Rounding, origin);

        match (self.scalar, self.value) {
            (Scalar { width: 32, kind: ScalarKind::Float }, _) => match self.range() {
                Ok(range) => Precision::HALF.round(range).map_or(has_lost_bits, Value::Real),
                Err(_) => self.value,
            },
            (Scalar { width: 32, kind }, Value::Bits(bits)) => {
                let fits = i16::try_from(bits as i32).is_ok()
                    || kind == ScalarKind::Unsigned && u16::try_from(bits).is_ok();
                if fits { self.value } else { has_lost_bits }
            }
            _ => self.value,
        }
    }

    /// The same bits, or the same range.
    pub(super) fn is_like(self, other: Value) -> bool {
        let ends = |typed: Self| match typed.value {
            Value::Real(range) => {
                Some([range.low, range.high].map(|end| self.precision().encode(end)))
            }
            _ => typed.bits().ok().map(|bits| [bits; 2]),
        };

        ends(self).is_some() && ends(self) == ends(other.of_type(self.scalar))
    }

    /// A value that stands for both.
    pub fn hull(self, other: Value) -> Result<Value, NoResult> {
        let other = other.of_type(self.scalar);
        if self.value == other.value {
            Ok(self.value)
        } else if self.scalar.is_float() {
            Ok(Value::Real(self.range()?.hull(other.range()?)))
        } else if self.bits()? == other.bits()? {
            Ok(self.value)
        } else {
            Err(Reason::Rounding.into())
        }
    }
}
