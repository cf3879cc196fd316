//! Tensors as a user passes them.

use crate::{Argument, Host};
use loss_core::Shared;

/// The predictions, the data or the weights of a call: a tensor, `Shared(tensor)`, or a tuple or
/// `Vec` of them in the order of the signature. `()` is no tensor at all.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a criterion",
    note = "pass a tensor, `Shared(&tensor)`, or a tuple or Vec of them"
)]
pub trait Arguments<H: Host> {
    /// Appends the tensors in order.
    fn append_to(self, arguments: &mut Vec<Argument<H::Tensor>>);
}

impl<T> Argument<T> {
    /// A tensor that has a number or a row for each sample.
    pub fn of<H: Host<Tensor = T>>(tensor: T) -> Self {
        Self { shape: H::shape(&tensor), tensor, is_shared: false }
    }
}

impl<H: Host, A: Arguments<H>> Arguments<H> for Shared<A> {
    fn append_to(self, arguments: &mut Vec<Argument<H::Tensor>>) {
        let first = arguments.len();
        self.0.append_to(arguments);
        arguments[first..].iter_mut().for_each(|argument| argument.is_shared = true);
    }
}

impl<H: Host> Arguments<H> for Argument<H::Tensor> {
    fn append_to(self, arguments: &mut Vec<Self>) {
        arguments.push(self);
    }
}

impl<H: Host, A: Arguments<H>> Arguments<H> for Vec<A> {
    fn append_to(self, arguments: &mut Vec<Argument<H::Tensor>>) {
        self.into_iter().for_each(|argument| argument.append_to(arguments));
    }
}

impl<H: Host> Arguments<H> for () {
    fn append_to(self, _: &mut Vec<Argument<H::Tensor>>) {}
}

/// Implements the trait for this tuple and for each shorter one. Tuples nest, so any number fit.
macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<H: Host, $first: Arguments<H>, $($rest: Arguments<H>),*> Arguments<H>
            for ($first, $($rest,)*)
        {
            #[allow(non_snake_case)]
            fn append_to(self, arguments: &mut Vec<Argument<H::Tensor>>) {
                let ($first, $($rest,)*) = self;
                $first.append_to(arguments);
                $($rest.append_to(arguments);)*
            }
        }

        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G I);
