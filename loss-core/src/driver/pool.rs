//! Borrowing rayon's threads.
//!
//! The caller works too, and helpers join as they wake. It never waits for one that has not started,
//! as a rayon scope would: waking a thread can take longer than the whole batch, and a pool may be
//! busy or, after a fork, gone.
#![allow(unsafe_code)]

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// How long the caller spins for a helper's last segment before it sleeps.
const SPIN: Duration = Duration::from_micros(100);

/// The threads of the current pool. A forked process inherits the pool without them, and possibly
/// with its locks held.
pub(super) fn size() -> usize {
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
pub(super) fn with_helpers(helpers: usize, help: &(dyn Fn() + Sync), own: &mut dyn FnMut()) {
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
