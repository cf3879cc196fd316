//! A short cut for the commonest small call: flat arrays of the prediction's type and one length.
//!
//! It gives the same bits as the sweep, without the set-up that would outweigh the arithmetic. It
//! has no errors: whatever is out of the ordinary is left to the sweep.
#![allow(unsafe_code)]

use super::weights::{Divisor, FEW, Survey};
use super::{Purpose, Request, quotient, sweep};
use crate::kernel::{Block, FACTORS, GRADIENTS, HESSIANS, Kernel, STREAMS, VALUES, WEIGHTS};
use crate::memory::{MAX_LANES, Stream};
use crate::sum::Sum;
use crate::{Column, Float, Kind};
use arrayvec::ArrayVec;
use std::mem::MaybeUninit;

const MOST_ARRAYS: usize = 16;

#[inline]
pub(super) fn run<F: Float>(kernel: &dyn Kernel<F>, request: &Request<'_, '_, F>) -> Option<F> {
    let Request { inputs, purpose, gradient, hessian, values } = request;
    let (declaration, instructions) = (inputs.declaration, inputs.instructions);
    let count = inputs.predictions.first()?.as_flat::<F>()?.len();
    let flat = |column: &Column<'_>| {
        column
            .as_flat::<F>()
            .filter(|flat| flat.len() == count)
            .map(|flat| flat.as_ptr().cast_mut())
    };
    if count > FEW
        || inputs.predictions.len() != declaration.predictions.len()
        || inputs.data.len() != declaration.data.len()
        || (hessian.is_some() && gradient.is_none())
    {
        return None;
    }

    let mut arrays = ArrayVec::<(usize, *mut F), MOST_ARRAYS>::new();
    for (kinds, columns) in
        [(declaration.predictions, inputs.predictions), (declaration.data, inputs.data)]
    {
        for ((_, kind), column) in kinds.iter().zip(columns) {
            if !matches!(kind, Kind::Real | Kind::Bool) {
                return None;
            }
            arrays.try_push((arrays.len(), flat(column)?)).ok()?;
        }
    }
    for (first, buffers) in [(GRADIENTS, gradient), (HESSIANS, hessian)] {
        let Some(buffers) = buffers else { continue };
        if buffers.len() != inputs.predictions.len() {
            return None;
        }
        for (prediction, buffer) in buffers.iter().enumerate() {
            arrays.try_push((first + prediction, buffer.as_flat(count)?)).ok()?;
        }
    }
    if let Some(values) = values {
        arrays.try_push((VALUES, values.as_flat(count)?)).ok()?;
    }
    let mut survey = Survey::of_ones(count);
    if let Some(weights) = inputs.weights {
        arrays.try_push((WEIGHTS, flat(weights)?)).ok()?;
        survey = Survey::of_flat(instructions, weights.as_flat::<F>()?)?;
    }
    if let Purpose::Backward(upstream) = purpose {
        arrays.try_push((FACTORS, flat(upstream)?)).ok()?;
    }
    let divisor = survey.divisor(inputs).ok()?;
    let derivative_divisor = if purpose.divides_derivatives() { divisor } else { Divisor::ONE };
    if !survey.is_ordinary::<F>(divisor, derivative_divisor) {
        return None;
    }

    let lanes = instructions.lanes::<F>();
    let (whole, rest) = (count & !(lanes - 1), count & (lanes - 1));
    let mut block = Block {
        samples: 0,
        row_len: 0,
        along: false,
        group: 1,
        scale: F::nearest(1.0 / derivative_divisor.get()),
        kept: std::ptr::null_mut(),
        looks_ahead: false,
        bypasses_cache: false,
        upcoming: None,
        streams: [Stream::NULL; STREAMS],
    };
    let mut ones = [[F::nearest(1.0); MAX_LANES], [F::nearest(0.0); MAX_LANES]];
    let ones = ones.as_flattened_mut().as_mut_ptr();
    let mut total = Sum::default();
    let mut run = |arrays: &[(usize, *mut F)], samples: usize, present: usize| {
        block.samples = samples;
        let ones = Stream { origin: ones.wrapping_add(MAX_LANES - present), pitch: 0 };
        block.streams[WEIGHTS] = ones;
        for &(stream, origin) in arrays {
            block.streams[stream] = Stream { origin, pitch: 1 };
        }
        kernel.run(instructions, &block)
    };
    if whole > 0 {
        total = run(&arrays, whole, lanes);
    }
    if rest > 0 {
        let mut room = [MaybeUninit::<[F; MAX_LANES]>::uninit(); MOST_ARRAYS];
        let mut copies = arrays.clone();
        let is_output = |stream| (GRADIENTS..=VALUES).contains(&stream);
        // SAFETY: each array has `count` elements, and each copy room for a vector.
        unsafe {
            for ((stream, array), room) in copies.iter_mut().zip(&mut room) {
                if !is_output(*stream) {
                    let filler =
                        if *stream == WEIGHTS { F::nearest(0.0) } else { array.add(whole).read() };
                    room.write([filler; MAX_LANES]).as_mut_ptr().copy_from(array.add(whole), rest);
                }
                *array = room.as_mut_ptr().cast();
            }
            total.merge(run(&copies, lanes, rest));
            for (&(stream, array), &(_, copy)) in arrays.iter().zip(&copies) {
                if is_output(stream) {
                    array.add(whole).copy_from(copy, rest);
                }
            }
        }
    }

    if let (Purpose::Newton, Some(gradient), Some(curvature)) = (purpose, gradient, hessian) {
        for buffers in gradient.iter().zip(curvature.iter()) {
            let (gradient, curvature) = (buffers.0.as_flat(count)?, buffers.1.as_flat(count)?);
            // SAFETY: the kernel has written all of both.
            let [gradient, curvature] = [gradient, curvature]
                .map(|array| unsafe { std::slice::from_raw_parts(array, count) });
            sweep::are_usable(inputs, gradient, curvature).then_some(())?;
        }
    }
    total.get().is_finite().then_some(())?;
    quotient(*purpose, total, divisor, count)
}
