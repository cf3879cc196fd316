loss_python::loss! {
    /// A robust loss in which predicting too little costs more.
    pub Shortfall(pred, target) {
        /// How many times more.
        param under_weight = 2.0;
        require under_weight >= 1 && under_weight < INFINITY;
        claim smooth, convex, nonnegative;
        case pred = [-0.75, 0.75], target = [0, 0] => value = 0.375;

        let r = pred - target;
        curvature gradient / r;
        let cost = if r < 0 { under_weight } else { 1 };
        cost * (sqrt(1 + r * r) - 1)
    }
}

loss_python::module!(my_losses: Shortfall);
