//! The sweep that looks at every sample: the kernel runs unweighted, and the results are checked
//! and weighed here, with no limit on the range of the weights.

use super::diagnosis::{self, Culprit};
use super::plan::{CAREFUL_BLOCK, Plan};
use super::stage::{Results, Stage};
use super::sweep::{self, Method, Totals};
use super::{Job, Purpose};
use crate::kernel::VALUES;
use crate::{Column, Error, ErrorKind, Float, Reduction};

#[inline(never)]
pub(super) fn run<F: Float>(job: &Job<'_, F>) -> Result<F, Error> {
    let mut plan = Plan::new();
    plan.lay_out(job, true);
    let totals = sweep::run(job, &plan, &Careful)?;
    let mut value = totals.value.get();
    if job.inputs.reduction == Reduction::Mean {
        // A mean of finite losses can pass the largest of them only by rounding.
        value = value.clamp(-F::LARGEST, F::LARGEST);
    }
    let value = F::nearest(value);
    if job.purpose.has_value() && !F::exact(value).is_finite() {
        let cause = "the weighted sum of the losses overflows, and this is its largest term";
        return Err(Culprit { job, sample: totals.largest.1 }.error(ErrorKind::NotFinite, cause));
    }
    sweep::store_shared(job, &plan, &totals)?;
    Ok(value)
}

struct Careful;

impl<F: Float> Method<F> for Careful {
    type Failure = Error;

    fn scale(&self, _job: &Job<'_, F>) -> f64 {
        1.0
    }

    fn block(&self, stage: &mut Stage<'_, F>, totals: &mut Totals) -> Result<(), Error> {
        let Stage { job, plan, first, count, .. } = *stage;
        let read = |column: Option<&Column<'_>>| {
            let mut numbers = [1.0; CAREFUL_BLOCK];
            if let Some(column) = column {
                column.place(false).read_samples(first, &mut numbers[..count], false);
            }
            numbers
        };
        let weights = read(job.inputs.weights);
        let factors = match job.purpose {
            Purpose::Backward(upstream) => read(Some(upstream)),
            _ => weights,
        };
        stage.mark_present(&weights[..count]);
        let (_, mut results) = stage.run();
        let values = plan.slots.iter().find(|slot| slot.stream == VALUES);
        let values = values.expect("the careful plan has the losses");

        for index in (0..count).filter(|&index| weights[index] != 0.0) {
            let culprit = Culprit { job, sample: first + index };
            if !factors[index].is_finite() {
                let cause = format!("`upstream` is {:?}", factors[index]);
                return Err(culprit.error(ErrorKind::Weight, &cause));
            }
            let value = F::exact(*results.element(values, index, 0));
            if !value.is_finite() {
                return Err(culprit.explain(value));
            }
            let term = job.divisor.weigh(value, weights[index]);
            totals.value.add(term);
            if term.abs() > totals.largest.0 {
                totals.largest = (term.abs(), culprit.sample);
            }
            if matches!(job.purpose, Purpose::Newton) {
                check_curvature(&mut results, index, &culprit)?;
            }
            weigh_derivatives(&mut results, index, factors[index], &culprit)?;
        }
        sweep::finish_block(results, totals);
        Ok(())
    }
}

fn weigh_derivatives<F: Float>(
    results: &mut Results<'_, '_, F>,
    index: usize,
    factor: f64,
    culprit: &Culprit<'_, F>,
) -> Result<(), Error> {
    let (job, plan) = (culprit.job, results.stage().plan);
    let divisor = job.derivative_divisor();
    let wanted = plan.slots.iter().filter(|slot| slot.is_output() && slot.place.is_some());
    for slot in wanted.filter(|slot| slot.stream != VALUES) {
        for element in 0..slot.width {
            let derivative = results.element(slot, index, element);
            let plain = F::exact(*derivative);
            *derivative = F::nearest(divisor.weigh(plain, factor));
            if !F::exact(*derivative).is_finite() {
                let name = diagnosis::derivative_name(job, slot, element);
                let shown = F::PRIMITIVE.show(plain);
                let weighted =
                    if plain.is_finite() { ", which overflows once weighted" } else { "" };
                let cause = format!("the {name} is {shown}{weighted}");
                return Err(culprit.error(ErrorKind::NotFinite, &cause));
            }
        }
    }
    Ok(())
}

fn check_curvature<F: Float>(
    results: &mut Results<'_, '_, F>,
    index: usize,
    culprit: &Culprit<'_, F>,
) -> Result<(), Error> {
    let kind = culprit.job.inputs.declaration.curvature;
    for (gradients, curvatures) in sweep::newton_slots(results.stage().plan) {
        for element in 0..gradients.width {
            let gradient = *results.element(gradients, index, element);
            let curvature = *results.element(curvatures, index, element);
            if F::exact(curvature).is_finite() && !sweep::is_usable(gradient, curvature, kind) {
                return Err(culprit.unusable(curvatures, element, F::exact(curvature)));
            }
        }
    }
    Ok(())
}
