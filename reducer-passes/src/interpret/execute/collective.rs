//! Subgroup operations and derivatives.

use rspirv::spirv::{GlslStd450Op as Glsl, GroupOperation, Op};

use super::componentwise;
use super::executor::Invocation;
use super::frame::{Computed, component, integer};
use crate::interpret::fault::Reason;
use crate::interpret::program::{Kind, Register, Step};
use crate::interpret::value::{NoResult, Typed, Value};
use crate::semantics::{Modifiers, Number, Operation, Precision, Relation, Scalar};

/// The invocations of a subgroup that have reached one step together.
pub(in crate::interpret) struct Tangle<'a> {
    pub step: &'a Step,
    pub subgroup: &'a [Invocation],
    /// A bit for each.
    pub active: u128,
    pub subgroup_size: u32,
}

impl Tangle<'_> {
    pub fn lanes(&self) -> impl Iterator<Item = u32> + use<> {
        let active = self.active;
        (0..u128::BITS - active.leading_zeros()).filter(move |lane| active >> lane & 1 == 1)
    }

    /// One component of the result, for one invocation.
    pub fn result(&self, lane: u32, index: u32) -> Computed {
        match (&self.step.kind, &*self.step.operands) {
            (&Kind::Derivative(op), &[operand]) => self.derivative(op, operand, lane, index),
            (Kind::Subgroup(Op::GroupNonUniformElect, _), _) => {
                Ok(truth(lane == self.active.trailing_zeros()))
            }
            (&Kind::Subgroup(op, None), &[operand]) => self.vote(op, operand, lane, index),
            (&Kind::Subgroup(Op::GroupNonUniformBallotBitExtract, _), &[ballot, at]) => {
                let at = self.of(lane, at, 0)?.bits()?;
                let exists = at < self.subgroup_size.into();
                Ok(truth(
                    exists
                        .then_some(self.ballot(ballot, lane)?)
                        .ok_or(Reason::IndexOutOfRange)?
                        >> at
                        & 1
                        == 1,
                ))
            }
            (&Kind::Subgroup(op, None), &[value, other, ref cluster @ ..]) => {
                let source = self.source(op, other, cluster.first().copied(), lane)?;
                Ok(self
                    .of(source.try_into().map_err(|_| Reason::InactiveInvocation)?, value, index)?
                    .value)
            }
            (&Kind::Subgroup(op, Some(operation)), &[value, ref cluster @ ..]) => {
                let covered = self.covered(operation, cluster.first().copied(), lane)?;
                match op {
                    Op::GroupNonUniformBallotBitCount => {
                        Ok(Value::Bits((self.ballot(value, lane)? & covered).count_ones().into()))
                    }
                    _ => self.reduce(op, value, covered, index),
                }
            }
            _ => Err(Reason::NotModelled.into()),
        }
    }

    fn of(&self, lane: u32, register: Register, index: u32) -> Result<Typed, NoResult> {
        if lane >= u128::BITS || self.active >> lane & 1 == 0 {
            return Err(Reason::InactiveInvocation.into());
        }
        Ok(component(&self.subgroup[lane as usize].cells, register, index))
    }

    /// The bits of the invocations that a subgroup can have.
    fn ballot(&self, register: Register, lane: u32) -> Result<u128, NoResult> {
        let mut bits = 0;
        for word in 0..self.subgroup_size.div_ceil(32) {
            bits |= u128::from(self.of(lane, register, word)?.bits()?) << (32 * word);
        }
        Ok(bits & below(self.subgroup_size))
    }

    fn uniform(&self, register: Register) -> Result<i128, NoResult> {
        let first = self.of(self.active.trailing_zeros(), register, 0)?.bits()?;
        for lane in self.lanes() {
            if self.of(lane, register, 0)?.bits()? != first {
                return Err(Reason::NotUniform.into());
            }
        }
        Ok(first.into())
    }

    fn vote(&self, op: Op, operand: Register, lane: u32, index: u32) -> Computed {
        let first = self.active.trailing_zeros();
        let votes = || {
            self.lanes().try_fold(0_u128, |votes, lane| {
                Ok::<_, NoResult>(votes | u128::from(self.of(lane, operand, 0)?.bits()?) << lane)
            })
        };
        let found =
            |bit: Option<u32>| Ok(Value::Bits(bit.ok_or(Reason::InactiveInvocation)?.into()));

        match op {
            Op::GroupNonUniformAll => Ok(truth(votes()? == self.active)),
            Op::GroupNonUniformAny => Ok(truth(votes()? != 0)),
            Op::GroupNonUniformBallot => {
                Ok(integer(Scalar::UINT, (votes()? >> (32 * index % 128)) as i128))
            }
            Op::GroupNonUniformBroadcastFirst => Ok(self.of(first, operand, index)?.value),
            Op::GroupNonUniformInverseBallot => {
                let ballot = self.ballot(operand, lane)?;
                for other in self.lanes() {
                    if self.ballot(operand, other)? != ballot {
                        return Err(Reason::NotUniform.into());
                    }
                }
                Ok(truth(ballot >> lane & 1 == 1))
            }
            Op::GroupNonUniformBallotFindMSB => found(self.ballot(operand, lane)?.checked_ilog2()),
            Op::GroupNonUniformBallotFindLSB => {
                let bits = self.ballot(operand, lane)?;
                found((bits & bits.wrapping_neg()).checked_ilog2())
            }
            Op::GroupNonUniformAllEqual => {
                for (lane, index) in self
                    .lanes()
                    .flat_map(|lane| (0..operand.len).map(move |index| (lane, index)))
                {
                    let (ours, theirs) =
                        (self.of(first, operand, index)?, self.of(lane, operand, index)?);
                    let is_equal = match operand.scalar.is_float() {
                        true => ours.range()?.compare(Relation::Equal, theirs.range()?)?,
                        false => ours.bits()? == theirs.bits()?,
                    };
                    if !is_equal {
                        return Ok(truth(false));
                    }
                }
                Ok(truth(true))
            }
            _ => Err(Reason::NotModelled.into()),
        }
    }

    /// The lane that a shuffle or a broadcast reads.
    fn source(
        &self,
        op: Op,
        other: Register,
        cluster: Option<Register>,
        lane: u32,
    ) -> Result<i128, NoResult> {
        let (own, lane) = (i128::from(self.of(lane, other, 0)?.bits()?), i128::from(lane));

        Ok(match op {
            Op::GroupNonUniformBroadcast => self.uniform(other)?,
            Op::GroupNonUniformShuffle => own,
            Op::GroupNonUniformShuffleXor => lane ^ own,
            Op::GroupNonUniformShuffleUp => lane - own,
            Op::GroupNonUniformShuffleDown => lane + own,
            Op::GroupNonUniformQuadBroadcast if own < 4 => {
                let quad = Tangle { active: self.active & 0xf << (lane & !3), ..*self };
                lane & !3 | quad.uniform(other)?
            }
            Op::GroupNonUniformQuadSwap if own < 3 => lane ^ (own + 1),
            Op::GroupNonUniformRotateKHR => {
                let size = i128::from(self.cluster_size(cluster)?);
                lane - lane % size + (lane + self.uniform(other)?) % size
            }
            _ => return Err(Reason::InactiveInvocation.into()),
        })
    }

    fn cluster_size(&self, cluster: Option<Register>) -> Result<u32, NoResult> {
        let size =
            cluster.map_or(Ok(self.subgroup_size.into()), |register| self.uniform(register))?;
        let fits = |size: &u32| size.is_power_of_two() && *size <= self.subgroup_size;
        Ok(u32::try_from(size).ok().filter(fits).ok_or(Reason::SubgroupSize)?)
    }

    /// The lanes that a reduction or a scan takes in.
    fn covered(
        &self,
        operation: GroupOperation,
        cluster: Option<Register>,
        lane: u32,
    ) -> Result<u128, NoResult> {
        Ok(match operation {
            GroupOperation::Reduce => u128::MAX,
            GroupOperation::InclusiveScan => below(lane + 1),
            GroupOperation::ExclusiveScan => below(lane),
            GroupOperation::ClusteredReduce => {
                let size = self.cluster_size(cluster)?;
                below(size) << (lane - lane % size)
            }
            _ => return Err(Reason::NotModelled.into()),
        })
    }

    fn reduce(&self, op: Op, value: Register, covered: u128, index: u32) -> Computed {
        let scalar = value.scalar;
        let (operation, identity) = reduction(op, scalar).ok_or(Reason::NotModelled)?;

        let mut total = None;
        for lane in self.lanes().filter(|lane| covered >> lane & 1 == 1) {
            let term = self.of(lane, value, index)?;
            total = Some(match total {
                Some(total) => componentwise::evaluate(
                    operation,
                    Modifiers::default(),
                    &[total, term],
                    scalar,
                )?
                .of_type(scalar),
                None => term,
            });
        }
        Ok(total.map_or(Value::Bits(Number::new(scalar, identity).bits), |total| total.value))
    }

    /// An invocation on its own stands for many pixels, which all come this way.
    fn derivative(&self, op: Op, operand: Register, lane: u32, index: u32) -> Computed {
        use Op::*;

        let range = |lane| self.of(lane, operand, index)?.range();
        if self.subgroup.len() == 1 {
            return if range(0)?.is_point() {
                Ok(Value::real(0.0))
            } else {
                Err(Reason::Rounding.into())
            };
        } else if self.active != below(4) {
            return Err(Reason::DivergentDerivative.into());
        }

        let precision = Precision::of_width(operand.scalar.width);
        let is_fine = matches!(op, DPdxFine | DPdyFine | FwidthFine);
        let along = |bit: u32| -> Result<_, NoResult> {
            let difference = |from: u32| {
                Ok::<_, NoResult>(
                    precision.sub(range(from | bit)?.settled(), range(from & !bit)?.settled())?,
                )
            };
            let own = difference(lane)?;
            Ok(if is_fine { own } else { own.hull(difference(lane ^ 3)?) }.settled())
        };

        Ok(Value::Real(match op {
            DPdx | DPdxFine | DPdxCoarse => along(1)?,
            DPdy | DPdyFine | DPdyCoarse => along(2)?,
            _ => precision.add(along(1)?.abs(), along(2)?.abs())?,
        }))
    }
}

fn truth(holds: bool) -> Value {
    Value::Bits(holds.into())
}

fn below(lane: u32) -> u128 {
    1_u128.checked_shl(lane).map_or(u128::MAX, |bit| bit - 1)
}

/// With the bits of its identity.
fn reduction(op: Op, scalar: Scalar) -> Option<(Operation, u64)> {
    use Operation::{Core, Glsl as Extended};

    let float = |value| Precision::of_width(scalar.width).encode(value);
    let sign_bit = 1 << (scalar.width - 1);
    Some(match op {
        Op::GroupNonUniformIAdd => (Core(Op::IAdd), 0),
        Op::GroupNonUniformIMul => (Core(Op::IMul), 1),
        Op::GroupNonUniformFAdd => (Core(Op::FAdd), 0),
        Op::GroupNonUniformFMul => (Core(Op::FMul), float(1.0)),
        Op::GroupNonUniformSMin => (Extended(Glsl::SMin), sign_bit - 1),
        Op::GroupNonUniformSMax => (Extended(Glsl::SMax), sign_bit),
        Op::GroupNonUniformUMin => (Extended(Glsl::UMin), u64::MAX),
        Op::GroupNonUniformUMax => (Extended(Glsl::UMax), 0),
        Op::GroupNonUniformFMin => (Extended(Glsl::FMin), float(f64::INFINITY)),
        Op::GroupNonUniformFMax => (Extended(Glsl::FMax), float(f64::NEG_INFINITY)),
        Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformLogicalAnd => {
            (Core(Op::BitwiseAnd), u64::MAX)
        }
        Op::GroupNonUniformBitwiseOr | Op::GroupNonUniformLogicalOr => (Core(Op::BitwiseOr), 0),
        Op::GroupNonUniformBitwiseXor | Op::GroupNonUniformLogicalXor => (Core(Op::BitwiseXor), 0),
        _ => return None,
    })
}
