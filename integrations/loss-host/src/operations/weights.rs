//! The factor on each sample.

use super::Done;
use crate::Device;
use crate::device::Compound;
use loss_core::Reduction;
use loss_core::program::Binary;

/// Each sample's weight over the reduction's divisor. Dividing first keeps w·ℓ from overflowing.
///
/// `weights` is count × 1. The share of a sample of weight 0 may be NaN.
pub(super) fn shares<D: Device>(
    device: &mut D,
    weights: Option<&D::Tensor>,
    reduction: Reduction,
    count: usize,
) -> Done<D, D::Tensor> {
    let total = match (reduction, weights) {
        (Reduction::Mean, Some(weights)) => return normalised(device, weights, count),
        (Reduction::Mean, None) => count as f64,
        (Reduction::Sum, _) => 1.0,
        (Reduction::SumOver(total), _) => total,
    };
    let mut shares = weights.map_or_else(|| device.constant(1.0), |weights| Ok(weights.clone()))?;
    // A total that f32 cannot hold is divided by in two steps.
    let steps = if device.is_single() && !(total as f32).is_normal() { 2 } else { 1 };
    let divisor = device.rounded(if steps == 2 { total.sqrt() } else { total })?;
    for _ in 0..steps {
        shares = device.binary(Binary::Div, &shares, &divisor)?;
    }
    Ok(shares)
}

/// In units of the largest weight, the total cannot overflow.
fn normalised<D: Device>(device: &mut D, weights: &D::Tensor, count: usize) -> Done<D, D::Tensor> {
    let as_row = device.reshape(weights, &[1, count])?;
    let largest = device.max(&as_row)?;
    let relative = device.binary(Binary::Div, weights, &largest)?;
    let total = device.total(&relative)?;
    device.binary(Binary::Div, &relative, &total)
}
