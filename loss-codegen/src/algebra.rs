//! Expressions seen as products and as sums of products, for rules to match and proofs to use.
//! Every view is bounded in size, so that a long formula costs no more per node than a short one.

use crate::graph::{Expr, Op};

/// The most operations that one view looks through.
const STEPS: usize = 16;
/// The most terms in an expansion.
const TERMS: usize = 48;

/// A number times whole powers of factors.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Product<'g> {
    pub number: f64,
    /// In the order of creation, with no exponent of 0.
    pub factors: Vec<(Expr<'g>, i32)>,
}

impl<'g> Product<'g> {
    pub fn number(number: f64) -> Self {
        Self { number, factors: Vec::new() }
    }

    pub fn of(expr: Expr<'g>) -> Self {
        let mut product = Self::number(1.0);
        let mut pending = vec![(expr, 1i32)];
        let mut steps = 0;
        while let Some((x, n)) = pending.pop() {
            steps += 1;
            match x.op() {
                Op::Number(k) if k.get().is_normal() && (1..=4).contains(&n.abs()) => {
                    for _ in 0..n.abs() {
                        let so_far = product.number;
                        product.number = if n > 0 { so_far * k.get() } else { so_far / k.get() };
                    }
                }
                _ if steps > STEPS || n.abs() > 64 => product.push(x, n),
                Op::Neg(a) => {
                    product.number *= if n % 2 == 0 { 1.0 } else { -1.0 };
                    pending.push((a, n));
                }
                Op::Mul(_, a, b) => pending.extend([(a, n), (b, n)]),
                Op::Div(a, b) | Op::Ratio(a, b) => pending.extend([(a, n), (b, -n)]),
                Op::Powi(a, m) if (1..=64).contains(&m.unsigned_abs()) => pending.push((a, n * m)),
                _ => product.push(x, n),
            }
        }
        product
    }

    /// Multiplies by a power of a factor.
    pub fn push(&mut self, factor: Expr<'g>, exponent: i32) {
        match self.factors.binary_search_by_key(&factor, |entry| entry.0) {
            Ok(at) if self.factors[at].1 == -exponent => drop(self.factors.remove(at)),
            Ok(at) => self.factors[at].1 += exponent,
            Err(at) => self.factors.insert(at, (factor, exponent)),
        }
    }

    pub fn exponent(&self, factor: Expr<'g>) -> i32 {
        self.factors.iter().find(|entry| entry.0 == factor).map_or(0, |entry| entry.1)
    }

    pub fn with(&self, factor: Expr<'g>, exponent: i32) -> Self {
        let mut product = self.clone();
        product.push(factor, exponent);
        product
    }

    pub fn scaled(&self, number: f64) -> Self {
        Self { number: self.number * number, factors: self.factors.clone() }
    }

    pub fn times(&self, other: &Self) -> Self {
        let mut product = self.scaled(other.number);
        other.factors.iter().for_each(|&(factor, n)| product.push(factor, n));
        product
    }

    pub fn over(&self, other: &Self) -> Self {
        let mut product = Self { number: self.number / other.number, ..self.clone() };
        other.factors.iter().for_each(|&(factor, n)| product.push(factor, -n));
        product
    }

    pub fn varies(&self) -> bool {
        self.factors.iter().any(|entry| entry.0.varies())
    }

    /// The number with the factors that pass a test, and the other factors.
    pub fn split(&self, test: impl Fn(Expr<'g>) -> bool) -> (Self, Self) {
        let (passed, others) = self.factors.iter().partition(|entry| test(entry.0));
        (Self { number: self.number, factors: passed }, Self { number: 1.0, factors: others })
    }

    /// The product as an expression in the graph of `near`, with the factors that change least
    /// often grouped, and outermost, where a 0 among them can cancel the rest.
    pub fn build(&self, near: Expr<'g>) -> Expr<'g> {
        let mut factors = self.factors.clone();
        let group = |x: Expr<'g>| (x.varies(), x.level());
        factors.sort_by_key(|&(x, n)| (std::cmp::Reverse(group(x)), n < 0));
        let mut number = self.number.abs();
        let mut result = near.number(1.0);
        for chunk in factors.chunk_by(|a, b| group(a.0) == group(b.0)) {
            let leading =
                if chunk[0].0.is_uniform() { std::mem::replace(&mut number, 1.0) } else { 1.0 };
            let mut part = near.number(leading);
            for &(x, n) in chunk {
                part = if n > 0 { part.absorbing(x.powi(n)) } else { part / x.powi(-n) };
            }
            result = match (part.op(), result.op()) {
                (Op::Div(one, x), _) if one.is(1.0) => result / x,
                _ => part.absorbing(result),
            };
        }
        let result = number * result;
        if self.number < 0.0 { -result } else { result }
    }
}

/// A sum of products with no two alike.
#[derive(Clone, Debug, Default)]
pub(crate) struct Polynomial<'g>(pub Vec<Product<'g>>);

impl<'g> Polynomial<'g> {
    /// Multiplies everything out, unless that gives too much.
    pub fn of(expr: Expr<'g>) -> Option<Self> {
        Self::expand(expr, &mut (16 * STEPS))
    }

    fn expand(expr: Expr<'g>, steps: &mut usize) -> Option<Self> {
        *steps = steps.checked_sub(1)?;
        let mut of = |x| Self::expand(x, steps);
        let single = |product| Self(vec![product]);
        let minus_one = single(Product::number(-1.0));
        match expr.op() {
            Op::Number(x) if x.get() == 0.0 => Some(Self::default()),
            Op::Number(x) if x.get().is_finite() => Some(single(Product::number(x.get()))),
            Op::Neg(a) => of(a)?.times(&minus_one),
            Op::Add(a, b) => of(a)?.plus(of(b)?.0),
            Op::Sub(a, b) => of(a)?.plus(of(b)?.times(&minus_one)?.0),
            Op::Mul(_, a, b) => of(a)?.times(&of(b)?),
            Op::Div(a, b) | Op::Ratio(a, b) => {
                let divisor = match &of(b)?.0[..] {
                    [term] => term.clone(),
                    _ => Product::number(1.0).with(b, 1),
                };
                of(a)?.times(&single(Product::number(1.0).over(&divisor)))
            }
            Op::Powi(a, n @ 2..=6) => {
                let base = of(a)?;
                (1..n).try_fold(base.clone(), |power, _| power.times(&base))
            }
            _ => Some(single(Product::number(1.0).with(expr, 1))),
        }
    }

    fn plus(mut self, terms: impl IntoIterator<Item = Product<'g>>) -> Option<Self> {
        for term in terms {
            match self.0.iter().position(|known| known.factors == term.factors) {
                Some(at) if self.0[at].number == -term.number => drop(self.0.remove(at)),
                Some(at) => self.0[at].number += term.number,
                None => self.0.push(term),
            }
        }
        (self.0.len() <= TERMS).then_some(self)
    }

    fn times(&self, other: &Self) -> Option<Self> {
        let mut rows = self.0.iter().map(|a| other.0.iter().map(move |b| a.times(b)));
        rows.try_fold(Self::default(), Self::plus)
    }

    /// The sum as an expression in the graph of `near`. Equal polynomials give the same node.
    pub fn build(mut self, near: Expr<'g>) -> Expr<'g> {
        self.0.sort_by(|a, b| a.factors.cmp(&b.factors));
        self.0.iter().fold(near.number(0.0), |sum, term| sum + term.build(near))
    }
}

/// The number that an expression comes to, if all else in it cancels.
pub(crate) fn constant(expr: Expr<'_>) -> Option<f64> {
    match &Polynomial::of(expr)?.0[..] {
        [] => Some(0.0),
        [term] if term.factors.is_empty() => Some(term.number),
        _ => None,
    }
}

/// Collects like terms, where that leaves at most two and shortens the expression.
pub(crate) fn tidy(expr: Expr<'_>) -> Expr<'_> {
    let terms = addends(expr, usize::MAX, |_| true).len();
    match Polynomial::of(expr) {
        Some(sum) if sum.0.len() <= 2 && sum.0.len() < terms => sum.build(expr),
        _ => expr,
    }
}

/// `a - b`, without the terms that the two share.
pub(crate) fn difference<'g>(a: Expr<'g>, b: Expr<'g>) -> Expr<'g> {
    let cancelled = || {
        let (first, second) = (Polynomial::of(a)?, Polynomial::of(b)?);
        let is_shared = first.0.iter().any(|term| second.0.contains(term));
        Some(Polynomial::of(a - b).filter(|_| is_shared)?.build(a))
    };
    cancelled().unwrap_or_else(|| a - b)
}

/// The terms of a sum with their signs, looking `depth` levels into the parts that `open` allows.
pub(crate) fn addends<'g>(
    sum: Expr<'g>,
    depth: usize,
    open: impl Fn(Expr<'g>) -> bool,
) -> Vec<(f64, Expr<'g>)> {
    let mut terms = Vec::new();
    map_addends(sum, depth, open, |sign, term| {
        terms.push((sign, term));
        term
    });
    terms
}

/// The sum with each of its [`addends`] replaced in place, so the rest rounds as it did.
pub(crate) fn map_addends<'g>(
    sum: Expr<'g>,
    depth: usize,
    open: impl Fn(Expr<'g>) -> bool,
    mut replace: impl FnMut(f64, Expr<'g>) -> Expr<'g>,
) -> Expr<'g> {
    type Replace<'a, 'g> = &'a mut dyn FnMut(f64, Expr<'g>) -> Expr<'g>;
    fn walk<'g>(
        (sign, x): (f64, Expr<'g>),
        depth: usize,
        steps: &mut usize,
        open: &dyn Fn(Expr<'g>) -> bool,
        replace: Replace<'_, 'g>,
    ) -> Expr<'g> {
        *steps += 1;
        let opens = depth > 0 && *steps <= STEPS && (*steps == 1 || open(x));
        let mut part = |sign, x, depth| walk((sign, x), depth, steps, open, replace);
        let op = match x.op() {
            Op::Neg(a) => Op::Neg(part(-sign, a, depth)),
            Op::Add(a, b) if opens => Op::Add(part(sign, a, depth - 1), part(sign, b, depth - 1)),
            Op::Sub(a, b) if opens => Op::Sub(part(sign, a, depth - 1), part(-sign, b, depth - 1)),
            _ => return replace(sign, x),
        };
        if op == x.op() { x } else { x.graph.make(op) }
    }
    walk((1.0, sum), depth, &mut 0, &open, &mut replace)
}
