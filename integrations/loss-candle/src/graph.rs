//! The nodes that a loss adds to candle's graph.

use crate::device::Operations;
use candle_core::backend::BackendStorage;
use candle_core::{
    CpuStorage, CudaStorage, CustomOp2, DType, Layout, MetalStorage, Result, Shape, Tensor, bail,
};
use loss_host::Derivative;

pub(crate) fn attach(
    value: &Tensor,
    prediction: &Tensor,
    derivative: Derivative<Tensor>,
    is_on_cpu: bool,
) -> Result<Tensor> {
    value.apply_op2(prediction, Node::Loss { derivative, is_on_cpu })
}

/// An operation on a result that is already known and on the prediction that it depends on. Its
/// forward pass only copies the result, which every device can do.
enum Node {
    Loss {
        derivative: Derivative<Tensor>,
        is_on_cpu: bool,
    },
    /// A gradient, times a factor. Outside the graph it would have a second derivative of 0.
    Gradient {
        factor: f64,
    },
}

impl Node {
    fn copy<S: BackendStorage>(&self, result: &S, layout: &Layout) -> Result<(S, Shape)> {
        let factor = match *self {
            Self::Loss { .. } => 1.0,
            Self::Gradient { factor } => factor,
        };
        let copy = if layout.shape().elem_count() == 0 {
            // Not every device can launch a kernel on nothing.
            result.try_clone(layout)?
        } else {
            result.affine(layout, factor, 0.0)?
        };
        Ok((copy, layout.shape().clone()))
    }
}

macro_rules! forward_passes {
    ($($name:ident: $storage:ty),*) => {$(
        fn $name(
            &self,
            result: &$storage,
            layout: &Layout,
            _: &$storage,
            _: &Layout,
        ) -> Result<($storage, Shape)> {
            self.copy(result, layout)
        }
    )*};
}

impl CustomOp2 for Node {
    fn name(&self) -> &'static str {
        "loss"
    }

    forward_passes!(cpu_fwd: CpuStorage, cuda_fwd: CudaStorage, metal_fwd: MetalStorage);

    fn bwd(
        &self,
        value: &Tensor,
        prediction: &Tensor,
        _: &Tensor,
        upstream: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>)> {
        let Self::Loss { derivative, is_on_cpu } = self else {
            bail!("the gradient of a criterion cannot be differentiated again")
        };
        let plain = upstream.detach();
        let (gradient, factor) = match derivative.as_total() {
            Some(total) if *is_on_cpu => (total.clone(), plain.to_dtype(DType::F64)?.to_scalar()?),
            _ => {
                let mut device =
                    Operations { device: value.device().clone(), float: value.dtype() };
                (derivative.pull(&mut device, &plain)?, 1.0)
            }
        };
        // The factor comes before the rounding to f16, or a loss scaler could not stop underflow.
        let gradient = gradient.apply_op2(prediction, Self::Gradient { factor })?;
        let to_earlier_predictions = value.track_op().then(|| upstream.clone());
        Ok((to_earlier_predictions, Some(gradient.to_dtype(prediction.dtype())?)))
    }
}
