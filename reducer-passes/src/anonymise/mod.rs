//! Plain strings and numbers in place of those that a person could recognise, and a list of those
//! that are left.
//!
//! These edits need not make a module simpler. They end because nothing plain is offered again.

mod numbers;
mod texts;

pub use numbers::{is_plain_integer, is_plain_real, plain_numbers};
pub use texts::{EntryPointRenaming, plain_entry_points, plain_texts};

use crate::analysis::Snapshot;
use crate::edit::{Edit, Opportunity};
use crate::ir::Position;

/// The risk of a first choice, of which there may be thousands, and of any later one.
const RISKS: [f32; 2] = [0.02, 0.5];

/// One thing of the original.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Remnant {
    /// Such as `entry point`.
    pub kind: &'static str,
    pub text: String,
}

pub fn remnants(snapshot: &Snapshot) -> Vec<Remnant> {
    let generator = snapshot.header().generator;
    let generator =
        (generator != 0).then(|| Remnant { kind: "generator", text: format!("{generator:#010x}") });

    let unknown = snapshot
        .instructions()
        .filter(|instruction| instruction.is_opaque())
        .map(|instruction| Remnant {
            kind: "operands that are not understood, of opcode",
            text: instruction.opcode().to_string(),
        });
    texts::remnants(snapshot)
        .chain(numbers::remnants(snapshot))
        .chain(unknown)
        .chain(generator)
        .collect()
}

/// A driver may choose its workarounds by the generator.
pub fn without_generator(snapshot: &Snapshot) -> Option<Opportunity> {
    let clear = Opportunity::new(Position::FIRST, [Edit::ClearGenerator]).keeping_values();
    (snapshot.header().generator != 0).then(|| clear.growing().risk(RISKS[0]))
}

/// Each list holds rivals, the best first. All the first choices come first, so that they share a chunk.
fn by_rank(rivals: impl Iterator<Item = Vec<Opportunity>>) -> Vec<Opportunity> {
    let mut ranked: Vec<_> = rivals.flat_map(|choices| choices.into_iter().enumerate()).collect();
    ranked.sort_by_key(|&(rank, _)| rank);

    ranked
        .into_iter()
        .map(|(rank, choice)| choice.growing().risk(RISKS[rank.min(1)]))
        .collect()
}
