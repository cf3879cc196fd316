//! The loss! language: parsing, checking, evaluation and boundary analysis.

mod formula;
mod function;
mod parsed;

pub use formula::*;
pub use function::Function;
pub use parsed::{Declared, Failed, Location, Parsed, Syntax};
