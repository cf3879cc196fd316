//! Long batches and long rows take paths through the kernels that short probes do not.

use loss_core::{Column, DynBatch, Evaluation, InstructionSet, Loss, Order, Reduction};
use loss_formula::{ArgumentKind, Formula, Point, Precision, Sampler, Spread};
use rayon::prelude::*;

/// For each argument, the numbers of all samples.
fn columns(formula: &Formula, points: &[&Point]) -> Vec<Vec<f64>> {
    let mut columns = vec![Vec::new(); formula.arguments.len()];
    for (input, numbers) in points.iter().flat_map(|point| formula.inputs.iter().zip(*point)) {
        columns[input.argument].extend(numbers);
    }
    columns
}

fn batch<'a>(
    loss: &'a dyn Loss,
    formula: &Formula,
    columns: &'a [Vec<f64>],
    samples: usize,
) -> DynBatch<'a, f64> {
    let columns = columns.iter().zip(&formula.arguments).map(|(numbers, argument)| {
        let is_row = matches!(argument.kind, ArgumentKind::Row | ArgumentKind::Fixed(_));
        let shape = [samples, numbers.len() / samples];
        Column::from_slice(numbers, &shape[..1 + usize::from(is_row)]).unwrap()
    });
    DynBatch::new(loss, columns).reduction(Reduction::Sum)
}

fn alone(loss: &dyn Loss, formula: &Formula, point: &Point) -> Evaluation<f64> {
    let arguments = columns(formula, &[point]);
    loss.sample(Order::Hessian, &arguments.iter().map(Vec::as_slice).collect::<Vec<_>>()).unwrap()
}

/// Calls `check` on each loss with a batch of ordinary points, for short rows and for long ones.
fn for_each_batch(check: impl Fn(&dyn Loss, &Formula, &[&Point]) + Sync) {
    loss_catalog::all().par_iter().for_each(|loss| {
        let formula: Formula = loss.declaration().source.parse().unwrap();
        let has_rows = formula.arguments.iter().any(|argument| argument.kind == ArgumentKind::Row);
        for &(len, samples) in if has_rows { &[(5, 75), (131, 5)][..] } else { &[(1, 611)] } {
            let mut sampler = Sampler::new(&formula, Precision::Double, 1);
            sampler.set_row_len(len);
            let mut points = sampler.points(&loss.parameters(), Spread::Ordinary, 7);
            // The edge of a domain may have an infinite loss, and a norm at 0 an infinite Hessian.
            points.retain(|point| {
                let Evaluation { value, hessian, .. } = alone(&**loss, &formula, point);
                hessian.iter().flatten().chain([&value]).all(|x| x.is_finite())
            });
            assert!(points.len() >= 3, "{loss:?}");
            check(&**loss, &formula, &points.iter().cycle().take(samples).collect::<Vec<_>>());
        }
    });
}

/// The one-sample results are what the generated tests hold against the reference.
#[test]
fn every_instruction_set_agrees_with_the_one_sample_calls() {
    for_each_batch(|loss, formula, points| {
        let alone: Vec<_> = points.iter().map(|point| alone(loss, formula, point)).collect();
        let mut expected: Vec<_> = alone.iter().map(|sample| sample.value).collect();
        for at in 0..formula.predictions {
            expected.extend(alone.iter().flat_map(|sample| &sample.gradient[at]));
        }
        for at in 0..formula.predictions {
            expected.extend(alone.iter().flat_map(|sample| &sample.hessian[at]));
        }
        let columns = columns(formula, points);
        for instructions in InstructionSet::available() {
            let batch = batch(loss, formula, &columns, points.len()).instruction_set(instructions);
            let results = [
                vec![batch.per_sample().unwrap()],
                batch.gradient().unwrap(),
                batch.hessian().unwrap(),
            ];
            let observed: Vec<_> = results.iter().flatten().flatten().collect();
            assert_eq!(observed.len(), expected.len());
            for (observed, expected) in observed.into_iter().zip(&expected) {
                let is_close = (observed - expected).abs() <= 1e-11 * expected.abs().max(1.0);
                assert!(is_close, "{loss:?} on {instructions:?}: {observed} is not {expected}");
            }
        }
    });
}

#[test]
fn a_nan_in_any_argument_is_blamed_on_its_sample() {
    for_each_batch(|loss, formula, points| {
        for argument in 0..formula.arguments.len() {
            for sample in points.len() - 3..points.len() {
                let mut columns = columns(formula, points);
                let width = columns[argument].len() / points.len();
                columns[argument][sample * width + sample % width] = f64::NAN;
                let error = batch(loss, formula, &columns, points.len()).gradient().err();
                assert_eq!(error.and_then(|error| error.sample()), Some(sample), "{loss:?}");
            }
        }
    });
}
