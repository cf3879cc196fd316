//! Losses of a real prediction against a real target.

loss_core::loss! {
    fn huber(r, delta) {
        if abs(r) <= delta { 0.5 * r * r } else { delta * (abs(r) - 0.5 * delta) }
    }

    fn pinball(pred, target, tau) {
        if pred < target { tau * (target - pred) } else { (1 - tau) * (pred - target) }
    }

    // The curvature for a loss that rises at `slope` from a kink: that of the parabola through the
    // kink, whose Newton step reaches the target at any scale. The distance is floored at a few
    // roundings of an f32. A higher floor would overshoot on targets that lie far from 0.
    fn toward_kink(slope, pred, target) {
        let distance = max(abs(pred - target), 1e-6 * (abs(pred) + abs(target)));
        if distance > 0 { slope / distance } else { 0 }
    }

    /// The squared error, without a factor of ½.
    ///
    /// Source: Legendre (1805).
    pub SquaredError(pred, target) {
        claim smooth, convex, nonnegative, accurate, estimates(mean);
        case pred = [3, -1], target = [1, 0.5] => value = 3.125, gradient = [2, -1.5];

        (pred - target).powi(2)
    }

    /// The absolute error. Its gradient is 0 at a tie.
    ///
    /// Source: Laplace (1774).
    pub AbsoluteError(pred, target) {
        claim convex, nonnegative, estimates(quantile(0.5));
        case pred = [3, -1], target = [1, 0.5] => value = 1.75, gradient = [0.5, -0.5];
        curvature toward_kink(1, pred, target);

        abs(pred - target)
    }

    /// Half the squared error within `delta` of the target, and linear beyond.
    ///
    /// Source: Huber (1964).
    pub Huber(pred, target) {
        /// The residual at which the loss turns linear, and its slope from there.
        param delta = 1.0;
        require delta > 0 && delta < INFINITY;
        claim smooth, convex, nonnegative;
        case pred = [1, -4], target = 0, delta = 2 => value = 3.25, gradient = [0.5, -1];

        let r = pred - target;
        curvature gradient / r;
        huber(r, delta)
    }

    /// [`Huber`] divided by its threshold, so that the tails have slope 1.
    ///
    /// Source: Girshick (2015), Fast R-CNN.
    pub SmoothL1(pred, target) {
        /// The residual at which the loss turns linear.
        param beta = 1.0;
        require beta > 0 && beta < INFINITY;
        claim smooth, convex, nonnegative;
        case pred = [1, -4], target = 0, beta = 2 => value = 1.625, gradient = [0.25, -0.5];

        let r = pred - target;
        curvature gradient / r;
        if abs(r) < beta { 0.5 * r * r / beta } else { abs(r) - 0.5 * beta }
    }

    /// A hyperbola with the limits of [`Huber`]: ½r² near the target, slope `delta` far from it.
    ///
    /// Source: Charbonnier et al. (1994).
    pub PseudoHuber(pred, target) {
        /// The scale of the residuals, and the slope of the tails.
        param delta = 1.0;
        require delta > 0 && delta < INFINITY;
        claim smooth, convex, nonnegative, accurate;
        case pred = [1.5, -4], target = 0, delta = 2
            => value = 2.972135955, gradient = [0.6, -0.8944271910];

        let r = pred - target;
        curvature gradient / r;
        delta.powi(2) * (sqrt(1 + (r / delta).powi(2)) - 1)
    }

    /// The logarithm of the hyperbolic cosine: ½r² near the target, slope 1 far from it.
    ///
    /// Source: the negative log-likelihood of the hyperbolic secant distribution, less a constant.
    pub LogCosh(pred, target) {
        claim smooth, convex, nonnegative, accurate;
        case pred = [0.5, -3], target = 0
            => value = 1.214721506, gradient = [0.2310585786, -0.4975273768];

        let r = pred - target;
        curvature gradient / r;
        ln(cosh(r))
    }

    /// The squared error, in which predicting too little costs more.
    ///
    /// Source: Newey and Powell (1987), scaled so that predicting too much has weight 1.
    pub AsymmetricMse(pred, target) {
        /// The factor on a prediction below the target.
        param under_weight = 2.0;
        require under_weight >= 1 && under_weight < INFINITY;
        claim smooth, convex, nonnegative;
        case pred = [0, 2], target = 1, under_weight = 3 => value = 2, gradient = [-3, 1];

        let cost = if pred < target { under_weight } else { 1 };
        cost * (pred - target).powi(2)
    }

    /// The squared error weighted by `tau` below the target and by `1 - tau` above it.
    ///
    /// Source: Newey and Powell (1987).
    pub Expectile(pred, target) {
        /// The expectile to estimate. At 0.5 it is the mean.
        param tau = 0.5;
        require tau > 0 && tau < 1;
        claim smooth, convex, nonnegative;
        case pred = [0, 3], target = 1, tau = 0.75 => value = 0.875, gradient = [-0.75, 0.5];

        let cost = if pred < target { tau } else { 1 - tau };
        cost * (pred - target).powi(2)
    }

    /// The quantile loss: slope `tau` below the target and `1 - tau` above it.
    ///
    /// Source: Koenker and Bassett (1978).
    pub Pinball(pred, target) {
        /// The quantile to estimate. At 0.5 the loss is half the absolute error.
        param tau = 0.5;
        require tau > 0 && tau < 1;
        claim convex, nonnegative, estimates(quantile(tau));
        case pred = [0, 3], target = 1, tau = 0.75 => value = 0.625, gradient = [-0.375, 0.125];
        curvature toward_kink(0.5, pred, target);

        pinball(pred, target, tau)
    }

    /// The mean of [`Pinball`] over several quantiles of one target. Pass `Shared(levels)`.
    ///
    /// Nothing keeps the predicted quantiles in order.
    ///
    /// Source: Koenker and Bassett (1978).
    pub MultiQuantile(pred: [_], target, levels: [_]) {
        require levels > 0 && levels < 1;
        claim convex, nonnegative, estimates(quantile(levels));
        case pred = [0, 3], target = 1, levels = [0.25, 0.75]
            => value = 0.375, gradient = [-0.125, 0.125];
        curvature toward_kink(0.5 / len(pred), pred, target);

        mean(pinball(pred, target, levels))
    }

    /// [`Pinball`] with its kink rounded: [`Huber`] over `kappa`, weighted by side.
    ///
    /// Source: Dabney et al. (2018), implicit quantile networks.
    pub QuantileHuber(pred, target) {
        /// The slope below the target. Above it the slope is `1 - tau`.
        param tau = 0.5;
        /// The residual at which the loss turns linear.
        param kappa = 1.0;
        require tau > 0 && tau < 1;
        require kappa > 0 && kappa < INFINITY;
        claim smooth, convex, nonnegative;
        case pred = [0, 5], target = 1, tau = 0.75, kappa = 2
            => value = 0.46875, gradient = [-0.1875, 0.125];

        let r = pred - target;
        curvature 0.5 / max(abs(r), kappa);
        let cost = if r < 0 { tau } else { 1 - tau };
        cost * huber(r, kappa) / kappa
    }

    /// The absolute error beyond a tolerance, as in support vector regression.
    ///
    /// Source: Vapnik (1995).
    pub EpsilonInsensitive(pred, target) {
        /// The largest residual that costs nothing.
        param epsilon = 0.1;
        require epsilon >= 0 && epsilon < INFINITY;
        claim convex, nonnegative;
        case pred = [0.25, -2], target = 0, epsilon = 0.5 => value = 0.75, gradient = [0, -0.5];

        let r = pred - target;
        curvature if abs(r) < epsilon { 1 / epsilon } else { toward_kink(1, pred, target) };
        max(abs(r) - epsilon, 0)
    }

    /// ½r² near the target, approaching slope `scale` more slowly than [`PseudoHuber`].
    ///
    /// Source: Fair (1974).
    pub Fair(pred, target) {
        /// The scale of the residuals, and the slope of the tails.
        param scale = 1.0;
        require scale > 0 && scale < INFINITY;
        claim smooth, convex, nonnegative;
        case pred = [1, -6], target = 0, scale = 2
            => value = 3.416481062, gradient = [0.3333333333, -0.75];

        let r = pred - target;
        curvature gradient / r;
        let z = abs(r) / scale;
        scale.powi(2) * (z - ln(1 + z))
    }

    /// ½r² near the target and logarithmic far from it, so that outliers lose their pull.
    ///
    /// Source: Holland and Welsch (1977).
    pub Cauchy(pred, target) {
        /// The residual with the steepest slope.
        param scale = 1.0;
        require scale > 0 && scale < INFINITY;
        claim smooth, nonnegative;
        case pred = [1, -6], target = 0, scale = 2 => value = 2.525728644, gradient = [0.4, -0.3];

        let r = pred - target;
        curvature gradient / r;
        0.5 * scale.powi(2) * ln(1 + (r / scale).powi(2))
    }

    /// The biweight: ½r² near the target and constant beyond `cutoff`, so that outliers have no
    /// pull at all. Start it from a robust fit.
    ///
    /// Source: Beaton and Tukey (1974).
    pub Tukey(pred, target) {
        /// The residual beyond which a sample is ignored. The default is 95% efficient on unit
        /// normal noise.
        param cutoff = 4.685;
        require cutoff > 0 && cutoff < INFINITY;
        claim smooth, nonnegative;
        case pred = [1, -6], target = 0, cutoff = 2
            => value = 0.5260416667, gradient = [0.28125, 0];

        let r = pred - target;
        curvature gradient / r;
        let rest = if abs(r) <= cutoff { (1 - (r / cutoff).powi(2)).powi(3) } else { 0 };
        cutoff.powi(2) / 6 * (1 - rest)
    }

    /// A family of robust losses in `r / scale`: half the squared error at `alpha` 2,
    /// pseudo-Huber at 1, Cauchy at 0, Geman-McClure at -2 and Welsch at -∞.
    ///
    /// It lacks the normalising constant that learning `alpha` or `scale` would need.
    ///
    /// Source: Barron (2019).
    pub Barron(pred, target) {
        /// The shape. The lower it is, the less outliers count.
        param alpha = 1.0;
        /// The width of the quadratic bowl.
        param scale = 1.0;
        require alpha <= 2;
        require scale > 0 && scale < INFINITY;
        claim smooth, nonnegative;
        case pred = [1, -6], target = 0, alpha = -2, scale = 2
            => value = 0.7511312217, gradient = [0.1107266436, -0.07100591716];
        case pred = 3, target = 0, alpha = 0 => value = 1.704748092, gradient = 0.5454545455;
        case pred = 3, target = 0, alpha = 2 => value = 4.5, gradient = 3;
        case pred = 3, target = 0, alpha = -INFINITY
            => value = 0.9888910035, gradient = 0.03332698961;

        let r = pred - target;
        curvature gradient / r;
        let square = (r / scale).powi(2);
        if alpha == 2 {
            0.5 * square
        } else if alpha == 0 {
            ln(0.5 * square + 1)
        } else if alpha == -INFINITY {
            1 - exp(-0.5 * square)
        } else {
            (2 - alpha) / alpha * ((square / (2 - alpha) + 1).powf(0.5 * alpha) - 1)
        }
    }

    /// Logarithmic within `width` of the target and linear beyond, which stresses small errors.
    ///
    /// Source: Feng et al. (2018), for facial landmarks, whose defaults are in pixels.
    pub Wing(pred, target) {
        /// The residual at which the loss turns linear.
        param width = 10.0;
        /// Limits the slope at the target to `width / epsilon`.
        param epsilon = 2.0;
        require width > 0 && width < INFINITY;
        require epsilon > 0 && epsilon < INFINITY;
        claim nonnegative;
        case pred = [1, -12], target = 0 => value = 11.98612289, gradient = [1.666666667, -0.5];

        let size = abs(pred - target);
        let slope = if size < width { width / (epsilon + size) } else { 1 };
        curvature toward_kink(slope, pred, target);
        if size < width {
            width * ln(1 + size / epsilon)
        } else {
            size - width + width * ln(1 + width / epsilon)
        }
    }

    /// Exponential on one side of the target and linear on the other.
    ///
    /// Source: Varian (1975), without a factor in front.
    pub Linex(pred, target) {
        /// The rate of the exponential side: above the target if positive, below it if negative.
        param asymmetry = 1.0;
        require asymmetry != 0 && abs(asymmetry) < INFINITY;
        claim smooth, convex, nonnegative;
        case pred = [1, -3], target = 0, asymmetry = 0.5
            => value = 0.4359257154, gradient = [0.1621803177, -0.1942174600];

        let r = pred - target;
        curvature max(hessian, gradient / r);
        exp(asymmetry * r) - 1 - asymmetry * r
    }

    /// The squared error between `ln(1 + pred)` and `ln(1 + target)`, without a factor of ½.
    ///
    /// Source: scikit-learn's `mean_squared_log_error`.
    pub SquaredLogError(pred, target) {
        require pred > -1 && target > -1;
        claim smooth, nonnegative;
        case pred = [1, 7], target = 3
            => value = 0.4804530139, gradient = [-0.3465735903, 0.08664339757];
        curvature max(hessian, 2 / (1 + pred).powi(2));

        (ln(1 + pred) - ln(1 + target)).powi(2)
    }

    /// The absolute error as a fraction of the target, not a percentage. A target of 0 is refused.
    ///
    /// Source: scikit-learn's `mean_absolute_percentage_error`.
    pub Mape(pred, target) {
        require target != 0;
        claim convex, nonnegative;
        case pred = [3, -1], target = [2, -4] => value = 0.625, gradient = [0.25, 0.125];
        curvature toward_kink(1 / abs(target), pred, target);

        abs(pred - target) / abs(target)
    }

    /// The absolute error as a fraction of the mean size of prediction and target, from 0 to 2.
    ///
    /// It is flat at 2 where their signs differ, and refuses a sample in which both are 0.
    ///
    /// Source: Makridakis et al. (2020), the M4 competition, without the factor of 100.
    pub Smape(pred, target) {
        require pred != 0 || target != 0;
        claim nonnegative;
        case pred = [3, -1], target = [1, -4] => value = 1.1, gradient = [0.125, 0.32];

        let size = 0.5 * (abs(pred) + abs(target));
        curvature toward_kink(1 / size, pred, target);
        abs(pred - target) / size
    }
}
