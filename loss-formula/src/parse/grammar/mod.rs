//! From tokens to the syntax tree.
//!
//! The grammar is a small part of Rust's, parsed here and not by syn, whose recursion has no
//! bound and which stops at the first mistake. A mistake spoils only the innermost bracket,
//! list item or statement that holds it.

mod attribute;
mod expression;
mod item;
mod number;
mod signature;
mod statement;

use super::report::Report;
use super::token::{Cursor, Token};
use super::tree::Name;
use proc_macro2::TokenTree;

pub use item::items;

struct Parser<'r> {
    report: &'r mut Report,
    depth: usize,
}

impl Parser<'_> {
    /// A name that is being defined.
    fn new_name(&mut self, cursor: &mut Cursor, wanted: &str) -> Option<Name> {
        let Some(name) = cursor.peek().and_then(name_of) else {
            return cursor.expected(wanted, self.report);
        };
        let token = cursor.take()?;
        if token.text == "_" {
            self.report.error(name.site, "a name is needed here: write one such as `_unused`");
        } else if name.is_reserved() {
            let message = format!("`{}` is a Rust keyword: choose another name", name.text);
            self.report.error(name.site, message);
        }
        Some(name)
    }

    /// The items of a list with commas, to the end of `cursor`. One that fails is handed to
    /// `failed` as its tokens.
    fn separated<T>(
        &mut self,
        mut cursor: Cursor,
        mut item: impl FnMut(&mut Self, &mut Cursor) -> Option<T>,
        mut failed: impl FnMut(&[Token]) -> Option<T>,
    ) -> Vec<T> {
        let mut items = Vec::new();
        while !cursor.is_done() {
            let mut start = cursor;
            let mut parsed = item(self, &mut cursor);
            if parsed.is_some() && !cursor.is_done() && !cursor.at(",") {
                parsed = cursor.expected("`,`", self.report);
            }
            if parsed.is_none() {
                parsed = failed(start.take_until(&[","]));
                cursor = start;
            }
            items.extend(parsed);
            cursor.eat(",");
        }
        items
    }
}

fn name_of(token: &Token) -> Option<Name> {
    let TokenTree::Ident(ident) = &token.tree else { return None };
    let text = token.text.strip_prefix("r#").unwrap_or(&token.text).to_owned();
    Some(Name { text, ident: ident.clone(), site: token.site })
}

/// Every word among `tokens`, at any depth.
fn words(tokens: &[Token], found: &mut Vec<Name>) {
    for token in tokens {
        found.extend(name_of(token));
        words(&token.inner, found);
    }
}
