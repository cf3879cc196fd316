//! Each stability rewrite, in several spellings, under the rule of `claim accurate`.

use fastrand::Rng;
use loss_codegen::{Compiled, Graph};
use loss_formula::{Formula, InputKind};
use loss_tests::Interpreter;
use loss_verify::reference::{Precision, Reference, Rule};

use crate::trial::{Probe, Tally};

/// Where `f32` and `f64` lose a term beside 1, saturate, and overflow.
const SIZES: [f64; 12] = [1e-25, 1e-9, 1e-4, 0.3, 1.7, 6.0, 20.0, 41.0, 95.0, 760.0, 1e6, 1e25];

/// The declaration of a body, whose names say what they hold.
fn declare(body: &str) -> Formula {
    let is_used = |name: &str| {
        body.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name)
    };
    let used = |items: &[(&str, &str)]| -> String {
        items.iter().filter(|(name, _)| is_used(name)).map(|(_, text)| *text).collect()
    };
    let signature = used(&[
        ("p", "p"),
        ("m", "m"),
        ("z", "z: [_]"),
        ("s", ", s"),
        ("t", ", t"),
        ("v", ", v: [_]"),
        ("flag", ", flag: bool"),
        ("label", ", label: usize"),
    ]);
    let statements = used(&[
        ("a", "param a = 2.0; require a > 0;"),
        ("g", "param g = 2.0; require g >= 0;"),
        ("m", "require m > 0;"),
        ("s", "require s > 0;"),
        ("t", "require t >= 0 && t <= 1;"),
        ("v", "require v >= 0 && v <= 1;"),
    ]);
    let text = format!("Textbook({signature}) {{ {statements} {body} }}");
    text.parse().unwrap_or_else(|error| panic!("{text}: {error}"))
}

/// A probe whose prediction is `x`, or holds it in a row.
fn probe(formula: &Formula, x: f64, random: &mut Rng) -> Probe {
    let mut pick = |options: &[f64]| options[random.usize(..options.len())];
    let parameters = formula.parameters.iter().map(|parameter| match &*parameter.name {
        "g" => pick(&[0.0, 0.5, 1.0, 2.0]),
        _ => pick(&[0.5, 2.0, 3.0]),
    });
    let parameters = parameters.collect();
    let point = formula.inputs.iter().map(|input| match (&*input.name, input.kind) {
        ("p", _) => vec![x],
        ("m", _) => vec![x.abs()],
        ("z", _) => vec![x, pick(&[0.0, -1.25, f64::NEG_INFINITY]), pick(&[0.5, -x])],
        ("s", _) => vec![pick(&[0.75, 3.0, x.abs()])],
        ("t", _) => vec![pick(&[0.0, 1.0, 0.0, 1.0, 0.25])],
        ("v", _) => vec![pick(&[1.0, 0.25]), 0.0, 0.0],
        (_, InputKind::Index) => vec![pick(&[0.0, 2.0])],
        _ => vec![pick(&[0.0, 1.0])],
    });
    Probe { parameters, point: point.collect() }
}

fn try_body(body: &str) -> Result<(), String> {
    let formula = declare(body);
    let graph = Graph::new(&formula);
    let compiled = Compiled::new(&graph).map_err(|error| error.to_string())?;
    let (interpreter, reference) =
        (Interpreter::new(&formula, &compiled), Reference::new(&formula));
    let (mut random, mut tally) = (Rng::with_seed(0), Tally::default());
    for x in SIZES.into_iter().flat_map(|size| [size, -size]) {
        for precision in [Precision::Single, Precision::Double] {
            let probe = probe(&formula, x, &mut random);
            let Probe { parameters, point } = &probe;
            let results = match precision {
                Precision::Single => interpreter.run::<f32>(parameters, point),
                Precision::Double => interpreter.run::<f64>(parameters, point),
            };
            let judged =
                tally.judge(&reference.at(parameters, point, precision), &results, Rule::Accurate);
            judged.map_err(|fault| fault.report(&formula, &probe, precision))?;
        }
    }
    let is_checked = tally.passed >= 2 * (tally.skipped + tally.inconclusive);
    if is_checked { Ok(()) } else { Err(format!("too few figures were checked: {tally}")) }
}

fn assert_accurate(bodies: &[&str]) {
    let fault = |body: &&str| try_body(body).err().map(|fault| format!("{body}\n    {fault}"));
    let faults: Vec<String> = bodies.iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn sums_keep_their_digits_when_the_total_of_a_softmax_is_taken_out() {
    assert_accurate(&[
        "sum(v * (ln(v) - log_softmax(z)))",
        "sum(if v > 0.5 { -log_softmax(z) } else { 0 })",
    ]);
}

#[test]
fn logarithms_of_products_quotients_and_powers_do_not_overflow() {
    assert_accurate(&[
        "ln(s * exp(p))",
        "ln(exp(p) * sigmoid(p))",
        "ln(exp(-p * p / 2) / sqrt(2 * PI))",
        "ln(m * s)",
        "ln(s / m)",
        "ln(exp(p) / (a + exp(p)))",
        "ln(powf(m, a))",
        "ln(powi(sigmoid(p), 2))",
        "ln(sqrt(exp(p)))",
    ]);
}

#[test]
fn logarithms_of_exp_cosh_and_sigmoid_keep_their_tails() {
    assert_accurate(&[
        "ln(exp(p))",
        "ln(cosh(p))",
        "p.cosh().ln()",
        "ln(cosh(a * p)) / a",
        "ln((exp(p) + exp(-p)) / 2)",
        "-ln(sigmoid(p))",
        "ln(1 / sigmoid(p))",
        "ln(1 + exp(p))",
        "ln(exp(-p) + 1)",
        "ln_1p(exp(p))",
        "ln(exp(p) + exp(-a * p))",
    ]);
}

#[test]
fn small_terms_beside_one_are_kept() {
    assert_accurate(&[
        "ln(1 + m)",
        "ln(p * p + 1)",
        "ln(1 + powi(p / a, 2))",
        "ln(1 + m / s)",
        "exp(p) - 1",
        "1 - exp(-m)",
        "-1 + exp(a * p)",
        "1 - exp(-p * p / 2)",
        "(exp(a * p) - 1) / a",
    ]);
}

#[test]
fn one_minus_an_exponential_is_accurate_under_a_logarithm() {
    assert_accurate(&[
        "ln(1 - exp(-m))",
        "ln(-exp(-m) + 1)",
        "ln_1p(-exp(-m))",
        "ln(-exp_m1(-m))",
        "ln(exp(m) - 1)",
        "-ln(1 - exp(-exp(p)))",
    ]);
}

#[test]
fn a_sigmoid_spelled_by_hand_is_a_sigmoid() {
    assert_accurate(&[
        "1 / (1 + exp(-p))",
        "exp(p) / (1 + exp(p))",
        "exp(p) / (exp(p) + 1)",
        "powi(1 + exp(-p), -1)",
        "a / (exp(p) + 1)",
        "-ln(1 / (1 + exp(-p)))",
        "let e = exp(p); -ln(1 - e / (1 + e))",
        "let q = 1 / (1 + exp(-p)); -t * ln(q) - (1 - t) * ln(1 - q)",
    ]);
}

#[test]
fn complements_of_probabilities_and_of_their_mixtures_keep_their_tails() {
    assert_accurate(&[
        "1 - sigmoid(p)",
        "ln(1 - sigmoid(p))",
        "ln_1p(-sigmoid(p))",
        "powi(sigmoid(p) - 1, 2)",
        "-(t * ln(sigmoid(p)) + (1 - t) * ln(1 - sigmoid(p)))",
        "let q = sigmoid(p); -ln(t * q + (1 - t) * (1 - q))",
        "let q = sigmoid(p); 1 - (q * t + (1 - q) * (1 - t))",
        "let q = sigmoid(p); -ln(1 - if flag { q } else { 1 - q })",
        "1 - softmax(z)[label]",
    ]);
}

#[test]
fn powers_of_vanishing_probabilities_have_finite_derivatives() {
    assert_accurate(&[
        "powf(sigmoid(p), g)",
        "sqrt(sigmoid(p))",
        "-powf(1 - sigmoid(p), g) * ln(sigmoid(p))",
        "let q = t * sigmoid(p) + (1 - t) * (1 - sigmoid(p)); -powf(1 - q, g) * ln(q)",
        "let q = if flag { sigmoid(p) } else { 1 - sigmoid(p) }; -(1 - q).powf(g) * q.ln()",
        "let q = softmax(z)[label]; -powf(1 - q, g) * ln(q)",
    ]);
}

#[test]
fn roots_of_sums_neither_cancel_nor_overflow() {
    assert_accurate(&[
        "sqrt(1 + m) - 1",
        "1 - sqrt(m + 1)",
        "sqrt(1 + p * p) - 1",
        "a * a * (sqrt(1 + powi(p / a, 2)) - 1)",
        "sqrt(p * p + a * a) - a",
        "hypot(p, 1) - 1",
        "sqrt(p * p + s * s)",
        "sqrt(p.powi(2) + s.powi(2))",
        "sqrt(p * p + 1)",
    ]);
}

#[test]
fn a_zero_factor_cancels_an_infinite_cofactor() {
    assert_accurate(&[
        "t * ln(t) + p",
        "t * (ln(t) - p)",
        "ln(t / m) * t",
        "(1 - t) * ln(1 - t) * p",
        "a * t * ln(t) + m",
        "-sum(v * log_softmax(z))",
        "-dot(v, ln(softmax(z)))",
    ]);
}

#[test]
fn a_quotient_by_an_exponential_does_not_overflow() {
    assert_accurate(&["s / exp(p)", "1 / exp(p)", "p + s * s / exp(p)"]);
}

#[test]
fn softmax_spelled_by_hand_is_stable() {
    assert_accurate(&[
        "ln(sum(exp(z)))",
        "ln(sum(exp(z))) - z[label]",
        "logsumexp(z) - z[label]",
        "-ln(softmax(z)[label])",
        "-ln(softmax(z))[label]",
        "-ln(exp(z[label]) / sum(exp(z)))",
        "let e = exp(z); -ln((e / sum(e))[label])",
    ]);
}

#[test]
fn logarithms_of_normal_tails_are_accurate_far_out() {
    assert_accurate(&[
        "-ln(normal_cdf(p))",
        "-ln(1 - normal_cdf(p))",
        "-ln(erfc(p))",
        "-ln(1 - erf(p))",
        "-ln(0.5 * (1 + erf(p / sqrt(2))))",
        "-ln(normal_cdf(p + 1) - normal_cdf(p))",
    ]);
}

#[test]
fn an_exponential_cancels_its_inverse_inside_a_sum() {
    assert_accurate(&[
        "(s - exp(p)) / exp(p)",
        "let e = exp(p); (t + e).powi(2) / e.powi(2)",
        "let e = exp(p); ((s - e) / e).powi(2) / s",
        "(a * exp(-p) + t) * exp(p)",
    ]);
}
