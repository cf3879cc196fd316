//! The `curvature` statement.

use super::Derivatives;
use super::sides::View;
use super::tangent::Course;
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
    let entry = |(input, &root): (usize, &NodeId)| {
        let mut right = View::of(value, Course::Along(input), 1.0, Set::default());
        let mut one_sided = translator.clone();
        one_sided.translate_with(root, |op, _| match *op {
            Written::Gradient(by) => Some(right.slope(by)),
            Written::Hessian(by) => Some(right.bend(by)),
            _ => None,
        });
        let curvature = translator.clone().translate_with(root, |op, get| match *op {
            Written::Div(a, b) if get(b).varies() && !get(b).range().nonzero => {
                let (top, bottom) = (get(a), get(b));
                below([top]).contains(&derivatives.gradient[input]).then(|| {
                    let [da, db] =
                        [a, b].map(|id| right.by.derivative(one_sided.translate(id), input));
                    (top.equals(0.0) & bottom.equals(0.0)).select(da / db, top / bottom)
                })
            }
            Written::Gradient(by) => Some(derivatives.gradient[by]),
            Written::Hessian(by) => Some(derivatives.hessian[by]),
            _ => None,
        });
        undefined::value(curvature)
    };
    declared.iter().enumerate().map(entry).collect()
}
