//! Losses over rows and groups of predictions: classes, embeddings, masks, boxes and policies.

loss_core::loss! {
    /// The softmax cross-entropy of logits against a class index.
    ///
    /// A logit of -∞ masks its class. To ignore a sample, whatever its label, give it weight 0.
    ///
    /// Source: Bridle (1990).
    pub CrossEntropy(logits: [_], label: usize) {
        claim smooth, convex, nonnegative, accurate, estimates(mean, softmax(logits));
        case logits = [1, 2, 0], label = 0
            => value = 1.407605964, gradient = [-0.7552715289, 0.6652409558, 0.09003057317];

        -log_softmax(logits)[label]
    }

    /// [`CrossEntropy`] with part of the label's mass spread evenly over all classes, its own too.
    ///
    /// Source: Szegedy et al. (2016).
    pub SmoothedCrossEntropy(logits: [_], label: usize) {
        /// The mass that is spread. Unless it is 0, no class can be masked.
        param smoothing = 0.1;
        require smoothing >= 0 && smoothing <= 1;
        claim smooth, convex, nonnegative, accurate;
        case logits = [1, 2, 0], label = 0
            => value = 1.407605964, gradient = [-0.6886048623, 0.6319076224, 0.05669723984];

        let surprise = -log_softmax(logits);
        (1 - smoothing) * surprise[label] + smoothing * mean(surprise)
    }

    /// [`SmoothedCrossEntropy`] with a factor on each class's term. Pass `Shared(class_weights)`.
    ///
    /// The factors do not enter the divisor of the mean. To divide by those of the labels, as
    /// PyTorch does, pass their sum to `Reduction::SumOver`.
    ///
    /// Source: PyTorch's `CrossEntropyLoss`.
    pub WeightedCrossEntropy(logits: [_], label: usize, class_weights: [_]) {
        /// The mass that is spread over all classes.
        param smoothing = 0.0;
        require smoothing >= 0 && smoothing <= 1;
        require class_weights >= 0;
        claim smooth, convex, nonnegative;
        case logits = [1, 2, 0], label = 0, class_weights = [2, 1, 0.5], smoothing = 0.25
            => value = 2.480294020, gradient = [-1.228194823, 1.108556712, 0.1196381103];

        let cost = -class_weights * log_softmax(logits);
        (1 - smoothing) * cost[label] + smoothing * mean(cost)
    }

    /// The softmax cross-entropy of logits against probabilities, which are not normalised.
    ///
    /// Source: Bridle (1990).
    pub SoftCrossEntropy(logits: [_], target: [_]) {
        require target >= 0;
        claim smooth, convex, nonnegative, accurate;
        case logits = [1, 2, 0], target = [0.75, 0.25, 0]
            => value = 1.157605964, gradient = [-0.5052715289, 0.4152409558, 0.09003057317];

        -sum(target * log_softmax(logits))
    }

    /// [`CrossEntropy`], scaled down where the prediction is already right.
    ///
    /// Source: Lin et al. (2017).
    pub SoftmaxFocal(logits: [_], label: usize) {
        /// The power of the probability of being wrong that scales the loss.
        param gamma = 2.0;
        require gamma >= 0 && gamma < INFINITY;
        claim smooth, nonnegative, accurate;
        case logits = [1, 2, 0], label = 0
            => value = 0.8029478244, gradient = [-0.8238417637, 0.7256374181, 0.09820434551];
        curvature max(hessian, 0.5 * abs(gradient));

        let right = softmax(logits)[label];
        -(1 - right).powf(gamma) * ln(right)
    }

    /// The divergence KL(`target` ‖ softmax(`logits`)), summed over the row.
    ///
    /// `target` holds probabilities and is not normalised. Log-probabilities serve as logits.
    ///
    /// Source: Kullback and Leibler (1951).
    pub KlDivergence(logits: [_], target: [_]) {
        require target >= 0;
        claim smooth, convex;
        case logits = [1, 2, 0], target = [0.75, 0.25, 0]
            => value = 0.5952708198, gradient = [-0.5052715289, 0.4152409558, 0.09003057317];

        sum(target * (ln(target) - log_softmax(logits)))
    }

    /// The divergence from a teacher's softened distribution to the student's, times the square
    /// of the temperature. Both rows are logits.
    ///
    /// Source: Hinton, Vinyals and Dean (2015), less the teacher's entropy.
    pub Distillation(student: [_], teacher: [_]) {
        /// What both rows are divided by.
        param temperature = 2.0;
        require temperature > 0 && temperature < INFINITY;
        claim smooth, convex, nonnegative;
        case student = [1, 2, 0], teacher = [3, 0, -1]
            => value = 1.583900924, gradient = [-0.8578576772, 0.6844575269, 0.1734001503];

        let taught = log_softmax(teacher / temperature);
        let learned = log_softmax(student / temperature);
        temperature.powi(2) * sum(exp(taught) * (taught - learned))
    }

    /// The shortfalls of the label's lead over each other class, summed and divided by the
    /// number of classes.
    ///
    /// Source: Weston and Watkins (1999), scaled as PyTorch's `MultiMarginLoss`.
    pub MulticlassHinge(scores: [_], label: usize) {
        /// The lead that costs nothing.
        param margin = 1.0;
        require margin > 0 && margin < INFINITY;
        claim convex, nonnegative;
        case scores = [1, 2, 0.5, -1], label = 0 => value = 0.625, gradient = [-0.5, 0.25, 0.25, 0];
        curvature max(abs(gradient), 1 / len(scores)) / margin;

        // The label's own term is `margin`.
        (sum(max(0, scores - scores[label] + margin)) - margin) / len(scores)
    }

    /// One less the cosine of the angle between two rows, from 0 to 2. A row of zeros has no
    /// direction and is refused.
    ///
    /// Source: Salton and McGill (1983).
    pub Cosine(pred: [_], target: [_]) {
        require norm(pred) > 0 && norm(target) > 0;
        claim smooth, nonnegative;
        case pred = [3, 4], target = [1, 0] => value = 0.4, gradient = [-0.128, 0.096];
        curvature 1 / dot(pred, pred);

        1 - dot(pred, target) / (norm(pred) * norm(target))
    }

    /// Half the squared distance between similar embeddings, and half the squared shortfall from
    /// `margin` between others.
    ///
    /// Source: Hadsell, Chopra and LeCun (2006), whose label is 0 where `similar` is true.
    pub Contrastive((left: [_], right: [_]), similar: bool) {
        /// The distance beyond which a dissimilar pair costs nothing.
        param margin = 1.0;
        require margin > 0 && margin < INFINITY;
        claim nonnegative;
        case left = [3, 4], right = [0, 0], similar = [true, false], margin = 6
            => value = 6.5, gradient = ([[1.5, 2], [-0.3, -0.4]], [[-1.5, -2], [0.3, 0.4]]);

        let gap = left - right;
        if similar { 0.5 * sum(gap * gap) } else { 0.5 * max(0, margin - norm(gap)).powi(2) }
    }

    /// The shortfall from `margin` of how much nearer an anchor is to its positive than to its
    /// negative. Distances are Euclidean, not squared, and have no epsilon.
    ///
    /// Source: Balntas et al. (2016).
    pub Triplet((anchor: [_], positive: [_], negative: [_])) {
        /// The lead that costs nothing.
        param margin = 1.0;
        require margin >= 0 && margin < INFINITY;
        claim nonnegative;
        case anchor = [0, 0], positive = [3, 4], negative = [0, 2]
            => value = 4, gradient = ([-0.6, 0.2], [0.6, 0.8], [0, -1]);

        max(0, norm(anchor - positive) - norm(anchor - negative) + margin)
    }

    /// One less the Dice overlap of two masks, each flattened to a row of probabilities.
    /// The sums in the divisor are not of squares.
    ///
    /// Source: Sudre et al. (2017), after Milletari et al. (2016).
    pub Dice(prob: [_], target: [_]) {
        /// Added above and below the fraction, so that two empty masks agree.
        param smoothing = 1.0;
        require smoothing > 0 && smoothing < INFINITY;
        require prob >= 0 && prob <= 1 && target >= 0 && target <= 1;
        claim smooth, nonnegative;
        case prob = [0.75, 0.5, 0.5], target = [1, 0, 0]
            => value = 0.3333333333, gradient = [-0.3555555556, 0.1777777778, 0.1777777778];

        1 - (2 * dot(prob, target) + smoothing) / (sum(prob) + sum(target) + smoothing)
    }

    /// [`Dice`] with separate costs for false positives and false negatives.
    ///
    /// Source: Salehi, Erdogmus and Gholipour (2017).
    pub Tversky(prob: [_], target: [_]) {
        /// The cost of a false positive.
        param alpha = 0.3;
        /// The cost of a false negative.
        param beta = 0.7;
        /// Added above and below the fraction, so that two empty masks agree.
        param smoothing = 1.0;
        require alpha >= 0 && alpha < INFINITY && beta >= 0 && beta < INFINITY;
        require smoothing > 0 && smoothing < INFINITY;
        require prob >= 0 && prob <= 1 && target >= 0 && target <= 1;
        claim smooth, nonnegative;
        case prob = [0.75, 0.5, 0.5], target = [1, 0, 0], alpha = 0.25, beta = 0.75
            => value = 0.2, gradient = [-0.3657142857, 0.09142857143, 0.09142857143];

        let hits = dot(prob, target) + smoothing;
        let false_positives = dot(prob, 1 - target);
        let false_negatives = dot(1 - prob, target);
        1 - hits / (hits + alpha * false_positives + beta * false_negatives)
    }

    /// One less the generalised intersection over union of two boxes, from 0 to 2.
    ///
    /// A box is its lower corner and then its upper. The target must have an area.
    ///
    /// Source: Rezatofighi et al. (2019).
    pub Giou([x1, y1, x2, y2], [a1, b1, a2, b2]) {
        require x2 >= x1 && y2 >= y1;
        require a2 > a1 && b2 > b1;
        claim nonnegative;
        case x1 = 0, y1 = 0, x2 = 2, y2 = 2, a1 = 1, b1 = 1, a2 = 4, b2 = 3
            => value = 1.138888889,
            gradient = [-0.04552469136, -0.1080246914, -0.1820987654, -0.1820987654];

        let overlap = max(0, min(x2, a2) - max(x1, a1)) * max(0, min(y2, b2) - max(y1, b1));
        let union = (x2 - x1) * (y2 - y1) + (a2 - a1) * (b2 - b1) - overlap;
        let hull = (max(x2, a2) - min(x1, a1)) * (max(y2, b2) - min(y1, b1));
        1 - overlap / union + (hull - union) / hull
    }

    /// Direct preference optimisation. Each input is the log-probability of a whole response,
    /// under the policy or under the reference model.
    ///
    /// Source: Rafailov et al. (2023).
    pub Dpo((chosen, rejected), reference_chosen, reference_rejected) {
        /// How closely the policy is held to the reference.
        param beta = 0.1;
        require beta > 0 && beta < INFINITY;
        claim smooth, convex, nonnegative;
        case chosen = -4, rejected = -9, reference_chosen = -5, reference_rejected = -7
            => value = 0.5543552445, gradient = (-0.04255574832, 0.04255574832);

        -ln(sigmoid(beta * ((chosen - reference_chosen) - (rejected - reference_rejected))))
    }

    /// The clipped surrogate objective of proximal policy optimisation, negated to be minimised.
    ///
    /// Source: Schulman et al. (2017).
    pub ClippedPpo(log_prob, old_log_prob, advantage) {
        /// How far the ratio of probabilities may move from 1 and still gain.
        param epsilon = 0.2;
        require epsilon > 0 && epsilon < 1;
        case log_prob = [-1, -0.5, -0.5], old_log_prob = -1, advantage = [2, 2, -1]
            => value = -0.9170929098, gradient = [-0.6666666667, 0, 0.5495737569];

        let ratio = exp(log_prob - old_log_prob);
        -min(ratio * advantage, clamp(ratio, 1 - epsilon, 1 + epsilon) * advantage)
    }
}
