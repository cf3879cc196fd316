//! A batch of one loss whose type is known.

use crate::call::Call;
use crate::driver::{self, Inputs};
use crate::formula::{self, Formula};
use crate::input::next_array;
use crate::kernel::{self, GRADIENT, HESSIAN, Prepared, VALUE};
use crate::{Column, Error, Input, InstructionSet, Output, Outputs, Prediction};
use ndarray::{Array, ArrayD};
use std::fmt;

/// How the losses of the samples become one number.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Reduction {
    /// Σ w·ℓ / Σ w, or 0 if no sample has weight.
    #[default]
    Mean,
    /// Σ w·ℓ.
    Sum,
    /// Σ w·ℓ / total. With the whole batch's total weight, its parts add up to its mean.
    ///
    /// The total is finite and positive, or 0 when no sample has weight.
    SumOver(f64),
}

/// What a batch has beside its arguments.
#[derive(Clone, Debug, Default)]
pub(crate) struct Settings<'a> {
    pub weights: Option<Column<'a>>,
    pub reduction: Reduction,
    /// Detecting it while a batch is put together would keep the optimiser from doing so in place.
    pub instructions: Option<InstructionSet>,
}

impl Settings<'_> {
    #[inline]
    pub fn inputs<'a>(
        &'a self,
        declaration: &'static crate::Declaration,
        predictions: &'a [Column<'a>],
        data: &'a [Column<'a>],
    ) -> Inputs<'a> {
        Inputs {
            declaration,
            predictions,
            data,
            weights: self.weights.as_ref(),
            reduction: self.reduction,
            instructions: self.instructions.unwrap_or_else(InstructionSet::detect),
        }
    }
}

/// A loss with borrowed predictions and data, made by the `batch` method of a loss.
///
/// Nothing is checked or computed until a result is asked for. Derivatives are ndarray arrays
/// shaped like the prediction, or a tuple of them for several predictions.
///
/// # Errors
/// Every result is an [`Error`] if the parameters are not valid in the prediction's float type,
/// the shapes differ, a weight is negative or not finite, or a sample with weight holds NaN, breaks
/// a `require`, has an index out of range or has a loss or a wanted derivative that is not finite.
/// `Ok` holds only finite numbers.
#[must_use = "a batch computes nothing until a result is asked for"]
pub struct Batch<'a, L, P: Prediction<'a>, const N: usize> {
    loss: L,
    predictions: P::Columns,
    data: [Column<'a>; N],
    settings: Settings<'a>,
}

/// An array with the axes of the samples.
type PerSample<'a, L, P> =
    Array<<P as Prediction<'a>>::Float, <P as Prediction<'a>>::Samples<<L as Formula>::Layout>>;

#[allow(clippy::missing_errors_doc, reason = "the errors are those of the type")]
impl<'a, L: Formula, P: Prediction<'a>, const N: usize> Batch<'a, L, P, N> {
    #[doc(hidden)]
    #[inline(always)]
    pub fn new(loss: L, prediction: P, data: [Column<'a>; N]) -> Self {
        Self { loss, predictions: prediction.into_columns(), data, settings: Settings::default() }
    }

    /// Gives each sample a weight, in place of 1. A sample of weight 0 is absent, whatever it holds.
    #[inline(always)]
    pub fn weights(mut self, weights: impl Input<'a>) -> Self {
        self.settings.weights = Some(weights.into_column());
        self
    }

    /// Chooses the reduction, in place of [`Reduction::Mean`].
    #[inline(always)]
    pub fn reduction(mut self, reduction: Reduction) -> Self {
        self.settings.reduction = reduction;
        self
    }

    /// Runs on this instruction set, in place of the widest that the CPU has.
    #[inline]
    pub fn instruction_set(mut self, instructions: InstructionSet) -> Self {
        self.settings.instructions = Some(instructions);
        self
    }

    /// The reduced loss.
    #[inline]
    pub fn value(&self) -> Result<P::Float, Error> {
        self.call(&self.kernel::<VALUE>()?).value()
    }

    /// The derivative of the reduced loss by each element of the prediction.
    pub fn gradient(&self) -> Result<P::Derivative, Error> {
        self.call(&self.kernel::<GRADIENT>()?).gradient().map(P::derivative)
    }

    /// The diagonal of the reduced loss's Hessian.
    pub fn hessian(&self) -> Result<P::Derivative, Error> {
        self.call(&self.kernel::<HESSIAN>()?).hessian().map(P::derivative)
    }

    /// [`value`](Self::value) and [`gradient`](Self::gradient) in one pass.
    pub fn value_and_gradient(&self) -> Result<(P::Float, P::Derivative), Error> {
        let (value, gradient) = self.call(&self.kernel::<GRADIENT>()?).value_and_gradient()?;
        Ok((value, P::derivative(gradient)))
    }

    /// Writes the gradient to the caller's memory, and returns the value.
    #[inline]
    pub fn gradient_into<'b>(
        &self,
        gradient: impl Outputs<'b, P::Float>,
    ) -> Result<P::Float, Error> {
        self.call(&self.kernel::<GRADIENT>()?).gradient_into(gradient.into_buffers().as_mut())
    }

    /// Writes the Hessian's diagonal to the caller's memory, and returns the value.
    #[inline]
    pub fn hessian_into<'b>(&self, hessian: impl Outputs<'b, P::Float>) -> Result<P::Float, Error> {
        self.call(&self.kernel::<HESSIAN>()?).hessian_into(hessian.into_buffers().as_mut())
    }

    /// The loss of each sample, neither weighted nor reduced, and 0 where the weight is 0.
    pub fn per_sample(&self) -> Result<PerSample<'a, L, P>, Error> {
        let values = self.call(&self.kernel::<VALUE>()?).per_sample()?;
        Ok(next_array(&mut std::iter::once(values)))
    }

    /// Writes [`per_sample`](Self::per_sample) to the caller's memory.
    #[inline]
    pub fn per_sample_into<'b>(&self, values: impl Output<'b, P::Float>) -> Result<(), Error> {
        self.call(&self.kernel::<VALUE>()?).per_sample_into(&mut values.into_buffer())
    }

    /// The gradient of Σ upstream·[`per_sample`](Self::per_sample). `upstream` has a finite number
    /// of either sign for each sample. The weights only say which samples are absent.
    pub fn backward<'b>(&self, upstream: impl Input<'b>) -> Result<P::Derivative, Error> {
        self.call(&self.kernel::<GRADIENT>()?).backward(&upstream.into_column()).map(P::derivative)
    }

    /// Writes [`backward`](Self::backward) to the caller's memory.
    #[inline]
    pub fn backward_into<'b, 'c>(
        &self,
        upstream: impl Input<'b>,
        gradient: impl Outputs<'c, P::Float>,
    ) -> Result<(), Error> {
        self.call(&self.kernel::<GRADIENT>()?)
            .backward_into(&upstream.into_column(), gradient.into_buffers().as_mut())
    }

    /// For boosters: writes weight·gradient and weight·curvature, which no reduction divides, and
    /// returns the value. The curvature is the Hessian unless the loss declares one.
    ///
    /// It is also an error if the loss has no usable [`Curvature`](crate::Curvature), or if a
    /// sample's is negative.
    #[cfg_attr(optimised, inline(always))]
    pub fn newton_into<'b>(
        &self,
        gradient: impl Outputs<'b, P::Float>,
        curvature: impl Outputs<'b, P::Float>,
    ) -> Result<P::Float, Error> {
        let (mut gradient, mut curvature) = (gradient.into_buffers(), curvature.into_buffers());
        kernel::with_curvature::<L, _, _>(
            formula::constants::<L, P::Float>(&self.loss)?,
            |kernel| {
                Call { inputs: self.inputs(), kernel }
                    .newton_into(gradient.as_mut(), curvature.as_mut())
            },
        )
    }

    /// Σ w, or the number of samples if there are no weights. Only shapes and weights are checked.
    pub fn total_weight(&self) -> Result<f64, Error> {
        driver::total_weight(&self.inputs())
    }

    /// The prediction that minimises the batch if every sample gets it, which boosters start from:
    /// for each prediction, an array without axes or a row. The batch's own predictions are not read.
    ///
    /// A loss that is not convex gets the lowest minimum that a scan of the data leads to. One that
    /// only approaches a bound, such as the logistic loss of a single class, gets a point where it
    /// has stopped falling in floating point. One without a lower bound is an error.
    pub fn best_constant(&self) -> Result<Vec<ArrayD<P::Float>>, Error> {
        crate::solver::best_constant(&self.loss, self.inputs())
    }

    #[inline]
    fn inputs(&self) -> Inputs<'_> {
        self.settings.inputs(L::DECLARATION, self.predictions.as_ref(), &self.data)
    }

    #[inline]
    fn kernel<const ORDER: u8>(&self) -> Result<Prepared<L, ORDER>, Error> {
        formula::constants::<L, P::Float>(&self.loss).map(Prepared)
    }

    #[inline]
    fn call<'s, const ORDER: u8>(&'s self, kernel: &'s Prepared<L, ORDER>) -> Call<'s, P::Float> {
        Call { inputs: self.inputs(), kernel }
    }
}

impl<'a, L: Clone, P: Prediction<'a>, const N: usize> Clone for Batch<'a, L, P, N> {
    fn clone(&self) -> Self {
        Self {
            loss: self.loss.clone(),
            predictions: self.predictions.clone(),
            data: self.data.clone(),
            settings: self.settings.clone(),
        }
    }
}

impl<'a, L: fmt::Debug, P: Prediction<'a>, const N: usize> fmt::Debug for Batch<'a, L, P, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch")
            .field("loss", &self.loss)
            .field("predictions", &self.predictions.as_ref())
            .field("data", &self.data)
            .field("weights", &self.settings.weights)
            .field("reduction", &self.settings.reduction)
            .finish()
    }
}
