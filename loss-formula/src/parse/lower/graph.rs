//! The arena in which equal expressions share a node.

use crate::formula::reachable;
use crate::parse::report::Site;
use crate::{Comparison, Depends, Function, Input, InputKind, Node, NodeId, Op};
use std::collections::HashMap;
use std::mem::{Discriminant, discriminant};

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    /// Where each node is first written.
    pub sites: Vec<Site>,
    pub inputs: Vec<Input>,
    /// How many of the leading arguments are predictions.
    pub predictions: usize,
    /// The result of each call of a helper, so that a repeated call is not inlined again.
    pub inlined: HashMap<(usize, Vec<Option<NodeId>>), Option<NodeId>>,
    /// The `let`s that nothing read.
    pub unread: Vec<(Site, String)>,
    shared: HashMap<Key, NodeId>,
}

/// An [`Op`] in a form that can be hashed.
#[derive(PartialEq, Eq, Hash)]
struct Key(Discriminant<Op>, [u64; 4]);

impl Key {
    fn of(op: &Op) -> Self {
        let mut words = [0; 4];
        words[0] = match *op {
            Op::Number(number) => number.to_bits(),
            Op::Truth(truth) => truth.into(),
            Op::Parameter(i) | Op::Input(i) | Op::Gradient(i) | Op::Hessian(i) => i as u64,
            Op::Call(function, _) => function as u64,
            Op::Compare(comparison, ..) => comparison as u64,
            _ => 0,
        };
        for (word, operand) in words[1..].iter_mut().zip(op.operands()) {
            *word = operand.0 as u64;
        }
        Self(discriminant(op), words)
    }
}

impl Graph {
    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }

    /// The input that a node is, if it is one.
    pub fn input(&self, id: NodeId) -> Option<&Input> {
        match self.node(id).op {
            Op::Input(input) => Some(&self.inputs[input]),
            _ => None,
        }
    }

    pub fn is_index(&self, id: NodeId) -> bool {
        self.input(id).is_some_and(|input| input.kind == InputKind::Index)
    }

    /// The value of a node that is a whole number of 32 bits.
    pub fn whole_number(&self, id: NodeId) -> Option<i32> {
        self.literal(id).filter(|&number| f64::from(number as i32) == number).map(|n| n as i32)
    }

    /// The value of a node that is a plain number.
    pub fn literal(&self, id: NodeId) -> Option<f64> {
        match self.node(id).op {
            Op::Number(number) => Some(number),
            _ => None,
        }
    }

    /// The node for an operation whose operands have been checked.
    pub fn add(&mut self, op: Op, site: Site) -> NodeId {
        let next = NodeId(self.nodes.len());
        let id = *self.shared.entry(Key::of(&op)).or_insert(next);
        if id == next {
            self.nodes.push(self.describe(op));
            self.sites.push(site);
        }
        id
    }

    fn describe(&self, op: Op) -> Node {
        let mut depends = Depends::default();
        let mut is_row = false;
        for operand in op.operands().map(|id| self.node(id)) {
            depends.parameter |= operand.depends.parameter;
            depends.data |= operand.depends.data;
            depends.prediction |= operand.depends.prediction;
            is_row |= operand.is_row;
        }
        let mut is_condition = false;
        match op {
            Op::Parameter(_) => depends.parameter = true,
            Op::Input(input) => {
                let input = &self.inputs[input];
                depends.prediction = input.argument < self.predictions;
                depends.data = !depends.prediction;
                is_row = input.kind == InputKind::Row;
                is_condition = input.kind == InputKind::Bool;
            }
            Op::Gradient(input) | Op::Hessian(input) => {
                depends = Depends { parameter: true, data: true, prediction: true };
                is_row = self.inputs[input].kind == InputKind::Row;
            }
            Op::Call(Function::Len, _) => {
                depends = Depends { data: true, ..Depends::default() };
                is_row = false;
            }
            Op::Call(Function::Detach, _) => {
                depends.data |= std::mem::take(&mut depends.prediction)
            }
            Op::Call(function, _) => is_row &= !function.reduces(),
            Op::Pick(..) => is_row = false,
            Op::Truth(_) | Op::Compare(..) | Op::And(..) | Op::Or(..) | Op::Not(_) => {
                is_condition = true;
            }
            Op::If(_, branch, _) => is_condition = self.node(branch).is_condition,
            Op::Number(_) | Op::Neg(_) | Op::Add(..) | Op::Sub(..) | Op::Mul(..) | Op::Div(..) => {}
        }
        Node { op, is_row, is_condition, depends, name: None }
    }

    /// Gives a node the name of a `let`, unless it has a name.
    pub fn name(&mut self, id: NodeId, name: &str) {
        let node = &mut self.nodes[id.0];
        if name != "_" && !matches!(node.op, Op::Input(_) | Op::Parameter(_)) {
            node.name.get_or_insert_with(|| name.to_owned());
        }
    }

    /// `len(row) > k` and its text, for the largest literal index that `roots` use.
    pub fn length_requirement(&mut self, roots: &[NodeId]) -> Option<(NodeId, String)> {
        let live = reachable(&self.nodes, roots.iter().copied());
        let picks = self.nodes.iter().enumerate().filter_map(|(id, node)| match node.op {
            Op::Pick(row, index) if live[id] => Some((self.whole_number(index)?, index, row, id)),
            _ => None,
        });
        let (largest, index, picked, pick) = picks.max()?;
        let row = match self.node(picked).op {
            Op::Input(input) => input,
            _ => self.inputs.iter().position(|input| input.kind == InputKind::Row)?,
        };
        let text = format!("len({}) > {largest}", self.inputs[row].name);
        let site = self.sites[pick];
        let row = self.add(Op::Input(row), site);
        let length = self.add(Op::Call(Function::Len, vec![row]), site);
        Some((self.add(Op::Compare(Comparison::Greater, length, index), site), text))
    }

    /// Drops the nodes that `roots` do not need, and renumbers the roots. No node can be added after.
    pub fn prune(&mut self, roots: Vec<&mut NodeId>) {
        let live = reachable(&self.nodes, roots.iter().map(|root| **root));
        let mut renumbered = Vec::with_capacity(live.len());
        let (nodes, sites) = (std::mem::take(&mut self.nodes), std::mem::take(&mut self.sites));
        for ((node, site), is_live) in nodes.into_iter().zip(sites).zip(live) {
            renumbered.push(NodeId(self.nodes.len()));
            if is_live {
                self.nodes.push(Node { op: node.op.map(|id| renumbered[id.0]), ..node });
                self.sites.push(site);
            }
        }
        for root in roots {
            *root = renumbered[root.0];
        }
    }
}
