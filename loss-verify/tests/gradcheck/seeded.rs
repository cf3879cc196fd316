//! Seeded functions of many shapes, scales and arithmetics, with right and wrong gradients.
//!
//! `GRADCHECK_SEEDS=10000 cargo test -p loss-verify --test gradcheck seeded -- --nocapture` prints the rates.

use fastrand::Rng;
use loss_verify::{Check, gradcheck, gradcheck_f32};

const SHAPES: usize = 16;

/// `scale * Σ shape((x - centre) / width) + offset`
#[derive(Clone, Debug)]
struct Function {
    terms: Vec<Term>,
    scale: f64,
    offset: f64,
}

#[derive(Clone, Copy, Debug)]
struct Term {
    shape: usize,
    centre: f64,
    width: f64,
    at: f64,
}

macro_rules! evaluate {
    ($name:ident, $float:ty) => {
        fn $name(function: &Function, x: &[$float]) -> ($float, Vec<$float>) {
            let scale = function.scale as $float;
            let (mut sum, mut gradient) = (function.offset as $float, Vec::new());
            for (term, x) in function.terms.iter().zip(x) {
                let r = (x - term.centre as $float) / term.width as $float;
                let (value, slope) = match term.shape {
                    0 => (r * r, 2.0 * r),
                    1 => (r.abs(), r.signum()),
                    2 if r.abs() <= 1.0 => (0.5 * r * r, r),
                    2 => (r.abs() - 0.5, r.signum()),
                    3 => (r.max(0.0), if r > 0.0 { 1.0 } else { 0.0 }),
                    4 => (r.sin(), r.cos()),
                    5 => (r.exp(), r.exp()),
                    6 => (r.abs().ln(), 1.0 / r),
                    7 => (r.abs().sqrt(), 0.5 * r.signum() / r.abs().sqrt()),
                    8 => ((r * r).ln_1p(), 2.0 * r / (1.0 + r * r)),
                    9 => (r.tanh(), 1.0 / (r.cosh() * r.cosh())),
                    10 => (r * r * r * r * r, 5.0 * r * r * r * r),
                    // The rest lose digits to cancellation.
                    11 => ((1.0 + r.exp()).ln(), 1.0 / (1.0 + (-r).exp())),
                    12 => (1.0 - r.cos(), r.sin()),
                    13 => (r.exp() - 1.0 - r, r.exp_m1()),
                    14 => ((1.0 + r * r).sqrt() - 1.0, r / (1.0 + r * r).sqrt()),
                    _ => (r.cosh().ln(), r.tanh()),
                };
                sum += value;
                gradient.push(scale * slope / term.width as $float);
            }
            (scale * sum, gradient)
        }
    };
}

evaluate!(double, f64);
evaluate!(single, f32);

#[derive(Clone, Copy, Debug)]
enum Arithmetic {
    Double,
    Single,
    /// `f32` behind an `f64` signature, and then divided in `f64`, so that no result gives it away.
    Hidden,
}

fn power(random: &mut Rng, low: f64, high: f64) -> f64 {
    10_f64.powf(low + (high - low) * random.f64())
}

fn signed(random: &mut Rng, size: f64) -> f64 {
    if random.bool() { size } else { -size }
}

/// An ordinary function is scaled, but well conditioned. A hard one has an offset, or a point that
/// is close to a kink, a pole or a minimum, or far from 0.
fn draw(random: &mut Rng, is_hard: bool) -> Function {
    let width = power(random, -6.0, 6.0);
    let term = |random: &mut Rng| {
        let (distance, centre) = if is_hard {
            (power(random, -6.0, 1.2), power(random, -4.0, 3.0))
        } else {
            (power(random, -0.7, 0.3), random.f64())
        };
        let centre = if random.bool() { 0.0 } else { signed(random, centre * width) };
        Term {
            shape: random.usize(..SHAPES),
            centre,
            width,
            at: centre + signed(random, distance * width),
        }
    };
    let terms = (0..random.usize(1..4)).map(|_| term(random)).collect();
    let offset = if is_hard && random.bool() { power(random, -2.0, 4.0) } else { 0.0 };
    Function { terms, scale: power(random, -9.0, 9.0), offset }
}

/// Checks the gradient with its largest component multiplied by `factor`.
fn run(function: &Function, arithmetic: Arithmetic, factor: f64) -> Check {
    let at: Vec<f64> = function.terms.iter().map(|term| term.at).collect();
    let spoil = |mut gradient: Vec<f64>| {
        *gradient.iter_mut().max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap() *= factor;
        gradient
    };
    let narrow = |x: &[f64]| x.iter().map(|&x| x as f32).collect::<Vec<_>>();
    let widen = |x: Vec<f32>, divisor: f64| {
        x.into_iter().map(|x| f64::from(x) / divisor).collect::<Vec<_>>()
    };
    match arithmetic {
        Arithmetic::Double => {
            gradcheck(|x| double(function, x).0, |x| spoil(double(function, x).1), &at)
        }
        Arithmetic::Single => gradcheck_f32(
            |x| single(function, x).0,
            |x| narrow(&spoil(widen(single(function, x).1, 1.0))),
            &narrow(&at),
        ),
        Arithmetic::Hidden => gradcheck(
            |x| f64::from(single(function, &narrow(x)).0) / 3.0,
            |x| spoil(widen(single(function, &narrow(x)).1, 3.0)),
            &at,
        ),
    }
}

/// The shares of passes, of inconclusive checks and of failures.
fn rates(arithmetic: Arithmetic, is_hard: bool, factor: f64) -> [f64; 3] {
    let seeds = std::env::var("GRADCHECK_SEEDS")
        .map_or(400, |seeds| seeds.parse().expect("a number of seeds"));
    let mut counts = [0; 3];
    for seed in 0..seeds {
        let function = draw(&mut Rng::with_seed(seed), is_hard);
        let at: Vec<f64> = function.terms.iter().map(|term| term.at).collect();
        if factor != 1.0 && double(&function, &at).1.iter().all(|&slope| slope == 0.0) {
            continue;
        }
        let check = run(&function, arithmetic, factor);
        counts[check.verdict() as usize] += 1;
        if factor == 1.0 && check.failed() {
            println!("false alarm in {arithmetic:?}, seed {seed}: {check}\n{function:?}");
        }
    }
    println!(
        "{arithmetic:?}, hard: {is_hard}, factor {factor}: {counts:?} pass, are inconclusive, fail"
    );
    counts.map(|count| f64::from(count) / f64::from(counts.iter().sum::<i32>()))
}

const ALL: [Arithmetic; 3] = [Arithmetic::Double, Arithmetic::Single, Arithmetic::Hidden];

#[test]
fn right_gradients_of_ordinary_functions_pass() {
    for arithmetic in ALL {
        let [passed, _, failed] = rates(arithmetic, false, 1.0);
        assert!(passed >= 0.995 && failed == 0.0, "{arithmetic:?}");
    }
}

#[test]
fn right_gradients_of_ill_conditioned_functions_do_not_fail() {
    let [passed, _, failed] = rates(Arithmetic::Double, true, 1.0);
    assert!(passed >= 0.98 && failed == 0.0);
    // In `f32`, a cusp can lie wholly under the function's last digit.
    for arithmetic in [Arithmetic::Single, Arithmetic::Hidden] {
        let [passed, _, failed] = rates(arithmetic, true, 1.0);
        assert!(passed >= 0.75 && failed < 0.002, "{arithmetic:?}");
    }
}

#[test]
fn flipped_and_missing_components_of_ordinary_functions_never_pass() {
    for (arithmetic, factor) in
        ALL.into_iter().flat_map(|arithmetic| [(arithmetic, -1.0), (arithmetic, 0.0)])
    {
        let [passed, _, failed] = rates(arithmetic, false, factor);
        assert!(passed == 0.0 && failed >= 0.995, "{arithmetic:?}, {factor}");
    }
}

#[test]
fn a_component_that_is_a_twentieth_of_a_percent_off_fails() {
    let [passed, _, failed] = rates(Arithmetic::Double, false, 1.0005);
    assert!(passed == 0.0 && failed >= 0.995);
    assert!(rates(Arithmetic::Double, true, 1.0005)[2] >= 0.98);
    for arithmetic in [Arithmetic::Single, Arithmetic::Hidden] {
        assert!(rates(arithmetic, false, 1.0005)[2] >= 0.96, "{arithmetic:?}");
    }
}
