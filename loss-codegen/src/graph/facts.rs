//! What is known about a node, from what is known about its operands.

use super::{Along, Binary, Expr, Op, Range, Reduce, Unary};
use loss_formula::{Formula, InputKind};

/// How often an expression is computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Once a call: it depends on parameters alone.
    Call,
    /// Once a sample.
    Sample,
    /// Once for each element of a row.
    Element,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Facts {
    pub level: Level,
    /// One bit for each input that it depends on.
    pub inputs: u128,
    /// Those of them that derivatives are taken by.
    pub predictions: u128,
    /// It depends on more than one element of a row of predictions.
    pub coupled: bool,
    /// It is built from data and parameters by steps that give 0 only where 0 is meant.
    pub plain: bool,
    /// Somewhere in it, a function can leave its domain.
    pub undefined: bool,
    /// It can be NaN or infinite at moderate inputs.
    pub singular: bool,
    /// It cannot be infinite, given finite parameters of ordinary size.
    pub finite: bool,
    pub range: Range,
}

impl Facts {
    pub fn of(formula: &Formula, op: Op<Expr<'_>>) -> Self {
        let mut facts = Self {
            level: Level::Call,
            inputs: 0,
            predictions: 0,
            coupled: false,
            plain: true,
            undefined: false,
            singular: false,
            finite: true,
            range: range(formula, op),
        };
        op.map(|operand| {
            let other = operand.facts();
            facts.level = facts.level.max(other.level);
            facts.inputs |= other.inputs;
            facts.predictions |= other.predictions;
            facts.coupled |= other.coupled;
            facts.plain &= other.plain;
            facts.undefined |= other.undefined;
            facts.singular |= other.singular;
            facts.finite &= operand.op().is_condition() || !operand.can_be_infinite();
        });
        match op {
            Op::Number(x) => {
                facts.undefined = x.get().is_nan();
                facts.singular = !x.get().is_finite();
            }
            Op::Input(i) | Op::Detached(i) => {
                let is_row = formula.inputs[i].kind == InputKind::Row;
                facts.level = if is_row { Level::Element } else { Level::Sample };
                facts.inputs = 1 << i;
                if op == Op::Input(i) && i < formula.prediction_inputs().len() {
                    facts.predictions = 1 << i;
                    facts.plain = false;
                }
            }
            Op::Len => facts.level = Level::Sample,
            Op::Position => facts.level = Level::Element,
            Op::Div(_, b) | Op::Ratio(_, b) => facts.singular |= !b.range().nonzero,
            Op::Powi(a, n) => facts.singular |= n < 0 && !a.range().nonzero,
            Op::Unary(function, a) => {
                let edge = function.entry().domain;
                facts.plain &= function == Unary::Abs;
                facts.undefined |= !edge.contains(a.range());
                facts.singular |= !edge.surrounds(a.range());
            }
            Op::Binary(function, a, _) => {
                facts.plain &= matches!(function, Binary::Min | Binary::Max);
                if function.is_restricted() {
                    facts.undefined |= !a.range().is_nonnegative();
                    facts.singular |= !a.range().is_positive();
                }
            }
            Op::Reduce(_, row) | Op::Pick(row, _) => {
                facts.level = Level::Sample;
                facts.coupled |= row.varies();
            }
            Op::Along(_, row) => {
                facts.coupled |= row.varies();
                facts.plain = false;
            }
            _ => {}
        }
        let is_arithmetic =
            matches!(op, Op::Neg(_) | Op::Add(..) | Op::Sub(..) | Op::Mul(..) | Op::Select(..))
                || matches!(op, Op::Div(_, b) if b.is_uniform() && b.range().nonzero);
        facts.finite =
            facts.finite && is_arithmetic || facts.level == Level::Call && !facts.singular;
        facts
    }
}

fn range(formula: &Formula, op: Op<Expr<'_>>) -> Range {
    /// No row is longer.
    const LONGEST: f64 = 1e18;
    let length = Range::new(1.0, LONGEST);
    match op {
        Op::Number(x) => Range::new(x.get(), x.get()).or_nan(x.get().is_nan()),
        Op::Input(i) | Op::Detached(i) => match formula.inputs[i].kind {
            InputKind::Bool => Range::UNIT,
            InputKind::Index => Range::new(0.0, LONGEST),
            InputKind::Real | InputKind::Row => Range::ANY,
        },
        Op::Parameter(_) => Range::ANY,
        Op::Len => length,
        Op::Position => Range::new(0.0, LONGEST),
        Op::Neg(a) => a.range().negated(),
        Op::Add(a, b) => a.range().plus(b.range()),
        Op::Sub(a, b) => a.range().plus(b.range().negated()),
        Op::Mul(_, a, b) => product(a, b),
        Op::Div(a, b) | Op::Ratio(a, b) => {
            // A parameter is taken to be finite, so dividing by one gives no new zero.
            a.range().times(b.range().reciprocal().without_zero(b.is_uniform()))
        }
        Op::Powi(a, n) => a.range().power(n),
        Op::PowBelow(a, b, _) => (Binary::Powf.entry().range)(a.range(), b.range()).or_nan(true),
        Op::Unary(function, a) => function.range(a.range()),
        Op::Binary(function, a, b) => {
            let outside = function.is_restricted() && !a.range().is_nonnegative();
            (function.entry().range)(a.range(), b.range())
                .or_nan(outside || a.range().nan || b.range().nan)
        }
        Op::Select(_, a, b) => a.range().hull(b.range()),
        Op::Reduce(Reduce::Sum, a) => {
            let terms = a.range().plus(a.range());
            let one_sign = terms.is_nonnegative() || terms.is_nonpositive();
            let sum = a.range().times(length).or_nan(terms.nan);
            if one_sign { sum } else { Range { nonzero: false, ..sum } }
        }
        Op::Reduce(Reduce::Max, a) | Op::Pick(a, _) => a.range(),
        Op::Reduce(Reduce::LogSumExp, a) => a.range().plus(Range::new(0.0, libm::log(LONGEST))),
        Op::Reduce(Reduce::Norm, a) => a.range().magnitude().times(length),
        Op::Along(Along::LogSoftmax, _) => Range::NONNEGATIVE.negated().or_nan(true),
        Op::Along(..) => Range::UNIT.or_nan(true),
        Op::Truth(_)
        | Op::Compare(..)
        | Op::Switch(..)
        | Op::IsNan(_)
        | Op::And(..)
        | Op::Or(..)
        | Op::Not(_) => Range::UNIT,
    }
}

/// Sees the square in `r * r` and in `0.5 * r * r`.
fn product(a: Expr<'_>, b: Expr<'_>) -> Range {
    let square = b.range().power(2);
    match a.op() {
        _ if a == b => square,
        Op::Neg(x) if x == b => square.negated(),
        Op::Mul(_, k, x) if x == b => k.range().times(square),
        _ => a.range().times(b.range()),
    }
}
