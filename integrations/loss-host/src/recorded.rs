//! A loss with its programs.

use crate::{Batch, Device, Error, Evaluated, operations};
use loss_core::{Loss, Order, Program};
use std::fmt;
use std::sync::OnceLock;

/// A loss that records each of its programs once, when that is first run.
pub struct Recorded {
    loss: Box<dyn Loss>,
    /// By order, and then for `f64` and `f32`.
    programs: [[OnceLock<Program>; 2]; 4],
}

impl Recorded {
    /// Records nothing yet.
    pub fn new(loss: Box<dyn Loss>) -> Self {
        Self { loss, programs: Default::default() }
    }

    /// The loss.
    pub fn loss(&self) -> &dyn Loss {
        &*self.loss
    }

    /// Runs a batch as the device's operations.
    ///
    /// A bad sample or weight, or a result that is not finite, makes a reduced value and all its
    /// derivatives NaN. So does a total of 0 for `SumOver` if a sample has weight. Per sample,
    /// only the results of the bad samples are NaN.
    ///
    /// # Errors
    /// If the shapes, the parameters or the reduction are not valid, or the device fails.
    pub fn run<D: Device>(
        &self,
        device: &mut D,
        batch: &Batch<D::Tensor>,
        order: Order,
    ) -> Result<Evaluated<D::Tensor>, Error<D::Error>> {
        let (loss, is_single) = (self.loss(), device.is_single());
        let geometry = batch.geometry(loss)?;
        if is_single {
            batch.check_settings::<f32>(loss, geometry.row_len)?;
        } else {
            batch.check_settings::<f64>(loss, geometry.row_len)?;
        }
        let program = self.program(order, is_single)?;
        operations::run(device, loss.declaration(), program, batch, &geometry).map_err(Error::Host)
    }

    fn program(&self, order: Order, is_single: bool) -> Result<&Program, loss_core::Error> {
        let slot = &self.programs[order as usize][usize::from(is_single)];
        if let Some(program) = slot.get() {
            return Ok(program);
        }
        let loss = self.loss();
        let program =
            if is_single { loss.program::<f32>(order)? } else { loss.program::<f64>(order)? };
        Ok(slot.get_or_init(|| program))
    }
}

impl fmt::Debug for Recorded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.loss.fmt(f)
    }
}
