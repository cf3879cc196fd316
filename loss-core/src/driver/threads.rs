//! Sharing a batch among rayon's threads.
//!
//! A batch is cut into segments that depend only on its shape, and their results are merged in
//! order, so the threads cannot change a bit. The caller works too, and helpers join as they wake.
//! It never waits for one that has not started, as a rayon scope would: waking a thread can take
//! longer than the whole batch, and a pool may be busy or, after a fork, gone.
#![allow(unsafe_code)]

use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// The fewest elements in a segment, which repay its set-up even on the cheapest loss.
const SMALLEST: usize = 8192;
const MOST: usize = 256;
/// From this many elements, even the cheapest loss gains from threads.
const SURELY_WORTH_IT: usize = 1 << 21;
/// The least work that a helper is woken for.
const WORK_PER_HELPER: Duration = Duration::from_micros(40);
/// How long the caller spins for a helper's last segment before it sleeps.
const SPIN: Duration = Duration::from_micros(100);

/// A batch cut into stretches of samples.
#[derive(Clone, Copy)]
pub(super) struct Segments {
    samples: usize,
    len: usize,
    elements: usize,
}

impl Segments {
    /// At most `most` segments, for samples of `width` elements.
    #[inline]
    pub fn new(samples: usize, width: usize, most: usize) -> Self {
        let elements = samples.saturating_mul(width);
        if elements <= SMALLEST {
            return Self { samples, len: samples, elements };
        }
        let len = SMALLEST.div_ceil(width).max(samples.div_ceil(most.clamp(1, MOST)));
        Self { samples, len, elements }
    }

    /// So that only the last segment ends inside a vector.
    #[inline]
    pub fn multiple_of(self, samples: usize) -> Self {
        if self.len >= self.samples {
            self
        } else {
            Self { len: self.len.next_multiple_of(samples), ..self }
        }
    }

    /// For work that is `factor` times cheaper than any loss.
    #[inline]
    pub fn coarser(self, factor: usize) -> Self {
        Self { len: self.len * factor, elements: self.elements / factor, ..self }
    }

    fn count(self) -> usize {
        self.samples.div_ceil(self.len)
    }

    fn range(self, segment: usize) -> Range<usize> {
        segment * self.len..self.samples.min((segment + 1) * self.len)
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
    worker: Worker<'_, T, E>,
    merge: &mut dyn FnMut(T),
) -> Result<(), E> {
    let mut outcome = Ok(());
    worker(Turns(&mut |work| {
        outcome = if segments.samples <= segments.len {
            work(0..segments.samples).map(&mut *merge)
        } else {
            lead(segments, most_threads, worker, work, merge)
        };
    }));
    outcome
}

fn lead<T: Send, E: Send>(
    segments: Segments,
    most_threads: usize,
    worker: Worker<'_, T, E>,
    work: Work<'_, T, E>,
    merge: &mut dyn FnMut(T),
) -> Result<(), E> {
    let count = segments.count();
    let (mut first, mut helpers) = (0, count - 1);
    if cfg!(target_family = "wasm") {
        helpers = 0;
    } else if segments.elements < SURELY_WORTH_IT {
        // Losses differ a hundredfold in cost, so the first segment is timed.
        let start = Instant::now();
        merge(work(segments.range(0))?);
        let rest = start.elapsed().as_nanos() * (count - 1) as u128;
        (first, helpers) = (1, (count - 2).min((rest / WORK_PER_HELPER.as_nanos()) as usize));
    }
    if helpers > 0 {
        helpers = helpers.min(most_threads.min(pool_size()) - 1);
    }
    if helpers == 0 {
        return (first..count)
            .try_for_each(|segment| work(segments.range(segment)).map(&mut *merge));
    }

    let (next, results) = (AtomicUsize::new(first), Mutex::new(Vec::with_capacity(count)));
    let take_turns = |work: Work<'_, T, E>| {
        loop {
            let segment = next.fetch_add(1, Ordering::Relaxed);
            if segment >= count {
                break;
            }
            let result = work(segments.range(segment));
            if result.is_err() {
                // Every earlier segment has been claimed, so the first error will still be found.
                next.store(count, Ordering::Relaxed);
            }
            results.lock().unwrap_or_else(PoisonError::into_inner).push((segment, result));
        }
    };
    with_helpers(helpers, &|| worker(Turns(&mut |work| take_turns(work))), &mut || {
        take_turns(work)
    });
    let mut results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
    results.sort_unstable_by_key(|(segment, _)| *segment);
    results.into_iter().try_for_each(|(_, result)| result.map(&mut *merge))
}

/// The threads of the current pool. A forked process inherits the pool without them, and possibly
/// with its locks held.
fn pool_size() -> usize {
    static OWNER: AtomicU32 = AtomicU32::new(0);
    let process = std::process::id();
    let owner = OWNER.compare_exchange(0, process, Ordering::Relaxed, Ordering::Relaxed);
    let in_live_pool = rayon::current_thread_index().is_some();
    if in_live_pool || owner.err().is_none_or(|owner| owner == process) {
        rayon::current_num_threads()
    } else {
        1
    }
}

/// Lets helpers at borrowed work only while its owner waits.
struct Gate {
    /// [`Gate::CLOSED`], plus the number of helpers inside.
    state: AtomicUsize,
    help: *const (dyn Fn() + Sync),
    owner: Thread,
    panic: Mutex<Option<Box<dyn std::any::Any + Send>>>,
}

// SAFETY: `help` is `Sync`, and is followed only while it is alive.
unsafe impl Send for Gate {}
// SAFETY: as for `Send`.
unsafe impl Sync for Gate {}

impl Gate {
    const CLOSED: usize = 1 << (usize::BITS - 1);

    fn visit(&self) {
        let enter = |state| (state < Self::CLOSED).then_some(state + 1);
        if self.state.fetch_update(Ordering::Acquire, Ordering::Relaxed, enter).is_err() {
            return;
        }
        // SAFETY: the owner does not pass `close` while a helper is inside.
        if let Err(panic) = panic::catch_unwind(AssertUnwindSafe(|| unsafe { (*self.help)() })) {
            *self.panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(panic);
        }
        if self.state.fetch_sub(1, Ordering::Release) == Self::CLOSED + 1 {
            self.owner.unpark();
        }
    }

    fn close(&self) {
        self.state.fetch_or(Self::CLOSED, Ordering::Relaxed);
        let start = Instant::now();
        while self.state.load(Ordering::Acquire) != Self::CLOSED {
            if start.elapsed() < SPIN { std::hint::spin_loop() } else { thread::park() }
        }
    }
}

/// Runs `own` here, and `help` on each of the pool's threads that starts before `own` is done.
fn with_helpers(helpers: usize, help: &(dyn Fn() + Sync), own: &mut dyn FnMut()) {
    // SAFETY: only the lifetime changes, and the gate is closed before it ends, even on a panic.
    let help = unsafe { std::mem::transmute::<&(dyn Fn() + Sync), *const (dyn Fn() + Sync)>(help) };
    let (state, owner, panic) = (AtomicUsize::new(0), thread::current(), Mutex::new(None));
    let gate = Arc::new(Gate { state, help, owner, panic });
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
        for _ in 0..helpers {
            let gate = Arc::clone(&gate);
            rayon::spawn(move || gate.visit());
        }
        own();
    }));
    gate.close();
    let helper_panic = gate.panic.lock().unwrap_or_else(PoisonError::into_inner).take();
    if let Some(panic) = outcome.err().or(helper_panic) {
        panic::resume_unwind(panic);
    }
}
