//! Ready-made losses, each one a [`loss!`](loss_core::loss) declaration.
//!
//! ```
//! use loss_catalog::{CrossEntropy, Huber};
//! use loss_core::ndarray::array;
//!
//! let huber = Huber::new(1.0)?;
//! assert_eq!(huber.batch(&[1.0, 2.0], &[0.0, 0.0]).value()?, 1.0);
//!
//! let gradient = CrossEntropy.batch(&array![[0.0, 0.0]], &[1]).gradient()?;
//! assert_eq!(gradient, array![[0.5, -0.5]]);
//! # Ok::<(), loss_core::Error>(())
//! ```
//!
//! Every loss is exported here, and listed by kind in the modules. A loss's kernels are compiled
//! only in a crate that calls them.

pub mod binary;
pub mod likelihood;
pub mod regression;
pub mod rows;

pub use binary::*;
pub use likelihood::*;
pub use regression::*;
pub use rows::*;

use loss_core::Loss;

/// Calls a macro with the type of every loss, after any tokens given for it.
///
/// ```
/// macro_rules! names {
///     ($($loss:ty),*) => { [$(std::any::type_name::<$loss>()),*] };
/// }
/// let names = loss_catalog::with_all_losses!(names);
/// assert!(names.iter().any(|name| name.ends_with("::Huber")));
/// ```
#[macro_export]
macro_rules! with_all_losses {
    ($($callback:ident)::+ $(, $($before:tt)*)?) => {
        $($callback)::+! {
            $($($before)*)?
            $crate::SquaredError, $crate::AbsoluteError, $crate::Huber, $crate::SmoothL1,
            $crate::PseudoHuber, $crate::LogCosh, $crate::AsymmetricMse, $crate::Expectile,
            $crate::Pinball, $crate::MultiQuantile, $crate::QuantileHuber,
            $crate::EpsilonInsensitive, $crate::Fair, $crate::Cauchy, $crate::Tukey, $crate::Barron,
            $crate::Wing, $crate::Linex, $crate::SquaredLogError, $crate::Mape, $crate::Smape,
            $crate::Poisson, $crate::Gamma, $crate::Tweedie, $crate::TweedieIdentity,
            $crate::NegativeBinomial, $crate::GaussianNll, $crate::LaplaceNll, $crate::StudentT,
            $crate::GaussianCrps, $crate::ZeroInflatedLogNormal, $crate::AftNormal,
            $crate::AftLogistic, $crate::AftExtreme, $crate::BinaryCrossEntropy, $crate::LogLoss,
            $crate::Focal, $crate::Hinge, $crate::SquaredHinge, $crate::SmoothedHinge,
            $crate::ModifiedHuber, $crate::Exponential, $crate::CrossEntropy,
            $crate::SmoothedCrossEntropy, $crate::WeightedCrossEntropy, $crate::SoftCrossEntropy,
            $crate::SoftmaxFocal, $crate::KlDivergence, $crate::Distillation,
            $crate::MulticlassHinge, $crate::Cosine, $crate::Contrastive, $crate::Triplet,
            $crate::Dice, $crate::Tversky, $crate::Giou, $crate::Dpo, $crate::ClippedPpo
        }
    };
}

/// Every loss, with its default parameters. Calling this compiles all their kernels.
// Inline, so that they are compiled in the crate that calls it and not in this one.
#[inline]
pub fn all() -> Vec<Box<dyn Loss>> {
    macro_rules! defaults {
        ($($loss:ty),*) => { vec![$(Box::new(<$loss>::default())),*] };
    }
    with_all_losses!(defaults)
}
