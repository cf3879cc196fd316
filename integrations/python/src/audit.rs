//! Holds Python code against a declaration.

use crate::batch;
use loss_core::{Loss, Reduction};
use loss_verify::{Audit, Call};
use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use std::cell::RefCell;
use std::error::Error;

/// The package's `_audit.Terms`. Each function takes arguments, weights and parameters, and
/// returns a flat array.
#[derive(FromPyObject)]
pub struct Terms<'py> {
    value: Option<Bound<'py, PyAny>>,
    gradient: Option<Bound<'py, PyAny>>,
    hessian: Option<Bound<'py, PyAny>>,
    name: String,
    seed: Option<u64>,
    is_single: bool,
    #[pyo3(from_py_with = batch::reduction)]
    reduction: Reduction,
    takes_weights: bool,
    takes_parameters: bool,
    refuses_zero_weight: bool,
    refuses_empty_batch: bool,
    /// Added batches: flat arguments, and weights.
    inputs: Vec<(Vec<Vec<f64>>, Vec<f64>)>,
}

/// The register as JSON. An exception in the code is a finding, but one such as
/// `KeyboardInterrupt` ends the audit.
pub fn run(py: Python<'_>, loss: &dyn Loss, terms: &Terms<'_>) -> PyResult<String> {
    let interruption = RefCell::new(None);
    let ask = |function: &Bound<'_, PyAny>, call: &Call<'_>| -> Result<Vec<f64>, Box<dyn Error>> {
        if interruption.borrow().is_some() {
            return Err("interrupted".into());
        }
        evaluate(function, call).map_err(|error| {
            let message = error.to_string();
            if !error.is_instance_of::<PyException>(py) {
                interruption.replace(Some(error));
            }
            message.into()
        })
    };

    let mut audit = Audit::of(loss).named(&terms.name).reduction(terms.reduction);
    if let Some(value) = &terms.value {
        audit = audit.value_of(|call| ask(value, call)?.pop().ok_or_else(|| "no number".into()));
    }
    if let Some(gradient) = &terms.gradient {
        audit = audit.gradient_of(|call| ask(gradient, call));
    }
    if let Some(hessian) = &terms.hessian {
        audit = audit.hessian_of(|call| ask(hessian, call));
    }
    if let Some(seed) = terms.seed {
        audit = audit.seed(seed);
    }
    let declarations: [(bool, fn(_) -> _); 5] = [
        (terms.is_single, Audit::in_f32),
        (!terms.takes_weights, Audit::unweighted),
        (terms.takes_parameters, Audit::takes_parameters),
        (terms.refuses_zero_weight, Audit::refuses_zero_weight),
        (terms.refuses_empty_batch, Audit::refuses_empty_batch),
    ];
    for (holds, declare) in declarations {
        audit = if holds { declare(audit) } else { audit };
    }
    for (arguments, weights) in &terms.inputs {
        audit = audit.arguments(&arguments.iter().map(Vec::as_slice).collect::<Vec<_>>(), weights);
    }
    let register = audit.run();
    interruption.take().map_or_else(|| Ok(register.to_json()), Err)
}

/// Every call gets new arrays, so code that writes to its inputs harms no later one.
fn evaluate(function: &Bound<'_, PyAny>, call: &Call<'_>) -> PyResult<Vec<f64>> {
    let py = function.py();
    let arguments = call.arguments().iter().enumerate();
    let arguments = arguments
        .map(|(position, numbers)| PyArray1::from_slice(py, numbers).reshape(call.shape(position)))
        .collect::<PyResult<Vec<_>>>()?;
    let weights = PyArray1::from_slice(py, call.weights());
    let numbers = function.call1((arguments, weights, call.parameters()))?;
    Ok(numbers.extract::<PyReadonlyArray1<'_, f64>>()?.as_array().to_vec())
}
