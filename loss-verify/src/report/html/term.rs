//! An expression as it is typeset, made from a formula's nodes or from text.

use loss_formula::{Formula, NodeId, Op};
use std::collections::HashSet;
use syn::ext::IdentExt;
use syn::{BinOp, Expr, Lit, Stmt, UnOp};

/// A step larger than this gets a name if it is used twice.
const SHARED_SIZE: usize = 12;
/// A step larger than this gets a name anyway, which also bounds the depth of a term.
const LARGEST_SIZE: usize = 60;

/// Functions that exist for the sake of rounding, in the terms of a textbook. `a` and `b` are their
/// arguments.
const DEFINITIONS: [(&str, &str); 20] = [
    ("exp", "powf(E, a)"),
    ("exp_m1", "exp(a) - 1"),
    ("ln_1p", "ln(1 + a)"),
    ("sqrt_1p_m1", "sqrt(1 + a) - 1"),
    ("hypot", "sqrt(powi(a, 2) + powi(b, 2))"),
    ("hypot_excess", "hypot(a, b) - b"),
    ("direction", "a / hypot(a, b)"),
    ("powi_1p_m1", "powf(1 + a, b) - 1"),
    ("ln_1m_exp", "ln(1 - exp(a))"),
    ("ln_cosh", "ln(cosh(a))"),
    ("ln_add_exp", "ln(exp(a) + exp(b))"),
    ("ln_mul", "ln(a * b)"),
    ("ln_div", "ln(a / b)"),
    ("ln_normal_cdf", "ln(normal_cdf(a))"),
    ("hazard", "normal_pdf(a) / normal_cdf(a)"),
    ("hazard_excess", "hazard(a) + a"),
    ("ln_rising", "ln_gamma(a + b) - ln_gamma(a)"),
    ("digamma_rise", "digamma(a + b) - digamma(a)"),
    ("trigamma_rise", "trigamma(a + b) - trigamma(a)"),
    ("exp_nonpositive", "exp(a)"),
];

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Term {
    Number(f64),
    Name(String),
    /// A function, or an operator by its Rust spelling: `-` with one operand or two, `[]` for a pick.
    Apply(String, Vec<Term>),
    /// Conditions with their results, and the result where none holds.
    Cases(Vec<(Term, Term)>, Box<Term>),
}

impl Term {
    fn apply(name: impl Into<String>, operands: impl IntoIterator<Item = Self>) -> Self {
        let (name, operands): (String, Vec<Self>) = (name.into(), operands.into_iter().collect());
        match DEFINITIONS
            .iter()
            .find(|(defined, _)| *defined == name)
            .and_then(|(_, text)| Self::parse(text))
        {
            Some(definition) => definition.given(&operands),
            None => Self::Apply(name, operands),
        }
    }

    /// A definition with its arguments filled in.
    fn given(self, arguments: &[Self]) -> Self {
        match (self, arguments) {
            (Self::Name(name), [a, ..]) if name == "a" => a.clone(),
            (Self::Name(name), [_, b]) if name == "b" => b.clone(),
            (Self::Name(name), _) if name == "E" => Self::Number(std::f64::consts::E),
            (Self::Apply(name, operands), _) => Self::Apply(
                name,
                operands.into_iter().map(|operand| operand.given(arguments)).collect(),
            ),
            (other, _) => other,
        }
    }

    /// An equal term as a person would write it. The compiler arranges its own for rounding and speed.
    pub fn tidied(self) -> Self {
        let (name, operands): (String, Vec<Self>) = match self {
            Self::Apply(name, operands) => (name, operands.into_iter().map(Self::tidied).collect()),
            Self::Cases(cases, otherwise) => {
                let cases = cases
                    .into_iter()
                    .map(|(condition, result)| (condition.tidied(), result.tidied()));
                return Self::Cases(cases.collect(), Box::new(otherwise.tidied()));
            }
            leaf => return leaf,
        };
        match (name.as_str(), &operands[..]) {
            ("-", [a]) => a.negated(),
            ("*", [a, Self::Number(1.0)] | [Self::Number(1.0), a]) => a.clone(),
            ("+", [a, Self::Apply(sign, b)]) if sign == "-" && b.len() == 1 => {
                Self::apply("-", [a.clone(), b[0].clone()])
            }
            ("/", [Self::Apply(sign, a), b]) if sign == "/" => {
                Self::apply("/", [a[0].clone(), Self::apply("*", [a[1].clone(), b.clone()])])
            }
            _ => Self::Apply(name, operands),
        }
    }

    fn negated(&self) -> Self {
        match self {
            Self::Number(0.0) => self.clone(),
            Self::Apply(sign, operands) if sign == "-" => match &operands[..] {
                [a] => a.clone(),
                _ => Self::apply("-", operands.iter().rev().cloned()),
            },
            Self::Cases(cases, otherwise) => {
                let cases =
                    cases.iter().map(|(condition, result)| (condition.clone(), result.negated()));
                Self::Cases(cases.collect(), Box::new(otherwise.negated()))
            }
            _ => Self::apply("-", [self.clone()]),
        }
    }

    /// Adds every name that the term uses.
    pub fn collect_names(&self, names: &mut HashSet<String>) {
        match self {
            Self::Number(_) => {}
            Self::Name(name) => names.extend([name.clone()]),
            Self::Apply(_, operands) => {
                operands.iter().for_each(|operand| operand.collect_names(names))
            }
            Self::Cases(cases, otherwise) => {
                let parts = cases.iter().flat_map(|(condition, result)| [condition, result]);
                parts.chain([&**otherwise]).for_each(|part| part.collect_names(names));
            }
        }
    }

    fn choice(condition: Self, then: Self, otherwise: Self) -> Self {
        match otherwise {
            Self::Cases(later, last) => {
                Self::Cases([(condition, then)].into_iter().chain(later).collect(), last)
            }
            _ => Self::Cases(vec![(condition, then)], Box::new(otherwise)),
        }
    }

    /// `None` for text that is not an expression of the language.
    pub fn parse(text: &str) -> Option<Self> {
        Self::from_expr(&syn::parse_str(text).ok()?)
    }

    fn from_expr(expr: &Expr) -> Option<Self> {
        let block = |block: &syn::Block| match &block.stmts[..] {
            [Stmt::Expr(expr, None)] => Self::from_expr(expr),
            _ => None,
        };
        let apply = |name: &str, operands: Vec<&Expr>| {
            Some(Self::apply(
                name,
                operands.into_iter().map(Self::from_expr).collect::<Option<Vec<_>>>()?,
            ))
        };
        match expr {
            Expr::Paren(inner) => Self::from_expr(&inner.expr),
            Expr::Block(inner) => block(&inner.block),
            Expr::Path(path) => Some(Self::Name(path.path.get_ident()?.unraw().to_string())),
            Expr::Lit(literal) => match &literal.lit {
                Lit::Int(number) => number.base10_parse().ok().map(Self::Number),
                Lit::Float(number) => number.base10_parse().ok().map(Self::Number),
                Lit::Bool(truth) => Some(Self::Name(truth.value.to_string())),
                _ => None,
            },
            Expr::Unary(unary) => {
                apply(if matches!(unary.op, UnOp::Neg(_)) { "-" } else { "!" }, vec![&unary.expr])
            }
            Expr::Binary(binary) => apply(spelling(&binary.op)?, vec![&binary.left, &binary.right]),
            Expr::Index(pick) => apply("[]", vec![&pick.expr, &pick.index]),
            Expr::Call(call) => match Self::from_expr(&call.func)? {
                Self::Name(name) => apply(&name, call.args.iter().collect()),
                _ => None,
            },
            Expr::MethodCall(call) => apply(
                &call.method.to_string(),
                [&*call.receiver].into_iter().chain(&call.args).collect(),
            ),
            Expr::If(choice) => {
                let otherwise = Self::from_expr(&choice.else_branch.as_ref()?.1)?;
                Some(Self::choice(
                    Self::from_expr(&choice.cond)?,
                    block(&choice.then_branch)?,
                    otherwise,
                ))
            }
            _ => None,
        }
    }
}

fn spelling(operator: &BinOp) -> Option<&'static str> {
    Some(match operator {
        BinOp::Add(_) => "+",
        BinOp::Sub(_) => "-",
        BinOp::Mul(_) => "*",
        BinOp::Div(_) => "/",
        BinOp::Lt(_) => "<",
        BinOp::Le(_) => "<=",
        BinOp::Gt(_) => ">",
        BinOp::Ge(_) => ">=",
        BinOp::Eq(_) => "==",
        BinOp::Ne(_) => "!=",
        BinOp::And(_) => "&&",
        BinOp::Or(_) => "||",
        _ => return None,
    })
}

/// The named steps that a formula's value needs, in order, and then the value.
pub(super) fn as_written(formula: &Formula) -> (Vec<(String, Term)>, Term) {
    let count = formula.value.0 + 1;
    let mut uses = vec![0_usize; count];
    uses[formula.value.0] = 1;
    for position in (0..count).rev() {
        if uses[position] > 0 {
            formula.nodes[position].op.operands().for_each(|operand| uses[operand.0] += 1);
        }
    }
    let mut taken: HashSet<String> =
        formula.inputs.iter().map(|input| input.name.clone()).collect();
    taken.extend(formula.parameters.iter().map(|parameter| parameter.name.clone()));
    let mut steps = Vec::new();
    let mut terms: Vec<(Term, usize)> = Vec::with_capacity(count);
    for (position, node) in formula.nodes[..count].iter().enumerate() {
        if uses[position] == 0 {
            terms.push((Term::Number(f64::NAN), 0));
            continue;
        }
        let term = term_of(formula, &node.op, |id| terms[id.0].0.clone());
        let size = 1 + node.op.operands().map(|operand| terms[operand.0].1).sum::<usize>();
        let is_step = node.name.is_some() && size > 1
            || size > if uses[position] > 1 { SHARED_SIZE } else { LARGEST_SIZE };
        if is_step && position != formula.value.0 {
            // A helper that is called twice, or a second `let`, uses one name for two things.
            let stem = node.name.as_deref().unwrap_or("t");
            let mut names = [stem.to_owned()]
                .into_iter()
                .chain((steps.len()..).map(|number| format!("{stem}_{}", number + 1)));
            let name = names.find(|name| taken.insert(name.clone())).unwrap_or_default();
            terms.push((Term::Name(name.clone()), 1));
            steps.push((name, term));
        } else {
            terms.push((term, size));
        }
    }
    (steps, terms.swap_remove(formula.value.0).0)
}

fn term_of(formula: &Formula, op: &Op, operand: impl Fn(NodeId) -> Term) -> Term {
    let name = match *op {
        Op::Number(number) => return Term::Number(number),
        Op::Truth(truth) => return Term::Name(truth.to_string()),
        Op::Parameter(parameter) => return Term::Name(formula.parameters[parameter].name.clone()),
        Op::Input(input) => return Term::Name(formula.inputs[input].name.clone()),
        Op::If(condition, then, otherwise) => {
            return Term::choice(operand(condition), operand(then), operand(otherwise));
        }
        Op::Gradient(_) => return Term::Name("gradient".into()),
        Op::Hessian(_) => return Term::Name("hessian".into()),
        Op::Neg(_) | Op::Sub(..) => "-",
        Op::Add(..) => "+",
        Op::Mul(..) => "*",
        Op::Div(..) => "/",
        Op::Call(function, _) => function.name(),
        Op::Pick(..) => "[]",
        Op::Compare(comparison, ..) => comparison.symbol(),
        Op::And(..) => "&&",
        Op::Or(..) => "||",
        Op::Not(_) => "!",
    };
    Term::apply(name, op.operands().map(operand))
}
