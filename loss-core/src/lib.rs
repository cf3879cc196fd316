//! Write a loss function once: get its derivatives, vectorised kernels and tests.

mod declaration;
mod lanes;
mod maths;
mod real;

pub use declaration::{Curvature, Declaration, Kind};
pub use lanes::Lanes;
#[doc(hidden)]
pub use lanes::{Element, Hardware, Pair, Vector};
pub use real::{Mask, Operand, Real};
