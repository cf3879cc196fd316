//! The losses that are timed.

use crate::data::Draw::{Bell, Binary, Count, Positive, Probabilities, Sign};
use crate::data::{Data, Draw, Float, Signature};
use crate::extra::*;
use crate::plain::{self, Loop};
use crate::unseen::*;
use loss_catalog::*;
use loss_core::InstructionSet;
use loss_core::ndarray::ArrayViewMut2;
use std::hint::black_box;

pub struct Subject<F: 'static> {
    pub name: &'static str,
    pub group: &'static str,
    pub signature: Signature,
    /// `[1]` without rows.
    pub row_lens: &'static [usize],
    /// The weighted mean and its gradient, from the making of the batch on.
    pub generated: Loop<F>,
    pub generated_on: fn(InstructionSet, &Data<F>, &mut [Vec<F>]) -> F,
    pub plain: Loop<F>,
}

/// The arguments of `batch` and the output of `gradient_into`, for each form of signature.
macro_rules! call {
    (scalar, $loss:ident, $data:ident, $out:ident) => {
        ($loss.batch(&$data.columns[0], &$data.columns[1]), &mut $out[0])
    };
    (pair, $loss:ident, $data:ident, $out:ident) => {{
        let [first, second] = $out else { unreachable!("there is a buffer for each prediction") };
        ($loss.batch((&$data.columns[0], &$data.columns[1]), &$data.columns[2]), (first, second))
    }};
    (labelled, $loss:ident, $data:ident, $out:ident) => {
        ($loss.batch($data.rows(0), &$data.labels), as_rows($data, &mut $out[0]))
    };
    (rows, $loss:ident, $data:ident, $out:ident) => {
        ($loss.batch($data.rows(0), $data.rows(1)), as_rows($data, &mut $out[0]))
    };
}

#[inline]
pub fn as_rows<'a, F: Float>(data: &Data<F>, buffer: &'a mut [F]) -> ArrayViewMut2<'a, F> {
    ArrayViewMut2::from_shape(data.rows(0).raw_dim(), buffer).expect("it fits the prediction")
}

fn signature(form: &str, columns: &'static [Draw]) -> Signature {
    Signature {
        columns,
        predictions: 1 + usize::from(form == "pair"),
        has_label: form == "labelled",
    }
}

/// A loss whose parameters the optimiser cannot see.
macro_rules! opaque {
    ($loss:ident $(.$with:ident($parameter:expr))?) => {
        black_box(<$loss as Default>::default()$(.$with($parameter).expect("it is valid"))?)
    };
}

macro_rules! subjects {
    ($($group:literal {$(
        $loss:ident $(.$with:ident($parameter:expr))?: $form:ident $draws:tt $lens:tt $plain:ident;
    )*})*) => {
        vec![$($(Subject {
            name: stringify!($loss),
            group: $group,
            signature: signature(stringify!($form), &$draws),
            row_lens: &$lens,
            generated: |data, gradients| {
                let loss = opaque!($loss $(.$with($parameter))?);
                let (batch, output) = call!($form, loss, data, gradients);
                batch.weights(&data.weights).gradient_into(output).expect("the data are valid")
            },
            generated_on: |instructions, data, gradients| {
                let loss = opaque!($loss $(.$with($parameter))?);
                let (batch, output) = call!($form, loss, data, gradients);
                let batch = batch.weights(&data.weights).instruction_set(instructions);
                batch.gradient_into(output).expect("the data are valid")
            },
            plain: plain::$plain,
        },)*)*]
    };
}

pub fn all<F: Float>() -> Vec<Subject<F>> {
    subjects! {
        "Regression" {
            Huber: scalar [Bell(1.0), Bell(1.0)] [1] huber;
            Pinball: scalar [Bell(1.0), Bell(1.0)] [1] pinball;
            PseudoHuber: scalar [Bell(1.0), Bell(1.0)] [1] pseudo_huber;
            LogCosh: scalar [Bell(1.0), Bell(1.0)] [1] log_cosh;
            Cauchy: scalar [Bell(1.0), Bell(1.0)] [1] cauchy;
            Welsch: scalar [Bell(1.0), Bell(1.0)] [1] welsch;
            GeneralisedCharbonnier: scalar [Bell(1.0), Bell(1.0)] [1] generalised_charbonnier;
            VonMises: scalar [Bell(1.0), Bell(1.0)] [1] von_mises;
            SmoothPinball: scalar [Bell(1.0), Bell(1.0)] [1] smooth_pinball;
        }
        "Likelihoods" {
            Poisson: scalar [Bell(1.0), Count] [1] poisson;
            Tweedie: scalar [Bell(1.0), Count] [1] tweedie;
            NegativeBinomial.with_dispersion(2.5): scalar [Bell(1.0), Count] [1] negative_binomial;
            GaussianNll: pair [Bell(1.0), Bell(0.5), Bell(1.0)] [1] gaussian_nll;
            Gumbel: pair [Bell(0.5), Bell(0.2), Bell(0.5)] [1] gumbel;
            LogisticNll: pair [Bell(1.0), Bell(0.5), Bell(1.0)] [1] logistic_nll;
            InverseGaussian: scalar [Bell(0.5), Positive] [1] inverse_gaussian;
            Weibull: scalar [Bell(0.5), Positive] [1] weibull;
            CauchyNll: pair [Bell(1.0), Bell(0.5), Bell(1.0)] [1] cauchy_nll;
        }
        "Binary" {
            BinaryCrossEntropy: scalar [Bell(2.0), Binary] [1] binary_cross_entropy;
            Focal: scalar [Bell(2.0), Binary] [1] focal;
            Probit: scalar [Bell(1.0), Sign] [1] probit;
            PolyOne: scalar [Bell(2.0), Sign] [1] poly_one;
            ComplementaryLogLog: scalar [Bell(1.0), Binary] [1] complementary_log_log;
            Tangent: scalar [Bell(2.0), Sign] [1] tangent;
            Savage: scalar [Bell(1.0), Sign] [1] savage;
            TanhMargin: scalar [Bell(1.0), Sign] [1] tanh_margin;
            AsymmetricFocal: scalar [Bell(2.0), Binary] [1] asymmetric_focal;
            SquaredHinge: scalar [Bell(2.0), Sign] [1] squared_hinge;
        }
        "Rows" {
            CrossEntropy: labelled [Bell(2.0)] [3, 32, 1000, 128_000] cross_entropy;
            KlDivergence: rows [Bell(2.0), Probabilities] [32, 1000] kl_divergence;
            Cosine: rows [Bell(1.0), Bell(1.0)] [32] cosine;
            GeneralisedCrossEntropy: labelled [Bell(2.0)] [100] generalised_cross_entropy;
            Brier: labelled [Bell(2.0)] [50] brier;
            Hellinger: rows [Bell(2.0), Probabilities] [256] hellinger;
            ConfidencePenalty: labelled [Bell(2.0)] [64] confidence_penalty;
        }
        "Unseen" {
            LogLogistic: scalar [Bell(0.5), Positive] [1] log_logistic;
            TruncatedPoisson: scalar [Bell(1.0), Count] [1] truncated_poisson;
            Arctangent: scalar [Bell(1.0), Bell(1.0)] [1] arctangent;
            SigmoidPower: scalar [Bell(2.0), Sign] [1] sigmoid_power;
            Spherical: labelled [Bell(2.0)] [200] spherical;
        }
    }
}

pub fn named<F: Float>(name: &str) -> Option<Subject<F>> {
    all().into_iter().find(|subject| subject.name == name)
}
