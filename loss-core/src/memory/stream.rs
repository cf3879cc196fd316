//! Floats in the form that vector code reads and writes.

use crate::{Element, Hardware, Real};

/// The lanes of the widest register.
pub(crate) const MAX_LANES: usize = 16;

/// Lines of adjacent floats, `pitch` apart.
pub(crate) struct Stream<F> {
    pub origin: *mut F,
    pub pitch: isize,
}

impl<F> Clone for Stream<F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F> Copy for Stream<F> {}

impl<F> Stream<F> {
    pub const NULL: Self = Self { origin: std::ptr::null_mut(), pitch: 0 };

    #[inline(always)]
    pub fn at(self, line: usize, offset: usize) -> *mut F {
        self.origin.wrapping_offset(line as isize * self.pitch + offset as isize)
    }

    #[inline(always)]
    pub fn is_null(self) -> bool {
        self.origin.is_null()
    }
}

/// # Safety
/// A vector's worth of floats can be read at `from`.
#[cfg_attr(optimised, inline(always))]
pub(crate) unsafe fn load<V: Hardware>(token: V::Token, from: *const V::Element) -> Real<V> {
    // SAFETY: the caller's promise.
    V::load(token, unsafe { std::slice::from_raw_parts(from, V::LEN) })
}

/// # Safety
/// A vector's worth of floats can be written at `to`. They need not be initialised.
#[cfg_attr(optimised, inline(always))]
pub(crate) unsafe fn store<V: Hardware>(value: Real<V>, to: *mut V::Element) {
    V::each_register(
        value,
        #[cfg_attr(optimised, inline(always))]
        move |register, lane| {
            let mut lanes = [V::Element::nearest(0.0); MAX_LANES];
            Hardware::store(register, &mut lanes);
            // SAFETY: the caller's promise.
            unsafe { to.add(lane).copy_from_nonoverlapping(lanes.as_ptr(), V::Register::LEN) }
        },
    );
}

/// Asks for the cache line at any address, valid or not.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    #[cfg(all(target_arch = "x86_64", optimised))]
    // SAFETY: every x86-64 has the instruction, and it cannot fault.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(not(all(target_arch = "x86_64", optimised)))]
    let _ = address;
}

/// The alignment that [`store_uncached`] needs. Allocators give it.
pub(crate) const UNCACHED_ALIGNMENT: usize = 16;

/// As [`store`], but past the caches where the CPU can, so that it does not first read the line.
///
/// # Safety
/// As for [`store`], and `to` has the [`UNCACHED_ALIGNMENT`]. Nothing touches the floats until this
/// thread has called [`flush_uncached`].
#[cfg_attr(optimised, inline(always))]
pub(crate) unsafe fn store_uncached<V: Hardware>(value: Real<V>, to: *mut V::Element) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{__m128, _mm_stream_ps};
        const { assert!(V::LEN <= MAX_LANES && size_of::<V>().is_multiple_of(UNCACHED_ALIGNMENT)) };
        let mut lanes = [V::Element::nearest(0.0); MAX_LANES];
        V::store(value, &mut lanes);
        let (from, to) = (lanes.as_ptr().cast::<__m128>(), to.cast::<__m128>());
        for part in 0..size_of::<V>() / UNCACHED_ALIGNMENT {
            // SAFETY: the caller's promise. Every x86-64 has the instruction.
            unsafe { _mm_stream_ps(to.add(part).cast(), from.add(part).read_unaligned()) };
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    // SAFETY: the caller's promise.
    unsafe {
        store(value, to);
    }
}

/// Puts this thread's uncached stores before all that follows.
#[inline(always)]
pub(crate) fn flush_uncached() {
    #[cfg(target_arch = "x86_64")]
    #[allow(unused_unsafe, reason = "later versions of Rust call it safe")]
    // SAFETY: every x86-64 has the instruction.
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}
