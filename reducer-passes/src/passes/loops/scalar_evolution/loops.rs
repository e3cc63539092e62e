//! Replaces what a loop leaves behind by closed forms, which are computed before the loop.

use rspirv::spirv::Op;

use super::code::Code;
use super::expressions::goes_with_its_user;
use crate::analysis::variables::during;
use crate::analysis::{BlockIndex, LoopIndex, Snapshot, Source};
use crate::edit::{Edit, Opportunity, Template, Term};
use crate::ir::{Id, Instruction, Position};

/// The whole loop if it would be idle, and otherwise each of its results.
pub fn find(snapshot: &Snapshot, index: LoopIndex) -> Vec<Opportunity> {
    let Some(counted) = Counted::new(snapshot, index) else { return Vec::new() };
    if let Some(removal) = counted.remove() {
        return vec![removal];
    }
    let values = counted.own_code().filter_map(|value| counted.replace_value(value));
    let variables = counted.variables().into_iter().filter_map(|id| counted.replace_variable(id));
    values.chain(variables).collect()
}

/// A loop with one entrance, one exit and a trip count.
struct Counted<'a> {
    snapshot: &'a Snapshot,
    index: LoopIndex,
    entrance: BlockIndex,
}

impl<'a> Counted<'a> {
    fn new(snapshot: &'a Snapshot, index: LoopIndex) -> Option<Self> {
        snapshot.evolution().trips(index)?;
        Some(Self { snapshot, index, entrance: snapshot.only_entrance(index)? })
    }

    /// What is in no inner loop, apart from labels and branches.
    fn own_code(&self) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        let snapshot = self.snapshot;
        let blocks = snapshot.loops().own_blocks(self.index).iter();
        blocks.flat_map(move |&block| snapshot.range(snapshot.blocks()[block].body()))
    }

    /// The tracked variables that the loop stores to.
    fn variables(&self) -> Vec<Id> {
        let mut variables: Vec<_> =
            self.own_code().filter_map(|i| self.stored_variable(i)).collect();
        variables.sort_unstable();
        variables.dedup();
        variables
    }

    fn stored_variable(&self, store: Instruction<'_>) -> Option<Id> {
        let root = self.snapshot.root_of(store.word(1)).filter(|_| store.op == Op::Store)?;
        self.snapshot.variables().get(root.word(2)).map(|_| root.word(2))
    }

    fn code(&self) -> Code<'a> {
        Code::new(self.snapshot, self.snapshot.blocks()[self.entrance].tail())
    }

    /// Code that is inserted in the entrance must not vanish with an earlier loop.
    fn opportunity(&self, anchor: Position, code: Code<'_>, edits: Vec<Edit>) -> Opportunity {
        let entrance = Edit::Rely(self.snapshot.blocks()[self.entrance].terminator);
        Opportunity::new(anchor, [entrance].into_iter().chain(code.into_edits()).chain(edits))
    }

    fn uses_after(&self, value: Instruction<'_>) -> impl Iterator<Item = (Instruction<'a>, usize)> {
        let (snapshot, index) = (self.snapshot, self.index);
        snapshot.users(value.result().unwrap_or(0)).filter(move |&(user, _)| {
            !snapshot.is_in_loop(index, user.position) && !snapshot.is_descriptive(user)
        })
    }

    fn closed_value(&self, value: Instruction<'_>, code: &mut Code<'_>) -> Option<Term> {
        let form = self.snapshot.evolution().value_after(value.result()?, self.index)?;
        code.compute(&form, value.result_type()?)
    }

    fn closed_variable(&self, variable: Id, code: &mut Code<'_>) -> Option<Term> {
        let form = self.snapshot.evolution().held_after(variable, self.index)?;
        code.compute(&form, self.snapshot.pointee(self.snapshot.type_of(variable)?)?)
    }

    fn remove(&self) -> Option<Opportunity> {
        let (snapshot, found) = (self.snapshot, &self.snapshot.loops().all[self.index]);
        let is_idle =
            |i: Instruction<'_>| snapshot.is_effect_free(i) || self.stored_variable(i).is_some();
        let exit = snapshot.schedule().only_exit(self.index)?;
        let after = exit.to.filter(|&to| found.merge.is_none_or(|merge| merge == to))?;
        if !found.children.is_empty() || !self.own_code().all(is_idle) {
            return None;
        }
        let (header, mut code) = (&snapshot.blocks()[found.header], self.code());
        let mut edits: Vec<_> = self.own_code().map(|i| Edit::Remove(i.position)).collect();
        for value in self.own_code().filter(|&value| self.uses_after(value).next().is_some()) {
            edits.push(Edit::ReplaceUses {
                of: value.word(2),
                with: self.closed_value(value, &mut code)?,
            });
        }
        for variable in self.variables().into_iter().filter(|&id| self.is_read_later(id)) {
            let operands = [Term::Id(variable), self.closed_variable(variable, &mut code)?];
            edits.push(Edit::Insert {
                before: header.tail(),
                new: Template::new(Op::Store, operands),
            });
            edits.extend(snapshot.position_of(variable).map(Edit::Rely));
        }
        let from = snapshot.blocks()[exit.from].label;
        for phi in snapshot.phis(after) {
            let labels = phi.operands().filter(|&(_, id)| id == from);
            edits.extend(labels.map(|(word, _)| Edit::SetWord {
                at: phi.position,
                word,
                to: Term::Id(header.label),
            }));
        }
        let to = Template::branch(Term::Id(snapshot.blocks()[after].label));
        edits.extend(header.merge.map(Edit::Remove));
        edits.push(Edit::Rewrite { at: header.terminator, to });
        edits.push(Edit::Reserve(snapshot.blocks()[exit.from].terminator));
        Some(self.opportunity(header.tail(), code, edits))
    }

    /// Something reads the variable outside the loop, or when an outer loop enters it again.
    fn is_read_later(&self, id: Id) -> bool {
        let snapshot = self.snapshot;
        let reads = snapshot.variables().get(id).map_or(&[][..], |variable| &variable.reads);
        let entry = snapshot.source(id, snapshot.blocks()[self.entrance].terminator);
        let may_come_round = snapshot.loops().all[self.index].parent.is_some()
            && !matches!(entry, Some(Source::Stored { .. }));
        during(reads, snapshot.schedule().span(self.index)).len() < reads.len()
            || may_come_round && snapshot.is_read_on_entry(id, self.index)
    }

    /// The sweep removes what then only feeds itself.
    fn replace_value(&self, value: Instruction<'a>) -> Option<Opportunity> {
        self.uses_after(value).next()?;
        let mut code = self.code();
        let closed = self.closed_value(value, &mut code)?;
        let uses = self.uses_after(value);
        let edits =
            uses.map(|(user, word)| Edit::SetWord { at: user.position, word, to: closed.clone() });
        Some(self.opportunity(value.position, code, edits.collect()))
    }

    /// Stores the closed form before the loop, for a variable that the loop only updates.
    fn replace_variable(&self, id: Id) -> Option<Opportunity> {
        let (snapshot, span) = (self.snapshot, self.snapshot.schedule().span(self.index));
        let variable = snapshot.variables().get(id).filter(|_| self.is_read_later(id))?;
        let mut pending: Vec<_> = during(&variable.writes, span.clone())
            .iter()
            .map(|write| snapshot.at(write.position))
            .collect();
        let anchor = pending.first()?.position;
        pending.iter().all(|write| write.op == Op::Store).then_some(())?;
        let mut code = self.code();
        let operands = [Term::Id(id), self.closed_variable(id, &mut code)?];
        let (mut edits, mut reads) = (Vec::new(), 0);
        while let Some(update) = pending.pop() {
            edits.push(Edit::Remove(update.position));
            reads += usize::from(update.op == Op::Load && update.word(3) == id);
            let mut operands: Vec<_> =
                update.operands().filter_map(|(_, id)| snapshot.definition(id)).collect();
            operands.dedup_by_key(|operand| operand.position);
            pending.extend(operands.into_iter().filter(|&operand| {
                snapshot.is_in_loop(self.index, operand.position)
                    && operand.position < update.position
                    && goes_with_its_user(snapshot, operand)
            }));
        }
        // The store must run once, and nothing in the loop may see it.
        let runs_once = snapshot.loops().all[self.index].preheader.is_some();
        (runs_once && reads == during(&variable.reads, span).len()).then_some(())?;
        let before = snapshot.blocks()[self.entrance].tail();
        edits.push(Edit::Insert { before, new: Template::new(Op::Store, operands) });
        // Other closed forms load the variable here, and expect its old value.
        edits.push(Edit::Reserve(snapshot.position_of(id)?));
        Some(self.opportunity(anchor, code, edits))
    }
}
