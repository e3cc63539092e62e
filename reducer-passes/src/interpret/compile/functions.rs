//! Lays out the functions that an entry point reaches, each in the order of its constructs.

use rspirv::spirv::{Decoration, GlslStd450Op as Glsl, LoopControl, Op, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

use super::compiler::{Compiled, Compiler};
use crate::analysis::{BlockIndex, Function, Snapshot};
use crate::interpret::fault::{Fault, Reason};
use crate::interpret::program::{Edge, Kind, Move, Phi, Register, Step, StepIndex, TripHints};
use crate::interpret::types::Shape;
use crate::ir::views::{OpFunctionCall, OpLoopMerge, OpSwitch, View};
use crate::ir::{Id, Instruction, opcodes};
use crate::semantics::{Number, Operation};

/// By the id of a block or a function.
type Starts = FxHashMap<Id, StepIndex>;

impl Compiler<'_> {
    pub fn add_functions(&mut self, entry_point: Id) -> Compiled<()> {
        let snapshot = self.snapshot;
        let mut starts = Starts::default();

        let mut pending = vec![entry_point];
        while let Some(id) = pending.pop() {
            let function = snapshot.function_with_id(id).map(|index| snapshot.function(index));
            let Some(function) = function.filter(|_| !starts.contains_key(&id)) else { continue };

            if function.has_body() {
                starts.insert(id, self.next_step());
            }
            self.add_blocks(function, &mut starts)?;
            let calls = snapshot.range(function.span).filter_map(OpFunctionCall::of);
            pending.extend(calls.map(OpFunctionCall::callee));
        }

        let lacking = || Fault::not_modelled("a function or a block that is not there");
        starts.get(&entry_point).ok_or_else(lacking)?;
        for step in &mut self.program.steps {
            let edges = match &mut step.kind {
                Kind::Branch(edges) | Kind::Switch(_, edges) => &mut edges[..],
                Kind::Call(edge) => std::slice::from_mut(edge),
                _ => continue,
            };
            for edge in edges {
                edge.target = *starts.get(&edge.label).ok_or_else(lacking)?;
            }
        }
        Ok(())
    }

    fn next_step(&self) -> StepIndex {
        self.program.steps.len() as StepIndex
    }

    fn add_blocks(&mut self, function: &Function, starts: &mut Starts) -> Compiled<()> {
        let snapshot = self.snapshot;
        let mut loops_by_merge = FxHashMap::default();

        for block in structured_order(snapshot, function) {
            let label = snapshot.at(snapshot.block(block).start());
            starts.insert(label.id(), self.next_step());

            if let Some((header, trips)) = loops_by_merge.remove(&label.id()) {
                self.add(label, Kind::LeaveLoop { header, trips }, &[])?;
            }
            if let Some(merge) =
                snapshot.merge_instruction(block).and_then(|one| OpLoopMerge::of(*one))
            {
                loops_by_merge.insert(merge.merge_block(), (self.next_step(), trip_hints(merge)));
                self.add(*merge, Kind::EnterLoop, &[])?;
            }

            snapshot
                .body(block)
                .try_for_each(|instruction| self.add_instruction(instruction))?;
            self.add_terminator(block)?;
        }
        Ok(())
    }

    fn add(&mut self, like: Instruction<'_>, kind: Kind, operands: &[Register]) -> Compiled<()> {
        let step = Step { kind, operands: operands.into(), ..self.blank_step(like)? };
        self.push(step);
        Ok(())
    }

    fn push(&mut self, step: Step) {
        let is_shared =
            |pointer: Option<&Register>| match pointer.map(|&one| &self.type_of(one).shape) {
                Some(Shape::Pointer { storage, .. }) => {
                    use StorageClass::*;
                    !matches!(storage, Function | Private | Output | Workgroup)
                }
                _ => false,
            };
        let writes = match &step.kind {
            Kind::Store | Kind::Atomic { .. } => is_shared(step.operands.first()),
            Kind::Image(access) => access.op == Op::ImageWrite,
            _ => false,
        };

        let program = &mut self.program;
        let is_on_quads = matches!(
            step.kind,
            Kind::Derivative(_)
                | Kind::Subgroup(Op::GroupNonUniformQuadBroadcast | Op::GroupNonUniformQuadSwap, _)
        );
        let is_on_subgroups = matches!(step.kind, Kind::Subgroup(..) | Kind::SubgroupBarrier(_));
        program.has_side_effects |= writes;
        program.has_atomics |= matches!(step.kind, Kind::Atomic { .. });
        program.has_fences |= matches!(step.kind, Kind::MemoryBarrier(_));
        program.needs_quads |= is_on_quads;
        program.sees_subgroups |= is_on_subgroups && !is_on_quads;
        program.has_collectives |=
            is_on_quads || is_on_subgroups || matches!(step.kind, Kind::WorkgroupBarrier(_));
        program.steps.push(step);
    }

    fn add_instruction(&mut self, instruction: Instruction<'_>) -> Compiled<()> {
        let does_nothing = matches!(instruction.op, Op::Phi | Op::Undef | Op::Nop);
        if does_nothing && !instruction.is_unknown() || self.snapshot.is_non_semantic(instruction) {
            return Ok(());
        }

        match instruction.view() {
            View::OpVariable(variable) => {
                let contents = self.add_own_variable(variable)?;
                let initializer = variable.initializer().map(|id| self.register(id)).transpose()?;
                let operands: Vec<_> = [contents].into_iter().chain(initializer).collect();
                self.add(instruction, Kind::Variable, &operands)
            }
            View::OpFunctionCall(call) => {
                let edge = self.call_edge(call)?;
                self.add(instruction, Kind::Call(edge), &[])
            }
            View::OpCopyMemory(copy) if instruction.op == Op::CopyMemory => {
                let (target, source) =
                    (self.register(copy.target())?, self.register(copy.source())?);
                let pointee = self.type_of(source).pointee().unwrap_or_default();
                let result = self.allocate(pointee, Reason::NotModelled, instruction.position)?;

                let load = self.blank_step(instruction)?;
                let is_non_uniform =
                    self.snapshot.is_decorated(copy.source(), Decoration::NonUniform);
                self.push(Step {
                    kind: Kind::Load,
                    result,
                    operands: [source].into(),
                    is_non_uniform,
                    ..load
                });
                self.add(instruction, Kind::Store, &[target, result])
            }
            _ => {
                let mut step = self.step(instruction)?;
                self.add_implicit_derivative(instruction, &mut step)?;
                self.add_with_second_result(instruction, step)
            }
        }
    }

    fn add_implicit_derivative(
        &mut self,
        instruction: Instruction<'_>,
        step: &mut Step,
    ) -> Compiled<()> {
        let (Kind::Image(access), &[_, coordinate, ..]) = (&mut step.kind, &*step.operands) else {
            return Ok(());
        };
        if !opcodes::takes_derivatives(instruction.op) {
            return Ok(());
        }

        let cell = self
            .allocate(coordinate.of_type, Reason::NotModelled, step.position)?
            .cell;
        let result = Register { cell, len: 1, scalar: coordinate.scalar, ..self.nothing };
        access.slope = Some(result);

        let blank = self.blank_step(instruction)?;
        self.push(Step {
            kind: Kind::Derivative(Op::DPdx),
            result,
            operands: [coordinate].into(),
            ..blank
        });
        Ok(())
    }

    /// `Modf` and `Frexp` store their second result.
    fn add_with_second_result(&mut self, instruction: Instruction<'_>, step: Step) -> Compiled<()> {
        let (Kind::TwoResults(Operation::Glsl(Glsl::Modf | Glsl::Frexp)), &[_, pointer]) =
            (&step.kind, &*step.operands)
        else {
            self.push(step);
            return Ok(());
        };

        let result = step.result;
        let first = self.allocate(result.of_type, Reason::NotModelled, step.position)?;
        let pointee = self.type_of(pointer).pointee().unwrap_or_default();
        let second = self.allocate(pointee, Reason::NotModelled, step.position)?;

        let both = Register { len: first.len + second.len, of_type: self.nothing.of_type, ..first };
        self.push(Step { result: both, ..step });
        let store = Step {
            kind: Kind::Store,
            operands: [pointer, second].into(),
            ..self.blank_step(instruction)?
        };
        self.push(Step { result: self.nothing, ..store });
        let copy = Move { to: result.cell, from: first.cell, len: result.len };
        self.add(instruction, Kind::Move([copy].into()), &[])
    }

    fn call_edge(&mut self, call: OpFunctionCall<'_>) -> Compiled<Edge> {
        let mut edge =
            Edge { label: call.callee(), target: 0, moves: Vec::new(), phis: Vec::new() };
        for (parameter, argument) in self.snapshot.bindings(call) {
            self.bind(&mut edge, parameter, argument)?;
        }
        Ok(edge)
    }

    fn edge(&mut self, from: BlockIndex, label: Id) -> Compiled<Edge> {
        let snapshot = self.snapshot;
        let mut edge = Edge { label, target: 0, moves: Vec::new(), phis: Vec::new() };

        for phi in snapshot
            .block_with_label(label)
            .into_iter()
            .flat_map(|to| snapshot.phis(to))
        {
            let input = phi.inputs().find(|input| input.parent == snapshot.label(from));
            self.bind(&mut edge, *phi, input.map_or(Id::NONE, |input| input.value))?;
        }
        Ok(edge)
    }

    fn bind(&mut self, edge: &mut Edge, receiver: Instruction<'_>, value: Id) -> Compiled<()> {
        let (register, from) = (self.register(receiver.id())?, self.register(value)?);
        let is_relaxed = self.snapshot.is_decorated(receiver.id(), Decoration::RelaxedPrecision);

        edge.moves.push(Move {
            to: register.cell,
            from: from.cell,
            len: register.len.min(from.len),
        });
        edge.phis
            .push(Phi { register, position: receiver.position, is_relaxed });
        Ok(())
    }

    fn add_terminator(&mut self, block: BlockIndex) -> Compiled<()> {
        let terminator = self.snapshot.terminator(block);
        let edges = terminator.branch_labels().map(|label| self.edge(block, label));
        let edges = edges.collect::<Compiled<Box<[_]>>>()?;

        let takes_value = terminator.op != Op::Branch && opcodes::is_terminator(terminator.op);
        let operand = terminator.operand_ids().next().filter(|_| takes_value);
        let operand = operand.map(|id| self.register(id)).transpose()?;

        let kind = match (terminator.op, OpSwitch::of(terminator).zip(operand)) {
            (_, Some((switch, selector))) if !edges.is_empty() => {
                let bits = |words: &[u32]| {
                    words
                        .iter()
                        .rev()
                        .fold(0, |all: u64, &word| all << 32 | u64::from(word))
                };
                let literals = switch
                    .cases()
                    .map(|case| Number::new(selector.scalar, bits(case.literal)).bits);
                Kind::Switch(literals.collect(), edges)
            }
            (Op::Branch, _) if edges.len() == 1 => Kind::Branch(edges),
            (Op::BranchConditional, _) if edges.len() == 2 => Kind::Branch(edges),
            (Op::Return | Op::ReturnValue, _) => Kind::Return,
            (Op::Kill | Op::TerminateInvocation, _) => Kind::Kill,
            (Op::Unreachable, _) => Kind::Unreachable,
            _ => Kind::NotModelled,
        };
        self.add(terminator, kind, operand.as_slice())
    }
}

/// A construct comes before its merge block, and a loop's body before its continue target.
fn structured_order(snapshot: &Snapshot, function: &Function) -> Vec<BlockIndex> {
    let successors = |block| {
        let merge = snapshot
            .merge_instruction(block)
            .into_iter()
            .flat_map(|merge| merge.operand_ids());
        let labels = merge.chain(snapshot.terminator(block).branch_labels());
        labels.filter_map(move |label| snapshot.target_from(block, label))
    };

    let mut seen = FxHashSet::from_iter(function.entry_block());
    let mut path = Vec::from_iter(function.entry_block().map(|entry| (entry, successors(entry))));
    let mut order = Vec::new();
    while let Some((block, rest)) = path.last_mut() {
        match rest.find(|&next| seen.insert(next)) {
            Some(next) => path.push((next, successors(next))),
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

fn trip_hints(merge: OpLoopMerge<'_>) -> TripHints {
    let control = LoopControl::from_bits_retain(merge.control());
    let mut parameters = merge.parameters().iter().copied();
    let mut take = |bit| control.contains(bit).then(|| parameters.next()).flatten();

    take(LoopControl::DEPENDENCY_LENGTH);
    TripHints {
        least: take(LoopControl::MIN_ITERATIONS).unwrap_or(0),
        most: take(LoopControl::MAX_ITERATIONS).unwrap_or(u32::MAX),
        multiple: take(LoopControl::ITERATION_MULTIPLE).unwrap_or(1),
    }
}
