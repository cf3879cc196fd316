//! Panics in the code under test, as values.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::thread;

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
}

/// Runs someone's code, and gives the message if it panics.
///
/// One defect can panic at hundreds of probes, so these panics are not printed. Every other panic
/// still reaches the hook that was there before.
pub(crate) fn catch<T>(code: impl FnOnce() -> T) -> Result<T, String> {
    static HOOK: Once = Once::new();
    // The hook cannot be changed during a panic.
    if !thread::panicking() {
        HOOK.call_once(|| {
            let previous = panic::take_hook();
            panic::set_hook(Box::new(move |info| {
                if cfg!(panic = "abort") || !CATCHING.get() {
                    previous(info);
                }
            }));
        });
    }
    let outer = CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(code));
    CATCHING.set(outer);
    result.map_err(|payload| match payload.downcast::<String>() {
        Ok(message) => *message,
        Err(payload) => {
            payload.downcast_ref::<&str>().copied().unwrap_or("a panic without a message").into()
        }
    })
}
