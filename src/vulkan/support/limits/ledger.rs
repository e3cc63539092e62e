//! The most that is asked of each limit.

use std::collections::BTreeMap;

use crate::vulkan::properties::Properties;

/// One number among a device's properties.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    /// As ash spells it.
    pub field: &'static str,
    pub read: fn(&Properties) -> i128,
}

/// A field of `VkPhysicalDeviceLimits`, or `structure.field` for another of [`Properties`].
macro_rules! limit {
    ($structure:ident.$field:ident $([$index:literal])?) => {
        $crate::vulkan::support::limits::ledger::Limit {
            field: concat!(stringify!($field) $(, "[", $index, "]")?),
            read: |device| device.$structure.$field $([$index])? as i128,
        }
    };
    ($field:ident $([$index:literal])?) => { limit!(limits.$field $([$index])?) };
}

/// The three limits of an array, for x, y and z.
macro_rules! limits_xyz {
    ($($path:ident).+) => { [limit!($($path).+[0]), limit!($($path).+[1]), limit!($($path).+[2])] };
}

/// A field of `VkPhysicalDeviceLimits` that is a set of sample counts.
macro_rules! sample_counts {
    ($field:ident) => {
        $crate::vulkan::support::limits::ledger::Limit {
            field: stringify!($field),
            read: |device| device.limits.$field.as_raw().into(),
        }
    };
}

pub(super) use {limit, limits_xyz, sample_counts};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Relation {
    AtMost,
    AtLeast,
    /// The limit is a set of bits, and must have these.
    Among,
    /// The limit is an alignment. What is asked holds the bits of every offset.
    MultipleOf,
}

#[derive(Clone, Debug, Default)]
pub struct Limits(BTreeMap<(&'static str, Relation), (Limit, i128)>);

impl Limits {
    pub(super) fn at_most(&mut self, limit: Limit, needed: impl Into<i128>) {
        self.add(limit, Relation::AtMost, needed.into());
    }

    pub(super) fn each_at_most(&mut self, limits: [Limit; 3], needed: [u32; 3]) {
        limits.into_iter().zip(needed).for_each(|(limit, needed)| self.at_most(limit, needed));
    }

    pub(super) fn at_least(&mut self, limit: Limit, needed: impl Into<i128>) {
        self.add(limit, Relation::AtLeast, needed.into());
    }

    pub(super) fn among(&mut self, limit: Limit, bits: u32) {
        self.add(limit, Relation::Among, bits.into());
    }

    pub(super) fn multiple_of(&mut self, limit: Limit, offset: u64) {
        self.add(limit, Relation::MultipleOf, offset.into());
    }

    fn add(&mut self, limit: Limit, relation: Relation, needed: i128) {
        let (_, so_far) = self.0.entry((limit.field, relation)).or_insert((limit, needed));
        *so_far = match relation {
            Relation::AtMost => needed.max(*so_far),
            Relation::AtLeast => needed.min(*so_far),
            Relation::Among | Relation::MultipleOf => needed | *so_far,
        };
    }

    pub fn merge(&mut self, other: &Self) {
        for (&(_, relation), &(limit, needed)) in &other.0 {
            self.add(limit, relation, needed);
        }
    }

    /// A clause for each limit that is exceeded.
    pub fn exceeded(&self, device: &Properties) -> Vec<String> {
        let clauses = self.0.iter().filter_map(|(&(field, relation), &(limit, needed))| {
            objection(field, relation, needed, (limit.read)(device))
        });
        clauses.collect()
    }
}

fn objection(field: &str, relation: Relation, needed: i128, offered: i128) -> Option<String> {
    let name = || camel_case(field);
    let lowest_bit = |bits: i128| bits & -bits;
    let beyond = |needed| format!("it needs {} of {needed}, and the device has {offered}", name());

    match relation {
        Relation::AtMost => (needed > offered).then(|| beyond(needed)),
        Relation::AtLeast => (needed < offered).then(|| beyond(needed)),
        Relation::MultipleOf => {
            (needed != 0 && lowest_bit(needed) < offered).then(|| beyond(lowest_bit(needed)))
        }
        Relation::Among => {
            let missing = lowest_bit(needed & !offered);
            (missing != 0).then(|| format!("the device lacks {missing} in {}", name()))
        }
    }
}

/// As the specification spells it.
fn camel_case(field: &str) -> String {
    let mut words = field.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |name, word| format!("{name}{}{}", word[..1].to_uppercase(), &word[1..]))
}
