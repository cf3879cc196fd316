//! Write a loss function once: get its derivatives, vectorised kernels and tests.

mod declaration;

pub use declaration::{Curvature, Declaration, Kind};
