//! Replaces an operand with a value of the same type whose definition dominates the operand's own.

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use crate::analysis::{Snapshot, operands};
use crate::edit::{Edit, Opportunity, Term};
use crate::ir::{Id, Instruction, Position, opcodes};

/// How many operands are offered together. The list is lazy, so the window moves on as the search
/// uses it up, and a huge function costs no more than the part that is looked at.
const WINDOW: usize = 256;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let ancestry = Ancestry::new(snapshot);
    let mut operands = operands::all_computed(snapshot).filter(|&(user, word, value)| {
        !snapshot.is_pointer_type(value.word(1))
            || word <= 3
                && (matches!(user.op, Op::Load | Op::Store) || opcodes::is_access_chain(user.op))
    });
    let windows = std::iter::from_fn(move || {
        let window: Vec<_> = operands.by_ref().take(WINDOW).collect();
        let mut ranked = Vec::new();
        for &(user, word, value) in &window {
            for (rank, other) in
                ancestry.choices(value.position).map(|position| snapshot.at(position)).enumerate()
            {
                let edit = Edit::SetWord { at: user.position, word, to: Term::Id(other.word(2)) };
                ranked.push((
                    rank,
                    Opportunity::new(user.position, [edit]).variant((word, other.tag)),
                ));
            }
        }
        // Rival replacements of one operand cannot share a chunk, so each rank comes as a group.
        ranked.sort_by_key(|&(rank, _)| rank);
        (!window.is_empty()).then(|| ranked.into_iter().map(|(_, opportunity)| opportunity))
    });
    windows.flatten()
}

/// For each value, the chain of values of its type that dominate it.
struct Ancestry {
    links: FxHashMap<Position, Link>,
}

#[derive(Clone, Copy)]
struct Link {
    depth: usize,
    parent: Position,
    /// A skew-binary jump, which reaches any ancestor in a logarithmic number of steps.
    jump: Position,
}

impl Ancestry {
    fn new(snapshot: &Snapshot) -> Self {
        let mut ancestry = Self { links: FxHashMap::default() };
        let mut stacks: FxHashMap<Id, Vec<Position>> = FxHashMap::default();
        let mut visit = |value: Instruction<'_>| {
            let Some(of_type) = value.result_type() else { return };
            let stack = stacks.entry(of_type).or_default();
            while stack
                .pop_if(|&mut top| !snapshot.strictly_dominates(top, value.position))
                .is_some()
            {}
            ancestry.add(value.position, stack.last().copied());
            stack.push(value.position);
        };
        for &block in snapshot.dominators().pre_order() {
            let function = &snapshot.functions()[snapshot.blocks()[block].function];
            if block == function.blocks.start {
                snapshot.parameters(function).for_each(&mut visit);
            }
            snapshot.range(snapshot.blocks()[block].body()).for_each(&mut visit);
        }
        ancestry
    }

    fn add(&mut self, value: Position, parent: Option<Position>) {
        let link = parent.map_or(Link { depth: 0, parent: value, jump: value }, |parent| {
            let above = self.links[&parent];
            let far = self.links[&above.jump];
            let is_even = above.depth - far.depth == far.depth - self.links[&far.jump].depth;
            Link { depth: above.depth + 1, parent, jump: if is_even { far.jump } else { parent } }
        });
        self.links.insert(value, link);
    }

    /// The most distant first, at doubling depths, and then the nearest. After a gain the choice is
    /// made anew from there, so every dominator can be reached.
    fn choices(&self, value: Position) -> impl Iterator<Item = Position> {
        let nearest = self.links.get(&value).and_then(|link| link.depth.checked_sub(1));
        let spread = std::iter::successors(Some(0), |&depth: &usize| {
            Some(if depth < 4 { depth + 1 } else { depth * 2 })
        });
        let depths = spread.take_while(move |&depth| Some(depth) < nearest).chain(nearest);
        depths.map(move |depth| {
            let mut current = value;
            while self.links[&current].depth > depth {
                let link = self.links[&current];
                current =
                    if self.links[&link.jump].depth >= depth { link.jump } else { link.parent };
            }
            current
        })
    }
}
