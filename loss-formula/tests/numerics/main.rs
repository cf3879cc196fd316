//! The evaluator, the sampler and the analysis, on declarations as users write them.

mod boundaries;
mod claims;
mod evaluation;
mod random;
mod sampling;
mod textbook;
mod warnings;

use loss_formula::{Analysis, Formula, analyse};

fn formula(text: &str) -> Formula {
    text.parse().unwrap_or_else(|error| panic!("{text}: {error}"))
}

fn analysis(text: &str) -> Analysis {
    analyse(&formula(text))
}

/// The messages of the errors, or of the warnings.
fn messages(text: &str, are_errors: bool) -> Vec<String> {
    let problems = analysis(text).problems.into_iter();
    problems
        .filter(|problem| problem.is_error == are_errors)
        .map(|problem| problem.message)
        .collect()
}

/// Fails with every row of a table that gives a complaint, and not only the first.
fn each<T>(table: &[T], complaint: impl Fn(&T) -> Option<String>) {
    let complaints: Vec<_> = table.iter().filter_map(complaint).collect();
    assert!(complaints.is_empty(), "\n{}", complaints.join("\n"));
}

/// Each declaration has exactly one error, or one warning, and it holds the given text.
fn each_gives(are_errors: bool, table: &[(&str, &str)]) {
    each(table, |(text, expected)| {
        let found = messages(text, are_errors);
        (found.len() != 1 || !found[0].contains(expected)).then(|| format!("{text}\n    {found:?}"))
    });
}

fn none_gives(are_errors: bool, table: &[&str]) {
    each(table, |text| {
        let found = messages(text, are_errors);
        (!found.is_empty()).then(|| format!("{text}\n    {found:?}"))
    });
}
