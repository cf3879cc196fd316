//! The formula as the user wrote it, evaluated in high precision.

mod verdict;

use loss_formula::{Formula, NodeId, Point};
pub use verdict::{Figure, Outcome, Precision, Quantity, Rule, Verdict};

/// The reference for one formula.
#[derive(Debug)]
pub struct Reference<'a>(&'a Formula);

impl<'a> Reference<'a> {
    /// Prepares a formula.
    pub fn new(formula: &'a Formula) -> Self {
        Self(formula)
    }

    /// The reference at one sample, with parameters and inputs rounded to `precision`.
    pub fn at(&self, _parameters: &[f64], _point: &Point, _precision: Precision) -> Exact<'_> {
        Exact(self.0)
    }
}

/// The reference at one sample. It computes only what is asked for, and only once.
#[derive(Debug)]
pub struct Exact<'a>(&'a Formula);

impl Exact<'_> {
    /// What the formula gives here.
    pub fn outcome(&self) -> Outcome {
        unimplemented!("{}", self.0.name)
    }

    /// Judges one observed number. A call that failed is passed as NaN.
    pub fn judge(&self, _quantity: Quantity, _observed: f64, _rule: Rule) -> Verdict {
        unimplemented!()
    }

    /// The one right figure, to add up into a batch's.
    pub fn figure(&self, _quantity: Quantity, _rule: Rule) -> Option<Figure> {
        unimplemented!()
    }

    /// Whether the sample is on a boundary between pieces, or within rounding of one.
    pub fn is_near_boundary(&self) -> bool {
        unimplemented!()
    }

    /// The subexpression that loses the most digits, or overflows, when computed as written.
    pub fn culprit(&self, _quantity: Quantity) -> Option<NodeId> {
        unimplemented!()
    }
}
