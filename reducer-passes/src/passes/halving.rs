//! The sizes to try for something that is too large.

/// `least`, and then each halfway from the last to `current`. Taking the first that will do, again
/// and again, is a binary search.
pub(super) fn sizes_below(current: u64, least: u64) -> impl Iterator<Item = u64> {
    let closer = move |&size: &u64| Some(size + (current - size).div_ceil(2));
    std::iter::successors((least < current).then_some(least), closer)
        .take_while(move |&size| size < current)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn they_approach_the_current_size() {
        assert_eq!(Vec::from_iter(sizes_below(17, 1)), [1, 9, 13, 15, 16]);
        assert_eq!(Vec::from_iter(sizes_below(2, 2)), []);
    }
}
