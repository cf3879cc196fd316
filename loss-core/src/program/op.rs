//! The operations that a program is made of.

use super::Source;

/// The result of an operation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Step(pub(super) usize);

impl Step {
    /// The operation's position in [`Program::ops`](super::Program::ops).
    pub fn index(self) -> usize {
        self.0
    }
}

/// What a result varies with.
///
/// For n samples with rows of length k, a host can hold the three as tensors of 1 × 1, n × 1 and
/// n × k. Operands of different extents broadcast to the largest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Extent {
    /// Nothing but the length of the rows.
    Uniform,
    /// The sample.
    Sample,
    /// The place in the row, and mostly the sample too.
    Row,
}

/// One operation on whole tensors. It gives floats unless it says that it gives a mask.
///
/// NaN and infinities follow IEEE 754, and are no errors.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    /// A number that the program's float type holds exactly. It may be infinite or NaN.
    Constant(f64),
    /// An input.
    Input(Source),
    /// The length of the rows.
    RowLen,
    /// 0, 1, 2, … along the row.
    Position,
    /// A function of one number.
    Unary(Unary, Step),
    /// Arithmetic.
    Binary(Binary, Step, Step),
    /// ln(1 + x).
    Ln1p(Step),
    /// eˣ - 1.
    ExpM1(Step),
    /// The arctangent.
    Atan(Step),
    /// The first to the power of the second, with the special cases of C's `pow`.
    Powf(Step, Step),
    /// The magnitude of the first with the sign of the second.
    Copysign(Step, Step),
    /// A mask from two floats.
    Compare(Comparison, Step, Step),
    /// The mask where two masks both hold.
    And(Step, Step),
    /// The mask where either of two masks holds.
    Or(Step, Step),
    /// The mask where a mask does not hold.
    Not(Step),
    /// The second where the first, a mask, holds, and elsewhere the third. The one not taken has no
    /// effect, even if it is NaN.
    Select(Step, Step, Step),
    /// The sum along the row, of an operand whose extent is [`Extent::Row`].
    Sum(Step),
    /// Likewise the largest along the row. A NaN may be passed over.
    Max(Step),
    /// The element of the first, an input row, at the second, a float that lies within the row and
    /// does not vary along it.
    Pick(Step, Step),
}

/// The functions of one number that every host has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// -x.
    Neg,
    /// The absolute value.
    Abs,
    /// The square root.
    Sqrt,
    /// eˣ.
    Exp,
    /// The natural logarithm.
    Ln,
    /// The sine.
    Sin,
    /// The cosine.
    Cos,
    /// The hyperbolic tangent.
    Tanh,
}

/// The four operations of arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    /// a + b.
    Add,
    /// a - b.
    Sub,
    /// a · b.
    Mul,
    /// a / b.
    Div,
}

/// A comparison. Only [`Comparison::Unequal`] holds of NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    /// a < b.
    Less,
    /// a ≤ b.
    LessOrEqual,
    /// a = b.
    Equal,
    /// a ≠ b.
    Unequal,
}

impl Op {
    /// The steps that it reads, in order.
    pub fn operands(self) -> impl Iterator<Item = Step> {
        let mut steps = Vec::new();
        self.map(|step| {
            steps.push(step);
            step
        });
        steps.into_iter()
    }

    /// The same operation on other steps.
    pub(super) fn map(self, mut f: impl FnMut(Step) -> Step) -> Self {
        match self {
            Self::Constant(_) | Self::Input(_) | Self::RowLen | Self::Position => self,
            Self::Unary(function, a) => Self::Unary(function, f(a)),
            Self::Binary(operation, a, b) => Self::Binary(operation, f(a), f(b)),
            Self::Ln1p(a) => Self::Ln1p(f(a)),
            Self::ExpM1(a) => Self::ExpM1(f(a)),
            Self::Atan(a) => Self::Atan(f(a)),
            Self::Powf(a, b) => Self::Powf(f(a), f(b)),
            Self::Copysign(a, b) => Self::Copysign(f(a), f(b)),
            Self::Compare(comparison, a, b) => Self::Compare(comparison, f(a), f(b)),
            Self::And(a, b) => Self::And(f(a), f(b)),
            Self::Or(a, b) => Self::Or(f(a), f(b)),
            Self::Not(a) => Self::Not(f(a)),
            Self::Select(mask, a, b) => Self::Select(f(mask), f(a), f(b)),
            Self::Sum(a) => Self::Sum(f(a)),
            Self::Max(a) => Self::Max(f(a)),
            Self::Pick(row, index) => Self::Pick(f(row), f(index)),
        }
    }
}
