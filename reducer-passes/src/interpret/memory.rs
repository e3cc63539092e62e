//! The bytes of a buffer or an image, where a number may be a range.

use super::fault::{Flaw, Reason};
use super::value::{NoResult, Typed, Value};
use crate::semantics::{Number, Precision, Range, Scalar, ScalarKind};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Memory {
    /// With each number at the least that it may be.
    low: Vec<u8>,
    high: Vec<u8>,
    marks: Vec<Mark>,
    flaws: Vec<Flaw>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mark {
    Exact,
    /// The last byte of a float zero of this many bytes, whose sign a driver may ignore.
    SignOfZero(u8),
    /// The first byte of a range of this many bytes.
    Starts(ScalarKind, u8),
    Continues,
    Flawed(u8),
}

/// A number that may be any from `low` to `high`.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub offset: usize,
    pub low: Number,
    pub high: Number,
}

impl Field {
    pub fn size(self) -> usize {
        self.low.scalar.width as usize / 8
    }

    pub fn ends(self) -> [f64; 2] {
        [self.low, self.high].map(value_of)
    }

    /// The bits of the nearest number that it may be.
    fn clamp(self, bits: u64) -> u64 {
        let value = value_of(Number::new(self.low.scalar, bits));
        if value > value_of(self.high) {
            self.high.bits
        } else if value >= value_of(self.low) {
            bits
        } else {
            self.low.bits
        }
    }
}

impl Memory {
    pub fn new(bytes: Vec<u8>) -> Self {
        let marks = vec![Mark::Exact; bytes.len()];
        Self { high: bytes.clone(), low: bytes, marks, flaws: Vec::new() }
    }

    pub fn size(&self) -> usize {
        self.low.len()
    }

    pub fn lowest(&self) -> &[u8] {
        &self.low
    }

    pub fn highest(&self) -> &[u8] {
        &self.high
    }

    /// The bytes must be there.
    pub fn read(&self, offset: usize, scalar: Scalar) -> Value {
        let size = scalar.width as usize / 8;
        if self.marks[offset..][..size].iter().all(|&mark| mark == Mark::Exact) {
            return Value::Bits(bits_at(&self.low, offset, size));
        } else if self.zero_at(offset) == Some(size) {
            return Value::real(0.0);
        }

        match self.field_at(offset) {
            Some(field) if field.size() == size && field.low.scalar.is_float() => {
                Value::Real(Range::new(value_of(field.low), value_of(field.high)))
            }
            _ => Value::Flawed(self.flaw_in(offset, size).unwrap_or(Reason::Rounding.into())),
        }
    }

    /// The least and the greatest integer.
    pub fn read_levels(&self, offset: usize, scalar: Scalar) -> Result<[Number; 2], NoResult> {
        match self.field_at(offset) {
            Some(Field { low, high, .. }) if low.scalar == scalar => Ok([low, high]),
            _ => Ok([self.read(offset, scalar).of_type(scalar).number()?; 2]),
        }
    }

    /// The bytes must be there.
    pub fn write(&mut self, offset: usize, typed: Typed) {
        let scalar = typed.scalar;
        let size = scalar.width as usize / 8;

        let (bits, is_float) = match typed.value {
            Value::Bits(bits) => (bits, scalar.is_float()),
            Value::Real(range) if range.is_point() => (typed.precision().encode(range.low), true),
            Value::Real(range) => {
                let float = Scalar { kind: ScalarKind::Float, ..scalar };
                let end = |end| Number::new(float, typed.precision().encode(end));
                return self.write_range(offset, [range.low, range.high].map(end));
            }
            Value::Flawed(flaw) => return self.spoil(offset, size, flaw),
            _ => return self.spoil(offset, size, Reason::NotModelled.into()),
        };

        self.write_bytes(offset, &bits.to_le_bytes()[..size]);
        if is_float && size > 0 && typed.precision().decode(bits) == 0.0 {
            self.marks[offset + size - 1] = Mark::SignOfZero(size as u8);
        }
    }

    pub fn write_range(&mut self, offset: usize, [low, high]: [Number; 2]) {
        let size = low.scalar.width as usize / 8;
        self.write_bytes(offset, &low.bits.to_le_bytes()[..size]);

        if low != high {
            self.high[offset..][..size].copy_from_slice(&high.bits.to_le_bytes()[..size]);
            self.marks[offset..][..size].fill(Mark::Continues);
            self.marks[offset] = Mark::Starts(low.scalar.kind, size as u8);
        }
    }

    pub fn write_bytes(&mut self, offset: usize, bytes: &[u8]) {
        self.low[offset..][..bytes.len()].copy_from_slice(bytes);
        self.high[offset..][..bytes.len()].copy_from_slice(bytes);
        self.marks[offset..][..bytes.len()].fill(Mark::Exact);
    }

    pub fn spoil(&mut self, offset: usize, size: usize, mut flaw: Flaw) {
        // There are fewer reasons than the places that are left for them.
        const MOST_ORIGINS: usize = 200;

        if self.flaws.len() >= MOST_ORIGINS && !self.flaws.contains(&flaw) {
            flaw.origin = None;
        }
        let index = self.flaws.iter().position(|&known| known == flaw).unwrap_or_else(|| {
            self.flaws.push(flaw);
            self.flaws.len() - 1
        });
        self.marks[offset..][..size].fill(Mark::Flawed(index as u8));
    }

    /// The bytes must be there in both.
    pub fn copy_from(&mut self, offset: usize, source: &Self, start: usize, size: usize) {
        self.low[offset..][..size].copy_from_slice(&source.low[start..][..size]);
        self.high[offset..][..size].copy_from_slice(&source.high[start..][..size]);
        self.marks[offset..][..size].copy_from_slice(&source.marks[start..][..size]);

        for index in (0..size).filter(|_| !source.flaws.is_empty()) {
            if let Mark::Flawed(flaw) = source.marks[start + index] {
                self.spoil(offset + index, 1, source.flaws[usize::from(flaw)]);
            }
        }
    }

    /// The first among these bytes.
    pub fn flaw_in(&self, offset: usize, size: usize) -> Option<Flaw> {
        self.flaws_in(offset, size).next().map(|(_, flaw)| flaw)
    }

    /// Each with the offset of its byte.
    pub fn flaws_in(&self, offset: usize, size: usize) -> impl Iterator<Item = (usize, Flaw)> {
        let size = if self.flaws.is_empty() { 0 } else { size };
        let marks = self.marks.iter().enumerate().skip(offset).take(size);

        marks.filter_map(|(offset, mark)| match mark {
            Mark::Flawed(index) => Some((offset, self.flaws[usize::from(*index)])),
            _ => None,
        })
    }

    /// The range that starts here, unless a write has cut into it.
    pub fn field_at(&self, offset: usize) -> Option<Field> {
        let &Mark::Starts(kind, size) = self.marks.get(offset)? else { return None };
        let scalar = Scalar { kind, width: u32::from(size) * 8 };
        let number = |bytes| Number::new(scalar, bits_at(bytes, offset, size.into()));

        let rest = self.marks.get(offset + 1..offset + usize::from(size))?;
        let is_whole = rest.iter().all(|&mark| mark == Mark::Continues);
        is_whole.then(|| Field { offset, low: number(&self.low), high: number(&self.high) })
    }

    /// Some run may leave another byte here.
    pub fn is_loose(&self, offset: usize) -> bool {
        self.marks[offset] != Mark::Exact
    }

    /// The size of the float zero that starts here.
    pub fn zero_at(&self, offset: usize) -> Option<usize> {
        let ends_zero = |size: u8| {
            self.marks.get(offset + usize::from(size) - 1) == Some(&Mark::SignOfZero(size))
        };
        [2, 4, 8].into_iter().find(|&size| ends_zero(size)).map(usize::from)
    }

    /// Of all the contents that a run may leave, those nearest to `target`.
    pub fn nearest_to(&self, target: &[u8]) -> Vec<u8> {
        let mut nearest = self.low.clone();
        self.bring_near(&mut nearest, 0, target);

        nearest
    }

    /// Changes contents that a run may leave, from `start` on, to be as near to `target` as may be.
    pub fn bring_near(&self, contents: &mut [u8], start: usize, target: &[u8]) {
        let end = start.saturating_add(target.len()).min(self.size());
        let mut offset = start;

        while offset < end {
            let field = self.field_at(offset).filter(|field| offset + field.size() <= end);
            let (size, wanted) = (field.map_or(1, Field::size), target[offset - start]);

            match (self.marks[offset], field) {
                (_, Some(field)) => {
                    let bits = field.clamp(bits_at(target, offset - start, size));
                    contents[offset..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
                }
                (Mark::Exact, _) => {}
                (Mark::SignOfZero(_), _) => contents[offset] = wanted & 0x80,
                _ => contents[offset] = wanted,
            }
            offset += size;
        }
    }

    /// Contents that each may have, and that differ only where they must.
    pub fn nearest_pair(&self, other: &Self) -> [Vec<u8>; 2] {
        let theirs = other.nearest_to(&self.nearest_to(&other.low));
        [self.nearest_to(&theirs), theirs]
    }

    /// Widens each range to take in the other's, and leaves open what differs otherwise.
    pub fn allow_too(&mut self, other: &Self) {
        let mut offset = 0;

        while offset < self.size().min(other.size()) {
            let field = self.field_at(offset).or(other.field_at(offset));
            let bytes = offset..offset + field.map_or(1, Field::size);
            let differs =
                |ours: &[u8], theirs: &[u8]| ours.get(bytes.clone()) != theirs.get(bytes.clone());

            if let Some(flaw) =
                self.flaw_in(offset, bytes.len()).or(other.flaw_in(offset, bytes.len()))
            {
                self.spoil(offset, bytes.len(), flaw);
            } else if differs(&self.low, &other.low) || differs(&self.high, &other.high) {
                match field {
                    Some(field) => self.take_in(field, other),
                    None => self.spoil(offset, 1, Reason::Unspecified.into()),
                }
            }
            offset = bytes.end;
        }
    }

    fn take_in(&mut self, field: Field, other: &Self) {
        let number =
            |bytes| Number::new(field.low.scalar, bits_at(bytes, field.offset, field.size()));
        let mut ends = [&self.low, &other.low, &self.high, &other.high].map(|bytes| number(bytes));
        ends.sort_by(|&one, &other| value_of(one).total_cmp(&value_of(other)));

        self.write_range(field.offset, [ends[0], ends[3]]);
    }
}

fn bits_at(bytes: &[u8], offset: usize, size: usize) -> u64 {
    let mut padded = [0; 8];
    padded[..size].copy_from_slice(&bytes[offset..][..size]);
    u64::from_le_bytes(padded)
}

fn value_of(number: Number) -> f64 {
    match number.scalar.kind {
        ScalarKind::Float => Precision::of_width(number.scalar.width).decode(number.bits),
        kind => number.to_integer(kind == ScalarKind::Signed) as f64,
    }
}
