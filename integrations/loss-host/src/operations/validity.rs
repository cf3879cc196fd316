//! Which samples are sound.

use super::Done;
use crate::Device;
use crate::device::Compound;
use loss_core::Kind;
use loss_core::program::{Binary, Comparison};

/// Conditions that must all hold: one mask for each width, so that rows are reduced only once.
pub(super) struct Validity<D: Device>(Vec<(usize, D::Mask)>);

impl<D: Device> Validity<D> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    pub fn require(&mut self, device: &mut D, holds: D::Mask, width: usize) -> Done<D, ()> {
        match self.0.iter_mut().find(|(known, _)| *known == width) {
            Some((_, mask)) => *mask = device.and(mask, &holds)?,
            None => self.0.push((width, holds)),
        }
        Ok(())
    }

    pub fn require_finite(&mut self, device: &mut D, a: &D::Tensor, width: usize) -> Done<D, ()> {
        let is_finite = device.is_finite(a)?;
        self.require(device, is_finite, width)
    }

    pub fn require_weights(&mut self, device: &mut D, weights: &D::Tensor) -> Done<D, ()> {
        self.require_not_negative(device, weights)?;
        self.require_finite(device, weights, 1)
    }

    /// That an argument holds values of its kind.
    pub fn require_kind(
        &mut self,
        device: &mut D,
        a: &D::Tensor,
        kind: Kind,
        row_len: usize,
    ) -> Done<D, ()> {
        let holds = match kind {
            Kind::Real | Kind::Row | Kind::Fixed(_) => device.compare(Comparison::Equal, a, a)?,
            Kind::Bool => {
                let (zero, one) = (device.constant(0.0)?, device.constant(1.0)?);
                let is_false = device.compare(Comparison::Equal, a, &zero)?;
                let is_true = device.compare(Comparison::Equal, a, &one)?;
                device.or(&is_false, &is_true)?
            }
            Kind::Index => {
                self.require_not_negative(device, a)?;
                let bound = if row_len > 0 { row_len as f64 } else { f64::INFINITY };
                let (bound, whole) = (device.constant(bound)?, device.floor(a)?);
                let is_inside = device.compare(Comparison::Less, a, &bound)?;
                let is_whole = device.compare(Comparison::Equal, a, &whole)?;
                device.and(&is_inside, &is_whole)?
            }
        };
        self.require(device, holds, kind.width(row_len))
    }

    fn require_not_negative(&mut self, device: &mut D, a: &D::Tensor) -> Done<D, ()> {
        let zero = device.constant(0.0)?;
        let holds = device.compare(Comparison::LessOrEqual, &zero, a)?;
        self.require(device, holds, 1)
    }

    /// For each sample, 0 if it is sound and NaN if not. Adding it spoils a result.
    pub fn spoiler(self, device: &mut D) -> Done<D, D::Tensor> {
        let zero = device.constant(0.0)?;
        self.0.into_iter().try_fold(zero.clone(), |so_far, (width, holds)| {
            if width == 1 {
                return device.keep(&holds, &so_far, f64::NAN);
            }
            let along_row = device.keep(&holds, &zero, f64::NAN)?;
            let of_row = device.sum(&along_row)?;
            device.binary(Binary::Add, &so_far, &of_row)
        })
    }
}
