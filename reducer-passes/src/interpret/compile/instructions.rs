//! The step for an instruction that is no terminator and no call.

use rspirv::spirv::{
    Decoration, Dim, GlslStd450Op as Glsl, GroupOperation, ImageOperands, MemoryAccess,
    MemorySemantics, Op, Scope,
};

use super::compiler::{Compiled, Compiler};
use super::composites::only_moves;
use crate::interpret::program::{Fence, ImageAccess, Kind, Move, Reach, Register, Step};
use crate::interpret::types::Shape;
use crate::interpret::value::{Pointer, Space, Value};
use crate::ir::views::{OpArrayLength, OpExtInst};
use crate::ir::{Id, Instruction, OperandKind, opcodes};
use crate::semantics::{Modifiers, Operation};

impl Compiler<'_> {
    pub fn step(&mut self, instruction: Instruction<'_>) -> Compiled<Step> {
        let mut step = self.blank_step(instruction)?;
        let ids: Vec<Id> = match OpExtInst::of(instruction) {
            Some(extended) => extended.arguments().iter().collect(),
            None => instruction.operand_ids().collect(),
        };
        let mut operands = ids.iter().map(|&id| self.register(id)).collect::<Compiled<Vec<_>>>()?;

        let is_known =
            |register: &Register| !matches!(self.type_of(*register).shape, Shape::NotModelled);
        if operands.iter().chain([&step.result]).all(is_known)
            && let Some(kind) = self.kind(instruction, step.result, &mut operands, &ids)
        {
            step.kind = kind;
        }
        step.operands = operands.into();
        Ok(step)
    }

    /// With no operands, and not modelled.
    pub fn blank_step(&mut self, instruction: Instruction<'_>) -> Compiled<Step> {
        let snapshot = self.snapshot;
        let mask = |kind| {
            instruction
                .find_enumerant(kind)
                .map_or(0, |word| instruction.word(word))
        };
        let memory = MemoryAccess::NON_PRIVATE_POINTER | MemoryAccess::VOLATILE;
        let texel = ImageOperands::NON_PRIVATE_TEXEL | ImageOperands::VOLATILE_TEXEL;
        let first_operand = instruction.operand_ids().next().unwrap_or(Id::NONE);

        Ok(Step {
            kind: Kind::NotModelled,
            position: instruction.position,
            result: instruction.result().map_or(Ok(self.nothing), |id| self.register(id))?,
            operands: Box::default(),
            modifiers: Modifiers::of(snapshot.decorations(instruction.id())),
            is_precise: snapshot.is_decorated(instruction.id(), Decoration::NoContraction),
            is_non_uniform: snapshot.is_decorated(first_operand, Decoration::NonUniform),
            is_coherent: mask(OperandKind::MemoryAccess) & memory.bits() != 0
                || mask(OperandKind::ImageOperands) & texel.bits() != 0,
            alignment: instruction.alignment().unwrap_or(1).max(1),
        })
    }

    fn kind(
        &mut self,
        instruction: Instruction<'_>,
        result: Register,
        operands: &mut Vec<Register>,
        ids: &[Id],
    ) -> Option<Kind> {
        use Op::*;

        let op = instruction.op;
        Some(match (op, ids) {
            _ if only_moves(op) => Kind::Move(self.moves(instruction, result, operands)?.into()),
            (ExpectKHR, _) => {
                Kind::Move(self.moves(instruction, result, operands.get(..1)?)?.into())
            }
            (ExtInst, _) => glsl_kind(self.snapshot.glsl_op(instruction)?),
            (Bitcast, [_]) => self.bitcast(result, operands[0]),
            (ConvertPtrToU, _) => Kind::ToAddress,
            (ConvertUToPtr, _) => Kind::FromAddress,
            (Select, _) => Kind::Select,
            (Any | All, _) => Kind::AnyOrAll(op),
            (VectorExtractDynamic, _) => Kind::ExtractDynamic,
            (VectorInsertDynamic, _) => Kind::InsertDynamic,
            (IAddCarry | ISubBorrow | UMulExtended | SMulExtended, _) => {
                Kind::TwoResults(Operation::Core(op))
            }
            (SDot | UDot | SUDot, _) => Kind::IntegerDot(op),
            (Dot | VectorTimesMatrix, [_, _]) => Kind::Product { rows: 1, terms: operands[0].len },
            (OuterProduct, [_, _]) => Kind::Product { rows: operands[0].len, terms: 1 },
            (MatrixTimesVector | MatrixTimesMatrix, [_, _]) => {
                let Shape::Matrix { count: terms, .. } = self.type_of(operands[0]).shape else {
                    return None;
                };
                Kind::Product { rows: operands[0].len.checked_div(terms)?, terms }
            }
            _ if opcodes::is_derivative(op) => Kind::Derivative(op),
            _ if opcodes::is_operator(op) || op == QuantizeToF16 => {
                Kind::Componentwise(Operation::Core(op))
            }

            (Load, [_]) => match self.whole_variable(operands[0], result) {
                Some(from) => Kind::Move([Move { to: result.cell, from, len: result.len }].into()),
                None => Kind::Load,
            },
            (Store, [_, _]) => match self.whole_variable(operands[0], operands[1]) {
                Some(to) => {
                    Kind::Move([Move { to, from: operands[1].cell, len: operands[1].len }].into())
                }
                None => Kind::Store,
            },
            (Load, _) => Kind::Load,
            (Store, _) => Kind::Store,
            (AccessChain | InBoundsAccessChain, _) => Kind::AccessChain { has_element: false },
            (PtrAccessChain | InBoundsPtrAccessChain, _) => Kind::AccessChain { has_element: true },
            (ArrayLength, _) => {
                Kind::ArrayLength { member: OpArrayLength::of(instruction)?.member() }
            }
            (PtrEqual | PtrNotEqual | PtrDiff, _) => Kind::ComparePointers(op),
            _ if opcodes::is_atomic(op) => {
                let orders = MemorySemantics::ACQUIRE
                    | MemorySemantics::RELEASE
                    | MemorySemantics::ACQUIRE_RELEASE
                    | MemorySemantics::SEQUENTIALLY_CONSISTENT;
                self.program.has_fences |= self.integer(*ids.get(2)?).ok()? & orders.bits() != 0;

                let is_result_used = self.snapshot.uses(instruction.id()).len() > 0;
                Kind::Atomic { op, is_result_used, reach: self.reach(ids[1])? }
            }

            (SampledImage, _) => Kind::SampledImage,
            (MemoryBarrier, &[scope, semantics]) => {
                Kind::MemoryBarrier(self.fence(scope, semantics)?)
            }
            (ControlBarrier, &[execution, scope, semantics]) => {
                let fence = self.fence(scope, semantics)?;
                let is_too_narrow = fence.reach < Reach::Workgroup && fence.kinds.contains(&true);

                match self.reach(execution)? {
                    Reach::Workgroup if !is_too_narrow => Kind::WorkgroupBarrier(fence),
                    Reach::Subgroup => Kind::SubgroupBarrier(fence),
                    _ => return None,
                }
            }
            (DemoteToHelperInvocation, _) => Kind::Demote,
            (IsHelperInvocationEXT, _) => Kind::IsHelper,
            (AssumeTrueKHR, _) => Kind::Assume,
            _ if opcodes::is_between(op, GroupNonUniformElect, GroupNonUniformQuadSwap)
                || op == GroupNonUniformRotateKHR =>
            {
                operands.drain(..operands.len().min(1));
                let operation = instruction.find_enumerant(OperandKind::GroupOperation);
                Kind::Subgroup(
                    op,
                    operation.and_then(|at| GroupOperation::from_u32(instruction.word(at))),
                )
            }
            _ => match older_subgroup_operation(op) {
                Some(op) => Kind::Subgroup(op, None),
                None => Kind::Image(self.image_access(instruction, operands)?.into()),
            },
        })
    }

    /// Its first cell, if the pointer is an invocation's own variable. Most loads and stores have one.
    fn whole_variable(&self, pointer: Register, value: Register) -> Option<u32> {
        match *self.program.cells[pointer.cells()].first()? {
            Value::Pointer(Pointer { space: Space::Own, object, extent, marks, .. }) => {
                (extent == value.len && !marks.is_relaxed).then_some(object)
            }
            _ => None,
        }
    }

    fn bitcast(&self, result: Register, operand: Register) -> Kind {
        match [result, operand].map(|register| self.type_of(register).pointee().is_some()) {
            [true, false] => Kind::FromAddress,
            [false, true] => Kind::ToAddress,
            _ if result.len != operand.len => Kind::Repack(Operation::Core(Op::Bitcast)),
            _ => Kind::Move([Move { to: result.cell, from: operand.cell, len: result.len }].into()),
        }
    }

    fn reach(&mut self, scope: Id) -> Option<Reach> {
        Some(match Scope::from_u32(self.integer(scope).ok()?)? {
            Scope::Invocation => Reach::Invocation,
            Scope::Subgroup => Reach::Subgroup,
            Scope::Workgroup => Reach::Workgroup,
            _ => Reach::Command,
        })
    }

    fn fence(&mut self, scope: Id, semantics: Id) -> Option<Fence> {
        use MemorySemantics as Kinds;

        let semantics = Kinds::from_bits_retain(self.integer(semantics).ok()?);
        let kinds = [Kinds::WORKGROUP_MEMORY, Kinds::UNIFORM_MEMORY, Kinds::IMAGE_MEMORY];
        Some(Fence { kinds: kinds.map(|kind| semantics.contains(kind)), reach: self.reach(scope)? })
    }

    fn image_access(
        &mut self,
        instruction: Instruction<'_>,
        operands: &[Register],
    ) -> Option<ImageAccess> {
        use ImageOperands as Mask;
        use Op::*;

        let op = instruction.op;
        let fixed = match op {
            ImageQuerySize | ImageQueryLevels | ImageQuerySamples => 1,
            ImageSampleDrefImplicitLod | ImageSampleDrefExplicitLod => 3,
            ImageSampleImplicitLod | ImageSampleExplicitLod | ImageFetch | ImageRead => 2,
            ImageSampleProjImplicitLod | ImageSampleProjExplicitLod | ImageQuerySizeLod => 2,
            ImageWrite | ImageTexelPointer => 3,
            _ => return None,
        };
        let handle = self.type_of(*operands.first()?);
        let handle = handle.pointee().map_or(handle, |pointee| &self.program.types[pointee]);
        let Shape::Image(image) = handle.shape else { return None };

        let word = instruction.find_enumerant(OperandKind::ImageOperands);
        let mask = Mask::from_bits_retain(word.map_or(0, |word| instruction.word(word)));
        let mut optional = operands.get(fixed..)?.iter().copied();
        let mut take = |bits: Mask| mask.intersects(bits).then(|| optional.next()).flatten();

        let [_, lod, _, _] = [Mask::BIAS, Mask::LOD, Mask::GRAD, Mask::GRAD].map(&mut take);
        let offset = take(Mask::CONST_OFFSET | Mask::OFFSET);
        let sample = if op == ImageTexelPointer {
            operands.get(2).copied()
        } else {
            take(Mask::SAMPLE)
        };
        let reference = operands
            .get(2)
            .copied()
            .filter(|_| matches!(op, ImageSampleDrefImplicitLod | ImageSampleDrefExplicitLod));
        let origin = if image.dim == Dim::DimSubpassData {
            Some(self.add_fragment_coordinates().ok()?)
        } else {
            None
        };

        Some(ImageAccess { op, image, offset, lod, sample, reference, origin, slope: None })
    }
}

fn glsl_kind(op: Glsl) -> Kind {
    use Glsl::*;

    let operation = Operation::Glsl(op);
    match op {
        Length | Distance | Normalize | Cross | FaceForward | Reflect | Refract => {
            Kind::Geometric(op)
        }
        Determinant | MatrixInverse => Kind::Geometric(op),
        Modf | ModfStruct | Frexp | FrexpStruct => Kind::TwoResults(operation),
        // With one sample, both are the centre.
        InterpolateAtCentroid | InterpolateAtSample => Kind::Load,
        InterpolateAtOffset => Kind::NotModelled,
        _ if (PackSnorm4x8 as u32..=UnpackDouble2x32 as u32).contains(&(op as u32)) => {
            Kind::Repack(operation)
        }
        _ => Kind::Componentwise(operation),
    }
}

fn older_subgroup_operation(op: Op) -> Option<Op> {
    Some(match op {
        Op::SubgroupBallotKHR => Op::GroupNonUniformBallot,
        Op::SubgroupFirstInvocationKHR => Op::GroupNonUniformBroadcastFirst,
        Op::SubgroupReadInvocationKHR => Op::GroupNonUniformBroadcast,
        Op::SubgroupAllKHR => Op::GroupNonUniformAll,
        Op::SubgroupAnyKHR => Op::GroupNonUniformAny,
        Op::SubgroupAllEqualKHR => Op::GroupNonUniformAllEqual,
        _ => return None,
    })
}
