//! A declaration as the user wrote it, after names are resolved and helpers inlined.

use crate::Function;

/// One checked loss. It holds no spans, so it can cross threads.
#[derive(Clone, Debug, PartialEq)]
pub struct Formula {
    /// The name of the loss.
    pub name: String,
    /// Its doc comment, lines joined by `\n`, without the space that follows `///`.
    pub docs: String,
    /// The declaration with its doc comment and the helpers it uses, printed from its tree.
    /// Parsing this text gives the same formula.
    pub source: String,
    /// The signature. A tuple of predictions gives one argument each.
    pub arguments: Vec<Argument>,
    /// How many of the leading `arguments` are predictions.
    pub predictions: usize,
    /// What the body can name, in the order of the signature: predictions come first.
    pub inputs: Vec<Input>,
    /// The constructor's arguments.
    pub parameters: Vec<Parameter>,
    /// Every expression. Operands come before their users, and equal expressions share a node.
    pub nodes: Vec<Node>,
    /// The loss of one sample: a number, never a row.
    pub value: NodeId,
    /// The domain. A literal index `row[2]` adds `len(row) > 2`.
    pub requirements: Vec<Requirement>,
    /// The worked examples.
    pub cases: Vec<Case>,
    /// What the author says holds.
    pub claims: Vec<Claim>,
    /// What the author allows.
    pub allowed: Allowed,
    /// What boosters get in place of the Hessian: one expression for each prediction input.
    pub curvature: Option<Vec<NodeId>>,
}

impl Formula {
    /// The node behind an id.
    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }

    /// The leading `inputs`, which derivatives are taken by.
    pub fn prediction_inputs(&self) -> &[Input] {
        let count = self.inputs.partition_point(|input| input.argument < self.predictions);
        &self.inputs[..count]
    }

    /// Whether an input is a row whose length the call decides.
    pub fn has_rows(&self) -> bool {
        self.inputs.iter().any(|input| input.kind == InputKind::Row)
    }

    /// For each node, whether one of `roots` is it or is computed from it.
    pub fn reachable(&self, roots: impl IntoIterator<Item = NodeId>) -> Vec<bool> {
        reachable(&self.nodes, roots)
    }
}

pub(crate) fn reachable(nodes: &[Node], roots: impl IntoIterator<Item = NodeId>) -> Vec<bool> {
    let mut reached = vec![false; nodes.len()];
    for root in roots {
        reached[root.0] = true;
    }
    for (id, node) in nodes.iter().enumerate().rev() {
        if reached[id] {
            for operand in node.op.operands() {
                reached[operand.0] = true;
            }
        }
    }
    reached
}

/// One array of a batch call.
#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    /// Its name. A row with named elements is called `[x1, y1]`.
    pub name: String,
    /// What one sample of it is.
    pub kind: ArgumentKind,
}

/// What one sample of an argument is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentKind {
    /// A real number.
    Real,
    /// `name: bool`.
    Bool,
    /// `name: usize`, an index into the rows.
    Index,
    /// `name: [_]`. All such rows of one loss have the same length.
    Row,
    /// `[a, b, c]`: this many inputs of kind [`InputKind::Real`].
    Fixed(usize),
}

/// A name that the signature binds.
#[derive(Clone, Debug, PartialEq)]
pub struct Input {
    /// The name, without any `r#`.
    pub name: String,
    /// What it holds.
    pub kind: InputKind,
    /// The position in [`Formula::arguments`] that it comes from.
    pub argument: usize,
}

/// What an input holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputKind {
    /// A real number.
    Real,
    /// A condition, stored as 0 or 1.
    Bool,
    /// A whole number below the row length.
    Index,
    /// A row of real numbers.
    Row,
}

/// `param name = default;`
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    /// The name, without any `r#`.
    pub name: String,
    /// Its doc comment, or nothing.
    pub docs: String,
    /// The value that `default()` gives it.
    pub default: f64,
}

/// A position in [`Formula::nodes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub usize);

/// One expression.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// What it computes.
    pub op: Op,
    /// Whether it has one value for each element of the row. Numbers broadcast along rows.
    pub is_row: bool,
    /// Whether it is true or false rather than a number.
    pub is_condition: bool,
    /// What it is computed from.
    pub depends: Depends,
    /// The first `let` that names it. Inputs and parameters have none, and two nodes may share one.
    pub name: Option<String>,
}

/// What an expression is computed from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Depends {
    /// A parameter.
    pub parameter: bool,
    /// A data argument, the row length, or a prediction under `detach`.
    pub data: bool,
    /// A prediction outside `detach`.
    pub prediction: bool,
}

/// What a node computes.
#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    /// A literal, `PI`, `E`, `LN_2` or `INFINITY`, as the nearest `f64`.
    Number(f64),
    /// `true` or `false`.
    Truth(bool),
    /// A position in [`Formula::parameters`].
    Parameter(usize),
    /// A position in [`Formula::inputs`].
    Input(usize),
    /// `-a`
    Neg(NodeId),
    /// `a + b`
    Add(NodeId, NodeId),
    /// `a - b`
    Sub(NodeId, NodeId),
    /// `a * b`
    Mul(NodeId, NodeId),
    /// `a / b`
    Div(NodeId, NodeId),
    /// A built-in function with the right number of arguments.
    Call(Function, Vec<NodeId>),
    /// `row[index]`, where the index is an [`InputKind::Index`] input or a whole [`Op::Number`].
    Pick(NodeId, NodeId),
    /// A comparison of two numbers, either of which may be an [`InputKind::Index`] input.
    Compare(Comparison, NodeId, NodeId),
    /// `a && b`; `b` has no effect where `a` is false.
    And(NodeId, NodeId),
    /// `a || b`; `b` has no effect where `a` is true.
    Or(NodeId, NodeId),
    /// `!a`
    Not(NodeId),
    /// `if condition { a } else { b }`, on numbers or on conditions.
    If(NodeId, NodeId, NodeId),
    /// In `curvature`: the gradient by this prediction input.
    Gradient(usize),
    /// In `curvature`: the Hessian's diagonal for this prediction input.
    Hessian(usize),
}

impl Op {
    /// The nodes that it reads, from left to right.
    pub fn operands(&self) -> impl DoubleEndedIterator<Item = NodeId> + '_ {
        let (fixed, listed): ([Option<NodeId>; 3], &[NodeId]) = match *self {
            Self::Number(_)
            | Self::Truth(_)
            | Self::Parameter(_)
            | Self::Input(_)
            | Self::Gradient(_)
            | Self::Hessian(_) => ([None; 3], &[]),
            Self::Neg(a) | Self::Not(a) => ([Some(a), None, None], &[]),
            Self::Add(a, b)
            | Self::Sub(a, b)
            | Self::Mul(a, b)
            | Self::Div(a, b)
            | Self::Pick(a, b)
            | Self::Compare(_, a, b)
            | Self::And(a, b)
            | Self::Or(a, b) => ([Some(a), Some(b), None], &[]),
            Self::If(condition, a, b) => ([Some(condition), Some(a), Some(b)], &[]),
            Self::Call(_, ref arguments) => ([None; 3], arguments),
        };
        fixed.into_iter().flatten().chain(listed.iter().copied())
    }

    /// The same operation on other nodes.
    pub fn map(&self, mut replace: impl FnMut(NodeId) -> NodeId) -> Self {
        let mut op = self.clone();
        let operands: Vec<&mut NodeId> = match &mut op {
            Self::Number(_)
            | Self::Truth(_)
            | Self::Parameter(_)
            | Self::Input(_)
            | Self::Gradient(_)
            | Self::Hessian(_) => Vec::new(),
            Self::Neg(a) | Self::Not(a) => vec![a],
            Self::Add(a, b)
            | Self::Sub(a, b)
            | Self::Mul(a, b)
            | Self::Div(a, b)
            | Self::Pick(a, b)
            | Self::Compare(_, a, b)
            | Self::And(a, b)
            | Self::Or(a, b) => vec![a, b],
            Self::If(condition, a, b) => vec![condition, a, b],
            Self::Call(_, arguments) => arguments.iter_mut().collect(),
        };
        for operand in operands {
            *operand = replace(*operand);
        }
        op
    }
}

/// How two numbers are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    /// `<`
    Less,
    /// `<=`
    LessOrEqual,
    /// `>`
    Greater,
    /// `>=`
    GreaterOrEqual,
    /// `==`
    Equal,
    /// `!=`
    NotEqual,
}

impl Comparison {
    /// The operator, as Rust spells it.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
            Self::Equal => "==",
            Self::NotEqual => "!=",
        }
    }
}

/// `require condition;` On a row it must hold for every element.
#[derive(Clone, Debug, PartialEq)]
pub struct Requirement {
    /// The condition. One that evaluates a NaN is broken.
    pub condition: NodeId,
    /// The condition as errors quote it.
    pub text: String,
}

/// `case inputs => expectations;`
#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    /// The statement as reports quote it.
    pub text: String,
    /// Every parameter, with defaults filled in.
    pub parameters: Vec<f64>,
    /// The batch.
    pub samples: Vec<Point>,
    /// One weight for each sample, if the case gives them.
    pub weights: Option<Vec<f64>>,
    /// The expected mean loss.
    pub value: Option<Expected>,
    /// The expected gradient of the mean: for each sample, each prediction input, each element.
    pub gradient: Option<Vec<Expected>>,
    /// The expected diagonal Hessian of the mean, in the same order.
    pub hessian: Option<Vec<Expected>>,
}

/// A number that a case expects.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Expected {
    /// The number.
    pub value: f64,
    /// Half a unit in the last digit of a decimal literal of six or more significant digits,
    /// which is taken as rounded, carried through `+ - * /`. Anything else is taken as exact.
    pub rounding: f64,
}

/// One sample: for each of [`Formula::inputs`], one number or a row's elements.
pub type Point = Vec<Vec<f64>>;

/// One item of a `claim` statement.
#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    /// What is claimed.
    pub kind: ClaimKind,
    /// The claim as reports quote it.
    pub text: String,
}

/// What a claim says.
#[derive(Clone, Debug, PartialEq)]
pub enum ClaimKind {
    /// The gradient is continuous in the prediction.
    Smooth,
    /// The loss is convex in the prediction.
    Convex,
    /// The loss is never below 0.
    Nonnegative,
    /// The result is as accurate as the rounding of its inputs allows.
    Accurate,
    /// The constant prediction that minimises a batch gives a statistic of the first data argument.
    Estimates {
        /// The statistic.
        statistic: Statistic,
        /// The function of the prediction that equals it, if not the prediction itself.
        link: Option<NodeId>,
    },
}

/// What a loss estimates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Statistic {
    /// The weighted mean.
    Mean,
    /// The weighted quantile at this level.
    Quantile(NodeId),
}

/// The `allow` statements.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Allowed {
    /// The loss is discontinuous in the prediction on purpose.
    pub jump: bool,
    /// No warning where a logarithm, root or divisor can leave its domain.
    pub domain: bool,
    /// No warning where a clamp hides the gradient of a large loss.
    pub clamp: bool,
}
