//! Random formulas that are continuous by construction, and the same with a step added.

use crate::{each, messages};
use fastrand::Rng;

fn continuous(rng: &mut Rng, depth: usize) -> String {
    const LEAVES: [&str; 9] = ["p", "y", "(p - y)", "(p - y)", "k", "1", "0.1", "(p * y)", "2.5"];
    if depth == 0 {
        return LEAVES[rng.usize(..LEAVES.len())].to_owned();
    }
    let [a, b, c] = [(); 3].map(|()| {
        let below = rng.usize(depth.saturating_sub(2)..depth);
        continuous(rng, below)
    });
    match rng.u8(..18) {
        0 => format!("({a} + {b})"),
        1 => format!("({a} - {b})"),
        2 => format!("({a} * {b})"),
        3 => format!("({a} / (0.3 + abs({b})))"),
        4 => format!("max({a}, {b})"),
        5 => format!("(if {a} < {b} {{ {a} }} else {{ {b} }})"),
        6 => format!("(if {a} >= {b} {{ {c} + ({a} - {b}) * 3 }} else {{ {c} }})"),
        7 => format!("(if {a} == {b} {{ {a} }} else {{ {b} }})"),
        8 => format!("(signum({a}) * sqrt(abs({a})))"),
        9 => format!("(if abs({a}) <= k {{ {a} * {a} / k }} else {{ 2 * abs({a}) - k }})"),
        10 => format!("(if exp({a}) > 2 {{ {a} }} else {{ LN_2 }})"),
        11 => format!("(if {a} > 0 && {b} > 0 {{ {a} * {b} }} else {{ 0 }})"),
        12 => format!("(if {a} * {a} < 0.01 {{ 0.1 }} else {{ abs({a}) }})"),
        13 => format!("tanh({a})"),
        14 => format!("softplus({a})"),
        15 => format!("ln(1 + exp({a}))"),
        16 => format!("(if tanh({a}) > 0.5 {{ 1 - tanh({a}) }} else {{ 0.5 }})"),
        _ => format!("sin({a})"),
    }
}

fn declarations(count: u64, extra: &str) -> Vec<String> {
    let declare = |seed| {
        let body = continuous(&mut Rng::with_seed(seed), 3);
        format!("L(p, y) {{ param k = 0.7; require k > 0; p * p + {body} + {extra} }}")
    };
    (0..count).map(declare).collect()
}

#[test]
fn a_continuous_formula_is_never_rejected() {
    each(&declarations(400, "0"), |text| {
        let errors = messages(text, true);
        (!errors.is_empty()).then(|| format!("{errors:?}\n    {text}"))
    });
}

#[test]
fn a_small_step_is_found_and_blamed_among_other_boundaries() {
    each(&declarations(150, "if p > 2 * y + 0.77 { 1e-6 } else { 0 }"), |text| {
        let errors = messages(text, true);
        (errors.len() != 1 || !errors[0].contains("0.77"))
            .then(|| format!("{errors:?}\n    {text}"))
    });
}
