//! A batch of a loss that is chosen at run time.

use crate::batch::Settings;
use crate::call::Call;
use crate::driver::{self, Geometry, Inputs};
use crate::{Buffer, Column, Error, Float, Input, InstructionSet, Loss, Order, Output, Reduction};
use ndarray::ArrayD;
use std::marker::PhantomData;

/// A [`Batch`](crate::Batch) of any `&dyn Loss`, computed in `F`, with the same operations and errors.
///
/// Predictions of another type are converted to `F` as they are read. Derivatives come as one
/// array per prediction, and go to one [`Buffer`] per prediction.
#[derive(Clone, Debug)]
#[must_use = "a batch computes nothing until a result is asked for"]
pub struct DynBatch<'a, F> {
    loss: &'a dyn Loss,
    columns: Vec<Column<'a>>,
    settings: Settings<'a>,
    float: PhantomData<F>,
}

#[allow(clippy::missing_errors_doc, reason = "the errors are those of `Batch`")]
impl<'a, F: Float> DynBatch<'a, F> {
    /// A batch with one column per argument of the loss, predictions first.
    pub fn new(loss: &'a dyn Loss, columns: impl IntoIterator<Item = Column<'a>>) -> Self {
        let columns = columns.into_iter().collect();
        Self { loss, columns, settings: Settings::default(), float: PhantomData }
    }

    /// Gives each sample a weight, in place of 1. A sample of weight 0 is absent, whatever it holds.
    pub fn weights(mut self, weights: impl Input<'a>) -> Self {
        self.settings.weights = Some(weights.into_column());
        self
    }

    /// Chooses the reduction, in place of [`Reduction::Mean`].
    pub fn reduction(mut self, reduction: Reduction) -> Self {
        self.settings.reduction = reduction;
        self
    }

    /// Runs on this instruction set, in place of the widest that the CPU has.
    pub fn instruction_set(mut self, instructions: InstructionSet) -> Self {
        self.settings.instructions = Some(instructions);
        self
    }

    /// The axes of the samples. Only the shapes are checked.
    pub fn sample_shape(&self) -> Result<Vec<usize>, Error> {
        Ok(Geometry::of(&self.inputs())?.samples.to_vec())
    }

    /// The reduced loss.
    pub fn value(&self) -> Result<F, Error> {
        self.call(Order::Value, |call| call.value())
    }

    /// The derivative of the reduced loss by each element of each prediction.
    pub fn gradient(&self) -> Result<Vec<ArrayD<F>>, Error> {
        self.call(Order::Gradient, |call| call.gradient())
    }

    /// The diagonal of the reduced loss's Hessian.
    pub fn hessian(&self) -> Result<Vec<ArrayD<F>>, Error> {
        self.call(Order::Hessian, |call| call.hessian())
    }

    /// [`value`](Self::value) and [`gradient`](Self::gradient) in one pass.
    pub fn value_and_gradient(&self) -> Result<(F, Vec<ArrayD<F>>), Error> {
        self.call(Order::Gradient, |call| call.value_and_gradient())
    }

    /// Writes the gradient to the caller's memory, and returns the value.
    pub fn gradient_into(&self, gradient: &mut [Buffer<'_, F>]) -> Result<F, Error> {
        self.call(Order::Gradient, |call| call.gradient_into(gradient))
    }

    /// Writes the Hessian's diagonal to the caller's memory, and returns the value.
    pub fn hessian_into(&self, hessian: &mut [Buffer<'_, F>]) -> Result<F, Error> {
        self.call(Order::Hessian, |call| call.hessian_into(hessian))
    }

    /// The loss of each sample, neither weighted nor reduced, and 0 where the weight is 0.
    pub fn per_sample(&self) -> Result<ArrayD<F>, Error> {
        self.call(Order::Value, |call| call.per_sample())
    }

    /// Writes [`per_sample`](Self::per_sample) to the caller's memory.
    pub fn per_sample_into<'b>(&self, values: impl Output<'b, F>) -> Result<(), Error> {
        let mut values = values.into_buffer();
        self.call(Order::Value, |call| call.per_sample_into(&mut values))
    }

    /// The gradient of Σ upstream·[`per_sample`](Self::per_sample).
    pub fn backward<'b>(&self, upstream: impl Input<'b>) -> Result<Vec<ArrayD<F>>, Error> {
        let upstream = upstream.into_column();
        self.call(Order::Gradient, |call| call.backward(&upstream))
    }

    /// Writes [`backward`](Self::backward) to the caller's memory.
    pub fn backward_into<'b>(
        &self,
        upstream: impl Input<'b>,
        gradient: &mut [Buffer<'_, F>],
    ) -> Result<(), Error> {
        let upstream = upstream.into_column();
        self.call(Order::Gradient, |call| call.backward_into(&upstream, gradient))
    }

    /// For boosters: writes weight·gradient and weight·curvature, which no reduction divides, and
    /// returns the value.
    pub fn newton_into<'b>(
        &self,
        gradient: &mut [Buffer<'b, F>],
        curvature: &mut [Buffer<'b, F>],
    ) -> Result<F, Error> {
        self.call(Order::Curvature, |call| call.newton_into(gradient, curvature))
    }

    /// Σ w, or the number of samples if there are no weights. Only shapes and weights are checked.
    pub fn total_weight(&self) -> Result<f64, Error> {
        driver::total_weight(&self.inputs())
    }

    /// The constant prediction that minimises the batch, as in
    /// [`Batch::best_constant`](crate::Batch::best_constant).
    pub fn best_constant(&self) -> Result<Vec<ArrayD<F>>, Error> {
        crate::solver::best_constant(self.loss, self.inputs())
    }

    fn inputs(&self) -> Inputs<'_> {
        let declaration = self.loss.declaration();
        let (predictions, data) =
            self.columns.split_at(declaration.predictions.len().min(self.columns.len()));
        self.settings.inputs(declaration, predictions, data)
    }

    fn call<R>(
        &self,
        order: Order,
        operation: impl FnMut(Call<'_, F>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        Call::lend(self.loss, order, self.inputs(), operation)
    }
}
