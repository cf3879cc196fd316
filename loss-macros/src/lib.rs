//! The procedural macro behind `loss_core::loss!`. Depend on `loss-core`, not on this crate.

use proc_macro::{Ident, Span, TokenStream, TokenTree};
use proc_macro_crate::{Error, FoundCrate, crate_name};

/// Takes the path of `loss-core` as one token, and then the declarations.
#[doc(hidden)]
#[proc_macro]
pub fn declare(input: TokenStream) -> TokenStream {
    let mut input = input.into_iter();
    let core = TokenStream::from_iter(input.next()).into();
    let paths = loss_codegen::Paths { core, verify: verify_path().map(Into::into) };
    loss_codegen::expand(&paths, TokenStream::from_iter(input).into()).into()
}

/// `loss-verify` under the name that the user's manifest gives it.
fn verify_path() -> Option<TokenStream> {
    let name = match crate_name("loss-verify") {
        Ok(FoundCrate::Name(name)) => name,
        Err(Error::CrateNotFound { .. }) => return None,
        // Its own tests and examples, or a build without Cargo.
        Ok(FoundCrate::Itself) | Err(_) => "loss_verify".to_owned(),
    };
    let mut path: TokenStream = "::".parse().ok()?;
    path.extend([TokenTree::Ident(Ident::new(&name, Span::call_site()))]);
    Some(path)
}
