//! A loss as the package's Python half sees it. `_native.pyi` gives the types.

use crate::batch::{self, Batch, Working};
use crate::error::OrRaise;
use crate::{audit, boosting, device};
use loss_core::{Kind, Loss, Reduction};
use loss_formula::Formula;
use loss_host::Recorded;
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

/// A loss with its parameters set.
#[pyclass(frozen)]
pub struct Kernel {
    pub(crate) recorded: Recorded,
    /// Makes a plain array of whatever is not one.
    pub(crate) convert: Py<PyAny>,
}

impl Kernel {
    pub(crate) fn new(loss: Box<dyn Loss>, convert: Py<PyAny>) -> Self {
        Self { recorded: Recorded::new(loss), convert }
    }

    pub(crate) fn loss(&self) -> &dyn Loss {
        self.recorded.loss()
    }
}

/// An argument's name, its kind, and the length of a fixed row.
type Argument = (&'static str, &'static str, Option<usize>);
type Object<'py> = Bound<'py, PyAny>;

#[pymethods]
impl Kernel {
    #[getter]
    fn name(&self) -> &'static str {
        self.loss().declaration().name
    }

    #[getter]
    fn source(&self) -> &'static str {
        self.loss().declaration().source
    }

    #[getter]
    fn predictions(&self) -> Vec<Argument> {
        self.loss().declaration().predictions.iter().map(describe).collect()
    }

    #[getter]
    fn data(&self) -> Vec<Argument> {
        self.loss().declaration().data.iter().map(describe).collect()
    }

    #[getter]
    fn parameters(&self) -> Vec<(&'static str, f64)> {
        let names = self.loss().declaration().parameters.iter().map(|&(name, _)| name);
        names.zip(self.loss().parameters()).collect()
    }

    /// The doc comment of the loss, and that of each parameter.
    fn docs(&self) -> PyResult<(String, Vec<String>)> {
        let parsed = self.source().parse::<Formula>();
        let formula = parsed.map_err(|error| PyValueError::new_err(error.to_string()))?;
        Ok((formula.docs, formula.parameters.into_iter().map(|parameter| parameter.docs).collect()))
    }

    fn with_parameters(&self, py: Python<'_>, parameters: Vec<f64>) -> PyResult<Self> {
        let loss = self.loss().with_parameters(&parameters).or_raise(py)?;
        Ok(Self::new(loss, self.convert.clone_ref(py)))
    }

    /// One object for each argument, with the tuple of predictions taken apart.
    fn flatten<'py>(&self, arguments: &Bound<'py, PyTuple>) -> PyResult<Vec<Object<'py>>> {
        batch::flatten(self.loss().declaration(), arguments)
    }

    /// Runs the batch operation of this name.
    #[pyo3(signature = (operation, arguments, weights, reduction, /))]
    fn run<'py>(
        &self,
        operation: &str,
        arguments: &Bound<'py, PyTuple>,
        weights: Option<&Object<'py>>,
        #[pyo3(from_py_with = batch::reduction)] reduction: Reduction,
    ) -> PyResult<Object<'py>> {
        let batch = Batch::borrow(self, arguments, weights, reduction)?;
        let run = if batch.is_single() { run::<f32> } else { run::<f64> };
        run(arguments.py(), &batch, operation)
    }

    /// See [`boosting::newton`].
    fn newton<'py>(
        &self,
        arguments: &Bound<'py, PyTuple>,
        weights: PyReadonlyArray1<'py, f64>,
        steadied: Vec<bool>,
    ) -> PyResult<boosting::Step<'py>> {
        boosting::newton(self, arguments, &weights, &steadied)
    }

    /// See [`device::replay`].
    fn replay<'py>(
        &self,
        operations: Object<'py>,
        tensors: Vec<(Object<'py>, bool)>,
        weights: Option<(Object<'py>, bool)>,
        reduction: Option<&Object<'py>>,
        order: usize,
    ) -> PyResult<(Object<'py>, Vec<Object<'py>>)> {
        let reduction = reduction.map(batch::reduction).transpose()?;
        device::replay(&self.recorded, operations, tensors, weights, reduction, order)
    }

    /// The register of someone's own code, as JSON.
    fn audit(&self, py: Python<'_>, terms: audit::Terms<'_>) -> PyResult<String> {
        audit::run(py, self.loss(), &terms)
    }

    /// The register of the generated code, as JSON.
    fn verify(&self, py: Python<'_>) -> String {
        py.detach(|| loss_verify::verify(self.loss()).to_json())
    }
}

fn describe(&(name, kind): &(&'static str, Kind)) -> Argument {
    match kind {
        Kind::Real => (name, "real", None),
        Kind::Bool => (name, "bool", None),
        Kind::Index => (name, "index", None),
        Kind::Row => (name, "row", None),
        Kind::Fixed(len) => (name, "row", Some(len)),
    }
}

fn run<'py, F: Working>(
    py: Python<'py>,
    batch: &Batch<'_, 'py>,
    operation: &str,
) -> PyResult<Object<'py>> {
    match operation {
        "value" => batch.run::<F, _>(|batch| batch.value())?.into().into_bound_py_any(py),
        "value_and_gradient" => {
            let (value, gradient) = batch.run::<F, _>(|batch| batch.value_and_gradient())?;
            (value.into(), batch.derivative(gradient)?).into_bound_py_any(py)
        }
        "gradient" => batch.derivative(batch.run::<F, _>(|batch| batch.gradient())?),
        "hessian" => batch.derivative(batch.run::<F, _>(|batch| batch.hessian())?),
        "per_sample" => {
            Ok(batch.run::<F, _>(|batch| batch.per_sample())?.into_pyarray(py).into_any())
        }
        "best_constant" => batch.derivative(batch.run::<F, _>(|batch| batch.best_constant())?),
        _ => Err(PyValueError::new_err(format!("a batch has no operation {operation:?}"))),
    }
}
