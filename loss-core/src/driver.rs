//! Everything in a batch call that does not depend on the formula.
//!
//! A call checks the shapes, surveys the weights, and sweeps the kernel over the samples. The fast
//! sweep only notices that something failed. The careful sweep then names the first bad sample, or
//! finishes the call if only the range of the float type was in the way.

mod careful;
mod diagnosis;
mod geometry;
mod plain;
mod plan;
mod pool;
mod segments;
mod stage;
mod sweep;
mod threads;
mod traversal;
mod weights;

pub(crate) use geometry::Geometry;
pub(crate) use weights::total_weight;

use crate::kernel::Kernel;
use crate::sum::Sum;
use crate::{
    Buffer, Column, Curvature, Declaration, Error, ErrorKind, Float, InstructionSet, Reduction,
};
use plan::Plan;
use threads::Pace;
use weights::{Divisor, Survey};

/// The inputs of a batch.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub(crate) declaration: &'static Declaration,
    pub(crate) predictions: &'a [Column<'a>],
    pub(crate) data: &'a [Column<'a>],
    pub(crate) weights: Option<&'a Column<'a>>,
    pub(crate) reduction: Reduction,
    pub(crate) instructions: InstructionSet,
}

/// What a call is for, beyond which outputs it has.
#[derive(Clone, Copy)]
pub(crate) enum Purpose<'a> {
    /// The reduced value and its derivatives.
    Value,
    /// Its derivatives alone, so the value may overflow.
    Derivative,
    /// The losses of the samples.
    PerSample,
    /// The gradient of Σ upstream·loss.
    Backward(&'a Column<'a>),
    /// The reduced value, and derivatives that are weighted but not divided.
    Newton,
}

/// One call. An output that is absent is computed into scratch, if the kernel has it at all.
pub struct Request<'a, 'b, F> {
    pub(crate) inputs: Inputs<'a>,
    pub(crate) purpose: Purpose<'a>,
    pub(crate) gradient: Option<&'a mut [Buffer<'b, F>]>,
    pub(crate) hessian: Option<&'a mut [Buffer<'b, F>]>,
    pub(crate) values: Option<&'a mut Buffer<'b, F>>,
}

/// A request whose shapes have been checked.
struct Job<'a, F> {
    kernel: &'a dyn Kernel<F>,
    inputs: Inputs<'a>,
    purpose: Purpose<'a>,
    geometry: Geometry<'a>,
    gradient: Option<&'a [Buffer<'a, F>]>,
    hessian: Option<&'a [Buffer<'a, F>]>,
    values: Option<&'a Buffer<'a, F>>,
    /// What Σ w·ℓ is divided by.
    divisor: Divisor,
    /// Whether the sweep surveys the weights as it goes. `divisor` then serves only the derivatives.
    surveys: bool,
    pace: Pace,
}

impl Purpose<'_> {
    #[inline]
    fn has_value(self) -> bool {
        matches!(self, Self::Value | Self::Newton)
    }

    #[inline]
    fn divides_derivatives(self) -> bool {
        matches!(self, Self::Value | Self::Derivative)
    }
}

impl<F> Job<'_, F> {
    /// What the weighted derivatives are divided by.
    fn derivative_divisor(&self) -> Divisor {
        if self.purpose.divides_derivatives() { self.divisor } else { Divisor::ONE }
    }
}

/// Runs a call and returns its value, which means nothing unless the purpose has one. On success,
/// every element of every output has been written.
#[inline]
pub(crate) fn drive<F: Float>(
    kernel: &dyn Kernel<F>,
    request: Request<'_, '_, F>,
) -> Result<F, Error> {
    let declaration = request.inputs.declaration;
    if matches!(request.purpose, Purpose::Newton) && declaration.curvature == Curvature::Missing {
        return Err(diagnosis::no_curvature(declaration));
    }
    if let Some(value) = plain::run(kernel, &request) {
        return Ok(value);
    }
    drive_any(kernel, request)
}

#[inline(never)]
fn drive_any<F: Float>(kernel: &dyn Kernel<F>, request: Request<'_, '_, F>) -> Result<F, Error> {
    let Request { mut inputs, purpose, mut gradient, mut hessian, mut values } = request;
    let declaration = inputs.declaration;
    let geometry = Geometry::of(&inputs)?;
    geometry.check_index_range::<F>(declaration)?;
    if let Purpose::Backward(upstream) = purpose {
        geometry.check_per_sample(declaration, "upstream", upstream)?;
    }
    for (name, buffers) in [("gradient", &mut gradient), ("Hessian", &mut hessian)] {
        if let Some(buffers) = buffers {
            geometry::fit_derivative(&inputs, name, buffers)?;
        }
    }
    if let Some(values) = &mut values {
        geometry.fit_values(declaration, values)?;
    }

    let (gradient, hessian, values) = (gradient.as_deref(), hessian.as_deref(), values.as_deref());
    Pace::of(geometry.count.saturating_mul(geometry.row_len.max(1)), |pace| {
        let job = |inputs, divisor, surveys| Job {
            kernel,
            inputs,
            purpose,
            geometry,
            gradient,
            hessian,
            values,
            divisor,
            surveys,
            pace,
        };
        let known = weights::known_divisor(&inputs, purpose, geometry.count);
        if let Some(divisor) = known
            && let Some(value) = traversal::fast_in_memory_order(&job(inputs, divisor, true))
        {
            return Ok(value);
        }
        let mut survey = Survey::of(&inputs, &geometry, pace)?;
        // A lone sample's weight cancels, which the kernel could not do exactly.
        if geometry.count == 1
            && inputs.reduction == Reduction::Mean
            && purpose.divides_derivatives()
            && !survey.is_weightless()
        {
            (inputs.weights, survey) = (None, Survey::of_ones(1));
        }
        let job = job(inputs, survey.divisor(&inputs)?, false);
        if known.is_none()
            && survey.is_ordinary::<F>(job.divisor, job.derivative_divisor())
            && let Some(value) = traversal::fast_in_memory_order(&job)
        {
            return Ok(value);
        }
        careful::run(&job)
    })
}

fn fast<F: Float>(job: &Job<'_, F>) -> Option<F> {
    let mut plan = Plan::new();
    plan.lay_out(job, false);
    let totals = sweep::run(job, &plan, &sweep::Fast).ok()?;
    sweep::store_shared(job, &plan, &totals).ok()?;
    let mut divisor = job.divisor;
    if job.surveys {
        let survey = Survey::of_extent(totals.weights)?;
        divisor = survey.divisor(&job.inputs).ok()?;
        survey.is_ordinary::<F>(divisor, job.derivative_divisor()).then_some(())?;
    }
    quotient(job.purpose, totals.value, divisor, job.geometry.count)
}

/// The value from Σ w·ℓ over `count` samples, unless the range of `F` has spoilt it.
#[cfg_attr(optimised, inline(always))]
fn quotient<F: Float>(purpose: Purpose<'_>, sum: Sum, divisor: Divisor, count: usize) -> Option<F> {
    let (sum, divisor, count) = (sum.get(), divisor.get(), count as f64);
    let value = F::nearest(sum / divisor);
    // Each product may have lost the smallest subnormal. That must stay below a rounding of the
    // sum, or else be no more than that after the division.
    let headroom = if sum == 0.0 { F::INTEGRAL } else { 1.0 };
    let underflowed = sum.abs() < count * F::SMALLEST_NORMAL && divisor * headroom < count;
    let is_sound = !underflowed && F::exact(value).is_finite();
    (is_sound || !purpose.has_value()).then_some(value)
}

#[cold]
fn overflow<F: Float>(declaration: &Declaration, what: &str) -> Error {
    let float = if F::SINGLE { "f32" } else { "f64" };
    Error::new(ErrorKind::NotFinite, format!("{}: {what} overflows {float}", declaration.name))
}
