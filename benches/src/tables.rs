//! The measurements that need no peer, each printed as a Markdown table.

mod operations;
mod situations;

use crate::data::{Data, Float};
use crate::subjects::{self, Subject};
use crate::timing::{best, figure, rested, with_threads};
use crate::{heap, loops};

/// Prints nothing if there is no such table.
pub fn print(name: &str) -> Option<()> {
    match name {
        "small" => with_threads(1, small),
        "threads" => threads(),
        "situations" => with_threads(1, situations::print),
        "operations" => with_threads(1, operations::print),
        "scale" => scale(),
        _ => return None,
    }
    Some(())
}

fn header(titles: &[&str]) {
    println!("| {} |\n|---|{}", titles.join(" | "), "--:|".repeat(titles.len() - 1));
}

fn row(label: &str, cells: impl IntoIterator<Item = String>) {
    println!("| {label} | {} |", cells.into_iter().collect::<Vec<_>>().join(" | "));
}

/// A loss with its data and its buffers.
struct Trial<F: 'static> {
    subject: Subject<F>,
    data: Data<F>,
    gradients: Vec<Vec<F>>,
}

impl<F: Float> Trial<F> {
    fn new(loss: &str, elements: usize, row_len: usize) -> Self {
        let subject = subjects::named(loss).expect("the tables name only losses that are timed");
        let data = Data::draw(subject.signature, elements, row_len);
        Self { subject, gradients: data.buffers(), data }
    }

    fn label(&self) -> String {
        match self.data.row_len {
            1 => format!("{} {}", self.subject.name, F::NAME),
            len => format!("{} {}, rows of {len}", self.subject.name, F::NAME),
        }
    }

    fn call(&mut self) -> F {
        (self.subject.generated)(&self.data, &mut self.gradients)
    }

    /// In nanoseconds per element.
    fn time(&mut self) -> f64 {
        best(|| self.call()) / self.data.elements() as f64
    }

    /// The same, for calls with a pause between them.
    fn time_rested(&mut self) -> f64 {
        rested(|| self.call()) / self.data.elements() as f64
    }
}

fn small() {
    fn line<F: Float>(loss: &str, row_len: usize) {
        let arithmetic = 16.0 * Trial::<F>::new(loss, 2048, row_len).time();
        let mut trial = Trial::<F>::new(loss, 16, row_len);
        let (call, usage) = (16.0 * trial.time(), heap::usage(|| trial.call()));
        let times = [call, arithmetic, call - arithmetic].map(figure);
        row(&trial.label(), times.into_iter().chain([usage.allocations.to_string()]));
    }
    header(&["16 elements", "Call, ns", "Arithmetic, ns", "Overhead, ns", "Allocations"]);
    for (loss, row_len) in
        [("Huber", 1), ("BinaryCrossEntropy", 1), ("GaussianNll", 1), ("CrossEntropy", 4)]
    {
        line::<f32>(loss, row_len);
        line::<f64>(loss, row_len);
    }
}

fn threads() {
    fn line<F: Float>(loss: &str, row_len: usize) {
        let sizes = (12..=22).step_by(2).map(|power| Trial::<F>::new(loss, 1 << power, row_len));
        let mut trials: Vec<_> = sizes.collect();
        let label = trials[0].label();
        let gain = |trial: &mut Trial<F>| {
            let [back_to_back, apart] = [Trial::time, Trial::<F>::time_rested].map(|time| {
                let [one, two, again, last] = [1, 2, 1, 2].map(|n| with_threads(n, || time(trial)));
                one.min(again) / two.min(last)
            });
            format!("{back_to_back:.2} ({apart:.2})")
        };
        row(&label, trials.iter_mut().map(gain));
    }
    header(&["Elements", "4,096", "16,384", "65,536", "262,144", "1,048,576", "4,194,304"]);
    for (loss, row_len) in
        [("Huber", 1), ("BinaryCrossEntropy", 1), ("Focal", 1), ("CrossEntropy", 32)]
    {
        line::<f32>(loss, row_len);
        line::<f64>(loss, row_len);
    }
}

fn scale() {
    header(&["Batch", "Elements", "loss!, ns", "Stream, ns", "Extra bytes", "Share of the arrays"]);
    let sizes = [400_000, 4_000_000, 40_000_000];
    let batches = sizes.map(|size| ("Huber", size, 1)).into_iter();
    let batches = batches.chain(sizes.map(|size| ("BinaryCrossEntropy", size, 1)));
    for (loss, elements, row_len) in batches.chain([("CrossEntropy", 2048 * 128_000, 128_000)]) {
        let mut trial = Trial::<f32>::new(loss, elements, row_len);
        let (time, stream) = with_threads(1, || {
            let stream = best(|| loops::stream(&trial.data, &mut trial.gradients));
            (trial.time(), stream / elements as f64)
        });
        let extra = with_threads(2, || heap::usage(|| trial.call()).peak_bytes);
        let arrays = (trial.data.columns.len() + 1) * elements + trial.data.weights.len();
        let share = format!("{:.3}%", 100.0 * extra as f64 / (arrays * size_of::<f32>()) as f64);
        let cells = [elements.to_string(), figure(time), figure(stream), extra.to_string(), share];
        row(&trial.label(), cells);
    }
}
