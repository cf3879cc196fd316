//! Large and deep input is parsed or refused, within a test thread's stack.

use crate::{errors, formula};

fn loss(body: &str) -> String {
    format!("L(p, y) {{ {body} }}")
}

fn nested(open: &str, close: &str, depth: usize) -> String {
    loss(&format!("{}p{}", open.repeat(depth), close.repeat(depth)))
}

fn helper_chain(length: usize, body: impl Fn(usize) -> String) -> String {
    let helpers: String =
        (1..=length).map(|i| format!("fn f{i}(x) {{ {} }}", body(i - 1))).collect();
    format!("fn f0(x) {{ x }} {helpers} L(p) {{ f{length}(p) }}")
}

fn assert_refused(source: &str, limit: &str) {
    let errors = errors(source);
    assert!(errors.len() == 1 && errors[0].contains(limit), "{:?}", &errors[..errors.len().min(3)]);
}

const NESTS: [(&str, &str); 7] = [
    ("(", ")"),
    ("-", ""),
    ("{ let a = p; a + ", " }"),
    ("1 + y * abs(", ")"),
    ("y.max(", ")"),
    ("if y > 0 || y == 1 + 2 * ", " { 1 } else { 0 }"),
    ("if y > 0 { 1 } else { 1 + 2 * ", " }"),
];

#[test]
fn nesting_up_to_the_limit_is_parsed() {
    for (open, close) in NESTS {
        let formula = formula(&nested(open, close, 126));
        assert_eq!(crate::formula(&formula.source), formula);
    }
}

#[test]
fn deeper_nesting_is_refused() {
    for (open, close) in NESTS {
        assert_refused(&nested(open, close, 2000), "128 levels");
    }
    let attribute = format!("#[doc = {}1] L(p) {{ p }}", "-".repeat(20_000));
    assert_eq!(errors(&attribute), [""; 0]);
}

#[test]
fn long_chains_do_not_count_as_nesting() {
    let branches: String = (0..2000).map(|i| format!("if y < {i} {{ 0 }} else ")).collect();
    for (body, nodes) in [
        (format!("p{}", " + y".repeat(5000)), 5002),
        (format!("p{}", ".abs()".repeat(5000)), 5001),
        (format!("{branches} {{ p }}"), 6002),
    ] {
        assert_eq!(formula(&loss(&body)).nodes.len(), nodes);
    }
}

#[test]
fn reuse_takes_linear_space() {
    let lets = loss(&format!("let a = p; {} a", "let a = a * a;".repeat(200)));
    assert_eq!(formula(&lets).nodes.len(), 201);
    assert_eq!(formula(&helper_chain(200, |i| format!("f{i}(x) * f{i}(x)"))).nodes.len(), 201);
}

#[test]
fn what_grows_past_a_limit_is_refused() {
    assert_refused(&loss(&format!("p{}", " + y".repeat(20_000))), "10000 distinct");
    assert_refused(&loss(&format!("p{}", ".abs()".repeat(20_000))), "10000 distinct");
    assert_refused(&loss(&format!("p{}", " + y".repeat(60_000))), "100000 tokens");
    assert_refused(&helper_chain(40, |i| format!("f{i}(f{i}(x + 1))")), "too large");
    assert_refused(&helper_chain(2000, |i| format!("f{i}(x)")), "640 levels");
    assert_refused(
        &helper_chain(2000, |i| format!("if x > 0 {{ x.f{i}() }} else {{ 0 }}")),
        "640 levels",
    );
    assert_refused(&loss("case p = [[0; 1e9]; 1e9], y = 0 => value = 0; p"), "100000 numbers");
    assert_refused(
        "L(z: [_], y) { case z = [0; 9000], y = [0; 9000] => value = 0; sum(z) }",
        "100000 numbers",
    );
    assert_refused("L((a, b, c, d, e, f, g, h, i)) { a }", "8 predictions");
    let parameters: String = (0..99).map(|i| format!("param a{i} = 1;")).collect();
    assert_refused(&loss(&format!("{parameters} p * a98")), "64 parameters");
}

#[test]
fn helpers_that_only_shuffle_their_arguments_are_refused() {
    let all = "a, b, c, d, e, f, g, h, i, j";
    let step = |k| {
        format!("let _ = s{k}(b, a, c, d, e, f, g, h, i, j); s{k}(b, c, d, e, f, g, h, i, j, a)")
    };
    let helpers: String =
        (1..=60).map(|k| format!("fn s{k}({all}) {{ {} }}", step(k - 1))).collect();
    let source =
        format!("fn s0({all}) {{ a }} {helpers} L(p) {{ p + s60(0, 1, 2, 3, 4, 5, 6, 7, 8, 9) }}");
    assert_refused(&source, "200000 expressions");
}
