//! Exports losses that were declared with [`loss!`] as a Python module.
//!
//! ```
//! loss_python::loss! {
//!     /// Squared error in which predicting too little costs more.
//!     pub Shortfall(pred, target) {
//!         param under_weight = 2.0;
//!         require under_weight >= 1;
//!
//!         let cost = if pred < target { under_weight } else { 1 };
//!         cost * (pred - target).powi(2)
//!     }
//! }
//!
//! loss_python::module!(my_losses: Shortfall);
//! # fn main() {}
//! ```
//!
//! Built with maturin, that gives `my_losses.Shortfall`, `my_losses.audit`, `my_losses.torch`,
//! `my_losses.xgboost` and `my_losses.lightgbm`. The module needs NumPy and nothing else.

mod array;
mod audit;
mod batch;
mod boosting;
mod device;
mod error;
mod kernel;
mod package;
mod register;

pub use loss_core::loss;
#[doc(hidden)]
pub use {package::export, pyo3};

/// Makes this crate a Python module that holds the given losses: `module!(name: First, Second)`.
///
/// The crate must be a `cdylib`, and `name` the name that Python imports. A `pub` loss of any other
/// crate may be listed too.
#[macro_export]
macro_rules! module {
    ($name:ident: $($loss:ty),+ $(,)?) => {
        // A test binary has no interpreter to link against.
        #[cfg(not(test))]
        #[$crate::pyo3::pymodule(crate = "::loss_python::pyo3")]
        fn $name(
            module: &$crate::pyo3::Bound<'_, $crate::pyo3::types::PyModule>,
        ) -> $crate::pyo3::PyResult<()> {
            $crate::export(module, &[$(&<$loss as ::core::default::Default>::default()),+])
        }
    };
}
