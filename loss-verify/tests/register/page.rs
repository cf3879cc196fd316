use crate::{assert_no_control_characters, audited, formula, hostile, recorder};
use loss_verify::Register;

fn page(source: &str) -> String {
    recorder(&formula(source)).finish().to_html()
}

/// The page's MathML without its tags.
fn mathematics(html: &str) -> String {
    let equations = html.split("<math").skip(1).map(|rest| rest.split_once("</math>").unwrap().0);
    let text =
        equations.flat_map(|markup| markup.split('<').map(|part| part.split_once('>').unwrap().1));
    text.collect::<String>().replace("&#160;", " ")
}

#[test]
fn shows_the_verdict_the_formula_the_plots_and_the_findings() {
    let register = audited();
    let html = register.to_html();
    for expected in [
        "Huber: failed",
        "change of curvature at -1, change of curvature at 1",
        "Divide by the total weight.",
        "at its residual",
    ] {
        assert!(html.contains(expected), "no {expected:?}");
    }
    assert!(register.findings().iter().all(|finding| html.contains(&finding.id)));
    assert_eq!(html.matches("<svg").count(), 3);
    assert!(
        mathematics(&html).starts_with("r=pred−targetℓ={½r2if |r|≤δδ(|r|−½δ)otherwise"),
        "{}",
        mathematics(&html)
    );
}

#[test]
fn typesets_the_derivatives() {
    let text = mathematics(&page("Poisson(p, y) { exp(p) - y * p }"));
    assert!(text.ends_with("∂ℓ∂p=ep−y∂2ℓ∂p2=ep"), "{text}");
    let text = mathematics(&page("CrossEntropy(z: [_], y: usize) { logsumexp(z) - z[y] }"));
    assert!(text.contains("softmax(z)−1if index=ysoftmax(z)otherwise"), "{text}");
}

#[test]
fn fetches_nothing_and_runs_nothing() {
    let html = audited().to_html();
    for forbidden in ["<script", "http:", "https:", "src=", "href=", "url(", "@import"] {
        assert!(!html.contains(forbidden), "{forbidden}");
    }
}

#[test]
fn is_the_same_after_a_trip_through_json() {
    assert_eq!(Register::from_json(&audited().to_json()).unwrap().to_html(), audited().to_html());
}

#[test]
fn hostile_text_stays_text() {
    let html = hostile().to_html();
    assert_no_control_characters(&html);
    assert!(!html.contains("<script") && !html.contains("</script"));
    assert!(
        html.contains("&lt;script&gt;alert(1)")
            && html.contains("a|b `c`")
            && html.contains("&amp;amp;")
            && html.contains("{{ 7 * 7 }}")
    );
}

#[test]
fn brackets_keep_the_meaning() {
    for (body, typeset) in [
        ("p - (y - 1)", "p−(y−1)"),
        ("(p - y) - 1", "p−y−1"),
        ("(p + 1) * (y - 2)", "(p+1)(y−2)"),
        ("p * -y", "p(−y)"),
        ("p - -y * p", "p−(−yp)"),
        ("-(p + y)", "−(p+y)"),
        ("(-p).powi(3) + y", "(−p)3+y"),
        ("y * 2 * p", "y⋅2p"),
        ("y * exp_m1(p)", "y(ep−1)"),
    ] {
        let text = mathematics(&page(&format!("L(p, y) {{ {body} }}")));
        assert!(text.starts_with(&format!("ℓ={typeset}")), "{body} gave {text}");
    }
}

#[test]
fn names_the_boundaries_of_a_slice() {
    assert!(page("L(p, y) { abs(p - y) }").contains("kink at 0<"));
    assert!(
        page("L(p, y) { allow jump; if p - y > 20 { 0 } else { (p - y).powi(2) } }")
            .contains("jump at 20<")
    );
    assert!(
        !page("L(p, y) { max(p, 0) - p * y + ln_1p(exp(-abs(p))) }").contains("class=\"boundary\"")
    );
}

#[test]
fn plots_a_slice_of_rows_and_of_each_prediction() {
    let rows =
        page("CrossEntropy(logits: [_], label: usize) { logsumexp(logits) - logits[label] }");
    assert!(rows.matches("<svg").count() == 3 && rows.contains("logits[0]"));
    let pair = page(
        "Nll((mean, var), target) { require var > 0; 0.5 * (ln(var) + (mean - target).powi(2) / var) }",
    );
    assert_eq!(pair.matches("<svg").count(), 6);
}

#[test]
fn a_damaged_file_still_gives_its_findings() {
    let damage = |pointer: &str, value: serde_json::Value| {
        let mut json: serde_json::Value = serde_json::from_str(&audited().to_json()).unwrap();
        *json.pointer_mut(pointer).unwrap() = value;
        let html = Register::from_json(&json.to_string()).unwrap().to_html();
        assert!(html.contains("NaN at zero weight"), "{pointer}");
        html
    };
    assert!(damage("/run/formula", "Huber(".into()).contains("cannot read the declaration"));
    damage("/run/parameters", serde_json::json!([]));
    damage("/run/parameters/0/value", "NaN".into());
    damage("/slices/0/point", serde_json::json!([[], [1]]));
    damage("/slices/0/input", 9.into());
    damage("/slices/0/range", serde_json::json!([1, 1]));
    damage("/slices/0/observed", serde_json::json!([[], [0.5, "NaN", 1e308], ["inf", 1]]));
    damage("/findings/0/inputs/0/row_len", 0.into());
}

#[test]
fn a_formula_that_doubles_at_each_step_gives_a_short_page() {
    let steps: String =
        (1..60).map(|i| format!("let a{i} = sin(a{0}) * a{0} + a{0};", i - 1)).collect();
    assert!(page(&format!("L(p, y) {{ let a0 = p - y; {steps} a59 }}")).len() < 300_000);
}

#[test]
fn awkward_formulas_are_typeset_and_plotted() {
    let chain: String = (1..1500).map(|i| format!("let a{i} = a{} + {i};", i - 1)).collect();
    for source in [
        "L(r#type, r#in) { (r#type - r#in).powi(2) }",
        "L(p, y) { 1e-300 * (p - y).powi(2) }",
        "L(p, y) { 1e290 * exp(10 * (p - y)) }",
        "L(p, y) { 1e15 + 1e-3 * (p - y) }",
        "L(p) { require p > 1000; 1 / (p - 1000) }",
        "L(p, y) { require p > 0 && p < 1; -y * ln(p) - (1 - y) * ln(1 - p) }",
        "L([x1, x2], [a1, a2]) { require x2 > x1 && a2 > a1; 1 - max(min(x2, a2) - max(x1, a1), 0) / (max(x2, a2) - min(x1, a1)) }",
        "L(p: [_], y: [_]) { 1 - dot(p, y) / (norm(p) * norm(y)) + row_max(p) + p[4] }",
        &format!("L(p, y) {{ let a0 = p - y; {chain} a1499.powi(2) }}"),
    ] {
        let html = page(source);
        assert!(html.matches("<svg").count() == 3 && html.contains("<mfrac>"), "{source:.80}");
    }
}
