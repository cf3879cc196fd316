//! The frame around hand-written loops: the widest instructions that the CPU has, sums that the
//! optimiser can vectorise, and an equal part for each thread. Nothing is checked.

use crate::data::{Data, Float};
use fearless_simd::{Level, dispatch};
use std::array::from_fn;

/// Below this many elements, a second thread costs more than it gives.
const WORTH_A_THREAD: usize = 1 << 15;
const LANES: usize = 16;
const BLOCK: usize = 512;

/// Some samples of a batch. Columns and gradients that the loss lacks are empty.
pub struct Part<'a, F> {
    pub columns: [&'a [F]; 3],
    pub labels: &'a [i64],
    pub weights: &'a [F],
    pub gradients: [&'a mut [F]; 2],
    pub row_len: usize,
}

impl<'a, F: Float> Part<'a, F> {
    fn whole(data: &'a Data<F>, gradients: &'a mut [Vec<F>]) -> Self {
        let mut gradients = gradients.iter_mut().map(Vec::as_mut_slice);
        Self {
            columns: from_fn(|i| data.columns.get(i).map_or(&[][..], Vec::as_slice)),
            labels: &data.labels,
            weights: &data.weights,
            gradients: from_fn(|_| gradients.next().unwrap_or_default()),
            row_len: data.row_len,
        }
    }

    fn halves(self) -> (Self, Self) {
        let (samples, row_len) = (self.weights.len() / 2, self.row_len);
        let at = samples * row_len;
        let [a, b, c] = self.columns.map(|column| column.split_at(at.min(column.len())));
        let [g, h] = self.gradients.map(|out| out.split_at_mut(at.min(out.len())));
        let l = self.labels.split_at(samples.min(self.labels.len()));
        let w = self.weights.split_at(samples);
        let part = |columns, labels, weights, gradients| Self {
            columns,
            labels,
            weights,
            gradients,
            row_len,
        };
        (part([a.0, b.0, c.0], l.0, w.0, [g.0, h.0]), part([a.1, b.1, c.1], l.1, w.1, [g.1, h.1]))
    }

    /// Adds up `work` over the threads. It must be inlined to get the instruction set.
    fn spread(self, threads: usize, work: impl Fn(Self) -> f64 + Copy + Send + Sync) -> f64 {
        if threads < 2 || self.columns[0].len() < WORTH_A_THREAD {
            return dispatch!(Level::new(), _simd => work(self));
        }
        let (first, second) = self.halves();
        let (first, second) =
            rayon::join(|| first.spread(threads / 2, work), || second.spread(threads / 2, work));
        first + second
    }
}

/// Σ `term(i)`, in interleaved partial sums.
#[inline(always)]
pub fn sum<F: Float, const N: usize>(columns: [&[F]; N], term: impl Fn([F; N]) -> F) -> F {
    fold(columns, F::zero(), term, |a, b| a + b)
}

#[inline(always)]
pub fn largest<F: Float>(row: &[F]) -> F {
    fold([row], F::neg_infinity(), |[x]| x, |a, b| if a > b { a } else { b })
}

#[inline(always)]
fn fold<F: Float, const N: usize>(
    columns: [&[F]; N],
    start: F,
    term: impl Fn([F; N]) -> F,
    join: impl Fn(F, F) -> F,
) -> F {
    let (len, mut total) = (columns[0].len(), start);
    let whole = len - len % LANES;
    if whole > 0 {
        let mut lanes = [start; LANES];
        for first in (0..whole).step_by(LANES) {
            let chunks: [&[F]; N] = from_fn(|c| &columns[c][first..first + LANES]);
            for (i, lane) in lanes.iter_mut().enumerate() {
                *lane = join(*lane, term(from_fn(|c| chunks[c][i])));
            }
        }
        total = lanes.into_iter().fold(total, &join);
    }
    (whole..len).fold(total, |total, i| join(total, term(from_fn(|c| columns[c][i]))))
}

/// The weighted mean, where `work` takes the reciprocal of the total weight and returns Σ w·ℓ.
#[inline(always)]
fn mean<F: Float>(
    data: &Data<F>,
    gradients: &mut [Vec<F>],
    work: impl Fn(Part<'_, F>, F) -> f64 + Sync,
) -> F {
    let threads = rayon::current_num_threads();
    let weight = Part::whole(data, gradients).spread(
        threads,
        #[inline(always)]
        |part: Part<'_, F>| {
            let mut total = 0.0;
            for weights in part.weights.chunks(16 * BLOCK) {
                total += sum([weights], |[w]| w).wide();
            }
            total
        },
    );
    let total = Part::whole(data, gradients).spread(
        threads,
        #[inline(always)]
        |part| work(part, F::of(1.0 / weight)),
    );
    F::of(total / weight)
}

/// A loss without rows. `sample` gives the value and the derivatives.
#[inline(always)]
pub fn over_samples<F: Float, const N: usize, const P: usize>(
    data: &Data<F>,
    gradients: &mut [Vec<F>],
    sample: impl Fn([F; N]) -> (F, [F; P]) + Sync,
) -> F {
    mean(
        data,
        gradients,
        #[inline(always)]
        |part, scale| {
            let (mut total, mut terms) = (0.0, [F::zero(); BLOCK]);
            let [g, h] = part.gradients;
            for (block, weights) in part.weights.chunks(BLOCK).enumerate() {
                let (first, len) = (block * BLOCK, weights.len());
                let columns: [&[F]; N] = from_fn(|c| &part.columns[c][first..][..len]);
                let (g, terms) = (&mut g[first..][..len], &mut terms[..len]);
                let h = if P > 1 { &mut h[first..][..len] } else { &mut [] };
                for i in 0..len {
                    let (value, derivatives) = sample(from_fn(|c| columns[c][i]));
                    terms[i] = weights[i] * value;
                    g[i] = weights[i] * scale * derivatives[0];
                    if P > 1 {
                        h[i] = weights[i] * scale * derivatives[P - 1];
                    }
                }
                total += sum([&*terms], |[term]| term).wide();
            }
            total
        },
    )
}

/// One sample of a loss on rows.
pub struct Row<'a, F> {
    pub pred: &'a [F],
    /// Empty if there is a label.
    pub target: &'a [F],
    pub label: usize,
    /// What the gradient is to be multiplied by.
    pub factor: F,
    pub gradient: &'a mut [F],
}

#[inline(always)]
pub fn over_rows<F: Float>(
    data: &Data<F>,
    gradients: &mut [Vec<F>],
    sample: impl Fn(Row<'_, F>) -> F + Sync,
) -> F {
    mean(
        data,
        gradients,
        #[inline(always)]
        |Part { columns, labels, weights, gradients: [gradient, _], row_len }, scale| {
            let mut total = 0.0;
            for (i, gradient) in gradient.chunks_exact_mut(row_len).enumerate() {
                let row = i * row_len..(i + 1) * row_len;
                let value = sample(Row {
                    pred: &columns[0][row.clone()],
                    target: columns[1].get(row).unwrap_or_default(),
                    label: labels.get(i).map_or(0, |&label| label as usize),
                    factor: weights[i] * scale,
                    gradient,
                });
                total += (weights[i] * value).wide();
            }
            total
        },
    )
}

/// The floor that memory sets: reads each input once, and writes each gradient.
pub fn stream<F: Float>(data: &Data<F>, gradients: &mut [Vec<F>]) -> F {
    F::of(Part::whole(data, gradients).spread(
        rayon::current_num_threads(),
        #[inline(always)]
        |Part { columns: [a, b, c], labels, weights, gradients: [g, h], row_len }: Part<'_, F>| {
            if row_len > 1 {
                let b = if b.is_empty() { a } else { b };
                for ((g, &a), &b) in g.iter_mut().zip(a).zip(b) {
                    *g = a + b;
                }
                return sum([weights], |[w]| w).wide() + labels.iter().sum::<i64>() as f64;
            }
            if h.is_empty() {
                for (((g, &a), &b), &w) in g.iter_mut().zip(a).zip(b).zip(weights) {
                    *g = w * (a + b);
                }
            } else {
                let inputs = a.iter().zip(b).zip(c.iter().zip(weights));
                for ((g, h), ((&a, &b), (&c, &w))) in g.iter_mut().zip(h).zip(inputs) {
                    (*g, *h) = (w * (a + c), w * (b + c));
                }
            }
            0.0
        },
    ))
}
