//! The arguments of one call from Python.

use crate::array::Array;
use crate::error::OrRaise;
use crate::kernel::Kernel;
use loss_core::ndarray::ArrayD;
use loss_core::{Declaration, DynBatch, Error, Float, Loss, Reduction};
use numpy::{Element, IntoPyArray};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString, PyTuple};
use pyo3::{IntoPyObjectExt, intern};

/// A float in which results go to Python.
pub trait Working: Float + Element + Into<f64> {}

impl Working for f32 {}
impl Working for f64 {}

/// The borrowed arrays of a batch.
pub struct Batch<'a, 'py> {
    py: Python<'py>,
    loss: &'a dyn Loss,
    arguments: Vec<Array<'py>>,
    weights: Option<Array<'py>>,
    reduction: Reduction,
}

impl<'a, 'py> Batch<'a, 'py> {
    /// `given` mirrors the signature: several predictions are one tuple.
    pub fn borrow(
        kernel: &'a Kernel,
        given: &Bound<'py, PyTuple>,
        weights: Option<&Bound<'py, PyAny>>,
        reduction: Reduction,
    ) -> PyResult<Self> {
        let loss = kernel.loss();
        let declaration = loss.declaration();
        let borrow =
            |object: &_, name| Array::borrow(object, (declaration.name, name), &kernel.convert);
        let named = flatten(declaration, given)?.into_iter().zip(declaration.arguments());
        let arguments = named.map(|(object, (name, _))| borrow(&object, name));
        Ok(Self {
            py: given.py(),
            loss,
            arguments: arguments.collect::<PyResult<_>>()?,
            weights: weights.map(|weights| borrow(weights, "weights")).transpose()?,
            reduction,
        })
    }

    /// Whether the predictions call for `f32`. Shared ones decide only if there are no others, so
    /// that a Python float among them does not widen the batch.
    pub fn is_single(&self) -> bool {
        let predictions = &self.arguments[..self.loss.declaration().predictions.len()];
        let all_shared = predictions.iter().all(|array| array.is_shared);
        predictions.iter().filter(|array| all_shared || !array.is_shared).all(Array::is_single)
    }

    /// Runs an operation without the GIL.
    pub fn run<F: Working, R: Send>(
        &self,
        operation: impl FnOnce(&DynBatch<'_, F>) -> Result<R, Error> + Send,
    ) -> PyResult<R> {
        let columns = self.arguments.iter().map(Array::column);
        let mut batch = DynBatch::new(self.loss, columns).reduction(self.reduction);
        if let Some(weights) = &self.weights {
            batch = batch.weights(weights.column());
        }
        self.py.detach(|| operation(&batch)).or_raise(self.py)
    }

    /// One array for one prediction, and a tuple for several.
    pub fn derivative<F: Working>(
        &self,
        mut arrays: Vec<ArrayD<F>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        if arrays.len() == 1 {
            return Ok(arrays.remove(0).into_pyarray(self.py).into_any());
        }
        let arrays = arrays.into_iter().map(|array| array.into_pyarray(self.py));
        PyTuple::new(self.py, arrays)?.into_bound_py_any(self.py)
    }
}

/// One object for each argument of the declaration.
pub fn flatten<'py>(
    declaration: &Declaration,
    given: &Bound<'py, PyTuple>,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let predictions = declaration.predictions.len();
    if given.len() != 1 + declaration.data.len() {
        let count = given.len();
        let hint =
            if count > 1 + declaration.data.len() { "; `weights` is given by name" } else { "" };
        return Err(misfit(declaration, &format!("got {count} arguments{hint}")));
    }
    if predictions == 1 {
        return Ok(given.iter().collect());
    }
    let first = given.get_item(0)?;
    let is_sequence = first.is_instance_of::<PyTuple>() || first.is_instance_of::<PyList>();
    if !is_sequence || first.len()? != predictions {
        return Err(misfit(
            declaration,
            &format!("its first argument is no tuple of {predictions}"),
        ));
    }
    first.try_iter()?.chain(given.iter().skip(1).map(Ok)).collect()
}

#[cold]
fn misfit(declaration: &Declaration, fault: &str) -> PyErr {
    let predictions: Vec<_> = declaration.predictions.iter().map(|&(name, _)| name).collect();
    let first = match predictions[..] {
        [only] => only.to_owned(),
        _ => format!("({})", predictions.join(", ")),
    };
    let data: String = declaration.data.iter().map(|(name, _)| format!(", {name}")).collect();
    PyTypeError::new_err(format!("{} takes ({first}{data}), but {fault}", declaration.name))
}

/// Reads `"mean"`, `"sum"` or a `SumOver`, which may be that of another module.
pub fn reduction(object: &Bound<'_, PyAny>) -> PyResult<Reduction> {
    if let Ok(name) = object.cast::<PyString>() {
        match name.to_str()? {
            "mean" => return Ok(Reduction::Mean),
            "sum" => return Ok(Reduction::Sum),
            _ => {}
        }
    } else if let Some(total) = object.getattr_opt(intern!(object.py(), "total"))? {
        return total.extract().map(Reduction::SumOver);
    }
    let given = object.repr()?;
    Err(PyValueError::new_err(format!(
        "the reduction must be 'mean', 'sum' or SumOver(total), but is {given}"
    )))
}
