//! The operations against the kernel, for every loss of the catalogue.

use crate::burn_rig::Burn;
use crate::candle_rig::Candle;
use crate::rig::{Array, Case, Outcome, Path, Rig, Type, array};
use loss_core::{Kind, Loss, Order, Reduction};
use loss_formula::{ClaimKind, Formula, Point, Precision, Sampler, Spread};
use loss_verify::reference::{self, Quantity, Reference, Rule, Verdict};

loss_core::loss! {
    /// The functions that no loss of the catalogue needs.
    #[no_tests]
    Remainder(pred, target) {
        require pred > 0;
        sin(pred) * cos(target) + atan(pred - target) + tanh(pred) + exp_m1(-pred) + erf(pred)
            + sinh(min(pred, 3)) + hypot(pred, target) + ln_gamma(pred + 1)
    }
}

#[test]
fn operations_agree_with_the_kernel_in_single() {
    compare_all(Precision::Single);
}

#[test]
fn operations_agree_with_the_kernel_in_double() {
    compare_all(Precision::Double);
}

fn compare_all(precision: Precision) {
    let mut faults = Vec::new();
    for loss in loss_catalog::all().into_iter().chain([Remainder.boxed()]) {
        let formula: Formula = loss.declaration().source.parse().unwrap();
        let mut sampler = Sampler::new(&formula, precision, 7);
        let row_lens = sampler.row_lens();
        for (parameters, &row_len) in sampler.parameter_sets(3).iter().zip(row_lens.iter().cycle())
        {
            sampler.set_row_len(row_len);
            let loss = loss.with_parameters(parameters).unwrap();
            let mut points = sampler.points(parameters, Spread::Ordinary, 16);
            points.extend(sampler.crossings(parameters, 1).into_iter().filter_map(|it| it.on));
            let extreme = sampler.points(parameters, Spread::Extreme, 16);
            for (mut points, spread) in [(points, Spread::Ordinary), (extreme, Spread::Extreme)] {
                points.retain(|point| is_finite(&*loss, precision, point));
                assert!(spread == Spread::Extreme || points.len() >= 8, "too few for {loss:?}");
                if !points.is_empty() {
                    let trial =
                        Trial { loss: &*loss, formula: &formula, precision, points, spread };
                    faults
                        .extend(trial.compare::<Candle>().err().map(|it| format!("candle, {it}")));
                    faults.extend(trial.compare::<Burn>().err().map(|it| format!("burn, {it}")));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// One bad sample would make the kernel hand the batch to the operations, to agree with themselves.
fn is_finite(loss: &dyn Loss, precision: Precision, point: &Point) -> bool {
    fn all_finite<F: loss_core::Float + Into<f64>>(loss: &dyn Loss, point: &[Vec<F>]) -> bool {
        let arguments: Vec<_> = point.iter().map(Vec::as_slice).collect();
        let sample = loss.sample(Order::Gradient, &arguments).unwrap();
        sample.gradient.concat().into_iter().chain([sample.value]).all(|x| x.into().is_finite())
    }
    let arguments = by_argument(loss, point);
    let narrow = |numbers: &Vec<f64>| numbers.iter().map(|&x| x as f32).collect();
    match precision {
        Precision::Single => all_finite(loss, &arguments.iter().map(narrow).collect::<Vec<_>>()),
        Precision::Double => all_finite(loss, &arguments),
    }
}

/// A point lists the elements of a fixed row one by one.
fn by_argument(loss: &dyn Loss, point: &Point) -> Vec<Vec<f64>> {
    let mut inputs = point.iter();
    let arguments = loss.declaration().arguments();
    arguments
        .map(|(_, kind)| inputs.by_ref().take(kind.width(1)).flatten().copied().collect())
        .collect()
}

struct Trial<'a> {
    loss: &'a dyn Loss,
    formula: &'a Formula,
    precision: Precision,
    points: Vec<Point>,
    spread: Spread,
}

impl Trial<'_> {
    fn weights(&self) -> Vec<f64> {
        (0..self.points.len()).map(|sample| 0.5 + (sample % 3) as f64).chain([0.0]).collect()
    }

    /// The points, and then a sample of weight 0 that holds nothing valid.
    fn case(&self) -> Case {
        let float = if self.precision == Precision::Single { Type::F32 } else { Type::F64 };
        let samples: Vec<_> = self.points.iter().map(|it| by_argument(self.loss, it)).collect();
        let declaration = self.loss.declaration();
        let arguments = declaration.arguments().enumerate().map(|(position, (_, kind))| {
            let (element, rubbish) = match kind {
                Kind::Index => (Type::Integer, -100.0),
                Kind::Bool => (Type::Bool, 1.0),
                _ => (float, f64::NAN),
            };
            let width = samples[0][position].len();
            let numbers = samples.iter().flat_map(|sample| sample[position].iter().copied());
            let numbers: Vec<_> = numbers.chain(vec![rubbish; width]).collect();
            let shape = &[samples.len() + 1, width][..1 + usize::from(kind.is_row())];
            let is_tracked = position < declaration.predictions.len();
            Array { is_tracked, ..array(&numbers).shaped(shape).of(element) }
        });
        let mut predictions: Vec<_> = arguments.collect();
        let data = predictions.split_off(declaration.predictions.len());
        let (loss, weights) = (self.loss.boxed(), Some(array(&self.weights())));
        Case { loss, predictions, data, weights, reduction: None, upstream: None }
    }

    /// A sample's value and then its gradient, by every prediction.
    fn figures(&self, outcome: &Outcome, sample: usize) -> Vec<f64> {
        let arrays = [&outcome.value].into_iter().chain(&outcome.gradients);
        let of_sample = |array: &Array| {
            let width = array.numbers.len() / (self.points.len() + 1);
            array.numbers.iter().skip(sample * width).take(width).copied().collect::<Vec<_>>()
        };
        arrays.flat_map(of_sample).collect()
    }

    fn compare<H: Rig>(&self) -> Result<(), String> {
        let case = self.case();
        let each = [Path::Kernel, Path::Operations].map(|path| case.run::<H>(path));
        for (sample, point) in self.points.iter().enumerate() {
            self.compare_sample(point, each.each_ref().map(|it| self.figures(it, sample)))?;
        }
        let absent = self.figures(&each[1], self.points.len());
        if absent.iter().any(|&figure| figure != 0.0) {
            return Err(format!("{:?}: the absent sample gives {absent:?}", self.loss));
        }
        if self.spread == Spread::Extreme {
            return Ok(());
        }
        let case = case.reduction(Reduction::Mean);
        self.compare_means(&each, &[Path::Kernel, Path::Operations].map(|it| case.run::<H>(it)))
    }

    /// Where the two differ by more than a few roundings, the formula may be ill-conditioned. The
    /// operations must then pass the test that the kernel is held to, against the exact figure.
    fn compare_sample(&self, point: &Point, figures: [Vec<f64>; 2]) -> Result<(), String> {
        let [kernel, operations] = figures;
        let precision = match self.precision {
            Precision::Single => reference::Precision::Single,
            Precision::Double => reference::Precision::Double,
        };
        let reference = Reference::new(self.formula);
        let exact = reference.at(&self.loss.parameters(), point, precision);
        let claims_accuracy = self.formula.claims.iter().any(|it| it.kind == ClaimKind::Accurate);
        let rule = if claims_accuracy { Rule::Accurate } else { Rule::Default };
        for (position, (&expected, &observed)) in kernel.iter().zip(&operations).enumerate() {
            if (observed - expected).abs() <= 8.0 * self.precision.unit() * expected.abs() {
                continue;
            }
            let quantity = position.checked_sub(1).map_or(Quantity::Value, Quantity::Gradient);
            match exact.judge(quantity, observed, rule) {
                Verdict::Pass => {}
                // Beyond the range of its rules the reference has no verdict.
                Verdict::Skipped | Verdict::Inconclusive
                    if self.spread == Spread::Extreme && observed.is_finite() => {}
                verdict => {
                    return Err(format!(
                        "{:?} at {point:?}: {quantity:?} is {observed:e} by operations and \
                         {expected:e} by the kernel: {verdict:?}",
                        self.loss
                    ));
                }
            }
        }
        Ok(())
    }

    /// The means may differ by what their samples do, and by the rounding of weights and sums.
    fn compare_means(&self, each: &[Outcome; 2], means: &[Outcome; 2]) -> Result<(), String> {
        let weights = self.weights();
        let (total, roundings) = (weights.iter().sum::<f64>(), (weights.len() + 8) as f64);
        let underflow = match self.precision {
            Precision::Single => f32::MIN_POSITIVE.into(),
            Precision::Double => f64::MIN_POSITIVE,
        };
        let allowances = |a: &Array, b: &Array| {
            let width = a.numbers.len() / weights.len();
            let pairs = a.numbers.iter().zip(&b.numbers).enumerate();
            let allowance = |(at, (a, b)): (usize, (&f64, &f64))| {
                let own = (a - b).abs() + roundings * self.precision.unit() * a.abs().max(b.abs());
                own * weights[at / width] / total + underflow
            };
            pairs.map(allowance).collect::<Vec<_>>()
        };
        let mut allowed = vec![allowances(&each[0].value, &each[1].value).iter().sum()];
        for (a, b) in each[0].gradients.iter().zip(&each[1].gradients) {
            allowed.extend(allowances(a, b));
        }
        let [kernel, operations] = means.each_ref().map(|outcome| {
            let arrays = [&outcome.value].into_iter().chain(&outcome.gradients);
            arrays.flat_map(|array| array.numbers.clone()).collect::<Vec<_>>()
        });
        assert_eq!((kernel.len(), operations.len()), (allowed.len(), allowed.len()));
        let agree = |at: usize| (kernel[at] - operations[at]).abs() <= allowed[at];
        match (0..allowed.len()).find(|&at| !agree(at)) {
            None => Ok(()),
            Some(at) => Err(format!(
                "{:?}: figure {at} of the mean is {:e} by operations and {:e} by the kernel",
                self.loss, operations[at], kernel[at]
            )),
        }
    }
}
