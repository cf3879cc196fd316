//! A signature as tables, which the optimiser folds into each kernel.

use crate::formula::Formula;
use crate::{Declaration, Float, Hardware, Kind, Mask, Real};

pub(super) const MAX_PREDICTIONS: usize = 8;
pub(super) const MAX_ARGUMENTS: usize = 32;
const MAX_SCALARS: usize = 64;

pub(super) struct Signature {
    pub scalars: List<Scalar, MAX_SCALARS>,
    /// The argument that each row is.
    pub rows: List<usize, MAX_ARGUMENTS>,
    pub has_index: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Scalar {
    pub argument: usize,
    /// The position in a fixed row, and otherwise 0.
    pub element: usize,
    pub kind: Kind,
}

pub(super) struct List<T, const N: usize> {
    pub items: [T; N],
    pub len: usize,
}

impl<T: Copy, const N: usize> List<T, N> {
    const fn push(&mut self, item: T) {
        self.items[self.len] = item;
        self.len += 1;
    }
}

#[inline(always)]
pub(super) const fn of<T: Formula>() -> &'static Signature {
    const { &Signature::new(T::DECLARATION) }
}

impl Signature {
    const fn new(declaration: &Declaration) -> Self {
        let (predictions, data) = (declaration.predictions, declaration.data);
        assert!(!predictions.is_empty() && predictions.len() <= MAX_PREDICTIONS);
        assert!(predictions.len() + data.len() <= MAX_ARGUMENTS);
        let unused = Scalar { argument: 0, element: 0, kind: Kind::Real };
        let mut signature = Self {
            scalars: List { items: [unused; MAX_SCALARS], len: 0 },
            rows: List { items: [0; MAX_ARGUMENTS], len: 0 },
            has_index: false,
        };
        let mut argument = 0;
        while argument < predictions.len() + data.len() {
            let (_, kind) = match argument.checked_sub(predictions.len()) {
                None => predictions[argument],
                Some(datum) => data[datum],
            };
            if matches!(kind, Kind::Row) {
                signature.rows.push(argument);
            }
            let mut element = 0;
            while element < kind.width(0) {
                signature.scalars.push(Scalar { argument, element, kind });
                element += 1;
            }
            signature.has_index |= matches!(kind, Kind::Index);
            argument += 1;
        }
        signature
    }
}

/// Where `x` is a value of its kind. Without rows, `row_len` is infinite.
#[cfg_attr(optimised, inline(always))]
pub(crate) fn is_valid<F: Float, V: Hardware<Element = F>>(
    kind: Kind,
    x: Real<V>,
    row_len: Real<V>,
) -> Mask<V> {
    match kind {
        Kind::Bool => x.eq(0.0) | x.eq(1.0),
        Kind::Index => {
            let is_whole = ((x + F::INTEGRAL) - F::INTEGRAL).eq(x) | x.ge(F::INTEGRAL);
            x.ge(0.0) & x.lt(row_len) & is_whole
        }
        Kind::Real | Kind::Row | Kind::Fixed(_) => x.eq(x),
    }
}
