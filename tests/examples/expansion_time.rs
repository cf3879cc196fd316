//! Times the macro's work. Run it unoptimised, as Cargo builds macros.

use loss_codegen::{Paths, expand};
use proc_macro2::TokenStream;
use quote::quote;
use std::time::Instant;

const HUBER: &str = "Huber(pred, target) {
    param delta = 1.0;
    require delta > 0;
    claim smooth, convex, nonnegative;
    let r = pred - target;
    if abs(r) <= delta { 0.5 * r * r } else { delta * (abs(r) - 0.5 * delta) }
}";

const COMPLETE_IOU: &str = "CompleteIou([x1, y1, x2, y2], [a1, b1, a2, b2]) {
    require x2 > x1 && y2 > y1 && a2 > a1 && b2 > b1;
    claim nonnegative;
    let overlap = max(0, min(x2, a2) - max(x1, a1)) * max(0, min(y2, b2) - max(y1, b1));
    let iou = overlap / ((x2 - x1) * (y2 - y1) + (a2 - a1) * (b2 - b1) - overlap);
    let diagonal = (max(x2, a2) - min(x1, a1)).powi(2) + (max(y2, b2) - min(y1, b1)).powi(2);
    let distance = ((x1 + x2 - a1 - a2).powi(2) + (y1 + y2 - b1 - b2).powi(2)) / 4;
    let aspect = (2 / PI * (atan((a2 - a1) / (b2 - b1)) - atan((x2 - x1) / (y2 - y1)))).powi(2);
    1 - iou + distance / diagonal + detach(aspect / (1 - iou + aspect + 1e-7)) * aspect
}";

/// Steps that each use the last one twice, where `step` has `X`.
fn chain(step: &str, count: usize) -> String {
    let step = |i: usize| format!("let x{} = {};", i + 1, step.replace('X', &format!("x{i}")));
    let steps: String = (0..count).map(step).collect();
    format!("Chain(pred, target) {{ let x0 = pred - target; {steps} x{count} }}")
}

fn report(label: &str, source: &str) {
    let paths = Paths { core: quote!(::loss_core), verify: Some(quote!(::loss_verify)) };
    let tokens: TokenStream = source.parse().expect("balanced brackets");
    assert!(!expand(&paths, tokens.clone()).to_string().contains("compile_error"), "{label}");
    let time = |_| {
        let start = Instant::now();
        expand(&paths, tokens.clone());
        start.elapsed()
    };
    println!("| {label} | {} |", (0..5).map(time).min().unwrap_or_default().as_millis());
}

fn main() {
    println!("| Declaration | Milliseconds |\n|---|--:|");
    report("Huber", HUBER);
    report("Complete IoU of two boxes", COMPLETE_IOU);
    for step in ["sin(X) + 0.5 * X", "abs(X) - 0.1 * X"] {
        for count in [100, 200] {
            report(&format!("{count} steps of `{step}`"), &chain(step, count));
        }
    }
}
