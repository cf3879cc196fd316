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

    /// A smooth power of the residual, as in optical flow.
    #[no_tests]
    pub GeneralisedCharbonnier(pred, target) {
        param power = 0.45;
        param epsilon = 0.1;
        require power > 0 && epsilon > 0;
        ((pred - target).powi(2) + epsilon.powi(2)).powf(power)
    }

    /// The negative log-likelihood of a logistic distribution.
    #[no_tests]
    pub LogisticNll((location, log_scale), target) {
        let z = (target - location) / exp(log_scale);
        log_scale + z + 2 * ln(1 + exp(-z))
    }

    /// Binary cross-entropy under the complementary log-log link.
    #[no_tests]
    pub ComplementaryLogLog(score, label) {
        require label >= 0 && label <= 1;
        let rate = exp(score);
        -label * ln(1 - exp(-rate)) + (1 - label) * rate
    }

    /// A bounded loss on the margin, which outliers cannot dominate.
    #[no_tests]
    pub Tangent(score, label) {
        require label == -1 || label == 1;
        (2 * atan(label * score) - 1).powi(2)
    }

    /// The squared distance of the probabilities from the label's corner.
    #[no_tests]
    pub Brier(logits: [_], label: usize) {
        let p = softmax(logits);
        dot(p, p) - 2 * p[label] + 1
    }
}
