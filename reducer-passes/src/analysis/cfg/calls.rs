//! The call graph, and the global variables that each function names.

use rspirv::spirv::Op;

use crate::analysis::cache::CacheKey;
use crate::analysis::layout::{BlockIndex, FunctionIndex};
use crate::analysis::snapshot::Snapshot;
use crate::collections::{Graph, IndexSet, Lists, Table};
use crate::ir::views::{OpEntryPoint, OpFunctionCall};
use crate::ir::{Id, Instruction, Position, opcodes};

pub struct Calls {
    pub graph: Graph<FunctionIndex>,
    /// The instructions of all functions, each callee's placed just after the first call to it.
    /// Functions that no entry point reaches come last.
    pub execution_order: Vec<Position>,
    first_calls: Table<FunctionIndex, Option<Position>>,
    globals: Lists<FunctionIndex, Position>,
}

impl Calls {
    fn new(snapshot: &Snapshot) -> Self {
        let mut calls = Self {
            graph: call_graph(snapshot),
            execution_order: Vec::new(),
            first_calls: Table::filled(snapshot.functions().len(), None),
            globals: named_globals(snapshot),
        };
        calls.walk_through_calls(snapshot);
        calls
    }

    /// The call after which the function is placed in the execution order.
    pub fn first_call(&self, function: FunctionIndex) -> Option<Position> {
        self.first_calls[function]
    }

    /// The global variables that this function and its callees name, in the order of the module.
    pub fn globals_under(&self, function: FunctionIndex) -> Vec<Position> {
        let mut globals = Vec::new();
        for reached in self.graph.post_order([function]) {
            globals.extend(self.globals.of(reached));
        }

        globals.sort_unstable();
        globals.dedup();
        globals
    }

    /// Every function, after those that it calls.
    pub fn callees_first(&self) -> Vec<FunctionIndex> {
        self.graph.post_order(self.graph.nodes())
    }

    fn walk_through_calls(&mut self, snapshot: &Snapshot) {
        let entry_points = snapshot
            .every_global::<OpEntryPoint>()
            .filter_map(|entry_point| snapshot.function_with_id(entry_point.function()));
        let mut seen = IndexSet::new(snapshot.functions().len());

        for root in entry_points.chain(snapshot.functions().indices()) {
            if !seen.insert(root) {
                continue;
            }

            let mut stack = vec![snapshot.function(root).span.iter()];
            while let Some(rest) = stack.last_mut() {
                let Some(position) = rest.next() else {
                    stack.pop();
                    continue;
                };

                self.execution_order.push(position);
                if let Some(callee) = callee_at(snapshot, position)
                    && seen.insert(callee)
                {
                    self.first_calls[callee] = Some(position);
                    stack.push(snapshot.function(callee).span.iter());
                }
            }
        }
    }
}

#[inline]
fn callee_at(snapshot: &Snapshot, position: Position) -> Option<FunctionIndex> {
    if snapshot.op_at(position) != Op::FunctionCall {
        return None;
    }
    snapshot.callee(OpFunctionCall::of(snapshot.at(position))?)
}

fn call_graph(snapshot: &Snapshot) -> Graph<FunctionIndex> {
    let mut edges = Vec::new();

    for (caller, function) in snapshot.functions().entries() {
        let callees = function
            .span
            .iter()
            .filter_map(|position| callee_at(snapshot, position));
        edges.extend(callees.map(|callee| (caller, callee)));
    }
    Graph::new(snapshot.functions().len(), edges)
}

fn named_globals(snapshot: &Snapshot) -> Lists<FunctionIndex, Position> {
    let global_span = snapshot.global_span();
    let mut last_user = Table::filled(global_span.len(), None);
    let mut pairs = Vec::new();

    for (user, function) in snapshot.functions().entries() {
        for instruction in snapshot.range(function.span) {
            for global in instruction.operand_ids().filter_map(|id| snapshot.position_of(id)) {
                let is_variable =
                    global_span.contains(global) && opcodes::is_variable(snapshot.op_at(global));
                if is_variable && last_user[global].replace(user) != Some(user) {
                    pairs.push((user, global));
                }
            }
        }
    }
    Lists::new(snapshot.functions().len(), pairs.iter().copied())
}

impl Snapshot {
    pub fn calls(&self) -> &Calls {
        self.cached(CacheKey::Calls, Calls::new)
    }

    pub fn callee(&self, call: OpFunctionCall<'_>) -> Option<FunctionIndex> {
        self.function_with_id(call.callee())
    }

    /// The block that a call goes to; `None` if the callee has no body.
    pub fn callee_entry(&self, call: OpFunctionCall<'_>) -> Option<BlockIndex> {
        self.function(self.callee(call)?).entry_block()
    }

    /// Each parameter of the callee, with its argument.
    pub fn bindings<'a>(
        &'a self,
        call: OpFunctionCall<'a>,
    ) -> impl Iterator<Item = (Instruction<'a>, Id)> {
        let callee = self.callee(call).map(|index| self.function(index));
        let parameters = callee.into_iter().flat_map(|callee| self.parameters(callee));

        parameters.zip(call.arguments().iter())
    }

    pub fn calls_to(&self, function: Id) -> impl Iterator<Item = OpFunctionCall<'_>> {
        self.uses(function)
            .filter(|found| found.word == OpFunctionCall::CALLEE)
            .filter_map(|found| OpFunctionCall::of(found.user))
    }

    /// Nothing but calls and debug information refers to the function, so its signature may change.
    pub fn is_only_called(&self, function: Id) -> bool {
        self.uses(function).all(|found| {
            found.is(Op::FunctionCall, OpFunctionCall::CALLEE) || self.is_debug_info(found.user)
        })
    }
}
