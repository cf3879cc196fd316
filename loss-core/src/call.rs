//! The operations on a batch, written once for the typed and the dynamic one.

use crate::driver::{Geometry, Inputs, Purpose, Request};
use crate::kernel::Kernel;
use crate::memory::{Blank, Shape};
use crate::{Buffer, Column, Error, Float, Loss, Order};
use ndarray::ArrayD;

/// The inputs of a batch, with a kernel of the order that the operation needs.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a, F> {
    pub inputs: Inputs<'a>,
    pub kernel: &'a dyn Kernel<F>,
}

type Buffers<'a, 'b, F> = &'a mut [Buffer<'b, F>];

impl<F: Float> Call<'_, F> {
    /// Runs an operation with the kernel of a loss that is chosen at run time.
    pub fn lend<R>(
        loss: &dyn Loss,
        order: Order,
        inputs: Inputs<'_>,
        mut operation: impl FnMut(Call<'_, F>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let mut result = None;
        F::with_kernel(loss, order, &mut |kernel| {
            result = Some(operation(Call { inputs, kernel }))
        })?;
        result.expect("a loss lends its kernel or returns an error")
    }

    #[inline]
    fn drive<'b>(
        self,
        purpose: Purpose<'_>,
        gradient: Option<Buffers<'_, 'b, F>>,
        hessian: Option<Buffers<'_, 'b, F>>,
        values: Option<&mut Buffer<'b, F>>,
    ) -> Result<F, Error> {
        F::drive(self.kernel, Request { inputs: self.inputs, purpose, gradient, hessian, values })
    }

    #[inline]
    pub fn value(self) -> Result<F, Error> {
        self.drive(Purpose::Value, None, None, None)
    }

    #[inline]
    pub fn gradient_into(self, gradient: Buffers<'_, '_, F>) -> Result<F, Error> {
        self.drive(Purpose::Value, Some(gradient), None, None)
    }

    #[inline]
    pub fn hessian_into(self, hessian: Buffers<'_, '_, F>) -> Result<F, Error> {
        self.drive(Purpose::Value, None, Some(hessian), None)
    }

    #[inline]
    pub fn newton_into<'b>(
        self,
        gradient: Buffers<'_, 'b, F>,
        curvature: Buffers<'_, 'b, F>,
    ) -> Result<F, Error> {
        self.drive(Purpose::Newton, Some(gradient), Some(curvature), None)
    }

    #[inline]
    pub fn per_sample_into(self, values: &mut Buffer<'_, F>) -> Result<(), Error> {
        self.drive(Purpose::PerSample, None, None, Some(values)).map(drop)
    }

    #[inline]
    pub fn backward_into(
        self,
        upstream: &Column<'_>,
        gradient: Buffers<'_, '_, F>,
    ) -> Result<(), Error> {
        self.drive(Purpose::Backward(upstream), Some(gradient), None, None).map(drop)
    }

    pub fn value_and_gradient(self) -> Result<(F, Vec<ArrayD<F>>), Error> {
        self.derivative(&mut |gradient| self.gradient_into(gradient))
    }

    pub fn gradient(self) -> Result<Vec<ArrayD<F>>, Error> {
        Ok(self
            .derivative(&mut |gradient| {
                self.drive(Purpose::Derivative, Some(gradient), None, None)
            })?
            .1)
    }

    pub fn hessian(self) -> Result<Vec<ArrayD<F>>, Error> {
        Ok(self
            .derivative(&mut |hessian| self.drive(Purpose::Derivative, None, Some(hessian), None))?
            .1)
    }

    pub fn backward(self, upstream: &Column<'_>) -> Result<Vec<ArrayD<F>>, Error> {
        let purpose = Purpose::Backward(upstream);
        Ok(self.derivative(&mut |gradient| self.drive(purpose, Some(gradient), None, None))?.1)
    }

    #[allow(unsafe_code)]
    pub fn per_sample(self) -> Result<ArrayD<F>, Error> {
        let mut blank = Blank::new(Geometry::of(&self.inputs)?.samples)?;
        self.per_sample_into(&mut blank.buffer())?;
        // SAFETY: a call that succeeds has written all of its outputs.
        Ok(unsafe { blank.into_array() })
    }

    /// New arrays shaped like the predictions, which `fill` passes to the driver as outputs.
    #[allow(unsafe_code)]
    fn derivative(
        self,
        fill: &mut dyn FnMut(Buffers<'_, '_, F>) -> Result<F, Error>,
    ) -> Result<(F, Vec<ArrayD<F>>), Error> {
        let blanks = self.inputs.predictions.iter().map(|column| Blank::new(Shape(column.axes())));
        let mut blanks = blanks.collect::<Result<Vec<_>, _>>()?;
        let value = fill(&mut blanks.iter_mut().map(Blank::buffer).collect::<Vec<_>>())?;
        // SAFETY: a call that succeeds has written all of its outputs.
        Ok((value, blanks.into_iter().map(|blank| unsafe { blank.into_array() }).collect()))
    }
}
