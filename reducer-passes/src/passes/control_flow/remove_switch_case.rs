//! Removes a case of a switch, or its default.

use crate::analysis::{BlockIndex, Snapshot};
use crate::edit::{Edit, Opportunity};
use crate::ir::views::{OpSwitch, SwitchCase};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot
        .blocks()
        .indices()
        .flat_map(|block| shorten_switch(snapshot, block))
}

fn shorten_switch(snapshot: &Snapshot, block: BlockIndex) -> Vec<Opportunity> {
    let Some(switch) = OpSwitch::of(snapshot.terminator(block)) else { return Vec::new() };
    let at = switch.position;
    let cases: Vec<_> = switch.cases().collect();

    let drop_case =
        |case: &SwitchCase<'_>| Opportunity::drop_words(at, case.words).variant(case.literal);
    let mut all: Vec<_> = cases.iter().map(drop_case).collect();

    if let Some(merge) = snapshot.merge_instruction(block)
        && merge.merge_block() != switch.default()
    {
        all.push(Opportunity::set(at, OpSwitch::DEFAULT, merge.merge_block()).variant("default"));
    }

    if let Some(last) = cases.last()
        && last.label != switch.default()
    {
        let make_default = [
            Edit::set(at, OpSwitch::DEFAULT, last.label),
            Edit::DropWords { at, words: last.words },
        ];
        all.push(Opportunity::new(at, make_default).variant(("last", cases.len())));
    }
    all
}
