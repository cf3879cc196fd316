//! A softmax, spelled out in passes over its row.

use crate::graph::{Along, Expr, Name, Op, Reduce, Unary};
use loss_formula::Comparison;

const LOWER: &str = "lower";

/// Where an element is not the largest of its row. That holds of NaN, so that NaN passes.
pub(super) fn is_lower<'g>(row: Expr<'g>, top: Expr<'g>) -> Expr<'g> {
    row.compare(Comparison::NotEqual, top).called("is_lower")
}

/// Whether this is how derivatives spell [`is_lower`].
pub(super) fn is_below_top(condition: Expr<'_>) -> bool {
    matches!(condition.op(), Op::Switch(top, x) if top.op() == Op::Reduce(Reduce::Max, x))
}

/// The parts of a softmax. The largest term, which is 1, is kept out of the sum, so that the
/// logarithm and the complement of a probability near 1 keep their digits.
pub(super) struct Softmax<'g> {
    pub top: Expr<'g>,
    is_lower: Expr<'g>,
    shifted: Expr<'g>,
    pub term: Expr<'g>,
    pub rest: Expr<'g>,
}

impl<'g> Softmax<'g> {
    /// If `by_root`, each term is the square of its [`Self::root`]'s, which spares an exponential.
    pub fn of(logits: Expr<'g>, by_root: bool) -> Self {
        let top = logits.reduce(Reduce::Max).called("top");
        let is_lower = is_lower(logits, top);
        let shifted = is_lower.select(logits - top, 0.0).called("shifted");
        let term = if by_root {
            root(shifted) * root(shifted)
        } else {
            shifted.call(Unary::ExpNonpositive)
        };
        let term = term.called("term");
        let ties = is_lower.select(0.0, 1.0).reduce(Reduce::Sum).called("ties");
        let lower = is_lower.select(term, 0.0).reduce(Reduce::Sum).called(LOWER);
        Self { top, is_lower, shifted, term, rest: (lower + (ties - 1.0)).called("rest") }
    }

    /// The sum of the terms.
    pub fn total(&self) -> Expr<'g> {
        1.0 + self.rest
    }

    /// Whether its total can be NaN although no input is.
    pub fn can_be_undefined(&self) -> bool {
        self.top.range().nan
    }

    pub fn ln_total(&self) -> Expr<'g> {
        self.rest.call(Unary::Ln1p).called("ln_total")
    }

    /// The largest probability.
    pub fn share(&self) -> Expr<'g> {
        (1.0 / self.total()).called("share")
    }

    /// The sum of all other probabilities.
    pub fn others(&self) -> Expr<'g> {
        self.rest * self.share()
    }

    /// The square roots of the probabilities, also where those underflow.
    pub fn root(&self) -> Expr<'g> {
        root(self.shifted) * self.share().call(Unary::Sqrt)
    }

    pub fn form(&self, kind: Along) -> Expr<'g> {
        let probability = (self.term * self.share()).called("probability");
        match kind {
            Along::Softmax => probability,
            Along::LogSoftmax => self.shifted - self.ln_total(),
            Along::Complement => self.is_lower.select(1.0 - probability, self.others()),
        }
    }
}

fn root(shifted: Expr<'_>) -> Expr<'_> {
    (0.5 * shifted).call(Unary::ExpNonpositive).called("root")
}

/// The logits, if this is `exp(log_softmax(logits) / 2)`.
pub(super) fn root_of(x: Expr<'_>) -> Option<Expr<'_>> {
    let Op::Mul(_, a, b) = x.argument_of(Unary::Exp)?.op() else { return None };
    [(a, b), (b, a)].into_iter().find_map(|(half, logs)| match logs.op() {
        Op::Along(Along::LogSoftmax, logits) if half.is(0.5) => Some(logits),
        _ => None,
    })
}

/// The logits, if the row is their softmax (true) or that less 1 (false).
pub(super) fn largest_of(row: Expr<'_>) -> Option<(Expr<'_>, bool)> {
    let (row, is_negated) = if let Op::Neg(row) = row.op() { (row, true) } else { (row, false) };
    match (row.op(), is_negated) {
        (Op::Along(Along::Softmax, logits), false) => Some((logits, true)),
        (Op::Along(Along::Complement, logits), true) => Some((logits, false)),
        _ => None,
    }
}

/// Whether this is the sum of a softmax that is a number for all inputs but NaN, even where the
/// branch that needs it is not taken.
pub(crate) fn is_nan_only_by_input(x: Expr<'_>) -> bool {
    let (Some(Name::Suggested(LOWER)), Op::Reduce(_, terms)) = (x.name(), x.op()) else {
        return false;
    };
    let Op::Select(is_lower, ..) = terms.op() else { return false };
    matches!(is_lower.op(), Op::Compare(_, logits, _) if matches!(logits.op(), Op::Input(_)))
}
