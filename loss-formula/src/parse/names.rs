//! The names that the language knows, and what to suggest for those that it does not.

use crate::Function;
use std::f64::consts;

pub const CONSTANTS: [(&str, f64); 4] =
    [("PI", consts::PI), ("E", consts::E), ("LN_2", consts::LN_2), ("INFINITY", f64::INFINITY)];

/// What a loss's struct has besides a getter and a `with_` for each parameter.
pub const METHODS: &[&str] = &["new", "default", "clone", "value", "gradient", "hessian", "batch"];

pub fn constant(name: &str) -> Option<f64> {
    CONSTANTS.iter().find(|(known, _)| *known == name).map(|&(_, value)| value)
}

pub fn function(name: &str) -> Option<Function> {
    Function::ALL.iter().copied().find(|function| function.name() == name)
}

/// The candidate that `name` is most likely a slip for.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Distance takes quadratic time, and nobody types a name this long.
    const LONGEST: usize = 64;
    if name.len() > LONGEST {
        return None;
    }
    let lower = name.to_lowercase();
    let within = (name.chars().count() + 1) / 3;
    candidates
        .into_iter()
        .filter(|candidate| *candidate != name && candidate.len().abs_diff(name.len()) <= within)
        .map(|candidate| (strsim::osa_distance(&lower, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= within)
        .min()
        .map(|(_, candidate)| candidate)
}

/// How to write a function that other languages and libraries have.
pub fn foreign_function(name: &str) -> Option<&'static str> {
    Some(match name {
        "log" => "the natural logarithm is `ln`",
        "log1p" | "ln1p" | "log_1p" => "write `ln_1p`",
        "log2" => "write `ln(x) / LN_2`",
        "log10" => "write `ln(x) / ln(10)`",
        "expm1" => "write `exp_m1`",
        "exp2" => "write `exp(x * LN_2)`",
        "pow" | "power" => "write `powi` for a whole exponent, or `powf` for any",
        "square" | "sqr" => "write `x.powi(2)`",
        "cbrt" => "write `x.powf(1 / 3)`",
        "recip" | "reciprocal" => "write `1 / x`",
        "rsqrt" => "write `1 / sqrt(x)`",
        "mul_add" | "fma" => "write `a * b + c`",
        "fabs" | "absolute" => "write `abs`",
        "sign" | "sgn" => "write `signum`",
        "copysign" => "write `abs(x) * signum(y)`",
        "maximum" | "fmax" => "write `max`",
        "minimum" | "fmin" => "write `min`",
        "clip" => "write `clamp`",
        "relu" => "write `max(x, 0)`",
        "where" | "select" => "write `if … { … } else { … }`",
        "tan" => "write `sin(x) / cos(x)`",
        "arctan" => "write `atan`",
        "expit" | "logistic" => "write `sigmoid`",
        "logit" => "write `ln(p / (1 - p))`",
        "log_sigmoid" | "logsigmoid" => "write `ln(sigmoid(x))`, which is stabilised for you",
        "logcosh" | "log_cosh" => "write `ln(cosh(x))`, which is stabilised for you",
        "logaddexp" => "write `a + softplus(b - a)`",
        "xlogy" => "write `x * ln(y)`, which is 0 where data `x` is 0",
        "lgamma" | "gammaln" | "loggamma" => "write `ln_gamma`",
        "gamma" | "tgamma" => "write `exp(ln_gamma(x))`",
        "ndtr" | "cdf" | "Phi" => "write `normal_cdf`",
        "normal_pdf" | "pdf" => "write `exp(-0.5 * z * z) / sqrt(2 * PI)`",
        "stop_gradient" | "stop_grad" => "write `detach`",
        "amax" => "write `row_max`",
        "row_min" | "amin" => "write `-row_max(-row)`",
        "avg" | "average" => "write `mean`",
        "iter" | "map" | "zip" => "arithmetic on a row already goes element by element",
        "floor" | "ceil" | "round" | "trunc" => {
            "its gradient would be 0, so round the data beforehand"
        }
        _ => return None,
    })
}

/// How to write a constant that other languages and libraries have.
pub fn foreign_constant(name: &str) -> Option<&'static str> {
    Some(match name {
        "inf" | "INF" | "Inf" => "write `INFINITY`",
        "NEG_INFINITY" => "write `-INFINITY`",
        "TAU" => "write `2 * PI`",
        "SQRT_2" => "write `sqrt(2)`",
        "LN_10" => "write `ln(10)`",
        "EPSILON" => "it differs between `f32` and `f64`, so write a number or declare a `param`",
        "NAN" => "to refuse an input write `require`",
        _ => return None,
    })
}

/// What to write for a path that ends in `name`.
pub fn without_path(name: &str) -> String {
    if constant(name).is_some() || function(name).is_some() {
        return format!("write `{name}` alone");
    }
    foreign_function(name)
        .or_else(|| foreign_constant(name))
        .unwrap_or("write a `let`, a `param` or a helper `fn`")
        .to_owned()
}

/// A call with its arguments named, for a message about their number.
pub fn usage(function: Function) -> String {
    let arguments = match function {
        Function::Clamp => "x, low, high",
        Function::Powi => "x, 2",
        Function::Powf => "x, exponent",
        _ if function.arity() == 2 => "a, b",
        _ if function.takes_rows() => "row",
        _ => "x",
    };
    format!("{}({arguments})", function.name())
}
