//! Constructors that fold constants and drop what does nothing. None of them changes a rounding,
//! and none drops an operand that can leave its domain.

use super::function::Image;
use super::{Along, Binary, Expr, Graph, Op, Reduce, Unary, Zero, reach};
use loss_formula::Comparison;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

/// An expression or a number.
pub(crate) trait Operand<'g>: Copy {
    fn beside(self, other: Expr<'g>) -> Expr<'g>;
}

impl<'g> Operand<'g> for Expr<'g> {
    fn beside(self, _: Self) -> Self {
        self
    }
}

impl<'g> Operand<'g> for f64 {
    fn beside(self, other: Expr<'g>) -> Expr<'g> {
        other.number(self)
    }
}

impl Graph<'_> {
    pub(crate) fn make<'g>(&'g self, op: Op<Expr<'g>>) -> Expr<'g> {
        fold(op).unwrap_or_else(|| self.node(op))
    }
}

fn fold(op: Op<Expr<'_>>) -> Option<Expr<'_>> {
    match op {
        Op::Neg(a) => match a.op() {
            Op::Number(x) => Some(a.number(-x.get())),
            Op::Neg(x) => Some(x),
            _ => None,
        },
        Op::Add(a, b) | Op::Sub(a, b) => fold_sum(a, b, matches!(op, Op::Sub(..))),
        Op::Mul(zero, a, b) => fold_product(zero, a, b),
        Op::Div(a, b) | Op::Ratio(a, b) => fold_quotient(a, b, matches!(op, Op::Ratio(..))),
        Op::Powi(a, n) => match (a.op(), n) {
            (_, 1) => Some(a),
            (_, 0) if !a.facts().undefined => Some(a.number(1.0)),
            (Op::Number(x), 1..) => Some(a.number(libm::pow(x.get(), n.into()))),
            (Op::Neg(x) | Op::Unary(Unary::Abs, x), _) if n % 2 == 0 => Some(x.powi(n)),
            _ => None,
        },
        Op::PowBelow(a, n, _) if a.is_uniform() && n.is_uniform() => Some(a.call2(Binary::Powf, n)),
        Op::Unary(function, a) => fold_call(function, a),
        Op::Binary(Binary::Powf, a, n) => match n.literal()? {
            n if n.fract() == 0.0 && n.abs() <= 64.0 => Some(a.powi(n as i32)),
            _ => None,
        },
        Op::Binary(Binary::Min | Binary::Max, a, b) if a == b => Some(a),
        Op::Binary(Binary::Min, a, b) => Some(a.number(a.ordinary()?.min(b.ordinary()?))),
        Op::Binary(Binary::Max, a, b) => Some(a.number(a.ordinary()?.max(b.ordinary()?))),
        Op::Binary(Binary::Hypot, a, b) if b < a => Some(b.call2(Binary::Hypot, a)),
        Op::Compare(comparison, a, b) => {
            Some(a.graph.truth(holds(comparison, a.ordinary()?, b.ordinary()?)))
        }
        Op::Switch(a, b) => Some(a.graph.truth(a.literal()? > b.literal()?)),
        Op::IsNan(a) => (!a.range().nan).then(|| a.graph.truth(false)),
        Op::And(a, b) | Op::Or(a, b) => {
            let decides = matches!(op, Op::Or(..));
            match (a.op(), b.op()) {
                (Op::Truth(x), _) => Some(if x == decides { a } else { b }),
                (_, Op::Truth(x)) if x != decides => Some(a),
                (_, Op::Truth(_)) if !a.facts().undefined => Some(b),
                _ => (a == b).then_some(a),
            }
        }
        Op::Not(a) => match a.op() {
            Op::Truth(x) => Some(a.graph.truth(!x)),
            Op::Not(x) => Some(x),
            _ => None,
        },
        Op::Select(condition, a, b) => match (condition.op(), a.op(), b.op()) {
            (Op::Truth(x), ..) => Some(if x { a } else { b }),
            _ if a == b && !condition.facts().undefined => Some(a),
            (Op::Not(opposite), ..) => Some(opposite.select(b, a)),
            (_, Op::Select(inner, a, _), _) if inner == condition => Some(condition.select(a, b)),
            (_, _, Op::Select(inner, _, b)) if inner == condition => Some(condition.select(a, b)),
            _ => None,
        },
        Op::Reduce(kind, a) => fold_reduction(kind, a),
        Op::Along(kind, a) if !a.is_row() => {
            let share = 1.0 / a.graph.node(Op::Len);
            let uniform = match kind {
                Along::Softmax => share,
                Along::LogSoftmax => share.call(Unary::Ln),
                Along::Complement => 1.0 - share,
            };
            Some(uniform + 0.0 * a)
        }
        Op::Pick(row, index) => fold_pick(row, index),
        _ => None,
    }
}

/// Whether a comparison holds between two numbers.
fn holds(comparison: Comparison, a: f64, b: f64) -> bool {
    match comparison {
        Comparison::Less => a < b,
        Comparison::LessOrEqual => a <= b,
        Comparison::Greater => a > b,
        Comparison::GreaterOrEqual => a >= b,
        Comparison::Equal => a == b,
        Comparison::NotEqual => a != b,
    }
}

fn fold_sum<'g>(a: Expr<'g>, b: Expr<'g>, subtract: bool) -> Option<Expr<'g>> {
    let signed = |x: Expr<'g>| if subtract { -x } else { x };
    match (a.op(), b.op()) {
        (Op::Number(x), Op::Number(_)) => Some(a.number(x.get() + signed(b).literal()?)),
        _ if b.is(0.0) => Some(a),
        _ if a.is(0.0) => Some(signed(b)),
        _ if subtract && a == b && !a.facts().singular => Some(a.number(0.0)),
        (_, Op::Neg(x)) => Some(if subtract { a + x } else { a - x }),
        (Op::Neg(x), _) if !subtract => Some(b - x),
        _ => None,
    }
}

fn fold_product<'g>(zero: Zero, a: Expr<'g>, b: Expr<'g>) -> Option<Expr<'g>> {
    let again = |a: Expr<'g>, b: Expr<'g>| a.graph.make(Op::Mul(zero, a, b));
    let cancels = |a: Expr<'g>, b: Expr<'g>| !a.range().nonzero && b.can_be_infinite();
    match (a.op(), b.op()) {
        _ if a.is(0.0) && !b.facts().undefined => Some(a),
        _ if b.is(0.0) && !a.facts().undefined => Some(b),
        (Op::Number(x), Op::Number(y)) => Some(a.number(x.get() * y.get())),
        _ if a.is(1.0) => Some(b),
        _ if b.is(1.0) => Some(a),
        _ if a.is(-1.0) => Some(-b),
        _ if b.is(-1.0) => Some(-a),
        (Op::Neg(x), _) => Some(-again(x, b)),
        (_, Op::Neg(x)) => Some(-again(a, x)),
        _ if zero == Zero::First && !cancels(a, b) => Some(a * b),
        _ if zero == Zero::Either && !cancels(a, b) => Some(b.scale(a)),
        _ if zero == Zero::Either && !cancels(b, a) => Some(a.scale(b)),
        _ => None,
    }
}

fn fold_quotient<'g>(a: Expr<'g>, b: Expr<'g>, absorbing: bool) -> Option<Expr<'g>> {
    let again = |a: Expr<'g>, b: Expr<'g>| if absorbing { a.ratio(b) } else { a / b };
    match (a.op(), b.op()) {
        _ if absorbing && a.is(0.0) => Some(a),
        (Op::Number(x), Op::Number(y)) => Some(a.number(x.get() / y.get())),
        _ if b.is(1.0) => Some(a),
        (Op::Neg(x), _) => Some(-again(x, b)),
        (_, Op::Neg(x)) => Some(-again(a, x)),
        _ if absorbing && (a.range().nonzero || b.range().nonzero) => Some(a / b),
        _ => None,
    }
}

fn fold_call(function: Unary, a: Expr<'_>) -> Option<Expr<'_>> {
    use Unary::*;
    if let (Some(x), Image::Rising(f) | Image::Even(f)) = (a.literal(), function.entry().image) {
        return Some(a.number(f(x)));
    }
    match (function, a.op()) {
        (Abs, _) if a.range().is_nonnegative() => Some(a),
        (Abs, _) if a.range().is_nonpositive() => Some(-a),
        (Fold, _) if a.range().is_nonpositive() && !a.varies() => Some(a),
        (Abs | Cos | Cosh | LnCosh | NormalPdf | Bell | Fold, Op::Neg(x)) => Some(x.call(function)),
        (Cos | Cosh | LnCosh | Bell, Op::Unary(Abs | Fold, x)) => Some(x.call(function)),
        (Sin | Sinh | Tanh | Atan | Erf, Op::Neg(x)) => Some(-x.call(function)),
        _ => None,
    }
}

fn fold_reduction(kind: Reduce, a: Expr<'_>) -> Option<Expr<'_>> {
    let len = a.graph.node(Op::Len);
    match (kind, a.op()) {
        (Reduce::Sum, _) if !a.is_row() => Some(len * a),
        (Reduce::Max, _) if !a.is_row() => Some(a),
        (Reduce::LogSumExp, _) if !a.is_row() => Some(a + len.call(Unary::Ln)),
        (Reduce::Norm, _) if !a.is_row() => Some(a.call(Unary::Abs) * len.call(Unary::Sqrt)),
        (Reduce::Sum, Op::Neg(x)) => Some(-x.reduce(Reduce::Sum)),
        (Reduce::Norm, Op::Neg(x)) => Some(x.reduce(Reduce::Norm)),
        (Reduce::Sum, Op::Select(hot, x, zero)) if zero.is(0.0) => Some(x.pick(hot.picked()?)),
        _ => None,
    }
}

/// Picks before computing, so that one element's work is done rather than a row's.
fn fold_pick<'g>(row: Expr<'g>, index: Expr<'g>) -> Option<Expr<'g>> {
    let is_leaf = |x: Expr<'g>| matches!(x.op(), Op::Input(_) | Op::Detached(_) | Op::Along(..));
    if row.is_row() && is_leaf(row) {
        return None;
    }
    let inside = |x: Expr<'g>| if x.is_row() && !is_leaf(x) { x.op().operands() } else { vec![] };
    let mut picked = super::Map::default();
    for node in reach([row], inside) {
        let element = match node.op() {
            _ if !node.is_row() => node,
            _ if is_leaf(node) => row.graph.node(Op::Pick(node, index)),
            _ if node.picked() == Some(index) => row.graph.truth(true),
            Op::Position => index,
            op => row.graph.make(op.map(|operand| picked[&operand])),
        };
        picked.insert(node, element);
    }
    Some(picked[&row])
}

impl<'g> Expr<'g> {
    /// The number, if this is one other than NaN.
    fn ordinary(self) -> Option<f64> {
        self.literal().filter(|x| !x.is_nan())
    }

    /// Whether 0 times it can be NaN. Parameters are taken to be finite.
    pub(crate) fn can_be_infinite(self) -> bool {
        let facts = self.facts();
        !facts.finite && !facts.range.is_bounded()
    }

    pub(crate) fn scale(self, other: Self) -> Self {
        self.graph.make(Op::Mul(Zero::First, self, other))
    }

    pub(crate) fn either_scales(self, other: Self) -> Self {
        self.graph.make(Op::Mul(Zero::Either, self, other))
    }

    pub(crate) fn ratio(self, other: Self) -> Self {
        self.graph.make(Op::Ratio(self, other))
    }

    pub(crate) fn powi(self, n: i32) -> Self {
        self.graph.make(Op::Powi(self, n))
    }

    pub(crate) fn call(self, function: Unary) -> Self {
        self.graph.make(Op::Unary(function, self))
    }

    pub(crate) fn call2(self, function: Binary, other: impl Operand<'g>) -> Self {
        self.graph.make(Op::Binary(function, self, other.beside(self)))
    }

    pub(crate) fn compare(self, comparison: Comparison, other: impl Operand<'g>) -> Self {
        self.graph.make(Op::Compare(comparison, self, other.beside(self)))
    }

    pub(crate) fn equals(self, other: impl Operand<'g>) -> Self {
        self.compare(Comparison::Equal, other)
    }

    /// `self > other`, as an [`Op::Switch`].
    pub(crate) fn exceeds(self, other: impl Operand<'g>) -> Self {
        self.graph.make(Op::Switch(self, other.beside(self)))
    }

    pub(crate) fn is_nan(self) -> Self {
        self.graph.make(Op::IsNan(self))
    }

    pub(crate) fn select(self, a: impl Operand<'g>, b: impl Operand<'g>) -> Self {
        self.graph.make(Op::Select(self, a.beside(self), b.beside(self)))
    }

    pub(crate) fn reduce(self, kind: Reduce) -> Self {
        self.graph.make(Op::Reduce(kind, self))
    }

    pub(crate) fn along(self, kind: Along) -> Self {
        self.graph.make(Op::Along(kind, self))
    }

    pub(crate) fn pick(self, index: Self) -> Self {
        self.graph.make(Op::Pick(self, index))
    }

    /// The difference of two logarithms, which is 0 where both are of 0.
    pub(crate) fn gap_to(self, other: Self) -> Self {
        let lowest = f64::NEG_INFINITY;
        if self.range().low > lowest || other.range().low > lowest {
            return self - other;
        }
        let is_void = !(self.exceeds(lowest) | other.exceeds(lowest));
        is_void.called(crate::names::EXTREME).select(0.0, self - other)
    }

    /// Whether a condition holds for any element.
    pub(crate) fn anywhere(self) -> Self {
        if self.is_row() { self.select(1.0, 0.0).reduce(Reduce::Sum).exceeds(0.0) } else { self }
    }

    /// The condition that holds at this index of a row.
    pub(crate) fn one_hot(self) -> Self {
        self.graph.node(Op::Position).equals(self).called("picked")
    }

    /// The index, if this is its [`Self::one_hot`].
    pub(crate) fn picked(self) -> Option<Self> {
        match self.op() {
            Op::Compare(Comparison::Equal, at, index) if at.op() == Op::Position => Some(index),
            _ => None,
        }
    }
}

macro_rules! arithmetic {
    ($($operator:ident $method:ident $($zero:expr)?,)*) => {$(
        impl<'g> $operator for Expr<'g> {
            type Output = Self;
            fn $method(self, other: Self) -> Self {
                self.graph.make(Op::$operator($($zero,)? self, other))
            }
        }

        impl<'g> $operator<f64> for Expr<'g> {
            type Output = Self;
            fn $method(self, other: f64) -> Self {
                self.$method(self.number(other))
            }
        }

        impl<'g> $operator<Expr<'g>> for f64 {
            type Output = Expr<'g>;
            fn $method(self, other: Expr<'g>) -> Expr<'g> {
                other.number(self).$method(other)
            }
        }
    )*};
}

arithmetic!(Add add, Sub sub, Mul mul Zero::Neither, Div div,);

impl Neg for Expr<'_> {
    type Output = Self;
    fn neg(self) -> Self {
        self.graph.make(Op::Neg(self))
    }
}

impl Not for Expr<'_> {
    type Output = Self;
    fn not(self) -> Self {
        self.graph.make(Op::Not(self))
    }
}

impl BitAnd for Expr<'_> {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        self.graph.make(Op::And(self, other))
    }
}

impl BitOr for Expr<'_> {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        self.graph.make(Op::Or(self, other))
    }
}
