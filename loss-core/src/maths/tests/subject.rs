//! The functions under test by name, and every way that this CPU can run them.

use crate::{Element, Hardware, Lanes, Pair, Real, Vector};
use fearless_simd::{Level, Simd};

/// A function. `uniform` is `y` where the function takes it as one number for all lanes.
pub fn apply<L: Lanes>(name: &str, x: Real<L>, y: Real<L>, uniform: f64) -> Real<L> {
    macro_rules! by_name {
        ($($unary:ident)*; $($binary:ident)*) => {
            match name {
                $(stringify!($unary) => x.$unary(),)*
                $(stringify!($binary) => x.$binary(y),)*
                "powi" => x.powi(uniform as i32),
                "uniform powf" => x.powf(uniform),
                "uniform min" => x.min(uniform),
                "uniform max" => x.max(uniform),
                "uniform scaled_by" => x.scaled_by(uniform),
                "powf_below" => x.powf_below(y, x.powf(y + 1.0)),
                _ => panic!("no function is called {name}"),
            }
        };
    }
    by_name!(
        signum exp exp_nonpositive exp_m1 exp_beside_m1 ln ln_1p ln_1p_unit sinh cosh tanh atan sin
        cos erf erfc normal_cdf normal_pdf mills_excess ln_gamma digamma trigamma;
        min max copysign scaled_by powf hypot ln_rising digamma_rise trigamma_rise
    )
}

/// The results at `points` in lanes of `L`.
fn run<L: Hardware>(token: L::Token, name: &str, points: &[[f64; 2]]) -> Vec<f64> {
    let mut results = Vec::new();
    for chunk in points.chunks(L::LEN) {
        let column = |k: usize| L::from_fn(token, |i| Element::nearest(chunk[i % chunk.len()][k]));
        let result = apply(name, column(0), column(1), points[0][1]);
        results.extend((0..chunk.len()).map(|i| Element::exact(L::lane(result, i))));
    }
    results
}

fn on_vectors<F: Element, S: Simd>(
    token: S,
    name: &str,
    points: &[[f64; 2]],
) -> (String, Vec<f64>) {
    (format!("{token:?}"), run::<Pair<Vector<F, S>>>(token, name, points))
}

/// The results on one lane, and on each instruction set that the CPU has.
pub fn every_way<F: Element>(name: &str, points: &[[f64; 2]]) -> Vec<(String, Vec<f64>)> {
    let level = Level::new();
    let mut ways = vec![("one lane".to_owned(), run::<F>((), name, points))];
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    {
        ways.extend(level.as_sse2().map(|token| on_vectors::<F, _>(token, name, points)));
        ways.extend(level.as_sse4_2().map(|token| on_vectors::<F, _>(token, name, points)));
        ways.extend(level.as_avx2().map(|token| on_vectors::<F, _>(token, name, points)));
        ways.extend(level.as_avx512().map(|token| on_vectors::<F, _>(token, name, points)));
    }
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    ways.push(fearless_simd::dispatch!(level, token => on_vectors::<F, _>(token, name, points)));
    ways
}
