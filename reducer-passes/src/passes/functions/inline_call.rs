//! Replaces a call with the body of its callee.

use rspirv::spirv::{Capability, NonsemanticShaderDebuginfo100Op as DebugOp, Op, SelectionControl};

use crate::analysis::{BlockIndex, Function, Number, Scalar, Snapshot};
use crate::edit::{Edit, Opportunity, Template, Term};
use crate::ir::{ExtendedSet, Id, Instruction, Position, opcodes};

/// Copying a larger callee seldom pays, and costs many tests to find out.
const MAX_COPIED: usize = 64;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot.all(Op::FunctionCall).filter_map(|call| {
        let (block, callee) =
            (snapshot.layout().block_of(call.position)?, snapshot.function_with_id(call.word(3))?);
        let is_recursive = snapshot.blocks()[block].function == callee;
        let callee = &snapshot.functions()[callee];
        let is_last_use = snapshot.users(callee.id).len() == 1;
        let is_too_large = !is_last_use && callee.span.len() > MAX_COPIED;
        if is_recursive
            || is_too_large
            || callee.blocks.is_empty()
            || snapshot.range(callee.span.clone()).any(Instruction::is_opaque)
        {
            return None;
        }
        let inliner = Inliner {
            snapshot,
            call,
            callee,
            is_last_use,
            edits: vec![Edit::Remove(call.position)],
        };
        let opportunity = Opportunity::new(call.position, inliner.run(block)).keeping_values();
        // One instruction, besides the label, the return and the end, takes the place of the call.
        let size = callee.span.end - snapshot.blocks()[callee.blocks.start].span.start;
        Some(if is_last_use || size <= 4 { opportunity } else { opportunity.growing() })
    })
}

struct Inliner<'a> {
    snapshot: &'a Snapshot,
    call: Instruction<'a>,
    callee: &'a Function,
    /// The body moves, keeping its ids and tags, and the callee goes. Otherwise it is copied.
    is_last_use: bool,
    edits: Vec<Edit>,
}

// New ids; a copied instruction's is numbered by its place in the callee, after these.
const JOIN: Term = Term::Fresh(0);
const FIRST: Term = Term::Fresh(1);
const RESULT: Term = Term::Fresh(2);

impl<'a> Inliner<'a> {
    fn run(mut self, block: BlockIndex) -> Vec<Edit> {
        let (snapshot, callee) = (self.snapshot, self.callee);
        let caller = &snapshot.functions()[snapshot.blocks()[block].function];
        // The label of the call's block is what the callee's phis will name.
        self.edits.extend([
            Edit::Reserve(snapshot.blocks()[block].span.start),
            Edit::Rely(caller.span.start),
        ]);
        let is_return = |block: &BlockIndex| {
            matches!(snapshot.terminator(*block).op, Op::Return | Op::ReturnValue)
        };
        let returns: Vec<_> = callee.blocks.clone().filter(is_return).collect();
        let sole = returns
            .first()
            .copied()
            .filter(|&exit| returns.len() == 1 && snapshot.constructs().innermost(exit).is_none());
        let sole = sole.filter(|&exit| exit != callee.blocks.start || callee.blocks.len() == 1);
        let entry = if sole.is_some() { Term::Id(snapshot.blocks()[block].label) } else { FIRST };
        self.place_variables(snapshot.blocks()[caller.blocks.start].span.start + 1, &entry);
        match sole {
            Some(exit) => self.splice(exit, &entry),
            None => self.join(&returns),
        }
        if self.is_last_use {
            self.retire_callee(entry);
        } else {
            self.edits.extend(callee.span.clone().map(Edit::Rely));
        }
        self.edits
    }

    /// With one return outside all constructs, the rest of the caller just follows that block.
    fn splice(&mut self, exit: BlockIndex, entry: &Term) {
        for block in self.callee.blocks.clone().filter(|&block| block != exit).chain([exit]) {
            self.place_block(block, block != exit, entry);
        }
        let exit = self.snapshot.terminator(exit);
        if exit.op == Op::ReturnValue {
            self.edits.push(Edit::ReplaceUses {
                of: self.call.word(2),
                with: self.term(exit.word(1), entry),
            });
        }
    }

    /// Otherwise returns become branches to a new block; in a shader, breaks from a switch.
    fn join(&mut self, returns: &[BlockIndex]) {
        let snapshot = self.snapshot;
        if snapshot.declares(Capability::Shader) {
            self.insert(Template::new(
                Op::SelectionMerge,
                [JOIN, Term::Literal(SelectionControl::NONE.bits())],
            ));
            self.insert(Template::new(
                Op::Switch,
                [Term::number(Number::new(Scalar::UINT, 0)), FIRST],
            ));
        } else {
            self.insert(Template::branch(FIRST));
        }
        self.insert(Template::new(Op::Label, [FIRST]));
        let mut phi = Template::new(Op::Phi, [Term::of(self.call, 1), RESULT]);
        for block in self.callee.blocks.clone() {
            let (exit, is_return) =
                (snapshot.terminator(block), returns.binary_search(&block).is_ok());
            self.place_block(block, !is_return, &FIRST);
            if is_return {
                self.insert(Template::branch(JOIN));
            }
            if exit.op == Op::ReturnValue {
                phi.operands.extend([
                    self.term(exit.word(1), &FIRST),
                    self.term(snapshot.blocks()[block].label, &FIRST),
                ]);
            }
        }
        self.insert(Template::new(Op::Label, [JOIN]));
        if phi.operands.len() > 2 {
            self.insert(phi);
            self.edits.push(Edit::ReplaceUses { of: self.call.word(2), with: RESULT });
        }
    }

    /// An initialiser becomes a store, since the call may run more than once.
    fn place_variables(&mut self, before: Position, entry: &Term) {
        let snapshot = self.snapshot;
        for variable in snapshot
            .range(snapshot.blocks()[self.callee.blocks.start].body())
            .filter(|i| i.op == Op::Variable)
        {
            let (at, id) = (variable.position, self.term(variable.word(2), entry));
            if self.is_last_use {
                self.edits.extend([
                    Edit::DropWords { at, words: 4..5 },
                    Edit::Move { what: at..at + 1, before },
                ]);
            } else {
                let new = Template::new(
                    Op::Variable,
                    [Term::of(variable, 1), id.clone(), Term::of(variable, 3)],
                );
                self.edits.push(Edit::Insert { before, new });
            }
            if variable.words.len() > 4 {
                self.insert(Template::new(Op::Store, [id, Term::of(variable, 4)]));
            }
        }
    }

    fn place_block(&mut self, block: BlockIndex, with_terminator: bool, entry: &Term) {
        let (snapshot, span) = (self.snapshot, &self.snapshot.blocks()[block]);
        let start = span.span.start + usize::from(block == self.callee.blocks.start);
        for instruction in snapshot.range(start..span.terminator + usize::from(with_terminator)) {
            let at = instruction.position;
            let names_function = snapshot.extended_set(instruction)
                == Some(ExtendedSet::ShaderDebugInfo)
                && instruction.word(4) == DebugOp::DebugFunctionDefinition as u32;
            if opcodes::is_variable(instruction.op) || names_function {
                continue;
            }
            if self.is_last_use {
                self.edits.push(Edit::Move { what: at..at + 1, before: self.call.position });
            } else {
                self.insert(Template::renamed(instruction, |id| Some(self.term(id, entry))));
            }
        }
    }

    /// Removes whatever of the callee has not moved.
    fn retire_callee(&mut self, entry: Term) {
        let (snapshot, span) = (self.snapshot, self.callee.span.clone());
        let mut has_moved = vec![false; span.len()];
        for edit in &self.edits {
            if let Edit::Move { what, .. } = edit {
                has_moved[what.start - span.start] = true;
            }
        }
        let arguments = snapshot.parameters(self.callee).zip(self.call.words_from(4));
        self.edits.extend(arguments.map(|(parameter, &argument)| Edit::ReplaceUses {
            of: parameter.word(2),
            with: Term::Id(argument),
        }));
        self.edits.push(Edit::ReplaceUses {
            of: snapshot.blocks()[self.callee.blocks.start].label,
            with: entry,
        });
        self.edits.extend(
            span.clone()
                .filter(|position| !has_moved[position - span.start])
                .map(Edit::RemoveAlone),
        );
    }

    /// What an id of the callee is called at the call site.
    fn term(&self, id: Id, entry: &Term) -> Term {
        let (snapshot, span) = (self.snapshot, &self.callee.span);
        match snapshot.definition(id).filter(|definition| span.contains(&definition.position)) {
            Some(_) if id == snapshot.blocks()[self.callee.blocks.start].label => entry.clone(),
            Some(parameter) if parameter.op == Op::FunctionParameter => {
                let index = snapshot
                    .parameters(self.callee)
                    .take_while(|other| other.position < parameter.position)
                    .count();
                Term::of(self.call, 4 + index)
            }
            Some(definition) if !self.is_last_use => {
                Term::Fresh((3 + definition.position - span.start) as u32)
            }
            _ => Term::Id(id),
        }
    }

    fn insert(&mut self, new: Template) {
        self.edits.push(Edit::Insert { before: self.call.position, new });
    }
}
