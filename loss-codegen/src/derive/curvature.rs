//! The `curvature` statement.

use super::tangent::{Course, Differentiator, Side};
use super::{Derivatives, diagonal};
use crate::graph::{Expr, Set, below};
use crate::stabilise::Translator;
use crate::undefined;
use loss_formula::{NodeId, Op as Written};

/// The declared curvature of each prediction input.
///
/// The usual one is `gradient / residual`, which is 0/0 wherever the fit is exact. A quotient of
/// the gradient takes its limit there, from the right.
pub(crate) fn curvature<'g>(
    declared: &[NodeId],
    value: Expr<'g>,
    translator: &Translator<'g>,
    derivatives: &Derivatives<'g>,
) -> Vec<Expr<'g>> {
    let side = Side { course: Course::Diagonal, sign: 1.0, smooth: Set::default() };
    let mut right = Differentiator::on(side);
    let moved = right.moved(value);
    let right_gradient = super::gradient(moved, &mut right);
    let right_hessian = diagonal(&right_gradient, &mut right);
    let entry = |(input, &root): (usize, &NodeId)| {
        let mut one_sided = translator.clone();
        one_sided.translate_with(root, |op, _| placeholder(op, &right_gradient, &right_hessian));
        let curvature = translator.clone().translate_with(root, |op, get| match *op {
            Written::Div(a, b) if get(b).varies() && !get(b).range().nonzero => {
                let (top, bottom) = (get(a), get(b));
                below([top]).contains(&derivatives.gradient[input]).then(|| {
                    let [da, db] =
                        [a, b].map(|id| right.derivative(one_sided.translate(id), input));
                    (top.equals(0.0) & bottom.equals(0.0)).select(da / db, top / bottom)
                })
            }
            _ => placeholder(op, &derivatives.gradient, &derivatives.hessian),
        });
        undefined::value(curvature)
    };
    declared.iter().enumerate().map(entry).collect()
}

fn placeholder<'g>(op: &Written, gradient: &[Expr<'g>], hessian: &[Expr<'g>]) -> Option<Expr<'g>> {
    match *op {
        Written::Gradient(input) => Some(gradient[input]),
        Written::Hessian(input) => Some(hessian[input]),
        _ => None,
    }
}
