//! The register's rules, and its outputs.

mod outputs;
#[cfg(feature = "html")]
mod page;
mod rules;

use loss_formula::Formula;
use loss_verify::{
    Cause, Disposition, Finding, Precision, Quantity, Recorder, Register, Severity, Stream,
};

const HUBER: &str = "
    /// Quadratic near zero, linear in the tails.
    Huber(pred, target) {
        param delta = 1.0;
        require delta > 0;
        let r = pred - target;
        if abs(r) <= delta { 0.5 * r * r } else { delta * (abs(r) - 0.5 * delta) }
    }";

fn formula(source: &str) -> Formula {
    source.parse().unwrap()
}

/// A recorder in which every stream has passed a probe.
fn recorder(formula: &Formula) -> Recorder {
    let mut recorder =
        Recorder::new(formula, &formula.default_parameters(), "hand-written code", 7, "AVX2");
    Stream::ALL.into_iter().for_each(|stream| recorder.pass(stream, "ordinary inputs"));
    recorder
}

fn divided_by_n(huber: &Formula) -> Finding {
    let samples = [0.5, 2.0, -3.0].map(|pred| vec![vec![pred], vec![0.0]]);
    Finding::new(
        Stream::Gradient,
        Severity::Critical,
        Cause::DividedByN,
        "The gradient is Σw/N = 3.5/3 times too large.",
    )
    .at(huber, &[1.0], &samples, Some(&[1.0, 2.0, 0.5]))
    .showing(
        Quantity::Gradient,
        &[0.5 / 3.0, 2.0 / 3.0, -0.5 / 3.0],
        &[0.5 / 3.5, 2.0 / 3.5, -0.5 / 3.5],
    )
    .in_precision(Precision::Double)
    .off_by(3.5 / 3.0)
}

fn nan_at_zero_weight(huber: &Formula) -> Finding {
    Finding::new(
        Stream::Edge,
        Severity::Major,
        Cause::NanAtZeroWeight,
        "The value is NaN where all weights are 0.",
    )
    .at(huber, &[1.0], &[vec![vec![f64::INFINITY], vec![f64::NEG_INFINITY]]], Some(&[0.0]))
    .showing(Quantity::Value, &[f64::NAN], &[0.0])
}

/// A register with something of everything.
fn audited() -> Register {
    let huber = formula(HUBER);
    let mut recorder = recorder(&huber);
    recorder.tolerance("reference", "32u·(|f| + S + E)");
    recorder.parameter_set(&[1.0]);
    recorder.parameter_set(&[0.25]);
    recorder.skip(Stream::Edge, "large residual", "the true result overflows");
    recorder.fail("zero weight", nan_at_zero_weight(&huber));
    recorder.fail("weighted batch", divided_by_n(&huber));
    recorder.trace(&huber, &mut |point| {
        let r = point[0][0] - point[1][0];
        [
            vec![if r.abs() <= 1.0 { 0.5 * r * r } else { r.abs() - 0.5 }],
            vec![r.clamp(-1.0, 1.0)],
            vec![],
        ]
    });
    let mut register = recorder.finish();
    let id = register.findings()[0].id.clone();
    register.dispose(&id, Disposition::code_change("Divide by the total weight.")).unwrap();
    register
}

/// Markup, template syntax, a terminal escape and a change of writing direction.
const HOSTILE: &str = "<script>alert(1)</script> a|b `c` ``` *d* _e_ [f](g) ![h](i) &amp; \\ ~~j~~ $k$ {{ 7 * 7 }} \"'\n# l\n1. m\n- n\n---\n\u{1b}[2J\u{9b}\u{202e}\ro";

/// A register with [`HOSTILE`] wherever text can go.
fn hostile() -> Register {
    let mut huber = formula(&HUBER.replace(
        "/// Quadratic near zero, linear in the tails.",
        &format!("#[doc = {HOSTILE:?}]"),
    ));
    huber.name = HOSTILE.into();
    huber.parameters[0].name = HOSTILE.into();
    huber.inputs[0].name = HOSTILE.into();
    let mut recorder = Recorder::new(&huber, &[1.0], HOSTILE, 7, HOSTILE);
    recorder.tolerance(HOSTILE, HOSTILE);
    recorder.inconclusive(Stream::Edge, HOSTILE, HOSTILE);
    let mut finding = divided_by_n(&huber).about(HOSTILE);
    finding.summary = HOSTILE.into();
    recorder.fail(HOSTILE, finding);
    let mut register = recorder.finish();
    let id = register.findings()[0].id.clone();
    register.dispose(&id, Disposition::clarification(HOSTILE)).unwrap();
    register
}

#[track_caller]
fn assert_no_control_characters(output: &str) {
    assert_eq!(output.chars().find(|&c| c != '\n' && c.is_control() || c == '\u{202e}'), None);
}
