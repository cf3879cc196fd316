//! From the tokens of a `loss!` to checked formulas: tokens, then a syntax tree, then a graph.

mod grammar;
mod limits;
mod lower;
pub(crate) mod names;
mod print;
mod report;
mod token;
mod tree;

use crate::{Formula, Parsed};
use proc_macro2::{Span, TokenStream};
use std::str::FromStr;

/// Parses and checks the input of one `loss!`. Checks that need numerics are left to
/// [`analyse`](crate::analyse).
pub fn parse(input: TokenStream) -> Parsed {
    let mut report = report::Report::default();
    let tokens = token::read(input, &mut report);
    let items = grammar::items(&tokens, &mut report);
    let (losses, failed) = lower::items(&items, &mut report);
    Parsed { losses, failed, errors: report.errors(), warnings: report.warnings() }
}

/// Parses one loss with its helpers, as [`Formula::source`] holds them.
impl FromStr for Formula {
    type Err = syn::Error;

    fn from_str(source: &str) -> syn::Result<Self> {
        let Parsed { mut losses, errors, .. } = parse(source.parse()?);
        let combined = errors.into_iter().reduce(|mut all, error| {
            all.combine(error);
            all
        });
        match (combined, losses.len()) {
            (Some(errors), _) => Err(errors),
            (None, 1) => Ok(losses.remove(0).formula),
            (None, count) => {
                Err(syn::Error::new(Span::call_site(), format!("expected one loss, found {count}")))
            }
        }
    }
}
