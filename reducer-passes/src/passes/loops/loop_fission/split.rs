//! Puts a copy of a loop's control before the loop, and moves some groups into it.

use rspirv::spirv::Op;
use rustc_hash::{FxHashMap, FxHashSet};

use super::groups::LoopParts;
use crate::analysis::cfg::LoopIndex;
use crate::analysis::memory::{Effect, ReachingDefinition};
use crate::analysis::values::Use;
use crate::analysis::{Block, BlockIndex, Snapshot};
use crate::edit::{Edit, Opportunity, Template, Term, branches, decorations};
use crate::ir::{Id, Instruction};

/// The label of the block between the two loops.
const BETWEEN: Term = Term::Fresh(0);

/// Moves the groups before `cut`; `None` if the loop may not be split.
pub(super) fn split(
    snapshot: &Snapshot,
    index: LoopIndex,
    parts: &LoopParts<'_>,
    cut: usize,
) -> Option<Opportunity> {
    let found = &snapshot.loops()[index];
    let exit = snapshot.schedule().only_exit(index)?.to?;

    let is_simple = found.merge.is_none_or(|merge| merge == exit)
        && found.latch.is_some_and(|latch| snapshot.is_reachable(latch))
        && snapshot.cfg().predecessors(found.header).len() == 2;
    let has_ordered_code = parts
        .code
        .iter()
        .any(|&instruction| snapshot.effect(instruction) == Effect::Ordered);
    if !is_simple || parts.has_aliasing || has_ordered_code {
        return None;
    }

    let control_ids = parts.control.iter().filter_map(|instruction| instruction.result());
    let mut copies: FxHashMap<Id, Term> = control_ids.zip((1..).map(Term::Fresh)).collect();
    copies.insert(snapshot.label(exit), BETWEEN);

    let mut splitter = Splitter {
        snapshot,
        index,
        header: snapshot.block(found.header),
        entering: snapshot.block(found.only_entering_block()?),
        copies,
        edits: parts
            .code
            .iter()
            .map(|instruction| Edit::Reserve(instruction.position))
            .collect(),
    };

    splitter.add_first_loop(parts, cut);
    splitter.insert(Template::label(BETWEEN));
    splitter.restore_counters(&parts.control)?;
    splitter.insert(Template::branch(splitter.header.label));
    splitter.enter_first_loop(found.header);

    Some(Opportunity::new(splitter.header.tail(), splitter.edits))
}

struct Splitter<'a> {
    snapshot: &'a Snapshot,
    index: LoopIndex,
    header: &'a Block,
    entering: &'a Block,
    /// The first loop's ids for what controls it. What moves there keeps its id.
    copies: FxHashMap<Id, Term>,
    edits: Vec<Edit>,
}

impl Splitter<'_> {
    fn add_first_loop(&mut self, parts: &LoopParts<'_>, cut: usize) {
        let moved = parts.groups[..cut].concat();
        self.edits
            .extend(moved.iter().map(|instruction| Edit::Remove(instruction.position)));

        let mut code = [&moved[..], &parts.control].concat();
        code.sort_unstable_by_key(|instruction| instruction.position);
        for instruction in code {
            self.insert(self.renamed(instruction));
        }

        for id in parts.control.iter().filter_map(|instruction| instruction.result()) {
            let copy = self.copies[&id].clone();
            self.edits.extend(decorations::copy(self.snapshot, id, copy));
        }
    }

    /// Gives the second loop the variables that the first began with. Control that depends on any
    /// other write of the loop cannot run twice.
    fn restore_counters(&mut self, control: &[Instruction<'_>]) -> Option<()> {
        let snapshot = self.snapshot;
        let writes = control.iter().flat_map(|&instruction| snapshot.writes(instruction));
        let mut seen = FxHashSet::default();

        for write in writes {
            let variable = write.operand;
            if !snapshot.is_tracked(variable) {
                return None;
            }

            if seen.insert(variable) && snapshot.is_read_on_entry(variable, self.index) {
                let unused_id = Term::Fresh(self.copies.len() + seen.len());
                let value = self.value_on_entry(variable, unused_id)?;
                self.insert(Template::store(variable, value));
            }
        }
        Some(())
    }

    /// The value that was stored before the loop, or else a new load that gets the id `loaded`.
    fn value_on_entry(&mut self, variable: Id, loaded: Term) -> Option<Term> {
        let snapshot = self.snapshot;
        let before = self.entering.tail();

        if let ReachingDefinition::Stored { value, .. } =
            snapshot.reaching_definition(variable, before)?
        {
            return Some(value.into());
        }
        // The variable may be uninitialised on paths where the loop did not read it.
        if snapshot.policy().keep_defined {
            return None;
        }

        let load = Template::value(
            Op::Load,
            snapshot.pointee_of(variable)?,
            loaded.clone(),
            [variable.into()],
        );
        self.edits.push(Edit::insert(before, load));
        Some(loaded)
    }

    /// What led to the loop leads to the first loop, and the second is entered from between them.
    fn enter_first_loop(&mut self, header: BlockIndex) {
        let snapshot = self.snapshot;
        let first_header = &self.copies[&self.header.label];

        for Use { user, word } in snapshot.uses(self.header.label) {
            if user.op != Op::Phi && !snapshot.is_in_loop(self.index, user.position) {
                self.edits.push(Edit::set(user.position, word, first_header.clone()));
            }
        }
        self.edits.extend(branches::rename_predecessor(
            snapshot,
            header,
            self.entering.label,
            &BETWEEN,
        ));
    }

    fn insert(&mut self, new: Template) {
        self.edits.push(Edit::insert(self.header.start(), new));
    }

    fn renamed(&self, instruction: Instruction<'_>) -> Template {
        Template::renamed(instruction, |id| self.copies.get(&id).cloned())
    }
}
