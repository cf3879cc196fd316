//! The operations of the graph.

use super::{Binary, Unary};
use loss_formula::Comparison;

/// An operation on operands of type `T`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op<T> {
    /// A constant.
    Number(Literal),
    /// A constant condition.
    Truth(bool),
    /// A parameter, by position.
    Parameter(usize),
    /// An input, by position.
    Input(usize),
    /// A prediction under `detach`.
    Detached(usize),
    /// The length of the rows.
    Len,
    /// The index of an element in its row.
    Position,
    /// `-a`
    Neg(T),
    /// `a + b`
    Add(T, T),
    /// `a - b`
    Sub(T, T),
    /// `a * b`
    Mul(Zero, T, T),
    /// `a / b`
    Div(T, T),
    /// `a / b`, but 0 where `a` is 0, whatever `b` is.
    Ratio(T, T),
    /// A whole power.
    Powi(T, i32),
    /// `x` to the power `n`, given `x` to the power `n + 1`.
    PowBelow(T, T, T),
    /// A function of one number.
    Unary(Unary, T),
    /// A function of two numbers.
    Binary(Binary, T, T),
    /// A comparison: a boundary between pieces.
    Compare(Comparison, T, T),
    /// `a > b`, where it chooses between two forms of one function and so is no boundary.
    Switch(T, T),
    /// Whether a number is NaN.
    IsNan(T),
    /// Both conditions.
    And(T, T),
    /// Either condition.
    Or(T, T),
    /// The opposite condition.
    Not(T),
    /// `if condition { a } else { b }`
    Select(T, T, T),
    /// A number from a row.
    Reduce(Reduce, T),
    /// A row in which each element depends on all of the operand.
    Along(Along, T),
    /// `row[index]`
    Pick(T, T),
}

/// Which factor of a product makes it 0 by being 0, even beside an infinity or a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Zero {
    /// Neither: the product of floats.
    Neither,
    /// The first.
    First,
    /// Both.
    Either,
}

/// A number that can be hashed. There is one zero and one NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Literal(u64);

impl Literal {
    pub(crate) fn new(value: f64) -> Self {
        Self(if value.is_nan() { f64::NAN } else { value + 0.0 }.to_bits())
    }

    /// The number.
    pub fn get(self) -> f64 {
        f64::from_bits(self.0)
    }
}

/// A way to get a number from a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduce {
    /// The sum.
    Sum,
    /// The largest element. It may pass over NaN.
    Max,
    /// ln Σ eˣ
    LogSumExp,
    /// √Σ x²
    Norm,
}

/// A row of probabilities from a row of logits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Along {
    /// The probabilities.
    Softmax,
    /// Their logarithms.
    LogSoftmax,
    /// One minus each, as the sum of the others.
    Complement,
}

impl<T: Copy> Op<T> {
    /// The same operation on other operands.
    pub fn map<U>(self, mut f: impl FnMut(T) -> U) -> Op<U> {
        match self {
            Self::Number(x) => Op::Number(x),
            Self::Truth(x) => Op::Truth(x),
            Self::Parameter(i) => Op::Parameter(i),
            Self::Input(i) => Op::Input(i),
            Self::Detached(i) => Op::Detached(i),
            Self::Len => Op::Len,
            Self::Position => Op::Position,
            Self::Neg(a) => Op::Neg(f(a)),
            Self::Add(a, b) => Op::Add(f(a), f(b)),
            Self::Sub(a, b) => Op::Sub(f(a), f(b)),
            Self::Mul(zero, a, b) => Op::Mul(zero, f(a), f(b)),
            Self::Div(a, b) => Op::Div(f(a), f(b)),
            Self::Ratio(a, b) => Op::Ratio(f(a), f(b)),
            Self::Powi(a, n) => Op::Powi(f(a), n),
            Self::PowBelow(a, b, c) => Op::PowBelow(f(a), f(b), f(c)),
            Self::Unary(function, a) => Op::Unary(function, f(a)),
            Self::Binary(function, a, b) => Op::Binary(function, f(a), f(b)),
            Self::Compare(comparison, a, b) => Op::Compare(comparison, f(a), f(b)),
            Self::Switch(a, b) => Op::Switch(f(a), f(b)),
            Self::IsNan(a) => Op::IsNan(f(a)),
            Self::And(a, b) => Op::And(f(a), f(b)),
            Self::Or(a, b) => Op::Or(f(a), f(b)),
            Self::Not(a) => Op::Not(f(a)),
            Self::Select(a, b, c) => Op::Select(f(a), f(b), f(c)),
            Self::Reduce(kind, a) => Op::Reduce(kind, f(a)),
            Self::Along(kind, a) => Op::Along(kind, f(a)),
            Self::Pick(a, b) => Op::Pick(f(a), f(b)),
        }
    }

    /// The operands, in order.
    pub fn operands(self) -> Vec<T> {
        let mut operands = Vec::new();
        self.map(|operand| operands.push(operand));
        operands
    }

    /// Whether it gives a condition rather than a number.
    pub fn is_condition(self) -> bool {
        matches!(
            self,
            Self::Truth(_)
                | Self::Compare(..)
                | Self::Switch(..)
                | Self::IsNan(_)
                | Self::And(..)
                | Self::Or(..)
                | Self::Not(_)
        )
    }

    /// About how many vector instructions it takes.
    pub(crate) fn cost(self) -> u32 {
        match self {
            Self::Number(_) | Self::Truth(_) | Self::Parameter(_) | Self::Input(_) => 0,
            Self::Div(..) | Self::Ratio(..) | Self::PowBelow(..) => 6,
            Self::Unary(function, _) => function.entry().cost,
            Self::Binary(function, ..) => function.entry().cost,
            Self::Reduce(..) | Self::Along(..) => 30,
            _ => 1,
        }
    }
}
