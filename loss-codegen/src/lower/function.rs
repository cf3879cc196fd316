//! The functions that kernels lack, spelled out in those that they have.

use super::ORDINARY;
use super::arithmetic::ratio;
use crate::graph::{Binary, Expr, Op, Reduce, Unary, Zero};
use crate::names::EXTREME;
use std::f64::consts::LN_2;

const INFINITY: f64 = f64::INFINITY;
/// ln √(2π)
const LN_SQRT_TAU: f64 = 0.918_938_533_204_672_8;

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

pub(super) fn unary(function: Unary, x: Expr<'_>) -> Expr<'_> {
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

pub(super) fn binary<'g>(function: Binary, a: Expr<'g>, b: Expr<'g>) -> Expr<'g> {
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
pub(super) fn norm<'g>(row: Expr<'g>) -> Expr<'g> {
    let squares = |row: Expr<'g>| (row * row).reduce(Reduce::Sum);
    let sum = squares(row).called("squares");
    let largest = row.call(Unary::Abs).reduce(Reduce::Max).called("largest");
    let rescaled = largest * squares(ratio(row, largest)).call(Unary::Sqrt);
    let is_extreme = is_extreme(sum, sum.graph.truth(true));
    let rescaled = largest.equals(INFINITY).select(INFINITY, rescaled);
    is_extreme.select(rescaled, sum.call(Unary::Sqrt))
}
