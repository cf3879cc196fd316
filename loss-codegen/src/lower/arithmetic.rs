//! Quotients, products, signs and comparisons, in their cheapest forms.

use super::ORDINARY;
use crate::graph::{Expr, Level, Op, Unary, Zero};
use loss_formula::Comparison;

/// `x / 3` is expected to round as a division does.
pub(super) fn is_integral(divisor: Expr<'_>) -> bool {
    divisor.literal().is_some_and(|x| x.fract() == 0.0 && libm::frexp(x).0.abs() != 0.5)
}

/// Two factors whose product is `a / b`. Where a sample's `b` is too small or too large for its
/// reciprocal to be normal, both are first scaled by a power of two.
pub(super) fn with_reciprocal<'g>(a: Expr<'g>, b: Expr<'g>) -> (Expr<'g>, Expr<'g>) {
    const SHIFT: f64 = (1_u64 << 60) as f64;
    let size = b.range().magnitude();
    if b.is_uniform() || ORDINARY[0] <= size.low && size.high <= ORDINARY[1] {
        return (a, 1.0 / b);
    }
    let size = b.call(Unary::Abs);
    let small = b.number(ORDINARY[0]).exceeds(size).select(SHIFT, 1.0);
    let shift = size.exceeds(ORDINARY[1]).select(1.0 / SHIFT, small).called("shift");
    (a * shift, 1.0 / (b * shift))
}

pub(super) fn ratio<'g>(a: Expr<'g>, b: Expr<'g>) -> Expr<'g> {
    match a.ratio(b).op() {
        Op::Div(..) => a / b,
        _ => a.equals(0.0).select(0.0, a / b),
    }
}

pub(super) fn product<'g>(zero: Zero, a: Expr<'g>, b: Expr<'g>) -> Expr<'g> {
    match (zero, a.op(), b.op()) {
        // `sigmoid(x) * sigmoid(-x)`
        (Zero::Neither, Op::Select(c, w, x), Op::Select(d, y, z)) if (c, w, x) == (d, z, y) => {
            w * x
        }
        (Zero::Neither, ..) => signed(a, b).or_else(|| signed(b, a)).unwrap_or_else(|| a * b),
        (_, Op::Neg(a), _) => -product(zero, a, b),
        (Zero::First, ..) if a.is_uniform() && b.is_uniform() => a.equals(0.0).select(0.0, a * b),
        (Zero::First, ..) => a.graph.node(Op::Mul(zero, a, b)),
        (Zero::Either, ..) => (a.equals(0.0) | b.equals(0.0)).select(0.0, a * b),
    }
}

/// `sign * x` without a product, if that sign is 1 or -1 by a condition.
fn signed<'g>(sign: Expr<'g>, x: Expr<'g>) -> Option<Expr<'g>> {
    let Op::Select(condition, a, b) = sign.op() else { return None };
    let is_sign = a.literal()?.abs() == 1.0 && b == -a;
    (is_sign && sign.level() == x.level()).then(|| condition.select(a * x, b * x))
}

/// `-x` at no cost for each element, by changing signs inside its pieces.
pub(super) fn negated(x: Expr<'_>, level: Level, depth: usize) -> Option<Expr<'_>> {
    let inner = |x| negated(x, level, depth.checked_sub(1)?);
    match x.op() {
        _ if x.level() < level => Some(-x),
        Op::Neg(a) => Some(a),
        Op::Sub(a, b) if a.level() < level => Some(b - a),
        Op::Select(condition, a, b) => Some(condition.select(inner(a)?, inner(b)?)),
        _ => None,
    }
}

/// As [`negated`], but 0 may keep its sign.
pub(super) fn negated_result(x: Expr<'_>, depth: usize) -> Option<Expr<'_>> {
    let inner = |x| negated_result(x, depth.checked_sub(1)?);
    match x.op() {
        _ if !x.is_row() => Some(-x),
        Op::Sub(a, b) => Some(b - a),
        Op::Mul(zero, k, a) if !k.is_row() => Some(x.graph.node(Op::Mul(zero, -k, a))),
        Op::Select(condition, a, b) => Some(condition.select(inner(a)?, inner(b)?)),
        _ => None,
    }
}

/// Multiplies out the powers for which that stays within 4 ulp.
pub(super) fn whole_power(x: Expr<'_>, n: i32) -> Expr<'_> {
    match n {
        2 => x * x,
        3 => x * x * x,
        4 => (x * x) * (x * x),
        -3..=-1 => whole_power(1.0 / x, -n),
        _ => x.powi(n),
    }
}

pub(super) fn signum<'g>(positive: Expr<'g>, a: Expr<'g>, b: Expr<'g>) -> Option<Expr<'g>> {
    let Op::Compare(Comparison::Greater, x, zero) = positive.op() else { return None };
    let is_signum =
        zero.is(0.0) && a.is(1.0) && b == x.compare(Comparison::Less, 0.0).select(-1.0, 0.0);
    is_signum.then(|| x.call(Unary::Signum))
}

/// `x == -c || x == c` in one comparison.
pub(super) fn either_sign<'g>(a: Expr<'g>, b: Expr<'g>) -> Option<Expr<'g>> {
    let (Op::Compare(Comparison::Equal, x, c), Op::Compare(Comparison::Equal, y, d)) =
        (a.op(), b.op())
    else {
        return None;
    };
    let size = c.literal().filter(|&c| x == y && d.is(-c))?.abs();
    // The range of `x` may rest on this very test, so `abs` must not be folded away.
    Some(x.graph.node(Op::Unary(Unary::Abs, x)).equals(size))
}
