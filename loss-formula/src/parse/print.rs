//! From the syntax tree back to text. The tokens' own `to_string` would drop the invisible groups
//! of `macro_rules!`, and so turn `2 * $e` into `2 * a + b`.

use super::tree::{Argument, Block, Case, Expr, ExprKind, Helper, Loss, Name, Statement, Suffix};
use crate::ArgumentKind;

/// An `if` longer than this is spread over lines.
const WIDTH: usize = 88;
/// A longer expression is left out of a message.
const QUOTED: usize = 48;

/// A loss and the helpers that it uses, laid out in lines.
pub fn source(loss: &Loss, helpers: &[&Helper]) -> String {
    let mut out = Printer::default();
    for helper in helpers {
        out.push("fn ").name(&helper.name).push("(").list(&helper.arguments, Printer::name);
        out.push(") ").spread(&helper.body).push("\n\n");
    }
    out.docs(&loss.attributes.docs.join("\n")).name(&loss.name).push("(");
    let (predictions, data) = loss.signature.arguments.split_at(loss.signature.predictions);
    match predictions {
        [only] => out.argument(only),
        several => out.push("(").list(several, Printer::argument).push(")"),
    };
    for argument in data {
        out.push(", ").argument(argument);
    }
    out.push(") ").spread(&loss.body);
    out.text
}

/// An expression on one line.
pub fn line(expr: &Expr) -> String {
    let mut out = Printer::default();
    out.expr(expr);
    out.text
}

/// An operand for a message to quote.
pub fn quoted(expr: &Expr) -> String {
    let mut out = Printer::default();
    out.operand(expr);
    if out.text.len() > QUOTED { "(…)".to_owned() } else { out.text }
}

/// A case on one line, without its `;`.
pub fn case(case: &Case) -> String {
    let mut out = Printer::default();
    out.case(case);
    out.text
}

#[derive(Default)]
struct Printer {
    text: String,
    indent: usize,
}

impl Printer {
    fn push(&mut self, text: &str) -> &mut Self {
        self.text.push_str(text);
        self
    }

    fn new_line(&mut self) -> &mut Self {
        self.push("\n").push_indent()
    }

    fn push_indent(&mut self) -> &mut Self {
        self.text.extend(std::iter::repeat_n("    ", self.indent));
        self
    }

    fn name(&mut self, name: &Name) -> &mut Self {
        self.push(&name.ident.to_string())
    }

    fn list<T>(
        &mut self,
        items: &[T],
        print: for<'a> fn(&'a mut Self, &T) -> &'a mut Self,
    ) -> &mut Self {
        for (position, item) in items.iter().enumerate() {
            print(self.push(if position == 0 { "" } else { ", " }), item);
        }
        self
    }

    fn docs(&mut self, docs: &str) -> &mut Self {
        for line in docs.split('\n').filter(|_| !docs.is_empty()) {
            if line.contains(char::is_control) {
                self.push(&format!("#[doc = {:?}]", format!(" {line}")));
            } else {
                self.push(if line.is_empty() { "///" } else { "/// " }).push(line);
            }
            self.new_line();
        }
        self
    }

    fn argument(&mut self, argument: &Argument) -> &mut Self {
        let (before, after) = match argument.kind {
            ArgumentKind::Real => ("", ""),
            ArgumentKind::Bool => ("", ": bool"),
            ArgumentKind::Index => ("", ": usize"),
            ArgumentKind::Row => ("", ": [_]"),
            ArgumentKind::Fixed(_) => ("[", "]"),
        };
        self.push(before).list(&argument.names, Self::name).push(after)
    }

    /// A block with a line for each statement.
    fn spread(&mut self, block: &Block) -> &mut Self {
        self.push("{");
        self.indent += 1;
        for statement in &block.statements {
            self.new_line().statement(statement, Self::fitted);
        }
        self.new_line().fitted(&block.result);
        self.indent -= 1;
        self.new_line().push("}")
    }

    /// An expression that ends its line.
    fn fitted(&mut self, expr: &Expr) -> &mut Self {
        let text = line(expr);
        // Deeper ones stay on one line, so that the time is not quadratic in the nesting.
        let is_spread = 4 * self.indent + text.len() > WIDTH && self.indent < 6;
        match expr.bare() {
            ExprKind::If(branches, otherwise) if is_spread => {
                self.conditional(branches, otherwise, Self::spread)
            }
            ExprKind::Block(block) if is_spread => self.spread(block),
            _ => self.push(&text),
        }
    }

    fn block(&mut self, block: &Block) -> &mut Self {
        self.push("{ ");
        for statement in &block.statements {
            self.statement(statement, Self::expr).push(" ");
        }
        self.expr(&block.result).push(" }")
    }

    fn statement(
        &mut self,
        statement: &Statement,
        value: for<'a> fn(&'a mut Self, &Expr) -> &'a mut Self,
    ) -> &mut Self {
        match statement {
            Statement::Let(name, expr) => value(self.push("let ").name(name).push(" = "), expr),
            Statement::Param { docs, name, default } => {
                self.docs(docs).push("param ").name(name).push(" = ").expr(default)
            }
            Statement::Require(condition) => self.push("require ").expr(condition),
            Statement::Claim(claims) => self.push("claim ").list(claims, Self::expr),
            Statement::Allow(words) => self.push("allow ").list(words, Self::name),
            Statement::Curvature(expr) => value(self.push("curvature "), expr),
            Statement::Case(case) => self.case(case),
            Statement::Invalid(_) => self.push("…"),
        }
        .push(";")
    }

    fn case(&mut self, case: &Case) -> &mut Self {
        self.push("case ").list(&case.inputs, Self::assignment);
        self.push(" => ").list(&case.results, Self::assignment)
    }

    fn assignment(&mut self, (name, value): &(Name, Expr)) -> &mut Self {
        self.name(name).push(" = ").expr(value)
    }

    fn expr(&mut self, expr: &Expr) -> &mut Self {
        match &*expr.kind {
            ExprKind::Number(number) => self.push(&number.text),
            ExprKind::Truth(truth) => self.push(if *truth { "true" } else { "false" }),
            ExprKind::Name(name) => self.name(name),
            ExprKind::Neg(operand) => self.push("-").operand(operand),
            ExprKind::Not(operand) => self.push("!").operand(operand),
            ExprKind::Chain(first, rest) => {
                rest.iter().fold(self.operand(first), |out, (op, e)| {
                    out.push(" ").push(op.symbol()).push(" ").operand(e)
                })
            }
            ExprKind::Call(name, arguments) => self.name(name).enclosed("(", arguments, ")"),
            ExprKind::Suffixed(base, suffixes) => self.suffixed(base, suffixes),
            ExprKind::If(branches, otherwise) => self.conditional(branches, otherwise, Self::block),
            ExprKind::Block(block) => self.block(block),
            ExprKind::Parenthesised(inner) => self.push("(").expr(inner).push(")"),
            ExprKind::Fragment(inner) => self.expr(inner),
            ExprKind::List(items) => self.enclosed("[", items, "]"),
            ExprKind::Repeat(item, count) => {
                self.push("[").expr(item).push("; ").expr(count).push("]")
            }
            ExprKind::Tuple(items) => {
                self.enclosed("(", items, if items.len() == 1 { ",)" } else { ")" })
            }
            ExprKind::Invalid(_) => self.push("…"),
        }
    }

    fn enclosed(&mut self, open: &str, items: &[Expr], close: &str) -> &mut Self {
        self.push(open).list(items, Self::expr).push(close)
    }

    /// An expression beside an operator, where a fragment must show its parentheses.
    fn operand(&mut self, expr: &Expr) -> &mut Self {
        let is_loose = matches!(*expr.kind, ExprKind::Fragment(_))
            && matches!(expr.bare(), ExprKind::Chain(..) | ExprKind::Neg(_) | ExprKind::Not(_));
        if is_loose { self.push("(").expr(expr).push(")") } else { self.expr(expr) }
    }

    fn suffixed(&mut self, base: &Expr, suffixes: &[Suffix]) -> &mut Self {
        self.operand(base);
        // `2.` before `.abs()` would read as a range.
        if self.text.ends_with('.') {
            self.push("0");
        }
        suffixes.iter().fold(self, |out, suffix| match suffix {
            Suffix::Method(name, arguments, _) => {
                out.push(".").name(name).enclosed("(", arguments, ")")
            }
            Suffix::Index(index, _) => out.push("[").expr(index).push("]"),
        })
    }

    fn conditional(
        &mut self,
        branches: &[(Expr, Block)],
        otherwise: &Block,
        block: for<'a> fn(&'a mut Self, &Block) -> &'a mut Self,
    ) -> &mut Self {
        for (condition, branch) in branches {
            block(self.push("if ").expr(condition).push(" "), branch).push(" else ");
        }
        block(self, otherwise)
    }
}
