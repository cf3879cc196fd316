//! Sharing a batch among threads.
//!
//! The results of its segments are merged in order, so the threads cannot change a bit.

use super::pool;
use super::segments::{SMALLEST, Segments};
use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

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
        let counts = elements > SMALLEST && !cfg!(target_family = "wasm");
        let follows = counts && LAST_CALL.get().is_some_and(|end| end.elapsed() < AWAKE);
        let result = call(if follows { Self::BackToBack } else { Self::Rested });
        if counts {
            LAST_CALL.set(Some(Instant::now()));
        }
        result
    }

    /// The least work that repays asking for a helper.
    fn work_per_helper(self) -> Duration {
        Duration::from_micros(if self == Self::Rested { 40 } else { 8 })
    }

    /// Whether even the cheapest loss gains from threads.
    fn surely_gains(self, segments: Segments) -> bool {
        match self {
            Self::Rested => segments.elements / segments.cheapness >= 1 << 21,
            // However cheap the work is, it keeps the helpers awake for what follows.
            Self::BackToBack => segments.elements >= 1 << 16,
        }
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
    } else if pace.surely_gains(segments) {
        (count / 2).max(2)
    } else {
        // Losses differ a hundredfold in cost, so the first segment is timed.
        let start = Instant::now();
        merge(work(segments.range(0))?);
        first = 1;
        let rest = start.elapsed().as_nanos() * (count - 1) as u128;
        1 + (rest / pace.work_per_helper().as_nanos()) as usize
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
    let results = Apart(Mutex::new(Vec::with_capacity(count)));
    let take_turns = |share: usize, work: Work<'_, T, E>| {
        let mut own = Vec::with_capacity(count.div_ceil(threads));
        for segment in shares.claims(share) {
            let result = work(segments.range(segment));
            if result.is_err() {
                shares.stop_at(segment);
            }
            own.push((segment, result));
        }
        results.0.lock().unwrap_or_else(PoisonError::into_inner).append(&mut own);
    };
    let arrivals = Apart(AtomicUsize::new(1));
    let help = || worker(Turns(&mut |work| take_turns(arrivals.0.fetch_add(1, Relaxed), work)));
    pool::with_helpers(threads - 1, &help, &mut || take_turns(0, work));
    let mut results = results.0.into_inner().unwrap_or_else(PoisonError::into_inner);
    results.sort_unstable_by_key(|(segment, _)| *segment);
    results.into_iter().try_for_each(|(_, result)| result.map(&mut *merge))
}

/// On a cache line of its own, so that threads do not take it from each other.
#[repr(align(64))]
struct Apart<T>(T);

/// A stretch of segments for each thread. One that keeps to the same stretch in every call finds it
/// in its own cache.
struct Shares(Vec<Apart<Stretch>>);

struct Stretch {
    next: AtomicUsize,
    end: AtomicUsize,
    /// Whether its thread has come.
    is_attended: AtomicBool,
}

impl Shares {
    fn new(segments: Range<usize>, threads: usize) -> Self {
        let start = |share: usize| segments.start + (share * segments.len()).div_ceil(threads);
        let stretch = |share| Stretch {
            next: start(share).into(),
            end: start(share + 1).into(),
            is_attended: false.into(),
        };
        Self((0..threads).map(stretch).map(Apart).collect())
    }

    /// Gives out no segment from this one on. Every earlier one still is, so the first error is found.
    fn stop_at(&self, segment: usize) {
        for Apart(stretch) in &self.0 {
            stretch.end.fetch_min(segment, Relaxed);
        }
    }

    /// The segments that a thread gets: its own, and then those that others have not got to. It
    /// leaves another thread's last, which would take longer to fetch from that thread's cache.
    fn claims(&self, share: usize) -> impl Iterator<Item = usize> {
        self.0[share].0.is_attended.store(true, Relaxed);
        (share..self.0.len()).chain(0..share).flat_map(move |owner| {
            let Stretch { next, end, is_attended } = &self.0[owner].0;
            let claim = move |segment| {
                let left = usize::from(owner != share && is_attended.load(Relaxed));
                (segment + left < end.load(Relaxed)).then_some(segment + 1)
            };
            std::iter::from_fn(move || next.fetch_update(Relaxed, Relaxed, claim).ok())
        })
    }
}
