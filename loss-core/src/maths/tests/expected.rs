//! True results: mpmath's stored values, and libm in `f64`.

use crate::Element;
use std::f64::consts::{FRAC_PI_2, PI, SQRT_2};

/// How many random points an `f32` function gets in each of its ranges.
const DRAWS: usize = 400;

/// The true result is `nearest` plus `rest` ulp of `f64`.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub point: [f64; 2],
    pub nearest: f64,
    pub rest: f64,
}

impl Case {
    /// A case at the point rounded to `F`, by a function in `f64`.
    pub fn by<F: Element>(function: impl Fn(f64, f64) -> f64, point: [f64; 2]) -> Self {
        let point = point.map(|x| F::exact(F::nearest(x)));
        Self { point, nearest: function(point[0], point[1]), rest: 0.0 }
    }

    /// The error in ulp of `F` at the true result or at `floor`, whichever is larger. A wrong sign,
    /// also of a zero, is an infinite error.
    pub fn error<F: Element>(self, observed: f64, floor: f64) -> f64 {
        if observed.is_nan() || self.nearest.is_nan() {
            return if observed.is_nan() == self.nearest.is_nan() { 0.0 } else { f64::INFINITY };
        }
        if floor == 0.0 && observed.is_sign_negative() != self.nearest.is_sign_negative() {
            return f64::INFINITY;
        }
        if observed.is_infinite() && observed == F::exact(F::nearest(self.nearest)) {
            return 0.0;
        }
        let error = (observed - self.nearest) - self.rest * ulp::<f64>(self.nearest);
        let error = error.abs() / ulp::<F>(self.nearest.abs().max(floor));
        if error.is_nan() { f64::INFINITY } else { error }
    }
}

fn ulp<F: Element>(x: f64) -> f64 {
    let (least, bits) = if F::SINGLE { (-126, 23) } else { (-1022, 52) };
    libm::scalbn(1.0, libm::ilogb(x).max(least) - bits)
}

/// The cases that `scripts/references.py` wrote for a function.
pub fn stored<F: Element>(name: &str) -> Vec<Case> {
    let name = name.trim_end_matches("_beside_m1");
    let start = format!("{name} {} ", 8 * size_of::<F>());
    let lines = include_str!("references.txt").lines().filter_map(|line| line.strip_prefix(&start));
    lines
        .map(|line| {
            let numbers: Vec<f64> = line.split(' ').map(|word| word.parse().unwrap()).collect();
            Case { point: [numbers[0], numbers[1]], nearest: numbers[2], rest: numbers[3] }
        })
        .collect()
}

/// The function in `f64` where libm has it, and NaN outside the domain that ours has.
pub fn libm_function(name: &str) -> Option<fn(f64, f64) -> f64> {
    Some(match name {
        "exp" | "exp_nonpositive" | "exp_beside_m1" => |x, _| libm::exp(x),
        "exp_m1" => |x, _| libm::expm1(x),
        "ln" => |x, _| libm::log(x),
        "ln_1p" | "ln_1p_unit" => |x, _| libm::log1p(x),
        "sinh" => |x, _| libm::sinh(x),
        "cosh" => |x, _| libm::cosh(x),
        "tanh" => |x, _| libm::tanh(x),
        "atan" => |x, _| libm::atan(x),
        "sin" => |x, _| libm::sin(x),
        "cos" => |x, _| libm::cos(x),
        "erf" => |x, _| libm::erf(x),
        "erfc" => |x, _| libm::erfc(x),
        "normal_cdf" => |x, _| 0.5 * libm::erfc(-x / SQRT_2),
        "normal_pdf" => |x, _| libm::exp(-0.5 * x * x) / (2.0 * PI).sqrt(),
        "ln_gamma" => |x, _| if x < 0.0 { f64::NAN } else { libm::lgamma(x) },
        "powf" => libm::pow,
        "hypot" => libm::hypot,
        _ => return None,
    })
}

/// Zeros, infinities, NaN, the ends of the float's range and small numbers, of both signs.
pub fn edges<F: Element>() -> Vec<f64> {
    let ends = if F::SINGLE {
        [f32::from_bits(1), f32::MIN_POSITIVE, f32::MAX].map(f64::from)
    } else {
        [f64::from_bits(1), f64::MIN_POSITIVE, f64::MAX]
    };
    let sizes = [0.0, 0.5, 1.0, 2.0, 3.0, 1000.0, f64::INFINITY, f64::NAN];
    sizes.into_iter().chain(ends).flat_map(|x| [x, -x]).collect()
}

/// Seeded points all over the range of `F`, and denser where the functions change their method.
pub fn drawn<F: Element>(name: &str) -> Vec<[f64; 2]> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut signed = move || 2.0 * random.f64() - 1.0;
    let octaves = if F::SINGLE { 149.0 } else { 1074.0 };
    let mut points = Vec::new();
    for _ in 0..DRAWS {
        let anywhere = (octaves * signed()).exp2().copysign(signed());
        let small = (-24.0 * signed().abs()).exp2().copysign(signed());
        if matches!(name, "powf" | "hypot") {
            let base = signed().exp2();
            points.extend([
                [anywhere, 1.1 * signed()],
                [anywhere, anywhere * signed()],
                [base, 80.0 * signed()],
                [base * 4.0 * signed(), (6.0 * signed()).round() / 2.0],
                [1.0 + small, 0.7 * octaves * signed() / small],
            ]);
        } else {
            let quarters = (5000.0 * signed()).round() * FRAC_PI_2;
            let ranges = [1.0, 4.5, 16.0, 105.0].map(|end| end * signed());
            let near = [anywhere, small, 1.0 + small, 2.0 + small, 89.0 + signed(), quarters];
            points.extend(ranges.into_iter().chain(near).map(|x| [x, 0.0]));
        }
    }
    points
}
