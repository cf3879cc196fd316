//! Numbers, conditions, rows and indices in one another's place.

loss_core::loss! {
    Unreduced(pred: [_], target: [_]) { (pred - target).powi(2) }
    BatchMean(pred, target) { mean((pred - target).powi(2)) }
    NoRow(pred) { logsumexp(pred) }
    BoolFactor(pred, observed: bool) { observed * pred }
    ConditionFactor(pred, target) { (pred > target) * pred }
    BoolCompared(pred, observed: bool) { if observed == 1 { pred } else { 0 } }
    NumberTested(pred, observed) { if observed { pred } else { 0 } }
    IndexFactor(logits: [_], label: usize) { label * sum(logits) }
    RealIndex(logits: [_], label) { logits[label] }
    NegativeIndex(logits: [_]) { logits[-1] }
    ScalarIndexed(pred) { pred[0] }
    BuiltRow(pred, target) { norm([pred, target]) }
    Tuple(pred, target) { (pred, target) }
    Ignored(pred, target) { (detach(pred) - target).powi(2) }
}

fn main() {}
