//! The samples that the checks try, drawn from the declared domain.

use crate::reference::Precision;
use crate::trial::row_len;
use loss_formula::{Crossing, Formula, InputKind, Point, Sampler, Spread};
use std::cell::OnceCell;

/// The probes for one float type at one setting of the parameters. Each kind is drawn on first use.
pub(crate) struct Probes<'a> {
    formula: &'a Formula,
    precision: Precision,
    seed: u64,
    effort: Effort,
    pub parameters: Vec<f64>,
    ordinary: OnceCell<Vec<Point>>,
    extreme: OnceCell<Vec<Point>>,
    boundaries: OnceCell<Vec<Boundary>>,
}

/// How closely a setting of the parameters is probed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effort {
    /// A setting other than the one that was handed in.
    Light,
    /// The one that was handed in.
    Full,
    /// The same for hand-written code, which may have pieces that the declaration does not show.
    Dense,
}

/// The probes of one place where a boundary is crossed.
pub(crate) struct Boundary {
    /// The expression that changes its piece.
    pub text: String,
    /// On it, and the nearest numbers to each side.
    pub at: Vec<Point>,
    /// A little way off to each side, where a misplaced boundary shows.
    pub beside: Vec<Point>,
}

/// The parameters that were handed in, and then others from the declared domain.
pub(crate) fn parameter_sets(formula: &Formula, main: &[f64], seed: u64) -> Vec<Vec<f64>> {
    const SETS: usize = 4;
    let others = Sampler::new(formula, Precision::Single, seed).parameter_sets(SETS);
    let others = others.into_iter().filter(|set| set != main);
    std::iter::once(main.to_vec()).chain(others).take(SETS).collect()
}

impl<'a> Probes<'a> {
    /// The reference's cost grows with the square of the row length. These lengths differ from
    /// each other and from most batch sizes, so a count taken along the wrong axis shows.
    const ROW_LENS: [usize; 3] = [4, 2, 1];
    /// Longer than four of the widest vectors, and a multiple of none.
    const LONG_ROW: usize = 67;

    pub fn new(
        formula: &'a Formula,
        parameters: &[f64],
        precision: Precision,
        seed: u64,
        effort: Effort,
    ) -> Self {
        Self {
            formula,
            precision,
            seed,
            effort,
            parameters: parameters.iter().map(|&x| precision.round(x)).collect(),
            ordinary: OnceCell::new(),
            extreme: OnceCell::new(),
            boundaries: OnceCell::new(),
        }
    }

    pub fn is_main(&self) -> bool {
        self.effort != Effort::Light
    }

    /// Samples of moderate size, on every piece.
    pub fn ordinary(&self) -> &[Point] {
        let count = match self.effort {
            Effort::Light => 5,
            Effort::Full => 16,
            Effort::Dense => 48,
        };
        self.ordinary.get_or_init(|| self.draw(Spread::Ordinary, count))
    }

    /// Samples where floats saturate, overflow and cancel.
    pub fn extreme(&self) -> &[Point] {
        self.extreme.get_or_init(|| self.draw(Spread::Extreme, if self.is_main() { 32 } else { 6 }))
    }

    /// The extreme samples with their tiniest numbers raised, for the default rule. No way to write
    /// `y * exp(760)` works just because `y` is 1e-230, and only `claim accurate` asks for that.
    pub fn harsh(&self) -> Vec<Point> {
        let least =
            self.precision.round(if self.precision == Precision::Single { 1e-9 } else { 1e-20 });
        let mut points = self.extreme().to_vec();
        let tiny = points.iter_mut().flatten().flatten().filter(|x| **x != 0.0 && x.abs() < least);
        tiny.for_each(|x| *x = least.copysign(*x));
        points.retain(|point| self.admits(point));
        points
    }

    pub fn boundaries(&self) -> &[Boundary] {
        self.boundaries.get_or_init(|| {
            let crossings =
                self.sampler().0.crossings(&self.parameters, if self.is_main() { 4 } else { 2 });
            crossings.into_iter().map(|crossing| self.boundary(crossing)).collect()
        })
    }

    /// Samples whose predictions are 0, or equal the data: where training starts and ends.
    pub fn coincidences(&self) -> Vec<Point> {
        let predictions = self.formula.prediction_inputs().len();
        let mut points = Vec::new();
        for base in self.ordinary().iter().take(if self.is_main() { 2 } else { 1 }) {
            let (mut start, mut end) = (base.clone(), base.clone());
            start[..predictions].iter_mut().for_each(|input| input.fill(0.0));
            for (prediction, data) in (predictions..base.len()).enumerate().take(predictions) {
                if self.formula.inputs[prediction].kind == self.formula.inputs[data].kind {
                    end[prediction].clone_from(&base[data]);
                }
            }
            points.extend(
                [start, end].into_iter().filter(|point| point != base && self.admits(point)),
            );
        }
        points
    }

    /// A sample whose rows run along the vector lanes, if the loss has rows and allows them so long.
    pub fn long_row(&self) -> Option<Point> {
        let (mut sampler, lens) = self.sampler();
        lens.first()?;
        sampler.set_row_len(Self::LONG_ROW);
        sampler.points(&self.parameters, Spread::Ordinary, 1).into_iter().next()
    }

    /// Whether a sample lies in the declared domain.
    pub fn admits(&self, point: &Point) -> bool {
        self.formula.evaluate(&self.parameters, point).broken().is_none()
    }

    /// A sampler, and the row lengths to probe, of which it is set to the first.
    fn sampler(&self) -> (Sampler<'a>, Vec<usize>) {
        let mut sampler = Sampler::new(self.formula, self.precision, self.seed);
        if !self.formula.has_rows() {
            return (sampler, Vec::new());
        }
        let mut lens = sampler.row_lens();
        lens.sort_by_key(|len| {
            Self::ROW_LENS.iter().position(|known| known == len).unwrap_or(len + 3)
        });
        lens.truncate(if self.is_main() { Self::ROW_LENS.len() } else { 1 });
        if let Some(&first) = lens.first() {
            sampler.set_row_len(first);
        }
        (sampler, lens)
    }

    fn draw(&self, spread: Spread, count: usize) -> Vec<Point> {
        let (mut sampler, lens) = self.sampler();
        let mut points = sampler.points(&self.parameters, spread, count);
        for &len in lens.iter().skip(1) {
            sampler.set_row_len(len);
            points.extend(sampler.points(&self.parameters, spread, 2));
        }
        points
    }

    fn boundary(&self, crossing: Crossing) -> Boundary {
        let Crossing { node, input, element, on, below, above, .. } = crossing;
        let at: Vec<Point> = [on, below, above].into_iter().flatten().collect();
        let distances: &[f64] = if self.is_main() { &[0.125, 1.0 / 2048.0] } else { &[1.0 / 64.0] };
        let movable = matches!(self.formula.inputs[input].kind, InputKind::Real | InputKind::Row);
        let mut beside = Vec::new();
        for base in at.first().into_iter().filter(|_| movable) {
            for distance in distances.iter().flat_map(|&distance| [distance, -distance]) {
                let mut point = base.clone();
                let x = &mut point[input][element];
                *x = self.precision.round(*x + distance * if *x == 0.0 { 1.0 } else { x.abs() });
                beside.extend(Some(point).filter(|point| self.admits(point)));
            }
        }
        Boundary { text: self.formula.definition(node), at, beside }
    }
}

/// Those of `points` that can share a batch with the first.
pub(crate) fn batchable<'p>(points: impl IntoIterator<Item = &'p Point>) -> Vec<Point> {
    let mut points = points.into_iter().peekable();
    let len = points.peek().map(|point| row_len(point));
    points.filter(|point| Some(row_len(point)) == len).cloned().collect()
}
