//! Replaces what a loop leaves behind by closed forms, which are computed before the loop.

use rspirv::spirv::Op;

use super::expander::Expander;
use super::trees;
use crate::analysis::cfg::{Loop, LoopIndex};
use crate::analysis::memory::ReachingDefinition;
use crate::analysis::values::Use;
use crate::analysis::{Block, Snapshot};
use crate::edit::{Edit, Opportunity, Template, Term, branches};
use crate::ir::views::{OpLoad, OpStore};
use crate::ir::{Id, Instruction, Position};

/// The whole loop if it would be idle, and otherwise each of its results.
pub(super) fn find(snapshot: &Snapshot, index: LoopIndex) -> Vec<Opportunity> {
    let Some(counted) = CountedLoop::new(snapshot, index) else { return Vec::new() };
    if let Some(removal) = counted.remove() {
        return vec![removal];
    }

    let values = counted.own_code().filter_map(|value| counted.replace_value(value));
    let variables = counted
        .stored_variables()
        .into_iter()
        .filter_map(|id| counted.replace_variable(id));
    values.chain(variables).collect()
}

/// A loop with one entering block, one exit and a known count.
struct CountedLoop<'a> {
    snapshot: &'a Snapshot,
    index: LoopIndex,
    found: &'a Loop,
    entering: &'a Block,
}

impl<'a> CountedLoop<'a> {
    fn new(snapshot: &'a Snapshot, index: LoopIndex) -> Option<Self> {
        snapshot.scalar_evolution().back_edge_count(index)?;

        let found = &snapshot.loops()[index];
        let entering = snapshot.block(found.only_entering_block()?);
        Some(Self { snapshot, index, found, entering })
    }

    fn remove(&self) -> Option<Opportunity> {
        let snapshot = self.snapshot;
        let is_idle = |instruction| {
            snapshot.is_effect_free(instruction) || self.variable_stored_by(instruction).is_some()
        };
        let bypass = self.bypass()?;
        if !self.found.children.is_empty() || !self.own_code().all(is_idle) {
            return None;
        }

        let header = snapshot.block(self.found.header);
        let mut code = self.code_before_loop();
        let mut edits: Vec<_> = self
            .own_code()
            .map(|instruction| Edit::Remove(instruction.position))
            .collect();

        for value in self.own_code().filter(|&value| self.is_used_later(value)) {
            edits.push(Edit::replace_uses(value.id(), self.final_value(value, &mut code)?));
        }
        for variable in self.stored_variables().into_iter().filter(|&id| self.is_read_later(id)) {
            let store = Template::store(variable, self.final_contents(variable, &mut code)?);
            edits.push(Edit::insert(header.tail(), store));
            edits.push(Edit::Rely(snapshot.position_of(variable)?));
        }
        edits.extend(bypass);

        Some(self.opportunity(header.tail(), code, edits))
    }

    /// Makes the header go straight to the block after the loop.
    fn bypass(&self) -> Option<Vec<Edit>> {
        let snapshot = self.snapshot;
        let header = snapshot.block(self.found.header);
        let exit = snapshot.schedule().only_exit(self.index)?;
        let after = exit.to.filter(|&to| self.found.merge.is_none_or(|merge| merge == to))?;

        let mut edits = branches::rename_predecessor(
            snapshot,
            after,
            snapshot.label(exit.from),
            &header.label.into(),
        );
        edits.extend(header.merge.map(Edit::Remove));
        edits.push(Edit::rewrite(header.terminator, Template::branch(snapshot.label(after))));
        edits.push(Edit::Reserve(snapshot.block(exit.from).terminator));
        Some(edits)
    }

    /// The sweep removes what then only feeds itself.
    fn replace_value(&self, value: Instruction<'a>) -> Option<Opportunity> {
        if !self.is_used_later(value) {
            return None;
        }

        let mut code = self.code_before_loop();
        let closed = self.final_value(value, &mut code)?;
        let edits = self
            .later_uses(value)
            .map(|Use { user, word }| Edit::set(user.position, word, closed.clone()));

        Some(self.opportunity(value.position, code, edits.collect()))
    }

    /// Stores the closed form before the loop, for a variable that the loop only updates.
    fn replace_variable(&self, id: Id) -> Option<Opportunity> {
        let snapshot = self.snapshot;
        let variable = snapshot.tracked_variable(id)?;
        let span = snapshot.schedule().span(self.index);

        // The new store must run once.
        let writes: Vec<_> = variable
            .writes_in(span)
            .iter()
            .map(|write| snapshot.at(write.position))
            .collect();
        let are_all_stores = writes.iter().all(|write| write.op == Op::Store);
        if self.found.preheader.is_none() || !are_all_stores || !self.is_read_later(id) {
            return None;
        }

        let anchor = writes.first()?.position;
        let mut code = self.code_before_loop();
        let store = Template::store(id, self.final_contents(id, &mut code)?);

        // Nothing that stays in the loop may see it.
        let updates = self.with_private_operands(writes);
        let loads = updates
            .iter()
            .copied()
            .filter_map(OpLoad::of)
            .filter(|load| load.pointer() == id);
        if loads.count() != variable.reads_in(span).len() {
            return None;
        }

        let mut edits: Vec<_> =
            updates.iter().map(|update| Edit::Remove(update.position)).collect();
        edits.push(Edit::insert(self.entering.tail(), store));
        // Other closed forms load the variable here, and expect its old value.
        edits.push(Edit::Reserve(snapshot.position_of(id)?));

        Some(self.opportunity(anchor, code, edits))
    }

    /// These instructions, and what the loop computes only for them.
    fn with_private_operands(&self, mut pending: Vec<Instruction<'a>>) -> Vec<Instruction<'a>> {
        let snapshot = self.snapshot;
        let mut all = Vec::new();

        while let Some(user) = pending.pop() {
            all.push(user);

            let mut operands: Vec<_> = snapshot.operand_definitions(user).collect();
            operands.dedup_by_key(|operand| operand.position);
            pending.extend(operands.into_iter().filter(|&operand| {
                snapshot.is_in_loop(self.index, operand.position)
                    && operand.position < user.position
                    && trees::goes_with_its_user(snapshot, operand)
            }));
        }
        all
    }

    /// What is in no inner loop, apart from labels and branches.
    fn own_code(&self) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        let snapshot = self.snapshot;
        self.found
            .own_blocks
            .iter()
            .flat_map(move |&block| snapshot.body(block))
    }

    /// The tracked variables that the loop stores to.
    fn stored_variables(&self) -> Vec<Id> {
        let mut variables: Vec<_> = self
            .own_code()
            .filter_map(|store| self.variable_stored_by(store))
            .collect();
        variables.sort_unstable();
        variables.dedup();
        variables
    }

    fn variable_stored_by(&self, instruction: Instruction<'_>) -> Option<Id> {
        let root = self.snapshot.root_of(OpStore::of(instruction)?.pointer())?;
        self.snapshot.is_tracked(root.id()).then(|| root.id())
    }

    fn later_uses(&self, value: Instruction<'_>) -> impl Iterator<Item = Use<'a>> {
        let is_later = |found: &Use<'_>| {
            !self.snapshot.is_in_loop(self.index, found.user.position)
                && !self.snapshot.is_non_semantic(found.user)
        };
        self.snapshot.uses(value.id()).filter(is_later)
    }

    fn is_used_later(&self, value: Instruction<'_>) -> bool {
        self.later_uses(value).next().is_some()
    }

    /// Something reads the variable outside the loop, or when an outer loop enters it again.
    fn is_read_later(&self, id: Id) -> bool {
        let snapshot = self.snapshot;
        let Some(variable) = snapshot.tracked_variable(id) else { return false };

        let reads_inside = variable.reads_in(snapshot.schedule().span(self.index));
        if reads_inside.len() < variable.reads.len() {
            return true;
        }

        let on_entry = snapshot.reaching_definition(id, self.entering.terminator);
        let is_reset = matches!(on_entry, Some(ReachingDefinition::Stored { .. }));
        self.found.parent.is_some() && !is_reset && snapshot.is_read_on_entry(id, self.index)
    }

    fn code_before_loop(&self) -> Expander<'a> {
        Expander::new(self.snapshot, self.entering.tail())
    }

    fn final_value(&self, value: Instruction<'_>, code: &mut Expander<'_>) -> Option<Term> {
        if !self.snapshot.is_replaceable(value.id()) {
            return None;
        }

        let form = self
            .snapshot
            .scalar_evolution()
            .value_after(value.result()?, self.index)?;
        code.expand(&form, value.result_type()?)
    }

    fn final_contents(&self, variable: Id, code: &mut Expander<'_>) -> Option<Term> {
        let form = self.snapshot.scalar_evolution().contents_after(variable, self.index)?;
        code.expand(&form, self.snapshot.pointee_of(variable)?)
    }

    fn opportunity(&self, anchor: Position, code: Expander<'_>, edits: Vec<Edit>) -> Opportunity {
        // The code that is inserted before the loop must not vanish with an earlier loop.
        let mut all = vec![Edit::Rely(self.entering.terminator)];
        all.extend(code.into_edits());
        all.extend(edits);

        Opportunity::new(anchor, all)
    }
}
