//! Right code with one defect seeded, or two.

use super::losses::*;
use super::{Batch, Share, Specimen, Whole};
use loss_verify::Cause::{self, *};
use loss_verify::Quantity::{self, Gradient, Hessian, Value};
use std::rc::Rc;

const ALL: &[Quantity] = &[Value, Gradient, Hessian];
const DERIVATIVES: &[Quantity] = &[Gradient, Hessian];

impl Specimen {
    fn seeded(mut self, cause: Cause, what: &str) -> Self {
        self.name += &format!("{} {what}", if self.causes.is_empty() { ":" } else { ", and" });
        self.causes.push(cause);
        self
    }

    fn sharing(mut self, quantities: &[Quantity], share: Share) -> Self {
        quantities.iter().for_each(|&quantity| self.shares[quantity as usize] = share);
        self
    }

    fn replacing(mut self, quantity: Quantity, whole: Whole) -> Self {
        self.whole[quantity as usize] = Some(whole);
        self
    }

    /// Maps each number, given the sample and the parameters.
    fn changing(
        self,
        quantities: &'static [Quantity],
        change: impl Fn(f64, &[f64], &[f64]) -> f64 + 'static,
    ) -> Self {
        let right = self.terms.clone();
        let terms = move |x: &[f64], parameters: &[f64]| {
            let mut terms = right(x, parameters);
            for &quantity in quantities {
                terms[quantity as usize]
                    .iter_mut()
                    .for_each(|term| *term = change(*term, x, parameters));
            }
            terms
        };
        Self { terms: Rc::new(terms), ..self }
    }

    fn times(self, quantities: &'static [Quantity], factor: f64) -> Self {
        self.changing(quantities, move |term, _, _| factor * term)
    }

    /// Changes the sample and the parameters on their way in.
    fn given(self, change: fn(&mut [f64], &mut [f64])) -> Self {
        let right = self.terms.clone();
        let terms = move |x: &[f64], parameters: &[f64]| {
            let (mut x, mut parameters) = (x.to_vec(), parameters.to_vec());
            change(&mut x, &mut parameters);
            right(&x, &parameters)
        };
        Self { terms: Rc::new(terms), ..self }
    }
}

/// Every defective implementation.
pub fn defects() -> Vec<Specimen> {
    [reported(), weighting(), scaling(), arguments(), pieces(), axes(), edges(), pairs()].concat()
}

/// Faults from public bug reports. Their tests give the reported figures.
fn reported() -> Vec<Specimen> {
    let huber_2 = Specimen::scalar(Huber::new(2.0).unwrap(), huber_terms);
    vec![
        huber_2.times(DERIVATIVES, -1.0).seeded(SignFlipped, "derivatives negated"),
        cross_entropy().times(&[Hessian], 0.0).seeded(AlwaysZero, "Hessian left at zero"),
        half_squared_sum()
            .sharing(DERIVATIVES, |_| 1.0)
            .seeded(WeightsIgnored, "derivatives unweighted"),
        squared_f32()
            .replacing(Value, |batch| {
                squared_value_f32(batch, |sum, term| f64::from(sum as f32 + term as f32))
            })
            .seeded(Drift, "summed left to right"),
    ]
}

fn ratio(above: f64, below: f64) -> f64 {
    if below > 0.0 { above / below } else { 0.0 }
}

fn weighting() -> Vec<Specimen> {
    let over_n: Share = |at| at.weight / at.count;
    let twice: Share = |at| ratio(at.weight * at.weight, at.total);
    vec![
        huber().sharing(&[Gradient], over_n).seeded(DividedByN, "gradient over N"),
        squared().sharing(ALL, over_n).seeded(DividedByN, "everything over N"),
        logistic().sharing(&[Value], over_n).seeded(DividedByN, "value over N"),
        cross_entropy().sharing(&[Gradient], over_n).seeded(DividedByN, "gradient over N"),
        poisson().sharing(&[Hessian], over_n).seeded(DividedByN, "Hessian over N"),
        hinge()
            .sharing(&[Gradient], |at| at.weight)
            .seeded(NormalisationMissing, "gradient of the sum"),
        log_cosh().sharing(ALL, |at| at.weight).seeded(NormalisationMissing, "a sum for a mean"),
        gaussian()
            .sharing(&[Gradient], |at| at.weight)
            .seeded(NormalisationMissing, "gradient of the sum"),
        pinball()
            .sharing(&[Gradient], |at| ratio(at.weight, at.total * at.count))
            .seeded(ExtraNormalisation, "gradient averaged twice"),
        half_squared_sum()
            .sharing(DERIVATIVES, super::mean_share)
            .seeded(ExtraNormalisation, "derivatives of the mean"),
        absolute().sharing(ALL, |at| 1.0 / at.count).seeded(WeightsIgnored, "a plain mean"),
        tukey()
            .sharing(&[Gradient], |at| ratio(1.0, at.total))
            .seeded(WeightsIgnored, "gradient without its weight"),
        logistic()
            .sharing(&[Hessian], |at| 1.0 / at.count)
            .seeded(WeightsIgnored, "Hessian unweighted"),
        asymmetric()
            .sharing(&[Gradient], twice)
            .seeded(WeightsAppliedTwice, "gradient weighted twice"),
        squared()
            .sharing(ALL, twice)
            .seeded(WeightsAppliedTwice, "residual weighted before squaring"),
        smoothed().sharing(&[Value], twice).seeded(WeightsAppliedTwice, "value weighted twice"),
        huber()
            .sharing(ALL, |at| at.weight / at.total.max(1.0))
            .seeded(WeightScale, "total weight clamped to 1"),
        poisson()
            .sharing(ALL, |at| at.weight / (at.total + 1e-7))
            .seeded(WeightScale, "1e-7 added to the total weight"),
        squared()
            .sharing(ALL, |at| {
                if at.index < 4 || at.index < at.count as usize / 4 * 4 {
                    super::mean_share(at)
                } else {
                    0.0
                }
            })
            .seeded(UnequalShares, "tail of an unrolled loop dropped"),
        absolute()
            .sharing(ALL, |at| {
                let part = if at.index == 0 { 1.0 } else { at.count - 1.0 };
                super::mean_share(at) * at.count / part / at.count.min(2.0)
            })
            .seeded(UnequalShares, "mean of the means of unequal parts"),
    ]
}

fn scaling() -> Vec<Specimen> {
    vec![
        tiny().times(&[Gradient], -1.0).seeded(SignFlipped, "gradient negated at scale 1e-6"),
        logistic().times(&[Gradient], -1.0).seeded(SignFlipped, "label minus probability"),
        poisson().times(ALL, -1.0).seeded(SignFlipped, "the log-likelihood itself"),
        hinge().times(&[Gradient], -1.0).seeded(SignFlipped, "gradient negated"),
        distance().times(&[Gradient], -1.0).seeded(SignFlipped, "gradient by the target"),
        huber().times(&[Gradient], 1.0005).seeded(ConstantFactor, "gradient 0.05% off"),
        log_cosh().times(&[Gradient], 1.00001).seeded(ConstantFactor, "gradient 0.001% off"),
        squared().times(DERIVATIVES, 0.5).seeded(ConstantFactor, "factor 2 dropped"),
        logistic().times(ALL, std::f64::consts::LOG2_E).seeded(ConstantFactor, "in bits"),
        gaussian().times(ALL, 2.0).seeded(ConstantFactor, "factor 1/2 dropped"),
        cross_entropy().times(&[Hessian], 2.0).seeded(ConstantFactor, "Hessian doubled"),
        log_cosh()
            .changing(&[Value], |v, _, _| v + 2f64.ln())
            .seeded(ConstantOffset, "ln 2 not subtracted"),
        squared()
            .changing(ALL, |v, _, _| f64::from((v / 3.0) as f32) * 3.0)
            .seeded(LostAccuracy, "a step in f32"),
    ]
}

fn arguments() -> Vec<Specimen> {
    vec![
        pinball()
            .given(|_, tau| tau[0] = 1.0 - tau[0])
            .seeded(PredictionAndTargetSwapped, "residual reversed"),
        asymmetric()
            .given(|x, _| x.swap(0, 1))
            .seeded(PredictionAndTargetSwapped, "arguments exchanged"),
        poisson()
            .given(|x, _| x.swap(0, 1))
            .seeded(PredictionAndTargetSwapped, "arguments exchanged"),
        logistic()
            .given(|x, _| x.swap(0, 1))
            .seeded(PredictionAndTargetSwapped, "arguments exchanged"),
        huber().given(|_, delta| delta[0] = 1.0).seeded(ParameterIgnored, "delta fixed at 1"),
        smoothed().given(|_, eps| eps[0] = 0.0).seeded(ParameterIgnored, "no smoothing"),
        tukey().given(|_, c| c[0] = 4.685).seeded(ParameterIgnored, "c fixed at its default"),
    ]
}

fn residual(x: &[f64]) -> f64 {
    x[0] - x[1]
}

/// Huber with the line between its pieces at `edge` times delta.
fn huber_switching(edge: f64) -> Specimen {
    Specimen::scalar(Huber::default(), move |p, y, delta| {
        let (r, delta) = (p - y, delta[0]);
        if r.abs() <= edge * delta {
            [0.5 * r * r, r, 1.0]
        } else {
            [delta * (r.abs() - 0.5 * delta), delta * r.signum(), 0.0]
        }
    })
}

fn pieces() -> Vec<Specimen> {
    let outer = |x: &[f64], delta: &[f64]| residual(x).abs() > delta[0];
    let seam = |x: &[f64], delta: &[f64]| residual(x).abs() == delta[0];
    let far = Specimen::scalar(Huber::new(50.0).unwrap(), huber_terms);
    vec![
        huber()
            .changing(&[Value], move |v, x, d| if outer(x, d) { v - 0.5 * d[0] * d[0] } else { v })
            .seeded(WrongPiece, "discontinuous"),
        far.changing(&[Gradient], move |g, x, d| if outer(x, d) { g.abs() } else { g })
            .seeded(WrongPiece, "wrong branch beyond delta = 50"),
        huber()
            .changing(&[Gradient], move |g, x, d| if outer(x, d) { g / d[0] } else { g })
            .seeded(WrongPiece, "outer slope without delta"),
        huber().changing(&[Hessian], |_, _, _| 1.0).seeded(WrongPiece, "Hessian 1 in the tails"),
        asymmetric()
            .changing(&[Gradient], |g, x, _| if x[0] > x[1] { 0.5 * g } else { g })
            .seeded(WrongPiece, "factor 2 dropped on one side"),
        tukey()
            .changing(&[Value], move |v, x, c| if outer(x, c) { 0.0 } else { v })
            .seeded(WrongPiece, "outliers cost nothing"),
        hinge()
            .changing(&[Gradient], |_, x, _| -x[1])
            .seeded(WrongPiece, "gradient past the margin"),
        huber_switching(0.5).seeded(BoundaryMisplaced, "switches at delta / 2"),
        huber_switching(1.01).seeded(BoundaryMisplaced, "switches 1% late"),
        hinge()
            .changing(&[Gradient], |g, x, _| if x[0] * x[1] < 0.0 { g } else { 0.0 })
            .seeded(BoundaryMisplaced, "gradient stops at 0"),
        pinball()
            .changing(&[Gradient], |_, x, tau| f64::from(x[0] > 0.0) - tau[0])
            .seeded(BoundaryMisplaced, "sign of the prediction"),
        huber()
            .changing(&[Value], move |v, x, d| if seam(x, d) { 2.0 * v } else { v })
            .seeded(BoundaryCountedTwice, "both masks hold at delta"),
        huber()
            .changing(&[Gradient], move |g, x, d| if seam(x, d) { 2.0 * g } else { g })
            .seeded(BoundaryCountedTwice, "both slopes at delta"),
        huber()
            .changing(ALL, move |v, x, d| if seam(x, d) { 0.0 } else { v })
            .seeded(WrongAtBoundary, "neither mask holds at delta"),
        logistic()
            .changing(&[Gradient], |g, x, _| if x[0] == 0.0 { -x[1] } else { g })
            .seeded(WrongAtBoundary, "max and abs differentiated at 0"),
    ]
}

/// Cross-entropy with its softmax down the columns: the value, or the gradient of the usual form.
fn column_softmax(batch: Batch<'_>, quantity: Quantity) -> Vec<f64> {
    let (logits, labels, n) = (&batch.arguments[0], &batch.arguments[1], batch.weights.len());
    let (k, total) = (logits.len() / n.max(1), batch.weights.iter().sum());
    let log_p = |i: usize, class: usize| {
        let column = || (0..n).map(|row| logits[row * k + class]);
        let top = column().fold(f64::NEG_INFINITY, f64::max);
        logits[i * k + class] - top - column().map(|z| (z - top).exp()).sum::<f64>().ln()
    };
    let share = |i: usize| ratio(batch.weights[i], total);
    match quantity {
        Value => vec![(0..n).map(|i| -share(i) * log_p(i, labels[i] as usize)).sum()],
        _ => (0..n * k)
            .map(|at| {
                share(at / k)
                    * (log_p(at / k, at % k).exp() - f64::from(at % k == labels[at / k] as usize))
            })
            .collect(),
    }
}

/// The weighted mean of some function of the sample's position.
fn mean(batch: Batch<'_>, term: impl Fn(usize) -> f64) -> f64 {
    let present = batch.weights.iter().enumerate().filter(|(_, weight)| **weight > 0.0);
    ratio(present.map(|(i, weight)| weight * term(i)).sum(), batch.weights.iter().sum())
}

fn axes() -> Vec<Specimen> {
    vec![
        cross_entropy()
            .replacing(Value, |batch| column_softmax(batch, Value))
            .replacing(Gradient, |batch| column_softmax(batch, Gradient))
            .seeded(WrongAxis, "softmax across the batch"),
        smoothed()
            .replacing(Value, |batch| {
                let (eps, n) = (batch.parameters[0], batch.weights.len() as f64);
                vec![mean(batch, |i| softmax_terms(&batch.sample(i), 1.0 - eps, eps / n)[0][0])]
            })
            .seeded(WrongAxis, "classes counted along the batch"),
        cross_entropy()
            .changing(ALL, |v, x, _| v / (x.len() - 1) as f64)
            .seeded(WrongAxis, "mean over classes too"),
        distance()
            .replacing(Value, |batch| {
                let squared = |i| (distance().terms)(&batch.sample(i), &[])[0][0].powi(2);
                vec![mean(batch, squared).sqrt()]
            })
            .seeded(WrongAxis, "one norm for the whole batch"),
        squared()
            .replacing(Value, |batch| {
                vec![mean(batch, |i| {
                    mean(batch, |j| (batch.arguments[0][i] - batch.arguments[1][j]).powi(2))
                })]
            })
            .seeded(WrongAxis, "a column broadcast against a row"),
    ]
}

fn edges() -> Vec<Specimen> {
    let unguarded: Share = |at| at.weight / at.total;
    let clipped = |x: &[f64]| sigmoid(x[0]).clamp(1e-7, 1.0 - 1e-7);
    let cross_entropy_of = |p: f64, y: f64| -y * p.ln() - (1.0 - y) * (1.0 - p).ln();
    vec![
        huber().sharing(ALL, unguarded).seeded(NanAtZeroWeight, "0 / 0"),
        cross_entropy()
            .sharing(&[Gradient], unguarded)
            .seeded(NanAtZeroWeight, "0 / 0 in the gradient"),
        squared()
            .replacing(Value, |batch| {
                let value = mean(batch, |i| residual(&batch.sample(i)).powi(2));
                vec![if batch.weights.is_empty() { f64::NAN } else { value }]
            })
            .seeded(NanOnEmptyBatch, "mean of nothing"),
        log_cosh()
            .changing(&[Value], |_, x, _| residual(x).cosh().ln())
            .seeded(Overflow, "as in the textbook"),
        logistic()
            .changing(&[Value], move |_, x, _| cross_entropy_of(sigmoid(x[0]), x[1]))
            .seeded(Overflow, "log of a saturated sigmoid"),
        logistic()
            .changing(&[Gradient], |_, x, _| x[0].exp() / (1.0 + x[0].exp()) - x[1])
            .seeded(Overflow, "exp over exp"),
        logistic()
            .changing(&[Value], move |_, x, _| cross_entropy_of(clipped(x), x[1]))
            .seeded(Overflow, "probability clipped"),
        cross_entropy()
            .changing(&[Value], |_, x, _| {
                x[..x.len() - 1].iter().map(|z| z.exp()).sum::<f64>().ln()
                    - x[x[x.len() - 1] as usize]
            })
            .seeded(Overflow, "largest logit not subtracted"),
        absolute()
            .changing(&[Gradient], |_, x, _| residual(x) / residual(x).abs())
            .seeded(NotFinite, "r / |r| at 0"),
        distance()
            .changing(
                &[Gradient],
                |g, x, _| if x[..x.len() / 2] == x[x.len() / 2..] { f64::NAN } else { g },
            )
            .seeded(NotFinite, "r / norm at 0"),
        poisson()
            .changing(
                &[Value],
                |v, x, _| if x[1] > 0.0 { v } else { panic!("a count must be positive") },
            )
            .seeded(Panic, "rejects a count of 0"),
        squared()
            .replacing(Hessian, |batch| vec![mean(batch, |_| 2.0)])
            .seeded(WrongShape, "one Hessian for the batch"),
    ]
}

fn pairs() -> Vec<Specimen> {
    vec![
        huber()
            .sharing(&[Gradient], |at| at.weight / at.count)
            .seeded(DividedByN, "gradient over N")
            .sharing(&[Value], |at| at.weight / at.total)
            .seeded(NanAtZeroWeight, "0 / 0"),
        log_cosh()
            .times(&[Gradient], -1.0)
            .seeded(SignFlipped, "gradient negated")
            .sharing(&[Gradient], |at| at.weight)
            .seeded(NormalisationMissing, "not normalised"),
        huber()
            .times(&[Gradient], 2.0)
            .seeded(ConstantFactor, "gradient doubled")
            .changing(&[Gradient], |g, x, d| if residual(x).abs() == d[0] { 2.0 * g } else { g })
            .seeded(BoundaryCountedTwice, "both slopes at delta"),
    ]
}
