//! The instructions that are undefined for some inputs, and what decides it for each.

use rspirv::spirv::{Op, StorageClass};
use rustc_hash::FxHashMap;

use super::changes::Node;
use super::flow::Flow;
use super::objects::{self, Objects};
use crate::analysis::{BlockIndex, Snapshot, fingerprint, indexing, operands};
use crate::ir::{Id, Instruction, Position, Tag, opcodes};

const UNDEF: &str = "an undefined value is used";
const UNINITIALISED: &str = "a variable may be read before it is written";
const INDEX: &str = "an index or pointer may be out of range";
const DIVISION: &str = "a divisor may be zero";
const SHIFT: &str = "a shift or bit field may be too wide";
const ENDLESS: &str = "a loop may never end";
const UNREACHABLE: &str = "OpUnreachable may be reached";
pub const RACE: &str = "invocations may race for shared memory";
pub const UNWRITTEN: &str = "an output may be left unwritten";
const DIVERGENT: &str =
    "a barrier, derivative or subgroup operation may be in divergent control flow";

/// What would make a hazard plainly safe.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Guard {
    Below { word: usize, limit: u64 },
    NonZero { word: usize },
    Initialiser,
}

pub struct Site {
    pub rule: &'static str,
    pub position: Position,
    /// Stands for the operands and sizes that matter here.
    detail: u64,
    pub depends_on: Vec<Node>,
    /// With the instruction that it belongs to.
    pub guard: Option<(Position, Guard)>,
}

impl Site {
    /// The same for the same hazard in another version of the module.
    pub fn identity(&self, snapshot: &Snapshot) -> (&'static str, Tag, u64) {
        (self.rule, snapshot.at(self.position).tag, self.detail)
    }
}

pub fn find(snapshot: &Snapshot, flow: &Flow, objects: &Objects) -> Vec<Site> {
    let mut finder =
        Finder { snapshot, flow, objects, whole_stores: FxHashMap::default(), sites: Vec::new() };
    for (_, store) in
        flow.code(snapshot).filter(|(_, i)| matches!(i.op, Op::Store | Op::CopyMemory))
    {
        finder.whole_stores.entry(store.word(1)).or_default().push(store.position);
    }
    for (block, instruction) in flow.code(snapshot) {
        finder.values(block, instruction);
        finder.indices(block, instruction);
        finder.memory(block, instruction);
        finder.control(block, instruction);
    }
    finder.loops();
    finder.outputs();
    finder.sites
}

/// The module reads an input, or has an atomic or subgroup operation.
pub fn tells_invocations_apart(snapshot: &Snapshot) -> bool {
    snapshot.code().any(|instruction| {
        let mut operands = instruction.operands();
        opcodes::is_atomic(instruction.op)
            || is_convergent(instruction.op)
            || operands.any(|(_, id)| snapshot.storage_of(id) == Some(StorageClass::Input))
    })
}

fn is_convergent(op: Op) -> bool {
    op == Op::ControlBarrier
        || opcodes::takes_derivatives(op)
        || opcodes::is_between(op, Op::GroupAll, Op::GroupSMax)
        || opcodes::is_between(op, Op::GroupNonUniformElect, Op::GroupNonUniformQuadSwap)
        || opcodes::is_between(op, Op::SubgroupBallotKHR, Op::SubgroupReadInvocationKHR)
}

struct Finder<'a> {
    snapshot: &'a Snapshot,
    flow: &'a Flow,
    objects: &'a Objects,
    /// By pointer, the stores to all that it points to.
    whole_stores: FxHashMap<Id, Vec<Position>>,
    sites: Vec<Site>,
}

impl Finder<'_> {
    /// Adds a site that depends on these values, and on whether `block` runs.
    fn add(
        &mut self,
        rule: &'static str,
        block: BlockIndex,
        at: Instruction<'_>,
        values: &[Id],
        size: Option<u64>,
    ) -> &mut Site {
        let definitions = || values.iter().filter_map(|&id| self.snapshot.definition(id));
        let detail =
            definitions().fold(fingerprint(size), |all, value| fingerprint((all, value.tag)));
        let depends_on = definitions()
            .map(|value| Node::Value(value.position))
            .chain([Node::Runs(block)])
            .collect();
        self.sites.push(Site { rule, position: at.position, detail, depends_on, guard: None });
        let last = self.sites.len() - 1;
        &mut self.sites[last]
    }

    /// Whether an operand surely lies in the interval that `holds` describes, in every component.
    fn stays_within(
        &self,
        user: Instruction<'_>,
        word: usize,
        holds: impl Fn(i64) -> bool,
    ) -> bool {
        let (snapshot, id) = (self.snapshot, user.word(word));
        let Some(value) = snapshot.definition(id) else { return false };
        let scalar = |&id: &Id| snapshot.number(id).is_some_and(|number| holds(number.signed()));
        let range = || snapshot.evolution().range_at(id, user.position);
        match value.op {
            Op::ConstantNull => holds(0),
            Op::ConstantComposite => value.words_from(3).iter().all(scalar),
            Op::BitwiseAnd if holds(0) && value.words_from(3).iter().any(scalar) => true,
            Op::Select => self.guard_of(value, Op::ULessThan).is_some_and(|(limit, otherwise)| {
                limit > 0 && [0, limit - 1, otherwise].into_iter().all(&holds)
            }),
            _ => scalar(&id) || range().is_some_and(|(least, most)| holds(least) && holds(most)),
        }
    }

    /// The two constants of `comparison(x, first) ? x : second`.
    fn guard_of(&self, choice: Instruction<'_>, comparison: Op) -> Option<(i64, i64)> {
        let test = self.snapshot.definition(choice.word(3)).filter(|_| choice.op == Op::Select)?;
        let constant = |id| Some(self.snapshot.number(id)?.signed());
        (test.op == comparison && test.word(3) == choice.word(4)).then_some(())?;
        constant(test.word(4)).zip(constant(choice.word(5)))
    }

    fn is_safe_divisor(&self, division: Instruction<'_>) -> bool {
        let divisor = self.snapshot.definition(division.word(4));
        divisor.and_then(|choice| self.guard_of(choice, Op::INotEqual)) == Some((0, 1))
            || self.stays_within(division, 4, |divisor| divisor > 0)
    }

    fn values(&mut self, block: BlockIndex, instruction: Instruction<'_>) {
        let snapshot = self.snapshot;
        for (_, id) in instruction.operands().filter(|&(_, id)| snapshot.op_of(id) == Op::Undef) {
            self.add(UNDEF, block, instruction, &[id], None);
        }
        let width = || {
            instruction
                .result_type()
                .and_then(|id| snapshot.components(id))
                .map_or(0, |(scalar, _)| scalar.width.into())
        };
        match instruction.op {
            _ if operands::is_divisor(instruction, 4) && !self.is_safe_divisor(instruction) => {
                self.add(DIVISION, block, instruction, instruction.words_from(3), None).guard =
                    Some((instruction.position, Guard::NonZero { word: 4 }));
            }
            Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic
                if !self.stays_within(instruction, 4, |shift| (0..width()).contains(&shift)) =>
            {
                let limit = width() as u64;
                self.add(SHIFT, block, instruction, instruction.words_from(4), Some(limit)).guard =
                    Some((instruction.position, Guard::Below { word: 4, limit }));
            }
            Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract => {
                let field = instruction.words_from(instruction.words.len().saturating_sub(2));
                let end =
                    field.iter().try_fold(0u64, |end, &id| end.checked_add(snapshot.integer(id)?));
                if end.is_none_or(|end| end > width() as u64) {
                    self.add(SHIFT, block, instruction, field, Some(width() as u64));
                }
            }
            _ => {}
        }
    }

    fn indices(&mut self, block: BlockIndex, instruction: Instruction<'_>) {
        let snapshot = self.snapshot;
        let length_of = |word| snapshot.part_count(snapshot.type_of(instruction.word(word))?);
        let direct = match instruction.op {
            Op::VectorExtractDynamic => Some((4, length_of(3))),
            Op::VectorInsertDynamic => Some((5, length_of(3))),
            op if opcodes::is_pointer_access_chain(op) => Some((4, None)),
            _ => None,
        };
        let steps = indexing::steps(snapshot, instruction).filter(|step| !step.is_literal);
        for (word, length) in
            steps.map(|step| (step.word, snapshot.part_count(step.composite))).chain(direct)
        {
            // An array of unknown length is taken to have a first element.
            let is_inside =
                |index: i64| u64::try_from(index).is_ok_and(|index| index < length.unwrap_or(1));
            if !self.stays_within(instruction, word, is_inside) {
                self.add(INDEX, block, instruction, &[instruction.word(word)], length).guard =
                    length.map(|limit| (instruction.position, Guard::Below { word, limit }));
            }
        }
    }

    fn memory(&mut self, block: BlockIndex, instruction: Instruction<'_>) {
        use StorageClass::*;
        let (snapshot, objects) = (self.snapshot, self.objects);
        for (_, pointer) in objects::used_pointers(snapshot, instruction) {
            let Some((root, object)) = snapshot.root_of(pointer).zip(objects.of(snapshot, pointer))
            else {
                continue;
            };
            if !opcodes::is_variable(root.op) && root.op != Op::FunctionParameter {
                self.add(INDEX, block, instruction, &[root.word(2)], None);
            }
            let is_shared =
                !matches!(snapshot.storage_of(pointer), Some(Function | Private | Input | Output));
            if is_shared
                && !opcodes::is_atomic(instruction.op)
                && !objects.writers(object).is_empty()
            {
                self.add(RACE, block, instruction, &[pointer], None)
                    .depends_on
                    .push(Node::Synchronisation);
            }
        }
        if instruction.op == Op::ImageWrite {
            self.add(RACE, block, instruction, &[instruction.word(2)], None)
                .depends_on
                .push(Node::Synchronisation);
        }
        for pointer in objects::read_pointers(snapshot, instruction) {
            let Some((root, object)) = snapshot.root_of(pointer).zip(objects.of(snapshot, pointer))
            else {
                continue;
            };
            let starts_undefined = matches!(
                snapshot.storage_of(pointer),
                Some(Function | Private | Output | Workgroup)
            );
            if starts_undefined
                && !self.is_written(pointer, instruction.position)
                && !self.is_initialised(root, instruction.position)
            {
                let site = self.add(UNINITIALISED, block, instruction, &[pointer], None);
                site.depends_on.push(Node::Coverage(object));
                let is_private = matches!(snapshot.storage_of(pointer), Some(Function | Private));
                site.guard = (root.op == Op::Variable && is_private)
                    .then_some((root.position, Guard::Initialiser));
            }
        }
    }

    /// One of the first few stores through this very pointer always comes before.
    fn is_written(&self, pointer: Id, reader: Position) -> bool {
        let block_of = |position| self.snapshot.layout().block_of(position);
        let precedes = |&store: &Position| match block_of(store).zip(block_of(reader)) {
            Some((first, second)) if first != second => {
                self.flow.dominators.dominates(first, second)
            }
            _ => store < reader,
        };
        self.whole_stores.get(&pointer).is_some_and(|stores| stores.iter().take(8).any(precedes))
    }

    fn is_initialised(&self, root: Instruction<'_>, reader: Position) -> bool {
        let snapshot = self.snapshot;
        let is_set = |root: Instruction<'_>, at| {
            root.op == Op::Variable && root.words.len() > 4 || self.is_written(root.word(2), at)
        };
        let function = snapshot
            .layout()
            .function_of(root.position)
            .filter(|_| root.op == Op::FunctionParameter);
        is_set(root, reader)
            || function.map(|index| &snapshot.functions()[index]).is_some_and(|function| {
                let word = 3 + root.position - function.span.start;
                let calls = snapshot.calls_to(function.id);
                calls.filter(|call| self.flow.runs(snapshot, call.position)).all(|call| {
                    snapshot
                        .root_of(call.word(word))
                        .is_some_and(|argument| is_set(argument, call.position))
                })
            })
    }

    fn control(&mut self, block: BlockIndex, instruction: Instruction<'_>) {
        if instruction.op == Op::Unreachable {
            self.add(UNREACHABLE, block, instruction, &[], None);
        } else if is_convergent(instruction.op) && self.flow.is_conditional(block) {
            self.add(DIVERGENT, block, instruction, &[], None);
        }
    }

    /// The block with a back edge runs for as long as the exits of its loop say.
    fn loops(&mut self) {
        let (snapshot, flow) = (self.snapshot, self.flow);
        for latch in flow.live_blocks() {
            for &header in flow.graph.successors(latch).iter().filter(|&&to| to <= latch) {
                let index = snapshot
                    .loops()
                    .innermost(header)
                    .filter(|&at| snapshot.loops().all[at].header == header);
                let is_cycle =
                    flow.dominators.dominates(header, latch) || !snapshot.has_regular_flow(latch);
                if is_cycle
                    && index
                        .and_then(|index| snapshot.evolution().most_trips(index))
                        .is_none_or(|trips| trips > 1 << 16)
                {
                    let exits = flow.deciders(latch).iter().chain(flow.deciders(header));
                    let exits =
                        exits.map(|&(by, arm)| fingerprint((snapshot.terminator(by).tag, arm)));
                    let detail = exits.fold(0, u64::wrapping_add);
                    let at = snapshot.at(snapshot.blocks()[header].tail());
                    self.add(ENDLESS, latch, at, &[], Some(detail))
                        .depends_on
                        .push(Node::Runs(header));
                }
            }
        }
    }

    /// The next stage may read any output that is declared.
    fn outputs(&mut self) {
        let snapshot = self.snapshot;
        for variable in snapshot
            .globals()
            .filter(|i| i.op == Op::Variable && i.word(3) == StorageClass::Output as u32)
        {
            let id = variable.word(2);
            let is_always = |&store: &Position| {
                snapshot
                    .layout()
                    .block_of(store)
                    .is_some_and(|block| !self.flow.is_conditional(block))
            };
            let is_written = variable.words.len() > 4
                || self.whole_stores.get(&id).is_some_and(|stores| stores.iter().any(is_always));
            if let Some(object) = self.objects.of(snapshot, id).filter(|_| !is_written) {
                let (position, depends_on) = (variable.position, vec![Node::Coverage(object)]);
                self.sites.push(Site {
                    rule: UNWRITTEN,
                    position,
                    detail: 0,
                    depends_on,
                    guard: None,
                });
            }
        }
    }
}
