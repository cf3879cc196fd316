//! Losses outside the catalogue, which the tuning has seen.

loss_core::loss! {
    /// A redescending loss for regression.
    #[no_tests]
    pub Welsch(pred, target) {
        param scale = 2.0;
        require scale > 0;
        1 - exp(-0.5 * ((pred - target) / scale).powi(2))
    }

    /// The negative log-likelihood of a Gumbel distribution.
    #[no_tests]
    pub Gumbel((location, log_scale), target) {
        let z = (target - location) / exp(log_scale);
        log_scale + z + exp(-z)
    }

    /// Binary cross-entropy under the probit link.
    #[no_tests]
    pub Probit(score, label) {
        require label == -1 || label == 1;
        -ln(normal_cdf(label * score))
    }

    /// Binary cross-entropy with more of its leading Taylor term.
    #[no_tests]
    pub PolyOne(score, label) {
        param epsilon = 2.0;
        require label == -1 || label == 1;
        let right = sigmoid(label * score);
        -ln(right) + epsilon * (1 - right)
    }

    /// Between cross-entropy and absolute error, for noisy labels.
    #[no_tests]
    pub GeneralisedCrossEntropy(logits: [_], label: usize) {
        param q = 0.7;
        require q > 0 && q <= 1;
        (1 - softmax(logits)[label].powf(q)) / q
    }
}
