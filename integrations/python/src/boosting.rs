//! One Newton step for a booster, which sees all predictions side by side as a matrix of scores.

use crate::batch::Batch;
use crate::kernel::Kernel;
use loss_core::ndarray::{Array2, ArrayView1, ArrayViewMut1, Axis, ShapeBuilder, Zip};
use loss_core::{Buffer, Curvature, Declaration, Output, Reduction};
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

/// The gradient and the curvature, each samples × outputs.
pub type Step<'py> = (Bound<'py, PyArray2<f64>>, Bound<'py, PyArray2<f64>>);

/// The shortest step that a sample may ask for, as a share of the median one.
const SHORTEST_STEP: f64 = 0.75;

/// Weight·gradient and weight·curvature. `steadied` says for each output whether a declared
/// curvature goes through [`steady`].
pub fn newton<'py>(
    kernel: &Kernel,
    arguments: &Bound<'py, PyTuple>,
    weights: &PyReadonlyArray1<'py, f64>,
    steadied: &[bool],
) -> PyResult<Step<'py>> {
    let py = arguments.py();
    let declaration = kernel.loss().declaration();
    let batch = Batch::borrow(kernel, arguments, Some(weights.as_any()), Reduction::Sum)?;
    let weights = weights.as_array();
    let widths = widths(declaration, steadied.len())?;
    let matrix = || Array2::zeros((weights.len(), steadied.len()).f());
    let (mut gradient, mut curvature) = (matrix(), matrix());
    batch.run::<f64, _>(|batch| {
        batch.newton_into(
            &mut buffers(&mut gradient, &widths),
            &mut buffers(&mut curvature, &widths),
        )?;
        if declaration.curvature == Curvature::Declared && steadied.contains(&true) {
            let mut hessian = matrix();
            // A curvature is often declared because the Hessian is not finite everywhere.
            if batch.hessian_into(&mut buffers(&mut hessian, &widths)).is_err() {
                hessian.fill(0.0);
            }
            for output in (0..steadied.len()).filter(|&output| steadied[output]) {
                let (slopes, least) = (gradient.column(output), hessian.column(output));
                steady(curvature.column_mut(output), slopes, least, weights);
            }
        }
        Ok(())
    })?;
    Ok((gradient.into_pyarray(py), curvature.into_pyarray(py)))
}

/// For each prediction, the length of its row if it is one.
fn widths(declaration: &Declaration, outputs: usize) -> PyResult<Vec<Option<usize>>> {
    let kinds = || declaration.predictions.iter().map(|&(_, kind)| kind);
    let total = |row_len| kinds().map(|kind| kind.width(row_len)).sum::<usize>();
    let row_len = outputs.saturating_sub(total(0)).checked_div(total(1) - total(0)).unwrap_or(0);
    if total(row_len) != outputs {
        return Err(PyValueError::new_err(format!(
            "{} cannot have {outputs} outputs",
            declaration.name
        )));
    }
    Ok(kinds().map(|kind| kind.is_row().then_some(kind.width(row_len))).collect())
}

fn buffers<'a>(matrix: &'a mut Array2<f64>, widths: &[Option<usize>]) -> Vec<Buffer<'a, f64>> {
    let (mut rest, mut buffers) = (matrix.view_mut(), Vec::new());
    for width in widths {
        let columns;
        (columns, rest) = rest.split_at(Axis(1), width.unwrap_or(1));
        buffers.push(match width {
            Some(_) => columns.into_buffer(),
            None => columns.remove_axis(Axis(1)).into_buffer(),
        });
    }
    buffers
}

/// Lowers the curvature of the samples that lie almost on a kink.
///
/// There a curvature such as slope / distance has no bound, and one fitted sample would hold its
/// whole leaf still. It is lowered until the sample's own step is [`SHORTEST_STEP`], but not below
/// the median curvature or the true Hessian, so a smooth loss cannot be made to overshoot. The
/// gradient stays, and with it the minimum.
fn steady(
    curvature: ArrayViewMut1<'_, f64>,
    gradient: ArrayView1<'_, f64>,
    hessian: ArrayView1<'_, f64>,
    weights: ArrayView1<'_, f64>,
) {
    let (mut steps, mut curvatures) = (Vec::new(), Vec::new());
    Zip::from(&curvature).and(gradient).and(weights).for_each(|&curvature, &gradient, &weight| {
        if curvature > 0.0 && gradient != 0.0 {
            steps.push(gradient.abs() / curvature);
            curvatures.push(curvature / weight);
        }
    });
    let (Some(step), Some(usual)) = (median(steps), median(curvatures)) else { return };
    let samples = Zip::from(curvature).and(gradient).and(hessian).and(weights);
    samples.for_each(|curvature, &gradient, &hessian, &weight| {
        let most = (gradient.abs() / (SHORTEST_STEP * step)).max(weight * usual).max(hessian);
        *curvature = curvature.min(most);
    });
}

fn median(mut numbers: Vec<f64>) -> Option<f64> {
    let middle = numbers.len() / 2;
    (!numbers.is_empty()).then(|| *numbers.select_nth_unstable_by(middle, f64::total_cmp).1)
}
