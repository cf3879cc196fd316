//! Why a criterion gave no tensor.

use std::convert::Infallible;
use std::fmt;

/// Why a criterion gave no tensor. `E` is the error of the host's own operations, if they have one.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error<E = Infallible> {
    /// The loss refused the shapes, the parameters or the reduction, or a check found a bad sample.
    Loss(loss_core::Error),
    /// A tensor cannot play its part: its type, its device or its need of a gradient is wrong.
    Tensor(String),
    /// An operation of the host failed.
    Host(E),
}

impl<E> Error<E> {
    /// The sample at fault, if there is one. Samples on several axes are counted in row-major order.
    pub fn sample(&self) -> Option<usize> {
        if let Self::Loss(error) = self { error.sample() } else { None }
    }
}

impl<E> From<loss_core::Error> for Error<E> {
    fn from(error: loss_core::Error) -> Self {
        Self::Loss(error)
    }
}

impl<E: fmt::Display> fmt::Display for Error<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Loss(error) => error.fmt(f),
            Self::Tensor(message) => f.write_str(message),
            Self::Host(error) => error.fmt(f),
        }
    }
}

/// Shows the message as it is, since `unwrap` and `main` print errors this way.
impl<E: fmt::Debug> fmt::Debug for Error<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Loss(error) => error.fmt(f),
            Self::Tensor(message) => write!(f, "Tensor({message})"),
            Self::Host(error) => error.fmt(f),
        }
    }
}

impl<E: std::error::Error> std::error::Error for Error<E> {}
