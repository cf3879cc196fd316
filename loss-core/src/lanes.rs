//! The number types that a formula runs on: one float, a vector, several vectors, or a tracer.
//!
//! The operations are associated functions and not methods, so that they never shadow those of
//! `f32` and `f64`. Formulas reach them through [`Real`] and [`Mask`].

#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
mod avx512;
mod pair;
mod scalar;
#[cfg(test)]
mod tests;
mod vector;

pub use pair::Pair;
pub use scalar::Element;
pub use vector::Vector;

use crate::maths::Elementary;
use crate::{Mask, Real};

/// Force-inlined functions of one expression each.
macro_rules! functions {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty = $body:expr;)*) => {$(
        #[cfg_attr(optimised, inline(always))]
        fn $name($($argument: $type),*) -> $result {
            $body
        }
    )*};
}
pub(crate) use functions;

/// The items of [`Hardware`] for lanes that lie in one register.
macro_rules! one_register {
    () => {
        type Register = Self;

        functions! {
            fn from_registers(register: impl Copy + Fn(usize) -> Real<Self>) -> Real<Self> =
                register(0);
            fn each_register(a: Real<Self>, visit: impl Copy + Fn(Real<Self>, usize)) -> () =
                visit(a, 0);
        }

        #[cfg_attr(optimised, inline(always))]
        fn fold<J: super::Join>(a: Real<Self>) -> Real<Self> {
            a
        }
    };
}
use one_register;

/// What a [`Real`] is made of: `f32`, `f64`, a vector of either, or a step of a recorded program.
///
/// This trait is sealed.
pub trait Lanes: Elementary {}

impl<L: Elementary> Lanes for L {}

/// The correctly rounded operations, lane by lane.
pub trait Arithmetic: Copy {
    /// One bool a lane.
    type Mask: Copy;
    /// Whether a lane is an `f32`, and not an `f64`.
    const SINGLE: bool;
    /// Whether [`Arithmetic::mul_add`] rounds once.
    const FUSED: bool;

    /// `value` in every lane. `like` supplies the instruction set.
    fn splat(like: Self, value: f64) -> Self;
    fn add(a: Self, b: Self) -> Self;
    fn sub(a: Self, b: Self) -> Self;
    fn mul(a: Self, b: Self) -> Self;
    fn div(a: Self, b: Self) -> Self;
    fn mul_add(a: Self, b: Self, c: Self) -> Self;
    fn neg(a: Self) -> Self;
    fn abs(a: Self) -> Self;
    fn sqrt(a: Self) -> Self;
    fn copysign(a: Self, sign: Self) -> Self;
    /// The smaller. NaN passes from `a`, and need not from `bound`.
    fn at_most(a: Self, bound: Self) -> Self;
    /// The larger. NaN passes from `a`, and need not from `bound`.
    fn at_least(a: Self, bound: Self) -> Self;

    fn less(a: Self, b: Self) -> Self::Mask;
    fn less_or_equal(a: Self, b: Self) -> Self::Mask;
    fn equal(a: Self, b: Self) -> Self::Mask;
    fn unequal(a: Self, b: Self) -> Self::Mask;
    fn and(a: Self::Mask, b: Self::Mask) -> Self::Mask;
    fn or(a: Self::Mask, b: Self::Mask) -> Self::Mask;
    fn not(a: Self::Mask) -> Self::Mask;
    /// False only if no lane is set.
    fn any(mask: Self::Mask) -> bool;
    fn select(mask: Self::Mask, set: Self, clear: Self) -> Self;
    /// `value` in every lane, for where only a mask is at hand.
    fn splat_beside(mask: Self::Mask, value: f64) -> Self;

    /// Runs `work` with the instruction set of `like` enabled.
    #[cfg_attr(optimised, inline(always))]
    fn enter<R>(_like: Self, work: impl FnOnce() -> R) -> R {
        work()
    }
}

/// Access to the representation, from which the elementary functions are built.
pub trait Bits: Arithmetic {
    /// Whether [`Bits::native_scale`] and the other native functions give results.
    const NATIVE_EXPONENTS: bool = false;

    fn and_bits(a: Self, b: Self) -> Self;
    fn xor_bits(a: Self, b: Self) -> Self;
    /// Wrapping addition of the representations; likewise [`Bits::sub_bits`].
    fn add_bits(a: Self, b: Self) -> Self;
    fn sub_bits(a: Self, b: Self) -> Self;
    fn shift_left(a: Self, by: u32) -> Self;
    /// Shifts zeros in.
    fn shift_right(a: Self, by: u32) -> Self;
    /// `function(a, b)` in the lanes of `mask`, one at a time, and `rest` in the others.
    fn patch(mask: Self::Mask, rest: Self, a: Self, b: Self, function: fn(f64, f64) -> f64)
    -> Self;

    /// `a` times 2 to the floor of `n`, where an instruction does that.
    #[cfg_attr(optimised, inline(always))]
    fn native_scale(_a: Self, _n: Self) -> Option<Self> {
        None
    }

    /// `a` with its size cut to `bound`, and a number of that size for a quiet NaN, where an instruction
    /// does that.
    #[cfg_attr(optimised, inline(always))]
    fn native_bound(_a: Self, _bound: Self) -> Option<Self> {
        None
    }

    /// The entry of `table` that the lowest four bits of `index` number, where an instruction finds
    /// it.
    #[cfg_attr(optimised, inline(always))]
    fn native_lookup(_table: &[f64; 16], _index: Self) -> Option<Self> {
        None
    }

    /// The mantissa in [0.75, 1.5) and the exponent, where instructions give them. The exponent is
    /// -∞ at 0, ∞ at ∞ and NaN below 0.
    #[cfg_attr(optimised, inline(always))]
    fn native_decompose(_a: Self) -> Option<(Self, Self)> {
        None
    }
}

/// How a reduction joins two numbers.
pub trait Join {
    fn join<L: Lanes>(a: Real<L>, b: Real<L>) -> Real<L>;
}

/// The [`Join`] of a sum.
pub enum Adding {}
/// The [`Join`] of a maximum.
pub enum Larger {}

impl Join for Adding {
    #[cfg_attr(optimised, inline(always))]
    fn join<L: Lanes>(a: Real<L>, b: Real<L>) -> Real<L> {
        a + b
    }
}

impl Join for Larger {
    #[cfg_attr(optimised, inline(always))]
    fn join<L: Lanes>(a: Real<L>, b: Real<L>) -> Real<L> {
        a.at_least(b)
    }
}

/// Lanes that lie in the CPU's registers, and so can be loaded, stored and reduced.
pub trait Hardware: Bits + Send + Sync + 'static {
    /// The float in each lane.
    type Element: Element;
    /// Proof that the CPU has the instruction set.
    type Token: Copy + Send + Sync + 'static;
    /// As many lanes of `f64`.
    type Wide: Hardware<Element = f64, Token = Self::Token>;
    /// One of the registers that the lanes lie in.
    type Register: Hardware<Element = Self::Element, Token = Self::Token>;
    /// The number of lanes, at most 64.
    const LEN: usize;

    /// Runs `work` with the instruction set enabled.
    fn within<R>(token: Self::Token, work: impl FnOnce() -> R) -> R;
    /// The proof that `a` carries.
    fn token(a: Real<Self>) -> Self::Token;
    /// `value` in every lane.
    fn fill(token: Self::Token, value: Self::Element) -> Real<Self>;
    /// `lane(i)` in lane `i`.
    fn from_fn(token: Self::Token, lane: impl FnMut(usize) -> Self::Element) -> Real<Self>;
    /// The lanes that `register` gives for the index of each register's first lane.
    fn from_registers(register: impl Copy + Fn(usize) -> Real<Self::Register>) -> Real<Self>;
    /// Calls `visit` with each register and the index of its first lane.
    fn each_register(a: Real<Self>, visit: impl Copy + Fn(Real<Self::Register>, usize));
    /// The registers joined into one, as a tree.
    fn fold<J: Join>(a: Real<Self>) -> Real<Self::Register>;
    /// The first [`Hardware::LEN`] elements. Panics if there are fewer.
    fn load(token: Self::Token, from: &[Self::Element]) -> Real<Self>;
    /// As many elements as there are and as fit, then `padding`.
    fn load_partial(
        token: Self::Token,
        from: &[Self::Element],
        padding: Self::Element,
    ) -> Real<Self>;
    /// Overwrites the first [`Hardware::LEN`] elements. Panics if there are fewer.
    fn store(a: Real<Self>, to: &mut [Self::Element]);
    /// Stores as many lanes as fit.
    fn store_partial(a: Real<Self>, to: &mut [Self::Element]);
    /// One lane.
    fn lane(a: Real<Self>, index: usize) -> Self::Element;
    /// `a0 b0 a1 b1 …`, over two results.
    fn interleave(a: Real<Self>, b: Real<Self>) -> (Real<Self>, Real<Self>);
    /// The even and the odd lanes of `a` followed by `b`.
    fn deinterleave(a: Real<Self>, b: Real<Self>) -> (Real<Self>, Real<Self>);
    /// The sum of the lanes, as a tree.
    fn reduce_sum(a: Real<Self>) -> Self::Element;
    /// The largest lane. A NaN may be passed over, or may hide other lanes.
    fn reduce_max(a: Real<Self>) -> Self::Element;
    /// Each lane as an `f64`.
    fn widen(a: Real<Self>) -> Real<Self::Wide>;
    /// Each lane rounded to [`Hardware::Element`].
    fn narrow(a: Real<Self::Wide>) -> Real<Self>;
    /// Lane `i` of the mask in bit `i`.
    fn bitmask(mask: Mask<Self>) -> u64;
    /// The inverse of [`Hardware::bitmask`]. Higher bits are ignored.
    fn mask_from(token: Self::Token, bits: u64) -> Mask<Self>;
}
