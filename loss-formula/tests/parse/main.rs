//! The front end, from text to formulas and messages.

mod cases;
mod language;
mod limits;
mod mistakes;
mod properties;

use loss_formula::{Formula, Parsed};

fn formula(source: &str) -> Formula {
    source.parse().unwrap_or_else(|error| panic!("{error}\nin {source}"))
}

fn parsed(source: &str) -> Parsed {
    loss_formula::parse(source.parse().expect("balanced brackets"))
}

fn errors(source: &str) -> Vec<String> {
    parsed(source).errors.iter().map(ToString::to_string).collect()
}
