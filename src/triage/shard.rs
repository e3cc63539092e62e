//! One machine's share of the modules.

use std::str::FromStr;

use crate::digest::Digest;

#[derive(Clone, Copy, Debug)]
pub struct Shard {
    /// From 1.
    index: u32,
    count: u32,
}

impl Shard {
    /// Goes by contents, so machines need not agree on paths, nor on which files exist yet.
    pub fn takes(self, module: &Digest) -> bool {
        module.number() % self.count + 1 == self.index
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (index, count) = text.split_once('/')?;
            Some(Self { index: index.parse().ok()?, count: count.parse().ok()? })
        };
        let shard = parse().filter(|shard| (1..=shard.count).contains(&shard.index));
        shard.ok_or("expected I/N with I from 1 to N, such as 2/8")
    }
}
