//! Shrinks a wrong call to the smallest and plainest one that shows the same defect.

use crate::Quantity;
use crate::examinee::Failure;
use crate::trial::Trial;
use loss_formula::{Formula, InputKind};

/// Each attempt costs an evaluation of the reference, so long rows are simplified only in part.
const MOST_NUMBERS: usize = 24;

/// `shows` gives the failure of a trial if it has the same defect.
pub(super) fn shrink(
    formula: &Formula,
    failure: Failure,
    fewest: usize,
    shows: impl Fn(Quantity, &Trial) -> Option<Failure>,
) -> Failure {
    let mut search = Search { best: failure, shows };
    while search.best.trial.repeats > 1 && search.attempt(|trial| trial.repeats /= 2) {}
    search.drop_samples(fewest);
    search.shorten_rows(formula);
    // Stopping above one sample keeps defects apart only if the weights stay unequal.
    search.attempt(|trial| {
        let weights = trial.weights.iter_mut().filter(|weight| **weight != 0.0);
        weights.zip(1..).for_each(|(weight, plain)| *weight = f64::from(plain));
    });
    search.simplify_numbers(formula);
    search.best
}

struct Search<F> {
    best: Failure,
    shows: F,
}

impl<F: Fn(Quantity, &Trial) -> Option<Failure>> Search<F> {
    fn attempt(&mut self, change: impl FnOnce(&mut Trial)) -> bool {
        let mut trial = self.best.trial.clone();
        change(&mut trial);
        let shown = (trial != self.best.trial).then(|| (self.shows)(self.best.quantity, &trial));
        shown.flatten().map(|failure| self.best = failure).is_some()
    }

    /// Drops halves, then quarters and so on. A defect that needs many samples stops the search.
    fn drop_samples(&mut self, fewest: usize) {
        let (mut run, mut refusals) = (self.best.trial.samples.len().div_ceil(2), 0);
        while run > 0 && refusals < 64 {
            let mut end = self.best.trial.samples.len();
            while end > 0 && refusals < 64 {
                let start = end.saturating_sub(run);
                let enough = self.best.trial.samples.len() - (end - start) >= fewest;
                let dropped = enough
                    && self.attempt(|trial| {
                        trial.samples.drain(start..end);
                        trial.weights.drain(start..end);
                    });
                refusals += usize::from(!dropped);
                end = start;
            }
            run /= 2;
        }
    }

    fn shorten_rows(&mut self, formula: &Formula) {
        for len in 1..=4 {
            let shortened = self.attempt(|trial| {
                for (input, numbers) in
                    trial.samples.iter_mut().flat_map(|point| formula.inputs.iter().zip(point))
                {
                    match input.kind {
                        InputKind::Row => numbers.truncate(len),
                        InputKind::Index => numbers[0] = numbers[0].min(len as f64 - 1.0),
                        InputKind::Real | InputKind::Bool => {}
                    }
                }
            });
            if shortened {
                break;
            }
        }
    }

    fn simplify_numbers(&mut self, formula: &Formula) {
        let mut places = Vec::new();
        for sample in 0..self.best.trial.samples.len().min(MOST_NUMBERS) {
            // Many losses see only the residual, so a boundary stays put when both sides move.
            if let [prediction, target] = &formula.inputs[..]
                && (prediction.kind, target.kind) == (InputKind::Real, InputKind::Real)
            {
                self.attempt(|trial| {
                    let point = &mut trial.samples[sample];
                    *point = vec![vec![point[0][0] - point[1][0]], vec![0.0]];
                });
            }
            for (input, numbers) in self.best.trial.samples[sample].iter().enumerate().rev() {
                if matches!(formula.inputs[input].kind, InputKind::Real | InputKind::Row) {
                    places.extend((0..numbers.len()).map(|element| (sample, input, element)));
                }
            }
        }
        for (sample, input, element) in places.into_iter().take(MOST_NUMBERS) {
            let x = self.best.trial.samples[sample][input][element];
            let small = [0.0, 1.0, -1.0, 2.0, -2.0, 0.5];
            let large =
                [3.0, 4.0, 10.0, 20.0, 100.0, 1e3, 1e4, 1e6].map(|size: f64| size.copysign(x));
            let large = large.into_iter().filter(|size| size.abs() < x.abs());
            let near = [1.0, 8.0, 1024.0].map(|grid| (x * grid).round() / grid);
            for plain in small
                .into_iter()
                .chain(large)
                .chain(near)
                .take_while(|&plain| plain != x && x.is_finite())
            {
                if self.attempt(|trial| trial.samples[sample][input][element] = plain) {
                    break;
                }
            }
        }
    }
}
