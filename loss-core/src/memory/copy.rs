//! Copying many short lines, for which a call of `memcpy` each would cost more than the bytes.

use super::{Stream, load, store};
use crate::instruction_set::Vectorised;
use crate::{Float, Hardware, InstructionSet};

/// # Safety
/// `from` has `lines` lines of `len` floats, and `to` has room for them elsewhere.
pub(super) unsafe fn copy_lines<F: Float>(
    instructions: InstructionSet,
    from: Stream<F>,
    to: Stream<F>,
    lines: usize,
    len: usize,
) {
    instructions.run(Lines { from, to, lines, len });
}

/// Only [`copy_lines`] makes one, so its caller's promise covers every access below.
struct Lines<F> {
    from: Stream<F>,
    to: Stream<F>,
    lines: usize,
    len: usize,
}

impl<F: Float> Vectorised<F> for Lines<F> {
    type Output = ();

    #[cfg_attr(optimised, inline(always))]
    fn run<V: Hardware<Element = F>>(self, token: V::Token) {
        let Self { from, to, lines, len } = self;
        for line in 0..lines {
            // SAFETY: inside the line. Its last vector overlaps the one before.
            unsafe {
                let Some(last) = len.checked_sub(V::LEN) else {
                    to.at(line, 0).copy_from_nonoverlapping(from.at(line, 0), len);
                    continue;
                };
                for step in 0..len.div_ceil(V::LEN) {
                    let at = last.min(step * V::LEN);
                    store(load::<V>(token, from.at(line, at)), to.at(line, at));
                }
            }
        }
    }
}
