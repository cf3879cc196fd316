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
                turn(&mut square);
                for (i, vector) in square[..V::LEN].iter().enumerate() {
                    // SAFETY: inside the matrix.
                    unsafe { store(*vector, self.to.at(at + i, line)) };
                }
            }
        }
    }
}

/// Transposes as many vectors as there are lanes.
#[cfg_attr(optimised, inline(always))]
fn turn<V: Hardware>(square: &mut [Real<V>; MAX_LANES]) {
    for _ in 0..V::LEN.ilog2() {
        let before = *square;
        shuffle::<V, true>(&before, square, V::LEN / 2);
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
/// columns if `UNPACK`. The shortest rows get code of their own, which wastes no lanes.
#[cfg_attr(optimised, inline(always))]
fn narrow<V: Hardware, const UNPACK: bool>(
    token: V::Token,
    packed: Stream<V::Element>,
    columns: Stream<V::Element>,
    rows: usize,
    width: usize,
) {
    match width {
        2 if V::LEN > 2 => strips::<V, UNPACK, 4>(token, packed, columns, rows),
        3 if V::LEN > 3 => strips::<V, UNPACK, 6>(token, packed, columns, rows),
        4 if V::LEN > 4 => strips::<V, UNPACK, 8>(token, packed, columns, rows),
        _ => wide_strips::<V, UNPACK>(token, packed, columns, rows, width),
    }
}

/// As squares, whose vectors run on into the next rows. Rows are stored in order, so each mends
/// what the one before has overwritten. The last few, which would run out of the matrix, go one by one.
#[cfg_attr(optimised, inline(always))]
fn wide_strips<V: Hardware, const UNPACK: bool>(
    token: V::Token,
    packed: Stream<V::Element>,
    columns: Stream<V::Element>,
    rows: usize,
    width: usize,
) {
    let zero = V::fill(token, crate::Element::nearest(0.0));
    let whole = rows + 1 - V::LEN.div_ceil(width);
    for strip in 0..whole.div_ceil(V::LEN) {
        let row = (strip * V::LEN).min(whole - V::LEN);
        let mut square = [zero; MAX_LANES];
        // SAFETY: a vector that starts on one of the first `whole` rows ends inside the matrix.
        unsafe {
            for (i, vector) in square[..V::LEN].iter_mut().enumerate() {
                *vector = load(
                    token,
                    if UNPACK { packed.at(row + i, 0) } else { columns.at(i.min(width - 1), row) },
                );
            }
            turn(&mut square);
            for (i, vector) in square[..V::LEN].iter().enumerate() {
                if !UNPACK {
                    store(*vector, packed.at(row + i, 0));
                } else if i < width {
                    store(*vector, columns.at(i, row));
                }
            }
        }
    }
    for row in whole..rows {
        for at in 0..width {
            let (packed, column) = (packed.at(row, at), columns.at(at, row));
            // SAFETY: inside the matrix.
            unsafe {
                if UNPACK { column.write(packed.read()) } else { packed.write(column.read()) }
            }
        }
    }
}

/// Two vectors of rows at a time, so that the halves of an odd width are whole vectors too.
#[cfg_attr(optimised, inline(always))]
fn strips<V: Hardware, const UNPACK: bool, const VECTORS: usize>(
    token: V::Token,
    packed: Stream<V::Element>,
    columns: Stream<V::Element>,
    rows: usize,
) {
    let zero = V::fill(token, crate::Element::nearest(0.0));
    let (mut a, width) = ([zero; VECTORS], VECTORS / 2);
    for strip in 0..rows.div_ceil(2 * V::LEN) {
        let row = (strip * 2 * V::LEN).min(rows - 2 * V::LEN);
        let place = |vector: usize, in_packed: bool| match in_packed {
            true => packed.at(row, vector * V::LEN),
            false => columns.at(vector / 2, row + vector % 2 * V::LEN),
        };
        for (i, vector) in a.iter_mut().enumerate() {
            // SAFETY: inside the matrix.
            *vector = unsafe { load(token, place(i, UNPACK)) };
        }
        for _ in 0..=V::LEN.ilog2() {
            let before = a;
            shuffle::<V, UNPACK>(&before, &mut a, width);
        }
        for (i, vector) in a.iter().enumerate() {
            // SAFETY: inside the matrix.
            unsafe { store(*vector, place(i, !UNPACK)) };
        }
    }
}
