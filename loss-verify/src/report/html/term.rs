//! An expression as it is typeset, made from a formula's nodes or from text.

use loss_formula::{Formula, NodeId, Op};
use syn::ext::IdentExt;
use syn::{BinOp, Expr, Lit, Stmt, UnOp};

/// A step larger than this gets a name if it is used twice.
const SHARED_SIZE: usize = 12;
/// A step larger than this gets a name anyway, which also bounds the depth of a term.
const LARGEST_SIZE: usize = 60;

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
        Self::Apply(name.into(), operands.into_iter().collect())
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
            Some(Self::Apply(
                name.into(),
                operands.into_iter().map(Self::from_expr).collect::<Option<_>>()?,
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
            formula.nodes[position]
                .op
                .operands()
                .into_iter()
                .for_each(|operand| uses[operand.0] += 1);
        }
    }
    let mut taken: std::collections::HashSet<String> =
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
        let size =
            1 + node.op.operands().into_iter().map(|operand| terms[operand.0].1).sum::<usize>();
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
    Term::apply(name, op.operands().into_iter().map(operand))
}
