//! Logarithms of things that overflow, underflow or round to 1.

use super::sum::{self, Mixture};
use crate::algebra::{Product, addends, difference, map_addends};
use crate::graph::{Along, Binary, Expr, Op, Reduce, Unary};
use crate::names::EXTREME;
use std::f64::consts::{LN_2, SQRT_2};

/// How many nested logarithms one rewrite may take.
const DEPTH: usize = 5;
/// Above this, 1 is lost beside a number in either float type.
const HUGE: f64 = 1e30;
/// Up to this, the powers of a sum that the derivatives of its logarithm hold fit in an `f32`.
const LARGE_SUM: f64 = 1e9;

/// A better form of `ln(x)`, if there is one.
pub(super) fn of(x: Expr<'_>) -> Option<Expr<'_>> {
    exponent(x, DEPTH).or_else(|| ordinary(x, DEPTH))
}

/// A better form of `ln(1 + x)`.
pub(super) fn of_one_plus(x: Expr<'_>) -> Option<Expr<'_>> {
    match sum::complement(-x) {
        Some(whole) => exponent(whole, DEPTH),
        None => exponent(1.0 + x, DEPTH),
    }
    .or_else(|| Some(one_plus(x)))
}

/// `ln(x)` for an `x` that grows or decays exponentially, without computing `x`.
pub(super) fn of_exponential(x: Expr<'_>) -> Option<Expr<'_>> {
    exponent(x, DEPTH)
}

/// The best form of `ln(x)`.
pub(super) fn best(x: Expr<'_>) -> Expr<'_> {
    ln(x, DEPTH)
}

fn ln(x: Expr<'_>, depth: usize) -> Expr<'_> {
    exponent(x, depth).or_else(|| ordinary(x, depth)).unwrap_or_else(|| x.call(Unary::Ln))
}

fn exponent(x: Expr<'_>, depth: usize) -> Option<Expr<'_>> {
    use Unary::*;
    let depth = depth.checked_sub(1)?;
    let log = match x.op() {
        Op::Unary(Exp, a) => a,
        Op::Unary(Sigmoid, a) => -(-a).call(Softplus),
        Op::Unary(Cosh, a) => a.call(LnCosh),
        Op::Unary(Sinh, a) => a + (-2.0 * a).call(Ln1mExp) - LN_2,
        Op::Unary(Softplus, a) => {
            // There, this is within 10⁻¹⁸ of the logarithm.
            let is_far = a.number(-20.0).exceeds(a).called(EXTREME);
            is_far.select(a - 0.5 * a.call(Exp), x.call(Ln))
        }
        Op::Unary(ExpM1, a) => a + one_minus_exp(-a, depth),
        Op::Unary(NormalCdf, a) => a.call(LnNormalCdf),
        Op::Unary(Erfc, a) => {
            a.exceeds(0.5).select(of_product(x, depth)?, (-a.call(Erf)).call(Ln1p))
        }
        Op::Unary(Sqrt, a) => 0.5 * exponent(a, depth)?,
        Op::Binary(Binary::Powf, a, n) if a.range().is_nonnegative() => n.scale(ln(a, depth)),
        Op::Along(Along::Softmax, logits) => logits.along(Along::LogSoftmax),
        Op::Along(Along::Complement, logits) => {
            // At most one probability is large, and its complement is the share of all the others.
            let p = logits.along(Along::Softmax);
            let is_large = p.exceeds(0.75);
            let others = is_large.select(f64::NEG_INFINITY, logits).reduce(Reduce::LogSumExp);
            is_large.select(others - logits.reduce(Reduce::LogSumExp), (-p).call(Ln1p))
        }
        Op::Pick(row, index) => exponent(row, depth)?.pick(index),
        Op::Reduce(Reduce::Sum, row) if has_smooth_logarithm(row) => {
            sum_of_exponentials(exponent(row, depth)?)
        }
        Op::Select(condition, a, b) => {
            let (first, second) = (exponent(a, depth), exponent(b, depth));
            first.or(second)?;
            let otherwise = |x| ordinary(x, depth).unwrap_or_else(|| Expr::call(x, Ln));
            let first = first.unwrap_or_else(|| otherwise(a));
            condition.select(first, second.unwrap_or_else(|| otherwise(b)))
        }
        Op::Add(a, b) => match Mixture::of(x) {
            Some(mixture) => mixture.by_label(|p| exponent(p, depth), x.call(Ln))?,
            None => of_sum(a, b, depth)?,
        },
        Op::Sub(a, b) => of_difference(a, b, depth)?,
        Op::Neg(_) | Op::Mul(..) | Op::Div(..) | Op::Powi(..) => of_product(x, depth)?,
        _ => return None,
    };
    Some(log)
}

/// Takes the exponential factors out of a product. They are positive, so the rest keeps its sign.
fn of_product(x: Expr<'_>, depth: usize) -> Option<Expr<'_>> {
    let product = Product::of(x);
    let mut rest = Product::number(product.number);
    let mut logs = Vec::new();
    for &(factor, n) in &product.factors {
        let log = match factor.op() {
            Op::Unary(Unary::Erfc, a) if factor == x || product.number != 1.0 => {
                rest.number *= libm::pow(2.0, n.into());
                Some((-SQRT_2 * a).call(Unary::LnNormalCdf))
            }
            Op::Unary(Unary::ExpM1, a) if rest.number < 0.0 && n == 1 => {
                let alone = product.factors.len() == 1;
                (alone || factor.range().is_nonpositive()).then(|| {
                    rest.number = -rest.number;
                    one_minus_exp(a, depth)
                })
            }
            _ if factor == x => None,
            _ if factor.range().is_nonnegative() => exponent(factor, depth),
            // Under a positive number, the factor is negative exactly where the product is.
            _ if n == 1 && is_positive(&product.with(factor, -1)) => exponent(factor, depth),
            _ => None,
        };
        match log {
            Some(log) => logs.push(f64::from(n) * log),
            None => rest.push(factor, n),
        }
    }
    let first = logs.into_iter().reduce(|a, b| sum::stabilise(a + b))?;
    Some(ln(rest.build(x), depth) + first)
}

fn is_positive(product: &Product<'_>) -> bool {
    product.number > 0.0 && product.factors.iter().all(|entry| entry.0.range().is_nonnegative())
}

fn of_sum<'g>(a: Expr<'g>, b: Expr<'g>, depth: usize) -> Option<Expr<'g>> {
    if !(has_smooth_logarithm(a) && has_smooth_logarithm(b)) {
        return None;
    }
    let (first, second) = (exponent(a, depth), exponent(b, depth));
    let overflows = |x: Expr<'g>, log: Option<_>| log.is_some() && !x.range().is_bounded();
    // Beside a term that cannot underflow, a bounded one needs no care, unless that term is 1.
    let vanishes = |x: Expr<'g>, log: Option<_>| log.is_some() || !x.range().nonzero;
    let needed =
        vanishes(a, first) && vanishes(b, second) || overflows(a, first) || overflows(b, second);
    match (first, second) {
        (Some(log), _) if b.is(1.0) && grows(a) => Some(log.call(Unary::Softplus)),
        (_, Some(log)) if a.is(1.0) && grows(b) => Some(log.call(Unary::Softplus)),
        _ if needed && (grows(a) || grows(b)) => {
            let even = ln(a, depth).call2(Binary::LnAddExp, ln(b, depth));
            Some(outweighed(a, b, outweighed(b, a, even, depth), depth))
        }
        // An inner sum may be exactly 0, by its weights or a mask, and its logarithm then has no
        // derivatives. So logarithms are taken only on the way to an overflow.
        _ if overflows(a, first) && holds_growing_sum(a, depth)
            || overflows(b, second) && holds_growing_sum(b, depth) =>
        {
            let whole = a + b;
            let plain = ordinary(whole, depth).unwrap_or_else(|| whole.call(Unary::Ln));
            let far = ln(a, depth).call2(Binary::LnAddExp, ln(b, depth));
            Some(whole.exceeds(LARGE_SUM).called(EXTREME).select(far, plain))
        }
        _ => None,
    }
}

/// `ln(term + other)`, which is `otherwise` unless `other` is the larger and `term` has a predicted
/// weight of its own. The second derivatives of that weight's logarithm would then cancel.
fn outweighed<'g>(term: Expr<'g>, other: Expr<'g>, otherwise: Expr<'g>, depth: usize) -> Expr<'g> {
    /// The exponential of this fits in an `f32`.
    const LARGEST_GAP: f64 = 80.0;
    let is_weight = |x: Expr<'g>| {
        x.facts().predictions & !other.facts().predictions != 0 && exponent(x, depth).is_none()
    };
    let (rest, weight) = Product::of(term).split(|x| !is_weight(x));
    if !weight.varies() || !is_positive(&weight) {
        return otherwise;
    }
    let (larger, rest) = (ln(other, depth), ln(rest.build(term), depth));
    let share = weight.build(term).scale((rest - larger).call(Unary::Exp));
    let is_smaller = larger.exceeds(ln(term, depth)) & larger.exceeds(rest - LARGEST_GAP);
    is_smaller.select(larger + share.call(Unary::Ln1p), otherwise)
}

/// Whether a factor is a sum, along a row or written out, in which a term [`grows`].
fn holds_growing_sum(x: Expr<'_>, depth: usize) -> bool {
    let inner = |x| grows(x) || depth > 0 && holds_growing_sum(x, depth - 1);
    Product::of(x).factors.iter().any(|entry| match entry.0.op() {
        Op::Reduce(Reduce::Sum, row) => inner(row),
        Op::Add(a, b) | Op::Select(_, a, b) => inner(a) || inner(b),
        _ => false,
    })
}

/// Whether it is positive, or 0 by the data's choice alone. Where a prediction can take a term to
/// 0, the term has derivatives that its logarithm cannot give back.
pub(super) fn has_smooth_logarithm(x: Expr<'_>) -> bool {
    fn within<'g>(x: Expr<'g>, depth: usize) -> bool {
        use Unary::*;
        let inner = |x| depth > 0 && within(x, depth - 1);
        let is_positive = |&(factor, _): &(Expr<'g>, i32)| match factor.op() {
            _ if !factor.varies() || factor.range().nonzero => true,
            Op::Unary(Exp | Sigmoid | Softplus | NormalCdf | Erfc, _) | Op::Along(..) => true,
            Op::Unary(ExpM1, a) => within(-a, 0) || inner(a),
            Op::Pick(a, _) | Op::Reduce(Reduce::Sum, a) | Op::Binary(Binary::Powf, a, _) => {
                inner(a)
            }
            Op::Add(a, b) => inner(a) && inner(b),
            Op::Select(_, a, b) => inner(a) && inner(b),
            _ => false,
        };
        x.range().is_nonnegative() && Product::of(x).factors.iter().all(is_positive)
    }
    within(x, DEPTH)
}

/// Whether a factor leaves the range of floats at arguments of ordinary size.
pub(super) fn grows(x: Expr<'_>) -> bool {
    use Unary::*;
    Product::of(x).factors.iter().any(|entry| {
        matches!(
            entry.0.op(),
            Op::Unary(Exp | Sigmoid | NormalCdf | Erfc | Cosh, _) | Op::Along(Along::Softmax, _)
        ) || matches!(entry.0.op(), Op::Binary(Binary::LnAddExp | Binary::Powf, _, n) if n.varies())
    })
}

fn of_difference<'g>(a: Expr<'g>, b: Expr<'g>, depth: usize) -> Option<Expr<'g>> {
    use Unary::*;
    let between = |high: Expr<'g>, low: Expr<'g>, gap: Expr<'g>| {
        // Where the lower term is 0, the gap may be ∞ - ∞, and its derivatives infinite.
        let rest = low.exceeds(f64::NEG_INFINITY) | low.is_nan();
        high + rest.select(one_minus_exp(gap, depth), 0.0)
    };
    let (a, b) = (as_normal_cdf(a), as_normal_cdf(b));
    match (a.op(), b.op()) {
        // σ(h) - σ(l) is σ(h) σ(-l) (1 - exp(l - h)).
        (Op::Unary(Sigmoid, high), Op::Unary(Sigmoid, low)) => {
            Some(difference(low, high).call(Ln1mExp) - (-high).call(Softplus) - low.call(Softplus))
        }
        // Both are reflected into the lower tail, where neither rounds to 1.
        (Op::Unary(NormalCdf, high), Op::Unary(NormalCdf, low)) => {
            let upper_tail = low.exceeds(0.0);
            let near = upper_tail.select(-low, high);
            let [first, second] =
                [near, upper_tail.select(-high, low)].map(|x| x.call(LnNormalCdf));
            // Where rounding leaves no gap, the slope over the width gives it.
            let is_closed = (!first.exceeds(second)).called(EXTREME);
            let slope = near.call(Hazard).scale(difference(low, high));
            Some(between(first, second, is_closed.select(slope, second - first)))
        }
        (Op::Unary(ExpM1, high), Op::Unary(ExpM1, low)) => {
            Some(between(high, low, difference(low, high)))
        }
        (Op::Neg(a), Op::Neg(b)) => of_difference(b, a, depth),
        _ if has_smooth_logarithm(a) && has_smooth_logarithm(b) && grows(a) && grows(b) => {
            let (high, low) = (exponent(a, depth)?, exponent(b, depth)?);
            Some(between(high, low, difference(low, high)))
        }
        _ => None,
    }
}

/// Sees the normal distribution function in `erfc(x) / 2`.
fn as_normal_cdf(x: Expr<'_>) -> Expr<'_> {
    let product = Product::of(x);
    match product.factors[..] {
        [(factor, 1)] if product.number == 0.5 => {
            factor.argument_of(Unary::Erfc).map_or(x, |a| (-SQRT_2 * a).call(Unary::NormalCdf))
        }
        _ => x,
    }
}

/// `ln(1 - eᵃ)`, also where `a` is itself an exponential that underflows.
fn one_minus_exp(a: Expr<'_>, depth: usize) -> Expr<'_> {
    let size = match a.op() {
        Op::Sub(low, high) => high - low,
        _ => -a,
    };
    let of_exponentials = addends(size, 1, |_| true).iter().all(|term| {
        Product::of(term.1).factors.iter().any(|entry| entry.0.argument_of(Unary::Exp).is_some())
    });
    match exponent(size, depth).filter(|_| of_exponentials) {
        Some(log) => log.call(Unary::LnExtremeCdf),
        None => a.call(Unary::Ln1mExp),
    }
}

/// Logarithms of sums with 1, and of products that overflow only at extreme arguments.
fn ordinary(x: Expr<'_>, depth: usize) -> Option<Expr<'_>> {
    let depth = depth.checked_sub(1)?;
    let nonnegative = |x: Expr<'_>| x.range().is_nonnegative() && x.literal().is_none();
    match x.op() {
        Op::Add(..) | Op::Sub(..) => match Mixture::of(x) {
            Some(mixture) => mixture.by_label(|p| ordinary(p, depth), x.call(Unary::Ln)),
            None => without_one(x).map(one_plus),
        },
        Op::Select(condition, a, b) => {
            ordinary(a, depth).or(ordinary(b, depth))?;
            Some(condition.select(ln(a, depth), ln(b, depth)))
        }
        Op::Unary(Unary::Sqrt, a) => Some(0.5 * ln(a, depth)),
        Op::Binary(Binary::Hypot, a, b) if a.is(1.0) || b.is(1.0) => {
            Some(0.5 * one_plus((a * b).powi(2)))
        }
        Op::Powi(a, n) if n != 0 => Some(f64::from(n) * ln_of_base(a, n, depth)),
        Op::Mul(_, a, b) if a == b => Some(2.0 * ln_of_base(a, 2, depth)),
        Op::Binary(Binary::Share, a, b) if a.range().nonzero => Some(-(b / a).call(Unary::Ln1p)),
        Op::Div(one, b) if one.is(1.0) => Some(-ln(b, depth)),
        Op::Div(a, b) => share(a, b)
            .or_else(|| share(b, a).map(|log| -log))
            .or_else(|| (nonnegative(a) && nonnegative(b)).then(|| a.call2(Binary::LnDiv, b))),
        Op::Mul(_, a, b) if nonnegative(a) && nonnegative(b) => Some(a.call2(Binary::LnMul, b)),
        _ => None,
    }
}

fn ln_of_base(base: Expr<'_>, exponent: i32, depth: usize) -> Expr<'_> {
    if exponent % 2 == 0 && !base.range().is_nonnegative() {
        (-base.call(Unary::Fold)).call(Unary::Ln)
    } else {
        ln(base, depth)
    }
}

/// `ln(a / (a + b))` is `-ln_1p(b / a)`.
fn share<'g>(a: Expr<'g>, whole: Expr<'g>) -> Option<Expr<'g>> {
    let Op::Add(x, y) = whole.op() else { return None };
    let b = if x == a { y } else { (y == a).then_some(x)? };
    (a.range().is_positive() && b.range().is_nonnegative()).then(|| -(b / a).call(Unary::Ln1p))
}

/// The rest of a sum in which one term is 1.
fn without_one(sum: Expr<'_>) -> Option<Expr<'_>> {
    let mut found = false;
    let rest = map_addends(
        sum,
        usize::MAX,
        |_| true,
        |sign, term| {
            let is_first = !found && term.is(sign);
            found |= is_first;
            if is_first { term.number(0.0) } else { term }
        },
    );
    // `1 - p + eps` is near 0 as often as near 1, and there it is exact as written.
    let exact_near_zero =
        addends(sum, usize::MAX, |_| true).len() > 2 && !rest.range().is_nonnegative();
    (found && !exact_near_zero).then_some(rest)
}

/// `ln_1p(x)`, with a second form for a square that overflows.
fn one_plus(x: Expr<'_>) -> Expr<'_> {
    let plain = x.call(Unary::Ln1p);
    let product = Product::of(x);
    let is_signless =
        |&(factor, n): &(Expr<'_>, i32)| n % 2 == 0 || factor.range().is_nonnegative();
    let has_square = product.factors.iter().any(|&(factor, n)| n >= 2 && !factor.is_uniform());
    if !has_square
        || x.range().high < HUGE
        || product.number < 0.0
        || !product.factors.iter().all(is_signless)
    {
        return plain;
    }
    let logs = product.factors.iter().map(|&(factor, n)| f64::from(n) * ln_of_base(factor, n, 1));
    x.exceeds(HUGE)
        .called(EXTREME)
        .select(logs.fold(x.number(libm::log(product.number)), |a, b| a + b), plain)
}

/// `logsumexp(row)`.
pub(super) fn sum_of_exponentials(row: Expr<'_>) -> Expr<'_> {
    let (row, shift) = without_shift(row);
    row.reduce(Reduce::LogSumExp) + shift
}

/// Takes off the row's largest element where the user subtracted it by hand. The kernel does that
/// itself, and its derivatives would only cancel.
pub(super) fn without_shift(row: Expr<'_>) -> (Expr<'_>, Expr<'_>) {
    match row.op() {
        Op::Sub(x, top)
            if matches!(top.op(), Op::Reduce(Reduce::Max, _)) && !top.facts().undefined =>
        {
            (x, -top)
        }
        _ => (row, row.number(0.0)),
    }
}
