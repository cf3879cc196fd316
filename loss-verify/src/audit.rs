//! Holds someone's own code against a declaration.

mod added;

use crate::code::{Code, QUANTITIES, Terms};
use crate::examination::{SEED, examine};
use crate::reference::Precision;
use crate::streams::stream_of;
use crate::{Call, Quantity, Register, Stream};
use added::Added;
use loss_core::{Loss, Reduction};
use std::cell::RefCell;
use std::error::Error;
use std::fmt::{self, Display};

/// Someone's own value, gradient and Hessian, held against a declaration in all three streams.
///
/// The code is taken to give the weighted mean `Σ w·ℓ / Σ w` and its derivatives, at the parameters
/// of the loss that is handed in. It is called inside the declared domain only. At a kink, any slope
/// between those of the two sides is right. A panic in it is a finding.
///
/// ```
/// use loss_verify::{Audit, Cause};
///
/// loss_core::loss! {
///     Squared(pred, target) { (pred - target).powi(2) }
/// }
///
/// let register = Audit::of(&Squared)
///     .value(|pred, target, weights| {
///         let total: f64 = weights.iter().sum();
///         let term = |i: usize| weights[i] * (pred[i] - target[i]).powi(2);
///         if total == 0.0 { 0.0 } else { (0..pred.len()).map(term).sum::<f64>() / total }
///     })
///     .gradient(|pred, target, weights| {
///         let n = pred.len();
///         (0..n).map(|i| 2.0 * weights[i] * (pred[i] - target[i]) / n as f64).collect()
///     })
///     .run();
///
/// assert!(!register.passed());
/// assert_eq!(register.findings()[0].cause, Cause::DividedByN);
/// ```
///
/// | The code | Methods |
/// |---|---|
/// | takes prediction, target and weights | [`value`](Self::value), [`gradient`](Self::gradient), [`hessian`](Self::hessian) |
/// | can fail | [`try_value`](Self::try_value) and so on |
/// | works in `f32` | [`value_f32`](Self::value_f32) and so on |
/// | has any other signature | [`value_of`](Self::value_of) and so on, which get a [`Call`] |
///
/// In the first three forms a row's elements lie side by side in the slice, an index or a `bool` is
/// a number, and the target is empty if the loss has no data argument.
#[must_use = "an audit does nothing until it is `run()`"]
pub struct Audit<'a> {
    loss: Box<dyn Loss>,
    name: String,
    seed: u64,
    code: Code<'a>,
    added: Vec<Added>,
    /// Why the audit cannot run as it was set up.
    obstacle: Option<String>,
}

macro_rules! forms {
    ($quantity:ident, $what:literal, $output:ty, $output_f32:ty, $numbers:expr, $plain:ident, $fallible:ident, $single:ident, $general:ident) => {
        #[doc = concat!("Sets the code of ", $what, ": a function of prediction, target and weights.")]
        pub fn $plain(self, mut code: impl FnMut(&[f64], &[f64], &[f64]) -> $output + 'a) -> Self {
            self.$fallible(move |pred, target, weights| Ok::<_, String>(code(pred, target, weights)))
        }

        #[doc = concat!("[`", stringify!($plain), "`](Self::", stringify!($plain), ") for code that can fail. An error on valid input is a finding.")]
        pub fn $fallible<E: Display>(
            self,
            mut code: impl FnMut(&[f64], &[f64], &[f64]) -> Result<$output, E> + 'a,
        ) -> Self {
            self.with_slices(Quantity::$quantity, move |pred, target, weights| {
                code(pred, target, weights).map($numbers).map_err(|error| error.to_string())
            })
        }

        #[doc = concat!("[`", stringify!($plain), "`](Self::", stringify!($plain), ") for `f32`. It implies [`in_f32`](Self::in_f32).")]
        pub fn $single(self, mut code: impl FnMut(&[f32], &[f32], &[f32]) -> $output_f32 + 'a) -> Self {
            self.in_f32().with_slices(Quantity::$quantity, move |pred, target, weights| {
                let numbers: Vec<f32> = $numbers(code(&narrow(pred), &narrow(target), &narrow(weights)));
                Ok(numbers.into_iter().map(f64::from).collect())
            })
        }

        #[doc = concat!("Sets the code of ", $what, ", for any signature.")]
        ///
        /// With several predictions, a derivative holds all of the first one's numbers, then all of the next one's.
        pub fn $general(self, mut code: impl FnMut(&Call<'_>) -> Result<$output, Box<dyn Error>> + 'a) -> Self {
            let function = move |call: &Call<'_>| code(call).map($numbers).map_err(|error| error.to_string());
            self.with(Quantity::$quantity, function)
        }
    };
}

impl<'a> Audit<'a> {
    /// Starts an audit against the declaration of `loss`, at its parameters.
    pub fn of(loss: &dyn Loss) -> Self {
        Self {
            loss: loss.boxed(),
            name: "hand-written code".into(),
            seed: SEED,
            code: Code { terms: Terms::HAND_WRITTEN, functions: [None, None, None] },
            added: Vec::new(),
            obstacle: None,
        }
    }

    forms!(
        Value,
        "the value",
        f64,
        f32,
        |value| vec![value],
        value,
        try_value,
        value_f32,
        value_of
    );
    forms!(
        Gradient,
        "the gradient",
        Vec<f64>,
        Vec<f32>,
        std::convert::identity,
        gradient,
        try_gradient,
        gradient_f32,
        gradient_of
    );
    forms!(
        Hessian,
        "the Hessian's diagonal",
        Vec<f64>,
        Vec<f32>,
        std::convert::identity,
        hessian,
        try_hessian,
        hessian_f32,
        hessian_of
    );

    /// Names the code in the register.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Sets the seed from which the probes are drawn.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Declares that the code computes in `f32`. It gets inputs that `f32` holds exactly, and the
    /// tolerances of `f32`.
    pub fn in_f32(mut self) -> Self {
        self.code.terms.precision = Precision::Single;
        self
    }

    /// Declares how the code reduces a batch, if not by [`Reduction::Mean`].
    pub fn reduction(mut self, reduction: Reduction) -> Self {
        if matches!(reduction, Reduction::SumOver(total) if !(total.is_finite() && total > 0.0)) {
            self.obstacle = Some(format!("the total of {reduction:?} must be finite and positive"));
        }
        self.code.terms.reduction = reduction;
        self
    }

    /// Declares that the code reads its parameters from the [`Call`], so that it is tried at several.
    pub fn takes_parameters(mut self) -> Self {
        self.code.terms.takes_parameters = true;
        self
    }

    /// Declares that the code has no weights, so that it is given weights of 1 only.
    pub fn unweighted(mut self) -> Self {
        self.code.terms.takes_weights = false;
        self
    }

    /// Declares that an error is the specified answer to a batch whose total weight is zero.
    pub fn refuses_zero_weight(mut self) -> Self {
        self.code.terms.refuses_zero_weight = true;
        self
    }

    /// Declares that an error is the specified answer to an empty batch.
    pub fn refuses_empty_batch(mut self) -> Self {
        self.code.terms.refuses_empty_batch = true;
        self
    }

    /// Adds a batch to those that the audit chooses itself.
    pub fn input(self, pred: &[f64], target: &[f64], weights: &[f64]) -> Self {
        let has_data = !self.loss.declaration().data.is_empty();
        self.arguments(&[pred, target][..if has_data { 2 } else { 1 }], weights)
    }

    /// [`input`](Self::input) for any signature, laid out as in [`Call::arguments`].
    ///
    /// A batch that does not fit the signature or the domain makes the audit inconclusive.
    pub fn arguments(mut self, arguments: &[&[f64]], weights: &[f64]) -> Self {
        let arguments = arguments.iter().map(|argument| argument.to_vec()).collect();
        self.added.push(Added { arguments, weights: weights.to_vec() });
        self
    }

    /// Runs the three streams. Without a value or a gradient, its stream is inconclusive.
    pub fn run(self) -> Register {
        let Self { loss, name, seed, code, added, obstacle } = self;
        let codes = [code];
        examine(&*loss, &name, &codes, seed, |examination| {
            if let Some(reason) = obstacle {
                return Stream::ALL
                    .into_iter()
                    .for_each(|stream| examination.inconclusive(stream, "set-up", &reason));
            }
            for quantity in
                QUANTITIES.into_iter().take(2).filter(|&quantity| !codes[0].gives(quantity))
            {
                examination.inconclusive(
                    stream_of(quantity),
                    "set-up",
                    &format!("the audit was given no {quantity}"),
                );
            }
            examination.all_streams();
            added.iter().enumerate().for_each(|(index, added)| added.check(index, examination));
        })
    }

    fn with(
        mut self,
        quantity: Quantity,
        function: impl FnMut(&Call<'_>) -> Result<Vec<f64>, String> + 'a,
    ) -> Self {
        let function = RefCell::new(function);
        self.code.functions[quantity as usize] =
            Some(Box::new(move |call| function.borrow_mut()(call)));
        self
    }

    fn with_slices(
        mut self,
        quantity: Quantity,
        mut code: impl FnMut(&[f64], &[f64], &[f64]) -> Result<Vec<f64>, String> + 'a,
    ) -> Self {
        let declaration = self.loss.declaration();
        if declaration.predictions.len() > 1 || declaration.data.len() > 1 {
            self.obstacle = Some(format!(
                "{} takes more than a prediction and a target: use `value_of`, `gradient_of` and `hessian_of`",
                declaration.name
            ));
        }
        let function = move |call: &Call<'_>| {
            let arguments = call.arguments();
            code(&arguments[0], arguments.get(1).map_or(&[], Vec::as_slice), call.weights())
        };
        self.with(quantity, function)
    }
}

impl fmt::Debug for Audit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut audit = f.debug_struct("Audit");
        audit.field("loss", &self.loss.declaration().name).field("name", &self.name);
        audit.field("seed", &self.seed).finish_non_exhaustive()
    }
}

fn narrow(numbers: &[f64]) -> Vec<f32> {
    numbers.iter().map(|&x| x as f32).collect()
}
