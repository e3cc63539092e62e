//! Replaces a struct of one member, an array, a matrix or a vector with a single element.

use rspirv::spirv::{Decoration, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Snapshot;
use crate::analysis::indexing::{self, Step};
use crate::edit::{Edit, Opportunity, Template, Term, composites};
use crate::ir::{Id, Instruction, Position, opcodes};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let accesses = indexing::by_composite(snapshot);
    let wrappers = snapshot.globals().filter(|declaration| match declaration.op {
        Op::TypeStruct => declaration.words.len() == 3,
        op => matches!(op, Op::TypeArray | Op::TypeRuntimeArray | Op::TypeMatrix | Op::TypeVector),
    });
    composites::groups(wrappers).map(move |group| {
        let ids: FxHashSet<Id> = group.iter().map(|declaration| declaration.word(1)).collect();
        let mut unwrapper = Unwrapper { snapshot, ids, edits: Vec::new() };
        for &declaration in &group {
            unwrapper.replace(declaration, Term::of(declaration, 2));
            for builder in composites::builders_of(snapshot, declaration.word(1)) {
                unwrapper.take_first(builder);
            }
            unwrapper.move_decorations(declaration);
        }
        unwrapper.drop_indices(
            group.iter().filter_map(|declaration| accesses.get(&declaration.word(1))).flatten(),
        );
        if group[0].op == Op::TypeVector {
            snapshot.code().for_each(|instruction| unwrapper.scalarise(instruction));
        }
        Opportunity::new(group[0].position, unwrapper.edits).variant(group.len())
    })
}

struct Unwrapper<'a> {
    snapshot: &'a Snapshot,
    ids: FxHashSet<Id>,
    edits: Vec<Edit>,
}

impl Unwrapper<'_> {
    fn replace(&mut self, old: Instruction<'_>, with: Term) {
        self.edits.extend([
            Edit::ReplaceUses { of: old.result().unwrap_or(0), with },
            Edit::Remove(old.position),
        ]);
    }

    fn rewrite(&mut self, old: Instruction<'_>, op: Op, operands: impl IntoIterator<Item = Term>) {
        self.edits
            .push(Edit::Rewrite { at: old.position, to: Template::redefining(old, op, operands) });
    }

    fn is_unwrapped(&self, value: Id) -> bool {
        self.snapshot.type_of(value).is_some_and(|of_type| self.ids.contains(&of_type))
    }

    /// Prefers a computed constituent, which is more likely to matter than a constant.
    fn take_first(&mut self, builder: Instruction<'_>) {
        let element = self.snapshot.part(builder.word(1), Some(0));
        let parts = builder.words_from(3).iter().copied();
        let part = parts.min_by_key(|&part| self.snapshot.is_constant_or_undef(part)).unwrap_or(0);
        match self.snapshot.type_of(part) == element || self.is_unwrapped(part) {
            true => self.replace(builder, Term::Id(part)),
            false => {
                self.rewrite(builder, Op::CompositeExtract, [Term::Id(part), Term::Literal(0)])
            }
        }
    }

    fn drop_indices<'b>(&mut self, accesses: impl Iterator<Item = &'b (Instruction<'b>, Step)>) {
        let mut dropped: FxHashMap<Position, usize> = FxHashMap::default();
        for &(access, step) in accesses {
            let (at, count) = (access.position, dropped.entry(access.position).or_default());
            *count += 1;
            let is_left_bare = *count == indexing::steps(self.snapshot, access).count()
                && !opcodes::is_pointer_access_chain(access.op);
            match access.op {
                Op::ArrayLength => self.edits.push(Edit::Remove(at)),
                _ if is_left_bare => self.replace(access, Term::of(access, 3)),
                _ => self.edits.push(Edit::DropWords { at, words: step.word..step.word + 1 }),
            }
        }
    }

    /// The opcodes that exist only for vectors.
    fn scalarise(&mut self, instruction: Instruction<'_>) {
        let operand = |word| Term::of(instruction, word);
        let takes_scalar = self.is_unwrapped(instruction.word(3));
        match (instruction.op, takes_scalar, self.is_unwrapped(instruction.word(2))) {
            (Op::VectorExtractDynamic | Op::Any | Op::All, true, _)
            | (Op::VectorShuffle, true, true) => self.replace(instruction, operand(3)),
            (Op::VectorInsertDynamic, true, _) => self.replace(instruction, operand(4)),
            (Op::Dot | Op::VectorTimesScalar, true, _) => {
                self.rewrite(instruction, Op::FMul, [operand(3), operand(4)])
            }
            (Op::VectorShuffle, false, true) => {
                self.rewrite(instruction, Op::CompositeExtract, [operand(3), Term::Literal(0)])
            }
            (Op::VectorShuffle, true, false) => self.rewrite(
                instruction,
                Op::CompositeConstruct,
                instruction.words_from(5).iter().map(|_| operand(3)),
            ),
            _ => {}
        }
    }

    /// What tied the member of an interface block to the pipeline now belongs to the variable, and
    /// a member that was a matrix has no rows to lay out.
    fn move_decorations(&mut self, declaration: Instruction<'_>) {
        use Decoration::*;
        let (snapshot, id) = (self.snapshot, declaration.word(1));
        let kind = |decoration: Instruction<'_>| Decoration::from_u32(decoration.word(3));
        let ties = snapshot.member_decorations(id).filter(|&found| {
            matches!(
                kind(found),
                Some(BuiltIn | Location | Component | Flat | Patch | PerPrimitiveEXT)
            )
        });
        for tie in ties {
            let holds_it = |variable: &Instruction<'_>| {
                snapshot
                    .pointee(variable.word(1))
                    .is_some_and(|held| snapshot.without_arrays(held) == id)
            };
            for variable in snapshot.all(Op::Variable).filter(holds_it) {
                let operands =
                    [variable.word(2)].into_iter().chain(tie.words_from(3).iter().copied());
                self.edits.push(Edit::Insert {
                    before: tie.position,
                    new: Template::new(Op::Decorate, operands.map(Term::Literal)),
                });
            }
        }
        for layout in snapshot.all(Op::MemberDecorate).filter(|_| declaration.op == Op::TypeMatrix)
        {
            let member = snapshot.part(layout.word(1), Some(layout.word(2).into()));
            if matches!(kind(layout), Some(MatrixStride | RowMajor | ColMajor))
                && member.is_some_and(|member| snapshot.without_arrays(member) == id)
            {
                self.edits.push(Edit::Remove(layout.position));
            }
        }
    }
}
