//! Random losses, written by `kernels.rs`.

loss_core::loss! {
    #[no_tests] Random0(p) { allow jump; allow domain; allow clamp; (if p == 0 { 0 } else { p * (ln(1 + exp(p)) + powf(abs(p), 2.5)) }) }
    #[no_tests] Random1(p) { allow jump; allow domain; allow clamp; max((2 * p - 1), 0) }
    #[no_tests] Random2(z: [_], v: [_]) { param a = 1.0; require a > 0; require v >= 0 && v <= 1; allow jump; allow domain; allow clamp; (-sum(v * log_softmax((z / a)))) }
    #[no_tests] Random3(p, y, s) { require s > 0; allow jump; allow domain; allow clamp; (y * ln(powi(ln(s / exp(p)), 2))) }
    #[no_tests] Random4((p, q)) { param a = 1.0; require a > 0; allow jump; allow domain; allow clamp; clamp((2 * (p - q) - 1), -a, a) }
    #[no_tests] Random5(z: [_], y, label: usize) { allow jump; allow domain; allow clamp; powf(abs((z[label] - y)), 2.5) }
    #[no_tests] Random6(p, y, t) { param a = 1.0; require a > 0; param b = 0.5; param tau = 0.25; require tau > 0 && tau < 1; require t >= 0 && t <= 1; allow jump; allow domain; allow clamp; (if !((2 * p - 1) < t) { max(tau * (y - p), (tau - 1) * (y - p)) } else if (p - y) != b { ((p - y) / a) } else { clamp((p - y), -1, 1) }) }
    #[no_tests] Random7(p, y) { param a = 1.0; require a > 0; allow jump; allow domain; allow clamp; (exp(sqrt((if (y - p) <= 0 { p } else if ((p - y) / a) <= 0.5 { (p - y) } else { (p - y) }) * (if (y - p) <= 0 { p } else if ((p - y) / a) <= 0.5 { (p - y) } else { (p - y) }) + min((2 * p - 1), (2 * p - 1)) * min((2 * p - 1), (2 * p - 1)))) - 1) }
    #[no_tests] Random8((z: [_], p), y, label: usize) { param a = 1.0; require a > 0; allow jump; allow domain; allow clamp; (if (p - y) >= 0 { dot(z, (z * z)) * (p - y) } else { softmax((z / a))[label] * (p - y) }) }
    #[no_tests] Random9((p, q), y, s, t) { require s > 0; require t >= 0 && t <= 1; allow jump; allow domain; allow clamp; clamp((if (p * y) <= t { (ln_gamma(2 + s) - ln_gamma(2)) } else { (y - q) }), -1, 1) }
    #[no_tests] Random10((p, q)) { allow jump; allow domain; allow clamp; ln_gamma(powf(exp(p), q)) }
    #[no_tests] Random11(p, y) { allow jump; allow domain; allow clamp; abs(((-(sqrt(1 + (p - y) * (p - y)) - 1)) - (sqrt(1 + (2 * p - 1) * (2 * p - 1)) - 1))) }
    #[no_tests] Random12([p, q], y, t) { require t >= 0 && t <= 1; allow jump; allow domain; allow clamp; (max(((p - q) - y), 0) - ((p - q) - y) * t + ln_1p(exp(-abs(((p - q) - y))))) }
    #[no_tests] Random13(z: [_], y) { param a = 1.0; require a > 0; allow jump; allow domain; allow clamp; min(powi(powf(a, 0.5), -2), abs((sum(z) - y))) }
    #[no_tests] Random14(p, y) { allow jump; allow domain; allow clamp; (abs((p - y)) + exp(p)) }
    #[no_tests] Random15(p, y) { param a = 1.0; require a > 0; allow jump; allow domain; allow clamp; clamp(((p - y) / a), -a, a) }
    #[no_tests] Random16(p, y, t) { param a = 1.0; require a > 0; param b = 0.5; require t >= 0 && t <= 1; allow jump; allow domain; allow clamp; (if abs((p * y)) <= a { sqrt((p - y) * (p - y) + ((p - y) / a) * ((p - y) / a)) } else if y > b { (y - p) } else { (b * (p + b) + (1 - t) * (p + b)) }) }
    #[no_tests] Random17(z: [_], w: [_]) { param a = 1.0; require a > 0; allow jump; allow domain; allow clamp; ((z / a)[0] + (sum((z - w)) / len(z))) }
    #[no_tests] Random18(z: [_], label: usize) { allow jump; allow domain; allow clamp; (logsumexp(abs(z)) - abs(z)[label]) }
    #[no_tests] Random19(p, y) { allow jump; allow domain; allow clamp; (abs(p) / exp(cos((p - y)))) }
    #[no_tests] Random20(z: [_], label: usize) { param b = 0.5; allow jump; allow domain; allow clamp; sinh((z[label] + b)) }
    #[no_tests] Random21(p, y, t, flag: bool) { param a = 1.0; require a > 0; param b = 0.5; require t >= 0 && t <= 1; allow jump; allow domain; allow clamp; (if (p * y) < (-1) { (if (p - y) > p { (t * (ln(t) - (2 * p - 1))) } else { (p - y) }) } else if flag { (p + b) } else { (exp(p) * (if ((p - y) / a) < t { 2 } else { exp(p) })) }) }
    #[no_tests] Random22(p, t) { require t >= 0 && t <= 1; allow jump; allow domain; allow clamp; (t * sigmoid(p) + (1 - t) * (1 - sigmoid(p))) }
    #[no_tests] Random23(z: [_], y, label: usize) { param a = 1.0; require a > 0; param b = 0.5; allow jump; allow domain; allow clamp; ln(softmax(log_softmax((if z > 0 { ((z - y) / a) } else { (z + b) })))[label]) }
    #[no_tests] Random24(p, y) { allow jump; allow domain; allow clamp; ln((1 / (1 + exp(-(p - y))))) }
    #[no_tests] Random25(z: [_], s) { param a = 1.0; require a > 0; param b = 0.5; require s > 0; allow jump; allow domain; allow clamp; max(ln(powf(powf(s, (sum(z) + b)), 0)), ln(cosh(logsumexp((z / a))))) }
    #[no_tests] Random26(z: [_], y, t, label: usize) { require t >= 0 && t <= 1; allow jump; allow domain; allow clamp; (max((z[label] - y), 0) - (z[label] - y) * t + ln_1p(exp(-abs((z[label] - y))))) }
    #[no_tests] Random27(p, y) { param a = 1.0; require a > 0; allow jump; allow domain; allow clamp; clamp(((p - y) / a), -a, a) }
    #[no_tests] Random28(p) { param b = 0.5; allow jump; allow domain; allow clamp; powf(abs((p + b)), 2.5) }
    #[no_tests] Random29((z: [_], p), y) { param a = 1.0; require a > 0; param tau = 0.25; require tau > 0 && tau < 1; allow jump; allow domain; allow clamp; (if (y - p) != tau { row_max(z) } else { (sum((z / a)) / len(z)) }) }
    #[no_tests] Random30(p) { param a = 1.0; require a > 0; allow jump; allow domain; allow clamp; (if abs(p) <= a { 0.5 * p * p } else { a * (abs(p) - 0.5 * a) }) }
    #[no_tests] Random31(p, y) { param b = 0.5; allow jump; allow domain; allow clamp; max((p * y), b) }
    #[no_tests] Random32(z: [_]) { param tau = 0.25; require tau > 0 && tau < 1; allow jump; allow domain; allow clamp; max(tau * ln(sum(exp(z))), (tau - 1) * ln(sum(exp(z)))) }
    #[no_tests] Random33(p, y, s) { param a = 1.0; require a > 0; require s > 0; allow jump; allow domain; allow clamp; (if (s / (s + s)) >= 0.5 { abs((y - p)) } else { ln(clamp((0.5 * (1 + erf(((p - y) / a)))), 0.25, 0.75)) }) }
    #[no_tests] Random34(p, y) { allow jump; allow domain; allow clamp; abs((p - y)) }
    #[no_tests] Random35(z: [_]) { param a = 1.0; require a > 0; param b = 0.5; allow jump; allow domain; allow clamp; (if abs((sum(z) + b)) <= a { 0.5 * (sum(z) + b) * (sum(z) + b) } else { a * (abs((sum(z) + b)) - 0.5 * a) }) }
    #[no_tests] Random36(p, y) { allow jump; allow domain; allow clamp; (if (p * y) > 1 { 2 * sqrt((p * y)) - 1.5 } else { (p * y) * (p * y) / 2 }) }
    #[no_tests] Random37(p, y) { allow jump; allow domain; allow clamp; min(p, (p - y)) }
    #[no_tests] Random38(p) { allow jump; allow domain; allow clamp; powi(max(0, 1 - p), 2) }
    #[no_tests] Random39(p, y) { allow jump; allow domain; allow clamp; ln(1 - exp(-exp((p - y)))) }
    #[no_tests] Random40(p, y, t) { require t >= 0 && t <= 1; allow jump; allow domain; allow clamp; sqrt((t * (ln(t) - ((2 * p - 1) * (p - y))))) }
    #[no_tests] Random41(q, y) { param a = 1.0; require a > 0; param b = 0.5; allow jump; allow domain; allow clamp; ((if (q * y) >= b { (detach(q) * (q - y)) } else { sin((q + b)) }) * clamp((q * y), -a, a)) }
    #[no_tests] Random42([p, q], y) { allow jump; allow domain; allow clamp; max(powi(((-1) * ((p - q) - y) + (-1) * (p - q)), 2), max((1 / (1 + exp(-(p - q)))), powi(exp(p), -2))) }
    #[no_tests] Random43(p, y) { allow jump; allow domain; allow clamp; ln_1p(powf(abs((p * y)), 2.5)) }
    #[no_tests] Random44(p, y) { allow jump; allow domain; allow clamp; (max((p - y), 0) - 0.5 * abs((p - y)) + abs((p - y))) }
    #[no_tests] Random45(z: [_], w: [_]) { allow jump; allow domain; allow clamp; logsumexp((z - w)) }
    #[no_tests] Random46(z: [_], w: [_]) { allow jump; allow domain; allow clamp; ((z - w) * (if (2 * z - 1) == 2 { logsumexp(z) } else { powi((2 * z - 1), 3) }))[0] }
    #[no_tests] Random47(z: [_], y) { param a = 1.0; require a > 0; allow jump; allow domain; allow clamp; sum((if z > a { powi(max(0, 1 - (z - y)), 2) } else { 2 })) }
    #[no_tests] Random48(p, y, t) { require t >= 0 && t <= 1; allow jump; allow domain; allow clamp; ((-t * ln(sigmoid((y - p))) - (1 - t) * ln(1 - sigmoid((y - p)))) / exp(clamp(powi(max(0, 1 - p), 2), -1, 1))) }
    #[no_tests] Random49((p, q)) { allow jump; allow domain; allow clamp; ln(normal_cdf((2 * (p - q) - 1))) }
}

pub fn all() -> Vec<Box<dyn loss_core::Loss>> {
    vec![
        Box::<Random0>::default(),
        Box::<Random1>::default(),
        Box::<Random2>::default(),
        Box::<Random3>::default(),
        Box::<Random4>::default(),
        Box::<Random5>::default(),
        Box::<Random6>::default(),
        Box::<Random7>::default(),
        Box::<Random8>::default(),
        Box::<Random9>::default(),
        Box::<Random10>::default(),
        Box::<Random11>::default(),
        Box::<Random12>::default(),
        Box::<Random13>::default(),
        Box::<Random14>::default(),
        Box::<Random15>::default(),
        Box::<Random16>::default(),
        Box::<Random17>::default(),
        Box::<Random18>::default(),
        Box::<Random19>::default(),
        Box::<Random20>::default(),
        Box::<Random21>::default(),
        Box::<Random22>::default(),
        Box::<Random23>::default(),
        Box::<Random24>::default(),
        Box::<Random25>::default(),
        Box::<Random26>::default(),
        Box::<Random27>::default(),
        Box::<Random28>::default(),
        Box::<Random29>::default(),
        Box::<Random30>::default(),
        Box::<Random31>::default(),
        Box::<Random32>::default(),
        Box::<Random33>::default(),
        Box::<Random34>::default(),
        Box::<Random35>::default(),
        Box::<Random36>::default(),
        Box::<Random37>::default(),
        Box::<Random38>::default(),
        Box::<Random39>::default(),
        Box::<Random40>::default(),
        Box::<Random41>::default(),
        Box::<Random42>::default(),
        Box::<Random43>::default(),
        Box::<Random44>::default(),
        Box::<Random45>::default(),
        Box::<Random46>::default(),
        Box::<Random47>::default(),
        Box::<Random48>::default(),
        Box::<Random49>::default(),
    ]
}
