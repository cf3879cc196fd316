//! Losses outside the catalogue, which were first timed after the tuning had ended.

loss_core::loss! {
    /// The negative log-likelihood of a lifetime under a Weibull distribution, up to terms of the data.
    #[no_tests]
    pub Weibull(log_scale, time) {
        param shape = 1.5;
        require shape > 0;
        require time > 0;
        let hazard = (time / exp(log_scale)).powf(shape);
        hazard - ln(hazard)
    }

    /// The negative log-likelihood of a Cauchy distribution, up to a constant.
    #[no_tests]
    pub CauchyNll((location, log_scale), target) {
        let z = (target - location) / exp(log_scale);
        log_scale + ln(1 + z * z)
    }

    /// A smooth count of the errors.
    #[no_tests]
    pub TanhMargin(score, label) {
        require label == -1 || label == 1;
        1 - tanh(label * score)
    }

    /// Binary cross-entropy that discounts easy negatives, for tagging with many labels.
    #[no_tests]
    pub AsymmetricFocal(logit, label) {
        param gamma = 4.0;
        require gamma >= 0;
        require label >= 0 && label <= 1;
        let p = sigmoid(logit);
        -label * ln(p) - (1 - label) * p.powf(gamma) * ln(1 - p)
    }

    /// Cross-entropy with a reward for entropy.
    #[no_tests]
    pub ConfidencePenalty(logits: [_], label: usize) {
        param strength = 0.1;
        let p = softmax(logits);
        -ln(p[label]) + strength * sum(p * ln(p))
    }
}
