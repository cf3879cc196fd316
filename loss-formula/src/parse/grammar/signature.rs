//! The arguments of a loss.

use super::{Parser, words};
use crate::ArgumentKind;
use crate::parse::token::{Cursor, Token};
use crate::parse::tree::{Argument, Name, Signature};

const ARGUMENT: &str = "an argument such as `target`, `observed: bool`, `logits: [_]` or `[x, y]`";

impl Parser<'_> {
    pub(super) fn signature(&mut self, list: &Token) -> Signature {
        let mut signature = Signature { predictions: 1, ..Signature::default() };
        let mut cursor = list.contents();
        let raised = self.report.raised();
        if let Some(tuple) = cursor.eat("(") {
            signature.arguments = self.arguments(tuple.contents());
            signature.predictions = signature.arguments.len();
            if cursor.at(":") {
                let message = "write each type beside its name: `(mean: [_], log_var: [_])`";
                self.report.error(cursor.site(), message);
                signature.arguments.iter_mut().for_each(|argument| argument.is_broken = true);
            } else if !cursor.is_done() && !cursor.at(",") {
                cursor.expected::<()>("`,`", self.report);
            }
            cursor.take_until(&[","]);
            cursor.take();
        }
        signature.arguments.extend(self.arguments(cursor));
        signature.predictions = signature.predictions.min(signature.arguments.len());
        if signature.predictions == 0 && self.report.raised() == raised {
            self.report.error(list.site, "a loss needs a prediction: write `(pred, target)`");
        }
        if self.report.raised() > raised {
            words(&list.inner, &mut signature.unread);
            return signature;
        }
        for argument in &mut signature.arguments[..signature.predictions] {
            if matches!(argument.kind, ArgumentKind::Bool | ArgumentKind::Index) {
                let message = "the prediction comes first, and derivatives are taken by it: \
                               it must be a real number or a row";
                self.report.error(argument.names[0].site, message);
                argument.kind = ArgumentKind::Real;
                argument.is_broken = true;
            }
        }
        signature
    }

    fn arguments(&mut self, cursor: Cursor) -> Vec<Argument> {
        self.separated(cursor, Self::argument, |_| None)
    }

    fn argument(&mut self, cursor: &mut Cursor) -> Option<Argument> {
        if cursor.at("(") {
            let message = "only the first argument can be a tuple, of predictions: \
                           remove these parentheses";
            return self.report.refuse(cursor.site(), message);
        }
        if let Some(row) = cursor.eat("[") {
            return self.fixed_row(row);
        }
        let name = self.new_name(cursor, ARGUMENT)?;
        let kind = match cursor.eat(":") {
            Some(_) => self.kind(cursor, &name),
            None => Some(ArgumentKind::Real),
        };
        let is_broken = kind.is_none();
        Some(Argument { names: vec![name], kind: kind.unwrap_or(ArgumentKind::Real), is_broken })
    }

    fn fixed_row(&mut self, row: &Token) -> Option<Argument> {
        if row.inner.is_empty() {
            return self.report.refuse(row.site, "name the row's elements, as in `[x, y]`");
        }
        let element =
            |parser: &mut Self, cursor: &mut Cursor| parser.new_name(cursor, "an element's name");
        let names = self.separated(row.contents(), element, |_| None);
        let kind = ArgumentKind::Fixed(names.len());
        (!names.is_empty()).then_some(Argument { names, kind, is_broken: false })
    }

    fn kind(&mut self, cursor: &mut Cursor, name: &Name) -> Option<ArgumentKind> {
        let start = cursor.previous;
        let tokens = cursor.take_until(&[","]);
        let name = &name.text;
        let texts: Vec<&str> = tokens.iter().map(|token| &*token.text).collect();
        let inside: Vec<&str> =
            tokens.iter().flat_map(|token| &token.inner).map(|token| &*token.text).collect();
        let message = match (&*texts, &*inside) {
            (["bool"], _) => return Some(ArgumentKind::Bool),
            (["usize"], _) => return Some(ArgumentKind::Index),
            (["["], ["_"]) => return Some(ArgumentKind::Row),
            (["f32" | "f64"], _) => format!(
                "a real number has no type, since one formula serves both `f32` and `f64`: \
                 write `{name}` alone"
            ),
            ([.., "["], [_, ";", ..]) => {
                "a row of fixed length is written by naming its elements, as in `[x, y]`".to_owned()
            }
            ([.., "["] | ["Vec", ..], _) => format!(
                "a declaration describes one sample: write `{name}` alone for a number, \
                 or `{name}: [_]` for a row"
            ),
            _ => format!(
                "unknown type: write `{name}` alone for a number, `{name}: bool`, \
                 `{name}: usize` for an index, or `{name}: [_]` for a row"
            ),
        };
        let start = tokens.first().map_or(start, |token| token.site);
        self.report.refuse(start.to(cursor.previous), message)
    }
}
