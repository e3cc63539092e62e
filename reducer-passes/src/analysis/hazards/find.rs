//! Finds the hazards of a module.

use rspirv::spirv::{Decoration, GlslStd450Op, LoopControl, Op, StorageClass};

use super::aliases::{AliasClasses, DirectAccess};
use super::bounds;
use super::flow::LiveFlow;
use super::hazard::{Guard, Hazard, HazardKind};
use super::initialisation::{Initialisation, reads_what_starts_undefined};
use super::node::Node;
use super::sharing::{self, Sharing};
use crate::analysis::layout::BlockIndex;
use crate::analysis::snapshot::Snapshot;
use crate::analysis::values::indexing;
use crate::collections::unordered_fingerprint;
use crate::ir::views::{
    AnyImageRead, OpExtInst, OpImageWrite, OpLoopMerge, OpPtrAccessChain, OpVectorExtractDynamic,
    OpVectorInsertDynamic, Operator, View,
};
use crate::ir::{Id, Instruction, WordIndex, opcodes};
use crate::semantics::{Precondition, SideEffect, undefined};

/// A loop that may run longer than this is as good as endless.
const MAX_BACK_EDGES: u64 = 1 << 16;

/// How many users of an array of descriptors are looked at, which keeps the analysis linear.
const MAX_CHAINS: usize = 32;

pub(super) fn all(snapshot: &Snapshot, flow: &LiveFlow, aliases: &AliasClasses) -> Vec<Hazard> {
    let mut finder = HazardFinder {
        snapshot,
        flow,
        aliases,
        initialisation: Initialisation::new(snapshot, flow),
        sharing: Sharing::new(snapshot),
        hazards: Vec::new(),
    };

    for (block, instruction) in flow.live_code(snapshot) {
        let site = Site { block, instruction };
        finder.undefined_operands(site);
        finder.preconditions(site);
        finder.domain(site);
        finder.indices(site);
        for access in aliases.accesses(snapshot, instruction) {
            finder.computed_pointer(site, access);
            finder.descriptor_choice(site, access);
            finder.race(site, access);
            finder.uninitialised_read(site, access);
        }
        finder.control(site);
        finder.other_invocation(site);
        finder.promise(site);
    }
    finder.loops();
    finder.outputs();

    finder.hazards
}

/// An instruction that can run.
#[derive(Clone, Copy)]
struct Site<'a> {
    block: BlockIndex,
    instruction: Instruction<'a>,
}

impl Site<'_> {
    fn hazard(self, kind: HazardKind) -> Hazard {
        Hazard::new(kind, self.instruction, Node::Execution(self.block))
    }
}

struct HazardFinder<'a> {
    snapshot: &'a Snapshot,
    flow: &'a LiveFlow,
    aliases: &'a AliasClasses,
    initialisation: Initialisation<'a>,
    sharing: Sharing,
    hazards: Vec<Hazard>,
}

impl HazardFinder<'_> {
    fn undefined_operands(&mut self, site: Site<'_>) {
        for id in site.instruction.operand_ids() {
            if let Some(undefined) =
                self.snapshot.definition(id).filter(|value| value.op == Op::Undef)
            {
                let hazard =
                    site.hazard(HazardKind::UndefinedValue).with_operand(self.snapshot, id);
                self.hazards
                    .push(hazard.with_guard(undefined.position, Some(Guard::Zero)));
            }
        }
    }

    fn preconditions(&mut self, site: Site<'_>) {
        let hazard = match Precondition::of(site.instruction.op) {
            Some(Precondition::NonZeroDivisor { divisor }) => self.division(site, divisor),
            Some(Precondition::ShiftFits { shift }) => self.shift(site, shift),
            Some(Precondition::BitFieldFits { offset, count }) => {
                self.bit_field(site, offset, count)
            }
            None => None,
        };
        self.hazards.extend(hazard);
    }

    fn division(&self, site: Site<'_>, divisor: WordIndex) -> Option<Hazard> {
        let division = Operator::of(site.instruction)?;
        if bounds::is_safe_divisor(self.snapshot, *division, divisor) {
            return None;
        }

        // The dividend matters too, since the quotient may overflow.
        let hazard = site
            .hazard(HazardKind::DivisionByZero)
            .with_operand(self.snapshot, division.left())
            .with_operand(self.snapshot, division.right())
            .with_guard(division.position, Some(Guard::NonZero { word: divisor }));
        Some(hazard)
    }

    fn shift(&self, site: Site<'_>, word: WordIndex) -> Option<Hazard> {
        let shift = site.instruction;
        let width = self.result_width(shift);
        if bounds::stays_within(self.snapshot, shift, word, |amount| {
            undefined::shift_fits(amount, width)
        }) {
            return None;
        }

        let hazard = site
            .hazard(HazardKind::OversizedShift)
            .with_operand(self.snapshot, shift.id_at(word))
            .with_detail(width)
            .with_guard(shift.position, Some(Guard::Below { word, limit: width.into() }));
        Some(hazard)
    }

    fn bit_field(&self, site: Site<'_>, offset: WordIndex, count: WordIndex) -> Option<Hazard> {
        let offset = site.instruction.id_at(offset);
        let count = site.instruction.id_at(count);
        let width = self.result_width(site.instruction);

        let constants = self.snapshot.integer(offset).zip(self.snapshot.integer(count));
        if constants.is_some_and(|(offset, count)| undefined::bit_field_fits(offset, count, width))
        {
            return None;
        }

        let hazard = site
            .hazard(HazardKind::OversizedShift)
            .with_operand(self.snapshot, offset)
            .with_operand(self.snapshot, count)
            .with_detail(width);
        Some(hazard)
    }

    fn domain(&mut self, site: Site<'_>) {
        let (snapshot, instruction) = (self.snapshot, site.instruction);
        let is_clamp = matches!(
            snapshot.glsl_op(instruction),
            Some(GlslStd450Op::SClamp | GlslStd450Op::UClamp)
        );

        let critical: Vec<Id> = match (instruction.op, OpExtInst::of(instruction)) {
            (Op::SRem | Op::SMod, _)
                if !bounds::stays_within(snapshot, instruction, Operator::LEFT, |left| {
                    left >= 0
                }) =>
            {
                vec![instruction.id_at(Operator::LEFT)]
            }
            (_, Some(clamp)) if is_clamp => clamp.arguments().iter().skip(1).collect(),
            _ => return,
        };

        self.push_with_operands(site.hazard(HazardKind::OutsideDomain), critical);
    }

    fn push_with_operands(&mut self, hazard: Hazard, operands: impl IntoIterator<Item = Id>) {
        let snapshot = self.snapshot;
        self.hazards.push(
            operands
                .into_iter()
                .fold(hazard, |hazard, id| hazard.with_operand(snapshot, id)),
        );
    }

    fn result_width(&self, instruction: Instruction<'_>) -> u32 {
        self.snapshot
            .components(instruction.type_id())
            .map_or(0, |result| result.scalar.width)
    }

    fn indices(&mut self, site: Site<'_>) {
        let snapshot = self.snapshot;

        for step in indexing::steps(snapshot, site.instruction).filter(|step| !step.is_literal) {
            self.index(site, step.word, snapshot.part_count(step.composite));
        }

        let length_of = |vector| snapshot.part_count(snapshot.type_of(vector)?);
        match site.instruction.view() {
            View::OpVectorExtractDynamic(extract) => {
                self.index(site, OpVectorExtractDynamic::INDEX, length_of(extract.vector()))
            }
            View::OpVectorInsertDynamic(insert) => {
                self.index(site, OpVectorInsertDynamic::INDEX, length_of(insert.vector()))
            }
            View::OpPtrAccessChain(_) => self.index(site, OpPtrAccessChain::ELEMENT, None),
            _ => {}
        }
    }

    fn index(&mut self, site: Site<'_>, word: WordIndex, length: Option<u64>) {
        // An array of unknown length is taken to have a first element.
        let is_inside = |index| u64::try_from(index).is_ok_and(|index| index < length.unwrap_or(1));
        if bounds::stays_within(self.snapshot, site.instruction, word, is_inside) {
            return;
        }

        // Each buffer has a length of its own.
        let buffer = self
            .snapshot
            .root_of(site.instruction.id())
            .filter(|_| length.is_none());
        let hazard = site
            .hazard(HazardKind::OutOfBounds)
            .with_operand(self.snapshot, site.instruction.id_at(word))
            .with_detail((length, buffer.map(|root| root.tag)))
            .with_guard(
                site.instruction.position,
                length.map(|limit| Guard::Below { word, limit }),
            );
        self.hazards.push(hazard);
    }

    /// A pointer that was loaded, cast or chosen may point anywhere.
    fn computed_pointer(&mut self, site: Site<'_>, access: DirectAccess<'_>) {
        let root = access.root;
        if opcodes::is_variable(root.op)
            || root.op == Op::FunctionParameter
            || access.usage.is_of_texel()
        {
            return;
        }

        self.hazards.push(
            site.hazard(HazardKind::OutOfBounds)
                .with_operand(self.snapshot, root.id()),
        );
    }

    fn descriptor_choice(&mut self, site: Site<'_>, access: DirectAccess<'_>) {
        let (snapshot, root) = (self.snapshot, access.root.id());
        let has_computed_index = |chain: Instruction<'_>| {
            let first = indexing::steps(snapshot, chain).next();
            first.is_some_and(|step| {
                !step.is_literal && snapshot.number(chain.id_at(step.word)).is_none()
            })
        };

        if sharing::has_many_descriptors(snapshot, root)
            && !snapshot.is_decorated(access.operand, Decoration::NonUniform)
            && snapshot
                .users(root)
                .take(MAX_CHAINS + 1)
                .enumerate()
                .any(|(count, user)| count == MAX_CHAINS || has_computed_index(user))
        {
            self.push_with_operands(
                site.hazard(HazardKind::NonUniformDescriptor),
                [access.operand],
            );
        }
    }

    fn race(&mut self, site: Site<'_>, access: DirectAccess<'_>) {
        let (snapshot, storage) = (self.snapshot, self.snapshot.storage_of(access.operand));
        if !self.sharing.is_shared(storage) || !self.aliases.may_race(access.class) {
            return;
        }

        // The outputs of a mesh must lie within the counts that were set, even for one invocation.
        let is_of_mesh = self.sharing.has_mesh_stage && storage == Some(StorageClass::Output);
        let hazard = site
            .hazard(if is_of_mesh { HazardKind::OutOfBounds } else { HazardKind::DataRace })
            .with_detail(self.sharing.barrier_before(site.instruction.position))
            .with_detail(self.sharing.coherence(snapshot, site.instruction, access))
            .depending_on(Node::Synchronisation);

        self.push_with_operands(
            hazard,
            [access.operand].into_iter().chain(texel_coordinate(site.instruction)),
        );
    }

    fn uninitialised_read(&mut self, site: Site<'_>, access: DirectAccess<'_>) {
        use StorageClass::{Function, Private};

        let DirectAccess { operand: pointer, root, class, .. } = access;
        let storage = self.snapshot.storage_of(pointer);

        if !reads_what_starts_undefined(self.snapshot, access)
            || self.initialisation.precedes(pointer, root, site.instruction.position)
        {
            return;
        }

        let takes_initializer =
            root.op == Op::Variable && matches!(storage, Some(Function | Private));
        let hazard = site
            .hazard(HazardKind::UninitialisedRead)
            .with_operand(self.snapshot, pointer)
            .depending_on(Node::Writes(class))
            .with_guard(root.position, takes_initializer.then_some(Guard::Initializer));
        self.hazards.push(hazard);
    }

    fn control(&mut self, site: Site<'_>) {
        let op = site.instruction.op;

        if op == Op::Unreachable {
            self.hazards.push(site.hazard(HazardKind::ReachedUnreachable));
        } else if opcodes::is_convergent(op) && self.flow.is_conditional(site.block) {
            self.hazards.push(site.hazard(HazardKind::Divergence));
        } else if self.snapshot.behaviour(site.instruction).side_effect == SideEffect::EmitsVertex {
            self.hazards.push(
                site.hazard(HazardKind::UnwrittenOutput)
                    .depending_on(Node::OutputWrites),
            );
        }
    }

    fn other_invocation(&mut self, site: Site<'_>) {
        use Op::*;

        let op = site.instruction.op;
        if matches!(
            op,
            GroupNonUniformBroadcast | GroupNonUniformRotateKHR | SubgroupReadInvocationKHR
        ) || matches!(op, GroupNonUniformQuadBroadcast | GroupNonUniformQuadSwap)
            || opcodes::is_between(op, GroupNonUniformShuffle, GroupNonUniformShuffleDown)
        {
            let hazard = site
                .hazard(HazardKind::AbsentInvocation)
                .depending_on(Node::Synchronisation);
            let before_selector = if op == SubgroupReadInvocationKHR { 1 } else { 2 };
            self.push_with_operands(hazard, site.instruction.operand_ids().skip(before_selector));
        }
    }

    fn promise(&mut self, site: Site<'_>) {
        let (snapshot, instruction) = (self.snapshot, site.instruction);
        let hazard = site.hazard(HazardKind::FalsePromise);
        let on_count = LoopControl::MIN_ITERATIONS
            | LoopControl::MAX_ITERATIONS
            | LoopControl::ITERATION_MULTIPLE;

        if instruction.op == Op::AssumeTrueKHR {
            if instruction
                .operand_ids()
                .any(|condition| snapshot.op_of(condition) != Op::ConstantTrue)
            {
                self.push_with_operands(hazard, instruction.operand_ids());
            }
        } else if OpLoopMerge::of(instruction)
            .is_some_and(|merge| merge.control() & on_count.bits() != 0)
        {
            let exits = self.exits([site.block]);
            self.hazards.push(hazard.with_detail(exits));
        }
    }

    /// A fingerprint of the branches that decide how often these blocks of a loop run.
    fn exits(&self, blocks: impl IntoIterator<Item = BlockIndex>) -> u64 {
        let arms = blocks
            .into_iter()
            .flat_map(|block| self.flow.control_dependences(block));
        unordered_fingerprint(arms.map(|arm| (self.snapshot.terminator(arm.from).tag, arm.word)))
    }

    fn loops(&mut self) {
        let flow = self.flow;

        for latch in flow.live_blocks() {
            for &header in flow.graph.successors(latch) {
                if header <= latch && self.may_cycle_for_ever(latch, header) {
                    self.endless_loop(latch, header);
                }
            }
        }
    }

    fn may_cycle_for_ever(&self, latch: BlockIndex, header: BlockIndex) -> bool {
        let snapshot = self.snapshot;
        let is_cycle =
            self.flow.dominators.dominates(header, latch) || !snapshot.has_reducible_flow(latch);
        let bound = || {
            snapshot
                .scalar_evolution()
                .max_back_edges(snapshot.loops().headed_by(header)?)
        };

        is_cycle && bound().is_none_or(|count| count > MAX_BACK_EDGES)
    }

    /// The block with a back edge runs for as long as the exits of its loop say.
    fn endless_loop(&mut self, latch: BlockIndex, header: BlockIndex) {
        let snapshot = self.snapshot;

        let site = Site { block: latch, instruction: snapshot.at(snapshot.block(header).tail()) };
        let hazard = site
            .hazard(HazardKind::EndlessLoop)
            .with_detail(self.exits([latch, header]))
            .depending_on(Node::Execution(header));
        self.hazards.push(hazard);
    }

    /// The next stage may read any output that is declared.
    fn outputs(&mut self) {
        for output in self.snapshot.output_variables() {
            if !self.initialisation.always_happens(output) {
                let writes = Node::Writes(self.aliases.of_root(*output));
                self.hazards
                    .push(Hazard::new(HazardKind::UnwrittenOutput, *output, writes));
            }
        }
    }
}

fn texel_coordinate(instruction: Instruction<'_>) -> Option<Id> {
    match OpImageWrite::of(instruction) {
        Some(write) => Some(write.coordinate()),
        None => AnyImageRead::of(instruction).map(AnyImageRead::coordinate),
    }
}
