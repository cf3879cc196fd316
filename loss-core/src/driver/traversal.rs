//! Visiting samples on several axes in the order of memory.

use super::{Inputs, Job, Purpose, fast};
use crate::memory::Axis;
use crate::{Buffer, Column, Float};
use std::cmp::Reverse;

/// A smaller batch stays in the cache in any order.
const FEWEST_SAMPLES: usize = 1024;

/// The fast sweep, with the sample axes in the order that suits the most arrays. The careful sweep
/// keeps row-major order, to name the first bad sample.
#[inline]
pub(super) fn fast_in_memory_order<F: Float>(job: &Job<'_, F>) -> Option<F> {
    if job.geometry.samples.0.len() < 2 || job.geometry.count < FEWEST_SAMPLES {
        return fast(job);
    }
    match best_order(job) {
        order if order.is_sorted() => fast(job),
        order => fast_in_order(job, &order),
    }
}

fn best_order<F: Float>(job: &Job<'_, F>) -> Vec<usize> {
    let rank = job.geometry.samples.0.len();
    let columns = job.inputs.arguments().map(|(.., column)| column).chain(job.inputs.weights);
    let buffers = [job.gradient, job.hessian].into_iter().flatten().flatten().chain(job.values);
    let order_of = |axes: &[Axis]| {
        let mut order: Vec<usize> = (0..rank).collect();
        let long: Vec<usize> = (0..rank).filter(|&axis| axes[axis].len > 1).collect();
        let mut sorted = long.clone();
        sorted.sort_by_key(|&axis| Reverse(axes[axis].stride.unsigned_abs().wrapping_sub(1)));
        long.into_iter().zip(sorted).for_each(|(position, axis)| order[position] = axis);
        order
    };
    // What is shared has one axis at most.
    let all = columns.map(Column::axes).chain(buffers.map(Buffer::axes));
    let orders: Vec<_> = all.filter(|axes| axes.len() >= rank).map(order_of).collect();
    let votes = |order: &&Vec<usize>| orders.iter().filter(|other| other == order).count();
    orders.iter().rev().max_by_key(votes).cloned().unwrap_or_default()
}

fn fast_in_order<F: Float>(job: &Job<'_, F>, order: &[usize]) -> Option<F> {
    let [predictions, data] = [job.inputs.predictions, job.inputs.data]
        .map(|columns| columns.iter().map(|column| column.permuted(order)).collect::<Vec<_>>());
    let [gradient, hessian] = [job.gradient, job.hessian].map(|buffers| {
        buffers
            .map(|buffers| buffers.iter().map(|buffer| buffer.permuted(order)).collect::<Vec<_>>())
    });
    let weights = job.inputs.weights.map(|weights| weights.permuted(order));
    let values = job.values.map(|values| values.permuted(order));
    let upstream;
    let purpose = match job.purpose {
        Purpose::Backward(column) => {
            upstream = column.permuted(order);
            Purpose::Backward(&upstream)
        }
        purpose => purpose,
    };
    fast(&Job {
        inputs: Inputs {
            predictions: &predictions,
            data: &data,
            weights: weights.as_ref(),
            ..job.inputs
        },
        purpose,
        gradient: gradient.as_deref(),
        hessian: hessian.as_deref(),
        values: values.as_ref(),
        ..*job
    })
}
