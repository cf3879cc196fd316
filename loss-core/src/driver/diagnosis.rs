//! The words for a bad sample.

use super::plan::Slot;
use super::{Job, Purpose};
use crate::kernel::{Derivatives, GRADIENTS, HESSIANS, Invalid, is_valid};
use crate::{Column, Curvature, Declaration, Error, ErrorKind, Float, Kind, Real};

/// A longer row is cut short in a message.
const SHOWN: usize = 8;

const SUGGESTION: &str = "declare a positive one in the loss, such as `curvature gradient / residual;` \
                          after `let residual = pred - target;`";

pub(super) struct Culprit<'a, F> {
    pub job: &'a Job<'a, F>,
    pub sample: usize,
}

impl<F: Float> Culprit<'_, F> {
    fn read<G: Float>(&self, kind: Kind, column: &Column<'_>) -> Vec<G> {
        let mut numbers = vec![G::nearest(0.0); kind.width(self.job.geometry.row_len)];
        column.place(kind.is_row()).read_samples(self.sample, &mut numbers, false);
        numbers
    }

    /// Names the sample, its inputs and the cause.
    #[cold]
    pub fn error(&self, kind: ErrorKind, cause: &str) -> Error {
        let Job { inputs, geometry, .. } = self.job;
        let weight = inputs.weights.map(|weights| ("weight", Kind::Real, weights));
        let shown: Vec<_> = (inputs.arguments().chain(weight))
            .map(|(name, kind, column)| {
                let numbers = self.read::<f64>(kind, column);
                let first = numbers.iter().take(SHOWN).map(|&x| column.primitive().show(x));
                let text = first.collect::<Vec<_>>().join(", ");
                match numbers.len() {
                    _ if !kind.is_row() => format!("{name} = {text}"),
                    ..=SHOWN => format!("{name} = [{text}]"),
                    len => format!("{name} = [{text} and {} more]", len - SHOWN),
                }
            })
            .collect();
        let (loss, sample) = (inputs.declaration.name, geometry.samples.name_of(self.sample));
        Error::new(kind, format!("{loss}: {sample} ({}): {cause}", shown.join(", ")))
            .at(self.sample)
    }

    /// Why the kernel gave this sample a loss that is not finite.
    #[cold]
    pub fn explain(&self, value: f64) -> Error {
        let inputs = &self.job.inputs;
        if let Some(cause) = inputs.arguments().find_map(|argument| self.bad_input(argument)) {
            return self.error(ErrorKind::Sample, &cause);
        }
        let arguments: Vec<Vec<F>> =
            inputs.arguments().map(|(_, kind, column)| self.read(kind, column)).collect();
        let arguments: Vec<&[F]> = arguments.iter().map(Vec::as_slice).collect();
        let (scalars, rows) = inputs.declaration.split(&arguments);
        match self.job.kernel.single(&scalars, &rows, [Derivatives::none(), Derivatives::none()]) {
            Err(Invalid::Requirement(broken)) => {
                let requirement = inputs.declaration.requirements[broken];
                self.error(ErrorKind::Sample, &format!("it breaks the requirement `{requirement}`"))
            }
            _ if value.is_nan() => self.error(ErrorKind::NotFinite, "the loss is NaN"),
            _ => self.error(ErrorKind::NotFinite, "the loss is infinite"),
        }
    }

    fn bad_input(&self, (name, kind, column): (&str, Kind, &Column<'_>)) -> Option<String> {
        let row_len = self.job.geometry.row_len;
        let bound = Real(if row_len > 0 { row_len as f64 } else { f64::INFINITY });
        let numbers = self.read::<f64>(kind, column);
        let at = numbers.iter().position(|&x| !is_valid(kind, Real(x), bound).any())?;
        let shown = column.primitive().show(numbers[at]);
        Some(match kind {
            Kind::Row | Kind::Fixed(_) => format!("element {at} of `{name}` is NaN"),
            _ if numbers[at].is_nan() => format!("`{name}` is NaN"),
            Kind::Index if numbers[at].fract() != 0.0 => {
                format!("the index `{name}` is {shown}, which is not a whole number")
            }
            Kind::Index => format!(
                "the index `{name}` is {shown}, which is out of range for rows of {row_len}"
            ),
            Kind::Real | Kind::Bool => format!("`{name}` is {shown}, but a bool must be 0 or 1"),
        })
    }

    #[cold]
    pub fn unusable(&self, slot: &Slot<'_>, element: usize, curvature: f64) -> Error {
        let (name, shown) =
            (derivative_name(self.job, slot, element), F::PRIMITIVE.show(curvature));
        let advice = match self.job.inputs.declaration.curvature {
            Curvature::Declared => "the `curvature` statement must not be negative",
            _ => SUGGESTION,
        };
        let cause = format!("the {name} is {shown}, from which a booster cannot learn: {advice}");
        self.error(ErrorKind::Curvature, &cause)
    }
}

/// Such as "gradient by element 2 of `logits`".
pub(super) fn derivative_name<F>(job: &Job<'_, F>, slot: &Slot<'_>, element: usize) -> String {
    let (order, prediction) = match slot.stream.checked_sub(HESSIANS) {
        None => ("gradient", slot.stream - GRADIENTS),
        Some(prediction) if matches!(job.purpose, Purpose::Newton) => ("curvature", prediction),
        Some(prediction) => ("Hessian", prediction),
    };
    match job.inputs.declaration.predictions[prediction] {
        (name, kind) if kind.is_row() => format!("{order} by element {element} of `{name}`"),
        (name, _) => format!("{order} by `{name}`"),
    }
}

#[cold]
pub(super) fn no_curvature(declaration: &Declaration) -> Error {
    let message = format!(
        "{} has no curvature for a booster to learn from, as its Hessian is 0 or negative where its \
         gradient is not 0: {SUGGESTION}",
        declaration.name
    );
    Error::new(ErrorKind::Curvature, message)
}
