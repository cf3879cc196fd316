//! The syntax tree. Chains of operators, methods and `else if` are lists, so that only brackets
//! and prefix operators add depth.

use super::report::Site;
use crate::{ArgumentKind, Comparison};
use proc_macro2::Ident;
use quote::ToTokens;

#[derive(Default)]
pub struct Items {
    pub losses: Vec<Loss>,
    pub helpers: Vec<Helper>,
}

pub struct Loss {
    pub attributes: Attributes,
    pub visibility: syn::Visibility,
    pub name: Name,
    pub signature: Signature,
    pub body: Block,
    /// Whether it has a syntax error.
    pub is_broken: bool,
}

pub struct Helper {
    pub name: Name,
    pub arguments: Vec<Name>,
    pub body: Block,
    /// Whether it has a syntax error.
    pub is_broken: bool,
}

#[derive(Default)]
pub struct Attributes {
    /// All but `#[no_tests]`.
    pub passed_on: Vec<syn::Attribute>,
    pub docs: Vec<String>,
    pub no_tests: bool,
    /// The first that is not a doc comment.
    pub first_other: Option<Site>,
}

#[derive(Clone)]
pub struct Name {
    /// Without any `r#`.
    pub text: String,
    pub ident: Ident,
    pub site: Site,
}

impl Name {
    /// Whether it is `_` or a keyword without `r#`.
    pub fn is_reserved(&self) -> bool {
        syn::parse2::<Ident>(self.ident.to_token_stream()).is_err()
    }
}

#[derive(Default)]
pub struct Signature {
    pub arguments: Vec<Argument>,
    pub predictions: usize,
    /// The words in a part that could not be read, which the body may use as names.
    pub unread: Vec<Name>,
}

pub struct Argument {
    /// One name, or those of a fixed row's elements.
    pub names: Vec<Name>,
    pub kind: ArgumentKind,
    /// Whether its type could not be read.
    pub is_broken: bool,
}

pub struct Block {
    pub statements: Vec<Statement>,
    pub result: Expr,
}

pub enum Statement {
    Let(Name, Expr),
    Param {
        docs: String,
        name: Name,
        default: Expr,
    },
    Require(Expr),
    Claim(Vec<Expr>),
    Allow(Vec<Name>),
    Curvature(Expr),
    Case(Case),
    /// A statement that could not be read, with the words in it that it may have meant to define.
    Invalid(Vec<Name>),
}

pub struct Case {
    pub inputs: Vec<(Name, Expr)>,
    pub results: Vec<(Name, Expr)>,
    pub site: Site,
}

pub struct Expr {
    pub kind: Box<ExprKind>,
    pub site: Site,
}

pub enum ExprKind {
    Number(Number),
    Truth(bool),
    Name(Name),
    Neg(Expr),
    Not(Expr),
    /// Operators of one precedence, applied from the left.
    Chain(Expr, Vec<(Operator, Expr)>),
    Call(Name, Vec<Expr>),
    Suffixed(Expr, Vec<Suffix>),
    /// Conditions with their branches, and the last `else`.
    If(Vec<(Expr, Block)>, Block),
    Block(Block),
    Parenthesised(Expr),
    /// An expression that `macro_rules!` substituted, which binds as if it had parentheses.
    Fragment(Expr),
    List(Vec<Expr>),
    /// `[element; count]`
    Repeat(Expr, Expr),
    Tuple(Vec<Expr>),
    /// A mistake that has been reported, with the parts of it that can still be checked.
    Invalid(Vec<Expr>),
}

impl Expr {
    pub fn new(kind: ExprKind, site: Site) -> Self {
        Self { kind: Box::new(kind), site }
    }

    pub fn invalid(site: Site) -> Self {
        Self::new(ExprKind::Invalid(Vec::new()), site)
    }

    /// What it is inside any parentheses.
    pub fn bare(&self) -> &ExprKind {
        let mut kind = &*self.kind;
        while let ExprKind::Parenthesised(inner) | ExprKind::Fragment(inner) = kind {
            kind = &inner.kind;
        }
        kind
    }
}

/// A literal without a sign.
pub struct Number {
    pub text: String,
    pub value: f64,
    /// See [`Expected::rounding`](crate::Expected::rounding).
    pub rounding: f64,
}

pub enum Suffix {
    /// The site is that of the parentheses.
    Method(Name, Vec<Expr>, Site),
    /// The site is that of the brackets.
    Index(Expr, Site),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Or,
    And,
    Compare(Comparison),
    Add,
    Sub,
    Mul,
    Div,
}

impl Operator {
    pub fn from_symbol(symbol: &str) -> Option<Self> {
        Some(match symbol {
            "+" => Self::Add,
            "-" => Self::Sub,
            "*" => Self::Mul,
            "/" => Self::Div,
            "<" => Self::Compare(Comparison::Less),
            "<=" => Self::Compare(Comparison::LessOrEqual),
            ">" => Self::Compare(Comparison::Greater),
            ">=" => Self::Compare(Comparison::GreaterOrEqual),
            "==" => Self::Compare(Comparison::Equal),
            "!=" => Self::Compare(Comparison::NotEqual),
            "&&" => Self::And,
            "||" => Self::Or,
            _ => return None,
        })
    }

    pub fn symbol(self) -> &'static str {
        match self {
            Self::Or => "||",
            Self::And => "&&",
            Self::Compare(comparison) => comparison.symbol(),
            Self::Add => "+",
            Self::Sub => "-",
            Self::Mul => "*",
            Self::Div => "/",
        }
    }

    /// Higher binds tighter.
    pub fn precedence(self) -> u8 {
        match self {
            Self::Or => 1,
            Self::And => 2,
            Self::Compare(_) => 3,
            Self::Add | Self::Sub => 4,
            Self::Mul | Self::Div => 5,
        }
    }
}
