//! Write a loss function once: get its derivatives, vectorised kernels and tests.

mod batch;
mod call;
mod declaration;
mod driver;
mod dynamic;
mod error;
#[doc(hidden)]
pub mod formula;
mod input;
mod instruction_set;
mod kernel;
mod lanes;
mod loss;
mod maths;
mod memory;
mod number;
mod output;
pub mod program;
mod real;
mod solver;
mod sum;

pub use batch::{Batch, Reduction};
pub use declaration::{Curvature, Declaration, Kind};
pub use dynamic::DynBatch;
pub use error::{Error, ErrorKind};
pub use input::{Input, Predicted, Prediction, Shared};
pub use instruction_set::InstructionSet;
pub use lanes::Lanes;
#[doc(hidden)]
pub use lanes::{Element, Hardware, Pair, Vector};
pub use loss::{Evaluation, Loss, Order};
pub use memory::{Buffer, Column};
pub use ndarray;
pub use number::{Float, Number};
pub use output::{Output, Outputs};
pub use program::Program;
pub use real::{Mask, Operand, Real};

#[doc(hidden)]
pub use loss_macros::declare;

/// Declares losses, and helpers for them.
///
/// A declaration describes one sample. The first argument is the prediction, which derivatives
/// are taken by, and any others are data. The body's last expression is the loss.
///
/// ```
/// loss_core::loss! {
///     /// Quadratic near zero, linear in the tails.
///     pub Huber(pred, target) {
///         param delta = 1.0;
///         require delta > 0;
///         claim smooth, convex, nonnegative;
///         case pred = [1, 2], target = [0, 0] => value = 1.0;
///
///         let r = pred - target;
///         if abs(r) <= delta { 0.5 * r * r } else { delta * (abs(r) - 0.5 * delta) }
///     }
/// }
///
/// let huber = Huber::new(1.0)?;
/// assert_eq!(huber.gradient(3.0, 0.0), 1.0);
/// assert_eq!(huber.batch(&[1.0, 2.0], &[0.0, 0.0]).value()?, 1.0);
/// # Ok::<(), loss_core::Error>(())
/// ```
///
/// Each loss becomes a struct that implements [`Loss`], with `new`, `default`, `value`,
/// `gradient`, `hessian` and `batch`, and for each parameter `x`, `x` and `with_x`. Under
/// `cfg(test)` it also gets tests, which need `loss-verify` as a dev-dependency. `#[no_tests]`
/// on the loss leaves them out.
///
/// | Signature | Meaning |
/// |---|---|
/// | `Aft(pred, time, observed: bool)` | real and `bool` data |
/// | `Gaussian((mean, log_var), target)` | several predictions |
/// | `CrossEntropy(logits: [_], label: usize)` | a row, and an index into it |
/// | `Giou([x1, y1, x2, y2], [a1, b1, a2, b2])` | rows of named elements |
///
/// | Statement | Meaning |
/// |---|---|
/// | `param name = default;` | an argument of `new` |
/// | `require condition;` | the domain of parameters, data or predictions |
/// | `let name = expr;` | a named step |
/// | `case inputs => value = …, gradient = […];` | a worked example, which becomes a test |
/// | `claim a, b;` | `smooth`, `convex`, `nonnegative`, `accurate` or `estimates(…)`, each checked |
/// | `allow jump;` | the loss is discontinuous on purpose; `domain` and `clamp` silence those warnings |
/// | `curvature expr;` | what boosters get in place of the Hessian |
///
/// | Functions, as `f(x, y)` or `x.f(y)` | |
/// |---|---|
/// | Pieces | `abs min max clamp signum` |
/// | Powers | `sqrt powi powf hypot` |
/// | Elementary | `exp exp_m1 ln ln_1p sinh cosh tanh atan sin cos sigmoid softplus` |
/// | Special | `erf erfc normal_cdf ln_gamma` |
/// | Rows | `sum mean len dot norm row_max logsumexp softmax log_softmax` |
/// | Stop gradient | `detach` |
#[macro_export]
macro_rules! loss {
    ($($declarations:tt)*) => {
        $crate::declare! { $crate $($declarations)* }
    };
}
