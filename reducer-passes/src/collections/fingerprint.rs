//! Hashes that are the same in every run.

use std::hash::Hash;

pub fn fingerprint(value: impl Hash) -> u64 {
    use std::hash::BuildHasher;

    rustc_hash::FxBuildHasher.hash_one(value)
}

/// The same for the same items in any order.
pub fn unordered_fingerprint(items: impl Iterator<Item = impl Hash>) -> u64 {
    // Without the second round, an item that hashes to zero would not count.
    items
        .map(|item| fingerprint((fingerprint(item), 1)))
        .fold(0, u64::wrapping_add)
}
