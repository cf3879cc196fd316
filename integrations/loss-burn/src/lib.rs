//! Train [burn](https://docs.rs/burn) models with any loss declared by `loss!`.
//!
//! ```
//! use burn::tensor::{Device, Tensor};
//! use loss_burn::Criterion;
//!
//! loss_core::loss! {
//!     #[no_tests]
//!     Squared(pred, target) { (pred - target).powi(2) }
//! }
//!
//! let device = Device::flex().autodiff();
//! let pred = Tensor::<1>::from_floats([1.0, 4.0], &device).require_grad();
//! let target = Tensor::<1>::from_floats([0.0, 1.0], &device);
//!
//! let loss = Criterion::new(Squared).forward(&pred, &target)?;
//!
//! let gradient = pred.grad(&loss.backward()).unwrap();
//! assert_eq!(loss.into_scalar::<f32>(), 5.0);
//! assert_eq!(gradient.into_data().as_slice::<f32>().unwrap(), [1.0, 3.0]);
//! # Ok::<(), loss_burn::Error>(())
//! ```
//!
//! On Flex, burn's CPU backend, the loss's kernel runs on the tensors' own memory. On any other
//! backend its derived formula runs as burn's operations, and nothing is read back. That path has
//! been run on the CPU only, never on a GPU.

mod device;
mod flex;
mod host;

pub use host::Burn;
pub use loss_core::{Reduction, Shared};
pub use loss_host::{Arguments, Error};

use burn::backend::{DispatchTensor, TensorMetadata};
use burn::tensor::Tensor;
use loss_core::Loss;
use loss_host::{Call, Recorded};
use std::sync::Arc;

/// A loss that takes burn's tensors. Make it once and keep it: cloning is cheap.
#[derive(Clone, Debug)]
pub struct Criterion {
    recorded: Arc<Recorded>,
    uses_kernel: bool,
}

impl Criterion {
    /// The criterion of a loss. For a `Box<dyn Loss>`, use `from`.
    pub fn new(loss: impl Loss) -> Self {
        loss.boxed().into()
    }

    /// Runs as burn's operations on Flex too, as it does on other backends. This is slower.
    #[must_use]
    pub fn without_kernel(self) -> Self {
        Self { uses_kernel: false, ..self }
    }

    /// The loss.
    pub fn loss(&self) -> &dyn Loss {
        self.recorded.loss()
    }

    /// The mean loss: short for `batch(predictions, data).value()`.
    ///
    /// # Errors
    /// As for [`Batch::value`].
    pub fn forward(
        &self,
        predictions: impl Arguments<Burn>,
        data: impl Arguments<Burn>,
    ) -> Result<Tensor<1>, Error> {
        self.batch(predictions, data).value()
    }

    /// A batch that can be given weights and a reduction.
    ///
    /// Each argument is a tensor, `Shared(&tensor)`, or a tuple of them in the order of the loss's
    /// signature. A loss without data takes `()`. A row is the last axis, and nothing broadcasts.
    /// A shared number has the shape `[1]`.
    pub fn batch(
        &self,
        predictions: impl Arguments<Burn>,
        data: impl Arguments<Burn>,
    ) -> Batch<'_> {
        let call = Call::new(&self.recorded, self.uses_kernel, predictions, data);
        Batch { call, name: self.loss().declaration().name }
    }
}

impl From<Box<dyn Loss>> for Criterion {
    fn from(loss: Box<dyn Loss>) -> Self {
        Self { recorded: Arc::new(Recorded::new(loss)), uses_kernel: true }
    }
}

/// A criterion with the tensors of one batch.
///
/// Results are `f64` if a prediction is, and otherwise `f32`, also for `f16` and `bf16`.
#[must_use = "a batch computes nothing until a result is asked for"]
pub struct Batch<'a> {
    call: Call<'a, Burn>,
    name: &'static str,
}

impl Batch<'_> {
    /// Gives each sample a weight, in place of 1. A sample of weight 0 is absent, whatever it holds.
    pub fn weights(self, weights: impl Arguments<Burn>) -> Self {
        Self { call: self.call.weights(weights), ..self }
    }

    /// Chooses the reduction, in place of [`Reduction::Mean`].
    pub fn reduction(self, reduction: Reduction) -> Self {
        Self { call: self.call.reduction(reduction), ..self }
    }

    /// The reduced loss, as a tensor of shape `[1]`.
    ///
    /// A bad sample or weight makes it and every gradient NaN. [`Batch::check`] says which.
    ///
    /// # Errors
    /// If shapes, types, devices, parameters or the reduction do not fit, or if data or weights
    /// are tracked for a gradient.
    pub fn value(&self) -> Result<Tensor<1>, Error> {
        self.typed(self.call.value()?)
    }

    /// The loss of each sample, neither weighted nor reduced: 0 where the weight is 0, and NaN
    /// where the sample or its weight is bad.
    ///
    /// # Errors
    /// If the samples do not have `D` axes, or as for [`Batch::value`].
    pub fn per_sample<const D: usize>(&self) -> Result<Tensor<D>, Error> {
        self.typed(self.call.per_sample()?)
    }

    /// Explains a NaN. It copies the batch to the CPU, so it waits for the device.
    ///
    /// # Errors
    /// One that names the first bad sample, its inputs and the cause, or as for [`Batch::value`].
    pub fn check(&self) -> Result<(), Error> {
        self.call.check()
    }

    fn typed<const D: usize>(&self, result: DispatchTensor) -> Result<Tensor<D>, Error> {
        let shape = result.shape().to_vec();
        if shape.len() != D {
            let (name, axes) = (self.name, shape.len());
            return Err(Error::Tensor(format!(
                "{name}: the samples have shape {shape:?}, so their losses are a Tensor<{axes}> and \
                 not a Tensor<{D}>"
            )));
        }
        let predictions = self.call.predictions().iter();
        let result = predictions.fold(result, |result, it| host::beside(result, &it.tensor));
        Ok(Tensor::from_dispatch(result))
    }
}
