//! The gradient on a boundary, from the slopes on its two sides.

use crate::graph::{Binary, Expr, Op};
use loss_formula::Comparison::{Greater, GreaterOrEqual, Less, LessOrEqual};

/// The slope of the side on which the loss falls faster, the right on a tie, or 0 if it falls on
/// neither. Where the two are equal, that is their value.
pub(super) fn steepest<'g>(left: Expr<'g>, right: Expr<'g>) -> Expr<'g> {
    within(left, right, 6)
}

fn within<'g>(left: Expr<'g>, right: Expr<'g>, depth: usize) -> Expr<'g> {
    let (falls_left, falls_right) =
        (!left.range().is_nonpositive(), !right.range().is_nonnegative());
    match (left.op(), right.op()) {
        _ if left == right => return left,
        _ if !falls_left && !falls_right => return left.number(0.0),
        _ if depth == 0 => {}
        (Op::Select(c, a, b), Op::Select(d, x, y)) if c == d => {
            return c.select(within(a, x, depth - 1), within(b, y, depth - 1));
        }
        (Op::Select(c, a, b), Op::Select(d, x, y)) if (a, b) == (x, y) => {
            if let Some(slope) = at_tie(c, d, a, b, depth) {
                return slope;
            }
        }
        (Op::Mul(zero, k, a), Op::Mul(_, m, b)) if k == m && k.range().is_nonnegative() => {
            return k.graph.make(Op::Mul(zero, k, within(a, b, depth - 1)));
        }
        _ => {}
    }
    let (left, right) = (left.called("from_left"), right.called("from_right"));
    (left + right).exceeds(0.0).select(left.call2(Binary::Max, 0.0), right.call2(Binary::Min, 0.0))
}

/// Three pieces, where the sides choose between `a` and `b` by conditions that differ only at a tie.
fn at_tie<'g>(
    left: Expr<'g>,
    right: Expr<'g>,
    a: Expr<'g>,
    b: Expr<'g>,
    depth: usize,
) -> Option<Expr<'g>> {
    let (Op::Compare(first, x, y), Op::Compare(second, u, v)) = (left.op(), right.op()) else {
        return None;
    };
    let (above, below) = if matches!(first, Greater | GreaterOrEqual) { (a, b) } else { (b, a) };
    let tie = match (first, second) {
        _ if (x, y) != (u, v) => return None,
        (Greater, GreaterOrEqual) | (Less, LessOrEqual) => within(b, a, depth - 1),
        (GreaterOrEqual, Greater) | (LessOrEqual, Less) => within(a, b, depth - 1),
        _ => return None,
    };
    Some(x.compare(Greater, y).select(above, x.compare(Less, y).select(below, tie)))
}
