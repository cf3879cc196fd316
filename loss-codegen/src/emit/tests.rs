//! The generated tests, each one call into `loss-verify`.

use loss_formula::Formula;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

const CHECKS: [&str; 7] = [
    "boundary",
    "zero_weight",
    "single_sample",
    "empty_batch",
    "large_residual",
    "finite_differences",
    "reference",
];

/// A module of tests. It cannot name a loss that is declared in a function, so there the name falls
/// back to a stand-in, which is never run: Rust collects no tests from functions.
pub(super) fn tests(
    verify: Option<&TokenStream>,
    cfg: &TokenStream,
    name: &Ident,
    formula: &Formula,
) -> TokenStream {
    let Some(verify) = verify else {
        let message = "the generated tests need `loss-verify`: add it to [dev-dependencies], or put `#[no_tests]` on the loss";
        let error = syn::Error::new(name.span(), message).into_compile_error();
        return quote!(#cfg #[cfg(test)] const _: () = { #error };);
    };
    let test = |label: &str, check: &str, index: Option<usize>| {
        let (test, check) = (format_ident!("{label}"), format_ident!("{check}"));
        let index = index.map(Literal::usize_unsuffixed).into_iter();
        quote! {
            #[test]
            fn #test() {
                use super::*;
                #verify::tests::#check(&#name::default() #(, #index)*);
            }
        }
    };
    let checks = CHECKS.iter().map(|check| test(check, check, None));
    let cases = (0..formula.cases.len()).map(|i| test(&format!("case_{}", i + 1), "case", Some(i)));
    let claims = formula.claims.iter().enumerate().map(|(i, claim)| {
        let word = claim.text.split(|c: char| !c.is_ascii_lowercase()).next().unwrap_or_default();
        let repeats = formula.claims[..i].iter().any(|earlier| earlier.text.starts_with(word));
        let label =
            if repeats { format!("claim_{word}_{}", i + 1) } else { format!("claim_{word}") };
        test(&label, "claim", Some(i))
    });
    let (module, tests) = (
        format_ident!("{}_generated", snake_case(&formula.name)),
        checks.chain(cases).chain(claims),
    );
    quote! {
        #cfg
        #[cfg(test)]
        #[allow(unnameable_test_items, unused, deprecated, non_snake_case, clippy::all, clippy::pedantic)]
        mod #module {
            use #verify::tests::OutOfReach as #name;
            #(#tests)*
        }
    }
}

/// Keeps two names apart unless one has an underscore where the other has a capital.
fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for (at, letter) in name.char_indices() {
        if letter.is_uppercase() && at > 0 {
            snake.push('_');
        }
        snake.extend(letter.to_lowercase());
    }
    snake
}
