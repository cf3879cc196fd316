//! The value, gradient and Hessian of a formula, each with the named steps that it brings in.

use super::mathml;
use super::term::{self, Term};
use loss_codegen::{Compiled, Graph};
use loss_formula::{Formula, InputKind};
use minijinja::{Value, context};
use std::collections::HashSet;

/// How many named steps of a group are typeset.
const MOST_STEPS: usize = 40;

type Step = (String, Term);

fn group(title: &str, steps: &[Step], results: Vec<(String, &Term)>, remark: &str) -> Value {
    let shown = steps.iter().take(MOST_STEPS).map(|(name, term)| (mathml::name(name), term));
    let rows = shown.chain(results).map(|(left, right)| {
        context! { left => Value::from_safe_string(left), right => Value::from_safe_string(mathml::typeset(right)) }
    });
    let remark = match steps.len().saturating_sub(MOST_STEPS) {
        0 => remark.to_owned(),
        omitted => format!("{omitted} more steps are left out. {remark}"),
    };
    context! { title, rows => rows.collect::<Vec<_>>(), remark }
}

/// Takes the steps that some results rest on out of a list in which each comes before its uses.
fn take_needed(steps: &mut Vec<Step>, results: &[Term]) -> Vec<Step> {
    let mut names = HashSet::new();
    results.iter().for_each(|result| result.collect_names(&mut names));
    for (name, term) in steps.iter().rev() {
        if names.contains(name) {
            term.collect_names(&mut names);
        }
    }
    steps.extract_if(.., |(name, _)| names.contains(name)).collect()
}

pub(super) fn groups(formula: &Formula) -> Vec<Value> {
    let (written, value) = term::as_written(formula);
    let mut groups =
        vec![group("value, as declared", &written, vec![("<mi>ℓ</mi>".into(), &value)], "")];
    let graph = Graph::new(formula);
    let listing = match Compiled::new(&graph) {
        Ok(compiled) => compiled.derivatives_text(),
        Err(error) => {
            return [groups, vec![group("derivatives", &[], Vec::new(), &error.to_string())]]
                .concat();
        }
    };
    // Text that does not parse, as where a name is a keyword, is shown as it is.
    let read =
        |text: &String| Term::parse(text).map_or_else(|| Term::Name(text.clone()), Term::tidied);
    let mut steps: Vec<Step> =
        listing.steps.iter().map(|(name, text)| (name.clone(), read(text))).collect();
    let results: Vec<Term> = listing.results.iter().map(read).collect();
    let inputs = formula.prediction_inputs();
    let has_rows = inputs.iter().any(|input| input.kind == InputKind::Row);
    for (results, is_second) in results.chunks(inputs.len()).zip([false, true]) {
        let mut needed = take_needed(&mut steps, results);
        needed.retain(|step| !written.contains(step));
        let squared = |base: &str| {
            if is_second { format!("<msup>{base}<mn>2</mn></msup>") } else { base.into() }
        };
        let lefts = inputs.iter().map(|input| {
            let (partial, mut by) =
                (r#"<mi mathvariant="normal">∂</mi>"#, mathml::name(&input.name));
            if input.kind == InputKind::Row {
                by = format!("<msub>{by}<mi>index</mi></msub>");
            }
            format!(
                "<mfrac><mrow>{}<mi>ℓ</mi></mrow><mrow>{partial}{}</mrow></mfrac>",
                squared(partial),
                squared(&by)
            )
        });
        let remark = if has_rows && !is_second {
            "A row outside a sum or other reduction stands for its element at the index."
        } else {
            ""
        };
        groups.push(group(
            if is_second { "Hessian" } else { "gradient" },
            &needed,
            lefts.zip(results).collect(),
            remark,
        ));
    }
    groups
}
