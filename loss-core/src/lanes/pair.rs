//! Two vectors in flight, so that one's latency hides behind the other's.

use super::{Arithmetic, Bits, Hardware, Join, functions};
use crate::{Mask, Real};

/// The lanes of the first, then those of the second. Pairs nest.
#[derive(Clone, Copy, Debug)]
pub struct Pair<L>(pub L, pub L);

macro_rules! on_both {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        #[cfg_attr(optimised, inline(always))]
        fn $name($($argument: $type),*) -> $result {
            Pair(L::$name($($argument.0),*), L::$name($($argument.1),*))
        }
    )*};
}

impl<L: Arithmetic> Arithmetic for Pair<L> {
    type Mask = Pair<L::Mask>;
    const SINGLE: bool = L::SINGLE;
    const FUSED: bool = L::FUSED;

    on_both! {
        add(a: Self, b: Self) -> Self;
        sub(a: Self, b: Self) -> Self;
        mul(a: Self, b: Self) -> Self;
        div(a: Self, b: Self) -> Self;
        mul_add(a: Self, b: Self, c: Self) -> Self;
        neg(a: Self) -> Self;
        abs(a: Self) -> Self;
        sqrt(a: Self) -> Self;
        copysign(a: Self, sign: Self) -> Self;
        at_most(a: Self, bound: Self) -> Self;
        at_least(a: Self, bound: Self) -> Self;
        less(a: Self, b: Self) -> Self::Mask;
        less_or_equal(a: Self, b: Self) -> Self::Mask;
        equal(a: Self, b: Self) -> Self::Mask;
        unequal(a: Self, b: Self) -> Self::Mask;
        and(a: Self::Mask, b: Self::Mask) -> Self::Mask;
        or(a: Self::Mask, b: Self::Mask) -> Self::Mask;
        not(a: Self::Mask) -> Self::Mask;
        select(mask: Self::Mask, set: Self, clear: Self) -> Self;
    }

    functions! {
        fn splat(like: Self, value: f64) -> Self = Pair::twice(L::splat(like.0, value));
        fn splat_beside(mask: Self::Mask, value: f64) -> Self =
            Pair::twice(L::splat_beside(mask.0, value));
        fn any(mask: Self::Mask) -> bool = L::any(L::or(mask.0, mask.1));
    }

    #[cfg_attr(optimised, inline(always))]
    fn enter<R>(like: Self, work: impl FnOnce() -> R) -> R {
        L::enter(like.0, work)
    }
}

impl<L: Copy> Pair<L> {
    #[cfg_attr(optimised, inline(always))]
    fn twice(half: L) -> Self {
        Pair(half, half)
    }
}

impl<L: Bits> Bits for Pair<L> {
    const NATIVE_EXPONENTS: bool = L::NATIVE_EXPONENTS;

    on_both! {
        and_bits(a: Self, b: Self) -> Self;
        xor_bits(a: Self, b: Self) -> Self;
        add_bits(a: Self, b: Self) -> Self;
        sub_bits(a: Self, b: Self) -> Self;
    }

    functions! {
        fn shift_left(a: Self, by: u32) -> Self =
            Pair(L::shift_left(a.0, by), L::shift_left(a.1, by));
        fn shift_right(a: Self, by: u32) -> Self =
            Pair(L::shift_right(a.0, by), L::shift_right(a.1, by));
        fn patch(mask: Self::Mask, rest: Self, a: Self, b: Self, f: fn(f64, f64) -> f64) -> Self =
            Pair(L::patch(mask.0, rest.0, a.0, b.0, f), L::patch(mask.1, rest.1, a.1, b.1, f));
        fn native_lookup(table: &[f64; 16], index: Self) -> Option<Self> =
            Some(Pair(L::native_lookup(table, index.0)?, L::native_lookup(table, index.1)?));
        fn native_bound(a: Self, bound: Self) -> Option<Self> =
            Some(Pair(L::native_bound(a.0, bound.0)?, L::native_bound(a.1, bound.1)?));
        fn native_scale(a: Self, n: Self) -> Option<Self> =
            Some(Pair(L::native_scale(a.0, n.0)?, L::native_scale(a.1, n.1)?));
    }

    #[cfg_attr(optimised, inline(always))]
    fn native_decompose(a: Self) -> Option<(Self, Self)> {
        let (low, high) = (L::native_decompose(a.0)?, L::native_decompose(a.1)?);
        Some((Pair(low.0, high.0), Pair(low.1, high.1)))
    }
}

impl<L: Hardware> Real<Pair<L>> {
    /// The lanes of `low`, then those of `high`.
    #[doc(hidden)]
    #[cfg_attr(optimised, inline(always))]
    pub fn join(low: Real<L>, high: Real<L>) -> Self {
        Real(Pair(low.0, high.0))
    }

    /// The first half of the lanes.
    #[doc(hidden)]
    #[cfg_attr(optimised, inline(always))]
    pub fn low(self) -> Real<L> {
        Real(self.0.0)
    }

    /// The second half of the lanes.
    #[doc(hidden)]
    #[cfg_attr(optimised, inline(always))]
    pub fn high(self) -> Real<L> {
        Real(self.0.1)
    }
}

impl<L: Hardware> Hardware for Pair<L> {
    type Element = L::Element;
    type Token = L::Token;
    type Wide = Pair<L::Wide>;
    type Register = L::Register;
    const LEN: usize = 2 * L::LEN;

    #[cfg_attr(optimised, inline(always))]
    fn within<R>(token: L::Token, work: impl FnOnce() -> R) -> R {
        L::within(token, work)
    }

    #[cfg_attr(optimised, inline(always))]
    fn from_registers(register: impl Copy + Fn(usize) -> Real<L::Register>) -> Real<Self> {
        Real::join(
            L::from_registers(register),
            L::from_registers(
                #[cfg_attr(optimised, inline(always))]
                move |lane| register(L::LEN + lane),
            ),
        )
    }

    #[cfg_attr(optimised, inline(always))]
    fn each_register(a: Real<Self>, visit: impl Copy + Fn(Real<L::Register>, usize)) {
        L::each_register(a.low(), visit);
        L::each_register(
            a.high(),
            #[cfg_attr(optimised, inline(always))]
            move |register, lane| visit(register, L::LEN + lane),
        );
    }

    #[cfg_attr(optimised, inline(always))]
    fn fold<J: Join>(a: Real<Self>) -> Real<L::Register> {
        L::fold::<J>(J::join(a.low(), a.high()))
    }

    functions! {
        fn token(a: Real<Self>) -> L::Token = L::token(a.low());
        fn fill(token: L::Token, value: L::Element) -> Real<Self> =
            Real(Pair::twice(L::fill(token, value).0));
        fn lane(a: Real<Self>, index: usize) -> L::Element =
            if index < L::LEN { L::lane(a.low(), index) } else { L::lane(a.high(), index - L::LEN) };
        fn reduce_sum(a: Real<Self>) -> L::Element = L::reduce_sum(a.low() + a.high());
        fn reduce_max(a: Real<Self>) -> L::Element = L::reduce_max(a.low().at_least(a.high()));
        fn widen(a: Real<Self>) -> Real<Self::Wide> =
            Real::join(L::widen(a.low()), L::widen(a.high()));
        fn narrow(a: Real<Self::Wide>) -> Real<Self> =
            Real::join(L::narrow(a.low()), L::narrow(a.high()));
        fn bitmask(mask: Mask<Self>) -> u64 =
            L::bitmask(Mask(mask.0.0)) | L::bitmask(Mask(mask.0.1)) << L::LEN;
        fn mask_from(token: L::Token, bits: u64) -> Mask<Self> =
            Mask(Pair(L::mask_from(token, bits).0, L::mask_from(token, bits >> L::LEN).0));
    }

    #[cfg_attr(optimised, inline(always))]
    fn from_fn(token: L::Token, mut lane: impl FnMut(usize) -> L::Element) -> Real<Self> {
        let low = L::from_fn(token, &mut lane);
        Real::join(
            low,
            L::from_fn(
                token,
                #[cfg_attr(optimised, inline(always))]
                |i| lane(L::LEN + i),
            ),
        )
    }

    #[cfg_attr(optimised, inline(always))]
    fn load(token: L::Token, from: &[L::Element]) -> Real<Self> {
        let (low, high) = from[..Self::LEN].split_at(L::LEN);
        Real::join(L::load(token, low), L::load(token, high))
    }

    #[cfg_attr(optimised, inline(always))]
    fn load_partial(token: L::Token, from: &[L::Element], padding: L::Element) -> Real<Self> {
        let (low, high) = from.split_at(from.len().min(L::LEN));
        Real::join(L::load_partial(token, low, padding), L::load_partial(token, high, padding))
    }

    #[cfg_attr(optimised, inline(always))]
    fn store(a: Real<Self>, to: &mut [L::Element]) {
        let (low, high) = to[..Self::LEN].split_at_mut(L::LEN);
        L::store(a.low(), low);
        L::store(a.high(), high);
    }

    #[cfg_attr(optimised, inline(always))]
    fn store_partial(a: Real<Self>, to: &mut [L::Element]) {
        let (low, high) = to.split_at_mut(to.len().min(L::LEN));
        L::store_partial(a.low(), low);
        L::store_partial(a.high(), high);
    }

    #[cfg_attr(optimised, inline(always))]
    fn interleave(a: Real<Self>, b: Real<Self>) -> (Real<Self>, Real<Self>) {
        let (low, high) = (L::interleave(a.low(), b.low()), L::interleave(a.high(), b.high()));
        (Real::join(low.0, low.1), Real::join(high.0, high.1))
    }

    #[cfg_attr(optimised, inline(always))]
    fn deinterleave(a: Real<Self>, b: Real<Self>) -> (Real<Self>, Real<Self>) {
        let (a, b) = (L::deinterleave(a.low(), a.high()), L::deinterleave(b.low(), b.high()));
        (Real::join(a.0, b.0), Real::join(a.1, b.1))
    }
}
