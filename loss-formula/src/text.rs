//! A node as text, for messages and reports.

use crate::parse::names::CONSTANTS;
use crate::{Formula, NodeId, Op};

/// Operations printed before the rest is left out as `…`. A shared node can stand for
/// exponentially many.
const OPERATIONS: usize = 24;

/// How tightly an expression binds, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    If,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Prefix,
    Atom,
}

impl Formula {
    /// The expression in the user's names: a node that a `let` names is that name.
    /// A long one is cut short with `…`.
    pub fn text(&self, id: NodeId) -> String {
        Writer { formula: self, left: OPERATIONS }.operand(id, Binding::If)
    }

    /// Like [`text`](Self::text), but the node itself is written out even where it has a name.
    pub fn definition(&self, id: NodeId) -> String {
        Writer { formula: self, left: OPERATIONS }.operation(id).0
    }
}

struct Writer<'f> {
    formula: &'f Formula,
    left: usize,
}

impl Writer<'_> {
    /// In parentheses if it binds less tightly than `least`.
    fn operand(&mut self, id: NodeId, least: Binding) -> String {
        let node = self.formula.node(id);
        // Equal literals share a node, so the name of one would be wrong for the others.
        if let Some(name) = node.name.as_ref().filter(|_| !matches!(node.op, Op::Number(_))) {
            return name.clone();
        }
        let (text, binding) = self.operation(id);
        if binding < least { format!("({text})") } else { text }
    }

    fn operation(&mut self, id: NodeId) -> (String, Binding) {
        use Binding::{And, Atom, Comparison, If, Or, Prefix, Product, Sum};
        let formula = self.formula;
        let op = &formula.node(id).op;
        if op.operands().next().is_some() {
            let Some(left) = self.left.checked_sub(1) else { return ("…".to_owned(), Atom) };
            self.left = left;
        }
        let mut infix = |a, symbol, b, [left, own, right]: [Binding; 3]| {
            (format!("{} {symbol} {}", self.operand(a, left), self.operand(b, right)), own)
        };
        match *op {
            Op::Number(value) => {
                (number(value), if value.is_sign_negative() { Prefix } else { Atom })
            }
            Op::Truth(truth) => (truth.to_string(), Atom),
            Op::Parameter(parameter) => (formula.parameters[parameter].name.clone(), Atom),
            Op::Input(input) => (formula.inputs[input].name.clone(), Atom),
            Op::Gradient(_) => ("gradient".to_owned(), Atom),
            Op::Hessian(_) => ("hessian".to_owned(), Atom),
            Op::Add(a, b) => infix(a, "+", b, [Sum, Sum, Product]),
            Op::Sub(a, b) => infix(a, "-", b, [Sum, Sum, Product]),
            Op::Mul(a, b) => infix(a, "*", b, [Product, Product, Prefix]),
            Op::Div(a, b) => infix(a, "/", b, [Product, Product, Prefix]),
            Op::Compare(comparison, a, b) => {
                infix(a, comparison.symbol(), b, [Sum, Comparison, Sum])
            }
            Op::And(a, b) => infix(a, "&&", b, [And, And, Comparison]),
            Op::Or(a, b) => infix(a, "||", b, [Or, Or, And]),
            Op::Neg(a) => (format!("-{}", self.operand(a, Atom)), Prefix),
            Op::Not(a) => (format!("!{}", self.operand(a, Atom)), Prefix),
            Op::Pick(row, at) => {
                (format!("{}[{}]", self.operand(row, Atom), self.operand(at, If)), Atom)
            }
            Op::Call(function, ref arguments) => {
                let arguments: Vec<_> = arguments.iter().map(|&a| self.operand(a, If)).collect();
                (format!("{}({})", function.name(), arguments.join(", ")), Atom)
            }
            Op::If(condition, a, b) => {
                let [condition, a, b] =
                    [(condition, Or), (a, If), (b, If)].map(|(id, least)| self.operand(id, least));
                (format!("if {condition} {{ {a} }} else {{ {b} }}"), If)
            }
        }
    }
}

fn number(value: f64) -> String {
    let (sign, size) = (if value.is_sign_negative() { "-" } else { "" }, value.abs());
    match CONSTANTS.iter().find(|(_, constant)| *constant == size) {
        Some((name, _)) => format!("{sign}{name}"),
        None if size == 0.0 || (1e-4..1e9).contains(&size) => value.to_string(),
        None => format!("{value:e}"),
    }
}
