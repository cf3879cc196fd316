//! Faults that other loss code has had, each with the formula as its author typed it.
//!
//! The right values are from mpmath at 60 digits, or from the contract at a kink.

mod formulas;
mod numerics;
mod reductions;

use std::panic::{AssertUnwindSafe, catch_unwind};

use loss_core::{Column, DynBatch, Float, Loss, Order, Reduction};

/// What a case must give. An empty list is not checked.
struct Right {
    value: &'static [f64],
    gradient: &'static [f64],
    hessian: &'static [f64],
}

/// A float type with the accuracy that the cases ask of it.
trait Checked: Float + Into<f64> {
    const RELATIVE: f64;
    const LEAST: f64;
}

impl Checked for f32 {
    const RELATIVE: f64 = 1e-5;
    const LEAST: f64 = f32::MIN_POSITIVE as f64;
}

impl Checked for f64 {
    const RELATIVE: f64 = 1e-12;
    const LEAST: f64 = f64::MIN_POSITIVE;
}

fn matches<F: Checked>(found: F, right: f64) -> bool {
    let found: f64 = found.into();
    let underflows = right != 0.0 && right.abs() < F::LEAST && found.abs() < F::LEAST;
    (found - right).abs() <= F::RELATIVE * right.abs() || underflows
}

#[track_caller]
fn assert_matches<F: Checked>(what: &str, found: impl IntoIterator<Item = F>, right: &[f64]) {
    let found: Vec<F> = found.into_iter().collect();
    let agree = found.len() == right.len() && found.iter().zip(right).all(|(a, b)| matches(*a, *b));
    let found: Vec<f64> = found.into_iter().map(Into::into).collect();
    assert!(right.is_empty() || agree, "the {what} is {found:?}, not {right:?}");
}

impl Right {
    /// Checks a batch's reduced value and its derivatives.
    #[track_caller]
    fn assert_reduced<F: Checked>(&self, batch: &DynBatch<'_, F>) {
        assert_matches("value", [batch.value().unwrap()], self.value);
        self.assert_derivatives(batch);
    }

    #[track_caller]
    fn assert_derivatives<F: Checked>(&self, batch: &DynBatch<'_, F>) {
        assert_matches("gradient", batch.gradient().unwrap().remove(0), self.gradient);
        if !self.hessian.is_empty() {
            assert_matches("Hessian", batch.hessian().unwrap().remove(0), self.hessian);
        }
    }

    /// Checks each sample of a loss of two numbers, in a batch and alone.
    #[track_caller]
    fn assert_each<F: Checked>(&self, loss: &dyn Loss, inputs: [&[f64]; 2]) {
        let [p, y] = inputs.map(narrowed::<F>);
        let columns = [&p, &y].map(|x| Column::from_slice(x, &[x.len()]).unwrap());
        let batch = DynBatch::<F>::new(loss, columns).reduction(Reduction::Sum);
        assert_matches("value", batch.per_sample().unwrap(), self.value);
        self.assert_derivatives(&batch);

        let alone =
            p.iter().zip(&y).map(|(p, y)| loss.sample(Order::Hessian, &[&[*p], &[*y]]).unwrap());
        let alone: Vec<_> = alone.collect();
        assert_matches("one-sample value", alone.iter().map(|x| x.value), self.value);
        assert_matches(
            "one-sample gradient",
            alone.iter().map(|x| x.gradient[0][0]),
            self.gradient,
        );
        assert_matches("one-sample Hessian", alone.iter().map(|x| x.hessian[0][0]), self.hessian);
    }

    /// Checks one sample of a loss of two rows.
    #[track_caller]
    fn assert_rows<F: Checked>(&self, loss: &dyn Loss, inputs: [&[f64]; 2]) {
        let rows = inputs.map(narrowed::<F>);
        let columns = rows.each_ref().map(|x| Column::from_slice(x, &[1, x.len()]).unwrap());
        self.assert_reduced(&DynBatch::<F>::new(loss, columns));
    }
}

fn narrowed<F: Checked>(numbers: &[f64]) -> Vec<F> {
    numbers.iter().map(|x| F::nearest(*x)).collect()
}

/// The report of a generated test that fails, or `None` if it passes.
fn objection(test: impl FnOnce()) -> Option<String> {
    let panic = catch_unwind(AssertUnwindSafe(test)).err()?;
    Some(*panic.downcast::<String>().expect("a generated test panics with its report"))
}
