//! Accuracy on one lane and on each instruction set, against mpmath and libm.

pub mod expected;
pub mod subject;

use crate::Element;
use expected::{Case, drawn, edges, libm_function, stored};
use subject::every_way;

const INFINITY: f64 = f64::INFINITY;

/// Each function with its greatest error in ulp.
pub const BOUNDS: &[(&str, f64)] = &[
    ("exp", 1.25),
    ("exp_nonpositive", 1.25),
    ("exp_m1", 4.0),
    ("exp_beside_m1", 1.25),
    ("ln", 2.0),
    ("ln_1p", 4.0),
    ("ln_1p_unit", 1.75),
    ("sinh", 4.0),
    ("cosh", 4.0),
    ("tanh", 4.0),
    ("atan", 4.0),
    ("sin", 4.0),
    ("cos", 4.0),
    ("powf", 4.0),
    ("hypot", 4.0),
    ("erf", 4.0),
    ("erfc", 4.0),
    ("normal_cdf", 4.0),
    ("normal_pdf", 4.0),
    ("mills_excess", 4.0),
    ("ln_gamma", 4.0),
    ("digamma", 4.0),
    ("trigamma", 4.0),
    ("ln_rising", 16.0),
    ("digamma_rise", 8.0),
    ("trigamma_rise", 8.0),
];

/// Every case of a function in `F`.
pub fn cases<F: Element>(name: &str) -> Vec<Case> {
    let mut cases = stored::<F>(name);
    if let Some(function) = libm_function(name) {
        // libm's own error would blur a bound in f64, so there it only judges the edges.
        let mut points = if F::SINGLE { drawn::<F>(name) } else { Vec::new() };
        let seconds = if matches!(name, "powf" | "hypot") { edges::<F>() } else { vec![0.0] };
        points.extend(edges::<F>().into_iter().flat_map(|x| seconds.iter().map(move |&y| [x, y])));
        cases.extend(points.into_iter().map(|point| Case::by::<F>(function, point)));
    }
    cases.retain(|&Case { point: [x, _], .. }| match name {
        "exp_nonpositive" => x <= 0.0 || x.is_nan(),
        "ln_1p_unit" => (0.0..=1.0).contains(&x) || x.is_nan(),
        // libm has only erfc, in whose tail the rounding of x/√2 costs x² ulp.
        "normal_cdf" => F::SINGLE || x != -2.0 && x != -3.0,
        _ => true,
    });
    cases
}

/// The greatest error among `results`, and a description of it.
pub fn worst<F: Element>(name: &str, cases: &[Case], results: &[f64]) -> (f64, String) {
    assert_eq!(cases.len(), results.len());
    let errors = cases.iter().zip(results).map(|(case, &result)| {
        let floor = if name == "ln_rising" { case.point[1].abs() } else { 0.0 };
        (case.error::<F>(result, floor), case, result)
    });
    let (error, case, result) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).expect("no cases");
    let (float, [x, y], nearest) = (std::any::type_name::<F>(), case.point, case.nearest);
    (
        error,
        format!("{error:.2} ulp: {name}({x:e}, {y:e}) in {float} is {result:e} for {nearest:e}"),
    )
}

/// The ways of running a function that break `bound`. With `--nocapture` it prints the worst.
fn faults<F: Element>(name: &str, cases: &[Case], bound: f64) -> Vec<String> {
    let points: Vec<_> = cases.iter().map(|case| case.point).collect();
    let mut faults = Vec::new();
    for (way, results) in every_way::<F>(name, &points) {
        let (error, description) = worst::<F>(name, cases, &results);
        println!("{description} on {way}");
        if error > bound {
            faults.push(format!("{description} on {way}"));
        }
    }
    faults
}

fn assert_none(faults: impl IntoIterator<Item = String>) {
    let faults: Vec<_> = faults.into_iter().collect();
    assert!(faults.is_empty(), "{faults:#?}");
}

/// Runs a generic test in both floats.
macro_rules! in_both_floats {
    ($($test:ident)*) => {$(
        mod $test {
            #[test]
            fn f32() {
                super::$test::<f32>();
            }

            #[test]
            fn f64() {
                super::$test::<f64>();
            }
        }
    )*};
}
pub(crate) use in_both_floats;

in_both_floats! {
    functions_are_within_their_bounds
    exp_m1_is_right_at_every_entry_of_its_table
    a_lane_ignores_its_neighbours
    every_function_passes_nan
    uniform_exponents_agree_with_pow
    powf_below_survives_a_lost_power
    pieces_pass_nan_and_zero_factors_cancel
    functions_beyond_libm_reach_their_limits
}

fn functions_are_within_their_bounds<F: Element>() {
    assert_none(
        BOUNDS.iter().flat_map(|&(name, bound)| faults::<F>(name, &cases::<F>(name), bound)),
    );
}

/// The bound has room for an ulp of libm's own.
fn exp_m1_is_right_at_every_entry_of_its_table<F: Element>() {
    let near_zero = (-400..400).map(|step| f64::from(step) / 487.0);
    let last = if F::SINGLE { 88.73 } else { 709.79 };
    let near_overflow = (0..100).map(|step| last - f64::from(step) / 101.0);
    let case = |x| Case::by::<F>(|x, _| libm::expm1(x), [x, 0.0]);
    assert_none(faults::<F>(
        "exp_m1",
        &Vec::from_iter(near_zero.chain(near_overflow).map(case)),
        3.0,
    ));
}

fn a_lane_ignores_its_neighbours<F: Element>() {
    for &(name, _) in BOUNDS {
        let cases = cases::<F>(name);
        let mixed: Vec<_> = cases.iter().step_by(cases.len() / 13).map(|case| case.point).collect();
        let edges = edges::<F>().into_iter().map(|x| [x, 1.0]);
        let together =
            every_way::<F>(name, &mixed.iter().copied().chain(edges).collect::<Vec<_>>());
        for (i, &point) in mixed.iter().enumerate() {
            for ((way, alone), (_, among)) in every_way::<F>(name, &[point]).iter().zip(&together) {
                let (alone, among) = (alone[0], among[i]);
                let same = alone.to_bits() == among.to_bits() || alone.is_nan() && among.is_nan();
                assert!(same, "{name}{point:?} on {way}: {alone:e} alone, {among:e} among others");
            }
        }
    }
}

/// The compiler relies on it, to leave inputs unchecked.
fn every_function_passes_nan<F: Element>() {
    let case = [Case { point: [f64::NAN, 1.5], nearest: f64::NAN, rest: 0.0 }];
    assert_none(BOUNDS.iter().flat_map(|&(name, bound)| faults::<F>(name, &case, bound)));
}

/// Bases whose `y`th powers cover the range of `F`, and the edges.
fn bases<F: Element>(y: f64) -> impl Iterator<Item = f64> {
    let mut random = fastrand::Rng::with_seed(2);
    let octaves = if F::SINGLE { 150.0 } else { 1075.0 } / y.abs().max(1.0);
    let drawn = (0..100).map(move |_| (octaves * (2.0 * random.f64() - 1.0)).exp2());
    drawn.flat_map(|x| [x, -x]).chain(edges::<F>())
}

fn uniform_exponents_agree_with_pow<F: Element>() {
    let check = |name, y: f64| {
        // The exponent of `powi` is not rounded to `F`.
        let case = |x| {
            let case = Case::by::<F>(|x, _| libm::pow(x, y), [x, y]);
            Case { point: [case.point[0], y], ..case }
        };
        assert_none(faults::<F>(name, &bases::<F>(y).map(case).collect::<Vec<_>>(), 4.0));
    };
    for n in (-7..=8).chain([31, -100, 1001, 20_000_001, -50_000_127, i32::MAX, i32::MIN]) {
        check("powi", f64::from(n));
    }
    let modest =
        [0.25, -1.375, 1.984_375, -1.984_375, 0.000_002, -0.7].map(|y| F::exact(F::nearest(y)));
    let halves = (-10..=14).map(|halves| f64::from(halves) / 2.0);
    for y in halves.chain(modest).chain([2.25, 2.0_f64.powi(63), INFINITY, -INFINITY, f64::NAN]) {
        check("uniform powf", y);
    }
}

fn powf_below_survives_a_lost_power<F: Element>() {
    for y in [-2.25, -1.0, -0.75, 0.0, 0.25, 1.0, 6.0] {
        let cases: Vec<_> = bases::<F>(y).map(|x| Case::by::<F>(libm::pow, [x, y])).collect();
        assert_none(faults::<F>("powf_below", &cases, 4.0));
    }
}

fn pieces_pass_nan_and_zero_factors_cancel<F: Element>() {
    let check = |name: &str, function: fn(f64, f64) -> f64| {
        for y in edges::<F>() {
            // Which of two zeros is the smaller is left open.
            let open = |x: &f64| *x == 0.0 && y == 0.0 && name.contains(" m");
            let xs = edges::<F>().into_iter().filter(|x| !open(x));
            let cases: Vec<_> = xs.map(|x| Case::by::<F>(function, [x, y])).collect();
            assert_none(faults::<F>(name, &cases, 0.5));
            assert_none(faults::<F>(name.trim_start_matches("uniform "), &cases, 0.5));
        }
    };
    check("uniform min", |x, y| if x.is_nan() || y.is_nan() { f64::NAN } else { x.min(y) });
    check("uniform max", |x, y| if x.is_nan() || y.is_nan() { f64::NAN } else { x.max(y) });
    check("uniform scaled_by", |x, y| if y == 0.0 { 0.0 } else { x * y });
    check("signum", |x, _| if x == 0.0 { 0.0 } else { x.signum() });
}

fn functions_beyond_libm_reach_their_limits<F: Element>() {
    const NAN: f64 = f64::NAN;
    let check = |name, limits: &[[f64; 3]]| {
        let cases =
            limits.iter().map(|&[x, y, nearest]| Case { point: [x, y], nearest, rest: 0.0 });
        assert_none(faults::<F>(name, &cases.collect::<Vec<_>>(), 4.0));
    };
    check("mills_excess", &[[INFINITY, 0.0, 0.0], [NAN, 0.0, NAN]]);
    for (name, at_zero, at_infinity) in
        [("digamma", -INFINITY, INFINITY), ("trigamma", INFINITY, 0.0)]
    {
        check(name, &[[0.0, 0.0, at_zero], [-0.0, 0.0, at_zero], [INFINITY, 0.0, at_infinity]]);
        check(name, &[[-0.5, 0.0, NAN], [-INFINITY, 0.0, NAN], [NAN, 0.0, NAN]]);
    }
    for name in ["ln_rising", "digamma_rise", "trigamma_rise"] {
        check(name, &[[0.3, 0.0, 0.0], [1e30, 0.0, 0.0], [INFINITY, 0.0, 0.0], [0.0, 0.0, 0.0]]);
        check(name, &[[NAN, 1.0, NAN], [1.0, NAN, NAN], [NAN, 0.0, NAN], [-1.0, 0.0, NAN]]);
        check(name, &[[-0.5, 1.0, NAN], [1.0, -1.5, NAN]]);
    }
    check("ln_rising", &[[2.0, INFINITY, INFINITY], [9.0, INFINITY, INFINITY]]);
    check("ln_rising", &[[INFINITY, 2.0, INFINITY], [0.0, 2.0, -INFINITY], [2.0, -2.0, INFINITY]]);
    check("digamma_rise", &[[2.0, INFINITY, INFINITY], [INFINITY, 2.0, 0.0], [0.0, 2.0, INFINITY]]);
    let basel = std::f64::consts::PI.powi(2) / 6.0;
    check("trigamma_rise", &[[1.0, INFINITY, -basel], [0.0, 2.0, -INFINITY]]);
}
