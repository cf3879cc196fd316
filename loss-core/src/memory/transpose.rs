//! Transposition with vector shuffles.
//!
//! Everything here is the perfect shuffle. Interleaving the two halves of `N` numbers moves
//! position `i` to `2i mod (N - 1)`. After `log2(r)` rounds on `r` rows of `c`, position `s·c + j`
//! has gone to `r·(s·c + j) = s + r·j`, which is the transpose. Deinterleaving undoes a round.

use super::{MAX_LANES, Stream, load, store};
use crate::instruction_set::Vectorised;
use crate::{Float, Hardware, InstructionSet, Real};

/// Copies element `j` of line `i` of `from` to element `i` of line `j` of `to`.
///
/// # Safety
/// `from` has `lines` lines of `len` floats, and `to` has room for `len` lines of `lines`.
pub(super) unsafe fn transpose<F: Float>(
    instructions: InstructionSet,
    from: Stream<F>,
    to: Stream<F>,
    lines: usize,
    len: usize,
) {
    instructions.run(Matrix { from, to, lines, len });
}

/// Only [`transpose`] makes one, so its caller's promise covers every access below.
#[derive(Clone, Copy)]
struct Matrix<F> {
    from: Stream<F>,
    to: Stream<F>,
    lines: usize,
    len: usize,
}

impl<F: Float> Vectorised<F> for Matrix<F> {
    type Output = ();

    #[cfg_attr(optimised, inline(always))]
    fn run<V: Hardware<Element = F>>(self, token: V::Token) {
        let Self { from, to, lines, len } = self;
        if lines >= V::LEN && len >= V::LEN {
            self.squares::<V>(token);
        } else if lines >= 2 * V::LEN && from.pitch == len as isize {
            narrow::<V, true>(token, from, to, lines, len);
        } else if len >= 2 * V::LEN && to.pitch == lines as isize {
            narrow::<V, false>(token, to, from, len, lines);
        } else {
            for line in 0..lines {
                for at in 0..len {
                    // SAFETY: inside the matrix.
                    unsafe { to.at(at, line).write(from.at(line, at).read()) }
                }
            }
        }
    }
}

impl<F: Float> Matrix<F> {
    /// Square by square. The last in each direction overlaps its neighbour.
    #[cfg_attr(optimised, inline(always))]
    fn squares<V: Hardware<Element = F>>(self, token: V::Token) {
        let zero = V::fill(token, F::nearest(0.0));
        for line in 0..self.lines.div_ceil(V::LEN) {
            let line = (line * V::LEN).min(self.lines - V::LEN);
            for at in 0..self.len.div_ceil(V::LEN) {
                let at = (at * V::LEN).min(self.len - V::LEN);
                let mut square = [zero; MAX_LANES];
                for (i, vector) in square[..V::LEN].iter_mut().enumerate() {
                    // SAFETY: inside the matrix.
                    *vector = unsafe { load(token, self.from.at(line + i, at)) };
                }
                for _ in 0..V::LEN.ilog2() {
                    let before = square;
                    shuffle::<V, true>(&before, &mut square, V::LEN / 2);
                }
                for (i, vector) in square[..V::LEN].iter().enumerate() {
                    // SAFETY: inside the matrix.
                    unsafe { store(*vector, self.to.at(at + i, line)) };
                }
            }
        }
    }
}

/// One round on `2 * half` vectors, or its inverse.
#[cfg_attr(optimised, inline(always))]
fn shuffle<V: Hardware, const FORWARD: bool>(from: &[Real<V>], to: &mut [Real<V>], half: usize) {
    for i in 0..half {
        if FORWARD {
            (to[2 * i], to[2 * i + 1]) = V::interleave(from[i], from[half + i]);
        } else {
            (to[i], to[half + i]) = V::deinterleave(from[2 * i], from[2 * i + 1]);
        }
    }
}

/// Between `rows` packed rows that are shorter than a vector and their `width` columns: to the
/// columns if `UNPACK`. The shortest rows get code of their own, which stays in registers.
#[cfg_attr(optimised, inline(always))]
fn narrow<V: Hardware, const UNPACK: bool>(
    token: V::Token,
    packed: Stream<V::Element>,
    columns: Stream<V::Element>,
    rows: usize,
    width: usize,
) {
    match width {
        2 if V::LEN > 2 => strips::<V, UNPACK, 4>(token, packed, columns, rows, 2),
        3 if V::LEN > 3 => strips::<V, UNPACK, 6>(token, packed, columns, rows, 3),
        4 if V::LEN > 4 => strips::<V, UNPACK, 8>(token, packed, columns, rows, 4),
        _ => strips::<V, UNPACK, { 2 * MAX_LANES }>(token, packed, columns, rows, width),
    }
}

/// Two vectors of rows at a time, so that the halves of an odd width are whole vectors too.
#[cfg_attr(optimised, inline(always))]
fn strips<V: Hardware, const UNPACK: bool, const ROOM: usize>(
    token: V::Token,
    packed: Stream<V::Element>,
    columns: Stream<V::Element>,
    rows: usize,
    width: usize,
) {
    let zero = V::fill(token, crate::Element::nearest(0.0));
    let (mut a, mut b) = ([zero; ROOM], [zero; ROOM]);
    let rounds = V::LEN.ilog2() + 1;
    for strip in 0..rows.div_ceil(2 * V::LEN) {
        let row = (strip * 2 * V::LEN).min(rows - 2 * V::LEN);
        let place = |vector: usize, in_packed: bool| match in_packed {
            true => packed.at(row, vector * V::LEN),
            false => columns.at(vector / 2, row + vector % 2 * V::LEN),
        };
        for (i, vector) in a[..2 * width].iter_mut().enumerate() {
            // SAFETY: inside the matrix.
            *vector = unsafe { load(token, place(i, UNPACK)) };
        }
        for _ in 0..rounds / 2 {
            shuffle::<V, UNPACK>(&a, &mut b, width);
            shuffle::<V, UNPACK>(&b, &mut a, width);
        }
        let result = if rounds % 2 == 1 {
            shuffle::<V, UNPACK>(&a, &mut b, width);
            &b
        } else {
            &a
        };
        for (i, vector) in result[..2 * width].iter().enumerate() {
            // SAFETY: inside the matrix.
            unsafe { store(*vector, place(i, !UNPACK)) };
        }
    }
}
