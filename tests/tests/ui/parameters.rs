//! Parameters with a mistake.

loss_core::loss! {
    NoDefault(pred) { param scale; scale * pred }
    NotConstant(pred, target) { param scale = target; scale * pred }
    Undefined(pred) { param scale = ln(-1); scale * pred }
    Flag(pred) { param squared = true; squared * pred }
    List(pred) { param levels = [0.1, 0.9]; levels * pred }
    Twice(pred) { param scale = 1; param scale = 2; scale * pred }
    Method(pred) { param value = 1; value * pred }
    Setter(pred) { param bias = 1; param with_bias = 1; pred + with_bias * bias }
    BrokenDefault(pred, target) { param tau = 1.5; require tau < 1; tau * (pred - target).powi(2) }
}

fn main() {}
