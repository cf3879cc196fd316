//! What parsing gives: formulas, and beside them the tokens and spans that only a macro needs.

use crate::{Argument, Formula};
use proc_macro2::{Ident, Punct, Spacing, Span, TokenStream, TokenTree};
use std::fmt::Display;

/// Everything in one `loss!`.
#[derive(Default)]
pub struct Parsed {
    /// The losses without a mistake.
    pub losses: Vec<Declared>,
    /// The losses with one. A stub for each keeps the mistake from causing errors elsewhere.
    pub failed: Vec<Failed>,
    /// One error for each mistake.
    pub errors: Vec<syn::Error>,
    /// What compiles but is probably not meant.
    pub warnings: Vec<(Span, String)>,
}

/// A loss that parsed and passed every check that needs no numerics.
pub struct Declared {
    /// What it means.
    pub formula: Formula,
    /// Where it was written.
    pub syntax: Syntax,
}

/// What could be read of a loss with a mistake.
pub struct Failed {
    /// Its attributes and doc comments, without `#[no_tests]`.
    pub attributes: Vec<syn::Attribute>,
    /// Its visibility.
    pub visibility: syn::Visibility,
    /// Its name.
    pub name: Ident,
    /// Its arguments. One whose type is wrong counts as a real number.
    pub arguments: Vec<Argument>,
    /// How many of the leading `arguments` are predictions.
    pub predictions: usize,
    /// Its parameters, in order.
    pub parameters: Vec<Ident>,
}

/// The tokens and spans of a loss. Each list runs beside the [`Formula`]'s list of that name.
pub struct Syntax {
    /// Its attributes and doc comments, without `#[no_tests]`.
    pub attributes: Vec<syn::Attribute>,
    /// Its visibility.
    pub visibility: syn::Visibility,
    /// Its name.
    pub name: Ident,
    /// Whether it has `#[no_tests]`.
    pub no_tests: bool,
    /// The name of each input, raw if it was written so.
    pub inputs: Vec<Ident>,
    /// The name of each parameter, raw if it was written so.
    pub parameters: Vec<Ident>,
    /// The default of each parameter.
    pub defaults: Vec<Location>,
    /// Where each node is first written.
    pub nodes: Vec<Location>,
    /// The condition of each requirement.
    pub requirements: Vec<Location>,
    /// Each case.
    pub cases: Vec<Location>,
    /// Each claim.
    pub claims: Vec<Location>,
    /// Each word of an `allow` statement.
    pub allowances: Vec<Ident>,
    /// The expression of the `curvature` statement.
    pub curvature: Option<Location>,
}

/// A run of tokens. Stable Rust cannot join two spans, but an error can reach from one to another.
#[derive(Clone, Copy, Debug)]
pub struct Location {
    /// The first token.
    pub start: Span,
    /// The last token.
    pub end: Span,
}

impl Location {
    /// An error that underlines the whole run.
    pub fn error(self, message: impl Display) -> syn::Error {
        let ends = [self.start, self.end].map(|span| {
            let mut token = Punct::new('.', Spacing::Alone);
            token.set_span(span);
            TokenTree::Punct(token)
        });
        syn::Error::new_spanned(TokenStream::from_iter(ends), message)
    }
}

impl From<Span> for Location {
    fn from(span: Span) -> Self {
        Self { start: span, end: span }
    }
}
