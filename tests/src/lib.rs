//! What the end-to-end tests share, and the pages whose samples they run.

mod interpreter;

pub use interpreter::{Interpreter, Results};

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
mod readme {}

macro_rules! pages {
    ($($page:ident)*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!(concat!("../../docs/", stringify!($page), ".md"))]
        mod $page {}
    )*};
}

pages!(batches boundaries catalog contract expansion gradcheck language register stability verification);
