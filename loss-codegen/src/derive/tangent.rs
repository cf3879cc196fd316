//! Differentiation: forward through numbers and elements, backward through reductions.
//!
//! By a row of predictions, the derivative of a number is a row, and the derivative of an element
//! is taken by the prediction at its own place. So the same operator, applied twice, gives the
//! gradient and then the Hessian's diagonal, each in time linear in the length of the row.

use crate::algebra::Product;
use crate::graph::{Along, Binary, Expr, Level, Op, Range, Reduce, Set, Unary, reach};
use loss_formula::{Comparison, InputKind};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// What a derivative is taken by.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum By<'g> {
    /// The distance along the course that leads off a boundary.
    Course,
    Input(usize),
    /// One source of an element, with the others held fixed.
    Source(Expr<'g>),
}

/// The direction in which the predictions leave a boundary.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Course {
    /// One input rises, with all its elements. Where each condition holds one element, this gives
    /// each its own side.
    Along(usize),
    /// A fixed direction that lies along no boundary that a formula is likely to have.
    Oblique,
    /// Across the only boundary, whichever way that is.
    Across,
}

#[derive(Clone)]
pub(super) struct Side<'g> {
    pub course: Course,
    /// 1 along the course, and -1 against it.
    pub sign: f64,
    /// Comparisons that the gradient is continuous across, which need not move.
    pub smooth: Set<'g>,
}

/// Takes derivatives. On a boundary they are those of a side, or else of the selected piece.
#[derive(Default)]
pub(crate) struct Differentiator<'g> {
    side: Option<Side<'g>>,
    /// Whether its results are never differentiated, and so may take quicker forms.
    is_last: bool,
    known: FxHashMap<(By<'g>, Expr<'g>), Expr<'g>>,
}

impl<'g> Differentiator<'g> {
    pub(super) fn on(side: Side<'g>) -> Self {
        Self { side: Some(side), ..Self::default() }
    }

    pub(super) fn last() -> Self {
        Self { is_last: true, ..Self::default() }
    }

    /// The derivative by a prediction input.
    pub fn derivative(&mut self, x: Expr<'g>, input: usize) -> Expr<'g> {
        self.tangent(x, By::Input(input))
    }

    /// The expression with every comparison decided as it is just off the boundary.
    pub(super) fn moved(&mut self, x: Expr<'g>) -> Expr<'g> {
        x.rebuild(|_, op| match op {
            Op::Compare(comparison, a, b) => self.compare(comparison, a, b),
            op => x.graph.make(op),
        })
    }

    fn compare(&mut self, comparison: Comparison, a: Expr<'g>, b: Expr<'g>) -> Expr<'g> {
        use Comparison::*;
        let selected = a.compare(comparison, b);
        let (course, sign) = match &self.side {
            Some(side)
                if a != b
                    && !self.is_constant(selected, By::Course)
                    && !side.smooth.contains(&selected) =>
            {
                (side.course, side.sign)
            }
            _ => return selected,
        };
        let drift = match course {
            Course::Across => a.number(sign),
            _ => self.tangent(a, By::Course).minus(self.tangent(b, By::Course)).times(sign),
        };
        let (rises, falls) = (drift.range().is_positive(), drift.range().is_negative());
        // A drift that is NaN says nothing, so the selected piece stands.
        let (up, down) = (drift.exceeds(0.0), a.number(0.0).exceeds(drift));
        match comparison {
            Less | LessOrEqual if rises => a.compare(Less, b),
            Less | LessOrEqual if falls => a.compare(LessOrEqual, b),
            Greater | GreaterOrEqual if rises => a.compare(GreaterOrEqual, b),
            Greater | GreaterOrEqual if falls => a.compare(Greater, b),
            Equal | NotEqual if rises || falls => a.graph.truth(comparison == NotEqual),
            Less => selected | a.equals(b) & down,
            Greater => selected | a.equals(b) & up,
            LessOrEqual => a.compare(Less, b) | a.equals(b) & !up,
            GreaterOrEqual => a.compare(Greater, b) | a.equals(b) & !down,
            Equal => selected & !(up | down),
            NotEqual => selected | up | down,
        }
    }

    fn tangent(&mut self, root: Expr<'g>, by: By<'g>) -> Expr<'g> {
        let pending = reach([root], |x| match x.op() {
            _ if self.is_constant(x, by) || self.known.contains_key(&(by, x)) => vec![],
            _ if matches!(by, By::Source(_)) && is_source(x) => vec![],
            Op::Select(_, a, b) => vec![a, b],
            op => op.operands(),
        });
        for x in pending {
            if !self.known.contains_key(&(by, x)) {
                let is_zero = self.is_constant(x, by) || x.graph.is_exhausted();
                let tangent = if is_zero { x.number(0.0) } else { self.rule_with_tip(x, by) };
                self.known.insert((by, x), tangent);
            }
        }
        self.known[&(by, root)]
    }

    /// A length that is 0 rises to either side. With one way to leave it, that is a kink like any other.
    fn rule_with_tip(&mut self, x: Expr<'g>, by: By<'g>) -> Expr<'g> {
        let elsewhere = self.rule(x, by);
        let is_on_line = by == By::Course || x.holds_one_coordinate();
        let sign = match &self.side {
            Some(side) if is_on_line && side.course != Course::Across => side.sign,
            _ => return elsewhere,
        };
        let speed = match x.op() {
            _ if x.range().nonzero => return elsewhere,
            Op::Binary(Binary::Hypot, a, b) => {
                self.tangent(a, by).call2(Binary::Hypot, self.tangent(b, by))
            }
            Op::Reduce(Reduce::Norm, row) => self.tangent(row, by).reduce(Reduce::Norm),
            _ => return elsewhere,
        };
        x.exceeds(0.0).select(elsewhere, speed.times(sign))
    }

    fn rule(&mut self, x: Expr<'g>, by: By<'g>) -> Expr<'g> {
        if let By::Source(source) = by
            && is_source(x)
        {
            return match x.op() {
                Op::Along(kind, _) if source_of(x) == source => {
                    by_logarithm(kind, x, x.number(1.0))
                }
                _ => x.number(if x == source { 1.0 } else { 0.0 }),
            };
        }
        let mut d = |x| self.tangent(x, by);
        match x.op() {
            Op::Input(i) => self.seed(x, i, by),
            Op::Neg(a) => d(a).times(-1.0),
            Op::Add(a, b) => d(a).plus(d(b)),
            Op::Sub(a, b) => d(a).minus(d(b)),
            Op::Mul(_, a, b) => d(a).times(b).plus(a.times(d(b))),
            Op::Div(a, b) | Op::Ratio(a, b) => match b.argument_of(Unary::Cosh) {
                Some(z) => d(a).over(b).minus(x.times(z.call(Unary::Tanh)).times(d(z))),
                None if matches!(x.op(), Op::Ratio(..)) => d(a).minus(x.times(d(b))).ratio(b),
                None => d(a).minus(x.times(d(b))).over(b),
            },
            Op::Powi(a, n) => a.powi(n.saturating_sub(1)).times(f64::from(n)).times(d(a)),
            Op::Select(condition, a, b) => condition.pieces(d(a), d(b)),
            Op::Unary(Unary::Ln, a) => {
                let factors = Product::of(a).factors.into_iter();
                let terms = factors.map(|(factor, n)| d(factor).over(factor).times(f64::from(n)));
                terms.fold(x.number(0.0), Expr::plus)
            }
            Op::Unary(Unary::Abs, a) => {
                let slope = d(a);
                let sign = self.compare(Comparison::GreaterOrEqual, a, x.number(0.0));
                sign.select(1.0, -1.0).times(slope)
            }
            Op::Binary(function @ (Binary::Min | Binary::Max), a, b) => {
                let (da, db) = (d(a), d(b));
                let (smaller, larger) = if function == Binary::Min { (da, db) } else { (db, da) };
                self.compare(Comparison::LessOrEqual, a, b).select(smaller, larger)
            }
            Op::Unary(function, a) => match function.entry().derivative {
                Some(rule) => rule(a, x, d(a)),
                None => x.number(f64::NAN),
            },
            Op::Binary(function, a, b) => match function.entry().derivative {
                Some(rule) => rule([a, b], x, [d(a), d(b)]),
                None => x.number(f64::NAN),
            },
            Op::Reduce(kind, row) => self.weighted_sum(row, shares(kind, row, x), by),
            Op::Pick(row, index) => self.weighted_sum(row, index.one_hot().select(1.0, 0.0), by),
            Op::Along(kind, logits) => {
                let slope = d(logits);
                let logarithm = match row_input(x, by) {
                    Some(_) if !logits.facts().coupled => {
                        logits.along(Along::Complement).times(slope)
                    }
                    _ => slope.minus(self.tangent(logits.reduce(Reduce::LogSumExp), by)),
                };
                by_logarithm(kind, x, logarithm)
            }
            _ => x.number(0.0),
        }
    }

    fn is_constant(&self, x: Expr<'g>, by: By<'g>) -> bool {
        let wanted = match (by, self.side.as_ref().map(|side| side.course)) {
            (By::Input(i), _) | (By::Course, Some(Course::Along(i))) => 1 << i,
            (By::Course, _) => u128::MAX,
            (By::Source(source), _) => source.facts().predictions,
        };
        x.facts().predictions & wanted == 0
    }

    fn seed(&self, x: Expr<'g>, input: usize, by: By<'g>) -> Expr<'g> {
        if by != By::Course || self.side.as_ref().is_none_or(|side| side.course != Course::Oblique)
        {
            return x.number(1.0);
        }
        // Square roots of different numbers have no simple relation that a boundary could share.
        let generic = |k: f64| libm::sqrt(k + 2.9 * input as f64) % 1.0 + 0.25;
        let at = x.graph.node(Op::Position);
        if x.is_row() {
            generic(2.0) + at * (generic(3.0) + at * (0.01 * generic(5.0)))
        } else {
            x.number(generic(2.0))
        }
    }

    /// The derivative of `sum(weights * row)` with the weights held fixed.
    fn weighted_sum(&mut self, row: Expr<'g>, weights: Expr<'g>, by: By<'g>) -> Expr<'g> {
        let Some(input) = row_input(row, by) else {
            let (row, weights) = match row.op() {
                Op::Along(Along::LogSoftmax, logits) => {
                    (logits, through_log_softmax(logits, weights, self.is_last))
                }
                _ => (row, weights),
            };
            return weights.times(self.tangent(row, by)).total();
        };
        let mut result = row.number(0.0);
        let mut pending = BTreeMap::from([(row, weights)]);
        while let Some((row, weights)) = pending.pop_last() {
            let inside = |x: Expr<'g>| match x.op() {
                _ if is_source(x) || self.is_constant(x, by) => vec![],
                Op::Select(_, a, b) => vec![a, b],
                op => op.operands(),
            };
            let sources = reach([row], inside)
                .into_iter()
                .filter(|&x| is_source(x) && !self.is_constant(x, by));
            let sources: std::collections::BTreeSet<_> = sources.map(source_of).collect();
            for source in sources {
                let adjoint = weights.times(self.tangent(row, By::Source(source)));
                match source.op() {
                    Op::Along(_, logits) => {
                        let sum = pending.entry(logits).or_insert(row.number(0.0));
                        *sum = sum.plus(through_log_softmax(logits, adjoint, self.is_last));
                    }
                    _ if source == input => result = result.plus(adjoint),
                    _ => result = result.plus(adjoint.total().times(self.tangent(source, by))),
                }
            }
        }
        result
    }
}

/// The input, if the derivative is by a row of predictions.
fn row_input<'g>(near: Expr<'g>, by: By<'g>) -> Option<Expr<'g>> {
    let By::Input(i) = by else { return None };
    (near.graph.formula.inputs[i].kind == InputKind::Row).then(|| near.graph.node(Op::Input(i)))
}

/// Whether an element of a row is computed from this, rather than this being a step on the way.
fn is_source(x: Expr<'_>) -> bool {
    x.level() < Level::Element || matches!(x.op(), Op::Input(_) | Op::Along(..))
}

/// The forms of one softmax all move with its logarithm.
fn source_of(x: Expr<'_>) -> Expr<'_> {
    match x.op() {
        Op::Along(_, logits) => logits.along(Along::LogSoftmax),
        _ => x,
    }
}

/// The derivative of a form of softmax, from that of its logarithm.
fn by_logarithm<'g>(kind: Along, x: Expr<'g>, slope: Expr<'g>) -> Expr<'g> {
    match (kind, x.op()) {
        (Along::Softmax, _) => x.times(slope),
        (Along::Complement, Op::Along(_, logits)) => -logits.along(Along::Softmax).times(slope),
        _ => slope,
    }
}

/// How much each element moves a reduction.
fn shares<'g>(kind: Reduce, row: Expr<'g>, result: Expr<'g>) -> Expr<'g> {
    match kind {
        Reduce::Sum => row.number(1.0),
        Reduce::LogSumExp => row.along(Along::Softmax),
        Reduce::Norm => {
            let direction = row.ratio(result);
            direction.assume(Range::new(-1.0, 1.0));
            direction
        }
        Reduce::Max => {
            // No boundary to move off: ties share.
            let is_top = !result.exceeds(row);
            is_top.select(1.0 / is_top.select(1.0, 0.0).reduce(Reduce::Sum), 0.0)
        }
    }
}

/// Takes weights on `log_softmax(logits)` to weights on the logits. The usual `a - p * sum(a)`
/// would lose the tail where `p` rounds to 1.
fn through_log_softmax<'g>(logits: Expr<'g>, adjoint: Expr<'g>, is_last: bool) -> Expr<'g> {
    let (p, complement) = (logits.along(Along::Softmax), logits.along(Along::Complement));
    let (scale, adjoint) = adjoint.factored();
    scale.times(match adjoint.op() {
        Op::Select(picked, _, zero) if zero.is(0.0) && picked.picked().is_some() => {
            adjoint.total().times(picked.select(complement, -p))
        }
        _ if !adjoint.is_row() => {
            adjoint.times(complement.minus(p.times(adjoint.number(1.0).total() - 1.0)))
        }
        _ => {
            // The weights of the others, which the largest logit's own must not swamp.
            let is_lower = logits.reduce(Reduce::Max).exceeds(logits);
            let lower = is_lower.select(adjoint, 0.0).total();
            if is_last {
                // Only a probability above 1/2 needs care, and it is the largest.
                let (total, rest) = (adjoint.total(), -(-complement).reduce(Reduce::Max));
                let likely = (rest.scale(total) - lower).called("at_largest");
                p.exceeds(0.5).select(likely, adjoint.minus(p.times(total)))
            } else {
                let top = is_lower.select(0.0, adjoint).total();
                adjoint.times(complement).minus(p.times((top - adjoint) + lower))
            }
        }
    })
}
