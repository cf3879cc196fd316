//! What each construct means.

use crate::{errors, formula, parsed};
use loss_formula::{ArgumentKind, ClaimKind, Depends, Formula, InputKind, Op, Statistic};
use proc_macro2::{Delimiter, Group, Literal, TokenStream};
use quote::quote;

fn text(body: &str) -> String {
    let formula = formula(&format!("L(p, y, c: bool) {{ {body} }}"));
    formula.definition(formula.value)
}

fn fragment(tokens: TokenStream) -> Group {
    Group::new(Delimiter::None, tokens)
}

#[test]
fn operators_bind_as_in_rust() {
    for (body, expected) in [
        ("(p - y) - (1 * 2)", "p - y - 1 * 2"),
        ("p - (y - 1) / (2 / y)", "p - (y - 1) / (2 / y)"),
        ("-p.powi(2)", "-powi(p, 2)"),
        ("-2.0.max(p)", "-max(2, p)"),
        ("p * -y.abs().exp()", "p * -exp(abs(y))"),
        ("if c { p } else { y } - p", "(if c { p } else { y }) - p"),
        ("if c || (p < 0 && !c) { p } else { 0 }", "if c || p < 0 && !c { p } else { 0 }"),
        (
            "if p<-1 { p } else if c { 1 } else { 2 }",
            "if p < -1 { p } else { if c { 1 } else { 2 } }",
        ),
    ] {
        assert_eq!(text(body), expected);
    }
}

#[test]
fn literals_take_every_rust_form() {
    assert_eq!(
        text("p + 1.5_f64 + 2f32 + 1_000 + 0x10 + 1e-7 + 2."),
        "p + 1.5 + 2 + 1000 + 16 + 1e-7 + 2"
    );
    assert_eq!(text("p * -PI + E + LN_2 + INFINITY"), "p * -PI + E + LN_2 + INFINITY");
}

#[test]
fn a_let_shadows_and_a_block_ends_its_names() {
    let formula = formula("L(p, y) { let r = p - y; let y = { let r = 2 * r; r * r }; y + r }");
    assert_eq!(formula.evaluate(&[], &vec![vec![4.0], vec![1.0]]).loss().value, 39.0);
    assert_eq!(errors("L(p) { let a = { let b = p; b }; a + b }").len(), 1);
}

#[test]
fn statement_keywords_and_functions_are_legal_names() {
    let body = "let case = p - y; let param = 2 * case; let mean = param + 1; case * mean";
    assert_eq!(text(body), "case * mean");
}

#[test]
fn conditions_are_values() {
    let body = "let near = if c { p < 1 } else { true }; if near == c { p } else { y }";
    let formula = formula(&format!("L(p, y, c: bool) {{ {body} }}"));
    let at = |p, c| formula.evaluate(&[], &vec![vec![p], vec![9.0], vec![c]]).loss().value;
    assert_eq!([at(0.5, 1.0), at(2.0, 1.0), at(0.5, 0.0)], [0.5, 9.0, 9.0]);
}

#[test]
fn helpers_come_in_any_order_and_only_those_used_are_in_the_source() {
    let all = parsed(
        "L(p) { p.twice() } fn twice(x) { add(x, x) } fn add(a, b) { a + b } fn _spare(x) { x }",
    );
    let formula = &all.losses[0].formula;
    assert_eq!(formula.text(formula.value), "p + p");
    assert!(formula.source.contains("fn add") && !formula.source.contains("spare"));
    assert!(all.warnings.is_empty());
}

#[test]
fn equal_expressions_share_a_node_and_dead_ones_are_dropped() {
    let formula = formula("L(p, y) { let _dead = exp(p); (p - y) * (p - y) }");
    assert_eq!(formula.nodes.len(), 4);
}

#[test]
fn signatures_give_arguments_and_inputs() {
    let formula = formula(
        "L((m: [_], [a, b]), k: usize, r#type: bool) { if r#type { m[k] } else { a * b } }",
    );
    let arguments: Vec<_> = formula.arguments.iter().map(|a| (&*a.name, a.kind)).collect();
    assert_eq!(
        arguments,
        [
            ("m", ArgumentKind::Row),
            ("[a, b]", ArgumentKind::Fixed(2)),
            ("k", ArgumentKind::Index),
            ("type", ArgumentKind::Bool)
        ]
    );
    assert_eq!((formula.predictions, formula.prediction_inputs().len()), (2, 3));
    assert_eq!((formula.inputs[2].kind, formula.inputs[2].argument), (InputKind::Real, 1));
}

#[test]
fn detach_and_len_turn_a_prediction_into_data() {
    let formula = formula("L(z: [_]) { let d = detach(z); let n = len(z); dot(z, d) / n }");
    for (name, is_row) in [("d", true), ("n", false)] {
        let node = formula.nodes.iter().find(|node| node.name.as_deref() == Some(name)).unwrap();
        assert_eq!(node.depends, Depends { data: true, ..Depends::default() });
        assert_eq!(node.is_row, is_row);
    }
}

#[test]
fn the_largest_literal_index_bounds_the_length() {
    let formula = formula("L(z: [_]) { z[0] + exp(z)[2] }");
    let [required] = &formula.requirements[..] else { panic!("one requirement") };
    assert_eq!(required.text, "len(z) > 2");
    assert_eq!(formula.text(required.condition), "len(z) > 2");
}

#[test]
fn parameters_keep_their_docs_and_take_constant_expressions() {
    let formula = formula(
        "fn half(x) { x / 2 }\n/// One.\n///\n///  Two.\nL(p) {\n/// Width.\nparam a = half(-3) + sqrt(4); a * p }",
    );
    assert_eq!(formula.docs, "One.\n\n Two.");
    assert_eq!((&*formula.parameters[0].docs, formula.parameters[0].default), ("Width.", 0.5));
}

#[test]
fn claims_name_their_statistic_and_link() {
    let formula = formula(
        "L(p, y) { param t = 0.5; claim convex, estimates(quantile(1 - t), exp(p)); allow jump, clamp; t * p * y }",
    );
    let ClaimKind::Estimates { statistic: Statistic::Quantile(level), link: Some(link) } =
        formula.claims[1].kind
    else {
        panic!("a quantile with a link")
    };
    assert_eq!([formula.text(level), formula.text(link)], ["1 - t", "exp(p)"]);
    assert!(formula.allowed.jump && formula.allowed.clamp && !formula.allowed.domain);
}

#[test]
fn curvature_is_lowered_for_each_prediction() {
    let ops = |curvature: &str| {
        let formula = formula(&format!("L((a, b)) {{ curvature {curvature}; a * b }}"));
        let nodes = formula.curvature.as_ref().unwrap();
        nodes.iter().map(|&id| formula.node(id).op.clone()).collect::<Vec<_>>()
    };
    assert_eq!(ops("hessian"), [Op::Hessian(0), Op::Hessian(1)]);
    assert_eq!(ops("(2, gradient)"), [Op::Number(2.0), Op::Gradient(1)]);
}

#[test]
fn attributes_are_passed_on_except_no_tests() {
    let all = parsed(
        "#[cfg(unix)] #[no_tests] #[doc = concat!(\"a\")] pub(crate) L(p) { p } #[cfg(windows)] L(p) { -p }",
    );
    let syntax = &all.losses[0].syntax;
    let (attributes, visibility) = (&syntax.attributes, &syntax.visibility);
    let expected = quote!(#[cfg(unix)] #[doc = concat!("a")] pub(crate));
    assert_eq!(quote!(#(#attributes)* #visibility).to_string(), expected.to_string());
    assert!(syntax.no_tests && !all.losses[1].syntax.no_tests);
}

#[test]
fn fragments_of_macro_rules_keep_their_grouping() {
    let [sum, visibility, nothing, meta, step] = [
        quote!(p + y),
        quote!(pub(crate)),
        quote!(),
        quote!(doc = " Text."),
        quote!(let r = p - 1),
    ]
    .map(fragment);
    let negative = Literal::f64_unsuffixed(-1.5);
    let input = quote!(#[#meta] #visibility A(p, y) { #step; 2 * #sum * r + #negative } #nothing B(p) { p });
    let all = loss_formula::parse(input);
    let formula = &all.losses[0].formula;
    assert_eq!(formula.text(formula.value), "2 * (p + y) * r + -1.5");
    assert_eq!((&*formula.docs, all.losses.len()), ("Text.", 2));
    assert_eq!(&formula.source.parse::<Formula>().unwrap(), formula);
}

#[test]
fn the_source_is_laid_out_in_lines() {
    let source = "\
/// Robust.
Huber(pred, target) {
    param delta = 1.0;
    require delta > 0;
    case pred = [1, 2], target = 0 => value = 1.0;
    let residual = pred - target;
    if abs(residual) <= delta {
        0.5 * residual * residual
    } else {
        delta * (abs(residual) - 0.5 * delta)
    }
}";
    assert_eq!(formula(&source.replace("    ", "")).source, source);
}

#[test]
fn the_text_of_a_huge_expression_is_short() {
    let helpers: String =
        (0..30).map(|i| format!("fn f{}(x) {{ f{i}(x) * f{i}(x) }}", i + 1)).collect();
    let formula = formula(&format!("fn f0(x) {{ x }} {helpers} L(p) {{ f30(p) }}"));
    let text = formula.text(formula.value);
    assert!(text.len() < 300 && text.contains('…'), "{text}");
}

#[test]
fn a_failed_loss_leaves_enough_for_a_stub_and_spares_the_others() {
    let all = parsed("pub A((m, s), y: f64) { param a = ; param b = 1; m ** 2 } B(p) { p }");
    let failed = &all.failed[0];
    assert_eq!(
        (failed.name.to_string(), failed.predictions, failed.arguments.len()),
        ("A".into(), 2, 3)
    );
    assert_eq!(failed.parameters, ["a", "b"]);
    assert_eq!((all.errors.len(), all.losses.len()), (3, 1));
}
