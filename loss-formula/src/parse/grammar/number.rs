//! Number literals.

use crate::parse::tree::Number;
use proc_macro2::Literal;

const SUFFIXES: &[&str] = &[
    "", "f32", "f64", "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32", "u64",
    "u128", "usize",
];

/// A decimal with fewer significant digits than this is taken as exact.
const ROUNDED_DIGITS: usize = 6;

/// The magnitude of a literal. Another macro can make one with a sign, which is left out.
pub fn read(literal: &Literal, text: &str) -> Result<Number, String> {
    let parsed = syn::Lit::new(literal.clone());
    let (digits, suffix, is_decimal) = match &parsed {
        syn::Lit::Int(int) => (int.base10_digits(), int.suffix(), false),
        syn::Lit::Float(float) => (float.base10_digits(), float.suffix(), true),
        _ => return Err("a formula has only numbers and conditions: write a number".to_owned()),
    };
    let digits = digits.trim_start_matches('-');
    if !SUFFIXES.contains(&suffix) {
        return Err(format!("`{text}` is not a number: for a product write `{digits} * {suffix}`"));
    }
    let value: f64 = digits.parse().map_err(|_| format!("`{text}` is not a number"))?;
    let (mantissa, exponent) = digits.split_once(['e', 'E']).unwrap_or((digits, "0"));
    let significant =
        mantissa.chars().filter(char::is_ascii_digit).skip_while(|&c| c == '0').count();
    if value.is_infinite() {
        return Err("the number is too large for `f64`: for infinity write `INFINITY`".to_owned());
    }
    if value == 0.0 && significant > 0 {
        return Err("the number is too small for `f64`, whose least is 5e-324".to_owned());
    }
    let mut rounding = 0.0;
    if is_decimal && significant >= ROUNDED_DIGITS {
        let decimals = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        let last_place = exponent.parse::<f64>().unwrap_or(0.0) - decimals as f64;
        rounding = 0.5 * libm::pow(10.0, last_place);
    }
    Ok(Number { text: text.trim_start_matches('-').to_owned(), value, rounding })
}
