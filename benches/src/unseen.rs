//! Losses outside the catalogue, which were first timed after the tuning had ended.

loss_core::loss! {
    /// The negative log-likelihood of a lifetime under a log-logistic distribution, up to terms of the
    /// data.
    #[no_tests]
    pub LogLogistic(log_scale, time) {
        param shape = 2.5;
        require shape > 0;
        require time > 0;
        let z = shape * (ln(time) - log_scale);
        2 * ln(1 + exp(z)) - z
    }

    /// The negative log-likelihood of a count that is never 0, up to terms of the data.
    #[no_tests]
    pub TruncatedPoisson(log_rate, extra) {
        require extra >= 0;
        let rate = exp(log_rate);
        rate - (extra + 1) * log_rate + ln(1 - exp(-rate))
    }

    /// A bounded loss for regression.
    #[no_tests]
    pub Arctangent(pred, target) {
        param scale = 2.0;
        require scale > 0;
        atan(((pred - target) / scale).powi(2))
    }

    /// A fractional power of the chance of being wrong.
    #[no_tests]
    pub SigmoidPower(score, label) {
        param power = 1.3;
        require power > 0;
        require label == -1 || label == 1;
        (1 - sigmoid(label * score)).powf(power)
    }

    /// One less the spherical score of the probabilities.
    #[no_tests]
    pub Spherical(logits: [_], label: usize) {
        let p = softmax(logits);
        1 - p[label] / sqrt(sum(p * p))
    }
}
