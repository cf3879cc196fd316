//! What the `_into` calls write to.

use crate::{Buffer, Float};
use ndarray::{ArrayBase, ArrayRef, ArrayViewMut, DataMut, Dimension};

/// The caller's memory for one result: a mutable reference to a slice, array, `Vec` or ndarray
/// array, or a mutable ndarray view.
///
/// An ndarray array must have the shape of the result. A slice, array or `Vec` must have its number
/// of elements, and gets them in row-major order. Nothing is resized.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot receive a result of type `{F}`",
    note = "pass `&mut` a slice, array, Vec or ndarray array of the prediction's float type"
)]
pub trait Output<'a, F> {
    /// Borrows the elements.
    fn into_buffer(self) -> Buffer<'a, F>;
}

macro_rules! containers {
    ($([$($generics:tt)*] $container:ty, |$it:ident| $buffer:expr;)*) => {$(
        impl<'a, F: Float, $($generics)*> Output<'a, F> for $container {
            #[inline]
            fn into_buffer(self) -> Buffer<'a, F> {
                let $it = self;
                $buffer
            }
        }

        impl<'a, F: Float, $($generics)*> Outputs<'a, F> for $container {
            type Buffers = [Buffer<'a, F>; 1];

            #[inline]
            fn into_buffers(self) -> Self::Buffers {
                [self.into_buffer()]
            }
        }
    )*};
}

containers! {
    [] Buffer<'a, F>, |buffer| buffer;
    [] &'a mut F, |number| Buffer::of_slice(std::slice::from_mut(number));
    [] &'a mut [F], |slice| Buffer::of_slice(slice);
    [] &'a mut &mut [F], |slice| Buffer::of_slice(slice);
    [] &'a mut Vec<F>, |vec| Buffer::of_slice(vec);
    [] &'a mut Box<[F]>, |boxed| Buffer::of_slice(boxed);
    [const N: usize] &'a mut [F; N], |array| Buffer::of_slice(array);
    [const K: usize] &'a mut [[F; K]], |rows| Buffer::of_rows(rows);
    [const K: usize] &'a mut Vec<[F; K]>, |rows| Buffer::of_rows(rows);
    [const K: usize, const N: usize] &'a mut [[F; K]; N], |rows| Buffer::of_rows(rows);
    [S: DataMut<Elem = F>, D: Dimension] &'a mut ArrayBase<S, D, F>,
        |array| Buffer::of_view(array.view_mut());
    [D: Dimension] &'a mut ArrayRef<F, D>, |array| Buffer::of_view(array.view_mut());
    [D: Dimension] ArrayViewMut<'a, F, D>, |view| Buffer::of_view(view);
}

/// The caller's memory for a derivative: one [`Output`], or a tuple with one per prediction.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot receive a derivative of type `{F}`",
    note = "pass `&mut` a slice, array, Vec or ndarray array of the prediction's float type; \
            for several predictions, a tuple of them"
)]
pub trait Outputs<'a, F: Float> {
    #[doc(hidden)]
    type Buffers: AsMut<[Buffer<'a, F>]>;

    #[doc(hidden)]
    fn into_buffers(self) -> Self::Buffers;
}

macro_rules! tuples {
    ($($count:literal: $($member:ident $index:tt)*;)*) => {$(
        impl<'a, T: Float, $($member: Output<'a, T>),*> Outputs<'a, T> for ($($member,)*) {
            type Buffers = [Buffer<'a, T>; $count];

            #[inline]
            fn into_buffers(self) -> Self::Buffers {
                [$(self.$index.into_buffer()),*]
            }
        }

        impl<'a, T: Float, $($member),*> Outputs<'a, T> for &'a mut ($($member,)*)
        where
            $(&'a mut $member: Output<'a, T>),*
        {
            type Buffers = [Buffer<'a, T>; $count];

            #[inline]
            fn into_buffers(self) -> Self::Buffers {
                [$((&mut self.$index).into_buffer()),*]
            }
        }
    )*};
}

tuples! {
    1: A 0;
    2: A 0 B 1;
    3: A 0 B 1 C 2;
    4: A 0 B 1 C 2 D 3;
    5: A 0 B 1 C 2 D 3 E 4;
    6: A 0 B 1 C 2 D 3 E 4 F 5;
    7: A 0 B 1 C 2 D 3 E 4 F 5 G 6;
    8: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7;
}
