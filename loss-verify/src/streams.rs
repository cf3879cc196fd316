//! The three streams of evidence. Each check is written once, for any code under test.

mod analytical;
mod edge;
mod gradient;

use crate::code::Code;
use crate::examination::{Examination, SEED, examine};
use crate::{Quantity, Register, Stream};
use loss_core::Loss;

/// Verifies a generated loss: its one-sample and batch calls, in `f32` and `f64`, at its own
/// parameters and at several others.
///
/// ```
/// loss_core::loss! {
///     Huber(pred, target) {
///         param delta = 1.0;
///         require delta > 0;
///
///         let r = pred - target;
///         if abs(r) <= delta { 0.5 * r * r } else { delta * (abs(r) - 0.5 * delta) }
///     }
/// }
///
/// let register = loss_verify::verify(&Huber::default());
/// assert!(register.passed(), "{register}");
/// ```
pub fn verify(loss: &dyn Loss) -> Register {
    examine(loss, "generated code", &Code::generated(loss), SEED, |examination| {
        examination.all_streams();
        (0..examination.formula.claims.len()).for_each(|claim| examination.claim(claim));
        examination.accuracy_unclaimed();
    })
}

impl Examination<'_> {
    /// Every check that concerns the code rather than its declaration.
    pub fn all_streams(&self) {
        (0..self.formula.cases.len()).for_each(|case| self.case(case));
        self.ordinary_inputs();
        self.finite_differences();
        self.boundaries();
        self.zero_weight();
        self.single_sample();
        self.empty_batch();
        self.large_residuals();
        self.extreme_inputs();
        self.long_batch();
        self.trace();
    }
}

/// The stream in which a quantity is held against the reference on ordinary input.
pub(crate) fn stream_of(quantity: Quantity) -> Stream {
    if quantity == Quantity::Value { Stream::Analytical } else { Stream::Gradient }
}
