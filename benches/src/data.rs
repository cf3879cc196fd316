//! Seeded inputs.

use loss_core::ndarray::ArrayView2;
use std::io::{self, Write};

/// `f32` or `f64`.
pub trait Float:
    loss_core::Float + num_traits::Float + num_traits::ToBytes + num_traits::NumAssign
{
    const NAME: &'static str;

    fn of(x: f64) -> Self;
    fn wide(self) -> f64;
}

macro_rules! floats {
    ($($float:ident)*) => {$(
        impl Float for $float {
            const NAME: &'static str = stringify!($float);

            #[inline(always)]
            fn of(x: f64) -> Self {
                x as _
            }

            #[inline(always)]
            fn wide(self) -> f64 {
                self.into()
            }
        }
    )*};
}
floats!(f32 f64);

/// How the numbers of a column are drawn.
#[derive(Clone, Copy, PartialEq)]
pub enum Draw {
    /// Bell-shaped around 0, with this standard deviation.
    Bell(f64),
    /// 0 or 1.
    Binary,
    /// -1 or 1.
    Sign,
    /// Geometric, with a mean of 2.5 and 28% zeros.
    Count,
    /// The exponential of a bell with a standard deviation of 1/2.
    Positive,
    /// Rows that are positive and add up to 1.
    Probabilities,
}

impl Draw {
    fn one(self, rng: &mut fastrand::Rng) -> f64 {
        match self {
            Self::Bell(deviation) => {
                (rng.f64() + rng.f64() + rng.f64() + rng.f64() - 2.0) * 3_f64.sqrt() * deviation
            }
            Self::Binary => f64::from(rng.bool()),
            Self::Sign => 2.0 * f64::from(rng.bool()) - 1.0,
            Self::Count => (-3.0 * (1.0 - rng.f64()).ln()).floor(),
            Self::Positive => Self::Bell(0.5).one(rng).exp(),
            Self::Probabilities => 0.01 + rng.f64().powi(3),
        }
    }
}

/// The arguments of a loss.
#[derive(Clone, Copy)]
pub struct Signature {
    /// The predictions, then the data.
    pub columns: &'static [Draw],
    pub predictions: usize,
    /// Whether an index into the row follows the columns.
    pub has_label: bool,
}

/// A weighted batch. Without rows, `row_len` is 1.
#[derive(Clone)]
pub struct Data<F> {
    pub columns: Vec<Vec<F>>,
    pub labels: Vec<i64>,
    pub weights: Vec<F>,
    pub predictions: usize,
    pub row_len: usize,
}

impl<F: Float> Data<F> {
    /// As many whole rows as fit in `elements`.
    pub fn draw(signature: Signature, elements: usize, row_len: usize) -> Self {
        let seed = std::env::var("LOSS_SEED").map(|seed| seed.parse().expect("LOSS_SEED is a u64"));
        let rng = &mut fastrand::Rng::with_seed(seed.unwrap_or(0));
        let samples = elements / row_len;
        let mut column = |&draw: &Draw| {
            let mut column: Vec<F> = (0..samples * row_len).map(|_| F::of(draw.one(rng))).collect();
            if draw == Draw::Probabilities {
                for row in column.chunks_mut(row_len) {
                    let total: f64 = row.iter().map(|x| x.wide()).sum();
                    row.iter_mut().for_each(|x| *x = F::of(x.wide() / total));
                }
            }
            column
        };
        let columns = signature.columns.iter().map(&mut column).collect();
        let labelled = if signature.has_label { samples } else { 0 };
        Self {
            columns,
            labels: (0..labelled).map(|_| rng.i64(0..row_len as i64)).collect(),
            weights: (0..samples).map(|_| F::of(0.5 + rng.f64())).collect(),
            predictions: signature.predictions,
            row_len,
        }
    }

    pub fn elements(&self) -> usize {
        self.columns[0].len()
    }

    #[inline]
    pub fn rows(&self, column: usize) -> ArrayView2<'_, F> {
        ArrayView2::from_shape((self.weights.len(), self.row_len), &self.columns[column])
            .expect("a column has a row for each weight")
    }

    /// A buffer for each prediction, with its pages already mapped.
    pub fn buffers(&self) -> Vec<Vec<F>> {
        vec![vec![F::of(f64::NAN); self.elements()]; self.predictions]
    }
}

/// Writes numbers as the machine stores them.
pub fn write_raw<T: num_traits::ToBytes>(to: impl Write, numbers: &[T]) -> io::Result<()> {
    let mut to = io::BufWriter::with_capacity(1 << 16, to);
    numbers.iter().try_for_each(|number| to.write_all(number.to_ne_bytes().as_ref()))?;
    to.flush()
}
