//! What the compiler adds to a loss's documentation.

use crate::Compiled;
use loss_formula::{Analysis, Formula};
use proc_macro2::TokenStream;
use quote::quote;

/// A longer gradient is left to the expansion.
const LONGEST_GRADIENT: usize = 40;
/// The most rewrites that are listed.
const MOST_REWRITES: usize = 12;

pub(super) fn docs(formula: &Formula, compiled: &Compiled<'_>, analysis: &Analysis) -> TokenStream {
    let is_formula = |line: &&str| {
        !["///", "#[", "case "].iter().any(|start| line.trim_start().starts_with(start))
    };
    let mut listing: Vec<_> = formula
        .source
        .lines()
        .filter(is_formula)
        .filter(|line| !line.trim().is_empty())
        .map(str::to_owned)
        .collect();
    listing.extend(gradient(formula, compiled));
    listing.extend(analysis.boundaries.iter().map(|boundary| format!("// boundary: {boundary}")));
    let rewrites = compiled.rewrites.iter().take(MOST_REWRITES);
    listing
        .extend(rewrites.map(|(written, stable)| format!("// rewritten: {written} => {stable}")));

    // No token of the language holds a backtick, so nothing in the listing can end its fence.
    let listing = listing.iter().map(|line| format!(" {}", line.replace('`', "")));
    let summary =
        formula.docs.trim().is_empty().then(|| quote!(#[doc = " A loss declared with `loss!`."]));
    quote! {
        #summary
        #[doc = " ```text"]
        #(#[doc = #listing])*
        #[doc = " ```"]
    }
}

fn gradient(formula: &Formula, compiled: &Compiled<'_>) -> Vec<String> {
    let listing = compiled.gradient_text();
    if listing.steps.len() > LONGEST_GRADIENT {
        return vec![format!(
            "// The gradient takes {} steps: see the expansion.",
            listing.steps.len()
        )];
    }
    let written = |name: &str| formula.nodes.iter().any(|node| node.name.as_deref() == Some(name));
    let steps = listing.steps.iter().filter(|step| !written(&step.0));
    let mut lines: Vec<_> = steps.map(|(name, text)| format!("let {name} = {text};")).collect();
    for (input, text) in formula.prediction_inputs().iter().zip(&listing.results) {
        lines.push(format!("gradient by {} = {text}", input.name));
    }
    lines
}
