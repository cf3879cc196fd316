//! The inputs of one call of the code under test.

use crate::reference::Precision;
use loss_core::Reduction;
use loss_formula::{Formula, Point};

/// Unequal, exact in `f32`, and with a sum that is neither 1 nor their number: every known way to
/// misapply weights gives a different result.
pub(crate) const WEIGHTS: [f64; 3] = [1.0, 2.0, 0.5];

/// Where large inputs start: from about here on an `f32` sigmoid rounds to 1.
pub(crate) const LARGE: f64 = 15.0;

/// A weighted batch and the parameters that go with it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Trial {
    pub parameters: Vec<f64>,
    /// Their rows all have one length.
    pub samples: Vec<Point>,
    pub weights: Vec<f64>,
    /// How often the samples follow each other. A long batch then costs few reference evaluations.
    pub repeats: usize,
}

impl Trial {
    /// A batch whose weights go round `weights`.
    pub fn new(parameters: &[f64], samples: &[Point], weights: &[f64]) -> Self {
        Self {
            parameters: parameters.to_vec(),
            samples: samples.to_vec(),
            weights: weights.iter().copied().cycle().take(samples.len()).collect(),
            repeats: 1,
        }
    }

    /// One sample of weight 1, for which no weighting can be at fault.
    pub fn single(parameters: &[f64], point: &Point) -> Self {
        Self::new(parameters, std::slice::from_ref(point), &[1.0])
    }

    pub fn is_single(&self) -> bool {
        self.weights == [1.0] && self.repeats == 1
    }

    pub fn len(&self) -> usize {
        self.samples.len() * self.repeats
    }

    /// The samples that have weight.
    pub fn present(&self) -> impl Iterator<Item = &Point> {
        self.samples.iter().zip(&self.weights).filter(|(_, w)| **w != 0.0).map(|(point, _)| point)
    }

    /// What a reduction multiplies each sample's loss by.
    pub fn shares(&self, reduction: Reduction, precision: Precision) -> Vec<f64> {
        let weights = || self.weights.iter().map(|&weight| precision.round(weight));
        let (unit, total) = match reduction {
            Reduction::Mean => {
                // In units of the largest weight, the total cannot overflow.
                let unit = weights().fold(0.0, f64::max);
                (unit, weights().map(|weight| weight / unit).sum::<f64>() * self.repeats as f64)
            }
            Reduction::Sum => (1.0, 1.0),
            Reduction::SumOver(total) => (1.0, total),
        };
        weights().map(|weight| if weight == 0.0 { 0.0 } else { weight / unit / total }).collect()
    }
}

/// How many numbers of a sample the derivatives are taken by.
pub(crate) fn coordinates(formula: &Formula, point: &Point) -> usize {
    point[..formula.prediction_inputs().len()].iter().map(Vec::len).sum()
}

/// One of those numbers.
pub(crate) fn coordinate(point: &mut Point, position: usize) -> &mut f64 {
    point.iter_mut().flatten().nth(position).expect("a coordinate lies within its sample")
}

/// The length of a sample's rows, or 1 if it has none.
pub(crate) fn row_len(point: &Point) -> usize {
    point.iter().map(Vec::len).max().unwrap_or(1)
}

/// The largest magnitude in a sample.
pub(crate) fn magnitude(point: &Point) -> f64 {
    point.iter().flatten().fold(0.0, |largest, x| x.abs().max(largest))
}
