//! Many short lists without an allocation for each.

use std::marker::PhantomData;

use super::index::Idx;

/// A list of `T` for each `I`, in two flat tables.
#[derive(Clone, Debug, Default)]
pub struct Lists<I, T> {
    starts: Vec<u32>,
    items: Vec<T>,
    index: PhantomData<I>,
}

impl<I: Idx, T: Copy + Default> Lists<I, T> {
    /// Sorts the items into `count` lists. Each list keeps the order in which its items come.
    pub fn new(count: usize, pairs: impl Iterator<Item = (I, T)> + Clone) -> Self {
        // A counting sort. The starts are one place too far right until the items have gone in.
        let mut starts = vec![0u32; count + 2];
        for (list, _) in pairs.clone() {
            starts[list.index() + 2] += 1;
        }
        for list in 2..starts.len() {
            starts[list] += starts[list - 1];
        }

        let mut items = vec![T::default(); starts[count + 1] as usize];
        for (list, item) in pairs {
            let next = &mut starts[list.index() + 1];
            items[*next as usize] = item;
            *next += 1;
        }

        Self { starts, items, index: PhantomData }
    }

    #[inline]
    pub fn of(&self, list: I) -> &[T] {
        let start = self.starts[list.index()] as usize;
        let end = self.starts[list.index() + 1] as usize;
        &self.items[start..end]
    }
}
