//! Proves that the gradient is continuous across a boundary, so that either piece serves on it.

use super::Differentiator;
use crate::algebra::{Polynomial, constant};
use crate::graph::{Expr, Op, Unary, below};
use loss_formula::Comparison;

/// Larger gradients are not worth the attempt: they get both sides computed.
const LARGEST: usize = 160;

/// Whether every one of `gradients` is the same on both sides of `comparison`, for all data and
/// parameters and however the other comparisons fall.
pub(super) fn is_smooth<'g>(comparison: Expr<'g>, gradients: &[Expr<'g>]) -> bool {
    let nodes = below(gradients.iter().copied());
    let is_reduced = |x: &Expr<'g>| matches!(x.op(), Op::Reduce(..) | Op::Along(..) | Op::Pick(..));
    if nodes.len() > LARGEST || nodes.iter().any(|x| is_reduced(x) && x.varies()) {
        return false;
    }
    // Inside another comparison, it has a say in which way that one falls.
    let conditions = nodes.iter().filter(|x| matches!(x.op(), Op::Compare(..)));
    if below(conditions.flat_map(|x| x.op().operands())).contains(&comparison) {
        return false;
    }
    let agree = |input, root| {
        gradients.iter().all(|&gradient| {
            let [a, b] =
                [true, false].map(|truth| on_boundary(gradient, comparison, truth, input, root));
            constant(a - b) == Some(0.0)
        })
    };
    roots(comparison).is_some_and(|(input, roots)| roots.into_iter().all(|root| agree(input, root)))
}

/// A prediction, and every value of it that lies on the boundary.
fn roots(comparison: Expr<'_>) -> Option<(Expr<'_>, Vec<Expr<'_>>)> {
    let Op::Compare(kind, a, b) = comparison.op() else { return None };
    if matches!(kind, Comparison::Equal | Comparison::NotEqual) {
        return None;
    }
    let index = comparison.facts().predictions.trailing_zeros() as usize;
    let input = a.graph.node(Op::Input(index));
    let gaps = match (a.argument_of(Unary::Abs), b.argument_of(Unary::Abs)) {
        (Some(x), None) => vec![x - b, x + b],
        (None, Some(x)) => vec![x - a, x + a],
        _ => vec![a - b],
    };
    let root = |gap| {
        let slope = Differentiator::default().derivative(gap, index);
        let is_linear = !slope.varies() && is_arithmetic(gap);
        let at_zero =
            gap.rebuild(|old, op| if old == input { a.number(0.0) } else { a.graph.make(op) });
        Some(Polynomial::of(-at_zero / slope).filter(|_| is_linear)?.build(a))
    };
    Some((input, gaps.into_iter().map(root).collect::<Option<_>>()?))
}

/// Whether the prediction enters through arithmetic alone.
fn is_arithmetic(x: Expr<'_>) -> bool {
    below([x]).into_iter().filter(|x| x.varies()).all(|x| {
        matches!(
            x.op(),
            Op::Input(_) | Op::Neg(_) | Op::Add(..) | Op::Sub(..) | Op::Mul(..) | Op::Div(..)
        )
    })
}

/// The gradient with the comparison decided and the input replaced, in a normal form.
fn on_boundary<'g>(
    gradient: Expr<'g>,
    comparison: Expr<'g>,
    truth: bool,
    input: Expr<'g>,
    root: Expr<'g>,
) -> Expr<'g> {
    let graph = gradient.graph;
    let normal = |x: Expr<'g>| Polynomial::of(x).map_or(x, |sum| sum.build(x));
    gradient.rebuild(|old, op| match op {
        _ if old == comparison => graph.truth(truth),
        _ if old == input => root,
        Op::Compare(kind, a, b) if old.varies() => {
            // Another comparison that ties here stays undecided, since it may move either way.
            let gap = normal(a - b);
            match (gap.range().is_positive(), gap.range().is_negative()) {
                (true, _) => a.number(1.0).compare(kind, 0.0),
                (_, true) => a.number(-1.0).compare(kind, 0.0),
                _ => old,
            }
        }
        Op::Unary(..) | Op::Binary(..) | Op::Select(..) => graph.make(op.map(normal)),
        op => graph.make(op),
    })
}
