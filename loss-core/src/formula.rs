//! What `loss!` generates code against. Nothing here is meant to be written by hand.

use crate::kernel::{self, Derivatives};
use crate::maths::Halves;
use crate::{Declaration, Error, ErrorKind, Float, Lanes, Mask, Real};
use ndarray::Dimension;
use std::fmt::Debug;

pub use crate::maths::{Atan, Ln, Ln1p, Ln1pUnit, Powf};

/// What generated code imports, in a scope of its own. The compiler keeps a list of these names.
pub mod prelude {
    pub use crate::{Batch, Error, Float, Input, Kind, Number, Prediction, formula};
    pub use std::result::Result::{self, Ok};
}

/// The derived formula of one loss. Every implementor is a [`Loss`](crate::Loss).
pub trait Formula: Copy + Debug + Send + Sync + 'static {
    /// The signature and the text.
    const DECLARATION: &'static Declaration;
    /// How many rows of scratch [`Sample::keep`] needs.
    const KEPT: usize = 0;
    /// How many slots [`Sample::early`] needs: at most 12, and none if there are rows.
    const EARLY: usize = 0;
    /// How many stages fill them: at most 3.
    const STAGES: usize = 0;
    /// About how many instructions the value and the gradient take, if they call a function such as
    /// `exp`. It is 0 for plain arithmetic, whose pace memory sets.
    const COST: usize = 0;
    /// Whether a NaN in any real input is sure to make the value NaN or to break a requirement, so
    /// that a kernel need not look for one.
    const SHOWS_NAN: bool = false;
    /// [`Rows`] if the first prediction is a row, of any length or a fixed one; else [`Scalars`].
    type Layout: Layout;
    /// `[f64; N]`, in the order of the constructor.
    type Parameters: Copy + AsRef<[f64]> + AsMut<[f64]>;
    /// The parameters and the terms that depend on nothing else.
    type Constants: Copy + Send + Sync;

    /// The parameters of this instance.
    fn to_parameters(&self) -> Self::Parameters;

    /// An instance with these parameters, unchecked.
    fn from_parameters(parameters: Self::Parameters) -> Self;

    /// Computes the constants, once a call. The error is the position in
    /// [`Declaration::requirements`] of the first one that the parameters break.
    fn prepare(parameters: Self::Parameters) -> Result<Self::Constants, usize>;

    /// Reads a sample from `sample`, and hands it the results that it wants.
    ///
    /// The inputs are taken to hold no NaN, bools to be 0 or 1 and indices to be in range. Where
    /// they are not, the results mean nothing, but nothing may panic. Where the value is NaN, the
    /// derivatives mean nothing either.
    fn evaluate<S: Sample>(constants: Self::Constants, sample: &mut S);
}

/// One sample in each lane. Inside a pass, the lanes may instead run along the rows of one of them.
///
/// Scalars are numbered in the order of the signature: reals, bools, indices and the elements of
/// fixed rows. Rows are numbered likewise, apart. Predictions come first in both.
pub trait Sample: Sized {
    /// The number type.
    type Lanes: Lanes;
    /// A place in the rows.
    type At: Copy;
    /// Whether the gradient is wanted.
    const GRADIENT: bool;
    /// Whether the Hessian or the curvature is wanted, beside the gradient.
    const HESSIAN: bool;
    /// Whether a declared curvature takes the Hessian's place.
    const CURVATURE: bool;
    /// Whether nothing is wanted but the calls of [`Sample::early`].
    const EARLY: bool = false;
    /// Whether to try a second copy of the formula, which lacks its rare pieces.
    const SHORT_CUT: bool = false;

    /// A constant in every lane.
    fn splat(&self, value: f64) -> Real<Self::Lanes>;
    /// All the scalars.
    fn scalars<const N: usize>(&self) -> [Real<Self::Lanes>; N];
    /// A step that the rest waits for. A kernel may compute each stage for other samples than the
    /// next, since a CPU overlaps several short chains of steps better than one long one.
    ///
    /// It may need no result of a later stage. Only the constants may decide whether this is called.
    #[cfg_attr(optimised, inline(always))]
    fn early<const STAGE: u8>(
        &self,
        _slot: usize,
        function: impl FnOnce() -> Real<Self::Lanes>,
    ) -> Real<Self::Lanes> {
        function()
    }
    /// As [`Sample::early`], for a function whose first half is in this stage and whose second is in
    /// the next. It takes four slots.
    #[cfg_attr(optimised, inline(always))]
    fn halved<const STAGE: u8, const PARTS: usize>(
        &self,
        _slot: usize,
        function: impl Halves<PARTS>,
        argument: impl FnOnce() -> Real<Self::Lanes>,
    ) -> Real<Self::Lanes> {
        function.whole(argument())
    }
    /// Reports where the requirement at this position in [`Declaration::requirements`] holds.
    fn require(&mut self, requirement: usize, holds: Mask<Self::Lanes>);
    /// Takes the loss. It is called once, before any derivative is handed over.
    fn value(&mut self, value: Real<Self::Lanes>);
    /// Takes the derivative by a scalar. Each predicted scalar's is handed over once, even if 0.
    fn gradient(&mut self, scalar: usize, value: Real<Self::Lanes>);
    /// Takes the second derivative by a scalar, or the curvature under [`Sample::CURVATURE`].
    fn hessian(&mut self, scalar: usize, value: Real<Self::Lanes>);

    /// The length of the rows, at least 1.
    fn row_len(&self) -> Real<Self::Lanes>;
    /// The element of a row at a place.
    fn element(&self, row: usize, at: Self::At) -> Real<Self::Lanes>;
    /// The index of a place.
    fn position(&self, at: Self::At) -> Real<Self::Lanes>;
    /// The element of a row at an index; any number where the index is out of range.
    fn pick(&self, row: usize, index: Real<Self::Lanes>) -> Real<Self::Lanes>;
    /// Stores a number for a later pass.
    fn keep(&mut self, slot: usize, at: Self::At, value: Real<Self::Lanes>);
    /// What an earlier pass stored.
    fn kept(&self, slot: usize, at: Self::At) -> Real<Self::Lanes>;
    /// One pass that sums `N` terms along the rows, without drift. Infinities and NaN pass through.
    ///
    /// A pass captures no number of the sample. It is `given` those that it needs, since its lanes
    /// may run along one sample's rows while theirs run across samples.
    fn sum<const M: usize, const N: usize>(
        &mut self,
        given: [Real<Self::Lanes>; M],
        terms: impl FnMut(&mut Self, Self::At, [Real<Self::Lanes>; M]) -> [Real<Self::Lanes>; N],
    ) -> [Real<Self::Lanes>; N];
    /// One pass that finds the largest of `N` terms along the rows. A NaN term may be passed over.
    fn max<const M: usize, const N: usize>(
        &mut self,
        given: [Real<Self::Lanes>; M],
        terms: impl FnMut(&mut Self, Self::At, [Real<Self::Lanes>; M]) -> [Real<Self::Lanes>; N],
    ) -> [Real<Self::Lanes>; N];
    /// One pass that hands over derivatives. Each element's is handed over once.
    fn each<const M: usize>(
        &mut self,
        given: [Real<Self::Lanes>; M],
        visit: impl FnMut(&mut Self, Self::At, [Real<Self::Lanes>; M]),
    );
    /// Takes the derivative by an element of a row.
    fn row_gradient(&mut self, row: usize, at: Self::At, value: Real<Self::Lanes>);
    /// Takes the second derivative by an element, or the curvature under [`Sample::CURVATURE`].
    fn row_hessian(&mut self, row: usize, at: Self::At, value: Real<Self::Lanes>);
}

/// Which axes of the first prediction are samples.
pub trait Layout {
    /// The axes of the samples, where those of the prediction are `D`.
    type Samples<D: Dimension>: Dimension;
}

/// All axes are samples.
#[derive(Debug)]
pub enum Scalars {}

/// All axes but the last are samples.
#[derive(Debug)]
pub enum Rows {}

impl Layout for Scalars {
    type Samples<D: Dimension> = D;
}

impl Layout for Rows {
    type Samples<D: Dimension> = D::Smaller;
}

/// The loss with these parameters, unless one is NaN or breaks a `require`.
pub fn checked<T: Formula>(parameters: T::Parameters) -> Result<T, Error> {
    prepare::<T, f64>(parameters)
        .map(|_| T::from_parameters(parameters))
        .map_err(|broken| refusal(T::DECLARATION, parameters.as_ref(), broken, false))
}

/// The constants for a call in `F`, from the parameters as that type rounds them.
#[inline]
pub(crate) fn constants<T: Formula, F: Float>(loss: &T) -> Result<T::Constants, Error> {
    let parameters = loss.to_parameters();
    prepare::<T, F>(parameters)
        .map_err(|broken| refusal(T::DECLARATION, parameters.as_ref(), broken, F::SINGLE))
}

/// The error is the broken requirement, or `None` for NaN.
#[inline]
fn prepare<T: Formula, F: Float>(
    mut parameters: T::Parameters,
) -> Result<T::Constants, Option<usize>> {
    for parameter in parameters.as_mut() {
        if parameter.is_nan() {
            return Err(None);
        }
        *parameter = F::exact(F::nearest(*parameter));
    }
    T::prepare(parameters).map_err(Some)
}

#[cold]
fn refusal(
    declaration: &Declaration,
    values: &[f64],
    broken: Option<usize>,
    single: bool,
) -> Error {
    let loss = declaration.name;
    let named = declaration.parameters.iter().map(|(name, _)| name).zip(values);
    let message = if let Some(broken) = broken {
        let settings: Vec<_> = named.map(|(name, value)| format!("{name} = {value:?}")).collect();
        let rounded = if single { " once rounded to f32" } else { "" };
        let (requirement, settings) = (declaration.requirements[broken], settings.join(", "));
        format!("{loss} requires `{requirement}`, which fails for {settings}{rounded}")
    } else {
        let names: Vec<_> = named.filter(|(_, v)| v.is_nan()).map(|(name, _)| *name).collect();
        format!("{loss}: the parameter `{}` is NaN", names.join("` and `"))
    };
    Error::new(ErrorKind::Parameter, message)
}

/// The loss of one sample, or NaN if the sample is not valid.
#[inline]
pub fn value<T: Formula, F: Float>(loss: &T, scalars: &[F], rows: &[&[F]]) -> F {
    let Ok(constants) = prepare::<T, F>(loss.to_parameters()) else { return F::nearest(f64::NAN) };
    let outputs = [Derivatives::none(), Derivatives::none()];
    kernel::quick_single::<T, F, { kernel::VALUE }>(constants, scalars, rows, outputs)
        .unwrap_or(F::nearest(f64::NAN))
}

/// The derivatives of one sample by its `P` predicted scalars and `R` predicted rows. They are NaN
/// where the value is.
#[inline]
pub fn gradient<T: Formula, F: Float, const P: usize, const R: usize>(
    loss: &T,
    scalars: &[F],
    rows: &[&[F]],
) -> ([F; P], [Vec<F>; R]) {
    derivative::<T, F, { kernel::GRADIENT }, P, R>(loss, scalars, rows)
}

/// As [`gradient`], for the second derivatives.
#[inline]
pub fn hessian<T: Formula, F: Float, const P: usize, const R: usize>(
    loss: &T,
    scalars: &[F],
    rows: &[&[F]],
) -> ([F; P], [Vec<F>; R]) {
    derivative::<T, F, { kernel::HESSIAN }, P, R>(loss, scalars, rows)
}

#[inline]
fn derivative<T: Formula, F: Float, const ORDER: u8, const P: usize, const R: usize>(
    loss: &T,
    scalars: &[F],
    rows: &[&[F]],
) -> ([F; P], [Vec<F>; R]) {
    let nan = F::nearest(f64::NAN);
    let mut result = ([nan; P], std::array::from_fn(|row| vec![nan; rows[row].len()]));
    if let Ok(constants) = prepare::<T, F>(loss.to_parameters()) {
        let mut outputs = [Derivatives::none(), Derivatives::none()];
        outputs[usize::from(ORDER == kernel::HESSIAN)] =
            Derivatives { scalars: &mut result.0, rows: &mut result.1 };
        // A sample that is not valid leaves NaN in the outputs, which is all that is reported.
        _ = kernel::quick_single::<T, F, ORDER>(constants, scalars, rows, outputs);
    }
    result
}

/// One step of [`Formula::prepare`]: the requirement at this position, and whether it holds.
#[inline]
pub fn require(requirement: usize, holds: bool) -> Result<(), usize> {
    if holds { Ok(()) } else { Err(requirement) }
}

/// A term of parameters as one lane, so that the kernels' functions apply to it.
#[inline]
pub fn constant(value: f64) -> Real<f64> {
    Real::new(value)
}

/// The derivative of a loss that has one real prediction.
#[inline]
pub fn only<F>(([derivative], []): ([F; 1], [Vec<F>; 0])) -> F {
    derivative
}
