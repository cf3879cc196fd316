//! Threads, allocations and memory.
#![allow(unsafe_code)]

use super::*;
use loss_core::Shared;
use loss_core::ndarray::{Array2, s};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    static ALLOCATED: Cell<usize> = const { Cell::new(0) };
}

/// Adds up the bytes that each thread asks for.
struct Counting;

// SAFETY: all the work is the system allocator's.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get().wrapping_add(layout.size()));
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn bytes_allocated<T>(call: impl FnOnce() -> Result<T, Error>) -> usize {
    let before = ALLOCATED.get();
    call().unwrap();
    ALLOCATED.get() - before
}

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

#[test]
fn small_into_calls_allocate_nothing() {
    let logits = Array2::<f32>::zeros((21, 10));
    let (mut g, mut h, mut rows) = ([0.0; 21], [0.0; 21], logits.clone());
    for len in [1, 16, 21] {
        let (pred, labels) = (logits.slice(s![..len, 0]), &[1_i64; 21][..len]);
        let (g, h, weights) = (&mut g[..len], &mut h[..len], &[0.3_f64; 21][..len]);
        let batch = || Cauchy.batch(pred, labels).weights(weights);
        assert_eq!(bytes_allocated(|| batch().value()), 0);
        assert_eq!(bytes_allocated(|| batch().gradient_into(&mut *g)), 0);
        assert_eq!(bytes_allocated(|| batch().per_sample_into(&mut *g)), 0);
        assert_eq!(bytes_allocated(|| batch().backward_into(labels, &mut *g)), 0);
        assert_eq!(bytes_allocated(|| batch().newton_into(&mut *g, &mut *h)), 0);
        let learned = Gaussian.batch((pred, Shared(0.0)), labels);
        assert_eq!(bytes_allocated(|| learned.gradient_into((&mut *g, &mut 0.0))), 0);
        let softmax = CrossEntropy.batch(logits.slice(s![..len, ..]), labels);
        assert_eq!(bytes_allocated(|| softmax.gradient_into(rows.slice_mut(s![..len, ..]))), 0);
    }
    assert!(bytes_allocated(|| Cauchy.batch(&g, &h).gradient()) > 0);
}

#[test]
fn extra_memory_does_not_grow_with_the_batch() {
    const LEN: usize = 8000;
    let extra = |samples: usize| {
        let logits = Array2::<f32>::zeros((samples, LEN));
        let (mut gradient, labels) = (logits.clone(), vec![0; samples]);
        let batch = CrossEntropy.batch(&logits, &labels);
        on_threads(1, || bytes_allocated(|| batch.gradient_into(&mut gradient)))
    };
    let (few, many) = (extra(2), extra(16));
    assert!(many <= few + 256 && many <= 4 * LEN * size_of::<f32>(), "{few} and {many} bytes");
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    let count = 70_001;
    let (pred, weights) = (numbers(count, -9.0, 9.0, 1), numbers(count, 0.0, 5.0, 2));
    let batch = Gaussian.batch((&pred, Shared(0.3)), &weights).weights(&weights);
    let alone = on_threads(1, || batch.value_and_gradient()).unwrap();
    for threads in [2, 5] {
        assert_eq!(on_threads(threads, || batch.value_and_gradient()).unwrap(), alone);
    }
    let logits = Array2::from_shape_vec((1000, 70), pred[1..].to_vec()).unwrap();
    let batch = CrossEntropy.batch(&logits, Shared(3)).weights(&weights[..1000]);
    let alone = on_threads(1, || batch.value_and_gradient()).unwrap();
    // Calls in a row are shared out differently from the first.
    let in_a_row = on_threads(3, || [(); 3].map(|()| batch.value_and_gradient().unwrap()));
    assert!(in_a_row.iter().all(|results| *results == alone));
}

#[test]
fn the_first_bad_sample_is_named_on_any_number_of_threads() {
    let mut pred = vec![0.0_f32; 70_000];
    pred[24_575..].fill(f32::NAN);
    for threads in [1, 4] {
        let error = on_threads(threads, || Absolute.batch(&pred, Shared(0)).value()).unwrap_err();
        assert_eq!(error.sample(), Some(24_575));
    }
}

#[test]
fn batches_can_run_inside_parallel_code() {
    use rayon::prelude::*;
    let pred = vec![2.0_f32; 40_000];
    let value = |target: i32| Absolute.batch(&pred, Shared(target)).value().unwrap();
    let values: Vec<f32> = on_threads(2, || (0..4).into_par_iter().map(value).collect());
    assert_eq!(values, [2.0, 1.0, 0.0, 1.0]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_forked_process_does_not_wait_for_its_parents_threads() {
    unsafe extern "C" {
        fn fork() -> i32;
        fn waitpid(process: i32, status: *mut i32, options: i32) -> i32;
        safe fn alarm(seconds: u32) -> u32;
        safe fn _exit(status: i32) -> !;
    }
    let pred = vec![2.0_f32; 100_000];
    let is_right = || Absolute.batch(&pred, Shared(0)).value() == Ok(2.0);
    assert!(is_right());
    // SAFETY: the child only computes and exits.
    let child = unsafe { fork() };
    if child == 0 {
        alarm(60);
        _exit(i32::from(!is_right()));
    }
    let mut status = -1;
    // SAFETY: `status` can be written.
    assert_eq!((unsafe { waitpid(child, &raw mut status, 0) }, status), (child, 0));
}
