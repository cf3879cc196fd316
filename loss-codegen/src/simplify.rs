//! The arithmetic that derivatives are built with. It gathers coefficients, joins like terms and
//! pieces, and lets a factor that has vanished cancel an infinite one.
//!
//! It may drop an undefined operand: where the value is NaN, the derivatives are not used.

use crate::algebra::{Product, constant};
use crate::graph::{Along, Binary, Expr, Level, Op, Operand, Reduce, Unary};
use crate::names::is_extreme;

/// How deep the pieces of a derivative are searched and rebuilt.
const DEPTH: usize = 4;

impl<'g> Expr<'g> {
    pub(crate) fn times(self, other: impl Operand<'g>) -> Self {
        product(self, other.beside(self), DEPTH)
    }

    pub(crate) fn over(self, divisor: Self) -> Self {
        match self.op() {
            _ if self.is(0.0) => self,
            _ if self == divisor => self.number(1.0),
            _ if divisor.level() < self.level() || divisor.is_uniform() => {
                self.times(1.0 / divisor)
            }
            Op::Select(c, a, b) if b.is(0.0) => c.select(a.over(divisor), b),
            Op::Select(c, a, b) if a.is(0.0) => c.select(a, b.over(divisor)),
            _ => {
                let level = self.level().max(divisor.level());
                let ((k, a), (m, b)) = (coefficient(self, level), coefficient(divisor, level));
                let quotient = match a {
                    _ if a == b => self.number(1.0),
                    _ if vanishes(a, DEPTH) => a.ratio(b),
                    _ => a / b,
                };
                if m.is(1.0) { k.times(quotient) } else { k.over(m).times(quotient) }
            }
        }
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        sum(self, other, DEPTH)
    }

    pub(crate) fn minus(self, other: Self) -> Self {
        sum(self, other.times(-1.0), DEPTH)
    }

    /// `if self { a } else { b }`
    pub(crate) fn pieces(self, a: Self, b: Self) -> Self {
        match common_row(a, b) {
            Some(([j, k], row)) if !self.is_row() => self.select(j, k).times(row),
            _ => self.select(a, b),
        }
    }

    /// A row as a number times a row.
    pub(crate) fn factored(self) -> (Self, Self) {
        coefficient(self, Level::Element)
    }

    /// The sum along the row.
    pub(crate) fn total(self) -> Self {
        let (k, row) = self.factored();
        k.times(row.reduce(Reduce::Sum))
    }
}

/// Splits off the factor that is computed less often than `level`.
fn coefficient(x: Expr<'_>, level: Level) -> (Expr<'_>, Expr<'_>) {
    let one = x.number(1.0);
    match x.op() {
        _ if x.level() < level => (x, one),
        Op::Neg(a) => {
            let (k, rest) = coefficient(a, level);
            (-k, rest)
        }
        Op::Mul(_, k, rest) if k.level() < level => (k, rest),
        Op::Mul(_, rest, k) if k.level() < level => (k, rest),
        Op::Div(rest, k) if k.is_uniform() => (one / k, rest),
        _ => (one, x),
    }
}

fn product<'g>(a: Expr<'g>, b: Expr<'g>, depth: usize) -> Expr<'g> {
    if a.is(0.0) || b.is(0.0) {
        return a.number(0.0);
    }
    if a.is(1.0) || b.is(1.0) {
        return a * b;
    }
    let level = a.level().max(b.level());
    if level == Level::Call {
        return Product::of(a).times(&Product::of(b)).build(a);
    }
    let ((j, a), (k, b)) = (coefficient(a, level), coefficient(b, level));
    let (k, rest) = (product(j, k, depth), varying_product(a, b, depth));
    match rest.op() {
        _ if rest.level() < level => product(k, rest, depth),
        // The coefficient costs nothing in pieces that are coefficients themselves.
        Op::Select(c, a, b)
            if depth > 0 && !k.is(1.0) && (is_stepped(rest, level, DEPTH) || is_extreme(c)) =>
        {
            c.select(product(k, a, depth - 1), product(k, b, depth - 1))
        }
        Op::Div(one, divisor) if one.is(1.0) && !k.is(-1.0) => k.ratio(divisor),
        _ => match k.literal() {
            Some(k) if k < 0.0 => -(-k * rest),
            _ => cancelling(k, rest),
        },
    }
}

fn varying_product<'g>(a: Expr<'g>, b: Expr<'g>, depth: usize) -> Expr<'g> {
    if a.is(1.0) || b.is(1.0) || depth == 0 {
        return cancelling(a, b);
    }
    let times = |a, b| product(a, b, depth - 1);
    let either_order = |a: Expr<'g>, b: Expr<'g>| match (a.op(), b.op()) {
        (Op::Select(c, w, x), Op::Select(d, y, z)) if c == d => {
            Some(c.select(times(w, y), times(x, z)))
        }
        (Op::Select(c, x, y), _) if x.is(0.0) || y.is(0.0) => {
            Some(c.select(times(x, b), times(y, b)))
        }
        // A sign meets itself again in the second derivative.
        (Op::Select(c, ..), Op::Mul(_, x, y)) if is_stepped(a, a.level(), 1) => {
            let same = |x: Expr<'g>| matches!(x.op(), Op::Select(d, ..) if d == c);
            let (sign, rest) = if same(x) { (x, y) } else { (y, x) };
            same(sign).then(|| times(times(a, sign), rest))
        }
        (Op::Div(one, divisor), _) if one.is(1.0) => Some(b.over(divisor)),
        _ => None,
    };
    either_order(a, b).or_else(|| either_order(b, a)).unwrap_or_else(|| cancelling(a, b))
}

/// Whether every piece is computed less often than `level`.
fn is_stepped(x: Expr<'_>, level: Level, depth: usize) -> bool {
    match x.op() {
        _ if x.level() < level => true,
        Op::Select(_, a, b) if depth > 0 => [a, b].iter().all(|&x| is_stepped(x, level, depth - 1)),
        _ => false,
    }
}

/// A product in which a factor that has vanished cancels the other.
fn cancelling<'g>(a: Expr<'g>, b: Expr<'g>) -> Expr<'g> {
    let cancels = |a: Expr<'g>, b: Expr<'g>| vanishes(a, DEPTH) && b.can_be_infinite();
    if let Some((zero, large)) =
        [(a, b), (b, a)].into_iter().find(|pair| pair.0.cancels_overflow_of(pair.1))
    {
        // A product with another exponential can overflow where this one underflows.
        let overflows_too = matches!(zero.op(), Op::Mul(_, _, other) if other != large);
        return if overflows_too { zero.either_scales(large) } else { zero.scale(large) };
    }
    match (cancels(a, b), cancels(b, a)) {
        _ if a == b => a * b,
        // Data are far likelier to be 0 than infinite.
        (true, true) if a.varies() == b.varies() => a.either_scales(b),
        (true, cancels_too) if !cancels_too || !a.varies() => a.scale(b),
        (_, true) => b.scale(a),
        _ => a * b,
    }
}

/// Whether it can be 0 over a whole region, by the data's choice or by saturation. A factor that
/// only crosses 0 says nothing about the limit of 0·∞.
fn vanishes(x: Expr<'_>, depth: usize) -> bool {
    use Unary::*;
    let inner = |x| depth > 0 && vanishes(x, depth - 1);
    !x.range().nonzero
        && match x.op() {
            _ if x.facts().plain => true,
            Op::Unary(
                Exp | Sigmoid | Bell | Softplus | NormalPdf | NormalCdf | Erfc | Hazard
                | ExtremeHazard,
                _,
            ) => true,
            Op::Along(kind, _) => kind != Along::LogSoftmax,
            Op::Binary(Binary::Share, ..) => true,
            Op::Reduce(Reduce::Sum, a) => inner(a),
            Op::Neg(a) | Op::Div(a, _) | Op::Ratio(a, _) | Op::Powi(a, 1..) | Op::Pick(a, _) => {
                inner(a)
            }
            Op::Mul(_, a, b) | Op::Select(_, a, b) => inner(a) || inner(b),
            Op::Add(a, b) | Op::Sub(a, b) => inner(a) && inner(b),
            _ => false,
        }
}

fn sum<'g>(a: Expr<'g>, b: Expr<'g>, depth: usize) -> Expr<'g> {
    if a.is(0.0) || b.is(0.0) {
        return a + b;
    }
    if let (Op::Select(c, w, x), Op::Select(d, y, z), 1..) = (a.op(), b.op(), depth)
        && c == d
    {
        return c.select(sum(w, y, depth - 1), sum(x, z, depth - 1));
    }
    if let Some(([j, k], row)) = common_row(a, b) {
        return sum(j, k, depth).times(row);
    }
    let ((j, x), (k, y)) = (weight(a), weight(b));
    if x == y && !x.is(1.0) {
        if let Some(total) = constant(j + k) {
            return x.times(total);
        } else if j.is_uniform() && k.is_uniform() {
            return x.times(j + k);
        }
    }
    crate::stabilise::complements(a + b)
}

/// Two multiples of one row. Their coefficients can be joined once a sample, not once an element.
fn common_row<'g>(a: Expr<'g>, b: Expr<'g>) -> Option<([Expr<'g>; 2], Expr<'g>)> {
    let ((j, x), (k, y)) = (a.factored(), b.factored());
    (x == y && x.is_row()).then_some(([j, k], x))
}

/// Splits off the factor that does not depend on a prediction.
fn weight(x: Expr<'_>) -> (Expr<'_>, Expr<'_>) {
    match x.op() {
        Op::Neg(a) => {
            let (k, rest) = weight(a);
            (-k, rest)
        }
        Op::Mul(_, k, rest) if !k.varies() => (k, rest),
        Op::Mul(_, rest, k) if !k.varies() => (k, rest),
        _ => (x.number(1.0), x),
    }
}
