//! Makes a wide or narrow scalar type 32 bits wide, or merges it into another that the module has.

use rspirv::spirv::{Decoration, Op, StorageClass};
use rustc_hash::FxHashSet;

use crate::analysis::Snapshot;
use crate::edit::{Edit, Opportunity, Template, Term};
use crate::ir::views::{
    AnyNumberType, OpDecorate, OpMemberDecorate, OpSwitch, OpTypePointer, Operator, View,
};
use crate::ir::{Id, Instruction, opcodes};
use crate::semantics::{Number, Scalar, ScalarKind};

/// A valid module has fewer, and an invalid one may not make the pass quadratic.
const MAX_TYPES: usize = 64;
/// Signed, unsigned and float.
const MAX_EXISTING_TARGETS: usize = 3;

#[derive(Clone, Copy)]
struct TypeChange {
    old: Scalar,
    new: Scalar,
}

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let declared: Vec<(Instruction<'_>, Scalar)> = snapshot
        .every_global::<AnyNumberType>()
        .filter_map(|declaration| Some((*declaration, snapshot.scalar(declaration.id())?)))
        .collect();

    let may_be_boolean = has_booleans_everywhere(snapshot);
    let mut changes = Vec::new();
    for &(declaration, old) in declared.iter().rev().take(MAX_TYPES) {
        let existing = declared.iter().map(|&(_, scalar)| scalar);
        changes.extend(
            targets_for(old, existing)
                .into_iter()
                .chain(may_be_boolean.then_some(Scalar::BOOL))
                .map(|new| (declaration, TypeChange { old, new })),
        );
    }

    changes
        .into_iter()
        .map(|(declaration, change)| retype(snapshot, declaration, change))
}

/// The type is declared, and all the module's memory can hold it.
fn has_booleans_everywhere(snapshot: &Snapshot) -> bool {
    let is_private = |pointer: OpTypePointer<'_>| {
        matches!(pointer.storage_class(), Some(StorageClass::Function | StorageClass::Private))
    };

    snapshot.globals().any(|global| global.op == Op::TypeBool)
        && snapshot.every_global().all(is_private)
}

fn targets_for(old: Scalar, existing: impl Iterator<Item = Scalar>) -> Vec<Scalar> {
    let mut targets: Vec<_> = existing
        .filter(|&other| other.width == 32 && other != old)
        .take(MAX_EXISTING_TARGETS)
        .collect();

    let same_kind = Scalar { width: 32, ..old };
    if same_kind != old && !targets.contains(&same_kind) {
        targets.push(same_kind);
    }

    // Those of the same kind first, since most opcodes take nothing else.
    targets
        .sort_by_key(|target| (target.is_integer() != old.is_integer(), target.kind != old.kind));
    targets
}

fn retype(snapshot: &Snapshot, declaration: Instruction<'_>, change: TypeChange) -> Opportunity {
    let TypeChange { old, new } = change;
    let mut opportunity = Opportunity::replace(declaration, Term::scalar_type(new)).variant(new);

    for instruction in snapshot.instructions() {
        opportunity
            .edits
            .extend(adapt(snapshot, instruction, change).unwrap_or_default());
    }
    if old.width < new.width {
        opportunity
            .edits
            .extend(spread_layout(snapshot, declaration.id(), new.width / old.width));
    }
    opportunity
}

/// The edits for an instruction whose encoding or opcode depends on the type.
fn adapt(
    snapshot: &Snapshot,
    instruction: Instruction<'_>,
    change: TypeChange,
) -> Option<Vec<Edit>> {
    let rewritten = match instruction.view() {
        View::OpConstant(constant) if scalar_of(snapshot, constant.id())? == change.old => {
            let bits = snapshot.default_number(constant.id()).map_or(0, |number| number.bits);
            match (change.new, bits) {
                (Scalar::BOOL, 0) => Template::redefining(instruction, Op::ConstantFalse, []),
                (Scalar::BOOL, _) => Template::redefining(instruction, Op::ConstantTrue, []),
                _ => Template::redefining(instruction, instruction.op, change.literal(bits)),
            }
        }
        View::OpSwitch(switch) if scalar_of(snapshot, switch.selector())? == change.old => {
            adapt_switch(switch, change)
        }
        _ if opcodes::is_between(instruction.op, Op::ConvertFToU, Op::FConvert)
            || instruction.op == Op::Bitcast =>
        {
            return adapt_conversion(snapshot, Operator::of(instruction)?, change);
        }
        _ => return None,
    };
    Some(vec![Edit::rewrite(instruction.position, rewritten)])
}

fn adapt_switch(switch: OpSwitch<'_>, change: TypeChange) -> Template {
    let mut operands = vec![switch.selector().into(), switch.default().into()];
    let mut seen = FxHashSet::default();

    for case in switch.cases() {
        if let Some(&low_word) = case.literal.first()
            && seen.insert(low_word)
        {
            operands.extend(change.literal(low_word.into()));
            operands.push(case.label.into());
        }
    }
    Template::new(Op::Switch, operands)
}

/// A conversion may be left with nothing to do, or with nothing but to change the signedness.
fn adapt_conversion(
    snapshot: &Snapshot,
    conversion: Operator<'_>,
    change: TypeChange,
) -> Option<Vec<Edit>> {
    let ends = [scalar_of(snapshot, conversion.left())?, scalar_of(snapshot, conversion.id())?];
    if !ends.contains(&change.old) {
        return None;
    }

    let [from, to] = ends.map(|scalar| if scalar == change.old { change.new } else { scalar });
    if from == to {
        Some(Edit::replace(*conversion, conversion.left()).into())
    } else if from.width == to.width && from.is_integer() && to.is_integer() {
        let bitcast = Template::copy(*conversion).with_op(Op::Bitcast);
        Some(vec![Edit::rewrite(conversion.position, bitcast)])
    } else {
        None
    }
}

fn scalar_of(snapshot: &Snapshot, value: Id) -> Option<Scalar> {
    Some(snapshot.components(snapshot.type_of(value)?)?.scalar)
}

impl TypeChange {
    /// The words, in the new type, for a literal with these bits in the old one.
    fn literal(self, bits: u64) -> impl Iterator<Item = Term> {
        self.convert(Number::new(self.old, bits))
            .words()
            .into_iter()
            .map(Term::Literal)
    }

    /// Integers and doubles keep their value as far as it fits; anything else but 0 becomes 1.
    fn convert(self, number: Number) -> Number {
        let Self { old, new } = self;

        if old.is_integer() && new.is_integer() {
            Number::new(new, number.to_integer(old.kind == ScalarKind::Signed) as u64)
        } else if old.is_float() && old.width == 64 && new.is_float() {
            let single = f64::from_bits(number.bits) as f32;
            Number::new(new, single.to_bits().into())
        } else if number.is_zero() {
            Number::zero(new)
        } else {
            Number::one(new)
        }
    }
}

/// Multiplies the offsets and strides of every type that holds the widened scalar.
fn spread_layout(snapshot: &Snapshot, scalar: Id, factor: u32) -> Vec<Edit> {
    let is_distance = |decoration| {
        matches!(
            decoration,
            Some(Decoration::Offset | Decoration::ArrayStride | Decoration::MatrixStride)
        )
    };
    let scaled = |distance: u32| Term::Literal(distance.wrapping_mul(factor));

    let mut holders = FxHashSet::from_iter([scalar]);
    let mut edits = Vec::new();

    for declaration in snapshot.globals().filter(|global| opcodes::is_type(global.op)) {
        if !declaration.operand_ids().any(|part| holders.contains(&part)) {
            continue;
        }
        if declaration.op != Op::TypePointer {
            holders.insert(declaration.id());
        }

        for found in snapshot
            .decorations(declaration.id())
            .filter(|found| is_distance(found.decoration()))
        {
            edits.push(Edit::set(found.position, OpDecorate::VALUE, scaled(found.value())));
        }
        for found in snapshot
            .member_decorations(declaration.id())
            .filter(|found| is_distance(found.decoration()))
        {
            edits.push(Edit::set(found.position, OpMemberDecorate::VALUE, scaled(found.value())));
        }
    }
    edits
}
