//! The one error type.

use std::fmt;

/// Why a constructor or a batch call failed.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    sample: Option<usize>,
    message: String,
}

/// What an [`Error`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A parameter is NaN or breaks a `require`.
    Parameter,
    /// The number or the shapes of the arguments do not fit the signature or each other.
    Shape,
    /// The total of [`Reduction::SumOver`](crate::Reduction::SumOver) is not allowed.
    Reduction,
    /// A weight is negative, NaN or infinite, or an upstream gradient is not finite.
    Weight,
    /// A sample holds NaN, breaks a `require` or has an index out of range.
    Sample,
    /// A loss, a derivative or a sum of them is NaN or infinite.
    NotFinite,
    /// The loss has no curvature that a booster could use.
    Curvature,
    /// No constant prediction minimises the batch.
    NoMinimum,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: String) -> Self {
        Self(Box::new(Details { kind, sample: None, message }))
    }

    #[cold]
    pub(crate) fn shape(message: String) -> Self {
        Self::new(ErrorKind::Shape, message)
    }

    pub(crate) fn at(mut self, sample: usize) -> Self {
        self.0.sample = Some(sample);
        self
    }

    /// What the error is about.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The sample at fault, if there is one. Samples on several axes are counted in row-major order.
    pub fn sample(&self) -> Option<usize> {
        self.0.sample
    }

    /// Whether the numbers in the batch are at fault, and not the way in which it was put together.
    ///
    /// Training frameworks report these errors as NaN, so that a loss scaler can skip the step.
    pub fn is_bad_number(&self) -> bool {
        matches!(self.kind(), ErrorKind::Weight | ErrorKind::Sample | ErrorKind::NotFinite)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

/// Shows the message as it is, since `unwrap` and `main` print errors this way.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}({})", self.0.kind, self.0.message)
    }
}

impl std::error::Error for Error {}
