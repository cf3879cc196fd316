//! Sums over a softmax that need not wait for its total, and so share the pass that finds it.

use super::arithmetic::product;
use super::softmax::Softmax;
use crate::graph::{Expr, Map, Op, Reduce, Set, Zero, below};

/// More sums than this cost as much as the pass that they save.
const MOST_TERMS: usize = 4;

/// A number of the sample, times a row that waits for no total.
type Term<'g> = (Expr<'g>, Expr<'g>);

/// The sum of a lowered row, with all that these softmaxes' totals decide taken out of it.
///
/// No product of two sums is multiplied out. So each new term is at most as large as one that was
/// rounded anyway, and the error keeps its size.
pub(super) fn fused_sum<'g>(row: Expr<'g>, softmaxes: &[Softmax<'g>]) -> Option<Expr<'g>> {
    let one = row.number(1.0);
    let factors: Set<'g> = softmaxes.iter().flat_map(Softmax::factors).collect();
    // Only what waits for a total has an entry.
    let mut waiting: Map<'g, Option<Vec<Term<'g>>>> = Map::default();
    waiting.extend(softmaxes.iter().map(|softmax| (softmax.rest, None)));
    for x in below([row]) {
        if x.op().operands().iter().any(|operand| waiting.contains_key(operand)) {
            let of = |x| waiting.get(&x).cloned().unwrap_or_else(|| Some(vec![(one, x)]));
            let terms = match x.op() {
                _ if factors.contains(&x) => Some(vec![(x, one)]),
                Op::Select(condition, ..) if waiting.contains_key(&condition) => None,
                op if x.is_row() => terms(op, of),
                _ => None,
            };
            waiting.insert(x, terms.filter(|terms| terms.len() <= MOST_TERMS));
        }
    }
    let total = |row: Expr<'g>| {
        let known = softmaxes.iter().find(|softmax| softmax.term == row);
        known.map_or_else(|| row.reduce(Reduce::Sum), Softmax::total)
    };
    let terms = waiting.remove(&row)??.into_iter();
    Some(terms.fold(row.number(0.0), |sum, (factor, row)| sum + factor * total(row)))
}

fn terms<'g>(
    op: Op<Expr<'g>>,
    of: impl Fn(Expr<'g>) -> Option<Vec<Term<'g>>>,
) -> Option<Vec<Term<'g>>> {
    let each = |x, change: &dyn Fn(Term<'g>) -> Term<'g>| {
        Some(of(x)?.into_iter().map(change).collect::<Vec<_>>())
    };
    let negated = |x| each(x, &|(k, row)| if k.is(1.0) { (k, -row) } else { (-k, row) });
    match op {
        Op::Neg(a) => negated(a),
        Op::Add(a, b) => Some(joined(of(a)?, of(b)?)),
        Op::Sub(a, b) => Some(joined(of(a)?, negated(b)?)),
        Op::Mul(zero, a, b) => match (&of(a)?[..], &of(b)?[..]) {
            (&[(j, a)], _) => each(b, &|(k, b)| (j * k, scaled(zero, a, b))),
            (_, &[(k, b)]) if zero == Zero::Neither => each(a, &|(j, a)| (j * k, a * b)),
            _ => None,
        },
        Op::Select(c, a, b) if b.is(0.0) => each(a, &|(k, row)| (k, c.select(row, 0.0))),
        Op::Select(c, a, b) if a.is(0.0) => each(b, &|(k, row)| (k, c.select(0.0, row))),
        _ => None,
    }
}

fn scaled<'g>(zero: Zero, a: Expr<'g>, b: Expr<'g>) -> Expr<'g> {
    product(if a.is(1.0) || b.is(1.0) { Zero::Neither } else { zero }, a, b)
}

/// The terms of both, with those that have no factor added up before they are summed.
fn joined<'g>(mut terms: Vec<Term<'g>>, others: Vec<Term<'g>>) -> Vec<Term<'g>> {
    for (factor, row) in others {
        match terms.iter_mut().find(|term| term.0.is(1.0) && factor.is(1.0)) {
            Some(term) => term.1 = term.1 + row,
            None => terms.push((factor, row)),
        }
    }
    terms
}
