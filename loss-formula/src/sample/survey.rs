//! Explores the domain for one set of parameters: points on every piece, and the boundaries between.

use super::{Passage, Sampler, Style};
use crate::evaluate::{Against, Direction, Gap, Role, Scope, Shape, Switch};

/// A valid point, and what its loss was computed from.
pub(crate) struct Site {
    pub x: Vec<f64>,
    pub roles: Vec<Role>,
    pub piece: u64,
    /// Whether it was drawn with no coincidence among its numbers.
    pub is_generic: bool,
}

/// What is known of the domain for one set of parameters.
pub(crate) struct Survey {
    pub parameters: Vec<f64>,
    pub sites: Vec<Site>,
    pub passages: Vec<Passage>,
}

impl Sampler<'_> {
    /// Draws `points` sites, then seeks each boundary `rounds` times. The pieces that a boundary
    /// opens get sites too, from which later rounds reach the boundaries nested in them.
    pub(crate) fn survey(&mut self, parameters: &[f64], points: usize, rounds: usize) -> Survey {
        use Style::{Generic, Ordinary, Plain, Tied};
        self.set_parameters(parameters);
        let mut survey =
            Survey { parameters: parameters.to_vec(), sites: Vec::new(), passages: Vec::new() };
        let halfway = self.evaluator.work + self.remaining() / 2;
        let cycle = [Generic, Ordinary, Tied, Generic, Ordinary, Ordinary].into_iter().cycle();
        let mut failures = 0;
        for style in [Plain].into_iter().chain(cycle).take(points) {
            if self.evaluator.work > halfway || failures > 2 + survey.sites.len() {
                break;
            }
            match self.draw(style) {
                Some(x) => survey.sites.push(self.site(x, style == Generic)),
                None => failures += 1,
            }
        }
        for case in &self.evaluator.formula.cases {
            for sample in case.samples.iter().take(8) {
                let numbers = sample.iter().flatten().map(|&number| self.precision.round(number));
                let x: Vec<f64> = parameters.iter().copied().chain(numbers).collect();
                let fits = x.len() == self.evaluator.width() && x.iter().all(|x| x.is_finite());
                if fits
                    && !self.is_spent()
                    && self
                        .evaluator
                        .formula
                        .evaluate(parameters, &self.evaluator.point(&x))
                        .is_valid()
                    && self.is_valid(&x)
                {
                    survey.sites.push(self.site(x, false));
                }
            }
        }
        let switches = self.evaluator.switches.clone();
        // Only a step can jump, so steps come first where the budget does not reach every switch.
        // Of the others, the inner ones are the cheapest to find.
        let mut order: Vec<usize> = (0..switches.len()).collect();
        self.rng.shuffle(&mut order);
        order.sort_by_key(|&switch| (switches[switch].shape != Shape::Step).then_some(switch));
        for round in 0..rounds {
            for &switch in &order {
                if survey.sites.is_empty() || self.is_spent() {
                    return survey;
                }
                self.seek(&mut survey, switch, round);
            }
        }
        survey
    }

    pub(crate) fn site(&mut self, x: Vec<f64>, is_generic: bool) -> Site {
        self.evaluator.run(Scope::Loss, &x, Direction::None);
        self.evaluator.trace();
        let (roles, piece) = (self.evaluator.state.roles.clone(), self.evaluator.piece());
        Site { x, roles, piece, is_generic }
    }

    /// A site, by preference one at which this slot is used.
    pub(crate) fn site_using<'s>(
        &mut self,
        sites: &'s [Site],
        slot: usize,
        first: usize,
    ) -> &'s Site {
        self.evaluator.work += sites.len() / 4;
        let mut around = sites[first..].iter().chain(&sites[..first]);
        around.find(|site| site.roles[slot] != Role::Unused).unwrap_or(&sites[first])
    }

    fn seek(&mut self, survey: &mut Survey, index: usize, round: usize) {
        let switch = self.evaluator.switches[index];
        let in_prediction = self.evaluator.formula.node(switch.node).depends.prediction;
        let reads = self.reads[switch.node.0] & self.input_mask();
        let free = if in_prediction { reads & self.prediction_mask() } else { reads };
        let element = self.rng.usize(..switch.gap.count(&self.evaluator.state));
        let gap = switch.gap.at(element);
        let Some(axis) = self.axis(free, element) else { return };
        if switch.shape == Shape::Tip {
            if in_prediction {
                self.seek_tip(survey, index, element, axis);
            }
            return;
        }
        let first = if round == 0 { 0 } else { self.rng.usize(..survey.sites.len()) };
        let slot = self.evaluator.state.slot(switch.node, element);
        let mut x = self.site_using(&survey.sites, slot, first).x.clone();
        // A line through a site misses a small ball around a tie, such as `norm(p - y) < 0.01`.
        if round % 3 == 2 && self.evaluator.predictions().len() > 1 {
            x = self.draw(Style::Tied).unwrap_or(x);
        }
        let (origin, mut previous) = (x[axis], None);
        // The second search comes back from beyond the first root, for the other end of a piece.
        for _ in 0..2 {
            let start = x[axis];
            let Some(root) = self.root(gap, &mut x, axis) else { return };
            if previous.replace(root.at) == Some(root.at) {
                return;
            }
            let mut valid = x.clone();
            if self.is_valid(&valid)
                || self.rebalance(gap, &mut valid, axis, root.at - origin)
                || self.restore(switch, element, &mut valid, axis)
            {
                self.record(survey, index, element, &valid, axis);
            }
            let beyond = 4.0 * (1.0 + root.at.abs() + (root.at - start).abs());
            x[axis] = self.precision.round(root.at + beyond.copysign(root.at - start));
            if !x[axis].is_finite() {
                return;
            }
        }
    }

    /// Takes what one element of a row has gained from another, for a row whose sum is required.
    fn rebalance(&mut self, gap: Gap, x: &mut [f64], axis: usize, gain: f64) -> bool {
        let input = &self.evaluator.formula.inputs[self.evaluator.input_at(axis)];
        let others = self.argument_coordinates(input.argument).filter(|&other| other != axis);
        let Some(other) = others.max_by(|&a, &b| x[a].total_cmp(&x[b])) else { return false };
        let mut balanced = x.to_vec();
        balanced[other] = self.precision.round(x[other] - gain);
        let is_valid = self.root(gap, &mut balanced, axis).is_some() && self.is_valid(&balanced);
        if is_valid {
            x.copy_from_slice(&balanced);
        }
        is_valid
    }

    /// Brings a root that lies outside the domain into it, by moving the other inputs.
    fn restore(&mut self, switch: Switch, element: usize, x: &mut [f64], axis: usize) -> bool {
        let input = self.evaluator.input_at(axis);
        let others = self.input_mask() & !super::bit(input);
        let gap = switch.gap.at(element);
        // Where the root is beyond this input's own limits, another input must make up the gap.
        let [low, high] = self.limits[input].ends;
        if x[axis] < low || x[axis] > high {
            x[axis] = self.confine(x[axis], self.limits[input], Style::Generic);
            let other = match gap.right {
                Against::Rivals => None,
                _ => self.axis(self.reads[switch.node.0] & others, element),
            };
            if other.and_then(|other| self.root(gap, x, other)).is_none() {
                return false;
            }
        }
        self.repair(x, others, Style::Generic)
            && self.root(gap, x, axis).is_some()
            && self.is_valid(x)
    }

    /// A tip is a single point in several dimensions, which a line misses: ties find it.
    fn seek_tip(&mut self, survey: &mut Survey, index: usize, element: usize, axis: usize) {
        let gap = self.evaluator.switches[index].gap.at(element);
        let Some(mut x) = self.draw(Style::Tied) else { return };
        let at = x[axis];
        if self.probe(gap, &mut x, axis, at).gap.value == 0.0 {
            self.record(survey, index, element, &x, axis);
        }
    }

    fn record(
        &mut self,
        survey: &mut Survey,
        switch: usize,
        element: usize,
        x: &[f64],
        axis: usize,
    ) {
        let Some(passage) = self.passage(switch, element, x, axis) else { return };
        for (side, outward) in passage.sides.iter().zip([-1.0, 1.0]) {
            if let Some(side) = side
                && survey.sites.iter().filter(|site| site.piece == side.piece).count() < 2
            {
                let site = self.inland(x, axis, side.at, outward, side.piece);
                survey.sites.push(site);
            }
        }
        if passage.on.is_some_and(|on| survey.sites.iter().all(|site| site.piece != on.piece)) {
            survey.sites.push(self.site(x.to_vec(), false));
        }
        survey.passages.push(passage);
    }

    /// A site well inside the piece that begins at `shore`, however narrow that is.
    fn inland(&mut self, x: &[f64], axis: usize, shore: f64, outward: f64, piece: u64) -> Site {
        let mut x = x.to_vec();
        let mut step = outward * self.generic().abs() * (x[axis].abs() / 8.0).max(0.25);
        let edge = x[axis];
        for _ in 0..8 {
            x[axis] = self.precision.round(edge + step);
            let site = self.site(x.clone(), false);
            if site.piece == piece && self.is_valid(&x) {
                return site;
            }
            step /= 32.0;
        }
        x[axis] = shore;
        self.site(x, false)
    }
}
