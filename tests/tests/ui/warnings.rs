//! Warnings, which a macro can raise only as deprecations.

#![deny(deprecated)]

loss_core::loss! {
    fn spare(x) { x }

    UnusedParameter(pred, target) { param delta = 1.0; require delta > 0; (pred - target).powi(2) }
    UnusedArgument(pred, target) { pred * pred }
    UnusedLet(pred, target) { let cost = 2 * target; (pred - target).powi(2) }
    Logarithm(pred, target) { pred - target * ln(pred) }
    Root(pred, target) { (pred - sqrt(target)).powi(2) }
    Divisor(pred, target) { abs(pred - target) / target }
    Clipped(logit, target) {
        require target >= 0 && target <= 1;
        let p = clamp(sigmoid(logit), 1e-7, 1 - 1e-7);
        -target * ln(p) - (1 - target) * ln(1 - p)
    }
}

fn main() {}
