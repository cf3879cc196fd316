//! What `loss!` generates code against. Nothing here is meant to be written by hand.

use crate::{Declaration, Lanes, Mask, Real};
use std::fmt::Debug;

/// The derived formula of one loss. Every implementor is a [`Loss`](crate::Loss).
pub trait Formula: Copy + Debug + Send + Sync + 'static {
    /// The signature and the text.
    const DECLARATION: &'static Declaration;
    /// How many rows of scratch [`Sample::keep`] needs.
    const KEPT: usize = 0;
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

/// One sample in each lane, or one sample whose rows run along the lanes.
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

    /// A constant in every lane.
    fn splat(&self, value: f64) -> Real<Self::Lanes>;
    /// All the scalars.
    fn scalars<const N: usize>(&self) -> [Real<Self::Lanes>; N];
    /// Reports where the requirement at this position in [`Declaration::requirements`] holds.
    fn require(&mut self, requirement: usize, holds: Mask<Self::Lanes>);
    /// Takes the loss. It is called once, before any derivative is handed over.
    fn value(&mut self, value: Real<Self::Lanes>);
    /// Takes the derivative by a scalar.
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
    fn sum<const N: usize>(
        &mut self,
        terms: impl FnMut(&mut Self, Self::At) -> [Real<Self::Lanes>; N],
    ) -> [Real<Self::Lanes>; N];
    /// One pass that finds the largest of `N` terms along the rows. A NaN term may be passed over.
    fn max<const N: usize>(
        &mut self,
        terms: impl FnMut(&mut Self, Self::At) -> [Real<Self::Lanes>; N],
    ) -> [Real<Self::Lanes>; N];
    /// One pass that hands over derivatives. Each element's is handed over once.
    fn each(&mut self, visit: impl FnMut(&mut Self, Self::At));
    /// Takes the derivative by an element of a row.
    fn row_gradient(&mut self, row: usize, at: Self::At, value: Real<Self::Lanes>);
    /// Takes the second derivative by an element, or the curvature under [`Sample::CURVATURE`].
    fn row_hessian(&mut self, row: usize, at: Self::At, value: Real<Self::Lanes>);
}
