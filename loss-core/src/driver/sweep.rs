//! A pass of the kernel over all the samples.

use super::plan::{Plan, Route, Slot};
use super::stage::{self, Results, Stage};
use super::weights::Extent;
use super::{Inputs, Job, Purpose, threads};
use crate::instruction_set::Vectorised;
use crate::kernel::{GRADIENTS, HESSIANS, VALUES};
use crate::sum::{Running, Sum};
use crate::{Curvature, Error, Float, Hardware};
use std::ops::{Deref, DerefMut};

/// The sums over some samples.
#[derive(Default)]
pub(super) struct Totals {
    pub value: Sum,
    /// Only if the job surveys them.
    pub weights: Extent,
    /// The elements of the derivatives by shared predictions, in the order of the plan.
    shared: Sums,
    /// The size of the largest term of the value and its sample, which only the careful sweep tracks.
    pub largest: (f64, usize),
}

/// Sums that need no allocation if they are few.
#[derive(Default)]
struct Sums {
    len: usize,
    few: [Sum; FEW],
    many: Vec<Sum>,
}

const FEW: usize = 4;

impl Sums {
    #[inline]
    fn new(len: usize) -> Self {
        let many = if len > FEW { vec![Sum::default(); len] } else { Vec::new() };
        Self { len, many, ..Self::default() }
    }
}

impl Deref for Sums {
    type Target = [Sum];

    fn deref(&self) -> &[Sum] {
        self.few.get(..self.len).unwrap_or(&self.many)
    }
}

impl DerefMut for Sums {
    fn deref_mut(&mut self) -> &mut [Sum] {
        self.few.get_mut(..self.len).unwrap_or(&mut self.many)
    }
}

impl Totals {
    fn merge(&mut self, other: Self) {
        self.value.merge(other.value);
        self.weights.merge(other.weights);
        if other.largest.0 > self.largest.0 {
            self.largest = other.largest;
        }
        if self.shared.len == 0 {
            self.shared = other.shared;
        } else {
            self.shared
                .iter_mut()
                .zip(other.shared.iter())
                .for_each(|(sum, other)| sum.merge(*other));
        }
    }
}

/// What is done with each block once it is loaded.
pub(super) trait Method<F>: Sync {
    type Failure: Send;

    /// The factor that the kernel puts on derivatives.
    fn scale(&self, job: &Job<'_, F>) -> f64;
    fn block(&self, stage: &mut Stage<'_, F>, totals: &mut Totals) -> Result<(), Self::Failure>;
}

#[inline]
pub(super) fn run<'a, F: Float, M: Method<F>>(
    job: &'a Job<'a, F>,
    plan: &'a Plan<'a>,
    method: &M,
) -> Result<Totals, M::Failure> {
    let scale = F::nearest(method.scale(job));
    let mut totals = Totals::default();
    threads::spread(
        plan.segments,
        plan.most_threads,
        job.pace,
        &|turns| {
            stage::with_stage(job, plan, scale, |stage| {
                turns.take(&mut |range| {
                    let mut totals = Totals { shared: Sums::new(plan.summed), ..Totals::default() };
                    let mut first = range.start;
                    while first < range.end {
                        stage.load(first, range.end);
                        method.block(stage, &mut totals)?;
                        first += stage.count;
                    }
                    Ok(totals)
                });
            });
        },
        &mut |part| totals.merge(part),
    )?;
    Ok(totals)
}

/// The kernel weighs the results, and a failure has no name.
pub(super) struct Fast;

impl<F: Float> Method<F> for Fast {
    type Failure = ();

    #[inline]
    fn scale(&self, job: &Job<'_, F>) -> f64 {
        1.0 / job.derivative_divisor().get()
    }

    #[inline]
    fn block(&self, stage: &mut Stage<'_, F>, totals: &mut Totals) -> Result<(), ()> {
        let is_newton = matches!(stage.job.purpose, Purpose::Newton);
        let (sum, results) = stage.run();
        if !sum.get().is_finite() || (is_newton && !curves_upwards(&results)) {
            return Err(());
        }
        totals.value.merge(sum);
        finish_block(results, totals);
        // The kernel has just brought them into the cache.
        if let (true, Some(weights)) = (stage.job.surveys, stage.job.inputs.weights) {
            let (instructions, block) =
                (stage.job.inputs.instructions, stage.first..stage.first + stage.count);
            totals.weights.merge(Extent::of(instructions, &weights.place(false), block));
        }
        Ok(())
    }
}

/// Hands a block's weighted outputs on.
#[inline]
pub(super) fn finish_block<F: Float>(results: Results<'_, '_, F>, totals: &mut Totals) {
    if totals.shared.len > 0 {
        add_shared(&results, &mut totals.shared);
    }
    results.store();
}

fn summed<'p, 'a>(plan: &'p Plan<'a>) -> impl Iterator<Item = &'p Slot<'a>> {
    plan.slots.iter().filter(|slot| slot.route == Route::Summed)
}

fn add_shared<F: Float>(results: &Results<'_, '_, F>, mut sums: &mut [Sum]) {
    let Stage { job, plan, .. } = results.stage();
    for slot in summed(plan) {
        let own = sums.split_off_mut(..slot.width).expect("the plan has counted the elements");
        for (index, line) in results.lines(slot).enumerate() {
            if plan.along {
                own.iter_mut().zip(line).for_each(|(sum, &term)| sum.add(F::exact(term)));
            } else {
                own[index].merge(job.inputs.instructions.run(Total(line)));
            }
        }
    }
}

struct Total<'a, F>(&'a [F]);

impl<F: Float> Vectorised<F> for Total<'_, F> {
    type Output = Sum;

    #[cfg_attr(optimised, inline(always))]
    fn run<V: Hardware<Element = F>>(self, token: V::Token) -> Sum {
        let mut total = Running::<V>::new(token);
        for part in self.0.chunks(V::LEN) {
            total.add(V::load_partial(token, part, F::nearest(0.0)));
        }
        total.total()
    }
}

/// Writes the derivatives by shared predictions.
#[inline]
pub(super) fn store_shared<F: Float>(
    job: &Job<'_, F>,
    plan: &Plan<'_>,
    totals: &Totals,
) -> Result<(), Error> {
    if plan.summed == 0 {
        return Ok(());
    }
    let mut sums = totals.shared.iter();
    for slot in summed(plan) {
        for (element, sum) in sums.by_ref().take(slot.width).enumerate() {
            let sum = F::nearest(sum.get());
            if !F::exact(sum).is_finite() {
                let what = format!(
                    "the sum of the {}",
                    super::diagnosis::derivative_name(job, slot, element)
                );
                return Err(super::overflow::<F>(job.inputs.declaration, &what));
            }
            stage::store_summed(slot, element, sum);
        }
    }
    Ok(())
}

/// The gradient's and the Hessian's slot for each prediction.
pub(super) fn newton_slots<'p, 'a>(
    plan: &'p Plan<'a>,
) -> impl Iterator<Item = (&'p Slot<'a>, &'p Slot<'a>)> {
    let of = |streams: std::ops::Range<usize>| {
        plan.slots.iter().filter(move |slot| streams.contains(&slot.stream))
    };
    of(GRADIENTS..HESSIANS).zip(of(HESSIANS..VALUES))
}

/// Whether a booster can take a step. A zero curvature under a gradient is refused only where the
/// analysis had doubts: elsewhere it is declared, or a far tail that has underflowed.
#[inline(always)]
pub(super) fn is_usable<F: Float>(gradient: F, curvature: F, kind: Curvature) -> bool {
    let zero = F::nearest(0.0);
    (curvature > zero)
        | ((curvature == zero) & ((kind != Curvature::Doubtful) | (gradient == zero)))
}

fn curves_upwards<F: Float>(results: &Results<'_, '_, F>) -> bool {
    let Stage { job, plan, .. } = results.stage();
    newton_slots(plan).all(|(gradient, hessian)| {
        if let (Some(gradient), Some(curvature)) =
            (results.packed(gradient), results.packed(hessian))
        {
            return are_usable(&job.inputs, gradient, curvature);
        }
        results
            .lines(gradient)
            .zip(results.lines(hessian))
            .all(|(gradient, curvature)| are_usable(&job.inputs, gradient, curvature))
    })
}

#[inline]
pub(super) fn are_usable<F: Float>(inputs: &Inputs<'_>, gradient: &[F], curvature: &[F]) -> bool {
    inputs.instructions.run(Usable(gradient, curvature, inputs.declaration.curvature))
}

/// The optimiser vectorises this loop by itself.
struct Usable<'a, F>(&'a [F], &'a [F], Curvature);

impl<F: Float> Vectorised<F> for Usable<'_, F> {
    type Output = bool;

    #[inline(always)]
    fn run<V: Hardware<Element = F>>(self, _token: V::Token) -> bool {
        let mut all = true;
        for (&gradient, &curvature) in self.0.iter().zip(self.1) {
            all &= is_usable(gradient, curvature, self.2);
        }
        all
    }
}
