//! NumPy arrays as columns, without a copy.

use half::f16;
use loss_core::{Column, Input};
use numpy::{
    PyArrayDescrMethods, PyArrayDyn, PyArrayMethods, PyReadonlyArrayDyn, PyUntypedArray,
    PyUntypedArrayMethods,
};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

/// The numpy crate cannot view more.
const MOST_AXES: usize = 32;

/// One argument, borrowed for the length of a call.
pub struct Array<'py> {
    elements: Elements<'py>,
    pub is_shared: bool,
}

macro_rules! elements {
    ($($variant:ident($element:ty) = $kind:literal $size:literal,)*) => {
        enum Elements<'py> {
            $($variant(PyReadonlyArrayDyn<'py, $element>),)*
        }

        impl<'py> Elements<'py> {
            fn of_type(array: &Bound<'py, PyAny>, kind: u8, size: usize) -> Option<Self> {
                match (kind, size) {
                    $(($kind, $size) => {
                        let typed = array.cast::<PyArrayDyn<$element>>().ok()?;
                        typed.try_readonly().ok().map(Self::$variant)
                    })*
                    _ => None,
                }
            }

            fn column(&self) -> Column<'_> {
                match self {
                    $(Self::$variant(array) => array.as_array().into_column(),)*
                }
            }
        }
    };
}

// A NumPy bool may hold any byte, which a Rust bool must not. It arrives viewed as `u8`.
elements! {
    F64(f64) = b'f' 8,
    F32(f32) = b'f' 4,
    F16(f16) = b'f' 2,
    I64(i64) = b'i' 8,
    I32(i32) = b'i' 4,
    I16(i16) = b'i' 2,
    I8(i8) = b'i' 1,
    U64(u64) = b'u' 8,
    U32(u32) = b'u' 4,
    U16(u16) = b'u' 2,
    U8(u8) = b'u' 1,
}

impl<'py> Elements<'py> {
    /// `None` unless the object is a plain array that can be read where it lies.
    fn in_place(object: &Bound<'py, PyAny>) -> Option<Self> {
        let array = object.cast_exact::<PyUntypedArray>().ok()?;
        let dtype = array.dtype();
        let size = dtype.itemsize();
        let is_whole = |&stride: &isize| stride.unsigned_abs().is_multiple_of(size);
        let is_readable = array.is_aligned()
            && array.ndim() <= MOST_AXES
            && (array.is_contiguous() || array.strides().iter().all(is_whole));
        is_readable.then(|| Self::of_type(object, dtype.kind(), size))?
    }
}

impl<'py> Array<'py> {
    /// Borrows a plain array. Anything else goes through `convert`, the package's `_arrays.convert`.
    pub fn borrow(
        object: &Bound<'py, PyAny>,
        (loss, name): (&str, &str),
        convert: &Py<PyAny>,
    ) -> PyResult<Self> {
        if let Some(elements) = Elements::in_place(object) {
            return Ok(Self { elements, is_shared: false });
        }
        let (array, is_shared): (Bound<'py, PyUntypedArray>, bool) =
            convert.bind(object.py()).call1((object, loss, name))?.extract()?;
        if array.ndim() > MOST_AXES {
            let message = format!("{loss}: `{name}` has more than {MOST_AXES} axes");
            return Err(PyValueError::new_err(message));
        }
        let unreadable = || PyTypeError::new_err(format!("{loss}: `{name}` cannot be read"));
        Ok(Self { elements: Elements::in_place(&array).ok_or_else(unreadable)?, is_shared })
    }

    /// Whether a prediction of this type is computed in `f32`.
    pub fn is_single(&self) -> bool {
        matches!(self.elements, Elements::F32(_) | Elements::F16(_))
    }

    pub fn column(&self) -> Column<'_> {
        let column = self.elements.column();
        if self.is_shared { column.shared() } else { column }
    }
}
