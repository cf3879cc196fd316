//! Moving and reducing lanes, on one lane and on each instruction set.

use super::{Element, Hardware, Pair, Vector};
use crate::Real;
use fearless_simd::{Level, Simd};

fn lanes<L: Hardware>(a: Real<L>) -> Vec<f64> {
    (0..L::LEN).map(|i| Element::exact(L::lane(a, i))).collect()
}

fn check<L: Hardware>(token: L::Token) {
    let n = L::LEN;
    let counted: Vec<f64> = (0..2 * n).map(|i| i as f64).collect();
    let elements: Vec<L::Element> = counted.iter().map(|&x| Element::nearest(x)).collect();
    let (a, b) = (L::load(token, &elements), L::from_fn(token, |i| elements[n + i]));
    assert_eq!([lanes(a), lanes(b)].concat(), counted);
    assert_eq!(lanes(L::widen(b)), counted[n..]);
    assert_eq!(lanes(L::narrow(L::widen(b))), counted[n..]);
    assert_eq!(Element::exact(L::reduce_sum(a)), (n * (n - 1) / 2) as f64);
    assert_eq!(L::reduce_max(b), elements[2 * n - 1]);

    let (even, odd) = L::deinterleave(a, b);
    assert_eq!((lanes(even), lanes(odd)), (lanes(2.0 * a), lanes(2.0 * a + 1.0)));
    let (low, high) = L::interleave(even, odd);
    assert_eq!([lanes(low), lanes(high)].concat(), counted);

    let padding = Element::nearest(-1.0);
    for len in 0..=n + 1 {
        let mut stored = vec![padding; n + 1];
        L::store_partial(a, &mut stored[..len]);
        let expected: Vec<_> =
            (0..=n).map(|i| if i < len.min(n) { elements[i] } else { padding }).collect();
        assert_eq!(stored, expected);
        L::store(L::load_partial(token, &elements[..len], padding), &mut stored);
        assert_eq!(stored, expected);
    }
    for i in 0..n {
        assert_eq!(L::bitmask(a.eq(i as f64)), 1 << i);
        assert!(a.eq(i as f64).any());
        assert_eq!(L::reduce_sum(L::mask_from(token, 1 << i).select(b, 0.0)), elements[n + i]);
    }
    assert!(!a.lt(0.0).any());
}

fn check_vectors<S: Simd>(token: S) {
    check::<Vector<f32, S>>(token);
    check::<Vector<f64, S>>(token);
    check::<Pair<Pair<Vector<f32, S>>>>(token);
}

#[test]
fn lanes_keep_their_order_through_every_move() {
    check::<f32>(());
    check::<f64>(());
    let level = Level::new();
    fearless_simd::dispatch!(level, token => check_vectors(token));
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    {
        level.as_sse2().into_iter().for_each(check_vectors);
        level.as_avx2().into_iter().for_each(check_vectors);
    }
}
