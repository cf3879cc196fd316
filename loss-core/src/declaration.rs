//! What a loss says about itself.

/// The signature and the text of a loss.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Declaration {
    /// The name of the loss.
    pub name: &'static str,
    /// The predictions, by name.
    pub predictions: &'static [(&'static str, Kind)],
    /// The data arguments, by name.
    pub data: &'static [(&'static str, Kind)],
    /// The parameters, by name, with their defaults.
    pub parameters: &'static [(&'static str, f64)],
    /// The text of each `require`.
    pub requirements: &'static [&'static str],
    /// What boosters get as their second derivative.
    pub curvature: Curvature,
    /// The declaration, with its doc comment and the helpers that it uses.
    pub source: &'static str,
}

/// What one sample of an argument is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A real number.
    Real,
    /// True or false.
    Bool,
    /// An index into the rows.
    Index,
    /// A row whose length is known at run time. All such rows of one call have the same length.
    Row,
    /// A row of this length.
    Fixed(usize),
}

/// What boosters get as their second derivative.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Curvature {
    /// The loss has a `curvature` statement.
    Declared,
    /// The Hessian, which is positive wherever the gradient is not 0.
    Hessian,
    /// The Hessian, which serves for some values of the parameters only. Each sample is checked.
    Doubtful,
    /// Nothing: the Hessian is 0 or negative over a region where the gradient is not 0.
    Missing,
}
