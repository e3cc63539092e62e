//! The edits that put a callee's body in the place of one call.

use rspirv::spirv::{Capability, NonsemanticShaderDebuginfo100Op as DebugOp, Op};
use rustc_hash::FxHashSet;

use crate::analysis::{BlockIndex, Function, Snapshot};
use crate::collections::Span;
use crate::edit::{Edit, Template, Term, decorations};
use crate::ir::views::{OpFunctionCall, OpReturnValue, OpVariable};
use crate::ir::{Id, Instruction, Position, opcodes};
use crate::semantics::{Number, Scalar};

/// How the body gets to the call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Transfer {
    /// It keeps its ids and tags, and the callee goes.
    Move,
    Copy,
}

// The new ids. A copied instruction's is numbered by its place in the callee, after these.
const JOIN_LABEL: Term = Term::Fresh(0);
const BODY_LABEL: Term = Term::Fresh(1);
const RESULT: Term = Term::Fresh(2);
const FIRST_COPY: usize = 3;

/// `block` holds the call, and the callee has a body.
pub(super) fn inline(
    snapshot: &Snapshot,
    call: OpFunctionCall<'_>,
    block: BlockIndex,
    callee: &Function,
    transfer: Transfer,
) -> Vec<Edit> {
    let caller = snapshot.function_of_block(block);
    let only_return = only_plain_return(snapshot, callee);

    let mut inliner = Inliner {
        snapshot,
        call,
        callee,
        entry: callee.blocks.start,
        entry_label: if only_return.is_some() {
            snapshot.label(block).into()
        } else {
            BODY_LABEL
        },
        transfer,
        edits: vec![
            Edit::Remove(call.position),
            // The label of the call's block is what the callee's phis will name.
            Edit::Reserve(snapshot.block(block).start()),
            Edit::Rely(caller.span.start),
        ],
    };

    inliner.place_variables(snapshot.block(caller.blocks.start).body().start);
    match only_return {
        Some(exit) => inliner.splice(exit),
        None => inliner.join_returns(),
    }
    match transfer {
        Transfer::Move => inliner.remove_rest_of_callee(),
        Transfer::Copy => inliner.edits.extend(callee.span.iter().map(Edit::Rely)),
    }

    inliner.edits
}

/// The callee's only return, if the rest of the caller can simply follow that block.
fn only_plain_return(snapshot: &Snapshot, callee: &Function) -> Option<BlockIndex> {
    let mut returns = callee
        .blocks
        .iter()
        .filter(|&block| opcodes::is_return(snapshot.terminator(block).op));
    let exit = returns.next()?;

    let is_only = returns.next().is_none();
    let is_outside_constructs = snapshot.constructs().innermost(exit).is_none();
    let can_come_last = Some(exit) != callee.entry_block() || callee.blocks.len() == 1;

    (is_only && is_outside_constructs && can_come_last).then_some(exit)
}

struct Inliner<'a> {
    snapshot: &'a Snapshot,
    call: OpFunctionCall<'a>,
    callee: &'a Function,
    entry: BlockIndex,
    /// The label of the block in which the code of the entry block ends up.
    entry_label: Term,
    transfer: Transfer,
    edits: Vec<Edit>,
}

impl Inliner<'_> {
    /// An initialiser becomes a store, since the call may run more than once.
    fn place_variables(&mut self, before: Position) {
        for variable in self.snapshot.body(self.entry).filter_map(OpVariable::of) {
            let pointer = self.rename(variable.id());

            match self.transfer {
                Transfer::Move => {
                    self.edits
                        .push(Edit::drop_word(variable.position, OpVariable::INITIALIZER));
                    self.edits.push(Edit::move_one(variable.position, before));
                }
                Transfer::Copy => {
                    let copy = Template::local_variable(variable.type_id(), pointer.clone());
                    self.edits.push(Edit::insert(before, copy));
                    self.copy_decorations(*variable);
                }
            }

            if let Some(initializer) = variable.initializer() {
                self.insert(Template::store(pointer, initializer));
            }
        }
    }

    /// Puts the returning block last, so that the rest of the caller's block goes on from it.
    fn splice(&mut self, exit: BlockIndex) {
        for block in self.callee.blocks.iter().filter(|&block| block != exit) {
            self.place_block(block);
        }
        self.place_block(exit);

        if let Some(exit) = OpReturnValue::of(self.snapshot.terminator(exit)) {
            self.edits
                .push(Edit::replace_uses(self.call.id(), self.rename(exit.value())));
        }
    }

    /// Returns become branches to a new block; in a shader, breaks from a switch.
    fn join_returns(&mut self) {
        let snapshot = self.snapshot;

        if snapshot.declares(Capability::Shader) {
            let selector = Term::number(Number::zero(Scalar::UINT));
            self.insert(Template::selection_merge(JOIN_LABEL));
            self.insert(Template::new(Op::Switch, [selector, BODY_LABEL]));
        } else {
            self.insert(Template::branch(BODY_LABEL));
        }
        self.insert(Template::label(BODY_LABEL));

        let mut phi_inputs = Vec::new();
        for block in self.callee.blocks {
            let terminator = snapshot.terminator(block);

            self.place_block(block);
            if opcodes::is_return(terminator.op) {
                self.insert(Template::branch(JOIN_LABEL));
            }
            if let Some(exit) = OpReturnValue::of(terminator) {
                phi_inputs.extend([self.rename(exit.value()), self.rename(snapshot.label(block))]);
            }
        }

        self.insert(Template::label(JOIN_LABEL));
        if !phi_inputs.is_empty() {
            self.insert(Template::value(Op::Phi, self.call.type_id(), RESULT, phi_inputs));
            self.edits.push(Edit::replace_uses(self.call.id(), RESULT));
        }
    }

    /// Leaves out the label of the entry block, the variables and a return.
    fn place_block(&mut self, index: BlockIndex) {
        let snapshot = self.snapshot;
        let block = snapshot.block(index);
        let start = if index == self.entry { block.body().start } else { block.start() };

        for instruction in snapshot.range(Span::new(start, block.terminator + 1)) {
            let is_left_out = opcodes::is_variable(instruction.op)
                || opcodes::is_return(instruction.op)
                || snapshot.is_debug_op(instruction, DebugOp::DebugFunctionDefinition);
            if is_left_out {
                continue;
            }

            match self.transfer {
                Transfer::Move => self
                    .edits
                    .push(Edit::move_one(instruction.position, self.call.position)),
                Transfer::Copy => {
                    self.insert(Template::renamed(instruction, |id| Some(self.rename(id))));
                    self.copy_decorations(instruction);
                }
            }
        }
    }

    fn copy_decorations(&mut self, original: Instruction<'_>) {
        if let Some(id) = original.result() {
            self.edits.extend(decorations::copy(self.snapshot, id, self.rename(id)));
        }
    }

    fn remove_rest_of_callee(&mut self) {
        let snapshot = self.snapshot;
        let moved_start = |edit: &Edit| match edit {
            Edit::Move { what, .. } => Some(what.start),
            _ => None,
        };
        let moved: FxHashSet<Position> = self.edits.iter().filter_map(moved_start).collect();

        for (parameter, argument) in snapshot.bindings(self.call) {
            self.edits.push(Edit::replace_uses(parameter.id(), argument));
        }
        self.edits
            .push(Edit::replace_uses(snapshot.label(self.entry), self.entry_label.clone()));

        let rest = self.callee.span.iter().filter(|position| !moved.contains(position));
        self.edits.extend(rest.map(Edit::RemoveAlone));
    }

    /// What an id of the callee is called at the call site.
    fn rename(&self, id: Id) -> Term {
        let snapshot = self.snapshot;
        let definition = snapshot
            .definition(id)
            .filter(|found| self.callee.span.contains(found.position));
        let Some(definition) = definition else { return Term::Id(id) };

        if id == snapshot.label(self.entry) {
            return self.entry_label.clone();
        }
        if definition.op == Op::FunctionParameter {
            let binding = snapshot.bindings(self.call).find(|(parameter, _)| parameter.id() == id);
            return binding.map_or(Id::NONE, |(_, argument)| argument).into();
        }

        match self.transfer {
            Transfer::Move => Term::Id(id),
            Transfer::Copy => {
                Term::Fresh(FIRST_COPY + (definition.position - self.callee.span.start))
            }
        }
    }

    fn insert(&mut self, new: Template) {
        self.edits.push(Edit::insert(self.call.position, new));
    }
}
