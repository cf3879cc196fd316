//! Batches that the user adds to an audit.

use crate::code::QUANTITIES;
use crate::examination::Examination;
use crate::streams::stream_of;
use crate::trial::Trial;
use crate::{Quantity, Stream};
use loss_formula::{ArgumentKind, Formula, InputKind, Point};

pub(super) struct Added {
    pub arguments: Vec<Vec<f64>>,
    pub weights: Vec<f64>,
}

impl Added {
    /// Each costs some twenty calls on the whole batch. The reference covers every number.
    const MOST_DIFFERENCES: usize = 8;

    pub fn check(&self, index: usize, examination: &Examination<'_>) {
        let check = &format!("added input {}", index + 1);
        let examinee = &examination.examinees[0];
        let main = examinee.main();
        let refuse = |reason: &str| examination.inconclusive(Stream::Analytical, check, reason);
        let trial = match self.samples(examination.formula) {
            Ok(samples) => Trial::new(&main.parameters, &samples, &self.weights),
            Err(reason) => return refuse(&reason),
        };
        if !examinee.takes(&trial) {
            return refuse(
                "it has weights other than 1, and the code is declared to be unweighted",
            );
        }
        let has_loss = |point| {
            examination
                .oracle
                .is_finite(&Trial::single(&main.parameters, point), examinee.terms.precision)
        };
        if let Some(point) = trial.present().find(|point| !has_loss(point)) {
            return refuse(&format!(
                "the formula has no finite value at {}",
                examination.formula.describe(&main.parameters, point)
            ));
        }
        let has_weight = trial.present().next().is_some();
        for quantity in QUANTITIES.into_iter().filter(|&quantity| examinee.code.gives(quantity)) {
            let stream = if has_weight { stream_of(quantity) } else { Stream::Edge };
            examination.require(stream, check, || {
                examination.hold(stream, check, examinee, quantity, &trial)
            });
        }
        if has_weight
            && examinee.code.gives(Quantity::Value)
            && examinee.code.gives(Quantity::Gradient)
        {
            examination.differences_at(
                check,
                examinee,
                main,
                Quantity::Gradient,
                &trial,
                0,
                Self::MOST_DIFFERENCES,
            );
        }
    }

    fn samples(&self, formula: &Formula) -> Result<Vec<Point>, String> {
        let (given, declared, len) =
            (self.arguments.len(), formula.arguments.len(), self.weights.len());
        if given != declared {
            return Err(format!(
                "it has {given} arguments where {} takes {declared}",
                formula.name
            ));
        }
        if let Some(weight) =
            self.weights.iter().find(|weight| !(weight.is_finite() && **weight >= 0.0))
        {
            return Err(format!(
                "it has the weight {weight}; a weight must be finite and not negative"
            ));
        }
        let arguments = || formula.arguments.iter().zip(&self.arguments);
        let row = arguments().find(|(argument, _)| argument.kind == ArgumentKind::Row);
        let row_len =
            row.and_then(|(_, numbers)| numbers.len().checked_div(len)).unwrap_or(1).max(1);
        let mut samples = vec![Point::new(); len];
        for (position, (argument, numbers)) in arguments().enumerate() {
            let width = match argument.kind {
                ArgumentKind::Row => row_len,
                ArgumentKind::Fixed(width) => width,
                ArgumentKind::Real | ArgumentKind::Bool | ArgumentKind::Index => 1,
            };
            if numbers.len() != len * width {
                let (name, count) = (&argument.name, numbers.len());
                return Err(format!(
                    "{name} has {count} numbers where {len} weights call for {}",
                    len * width
                ));
            }
            let is_row = formula
                .inputs
                .iter()
                .any(|input| input.argument == position && input.kind == InputKind::Row);
            for (sample, numbers) in samples.iter_mut().zip(numbers.chunks(width)) {
                sample.extend(numbers.chunks(if is_row { width } else { 1 }).map(<[f64]>::to_vec));
            }
        }
        Ok(samples)
    }
}
