//! Named cases: those that fixed-step checkers get wrong, then edges, bad input and long inputs.

use loss_verify::{
    Check, Gradcheck, Reason, Verdict, central_difference, gradcheck, gradcheck_f32,
};

fn huber(r: f64) -> f64 {
    if r.abs() <= 1.0 { 0.5 * r * r } else { r.abs() - 0.5 }
}

fn huber_slope(r: f64) -> f64 {
    r.clamp(-1.0, 1.0)
}

/// Checks the sum of `value` over the components.
fn summed(value: impl Fn(f64) -> f64, slope: impl Fn(f64) -> f64, at: &[f64]) -> Check {
    gradcheck(|x| x.iter().map(|&x| value(x)).sum(), |x| x.iter().map(|&x| slope(x)).collect(), at)
}

#[track_caller]
fn expect(verdict: Verdict, check: Check) -> Check {
    assert_eq!(check.verdict(), verdict, "{check}");
    assert_eq!(
        (check.passed(), check.failed()),
        (verdict == Verdict::Pass, verdict == Verdict::Fail)
    );
    check
}

#[track_caller]
fn passes(check: Check) -> Check {
    expect(Verdict::Pass, check)
}

#[track_caller]
fn fails(check: Check) -> Check {
    expect(Verdict::Fail, check)
}

#[track_caller]
fn is_inconclusive(check: Check) -> Check {
    expect(Verdict::Inconclusive, check)
}

const RESIDUALS: [f64; 8] = [-3.2, -1.0, -0.4, 0.0, 0.3, 0.999, 1.0, 2.5];

#[test]
fn confirms_huber_to_a_millionth_and_says_so() {
    let check = passes(summed(huber, huber_slope, &RESIDUALS));
    assert!(check.confirmed_to().unwrap() <= 1e-6, "{check}");
    assert!(check.to_string().starts_with("pass: the gradient is confirmed to "), "{check}");
}

#[test]
fn a_smooth_component_takes_few_calls() {
    assert!(passes(summed(f64::exp, f64::exp, &[0.7])).evaluations() <= 15);
}

#[test]
fn fails_a_gradient_that_is_slightly_off() {
    for factor in [1.0005, 0.9995, 1.00001] {
        fails(summed(huber, |r| factor * huber_slope(r), &RESIDUALS));
    }
}

#[test]
fn fails_a_flipped_sign_at_any_scale() {
    for scale in [1e-200, 1e-30, 1e-6, 1e30, 1e200] {
        fails(summed(|r| scale * huber(r), |r| -scale * huber_slope(r), &[0.3, 2.0]));
        passes(summed(|r| scale * huber(r), |r| scale * huber_slope(r), &[0.3, 2.0]));
    }
}

#[test]
fn works_at_any_size_of_input() {
    for x in [1e-300, 1e-40, 1e-9, 1e9, 1e40, 1e300] {
        passes(summed(f64::ln, f64::recip, &[x]));
        fails(summed(f64::ln, |x| 1.0005 / x, &[x]));
    }
    for x in [0.0, 5e-324, 1e-300, 1e-20] {
        passes(summed(f64::exp, f64::exp, &[x]));
        fails(summed(f64::exp, |_| 0.0, &[x]));
    }
    passes(summed(f64::exp, f64::exp, &[709.0]));
    passes(summed(f64::exp, f64::exp, &[-700.0]));
    passes(summed(|x| (x - 1e12).powi(2), |x| 2.0 * (x - 1e12), &[0.0]));
}

#[test]
fn objects_to_a_jump() {
    let broken = |r: f64| if r.abs() <= 1.0 { 0.5 * r * r } else { r.abs() };
    for at in [1.0, -1.0] {
        let check = fails(summed(broken, huber_slope, &[0.2, at]));
        assert!(
            matches!(check.reason(), Reason::Jump(size) if (size.abs() - 0.5).abs() < 1e-9),
            "{check}"
        );
        assert_eq!(check.worst().unwrap().0, 1);
        fails(summed(|r| f64::from(broken(f64::from(r as f32)) as f32), huber_slope, &[0.2, at]));
    }
    passes(summed(broken, huber_slope, &[1.0 + 1e-6, 1.0 - 1e-6]));
}

#[test]
fn sees_which_side_of_a_near_kink_it_is_on() {
    for at in [5e-7, -5e-7, 1e-13] {
        passes(summed(f64::abs, f64::signum, &[at]));
        passes(summed(|x| (x - 3.0).abs(), |x| (x - 3.0).signum(), &[3.0 + at]));
        fails(summed(f64::abs, |x| -x.signum(), &[at]));
        fails(summed(f64::abs, |_| 0.0, &[at]));
    }
    fails(summed(|x| (x - 3.0).abs(), |x| (3.0 - x).signum(), &[3.0 + 5e-7]));
}

#[test]
fn at_a_kink_accepts_what_lies_between_the_slopes() {
    for at in [0.0, 2.0] {
        let pinball = |x: f64| (0.25 * (x - at)).max(0.75 * (at - x));
        for slope in [-0.75, 0.0, 0.25] {
            assert!(matches!(
                passes(summed(pinball, |_| slope, &[at])).reason(),
                Reason::WithinKink(_)
            ));
        }
        for slope in [-0.751, 0.251] {
            assert!(matches!(
                fails(summed(pinball, |_| slope, &[at])).reason(),
                Reason::OutsideKink(_)
            ));
        }
    }
}

#[test]
fn judges_a_small_component_beside_a_huge_one() {
    passes(summed(|x| x * x, |x| 2.0 * x, &[0.3, 1e5]));
    let check = fails(summed(|x| x * x, |x| if x < 1.0 { 2.02 * x } else { 2.0 * x }, &[0.3, 1e5]));
    assert_eq!(check.worst().unwrap().0, 0);
}

#[test]
fn a_component_that_only_long_steps_show_passes_only_if_they_agree() {
    passes(summed(|x| x * x, |x| 2.0 * x, &[0.3, 1e8]));
    is_inconclusive(summed(|x| x * x, |x| if x < 1.0 { -2.0 * x } else { 2.0 * x }, &[0.3, 1e8]));
    is_inconclusive(summed(|x| 1e16 + x + 0.1 * x.sin(), |_| 1.0, &[0.3]));
}

#[test]
fn passes_second_derivatives_at_delta() {
    passes(summed(huber_slope, |r| f64::from(r.abs() <= 1.0), &[1.0, -1.0]));
    passes(summed(huber_slope, |r| f64::from(r.abs() < 1.0), &[1.0, -1.0]));
    fails(summed(huber_slope, |_| 2.0, &[1.0]));
}

#[test]
fn judges_f32_with_either_signature() {
    let value = |x: &[f32]| {
        x.iter().map(|r| if r.abs() <= 1.0 { 0.5 * r * r } else { r.abs() - 0.5 }).sum::<f32>()
    };
    let narrow = |x: &[f64]| x.iter().map(|&x| x as f32).collect::<Vec<_>>();
    for (factor, verdict) in [(1.0, Verdict::Pass), (1.0005, Verdict::Fail), (0.0, Verdict::Fail)] {
        let gradient =
            |x: &[f32]| x.iter().map(|r| factor * r.clamp(-1.0, 1.0)).collect::<Vec<_>>();
        expect(verdict, gradcheck_f32(value, gradient, &narrow(&RESIDUALS)));
        let hidden = |x: &[f64]| gradient(&narrow(x)).into_iter().map(f64::from).collect();
        expect(verdict, gradcheck(|x| value(&narrow(x)).into(), hidden, &RESIDUALS));
    }
    passes(gradcheck_f32(|p| (p[0] - 0.5).powi(2), |p| vec![2.0 * (p[0] - 0.5)], &[3.0]));
    passes(gradcheck(|p| (p[0] as f32 - 0.5).powi(2).into(), |p| vec![2.0 * (p[0] - 0.5)], &[3.0]));
}

#[test]
fn passes_a_zero_gradient_only_where_it_is_right() {
    passes(summed(|x| (x - 1.0).powi(2), |x| 2.0 * (x - 1.0), &[1.0]));
    passes(summed(f64::cos, |x| -x.sin(), &[0.0]));
    passes(summed(f64::sin, f64::cos, &[std::f64::consts::FRAC_PI_2]));
    passes(summed(|x| x.powi(3), |x| 3.0 * x * x, &[0.0]));
    passes(summed(|x| x.abs().powf(1.5), |_| 0.0, &[0.0]));
    passes(summed(|x| (x - 2.0).powi(8), |_| 0.0, &[2.0]));
    passes(summed(|x| 1.0 + x.max(0.0).powi(2), |_| 0.0, &[0.0]));
    passes(summed(|_| 5.3, |_| 0.0, &[0.4]));
    passes(summed(|x| x.max(0.0), |_| 0.0, &[-1e-9, -2.0]));
    passes(summed(f64::round, |_| 0.0, &[0.3]));
    is_inconclusive(summed(f64::round, |_| 1.0, &[0.3]));
    fails(summed(|x| 1e-9 * x.max(0.0), |_| 1e-9, &[-0.5]));
    fails(summed(|x| 1.0 + 1e-8 * x, |_| 0.0, &[0.5]));
}

#[test]
fn is_one_sided_at_the_edge_of_a_domain() {
    let edged = |x: f64| if x >= 0.0 { x.exp() } else { f64::NAN };
    assert_eq!(*passes(summed(edged, f64::exp, &[0.0])).reason(), Reason::AgreesInside);
    fails(summed(edged, |_| 1.0005, &[0.0]));
    passes(summed(|p| (1.0 - p).ln(), |p| 1.0 / (p - 1.0), &[1.0 - 1e-9]));
    let guarded = |x: f64| {
        assert!(x <= 1.0, "a probability");
        x * x
    };
    passes(summed(guarded, |x| 2.0 * x, &[1.0]));
    is_inconclusive(summed(f64::sqrt, |x| 0.5 / x.sqrt(), &[0.0]));
}

#[test]
fn follows_a_fast_wave() {
    passes(summed(|x| (1e6 * x).sin(), |x| 1e6 * (1e6 * x).cos(), &[0.7]));
    fails(summed(|x| (1e6 * x).sin(), |x| (1e6 * x).cos(), &[0.7]));
}

#[test]
fn a_gradient_may_round_like_any_other_code() {
    passes(summed(|x| (-x).exp().ln_1p(), |x| 1.0 / (1.0 + (-x).exp()) - 1.0, &[30.0]));
    passes(summed(|x| (x - 100.0).powi(2), |x| f64::from(2.0 * (x as f32 - 100.0)), &[100.7]));
}

#[test]
fn a_masked_logit_has_derivative_zero() {
    let sum = |x: &[f64]| x.iter().map(|x| x.exp()).sum::<f64>();
    passes(gradcheck(
        |x| sum(x).ln(),
        |x| x.iter().map(|each| each.exp() / sum(x)).collect(),
        &[1.0, f64::NEG_INFINITY, -60.0],
    ));
}

#[test]
fn is_inconclusive_where_no_slope_shows() {
    let mut random = fastrand::Rng::with_seed(1);
    for slope in [0.0, 1.0, 3.0] {
        is_inconclusive(gradcheck(|x| x[0].sin() + 10.0 * random.f64(), |_| vec![slope], &[0.5]));
        is_inconclusive(summed(|x| 1e30 + x.sin(), |_| slope + 0.5, &[0.5]));
    }
    let isolated =
        is_inconclusive(summed(|x| if x == 0.5 { 1.0 } else { f64::NAN }, |_| 1.0, &[0.5]));
    assert_eq!((isolated.reason(), isolated.confirmed_to()), (&Reason::NoNeighbours, None));
}

#[test]
fn names_bad_input() {
    assert_eq!(*is_inconclusive(gradcheck(|_| 0.0, |_| vec![], &[])).reason(), Reason::EmptyInput);
    let short = fails(gradcheck(|x| x[0] + x[1], |_| vec![1.0], &[1.0, 2.0]));
    assert_eq!(short.to_string(), "fail: the gradient has length 1, but the input has length 2");
    assert!(matches!(
        is_inconclusive(summed(f64::ln, f64::recip, &[-1.0])).reason(),
        Reason::ValueNotFinite(_)
    ));
    is_inconclusive(gradcheck(|_| 1.0, |_| vec![0.0], &[f64::NAN]));
    for slope in [f64::NAN, f64::INFINITY] {
        assert_eq!(*fails(summed(huber, |_| slope, &[0.5])).reason(), Reason::GradientNotFinite);
    }
    let panicked = fails(gradcheck(|x| x[0], |_| panic!("no gradient"), &[1.0]));
    assert_eq!(*panicked.reason(), Reason::Panic("no gradient".into()));
    for settings in [
        Gradcheck::new().tolerance(f64::NAN),
        Gradcheck::new().absolute_tolerance(-1.0),
        Gradcheck::new().fixed_step(0.0),
    ] {
        assert!(matches!(
            is_inconclusive(settings.run(|x| x[0], |_| vec![1.0], &[1.0])).reason(),
            Reason::BadSetting(_)
        ));
    }
}

#[test]
fn a_chosen_tolerance_decides() {
    let check = |tolerance| {
        Gradcheck::new().tolerance(tolerance).run(
            |x| x[0].sin(),
            |x| vec![1.001 * x[0].cos()],
            &[0.5],
        )
    };
    passes(check(2e-3));
    fails(check(5e-4));
    is_inconclusive(Gradcheck::new().tolerance(1e-17).run(
        |x| x[0].sin(),
        |x| vec![x[0].cos()],
        &[0.5],
    ));
}

#[test]
fn the_plain_difference_uses_the_given_step_and_tolerance() {
    // The central difference of x³ is 3x² + step².
    let cube = |step, tolerance| {
        central_difference(|x| x[0].powi(3), |x| vec![3.0 * x[0] * x[0]], &[0.5], step, tolerance)
    };
    assert_eq!(fails(cube(0.25, 0.06)).worst().unwrap().1.estimate, 0.75 + 0.0625);
    assert_eq!(passes(cube(0.25, 0.07)).evaluations(), 3);
    is_inconclusive(cube(1e-20, 1e-6));
    is_inconclusive(central_difference(|x| x[0].ln(), |x| vec![1.0 / x[0]], &[1e-9], 1e-6, 1e-6));
}

fn long_input(length: usize) -> Vec<f64> {
    let mut random = fastrand::Rng::with_seed(7);
    (0..length).map(|_| 6.0 * random.f64() - 3.0).collect()
}

/// Checks a sum whose gradient is multiplied by `factor` in one component.
fn spoiled(
    value: fn(f64) -> f64,
    slope: fn(f64) -> f64,
    at: &[f64],
    component: usize,
    factor: f64,
) -> Check {
    let gradient = |x: &[f64]| {
        x.iter()
            .enumerate()
            .map(|(i, &x)| if i == component { factor * slope(x) } else { slope(x) })
            .collect()
    };
    gradcheck(|x| x.iter().map(|&x| value(x)).sum(), gradient, at)
}

#[test]
fn finds_one_wrong_component_among_thousands_in_few_calls() {
    let mut at = long_input(5000);
    at[3210] = 0.8;
    for (value, slope) in [
        (huber as fn(_) -> _, huber_slope as fn(_) -> _),
        (f64::abs, f64::signum),
        (f64::sin, f64::cos),
    ] {
        let right = passes(spoiled(value, slope, &at, 3210, 1.0));
        let wrong = fails(spoiled(value, slope, &at, 3210, 1.0005));
        assert_eq!(wrong.worst().unwrap().0, 3210);
        assert!(
            right.evaluations().max(wrong.evaluations()) < 2500,
            "{} and {}",
            right.evaluations(),
            wrong.evaluations()
        );
    }
}

#[test]
fn a_long_input_may_hold_kinks_jumps_and_tiny_numbers() {
    let mut at = long_input(400);
    at[17] = 1e-12;
    assert_eq!(fails(spoiled(f64::exp, f64::exp, &at, 17, 1.01)).worst().unwrap().0, 17);
    assert_eq!(fails(spoiled(f64::exp, f64::exp, &at, 300, f64::NAN)).worst().unwrap().0, 300);
    at[17] = 5.0;
    assert_eq!(fails(summed(|x| x + f64::from(x > 5.0), |_| 1.0, &at)).worst().unwrap().0, 17);
    at.iter_mut().step_by(2).for_each(|x| *x = 0.0);
    let sign = |x: f64| if x == 0.0 { 0.0 } else { x.signum() };
    passes(spoiled(f64::abs, sign, &at, 201, 1.0));
    assert_eq!(fails(spoiled(f64::abs, sign, &at, 201, 1.01)).worst().unwrap().0, 201);
    let probabilities: Vec<f64> = long_input(400).iter().map(|x| (5.0 * x - 15.0).exp()).collect();
    passes(summed(f64::ln, f64::recip, &probabilities));
}

#[test]
fn a_long_f32_sum_passes_and_its_flipped_sign_fails() {
    let at: Vec<f32> = long_input(2000).iter().map(|&x| x as f32).collect();
    let check = |sign: f32| {
        gradcheck_f32(
            |x| x.iter().map(|x| x * x).sum(),
            |x| x.iter().map(|x| sign * 2.0 * x).collect(),
            &at,
        )
    };
    passes(check(1.0));
    fails(check(-1.0));
}

#[test]
fn every_component_checks_each_alone() {
    let at = long_input(200);
    let check =
        Gradcheck::new().every_component().run(|x| x.iter().sum(), |x| vec![1.0; x.len()], &at);
    assert!(passes(check).evaluations() > 2 * at.len());
}
