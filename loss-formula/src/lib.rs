//! The loss! language: parsing, checking, evaluation and boundary analysis.

mod analysis;
mod formula;
mod function;
mod parsed;

pub use analysis::{Analysis, Boundary, Class, Curvature, Place, Problem, analyse};
pub use formula::*;
pub use function::Function;
pub use parsed::{Declared, Failed, Location, Parsed, Syntax};
