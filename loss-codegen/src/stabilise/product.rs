//! Products and quotients of exponentials, and the zero-factor rule.

use super::logarithm;
use crate::algebra::Product;
use crate::graph::{Along, Binary, Expr, Op, Reduce, Unary, Zero};

/// Changes a product around one of its factors, and says whether it did.
type Rule = for<'g> fn(&mut Product<'g>, Expr<'g>, i32) -> Option<()>;

const RULES: [Rule; 9] = [
    sigmoid_by_hand,
    softmax_by_hand,
    share,
    exponential_times_sigmoid,
    tanh_by_hand,
    merge_exponentials,
    square_times_exponential,
    square_of_magnitude,
    square_of_root,
];

/// A better form of a product, quotient or whole power.
pub(super) fn stabilise(x: Expr<'_>) -> Option<Expr<'_>> {
    let mut product = Product::of(x);
    let mut changed = false;
    for rule in RULES {
        // A rule lowers an exponent or joins two factors, so a few rounds are all there can be.
        for _ in 0..4 {
            let factors = product.factors.clone();
            if factors.into_iter().find_map(|(x, n)| rule(&mut product, x, n)).is_none() {
                break;
            }
            changed = true;
        }
    }
    let stable = changed.then(|| product.build(x))?;
    (stable.facts().undefined == x.facts().undefined).then_some(stable)
}

/// `a / (a + b)` is `sigmoid(ln a - ln b)`, and `1 / (a + b)` is that over `a`.
fn sigmoid_by_hand<'g>(product: &mut Product<'g>, sum: Expr<'g>, n: i32) -> Option<()> {
    let (Op::Add(a, b), ..0) = (sum.op(), n) else { return None };
    let is_exponential = |x: Expr<'g>| {
        Product::of(x).factors.iter().any(|entry| entry.0.argument_of(Unary::Exp).is_some())
    };
    let is_fit = |x: Expr<'g>| x.range().is_nonnegative() && (is_exponential(x) || !x.varies());
    if !(is_fit(a) && is_fit(b) && (is_exponential(a) || is_exponential(b))) {
        return None;
    }
    let cancels = |x: Expr<'g>| {
        let factors = Product::of(x).factors;
        !factors.is_empty() && factors.iter().all(|&(x, n)| product.exponent(x) / n >= 1)
    };
    let orders = [(a, b), (b, a)];
    let (a, b) = (orders.into_iter().find(|pair| cancels(pair.0) && is_exponential(pair.0)))
        .or_else(|| orders.into_iter().find(|pair| cancels(pair.0)))
        .or_else(|| orders.into_iter().find(|pair| pair.0.range().is_positive()))?;
    let odds = logarithm::best(a) - logarithm::best(b);
    *product = product.over(&Product::of(a)).with(sum, 1).with(odds.call(Unary::Sigmoid), 1);
    Some(())
}

/// `exp(x) / sum(exp(x))` is `softmax(x)`, also at one index.
fn softmax_by_hand<'g>(product: &mut Product<'g>, sum: Expr<'g>, n: i32) -> Option<()> {
    let (Op::Reduce(Reduce::Sum, terms), ..0) = (sum.op(), n) else { return None };
    let softmax = logarithm::without_shift(terms.argument_of(Unary::Exp)?).0.along(Along::Softmax);
    let picks = sum.graph.indices().map(|index| (terms.pick(index), softmax.pick(index)));
    let (term, share) =
        [(terms, softmax)].into_iter().chain(picks).find(|pair| product.exponent(pair.0) > 0)?;
    *product = product.with(term, -1).with(sum, 1).with(share, 1);
    Some(())
}

/// `a / (a + b)` levels off at 1, where the quotient rule would cancel.
fn share<'g>(product: &mut Product<'g>, sum: Expr<'g>, n: i32) -> Option<()> {
    let (Op::Add(a, b), -1) = (sum.op(), n) else { return None };
    let cancels = |x: Expr<'g>| {
        x.varies()
            && Product::of(x).factors.iter().all(|&(x, n)| !x.varies() || product.exponent(x) == n)
    };
    let (a, b) = [(a, b), (b, a)].into_iter().find(|&(a, b)| cancels(a) && !b.varies())?;
    let quotient = product.over(&Product::of(a));
    let is_regular =
        quotient.factors.iter().all(|&(x, n)| n >= product.exponent(x).min(0) || x.range().nonzero);
    (is_regular && a.range().is_nonnegative() && b.range().is_positive())
        .then(|| *product = quotient.with(sum, 1).with(a.call2(Binary::Share, b), 1))
}

/// `exp(z) * sigmoid(-z)` is `sigmoid(z)`, and `exp_m1(z) * sigmoid(-z)` is `tanh(z / 2)`.
fn exponential_times_sigmoid<'g>(product: &mut Product<'g>, x: Expr<'g>, n: i32) -> Option<()> {
    let (Op::Unary(f @ (Unary::Exp | Unary::ExpM1), z), 1..) = (x.op(), n) else { return None };
    let sigmoid = (-z).call(Unary::Sigmoid);
    (product.exponent(sigmoid) > 0).then(|| {
        let joined =
            if f == Unary::Exp { z.call(Unary::Sigmoid) } else { (0.5 * z).call(Unary::Tanh) };
        *product = product.with(x, -1).with(sigmoid, -1).with(joined, 1);
    })
}

/// `sinh(z) / cosh(z)` is `tanh(z)`.
fn tanh_by_hand<'g>(product: &mut Product<'g>, x: Expr<'g>, n: i32) -> Option<()> {
    let z = x.argument_of(Unary::Sinh).filter(|_| n > 0)?;
    let cosh = z.call(Unary::Cosh);
    (product.exponent(cosh) < 0)
        .then(|| *product = product.with(x, -1).with(cosh, 1).with(z.call(Unary::Tanh), 1))
}

/// `a / exp(b)` is `a * exp(-b)`, and `exp(a) * exp(b)` is `exp(a + b)`.
fn merge_exponentials<'g>(product: &mut Product<'g>, x: Expr<'g>, _: i32) -> Option<()> {
    x.argument_of(Unary::Exp)?;
    let (exponentials, mut rest) = product.split(|x| x.argument_of(Unary::Exp).is_some());
    // A power is left beside other factors: `(r * exp(-s))²` overflows later than `r² exp(-2s)`.
    if matches!(exponentials.factors[..], [(_, n)] if n == 1 || n > 1 && !rest.factors.is_empty()) {
        return None;
    }
    let terms = exponentials.factors.iter();
    let terms = terms.filter_map(|&(x, n)| Some(f64::from(n) * x.argument_of(Unary::Exp)?));
    rest.push(terms.reduce(|a, b| a + b)?.call(Unary::Exp), 1);
    *product = rest.scaled(exponentials.number);
    Some(())
}

/// `x² * exp(z)` is `(x * exp(z / 2))²`, which overflows only where the result is large too.
fn square_times_exponential<'g>(product: &mut Product<'g>, x: Expr<'g>, n: i32) -> Option<()> {
    let z = x.argument_of(Unary::Exp).filter(|_| n == 1 && x.can_be_infinite())?;
    let (base, _) = *product.factors.iter().find(|entry| entry.1 == 2 && !entry.0.is_uniform())?;
    let root = base.absorbing((0.5 * z).call(Unary::Exp));
    *product = product.with(x, -1).with(base, -2).with(root, 2);
    Some(())
}

/// `abs(x)²` is `x²`, which has no boundary.
fn square_of_magnitude<'g>(product: &mut Product<'g>, x: Expr<'g>, n: i32) -> Option<()> {
    let inner = x.argument_of(Unary::Abs).filter(|_| n % 2 == 0)?;
    *product = product.with(x, -n).with(inner, n);
    Some(())
}

/// The square of a norm is smooth at 0, although the norm is not.
fn square_of_root<'g>(product: &mut Product<'g>, x: Expr<'g>, n: i32) -> Option<()> {
    let square = match x.op() {
        _ if n < 0 || n % 2 != 0 => return None,
        Op::Reduce(Reduce::Norm, row) => (row * row).reduce(Reduce::Sum),
        Op::Binary(Binary::Hypot, a, b) => a * a + b * b,
        Op::Unary(Unary::Sqrt, a) if a.range().is_nonnegative() => a,
        _ => return None,
    };
    *product = product.with(x, -n).with(square, n / 2);
    Some(())
}

impl<'g> Expr<'g> {
    /// The product under the zero-factor rule: data, a parameter or a probability that is exactly
    /// 0 cancels an infinite cofactor.
    pub(crate) fn absorbing(self, other: Self) -> Self {
        absorbing(self, other, 4)
    }

    /// Whether this is 0 only where it truly is, as a residual is, and `cofactor` is infinite only
    /// because an exponential overflowed. Their product is then 0 there.
    pub(crate) fn cancels_overflow_of(self, cofactor: Self) -> bool {
        use Unary::*;
        let is_exponential = |x: Self| matches!(x.op(), Op::Unary(Exp | ExpM1 | Sinh | Cosh, _));
        let is_residual = |x: Self| match x.op() {
            Op::Unary(Abs, x) => matches!(x.op(), Op::Input(_) | Op::Sub(..)),
            op => {
                matches!(op, Op::Input(_) | Op::Sub(..) | Op::Binary(Binary::Min | Binary::Max, ..))
            }
        };
        is_exponential(cofactor)
            && cofactor.can_be_infinite()
            && match self.op() {
                Op::Mul(Zero::First, residual, other) => {
                    is_residual(residual) && is_exponential(other)
                }
                _ => is_residual(self),
            }
    }
}

fn absorbing<'g>(a: Expr<'g>, b: Expr<'g>, depth: usize) -> Expr<'g> {
    let cancels = |a: Expr<'g>, b: Expr<'g>| is_zero_factor(a, b) && b.can_be_infinite();
    // In `y * x * ln(z)`, the zero factor lies inside the left operand.
    let nested = |a: Expr<'g>, b: Expr<'g>| match a.op() {
        _ if depth == 0 => None,
        Op::Mul(_, x, y) => {
            let (zero, rest) = [(x, y), (y, x)].into_iter().find(|pair| holds(pair.0, b, depth))?;
            Some(absorbing(zero, absorbing(rest, b, depth - 1), depth - 1))
        }
        Op::Div(x, y) if holds(x, b, depth) => Some(absorbing(x, b, depth - 1) / y),
        _ => None,
    };
    match (a.op(), b.op()) {
        _ if a == b => a * b,
        (Op::Neg(a), _) => -absorbing(a, b, depth),
        (_, Op::Neg(b)) => -absorbing(a, b, depth),
        _ => match (cancels(a, b), cancels(b, a)) {
            (true, true) => a.either_scales(b),
            (true, false) => a.scale(b),
            (false, true) => b.scale(a),
            (false, false) => nested(a, b).or_else(|| nested(b, a)).unwrap_or_else(|| a * b),
        },
    }
}

/// Whether `x` is, or has as a factor, a zero factor that `cofactor` needs.
fn holds<'g>(x: Expr<'g>, cofactor: Expr<'g>, depth: usize) -> bool {
    let inner = |x| depth > 0 && holds(x, cofactor, depth - 1);
    cofactor.can_be_infinite()
        && (is_zero_factor(x, cofactor)
            || match x.op() {
                Op::Mul(_, a, b) => inner(a) || inner(b),
                Op::Neg(a) | Op::Div(a, _) => inner(a),
                _ => false,
            })
}

fn is_zero_factor(x: Expr<'_>, cofactor: Expr<'_>) -> bool {
    // A probability also underflows at finite logits. It may cancel its own logarithm, which it
    // outruns, but not an overflow that has another cause or grows as fast.
    let outruns = || {
        x.facts().inputs & cofactor.facts().inputs != 0
            && !crate::algebra::addends(cofactor, 2, |_| true).iter().any(|term| overflows(term.1))
    };
    !x.range().nonzero
        && match x.op() {
            _ if x.facts().plain || x.cancels_overflow_of(cofactor) => true,
            Op::Along(kind, _) => kind == Along::Softmax && outruns(),
            Op::Unary(Unary::Exp | Unary::Sigmoid | Unary::NormalCdf, _) => outruns(),
            _ => false,
        }
}

fn overflows(x: Expr<'_>) -> bool {
    use Unary::*;
    Product::of(x).factors.iter().any(|&(factor, n)| {
        n < 0 && !factor.is_uniform()
            || matches!(
                factor.op(),
                Op::Unary(Exp | ExpM1 | Sinh | Cosh, _) | Op::Binary(Binary::Powf, ..)
            )
    })
}
