//! Holds the generated code to the claims `smooth`, `convex`, `nonnegative` and `estimates`.

use loss_core::{Loss, Order};
use loss_formula::{Formula, Point, Precision, Sampler, Verdict, check_claim};

const PARAMETER_SETS: usize = 12;

/// Seeks a counterexample at the loss's own parameters, and then at a spread of others.
pub(crate) fn check(loss: &dyn Loss, formula: &Formula, claim: usize, seed: u64) -> Verdict {
    let mut sets = vec![loss.parameters()];
    let spread = Sampler::new(formula, Precision::Double, seed).parameter_sets(PARAMETER_SETS);
    sets.extend(spread.into_iter().filter(|set| *set != loss.parameters()));
    check_claim(formula, claim, &sets, seed, &mut |parameters, point| {
        let arguments = by_argument(formula, point);
        let slices: Vec<&[f64]> = arguments.iter().map(Vec::as_slice).collect();
        let result =
            loss.with_parameters(parameters).ok()?.sample(Order::Gradient, &slices).ok()?;
        Some((result.value, result.gradient.concat()))
    })
}

/// Joins the named elements of each fixed row.
fn by_argument(formula: &Formula, point: &Point) -> Vec<Vec<f64>> {
    let mut arguments = vec![Vec::new(); formula.arguments.len()];
    for (input, numbers) in formula.inputs.iter().zip(point) {
        arguments[input.argument].extend(numbers);
    }
    arguments
}
