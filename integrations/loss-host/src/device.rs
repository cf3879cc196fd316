//! What a device must do beyond a program's own operations.

use loss_core::program::{Backend, Comparison, Unary};

/// The operations that arrange a batch around a program.
///
/// Inside a program every tensor has two axes, samples and row, and either may have length 1. No
/// method hands a number back, so the host never waits for the device.
pub trait Device: Backend {
    /// The same numbers in the working float. Integers and bools are converted too.
    fn convert(&mut self, a: &Self::Tensor) -> Result<Self::Tensor, Self::Error>;

    /// The same numbers in another shape. A host may give `[1]` where `[]` is asked for.
    fn reshape(&mut self, a: &Self::Tensor, shape: &[usize]) -> Result<Self::Tensor, Self::Error>;

    /// Repeats the axes of length 1 to reach a shape with as many axes.
    fn expand(&mut self, a: &Self::Tensor, shape: &[usize]) -> Result<Self::Tensor, Self::Error>;

    /// Column `index` of n × k, as n × 1.
    fn column(&mut self, a: &Self::Tensor, index: usize) -> Result<Self::Tensor, Self::Error>;

    /// Columns of n × 1, side by side.
    fn join(&mut self, columns: &[Self::Tensor]) -> Result<Self::Tensor, Self::Error>;

    /// The largest whole numbers that are no larger.
    fn floor(&mut self, a: &Self::Tensor) -> Result<Self::Tensor, Self::Error>;

    /// The sum over the samples of n × k, as 1 × k. There is at least one sample.
    fn total(&mut self, a: &Self::Tensor) -> Result<Self::Tensor, Self::Error>;
}

/// Phrases of a few operations.
pub(crate) trait Compound: Device {
    fn filled(&mut self, value: f64, shape: &[usize]) -> Result<Self::Tensor, Self::Error> {
        let one = self.constant(value)?;
        let one = self.reshape(&one, &vec![1; shape.len()])?;
        if shape.is_empty() { Ok(one) } else { self.expand(&one, shape) }
    }

    /// A constant that the working float need not hold exactly.
    fn rounded(&mut self, value: f64) -> Result<Self::Tensor, Self::Error> {
        self.constant(if self.is_single() { (value as f32).into() } else { value })
    }

    /// `a` where the mask holds, and `otherwise` elsewhere.
    fn keep(
        &mut self,
        mask: &Self::Mask,
        a: &Self::Tensor,
        otherwise: f64,
    ) -> Result<Self::Tensor, Self::Error> {
        let otherwise = self.constant(otherwise)?;
        self.select(mask, a, &otherwise)
    }

    fn is_nonzero(&mut self, a: &Self::Tensor) -> Result<Self::Mask, Self::Error> {
        let zero = self.constant(0.0)?;
        self.compare(Comparison::Unequal, a, &zero)
    }

    fn is_finite(&mut self, a: &Self::Tensor) -> Result<Self::Mask, Self::Error> {
        let largest = if self.is_single() { f32::MAX.into() } else { f64::MAX };
        let (size, largest) = (self.unary(Unary::Abs, a)?, self.constant(largest)?);
        self.compare(Comparison::LessOrEqual, &size, &largest)
    }
}

impl<D: Device + ?Sized> Compound for D {}
