//! Sums over a softmax that need not wait for its total, and so share the pass that finds it.

use super::arithmetic::product;
use super::softmax::Softmax;
use crate::graph::{Expr, Map, Op, Reduce, Unary, Zero, below};

/// With more, their sums cost as much as the pass that they save.
const MOST_LOGARITHMS: usize = 2;

/// `scale * (row + Σ logarithm * its row)`. Only the scale and the logarithms wait for a total.
#[derive(Clone)]
struct Apart<'g> {
    scale: Expr<'g>,
    row: Expr<'g>,
    logarithms: Vec<(Expr<'g>, Expr<'g>)>,
}

/// The sum of a lowered row, with all that the totals of these softmaxes decide taken out of it.
/// If `is_part`, the row is a selection from one whose whole sum is needed too.
pub(super) fn fused_sum<'g>(
    row: Expr<'g>,
    is_part: bool,
    softmaxes: &[Softmax<'g>],
) -> Option<Expr<'g>> {
    if softmaxes.is_empty() {
        return None;
    }
    let (zero, one) = (row.number(0.0), row.number(1.0));
    let plain = |scale, row| Apart { scale, row, logarithms: Vec::new() };
    // Only what waits for a total has an entry.
    let mut waiting: Map<'g, Option<Apart<'g>>> = Map::default();
    for softmax in softmaxes {
        let scales = [softmax.share(), softmax.share().call(Unary::Sqrt)];
        let logarithm = Apart { logarithms: vec![(softmax.ln_total(), one)], ..plain(one, zero) };
        waiting.extend(scales.map(|scale| (scale, Some(plain(scale, one)))));
        waiting.extend([(softmax.rest, None), (softmax.ln_total(), Some(logarithm))]);
    }
    // A total that is NaN must not reach a sum from a branch that is not taken.
    let is_defined = !softmaxes.iter().any(Softmax::can_be_undefined);
    for x in below([row]) {
        if !waiting.contains_key(&x) && x.op().operands().iter().any(|x| waiting.contains_key(x)) {
            let apart = match x.op() {
                _ if !x.is_row() => None,
                Op::Select(c, ..)
                    if waiting.contains_key(&c) || !(is_defined || is_part && x == row) =>
                {
                    None
                }
                op => apart(op, |x| waiting.get(&x).cloned().unwrap_or(Some(plain(one, x)))),
            };
            waiting.insert(x, apart);
        }
    }
    let total = |row: Expr<'g>| {
        let known = softmaxes.iter().find(|softmax| softmax.term == row);
        known.map_or_else(|| row.reduce(Reduce::Sum), Softmax::total)
    };
    let Apart { scale, row, logarithms } = waiting.remove(&row)??;
    Some(scale * logarithms.into_iter().fold(total(row), |sum, (log, row)| sum + log * total(row)))
}

/// Elements on one scale are added before they are summed. Those on different scales would have to
/// be summed apart, and where they cancel exactly, that would lose the other elements.
fn apart<'g>(op: Op<Expr<'g>>, of: impl Fn(Expr<'g>) -> Option<Apart<'g>>) -> Option<Apart<'g>> {
    match op {
        Op::Neg(a) => Some(of(a)?.negated()),
        Op::Add(a, b) => of(a)?.plus(of(b)?),
        Op::Sub(a, b) => of(a)?.plus(of(b)?.negated()),
        Op::Mul(zero, a, b) => match (of(a)?, of(b)?) {
            (a, b) if a.logarithms.is_empty() => a.times(zero, b),
            (a, b) if b.logarithms.is_empty() && zero == Zero::Neither => b.times(zero, a),
            _ => None,
        },
        Op::Select(c, a, b) if b.is(0.0) => Some(of(a)?.map(|row| c.select(row, 0.0))),
        Op::Select(c, a, b) if a.is(0.0) => Some(of(b)?.map(|row| c.select(0.0, row))),
        _ => None,
    }
}

impl<'g> Apart<'g> {
    fn map(mut self, change: impl Fn(Expr<'g>) -> Expr<'g>) -> Self {
        self.logarithms.iter_mut().for_each(|(_, row)| *row = change(*row));
        Self { row: change(self.row), ..self }
    }

    fn negated(mut self) -> Self {
        self.logarithms.iter_mut().for_each(|(log, _)| *log = -*log);
        Self { row: -self.row, ..self }
    }

    fn plus(mut self, other: Self) -> Option<Self> {
        for (log, row) in other.logarithms {
            match self.logarithms.iter_mut().find(|entry| entry.0 == log || entry.0 == -log) {
                Some((own, sum)) => *sum = if *own == log { *sum + row } else { *sum - row },
                None => self.logarithms.push((log, row)),
            }
        }
        (self.scale == other.scale && self.logarithms.len() <= MOST_LOGARITHMS)
            .then(|| Self { row: self.row + other.row, ..self })
    }

    /// `self` has no logarithms. Without its own, the other's largest element is 0, which must not
    /// meet a pole.
    fn times(self, zero: Zero, other: Self) -> Option<Self> {
        let times = |row: Expr<'g>| {
            let is_one = self.row.is(1.0) || row.is(1.0);
            product(if is_one { Zero::Neither } else { zero }, self.row, row)
        };
        (other.logarithms.is_empty() || !self.row.facts().singular)
            .then(|| Self { scale: self.scale * other.scale, ..other.map(times) })
    }
}
