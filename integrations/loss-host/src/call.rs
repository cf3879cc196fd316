//! One call of a criterion, from the user's tensors to a tensor in the host's graph.

use crate::kernel::{self, Working};
use crate::{Argument, Arguments, Batch, Element, Error, Evaluated, Host, Output, Recorded};
use loss_core::{Order, Reduction};

/// A loss with the tensors of one batch.
pub struct Call<'a, H: Host> {
    recorded: &'a Recorded,
    predictions: Vec<Argument<H::Tensor>>,
    data: Vec<Argument<H::Tensor>>,
    weights: Option<Vec<Argument<H::Tensor>>>,
    reduction: Reduction,
    uses_kernel: bool,
}

/// Tensors that have been found fit for their parts, and detached.
struct Checked<T> {
    batch: Batch<T>,
    is_single: bool,
    wants_gradient: bool,
}

type Done<H, T> = Result<T, Error<<H as Host>::Error>>;

impl<'a, H: Host> Call<'a, H> {
    /// Without `uses_kernel`, the CPU is treated like any other device.
    pub fn new(
        recorded: &'a Recorded,
        uses_kernel: bool,
        predictions: impl Arguments<H>,
        data: impl Arguments<H>,
    ) -> Self {
        let (predictions, data) = (collect(predictions), collect(data));
        Self { recorded, predictions, data, weights: None, reduction: Reduction::Mean, uses_kernel }
    }

    /// Gives each sample a weight.
    #[must_use]
    pub fn weights(self, weights: impl Arguments<H>) -> Self {
        Self { weights: Some(collect(weights)), ..self }
    }

    /// Chooses the reduction.
    #[must_use]
    pub fn reduction(self, reduction: Reduction) -> Self {
        Self { reduction, ..self }
    }

    /// The predictions as they were given.
    pub fn predictions(&self) -> &[Argument<H::Tensor>] {
        &self.predictions
    }

    /// The reduced loss.
    ///
    /// # Errors
    /// For every fault but bad numbers, which give NaN.
    pub fn value(&self) -> Done<H, H::Tensor> {
        self.forward(Output::Reduced(self.reduction))
    }

    /// The loss of each sample.
    ///
    /// # Errors
    /// For every fault but bad numbers, which give NaN.
    pub fn per_sample(&self) -> Done<H, H::Tensor> {
        self.forward(Output::PerSample)
    }

    /// Copies the batch to the CPU and runs the kernel there.
    ///
    /// # Errors
    /// Whatever makes [`Call::value`] fail or be NaN.
    pub fn check(&self) -> Done<H, ()> {
        let Checked { mut batch, is_single, wants_gradient } =
            self.checked(Output::Reduced(self.reduction))?;
        for Argument { tensor, .. } in batch.arguments.iter_mut().chain(&mut batch.weights) {
            *tensor = H::to_cpu(tensor).map_err(Error::Host)?;
        }
        let run = if is_single { kernel::run::<H, f32> } else { kernel::run::<H, f64> };
        run(self.recorded.loss(), &batch, wants_gradient).map(drop)
    }

    fn forward(&self, output: Output) -> Done<H, H::Tensor> {
        let checked = self.checked(output)?;
        let is_on_cpu = self.uses_kernel && H::is_on_cpu(&checked.batch.arguments[0].tensor);
        let Evaluated { mut value, gradient, .. } = match (is_on_cpu, checked.is_single) {
            (true, true) => self.by_kernel::<f32>(&checked)?,
            (true, false) => self.by_kernel::<f64>(&checked)?,
            (false, _) => self.by_operations(&checked)?,
        };
        for (Argument { tensor, .. }, derivative) in self.predictions.iter().zip(gradient) {
            if H::is_tracked(tensor) {
                value = H::attach(value, tensor, derivative, is_on_cpu).map_err(Error::Host)?;
            }
        }
        Ok(value)
    }

    fn by_kernel<F: Working>(&self, checked: &Checked<H::Tensor>) -> Done<H, Evaluated<H::Tensor>> {
        let Checked { batch, wants_gradient, .. } = checked;
        match kernel::run::<H, F>(self.recorded.loss(), batch, *wants_gradient) {
            Err(Error::Loss(error)) if error.is_bad_number() => match batch.output {
                // The kernel stops at the first bad sample. The operations mark each of them.
                Output::PerSample => self.by_operations(checked),
                Output::Reduced(_) => {
                    let gradients = if *wants_gradient { self.predictions.len() } else { 0 };
                    kernel::spoiled::<H, F>(self.recorded.loss(), batch, gradients)
                }
            },
            result => result,
        }
    }

    fn by_operations(&self, checked: &Checked<H::Tensor>) -> Done<H, Evaluated<H::Tensor>> {
        let mut device = H::device(&checked.batch.arguments[0].tensor, checked.is_single);
        let order = if checked.wants_gradient { Order::Gradient } else { Order::Value };
        self.recorded.run(&mut device, &checked.batch, order)
    }

    fn checked(&self, output: Output) -> Done<H, Checked<H::Tensor>> {
        let declaration = self.recorded.loss().declaration();
        let refuse = |message| Err(Error::Tensor(format!("{}: {message}", declaration.name)));
        let weights = self.weights.as_deref().unwrap_or_default();
        let weights_name = [("weights", loss_core::Kind::Real)];
        let groups = [
            ("predictions", declaration.predictions, &self.predictions[..]),
            ("data", declaration.data, &self.data[..]),
            ("weights", &weights_name[..usize::from(self.weights.is_some())], weights),
        ];
        for (group, declared, given) in groups {
            if declared.len() != given.len() {
                let names: Vec<_> = declared.iter().map(|&(name, _)| name).collect();
                let (names, given) = (names.join(", "), given.len());
                return refuse(format!("needs the tensors [{names}] as {group}, but got {given}"));
            }
        }

        let (leader_name, leader) = (declaration.predictions[0].0, &self.predictions[0].tensor);
        let (mut is_single, mut wants_gradient) = (true, false);
        let tensors = groups.iter().flat_map(|(_, declared, given)| declared.iter().zip(*given));
        for (position, (&(name, _), Argument { tensor, .. })) in tensors.enumerate() {
            if let Some([first, this]) = H::different_devices(leader, tensor) {
                return refuse(format!("`{leader_name}` is on {first}, but `{name}` is on {this}"));
            }
            match (H::element(tensor), position < self.predictions.len()) {
                (Element::Other(element), _) => {
                    return refuse(format!("`{name}` holds {element}: convert it to f32"));
                }
                (Element::Whole, true) => {
                    return refuse(format!("the prediction `{name}` must hold floats"));
                }
                (float, true) => {
                    is_single &= float == Element::Single;
                    wants_gradient |= H::is_tracked(tensor);
                }
                (Element::Single | Element::Double, false) if H::is_tracked(tensor) => {
                    return refuse(format!(
                        "`{name}` is tracked for a gradient, but only predictions get one: call \
                         `{}` on it, or declare a loss in which it is a prediction",
                        H::DETACH
                    ));
                }
                (_, false) => {}
            }
        }

        let detach = |argument: &Argument<H::Tensor>| Argument {
            tensor: H::detach(&argument.tensor),
            shape: argument.shape.clone(),
            is_shared: argument.is_shared,
        };
        let arguments = self.predictions.iter().chain(&self.data).map(detach).collect();
        let batch = Batch { arguments, weights: weights.first().map(detach), output };
        Ok(Checked { batch, is_single, wants_gradient })
    }
}

fn collect<H: Host>(arguments: impl Arguments<H>) -> Vec<Argument<H::Tensor>> {
    let mut all = Vec::new();
    arguments.append_to(&mut all);
    all
}
