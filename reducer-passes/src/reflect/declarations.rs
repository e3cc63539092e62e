//! The decorations, integer constants and type sizes of a module, which need not be valid.

use rspirv::spirv::{BuiltIn, Decoration, Op};
use rustc_hash::FxHashMap;

use super::specialization::Specialization;
use crate::ir::views::{
    AnyPointerType, AnySequenceType, AnyVariable, InstructionView, OpComposite, OpConstant,
    OpSpecConstantOp, OpTypeForwardPointer, OpTypeMatrix, OpTypePointer, OpTypeStruct,
    OpTypeVector, OpUntypedVariable, View,
};
use crate::ir::{Id, Instruction, Module, opcodes};
use crate::semantics;
use crate::semantics::{Modifiers, Number, Operation, Scalar};

const POINTER_BYTES: u64 = 8;

/// An id, or one member of a struct.
type DecorationTarget = (Id, Option<u32>);

/// A decoration with its first parameter.
type AppliedDecoration = (Option<Decoration>, u32);

pub(super) struct Declarations<'a> {
    pub module: &'a Module,
    decorations: FxHashMap<DecorationTarget, Vec<AppliedDecoration>>,
    integers: FxHashMap<Id, u32>,
    sizes: FxHashMap<Id, u64>,
}

impl<'a> Declarations<'a> {
    pub fn of(module: &'a Module, values: &Specialization) -> Self {
        let mut found = Self {
            module,
            decorations: FxHashMap::default(),
            integers: FxHashMap::default(),
            sizes: FxHashMap::default(),
        };

        for global in module
            .instructions()
            .take_while(|instruction| instruction.op != Op::Function)
        {
            found.note_decorations(global);

            if let Some(forward) = OpTypeForwardPointer::of(global) {
                found.sizes.insert(forward.pointer_type(), POINTER_BYTES);
            }

            let Some(id) = global.result() else { continue };
            if opcodes::is_type(global.op) {
                found.sizes.insert(id, found.measure(global));
            } else if let Some(value) =
                found.given(global, values).or_else(|| found.evaluate(global))
            {
                found.integers.insert(id, value);
            }
        }
        found
    }

    /// The first parameter of a decoration, or 0 if it has none.
    pub fn decoration(&self, id: Id, member: Option<u32>, wanted: Decoration) -> Option<u32> {
        let all = self.decorations.get(&(id, member))?;
        let &(_, value) = all.iter().find(|&&(decoration, _)| decoration == Some(wanted))?;
        Some(value)
    }

    pub fn has(&self, id: Id, wanted: Decoration) -> bool {
        self.decoration(id, None, wanted).is_some()
    }

    pub fn built_in(&self, id: Id) -> Option<BuiltIn> {
        BuiltIn::from_u32(self.decoration(id, None, Decoration::BuiltIn)?)
    }

    /// The value of a constant, once it is specialised.
    pub fn integer(&self, id: Id) -> Option<u32> {
        self.integers.get(&id).copied()
    }

    /// The bytes of a type. A runtime array has none. Without offsets there is no padding.
    pub fn size(&self, type_id: Id) -> u64 {
        self.sizes.get(&type_id).copied().unwrap_or(0)
    }

    /// The declaration of a type that `whole` names. It must come earlier, so walks over types end.
    pub fn part(&self, whole: Instruction<'_>, part: Id) -> Option<Instruction<'a>> {
        self.module
            .definition(part)
            .filter(|part| part.position < whole.position)
    }

    /// The type of the parts of an array, a matrix or a vector.
    pub fn element(&self, sequence: Instruction<'_>) -> Option<Instruction<'a>> {
        self.part(sequence, AnySequenceType::of(sequence)?.element_type())
    }

    /// The type of what a variable holds.
    pub fn contents(&self, variable: AnyVariable<'_>) -> Option<Instruction<'a>> {
        if let Some(untyped) = OpUntypedVariable::of(*variable) {
            return self.part(*variable, untyped.data_type()?);
        }

        let pointer = OpTypePointer::of(self.part(*variable, variable.type_id())?)?;
        self.part(*pointer, pointer.pointee())
    }

    fn note_decorations(&mut self, instruction: Instruction<'_>) {
        match instruction.view() {
            View::OpDecorate(found) => {
                self.add((found.target(), None), &[(found.decoration(), found.value())])
            }
            View::OpMemberDecorate(found) => self.add(
                (found.structure(), Some(found.member())),
                &[(found.decoration(), found.value())],
            ),
            View::OpGroupDecorate(applied) => {
                let targets = applied.targets().iter().map(|id| (id, None));
                self.apply_group(applied.group(), targets);
            }
            View::OpGroupMemberDecorate(applied) => {
                let targets =
                    applied.targets().map(|(structure, member)| (structure, Some(member)));
                self.apply_group(applied.group(), targets);
            }
            _ => {}
        }
    }

    fn apply_group(&mut self, group: Id, targets: impl Iterator<Item = DecorationTarget>) {
        let shared = self.decorations.get(&(group, None)).cloned().unwrap_or_default();
        for target in targets {
            self.add(target, &shared);
        }
    }

    fn add(&mut self, target: DecorationTarget, decorations: &[AppliedDecoration]) {
        let known = self.decorations.entry(target).or_default();
        known.extend(decorations);

        // Groups that decorate one another would otherwise double the list each time.
        known.sort_by_key(|&(decoration, _)| decoration);
        known.dedup_by_key(|&mut (decoration, _)| decoration);
    }

    fn given(&self, constant: Instruction<'_>, values: &Specialization) -> Option<u32> {
        let bytes = values.get(&self.decoration(constant.id(), None, Decoration::SpecId)?)?;
        let low_word = bytes.iter().take(4).rfold(0, |word, &byte| word << 8 | u32::from(byte));

        Some(if constant.op == Op::SpecConstant {
            low_word
        } else {
            u32::from(low_word != 0)
        })
    }

    fn evaluate(&self, constant: Instruction<'_>) -> Option<u32> {
        match constant.op {
            Op::ConstantTrue | Op::SpecConstantTrue => Some(1),
            Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull => Some(0),
            Op::SpecConstantOp => self.evaluate_operation(OpSpecConstantOp::of(constant)?),
            _ => OpConstant::of(constant).map(|constant| constant.bits() as u32),
        }
    }

    /// Front ends compute array lengths with these.
    fn evaluate_operation(&self, constant: OpSpecConstantOp<'_>) -> Option<u32> {
        let integer = |id| self.integer(Id(id));

        match (constant.operation()?, constant.arguments()) {
            (Op::Select, &[condition, if_true, if_false]) => {
                integer(if integer(condition)? != 0 { if_true } else { if_false })
            }
            (Op::CompositeExtract, &[composite, index]) => {
                let composite = OpComposite::of(self.part(*constant, Id(composite))?)?;
                self.integer(composite.constituents().get(index as usize)?)
            }
            (op, arguments) => {
                let number = |&id: &u32| {
                    let scalar = self.scalar(self.module.type_of(Id(id))?)?;
                    Some(Number::new(scalar, integer(id)?.into()))
                };
                let numbers: Vec<_> = arguments.iter().map(number).collect::<Option<_>>()?;
                let result = self.scalar(constant.type_id())?;

                let computed = semantics::evaluate(
                    Operation::Core(op),
                    Modifiers::default(),
                    &numbers,
                    result,
                );
                Some(computed.ok()?.number.bits as u32)
            }
        }
    }

    /// An integer of any width counts as one of 32 bits, which is enough for a length.
    fn scalar(&self, type_id: Id) -> Option<Scalar> {
        match self.module.op_of(type_id) {
            Op::TypeBool => Some(Scalar::BOOL),
            Op::TypeInt => Some(Scalar::UINT),
            _ => None,
        }
    }

    fn measure(&self, declaration: Instruction<'_>) -> u64 {
        match declaration.view() {
            View::OpTypeInt(integer) => u64::from(integer.width() / 8),
            View::OpTypeFloat(float) => u64::from(float.width() / 8),
            View::OpTypeVector(vector) => {
                self.size(vector.component_type()).saturating_mul(vector.count().into())
            }
            View::OpTypeMatrix(matrix) => {
                self.size(matrix.column_type()).saturating_mul(matrix.count().into())
            }
            View::OpTypeArray(array) => {
                let stride = self.decoration(array.id(), None, Decoration::ArrayStride);
                let stride = stride.map_or(self.size(array.element_type()), u64::from);
                let length = self.integer(array.length()).unwrap_or(1);
                stride.saturating_mul(length.into())
            }
            View::OpTypeStruct(structure) => self.measure_struct(structure),
            _ if AnyPointerType::accepts(declaration.op) => POINTER_BYTES,
            _ if declaration.op == Op::TypeBool => 4,
            _ => 0,
        }
    }

    fn measure_struct(&self, structure: OpTypeStruct<'_>) -> u64 {
        let mut end = 0;

        for (member, type_id) in (0..).zip(structure.members().iter()) {
            let offset = self.decoration(structure.id(), Some(member), Decoration::Offset);
            let start = offset.map_or(end, u64::from);
            let size = self.member_size(structure.id(), member, type_id);
            end = end.max(start.saturating_add(size));
        }
        end
    }

    fn member_size(&self, structure: Id, member: u32, type_id: Id) -> u64 {
        let decoration = |wanted| self.decoration(structure, Some(member), wanted);
        let Some(matrix) = self.module.defined_by::<OpTypeMatrix>(type_id) else {
            return self.size(type_id);
        };
        let Some(stride) = decoration(Decoration::MatrixStride) else { return self.size(type_id) };

        let line_count = if decoration(Decoration::RowMajor).is_some() {
            self.element(*matrix)
                .and_then(OpTypeVector::of)
                .map_or(0, OpTypeVector::count)
        } else {
            matrix.count()
        };
        u64::from(stride) * u64::from(line_count)
    }
}
