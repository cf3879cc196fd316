//! One mistake gives one message. Where the messages point is checked by the `ui` tests.

use crate::{errors, parsed};

fn assert_one_error(source: &str, expected: &str) {
    let errors = errors(source);
    assert!(errors.len() == 1 && errors[0].contains(expected), "{source}\ngave {errors:#?}");
}

#[test]
fn a_mistake_in_a_body_has_no_echo() {
    for (body, expected) in [
        ("let r = log(p - y); r * r", "`ln`"),
        ("let r = (p - y) ** 2; sqrt(r)", "`(p - y).powi(2)`"),
        ("-p ^ 2 ^ y", "`-p.powi(2)`"),
        ("let r = if p > y { p }; r", "no `else`"),
        ("let r = p - y \n let s = r * r; s", "expected `;`"),
        ("param a = 1 \n require a > 0; a * p", "expected `;`"),
        ("require y > 0 \n p * y", "expected `;`"),
        ("let r = p - ; r * r", "expected an expression"),
        ("let r = 2 p; r * r", "expected an operator"),
        ("r = p - y; r * r", "`let r = …;`"),
        ("let r = p; r += y; r", "`let r = r + …;`"),
        ("parm a = 1; case p = 1, y = 1, a = 2 => value = 2; a * p", "did you mean `param`?"),
        ("const A: f64 = 1.0; A * p", "`let` or `param`"),
        ("fn square(x) { x * x } square(p)", "move it out"),
        ("let (a, b) = (p, y); a - b", "one name"),
        ("clamp(p - y, 1, -1)", "write `-1, 1`"),
        ("curvature 0; abs(p - y)", "write a positive one"),
        ("p - y;", "remove this `;`"),
        ("return p - y;", "remove `return`"),
        ("if p > y { p } else { y };", "remove this `;`"),
        ("if p > y { p; } else { y }", "remove this `;`"),
        ("let r = p;", "no value"),
        ("f64::max(p, y)", "write `max` alone"),
        ("p * std::f64::consts::PI", "write `PI` alone"),
        ("max(p, y +)", "expected an expression"),
        ("require a > 0; param a = 1; a * p", "before it is defined"),
        ("let r = q - y; r * q + p", "unknown name `q`"),
        ("let t = 0; for x in p { t += x; }; t", "no loops"),
        ("param a = y; a * p", "not a constant"),
        ("param a = 0 / 0; a * p", "NaN"),
        ("param a = ln(-1); a * p", "NaN"),
        ("param a; a * p", "its default"),
        ("param y = 1; y * p", "declared twice"),
        ("let r = detach(p); r - y", "ignores its prediction"),
        ("(p > y) as f64", "no casts"),
        ("claim covnex; p", "did you mean `convex`?"),
        ("claim estimates(quantile(p)); p", "cannot depend on the prediction"),
        ("curvature gradient / q; p", "unknown name `q`"),
        ("case p = 1 => value = 1; p", "add `y = …`"),
        ("case p = [1, 2], y = [1, 2, 3] => value = 1; p", "3 samples"),
        ("case p = 1, y = 1, p = 2 => value = 1; p", "given twice"),
        ("case p = 1, y = 1; p", "=> value"),
    ] {
        assert_one_error(&format!("L(p, y) {{ {body} }}"), expected);
    }
}

#[test]
fn a_mistake_in_an_item_has_no_echo() {
    for (source, expected) in [
        ("L(p: &[f64], k: usize) { sum(p) }", "one sample"),
        ("L(p, (a, b)) { p * a * b }", "only the first"),
        ("L((a, b): ([_], [_])) { dot(a, b) }", "beside its name"),
        ("L(p y) { p - y }", "expected `,`"),
        ("L() { 1 }", "needs a prediction"),
        ("L { p - y }", "the arguments"),
        ("L(p, y)", "the formula"),
        ("L<T>(p) { p }", "generics"),
        ("L(p) -> f64 { p }", "return type"),
        ("L(c: bool, p) { if c { p } else { 0 } }", "comes first"),
        ("L(p, k: usize) { p * k }", "no row"),
        ("L((a, b)) { curvature hessain; a * b }", "unknown name"),
        ("pub fn huber(p, y) { param d = 1; d * p }", "remove `fn`"),
        ("struct S { a: f64 } L(p) { p }", "expected a loss"),
        ("use std::f64; L(p) { p }", "expected a loss"),
        ("fn f(x) { log(x) } A(p) { f(p) } B(p) { f(2 * p) }", "`ln`"),
        ("fn f(x) { sum(x) } A(p) { f(p) } B(p) { f(2 * p) }", "takes a row"),
        ("fn f(x) { x * a } L(p) { param a = 1; f(p) }", "pass it as one"),
        ("fn f(x) { f(x) + f(x) } L(p) { f(p) }", "calls itself"),
        ("fn f(x) { g(x) } fn g(x) { f(x) } L(p) { f(p) }", "`f` calls itself through `g`"),
        ("fn f(x, x) { x } L(p) { f(p, p) }", "declared twice"),
        ("fn abs(x) { x } L(p) { abs(p) }", "built in"),
        ("L(p) { p } L(p) { p }", "declared twice"),
    ] {
        assert_one_error(source, expected);
    }
}

#[test]
fn all_mistakes_come_at_once_in_the_order_written() {
    let source =
        "A(p, y) { require 0 < y < 1; let r = log1p(p ^ 2); pow(r, y) } fn f(x) { max(x) }";
    let errors = errors(source);
    let expected = ["chained", "log1p", "`^`", "`pow`", "takes 2 arguments"];
    assert_eq!(errors.len(), expected.len(), "{errors:#?}");
    for (error, expected) in errors.iter().zip(expected) {
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn what_has_no_effect_gets_a_warning() {
    let warnings =
        |source| parsed(source).warnings.into_iter().map(|(_, text)| text).collect::<Vec<_>>();
    for (source, expected) in [
        ("L(p) { param a = 1; require a > 0; p }", "unused parameter `a`"),
        ("L(p, y) { p }", "unused argument `y`"),
        ("L(p) { param a = 1; let r = a * p; p }", "unused variable `r`"),
        ("fn f(x) { x } L(p) { p }", "unused helper `f`"),
    ] {
        let warnings = warnings(source);
        assert!(warnings.len() == 1 && warnings[0].starts_with(expected), "{warnings:?}");
    }
    let in_use = "L(p, y, _z) { param a = 1; param b = 1; require y < a; curvature b; p }";
    assert_eq!(warnings(in_use), [""; 0]);
}
