//! The built-in functions on jets. All go through `libm`, so every platform gives the same bits.

use super::Jet;
use crate::Function;
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

/// A function of one number.
pub(super) fn unary(function: Function, a: Jet) -> Jet {
    let x = a.value;
    match function {
        Function::Abs => a.max(-a),
        Function::Signum if x.is_nan() => a,
        Function::Signum => Jet::exact(if x == 0.0 { 0.0 } else { x.signum() }),
        Function::Sqrt => {
            let root = x.sqrt();
            a.chain([root, 0.5 / root, -0.25 / (root * x)])
        }
        Function::Exp => exp(a),
        Function::ExpM1 => {
            let power = libm::exp(x);
            a.chain_with_tail([libm::expm1(x), power, power])
        }
        Function::Ln => ln(a),
        Function::Ln1p => {
            let slope = 1.0 / (1.0 + x);
            a.chain([libm::log1p(x), slope, -slope * slope])
        }
        Function::Sinh | Function::Cosh => {
            let (sinh, cosh) = (libm::sinh(x), libm::cosh(x));
            a.chain(if function == Function::Sinh {
                [sinh, cosh, sinh]
            } else {
                [cosh, sinh, cosh]
            })
        }
        Function::Tanh => {
            let [rising, falling] = sigmoids(2.0 * x);
            let (tanh, slope) = (libm::tanh(x), 4.0 * rising * falling);
            a.chain_with_tail([tanh, slope, -2.0 * tanh * slope])
        }
        Function::Atan => {
            let slope = 1.0 / (1.0 + x * x);
            a.chain([libm::atan(x), slope, -2.0 * x * slope * slope])
        }
        Function::Sin | Function::Cos => {
            let (sin, cos) = libm::sincos(x);
            a.chain(if function == Function::Sin { [sin, cos, -sin] } else { [cos, -sin, -cos] })
        }
        Function::Sigmoid => {
            let [rising, falling] = sigmoids(x);
            let slope = rising * falling;
            a.chain_with_tail([rising, slope, slope * (falling - rising)])
        }
        Function::Softplus => {
            let [rising, falling] = sigmoids(x);
            let value = x.max(0.0) + libm::log1p(libm::exp(-x.abs()));
            a.chain_with_tail([value, rising, rising * falling])
        }
        Function::Erf => gaussian(a, libm::erf(x), 1.0),
        Function::Erfc => gaussian(a, libm::erfc(x), -1.0),
        Function::NormalCdf => {
            let z = a * Jet::exact(-FRAC_1_SQRT_2);
            gaussian(z, 0.5 * libm::erfc(z.value), -0.5)
        }
        Function::LnGamma if x < 0.0 => Jet::UNDEFINED,
        Function::LnGamma => {
            let [digamma, trigamma] = polygammas(x);
            a.chain([libm::lgamma(x), digamma, trigamma])
        }
        _ => unreachable!("`{}` is not a function of one number", function.name()),
    }
}

pub(super) fn exp(a: Jet) -> Jet {
    let power = libm::exp(a.value);
    Jet { vanishes: a.value == f64::NEG_INFINITY, ..a.chain_with_tail([power; 3]) }
}

fn ln(a: Jet) -> Jet {
    let slope = 1.0 / a.value;
    a.chain([libm::log(a.value), slope, -slope * slope])
}

/// σ(x) and σ(-x), each accurate in its tail.
fn sigmoids(x: f64) -> [f64; 2] {
    let small = libm::exp(-x.abs());
    let (high, low) = (1.0 / (1.0 + small), small / (1.0 + small));
    if x >= 0.0 { [high, low] } else { [low, high] }
}

/// A function whose derivative is `scale` times that of erf.
fn gaussian(a: Jet, value: f64, scale: f64) -> Jet {
    let slope = scale * FRAC_2_SQRT_PI * libm::exp(-a.value * a.value);
    let bend = if slope == 0.0 { 0.0 } else { -2.0 * a.value * slope };
    a.chain_with_tail([value, slope, bend])
}

/// ψ(x) and ψ′(x): the recurrence up to 16, then Stirling's series, whose next term is below 1e-16.
fn polygammas(mut x: f64) -> [f64; 2] {
    const BERNOULLI: [f64; 6] =
        [1.0 / 6.0, -1.0 / 30.0, 1.0 / 42.0, -1.0 / 30.0, 5.0 / 66.0, -691.0 / 2730.0];
    let (mut digamma, mut trigamma) = (0.0, 0.0);
    while x < 16.0 {
        digamma -= 1.0 / x;
        trigamma += 1.0 / (x * x);
        x += 1.0;
    }
    let step = 1.0 / (x * x);
    digamma += libm::log(x) - 0.5 / x;
    trigamma += 1.0 / x + 0.5 * step;
    let (mut power, mut order) = (step, 2.0);
    for number in BERNOULLI {
        digamma -= number * power / order;
        trigamma += number * power / x;
        power *= step;
        order += 2.0;
    }
    [digamma, trigamma]
}

pub(super) fn power(base: Jet, exponent: Jet) -> Jet {
    let (x, n) = (base.value, exponent.value);
    if x.is_nan() || n.is_nan() {
        return base + exponent;
    }
    let value = if n == 2.0 { x * x } else { libm::pow(x, n) };
    if x > 0.0 && (exponent.first != 0.0 || exponent.second != 0.0) {
        return Jet { value, ..exp(exponent * ln(base)) };
    }
    let lower = |factor: f64, drop: f64, above: f64| match above.is_normal() {
        _ if factor == 0.0 => 0.0,
        true => above / x,
        false => libm::pow(x, n - drop),
    };
    let once = lower(n, 1.0, value);
    let twice = lower(n * (n - 1.0), 2.0, once);
    let mut result = base.chain([value, n * once, n * (n - 1.0) * twice]);
    if exponent.error != 0.0 && value != 0.0 {
        let sensitivity = libm::log(x.abs()).abs() * exponent.error;
        result.error += value.abs() * sensitivity;
        result.first_error += result.first.abs() * sensitivity;
    }
    result
}

pub(super) fn sum(terms: impl Iterator<Item = Jet>) -> Jet {
    terms.reduce(|total, term| total + term).unwrap_or(Jet::UNDEFINED)
}

pub(super) fn largest(row: &[Jet]) -> Jet {
    row.iter().copied().reduce(Jet::max).unwrap_or(Jet::UNDEFINED)
}

pub(super) fn norm(row: &[Jet]) -> Jet {
    let size = row.iter().fold(0.0, |size: f64, a| size.max(a.value.abs()));
    if size == 0.0 || size.is_infinite() {
        let speed = row.iter().map(|a| a.first * a.first).sum::<f64>().sqrt();
        let total = sum(row.iter().map(|&a| unary(Function::Abs, a)));
        return Jet { first: speed, second: 0.0, ..total };
    }
    // Scaling by a power of two is exact, and keeps the squares in range.
    let scale = Jet::exact(libm::scalbn(1.0, libm::ilogb(size)));
    let squares = row.iter().map(|&a| a / scale).map(|a| a * a);
    unary(Function::Sqrt, sum(squares)) * scale
}

/// The largest value of a row, and ln Σ exp of the row less that.
pub(super) fn shifted_logsumexp(row: &[Jet]) -> [Jet; 2] {
    let top = largest(row).value;
    let shift = Jet::exact(if top.is_finite() { top } else { 0.0 });
    [shift, ln(sum(row.iter().map(|&a| exp(a - shift))))]
}
