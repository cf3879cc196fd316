//! A call of a criterion, described without any host's types.

use loss_core::{Loss, Reduction};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Path {
    Kernel,
    Operations,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Type {
    F16,
    Bf16,
    F32,
    F64,
    Integer,
    Bool,
}

#[derive(Clone, Debug)]
pub struct Array {
    pub numbers: Vec<f64>,
    pub shape: Vec<usize>,
    pub element: Type,
    pub is_shared: bool,
    pub is_tracked: bool,
    /// Whether the host holds it with its axes reversed, in the middle of a larger tensor.
    pub is_scattered: bool,
}

/// Data in `f64`, along one axis.
pub fn array(numbers: &[f64]) -> Array {
    Array {
        numbers: numbers.to_vec(),
        shape: vec![numbers.len()],
        element: Type::F64,
        is_shared: false,
        is_tracked: false,
        is_scattered: false,
    }
}

/// Likewise, wanting a gradient.
pub fn variable(numbers: &[f64]) -> Array {
    Array { is_tracked: true, ..array(numbers) }
}

impl Array {
    pub fn shaped(self, shape: &[usize]) -> Self {
        Self { shape: shape.to_vec(), ..self }
    }

    pub fn of(self, element: Type) -> Self {
        Self { element, ..self }
    }

    pub fn shared(self) -> Self {
        Self { is_shared: true, ..self }
    }

    pub fn scattered(self) -> Self {
        Self { is_scattered: true, ..self }
    }
}

#[derive(Clone, Debug)]
pub struct Case {
    pub loss: Box<dyn Loss>,
    pub predictions: Vec<Array>,
    pub data: Vec<Array>,
    pub weights: Option<Array>,
    /// `None` asks for the loss of each sample.
    pub reduction: Option<Reduction>,
    /// The gradient of each number of the result. `None` is all ones.
    pub upstream: Option<Vec<f64>>,
}

impl Case {
    pub fn new(loss: impl Loss, predictions: &[Array], data: &[Array]) -> Self {
        Self {
            loss: loss.boxed(),
            predictions: predictions.to_vec(),
            data: data.to_vec(),
            weights: None,
            reduction: Some(Reduction::Mean),
            upstream: None,
        }
    }

    pub fn weights(self, weights: Array) -> Self {
        Self { weights: Some(weights), ..self }
    }

    pub fn reduction(self, reduction: Reduction) -> Self {
        Self { reduction: Some(reduction), ..self }
    }

    pub fn per_sample(self) -> Self {
        Self { reduction: None, ..self }
    }

    pub fn upstream(self, upstream: &[f64]) -> Self {
        Self { upstream: Some(upstream.to_vec()), ..self }
    }

    pub fn run<H: Rig>(&self, path: Path) -> Outcome {
        H::run(self, path).unwrap_or_else(|error| panic!("{error}"))
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub value: Array,
    /// For each tracked prediction.
    pub gradients: Vec<Array>,
}

impl Outcome {
    /// Holds the results to figures worked by hand, where NaN stands for itself.
    #[track_caller]
    pub fn assert(&self, value: &[f64], gradients: &[&[f64]]) {
        let tolerance = if self.value.element == Type::F64 { 1e-14 } else { 1e-6 };
        let agree = |observed: &Array, expected: &[f64]| {
            let close = |(a, b): (&f64, &f64)| {
                (a - b).abs() <= tolerance * b.abs() || (a.is_nan() && b.is_nan())
            };
            observed.numbers.len() == expected.len()
                && observed.numbers.iter().zip(expected).all(close)
        };
        let all_agree = agree(&self.value, value)
            && self.gradients.len() == gradients.len()
            && self.gradients.iter().zip(gradients).all(|(a, b)| agree(a, b));
        assert!(all_agree, "expected {value:?} with {gradients:?}, but got {self:?}");
    }
}

/// A host, driven as a user would drive it.
pub trait Rig {
    /// The forward pass, and the backward pass if the result is tracked.
    fn run(case: &Case, path: Path) -> Result<Outcome, String>;

    fn check(case: &Case, path: Path) -> Result<(), String>;
}
