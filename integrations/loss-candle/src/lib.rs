//! Train [candle](https://docs.rs/candle-core) models with any loss declared by `loss!`.
//!
//! ```
//! use candle_core::{Device, Tensor, Var};
//! use loss_candle::Criterion;
//!
//! loss_core::loss! {
//!     #[no_tests]
//!     Squared(pred, target) { (pred - target).powi(2) }
//! }
//!
//! let pred = Var::new(&[1.0_f32, 4.0], &Device::Cpu)?;
//! let target = Tensor::new(&[0.0_f32, 1.0], &Device::Cpu)?;
//!
//! let loss = Criterion::new(Squared).forward(&pred, &target)?;
//!
//! assert_eq!(loss.to_scalar::<f32>()?, 5.0);
//! assert_eq!(loss.backward()?.get(&pred).unwrap().to_vec1::<f32>()?, [1.0, 3.0]);
//! # Ok::<(), candle_core::Error>(())
//! ```
//!
//! On the CPU the loss's kernel runs on the tensors' own memory. On any other device its derived
//! formula runs as candle's operations, and nothing is read back. That path has been run on the CPU
//! only, never on CUDA or Metal.

mod device;
mod graph;
mod host;

pub use host::Candle;
pub use loss_core::{Reduction, Shared};
pub use loss_host::Arguments;

use candle_core::{Result, Tensor};
use loss_core::Loss;
use loss_host::{Call, Recorded};
use std::sync::Arc;

/// A loss that takes candle's tensors. Make it once and keep it: cloning is cheap.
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

    /// Runs as candle's operations on the CPU too, as it does on other devices. This is slower.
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
        predictions: impl Arguments<Candle>,
        data: impl Arguments<Candle>,
    ) -> Result<Tensor> {
        self.batch(predictions, data).value()
    }

    /// A batch that can be given weights and a reduction.
    ///
    /// Each argument is a tensor, `Shared(&tensor)`, or a tuple of them in the order of the loss's
    /// signature. A loss without data takes `()`. A row is the last axis, and nothing broadcasts.
    pub fn batch(
        &self,
        predictions: impl Arguments<Candle>,
        data: impl Arguments<Candle>,
    ) -> Batch<'_> {
        Batch(Call::new(&self.recorded, self.uses_kernel, predictions, data))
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
pub struct Batch<'a>(Call<'a, Candle>);

impl Batch<'_> {
    /// Gives each sample a weight, in place of 1. A sample of weight 0 is absent, whatever it holds.
    pub fn weights(self, weights: impl Arguments<Candle>) -> Self {
        Self(self.0.weights(weights))
    }

    /// Chooses the reduction, in place of [`Reduction::Mean`].
    pub fn reduction(self, reduction: Reduction) -> Self {
        Self(self.0.reduction(reduction))
    }

    /// The reduced loss, as a tensor without axes.
    ///
    /// A bad sample or weight makes it and every gradient NaN. [`Batch::check`] says which.
    ///
    /// # Errors
    /// If shapes, types, devices, parameters or the reduction do not fit, or if data or weights
    /// are tracked for a gradient.
    pub fn value(&self) -> Result<Tensor> {
        self.0.value().map_err(flatten)
    }

    /// The loss of each sample, neither weighted nor reduced: 0 where the weight is 0, and NaN
    /// where the sample or its weight is bad.
    ///
    /// # Errors
    /// As for [`Batch::value`].
    pub fn per_sample(&self) -> Result<Tensor> {
        self.0.per_sample().map_err(flatten)
    }

    /// Explains a NaN. It copies the batch to the CPU, so it waits for the device.
    ///
    /// # Errors
    /// One that names the first bad sample, its inputs and the cause, or as for [`Batch::value`].
    pub fn check(&self) -> Result<()> {
        self.0.check().map_err(flatten)
    }
}

fn flatten(error: loss_host::Error<candle_core::Error>) -> candle_core::Error {
    match error {
        loss_host::Error::Host(error) => error,
        error => candle_core::Error::wrap(error),
    }
}
