//! What a loss says about itself.

use crate::Error;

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

impl Declaration {
    /// The predictions and then the data, by name.
    pub fn arguments(&self) -> impl Iterator<Item = (&'static str, Kind)> + use<> {
        self.predictions.iter().chain(self.data).copied()
    }

    #[inline]
    pub(crate) fn count_arguments(&self, given: usize) -> Result<(), Error> {
        if given == self.predictions.len() + self.data.len() {
            return Ok(());
        }
        let names = self.arguments().map(|(name, _)| name).collect::<Vec<_>>().join(", ");
        Err(Error::shape(format!("{} has the arguments [{names}], but got {given}", self.name)))
    }

    /// The scalars and the rows of one sample, as [`Sample`](crate::formula::Sample) numbers them.
    pub(crate) fn split<'a, F: Copy>(&self, arguments: &[&'a [F]]) -> (Vec<F>, Vec<&'a [F]>) {
        let (mut scalars, mut rows) = (Vec::new(), Vec::new());
        for ((_, kind), &argument) in self.arguments().zip(arguments) {
            match kind {
                Kind::Row => rows.push(argument),
                _ => scalars.extend_from_slice(argument),
            }
        }
        (scalars, rows)
    }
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

impl Kind {
    /// Whether the argument's last axis is a row, and not an axis of samples.
    pub const fn is_row(self) -> bool {
        matches!(self, Self::Row | Self::Fixed(_))
    }

    /// How many numbers one sample holds, where rows have the length `row_len`.
    pub const fn width(self, row_len: usize) -> usize {
        match self {
            Self::Real | Self::Bool | Self::Index => 1,
            Self::Row => row_len,
            Self::Fixed(len) => len,
        }
    }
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
