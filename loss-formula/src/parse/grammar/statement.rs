//! Blocks and their statements.

use super::{Parser, name_of, words};
use crate::parse::names::closest;
use crate::parse::token::{Cursor, Token};
use crate::parse::tree::{Block, Case, Expr, Name, Statement};

/// These start a statement only where an expression cannot, so they remain legal names.
const KEYWORDS: [&str; 6] = ["param", "require", "claim", "allow", "curvature", "case"];

/// What a block belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Loss,
    Helper,
    Expression,
}

impl Block {
    /// Keeps quiet about unknown names, where what should have defined them could not be read.
    pub(super) fn forget_names_in(&mut self, braces: Option<&Token>) {
        let mut names = Vec::new();
        words(braces.map_or(&[], |braces| &braces.inner), &mut names);
        self.statements.insert(0, Statement::Invalid(names));
    }
}

impl Parser<'_> {
    pub(super) fn block(&mut self, braces: &Token, place: Place) -> Block {
        let raised = self.report.raised();
        let mut cursor = braces.contents();
        let statements = self.statements(&mut cursor, place);
        let result = if cursor.is_done() {
            if self.report.raised() == raised {
                let message = "the block has no value: end it with an expression, without a `;`";
                self.report.error(braces.site.last_token(), message);
            }
            Expr::invalid(braces.site)
        } else {
            self.result(cursor)
        };
        Block { statements, result }
    }

    fn result(&mut self, mut cursor: Cursor) -> Expr {
        if let Some(keyword) = cursor.eat("return") {
            self.report.error(keyword.site, "remove `return`: the last expression is the result");
        } else if let Some(last) = cursor.rest.last().filter(|last| last.text == ";") {
            self.report.error(last.site, "remove this `;`: the last expression is the result");
        }
        let tokens = cursor.take_until(&[";"]);
        self.whole(Cursor::new(tokens, cursor.site()))
    }

    /// Parses up to the block's result.
    fn statements(&mut self, cursor: &mut Cursor, place: Place) -> Vec<Statement> {
        let after_last_semicolon = cursor.rest.iter().rev().take_while(|t| t.text != ";").count();
        let mut statements = Vec::new();
        loop {
            while cursor.eat(";").is_some() {}
            let attributes = self.attributes(cursor);
            if let Some(site) = attributes.first_other {
                self.report.error(site, "attributes go on the loss: a statement takes only `///`");
            }
            let is_terminated = cursor.rest.len() > after_last_semicolon;
            let mut start = *cursor;
            if !starts_statement(cursor) && (!is_terminated || is_last_expression(start)) {
                return statements;
            }
            let statement = self.statement(cursor, attributes.docs.join("\n"), place);
            let has_more = cursor.rest.len() > after_last_semicolon;
            match statement.filter(|_| self.terminator(cursor, has_more).is_some()) {
                Some(statement) => statements.push(statement),
                None => {
                    let stops: &[&str] = if start.at("fn") { &["{", ";"] } else { &[";"] };
                    statements.push(unread(start.take_until(stops)));
                    start.take();
                    *cursor = start;
                }
            }
        }
    }

    fn terminator(&mut self, cursor: &mut Cursor, lies_ahead: bool) -> Option<()> {
        if cursor.eat(";").is_some() {
            Some(())
        } else if !lies_ahead || cursor.at("#") || starts_statement(cursor) {
            self.report.error(cursor.previous.last_token(), "expected `;` after this");
            Some(())
        } else {
            cursor.expected("an operator or `;`", self.report)
        }
    }

    fn statement(&mut self, cursor: &mut Cursor, docs: String, place: Place) -> Option<Statement> {
        let first = cursor.take()?;
        if first.text == "let" {
            return self.binding(cursor, "let").map(|(name, value)| Statement::Let(name, value));
        }
        if !KEYWORDS.contains(&&*first.text) {
            return self.report.refuse(first.site, foreign_statement(first, cursor));
        }
        if place != Place::Loss {
            let message =
                format!("`{}` belongs at the top level of a loss: move it there", first.text);
            return self.report.refuse(first.site, message);
        }
        Some(match &*first.text {
            "param" => {
                let (name, default) = self.binding(cursor, "param")?;
                Statement::Param { docs, name, default }
            }
            "require" => {
                let condition = self.expression(cursor)?;
                if cursor.at(",") {
                    let message = "join the conditions with `&&`, or give each its own `require`";
                    return self.report.refuse(cursor.site(), message);
                }
                Statement::Require(condition)
            }
            "curvature" => Statement::Curvature(self.expression(cursor)?),
            "claim" => Statement::Claim(self.sequence(cursor, Self::expression)?),
            "allow" => Statement::Allow(self.sequence(cursor, |parser, cursor| {
                parser.new_name(cursor, "`jump`, `domain` or `clamp`")
            })?),
            _ => {
                let inputs = self.sequence(cursor, Self::assignment)?;
                if cursor.eat("=>").is_none() {
                    return cursor.expected("`,`, or `=> value = …`", self.report);
                }
                let results = self.sequence(cursor, Self::assignment)?;
                Statement::Case(Case { inputs, results, site: first.site.to(cursor.previous) })
            }
        })
    }

    /// `name = value`, after `let` or `param`.
    fn binding(&mut self, cursor: &mut Cursor, keyword: &str) -> Option<(Name, Expr)> {
        if let Some(token) = cursor.eat("mut") {
            self.report.error(token.site, "remove `mut`: a later `let` can reuse the name");
        }
        let name = match cursor.peek() {
            Some(token) if keyword == "let" && token.text == "_" => name_of(cursor.take()?)?,
            _ => self.new_name(cursor, &format!("one name after `{keyword}`"))?,
        };
        if cursor.at(":") {
            let start = cursor.site();
            cursor.take_until(&["=", ";"]);
            let message = format!("remove the type: write `{keyword} {} = …;`", name.text);
            self.report.error(start.to(cursor.previous), message);
        }
        if cursor.eat("=").is_none() {
            let value = if keyword == "let" { "its value" } else { "its default" };
            let message = format!("`{0}` needs {value}: write `{keyword} {0} = …;`", name.text);
            return self.report.refuse(name.site, message);
        }
        Some((name, self.expression(cursor)?))
    }

    fn assignment(&mut self, cursor: &mut Cursor) -> Option<(Name, Expr)> {
        if cursor.at("[") {
            let message = "a case sets a fixed row by its elements: write `x = …, y = …`";
            return self.report.refuse(cursor.site(), message);
        }
        let name = self.new_name(cursor, "`name = …`")?;
        if cursor.eat("=").is_none() {
            return cursor.expected("`=`", self.report);
        }
        Some((name, self.expression(cursor)?))
    }

    /// One or more items with commas between them, and perhaps after.
    fn sequence<T>(
        &mut self,
        cursor: &mut Cursor,
        mut item: impl FnMut(&mut Self, &mut Cursor) -> Option<T>,
    ) -> Option<Vec<T>> {
        let mut items = vec![item(self, cursor)?];
        while cursor.eat(",").is_some() && !matches!(cursor.ahead(0), ";" | "=>") {
            items.push(item(self, cursor)?);
        }
        Some(items)
    }
}

/// Whether what comes next cannot be an expression, though it may lack its `;`.
fn starts_statement(cursor: &Cursor) -> bool {
    matches!(cursor.ahead(0), "let" | "fn")
        || KEYWORDS.contains(&cursor.ahead(0)) && cursor.rest.get(1).is_some_and(Token::is_word)
}

/// Whether what comes next is the block's result with a needless `;`.
fn is_last_expression(mut cursor: Cursor) -> bool {
    let is_keyword = KEYWORDS.contains(&cursor.ahead(0));
    cursor.take_until(&[";"]);
    !is_keyword && cursor.rest.len() == 1
}

/// What stands for a statement that could not be read.
fn unread(tokens: &[Token]) -> Statement {
    let mut names = Vec::new();
    match tokens {
        [keyword, name, ..] if keyword.text == "param" && name.is_word() => {
            words(&tokens[1..2], &mut names);
            let default = Expr::invalid(name.site);
            Statement::Param { docs: String::new(), name: names.remove(0), default }
        }
        _ => {
            words(tokens, &mut names);
            Statement::Invalid(names)
        }
    }
}

fn foreign_statement(first: &Token, after: &Cursor) -> String {
    let word = &*first.text;
    let similar = closest(word, KEYWORDS.into_iter().chain(["let"]))
        .filter(|_| after.peek().is_some_and(Token::is_word));
    match (word, after.ahead(0), similar) {
        ("fn", ..) => "a helper goes beside the loss: move it out of these braces".to_owned(),
        ("const" | "static", ..) => format!("write `let` or `param` in place of `{word}`"),
        ("for" | "while" | "loop", ..) => super::expression::NO_LOOPS.to_owned(),
        ("if" | "return", ..) => {
            "there is no early return: end the block with `if … { … } else { … }`".to_owned()
        }
        (_, "=", _) => format!("a name is defined with `let`: write `let {word} = …;`"),
        (_, operator @ ("+=" | "-=" | "*=" | "/="), _) => {
            format!("a name cannot change: write `let {word} = {word} {} …;`", &operator[..1])
        }
        (_, _, Some(keyword)) => format!("unknown statement `{word}`: did you mean `{keyword}`?"),
        _ => "expected a statement: `let`, `param`, `require`, `claim`, `case`, `allow` or \
              `curvature`"
            .to_owned(),
    }
}
