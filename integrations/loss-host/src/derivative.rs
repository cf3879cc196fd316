//! A derivative that waits for the gradient from upstream.

use crate::device::Compound;
use crate::{Argument, Device};
use loss_core::program::Binary;

/// The derivative of a call's value by one prediction, in the working float.
#[derive(Clone, Debug)]
pub struct Derivative<T> {
    /// One row of slopes for each number of the value. For a reduced loss that is a single row, which
    /// runs over the whole prediction. Any shape with as many elements will do.
    pub(crate) slopes: T,
    pub(crate) outputs: usize,
    pub(crate) width: usize,
    /// The shape of the prediction.
    pub(crate) shape: Vec<usize>,
    /// Whether the value is reduced, and the slopes have the prediction's shape.
    pub(crate) is_total: bool,
    /// The weights as they were given, where the value is per sample.
    pub(crate) weights: Option<Argument<T>>,
}

impl<T: Clone> Derivative<T> {
    /// Of a reduced loss, from a tensor shaped like the prediction.
    pub(crate) fn of_total(slopes: T, shape: &[usize]) -> Self {
        let width = shape.iter().product();
        Self { slopes, outputs: 1, width, shape: shape.to_vec(), is_total: true, weights: None }
    }

    /// The derivative itself, shaped like the prediction, if the value is reduced. Upstream's
    /// gradient is then a plain factor on it.
    pub fn as_total(&self) -> Option<&T> {
        self.is_total.then_some(&self.slopes)
    }

    /// The backward step: the prediction's gradient, given that of the value.
    ///
    /// # Errors
    /// The first error of the device.
    pub fn pull<D: Device<Tensor = T>>(&self, device: &mut D, upstream: &T) -> Result<T, D::Error> {
        if self.is_empty() {
            return device.filled(0.0, &self.shape);
        }
        let upstream = device.convert(upstream)?;
        let mut upstream = device.reshape(&upstream, &[self.outputs, 1])?;
        if let Some(weights) = &self.weights {
            // An absent sample's slopes are 0, but upstream may well be infinite at its loss of 0.
            let weights = weights.flattened(device, self.outputs, 1)?;
            let is_present = device.is_nonzero(&weights)?;
            upstream = device.keep(&is_present, &upstream, 0.0)?;
        }
        let slopes = device.reshape(&self.slopes, &[self.outputs, self.width])?;
        let mut gradient = device.binary(Binary::Mul, &slopes, &upstream)?;
        if self.prediction_rows() != self.outputs {
            gradient = device.total(&gradient)?;
        }
        device.reshape(&gradient, &self.shape)
    }

    /// Joins the value to a host's graph without a custom backward step, by adding
    /// Σ slopes·(prediction - `detach`(prediction)). That is 0, and its gradient is the slopes.
    ///
    /// The device's operations must record themselves in the graph.
    ///
    /// # Errors
    /// The first error of the device.
    pub fn tether<D: Device<Tensor = T>>(
        &self,
        device: &mut D,
        (value, value_shape): (&T, &[usize]),
        prediction: &T,
        detach: impl FnOnce(&T) -> T,
    ) -> Result<T, D::Error> {
        let prediction = device.convert(prediction)?;
        let nothing = if self.is_empty() {
            // The value is to be tracked all the same. A mask that never holds sees to that.
            let size = self.shape.iter().product();
            let (flat, zero) = (device.reshape(&prediction, &[1, size])?, device.constant(0.0)?);
            let (sum, never) = (device.sum(&flat)?, device.is_nonzero(&zero)?);
            let sum = device.keep(&never, &sum, 0.0)?;
            device.expand(&sum, &[self.outputs, 1])?
        } else {
            let slopes = device.reshape(&self.slopes, &[self.outputs, self.width])?;
            let prediction = device.reshape(&prediction, &[self.prediction_rows(), self.width])?;
            // A masked logit or an absent sample has slope 0, and would give ∞ - ∞ or NaN.
            let matters = device.is_nonzero(&slopes)?;
            let prediction = device.keep(&matters, &prediction, 0.0)?;
            let step = device.binary(Binary::Sub, &prediction, &detach(&prediction))?;
            let terms = device.binary(Binary::Mul, &step, &slopes)?;
            device.sum(&terms)?
        };
        let nothing = device.reshape(&nothing, value_shape)?;
        device.binary(Binary::Add, value, &nothing)
    }

    fn is_empty(&self) -> bool {
        self.outputs == 0 || self.width == 0
    }

    /// 1 if every number of the value depends on the whole prediction, or else one for each.
    fn prediction_rows(&self) -> usize {
        self.shape.iter().product::<usize>() / self.width
    }
}
