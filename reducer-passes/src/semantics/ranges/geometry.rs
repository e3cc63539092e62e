//! The functions of whole vectors and matrices. A matrix is its columns, one after the other.

use rspirv::spirv::GlslStd450Op as Glsl;

use super::precision::Precision;
use super::range::{Doubt, Range, Ranged};
use crate::semantics::comparison::Relation;
use crate::semantics::undefined::Undefined;

type Components = Result<Vec<Range>, Doubt>;

impl Precision {
    pub fn evaluate_geometric(self, op: Glsl, arguments: &[&[Range]]) -> Components {
        let zero = Range::point(0.0);

        match (op, arguments) {
            (Glsl::Length, &[x]) => Ok(vec![self.length(x)?]),
            (Glsl::Distance, &[x, y]) => Ok(vec![self.length(&self.difference(x, y)?)?]),
            (Glsl::Normalize, &[x]) => self.scaled(x, self.inverse_sqrt(self.sum_of_squares(x)?)?),
            (Glsl::Cross, &[x @ [_, _, _], y @ [_, _, _]]) => {
                let term = |first: usize, second: usize| self.mul(x[first % 3], y[second % 3]);
                (0..3)
                    .map(|at| self.sub(term(at + 1, at + 2)?, term(at + 2, at + 1)?))
                    .collect()
            }
            (Glsl::FaceForward, &[normal, incident, reference]) => {
                let faces = self.dot(reference, incident)?.compare(Relation::Less, zero)?;
                self.scaled(normal, Range::point(if faces { 1.0 } else { -1.0 }))
            }
            (Glsl::Reflect, &[incident, normal]) => {
                let twice = self.mul(Range::point(2.0), self.dot(normal, incident)?)?;
                self.difference(incident, &self.scaled(normal, twice)?)
            }
            (Glsl::Refract, &[incident, normal, &[ratio]]) => self.refract(incident, normal, ratio),
            (Glsl::Determinant, &[matrix @ [_, ..]]) => Ok(vec![self.determinant(matrix)?]),
            (Glsl::MatrixInverse, &[matrix @ [_, _, _, _, ..]]) => self.inverse(matrix),
            _ => Err(Doubt::NotModelled),
        }
    }

    fn sum(self, mut terms: impl Iterator<Item = Ranged>) -> Ranged {
        terms.try_fold(Range::point(0.0), |sum, term| self.add(sum, term?))
    }

    fn dot(self, x: &[Range], y: &[Range]) -> Ranged {
        self.sum(x.iter().zip(y).map(|(&x, &y)| self.mul(x, y)))
    }

    fn sum_of_squares(self, x: &[Range]) -> Ranged {
        self.sum(x.iter().map(|&x| self.square(x)))
    }

    fn length(self, x: &[Range]) -> Ranged {
        self.sqrt(self.sum_of_squares(x)?)
    }

    fn difference(self, x: &[Range], y: &[Range]) -> Components {
        x.iter().zip(y).map(|(&x, &y)| self.sub(x, y)).collect()
    }

    fn scaled(self, x: &[Range], factor: Range) -> Components {
        x.iter().map(|&x| self.mul(x, factor)).collect()
    }

    fn refract(self, incident: &[Range], normal: &[Range], ratio: Range) -> Components {
        let [zero, one] = [0.0, 1.0].map(Range::point);
        let cosine = self.dot(normal, incident)?;
        let sine_squared = self.mul(self.square(ratio)?, self.sub(one, self.square(cosine)?)?)?;

        let k = self.sub(one, sine_squared)?;
        if k.compare(Relation::Less, zero)? {
            return Ok(vec![zero; incident.len()]);
        }
        let bend = self.add(self.mul(ratio, cosine)?, self.sqrt(k)?)?;
        self.difference(&self.scaled(incident, ratio)?, &self.scaled(normal, bend)?)
    }

    fn determinant(self, matrix: &[Range]) -> Ranged {
        match matrix.len().isqrt() {
            1 => Ok(matrix[0]),
            side @ 2..=4 => {
                self.sum((0..side).map(|row| self.mul(matrix[row], self.cofactor(matrix, 0, row)?)))
            }
            _ => Err(Doubt::NotModelled),
        }
    }

    fn cofactor(self, matrix: &[Range], column: usize, row: usize) -> Ranged {
        let side = matrix.len().isqrt();
        let is_kept = |index: &usize| index / side != column && index % side != row;
        let rest: Vec<_> = (0..side * side).filter(is_kept).map(|index| matrix[index]).collect();

        let minor = self.determinant(&rest)?;
        Ok(if (column + row).is_multiple_of(2) { minor } else { minor.negated() })
    }

    fn inverse(self, matrix: &[Range]) -> Components {
        let determinant = self.determinant(matrix)?;
        if determinant.is_zero() {
            return Err(Doubt::Undefined(Undefined::OutsideDomain));
        }

        let side = matrix.len().isqrt();
        let entry =
            |index| self.div(self.cofactor(matrix, index % side, index / side)?, determinant);
        (0..side * side).map(entry).collect()
    }
}
