//! Forward and backward on the CPU, against the same loss in each host's own operations.
//!
//! Run it on one thread: `RAYON_NUM_THREADS=1 cargo bench`. It prints a table in Markdown.

mod in_burn;
mod in_candle;

use loss_catalog::{AsymmetricMse, BinaryCrossEntropy, CrossEntropy, Huber, SquaredError};
use loss_core::Loss;
use std::time::{Duration, Instant};

const CLASSES: usize = 32;
const ROUNDS: usize = 21;
const ROUND: Duration = Duration::from_millis(5);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Subject {
    SquaredError,
    AsymmetricMse,
    Huber,
    BinaryCrossEntropy,
    CrossEntropy,
}

impl Subject {
    const ALL: [Self; 5] = [
        Self::SquaredError,
        Self::AsymmetricMse,
        Self::Huber,
        Self::BinaryCrossEntropy,
        Self::CrossEntropy,
    ];

    fn loss(self) -> Box<dyn Loss> {
        match self {
            Self::SquaredError => Box::new(SquaredError),
            Self::AsymmetricMse => Box::new(AsymmetricMse::default()),
            Self::Huber => Box::new(Huber::default()),
            Self::BinaryCrossEntropy => Box::new(BinaryCrossEntropy::default()),
            Self::CrossEntropy => Box::new(CrossEntropy),
        }
    }

    /// The predictions and the targets.
    fn data(self, elements: usize) -> (Vec<f32>, Vec<f32>) {
        let mut rng = fastrand::Rng::with_seed(1);
        let pred = (0..elements).map(|_| 6.0 * rng.f32() - 3.0).collect();
        let target = match self {
            Self::BinaryCrossEntropy => (0..elements).map(|_| rng.u8(..2).into()).collect(),
            Self::CrossEntropy => {
                (0..elements / CLASSES).map(|_| rng.usize(..CLASSES) as f32).collect()
            }
            _ => (0..elements).map(|_| 2.0 * rng.f32() - 1.0).collect(),
        };
        (pred, target)
    }
}

/// One forward and backward pass. If asked to, it then reads the value and the gradient.
type Pass = Box<dyn Fn(bool) -> Vec<f32>>;

/// The median seconds a pass of each. They take turns, so that a noisy moment hits both.
fn race(passes: &[Pass; 2]) -> [f64; 2] {
    let [own, ours] = passes.each_ref().map(|pass| pass(true));
    let largest = own[1..].iter().fold(0.0_f32, |largest, x| largest.max(x.abs()));
    assert!((own[0] - ours[0]).abs() <= 1e-4 * own[0], "the values differ");
    assert_eq!(own.len(), ours.len());
    let agree = |(a, b): (&f32, &f32)| (a - b).abs() <= 1e-4 * largest;
    assert!(own.iter().zip(&ours).skip(1).all(agree), "the gradients differ");

    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        for (pass, times) in passes.iter().zip(&mut times) {
            pass(false);
            let (start, mut count) = (Instant::now(), 0.0);
            while start.elapsed() < ROUND {
                pass(false);
                count += 1.0;
            }
            times.push(start.elapsed().as_secs_f64() / count);
        }
    }
    times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[ROUNDS / 2]
    })
}

fn main() {
    println!("Kernels: {}\n", loss_core::InstructionSet::detect().name());
    println!("| Host | Loss | Elements | Host's operations, µs | Criterion, µs | Ratio |");
    println!("|---|---|--:|--:|--:|--:|");
    type Passes = fn(Subject, usize) -> [Pass; 2];
    for (host, passes) in [("candle", in_candle::passes as Passes), ("burn", in_burn::passes)] {
        for elements in [65_536, 256] {
            for subject in Subject::ALL {
                let [own, ours] = race(&passes(subject, elements)).map(|seconds| 1e6 * seconds);
                let ratio = own / ours;
                println!(
                    "| {host} | {subject:?} | {elements} | {own:.1} | {ours:.1} | {ratio:.1} |"
                );
            }
        }
    }
}
