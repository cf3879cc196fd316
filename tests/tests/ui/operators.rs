//! Operators and literals that the language lacks.

loss_core::loss! {
    Stars(pred, target) { (pred - target) ** 2 }
    Caret(pred, target) { abs(pred - target) ^ 1.5 }
    Chained(pred, target) { param tau = 0.5; require 0 < tau < 1; tau * (pred - target) }
    NoElse(pred, target) { if pred > target { pred - target } }
    NoBraces(pred, target) { if pred > target pred else target }
    Assigned(pred, target) { if target = 0 { pred } else { -pred } }
    BitAnd(pred, target) { if (pred > 0) & (target > 0) { pred } else { 0 } }
    BitOr(pred, target) { if (pred > 0) | (target > 0) { pred } else { 0 } }
    Bars(pred, target) { |pred - target| }
    Remainder(pred, target) { (pred - target) % 360 }
    Cast(pred, target) { pred * (target > 0) as f64 }
    Ternary(pred, target) { pred > target ? pred : target }
    Range(pred: [_]) { pred[0..2] }
    Borrowed(pred, target) { max(&pred, +target) }
    Juxtaposed(pred, target) { 0.5 (pred - target) }
    Suffix(pred, target) { 2pred - .5 * target }
    Field(pred, target) { (pred - target).abs }
    Match(pred, target) { match target { _ => pred } }
    Literals(pred) { pred * 1e999 + 1e-999 + "one" }
}

fn main() {}
