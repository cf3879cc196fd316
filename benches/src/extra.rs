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

    /// The deviance of an inverse Gaussian distribution, under the log link.
    #[no_tests]
    pub InverseGaussian(log_mean, target) {
        require target > 0;
        let mean = exp(log_mean);
        (target - mean).powi(2) / (mean.powi(2) * target)
    }

    /// The distance between two angles.
    #[no_tests]
    pub VonMises(pred, target) {
        param concentration = 2.0;
        require concentration > 0;
        concentration * (1 - cos(pred - target))
    }

    /// The pinball loss with its corner rounded.
    #[no_tests]
    pub SmoothPinball(pred, target) {
        param tau = 0.9;
        param width = 0.2;
        require tau > 0 && tau < 1 && width > 0;
        let r = target - pred;
        tau * r + width * ln(1 + exp(-r / width))
    }

    /// A bounded loss on the margin, for boosting with noisy labels.
    #[no_tests]
    pub Savage(score, label) {
        require label == -1 || label == 1;
        1 / (1 + exp(2 * label * score)).powi(2)
    }

    /// The squared Hellinger distance from a distribution.
    #[no_tests]
    pub Hellinger(logits: [_], target: [_]) {
        require target >= 0;
        1 - sum(sqrt(softmax(logits)) * sqrt(target))
    }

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
