//! What the adapters of `loss!` to training frameworks share. To train, use an adapter:
//! `loss-candle` or `loss-burn`.
//!
//! There are two layers, and neither names a type of any framework.
//!
//! - [`Recorded`] runs a loss as the tensor operations of a [`Device`], with weights, validity and
//!   the reduction. It reads nothing back from the device.
//! - [`Call`] checks the tensors of a [`Host`], chooses between the kernel and those operations,
//!   and joins the result to the host's graph.
//!
//! Both follow the frameworks' convention: bad numbers give NaN, and other faults give an [`Error`].

mod arguments;
mod batch;
mod call;
mod derivative;
mod device;
mod error;
mod host;
mod kernel;
mod operations;
mod recorded;

pub use arguments::Arguments;
pub use batch::{Argument, Batch, Evaluated, Output};
pub use call::Call;
pub use derivative::Derivative;
pub use device::Device;
pub use error::Error;
pub use host::{Element, Host};
pub use recorded::Recorded;
