//! The call graph, and the global variables that each function names.

use rspirv::spirv::Op;

use crate::analysis::{FunctionIndex, Graph, Lists, Snapshot};
use crate::ir::{Id, Instruction, Position, opcodes};

pub struct Calls {
    pub graph: Graph,
    /// The instructions of all functions, each callee's placed just after the first call to it.
    /// Functions that no entry point reaches come last.
    pub execution_order: Vec<Position>,
    first_calls: Vec<Option<Position>>,
    globals: Lists<Position>,
}

impl Calls {
    pub(in crate::analysis) fn new(snapshot: &Snapshot) -> Self {
        let (mut edges, mut globals) = (Vec::new(), Vec::new());
        let end = snapshot.layout().end_of_globals();
        // For each global variable, the function that named it last.
        let mut last_user: Vec<_> = snapshot
            .range(0..end)
            .map(|global| opcodes::is_variable(global.op).then_some(usize::MAX))
            .collect();
        for (caller, function) in snapshot.functions().iter().enumerate() {
            for instruction in snapshot.range(function.span.clone()) {
                if instruction.op == Op::FunctionCall {
                    edges.extend(
                        snapshot
                            .function_with_id(instruction.word(3))
                            .map(|callee| (caller, callee)),
                    );
                }
                for position in
                    instruction.operands().filter_map(|(_, id)| snapshot.position_of(id))
                {
                    if let Some(Some(user)) = last_user.get_mut(position)
                        && std::mem::replace(user, caller) != caller
                    {
                        globals.push((caller, position));
                    }
                }
            }
        }
        let count = snapshot.functions().len();
        let (execution_order, first_calls) = walk_through_calls(snapshot);
        let globals = Lists::new(count, globals.iter().copied());
        Self { graph: Graph::new(count, edges), execution_order, first_calls, globals }
    }

    /// The call after which the function is placed in the execution order.
    pub fn first_call(&self, function: FunctionIndex) -> Option<Position> {
        self.first_calls[function]
    }

    /// The global variables that this function itself names.
    pub fn globals_in(&self, function: FunctionIndex) -> &[Position] {
        self.globals.of(function)
    }

    /// The global variables that this function and its callees name, in the order of the module.
    pub fn globals_under(&self, function: FunctionIndex) -> Vec<Position> {
        let functions = self.graph.post_order([function]);
        let mut globals: Vec<_> =
            functions.iter().flat_map(|&f| self.globals.of(f)).copied().collect();
        globals.sort_unstable();
        globals.dedup();
        globals
    }
}

fn walk_through_calls(snapshot: &Snapshot) -> (Vec<Position>, Vec<Option<Position>>) {
    let functions = snapshot.functions();
    let (mut order, mut first_calls) = (Vec::new(), vec![None; functions.len()]);
    let mut seen = vec![false; functions.len()];
    let entries =
        snapshot.entry_points().filter_map(|entry| snapshot.function_with_id(entry.word(2)));
    for root in entries.chain(0..functions.len()) {
        if std::mem::replace(&mut seen[root], true) {
            continue;
        }
        let mut stack = vec![functions[root].span.clone()];
        while let Some(rest) = stack.last_mut() {
            let Some(instruction) = rest.next().map(|position| snapshot.at(position)) else {
                stack.pop();
                continue;
            };
            order.push(instruction.position);
            if instruction.op == Op::FunctionCall
                && let Some(callee) = snapshot.function_with_id(instruction.word(3))
                && !std::mem::replace(&mut seen[callee], true)
            {
                first_calls[callee] = Some(instruction.position);
                stack.push(functions[callee].span.clone());
            }
        }
    }
    (order, first_calls)
}

impl Snapshot {
    /// The `OpFunctionCall` instructions that call this function.
    pub fn calls_to(&self, function: Id) -> impl Iterator<Item = Instruction<'_>> {
        let calls =
            self.users(function).filter(|&(user, index)| user.op == Op::FunctionCall && index == 3);
        calls.map(|(call, _)| call)
    }

    /// Nothing but calls and debug information refers to the function, so its signature may change.
    pub fn is_only_called(&self, function: Id) -> bool {
        self.users(function).all(|(user, index)| {
            user.op == Op::FunctionCall && index == 3 || self.is_debug_info(user)
        })
    }
}
