//! The walk through the schedule that fills the tables.

use rustc_hash::FxHashMap;

use super::instructions;
use super::polynomial::Polynomial;
use super::queries::ScalarEvolution;
use super::tables::{EvolutionTables, MAX_NEST};
use crate::analysis::cache::CacheKey;
use crate::analysis::cfg::{LoopIndex, ProgramPoint};
use crate::analysis::layout::BlockIndex;
use crate::analysis::memory::{Access, AccessPath};
use crate::analysis::snapshot::Snapshot;
use crate::collections::Table;
use crate::ir::views::{OpLoad, OpVariable, View};
use crate::ir::{Id, Instruction, Position};
use crate::semantics::SideEffect;

impl Snapshot {
    pub fn scalar_evolution(&self) -> ScalarEvolution<'_> {
        self.cached(CacheKey::ScalarEvolution, build).with(self)
    }
}

/// The first load in a block from each address, since the last instruction that may have written.
type AvailableLoads = FxHashMap<(Position, Vec<Option<Polynomial>>), Id>;

fn build(snapshot: &Snapshot) -> EvolutionTables {
    let loops = snapshot.loops();
    let schedule = snapshot.schedule();
    let written = written_variables(snapshot);

    let mut tables = EvolutionTables {
        induction_variables: Table::filled(loops.all.len(), Vec::new()),
        counted_exits: Table::filled(loops.all.len(), None),
        ..EvolutionTables::default()
    };

    let mut now = ProgramPoint::default();
    for &block in &schedule.order {
        add_block(snapshot, block, &mut tables);
        now = now + snapshot.block(block).span.len();

        let around = loops.outwards_from(loops.innermost(block));
        for ended in around.take_while(|&index| schedule.span(index).end == now) {
            tables.solve(snapshot, ended, &written[ended]);
        }
    }
    tables
}

/// For each loop, the tracked variables that it writes.
fn written_variables(snapshot: &Snapshot) -> Table<LoopIndex, Vec<Id>> {
    let loops = snapshot.loops();
    let mut written = Table::filled(loops.all.len(), Vec::new());

    for id in snapshot
        .scheduled()
        .filter_map(OpVariable::of)
        .map(|variable| variable.id())
    {
        let Some(variable) = snapshot.tracked_variable(id) else { continue };

        for write in &variable.writes {
            for index in loops.outwards_from(snapshot.loop_around(write.position)).take(MAX_NEST) {
                if written[index].last() != Some(&id) {
                    written[index].push(id);
                }
            }
        }
    }
    written
}

fn add_block(snapshot: &Snapshot, block: BlockIndex, tables: &mut EvolutionTables) {
    let mut loads = AvailableLoads::default();

    for instruction in snapshot.body(block) {
        if may_write_untracked_memory(snapshot, instruction) {
            loads = AvailableLoads::default();
        }
        if let Some(value) = value_of(tables.with(snapshot), instruction, &mut loads) {
            tables.values.insert(instruction.id(), value);
        }
    }
}

fn may_write_untracked_memory(snapshot: &Snapshot, instruction: Instruction<'_>) -> bool {
    let is_tracked =
        |access: Access<'_>| access.root.is_some_and(|root| snapshot.is_tracked(root.id()));

    match snapshot.behaviour(instruction).side_effect {
        SideEffect::None | SideEffect::Positional => snapshot
            .accesses(instruction)
            .any(|access| access.usage.may_write() && !is_tracked(access)),
        _ => true,
    }
}

fn value_of(
    evolution: ScalarEvolution<'_>,
    instruction: Instruction<'_>,
    loads: &mut AvailableLoads,
) -> Option<Polynomial> {
    let at = instruction.position;
    let width = evolution.snapshot.integer_width(instruction.result_type()?)?;

    let value = match instruction.view() {
        View::OpLoad(load) => evolution
            .contents_at(load.pointer(), at)
            .or_else(|| repeated_load(evolution, load, loads)),
        View::OpPhi(phi) if phi.inputs().len() == 1 => {
            evolution.value_at(phi.inputs().next()?.value, at)
        }
        _ => instructions::arithmetic(instruction, |id| evolution.value_at(id, at)),
    };
    value.filter(|value| value.width == width)
}

/// The earlier load that is bound to have read the same.
fn repeated_load(
    evolution: ScalarEvolution<'_>,
    load: OpLoad<'_>,
    loads: &mut AvailableLoads,
) -> Option<Polynomial> {
    let snapshot = evolution.snapshot;
    let AccessPath { root, indices } = snapshot.access_path(load.pointer())?;
    // Stores to tracked variables do not empty the table.
    if snapshot.is_volatile(*load) || snapshot.is_tracked(root.id()) {
        return None;
    }

    let indices = indices
        .into_iter()
        .map(|index| evolution.value_at(index?, load.position));
    let first = *loads.entry((root.position, indices.collect())).or_insert(load.id());
    if first == load.id() {
        return None;
    }
    snapshot.as_leaf(first)
}
