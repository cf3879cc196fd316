//! Helpers and calls with a mistake.

loss_core::loss! {
    fn itself(x) { itself(x - 1) }
    fn ping(x) { pong(x) }
    fn pong(x) { ping(x) }
    fn captures(x) { delta * x }
    fn typed(x: f64) { x }
    fn sqrt(x) { x }
    fn square(x) { x * x }
    fn square(x) { x.powi(2) }
    pub fn public(x) { x }
    #[inline] fn inlined(x) { x }

    Recursive(pred) { itself(pred) + ping(pred) }
    Nested(pred) { fn cube(x) { x * x * x } cube(pred) }
    HelperArity(pred, target) { square(pred, target) }
    Arity(pred, target) { (pred - target).clamp(1) }
    ThreeWay(pred, target) { max(pred, target, 0) }
    RowMax(pred: [_]) { max(pred) }
    Exponent(pred) { param power = 2; pred.powi(power) }
}

fn main() {}
