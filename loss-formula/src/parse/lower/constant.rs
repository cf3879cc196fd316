//! Constant expressions: the defaults of parameters and the numbers of cases.

use super::graph::Graph;
use super::{Context, Lowering};
use crate::parse::limits;
use crate::parse::report::Site;
use crate::parse::tree::{Expr, ExprKind, Operator};
use crate::{Allowed, Expected, Formula, NodeId};

#[derive(Clone)]
pub enum Constant {
    Number(Expected),
    Truth(bool),
    List(Vec<Constant>),
}

impl Constant {
    fn exact(value: f64) -> Self {
        Self::Number(Expected { value, rounding: 0.0 })
    }

    /// How many numbers and lists it is made of.
    fn size(&self) -> usize {
        match self {
            Self::List(items) => 1 + items.iter().map(Self::size).sum::<usize>(),
            _ => 1,
        }
    }

    /// Arithmetic, element by element on lists.
    fn combine(&self, operator: Operator, other: &Self) -> Result<Self, String> {
        let list =
            |items: &mut dyn Iterator<Item = _>| items.collect::<Result<_, _>>().map(Self::List);
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => arithmetic(*a, operator, *b).map(Self::Number),
            (Self::Truth(_), _) | (_, Self::Truth(_)) => {
                Err("`true` and `false` are not numbers: write 1 or 0".to_owned())
            }
            (Self::List(a), Self::List(b)) if a.len() != b.len() => {
                Err(format!("these lists differ in length: {} and {}", a.len(), b.len()))
            }
            (Self::List(a), Self::List(b)) => {
                list(&mut a.iter().zip(b).map(|(a, b)| a.combine(operator, b)))
            }
            (Self::List(a), b) => list(&mut a.iter().map(|a| a.combine(operator, b))),
            (a, Self::List(b)) => list(&mut b.iter().map(|b| a.combine(operator, b))),
        }
    }
}

const UNDEFINED: &str = "this constant is NaN: write a number";

/// The rounding of the operands is carried through to first order.
fn arithmetic(a: Expected, operator: Operator, b: Expected) -> Result<Expected, String> {
    let (x, y) = (a.value, b.value);
    let (value, rounding) = match operator {
        Operator::Add => (x + y, a.rounding + b.rounding),
        Operator::Sub => (x - y, a.rounding + b.rounding),
        Operator::Mul => (x * y, a.rounding * y.abs() + b.rounding * x.abs()),
        _ => (x / y, (a.rounding + b.rounding * (x / y).abs()) / y.abs()),
    };
    if value.is_nan() {
        return Err(UNDEFINED.to_owned());
    }
    Ok(Expected { value, rounding: if rounding.is_finite() { rounding } else { 0.0 } })
}

impl<'a> Lowering<'a> {
    pub(super) fn default(&mut self, expr: &'a Expr) -> Option<f64> {
        let message = match self.constant(expr)? {
            Constant::Number(number) => return Some(number.value),
            Constant::Truth(_) => "a parameter is a number: write 1 or 0, and test it with `!= 0`",
            Constant::List(_) => {
                "a parameter is one number: take a row as an argument, `name: [_]`, and pass `Shared(row)`"
            }
        };
        self.report.refuse(expr.site, message)
    }

    pub(super) fn constant(&mut self, expr: &'a Expr) -> Option<Constant> {
        let is_arithmetic =
            |operator: Operator| operator.precedence() >= Operator::Add.precedence();
        match expr.bare() {
            ExprKind::Number(number) => {
                Some(Constant::Number(Expected { value: number.value, rounding: number.rounding }))
            }
            ExprKind::Truth(truth) => Some(Constant::Truth(*truth)),
            ExprKind::List(items) => {
                let items: Vec<_> = items.iter().map(|item| self.constant(item)).collect();
                items.into_iter().collect::<Option<_>>().map(Constant::List)
            }
            ExprKind::Repeat(item, count) => self.repeated(item, count),
            ExprKind::Neg(operand) => {
                let operand = self.constant(operand)?;
                self.combined(&Constant::exact(-1.0), Operator::Mul, &operand, expr.site)
            }
            ExprKind::Chain(first, rest) if is_arithmetic(rest[0].0) => {
                let mut left = self.constant(first);
                for (operator, right) in rest {
                    let site = first.site.to(right.site);
                    let operands = left.zip(self.constant(right));
                    left = operands.and_then(|(a, b)| self.combined(&a, *operator, &b, site));
                }
                left
            }
            _ => self.evaluated(expr),
        }
    }

    /// Counts numbers against the limit for one loss, before they are made.
    pub(super) fn spend(&mut self, numbers: usize, site: Site) -> Option<()> {
        self.numbers = self.numbers.saturating_add(numbers);
        if self.numbers <= limits::CASE_NUMBERS {
            return Some(());
        }
        let message =
            format!("the cases are too large: the limit is {} numbers", limits::CASE_NUMBERS);
        self.exhaust(site, message)
    }

    fn combined(
        &mut self,
        a: &Constant,
        op: Operator,
        b: &Constant,
        site: Site,
    ) -> Option<Constant> {
        self.spend(a.size() + b.size(), site)?;
        a.combine(op, b).map_or_else(|message| self.report.refuse(site, message), Some)
    }

    fn repeated(&mut self, item: &'a Expr, count: &'a Expr) -> Option<Constant> {
        let (element, times) = (self.constant(item), self.constant(count)?);
        let times = match times {
            Constant::Number(Expected { value, .. }) if value >= 0.0 && value.fract() == 0.0 => {
                value
            }
            _ => return self.report.refuse(count.site, "a list's length is a whole number"),
        };
        let element = element?;
        self.spend(element.size().saturating_mul(times as usize), count.site)?;
        Some(Constant::List(vec![element; times as usize]))
    }

    /// Lowers an expression into a graph of its own, and evaluates that.
    fn evaluated(&mut self, expr: &'a Expr) -> Option<Constant> {
        let outer = std::mem::take(&mut self.graph);
        let value = self.apart(Context::Constant, |this| this.value(expr));
        let root = self.number(value);
        let graph = std::mem::replace(&mut self.graph, outer);
        let value = evaluate(graph, root?);
        if value.is_nan() {
            return self.report.refuse(expr.site, UNDEFINED);
        }
        Some(Constant::exact(value))
    }
}

fn evaluate(graph: Graph, value: NodeId) -> f64 {
    let formula = Formula {
        name: String::new(),
        docs: String::new(),
        source: String::new(),
        arguments: Vec::new(),
        predictions: 0,
        inputs: Vec::new(),
        parameters: Vec::new(),
        nodes: graph.nodes,
        value,
        requirements: Vec::new(),
        cases: Vec::new(),
        claims: Vec::new(),
        allowed: Allowed::default(),
        curvature: None,
    };
    formula.evaluate(&[], &Vec::new()).loss().value
}
