//! A softmax, spelled out in passes over its row.

use crate::graph::{Along, Expr, Reduce, Unary};
use loss_formula::Comparison;

/// Where an element is not the largest of its row. That holds of NaN, so that NaN passes.
pub(super) fn is_lower<'g>(row: Expr<'g>, top: Expr<'g>) -> Expr<'g> {
    row.compare(Comparison::NotEqual, top).called("is_lower")
}

/// The parts of a softmax. The largest term, which is 1, is kept out of the sum, so that the
/// logarithm and the complement of a probability near 1 keep their digits.
pub(super) struct Softmax<'g> {
    pub top: Expr<'g>,
    is_lower: Expr<'g>,
    pub shifted: Expr<'g>,
    term: Expr<'g>,
    rest: Expr<'g>,
}

impl<'g> Softmax<'g> {
    pub fn of(logits: Expr<'g>) -> Self {
        let top = logits.reduce(Reduce::Max).called("top");
        let is_lower = is_lower(logits, top);
        let shifted = is_lower.select(logits - top, 0.0).called("shifted");
        let term = shifted.call(Unary::ExpNonpositive).called("term");
        let ties = is_lower.select(0.0, 1.0).reduce(Reduce::Sum).called("ties");
        let lower = is_lower.select(term, 0.0).reduce(Reduce::Sum).called("lower");
        Self { top, is_lower, shifted, term, rest: (lower + (ties - 1.0)).called("rest") }
    }

    pub fn ln_total(&self) -> Expr<'g> {
        self.rest.call(Unary::Ln1p).called("ln_total")
    }

    pub fn form(&self, kind: Along) -> Expr<'g> {
        let share = (1.0 / (1.0 + self.rest)).called("share");
        let probability = (self.term * share).called("probability");
        match kind {
            Along::Softmax => probability,
            Along::LogSoftmax => self.shifted - self.ln_total(),
            Along::Complement => self.is_lower.select(1.0 - probability, self.rest * share),
        }
    }
}
