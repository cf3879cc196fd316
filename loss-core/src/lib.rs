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
