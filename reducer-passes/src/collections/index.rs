//! Indices that cannot be mixed up, and ranges of them.

use std::marker::PhantomData;
use std::ops::Range;

/// An index into one kind of dense table.
pub trait Idx: Copy + Default + Ord + std::fmt::Debug + 'static {
    fn new(index: usize) -> Self;

    fn index(self) -> usize;
}

/// Declares a newtype that is an [`Idx`], and that can be stepped with `+` and `-`.
macro_rules! index_type {
    ($(#[$doc:meta])* $visibility:vis struct $name:ident;) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility struct $name(u32);

        impl $crate::collections::Idx for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl std::ops::Add<usize> for $name {
            type Output = Self;

            #[inline]
            fn add(self, steps: usize) -> Self {
                Self(self.0 + steps as u32)
            }
        }

        impl std::ops::Sub<usize> for $name {
            type Output = Self;

            #[inline]
            fn sub(self, steps: usize) -> Self {
                Self(self.0 - steps as u32)
            }
        }

        impl std::ops::Sub for $name {
            type Output = usize;

            #[inline]
            fn sub(self, earlier: Self) -> usize {
                (self.0 - earlier.0) as usize
            }
        }
    };
}

pub(crate) use index_type;

/// The indices from `start` up to, but without, `end`. A `Range` of a newtype cannot be iterated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span<I> {
    pub start: I,
    pub end: I,
}

impl<I: Idx> Span<I> {
    #[inline]
    pub fn new(start: I, end: I) -> Self {
        Self { start, end }
    }

    #[inline]
    pub fn with_len(start: I, len: usize) -> Self {
        Self::new(start, I::new(start.index() + len))
    }

    #[inline]
    pub fn single(index: I) -> Self {
        Self::with_len(index, 1)
    }

    /// Every index of a table of this length.
    #[inline]
    pub fn up_to(len: usize) -> Self {
        Self::with_len(I::default(), len)
    }

    #[inline]
    pub fn len(self) -> usize {
        self.end.index().saturating_sub(self.start.index())
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.end <= self.start
    }

    #[inline]
    pub fn contains(self, index: I) -> bool {
        self.start <= index && index < self.end
    }

    pub fn first(self) -> Option<I> {
        self.iter().next()
    }

    #[inline]
    pub fn iter(self) -> SpanIter<I> {
        SpanIter(self.start.index()..self.end.index(), PhantomData)
    }
}

impl<I: Idx> IntoIterator for Span<I> {
    type Item = I;
    type IntoIter = SpanIter<I>;

    #[inline]
    fn into_iter(self) -> SpanIter<I> {
        self.iter()
    }
}

#[derive(Clone, Debug)]
pub struct SpanIter<I>(Range<usize>, PhantomData<I>);

impl<I: Idx> Iterator for SpanIter<I> {
    type Item = I;

    #[inline]
    fn next(&mut self) -> Option<I> {
        self.0.next().map(I::new)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<I: Idx> DoubleEndedIterator for SpanIter<I> {
    #[inline]
    fn next_back(&mut self) -> Option<I> {
        self.0.next_back().map(I::new)
    }
}

impl<I: Idx> ExactSizeIterator for SpanIter<I> {}
