//! Losses and helpers.

use super::Parser;
use super::statement::Place;
use crate::parse::report::{Report, Site};
use crate::parse::token::{Cursor, Token};
use crate::parse::tree::{Attributes, Block, Expr, Helper, Items, Loss, Name, Signature};
use proc_macro2::TokenStream;

const ITEM: &str = "a loss, `pub Name(pred, target) { … }`, or a helper, `fn name(x) { … }`";

/// Words that start a Rust item or a statement, and so cannot be the name of a loss.
const FOREIGN: &[&str] = &["const", "enum", "impl", "let", "mod", "static", "struct", "use"];

/// Parses the input of one `loss!`.
pub fn items(tokens: &[Token], report: &mut Report) -> Items {
    let mut items = Items::default();
    let Some(last) = tokens.last() else { return items };
    let mut parser = Parser { report, depth: 0 };
    let mut cursor = Cursor::new(tokens, last.site.last_token());
    while !cursor.is_done() {
        if cursor.eat(";").or_else(|| cursor.eat(",")).is_none() {
            parser.item(&mut cursor, &mut items);
        }
    }
    items
}

/// What follows an item's name, where it is there.
struct Parts<'t> {
    arguments: Option<&'t Token>,
    body: Option<&'t Token>,
}

impl Parser<'_> {
    fn item(&mut self, cursor: &mut Cursor, items: &mut Items) {
        let raised = self.report.raised();
        let attributes = self.attributes(cursor);
        let start = cursor.site();
        let visibility = self.visibility(cursor);
        let is_helper = cursor.eat("fn").is_some();
        let is_misplaced =
            FOREIGN.contains(&cursor.ahead(0)) || cursor.rest.get(1).is_some_and(Token::is_word);
        let name = if is_misplaced {
            cursor.expected(ITEM, self.report)
        } else {
            self.new_name(cursor, ITEM)
        };
        let Some(name) = name else {
            cursor.take_until(&["{", ";"]);
            cursor.take();
            return;
        };
        let parts = self.parts(cursor, &name);
        let is_whole = parts.arguments.is_some() && parts.body.is_some();
        if is_helper {
            let is_public = !matches!(visibility, syn::Visibility::Inherited);
            let mut helper = self.helper(&attributes, is_public.then_some(start), name, &parts);
            helper.is_broken = !is_whole || self.report.raised() > raised;
            items.helpers.push(helper);
        } else {
            let signature =
                parts.arguments.map_or_else(Signature::default, |list| self.signature(list));
            let mut body = self.body(parts.body, name.site, Place::Loss);
            if parts.arguments.is_none() {
                body.forget_names_in(parts.body);
            }
            let is_broken = !is_whole || self.report.raised() > raised;
            items.losses.push(Loss { attributes, visibility, name, signature, body, is_broken });
        }
    }

    fn visibility(&mut self, cursor: &mut Cursor) -> syn::Visibility {
        let Some(keyword) = cursor.eat("pub") else { return syn::Visibility::Inherited };
        let scope = cursor.eat("(");
        let tokens: TokenStream =
            [keyword].into_iter().chain(scope).map(|token| token.tree.clone()).collect();
        syn::parse2(tokens).unwrap_or_else(|_| {
            let site = keyword.site.to(cursor.previous);
            self.report.error(site, "expected `pub` or `pub(crate)`, and then the loss's name");
            syn::Visibility::Inherited
        })
    }

    fn parts<'t>(&mut self, cursor: &mut Cursor<'t>, name: &Name) -> Parts<'t> {
        let raised = self.report.raised();
        if cursor.at("<") {
            let start = cursor.site();
            cursor.take_until(&["(", "{"]);
            let message = "remove the generics: one formula serves both `f32` and `f64`";
            self.report.error(start.to(cursor.previous), message);
        }
        let arguments = cursor.eat("(");
        if arguments.is_none() && self.report.raised() == raised {
            let wanted = format!("the arguments, as in `{}(pred, target)`", name.text);
            cursor.expected::<()>(&wanted, self.report);
        }
        if cursor.at("->") {
            let start = cursor.site();
            cursor.take_until(&["{", ";"]);
            let message = "remove the return type: one formula serves both `f32` and `f64`";
            self.report.error(start.to(cursor.previous), message);
        } else if !cursor.at("{") && self.report.raised() == raised {
            cursor.expected::<()>("the formula, in `{ … }`", self.report);
        }
        cursor.take_until(&["{", ";", "pub", "fn", "#"]);
        let body = cursor.eat("{");
        Parts {
            arguments: arguments.filter(|group| !group.refused),
            body: body.filter(|group| !group.refused),
        }
    }

    fn helper(
        &mut self,
        attributes: &Attributes,
        public: Option<Site>,
        name: Name,
        parts: &Parts,
    ) -> Helper {
        if let Some(site) = attributes.first_other {
            self.report.error(site, "a helper is inlined and takes no attributes: remove this");
        }
        if let Some(site) = public {
            let message =
                "a helper cannot be `pub`: remove `pub`, or to declare a loss remove `fn`";
            self.report.error(site, message);
        }
        let raised = self.report.raised();
        let arguments = parts.arguments.map_or_else(Vec::new, |list| self.helper_arguments(list));
        let is_unread = parts.arguments.is_none() || self.report.raised() > raised;
        let place = if public.is_some() { Place::Loss } else { Place::Helper };
        let mut body = self.body(parts.body, name.site, place);
        if is_unread || public.is_some() {
            body.forget_names_in(parts.body);
        }
        Helper { name, arguments, body, is_broken: false }
    }

    fn helper_arguments(&mut self, list: &Token) -> Vec<Name> {
        let argument = |parser: &mut Self, cursor: &mut Cursor| {
            let name = parser.new_name(cursor, "the name of an argument")?;
            if cursor.at(":") {
                let start = cursor.site();
                cursor.take_until(&[","]);
                let message =
                    format!("a helper's argument has no type: write `{}` alone", name.text);
                parser.report.error(start.to(cursor.previous), message);
            }
            Some(name)
        };
        self.separated(list.contents(), argument, |_| None)
    }

    fn body(&mut self, braces: Option<&Token>, name: Site, place: Place) -> Block {
        match braces {
            Some(braces) => self.block(braces, place),
            None => Block { statements: Vec::new(), result: Expr::invalid(name) },
        }
    }
}
