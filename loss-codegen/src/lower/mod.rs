//! Turns the graph into the operations that kernels have.
//!
//! Functions such as `sigmoid` and `softmax` are spelled out here, after all differentiation, so
//! that a value and its derivatives come to share one exponential and one division.

mod softmax;

pub(crate) use softmax::is_nan_only_by_input;

use crate::algebra::constant;
use crate::graph::{Along, Binary, Expr, Level, Map, Op, Reduce, Set, Unary, Zero, below};
use crate::names::EXTREME;
use loss_formula::Comparison;
use softmax::{Softmax, is_lower, largest_of, root_of};
use std::f64::consts::LN_2;

const INFINITY: f64 = f64::INFINITY;
/// ln √(2π)
const LN_SQRT_TAU: f64 = 0.918_938_533_204_672_8;
/// Between these, a number and its rounding error are normal in either float type.
const ORDINARY: [f64; 2] = [1e-30, 1e37];

pub(crate) struct Lowering<'g> {
    lowered: Map<'g, Expr<'g>>,
    /// Nodes whose rounding decides a comparison or a domain, and so stays as written.
    exact: Set<'g>,
    /// For a power, the one of the same base whose exponent is higher by 1.
    above: Map<'g, Expr<'g>>,
    /// The arguments of which the value or the gradient takes `exp_m1`.
    less_one: Set<'g>,
    /// The logits of whose probabilities the value or the gradient takes the square root.
    rooted: Set<'g>,
}

impl<'g> Lowering<'g> {
    /// The stages are the roots of the value, the gradient and so on, in the order of their use.
    pub fn new(stages: &[Vec<Expr<'g>>]) -> Self {
        let mut above = Map::default();
        let mut powers: Vec<(Expr<'g>, Expr<'g>, Expr<'g>)> = Vec::new();
        for stage in stages {
            let known = powers.len();
            for x in below(stage.iter().copied()) {
                if let Op::Binary(Binary::Powf, base, n) = x.op()
                    && !x.is_uniform()
                    && powers[..known].iter().all(|&(power, ..)| power != x)
                {
                    powers.push((x, base, n));
                }
            }
            for &(x, base, n) in &powers[known..] {
                let is_next = |other: &&(_, _, Expr<'g>)| {
                    other.1 == base && constant(other.2 - n) == Some(1.0)
                };
                above.extend(powers.iter().find(is_next).map(|other| (x, other.0)));
            }
        }
        let first_order = below(stages.iter().take(2).flatten().copied());
        let less_one = first_order
            .iter()
            .filter_map(|x| x.argument_of(Unary::ExpM1).or(x.argument_of(Unary::Ln1mExp)))
            .collect();
        let rooted = first_order.iter().filter_map(|&x| root_of(x)).collect();
        let decisive = first_order.into_iter().flat_map(|x| match x.op() {
            Op::Compare(_, a, b) => vec![a, b],
            Op::Unary(function, a) if !function.entry().domain.contains(a.range()) => vec![a],
            Op::Binary(Binary::Powf, a, _) if !a.range().is_nonnegative() => vec![a],
            _ => vec![],
        });
        Self {
            lowered: Map::default(),
            exact: below(decisive).into_iter().collect(),
            above,
            less_one,
            rooted,
        }
    }

    pub fn lower(&mut self, root: Expr<'g>) -> Expr<'g> {
        let mut pending = vec![root];
        while let Some(&x) = pending.last() {
            let needs = x.op().operands().into_iter().chain(self.above.get(&x).copied());
            let waiting = pending.len();
            pending.extend(needs.rev().filter(|operand| !self.lowered.contains_key(operand)));
            if pending.len() == waiting {
                pending.pop();
                if !self.lowered.contains_key(&x) {
                    let new = self.node(x);
                    self.lowered.insert(x, x.name().map_or(new, |name| new.named(name)));
                }
            }
        }
        self.lowered[&root]
    }

    /// Lowers a derivative, whose sign may then go where it costs nothing.
    pub fn derivative(&mut self, root: Expr<'g>) -> Expr<'g> {
        let x = self.lower(root);
        match x.op() {
            Op::Neg(a) if a.is_row() => negated_result(a, 3).unwrap_or(x),
            _ => x,
        }
    }

    /// `r / c` must be 1 on the boundary `abs(r) <= c`, although no condition holds the quotient.
    fn is_exact(&self, quotient: Expr<'g>) -> bool {
        let is_compared = |x: &Expr<'g>| self.exact.contains(x);
        // No boundary runs where an element equals its row's norm.
        let is_norm = |x: &Expr<'g>| matches!(x.op(), Op::Reduce(Reduce::Norm, _));
        is_compared(&quotient)
            || quotient.op().operands().iter().all(|x| is_compared(x) && !is_norm(x))
    }

    /// The softmax of logits that have been lowered.
    fn softmax(&self, logits: Expr<'g>) -> Softmax<'g> {
        Softmax::of(self.lowered[&logits], self.rooted.contains(&logits))
    }

    fn node(&self, old: Expr<'g>) -> Expr<'g> {
        let graph = old.graph;
        let new = |x: Expr<'g>| self.lowered[&x];
        let by_reciprocal = |a: Expr<'g>, b: Expr<'g>| b.level() < a.level() && !self.is_exact(old);
        if let Some(logits) = root_of(old).filter(|logits| self.rooted.contains(logits)) {
            return self.softmax(logits).root();
        }
        match (old.op().map(new), old.op()) {
            (Op::Detached(i), _) => graph.node(Op::Input(i)),
            (Op::Div(a, b), _) if by_reciprocal(a, b) && !is_integral(b) => {
                let (a, reciprocal) = with_reciprocal(a, b);
                a * reciprocal
            }
            (Op::Ratio(a, b), _) if by_reciprocal(a, b) => {
                let (a, reciprocal) = with_reciprocal(a, b);
                product(Zero::First, a, reciprocal)
            }
            (Op::Ratio(a, b), _) => ratio(a, b),
            (Op::Mul(zero, a, b), _) => product(zero, a, b),
            (Op::Neg(a), _) if matches!(a.op(), Op::Select(..)) => {
                negated(a, a.level(), 3).unwrap_or_else(|| -a)
            }
            // The softmax makes the same test.
            (Op::Switch(top, x), _) if top.op() == Op::Reduce(Reduce::Max, x) => is_lower(x, top),
            (Op::Powi(a, n), _) => whole_power(a, n),
            (Op::Sub(a, _), Op::Sub(_, b))
                if matches!(b.op(), Op::Reduce(Reduce::LogSumExp, _)) =>
            {
                let softmax = self.softmax(b.op().operands()[0]);
                (a - softmax.top) - softmax.ln_total()
            }
            (Op::Unary(function, x), Op::Unary(_, before)) => {
                x.assume(before.range());
                let is_shared = function == Unary::Exp && self.less_one.contains(&before);
                unary(if is_shared { Unary::ExpBesideM1 } else { function }, x)
            }
            (Op::Binary(Binary::Powf, x, n), _) if self.above.contains_key(&old) => {
                graph.node(Op::PowBelow(x, n, new(self.above[&old])))
            }
            (Op::Binary(function, a, b), _) => binary(function, a, b),
            (Op::Select(condition, a, b), _) => match condition.picked() {
                // One element of a row is computed once, and not beside every other.
                Some(index) => condition.select(a.pick(index), b),
                None => signum(condition, a, b).unwrap_or(condition.select(a, b)),
            },
            (Op::Reduce(Reduce::Sum, row), Op::Reduce(_, before)) => match before.op() {
                // This saves the pass that would wait for the total.
                Op::Along(Along::LogSoftmax, logits) => {
                    let softmax = self.softmax(logits);
                    softmax.shifted.reduce(Reduce::Sum) - graph.node(Op::Len) * softmax.ln_total()
                }
                _ => row.reduce(Reduce::Sum),
            },
            (_, Op::Reduce(Reduce::Max, row)) if largest_of(row).is_some() => {
                let (logits, is_probability) = largest_of(row).expect("it was just found");
                let softmax = self.softmax(logits);
                if is_probability { softmax.share() } else { -softmax.others() }
            }
            (_, Op::Reduce(Reduce::LogSumExp, logits)) => {
                let softmax = self.softmax(logits);
                softmax.top + softmax.ln_total()
            }
            (Op::Reduce(Reduce::Norm, row), _) => norm(row),
            (_, Op::Along(kind, logits)) => self.softmax(logits).form(kind),
            (op, _) => graph.make(op),
        }
    }
}

/// `x / 3` is expected to round as a division does.
fn is_integral(divisor: Expr<'_>) -> bool {
    divisor.literal().is_some_and(|x| x.fract() == 0.0 && libm::frexp(x).0.abs() != 0.5)
}

/// Two factors whose product is `a / b`. Where a sample's `b` is too small or too large for its
/// reciprocal to be normal, both are first scaled by a power of two.
fn with_reciprocal<'g>(a: Expr<'g>, b: Expr<'g>) -> (Expr<'g>, Expr<'g>) {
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

fn ratio<'g>(a: Expr<'g>, b: Expr<'g>) -> Expr<'g> {
    match a.ratio(b).op() {
        Op::Div(..) => a / b,
        _ => a.equals(0.0).select(0.0, a / b),
    }
}

fn product<'g>(zero: Zero, a: Expr<'g>, b: Expr<'g>) -> Expr<'g> {
    match (zero, a.op(), b.op()) {
        // `sigmoid(x) * sigmoid(-x)`
        (Zero::Neither, Op::Select(c, w, x), Op::Select(d, y, z)) if (c, w, x) == (d, z, y) => {
            w * x
        }
        (Zero::Neither, ..) => a * b,
        (_, Op::Neg(a), _) => -product(zero, a, b),
        (Zero::First, ..) if a.is_uniform() && b.is_uniform() => a.equals(0.0).select(0.0, a * b),
        (Zero::First, ..) => a.graph.node(Op::Mul(zero, a, b)),
        (Zero::Either, ..) => (a.equals(0.0) | b.equals(0.0)).select(0.0, a * b),
    }
}

/// `-x` at no cost for each element, by changing signs inside its pieces.
fn negated(x: Expr<'_>, level: Level, depth: usize) -> Option<Expr<'_>> {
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
fn negated_result(x: Expr<'_>, depth: usize) -> Option<Expr<'_>> {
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
fn whole_power(x: Expr<'_>, n: i32) -> Expr<'_> {
    match n {
        2 => x * x,
        3 => x * x * x,
        4 => (x * x) * (x * x),
        -3..=-1 => whole_power(1.0 / x, -n),
        _ => x.powi(n),
    }
}

fn signum<'g>(positive: Expr<'g>, a: Expr<'g>, b: Expr<'g>) -> Option<Expr<'g>> {
    let Op::Compare(Comparison::Greater, x, zero) = positive.op() else { return None };
    let is_signum =
        zero.is(0.0) && a.is(1.0) && b == x.compare(Comparison::Less, 0.0).select(-1.0, 0.0);
    is_signum.then(|| x.call(Unary::Signum))
}

/// `x` or `-x`, whichever both lead to, and whether that is `-x`.
fn unsigned(x: Expr<'_>) -> (Expr<'_>, bool) {
    match x.op() {
        Op::Neg(a) => {
            let (a, flipped) = unsigned(a);
            (a, !flipped)
        }
        Op::Mul(Zero::Neither, k, a) if k.literal().is_some_and(|k| k < 0.0) => (-k * a, true),
        Op::Sub(a, b) if b < a => (b - a, true),
        _ => (x, false),
    }
}

fn magnitude(x: Expr<'_>) -> Expr<'_> {
    match unsigned(x).0.op() {
        Op::Select(_, a, b) if unsigned(a).0 == unsigned(b).0 => unsigned(a).0.call(Unary::Abs),
        _ => unsigned(x).0.call(Unary::Abs),
    }
}

/// `a` where `x` is positive and `b` where it is negative. They must agree at 0.
fn by_sign<'g>(x: Expr<'g>, a: Expr<'g>, b: Expr<'g>) -> Expr<'g> {
    match unsigned(x) {
        _ if x.range().is_nonnegative() => a,
        _ if x.range().is_nonpositive() => b,
        (x, false) => x.exceeds(0.0).select(a, b),
        (x, true) => x.exceeds(0.0).select(b, a),
    }
}

/// `exp(-|x|)`, from which the sigmoid and the softplus of both `x` and `-x` follow.
fn decay(x: Expr<'_>) -> Expr<'_> {
    (-magnitude(x)).call(Unary::ExpNonpositive).called("decay")
}

fn unary(function: Unary, x: Expr<'_>) -> Expr<'_> {
    use Unary::*;
    let range = x.range();
    match function {
        Exp if range.is_nonpositive() => x.call(ExpNonpositive),
        Ln1p if range.low >= 0.0 && range.high <= 1.0 => x.call(Ln1pUnit),
        Fold => -magnitude(x),
        Sigmoid | Bell => {
            let larger = (1.0 / (1.0 + decay(x))).called("likely");
            let smaller = (decay(x) * larger).called("unlikely");
            if function == Bell { smaller * larger } else { by_sign(x, larger, smaller) }
        }
        Softplus if range.is_nonpositive() => decay(x).call(Ln1pUnit),
        Softplus => x.call2(Binary::Max, 0.0) + decay(x).call(Ln1pUnit),
        LnCosh => {
            // cosh x is 1 / √(1 - t²), and also e^|x| / (1 + t), for t = tanh |x|.
            let (size, t) = (x.call(Abs), x.call(Tanh).call(Abs));
            // Up to here t² / (1 - t²) is under 1.
            let is_large = size.exceeds(0.875);
            let log = is_large.select(t, t * t / (1.0 - t * t)).call(Ln1pUnit);
            is_large.select(size - log, 0.5 * log)
        }
        Ln1mExp => {
            // Far from 0, the second term is what rounding took from 1 - eˣ.
            let (is_near, small) = (x.exceeds(-LN_2), x.call(ExpBesideM1));
            let rest = is_near.select(-x.call(ExpM1), 1.0 - small);
            rest.call(Ln) + is_near.select(0.0, (1.0 - rest) - small)
        }
        LnExtremeCdf | ExtremeHazard => {
            // Beyond these bounds the hazard is 1 or 0, and the logarithm is x or 0.
            let rate = x.call(Exp).call2(Binary::Max, ORDINARY[0]).call2(Binary::Min, ORDINARY[1]);
            if function == ExtremeHazard {
                return -(rate * (-rate).call(ExpBesideM1) / (-rate).call(ExpM1));
            }
            x.number(-60.0).exceeds(x).called(EXTREME).select(x, unary(Ln1mExp, -rate))
        }
        Sqrt1pM1 => x.equals(INFINITY).select(INFINITY, x / (1.0 + (1.0 + x).call(Sqrt))),
        LnNormalCdf | Hazard | HazardExcess => normal_tail(function, x),
        _ => x.call(function),
    }
}

/// All three follow from the hazard of the lower tail, which is `|x|` and a small excess.
fn normal_tail(function: Unary, x: Expr<'_>) -> Expr<'_> {
    let excess = magnitude(x).call(Unary::MillsExcess);
    let hazard = (magnitude(x) + excess).called("tail_hazard");
    let density = unsigned(x).0.call(Unary::NormalPdf);
    let tail = (density / hazard).called("tail");
    match function {
        Unary::Hazard => by_sign(x, density / (1.0 - tail), hazard),
        Unary::HazardExcess => by_sign(x, density / (1.0 - tail) + x, excess),
        _ => {
            let log = by_sign(x, -tail, hazard - 1.0).call(Unary::Ln1p);
            by_sign(x, log, -(0.5 * x * x + LN_SQRT_TAU + log))
        }
    }
}

/// Whether `x` is above the [`ORDINARY`] range, or below it where `small_counts`.
fn is_extreme<'g>(x: Expr<'g>, small_counts: Expr<'g>) -> Expr<'g> {
    (x.exceeds(ORDINARY[1]) | x.number(ORDINARY[0]).exceeds(x) & small_counts).called(EXTREME)
}

fn binary<'g>(function: Binary, a: Expr<'g>, b: Expr<'g>) -> Expr<'g> {
    let ln = |x: Expr<'g>| x.call(Unary::Ln);
    match function {
        Binary::Direction => ratio(a, a.call2(Binary::Hypot, b)),
        Binary::HypotExcess => {
            let excess = a * ratio(a, a.call2(Binary::Hypot, b) + b);
            a.call(Unary::Abs).equals(INFINITY).select(INFINITY, excess)
        }
        Binary::Powi1pM1 => {
            let exponent = b.literal().map_or(1, |n| n as i32);
            a * (1..exponent).fold(a.number(1.0), |sum, _| 1.0 + (1.0 + a) * sum)
        }
        Binary::Share if a.can_be_infinite() => {
            (a.equals(INFINITY) & a.exceeds(b)).select(1.0, a / (a + b))
        }
        Binary::Share => a / (a + b),
        Binary::LnAddExp => a.call2(Binary::Max, b) + decay(a.gap_to(b)).call(Unary::Ln1pUnit),
        Binary::LnMul => {
            is_extreme(a * b, a.exceeds(0.0) & b.exceeds(0.0)).select(ln(a) + ln(b), ln(a * b))
        }
        Binary::LnDiv => is_extreme(a / b, a.exceeds(0.0)).select(ln(a) - ln(b), ln(a / b)),
        _ => a.call2(function, b),
    }
}

/// One pass, and two more where the squares leave the range of floats.
fn norm<'g>(row: Expr<'g>) -> Expr<'g> {
    let squares = |row: Expr<'g>| (row * row).reduce(Reduce::Sum);
    let sum = squares(row).called("squares");
    let largest = row.call(Unary::Abs).reduce(Reduce::Max).called("largest");
    let rescaled = largest * squares(ratio(row, largest)).call(Unary::Sqrt);
    let is_extreme = is_extreme(sum, sum.graph.truth(true));
    let rescaled = largest.equals(INFINITY).select(INFINITY, rescaled);
    is_extreme.select(rescaled, sum.call(Unary::Sqrt))
}
