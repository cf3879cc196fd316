//! Sums in which two terms cancel.

use super::logarithm;
use crate::algebra::{Polynomial, Product, addends, constant, map_addends, tidy};
use crate::graph::{Along, Binary, Expr, Name, Op, Reduce, Unary, below};
use crate::names::HARD;

/// The terms at some positions, and what they add up to.
type Joined<'g> = (Vec<usize>, Expr<'g>);

/// Joins a term, given by its position, with others around one of its factors. The last argument
/// is the term without that factor.
type Rule = for<'g> fn(&[Product<'g>], usize, Expr<'g>, &Product<'g>) -> Option<Joined<'g>>;

/// The stable form of a sum or difference.
pub(super) fn stabilise(sum: Expr<'_>) -> Expr<'_> {
    if let Op::Sub(a, b) = sum.op() {
        let whole = if a.is(1.0) { complement(b) } else { None };
        if let Some(stable) = whole.or_else(|| b.is(1.0).then(|| Some(-complement(a)?))?) {
            return stable;
        }
    }
    let rules: [Rule; 8] = [
        one_minus,
        hyperbolic,
        shift,
        log_softmax,
        softplus,
        sigmoid_residual,
        hypot_excess,
        gamma_ratio,
    ];
    apply(sum, &rules)
}

/// Joins `1 - x` where that has a stable form. Derivatives bring such terms together too.
pub(crate) fn complements(sum: Expr<'_>) -> Expr<'_> {
    apply(sum, &[one_minus])
}

fn apply<'g>(sum: Expr<'g>, rules: &[Rule]) -> Expr<'g> {
    // `1 - y` is exact where it matters, so it stays whole.
    let open = |part: Expr<'g>| !part.facts().plain;
    let mut seen = 1;
    for depth in [1, usize::MAX] {
        let terms = addends(sum, depth, open);
        if std::mem::replace(&mut seen, terms.len()) == terms.len() {
            break;
        }
        let terms: Vec<_> = terms.iter().map(|&(sign, x)| Product::of(x).scaled(sign)).collect();
        let Some((positions, joined)) = join(&terms, rules) else { continue };
        let last = positions.iter().max().copied();
        let mut at = 0..;
        return map_addends(sum, depth, open, |sign, term| match at.next() {
            at if at == last => sign * joined,
            Some(at) if positions.contains(&at) => term.number(0.0),
            _ => term,
        });
    }
    sum
}

fn join<'g>(terms: &[Product<'g>], rules: &[Rule]) -> Option<Joined<'g>> {
    terms.iter().enumerate().find_map(|(at, term)| {
        term.factors.iter().filter(|entry| entry.1 > 0 && !entry.0.facts().plain).find_map(
            |&(x, n)| {
                let coefficient = term.with(x, -n);
                rules.iter().find_map(|rule| rule(terms, at, x.powi(n), &coefficient))
            },
        )
    })
}

fn position<'g>(terms: &[Product<'g>], wanted: &Product<'g>) -> Option<usize> {
    terms.iter().position(|term| term == wanted)
}

/// `k * x - k` is `-k * (1 - x)`, and `k * x + k` is `k * (1 - -x)`.
fn one_minus<'g>(
    terms: &[Product<'g>],
    at: usize,
    x: Expr<'g>,
    k: &Product<'g>,
) -> Option<Joined<'g>> {
    [-1.0, 1.0].into_iter().find_map(|sign| {
        let other = position(terms, &k.scaled(sign))?;
        Some((vec![at, other], k.scaled(sign).build(x).absorbing(complement(-sign * x)?)))
    })
}

/// `exp(z) + exp(-z)` is `2 * cosh(z)`, and their difference is `2 * sinh(z)`.
fn hyperbolic<'g>(
    terms: &[Product<'g>],
    at: usize,
    x: Expr<'g>,
    k: &Product<'g>,
) -> Option<Joined<'g>> {
    let z = x.argument_of(Unary::Exp)?;
    terms.iter().enumerate().find_map(|(other, term)| {
        let [(mirrored, 1)] = term.over(k).factors[..] else { return None };
        let is_mirrored = constant(z + mirrored.argument_of(Unary::Exp)?)? == 0.0;
        let function = if term.number == k.number { Unary::Cosh } else { Unary::Sinh };
        (is_mirrored && other != at && term.number.abs() == k.number.abs())
            .then(|| (vec![at, other], k.scaled(2.0).build(x).absorbing(z.call(function))))
    })
}

/// A row's largest element, subtracted by hand and added back.
fn shift<'g>(terms: &[Product<'g>], at: usize, x: Expr<'g>, _: &Product<'g>) -> Option<Joined<'g>> {
    let Op::Reduce(Reduce::Max, _) = x.op() else { return None };
    let other = position(terms, &terms[at].scaled(-1.0)).filter(|_| !x.facts().undefined)?;
    Some((vec![at, other], x.number(0.0)))
}

/// `x - logsumexp(x)` is `log_softmax(x)`, also at one index.
fn log_softmax<'g>(
    terms: &[Product<'g>],
    at: usize,
    x: Expr<'g>,
    k: &Product<'g>,
) -> Option<Joined<'g>> {
    let Op::Reduce(Reduce::LogSumExp, logits) = x.op() else { return None };
    let logs = logits.along(Along::LogSoftmax);
    let picks = x.graph.indices().map(|index| (logits.pick(index), logs.pick(index)));
    [(logits, logs)].into_iter().chain(picks).find_map(|(logit, log)| {
        let other = position(terms, &k.scaled(-1.0).times(&Product::of(logit)))?;
        Some((vec![at, other], -k.build(x).absorbing(log)))
    })
}

/// Multiples of `softplus(z)`, `softplus(-z)` and `z` are one multiple of `softplus(-|z|)` and a
/// slope on each side. The slopes cancel exactly, before they meet the small term.
fn softplus<'g>(
    terms: &[Product<'g>],
    _: usize,
    x: Expr<'g>,
    k: &Product<'g>,
) -> Option<Joined<'g>> {
    let z = x.argument_of(Unary::Softplus).filter(|z| z.varies() && !k.varies())?;
    let z = if let Op::Neg(z) = z.op() { z } else { z };
    if z.range().is_nonpositive() || z.range().is_nonnegative() {
        return None;
    }
    let mut positions = Vec::new();
    let [rising, falling, linear] =
        [z.call(Unary::Softplus), (-z).call(Unary::Softplus), z].map(|part| {
            let multiples = terms.iter().map(|term| term.over(&Product::of(part))).enumerate();
            let multiples = multiples.filter(|(_, k)| {
                !k.varies() && k.factors.iter().all(|x| x.1 > 0 || x.0.range().nonzero)
            });
            multiples.fold(x.number(0.0), |sum, (at, k)| {
                positions.push(at);
                sum + k.build(x)
            })
        });
    let slope = z.exceeds(0.0).select(tidy(rising + linear), tidy(linear - falling));
    let small = z.call(Unary::Fold).call(Unary::Softplus);
    (positions.len() > 1).then(|| (positions, tidy(rising + falling) * small + slope.scale(z)))
}

/// `sigmoid(z) - y` keeps its tail at `y = 1` as `(1 - y) - sigmoid(-z)`.
fn sigmoid_residual<'g>(
    terms: &[Product<'g>],
    at: usize,
    x: Expr<'g>,
    k: &Product<'g>,
) -> Option<Joined<'g>> {
    let z = x.argument_of(Unary::Sigmoid).filter(|_| k.factors.is_empty() && terms.len() == 2)?;
    let y = terms[1 - at].scaled(-1.0 / k.number);
    let y =
        Some(y.build(x)).filter(|y| y.facts().plain && !y.is_uniform() && y.range().high >= 1.0)?;
    let residual = z.exceeds(0.0).select((1.0 - y) - (-z).call(Unary::Sigmoid), x - y);
    (terms[1 - at].number * k.number < 0.0).then(|| (vec![0, 1], k.number * residual))
}

/// `hypot(a, b) - b`, for a positive `b`.
fn hypot_excess<'g>(
    terms: &[Product<'g>],
    at: usize,
    x: Expr<'g>,
    k: &Product<'g>,
) -> Option<Joined<'g>> {
    let Op::Binary(Binary::Hypot, a, b) = x.op() else { return None };
    [(a, b), (b, a)].into_iter().filter(|pair| pair.1.range().is_nonnegative()).find_map(
        |(a, b)| {
            let other = position(terms, &k.scaled(-1.0).times(&Product::of(b)))?;
            Some((vec![at, other], k.build(x).absorbing(a.call2(Binary::HypotExcess, b))))
        },
    )
}

/// `ln_gamma(a + n) - ln_gamma(a)`, which is small beside each when `a` is large.
fn gamma_ratio<'g>(
    terms: &[Product<'g>],
    at: usize,
    x: Expr<'g>,
    k: &Product<'g>,
) -> Option<Joined<'g>> {
    let whole = x.argument_of(Unary::LnGamma)?;
    let parts = Polynomial::of(whole)?.0;
    terms.iter().enumerate().find_map(|(other, term)| {
        let [(lower, 1)] = term.over(k).factors[..] else { return None };
        let a = lower.argument_of(Unary::LnGamma).filter(|_| term.number == -k.number)?;
        let is_part = Polynomial::of(a)?.0.iter().all(|term| parts.contains(term));
        let n = Polynomial::of(whole - a)?.build(x);
        (is_part && a.range().is_nonnegative() && whole.range().is_nonnegative())
            .then(|| (vec![at, other], k.build(x).absorbing(a.call2(Binary::LnRising, n))))
    })
}

/// A form of `1 - x` that does not cancel, if there is one.
pub(super) fn complement(x: Expr<'_>) -> Option<Expr<'_>> {
    complement_within(x, 4)
}

fn complement_within(x: Expr<'_>, depth: usize) -> Option<Expr<'_>> {
    use Unary::*;
    let depth = depth.checked_sub(1)?;
    let or_plain = |x| complement_within(x, depth).unwrap_or_else(|| 1.0 - x);
    Some(match x.op() {
        Op::Unary(f @ (Sigmoid | NormalCdf), z) => (-z).call(f),
        Op::Unary(Erf, z) => z.call(Erfc),
        Op::Unary(Erfc, z) => z.call(Erf),
        Op::Unary(Exp, z) => -z.call(ExpM1),
        Op::Unary(Tanh, z) => 2.0 * (-2.0 * z).call(Sigmoid),
        Op::Unary(Cos, z) => 2.0 * (0.5 * z).call(Sin).powi(2),
        Op::Unary(Cosh, z) => -(2.0 * (0.5 * z).call(Sinh).powi(2)),
        Op::Unary(Sqrt, a) => -excess_over_one(a)?.call(Sqrt1pM1),
        Op::Binary(Binary::Hypot, a, b) if a.is(1.0) || b.is(1.0) => {
            -(a * b).call2(Binary::HypotExcess, 1.0)
        }
        Op::Binary(Binary::Powf, a, n) if a.range().is_nonnegative() => {
            // Only an exponent near 0 or a base near 1 brings the power near 1.
            (n.literal().is_none() || excess_over_one(a).is_some()).then_some(())?;
            -n.scale(logarithm::best(a)).call(ExpM1)
        }
        Op::Powi(a, n @ 2..=8) if excess_over_one(a).is_some() => {
            -excess_over_one(a)?.call2(Binary::Powi1pM1, f64::from(n))
        }
        Op::Binary(Binary::Share, a, b) => b.call2(Binary::Share, a),
        Op::Along(Along::Softmax, logits) => logits.along(Along::Complement),
        Op::Along(Along::Complement, logits) => logits.along(Along::Softmax),
        Op::Pick(row, index) => complement_within(row, depth)?.pick(index),
        Op::Sub(one, a) if one.is(1.0) => a,
        Op::Select(condition, a, b) => {
            complement_within(a, depth).or(complement_within(b, depth))?;
            super::select(condition, or_plain(a), or_plain(b))
        }
        Op::Add(..) => {
            let Mixture { weights: [v, w], parts: [p, q] } = Mixture::of(x)?;
            v.absorbing(or_plain(p)) + w.absorbing(or_plain(q))
        }
        _ => {
            let product = Product::of(x);
            let [(factor, n)] = product.factors[..] else { return None };
            match (product.number, factor.op(), n) {
                (-1.0, Op::Unary(ExpM1, z), 1) => z.call(Exp),
                (-1.0, Op::Unary(Erf, z), 1) => (-z).call(Erfc),
                (-1.0, Op::Unary(Tanh, z), 1) => 2.0 * (2.0 * z).call(Sigmoid),
                (0.5, Op::Unary(Erfc, z), 1) => 0.5 * (-z).call(Erfc),
                (1.0, Op::Unary(Tanh, z), 2) => 4.0 * (2.0 * z).call(Bell),
                (1.0, _, 1) if factor != x => complement_within(factor, depth)?,
                _ => return None,
            }
        }
    })
}

/// `x - 1`, if `x` is written as 1 plus or minus something.
fn excess_over_one(x: Expr<'_>) -> Option<Expr<'_>> {
    match x.op() {
        Op::Add(one, a) | Op::Add(a, one) if one.is(1.0) => Some(a),
        Op::Sub(one, a) if one.is(1.0) => Some(-a),
        _ => None,
    }
}

/// `y * p + (1 - y) * q`, for weights that do not depend on a prediction.
pub(super) struct Mixture<'g> {
    weights: [Expr<'g>; 2],
    parts: [Expr<'g>; 2],
}

impl<'g> Mixture<'g> {
    pub fn of(x: Expr<'g>) -> Option<Self> {
        let Op::Add(a, b) = x.op() else { return None };
        let [a, b] = [a, b].map(|term| Product::of(term).split(|x| !x.varies()));
        let mut pairs = [a, b].map(|(weight, part)| (weight.build(x), part.build(x)));
        pairs.sort();
        let [(v, p), (w, q)] = pairs;
        let is_mixture = p.varies() && q.varies() && !v.is_uniform() && constant(v + w)? == 1.0;
        is_mixture.then_some(Self { weights: [v, w], parts: [p, q] })
    }

    /// `stable` of the one part that a hard label chooses, or else `soft`, in which neither part
    /// can vanish alone.
    pub fn by_label(
        &self,
        stable: impl Fn(Expr<'g>) -> Option<Expr<'g>>,
        soft: Expr<'g>,
    ) -> Option<Expr<'g>> {
        let [first, second] = [1.0, 0.0].map(|label| self.weights[0].equals(label));
        let chosen = super::select(first, self.parts[0], self.parts[1]);
        Some((first | second).called(HARD).select(stable(chosen)?, soft))
    }
}

/// Writes the whole loss once for hard labels and once for soft ones, so that each is
/// differentiated, and run, without the other.
pub(crate) fn by_kind_of_label(value: Expr<'_>) -> Expr<'_> {
    let is_hard = |x: &Expr<'_>| !x.is_row() && matches!(x.name(), Some(Name::Suggested(HARD)));
    let Some(hard) = below([value]).into_iter().find(is_hard) else { return value };
    hard.select(value.given(hard, true), value.given(hard, false))
}
