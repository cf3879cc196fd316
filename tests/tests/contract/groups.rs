//! Long rows go through each pass in groups of samples. No sample may see another's numbers.

use super::*;
use loss_core::ndarray::{Array1, Array2};
use loss_core::{Float, InstructionSet, Reduction};

loss! {
    /// Its passes need a number, a condition and an index of the sample, and a kept element.
    #[no_tests]
    Mixed((logits: [_], shift), target: [_], label: usize, is_cubic: bool, [a, b]) {
        let gap = logits + shift - target;
        -a * log_softmax(logits)[label] + b * sum(if is_cubic { gap.powi(3) } else { gap * gap })
    }
}

struct Samples {
    logits: Array2<f32>,
    shifts: Vec<f32>,
    targets: Array2<f32>,
    labels: Vec<i64>,
    is_cubic: Vec<bool>,
    factors: Array2<f32>,
    weights: Vec<f32>,
}

impl Samples {
    /// An absent sample holds NaN and a label out of range.
    fn new(count: usize, len: usize, is_absent: fn(usize) -> bool) -> Self {
        let rows = |len, low, high, seed| {
            Array2::from_shape_vec((count, len), numbers(count * len, low, high, seed)).unwrap()
        };
        let mut samples = Self {
            logits: rows(len, 0.0, 3.0, 1),
            shifts: numbers(count, 1.0, 2.0, 2),
            targets: rows(len, -2.0, 0.0, 3),
            labels: (0..count).map(|i| ((7 * i + len - 1) % len) as i64).collect(),
            is_cubic: (0..count).map(|i| i % 3 == 0).collect(),
            factors: rows(2, 0.5, 1.0, 4),
            weights: numbers(count, 0.5, 2.0, 5),
        };
        for i in (0..count).filter(|&i| is_absent(i)) {
            (samples.weights[i], samples.labels[i], samples.shifts[i]) = (0.0, -100, f32::NAN);
            samples.logits.row_mut(i).fill(f32::NAN);
        }
        samples
    }

    /// By hand: the losses, and the weighted gradients by the logits and by the shifts.
    fn expected(&self) -> [Vec<f64>; 3] {
        let [mut losses, mut by_logit, mut by_shift] = [Vec::new(), Vec::new(), Vec::new()];
        for (i, logits) in self.logits.mapv(f64::from).rows().into_iter().enumerate() {
            let weight = f64::from(self.weights[i]);
            let [a, b] = [0, 1].map(|j| f64::from(self.factors[[i, j]]));
            let gap = &logits + f64::from(self.shifts[i]) - self.targets.row(i).mapv(f64::from);
            let (power, total) = (2 + i32::from(self.is_cubic[i]), logits.exp().sum());
            let (mut loss, mut row, mut slopes) = (0.0, Array1::zeros(logits.len()), 0.0);
            if weight > 0.0 {
                let label = self.labels[i] as usize;
                loss = a * (total.ln() - logits[label]) + b * gap.powi(power).sum();
                row = b * f64::from(power) * gap.powi(power - 1);
                slopes = row.sum();
                row += &(a * logits.exp() / total);
                row[label] -= a;
            }
            losses.push(loss);
            by_logit.extend(weight * row);
            by_shift.push(weight * slopes);
        }
        [losses, by_logit, by_shift]
    }

    fn observed<F: Float + From<f32> + Into<f64>>(
        &self,
        set: InstructionSet,
    ) -> Result<(f64, [Vec<F>; 3]), Error> {
        let logits = self.logits.mapv(F::from);
        let shifts: Vec<F> = self.shifts.iter().map(|&x| x.into()).collect();
        let batch = Mixed
            .batch((&logits, &shifts), &self.targets, &self.labels, &self.is_cubic, &self.factors)
            .weights(&self.weights)
            .reduction(Reduction::Sum)
            .instruction_set(set);
        let nan = F::from(f32::NAN);
        let [mut losses, mut by_logit, mut by_shift] =
            [shifts.len(), logits.len(), shifts.len()].map(|len| vec![nan; len]);
        let value = batch.gradient_into((&mut by_logit, &mut by_shift))?;
        batch.per_sample_into(&mut losses)?;
        Ok((value.into(), [losses, by_logit, by_shift]))
    }
}

fn each_sample_keeps_its_own_numbers<F: Float + From<f32> + Into<f64>>(tolerance: f64) {
    let patterns: [fn(usize) -> bool; 3] = [|_| false, |i| i % 5 < 2, |i| i < 33];
    for (count, len) in [(1, 32), (67, 32), (35, 17), (37, 45), (9, 700)] {
        for is_absent in patterns {
            let samples = Samples::new(count, len, is_absent);
            let expected = samples.expected();
            let terms = expected[0].iter().zip(&samples.weights);
            let total: f64 = terms.map(|(loss, &weight)| loss * f64::from(weight)).sum();
            for set in InstructionSet::available() {
                let (value, observed) = samples.observed::<F>(set).unwrap();
                assert_close(&[value], &[total], tolerance);
                for (observed, expected) in observed.iter().zip(&expected) {
                    assert_close(observed, expected, tolerance);
                }
            }
        }
    }
}

#[test]
fn each_f32_sample_keeps_its_own_numbers() {
    each_sample_keeps_its_own_numbers::<f32>(2e-6);
}

#[test]
fn each_f64_sample_keeps_its_own_numbers() {
    each_sample_keeps_its_own_numbers::<f64>(1e-14);
}

#[test]
fn a_nan_is_blamed_on_its_sample_in_every_lane() {
    for bad in 0..35 {
        let mut samples = Samples::new(35, 33, |_| false);
        // A factor of 0 hides the targets from the value.
        (samples.targets[[bad, bad % 33]], samples.factors[[bad, 1]]) = (f32::NAN, 0.0);
        let error = samples.observed::<f32>(InstructionSet::detect()).unwrap_err();
        assert_eq!(error.sample(), Some(bad));
    }
}

loss! {
    /// It makes no pass over its row, and one of its functions waits for another.
    #[no_tests]
    Lookup(pred, table: [_], entry: usize) {
        softplus(pred * table[entry])
    }
}

#[test]
fn a_long_row_can_serve_as_a_table() {
    let (count, len) = (35, 70);
    let table = Array2::from_shape_vec((count, len), numbers(count * len, -2.0, 2.0, 1)).unwrap();
    let (pred, entries) = (numbers(count, -2.0, 2.0, 2), Vec::from_iter((0..count).map(|i| 2 * i)));
    let by_hand = |i: usize| (f64::from(pred[i]) * f64::from(table[[i, 2 * i]])).exp().ln_1p();
    let losses = Lookup.batch(&pred, &table, &entries).per_sample().unwrap();
    assert_close(&losses, &Vec::from_iter((0..count).map(by_hand)), 1e-6);
}
