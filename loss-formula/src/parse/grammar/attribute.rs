//! Attributes and doc comments.

use super::Parser;
use crate::parse::token::{Cursor, Token};
use crate::parse::tree::Attributes;
use proc_macro2::{Spacing, TokenStream, TokenTree};
use syn::{Expr, ExprLit, Lit, Meta, MetaNameValue};

impl Parser<'_> {
    pub(super) fn attributes(&mut self, cursor: &mut Cursor) -> Attributes {
        let mut attributes = Attributes::default();
        while let Some(pound) = cursor.eat("#") {
            let is_inner = cursor.eat("!").is_some();
            let Some(brackets) = cursor.eat("[") else {
                self.report
                    .error(pound.site, "`#` starts an attribute: a comment starts with `//`");
                continue;
            };
            let site = pound.site.to(brackets.site);
            let Some(meta) = meta(&brackets.inner).filter(|_| !is_inner) else {
                if !brackets.refused {
                    self.report.error(site, "expected `#[attribute]` or a `///` comment");
                }
                continue;
            };
            if !meta.path().is_ident("doc") {
                attributes.first_other.get_or_insert(site);
            } else if let Meta::NameValue(MetaNameValue { value: Expr::Lit(value), .. }) = &meta
                && let Lit::Str(text) = &value.lit
            {
                let unspaced = |line: &str| line.strip_prefix(' ').unwrap_or(line).to_owned();
                attributes.docs.extend(text.value().split('\n').map(unspaced));
            }
            if meta.path().is_ident("no_tests") {
                attributes.no_tests = true;
                if !matches!(meta, Meta::Path(_)) {
                    self.report.error(site, "`no_tests` takes no arguments: write `#[no_tests]`");
                }
                continue;
            }
            attributes.passed_on.push(syn::Attribute {
                pound_token: syn::Token![#](pound.tree.span()),
                style: syn::AttrStyle::Outer,
                bracket_token: syn::token::Bracket(brackets.tree.span()),
                meta,
            });
        }
        attributes
    }
}

/// The value after `=` is kept as tokens, because syn would recurse into it without a bound.
fn meta(tokens: &[Token]) -> Option<Meta> {
    if let [only] = tokens
        && only.is_fragment()
    {
        return meta(&only.inner);
    }
    let Some(equals) = tokens.iter().position(|token| token.text == "=") else {
        return syn::parse2(stream(tokens)).ok();
    };
    let Meta::Path(path) = syn::parse2(stream(&tokens[..equals])).ok()? else { return None };
    let value = match &tokens[equals + 1..] {
        [] => return None,
        [Token { tree: TokenTree::Literal(literal), .. }] => {
            Expr::Lit(ExprLit { attrs: Vec::new(), lit: Lit::new(literal.clone()) })
        }
        value => Expr::Verbatim(stream(value)),
    };
    let eq_token = syn::Token![=](tokens[equals].tree.span());
    Some(Meta::NameValue(MetaNameValue { path, eq_token, value }))
}

fn stream(tokens: &[Token]) -> TokenStream {
    let mut trees = Vec::new();
    for token in tokens {
        trees.push(token.tree.clone());
        if let (TokenTree::Punct(first), Some(second)) = (&token.tree, token.text.chars().nth(1)) {
            let mut second = proc_macro2::Punct::new(second, Spacing::Alone);
            second.set_span(first.span());
            trees.push(second.into());
        }
    }
    trees.into_iter().collect()
}
