//! Formulas that are well formed and wrong.

loss_core::loss! {
    Jump(pred, target) {
        param delta = 1.0;
        require delta > 0;
        let r = pred - target;
        if abs(r) <= delta { r * r } else { 2 * delta * (abs(r) - delta) }
    }
    EmptyDomain(pred, target) { require target > 1; require target < 0; (pred - target).powi(2) }
    Cancels(pred, target) { (pred - pred + target).powi(2) }
    NotSmooth(pred, target) { claim smooth; abs(pred - target) }
    NotConvex(pred, target) { claim convex; ln(1 + (pred - target).powi(2)) }
    Negative(pred, target) { claim nonnegative; exp(pred) - target * pred }
    SidesSwapped(pred, target) {
        param tau = 0.9;
        require tau > 0 && tau < 1;
        claim estimates(quantile(tau));
        if target > pred { (1 - tau) * (target - pred) } else { tau * (pred - target) }
    }
}

fn main() {}
