//! Signatures and items with a mistake.

loss_core::loss! {
    Float(pred: f64, target) { pred - target }
    Slice(pred: &[f32], target) { sum(pred) - target }
    Array(pred: [_; 4]) { sum(pred) }
    Integer(pred, count: u32) { pred - count }
    Returns(pred) -> f64 { pred }
    Generic<T>(pred) { pred }
    Empty() { 1 }
    NoArguments { pred }
    LateTuple(pred, (lower, upper)) { pred - lower - upper }
    TupleType((a, b): ([_], [_])) { dot(a, b) }
    Unnamed([], target) { target }
    Underscore(pred, _) { pred }
    Keyword(pred, type) { pred }
    Twice(pred, pred) { pred }
    LabelFirst(label: usize, logits: [_]) { logits[label] }
    NoRow(pred, label: usize) { pred * label }
    Nine((a, b, c, d, e, f, g, h, i)) { a }
    #[no_tests(slow)] Attribute(pred) { pred }
    Same(pred) { pred }
    Same(pred) { -pred }
    struct Outside { field: f64 }
}

fn main() {}
