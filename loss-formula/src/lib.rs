//! The loss! language: parsing, checking, evaluation and boundary analysis.

mod formula;
mod function;

pub use formula::*;
pub use function::Function;
