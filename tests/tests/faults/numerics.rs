//! Overflow, cancellation, zero times infinity, and derivatives at seams.

use std::f64::consts::LN_2;

use loss_catalog::{NegativeBinomial, TweedieIdentity};
use loss_core::{Loss, loss};
use loss_verify::tests::claim;

use crate::{Right, matches, objection};

loss! {
    RootTail(p, y) {
        let r = p - y;
        if r > 1 { 2 * sqrt(r) - 1.5 } else { r.powi(2) / 2 }
    }

    LogCosh(p, y) {
        claim accurate;
        ln(cosh(p - y))
    }

    #[no_tests]
    LogCoshByParts(p, y) {
        claim accurate;
        let r = p - y;
        abs(r) + ln_1p(exp(-2 * abs(r))) - ln(2)
    }

    Bce(p, y) {
        -y * ln(sigmoid(p)) - (1 - y) * ln(1 - sigmoid(p))
    }

    BceByParts(p, y) {
        max(p, 0) - p * y + ln_1p(exp(-abs(p)))
    }

    Focal(p, y) {
        param gamma = 0.0;
        require gamma >= 0;
        require y >= 0 && y <= 1;
        let q = y * sigmoid(p) + (1 - y) * (1 - sigmoid(p));
        -(1 - q).powf(gamma) * ln(q)
    }

    Censored(p, y) {
        param sigma = 0.5;
        require sigma > 0;
        require y > 0;
        let z = (ln(y) - p) / sigma;
        -ln(1 - normal_cdf(z))
    }

    PseudoHuber(p, y) {
        param delta = 2.0;
        require delta > 0;
        delta.powi(2) * (sqrt(1 + ((p - y) / delta).powi(2)) - 1)
    }

    #[no_tests]
    Counts(p, y) {
        param phi = 1e15;
        require phi > 0;
        require y >= 0;
        claim accurate;
        let m = exp(p);
        -(ln_gamma(y + phi) - ln_gamma(phi) - ln_gamma(y + 1) + phi * ln(phi / (phi + m))
            + y * ln(m / (phi + m)))
    }

    Kl(p, y) {
        require y >= 0;
        y * (ln(y) - p)
    }

    Tweedie(p, y) {
        param rho = 1.5;
        require p > 0;
        allow domain;
        -y * p.powf(1 - rho) / (1 - rho) + p.powf(2 - rho) / (2 - rho)
    }

    SoftLabels(p: [_], y: [_]) {
        -sum(y * log_softmax(p))
    }

    Distance(p: [_], y: [_]) {
        sqrt(sum((p - y).powi(2)))
    }

    Cosine(p: [_], y: [_]) {
        allow domain;
        1 - dot(p, y) / (norm(p) * norm(y))
    }

    Huber(p, y) {
        param delta = 2.0;
        require delta > 0;
        let r = y - p;
        if abs(r) <= delta { r.powi(2) / 2 } else { delta * (abs(r) - delta / 2) }
    }
}

/// A value may be wrong only if the loss's `claim accurate` is reported as broken.
fn assert_right_or_reported(loss: &dyn Loss, value: f64, right: f64) {
    let is_reported = objection(|| claim(loss, 0)).is_some_and(|report| report.contains("accura"));
    assert!(matches(value, right) || is_reported, "{value} is not {right}, and the claim stands");
}

#[test]
fn a_root_in_an_untaken_branch_has_no_effect() {
    let right = Right {
        value: &[2.0, 0.0, 2.5],
        gradient: &[-2.0, 0.0, 0.5],
        hessian: &[1.0, 1.0, -0.0625],
    };
    right.assert_each::<f32>(&RootTail, [&[-1.0, 1.0, 5.0], &[1.0, 1.0, 1.0]]);
}

#[test]
fn log_cosh_does_not_overflow() {
    let right = Right {
        value: &[119.30685281944005, 94.30685281944005, 19.306852819440056],
        gradient: &[1.0, -1.0, 1.0],
        hessian: &[2.3517130792981078e-104, 1.2192939803887427e-82, 1.6993417021166355e-17],
    };
    right.assert_each::<f32>(&LogCosh, [&[121.0, -94.0, 21.0], &[1.0, 1.0, 1.0]]);
}

#[test]
fn log_cosh_keeps_its_digits_near_zero() {
    let right = Right {
        value: &[4.336808689942018e-19, 1.8626451480744748e-9, 0.0],
        gradient: &[9.313225746154785e-10, 6.103515617420877e-5, 0.0],
        hessian: &[1.0, 0.9999999962747097, 1.0],
    };
    right.assert_each::<f64>(
        &LogCosh,
        [&[9.313225746154785e-10, 6.103515625e-5, 0.0], &[0.0, 0.0, 0.0]],
    );
}

#[test]
fn log_cosh_by_parts_is_smooth_at_zero_and_accurate_or_reported() {
    let right = Right { value: &[], gradient: &[0.0], hessian: &[1.0] };
    right.assert_each::<f64>(&LogCoshByParts, [&[0.0], &[0.0]]);
    let value = LogCoshByParts.value(9.313225746154785e-10, 0.0);
    assert_right_or_reported(&LogCoshByParts, value, 4.336808689942018e-19);
}

#[test]
fn cross_entropy_survives_a_saturated_sigmoid() {
    let right = Right {
        value: &[20.000000002061153, 2.061153620314381e-9, 3.975449735908647e-31],
        gradient: &[0.9999999979388464, -2.0611536181902037e-9, 3.975449735908647e-31],
        hessian: &[2.061153613941849e-9, 2.061153613941849e-9, 3.975449735908647e-31],
    };
    right.assert_each::<f32>(&Bce, [&[20.0, 20.0, -70.0], &[0.0, 1.0, 0.0]]);
}

#[test]
fn cross_entropy_keeps_the_tails_of_its_gradient() {
    let right = Right {
        value: &[4.248354255291589e-18, 4.248354255291589e-18],
        gradient: &[-4.248354255291589e-18, 4.248354255291589e-18],
        hessian: &[4.248354255291589e-18, 4.248354255291589e-18],
    };
    right.assert_each::<f64>(&Bce, [&[40.0, -40.0], &[1.0, 0.0]]);
}

#[test]
fn cross_entropy_without_a_clamp_keeps_its_gradient_where_it_is_wrong() {
    let right = Right {
        value: &[30.000000000000092, 25.000000000013888],
        gradient: &[-0.9999999999999064, 0.9999999999861121],
        hessian: &[9.357622968838423e-14, 1.388794386457827e-11],
    };
    right.assert_each::<f32>(&Bce, [&[-30.0, 25.0], &[1.0, 0.0]]);
}

#[test]
fn cross_entropy_by_parts_is_right_at_a_logit_of_zero() {
    let right = Right {
        value: &[LN_2, LN_2, LN_2],
        gradient: &[0.5, -0.5, 0.25],
        hessian: &[0.25, 0.25, 0.25],
    };
    right.assert_each::<f64>(&BceByParts, [&[0.0, 0.0, 0.0], &[0.0, 1.0, 0.25]]);
}

#[test]
fn focal_loss_with_gamma_zero_is_cross_entropy() {
    let right = Right {
        value: &[9.357622968839737e-14, 30.000000000000092],
        gradient: &[-9.357622968839299e-14, -0.9999999999999064],
        hessian: &[9.357622968838423e-14, 9.357622968838423e-14],
    };
    right.assert_each::<f32>(&Focal::default(), [&[30.0, -30.0], &[1.0, 1.0]]);
}

#[test]
fn a_censored_normal_is_accurate_far_out() {
    let right = Right {
        value: &[51.46981741082034, 1148.3565922755895, 1.2694985782057104e-24],
        gradient: &[-19.84765861883247, -95.68987549818776, -2.608162607529111e-23],
        hessian: &[3.960929691357566, 3.998255661791269, 5.308108538084262e-22],
    };
    right.assert_each::<f64>(&Censored::default(), [&[-1.0, -20.0, 9.0], &[50.0, 50.0, 50.0]]);
}

#[test]
fn pseudo_huber_neither_cancels_nor_overflows() {
    let right = Right {
        value: &[7.450580589984934e-9, 2.3611832414348226e21, 16380.000488281243],
        gradient: &[0.00012207031227262632, 2.0, 1.999999940395358],
        hessian: &[0.9999999944120646, 4.861730685829017e-63, 1.4551913927324342e-11],
    };
    right.assert_each::<f32>(
        &PseudoHuber::default(),
        [&[0.0001220703125, 1.1805916207174113e21, 8192.0], &[0.0, 0.0, 0.0]],
    );
}

#[test]
fn a_negative_binomial_with_a_huge_dispersion_is_accurate_or_reported() {
    let right = Right {
        value: &[1.914217459996068],
        gradient: &[0.38905609893064735],
        hessian: &[7.389056098930593],
    };
    right.assert_each::<f64>(&NegativeBinomial::new(1e15).unwrap(), [&[2.0], &[7.0]]);
    let as_typed = Counts::default();
    assert_right_or_reported(&as_typed, as_typed.value(2.0, 7.0), right.value[0]);
}

#[test]
fn a_target_of_zero_adds_nothing_to_kl() {
    let right = Right {
        value: &[0.0, -0.22157359027997264],
        gradient: &[0.0, -0.25],
        hessian: &[0.0, 0.0],
    };
    right.assert_each::<f32>(&Kl, [&[-1.5, -0.5], &[0.0, 0.25]]);
}

#[test]
fn the_catalogue_tweedie_has_the_limit_at_power_one() {
    let right = Right {
        value: &[0.6890697837836712, 4.0],
        gradient: &[-0.3333333333333333, 1.0],
        hessian: &[0.8888888888888888, 0.0],
    };
    right.assert_each::<f64>(&TweedieIdentity::new(1.0).unwrap(), [&[1.5, 4.0], &[2.0, 0.0]]);
}

#[test]
fn the_catalogue_tweedie_has_the_limit_at_power_two() {
    // (p - y)/p² and (2y - p)/p³
    let right =
        Right { value: &[], gradient: &[-2.0 / 9.0, 0.1875], hessian: &[20.0 / 27.0, -0.03125] };
    right.assert_each::<f64>(&TweedieIdentity::new(2.0).unwrap(), [&[1.5, 4.0], &[2.0, 1.0]]);
}

#[test]
fn tweedie_as_typed_fails_at_power_one() {
    let loss = Tweedie::new(1.0).unwrap();
    let batch = loss.batch(&[1.5, 4.0], &[2.0, 0.0]);
    assert_eq!(batch.value().unwrap_err().sample(), Some(0));
    assert_eq!(batch.gradient().unwrap_err().sample(), Some(0));
}

#[test]
fn a_masked_logit_adds_no_term() {
    let right = Right {
        value: &[0.3132616875182228],
        gradient: &[0.2689414213699951, 0.0, -0.2689414213699951],
        hessian: &[0.19661193324148185, 0.0, 0.19661193324148185],
    };
    right.assert_rows::<f32>(&SoftLabels, [&[1.0, f64::NEG_INFINITY, 2.0], &[0.0, 0.0, 1.0]]);
}

#[test]
fn a_norm_has_gradient_zero_at_zero() {
    let right = Right { value: &[0.0], gradient: &[0.0, 0.0], hessian: &[] };
    right.assert_rows::<f32>(&Distance, [&[1.0, -2.0], &[1.0, -2.0]]);
}

#[test]
fn the_cosine_with_a_zero_vector_is_an_error() {
    let (p, y) = (ndarray::array![[0.0f32, 0.0]], ndarray::array![[3.0, 4.0]]);
    assert_eq!(Cosine.batch(&p, &y).value().unwrap_err().sample(), Some(0));
    assert_eq!(Cosine.batch(&p, &y).gradient().unwrap_err().sample(), Some(0));
}

#[test]
fn huber_of_target_minus_prediction_has_the_right_signs() {
    let right = Right { value: &[1.125, 9.0], gradient: &[-1.5, 2.0], hessian: &[1.0, 0.0] };
    right.assert_each::<f64>(&Huber::default(), [&[1.0, 8.0], &[2.5, 2.5]]);
}

#[test]
fn a_row_is_divided_by_a_number_whose_reciprocal_is_out_of_range() {
    for unit in [f32::MIN_POSITIVE / 1024.0, f32::MAX / 6.0] {
        let (p, y) = (ndarray::array![[3.0 * unit, -4.0 * unit]], ndarray::array![[0.0, 0.0]]);
        let gradient = Distance.batch(&p, &y).gradient().unwrap();
        let error = (gradient - ndarray::array![[0.6, -0.8]]).abs().sum();
        assert!(error <= 2.0 * f32::EPSILON, "{error} at {unit:e}");
    }
}
