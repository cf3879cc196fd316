//! A register as one page, with no scripts and nothing to fetch.
//!
//! The template escapes every value. Only MathML and SVG, which are made here, are marked safe.

mod equations;
mod mathml;
mod plot;
mod term;

use super::{Facts, Figure, lines, results};
use crate::register::{Slice, follows_target};
use crate::{Finding, Quantity, Register, Stream};
use loss_formula::{Formula, InputKind};
use minijinja::{Environment, Value, context};
use plot::{Curve, Mark};

fn text(text: &str) -> String {
    lines(text).collect::<Vec<_>>().join("\n")
}

fn list<T>(items: impl IntoIterator<Item = T>, value: impl FnMut(T) -> Value) -> Value {
    items.into_iter().map(value).collect::<Vec<_>>().into()
}

fn facts(facts: Facts) -> Value {
    list(facts, |(label, value)| context! { label, value => text(&value) })
}

impl Register {
    /// The register as one self-contained page: the verdict, the typeset formula and its
    /// derivatives, plots, and the findings. It needs the `html` feature.
    pub fn to_html(&self) -> String {
        let run = self.run();
        let parameters: Vec<f64> = run.parameters.iter().map(|parameter| parameter.value).collect();
        // A register that was read from a file may hold a formula that this release cannot read.
        let formula = run
            .formula
            .parse::<Formula>()
            .ok()
            .filter(|formula| formula.parameters.len() == parameters.len());
        let page = context! {
            loss => text(&run.loss),
            docs => text(&run.docs),
            code => text(&run.code),
            source => text(&run.formula),
            verdict => self.verdict().to_string(),
            headline => self.headline(),
            standing => self.standing(),
            streams => list(Stream::ALL, |stream| context! {
                name => stream.to_string(),
                verdict => self.verdict_of(stream).to_string(),
                tally => self.tally(stream),
                doubts => list(self.doubts(stream), |doubt| text(&doubt).into()),
            }),
            equations => formula.as_ref().map(equations::groups),
            slices => formula.as_ref().map(|formula| self.plots(formula, &parameters)),
            findings => list(self.findings(), |finding| context! {
                id => text(&finding.id),
                title => text(&finding.title()),
                meaning => finding.cause.meaning(),
                summary => text(&finding.summary),
                severity => finding.severity.to_string(),
                stream => finding.stream.to_string(),
                evidence => facts(finding.evidence()),
                disposition => finding.disposition.as_ref().map(ToString::to_string),
                note => finding.disposition.as_ref().map(|disposition| text(disposition.note())),
            }),
            coverage => list(self.coverage(), |check| context! {
                stream => check.stream.to_string(),
                check => text(&check.check),
                counts => check.counts().to_vec(),
                reasons => text(&check.reasons.join("\n")),
            }),
            provenance => facts(self.provenance()),
            tolerances => list(&run.tolerances, |each| context! { label => text(&each.name), value => text(&each.rule) }),
            style => Value::from_safe_string(include_str!("html/page.css").into()),
        };
        // The name's extension turns escaping on.
        let html =
            Environment::new().render_named_str("page.html", include_str!("html/page.html"), page);
        html.expect("the template is fixed, and tested with every kind of value")
    }

    fn plots(&self, formula: &Formula, parameters: &[f64]) -> Value {
        let untraced =
            if self.slices.is_empty() { Slice::through(formula, parameters) } else { Vec::new() };
        list(self.slices.iter().chain(&untraced).filter(|slice| fits(slice, formula)), |slice| {
            let curve = Curve::new(slice, formula, parameters);
            let is_residual = follows_target(formula, parameters, &slice.point);
            let numbered = self.findings().iter().zip(1..);
            let marks: Vec<Mark> = numbered
                .filter_map(|(finding, number)| mark(finding, number, slice, is_residual))
                .collect();
            let names = formula.inputs.iter().map(|input| input.name.as_str());
            let input = &formula.inputs[slice.input];
            let held = names
                .zip(&slice.point)
                .enumerate()
                .filter(|(position, (_, values))| *position != slice.input || values.len() > 1);
            let held = held.map(|(_, (name, values))| format!("{name} = {}", results(values)));
            context! {
                axis => if input.kind == InputKind::Row { format!("{}[0]", input.name) } else { input.name.clone() },
                held => held.collect::<Vec<_>>().join(", "),
                is_residual,
                is_traced => !slice.observed.is_empty(),
                is_marked => !marks.is_empty(),
                boundaries => list(curve.boundaries.iter().take(8), |[low, high]| {
                    let kind = low.first_difference(high).map_or("", |order| ["jump", "kink", "change of curvature"][order]);
                    let place = if low.x.abs() < 1e-6 * (slice.range[1] - slice.range[0]) { 0.0 } else { low.x };
                    format!("{kind} at {}", Figure::rounded(place, 5)).into()
                }),
                plots => list([Quantity::Value, Quantity::Gradient, Quantity::Hessian], |quantity| context! {
                    name => quantity.to_string(),
                    svg => curve.draw(quantity, &marks).ok().map(Value::from_safe_string),
                }),
            }
        })
    }
}

/// Whether a slice, which may have come from a file, is one of this formula and can be drawn.
fn fits(slice: &Slice, formula: &Formula) -> bool {
    let inputs = || formula.inputs.iter().zip(&slice.point);
    let row_len = inputs()
        .find(|(input, _)| input.kind == InputKind::Row)
        .map_or(1, |(_, row)| row.len().max(1));
    let [low, high] = slice.range;
    slice.point.len() == formula.inputs.len()
        && inputs().all(|(input, values)| {
            values.len() == if input.kind == InputKind::Row { row_len } else { 1 }
        })
        && slice.input < formula.prediction_inputs().len()
        && (1e-9 * low.abs().max(1.0)..1e100).contains(&(high - low))
}

/// Marks the sample of a finding that is the most wrong, where that can be told, or else its first.
fn mark(finding: &Finding, number: usize, slice: &Slice, is_residual: bool) -> Option<Mark> {
    let column = finding.inputs.get(slice.input)?;
    let width = column.row_len.unwrap_or(1).max(1);
    let errors = finding
        .observed
        .iter()
        .zip(&finding.expected)
        .map(|(observed, expected)| (observed - expected).abs());
    let worst =
        errors.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(position, _)| position);
    let sample = worst * (column.values.len() / width) / finding.observed.len().max(1);
    let origin = if is_residual {
        finding.inputs.get(1)?.values.get(sample)? - slice.point[1][0]
    } else {
        0.0
    };
    let x = column.values.get(sample * width)? - origin;
    (!x.is_nan()).then(|| Mark { number, quantity: finding.quantity.unwrap_or(Quantity::Value), x })
}
