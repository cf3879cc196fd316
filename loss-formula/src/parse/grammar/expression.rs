//! Expressions, by precedence climbing.

use super::statement::Place;
use super::{Parser, name_of, number};
use crate::parse::limits;
use crate::parse::print::quoted;
use crate::parse::report::Site;
use crate::parse::token::{Cursor, Token, too_deep};
use crate::parse::tree::{Expr, ExprKind, Name, Operator, Suffix};
use proc_macro2::{Literal, TokenTree};

pub const NO_LOOPS: &str = "there are no loops: arithmetic on a row goes element by element, \
                            and `sum(…)` adds it up";

impl Parser<'_> {
    pub(super) fn expression(&mut self, cursor: &mut Cursor) -> Option<Expr> {
        let expr = self.binary(cursor, 0)?;
        match stray_operator(cursor.ahead(0)) {
            Some(message) => self.report.refuse(cursor.site(), message),
            None => Some(expr),
        }
    }

    /// An expression that takes all of `cursor`.
    pub(super) fn whole(&mut self, mut cursor: Cursor) -> Expr {
        let start = cursor.site();
        match self.expression(&mut cursor) {
            Some(expr) if cursor.is_done() => expr,
            Some(expr) => {
                cursor.expected::<()>("an operator such as `*`", self.report);
                Expr::new(ExprKind::Invalid(vec![expr]), start)
            }
            None => Expr::invalid(start),
        }
    }

    /// An expression whose operators all bind tighter than `floor`.
    fn binary(&mut self, cursor: &mut Cursor, floor: u8) -> Option<Expr> {
        let next = |cursor: &Cursor| Operator::from_symbol(cursor.ahead(0));
        let mut left = self.power(cursor)?;
        while let Some(level) = next(cursor).map(Operator::precedence).filter(|&l| l > floor) {
            let mut rest = Vec::new();
            while let Some(operator) = next(cursor).filter(|next| next.precedence() == level) {
                cursor.take();
                rest.push((operator, self.binary(cursor, level)?));
            }
            left = self.chain(left, rest, cursor.previous);
        }
        Some(left)
    }

    fn chain(&mut self, first: Expr, rest: Vec<(Operator, Expr)>, end: Site) -> Expr {
        let site = first.site.to(end);
        let [(one @ Operator::Compare(_), middle), (other, last), ..] = &rest[..] else {
            return Expr::new(ExprKind::Chain(first, rest), site);
        };
        let [a, b, c] = [&first, middle, last].map(quoted);
        let (one, other) = (one.symbol(), other.symbol());
        let message =
            format!("comparisons cannot be chained: write `{a} {one} {b} && {b} {other} {c}`");
        self.report.error(site, message);
        let parts = [first].into_iter().chain(rest.into_iter().map(|(_, operand)| operand));
        Expr::new(ExprKind::Invalid(parts.collect()), site)
    }

    /// An operand, with any `**` or `^` that was meant as a power.
    fn power(&mut self, cursor: &mut Cursor) -> Option<Expr> {
        let base = self.unary(cursor)?;
        if matches!(cursor.ahead(0), "**" | "^") {
            self.false_power(base, cursor)
        } else {
            Some(base)
        }
    }

    fn false_power(&mut self, base: Expr, cursor: &mut Cursor) -> Option<Expr> {
        let operator = cursor.take()?;
        let exponent = self.unary(cursor)?;
        let (mut base_shown, mut sign) = (&base, "");
        if let ExprKind::Neg(inner) = &*base.kind {
            (base_shown, sign) = (inner, "-");
        }
        let exponent_text = quoted(&exponent);
        let function = if exponent_text.parse::<i32>().is_ok() { "powi" } else { "powf" };
        let message = format!(
            "`{}` is not a power in Rust: write `{sign}{}.{function}({exponent_text})`",
            operator.text,
            quoted(base_shown)
        );
        self.report.error(operator.site, message);
        let start = base.site;
        let mut parts = vec![base, exponent];
        while cursor.eat("**").or_else(|| cursor.eat("^")).is_some() {
            parts.push(self.unary(cursor)?);
        }
        Some(Expr::new(ExprKind::Invalid(parts), start.to(cursor.previous)))
    }

    /// Every cycle of the grammar passes through here, so this is where depth is counted.
    fn unary(&mut self, cursor: &mut Cursor) -> Option<Expr> {
        if self.depth >= limits::NESTING {
            return self.report.refuse(cursor.site(), too_deep());
        }
        self.depth += 1;
        let expr = match cursor.ahead(0) {
            "-" => self.prefixed(cursor, ExprKind::Neg),
            "!" => self.prefixed(cursor, ExprKind::Not),
            _ => self.primary(cursor).and_then(|primary| self.suffixed(primary, cursor)),
        };
        self.depth -= 1;
        expr
    }

    fn prefixed(&mut self, cursor: &mut Cursor, kind: fn(Expr) -> ExprKind) -> Option<Expr> {
        let start = cursor.take()?.site;
        Some(Expr::new(kind(self.unary(cursor)?), start.to(cursor.previous)))
    }

    fn suffixed(&mut self, base: Expr, cursor: &mut Cursor) -> Option<Expr> {
        let mut suffixes = Vec::new();
        loop {
            if let Some(brackets) = cursor.eat("[") {
                suffixes.push(Suffix::Index(self.whole(brackets.contents()), brackets.site));
            } else if cursor.eat(".").is_some() {
                let (name, list) = self.method(cursor)?;
                suffixes.push(Suffix::Method(name, self.list(list), list.site));
            } else if suffixes.is_empty() {
                return Some(base);
            } else {
                let site = base.site.to(cursor.previous);
                return Some(Expr::new(ExprKind::Suffixed(base, suffixes), site));
            }
        }
    }

    fn method<'t>(&mut self, cursor: &mut Cursor<'t>) -> Option<(Name, &'t Token)> {
        let Some(name) = cursor.peek().and_then(name_of) else {
            return cursor.expected("a function after `.`", self.report);
        };
        cursor.take();
        match cursor.eat("(") {
            Some(list) => Some((name, list)),
            None => {
                let message = format!("a method needs parentheses: write `.{}()`", name.text);
                self.report.refuse(name.site, message)
            }
        }
    }

    fn primary(&mut self, cursor: &mut Cursor) -> Option<Expr> {
        let Some(token) = cursor.peek().filter(|token| can_start(token)) else {
            return self.no_operand(cursor);
        };
        cursor.take();
        match &token.tree {
            TokenTree::Literal(literal) => Some(self.literal(literal, token)),
            TokenTree::Ident(_) if token.text == "if" => self.conditional(token.site, cursor),
            TokenTree::Ident(_) => self.word(token, cursor),
            _ => Some(self.group(token)),
        }
    }

    fn no_operand(&mut self, cursor: &Cursor) -> Option<Expr> {
        let message = match cursor.ahead(0) {
            "|" | "||" => "for a magnitude write `abs(x)` or `norm(row)`; there are no closures",
            "&" => "remove `&`: everything is passed by value",
            "+" => "remove this `+`: Rust has no unary plus",
            "." => "a number starts with a digit: write `0.5`, not `.5`",
            "for" | "while" | "loop" => NO_LOOPS,
            "match" => "there is no `match`: write `if … { … } else { … }`",
            _ => return cursor.expected("an expression", self.report),
        };
        self.report.refuse(cursor.site(), message)
    }

    fn literal(&mut self, literal: &Literal, token: &Token) -> Expr {
        let magnitude = match number::read(literal, &token.text) {
            Ok(number) => Expr::new(ExprKind::Number(number), token.site),
            Err(message) => {
                self.report.error(token.site, message);
                return Expr::invalid(token.site);
            }
        };
        if !token.text.starts_with('-') {
            return magnitude;
        }
        Expr::new(ExprKind::Fragment(Expr::new(ExprKind::Neg(magnitude), token.site)), token.site)
    }

    fn word(&mut self, token: &Token, cursor: &mut Cursor) -> Option<Expr> {
        if cursor.at("::") || cursor.at("!") {
            return Some(self.outside_item(token, cursor));
        }
        let kind = match &*token.text {
            "true" => ExprKind::Truth(true),
            "false" => ExprKind::Truth(false),
            _ => match cursor.eat("(") {
                Some(list) => ExprKind::Call(name_of(token)?, self.list(list)),
                None => ExprKind::Name(name_of(token)?),
            },
        };
        Some(Expr::new(kind, token.site.to(cursor.previous)))
    }

    /// A path or a macro call.
    fn outside_item(&mut self, first: &Token, cursor: &mut Cursor) -> Expr {
        let mut last = first;
        while cursor.eat("::").is_some() && cursor.peek().is_some_and(Token::is_word) {
            last = cursor.take().unwrap_or(last);
        }
        let site = first.site.to(last.site);
        if cursor.eat("!").is_some() {
            cursor.take();
            self.report
                .error(site, "a formula cannot call a macro: write a helper, `fn name(x) { … }`");
            return Expr::invalid(site);
        }
        let fix = crate::parse::names::without_path(&last.text);
        self.report.error(site, format!("a formula cannot use outside items: {fix}"));
        let arguments = cursor.eat("(").map_or_else(Vec::new, |list| self.list(list));
        Expr::new(ExprKind::Invalid(arguments), site)
    }

    fn group(&mut self, group: &Token) -> Expr {
        let has = |text: &str| group.inner.iter().any(|token| token.text == text);
        let kind = match &*group.text {
            "{" => ExprKind::Block(self.block(group, Place::Expression)),
            "[" if has(";") => self.repeat(group),
            "[" => ExprKind::List(self.list(group)),
            "(" if has(",") => ExprKind::Tuple(self.list(group)),
            "(" => ExprKind::Parenthesised(self.whole(group.contents())),
            _ => ExprKind::Fragment(self.whole(group.contents())),
        };
        Expr::new(kind, group.site)
    }

    fn repeat(&mut self, brackets: &Token) -> ExprKind {
        let mut cursor = brackets.contents();
        let element = cursor.take_until(&[";"]);
        let element = self.whole(Cursor::new(element, cursor.site()));
        cursor.take();
        ExprKind::Repeat(element, self.whole(cursor))
    }

    fn list(&mut self, group: &Token) -> Vec<Expr> {
        self.separated(group.contents(), Self::expression, |_| Some(Expr::invalid(group.site)))
    }

    /// What follows an `if` at `start`.
    fn conditional(&mut self, start: Site, cursor: &mut Cursor) -> Option<Expr> {
        let mut branches = Vec::new();
        let mut keyword = start;
        loop {
            let condition = self.expression(cursor)?;
            let braces = self.branch(cursor)?;
            branches.push((condition, self.block(braces, Place::Expression)));
            if cursor.eat("else").is_none() {
                let message = "this `if` has no `else`: a loss needs a value everywhere, \
                               so add `else { … }`";
                self.report.error(keyword, message);
                let parts = branches
                    .into_iter()
                    .flat_map(|(test, block)| [test, Expr::new(ExprKind::Block(block), start)]);
                return Some(Expr::new(ExprKind::Invalid(parts.collect()), start));
            }
            let Some(next) = cursor.eat("if") else { break };
            keyword = next.site;
        }
        let braces = self.branch(cursor)?;
        let otherwise = self.block(braces, Place::Expression);
        Some(Expr::new(ExprKind::If(branches, otherwise), start.to(braces.site)))
    }

    fn branch<'t>(&mut self, cursor: &mut Cursor<'t>) -> Option<&'t Token> {
        cursor.eat("{").or_else(|| cursor.expected("a branch in `{ … }`", self.report))
    }
}

fn can_start(token: &Token) -> bool {
    !matches!(token.tree, TokenTree::Punct(_))
        && !matches!(&*token.text, "let" | "else" | "for" | "while" | "loop" | "match" | "return")
}

/// The fix for an operator of Rust, or of mathematics, that the language lacks.
fn stray_operator(text: &str) -> Option<&'static str> {
    Some(match text {
        "=" => "`=` does not compare: write `==`",
        "&" | "and" => "write `&&` to join conditions",
        "|" | "or" => "write `||` to join conditions",
        "%" => "there is no remainder: for a periodic loss use `sin` or `cos`",
        "as" => {
            "there are no casts: every number is real, and a condition becomes one by \
                 `if c { 1 } else { 0 }`"
        }
        "?" => "there is no `?`: write `if … { … } else { … }`",
        ".." => "there are no ranges: compare with `<` and `&&`, or pick with `row[index]`",
        _ => return None,
    })
}
