//! Negative log-likelihoods and scoring rules.
//!
//! A positive quantity is predicted as its logarithm, so that every prediction is valid.

loss_core::loss! {
    fn normal_nll(z) {
        0.5 * z * z + 0.5 * ln(2 * PI)
    }

    /// The Poisson likelihood of a count, which need not be whole, without `ln(count!)`.
    ///
    /// Source: Nelder and Wedderburn (1972).
    pub Poisson(log_mean, count) {
        require count >= 0;
        claim smooth, convex, estimates(mean, exp(log_mean));
        case log_mean = [ln(2), 1], count = [3, 0]
            => value = 1.319420143, gradient = [-0.5, 1.359140914];

        exp(log_mean) - count * log_mean
    }

    /// The gamma likelihood at shape 1, which has the same best mean as any other shape.
    ///
    /// Source: Nelder and Wedderburn (1972).
    pub Gamma(log_mean, target) {
        require target > 0;
        claim smooth, convex, estimates(mean, exp(log_mean));
        case log_mean = [ln(2), 1], target = [3, 0.5]
            => value = 1.688543451, gradient = [-0.25, 0.4080301397];

        log_mean + target / exp(log_mean)
    }

    /// The Tweedie likelihood without the terms that the prediction does not change: [`Poisson`]
    /// at power 1, [`Gamma`] at 2, and between them for amounts that are often exactly 0.
    ///
    /// Those terms diverge towards 1 and 2, so values at different powers cannot be compared.
    ///
    /// Source: Jørgensen (1987).
    pub Tweedie(log_mean, target) {
        /// The power of the mean that the variance grows with.
        param power = 1.5;
        require power >= 1 && power <= 2;
        require target > 0 || target == 0 && power < 2;
        claim smooth, convex, estimates(mean, exp(log_mean));
        case log_mean = [ln(4), 1], target = [3, 0]
            => value = 5.148721271, gradient = [0.25, 0.8243606354];
        case log_mean = 1, target = 3, power = 1 => value = -0.2817181715, gradient = -0.2817181715;
        case log_mean = 1, target = 3, power = 2 => value = 2.103638324, gradient = -0.1036383235;

        if power == 1 {
            exp(log_mean) - target * log_mean
        } else if power == 2 {
            log_mean + target / exp(log_mean)
        } else {
            exp((2 - power) * log_mean) / (2 - power)
                - target * exp((1 - power) * log_mean) / (1 - power)
        }
    }

    /// [`Tweedie`] for a model that predicts the mean itself, which must be positive.
    ///
    /// Source: Jørgensen (1987).
    pub TweedieIdentity(pred, target) {
        /// The power of the mean that the variance grows with.
        param power = 1.5;
        require power >= 1 && power <= 2;
        require pred > 0 && target >= 0;
        claim smooth, estimates(mean);
        case pred = [4, 1], target = [3, 0] => value = 4.5, gradient = [0.0625, 0.5];
        case pred = [1.5, 4], target = [2, 0], power = 1
            => value = 2.344534892, gradient = [-0.1666666667, 0.5];
        case pred = 1.5, target = 2, power = 2 => value = 1.738798441, gradient = -0.2222222222;
        curvature max(hessian, pred.powf(-power));

        if power == 1 {
            pred - target * ln(pred)
        } else if power == 2 {
            ln(pred) + target / pred
        } else {
            pred.powf(2 - power) / (2 - power) - target * pred.powf(1 - power) / (1 - power)
        }
    }

    /// The whole negative binomial likelihood of a count with variance
    /// `mean + mean² / dispersion`.
    ///
    /// Source: Cameron and Trivedi (1986), their NB2 with `dispersion` as 1/α.
    pub NegativeBinomial(log_mean, count) {
        /// As it grows, the distribution approaches Poisson's.
        param dispersion = 1.0;
        require dispersion > 0 && dispersion < INFINITY;
        require count >= 0;
        claim smooth, convex, nonnegative, estimates(mean, exp(log_mean));
        case log_mean = [ln(2), 1], count = [3, 0], dispersion = 4
            => value = 1.998058673, gradient = [-0.3333333333, 0.8092193504];
        case log_mean = 2, count = 7, dispersion = 1e15
            => value = 1.914217460, gradient = 0.3890560989;

        let mean = exp(log_mean);
        // The Hessian alone vanishes where the mean is far from the dispersion.
        curvature max(hessian, 0.5 * abs(gradient));
        ln_gamma(count + 1) - (ln_gamma(count + dispersion) - ln_gamma(dispersion))
            - dispersion * ln(dispersion / (dispersion + mean))
            - count * ln(mean / (dispersion + mean))
    }

    /// The whole normal likelihood, of a predicted mean and the logarithm of a variance.
    ///
    /// Source: Nix and Weigend (1994).
    pub GaussianNll((mean, log_var), target) {
        claim smooth;
        case mean = 1, log_var = ln(4), target = 4
            => value = 2.737085714, gradient = (-0.75, -0.625);
        // Here and below, the constant is the Fisher information.
        curvature (hessian, max(hessian, 0.5));

        0.5 * (ln(2 * PI) + log_var + (target - mean).powi(2) / exp(log_var))
    }

    /// The whole Laplace likelihood, of a predicted median and the logarithm of a scale.
    ///
    /// Source: Laplace (1774).
    pub LaplaceNll((location, log_scale), target) {
        case location = 1, log_scale = ln(2), target = 4
            => value = 2.886294361, gradient = (-0.5, -0.5);
        curvature (exp(-2 * log_scale), max(hessian, 1));

        LN_2 + log_scale + abs(target - location) / exp(log_scale)
    }

    /// The whole likelihood of Student's t, of a predicted location and the logarithm of a scale.
    ///
    /// Source: Lange, Little and Taylor (1989).
    pub StudentT((location, log_scale), target) {
        /// The degrees of freedom. At 1 it is Cauchy's distribution, and it tends to the normal.
        param dof = 4.0;
        require dof > 0 && dof < INFINITY;
        claim smooth;
        case location = 1, log_scale = ln(2), target = 4
            => value = 2.789694190, gradient = (-0.6, -0.8);

        let z = (target - location) / exp(log_scale);
        curvature (gradient / (location - target), max(hessian, 2 * dof / (dof + 3)));
        let constant = 0.5 * ln(dof * PI) - (ln_gamma(0.5 * dof + 0.5) - ln_gamma(0.5 * dof));
        constant + log_scale + 0.5 * (dof + 1) * ln(1 + z * z / dof)
    }

    /// The continuous ranked probability score of a normal forecast, in the target's units.
    /// `log_scale` is the logarithm of the standard deviation.
    ///
    /// Source: Gneiting et al. (2005).
    pub GaussianCrps((mean, log_scale), target) {
        claim smooth, nonnegative;
        case mean = 1, log_scale = ln(2), target = 4
            => value = 1.988848008, gradient = (-0.8663855975, -0.6103087844);

        let scale = exp(log_scale);
        let r = target - mean;
        let z = r / scale;
        curvature (gradient / -r, max(hessian, 0.5 * scale / sqrt(PI)));
        r * erf(z / sqrt(2)) + scale * (sqrt(2 / PI) * exp(-0.5 * z * z) - 1 / sqrt(PI))
    }

    /// The whole likelihood of an amount that is either 0 or log-normal. `logit` is that of its
    /// being positive; `mean` and `log_scale` describe its logarithm.
    ///
    /// Source: Wang, Liu and Miao (2019), who predict the scale through a softplus.
    pub ZeroInflatedLogNormal((logit, mean, log_scale), target) {
        require target >= 0;
        claim smooth;
        case logit = 0.5, mean = 1, log_scale = ln(2), target = [4, 0]
            => value = 2.232593480,
            gradient = ([-0.1887703344, 0.3112296656], [-0.04828679514, 0], [0.4813470833, 0]);
        curvature (hessian, hessian, if target > 0 { max(hessian, 2) } else { 0 });

        if target > 0 {
            let z = (ln(target) - mean) / exp(log_scale);
            -ln(sigmoid(logit)) + ln(target) + log_scale + normal_nll(z)
        } else {
            -ln(1 - sigmoid(logit))
        }
    }

    /// Accelerated failure time with normal noise on the logarithm of the time.
    ///
    /// The event lies between `lower` and `upper`. They are equal if it was observed, `upper` is
    /// infinite if it is right-censored, and `lower` is 0 if it is left-censored.
    ///
    /// Source: Barnwal, Cho and Hocking (2022).
    pub AftNormal(log_time, lower, upper) {
        /// The scale of the noise.
        param sigma = 1.0;
        require sigma > 0 && sigma < INFINITY;
        require lower >= 0 && lower < INFINITY && upper >= lower && upper > 0;
        claim smooth, convex;
        case log_time = 1, lower = [2, 2, 0, 2], upper = [2, INFINITY, 5, 5], sigma = 0.5
            => value = 0.5049038151,
            gradient = [0.3068528194, -0.2262541402, 0.1068044834, -0.1136475133];

        let from = (ln(lower) - log_time) / sigma;
        let to = (ln(upper) - log_time) / sigma;
        if lower == upper {
            normal_nll(from) + ln(sigma * lower)
        } else if lower == 0 {
            if upper == INFINITY { 0 } else { -ln(normal_cdf(to)) }
        } else if upper == INFINITY {
            -ln(1 - normal_cdf(from))
        } else {
            -ln(normal_cdf(to) - normal_cdf(from))
        }
    }

    /// Accelerated failure time with logistic noise, which makes the time log-logistic.
    /// The bounds are those of [`AftNormal`].
    ///
    /// Source: Barnwal, Cho and Hocking (2022).
    pub AftLogistic(log_time, lower, upper) {
        /// The scale of the noise.
        param sigma = 1.0;
        require sigma > 0 && sigma < INFINITY;
        require lower >= 0 && lower < INFINITY && upper >= lower && upper > 0;
        claim smooth, convex;
        case log_time = 1, lower = [2, 2, 0, 2], upper = [2, INFINITY, 5, 5], sigma = 0.5
            => value = 0.7591400426,
            gradient = [0.1487856443, -0.1756071779, 0.1140671725, -0.06154000535];
        // The tails are linear. This keeps a Newton step within two scales.
        curvature max(hessian, 0.5 * abs(gradient) / sigma);

        let from = (ln(lower) - log_time) / sigma;
        let to = (ln(upper) - log_time) / sigma;
        if lower == upper {
            -ln(sigmoid(from) * (1 - sigmoid(from))) + ln(sigma * lower)
        } else if lower == 0 {
            if upper == INFINITY { 0 } else { -ln(sigmoid(to)) }
        } else if upper == INFINITY {
            -ln(1 - sigmoid(from))
        } else {
            -ln(sigmoid(to) - sigmoid(from))
        }
    }

    /// Accelerated failure time with noise from the smallest extreme value distribution, which
    /// makes the time Weibull. The bounds are those of [`AftNormal`].
    ///
    /// Source: Barnwal, Cho and Hocking (2022).
    pub AftExtreme(log_time, lower, upper) {
        /// The scale of the noise: the reciprocal of Weibull's shape.
        param sigma = 1.0;
        require sigma > 0 && sigma < INFINITY;
        require lower >= 0 && lower < INFINITY && upper >= lower && upper > 0;
        claim smooth, convex;
        case log_time = 1, lower = [2, 2, 0, 2], upper = [2, INFINITY, 5, 5], sigma = 0.5
            => value = 0.5830815206,
            gradient = [0.2293294335, -0.2706705665, 0.05941955683, -0.1826856793];
        curvature max(hessian, 0.5 * abs(gradient) / sigma);

        let from = (ln(lower) - log_time) / sigma;
        let to = (ln(upper) - log_time) / sigma;
        if lower == upper {
            exp(from) - from + ln(sigma * lower)
        } else if lower == 0 {
            if upper == INFINITY { 0 } else { -ln(1 - exp(-exp(to))) }
        } else if upper == INFINITY {
            exp(from)
        } else {
            -ln(exp(-exp(from)) - exp(-exp(to)))
        }
    }
}
