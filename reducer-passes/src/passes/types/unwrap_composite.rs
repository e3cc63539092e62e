//! Replaces a struct of one member, an array, a matrix or a vector with a single element.

use rspirv::spirv::{Decoration, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Snapshot;
use crate::analysis::values::{IndexStep, StepsByComposite, indexing};
use crate::edit::{Edit, Opportunity, Template, Term, composites};
use crate::ir::views::{
    AnySequenceType, InnerOperation, InstructionView, OpAccessChain, OpComposite,
    OpCompositeExtract, OpCompositeInsert, OpMemberDecorate, OpTypeStruct, OpVectorShuffle,
    Operator, View,
};
use crate::ir::{Id, Instruction, Position};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let steps = StepsByComposite::new(snapshot);
    let wrappers = snapshot.globals().filter(|&global| wrapped_type(global).is_some());

    composites::groups(wrappers)
        .into_iter()
        .map(move |group| unwrap(snapshot, &steps, &group))
}

fn wrapped_type(declaration: Instruction<'_>) -> Option<Id> {
    match OpTypeStruct::of(declaration) {
        Some(structure) if structure.members().len() == 1 => structure.members().first(),
        _ => AnySequenceType::of(declaration).map(AnySequenceType::element_type),
    }
}

fn unwrap(
    snapshot: &Snapshot,
    steps: &StepsByComposite<'_>,
    group: &[Instruction<'_>],
) -> Opportunity {
    let types = group.iter().map(|declaration| declaration.id());
    let mut unwrapper = Unwrapper { snapshot, types: types.clone().collect(), edits: Vec::new() };

    for &declaration in group {
        unwrapper.replace_type(declaration);
    }
    unwrapper.drop_indices(types.flat_map(|id| steps.of(id)).copied());

    if group[0].op == Op::TypeVector {
        for instruction in snapshot.code() {
            unwrapper.scalarise(instruction);
        }
    }

    Opportunity::new(group[0].position, unwrapper.edits).variant(group.len())
}

/// The operand that an access yields once it has no indices left.
fn value_without_indices(access: Instruction<'_>) -> Option<Id> {
    let operation = InnerOperation::of(access)?;

    let operand = match operation.op {
        Op::CompositeExtract => OpCompositeExtract::COMPOSITE,
        Op::CompositeInsert => OpCompositeInsert::OBJECT,
        op if OpAccessChain::accepts(op) => OpAccessChain::BASE,
        _ => return None,
    };
    Some(access.id_at(operation.place_of(operand)))
}

struct Unwrapper<'a> {
    snapshot: &'a Snapshot,
    types: FxHashSet<Id>,
    edits: Vec<Edit>,
}

impl Unwrapper<'_> {
    fn replace_type(&mut self, declaration: Instruction<'_>) {
        let Some(element_type) = wrapped_type(declaration) else { return };
        self.replace(declaration, element_type);

        for constructor in composites::constructors_of(self.snapshot, declaration.id()) {
            self.keep_one_constituent(constructor, element_type);
        }

        match declaration.op {
            Op::TypeStruct => self.move_interface_decorations(declaration.id()),
            Op::TypeMatrix => self.remove_matrix_layout(declaration.id()),
            _ => {}
        }
    }

    /// Prefers a computed constituent, which is more likely to matter than a constant.
    fn keep_one_constituent(&mut self, constructor: OpComposite<'_>, element_type: Id) {
        let constituents = constructor.constituents().iter();
        let kept = constituents
            .min_by_key(|&id| self.snapshot.is_constant_or_undef(id))
            .unwrap_or(Id::NONE);

        if self.snapshot.type_of(kept) == Some(element_type) || self.is_unwrapped(kept) {
            self.replace(*constructor, kept);
        } else {
            self.extract_first(*constructor, kept);
        }
    }

    fn drop_indices<'b>(&mut self, steps: impl Iterator<Item = (Instruction<'b>, IndexStep)>) {
        let mut dropped_counts: FxHashMap<Position, usize> = FxHashMap::default();

        for (access, step) in steps {
            let dropped = dropped_counts.entry(access.position).or_default();
            *dropped += 1;
            let is_last = *dropped == indexing::steps(self.snapshot, access).count();

            if access.op == Op::ArrayLength {
                self.edits.push(Edit::Remove(access.position));
            } else if is_last && let Some(value) = value_without_indices(access) {
                self.replace(access, value);
            } else {
                self.edits.push(Edit::drop_word(access.position, step.word));
            }
        }
    }

    /// The opcodes that exist only for vectors.
    fn scalarise(&mut self, instruction: Instruction<'_>) {
        match instruction.view() {
            View::OpVectorExtractDynamic(extract) if self.is_unwrapped(extract.vector()) => {
                self.replace(instruction, extract.vector())
            }
            View::OpVectorInsertDynamic(insert) if self.is_unwrapped(insert.vector()) => {
                self.replace(instruction, insert.component())
            }
            View::OpVectorShuffle(shuffle) => self.scalarise_shuffle(shuffle),
            _ => {
                if let Some(operator) = Operator::of(instruction) {
                    self.scalarise_operator(operator);
                }
            }
        }
    }

    fn scalarise_shuffle(&mut self, shuffle: OpVectorShuffle<'_>) {
        let source = shuffle.first();

        match (self.is_unwrapped(source), self.is_unwrapped(shuffle.id())) {
            (true, true) => self.replace(*shuffle, source),
            (true, false) => self.rewrite(
                *shuffle,
                Op::CompositeConstruct,
                vec![source.into(); shuffle.components().len()],
            ),
            (false, true) => self.extract_first(*shuffle, source),
            (false, false) => {}
        }
    }

    fn scalarise_operator(&mut self, operator: Operator<'_>) {
        if !self.is_unwrapped(operator.left()) {
            return;
        }

        match operator.op {
            Op::Any | Op::All => self.replace(*operator, operator.left()),
            Op::Dot | Op::VectorTimesScalar => {
                self.rewrite(*operator, Op::FMul, [operator.left().into(), operator.right().into()])
            }
            _ => {}
        }
    }

    /// What tied the member of an interface block to the pipeline now belongs to the variable.
    fn move_interface_decorations(&mut self, structure: Id) {
        use Decoration::{BuiltIn, Component, Flat, Location, Patch, PerPrimitiveEXT};

        let snapshot = self.snapshot;
        let holds_it = |variable: &Instruction<'_>| {
            snapshot
                .pointee(variable.type_id())
                .is_some_and(|contents| snapshot.without_arrays(contents) == structure)
        };

        for found in snapshot.member_decorations(structure) {
            if !matches!(
                found.decoration(),
                Some(BuiltIn | Location | Component | Flat | Patch | PerPrimitiveEXT)
            ) {
                continue;
            }

            for variable in snapshot.all(Op::Variable).filter(holds_it) {
                let words = found.words_from(OpMemberDecorate::DECORATION).iter().copied();
                let moved = Template::new(Op::Decorate, [Term::verbatim(variable.id())])
                    .extended(words.map(Term::Literal));
                self.edits.push(Edit::insert(found.position, moved));
            }
        }
    }

    /// A member that was a matrix has no rows to lay out.
    fn remove_matrix_layout(&mut self, matrix: Id) {
        use Decoration::{ColMajor, MatrixStride, RowMajor};

        let snapshot = self.snapshot;
        for found in snapshot.every_global::<OpMemberDecorate>() {
            let member_type = snapshot.part_type(found.structure(), Some(found.member().into()));
            let is_matrix = member_type.is_some_and(|id| snapshot.without_arrays(id) == matrix);

            if is_matrix && matches!(found.decoration(), Some(MatrixStride | RowMajor | ColMajor)) {
                self.edits.push(Edit::Remove(found.position));
            }
        }
    }

    fn is_unwrapped(&self, value: Id) -> bool {
        self.snapshot
            .type_of(value)
            .is_some_and(|of_type| self.types.contains(&of_type))
    }

    fn replace(&mut self, old: Instruction<'_>, with: Id) {
        self.edits.extend(Edit::replace(old, with));
    }

    fn extract_first(&mut self, old: Instruction<'_>, composite: Id) {
        self.rewrite(old, Op::CompositeExtract, [composite.into(), Term::Literal(0)]);
    }

    fn rewrite(&mut self, old: Instruction<'_>, op: Op, operands: impl IntoIterator<Item = Term>) {
        self.edits
            .push(Edit::rewrite(old.position, Template::redefining(old, op, operands)));
    }
}
