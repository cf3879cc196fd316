//! Names, operators, blocks and `if`.

use super::{Context, Lowering, Value};
use crate::parse::report::Site;
use crate::parse::tree::{Block, Expr, ExprKind, Name, Operator, Statement};
use crate::parse::{limits, names};
use crate::{Comparison, NodeId, Op};

impl<'a> Lowering<'a> {
    pub(super) fn value(&mut self, expr: &'a Expr) -> Value {
        self.steps += 1;
        self.depth += 1;
        let node = self.within_limits(expr.site).and_then(|()| self.lower(expr));
        self.depth -= 1;
        Value { node, site: expr.site }
    }

    pub(super) fn within_limits(&mut self, site: Site) -> Option<()> {
        let (what, limit, unit) = if self.depth > limits::INLINED_NESTING {
            ("nested too deeply", limits::INLINED_NESTING, "levels")
        } else if self.graph.nodes.len() > limits::NODES {
            ("too large", limits::NODES, "distinct expressions")
        } else if self.steps > limits::STEPS {
            ("too large", limits::STEPS, "expressions")
        } else {
            return (!self.is_exhausted).then_some(());
        };
        let message =
            format!("the loss is {what}: the limit is {limit} {unit}, with helpers inlined");
        self.exhaust(site, message)
    }

    fn lower(&mut self, expr: &'a Expr) -> Option<NodeId> {
        let site = expr.site;
        match expr.bare() {
            ExprKind::Number(number) => Some(self.graph.add(Op::Number(number.value), site)),
            ExprKind::Truth(truth) => Some(self.graph.add(Op::Truth(*truth), site)),
            ExprKind::Name(name) => self.name(name),
            ExprKind::Neg(operand) => self.negated(operand, site),
            ExprKind::Not(operand) => self.inverted(operand, site),
            ExprKind::Chain(first, rest) => self.chain(first, rest),
            ExprKind::Call(name, arguments) => self.call(name, None, arguments, site),
            ExprKind::Suffixed(base, suffixes) => self.suffixed(base, suffixes),
            ExprKind::If(branches, otherwise) => self.conditional(branches, otherwise, site),
            ExprKind::Block(block) => self.block(block).node,
            other => self.no_value(other, site),
        }
    }

    fn no_value(&mut self, kind: &'a ExprKind, site: Site) -> Option<NodeId> {
        let message = match kind {
            ExprKind::Invalid(parts) => {
                for part in parts {
                    self.value(part);
                }
                return None;
            }
            ExprKind::Tuple(_) => "a tuple is not a number: give each part its own `let`",
            _ if self.context == Context::Constant => "expected one number here, not a list",
            _ => "a formula cannot build a row: take it as an argument, `name: [_]`",
        };
        self.report.refuse(site, message)
    }

    /// The node of a value that must be a number or a row of them.
    pub(super) fn number(&mut self, value: Value) -> Option<NodeId> {
        let id = value.node?;
        let message = match (self.graph.input(id), self.graph.node(id).is_condition) {
            (Some(input), true) => format!(
                "`{0}` is a `bool`, not a number: write `if {0} {{ 1 }} else {{ 0 }}`",
                input.name
            ),
            (None, true) => {
                "a condition is not a number: write `if condition { 1 } else { 0 }`".to_owned()
            }
            (Some(input), false) if self.graph.is_index(id) => format!(
                "`{0}` is an index, not a number: write `row[{0}]`, or `if {0} == 0 {{ … }}`",
                input.name
            ),
            _ => return Some(id),
        };
        self.report.refuse(value.site, message)
    }

    /// The node of a value that must be a condition.
    pub(super) fn condition(&mut self, value: Value) -> Option<NodeId> {
        let id = value.node?;
        if self.graph.node(id).is_condition {
            return Some(id);
        }
        let fix = match self.graph.input(id) {
            Some(input) if input.argument >= self.graph.predictions => {
                format!("write `{0} != 0`, or declare `{0}: bool`", input.name)
            }
            _ => "compare it, as in `x > 0`".to_owned(),
        };
        self.report.refuse(value.site, format!("expected a condition, found a number: {fix}"))
    }

    fn name(&mut self, name: &Name) -> Option<NodeId> {
        if let Some(binding) = self.scope.read(&name.text) {
            return binding.node;
        }
        let op = match (names::constant(&name.text), &*name.text, self.context) {
            (Some(number), ..) => Op::Number(number),
            (_, "gradient", Context::Curvature(input)) => Op::Gradient(input),
            (_, "hessian", Context::Curvature(input)) => Op::Hessian(input),
            _ => return self.unknown_name(name),
        };
        Some(self.graph.add(op, name.site))
    }

    fn unknown_name(&mut self, name: &Name) -> Option<NodeId> {
        let text = &*name.text;
        if !self.unknown.insert(text.to_owned()) {
            return None;
        }
        let is_defined = self.defined.contains(text);
        let fix = if is_defined && self.context == Context::Constant {
            let message =
                format!("`{text}` is not a constant: defaults and cases take only numbers");
            return self.report.refuse(name.site, message);
        } else if is_defined && self.context != Context::Helper {
            let message = format!("`{text}` is used before it is defined: move its statement up");
            return self.report.refuse(name.site, message);
        } else if matches!(text, "gradient" | "hessian") {
            "it exists only within the `curvature` statement".to_owned()
        } else if let Some(fix) = names::foreign_constant(text) {
            fix.to_owned()
        } else if let Some(similar) = self.similar(text, self.scope.names().chain(constants())) {
            format!("did you mean `{similar}`?")
        } else if names::function(text).is_some() || self.helpers.find(text).is_some() {
            format!("to call the function write `{text}(…)`")
        } else if matches!(text, "weight" | "weights" | "w") && self.context == Context::Loss {
            "a formula describes one sample, and the batch call applies the weights".to_owned()
        } else {
            match self.context {
                Context::Helper => "a helper sees only its arguments, so pass it as one".to_owned(),
                Context::Constant => "write a number".to_owned(),
                _ => format!("declare it with `let {text} = …;` or `param {text} = …;`"),
            }
        };
        self.report.refuse(name.site, format!("unknown name `{text}`: {fix}"))
    }

    /// Searching every name for every error would take quadratic time, so it stops after some.
    pub(super) fn similar<'n>(
        &self,
        name: &str,
        candidates: impl IntoIterator<Item = &'n str>,
    ) -> Option<&'n str> {
        if self.report.raised() > limits::SUGGESTIONS {
            None
        } else {
            names::closest(name, candidates)
        }
    }

    fn negated(&mut self, operand: &'a Expr, site: Site) -> Option<NodeId> {
        let operand = self.value(operand);
        let id = self.number(operand)?;
        let op = match self.graph.node(id).op {
            Op::Number(number) => Op::Number(-number),
            _ => Op::Neg(id),
        };
        Some(self.graph.add(op, site))
    }

    fn inverted(&mut self, operand: &'a Expr, site: Site) -> Option<NodeId> {
        let operand = self.value(operand);
        let id = self.condition(operand)?;
        Some(self.graph.add(Op::Not(id), site))
    }

    fn chain(&mut self, first: &'a Expr, rest: &'a [(Operator, Expr)]) -> Option<NodeId> {
        let mut left = self.value(first);
        for (operator, right) in rest {
            let right = self.value(right);
            let site = left.site.to(right.site);
            let op = self.binary(*operator, left, right);
            left = Value { node: op.map(|op| self.graph.add(op, site)), site };
        }
        left.node
    }

    fn binary(&mut self, operator: Operator, left: Value, right: Value) -> Option<Op> {
        type Check<'a> = fn(&mut Lowering<'a>, Value) -> Option<NodeId>;
        let (check, op): (Check<'a>, fn(NodeId, NodeId) -> Op) = match operator {
            Operator::Compare(comparison) => return self.comparison(comparison, left, right),
            Operator::Or => (Self::condition, Op::Or),
            Operator::And => (Self::condition, Op::And),
            Operator::Add => (Self::number, Op::Add),
            Operator::Sub => (Self::number, Op::Sub),
            Operator::Mul => (Self::number, Op::Mul),
            Operator::Div => (Self::number, Op::Div),
        };
        let (left, right) = (check(self, left), check(self, right));
        Some(op(left?, right?))
    }

    fn comparison(&mut self, comparison: Comparison, left: Value, right: Value) -> Option<Op> {
        let (a, b) = (left.node?, right.node?);
        let is_equality = matches!(comparison, Comparison::Equal | Comparison::NotEqual);
        match [a, b].map(|id| self.graph.node(id).is_condition) {
            [false, false] => Some(Op::Compare(comparison, a, b)),
            [true, true] if is_equality => {
                let not_b = self.graph.add(Op::Not(b), right.site);
                let is_equal = comparison == Comparison::Equal;
                Some(if is_equal { Op::If(a, b, not_b) } else { Op::If(a, not_b, b) })
            }
            _ => self.report.refuse(
                left.site.to(right.site),
                "a condition is not a number to compare: use it as it is, as in `if c { … }` or `!c`",
            ),
        }
    }

    fn conditional(
        &mut self,
        branches: &'a [(Expr, Block)],
        otherwise: &'a Block,
        site: Site,
    ) -> Option<NodeId> {
        let mut lowered = Vec::with_capacity(branches.len());
        for (condition, branch) in branches {
            let condition = self.value(condition);
            lowered.push((self.condition(condition), self.block(branch)));
        }
        let otherwise = self.block(otherwise);
        self.select(&lowered, otherwise, site)
    }

    fn select(
        &mut self,
        branches: &[(Option<NodeId>, Value)],
        otherwise: Value,
        site: Site,
    ) -> Option<NodeId> {
        let is_condition = self.graph.node(branches.first()?.1.node?).is_condition;
        let check = if is_condition { Self::condition } else { Self::number };
        let mut rest = check(self, otherwise);
        for &(condition, branch) in branches.iter().rev() {
            let operands = condition.zip(check(self, branch)).zip(rest);
            rest = operands.map(|((test, a), b)| self.graph.add(Op::If(test, a, b), site));
        }
        rest
    }

    pub(super) fn block(&mut self, block: &'a Block) -> Value {
        let mark = self.scope.mark();
        for statement in &block.statements {
            self.definition(statement);
        }
        let result = self.value(&block.result);
        self.leave(mark);
        result
    }

    pub(super) fn leave(&mut self, mark: usize) {
        let unread = self.scope.leave(mark);
        self.graph.unread.extend(unread.iter().map(|name| (name.site, name.text.clone())));
    }

    /// A `let`, or a statement with a mistake. The grammar allows no other in an inner block.
    pub(super) fn definition(&mut self, statement: &'a Statement) {
        match statement {
            Statement::Let(name, value) => {
                let node = self.value(value).node;
                if let Some(id) = node {
                    self.graph.name(id, &name.text);
                }
                self.scope.bind(name, node, true);
            }
            Statement::Invalid(names) => self.excuse(names),
            _ => {}
        }
    }

    /// Accepts names that a part with a mistake may have meant to define.
    pub(super) fn excuse(&mut self, names: &'a [Name]) {
        for name in names {
            if !self.scope.contains(&name.text) {
                self.scope.bind(name, None, false);
            }
        }
    }
}

fn constants<'n>() -> impl Iterator<Item = &'n str> {
    names::CONSTANTS.into_iter().map(|(name, _)| name)
}
