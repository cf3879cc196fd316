//! The code under test, generated or hand-written, behind one interface.

use crate::gradcheck::catch;
use crate::reference::Precision;
use crate::trial::Trial;
use crate::{Call, Quantity};
use loss_core::{Column, DynBatch, Float, Loss, Order, Reduction};
use loss_formula::Formula;

pub(crate) const QUANTITIES: [Quantity; 3] =
    [Quantity::Value, Quantity::Gradient, Quantity::Hessian];

/// Gives the value as one number, or a derivative prediction by prediction, or an error's text.
pub(crate) type Function<'a> = Box<dyn Fn(&Call<'_>) -> Result<Vec<f64>, String> + 'a>;

/// One way to compute a loss and its derivatives.
pub(crate) struct Code<'a> {
    pub terms: Terms,
    /// In the order of [`QUANTITIES`].
    pub functions: [Option<Function<'a>>; 3],
}

/// What some code takes, and what it promises.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Terms {
    /// Whether the whole contract binds it. Other code only has to be right on valid input.
    pub generated: bool,
    pub precision: Precision,
    pub reduction: Reduction,
    pub takes_batches: bool,
    pub takes_weights: bool,
    pub takes_parameters: bool,
    pub refuses_zero_weight: bool,
    pub refuses_empty_batch: bool,
}

impl Terms {
    /// Code in `f64` that gives the weighted mean at fixed parameters.
    pub const HAND_WRITTEN: Self = Self {
        generated: false,
        precision: Precision::Double,
        reduction: Reduction::Mean,
        takes_batches: true,
        takes_weights: true,
        takes_parameters: false,
        refuses_zero_weight: false,
        refuses_empty_batch: false,
    };

    pub const GENERATED: Self =
        Self { generated: true, takes_parameters: true, ..Self::HAND_WRITTEN };
}

/// What came of a call.
#[derive(Clone, Debug)]
pub(crate) enum Answer {
    /// The value, or a derivative sample by sample.
    Numbers(Vec<f64>),
    WrongLength {
        observed: usize,
        expected: usize,
    },
    Error(String),
    Panic(String),
}

impl Answer {
    pub fn numbers(&self) -> Option<&[f64]> {
        match self {
            Self::Numbers(numbers) => Some(numbers),
            _ => None,
        }
    }

    pub fn finite(self) -> Option<Vec<f64>> {
        match self {
            Self::Numbers(numbers) if numbers.iter().all(|x| x.is_finite()) => Some(numbers),
            _ => None,
        }
    }
}

impl<'a> Code<'a> {
    /// The batch and one-sample calls of a generated loss, in `f64` and in `f32`.
    pub fn generated(loss: &'a dyn Loss) -> Vec<Self> {
        type Entry = fn(&dyn Loss, Quantity, &Call<'_>) -> Result<Vec<f64>, loss_core::Error>;
        let entries: [(Entry, _, _); 4] = [
            (|loss, quantity, call| batch(loss, quantity, call, |x| x), Precision::Double, true),
            (|loss, quantity, call| sample(loss, quantity, call, |x| x), Precision::Double, false),
            (
                |loss, quantity, call| batch(loss, quantity, call, |x| x as f32),
                Precision::Single,
                true,
            ),
            (
                |loss, quantity, call| sample(loss, quantity, call, |x| x as f32),
                Precision::Single,
                false,
            ),
        ];
        let code = |(entry, precision, takes_batches): (Entry, _, _)| Self {
            terms: Terms { precision, takes_batches, ..Terms::GENERATED },
            functions: QUANTITIES.map(|quantity| {
                let function: Function<'a> = Box::new(move |call| {
                    let loss = loss.with_parameters(call.parameters());
                    loss.and_then(|loss| entry(&*loss, quantity, call)).map_err(|e| e.to_string())
                });
                Some(function)
            }),
        };
        entries.map(code).into()
    }

    pub fn gives(&self, quantity: Quantity) -> bool {
        self.functions[quantity as usize].is_some()
    }

    /// Calls the code. Of a repeated batch's derivative, one round of the samples comes back.
    pub fn answer(&self, formula: &Formula, quantity: Quantity, trial: &Trial) -> Answer {
        let Some(function) = &self.functions[quantity as usize] else {
            return Answer::Error(format!("no {quantity} was given"));
        };
        let call = Call::new(formula, trial, self.terms.precision);
        let expected = if quantity == Quantity::Value { 1 } else { call.derivative_len() };
        match catch(|| function(&call)) {
            Err(message) => Answer::Panic(message),
            Ok(Err(message)) => Answer::Error(message),
            Ok(Ok(numbers)) if numbers.len() != expected => {
                Answer::WrongLength { observed: numbers.len(), expected }
            }
            Ok(Ok(numbers)) if quantity == Quantity::Value => Answer::Numbers(numbers),
            Ok(Ok(numbers)) => Answer::Numbers(outliers(call.by_sample(numbers), trial.repeats)),
        }
    }
}

/// Of rounds that should be equal, keeps at each place the number farthest from the middle round's.
fn outliers(numbers: Vec<f64>, rounds: usize) -> Vec<f64> {
    if rounds == 1 {
        return numbers;
    }
    let len = numbers.len() / rounds;
    let middle = &numbers[rounds / 2 * len..][..len];
    let mut farthest = middle.to_vec();
    for round in numbers.chunks(len).filter(|round| *round != middle) {
        for ((kept, &x), centre) in farthest.iter_mut().zip(round).zip(middle) {
            if x.is_nan() || (x - centre).abs() > (*kept - centre).abs() {
                *kept = x;
            }
        }
    }
    farthest
}

fn narrowed<F>(call: &Call<'_>, narrow: fn(f64) -> F) -> Vec<Vec<F>> {
    call.arguments().iter().map(|column| column.iter().copied().map(narrow).collect()).collect()
}

fn batch<F: Float + Into<f64>>(
    loss: &dyn Loss,
    quantity: Quantity,
    call: &Call<'_>,
    narrow: fn(f64) -> F,
) -> Result<Vec<f64>, loss_core::Error> {
    let arguments = narrowed(call, narrow);
    let weights: Vec<F> = call.weights().iter().copied().map(narrow).collect();
    let columns = arguments.iter().enumerate();
    let columns =
        columns.map(|(position, column)| Column::from_slice(column, &call.shape(position)));
    let mut batch = DynBatch::<F>::new(loss, columns.collect::<Result<Vec<_>, _>>()?);
    // A batch without weights takes a path of its own.
    if call.weights().iter().any(|&weight| weight != 1.0) {
        batch = batch.weights(&weights);
    }
    let arrays = match quantity {
        Quantity::Value => return Ok(vec![batch.value()?.into()]),
        Quantity::Gradient => batch.gradient()?,
        Quantity::Hessian => batch.hessian()?,
    };
    Ok(arrays.iter().flatten().map(|&x| x.into()).collect())
}

fn sample<F: Float + Into<f64>>(
    loss: &dyn Loss,
    quantity: Quantity,
    call: &Call<'_>,
    narrow: fn(f64) -> F,
) -> Result<Vec<f64>, loss_core::Error> {
    let arguments = narrowed(call, narrow);
    let slices: Vec<&[F]> = arguments.iter().map(Vec::as_slice).collect();
    let numbers = match quantity {
        Quantity::Value => vec![loss.sample(Order::Value, &slices)?.value],
        Quantity::Gradient => loss.sample(Order::Gradient, &slices)?.gradient.concat(),
        Quantity::Hessian => loss.sample(Order::Hessian, &slices)?.hessian.concat(),
    };
    Ok(numbers.into_iter().map(Into::into).collect())
}
