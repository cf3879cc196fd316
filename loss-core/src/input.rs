//! What a batch accepts as predictions, data and weights.

use crate::formula::Layout;
use crate::{Column, Float, Number};
use ndarray::{Array, ArrayBase, ArrayRef, ArrayView, Data, Dimension, Ix0, Ix1, Ix2, IxDyn};

/// Gives every sample the same number or row, such as class weights or quantile levels.
///
/// A shared prediction is a learned parameter: its derivatives are summed over the batch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shared<T>(pub T);

/// Data or weights: a reference to a slice, array, `Vec` or ndarray array, an ndarray view, or
/// [`Shared`]. The elements may be of any primitive number type, or `bool`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an argument of a batch",
    note = "pass a reference to a slice, array, Vec or ndarray array, an ndarray view, \
            or `Shared(x)` for one number or row that all samples get"
)]
pub trait Input<'a> {
    /// Borrows the elements, without a copy.
    fn into_column(self) -> Column<'a>;
}

impl<'a> Input<'a> for Column<'a> {
    #[inline]
    fn into_column(self) -> Column<'a> {
        self
    }
}

/// An [`Input`] of `f32` or `f64` whose number of axes is part of its type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a prediction",
    note = "pass a reference to a slice, array, Vec or ndarray array of f32 or f64, an ndarray \
            view, or `Shared(x)`"
)]
pub trait Predicted<'a>: Input<'a> {
    /// The element type.
    type Float: Float;
    /// The axes, which the derivatives have too.
    type Dim: Dimension;
    /// The axes that are samples.
    type Samples<L: Layout>: Dimension;
}

macro_rules! containers {
    ($([$($generics:tt)*] $container:ty, $dim:ty, |$it:ident| $column:expr;)*) => {$(
        impl<'a, T: Number, $($generics)*> Input<'a> for $container {
            #[inline]
            fn into_column(self) -> Column<'a> {
                let $it = self;
                $column
            }
        }

        impl<'a, T: Number, $($generics)*> Input<'a> for Shared<$container> {
            #[inline]
            fn into_column(self) -> Column<'a> {
                self.0.into_column().shared()
            }
        }

        impl<'a, T: Float, $($generics)*> Predicted<'a> for $container {
            type Float = T;
            type Dim = $dim;
            type Samples<L: Layout> = L::Samples<$dim>;
        }

        impl<'a, T: Float, $($generics)*> Predicted<'a> for Shared<$container> {
            type Float = T;
            type Dim = $dim;
            type Samples<L: Layout> = IxDyn;
        }
    )*};
}

containers! {
    [] &'a [T], Ix1, |slice| Column::of_slice(slice);
    [] &'a mut [T], Ix1, |slice| Column::of_slice(slice);
    [] &'a &[T], Ix1, |slice| Column::of_slice(slice);
    [] &'a &mut [T], Ix1, |slice| Column::of_slice(slice);
    [] &'a Vec<T>, Ix1, |vec| Column::of_slice(vec);
    [] &'a &Vec<T>, Ix1, |vec| Column::of_slice(vec);
    [] &'a Box<[T]>, Ix1, |boxed| Column::of_slice(boxed);
    [const N: usize] &'a [T; N], Ix1, |array| Column::of_slice(array);
    [const N: usize] &'a &[T; N], Ix1, |array| Column::of_slice(*array);
    [const K: usize] &'a [[T; K]], Ix2, |rows| Column::of_rows(rows);
    [const K: usize] &'a Vec<[T; K]>, Ix2, |rows| Column::of_rows(rows);
    [const K: usize, const N: usize] &'a [[T; K]; N], Ix2, |rows| Column::of_rows(rows);
    [S: Data<Elem = T>, D: Dimension] &'a ArrayBase<S, D, T>, D, |array| Column::of_array(array);
    [S: Data<Elem = T>, D: Dimension] &'a &ArrayBase<S, D, T>, D, |array| Column::of_array(array);
    [D: Dimension] &'a ArrayRef<T, D>, D, |array| Column::of_array(array);
    [D: Dimension] ArrayView<'a, T, D>, D, |view| Column::of_view(&view);
}

impl<'a, T: Number> Input<'a> for Shared<T> {
    #[inline]
    fn into_column(self) -> Column<'a> {
        Column::of_number(self.0.to_float()).shared()
    }
}

impl<T: Float> Predicted<'_> for Shared<T> {
    type Float = T;
    type Dim = Ix0;
    type Samples<L: Layout> = IxDyn;
}

impl<'a, T: Number, const K: usize> Input<'a> for Shared<[T; K]> {
    fn into_column(self) -> Column<'a> {
        Column::of_numbers(self.0.map(T::to_float).into()).shared()
    }
}

impl<T: Float, const K: usize> Predicted<'_> for Shared<[T; K]> {
    type Float = T;
    type Dim = Ix1;
    type Samples<L: Layout> = IxDyn;
}

/// The first argument of a batch: one array of `f32` or `f64`, or a tuple with one per prediction.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the prediction of a batch",
    note = "pass a reference to a slice, array, Vec or ndarray array of f32 or f64, an ndarray \
            view or `Shared(x)`; for several predictions, a tuple of them with one float type"
)]
pub trait Prediction<'a> {
    /// The type in which the loss is computed.
    type Float: Float;
    /// An array shaped like each prediction.
    type Derivative;
    /// The axes that are samples.
    type Samples<L: Layout>: Dimension;
    #[doc(hidden)]
    type Columns: AsRef<[Column<'a>]> + Clone + Send + Sync;

    #[doc(hidden)]
    fn into_columns(self) -> Self::Columns;
    #[doc(hidden)]
    fn derivative(arrays: Vec<Array<Self::Float, IxDyn>>) -> Self::Derivative;
}

/// The next of some results, with the axes that its type promises.
pub(crate) fn next_array<F, D: Dimension>(
    arrays: &mut impl Iterator<Item = Array<F, IxDyn>>,
) -> Array<F, D> {
    let array = arrays.next().and_then(|array| array.into_dimensionality().ok());
    array.expect("each result is shaped after its prediction")
}

impl<'a, A: Predicted<'a>> Prediction<'a> for A {
    type Float = A::Float;
    type Derivative = Array<A::Float, A::Dim>;
    type Samples<L: Layout> = A::Samples<L>;
    type Columns = [Column<'a>; 1];

    #[inline]
    fn into_columns(self) -> Self::Columns {
        [self.into_column()]
    }

    fn derivative(arrays: Vec<Array<A::Float, IxDyn>>) -> Self::Derivative {
        next_array(&mut arrays.into_iter())
    }
}

macro_rules! tuples {
    ($($count:literal: $($rest:ident $index:tt)*;)*) => {$(
        impl<'a, A: Predicted<'a>, $($rest: Predicted<'a, Float = A::Float>),*> Prediction<'a>
            for (A, $($rest),*)
        {
            type Float = A::Float;
            type Derivative = (Array<A::Float, A::Dim>, $(Array<A::Float, $rest::Dim>),*);
            type Samples<L: Layout> = A::Samples<L>;
            type Columns = [Column<'a>; $count];

            #[inline]
            fn into_columns(self) -> Self::Columns {
                [self.0.into_column(), $(self.$index.into_column()),*]
            }

            fn derivative(arrays: Vec<Array<A::Float, IxDyn>>) -> Self::Derivative {
                let arrays = &mut arrays.into_iter();
                (next_array(arrays), $(next_array::<_, $rest::Dim>(arrays)),*)
            }
        }
    )*};
}

tuples! {
    1: ;
    2: B 1;
    3: B 1 C 2;
    4: B 1 C 2 D 3;
    5: B 1 C 2 D 3 E 4;
    6: B 1 C 2 D 3 E 4 F 5;
    7: B 1 C 2 D 3 E 4 F 5 G 6;
    8: B 1 C 2 D 3 E 4 F 5 G 6 H 7;
}
