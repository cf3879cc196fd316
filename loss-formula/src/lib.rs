//! The loss! language: parsing, checking, evaluation and boundary analysis.

mod analysis;
mod claims;
mod evaluate;
mod formula;
mod function;
mod parse;
mod parsed;
mod sample;
mod text;

pub use analysis::{Analysis, Boundary, Class, Curvature, Place, Problem, analyse};
pub use claims::{Counterexample, Subject, Verdict, check_claim};
pub use evaluate::{Evaluation, Jet};
pub use formula::*;
pub use function::Function;
pub use parse::parse;
pub use parsed::{Declared, Failed, Location, Parsed, Syntax};
pub use sample::{Crossing, Precision, Sampler, Spread};
