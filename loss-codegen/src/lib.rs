//! The compiler behind `loss!`, as a plain library. Use the macro through `loss-core`.
//!
//! Data flows one way. `stabilise` brings a checked formula into a [`Graph`] and rewrites it,
//! `derive` adds its derivatives, `lower` spells all of it out in the operations that kernels have,
//! `schedule` orders those, and `emit` prints them.

#![allow(clippy::mutable_key_type, reason = "an `Expr` is hashed and ordered by its id alone")]

mod algebra;
mod compile;
mod derive;
mod emit;
mod graph;
mod lower;
mod names;
mod schedule;
mod simplify;
mod stabilise;
mod text;
mod undefined;

pub use compile::{Compiled, TooLarge};
pub use graph::{Along, Binary, Expr, Graph, Level, Literal, Op, Reduce, Unary, Zero, below};
pub use text::Listing;

use loss_formula::{Declared, Failed};
use proc_macro2::TokenStream;

/// How generated code names our crates, which users may have renamed.
pub struct Paths {
    /// `loss-core`.
    pub core: TokenStream,
    /// `loss-verify`, if it is a dependency.
    pub verify: Option<TokenStream>,
}

/// What `loss! { input }` expands to, with its errors and warnings.
pub fn expand(paths: &Paths, input: TokenStream) -> TokenStream {
    let parsed = loss_formula::parse(input);
    let errors = parsed.errors.into_iter().map(syn::Error::into_compile_error);
    let warnings = parsed.warnings.iter().map(|(span, message)| emit::warning(*span, message));
    let stubs = parsed.failed.iter().map(|failed| emit::stub(paths, failed));
    let losses = parsed.losses.iter().map(|declared| expand_loss(paths, declared));
    errors.chain(warnings).chain(stubs).chain(losses).collect()
}

fn expand_loss(paths: &Paths, declared: &Declared) -> TokenStream {
    let Declared { formula, syntax } = declared;
    let analysis = loss_formula::analyse(formula);
    let graph = Graph::new(formula);
    let mut tokens = match Compiled::new(&graph) {
        Ok(compiled) => emit::loss(paths, declared, &compiled, &analysis),
        Err(error) => {
            let failed = Failed {
                attributes: syntax.attributes.clone(),
                visibility: syntax.visibility.clone(),
                name: syntax.name.clone(),
                arguments: formula.arguments.clone(),
                predictions: formula.predictions,
                parameters: syntax.parameters.clone(),
            };
            let error = syn::Error::new(syntax.name.span(), error).into_compile_error();
            [error, emit::stub(paths, &failed)].into_iter().collect()
        }
    };
    tokens.extend(analysis.problems.iter().map(|problem| {
        let location = syntax.location(problem.place);
        match problem.is_error {
            true => location.error(&problem.message).into_compile_error(),
            false => emit::warning(location.start, &problem.message),
        }
    }));
    tokens
}
