//! Hand-written losses, right and with seeded defects. None of it calls generated code.

mod defects;
pub mod losses;

pub use defects::defects;
pub use losses::correct;

use loss_core::{Loss, Reduction};
use loss_verify::{Audit, Call, Cause, Quantity, Register, Severity};
use std::collections::BTreeSet;
use std::rc::Rc;

/// The arguments of a call, laid out as in [`Call`].
#[derive(Clone, Copy, Debug)]
pub struct Batch<'a> {
    pub arguments: &'a [Vec<f64>],
    pub weights: &'a [f64],
    pub parameters: &'a [f64],
}

impl Batch<'_> {
    /// One sample's numbers, argument after argument.
    fn sample(&self, i: usize) -> Vec<f64> {
        let mut numbers = Vec::new();
        for argument in self.arguments {
            let width = argument.len() / self.weights.len();
            numbers.extend_from_slice(&argument[i * width..][..width]);
        }
        numbers
    }
}

/// What a sample's share of the result can depend on.
#[derive(Clone, Copy)]
struct Place {
    index: usize,
    weight: f64,
    total: f64,
    count: f64,
}

/// The value, gradient and Hessian of one sample, from its numbers and the parameters.
type Terms = Rc<dyn Fn(&[f64], &[f64]) -> [Vec<f64>; 3]>;
/// What a sample is multiplied by.
type Share = fn(Place) -> f64;
/// Code for a whole batch, in place of terms and shares.
type Whole = fn(Batch<'_>) -> Vec<f64>;

/// One implementation of a loss.
#[derive(Clone)]
pub struct Specimen {
    pub name: String,
    pub loss: Rc<dyn Loss>,
    /// The defects that were seeded.
    pub causes: Vec<Cause>,
    pub in_f32: bool,
    reduction: Reduction,
    terms: Terms,
    shares: [Share; 3],
    whole: [Option<Whole>; 3],
}

fn mean_share(at: Place) -> f64 {
    if at.total > 0.0 { at.weight / at.total } else { 0.0 }
}

impl Specimen {
    fn of(
        loss: impl Loss + 'static,
        terms: impl Fn(&[f64], &[f64]) -> [Vec<f64>; 3] + 'static,
    ) -> Self {
        Self {
            name: loss.declaration().name.into(),
            loss: Rc::new(loss),
            causes: Vec::new(),
            in_f32: false,
            reduction: Reduction::Mean,
            terms: Rc::new(terms),
            shares: [mean_share; 3],
            whole: [None; 3],
        }
    }

    /// A loss of one prediction and one target.
    fn scalar(
        loss: impl Loss + 'static,
        terms: impl Fn(f64, f64, &[f64]) -> [f64; 3] + 'static,
    ) -> Self {
        Self::of(loss, move |x, parameters| terms(x[0], x[1], parameters).map(|term| vec![term]))
    }

    pub fn evaluate(&self, quantity: Quantity, batch: Batch<'_>) -> Vec<f64> {
        if let Some(whole) = self.whole[quantity as usize] {
            return whole(batch);
        }
        let mut columns = vec![Vec::new(); self.loss.declaration().predictions.len()];
        let (total, count) = (batch.weights.iter().sum(), batch.weights.len() as f64);
        let mut value = 0.0;
        for (index, &weight) in batch.weights.iter().enumerate() {
            let share = self.shares[quantity as usize](Place { index, weight, total, count });
            let terms = &(self.terms)(&batch.sample(index), batch.parameters)[quantity as usize];
            let weighted = |term: &f64| if share == 0.0 { 0.0 } else { share * term };
            if quantity == Quantity::Value {
                value += weighted(&terms[0]);
            } else {
                let parts = terms.chunks(terms.len() / columns.len());
                columns
                    .iter_mut()
                    .zip(parts)
                    .for_each(|(column, part)| column.extend(part.iter().map(weighted)));
            }
        }
        if quantity == Quantity::Value { vec![value] } else { columns.concat() }
    }

    /// Whether the findings above Minor name the seeded defects and no others.
    pub fn is_named_by(&self, register: &Register) -> bool {
        let findings =
            register.findings().iter().filter(|finding| finding.severity > Severity::Minor);
        let named: BTreeSet<Cause> = findings.map(|finding| finding.cause).collect();
        named == self.causes.iter().copied().collect()
    }

    pub fn audit(&self, seed: u64) -> Register {
        let evaluate = |quantity, call: &Call<'_>| {
            let (arguments, weights) = (call.arguments(), call.weights());
            self.evaluate(quantity, Batch { arguments, weights, parameters: call.parameters() })
        };
        let audit = Audit::of(&*self.loss)
            .named(&self.name)
            .seed(seed)
            .takes_parameters()
            .reduction(self.reduction)
            .value_of(|call| Ok(evaluate(Quantity::Value, call)[0]))
            .gradient_of(|call| Ok(evaluate(Quantity::Gradient, call)))
            .hessian_of(|call| Ok(evaluate(Quantity::Hessian, call)));
        if self.in_f32 { audit.in_f32() } else { audit }.run()
    }
}
