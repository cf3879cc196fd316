//! One expression as Rust. What depends on parameters alone is an `f64` or a `bool`; all else is
//! a `Real` or a `Mask`.

use super::identifier;
use crate::graph::{Binary, Expr, Map, Op, Zero};
use crate::text::Binding::{self, *};
use loss_formula::{Comparison as Relation, Formula, InputKind};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, quote};

type Code = (TokenStream, Binding);

#[derive(Clone)]
pub(super) struct Printer<'g> {
    pub sample: Ident,
    pub at: Ident,
    /// The variables in scope.
    pub bound: Map<'g, Ident>,
}

/// The number that the runtime knows an input by: scalars and rows are counted apart.
pub(super) fn slot(formula: &Formula, input: usize) -> Literal {
    let is_row = |i: usize| formula.inputs[i].kind == InputKind::Row;
    Literal::usize_unsuffixed((0..input).filter(|&i| is_row(i) == is_row(input)).count())
}

pub(super) fn float(value: f64) -> TokenStream {
    match value {
        _ if value.is_nan() => quote!(f64::NAN),
        f64::INFINITY => quote!(f64::INFINITY),
        ..0.0 => {
            let size = float(-value);
            quote!(-#size)
        }
        _ => format!("{:?}", value.abs()).parse().expect("a finite float prints as a literal"),
    }
}

impl<'g> Printer<'g> {
    pub fn tokens(&self, x: Expr<'g>) -> TokenStream {
        self.code(x).0
    }

    /// As a `Real` or a `Mask`, even if it is the same in every lane.
    pub fn lanes(&self, x: Expr<'g>) -> TokenStream {
        self.in_lanes(x).0
    }

    /// As a term of a sum. Adding -0 changes no number, so the optimiser turns a selection of it
    /// into a masked addition.
    pub fn addend(&self, x: Expr<'g>) -> TokenStream {
        match x.op() {
            Op::Select(condition, a, b) if condition.is_row() && !self.bound.contains_key(&x) => {
                let piece = |x: Expr<'g>| if x.is(0.0) { quote!(-0.0) } else { self.tokens(x) };
                method(self.code(condition), "select", [piece(a), piece(b)]).0
            }
            _ => self.lanes(x),
        }
    }

    /// Whether some lane has this truth value.
    pub fn any(&self, condition: Expr<'g>, when: bool) -> TokenStream {
        let condition = if when { condition } else { condition.graph.node(Op::Not(condition)) };
        let test = self.code(condition);
        if condition.is_uniform() { test.0 } else { method(test, "any", []).0 }
    }

    /// Whether every lane has this truth value.
    pub fn all(&self, condition: Expr<'g>, when: bool) -> TokenStream {
        if condition.is_uniform() {
            return self.any(condition, when);
        }
        let other = self.any(condition, !when);
        quote!(!#other)
    }

    /// A value of the right type, for a result that no lane uses.
    pub fn unused(&self, x: Expr<'g>) -> TokenStream {
        self.lanes(if x.op().is_condition() { x.graph.truth(false) } else { x.number(0.0) })
    }

    fn in_lanes(&self, x: Expr<'g>) -> Code {
        let (sample, value) = (&self.sample, self.tokens(x));
        match x.op() {
            _ if !x.is_uniform() => self.code(x),
            op if op.is_condition() => (quote!(#sample.splat(f64::from(#value)).gt(0.0)), Atom),
            _ => (quote!(#sample.splat(#value)), Atom),
        }
    }

    fn code(&self, x: Expr<'g>) -> Code {
        if let Some(name) = self.bound.get(&x) {
            return (name.to_token_stream(), Atom);
        }
        let (sample, at, formula) = (&self.sample, &self.at, x.graph.formula);
        let infix = |a, operator: TokenStream, b, binding, right| {
            let (a, b) = (at_least(self.code(a), binding), at_least(self.code(b), right));
            (quote!(#a #operator #b), binding)
        };
        let prefix = |operator: TokenStream, a| {
            let a = at_least(self.code(a), Atom);
            (quote!(#operator #a), Prefix)
        };
        let masks = |a, operator: TokenStream, b, binding| {
            let [a, b] = [a, b].map(|x| at_least(self.in_lanes(x), binding));
            (quote!(#a #operator #b), binding)
        };
        match x.op() {
            Op::Number(value) => {
                (float(value.get()), if value.get() < 0.0 { Prefix } else { Atom })
            }
            Op::Truth(value) => (quote!(#value), Atom),
            Op::Len => (quote!(#sample.row_len()), Atom),
            Op::Position => (quote!(#sample.position(#at)), Atom),
            Op::Input(i) => {
                let row = slot(formula, i);
                (quote!(#sample.element(#row, #at)), Atom)
            }
            Op::Pick(row, index) => {
                let Op::Input(i) = row.op() else { unreachable!("picks are moved to the inputs") };
                let (row, index) = (slot(formula, i), self.lanes(index));
                (quote!(#sample.pick(#row, #index)), Atom)
            }
            Op::Neg(a) => prefix(quote!(-), a),
            Op::Not(a) => prefix(quote!(!), a),
            Op::Add(a, b) => infix(a, quote!(+), b, Sum, Product),
            Op::Sub(a, b) => infix(a, quote!(-), b, Sum, Product),
            Op::Mul(Zero::Neither, a, b) => infix(a, quote!(*), b, Product, Prefix),
            Op::Mul(_, a, b) => self.call(x, b, "scaled_by", [self.tokens(a)]),
            Op::Div(a, b) => infix(a, quote!(/), b, Product, Prefix),
            Op::Powi(a, n) => {
                self.call(x, a, "powi", [Literal::i32_unsuffixed(n).to_token_stream()])
            }
            Op::PowBelow(a, n, above) => {
                self.call(x, a, "powf_below", [self.tokens(n), self.lanes(above)])
            }
            Op::Unary(function, a) => self.call(x, a, function.entry().name, []),
            Op::Binary(function, a, b) => {
                let commutes = matches!(function, Binary::Min | Binary::Max | Binary::Hypot);
                let (a, b) = if commutes && a.is_uniform() { (b, a) } else { (a, b) };
                self.call(x, a, function.entry().name, [self.tokens(b)])
            }
            Op::Compare(relation, a, b) => self.compare(relation, a, b),
            Op::Switch(a, b) => self.compare(Relation::Greater, a, b),
            Op::IsNan(a) if x.is_uniform() => {
                let a = self.tokens(a);
                (quote!(f64::is_nan(#a)), Atom)
            }
            Op::IsNan(a) => method(self.code(a), "is_nan", []),
            Op::And(a, b) if x.is_uniform() => infix(a, quote!(&&), b, Both, Both),
            Op::Or(a, b) if x.is_uniform() => infix(a, quote!(||), b, Either, Either),
            Op::And(a, b) => masks(a, quote!(&), b, Both),
            Op::Or(a, b) => masks(a, quote!(|), b, Either),
            Op::Select(condition, a, b) if condition.is_uniform() => {
                let piece =
                    |piece| if x.is_uniform() { self.tokens(piece) } else { self.lanes(piece) };
                let (condition, a, b) = (self.tokens(condition), piece(a), piece(b));
                (quote!(if #condition { #a } else { #b }), Block)
            }
            Op::Select(condition, a, b) => {
                method(self.code(condition), "select", [self.tokens(a), self.tokens(b)])
            }
            Op::Parameter(_) | Op::Reduce(..) => unreachable!("bound before it is used"),
            Op::Detached(_) | Op::Ratio(..) | Op::Along(..) => unreachable!("lowered"),
        }
    }

    /// A method of `Real`, which serves terms of parameters too.
    fn call<const N: usize>(
        &self,
        x: Expr<'g>,
        receiver: Expr<'g>,
        name: &str,
        arguments: [TokenStream; N],
    ) -> Code {
        if !x.is_uniform() {
            return method(self.in_lanes(receiver), name, arguments);
        }
        let receiver = self.tokens(receiver);
        let result = method((quote!(formula::constant(#receiver)), Atom), name, arguments);
        method(result, "get", [])
    }

    fn compare(&self, relation: Relation, a: Expr<'g>, b: Expr<'g>) -> Code {
        if a.is_uniform() && b.is_uniform() {
            let operator: TokenStream = relation.symbol().parse().expect("an operator of Rust");
            let [a, b] = [a, b].map(|x| at_least(self.code(x), Sum));
            return (quote!(#a #operator #b), Comparison);
        }
        let [name, mirrored] = match relation {
            Relation::Less => ["lt", "gt"],
            Relation::LessOrEqual => ["le", "ge"],
            Relation::Greater => ["gt", "lt"],
            Relation::GreaterOrEqual => ["ge", "le"],
            Relation::Equal => ["eq"; 2],
            Relation::NotEqual => ["ne"; 2],
        };
        let (name, a, b) = if a.is_uniform() { (mirrored, b, a) } else { (name, a, b) };
        method(self.code(a), name, [self.tokens(b)])
    }
}

fn method<const N: usize>(receiver: Code, name: &str, arguments: [TokenStream; N]) -> Code {
    let (receiver, name) = (at_least(receiver, Atom), identifier(name));
    (quote!(#receiver.#name(#(#arguments),*)), Atom)
}

fn at_least((tokens, own): Code, binding: Binding) -> TokenStream {
    if own < binding { quote!((#tokens)) } else { tokens }
}
