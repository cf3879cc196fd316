//! What a reviewer meets in `cargo expand`.

use loss_codegen::{Paths, expand};
use quote::quote;

const HUBER: &str = "
    /// Quadratic near zero, linear in the tails.
    pub Huber(pred, target) {
        param delta = 1.0;
        require delta > 0;
        claim smooth, convex, nonnegative;
        case pred = [1, 2], target = [0, 0], weights = [1, 1] => value = 1.0;

        let r = pred - target;
        if abs(r) <= delta { 0.5 * r * r } else { delta * (abs(r) - 0.5 * delta) }
    }";

/// The lines that rustc puts before any crate's expansion.
const PRELUDE: usize = 5;

/// The items that are compiled under `cfg(test)` or outside it, printed as `cargo expand` does.
fn expansion(source: &str, tests: bool) -> String {
    let paths = Paths { core: quote!(::loss_core), verify: Some(quote!(::loss_verify)) };
    let mut file: syn::File = syn::parse2(expand(&paths, source.parse().unwrap())).unwrap();
    file.items.retain(|item| matches!(item, syn::Item::Mod(_)) == tests);
    prettyplease::unparse(&file)
}

/// The docs, and the formula's two functions.
fn formula(source: &str) -> String {
    let code = expansion(source, false);
    let at = |text| code.find(text).unwrap_or_else(|| panic!("no `{text}` in {code}"));
    let functions = &code[at("        type Constants")..at("    }\n    impl ::core::marker::Copy")];
    let functions = functions.lines().map(|line| line.strip_prefix("        ").unwrap_or(line));
    code[..at("struct ")].lines().chain(functions).collect::<Vec<_>>().join("\n")
}

#[test]
fn huber_expands_as_reviewed() {
    let code = expansion(HUBER, false);
    insta::assert_snapshot!(code);
    assert!(code.lines().count() + PRELUDE <= 120, "{} lines", code.lines().count());
    assert!(!code.contains("unsafe"));
}

#[test]
fn each_generated_test_is_one_call() {
    insta::assert_snapshot!(expansion(HUBER, true));
}

#[test]
fn a_logistic_loss_shares_one_exponential_and_shows_its_rewrites() {
    insta::assert_snapshot!(formula(
        "Logistic(logit, label) {
            require 0 <= label && label <= 1;
            -label * ln(sigmoid(logit)) - (1 - label) * ln(1 - sigmoid(logit))
        }"
    ));
}

#[test]
fn terms_of_parameters_are_hoisted() {
    insta::assert_snapshot!(formula(
        "Laplace(pred, target) {
            param scale = 1.0;
            require scale > 0;
            abs(pred - target) / scale + ln(2 * scale)
        }"
    ));
}

#[test]
fn cross_entropy_takes_three_passes_and_one_exponential() {
    insta::assert_snapshot!(formula(
        "CrossEntropy(logits: [_], label: usize) { ln(sum(exp(logits))) - logits[label] }"
    ));
}

#[test]
fn sums_over_a_softmax_share_the_pass_that_finds_its_total() {
    let sums = |body: &str| {
        let code = formula(&format!("L(z: [_], y: [_]) {{ require y >= 0; {body} }}"));
        code[..code.find("S::HESSIAN").unwrap()].matches(".sum(").count()
    };
    for body in [
        "-dot(y, log_softmax(z))",
        "dot(softmax(z), y)",
        "sum(y * ln(y / softmax(z)))",
        "sum(softmax(z) * (log_softmax(z) - log_softmax(y)))",
        "sum(sqrt(softmax(z)) * sqrt(y))",
    ] {
        assert_eq!(sums(body), 1, "{body}");
    }
    assert_eq!(sums("sum((softmax(z) - y).powi(2))"), 2, "multiplied out, it would cancel");
}

#[test]
fn a_chain_of_shared_steps_expands_linearly() {
    let size = |steps: usize| {
        let lets: String =
            (0..steps).map(|i| format!("let x{} = sin(x{i}) + 0.5 * x{i};", i + 1)).collect();
        expansion(&format!("Chain(x0) {{ {lets} x{steps} }}"), false).len() as f64
    };
    assert!(size(200) < 2.2 * size(100));
}

/// The page quotes expansions in `text` blocks, which no doctest runs.
#[test]
fn the_walk_through_quotes_real_expansions() {
    let page = include_str!("../../docs/expansion.md");
    let declarations =
        page.split("loss! {").skip(1).map(|rest| rest.split("\n}\n").next().unwrap());
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let code = squeezed(
        &declarations
            .flat_map(|source| [true, false].map(|tests| expansion(source, tests)))
            .collect::<String>(),
    );
    let quotes: Vec<_> =
        page.split("```text\n").skip(1).map(|rest| rest.split("\n```\n").next().unwrap()).collect();
    assert!(!quotes.is_empty());
    for quote in quotes {
        assert!(code.contains(&squeezed(quote)), "the expansion has no\n{quote}");
    }
}

#[test]
fn inputs_go_unchecked_only_where_a_nan_must_show() {
    let shows_nan = |source| expansion(source, false).contains("SHOWS_NAN");
    assert!(shows_nan("L(p, y) { exp(p) - y * p }"));
    assert!(shows_nan("L(z: [_], label: usize) { -log_softmax(z)[label] }"));
    assert!(shows_nan("L(p, y) { param n = 0.5; require n > 0; abs(p - y).powf(n) }"));
    assert!(shows_nan("L(z: [_], y: [_]) { require y >= 0; -dot(y, log_softmax(z)) }"));
    assert!(!shows_nan("L(p, y) { param n = 0.5; abs(p - y).powf(n) }"), "a power of 0 hides it");
    assert!(!shows_nan("L(p, y) { hypot(p, y) }"), "an infinity hides it");
    assert!(!shows_nan("L(p, y) { y * p }"), "a zero factor hides it");
    assert!(!shows_nan("L(p, y, seen: bool) { if seen { (p - y).powi(2) } else { p } }"));
    assert!(!shows_nan("L(z: [_], label: usize) { z[label] }"));
}

#[test]
fn formulas_that_a_parameter_chooses_are_written_apart() {
    insta::assert_snapshot!(formula(
        "BoxCox(pred, target) {
            param power = 0.5;
            if power == 0 { (pred - target).powi(2) } else { (exp_m1(power * pred) / power - target).powi(2) }
        }"
    ));
}
