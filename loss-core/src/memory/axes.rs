//! Shapes and strides.

use crate::Error;
use std::fmt;
use std::ops::{Deref, DerefMut};

/// Arrays with up to this many axes are described without an allocation.
const INLINE: usize = 4;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Axis {
    pub len: usize,
    /// In elements.
    pub stride: isize,
}

impl Axis {
    pub const UNIT: Self = Self { len: 1, stride: 1 };
}

#[derive(Clone)]
pub(crate) enum Axes {
    Inline(u8, [Axis; INLINE]),
    Heap(Box<[Axis]>),
}

impl Axes {
    #[inline]
    pub fn line(len: usize) -> Self {
        Self::Inline(1, [Axis { len, stride: 1 }; INLINE])
    }

    #[inline]
    pub fn new(shape: &[usize], strides: &[isize]) -> Self {
        let mut axes = Self::units(shape.len());
        for ((axis, &len), &stride) in axes.iter_mut().zip(shape).zip(strides) {
            *axis = Axis { len, stride };
        }
        axes
    }

    /// Row-major order without gaps.
    #[inline]
    pub fn standard(shape: &[usize]) -> Self {
        Self::packed(shape.iter().copied())
    }

    pub fn standard_like(shape: Shape<'_>) -> Self {
        Self::packed(shape.0.iter().map(|axis| axis.len))
    }

    #[inline]
    fn packed(shape: impl DoubleEndedIterator<Item = usize> + ExactSizeIterator) -> Self {
        let mut axes = Self::units(shape.len());
        let mut stride = 1_isize;
        for (axis, len) in axes.iter_mut().rev().zip(shape.rev()) {
            *axis = Axis { len, stride };
            stride = stride.wrapping_mul(len as isize);
        }
        axes
    }

    #[inline]
    fn units(count: usize) -> Self {
        if count <= INLINE {
            Self::Inline(count as u8, [Axis::UNIT; INLINE])
        } else {
            Self::Heap(vec![Axis::UNIT; count].into())
        }
    }

    /// The row-major axes of a shape that must have exactly `len` elements.
    pub fn covering(len: usize, shape: &[usize]) -> Result<Self, Error> {
        if checked_size(shape)? != len {
            return Err(Error::shape(format!("{len} elements do not make the shape {shape:?}")));
        }
        Ok(Self::standard(shape))
    }

    /// Axes that must stay inside `len` elements when they start from `offset`.
    pub fn within(
        len: usize,
        offset: usize,
        shape: &[usize],
        strides: &[isize],
    ) -> Result<Self, Error> {
        if shape.len() != strides.len() {
            return Err(Error::shape(format!(
                "the shape {shape:?} and the strides {strides:?} differ in length"
            )));
        }
        if checked_size(shape)? == 0 {
            return Ok(Self::standard(shape));
        }
        let (mut lowest, mut highest) = (offset as i128, offset as i128);
        for (&len, &stride) in shape.iter().zip(strides) {
            let reach = (len as i128 - 1) * stride as i128;
            lowest += reach.min(0);
            highest += reach.max(0);
        }
        if lowest < 0 || highest >= len as i128 {
            return Err(Error::shape(format!(
                "the shape {shape:?} with strides {strides:?} from offset {offset} reaches outside \
                 {len} elements"
            )));
        }
        Ok(Self::new(shape, strides))
    }

    /// The leading axes in this order. Fewer axes than that, as those of a shared array, stay.
    pub fn permuted(&self, order: &[usize]) -> Self {
        let mut axes = self.clone();
        if self.len() >= order.len() {
            axes.iter_mut().zip(order).for_each(|(axis, &from)| *axis = self[from]);
        }
        axes
    }

    /// Whether an axis steps less far than the finer ones reach, so that two elements might meet.
    pub fn overlap(&self) -> bool {
        if Shape(self).size() == 0 {
            return false;
        }
        let mut sorted = self.clone();
        sorted.sort_unstable_by_key(|axis| axis.stride.unsigned_abs());
        let mut reach = 0;
        sorted.iter().filter(|axis| axis.len > 1).any(|axis| {
            let meets = axis.stride.unsigned_abs() <= reach;
            reach += (axis.len - 1) * axis.stride.unsigned_abs();
            meets
        })
    }
}

/// As in ndarray, the product of the axes that are not empty must fit an `isize`.
fn checked_size(shape: &[usize]) -> Result<usize, Error> {
    let product = shape.iter().try_fold(1_usize, |size, &len| size.checked_mul(len.max(1)));
    match product {
        Some(size) if isize::try_from(size).is_ok() => Ok(shape.iter().product()),
        _ => Err(Error::shape(format!("the shape {shape:?} has too many elements"))),
    }
}

impl Deref for Axes {
    type Target = [Axis];

    #[inline]
    fn deref(&self) -> &[Axis] {
        match self {
            Self::Inline(count, axes) => &axes[..usize::from(*count)],
            Self::Heap(axes) => axes,
        }
    }
}

impl DerefMut for Axes {
    #[inline]
    fn deref_mut(&mut self) -> &mut [Axis] {
        match self {
            Self::Inline(count, axes) => &mut axes[..usize::from(*count)],
            Self::Heap(axes) => axes,
        }
    }
}

/// The lengths of some axes, whatever their strides.
#[derive(Clone, Copy)]
pub(crate) struct Shape<'a>(pub &'a [Axis]);

impl Shape<'_> {
    #[inline]
    pub fn size(self) -> usize {
        self.0.iter().map(|axis| axis.len).product()
    }

    pub fn to_vec(self) -> Vec<usize> {
        self.0.iter().map(|axis| axis.len).collect()
    }

    /// Names the sample at a row-major position, with its index if there are several axes.
    pub fn name_of(self, sample: usize) -> String {
        if self.0.len() < 2 {
            return format!("sample {sample}");
        }
        let mut index = self.to_vec();
        let mut rest = sample;
        for len in index.iter_mut().rev() {
            (*len, rest) = (rest % *len, rest / *len);
        }
        format!("sample {sample} at {index:?}")
    }
}

impl PartialEq for Shape<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.0.len() == other.0.len() && self.0.iter().zip(other.0).all(|(a, b)| a.len == b.len)
    }
}

impl fmt::Display for Shape<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.to_vec())
    }
}
