//! A module together with its analyses, each computed once and on demand.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use rspirv::spirv::{Capability, Op};
use rustc_hash::FxHashSet;

use crate::analysis::requirements::Requirements;
use crate::analysis::steering::Steering;
use crate::analysis::uses::Uses;
use crate::analysis::{
    Block, BlockIndex, Calls, Constructs, DominatorTree, Function, FunctionIndex, Graph, Layout,
    Loops, Memory, TypeFacts, orphans, types,
};
use crate::ir::{Id, Instruction, Module, OperandKind, Position, Tag, enumerant_needs, opcodes};
use crate::policy::Policy;

/// What stays the same for all the snapshots of one reduction.
#[derive(Debug, Default)]
pub struct Context {
    pub policy: Policy,
    /// What nothing needed in the input already, and so is no edit's leftover.
    pub unneeded_in_input: FxHashSet<Tag>,
    /// What repair must leave alone, since the flaw may be the bug.
    pub broken_in_input: FxHashSet<Tag>,
    pub capabilities_in_input: Vec<u32>,
    pub extensions_in_input: Vec<String>,
}

pub struct Snapshot {
    module: Module,
    context: Arc<Context>,
    cache: Cache,
}

/// Declares the cache, and for each analysis a method that fills its slot.
macro_rules! analyses {
    ($($(#[$doc:meta])* $visibility:vis $name:ident: $type:ty = $compute:expr;)*) => {
        #[derive(Default)]
        struct Cache { $($name: OnceLock<$type>,)* }

        impl Snapshot {
            $($(#[$doc])* #[inline] $visibility fn $name(&self) -> &$type {
                let compute: fn(&Snapshot) -> $type = $compute;
                self.cache.$name.get_or_init(|| compute(self))
            })*
        }
    };
}

analyses! {
    pub layout: Layout = |snapshot| Layout::new(snapshot);
    pub(in crate::analysis) uses: Uses = |snapshot| Uses::new(snapshot);
    /// The plain control-flow graph of all functions.
    pub cfg: Graph = control_flow;
    pub dominators: DominatorTree = |snapshot| DominatorTree::new(snapshot.cfg(), &snapshot.entry_blocks());
    /// A block from which no exit can be reached is not in this tree.
    pub post_dominators: DominatorTree = post_dominators;
    pub constructs: Constructs = Constructs::new;
    pub loops: Loops = Loops::new;
    pub calls: Calls = Calls::new;
    pub requirements: Requirements = Requirements::new;
    pub steering: Steering = Steering::new;
    pub hazards: super::hazards::Hazards = super::hazards::Hazards::new;
    pub schedule: super::Schedule = super::Schedule::new;
    pub variables: super::Variables = super::Variables::new;
    pub liveness: super::Liveness = super::Liveness::new;
    pub(in crate::analysis) function_effects: Vec<super::Effect> = super::effects::of_functions;
    pub(in crate::analysis) escapes: super::escape::Escapes = super::escape::Escapes::new;
    pub(in crate::analysis) evolution_tables: super::evolution::Tables = super::evolution::Tables::new;
    pub(in crate::analysis) memory: Memory = Memory::new;
    pub(in crate::analysis) type_facts: Vec<TypeFacts> = types::facts_of_all;
    /// The declared capabilities with all that they imply.
    pub capabilities: FxHashSet<u32> = |snapshot| implied_capabilities(snapshot.all(Op::Capability).map(|i| i.word(1)));
}

impl Snapshot {
    /// The first snapshot of a reduction.
    pub fn new(module: Module, policy: Policy) -> Self {
        let context = Arc::new(Context { policy: policy.clone(), ..Context::default() });
        let mut snapshot = Self { module, context, cache: Cache::default() };
        let unneeded_in_input = orphans::loose_ends(&snapshot);
        let broken =
            snapshot.instructions().filter(|&instruction| snapshot.looks_broken(instruction));
        let broken_in_input = broken.map(|instruction| instruction.tag).collect();
        snapshot.context = Arc::new(Context {
            policy,
            unneeded_in_input,
            broken_in_input,
            capabilities_in_input: snapshot.capabilities().iter().copied().collect(),
            extensions_in_input: snapshot.extensions().collect(),
        });
        snapshot
    }

    /// A snapshot of a later version of this module.
    pub fn successor(&self, module: Module) -> Self {
        Self { module, context: self.context.clone(), cache: Cache::default() }
    }

    pub fn module(&self) -> &Module {
        &self.module
    }

    pub fn context(&self) -> &Context {
        &self.context
    }

    pub fn policy(&self) -> &Policy {
        &self.context.policy
    }

    pub fn functions(&self) -> &[Function] {
        &self.layout().functions
    }

    pub fn blocks(&self) -> &[Block] {
        &self.layout().blocks
    }

    /// Everything before the first function.
    pub fn globals(&self) -> impl DoubleEndedIterator<Item = Instruction<'_>> {
        self.range(0..self.layout().end_of_globals())
    }

    /// What lies between the labels and the merge instructions or terminators of all blocks.
    pub fn code(&self) -> impl DoubleEndedIterator<Item = Instruction<'_>> {
        self.blocks().iter().flat_map(|block| self.range(block.body()))
    }

    pub fn parameters(
        &self,
        function: &Function,
    ) -> impl Iterator<Item = Instruction<'_>> + use<'_> {
        let head = self
            .range(function.span.start + 1..function.span.end)
            .take_while(|i| i.op != Op::Label);
        head.filter(|instruction| instruction.op == Op::FunctionParameter)
    }

    /// The phis of a block.
    pub fn phis(&self, block: BlockIndex) -> impl Iterator<Item = Instruction<'_>> {
        let body = self.range(self.blocks()[block].body());
        let head = body.take_while(|&i| i.op == Op::Phi || self.is_descriptive(i));
        head.filter(|instruction| instruction.op == Op::Phi)
    }

    pub fn terminator(&self, block: BlockIndex) -> Instruction<'_> {
        self.at(self.blocks()[block].terminator)
    }

    pub fn block_with_label(&self, label: Id) -> Option<BlockIndex> {
        self.layout()
            .block_of(self.position_of(label)?)
            .filter(|&block| self.blocks()[block].label == label)
    }

    pub fn function_with_id(&self, id: Id) -> Option<FunctionIndex> {
        self.layout()
            .function_of(self.position_of(id)?)
            .filter(|&index| self.functions()[index].id == id)
    }

    /// The block with this label, provided that it is in the same function as `from`.
    pub fn target_from(&self, from: BlockIndex, label: Id) -> Option<BlockIndex> {
        self.block_with_label(label)
            .filter(|&to| self.blocks()[to].function == self.blocks()[from].function)
    }

    /// The whole function if one starts here, or else the one instruction.
    pub fn extent(&self, position: Position) -> std::ops::Range<Position> {
        let function =
            self.layout().function_of(position).map(|index| self.functions()[index].span.clone());
        function.filter(|span| span.start == position).unwrap_or(position..position + 1)
    }

    /// Whether every path to `later` passes `earlier` first, in constant time. What is outside
    /// blocks dominates all that follows it, a parameter only within its function.
    pub fn strictly_dominates(&self, earlier: Position, later: Position) -> bool {
        let layout = self.layout();
        match (layout.block_of(earlier), layout.block_of(later)) {
            (Some(first), Some(second)) if first != second => {
                self.dominators().dominates(first, second)
            }
            (Some(_), None) => false,
            _ => {
                earlier < later
                    && (layout.is_global(earlier)
                        || layout.function_of(earlier) == layout.function_of(later))
            }
        }
    }

    /// Whether every path from `earlier` to an exit passes `later`, in constant time.
    pub fn strictly_post_dominates(&self, later: Position, earlier: Position) -> bool {
        match (self.layout().block_of(later), self.layout().block_of(earlier)) {
            (Some(second), Some(first)) if first != second => {
                self.post_dominators().dominates(second, first)
            }
            (Some(_), Some(_)) => earlier < later,
            _ => false,
        }
    }

    pub fn extensions(&self) -> impl Iterator<Item = String> {
        self.all(Op::Extension)
            .map(|extension| String::from_utf8_lossy(&extension.text()).into_owned())
    }

    pub fn declares(&self, capability: Capability) -> bool {
        self.capabilities().contains(&(capability as u32))
    }

    /// Line information, debug information or a non-semantic instruction.
    pub fn is_descriptive(&self, instruction: Instruction<'_>) -> bool {
        opcodes::is_line(instruction.op)
            || self.extended_set(instruction).is_some_and(|set| set.is_descriptive())
    }

    /// An instruction of one of the debug information sets.
    pub fn is_debug_info(&self, instruction: Instruction<'_>) -> bool {
        instruction.op != Op::ExtInstImport
            && self.extended_set(instruction).is_some_and(|set| set.is_debug_info())
    }

    pub fn entry_blocks(&self) -> Vec<BlockIndex> {
        self.functions().iter().filter_map(|function| function.blocks.clone().next()).collect()
    }
}

impl Deref for Snapshot {
    type Target = Module;

    fn deref(&self) -> &Module {
        &self.module
    }
}

fn control_flow(snapshot: &Snapshot) -> Graph {
    let count = snapshot.blocks().len();
    let edges = (0..count).flat_map(|from| {
        let labels = snapshot.terminator(from).targets();
        labels.filter_map(move |(_, label)| Some((from, snapshot.target_from(from, label)?)))
    });
    Graph::new(count, edges.collect())
}

fn post_dominators(snapshot: &Snapshot) -> DominatorTree {
    let cfg = snapshot.cfg();
    let exits: Vec<_> =
        (0..cfg.node_count()).filter(|&block| cfg.successors(block).is_empty()).collect();
    DominatorTree::new(&cfg.reversed(), &exits)
}

/// These capabilities and all that they declare implicitly.
pub fn implied_capabilities(declared: impl Iterator<Item = u32>) -> FxHashSet<u32> {
    let (mut all, mut pending) = (FxHashSet::default(), declared.collect::<Vec<_>>());
    while let Some(capability) = pending.pop() {
        if all.insert(capability) {
            for needs in enumerant_needs(OperandKind::Capability, capability).flatten() {
                pending.extend(needs.capabilities.iter().map(|&implied| implied as u32));
            }
        }
    }
    all
}
