//! The edges of the program dependence graph: data, memory and control, through calls.

use rspirv::spirv::{Op, StorageClass};

use super::aliases::DirectAccess;
use super::node::{Node, NodeIndex};
use super::program::Program;
use super::sharing;
use crate::analysis::layout::BlockIndex;
use crate::ir::opcodes;
use crate::ir::views::{AnyVariable, View};
use crate::ir::{Id, Instruction};

/// When `cause` changes, `effect` may.
#[derive(Clone, Copy)]
pub(super) struct Dependence {
    pub cause: NodeIndex,
    pub effect: NodeIndex,
}

pub(super) fn all(program: Program<'_>) -> Vec<Dependence> {
    let mut graph = DependenceCollector { program, edges: Vec::new() };

    for instruction in program.snapshot.instructions() {
        graph.add_operands(instruction);
        if let Some(variable) = AnyVariable::of(instruction) {
            graph.add_variable(variable);
        }
    }
    let sizes = sharing::settings(program.snapshot).flat_map(Instruction::referenced_ids);
    for constant in sizes.filter(|&id| opcodes::is_constant(program.snapshot.op_of(id))) {
        graph.add_value(constant, Node::Synchronisation);
    }

    for block in program.flow.live_blocks() {
        graph.add_control(block);
    }
    for (block, instruction) in program.live_code() {
        graph.add_memory(block, instruction);
        graph.add_transfers(block, instruction);
    }

    graph.edges
}

struct DependenceCollector<'a> {
    program: Program<'a>,
    edges: Vec<Dependence>,
}

impl DependenceCollector<'_> {
    fn add(&mut self, cause: Node, effect: Node) {
        self.edges
            .push(Dependence { cause: cause.index(), effect: effect.index() });
    }

    fn add_value(&mut self, cause: Id, effect: Node) {
        let snapshot = self.program.snapshot;

        if let Some(position) = snapshot.position_of(cause)
            && snapshot.op_at(position) != Op::Label
        {
            self.add(Node::Value(position), effect);
        }
    }

    /// Whether a block runs, and which way it branches.
    fn add_branch(&mut self, from: BlockIndex, effect: Node) {
        self.add(Node::Execution(from), effect);
        self.add(Node::Value(self.program.snapshot.block(from).terminator), effect);
    }

    fn add_operands(&mut self, user: Instruction<'_>) {
        for id in user.referenced_ids() {
            self.add_value(id, Node::Value(user.position));
        }
    }

    fn add_variable(&mut self, variable: AnyVariable<'_>) {
        let class = self.program.aliases.of_root(*variable);

        self.add(Node::Value(variable.position), Node::Writes(class));
        self.add(Node::Writes(class), Node::Contents(class));

        match variable.storage_class() {
            // Built-in inputs depend on the size of the workgroup.
            Some(StorageClass::Input) => self.add(Node::Synchronisation, Node::Contents(class)),
            Some(StorageClass::Output) => self.add(Node::Writes(class), Node::OutputWrites),
            _ => {}
        }
    }

    fn add_control(&mut self, block: BlockIndex) {
        let Program { snapshot, flow, .. } = self.program;
        let entry = snapshot.function_of_block(block).blocks.start;

        self.add(Node::Execution(entry), Node::Execution(block));
        for arm in flow.control_dependences(block) {
            self.add_branch(arm.from, Node::Execution(block));
        }
    }

    fn add_memory(&mut self, block: BlockIndex, instruction: Instruction<'_>) {
        let Program { snapshot, aliases, .. } = self.program;
        let value = Node::Value(instruction.position);

        for DirectAccess { operand, usage, class, .. } in aliases.accesses(snapshot, instruction) {
            if usage.may_read() {
                self.add(Node::Contents(class), value);
            }
            if usage.may_write() {
                self.add(value, Node::Contents(class));
                self.add(Node::Writes(class), Node::Contents(class));
                self.add(Node::Execution(block), Node::Writes(class));
                self.add_value(operand, Node::Writes(class));
            }
        }
    }

    /// What passes between blocks, functions and invocations.
    fn add_transfers(&mut self, block: BlockIndex, instruction: Instruction<'_>) {
        let Program { snapshot, flow, .. } = self.program;
        let value = Node::Value(instruction.position);

        match instruction.view() {
            View::OpPhi(_) => {
                for &from in flow.graph.predecessors(block) {
                    self.add_branch(from, value);
                }
            }
            View::OpReturnValue(_) => {
                let function = Node::Value(snapshot.function_of_block(block).span.start);
                self.add(value, function);
                self.add(Node::Execution(block), function);
            }
            View::OpFunctionCall(call) => {
                if let Some(entry) = snapshot.callee_entry(call) {
                    self.add(Node::Execution(block), Node::Execution(entry));
                }
                for (parameter, argument) in snapshot.bindings(call) {
                    self.add_value(argument, Node::Value(parameter.position));
                }
            }
            _ if sharing::synchronises(instruction) => {
                self.add(Node::Execution(block), Node::Synchronisation);
                self.add(value, Node::Synchronisation);
            }
            _ => {}
        }
    }
}
