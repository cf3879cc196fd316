//! Unknown names.

loss_core::loss! {
    Log(pred, target) { log(pred) - target }
    Log1p(pred, target) { (pred - target).log1p() }
    Pow(pred, target) { pow(pred - target, 2) }
    FunctionTypo(pred, target) { sigmiod(pred) - target }
    NameTypo(pred, target) { pred - traget }
    Undeclared(pred, target) { scale * (pred - target) }
    UnknownFunction(pred, target) { wobble(pred - target) }
    Uncalled(pred, target) { abs * (pred - target) }
    Product(pred, target) { target(pred - 1) }
    Weighted(pred, target) { weight * (pred - target) }
    Path(pred, target) { f64::max(pred, target) * std::f64::consts::PI }
    Macro(pred, target) { square!(pred - target) }
    Infinity(pred, target) { min(pred - target, inf) }
    Derivative(pred, target) { gradient * (pred - target) }
    TooEarly(pred, target) { let square = r * r; let r = pred - target; square }
}

fn main() {}
