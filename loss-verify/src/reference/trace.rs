//! A formula run on one sample, along the branches that the sample takes.

use std::cmp::Ordering;

use loss_formula::{Comparison, Formula, InputKind, Node, NodeId, Op, Point};

use super::derive::Tangents;
use super::tape::{Entry, Id, Reach, Source, Step, Tape};
use super::value::{Gap, Value};
use super::verdict::Rule;
use crate::Precision;

/// A formula with its parameters and one sample.
#[derive(Debug)]
pub(super) struct Sample<'a> {
    pub formula: &'a Formula,
    /// For each node, whether it is built from data and parameters by `+ - *`.
    pub is_plain: &'a [bool],
    /// The parameters as given, before rounding.
    pub parameters: Vec<f64>,
    /// The inputs, rounded.
    pub point: Point,
    pub precision: Precision,
}

impl Sample<'_> {
    pub fn row_length(&self) -> usize {
        let mut inputs = self.formula.inputs.iter().zip(&self.point);
        inputs.find(|(input, _)| input.kind == InputKind::Row).map_or(1, |(_, row)| row.len())
    }

    pub fn coordinates(&self) -> usize {
        self.point.iter().take(self.formula.prediction_inputs().len()).map(Vec::len).sum()
    }

    /// A row counts as several whatever its length, since one rule for kinks serves all lengths.
    pub fn has_several_predictions(&self) -> bool {
        !matches!(self.formula.prediction_inputs(), [input] if input.kind == InputKind::Real)
    }

    /// Whether it fits the signature and holds no NaN, no bad index and no bad `bool`.
    pub fn is_well_formed(&self) -> bool {
        let length = self.row_length();
        let fits = |kind: InputKind, numbers: &[f64]| match (kind, numbers) {
            (InputKind::Real, [x]) => !x.is_nan(),
            (InputKind::Bool, [x]) => *x == 0.0 || *x == 1.0,
            (InputKind::Index, [x]) => x.fract() == 0.0 && (0.0..length as f64).contains(x),
            (InputKind::Row, [_, ..]) => {
                numbers.len() == length && !numbers.iter().any(|x| x.is_nan())
            }
            _ => false,
        };
        self.point.len() == self.formula.inputs.len()
            && self.parameters.len() == self.formula.parameters.len()
            && !self.parameters.iter().any(|x| x.is_nan())
            && self
                .formula
                .inputs
                .iter()
                .zip(&self.point)
                .all(|(input, numbers)| fits(input.kind, numbers))
    }
}

/// One comparison: its node, its element of the row, and which of that node's comparisons it is.
pub(super) type Site = (NodeId, usize, usize);

/// How a sample is run.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Course {
    pub bits: usize,
    /// The direction in which the prediction leaves the boundaries that it is on, if it does.
    pub direction: Option<Vec<f64>>,
    /// How comparisons come out that rounding could turn.
    pub turns: Vec<(Site, Ordering)>,
}

/// Whether the sample meets its requirements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Admission {
    Admitted,
    /// Float code may find either.
    Doubtful,
    Unresolved,
    Refused,
}

/// The boundaries that a run has met.
#[derive(Clone, Debug, Default)]
pub(super) struct Boundaries {
    /// For each boundary that the prediction is on, the coordinates that it depends on.
    pub ties: Vec<Reach>,
    /// The comparisons that rounding could turn, and how they were taken.
    pub doubts: Vec<(Site, Ordering)>,
    /// A tie of `abs`, `min` or `max` was broken at will, since no condition selects a piece.
    pub is_arbitrary: bool,
    /// A norm is 0.
    pub has_tip: bool,
    /// A boundary is touched rather than crossed with a finite, non-zero slope.
    pub is_grazed: bool,
    /// The side that a boundary is left on is not certain.
    pub is_unsure: bool,
}

#[derive(Debug)]
pub(super) struct Trace {
    pub tape: Tape,
    pub value: Id,
    pub admission: Admission,
    pub boundaries: Boundaries,
    /// An argument is within rounding of the edge of its function's domain.
    pub is_fragile: bool,
    /// The derivatives along the course's direction.
    pub tangents: Option<Tangents>,
}

/// A node's result for one element.
#[derive(Clone, Copy, Debug)]
pub(super) enum Cell {
    Empty,
    Number(Number),
    /// A condition, and whether rounding could turn it.
    Truth(Result<bool, Gap>, bool),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Number {
    pub id: Id,
    /// It is a 0 that cancels an infinite cofactor.
    pub cancels: bool,
    /// It is the log-probability of a masked logit.
    pub is_masked: bool,
}

impl From<Id> for Number {
    fn from(id: Id) -> Self {
        Self { id, cancels: false, is_masked: false }
    }
}

/// An operand that has yet to be run: one element of it, or all.
pub(super) struct Need {
    node: NodeId,
    element: Option<usize>,
    is_detached: bool,
}

pub(super) struct Tracer<'a> {
    pub sample: &'a Sample<'a>,
    turns: &'a [(Site, Ordering)],
    pub length: usize,
    cells: Vec<Cell>,
    element: usize,
    /// Under `detach` the prediction is data, so a node that reads it is run a second time.
    is_detached: bool,
    pub trace: Trace,
}

impl Trace {
    /// Runs a well-formed sample.
    pub fn new(sample: &Sample<'_>, course: &Course) -> Self {
        let (formula, length) = (sample.formula, sample.row_length());
        let trace = Self {
            tape: Tape::new(course.bits, sample.precision),
            value: Tape::ZERO,
            admission: Admission::Admitted,
            boundaries: Boundaries::default(),
            is_fragile: false,
            tangents: course.direction.clone().map(Tangents::along),
        };
        let cells = vec![Cell::Empty; 2 * formula.nodes.len() * length];
        let mut tracer = Tracer {
            sample,
            turns: &course.turns,
            length,
            cells,
            element: 0,
            is_detached: false,
            trace,
        };
        tracer.trace.tape.has_rows =
            formula.prediction_inputs().iter().any(|input| input.kind == InputKind::Row);
        if let Cell::Number(number) = tracer.run(formula.value, 0) {
            tracer.trace.value = number.id;
        }
        let (boundaries, is_fragile) = (tracer.trace.boundaries.clone(), tracer.trace.is_fragile);
        let mut admission = Admission::Admitted;
        for requirement in &formula.requirements {
            for element in 0..tracer.width(requirement.condition) {
                admission = admission.max(match tracer.run(requirement.condition, element) {
                    Cell::Truth(Ok(true), false) => Admission::Admitted,
                    Cell::Truth(Ok(false) | Err(Gap::Undefined), false) => Admission::Refused,
                    Cell::Truth(Err(Gap::Unresolved), _) => Admission::Unresolved,
                    _ => Admission::Doubtful,
                });
            }
        }
        Self { admission, boundaries, is_fragile, ..tracer.trace }
    }
}

impl Tracer<'_> {
    fn width(&self, node: NodeId) -> usize {
        if self.sample.formula.node(node).is_row { self.length } else { 1 }
    }

    fn slot(&self, node: NodeId, element: usize) -> usize {
        let Node { is_row, depends, .. } = &self.sample.formula.nodes[node.0];
        let copy = usize::from(self.is_detached && depends.prediction);
        (2 * node.0 + copy) * self.length + if *is_row { element } else { 0 }
    }

    /// Runs a node and whatever it needs, on a stack of its own: a formula may be very deep.
    fn run(&mut self, root: NodeId, element: usize) -> Cell {
        let mut pending = vec![(root, element, false)];
        while let Some(&(node, element, is_detached)) = pending.last() {
            self.is_detached = is_detached;
            let slot = self.slot(node, element);
            if !matches!(self.cells[slot], Cell::Empty) {
                pending.pop();
                continue;
            }
            (self.trace.tape.node, self.element) = (node, element);
            match self.step(node) {
                Ok(cell) => self.cells[slot] = cell,
                Err(Need { node, element, is_detached }) => {
                    let elements = element.map_or(0..self.width(node), |one| one..one + 1);
                    pending.extend(elements.rev().map(|element| (node, element, is_detached)));
                }
            }
        }
        self.cells[self.slot(root, element)]
    }

    fn cell(&self, node: NodeId, element: usize) -> Result<Cell, Need> {
        match self.cells[self.slot(node, element)] {
            Cell::Empty => {
                Err(Need { node, element: Some(element), is_detached: self.is_detached })
            }
            cell => Ok(cell),
        }
    }

    fn number_at(&self, node: NodeId, element: usize) -> Result<Number, Need> {
        match self.cell(node, element)? {
            Cell::Number(number) => Ok(number),
            _ => unreachable!("the parser lets no condition stand for a number"),
        }
    }

    pub fn number(&self, node: NodeId) -> Result<Number, Need> {
        self.number_at(node, self.element)
    }

    pub fn detached(&mut self, node: NodeId) -> Result<Number, Need> {
        let outer = std::mem::replace(&mut self.is_detached, true);
        let number = self.number(node);
        self.is_detached = outer;
        number
    }

    pub fn row(&self, node: NodeId) -> Result<Vec<Number>, Need> {
        (0..self.length)
            .map(|element| {
                self.number_at(node, element).map_err(|need| Need { element: None, ..need })
            })
            .collect()
    }

    fn truth(&self, node: NodeId) -> Result<(Result<bool, Gap>, bool), Need> {
        match self.cell(node, self.element)? {
            Cell::Truth(holds, is_doubtful) => Ok((holds, is_doubtful)),
            _ => unreachable!("the parser lets no number stand for a condition"),
        }
    }

    /// Gives the running node all its elements at once.
    pub fn fill(&mut self, row: Vec<Number>) -> Number {
        let start = self.slot(self.trace.tape.node, 0);
        for (cell, number) in self.cells[start..].iter_mut().zip(&row) {
            *cell = Cell::Number(*number);
        }
        row[self.element]
    }

    /// Runs one node. It records nothing until it has all its operands.
    fn step(&mut self, node: NodeId) -> Result<Cell, Need> {
        let sample = self.sample;
        let mut number: Number = match sample.formula.node(node).op {
            Op::Truth(holds) => return Ok(Cell::Truth(Ok(holds), false)),
            Op::Input(input) if sample.formula.inputs[input].kind == InputKind::Bool => {
                return Ok(Cell::Truth(Ok(sample.point[input][0] == 1.0), false));
            }
            Op::Compare(comparison, a, b) => return self.compare(comparison, a, b),
            Op::Not(a) => {
                let (holds, is_doubtful) = self.truth(a)?;
                return Ok(Cell::Truth(holds.map(|holds| !holds), is_doubtful));
            }
            Op::And(a, b) => return self.branch(node, a, Some(b), None),
            Op::Or(a, b) => return self.branch(node, a, None, Some(b)),
            Op::If(condition, a, b) => return self.branch(node, condition, Some(a), Some(b)),
            Op::Number(x) => self.trace.tape.constant(x).into(),
            Op::Parameter(parameter) => self.parameter(sample.parameters[parameter]).into(),
            Op::Input(input) => self.input(input).into(),
            Op::Neg(a) => {
                let a = self.number(a)?;
                Number { id: self.trace.tape.neg(a.id), cancels: a.cancels, is_masked: false }
            }
            Op::Add(a, b) => {
                let (a, b) = (self.number(a)?.id, self.number(b)?.id);
                self.trace.tape.add(a, b).into()
            }
            Op::Sub(a, b) => {
                let (a, b) = (self.number(a)?.id, self.number(b)?.id);
                self.trace.tape.sub(a, b).into()
            }
            Op::Mul(a, b) => self.product(self.number(a)?, self.number(b)?),
            Op::Div(a, b) => {
                let (a, b) = (self.number(a)?.id, self.number(b)?.id);
                self.watch_edge(b, 0.0);
                self.trace.tape.div(a, b).into()
            }
            Op::Call(function, ref arguments) => self.call(function, arguments)?,
            Op::Pick(row, index) => {
                let index = self.trace.tape[self.number(index)?.id].value.size().to_f64();
                if index < self.length as f64 {
                    self.number_at(row, index as usize)?
                } else {
                    self.trace.tape.missing(Gap::Undefined).into()
                }
            }
            Op::Gradient(_) | Op::Hessian(_) => self.trace.tape.missing(Gap::Indeterminate).into(),
        };
        let entry = &self.trace.tape[number.id];
        number.cancels |= sample.is_plain[node.0] && entry.value.is_zero() && entry.noise.is_zero();
        Ok(Cell::Number(number))
    }

    fn parameter(&mut self, given: f64) -> Id {
        let tape = &mut self.trace.tape;
        let rounded = tape.precision.round(given);
        let id = tape.leaf(Source::Parameter, Value::exact(rounded, tape.bits));
        if rounded != given {
            // Code may combine parameters before it rounds them.
            tape.entries[id.0].noise = tape.rounding(tape[id].value.size(), 2.0);
        }
        id
    }

    fn input(&mut self, input: usize) -> Id {
        let Sample { formula, point, .. } = self.sample;
        let element = if formula.inputs[input].kind == InputKind::Row { self.element } else { 0 };
        let source = if formula.inputs[input].argument < formula.predictions && !self.is_detached {
            Source::Coordinate(point[..input].iter().map(Vec::len).sum::<usize>() + element)
        } else {
            Source::Datum
        };
        let tape = &mut self.trace.tape;
        tape.leaf(source, Value::exact(point[input][element], tape.bits))
    }

    /// `if condition { a } else { b }`, where a branch that is left out is the condition itself.
    fn branch(
        &mut self,
        node: NodeId,
        condition: NodeId,
        a: Option<NodeId>,
        b: Option<NodeId>,
    ) -> Result<Cell, Need> {
        let (holds, is_doubtful) = self.truth(condition)?;
        let taken = match holds {
            Ok(holds) => if holds { a } else { b }.unwrap_or(condition),
            Err(_) if self.sample.formula.node(node).is_condition => condition,
            Err(gap) => return Ok(Cell::Number(self.trace.tape.missing(gap).into())),
        };
        Ok(match self.cell(taken, self.element)? {
            Cell::Truth(holds, also_doubtful) => Cell::Truth(holds, is_doubtful || also_doubtful),
            Cell::Number(number) => Cell::Number(number.id.into()),
            Cell::Empty => Cell::Empty,
        })
    }

    fn compare(&mut self, comparison: Comparison, a: NodeId, b: NodeId) -> Result<Cell, Need> {
        let (a, b) = (self.number(a)?.id, self.number(b)?.id);
        let doubts = self.trace.boundaries.doubts.len();
        let holds = self.order(a, b, 0).map(|order| match comparison {
            Comparison::Less => order.is_lt(),
            Comparison::LessOrEqual => order.is_le(),
            Comparison::Greater => order.is_gt(),
            Comparison::GreaterOrEqual => order.is_ge(),
            Comparison::Equal => order.is_eq(),
            Comparison::NotEqual => order.is_ne(),
        });
        Ok(Cell::Truth(holds, self.trace.boundaries.doubts.len() > doubts))
    }

    /// How `a` compares with `b`: on a boundary, just after the prediction has left it, if it does.
    pub fn order(&mut self, a: Id, b: Id, which: usize) -> Result<Ordering, Gap> {
        let Trace { tape, boundaries, .. } = &mut self.trace;
        if let (Value::Infinite(a @ (1 | -1)), Value::Infinite(b @ (1 | -1))) =
            (&tape[a].value, &tape[b].value)
        {
            return Ok(a.cmp(b));
        }
        let difference = if b == Tape::ZERO { a } else { tape.sub(a, b) };
        let Value::Finite(gap) = &tape[difference].value else {
            return tape[difference].value.sign();
        };
        let noise = tape[a].noise + tape[b].noise;
        let mut order = gap.sign();
        if !noise.is_zero() && gap.least() <= noise && a != b {
            if gap.radius() > noise {
                return Err(Gap::Unresolved);
            }
            let site = (tape.node, self.element, which);
            let turn = self.turns.iter().find(|(turned, _)| *turned == site);
            let taken = turn.map(|(_, order)| *order).or(order).unwrap_or(Ordering::Equal);
            boundaries.doubts.push((site, taken));
            order = Some(taken);
        }
        match order.ok_or(Gap::Unresolved)? {
            Ordering::Equal if tape[difference].reach != Reach::None && a != b => {
                Ok(self.leave(difference))
            }
            order => Ok(order),
        }
    }

    /// The sign that an expression, which is 0, takes along the direction.
    fn leave(&mut self, difference: Id) -> Ordering {
        let Trace { tape, boundaries, tangents, .. } = &mut self.trace;
        boundaries.ties.push(tape[difference].reach);
        let Some(tangents) = tangents else { return Ordering::Equal };
        let slope = tangents.of(tape, difference);
        let mut sign_of = |tape: &Tape, id: Id| {
            let Entry { value, noise, .. } = &tape[id];
            boundaries.is_unsure |=
                value.sign().is_err() || (!noise.is_zero() && value.size() <= *noise);
            value.sign().unwrap_or(Ordering::Equal)
        };
        let (order, is_crossed) = match sign_of(tape, slope) {
            Ordering::Equal => {
                let bend = tangents.of(tape, slope);
                (sign_of(tape, bend), false)
            }
            order => (order, tape[slope].value.ball().is_some()),
        };
        boundaries.is_grazed |= !is_crossed && slope != Tape::ZERO;
        order
    }

    /// A product under the zero-factor rule.
    pub fn product(&mut self, a: Number, b: Number) -> Number {
        let tape = &mut self.trace.tape;
        for (factor, cofactor) in [(a, b), (b, a)] {
            if factor.cancels
                && tape[cofactor.id].value.gap().is_none_or(|gap| gap == Gap::Difference)
            {
                return Number {
                    id: tape.push(Step::Cancel(factor.id, cofactor.id)),
                    cancels: true,
                    is_masked: false,
                };
            }
        }
        for (factor, cofactor) in [(a.id, b.id), (b.id, a.id)] {
            if matches!(self.trace.tape[cofactor].value, Value::Infinite(_)) {
                self.watch_edge(factor, 0.0);
            }
        }
        self.trace.tape.mul(a.id, b.id).into()
    }

    /// Notes an argument that rounding could put on either side of the edge of a domain.
    ///
    /// `1 - sigmoid(41)` is no such case: it rounds to 0, but no input nearby takes it there.
    pub fn watch_edge(&mut self, argument: Id, edge: f64) {
        let tape = &mut self.trace.tape;
        let Entry { value: Value::Finite(ball), noise, .. } = &tape[argument] else { return };
        if noise.is_zero() {
            return;
        }
        let (distance, noise, roundoff) = (ball - edge, *noise, tape.precision.unit());
        if distance.least() > noise {
            return;
        }
        let is_on_edge = distance.is_zero();
        // What an accident of rounding leaves is not very much smaller than that rounding.
        let is_residue = distance.most() > noise * (roundoff * roundoff);
        let is_reachable = |tape: &mut Tape| {
            let (sensitivity, _) = tape.sensitivity(argument, Rule::Default);
            distance.most() <= sensitivity * (16.0 * roundoff)
        };
        self.trace.is_fragile |= is_on_edge || (is_residue && is_reachable(tape));
    }
}
