//! Worked examples with a mistake.

loss_core::loss! {
    Missing(pred, target) { case pred = 1 => value = 1; pred - target }
    Typo(pred, target) { case pred = 1, taget = 0 => value = 1; pred - target }
    Twice(pred) { case pred = 1, pred = 2 => value = 1; pred }
    NoResult(pred) { case pred = 1; pred }
    UnknownResult(pred) { case pred = 1 => loss = 1; pred }
    Lengths(pred, target) { case pred = [1, 2], target = [0, 0, 0] => value = 1; pred - target }
    Ragged(row: [_]) { case row = [[1, 2], [3]] => value = 1; sum(row) }
    NotARow(row: [_]) { case row = 1 => value = 1; sum(row) }
    PerSample(pred) { case pred = [1, 2] => value = [1, 2]; pred }
    Infinite(pred) { case pred = 1 => value = INFINITY; pred }
    Weight(pred) { case pred = 1, weights = -1 => value = 1; pred }
    NoTuple((a, b)) { case a = 1, b = 2 => gradient = [2, 1]; a * b }
    WholeRow([x, y]) { case [x, y] = [1, 2] => value = 2; x * y }
    Arithmetic(pred) { case pred = [1, 2] + [1] => value = 1; pred }
    Huge(pred) { case pred = [0; 1e9] => value = 0; pred }
}

fn main() {}
