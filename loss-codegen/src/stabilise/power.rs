//! Exponentials, roots and powers.

use super::logarithm;
use super::sum::Mixture;
use crate::algebra::Product;
use crate::graph::{Along, Binary, Expr, Op, Reduce, Unary};

/// A better form of `exp(x)`: the probability that `x` is the logarithm of.
pub(super) fn exponential(x: Expr<'_>) -> Option<Expr<'_>> {
    match x.op() {
        Op::Unary(Unary::Ln, a) if a.range().is_nonnegative() => Some(a),
        Op::Unary(Unary::LnNormalCdf, a) => Some(a.call(Unary::NormalCdf)),
        Op::Neg(a) => Some((-a.argument_of(Unary::Softplus)?).call(Unary::Sigmoid)),
        Op::Along(Along::LogSoftmax, logits) => Some(logits.along(Along::Softmax)),
        Op::Pick(row, index) => Some(exponential(row)?.pick(index)),
        _ => None,
    }
}

/// A better form of `sqrt(x)`: one that squares nothing.
pub(super) fn square_root(x: Expr<'_>) -> Option<Expr<'_>> {
    match x.op() {
        Op::Unary(Unary::Exp, a) => Some((0.5 * a).call(Unary::Exp)),
        Op::Add(a, b) => {
            let (first, second) = (root(a), root(b));
            first.or(second)?;
            let fixed = |x: Expr<'_>| !x.varies() && x.range().is_nonnegative();
            let first = first.or_else(|| fixed(a).then(|| a.call(Unary::Sqrt)))?;
            let second = second.or_else(|| fixed(b).then(|| b.call(Unary::Sqrt)))?;
            Some(first.call2(Binary::Hypot, second))
        }
        Op::Reduce(Reduce::Sum, row) => Some(root(row)?.reduce(Reduce::Norm)),
        Op::Div(sum, len) if len.op() == Op::Len => Some(square_root(sum)? / len.call(Unary::Sqrt)),
        _ => match root(x) {
            Some(root) => Some(root.call(Unary::Abs)),
            None => through_logarithm(x, x.number(0.5)),
        },
    }
}

/// Something whose square is `x`, if `x` holds a square.
fn root(x: Expr<'_>) -> Option<Expr<'_>> {
    match x.op() {
        Op::Powi(a, 2) => return Some(a),
        Op::Mul(_, a, b) if a == b => return Some(a),
        _ => {}
    }
    let product = Product::of(x);
    let (mut even, mut odd) = (Product::number(1.0), Product::number(product.number));
    for &(factor, n) in &product.factors {
        match n % 2 {
            0 => even.push(factor, n / 2),
            _ if !factor.varies() && factor.range().is_nonnegative() => odd.push(factor, n),
            _ => return None,
        }
    }
    let holds_square = !even.factors.is_empty() && product.number > 0.0;
    holds_square.then(|| odd.build(x).call(Unary::Sqrt).absorbing(even.build(x)))
}

/// A better form of `powf(x, n)`.
pub(super) fn general<'g>(x: Expr<'g>, n: Expr<'g>) -> Option<Expr<'g>> {
    let plain = x.call2(Binary::Powf, n);
    match (plain.op(), x.op()) {
        (Op::Powi(..), _) => super::product::stabilise(plain),
        (Op::Binary(..), _) if n.is(0.5) => square_root(x).or(Some(x.call(Unary::Sqrt))),
        (Op::Binary(..), Op::Add(..)) if Mixture::of(x).is_some() => {
            Mixture::of(x)?.by_label(|p| through_logarithm(p, n), plain)
        }
        (Op::Binary(..), _) => through_logarithm(x, n),
        _ => None,
    }
}

/// A power of a vanishing probability, as the exponential of its logarithm. The power rule would
/// multiply an infinite slope by a slope that has underflowed.
fn through_logarithm<'g>(x: Expr<'g>, n: Expr<'g>) -> Option<Expr<'g>> {
    if !logarithm::has_smooth_logarithm(x) || matches!(x.op(), Op::Add(..) | Op::Binary(..)) {
        return None;
    }
    let power = n.either_scales(logarithm::of_exponential(x)?).call(Unary::Exp);
    // The commonest exponent needs no exponential.
    let may_be_two = n.is_uniform() && n.literal().is_none() && x.range().is_bounded();
    Some(if may_be_two {
        n.equals(2.0).called(crate::names::SQUARE).select(x * x, power)
    } else {
        power
    })
}
