//! Expression trees: an instruction with the operands that nothing else uses, and theirs.

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use crate::analysis::Snapshot;
use crate::analysis::loops::evolution;
use crate::analysis::loops::evolution::Polynomial;
use crate::analysis::memory::ReachingDefinition;
use crate::ir::views::{OpLoad, OpPhi, View};
use crate::ir::{Id, Instruction, opcodes};

pub(super) struct ExpressionTree {
    pub value: Polynomial,
    pub operations: usize,
    pub loads: usize,
}

/// Builds the tree of each integer instruction. They must come in the order of the schedule.
pub(super) struct TreeBuilder<'a> {
    snapshot: &'a Snapshot,
    /// The trees whose only user is yet to come.
    open: FxHashMap<Id, ExpressionTree>,
}

impl<'a> TreeBuilder<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self { snapshot, open: FxHashMap::default() }
    }

    /// Takes in the open trees of the root's operands.
    pub fn grow(&mut self, root: Instruction<'_>) -> Option<ExpressionTree> {
        let leaf = self.snapshot.as_leaf(root.result()?)?;

        match root.view() {
            View::OpPhi(phi) => Some(ExpressionTree {
                value: leaf,
                operations: 1 + self.increments_of(phi),
                loads: 0,
            }),
            View::OpLoad(load) => {
                Some(ExpressionTree { value: self.loaded(load, leaf)?, operations: 0, loads: 1 })
            }
            _ => {
                let tree = self.combine_operands(root);
                for operand in root.operand_ids() {
                    self.open.remove(&operand);
                }
                tree.filter(|tree| tree.value.width == leaf.width)
            }
        }
    }

    /// Lets the tree become a part of its user's, if it has only one.
    pub fn offer(&mut self, root: Id, tree: ExpressionTree) {
        if self.snapshot.has_one_user(root) {
            self.open.insert(root, tree);
        }
    }

    /// A counter takes its increment with it.
    fn increments_of(&self, phi: OpPhi<'_>) -> usize {
        let is_increment = |value| {
            self.snapshot.position_of(value) > Some(phi.position)
                && self.snapshot.has_one_user(value)
        };
        phi.inputs().filter(|input| is_increment(input.value)).count()
    }

    /// What a load yields, without looking into the expression that was stored.
    fn loaded(&self, load: OpLoad<'_>, leaf: Polynomial) -> Option<Polynomial> {
        let snapshot = self.snapshot;

        match snapshot.definition_reaching(load) {
            Some(ReachingDefinition::Stored { value, .. }) => snapshot.as_leaf(value),
            Some(definition) => Some(Polynomial::atom(
                leaf.width,
                snapshot.contents_atom(load.pointer(), definition),
            )),
            None => snapshot
                .scalar_evolution()
                .value_at(load.id(), load.position)
                .filter(|value| *value != leaf),
        }
    }

    fn combine_operands(&self, root: Instruction<'_>) -> Option<ExpressionTree> {
        let mut operations = 1;
        let mut loads = 0;
        let mut last_counted = None;

        let value = evolution::arithmetic(root, |operand| {
            let Some(subtree) = self.subtree(root, operand) else {
                return self.snapshot.as_leaf(operand);
            };

            // `x + x` holds the tree of `x` once.
            if last_counted.replace(operand) != Some(operand) {
                operations += subtree.operations;
                loads += subtree.loads;
            }
            Some(subtree.value.clone())
        })?;

        Some(ExpressionTree { value, operations, loads })
    }

    fn subtree(&self, root: Instruction<'_>, operand: Id) -> Option<&ExpressionTree> {
        let snapshot = self.snapshot;
        let definition = snapshot.definition(operand)?;
        let is_in_same_loop =
            snapshot.loop_around(definition.position) == snapshot.loop_around(root.position);

        self.open
            .get(&operand)
            .filter(|_| definition.op != Op::Phi && is_in_same_loop)
    }
}

/// The instruction has one user and no effect.
pub(super) fn goes_with_its_user(snapshot: &Snapshot, instruction: Instruction<'_>) -> bool {
    let is_plain = opcodes::is_arithmetic(instruction.op)
        || opcodes::is_access_chain(instruction.op)
        || instruction.op == Op::Load && !snapshot.is_volatile(instruction);

    is_plain && snapshot.has_one_user(instruction.id())
}
