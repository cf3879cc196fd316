//! Losses for two classes.
//!
//! A `target` is 0, 1 or a probability between them. A `label` is -1 or 1, and nothing else.

loss_core::loss! {
    /// The cross-entropy of a logit against a target from 0 to 1.
    ///
    /// Source: Cox (1958).
    #[doc(alias = "Logistic")]
    pub BinaryCrossEntropy(logit, target) {
        /// The factor on the positive class's term. It does not enter the divisor of the mean.
        param pos_weight = 1.0;
        require pos_weight > 0 && pos_weight < INFINITY;
        require target >= 0 && target <= 1;
        claim smooth, convex, nonnegative, accurate;
        claim estimates(mean, sigmoid(logit - ln(pos_weight)));
        case logit = [0, 2], target = [1, 0.25], pos_weight = 3
            => value = 1.884916779, gradient = [-0.75, 0.2855978085];

        let p = sigmoid(logit);
        -pos_weight * target * ln(p) - (1 - target) * ln(1 - p)
    }

    /// The cross-entropy of a probability against a target from 0 to 1.
    ///
    /// Nothing is clipped: certainty in the wrong class is an infinite loss, which a batch call
    /// refuses. Where there is a logit, [`BinaryCrossEntropy`] keeps the tails.
    ///
    /// Source: Good (1952).
    pub LogLoss(prob, target) {
        require prob >= 0 && prob <= 1;
        require target >= 0 && target <= 1;
        claim smooth, convex, nonnegative, estimates(mean);
        case prob = [0.5, 0.75], target = [1, 0.25]
            => value = 0.9023942348, gradient = [-1, 1.333333333];

        -target * ln(prob) - (1 - target) * ln(1 - prob)
    }

    /// The cross-entropy of a logit, scaled down where the prediction is already right.
    ///
    /// Source: Lin et al. (2017).
    pub Focal(logit, target) {
        /// The weight of the positive class. The negative has `1 - alpha`, so 0.5 halves the loss.
        param alpha = 0.25;
        /// The power of the probability of being wrong that scales the loss.
        param gamma = 2.0;
        require alpha >= 0 && alpha <= 1;
        require gamma >= 0 && gamma < INFINITY;
        require target >= 0 && target <= 1;
        claim smooth, nonnegative, accurate;
        case logit = [-1, 2], target = [1, 0]
            => value = 0.7065128552, gradient = [-0.09602934040, 0.4037676489];
        // The Hessian is negative for a confident mistake. This keeps a Newton step within 2.
        curvature max(hessian, 0.5 * abs(gradient));

        let p = sigmoid(logit);
        let entropy = -target * ln(p) - (1 - target) * ln(1 - p);
        let right = target * p + (1 - target) * (1 - p);
        let balance = target * alpha + (1 - target) * (1 - alpha);
        balance * (1 - right).powf(gamma) * entropy
    }

    /// The shortfall from a margin of 1, for a label of -1 or 1.
    ///
    /// Source: Cortes and Vapnik (1995).
    pub Hinge(score, label) {
        require label == -1 || label == 1;
        claim convex, nonnegative;
        case score = [0.5, 0.5, 2], label = [1, -1, 1]
            => value = 0.6666666667, gradient = [-0.3333333333, 0.3333333333, 0];
        curvature 1;

        max(0, 1 - label * score)
    }

    /// The square of [`Hinge`], without a factor of ½, for a label of -1 or 1.
    ///
    /// Source: Cortes and Vapnik (1995).
    pub SquaredHinge(score, label) {
        require label == -1 || label == 1;
        claim smooth, convex, nonnegative;
        case score = [0.5, 0.5], label = [1, -1] => value = 1.25, gradient = [-0.5, 1.5];

        max(0, 1 - label * score).powi(2)
    }

    /// [`Hinge`] with its kink rounded by a parabola, for a label of -1 or 1.
    ///
    /// Source: Rennie and Srebro (2005), with the width of Shalev-Shwartz and Zhang (2013).
    pub SmoothedHinge(score, label) {
        /// The shortfall at which the loss turns linear.
        param width = 1.0;
        require width > 0 && width < INFINITY;
        require label == -1 || label == 1;
        claim smooth, convex, nonnegative;
        case score = [0.5, 0.5], label = [1, -1] => value = 0.5625, gradient = [-0.25, 0.5];

        let shortfall = max(0, 1 - label * score);
        curvature 1 / max(shortfall, width);
        if shortfall < width { 0.5 * shortfall.powi(2) / width } else { shortfall - 0.5 * width }
    }

    /// [`SquaredHinge`] down to a margin of -1 and linear below, for a label of -1 or 1.
    ///
    /// Source: Zhang (2004).
    pub ModifiedHuber(score, label) {
        require label == -1 || label == 1;
        claim smooth, convex, nonnegative;
        case score = [0.5, 3], label = [1, -1] => value = 6.125, gradient = [-0.5, 2];

        let margin = label * score;
        curvature 4 / max(1 - margin, 2);
        if margin >= -1 { max(0, 1 - margin).powi(2) } else { -4 * margin }
    }

    /// AdaBoost's loss, for a label of -1 or 1. The best score is half the logit.
    ///
    /// Source: Friedman, Hastie and Tibshirani (2000).
    pub Exponential(score, label) {
        require label == -1 || label == 1;
        claim smooth, convex, nonnegative;
        case score = [0.5, 2], label = [1, -1]
            => value = 3.997793379, gradient = [-0.3032653299, 3.694528049];

        exp(-label * score)
    }
}
