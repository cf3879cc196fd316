//! Expressions as people read them, in the syntax of the language.

use crate::graph::{Along, Binary, Expr, Map, Name, Op, Reduce, Unary, reach};
use crate::names::{EXTREME, Names, SERIES, SQUARE};
use std::f64::consts::{E, LN_2, PI};

/// A step of up to this many characters is repeated rather than named.
const SHORT: usize = 20;
/// A step of more than this many is named even if it is used once.
const LONG: usize = 90;

/// Some expressions, and the named steps that they share.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listing {
    /// Each name with its expression, before any use of it.
    pub steps: Vec<(String, String)>,
    /// The expressions, in the order given.
    pub results: Vec<String>,
}

/// How tightly the outermost operator of some text or code binds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Binding {
    Block,
    Either,
    Both,
    Comparison,
    Sum,
    Product,
    Prefix,
    Atom,
}

type Text = (String, Binding);

pub(crate) fn listing(roots: &[Expr<'_>]) -> Listing {
    let nodes = reach(roots.iter().copied(), shown);
    let mut uses = Map::<usize>::default();
    for x in nodes.iter().flat_map(|x| shown(*x)).chain(roots.iter().copied()) {
        *uses.entry(x).or_default() += 1;
    }
    let mut names = roots.first().map(|x| Names::new(x.graph.formula)).unwrap_or_default();
    let (mut texts, mut steps) = (Map::<Text>::default(), Vec::new());
    for x in nodes {
        let mut text = print(x, &|operand| texts[&operand].clone());
        let is_step = matches!(x.name(), Some(Name::Given(_)))
            || text.0.len()
                > if uses[&x] > 1 {
                    SHORT
                } else if roots.contains(&x) {
                    usize::MAX
                } else {
                    LONG
                };
        if is_step && !x.op().operands().is_empty() {
            let name = names.of(x);
            steps.push((name.clone(), text.0));
            text = (name, Binding::Atom);
        }
        texts.insert(x, text);
    }
    Listing { steps, results: roots.iter().map(|root| texts[root].0.clone()).collect() }
}

/// Whether it chooses a second form of the same function, which would only clutter the text.
fn is_shortcut(condition: Expr<'_>) -> bool {
    matches!(condition.name(), Some(Name::Suggested(EXTREME | SERIES | SQUARE)))
}

/// The operands that the text shows.
fn shown(x: Expr<'_>) -> Vec<Expr<'_>> {
    match x.op() {
        Op::Select(condition, _, b) if is_shortcut(condition) => vec![b],
        op => op.operands(),
    }
}

/// One expression in the user's names, cut off where it gets deep.
pub(crate) fn inline(x: Expr<'_>) -> String {
    fn within(x: Expr<'_>, depth: usize) -> Text {
        print(x, &|operand| match operand.name() {
            Some(Name::Given(name)) if !operand.op().operands().is_empty() => (name, Binding::Atom),
            _ if depth == 0 && !operand.op().operands().is_empty() => {
                ("…".to_owned(), Binding::Atom)
            }
            _ => within(operand, depth.saturating_sub(1)),
        })
    }
    within(x, 6).0
}

fn print<'g>(x: Expr<'g>, of: &dyn Fn(Expr<'g>) -> Text) -> Text {
    use Binding::*;
    let formula = x.graph.formula;
    let at_least = |x, binding| match of(x) {
        (text, own) if own < binding => format!("({text})"),
        (text, _) => text,
    };
    let infix = |a, symbol: &str, b, binding, right| {
        (format!("{} {symbol} {}", at_least(a, binding), at_least(b, right)), binding)
    };
    let call = |name: &str, arguments: &[Expr<'g>]| {
        let arguments: Vec<_> = arguments.iter().map(|&x| of(x).0).collect();
        (format!("{name}({})", arguments.join(", ")), Atom)
    };
    match x.op() {
        Op::Number(value) => number(value.get()),
        Op::Truth(value) => (value.to_string(), Atom),
        Op::Parameter(i) => (formula.parameters[i].name.clone(), Atom),
        Op::Input(i) => (formula.inputs[i].name.clone(), Atom),
        Op::Detached(i) => (format!("detach({})", formula.inputs[i].name), Atom),
        Op::Len => ("len".to_owned(), Atom),
        Op::Position => ("index".to_owned(), Atom),
        Op::Neg(a) if a.argument_of(Unary::Fold).is_some() => call("abs", &a.op().operands()),
        Op::Neg(a) => (format!("-{}", at_least(a, Product)), of(a).1.clamp(Product, Prefix)),
        Op::Not(a) => (format!("!{}", at_least(a, Prefix)), Prefix),
        Op::Add(a, b) => infix(a, "+", b, Sum, Sum),
        Op::Sub(a, b) => infix(a, "-", b, Sum, Product),
        Op::Mul(_, a, b) | Op::Mul(_, b, a) if matches!(b.op(), Op::Div(one, _) if one.is(1.0)) => {
            infix(a, "/", b.op().operands()[1], Product, Prefix)
        }
        Op::Mul(_, a, b) => infix(a, "*", b, Product, Product),
        Op::Div(a, b) | Op::Ratio(a, b) => infix(a, "/", b, Product, Prefix),
        Op::Powi(a, n) => (format!("powi({}, {n})", of(a).0), Atom),
        Op::PowBelow(a, n, _) => call("powf", &[a, n]),
        Op::Unary(Unary::Fold, a) => (format!("-abs({})", of(a).0), Prefix),
        Op::Unary(Unary::Bell, a) => {
            (format!("sigmoid({}) * sigmoid(-{})", of(a).0, at_least(a, Product)), Product)
        }
        Op::Unary(function, a) => call(function.entry().name, &[a]),
        Op::Binary(Binary::Share, a, b) => (
            format!("{} / ({} + {})", at_least(a, Product), at_least(a, Sum), at_least(b, Sum)),
            Product,
        ),
        Op::Binary(function, a, b) => call(function.entry().name, &[a, b]),
        Op::Compare(comparison, a, b) => (infix(a, comparison.symbol(), b, Sum, Sum).0, Comparison),
        Op::Switch(a, b) => (infix(a, ">", b, Sum, Sum).0, Comparison),
        Op::IsNan(a) => call("is_nan", &[a]),
        Op::And(a, b) => infix(a, "&&", b, Both, Both),
        Op::Or(a, b) => infix(a, "||", b, Either, Either),
        Op::Select(condition, _, b) if is_shortcut(condition) => of(b),
        Op::Select(condition, a, b) => {
            let otherwise = match of(b) {
                (text, Block) => text,
                (text, _) => format!("{{ {text} }}"),
            };
            (format!("if {} {{ {} }} else {otherwise}", of(condition).0, of(a).0), Block)
        }
        Op::Reduce(Reduce::Sum, a) => call("sum", &[a]),
        Op::Reduce(Reduce::Max, a) => call("row_max", &[a]),
        Op::Reduce(Reduce::LogSumExp, a) => call("logsumexp", &[a]),
        Op::Reduce(Reduce::Norm, a) => call("norm", &[a]),
        Op::Along(Along::Softmax, a) => call("softmax", &[a]),
        Op::Along(Along::LogSoftmax, a) => call("log_softmax", &[a]),
        Op::Along(Along::Complement, a) => (format!("1 - softmax({})", of(a).0), Sum),
        Op::Pick(row, index) => (format!("{}[{}]", at_least(row, Atom), of(index).0), Atom),
    }
}

fn number(value: f64) -> Text {
    let constants = [(PI, "PI"), (E, "E"), (LN_2, "LN_2"), (f64::INFINITY, "INFINITY")];
    let size = match constants.iter().find(|entry| entry.0 == value.abs()) {
        Some((_, name)) => (*name).to_owned(),
        None => format!("{:?}", value.abs()).trim_end_matches(".0").to_owned(),
    };
    if value < 0.0 { (format!("-{size}"), Binding::Prefix) } else { (size, Binding::Atom) }
}
