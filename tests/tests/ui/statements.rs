//! Statements with a mistake.

loss_core::loss! {
    NoSemicolon(pred, target) {
        param delta = 1.0
        let r = pred - target;
        delta * r * r
    }
    ExtraSemicolon(pred, target) { pred - target; }
    NoValue(pred, target) { let r = pred - target; }
    Return(pred, target) { return pred - target; }
    EarlyReturn(pred, target) { if pred < 0 { return 0; } let r = pred - target; r }
    NoLet(pred, target) { r = pred - target; r * r }
    Mutated(pred, target) { let mut r = pred; r -= target; r }
    Typed(pred, target) { let r: f64 = pred - target; r }
    Const(pred) { const SCALE: f64 = 2.0; SCALE * pred }
    Loop(pred: [_]) { let total = 0; for x in pred { total += x; }; total }
    Misspelt(pred) { parm scale = 2; scale * pred }
    Bare(pred) { pred * 2; pred }
    Inner(pred) { if pred > 0 { require pred < 9; pred } else { 0 } }
    Attribute(pred) { #[inline] let r = pred; r }
    Listed(pred, target) { require pred > 0, target > 0; pred * target }
    Allow(pred) { allow kink; pred }
    Claim(pred) { claim covnex, bounded; pred }
    Statistic(pred, target) { claim estimates, estimates(median), estimates(mode); pred - target }
    Level(pred, target) { claim estimates(quantile(pred)), estimates(mean, target); pred - target }
    NoTarget(pred) { claim estimates(mean); pred }
    Curvatures((a, b)) { curvature (1, 2, 3); curvature 1; a * b }
    RowCurvature(pred, row: [_]) { curvature row; pred * sum(row) }
    ZeroCurvature(pred, target) { curvature 0; abs(pred - target) }
    BoundsReversed(pred, target) { clamp(pred - target, 1, -1) }
}

fn main() {}
