//! What the end-to-end tests share, and the pages whose samples they run.

mod interpreter;

pub use interpreter::{Interpreter, Results};

#[cfg(doctest)]
#[doc = include_str!("../../docs/gradcheck.md")]
mod gradcheck {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/register.md")]
mod register {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/expansion.md")]
mod expansion {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/stability.md")]
mod stability {}
#[cfg(doctest)]
#[doc = include_str!("../../docs/language.md")]
mod language {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/catalog.md")]
mod catalog {}
#[cfg(doctest)]
#[doc = include_str!("../../docs/boundaries.md")]
mod boundaries {}
#[cfg(doctest)]
#[doc = include_str!("../../docs/verification.md")]
mod verification {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/batches.md")]
mod batches {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/contract.md")]
mod contract {}

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
mod readme {}
