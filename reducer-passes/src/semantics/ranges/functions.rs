//! The functions of floats that work one component at a time.

use std::f64::consts::{FRAC_PI_2, PI};

use rspirv::spirv::{GlslStd450Op as Glsl, Op};

use super::precision::{Precision, corners};
use super::range::{Doubt, Range, Ranged, power_of_two};
use crate::semantics::comparison::Relation;
use crate::semantics::evaluate::Operation;
use crate::semantics::undefined::Undefined;

const OUTSIDE_DOMAIN: Doubt = Doubt::Undefined(Undefined::OutsideDomain);

impl Precision {
    /// For an operation whose operands and result are all floats.
    #[inline]
    pub fn evaluate(self, operation: Operation, arguments: &[Range]) -> Ranged {
        use Operation::Core;

        match (operation, arguments) {
            (Core(Op::FAdd), &[x, y]) => self.add(x, y),
            (Core(Op::FSub), &[x, y]) => self.sub(x, y),
            (Core(Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar), &[x, y]) => {
                self.mul(x, y)
            }
            (Core(Op::FDiv), &[x, y]) => self.div(x, y),
            (Core(Op::FMod), &[x, y]) => self.remainder(x, y, f64::floor),
            (Core(Op::FRem), &[x, y]) => self.remainder(x, y, f64::trunc),
            (Core(Op::FNegate), &[x]) => Ok(x.negated()),
            (Core(Op::FConvert), &[x]) => self.round(x.settled()),
            (Core(Op::QuantizeToF16), &[x]) => Self::HALF.round(x.settled()),
            (Operation::Glsl(op), &[x]) => self.unary(op, x),
            (Operation::Glsl(op), &[x, y]) => self.binary(op, x, y),
            (Operation::Glsl(op), &[x, y, z]) => self.ternary(op, x, y, z),
            _ => Err(Doubt::NotModelled),
        }
    }

    fn unary(self, op: Glsl, x: Range) -> Ranged {
        let [one, half] = [1.0, 0.5].map(Range::point);

        match op {
            Glsl::FAbs => Ok(x.abs()),
            Glsl::FSign => Ok(whole(x, |x| if x == 0.0 { 0.0 } else { x.signum() })),
            Glsl::Floor => Ok(whole(x, f64::floor)),
            Glsl::Ceil => Ok(whole(x, f64::ceil)),
            Glsl::Trunc => Ok(whole(x, f64::trunc)),
            Glsl::RoundEven => Ok(whole(x, f64::round_ties_even)),
            Glsl::Round => Ok(round_either_way(x)),
            Glsl::Fract => self.fraction(x, f64::floor).map(|part| part.clamped(0.0, 1.0)),
            Glsl::Radians => self.mul(x, self.round(Range::point(PI / 180.0))?),
            Glsl::Degrees => self.mul(x, self.round(Range::point(180.0 / PI))?),

            Glsl::Sqrt => self.sqrt(x),
            Glsl::InverseSqrt => self.inverse_sqrt(x),
            Glsl::Exp => self.exponential(x, f64::exp),
            Glsl::Exp2 => self.exponential(x, f64::exp2),
            Glsl::Log => self.logarithm(x, f64::ln),
            Glsl::Log2 => self.logarithm(x, f64::log2),

            Glsl::Sin => self.wave(x, 0.0),
            Glsl::Cos => self.wave(x, FRAC_PI_2),
            Glsl::Tan => self.div(self.wave(x, 0.0)?, self.wave(x, FRAC_PI_2)?),
            Glsl::Atan => self.angle(x.through(f64::atan)),
            Glsl::Asin => self.arc(x, f64::asin),
            Glsl::Acos => self.arc(x, f64::acos),

            Glsl::Sinh | Glsl::Cosh => {
                let rising = self.exponential(x, f64::exp)?;
                let falling = self.exponential(x.negated(), f64::exp)?;
                let falling = if op == Glsl::Sinh { falling.negated() } else { falling };
                self.mul(self.add(rising, falling)?, half)
            }
            Glsl::Tanh => self.div(self.unary(Glsl::Sinh, x)?, self.unary(Glsl::Cosh, x)?),
            Glsl::Asinh => {
                let root = self.sqrt(self.add(self.square(x)?, one)?)?;
                self.logarithm(self.add(x, root)?, f64::ln).map_err(|_| Doubt::Rounding)
            }
            Glsl::Acosh => {
                require(x, Relation::GreaterOrEqual, one)?;
                let root = self.sqrt(self.sub(self.square(x)?, one)?)?;
                self.logarithm(self.add(x, root)?, f64::ln)
            }
            Glsl::Atanh => {
                require(x.abs(), Relation::Less, one)?;
                let ratio = self.div(self.add(one, x)?, self.sub(one, x)?)?;
                self.mul(self.logarithm(ratio, f64::ln)?, half)
            }
            _ => Err(Doubt::NotModelled),
        }
    }

    fn binary(self, op: Glsl, x: Range, y: Range) -> Ranged {
        let zero = Range::point(0.0);

        match op {
            Glsl::FMin | Glsl::NMin => Ok(x.min(y)),
            Glsl::FMax | Glsl::NMax => Ok(x.max(y)),
            Glsl::Step => Ok(match y.compare(Relation::Less, x) {
                Ok(is_below_edge) => Range::point((!is_below_edge).into()),
                Err(_) => Range::in_whole_steps(0.0, 1.0),
            }),
            Glsl::Pow if x.is_zero() => require(y, Relation::Greater, zero).map(|()| zero),
            Glsl::Pow => self.exponential(self.mul(y, self.logarithm(x, f64::log2)?)?, f64::exp2),
            Glsl::Atan2 => self.atan2(x, y),
            Glsl::Ldexp => self.ldexp(x, y.low),
            _ => Err(Doubt::NotModelled),
        }
    }

    fn ternary(self, op: Glsl, x: Range, y: Range, z: Range) -> Ranged {
        match op {
            Glsl::Fma => self.add(self.mul(x, y)?, z),
            Glsl::FClamp | Glsl::NClamp => match y.compare(Relation::LessOrEqual, z)? {
                true => Ok(x.max(y).min(z)),
                false => Err(Doubt::Undefined(Undefined::EmptyClamp)),
            },
            Glsl::FMix => {
                let rest = self.sub(Range::point(1.0), z)?;
                let weighted = self.add(self.mul(x, rest)?, self.mul(y, z)?)?;
                let factored = self.add(x, self.mul(self.sub(y, x)?, z)?)?;
                Ok(weighted.hull(factored).settled())
            }
            Glsl::SmoothStep => {
                require(x, Relation::Less, y)?;
                let t = self.div(self.sub(z, x)?, self.sub(y, x)?)?.clamped(0.0, 1.0);
                let slope = self.sub(Range::point(3.0), self.mul(Range::point(2.0), t)?)?;
                self.mul(self.square(t)?, slope)
            }
            _ => Err(Doubt::NotModelled),
        }
    }

    pub(super) fn square(self, x: Range) -> Ranged {
        self.mul(x.abs(), x.abs())
    }

    /// What is left of `x` without its whole part.
    pub fn fraction(self, x: Range, to_whole: fn(f64) -> f64) -> Ranged {
        let whole = whole(x, to_whole);
        if !whole.is_point() {
            return Ok(Range::new(-1.0, 1.0));
        }
        self.round(Range::new(x.low - whole.low, x.high - whole.low))
    }

    fn remainder(self, x: Range, y: Range, to_whole: fn(f64) -> f64) -> Ranged {
        let times = whole(self.div(x, y)?, to_whole);
        Ok(self.sub(x, self.mul(y, times)?)?.settled())
    }

    pub(super) fn sqrt(self, x: Range) -> Ranged {
        require(x, Relation::GreaterOrEqual, Range::point(0.0))?;
        self.admit(x.through(f64::sqrt).widened(self.units(2.0 + 2.5), 0.0))
    }

    pub(super) fn inverse_sqrt(self, x: Range) -> Ranged {
        require(x, Relation::Greater, Range::point(0.0))?;
        self.admit(x.through(|x| x.sqrt().recip()).widened(self.units(2.0), 0.0))
    }

    fn exponential(self, x: Range, function: fn(f64) -> f64) -> Ranged {
        let error = self.units(3.0 + 2.0 * x.magnitude());
        self.admit(x.through(function).widened(error, 0.0))
    }

    fn logarithm(self, x: Range, function: fn(f64) -> f64) -> Ranged {
        require(x, Relation::Greater, Range::point(0.0))?;

        let is_near_one = x.high >= 0.5 && x.low <= 2.0;
        let absolute = if is_near_one { self.absolute_error(-21) } else { 0.0 };
        self.admit(x.through(function).widened(self.units(3.0), absolute))
    }

    fn absolute_error(self, for_singles: i16) -> f64 {
        power_of_two(if self == Self::HALF { -7 } else { for_singles })
    }

    /// The sine of `x + phase`. Vulkan promises nothing beyond one period around zero.
    fn wave(self, x: Range, phase: f64) -> Ranged {
        let mut wave = Range::new(-1.0, 1.0);

        if x.magnitude() <= f64::from(PI as f32) {
            wave = x.through(|x| (x + phase).sin());
            let turns = [-1.5, -0.5, 0.5, 1.5].map(|halves| halves * PI).into_iter();
            for turn in turns.filter(|turn| x.contains(turn - phase)) {
                wave = wave.hull(Range::point(turn.sin()));
            }
        }
        Ok(wave.widened(0.0, self.absolute_error(-11)))
    }

    fn angle(self, exact: Range) -> Ranged {
        let error = self.units(if self == Self::HALF { 5.0 } else { 4096.0 });
        self.admit(exact.widened(error, 0.0))
    }

    /// Near 1, the root from which these inherit their error loses half of its digits.
    fn arc(self, x: Range, function: fn(f64) -> f64) -> Ranged {
        require(x.abs(), Relation::LessOrEqual, Range::point(1.0))?;
        self.angle(x.through(function).widened(0.0, self.units(1.0).sqrt()))
    }

    fn atan2(self, y: Range, x: Range) -> Ranged {
        if y.is_zero() && x.is_zero() {
            return Err(OUTSIDE_DOMAIN);
        } else if y.contains(0.0) && x.contains(0.0) {
            return Err(Doubt::Rounding);
        }

        // Along the negative axis the sign of a zero decides, and a driver may lose that.
        let jumps = y.contains(0.0) && x.low < 0.0;
        let (low, high) = if jumps { (-PI, PI) } else { corners(y, x, f64::atan2) };
        self.angle(Range::new(low, high))
    }
}

fn require(x: Range, relation: Relation, bound: Range) -> Result<(), Doubt> {
    if x.compare(relation, bound)? { Ok(()) } else { Err(OUTSIDE_DOMAIN) }
}

fn whole(x: Range, to_whole: impl Fn(f64) -> f64) -> Range {
    Range::in_whole_steps(to_whole(x.low), to_whole(x.high))
}

/// A half may go either way.
fn round_either_way(x: Range) -> Range {
    let is_half = |end: f64| end.fract().abs() == 0.5;
    let low = if is_half(x.low) { x.low.floor() } else { x.low.round() };
    let high = if is_half(x.high) { x.high.ceil() } else { x.high.round() };
    Range::in_whole_steps(low, high)
}
