//! The constant prediction that minimises a batch.
//!
//! The objective is the batch itself with every prediction shared. A scan of likely values finds
//! the domain and the best basin. Descent then follows the sign of the slope more than the value,
//! so that it has no scale of its own and ends on a kink as precisely as at a smooth minimum.

mod descent;
mod line;
mod starts;

use crate::call::Call;
use crate::driver::{Geometry, Inputs};
use crate::{Buffer, Column, Error, ErrorKind, Float, Loss, Order, Reduction};
use ndarray::{ArrayD, IxDyn};
use starts::Starts;
use std::ops::Range;

/// How many basins of a loss of one number are descended.
const BASINS: usize = 4;
/// How often a scan may lead a loss of several numbers into a new basin.
const RESTARTS: usize = 3;

/// One array per prediction: a number without axes, or a row.
pub(crate) fn best_constant<F: Float>(
    loss: &dyn Loss,
    inputs: Inputs<'_>,
) -> Result<Vec<ArrayD<F>>, Error> {
    F::with_kernel(loss, Order::Value, &mut |_| ())?;
    let (start, best, objective) = minimise(loss, inputs)?;
    // A minimum on the domain's edge may leave the domain when it is rounded.
    let mut refusal = objective.no_minimum();
    for retreat in [0.0, 1e-7, 1e-6, 1e-4] {
        let round = |(&best, &start): (&f64, &f64)| {
            let inward = (start - best).clamp(-best.abs().max(1e-30), best.abs().max(1e-30));
            F::nearest(best + retreat * inward)
        };
        let rounded: Vec<F> = best.iter().zip(&start).map(round).collect();
        if rounded.iter().any(|&x| !F::exact(x).is_finite()) {
            break;
        }
        match objective.call(&rounded, Order::Value, &mut []) {
            Ok(_) => return Ok(objective.arrays(&rounded)),
            Err(error) => refusal = error,
        }
    }
    Err(refusal)
}

/// A point inside the domain, and the minimum.
fn minimise<'a>(
    loss: &'a dyn Loss,
    inputs: Inputs<'a>,
) -> Result<(Vec<f64>, Vec<f64>, Objective<'a>), Error> {
    let objective = Objective::new(loss, inputs)?;
    let starts = Starts::of(&objective);
    let start = starts.inside(&objective)?;
    let unbounded = |line::Unbounded| objective.no_minimum();
    let mut best = start.clone();
    if start.x.len() == 1 {
        for (rank, basin) in starts.basins(&objective, &start).into_iter().take(BASINS).enumerate()
        {
            let bottom = line::along_coordinate(&objective, basin, 0).map_err(unbounded)?;
            if rank == 0 || bottom.value < best.value {
                best = bottom;
            }
        }
    } else {
        for restart in 0..RESTARTS {
            match starts.improve(&objective, &best) {
                Some(better) => best = better,
                None if restart > 0 => break,
                None => {}
            }
            best = descent::descend(&objective, best).map_err(unbounded)?;
        }
    }
    Ok((start.x, best.x, objective))
}

/// The mean loss of a batch as a function of its constant prediction, whose elements lie end to end.
struct Objective<'a> {
    loss: &'a dyn Loss,
    inputs: Inputs<'a>,
    geometry: Geometry<'a>,
    /// Where each prediction lies, and whether it is a row.
    predictions: Vec<(Range<usize>, bool)>,
}

#[derive(Clone)]
struct Point {
    x: Vec<f64>,
    value: f64,
    gradient: Vec<f64>,
}

impl<'a> Objective<'a> {
    fn new(loss: &'a dyn Loss, inputs: Inputs<'a>) -> Result<Self, Error> {
        let geometry = Geometry::of(&inputs)?;
        let mut end = 0;
        let predictions = inputs.declaration.predictions.iter().map(|(_, kind)| {
            let start = end;
            end += kind.width(geometry.row_len);
            (start..end, kind.is_row())
        });
        let inputs = Inputs { reduction: Reduction::Mean, ..inputs };
        Ok(Self { loss, inputs, geometry, predictions: predictions.collect() })
    }

    fn len(&self) -> usize {
        self.predictions.last().map_or(0, |(range, _)| range.end)
    }

    /// The value at `x`, with the derivative of this order in `derivative`.
    fn call<F: Float>(&self, x: &[F], order: Order, mut derivative: &mut [F]) -> Result<F, Error> {
        let (mut columns, mut buffers) = (Vec::new(), Vec::new());
        for (range, is_row) in &self.predictions {
            let shape = &[range.len()][..usize::from(*is_row)];
            columns.push(Column::from_slice(&x[range.clone()], shape)?.shared());
            buffers.extend(derivative.split_off_mut(..range.len()).map(Buffer::of_slice));
        }
        let inputs = Inputs { predictions: &columns, ..self.inputs };
        Call::lend(self.loss, order, inputs, |call| match order {
            Order::Value => call.value(),
            Order::Gradient => call.gradient_into(&mut buffers),
            Order::Hessian | Order::Curvature => call.hessian_into(&mut buffers),
        })
    }

    fn try_at(&self, x: Vec<f64>) -> Result<Point, Error> {
        let mut gradient = vec![0.0; x.len()];
        let value = self.call(&x, Order::Gradient, &mut gradient)?;
        Ok(Point { x, value, gradient })
    }

    /// `None` outside the domain.
    fn at(&self, x: Vec<f64>) -> Option<Point> {
        x.iter().all(|x| x.is_finite()).then(|| self.try_at(x).ok())?
    }

    /// The Hessian's diagonal, or zeros where it is not finite.
    fn hessian(&self, x: &[f64]) -> Vec<f64> {
        let mut hessian = vec![0.0; x.len()];
        if self.call(x, Order::Hessian, &mut hessian).is_err() {
            hessian.fill(0.0);
        }
        hessian
    }

    fn arrays<F: Float>(&self, x: &[F]) -> Vec<ArrayD<F>> {
        let array = |(range, is_row): &(Range<usize>, bool)| {
            let shape = IxDyn(&[range.len()][..usize::from(*is_row)]);
            let mut elements = x[range.clone()].iter();
            ArrayD::from_shape_simple_fn(shape, || *elements.next().expect("one per element"))
        };
        self.predictions.iter().map(array).collect()
    }

    fn no_minimum(&self) -> Error {
        let loss = self.inputs.declaration.name;
        let message = format!(
            "{loss}: no constant prediction minimises this batch, as the loss keeps falling to the \
             end of the float range"
        );
        Error::new(ErrorKind::NoMinimum, message)
    }
}
