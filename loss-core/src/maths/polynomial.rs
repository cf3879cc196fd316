//! Evaluating the tables of coefficients.

use crate::{Lanes, Real};

/// Numbers for `f32` and for `f64`.
pub struct Table<const S: usize, const D: usize> {
    pub single: [f64; S],
    pub double: [f64; D],
}

/// Runs a block for each `$k` in `$from..$n`. A loop would be left to the optimiser to unroll, which
/// it does late and only below a size.
macro_rules! unrolled {
    ($k:ident in $from:literal..$n:ident $body:block) => {
        const { assert!($n <= 12) };
        unrolled!($k, $from, $n, $body, 1 2 3 4 5 6 7 8 9 10 11);
    };
    ($k:ident, $from:literal, $n:ident, $body:block, $($index:literal)*) => {$(
        if const { matches!($index, $from..) && $index < $n } {
            let $k: usize = $index;
            $body
        }
    )*};
}

impl<const S: usize, const D: usize> Table<S, D> {
    /// One entry.
    #[cfg_attr(optimised, inline(always))]
    pub fn get<L: Lanes>(&self, index: usize) -> f64 {
        if L::SINGLE { self.single[index] } else { self.double[index] }
    }

    /// The polynomial at `x`.
    #[cfg_attr(optimised, inline(always))]
    pub fn at<L: Lanes>(&self, x: Real<L>) -> Real<L> {
        if L::SINGLE { polynomial(&self.single, x) } else { polynomial(&self.double, x) }
    }

    /// P(b), and the slope (P(b) - P(a)) / (b - a) without its cancellation.
    #[cfg_attr(optimised, inline(always))]
    pub fn secant<L: Lanes>(&self, a: Real<L>, b: Real<L>) -> (Real<L>, Real<L>) {
        if L::SINGLE { secant(&self.single, a, b) } else { secant(&self.double, a, b) }
    }
}

/// A numerator over a denominator, at `x`.
#[cfg_attr(optimised, inline(always))]
pub fn rational<L: Lanes, const A: usize, const B: usize, const C: usize, const D: usize>(
    (numerator, denominator): &(Table<A, B>, Table<C, D>),
    x: Real<L>,
) -> Real<L> {
    numerator.at(x) / denominator.at(x)
}

#[cfg_attr(optimised, inline(always))]
fn polynomial<L: Lanes, const N: usize>(c: &[f64; N], x: Real<L>) -> Real<L> {
    let mut leading = x.splat(c[N - 1]);
    if const { N < 5 } {
        unrolled!(k in 1..N { leading = leading.mul_add(x, c[N - 1 - k]) });
        return leading;
    }
    // The even and the odd terms apart halve the latency, for one more product.
    let (square, mut trailing) = (x * x, x.splat(c[N - 2]));
    unrolled!(k in 2..N { (leading, trailing) = (trailing, leading.mul_add(square, c[N - 1 - k])) });
    leading.mul_add(x, trailing)
}

#[cfg_attr(optimised, inline(always))]
fn secant<L: Lanes, const N: usize>(c: &[f64; N], a: Real<L>, b: Real<L>) -> (Real<L>, Real<L>) {
    let mut slope = b.splat(c[N - 1]);
    let mut value = slope.mul_add(b, c[N - 2]);
    unrolled!(k in 2..N { (slope, value) = (slope.mul_add(a, value), value.mul_add(b, c[N - 1 - k])) });
    (value, slope)
}
