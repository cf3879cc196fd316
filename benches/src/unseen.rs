//! Losses outside the catalogue, which were first timed after the tuning had ended.

loss_core::loss! {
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
}
