//! Dense tables and sets that only their own kind of index can reach into.

use std::marker::PhantomData;

use super::index::{Idx, Span, SpanIter};

/// A `T` for each `I`.
#[derive(Clone, Debug)]
pub struct Table<I, T> {
    items: Vec<T>,
    index: PhantomData<I>,
}

impl<I: Idx, T> Table<I, T> {
    pub fn filled(len: usize, item: T) -> Self
    where
        T: Clone,
    {
        vec![item; len].into()
    }

    pub fn with_capacity(capacity: usize) -> Self {
        Vec::with_capacity(capacity).into()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// The index that the next item will get.
    #[inline]
    pub fn next_index(&self) -> I {
        I::new(self.len())
    }

    #[inline]
    pub fn push(&mut self, item: T) -> I {
        let index = self.next_index();
        self.items.push(item);
        index
    }

    #[inline]
    pub fn get(&self, index: I) -> Option<&T> {
        self.items.get(index.index())
    }

    #[inline]
    pub fn get_mut(&mut self, index: I) -> Option<&mut T> {
        self.items.get_mut(index.index())
    }

    #[inline]
    pub fn iter(&self) -> std::slice::Iter<'_, T> {
        self.items.iter()
    }

    #[inline]
    pub fn indices(&self) -> SpanIter<I> {
        Span::up_to(self.len()).iter()
    }

    #[inline]
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = (I, &T)> + Clone {
        self.iter().enumerate().map(|(index, item)| (I::new(index), item))
    }

    pub fn slice(&self, span: Span<I>) -> &[T] {
        &self.items[span.start.index()..span.end.index()]
    }
}

impl<I, T> Default for Table<I, T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<I, T> From<Vec<T>> for Table<I, T> {
    fn from(items: Vec<T>) -> Self {
        Self { items, index: PhantomData }
    }
}

impl<I, T> FromIterator<T> for Table<I, T> {
    fn from_iter<Items: IntoIterator<Item = T>>(items: Items) -> Self {
        Vec::from_iter(items).into()
    }
}

impl<I, T> IntoIterator for Table<I, T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        self.items.into_iter()
    }
}

impl<'a, I, T> IntoIterator for &'a Table<I, T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.items.iter()
    }
}

impl<I: Idx, T> std::ops::Index<I> for Table<I, T> {
    type Output = T;

    #[inline]
    fn index(&self, index: I) -> &T {
        &self.items[index.index()]
    }
}

impl<I: Idx, T> std::ops::IndexMut<I> for Table<I, T> {
    #[inline]
    fn index_mut(&mut self, index: I) -> &mut T {
        &mut self.items[index.index()]
    }
}

/// A set of indices below a fixed limit.
#[derive(Clone, Debug, Default)]
pub struct IndexSet<I>(Table<I, bool>);

impl<I: Idx> IndexSet<I> {
    pub fn new(limit: usize) -> Self {
        Self(Table::filled(limit, false))
    }

    #[inline]
    pub fn contains(&self, index: I) -> bool {
        self.0[index]
    }

    /// Returns whether the index is new to the set.
    #[inline]
    pub fn insert(&mut self, index: I) -> bool {
        !std::mem::replace(&mut self.0[index], true)
    }

    /// Returns whether the index was in the set.
    #[inline]
    pub fn remove(&mut self, index: I) -> bool {
        std::mem::take(&mut self.0[index])
    }

    /// In ascending order.
    pub fn iter(&self) -> impl Iterator<Item = I> {
        self.0
            .entries()
            .filter(|&(_, &is_member)| is_member)
            .map(|(index, _)| index)
    }
}

impl<I: Idx> Extend<I> for IndexSet<I> {
    fn extend<Indices: IntoIterator<Item = I>>(&mut self, indices: Indices) {
        for index in indices {
            self.insert(index);
        }
    }
}
