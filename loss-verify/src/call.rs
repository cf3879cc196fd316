//! A batch as the code under test receives it.

use crate::reference::Precision;
use crate::trial::{Trial, row_len};
use loss_formula::{ArgumentKind, Formula};

/// One batch for audited code to evaluate.
///
/// Each argument is one flat slice, sample after sample, with a row's elements side by side.
/// A `bool` is 0 or 1, and an index is a whole number. For `f32` code every number is exact in `f32`.
#[derive(Clone, Debug)]
pub struct Call<'a> {
    formula: &'a Formula,
    parameters: Vec<f64>,
    arguments: Vec<Vec<f64>>,
    weights: Vec<f64>,
    row_len: usize,
}

impl<'a> Call<'a> {
    /// An empty batch still has a row length, and it should be an ordinary one.
    const EMPTY_ROW_LEN: usize = 3;

    pub(crate) fn new(formula: &'a Formula, trial: &Trial, precision: Precision) -> Self {
        let round = |numbers: &[f64]| numbers.iter().map(|&x| precision.round(x)).collect();
        let mut arguments = vec![Vec::new(); formula.arguments.len()];
        for sample in &trial.samples {
            for (input, numbers) in formula.inputs.iter().zip(sample) {
                arguments[input.argument].extend::<Vec<f64>>(round(numbers));
            }
        }
        Self {
            formula,
            parameters: round(&trial.parameters),
            arguments: arguments.iter().map(|column| column.repeat(trial.repeats)).collect(),
            weights: round(&trial.weights).repeat(trial.repeats),
            row_len: trial.samples.first().map_or(Self::EMPTY_ROW_LEN, row_len),
        }
    }

    /// The number of samples.
    pub fn len(&self) -> usize {
        self.weights.len()
    }

    /// Whether there are no samples.
    pub fn is_empty(&self) -> bool {
        self.weights.is_empty()
    }

    /// The length of the rows declared as `[_]`.
    pub fn row_len(&self) -> usize {
        self.row_len
    }

    /// One weight for each sample.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// The arguments in the order of the signature: the predictions, then the data.
    pub fn arguments(&self) -> &[Vec<f64>] {
        &self.arguments
    }

    /// The argument of this name.
    ///
    /// # Panics
    /// If the declaration has none. The audit reports the panic, which lists the names.
    pub fn argument(&self, name: &str) -> &[f64] {
        let names = self.formula.arguments.iter().map(|argument| argument.name.as_str());
        &self.arguments[position("argument", name, names)]
    }

    /// The shape of the argument at this position: `[samples]`, or `[samples, row length]`.
    ///
    /// # Panics
    /// If the signature has no such position.
    pub fn shape(&self, argument: usize) -> Vec<usize> {
        std::iter::once(self.len()).chain(self.width(argument)).collect()
    }

    /// The parameters, in the order of the constructor.
    pub fn parameters(&self) -> &[f64] {
        &self.parameters
    }

    /// The parameter of this name.
    ///
    /// # Panics
    /// If the declaration has none. The audit reports the panic, which lists the names.
    pub fn parameter(&self, name: &str) -> f64 {
        let names = self.formula.parameters.iter().map(|parameter| parameter.name.as_str());
        self.parameters[position("parameter", name, names)]
    }

    fn width(&self, argument: usize) -> Option<usize> {
        match self.formula.arguments[argument].kind {
            ArgumentKind::Row => Some(self.row_len),
            ArgumentKind::Fixed(len) => Some(len),
            ArgumentKind::Real | ArgumentKind::Bool | ArgumentKind::Index => None,
        }
    }

    /// How many numbers a derivative has.
    pub(crate) fn derivative_len(&self) -> usize {
        self.arguments[..self.formula.predictions].iter().map(Vec::len).sum()
    }

    /// Takes a derivative given prediction by prediction to the order of the samples.
    pub(crate) fn by_sample(&self, derivative: Vec<f64>) -> Vec<f64> {
        if self.formula.predictions == 1 {
            return derivative;
        }
        let mut ordered = Vec::with_capacity(derivative.len());
        for sample in 0..self.len() {
            let mut start = 0;
            for prediction in 0..self.formula.predictions {
                let width = self.width(prediction).unwrap_or(1);
                ordered.extend(&derivative[start + sample * width..][..width]);
                start += self.len() * width;
            }
        }
        ordered
    }
}

fn position<'n>(what: &str, name: &str, names: impl Iterator<Item = &'n str> + Clone) -> usize {
    names.clone().position(|known| known == name).unwrap_or_else(|| {
        panic!("the declaration has no {what} {name:?}, only {:?}", names.collect::<Vec<_>>())
    })
}
