//! The struct and the methods that users call. They depend on the signature alone.

use super::expression::float;
use super::identifier;
use crate::names::Names;
use loss_formula::{Argument, ArgumentKind, Parameter};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;

/// The names in `loss_core::formula::prelude`.
const IMPORTS: [&str; 10] =
    ["Batch", "Error", "Float", "Input", "Kind", "Number", "Ok", "Prediction", "Result", "formula"];

pub(super) struct Api<'a> {
    pub core: &'a TokenStream,
    pub name: &'a Ident,
    pub arguments: &'a [Argument],
    pub predictions: usize,
    pub parameters: &'a [Parameter],
}

impl Api<'_> {
    /// The `impl`s in a scope of their own, where the user's names cannot get in the way.
    pub fn scope(&self, cfg: &TokenStream, impls: &TokenStream) -> TokenStream {
        let (core, name) = (self.core, self.name);
        let mut scope = quote!({
            use #core::formula::prelude::*;
            #impls
        });
        if self.own_type() != *name {
            scope = quote!({ type Declared = #name; #scope });
        }
        quote!(#cfg #[allow(dead_code, deprecated, clippy::all, clippy::pedantic)] const _: () = #scope;)
    }

    /// The loss's name inside the scope: an alias, if an import hides the name itself.
    pub fn own_type(&self) -> Ident {
        let is_hidden = IMPORTS.iter().any(|import| self.name == import);
        if is_hidden { identifier("Declared") } else { self.name.clone() }
    }

    pub fn fields(&self) -> Vec<Ident> {
        self.parameters.iter().map(|parameter| identifier(&parameter.name)).collect()
    }

    /// What follows `struct Name`, or builds or matches one, given what follows each field.
    pub fn body(&self, each: impl Fn(&Parameter) -> TokenStream) -> TokenStream {
        let (fields, rest) = (self.fields(), self.parameters.iter().map(each));
        if fields.is_empty() { TokenStream::new() } else { quote!({ #(#fields #rest),* }) }
    }

    /// The standard traits. `derive(Clone, Copy)` would put an `unsafe impl` in the expansion.
    pub fn traits(&self) -> TokenStream {
        let (name, fields) = (self.own_type(), self.fields());
        let labels = self.parameters.iter().map(|parameter| &parameter.name);
        let label = self.name.unraw().to_string();
        let defaults = self.body(|parameter| {
            let default = float(parameter.default);
            quote!(: #default)
        });
        quote! {
            impl ::core::marker::Copy for #name {}
            impl ::core::clone::Clone for #name {
                fn clone(&self) -> Self { *self }
            }
            impl ::core::cmp::PartialEq for #name {
                fn eq(&self, other: &Self) -> bool { (#(self.#fields,)*).eq(&(#(other.#fields,)*)) }
            }
            impl ::core::fmt::Debug for #name {
                #[inline]
                fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    f.debug_struct(#label) #(.field(#labels, &self.#fields))* .finish()
                }
            }
            impl ::core::default::Default for #name {
                fn default() -> Self { Self #defaults }
            }
        }
    }

    pub fn methods(&self) -> TokenStream {
        let name = self.own_type();
        let (constructors, one_sample, batch) =
            (self.constructors(), self.one_sample(), self.batch());
        quote! {
            impl #name { #constructors #one_sample #batch }
        }
    }

    fn constructors(&self) -> TokenStream {
        let fields = self.fields();
        if fields.is_empty() {
            return TokenStream::new();
        }
        let result = quote!(Result<Self, Error>);
        let accessors = self.parameters.iter().zip(&fields).map(|(parameter, field)| {
            let with = format_ident!("with_{}", parameter.name);
            let others = fields
                .iter()
                .map(|other| if other == field { quote!(#other) } else { quote!(self.#other) });
            let changes = format!(" With another `{}`, checked as in `new`.", parameter.name);
            let reads = match parameter.docs.as_str() {
                "" => format!(" The parameter `{}`.", parameter.name),
                docs => docs.to_owned(),
            };
            quote! {
                #[doc = #changes]
                #[inline]
                pub fn #with(self, #field: f64) -> #result { Self::new(#(#others),*) }
                #[doc = #reads]
                pub fn #field(&self) -> f64 { self.#field }
            }
        });
        quote! {
            /// Fails if a parameter is NaN or breaks a `require`.
            #[inline]
            pub fn new(#(#fields: f64),*) -> #result { formula::checked([#(#fields),*]) }
            #(#accessors)*
        }
    }

    /// A name for each argument. A row of named elements has none of its own.
    fn argument_names(&self) -> Vec<Ident> {
        let mut names = Names::default();
        let name = |argument: &Argument| {
            let words =
                argument.name.split(|c: char| "[], ".contains(c)).filter(|word| !word.is_empty());
            identifier(&names.fresh(&words.take(4).collect::<Vec<_>>().join("_")))
        };
        self.arguments.iter().map(name).collect()
    }

    /// The parameter list, with several predictions in one tuple.
    fn signature(&self, types: &[TokenStream]) -> TokenStream {
        let names = self.argument_names();
        let (predictions, data) = names.split_at(self.predictions);
        let (prediction_types, data_types) = types.split_at(self.predictions);
        let (pattern, first) = (self.grouped(predictions), self.grouped(prediction_types));
        quote!(&self, #pattern: #first #(, #data: #data_types)*)
    }

    fn grouped(&self, parts: &[impl quote::ToTokens]) -> TokenStream {
        if self.predictions == 1 { quote!(#(#parts)*) } else { quote!((#(#parts),*)) }
    }

    fn one_sample(&self) -> TokenStream {
        let (mut types, mut scalars, mut rows) = (Vec::new(), Vec::new(), Vec::new());
        for (at, (argument, name)) in self.arguments.iter().zip(self.argument_names()).enumerate() {
            types.push(match argument.kind {
                ArgumentKind::Real if at < self.predictions => quote!(F),
                ArgumentKind::Real | ArgumentKind::Index => quote!(impl Number),
                ArgumentKind::Bool => quote!(bool),
                ArgumentKind::Row => quote!(impl ::core::convert::AsRef<[F]>),
                ArgumentKind::Fixed(len) => {
                    let len = Literal::usize_unsuffixed(len);
                    quote!(impl ::core::borrow::Borrow<[F; #len]>)
                }
            });
            match argument.kind {
                ArgumentKind::Real if at < self.predictions => scalars.push(quote!(#name)),
                ArgumentKind::Real => scalars.push(quote!(#name.to_float())),
                ArgumentKind::Bool => scalars.push(quote!(Number::to_float(#name))),
                ArgumentKind::Index => scalars.push(quote!(#name.to_index())),
                ArgumentKind::Row => rows.push(quote!(#name.as_ref())),
                ArgumentKind::Fixed(len) => {
                    scalars.extend(
                        (0..len).map(Literal::usize_unsuffixed).map(|i| quote!(#name.borrow()[#i])),
                    );
                }
            }
        }
        let (signature, inputs) =
            (self.signature(&types), quote!(self, &[#(#scalars),*], &[#(#rows),*]));
        let (output, pattern, result) = self.derivative_shape();
        let [gradient, hessian] = ["gradient", "hessian"].map(identifier).map(|order| {
            match (self.predictions, self.arguments[0].kind) {
                (1, ArgumentKind::Real) => quote!(formula::only(formula::#order(#inputs))),
                _ => quote!(let #pattern = formula::#order(#inputs); #result),
            }
        });
        quote! {
            /// The loss of one sample; NaN outside the domain.
            pub fn value<F: Float>(#signature) -> F {
                formula::value(#inputs)
            }
            /// The derivative of [`Self::value`] by the prediction.
            pub fn gradient<F: Float>(#signature) -> #output {
                #gradient
            }
            /// The diagonal of the second derivative.
            pub fn hessian<F: Float>(#signature) -> #output {
                #hessian
            }
        }
    }

    /// The type of a derivative, a pattern for what the runtime gives, and the one from the other.
    fn derivative_shape(&self) -> (TokenStream, TokenStream, TokenStream) {
        let (mut types, mut results, mut scalars, mut rows) = (vec![], vec![], vec![], vec![]);
        for (argument, name) in
            self.arguments.iter().zip(self.argument_names()).take(self.predictions)
        {
            let name = format_ident!("by_{name}");
            let (kind, result) = match argument.kind {
                ArgumentKind::Row => {
                    rows.push(name.clone());
                    (quote!(::std::vec::Vec<F>), quote!(#name))
                }
                ArgumentKind::Fixed(len) => {
                    let elements: Vec<_> =
                        (0..len).map(|i| format_ident!("{name}_at_{i}")).collect();
                    scalars.extend(elements.clone());
                    let len = Literal::usize_unsuffixed(len);
                    (quote!([F; #len]), quote!([#(#elements),*]))
                }
                _ => {
                    scalars.push(name.clone());
                    (quote!(F), quote!(#name))
                }
            };
            types.push(kind);
            results.push(result);
        }
        (self.grouped(&types), quote!(([#(#scalars),*], [#(#rows),*])), self.grouped(&results))
    }

    fn batch(&self) -> TokenStream {
        let names = self.argument_names();
        let (predictions, data) = names.split_at(self.predictions);
        let letters: Vec<_> = match self.predictions {
            1 => vec![format_ident!("P")],
            count => (1..=count).map(|i| format_ident!("P{i}")).collect(),
        };
        let inputs = data.iter().map(|_| quote!(impl Input<'a>));
        let types: Vec<_> = letters.iter().map(|letter| quote!(#letter)).chain(inputs).collect();
        let (signature, prediction) = (self.signature(&types), self.grouped(&letters));
        let (generics, bound) = match self.predictions {
            1 => (quote!(P: Prediction<'a>), None),
            _ => (quote!(#(#letters),*), Some(quote!(where #prediction: Prediction<'a>))),
        };
        let (predictions, count) =
            (self.grouped(predictions), Literal::usize_unsuffixed(data.len()));
        quote! {
            /// Many samples, to weight, reduce and differentiate.
            #[inline(always)]
            pub fn batch<'a, #generics>(#signature) -> Batch<'a, Self, #prediction, #count> #bound {
                Batch::new(*self, #predictions, [#(#data.into_column()),*])
            }
        }
    }
}
