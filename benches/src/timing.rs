//! The best of many runs.

use std::hint::black_box;
use std::time::{Duration, Instant};

/// Short calls are repeated for this long between two readings of the clock.
const STRETCH: Duration = Duration::from_micros(100);
const BUDGET: Duration = Duration::from_millis(40);
const PAUSE: Duration = Duration::from_micros(500);
const FEWEST_RUNS: usize = 3;

/// The nanoseconds that a warm call takes at best. `harness/peers.py` times by the same rule.
pub fn best<R>(mut call: impl FnMut() -> R) -> f64 {
    let mut run = |calls: u32| {
        let start = Instant::now();
        for _ in 0..calls {
            black_box(&call());
        }
        start.elapsed()
    };
    let mut calls = 1;
    run(calls);
    while run(calls) < STRETCH {
        calls *= 2;
    }
    let (start, mut best, mut runs) = (Instant::now(), Duration::MAX, 0);
    while runs < FEWEST_RUNS || start.elapsed() < BUDGET {
        best = best.min(run(calls));
        runs += 1;
    }
    best.as_secs_f64() * 1e9 / f64::from(calls)
}

/// The median nanoseconds of a warm call, where a pause before each lets the pool's threads fall asleep.
pub fn rested<R>(mut call: impl FnMut() -> R) -> f64 {
    let (start, mut times) = (Instant::now(), Vec::new());
    while times.len() < FEWEST_RUNS || start.elapsed() < BUDGET {
        let pause = Instant::now();
        while pause.elapsed() < PAUSE {
            std::hint::spin_loop();
        }
        let start = Instant::now();
        black_box(&call());
        times.push(start.elapsed());
    }
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e9
}

/// Runs `work` in a pool of so many threads, itself among them.
pub fn with_threads<R: Send>(threads: usize, work: impl FnOnce() -> R + Send) -> R {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.expect("threads can be started").install(work)
}

/// Three significant digits.
pub fn figure(x: f64) -> String {
    let decimals = (2.0 - x.abs().log10().floor()).clamp(0.0, 3.0) as usize;
    format!("{x:.decimals$}")
}
