//! The items that a declaration expands to. Nothing here can fail: checking came first.

mod api;
mod cases;
mod docs;
mod early;
mod expression;
mod kernel;
mod nan;
mod plan;
mod tests;
mod usual;

use crate::{Compiled, Paths};
use api::Api;
use expression::float;
use loss_formula::{Analysis, Argument, ArgumentKind, Curvature, Declared, Failed, Parameter};
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::punctuated::Punctuated;
use syn::{Attribute, Token, Visibility};

/// A loss, with its tests unless something is wrong with it.
pub(crate) fn loss(
    paths: &Paths,
    declared: &Declared,
    compiled: &Compiled<'_>,
    analysis: &Analysis,
) -> TokenStream {
    let Declared { formula, syntax } = declared;
    let api = Api {
        core: &paths.core,
        name: &syntax.name,
        arguments: &formula.arguments,
        predictions: formula.predictions,
        parameters: &formula.parameters,
    };
    let docs = docs::docs(formula, compiled, analysis);
    let requirements: Vec<_> = formula.requirements.iter().map(|x| x.text.as_str()).collect();
    let declaration = declaration(&api, &requirements, analysis.curvature, &formula.source);
    let kernel = kernel::kernel(formula, compiled);
    let items =
        items(&api, &syntax.attributes, &docs, &syntax.visibility, &quote!(#declaration #kernel));
    let is_tested = !syntax.no_tests && !analysis.problems.iter().any(|problem| problem.is_error);
    let tests = is_tested.then(|| {
        tests::tests(paths.verify.as_ref(), &conditions(&syntax.attributes), api.name, formula)
    });
    quote!(#items #tests)
}

/// The items of a loss with a mistake, so that its uses raise no further errors.
pub(crate) fn stub(paths: &Paths, failed: &Failed) -> TokenStream {
    let parameter = |name: &Ident| Parameter {
        name: syn::ext::IdentExt::unraw(name).to_string(),
        docs: String::new(),
        default: 0.0,
    };
    let parameters: Vec<_> = failed.parameters.iter().map(parameter).collect();
    // Without a signature, any use of a method gives an error of its own whatever is emitted.
    let guess =
        ["pred", "target"].map(|name| Argument { name: name.into(), kind: ArgumentKind::Real });
    let is_read = (1..=failed.arguments.len()).contains(&failed.predictions);
    let (arguments, predictions) =
        if is_read { (&failed.arguments[..], failed.predictions) } else { (&guess[..], 1) };
    let api = Api {
        core: &paths.core,
        name: &failed.name,
        arguments,
        predictions,
        parameters: &parameters,
    };
    let declaration = declaration(&api, &[], Curvature::Hessian, "");
    let formula = quote! {
        #declaration
        type Constants = ();
        fn prepare(_: Self::Parameters) -> Result<(), usize> { Ok(()) }
        fn evaluate<S: formula::Sample>((): (), _: &mut S) {}
    };
    items(
        &api,
        &failed.attributes,
        &quote!(#[allow(dead_code, missing_docs)]),
        &failed.visibility,
        &formula,
    )
}

/// Stable Rust lets a macro warn only by using something deprecated.
pub(crate) fn warning(span: Span, message: &str) -> TokenStream {
    let (item, usage) = (format_ident!("loss_warning"), Ident::new("loss_warning", span));
    quote! {
        const _: () = {
            #[deprecated(note = #message)]
            #[allow(non_upper_case_globals)]
            const #item: () = ();
            #usage
        };
    }
}

fn items(
    api: &Api<'_>,
    attributes: &[Attribute],
    docs: &TokenStream,
    visibility: &Visibility,
    formula: &TokenStream,
) -> TokenStream {
    let (name, own_type, cfg) = (api.name, api.own_type(), conditions(attributes));
    let attributes = attributes.iter().map(without_our_derives);
    let (fields, body) = (api.fields(), api.body(|_| TokenStream::new()));
    let definition = if fields.is_empty() { quote!(;) } else { api.body(|_| quote!(: f64)) };
    let (traits, methods) = (api.traits(), api.methods());
    let count = Literal::usize_unsuffixed(fields.len());
    let layout =
        if api.arguments[0].kind == ArgumentKind::Real { quote!(Scalars) } else { quote!(Rows) };
    let impls = quote! {
        #methods
        impl formula::Formula for #own_type {
            type Parameters = [f64; #count];
            type Layout = formula::#layout;
            fn to_parameters(&self) -> Self::Parameters { [#(self.#fields),*] }
            fn from_parameters([#(#fields),*]: Self::Parameters) -> Self { Self #body }
            #formula
        }
        #traits
    };
    let impls = api.scope(&cfg, &impls);
    quote! {
        #(#attributes)*
        #docs
        #visibility struct #name #definition
        #impls
    }
}

fn declaration(
    api: &Api<'_>,
    requirements: &[&str],
    curvature: Curvature,
    source: &str,
) -> TokenStream {
    let core = api.core;
    let argument = |Argument { name, kind }: &Argument| match *kind {
        ArgumentKind::Real => quote!((#name, Kind::Real)),
        ArgumentKind::Bool => quote!((#name, Kind::Bool)),
        ArgumentKind::Index => quote!((#name, Kind::Index)),
        ArgumentKind::Row => quote!((#name, Kind::Row)),
        ArgumentKind::Fixed(len) => quote!((#name, Kind::Fixed(#len))),
    };
    let (predictions, data) = api.arguments.split_at(api.predictions);
    let (predictions, data) = (predictions.iter().map(argument), data.iter().map(argument));
    let parameters = api.parameters.iter().map(|Parameter { name, default, .. }| {
        let default = float(*default);
        quote!((#name, #default))
    });
    let (name, curvature) =
        (syn::ext::IdentExt::unraw(api.name).to_string(), format_ident!("{curvature:?}"));
    quote! {
        const DECLARATION: &'static #core::Declaration = &#core::Declaration {
            name: #name,
            predictions: &[#(#predictions),*],
            data: &[#(#data),*],
            parameters: &[#(#parameters),*],
            requirements: &[#(#requirements),*],
            curvature: #core::Curvature::#curvature,
            source: #source,
        };
    }
}

fn conditions(attributes: &[Attribute]) -> TokenStream {
    attributes.iter().filter(|x| x.path().is_ident("cfg")).map(ToTokens::to_token_stream).collect()
}

/// People derive these by habit. The loss has them already, and its `Default` is not all zeros.
fn without_our_derives(attribute: &Attribute) -> TokenStream {
    let traits = attribute.parse_args_with(Punctuated::<syn::Path, Token![,]>::parse_terminated);
    let Some(traits) = traits.ok().filter(|_| attribute.path().is_ident("derive")) else {
        return attribute.to_token_stream();
    };
    let is_ours = |path: &syn::Path| {
        let last = path.segments.last().map(|segment| segment.ident.to_string());
        matches!(last.as_deref(), Some("Clone" | "Copy" | "Debug" | "Default" | "PartialEq"))
    };
    let others = traits.iter().filter(|path| !is_ours(path));
    quote!(#[derive(#(#others),*)])
}

/// A name of the user's or of ours, raw if it is a keyword.
fn identifier(name: &str) -> Ident {
    const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum \
        extern false final fn for gen if impl in let loop macro match mod move mut override priv pub \
        ref return static struct trait true try type typeof unsafe unsized use virtual where while yield";
    let is_keyword =
        name.len() <= 8 && KEYWORDS.contains(name) && KEYWORDS.split(' ').any(|word| word == name);
    if is_keyword {
        Ident::new_raw(name, Span::call_site())
    } else {
        Ident::new(name, Span::call_site())
    }
}
