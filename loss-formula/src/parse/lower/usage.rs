//! Warnings for what is declared and has no effect. As in Rust, a leading `_` silences them.

use crate::parse::report::{Report, Site};
use crate::parse::tree::{Helper, Name};
use crate::{Formula, Op};
use std::collections::BTreeSet;

pub fn warn_of_helpers(helpers: &[Helper], used: &BTreeSet<usize>, report: &mut Report) {
    for (position, Helper { name, .. }) in helpers.iter().enumerate() {
        if !used.contains(&position) {
            warn(name.site, "helper", &name.text, report);
        }
    }
}

pub fn warn_of_loss(
    formula: &Formula,
    inputs: &[&Name],
    parameters: &[&Name],
    unread: &[(Site, String)],
    report: &mut Report,
) {
    for (site, name) in unread {
        warn(*site, "variable", name, report);
    }
    // What only an unused `let` reads is unused too, but that is the same mistake.
    if unread.iter().any(|(_, name)| !name.starts_with('_')) {
        return;
    }
    // A requirement uses a parameter only where it bounds a sample, not just the parameter itself.
    let on_samples = formula.requirements.iter().map(|required| required.condition).filter(|&id| {
        let depends = formula.node(id).depends;
        depends.data || depends.prediction
    });
    let curvature = formula.curvature.iter().flatten().copied();
    let live = formula.reachable(on_samples.chain(curvature).chain([formula.value]));
    let mut inputs: Vec<_> = inputs.iter().map(Some).collect();
    let mut parameters: Vec<_> = parameters.iter().map(Some).collect();
    for (node, _) in formula.nodes.iter().zip(live).filter(|(_, is_live)| *is_live) {
        match node.op {
            Op::Input(input) => inputs[input] = None,
            Op::Parameter(parameter) => parameters[parameter] = None,
            _ => {}
        }
    }
    for (kind, names) in [("argument", inputs), ("parameter", parameters)] {
        for name in names.into_iter().flatten() {
            warn(name.site, kind, &name.text, report);
        }
    }
}

fn warn(site: Site, kind: &str, name: &str, report: &mut Report) {
    if !name.starts_with('_') {
        let fix = format!("use it, remove it, or call it `_{name}`");
        report.warn(site, format!("unused {kind} `{name}`: {fix}"));
    }
}
