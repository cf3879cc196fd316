//! The built-in functions.

macro_rules! functions {
    ($($(#[$doc:meta])* $variant:ident $name:literal $arity:literal,)*) => {
        /// A built-in function.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Function {
            $($(#[$doc])* $variant,)*
        }

        impl Function {
            /// Every built-in function.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name that a formula calls it by.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// How many arguments it takes.
            pub fn arity(self) -> usize {
                match self {
                    $(Self::$variant => $arity,)*
                }
            }
        }
    };
}

impl Function {
    /// Whether its arguments must be rows. The others go element by element.
    pub fn takes_rows(self) -> bool {
        self.reduces() || matches!(self, Self::Softmax | Self::LogSoftmax)
    }

    /// Whether it makes one number of a row.
    pub fn reduces(self) -> bool {
        use Function::{Dot, Len, LogSumExp, Mean, Norm, RowMax, Sum};
        matches!(self, Sum | Mean | Len | Dot | Norm | RowMax | LogSumExp)
    }
}

functions! {
    /// |x|
    Abs "abs" 1,
    /// The smaller of two.
    Min "min" 2,
    /// The larger of two.
    Max "max" 2,
    /// `min(max(x, low), high)`
    Clamp "clamp" 3,
    /// -1, 0 or 1.
    Signum "signum" 1,
    /// √x
    Sqrt "sqrt" 1,
    /// A power whose exponent is a whole [`Op::Number`](crate::Op::Number).
    Powi "powi" 2,
    /// Any power.
    Powf "powf" 2,
    /// √(a² + b²)
    Hypot "hypot" 2,
    /// eˣ
    Exp "exp" 1,
    /// eˣ - 1
    ExpM1 "exp_m1" 1,
    /// The natural logarithm.
    Ln "ln" 1,
    /// ln(1 + x)
    Ln1p "ln_1p" 1,
    /// The hyperbolic sine.
    Sinh "sinh" 1,
    /// The hyperbolic cosine.
    Cosh "cosh" 1,
    /// The hyperbolic tangent.
    Tanh "tanh" 1,
    /// The arc tangent.
    Atan "atan" 1,
    /// The sine.
    Sin "sin" 1,
    /// The cosine.
    Cos "cos" 1,
    /// 1 / (1 + e⁻ˣ)
    Sigmoid "sigmoid" 1,
    /// ln(1 + eˣ)
    Softplus "softplus" 1,
    /// The error function.
    Erf "erf" 1,
    /// 1 - erf(x)
    Erfc "erfc" 1,
    /// The standard normal distribution function.
    NormalCdf "normal_cdf" 1,
    /// ln Γ(x), for x ≥ 0.
    LnGamma "ln_gamma" 1,
    /// The sum of a row.
    Sum "sum" 1,
    /// The mean of a row.
    Mean "mean" 1,
    /// The length of a row.
    Len "len" 1,
    /// The inner product of two rows.
    Dot "dot" 2,
    /// The Euclidean norm of a row.
    Norm "norm" 1,
    /// The largest element of a row.
    RowMax "row_max" 1,
    /// ln Σ eˣ of a row.
    LogSumExp "logsumexp" 1,
    /// eˣ / Σ eˣ, a row.
    Softmax "softmax" 1,
    /// x - ln Σ eˣ, a row.
    LogSoftmax "log_softmax" 1,
    /// The argument, which derivatives treat as data.
    Detach "detach" 1,
}
