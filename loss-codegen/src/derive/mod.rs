//! The gradient and the Hessian's diagonal, right on boundaries too.

mod curvature;
mod kink;
mod sides;
mod smooth;
mod tangent;

pub(crate) use curvature::curvature;
pub(crate) use tangent::Differentiator;

use crate::graph::{Expr, Op, Set, below};
use sides::Sides;

/// Most comparisons that a proof of smoothness is tried for.
const PROOFS: usize = 12;

/// Each list has one entry for each prediction input.
pub(crate) struct Derivatives<'g> {
    pub gradient: Vec<Expr<'g>>,
    pub hessian: Vec<Expr<'g>>,
    /// The gradient of the selected piece, which is the gradient everywhere off the boundaries.
    pub piecewise: Vec<Expr<'g>>,
}

/// Differentiates a loss whose domain is where all the requirements hold.
pub(crate) fn derive<'g>(value: Expr<'g>, requirements: &[Expr<'g>]) -> Derivatives<'g> {
    let mut selected = Differentiator::default();
    let inputs = 0..value.graph.formula.prediction_inputs().len();
    let piecewise: Vec<_> = inputs.map(|input| selected.derivative(value, input)).collect();
    let boundaries = comparisons(&piecewise);
    let provable = boundaries.iter().take(PROOFS).copied();
    let smooth: Set<'g> = provable.filter(|&c| smooth::is_smooth(c, &piecewise)).collect();
    let kinks: Vec<_> = boundaries.iter().copied().filter(|c| !smooth.contains(c)).collect();
    let sides = Sides { value, requirements, boundaries, smooth, kinks };
    let entries = piecewise.iter().enumerate();
    let mut last = Differentiator::last();
    let gradient = entries.clone().map(|(input, &slope)| match sides.kinks[..] {
        // Only a softmax has a quicker form.
        [] if value.graph.formula.has_rows() => last.derivative(value, input),
        [] => slope,
        _ => sides.gradient(input, slope),
    });
    let gradient = gradient.collect();
    let hessian =
        entries.map(|(input, &slope)| sides.hessian(input, selected.derivative(slope, input)));
    Derivatives { gradient, hessian: hessian.collect(), piecewise }
}

/// The comparisons that a prediction can cross.
fn comparisons<'g>(roots: &[Expr<'g>]) -> Vec<Expr<'g>> {
    let nodes = below(roots.iter().copied()).into_iter();
    nodes.filter(|x| matches!(x.op(), Op::Compare(..)) && x.varies()).collect()
}
