//! The library's errors as Python exceptions.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// A `ValueError` with the library's message, and the attributes `sample` and `is_bad_number`.
///
/// It is no subclass, as each module would have its own, and none would catch another's.
#[cold]
pub fn value_error(py: Python<'_>, error: &loss_core::Error) -> PyErr {
    let raised = PyValueError::new_err(error.to_string());
    let exception = raised.value(py);
    let marked = exception
        .setattr("sample", error.sample())
        .and_then(|()| exception.setattr("is_bad_number", error.is_bad_number()));
    marked.err().unwrap_or(raised)
}

/// Turns the library's errors into Python's.
pub trait OrRaise<T> {
    fn or_raise(self, py: Python<'_>) -> PyResult<T>;
}

impl<T> OrRaise<T> for Result<T, loss_core::Error> {
    #[inline]
    fn or_raise(self, py: Python<'_>) -> PyResult<T> {
        self.map_err(|error| value_error(py, &error))
    }
}
