//! Sharing a batch among threads.
//!
//! The results of its segments are merged in order, so the threads cannot change a bit.

use super::pool;
use super::segments::Segments;
use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// From this many elements, even the cheapest loss gains from threads.
const SURELY_WORTH_IT: usize = 1 << 21;
/// The least work that a sleeping helper is woken for.
const WORK_PER_SLEEPER: Duration = Duration::from_micros(40);
/// The fewest elements that a helper who is awake is asked for.
const ELEMENTS_PER_HELPER: usize = 8192;
/// About how long an idle thread of rayon looks for work before it sleeps.
const AWAKE: Duration = Duration::from_micros(6);

thread_local! {
    /// When this thread's last call of several segments ended.
    static LAST_CALL: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// How soon a call follows the one before it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pace {
    /// Helpers are asleep.
    Rested,
    /// They are still awake, or once woken will be for the calls to come.
    BackToBack,
}

impl Pace {
    /// Runs a call on so many elements at the pace that it has.
    #[inline]
    pub fn of<R>(elements: usize, call: impl FnOnce(Self) -> R) -> R {
        let counts = elements >= 2 * ELEMENTS_PER_HELPER && !cfg!(target_family = "wasm");
        let follows = counts && LAST_CALL.get().is_some_and(|end| end.elapsed() < AWAKE);
        let result = call(if follows { Self::BackToBack } else { Self::Rested });
        if counts {
            LAST_CALL.set(Some(Instant::now()));
        }
        result
    }
}

type Work<'a, T, E> = &'a mut dyn FnMut(Range<usize>) -> Result<T, E>;
type Worker<'a, T, E> = &'a (dyn Fn(Turns<'_, T, E>) + Sync);

/// One thread's share of the segments.
pub(super) struct Turns<'a, T, E>(&'a mut dyn FnMut(Work<'_, T, E>));

impl<T, E> Turns<'_, T, E> {
    #[inline]
    pub fn take(self, work: Work<'_, T, E>) {
        (self.0)(work);
    }
}

/// Runs `worker` on up to `most_threads` threads. Each sets itself up and takes its turns. The
/// results go to `merge` in order, up to the first error.
#[inline]
pub(super) fn spread<T: Send, E: Send>(
    segments: Segments,
    most_threads: usize,
    pace: Pace,
    worker: Worker<'_, T, E>,
    merge: &mut dyn FnMut(T),
) -> Result<(), E> {
    let mut outcome = Ok(());
    worker(Turns(&mut |work| {
        outcome = if segments.count() == 1 {
            work(segments.range(0)).map(&mut *merge)
        } else {
            lead(segments, most_threads, pace, worker, work, merge)
        };
    }));
    outcome
}

fn lead<T: Send, E: Send>(
    segments: Segments,
    most_threads: usize,
    pace: Pace,
    worker: Worker<'_, T, E>,
    work: Work<'_, T, E>,
    merge: &mut dyn FnMut(T),
) -> Result<(), E> {
    let (count, mut first) = (segments.count(), 0);
    let mut threads = if cfg!(target_family = "wasm") {
        1
    } else if segments.elements >= SURELY_WORTH_IT {
        count
    } else if pace == Pace::BackToBack {
        segments.elements / ELEMENTS_PER_HELPER
    } else {
        // Losses differ a hundredfold in cost, so the first segment is timed.
        let start = Instant::now();
        merge(work(segments.range(0))?);
        first = 1;
        let rest = start.elapsed().as_nanos() * (count - 1) as u128;
        1 + (rest / WORK_PER_SLEEPER.as_nanos()) as usize
    };
    threads = threads.min(count - first).min(most_threads);
    if threads > 1 {
        threads = threads.min(pool::size());
    }
    if threads <= 1 {
        return (first..count)
            .try_for_each(|segment| work(segments.range(segment)).map(&mut *merge));
    }

    let shares = Shares::new(first..count, threads);
    let results: Vec<_> = (first..count).map(|_| Apart(Mutex::new(None))).collect();
    let take_turns = |share: usize, work: Work<'_, T, E>| {
        for segment in shares.claims(share) {
            let result = work(segments.range(segment));
            if result.is_err() {
                shares.end.fetch_min(segment, Relaxed);
            }
            *results[segment - first].0.lock().unwrap_or_else(PoisonError::into_inner) =
                Some(result);
        }
    };
    let arrivals = AtomicUsize::new(1);
    let help = || worker(Turns(&mut |work| take_turns(arrivals.fetch_add(1, Relaxed), work)));
    pool::with_helpers(threads - 1, &help, &mut || take_turns(0, work));
    results.into_iter().try_for_each(|Apart(result)| {
        let result = result.into_inner().unwrap_or_else(PoisonError::into_inner);
        result.expect("only segments after an error are skipped").map(&mut *merge)
    })
}

/// On a cache line of its own, so that threads do not take it from each other.
#[repr(align(64))]
struct Apart<T>(T);

/// A stretch of segments for each thread. One that keeps to the same stretch in every call finds it
/// in its own cache.
struct Shares {
    /// The next segment of each, and its end.
    stretches: Vec<Apart<(AtomicUsize, usize)>>,
    /// No segment from here on is wanted.
    end: AtomicUsize,
}

impl Shares {
    fn new(segments: Range<usize>, threads: usize) -> Self {
        let start = |share: usize| segments.start + (share * segments.len()).div_ceil(threads);
        let stretch = |share| Apart((AtomicUsize::new(start(share)), start(share + 1)));
        Self { stretches: (0..threads).map(stretch).collect(), end: AtomicUsize::new(segments.end) }
    }

    /// The segments that a thread gets: its own, and then what is left of the others'.
    fn claims(&self, share: usize) -> impl Iterator<Item = usize> {
        let (before, from) = self.stretches.split_at(share);
        from.iter().chain(before).flat_map(move |Apart((next, end))| {
            let claim =
                move |segment| (segment < self.end.load(Relaxed).min(*end)).then_some(segment + 1);
            std::iter::from_fn(move || next.fetch_update(Relaxed, Relaxed, claim).ok())
        })
    }
}
