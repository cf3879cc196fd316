//! Reading a line of any primitive type as floats.

use super::Axis;
use crate::instruction_set::Vectorised;
use crate::number::Primitive;
use crate::{Float, Hardware, InstructionSet, Number};
use std::marker::PhantomData;

/// Evenly spaced numbers, and room for as many adjacent floats.
#[derive(Clone, Copy)]
pub(super) struct Line<F> {
    pub from: *const u8,
    pub along: Axis,
    pub to: *mut F,
}

/// Its caller promises that the line's numbers can be read and its floats written.
pub(super) type Reader<F> = unsafe fn(InstructionSet, Line<F>);

/// The reader for a type, and the type's size.
#[inline]
pub(super) fn reader<F: Float>(primitive: Primitive, exact: bool) -> (Reader<F>, isize) {
    fn of<T: Number, F: Float>() -> (Reader<F>, isize) {
        (read::<T, F, false>, size_of::<T>() as isize)
    }
    match primitive {
        Primitive::Bool | Primitive::U8 => of::<u8, F>(),
        Primitive::U16 => of::<u16, F>(),
        Primitive::U32 => of::<u32, F>(),
        Primitive::U64 => of::<u64, F>(),
        Primitive::U128 => of::<u128, F>(),
        Primitive::I8 => of::<i8, F>(),
        Primitive::I16 => of::<i16, F>(),
        Primitive::I32 => of::<i32, F>(),
        Primitive::I64 => of::<i64, F>(),
        Primitive::I128 => of::<i128, F>(),
        #[cfg(feature = "half")]
        Primitive::F16 => (read_f16::<F>, 2),
        #[cfg(feature = "half")]
        Primitive::Bf16 => of::<half::bf16, F>(),
        Primitive::F32 => of::<f32, F>(),
        // An integer that is rounded lies beyond every row, so only this type needs the care.
        Primitive::F64 if exact && F::SINGLE => (read::<f64, F, true>, 8),
        Primitive::F64 => of::<f64, F>(),
    }
}

unsafe fn read<T: Number, F: Float, const EXACT: bool>(
    instructions: InstructionSet,
    line: Line<F>,
) {
    if line.along.stride == 1 {
        return instructions.run(Adjacent::<T, F, EXACT>(line, PhantomData));
    }
    // SAFETY: the caller's promise.
    unsafe { read_spaced::<T, F, EXACT>(line, line.along.stride) }
}

#[inline(always)]
unsafe fn read_spaced<T: Number, F: Float, const EXACT: bool>(line: Line<F>, stride: isize) {
    for at in 0..line.along.len {
        // SAFETY: the caller's promise.
        unsafe {
            let number = line.from.cast::<T>().offset(at as isize * stride).read();
            line.to.add(at).write(if EXACT { number.to_index() } else { number.to_float() });
        }
    }
}

/// The optimiser vectorises this loop by itself, in whichever instruction set is enabled.
struct Adjacent<T, F, const EXACT: bool>(Line<F>, PhantomData<T>);

impl<T: Number, F: Float, const EXACT: bool> Vectorised<F> for Adjacent<T, F, EXACT> {
    type Output = ();

    #[inline(always)]
    fn run<V: Hardware<Element = F>>(self, _token: V::Token) {
        // SAFETY: only `read` makes this, under its caller's promise.
        unsafe { read_spaced::<T, F, EXACT>(self.0, 1) }
    }
}

/// One `f16` at a time would test the CPU for each, so adjacent ones go through `half` together.
#[cfg(feature = "half")]
unsafe fn read_f16<F: Float>(instructions: InstructionSet, line: Line<F>) {
    use half::slice::HalfFloatSliceExt;
    const CHUNK: usize = 256;
    // SAFETY: the caller's promise covers `line`, and `singles` has room for a chunk.
    unsafe {
        if line.along.stride != 1 {
            return read_spaced::<half::f16, F, false>(line, line.along.stride);
        }
        let halves = std::slice::from_raw_parts(line.from.cast::<half::f16>(), line.along.len);
        let mut singles = [0.0; CHUNK];
        for (index, chunk) in halves.chunks(CHUNK).enumerate() {
            chunk.convert_to_f32_slice(&mut singles[..chunk.len()]);
            let (from, along) = (singles.as_ptr().cast(), Axis { len: chunk.len(), stride: 1 });
            read::<f32, F, false>(
                instructions,
                Line { from, along, to: line.to.add(index * CHUNK) },
            );
        }
    }
}

#[cfg(all(test, feature = "half"))]
mod tests {
    use crate::Column;
    use half::{bf16, f16};

    #[test]
    fn halves_are_read_exactly_at_any_stride() {
        let expected: Vec<f32> = (0..600).map(|i| f32::from(i as i8) / 4.0).collect();
        let f16s: Vec<_> = expected.iter().map(|&x| f16::from_f32(x)).collect();
        let bf16s: Vec<_> = expected.iter().map(|&x| bf16::from_f32(x)).collect();
        for stride in [1, 2] {
            let (shape, strides) = ([600 / stride], [stride as isize]);
            let f16s = Column::strided(&f16s, 0, &shape, &strides).unwrap();
            for column in [f16s, Column::strided(&bf16s, 0, &shape, &strides).unwrap()] {
                let mut read = vec![0.0_f32; shape[0]];
                column.place(false).read_samples(0, &mut read, false);
                assert!(read.iter().eq(expected.iter().step_by(stride)));
            }
        }
    }
}
