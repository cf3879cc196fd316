//! Borrowed arrays of any element type and layout.
//!
//! They are held as a pointer with strides, because no slice can stand for a view with gaps, for
//! one that several threads fill, or for memory that has not been zeroed first.
#![allow(unsafe_code)]

mod axes;
mod convert;
mod copy;
mod place;
mod stream;
mod transpose;

pub(crate) use axes::{Axes, Axis, Shape};
pub(crate) use place::{Place, Transfer};
pub(crate) use stream::{
    MAX_LANES, Stream, UNCACHED_ALIGNMENT, flush_uncached, load, prefetch, store, store_uncached,
};

use crate::number::Primitive;
use crate::{Error, Float, Number};
use ndarray::{Array, ArrayRef, ArrayView, ArrayViewMut, Dimension};
use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::sync::Arc;

/// One argument of a batch: a borrowed array of any primitive type and layout.
///
/// Slices, arrays and ndarray views become columns through [`Input`](crate::Input). The
/// constructors here are for memory that another library has laid out.
#[derive(Clone)]
pub struct Column<'a> {
    source: Source,
    primitive: Primitive,
    axes: Axes,
    is_shared: bool,
    borrow: PhantomData<&'a [u8]>,
}

#[derive(Clone)]
enum Source {
    Borrowed(*const u8),
    Number(f64),
    Owned(Arc<[f64]>),
}

// SAFETY: a column is a shared borrow of plain numbers.
unsafe impl Send for Column<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for Column<'_> {}

impl<'a> Column<'a> {
    /// The elements of `data` in row-major order.
    ///
    /// # Errors
    /// If `shape` does not have as many elements as `data`.
    pub fn from_slice<T: Number>(data: &'a [T], shape: &[usize]) -> Result<Self, Error> {
        Ok(Self::borrowed(data.as_ptr(), Axes::covering(data.len(), shape)?))
    }

    /// The array whose element `[i, j, …]` is `data[offset + i * strides[0] + j * strides[1] + …]`.
    /// Strides count elements, and may be 0 or negative.
    ///
    /// # Errors
    /// If an element would lie outside `data`.
    pub fn strided<T: Number>(
        data: &'a [T],
        offset: usize,
        shape: &[usize],
        strides: &[isize],
    ) -> Result<Self, Error> {
        let axes = Axes::within(data.len(), offset, shape, strides)?;
        Ok(Self::borrowed(data.as_ptr().wrapping_add(offset), axes))
    }

    /// Gives this one number or row to every sample, as [`Shared`](crate::Shared) does.
    #[must_use]
    #[inline]
    pub fn shared(mut self) -> Self {
        self.is_shared = true;
        self
    }

    /// Whether every sample gets the same number or row.
    #[inline]
    pub fn is_shared(&self) -> bool {
        self.is_shared
    }

    /// The length of each axis.
    pub fn shape(&self) -> Vec<usize> {
        Shape(&self.axes).to_vec()
    }

    #[inline]
    pub(crate) fn of_slice<T: Number>(data: &'a [T]) -> Self {
        Self::borrowed(data.as_ptr(), Axes::line(data.len()))
    }

    #[inline]
    pub(crate) fn of_rows<T: Number, const K: usize>(data: &'a [[T; K]]) -> Self {
        Self::borrowed(data.as_flattened().as_ptr(), Axes::standard(&[data.len(), K]))
    }

    #[inline]
    pub(crate) fn of_array<T: Number, D: Dimension>(array: &'a ArrayRef<T, D>) -> Self {
        Self::borrowed(array.as_ptr(), Axes::new(array.shape(), array.strides()))
    }

    #[inline]
    pub(crate) fn of_view<T: Number, D: Dimension>(view: &ArrayView<'a, T, D>) -> Self {
        Self::borrowed(view.as_ptr(), Axes::new(view.shape(), view.strides()))
    }

    #[inline]
    pub(crate) fn of_number(number: f64) -> Self {
        Self::new(Source::Number(number), Primitive::F64, Axes::standard(&[]))
    }

    pub(crate) fn of_numbers(numbers: Arc<[f64]>) -> Self {
        let axes = Axes::line(numbers.len());
        Self::new(Source::Owned(numbers), Primitive::F64, axes)
    }

    /// Every element that `axes` reach from `origin` must be readable for `'a`.
    #[inline]
    fn borrowed<T: Number>(origin: *const T, axes: Axes) -> Self {
        Self::new(Source::Borrowed(origin.cast()), T::PRIMITIVE, axes)
    }

    #[inline]
    fn new(source: Source, primitive: Primitive, axes: Axes) -> Self {
        Self { source, primitive, axes, is_shared: false, borrow: PhantomData }
    }

    #[inline]
    pub(crate) fn axes(&self) -> &[Axis] {
        &self.axes
    }

    #[inline]
    pub(crate) fn primitive(&self) -> Primitive {
        self.primitive
    }

    /// The elements, if they are of type `F`, adjacent on one axis, and not shared.
    #[cfg_attr(optimised, inline(always))]
    pub(crate) fn as_flat<F: Float>(&self) -> Option<&'a [F]> {
        match (&self.source, &self.axes) {
            (Source::Borrowed(origin), Axes::Inline(1, [Axis { len, stride: 1 }, ..]))
                if self.primitive == F::PRIMITIVE && !self.is_shared =>
            {
                // SAFETY: the column borrows exactly these elements for `'a`.
                Some(unsafe { std::slice::from_raw_parts(origin.cast(), *len) })
            }
            _ => None,
        }
    }

    /// The same elements with the leading axes in this order.
    pub(crate) fn permuted(&self, order: &[usize]) -> Self {
        Self { axes: self.axes.permuted(order), ..self.clone() }
    }

    /// The same elements with the longest strides first.
    pub(crate) fn in_memory_order(&self) -> Self {
        let mut column = self.clone();
        column.axes.sort_unstable_by_key(|axis| std::cmp::Reverse(axis.stride.unsigned_abs()));
        column
    }

    /// The column as samples. With `has_row`, its last axis is not one of theirs.
    #[inline]
    pub(crate) fn place(&self, has_row: bool) -> Place<'_> {
        let origin = match &self.source {
            Source::Borrowed(origin) => *origin,
            Source::Number(number) => std::ptr::from_ref(number).cast(),
            Source::Owned(numbers) => numbers.as_ptr().cast(),
        };
        Place::new(origin.cast_mut(), self.primitive, &self.axes, has_row)
    }
}

impl fmt::Debug for Column<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Column")
            .field("primitive", &self.primitive)
            .field("shape", &self.shape())
            .field("is_shared", &self.is_shared)
            .finish()
    }
}

/// The caller's memory for one result, in any layout.
///
/// Slices, arrays and ndarray views become buffers through [`Output`](crate::Output). After a call
/// that fails, a buffer holds unspecified numbers.
pub struct Buffer<'a, F> {
    origin: *mut F,
    axes: Axes,
    /// A plain slice has no shape of its own. It takes any with as many elements.
    is_shapeless: bool,
    borrow: PhantomData<&'a mut [F]>,
}

// SAFETY: a buffer is an exclusive borrow of plain numbers.
unsafe impl<F: Float> Send for Buffer<'_, F> {}
// SAFETY: the driver writes only while it holds the buffer exclusively, each sample from one thread.
unsafe impl<F: Float> Sync for Buffer<'_, F> {}

impl<'a, F: Float> Buffer<'a, F> {
    /// The elements of `data` in row-major order.
    ///
    /// # Errors
    /// If `shape` does not have as many elements as `data`.
    pub fn from_slice(data: &'a mut [F], shape: &[usize]) -> Result<Self, Error> {
        let axes = Axes::covering(data.len(), shape)?;
        Ok(Self::borrowed(data.as_mut_ptr(), axes))
    }

    /// The array whose element `[i, j, …]` is `data[offset + i * strides[0] + j * strides[1] + …]`.
    ///
    /// # Errors
    /// If an element would lie outside `data`, or if the axes overlap.
    pub fn strided(
        data: &'a mut [F],
        offset: usize,
        shape: &[usize],
        strides: &[isize],
    ) -> Result<Self, Error> {
        let axes = Axes::within(data.len(), offset, shape, strides)?;
        if axes.overlap() {
            return Err(Error::shape(format!(
                "a buffer of shape {shape:?} with strides {strides:?} overlaps itself"
            )));
        }
        Ok(Self::borrowed(data.as_mut_ptr().wrapping_add(offset), axes))
    }

    #[inline]
    pub(crate) fn of_slice(data: &'a mut [F]) -> Self {
        let axes = Axes::line(data.len());
        Self { is_shapeless: true, ..Self::borrowed(data.as_mut_ptr(), axes) }
    }

    #[inline]
    pub(crate) fn of_rows<const K: usize>(data: &'a mut [[F; K]]) -> Self {
        let axes = Axes::standard(&[data.len(), K]);
        Self::borrowed(data.as_flattened_mut().as_mut_ptr(), axes)
    }

    #[inline]
    pub(crate) fn of_view<D: Dimension>(mut view: ArrayViewMut<'a, F, D>) -> Self {
        let axes = Axes::new(view.shape(), view.strides());
        Self::borrowed(view.as_mut_ptr(), axes)
    }

    /// The elements that `axes` reach from `origin` must be distinct, and ours alone for `'a`.
    #[inline]
    fn borrowed(origin: *mut F, axes: Axes) -> Self {
        Self { origin, axes, is_shapeless: false, borrow: PhantomData }
    }

    #[inline]
    pub(crate) fn axes(&self) -> &[Axis] {
        &self.axes
    }

    /// The first element, if there are `len` adjacent ones on one axis.
    #[cfg_attr(optimised, inline(always))]
    pub(crate) fn as_flat(&self, len: usize) -> Option<*mut F> {
        matches!(self.axes, Axes::Inline(1, [axis, ..]) if axis.len == len && axis.stride == 1)
            .then_some(self.origin)
    }

    /// A second view of the same elements, for the driver to write through in place of this one.
    pub(crate) fn permuted(&self, order: &[usize]) -> Buffer<'_, F> {
        Buffer::borrowed(self.origin, self.axes.permuted(order))
    }

    /// Whether the buffer has this shape, which a shapeless one takes if it can.
    #[inline]
    pub(crate) fn fit(&mut self, shape: Shape<'_>) -> bool {
        if Shape(&self.axes) == shape {
            return true;
        }
        let fits = self.is_shapeless && Shape(&self.axes).size() == shape.size();
        if fits {
            self.axes = Axes::standard_like(shape);
        }
        fits
    }

    #[inline]
    pub(crate) fn place(&self, has_row: bool) -> Place<'_> {
        Place::new(self.origin.cast(), F::PRIMITIVE, &self.axes, has_row)
    }
}

impl<F> fmt::Debug for Buffer<'_, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Buffer").field("shape", &Shape(&self.axes).to_vec()).finish()
    }
}

/// A result on its way to the caller. Zeroing it first would cost a cheap loss a third of its time.
pub(crate) struct Blank<F> {
    elements: Box<[MaybeUninit<F>]>,
    axes: Axes,
}

impl<F: Float> Blank<F> {
    pub(crate) fn new(shape: Shape<'_>) -> Result<Self, Error> {
        // A broadcast view can be far larger than memory.
        let mut elements = Vec::new();
        if elements.try_reserve_exact(shape.size()).is_err() {
            return Err(Error::shape(format!("a result of shape {shape} does not fit in memory")));
        }
        // SAFETY: the memory is reserved, and its type needs no initialisation.
        unsafe { elements.set_len(shape.size()) };
        Ok(Self { elements: elements.into_boxed_slice(), axes: Axes::standard_like(shape) })
    }

    pub(crate) fn buffer(&mut self) -> Buffer<'_, F> {
        Buffer::borrowed(self.elements.as_mut_ptr().cast(), self.axes.clone())
    }

    /// # Safety
    /// Every element has been written through [`Self::buffer`].
    pub(crate) unsafe fn into_array<D: Dimension>(self) -> Array<F, D> {
        let mut shape = D::zeros(self.axes.len());
        for (index, axis) in self.axes.iter().enumerate() {
            shape[index] = axis.len;
        }
        // SAFETY: the caller's promise.
        let elements = unsafe { self.elements.assume_init() }.into_vec();
        Array::from_shape_vec(shape, elements).expect("the elements were counted from this shape")
    }
}
