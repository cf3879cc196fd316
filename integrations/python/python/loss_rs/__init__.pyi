# Written by `python -m loss_rs.stubs` from the declarations.
# mypy: disable-error-code="override"
# pyright: reportIncompatibleMethodOverride=false

from ._register import Finding as Finding
from ._loss import Loss as Loss
from ._register import Register as Register
from ._loss import Shared as Shared
from ._loss import SumOver as SumOver
from ._audit import audit as audit
from ._audit import verify as verify
from ._loss import Floats as _Floats, Input as _Input, Reduction as _Reduction

__version__: str

class _Signature1(Loss):
    def value(self, pred: _Input, target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> float: ...
    def gradient(self, pred: _Input, target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> _Floats: ...
    def hessian(self, pred: _Input, target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> _Floats: ...
    def value_and_gradient(self, pred: _Input, target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[float, _Floats]: ...
    def per_sample(self, pred: _Input, target: _Input, *, weights: _Input | None = None) -> _Floats: ...
    def best_constant(self, pred: _Input, target: _Input, *, weights: _Input | None = None) -> _Floats: ...

class _Signature2(Loss):
    def value(self, log_time: _Input, lower: _Input, upper: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> float: ...
    def gradient(self, log_time: _Input, lower: _Input, upper: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> _Floats: ...
    def hessian(self, log_time: _Input, lower: _Input, upper: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> _Floats: ...
    def value_and_gradient(self, log_time: _Input, lower: _Input, upper: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[float, _Floats]: ...
    def per_sample(self, log_time: _Input, lower: _Input, upper: _Input, *, weights: _Input | None = None) -> _Floats: ...
    def best_constant(self, log_time: _Input, lower: _Input, upper: _Input, *, weights: _Input | None = None) -> _Floats: ...

class _Signature3(Loss):
    def value(self, logit: _Input, target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> float: ...
    def gradient(self, logit: _Input, target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> _Floats: ...
    def hessian(self, logit: _Input, target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> _Floats: ...
    def value_and_gradient(self, logit: _Input, target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[float, _Floats]: ...
    def per_sample(self, logit: _Input, target: _Input, *, weights: _Input | None = None) -> _Floats: ...
    def best_constant(self, logit: _Input, target: _Input, *, weights: _Input | None = None) -> _Floats: ...

class _Signature4(Loss):
    def value(self, log_prob: _Input, old_log_prob: _Input, advantage: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> float: ...
    def gradient(self, log_prob: _Input, old_log_prob: _Input, advantage: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> _Floats: ...
    def hessian(self, log_prob: _Input, old_log_prob: _Input, advantage: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> _Floats: ...
    def value_and_gradient(self, log_prob: _Input, old_log_prob: _Input, advantage: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[float, _Floats]: ...
    def per_sample(self, log_prob: _Input, old_log_prob: _Input, advantage: _Input, *, weights: _Input | None = None) -> _Floats: ...
    def best_constant(self, log_prob: _Input, old_log_prob: _Input, advantage: _Input, *, weights: _Input | None = None) -> _Floats: ...

class _Signature5(Loss):
    def value(self, left_right: tuple[_Input, _Input], similar: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> float: ...
    def gradient(self, left_right: tuple[_Input, _Input], similar: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[_Floats, _Floats]: ...
    def hessian(self, left_right: tuple[_Input, _Input], similar: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[_Floats, _Floats]: ...
    def value_and_gradient(self, left_right: tuple[_Input, _Input], similar: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[float, tuple[_Floats, _Floats]]: ...
    def per_sample(self, left_right: tuple[_Input, _Input], similar: _Input, *, weights: _Input | None = None) -> _Floats: ...
    def best_constant(self, left_right: tuple[_Input, _Input], similar: _Input, *, weights: _Input | None = None) -> tuple[_Floats, _Floats]: ...

class _Signature6(Loss):
    def value(self, logits: _Input, label: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> float: ...
    def gradient(self, logits: _Input, label: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> _Floats: ...
    def hessian(self, logits: _Input, label: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> _Floats: ...
    def value_and_gradient(self, logits: _Input, label: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[float, _Floats]: ...
    def per_sample(self, logits: _Input, label: _Input, *, weights: _Input | None = None) -> _Floats: ...
    def best_constant(self, logits: _Input, label: _Input, *, weights: _Input | None = None) -> _Floats: ...

class _Signature7(Loss):
    def value(self, prob: _Input, target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> float: ...
    def gradient(self, prob: _Input, target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> _Floats: ...
    def hessian(self, prob: _Input, target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> _Floats: ...
    def value_and_gradient(self, prob: _Input, target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[float, _Floats]: ...
    def per_sample(self, prob: _Input, target: _Input, *, weights: _Input | None = None) -> _Floats: ...
    def best_constant(self, prob: _Input, target: _Input, *, weights: _Input | None = None) -> _Floats: ...

class _Signature8(Loss):
    def value(self, student: _Input, teacher: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> float: ...
    def gradient(self, student: _Input, teacher: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> _Floats: ...
    def hessian(self, student: _Input, teacher: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> _Floats: ...
    def value_and_gradient(self, student: _Input, teacher: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[float, _Floats]: ...
    def per_sample(self, student: _Input, teacher: _Input, *, weights: _Input | None = None) -> _Floats: ...
    def best_constant(self, student: _Input, teacher: _Input, *, weights: _Input | None = None) -> _Floats: ...

class _Signature9(Loss):
    def value(self, chosen_rejected: tuple[_Input, _Input], reference_chosen: _Input, reference_rejected: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> float: ...
    def gradient(self, chosen_rejected: tuple[_Input, _Input], reference_chosen: _Input, reference_rejected: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[_Floats, _Floats]: ...
    def hessian(self, chosen_rejected: tuple[_Input, _Input], reference_chosen: _Input, reference_rejected: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[_Floats, _Floats]: ...
    def value_and_gradient(self, chosen_rejected: tuple[_Input, _Input], reference_chosen: _Input, reference_rejected: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[float, tuple[_Floats, _Floats]]: ...
    def per_sample(self, chosen_rejected: tuple[_Input, _Input], reference_chosen: _Input, reference_rejected: _Input, *, weights: _Input | None = None) -> _Floats: ...
    def best_constant(self, chosen_rejected: tuple[_Input, _Input], reference_chosen: _Input, reference_rejected: _Input, *, weights: _Input | None = None) -> tuple[_Floats, _Floats]: ...

class _Signature10(Loss):
    def value(self, score: _Input, label: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> float: ...
    def gradient(self, score: _Input, label: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> _Floats: ...
    def hessian(self, score: _Input, label: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> _Floats: ...
    def value_and_gradient(self, score: _Input, label: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[float, _Floats]: ...
    def per_sample(self, score: _Input, label: _Input, *, weights: _Input | None = None) -> _Floats: ...
    def best_constant(self, score: _Input, label: _Input, *, weights: _Input | None = None) -> _Floats: ...

class _Signature11(Loss):
    def value(self, log_mean: _Input, target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> float: ...
    def gradient(self, log_mean: _Input, target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> _Floats: ...
    def hessian(self, log_mean: _Input, target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> _Floats: ...
    def value_and_gradient(self, log_mean: _Input, target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[float, _Floats]: ...
    def per_sample(self, log_mean: _Input, target: _Input, *, weights: _Input | None = None) -> _Floats: ...
    def best_constant(self, log_mean: _Input, target: _Input, *, weights: _Input | None = None) -> _Floats: ...

class _Signature12(Loss):
    def value(self, mean_log_scale: tuple[_Input, _Input], target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> float: ...
    def gradient(self, mean_log_scale: tuple[_Input, _Input], target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[_Floats, _Floats]: ...
    def hessian(self, mean_log_scale: tuple[_Input, _Input], target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[_Floats, _Floats]: ...
    def value_and_gradient(self, mean_log_scale: tuple[_Input, _Input], target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[float, tuple[_Floats, _Floats]]: ...
    def per_sample(self, mean_log_scale: tuple[_Input, _Input], target: _Input, *, weights: _Input | None = None) -> _Floats: ...
    def best_constant(self, mean_log_scale: tuple[_Input, _Input], target: _Input, *, weights: _Input | None = None) -> tuple[_Floats, _Floats]: ...

class _Signature13(Loss):
    def value(self, mean_log_var: tuple[_Input, _Input], target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> float: ...
    def gradient(self, mean_log_var: tuple[_Input, _Input], target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[_Floats, _Floats]: ...
    def hessian(self, mean_log_var: tuple[_Input, _Input], target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[_Floats, _Floats]: ...
    def value_and_gradient(self, mean_log_var: tuple[_Input, _Input], target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[float, tuple[_Floats, _Floats]]: ...
    def per_sample(self, mean_log_var: tuple[_Input, _Input], target: _Input, *, weights: _Input | None = None) -> _Floats: ...
    def best_constant(self, mean_log_var: tuple[_Input, _Input], target: _Input, *, weights: _Input | None = None) -> tuple[_Floats, _Floats]: ...

class _Signature14(Loss):
    def value(self, x1_y1_x2_y2: _Input, a1_b1_a2_b2: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> float: ...
    def gradient(self, x1_y1_x2_y2: _Input, a1_b1_a2_b2: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> _Floats: ...
    def hessian(self, x1_y1_x2_y2: _Input, a1_b1_a2_b2: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> _Floats: ...
    def value_and_gradient(self, x1_y1_x2_y2: _Input, a1_b1_a2_b2: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[float, _Floats]: ...
    def per_sample(self, x1_y1_x2_y2: _Input, a1_b1_a2_b2: _Input, *, weights: _Input | None = None) -> _Floats: ...
    def best_constant(self, x1_y1_x2_y2: _Input, a1_b1_a2_b2: _Input, *, weights: _Input | None = None) -> _Floats: ...

class _Signature15(Loss):
    def value(self, logits: _Input, target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> float: ...
    def gradient(self, logits: _Input, target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> _Floats: ...
    def hessian(self, logits: _Input, target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> _Floats: ...
    def value_and_gradient(self, logits: _Input, target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[float, _Floats]: ...
    def per_sample(self, logits: _Input, target: _Input, *, weights: _Input | None = None) -> _Floats: ...
    def best_constant(self, logits: _Input, target: _Input, *, weights: _Input | None = None) -> _Floats: ...

class _Signature16(Loss):
    def value(self, location_log_scale: tuple[_Input, _Input], target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> float: ...
    def gradient(self, location_log_scale: tuple[_Input, _Input], target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[_Floats, _Floats]: ...
    def hessian(self, location_log_scale: tuple[_Input, _Input], target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[_Floats, _Floats]: ...
    def value_and_gradient(self, location_log_scale: tuple[_Input, _Input], target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[float, tuple[_Floats, _Floats]]: ...
    def per_sample(self, location_log_scale: tuple[_Input, _Input], target: _Input, *, weights: _Input | None = None) -> _Floats: ...
    def best_constant(self, location_log_scale: tuple[_Input, _Input], target: _Input, *, weights: _Input | None = None) -> tuple[_Floats, _Floats]: ...

class _Signature17(Loss):
    def value(self, pred: _Input, target: _Input, levels: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> float: ...
    def gradient(self, pred: _Input, target: _Input, levels: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> _Floats: ...
    def hessian(self, pred: _Input, target: _Input, levels: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> _Floats: ...
    def value_and_gradient(self, pred: _Input, target: _Input, levels: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[float, _Floats]: ...
    def per_sample(self, pred: _Input, target: _Input, levels: _Input, *, weights: _Input | None = None) -> _Floats: ...
    def best_constant(self, pred: _Input, target: _Input, levels: _Input, *, weights: _Input | None = None) -> _Floats: ...

class _Signature18(Loss):
    def value(self, scores: _Input, label: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> float: ...
    def gradient(self, scores: _Input, label: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> _Floats: ...
    def hessian(self, scores: _Input, label: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> _Floats: ...
    def value_and_gradient(self, scores: _Input, label: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[float, _Floats]: ...
    def per_sample(self, scores: _Input, label: _Input, *, weights: _Input | None = None) -> _Floats: ...
    def best_constant(self, scores: _Input, label: _Input, *, weights: _Input | None = None) -> _Floats: ...

class _Signature19(Loss):
    def value(self, log_mean: _Input, count: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> float: ...
    def gradient(self, log_mean: _Input, count: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> _Floats: ...
    def hessian(self, log_mean: _Input, count: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> _Floats: ...
    def value_and_gradient(self, log_mean: _Input, count: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[float, _Floats]: ...
    def per_sample(self, log_mean: _Input, count: _Input, *, weights: _Input | None = None) -> _Floats: ...
    def best_constant(self, log_mean: _Input, count: _Input, *, weights: _Input | None = None) -> _Floats: ...

class _Signature20(Loss):
    def value(self, anchor_positive_negative: tuple[_Input, _Input, _Input], *, weights: _Input | None = None, reduction: _Reduction = "mean") -> float: ...
    def gradient(self, anchor_positive_negative: tuple[_Input, _Input, _Input], *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[_Floats, _Floats, _Floats]: ...
    def hessian(self, anchor_positive_negative: tuple[_Input, _Input, _Input], *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[_Floats, _Floats, _Floats]: ...
    def value_and_gradient(self, anchor_positive_negative: tuple[_Input, _Input, _Input], *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[float, tuple[_Floats, _Floats, _Floats]]: ...
    def per_sample(self, anchor_positive_negative: tuple[_Input, _Input, _Input], *, weights: _Input | None = None) -> _Floats: ...
    def best_constant(self, anchor_positive_negative: tuple[_Input, _Input, _Input], *, weights: _Input | None = None) -> tuple[_Floats, _Floats, _Floats]: ...

class _Signature21(Loss):
    def value(self, logits: _Input, label: _Input, class_weights: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> float: ...
    def gradient(self, logits: _Input, label: _Input, class_weights: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> _Floats: ...
    def hessian(self, logits: _Input, label: _Input, class_weights: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> _Floats: ...
    def value_and_gradient(self, logits: _Input, label: _Input, class_weights: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[float, _Floats]: ...
    def per_sample(self, logits: _Input, label: _Input, class_weights: _Input, *, weights: _Input | None = None) -> _Floats: ...
    def best_constant(self, logits: _Input, label: _Input, class_weights: _Input, *, weights: _Input | None = None) -> _Floats: ...

class _Signature22(Loss):
    def value(self, logit_mean_log_scale: tuple[_Input, _Input, _Input], target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> float: ...
    def gradient(self, logit_mean_log_scale: tuple[_Input, _Input, _Input], target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[_Floats, _Floats, _Floats]: ...
    def hessian(self, logit_mean_log_scale: tuple[_Input, _Input, _Input], target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[_Floats, _Floats, _Floats]: ...
    def value_and_gradient(self, logit_mean_log_scale: tuple[_Input, _Input, _Input], target: _Input, *, weights: _Input | None = None, reduction: _Reduction = "mean") -> tuple[float, tuple[_Floats, _Floats, _Floats]]: ...
    def per_sample(self, logit_mean_log_scale: tuple[_Input, _Input, _Input], target: _Input, *, weights: _Input | None = None) -> _Floats: ...
    def best_constant(self, logit_mean_log_scale: tuple[_Input, _Input, _Input], target: _Input, *, weights: _Input | None = None) -> tuple[_Floats, _Floats, _Floats]: ...

class AbsoluteError(_Signature1):
    """The absolute error. Its gradient is 0 at a tie.

    Source: Laplace (1774).

    The declaration::

        fn toward_kink(slope, pred, target) {
            let distance = max(abs(pred - target), 1e-6 * (abs(pred) + abs(target)));
            if distance > 0 { slope / distance } else { 0 }
        }
        AbsoluteError(pred, target) {
            claim convex, nonnegative, estimates(quantile(0.5));
            curvature toward_kink(1, pred, target);
            abs(pred - target)
        }
    """

    def __init__(self) -> None: ...

class AftExtreme(_Signature2):
    """Accelerated failure time with noise from the smallest extreme value distribution, which
    makes the time Weibull. The bounds are those of `AftNormal`.

    Source: Barnwal, Cho and Hocking (2022).

    The declaration::

        AftExtreme(log_time, lower, upper) {
            param sigma = 1.0;
            require sigma > 0 && sigma < INFINITY;
            require lower >= 0 && lower < INFINITY && upper >= lower && upper > 0;
            claim smooth, convex;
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
    """

    def __init__(self, sigma: float = 1.0) -> None: ...
    @property
    def sigma(self) -> float:
        """The scale of the noise: the reciprocal of Weibull's shape."""

class AftLogistic(_Signature2):
    """Accelerated failure time with logistic noise, which makes the time log-logistic.
    The bounds are those of `AftNormal`.

    Source: Barnwal, Cho and Hocking (2022).

    The declaration::

        AftLogistic(log_time, lower, upper) {
            param sigma = 1.0;
            require sigma > 0 && sigma < INFINITY;
            require lower >= 0 && lower < INFINITY && upper >= lower && upper > 0;
            claim smooth, convex;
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
    """

    def __init__(self, sigma: float = 1.0) -> None: ...
    @property
    def sigma(self) -> float:
        """The scale of the noise."""

class AftNormal(_Signature2):
    """Accelerated failure time with normal noise on the logarithm of the time.

    The event lies between `lower` and `upper`. They are equal if it was observed, `upper` is
    infinite if it is right-censored, and `lower` is 0 if it is left-censored.

    Source: Barnwal, Cho and Hocking (2022).

    The declaration::

        fn normal_nll(z) {
            0.5 * z * z + 0.5 * ln(2 * PI)
        }
        AftNormal(log_time, lower, upper) {
            param sigma = 1.0;
            require sigma > 0 && sigma < INFINITY;
            require lower >= 0 && lower < INFINITY && upper >= lower && upper > 0;
            claim smooth, convex;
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
    """

    def __init__(self, sigma: float = 1.0) -> None: ...
    @property
    def sigma(self) -> float:
        """The scale of the noise."""

class AsymmetricMse(_Signature1):
    """The squared error, in which predicting too little costs more.

    Source: Newey and Powell (1987), scaled so that predicting too much has weight 1.

    The declaration::

        AsymmetricMse(pred, target) {
            param under_weight = 2.0;
            require under_weight >= 1 && under_weight < INFINITY;
            claim smooth, convex, nonnegative;
            let cost = if pred < target { under_weight } else { 1 };
            cost * (pred - target).powi(2)
        }
    """

    def __init__(self, under_weight: float = 2.0) -> None: ...
    @property
    def under_weight(self) -> float:
        """The factor on a prediction below the target."""

class Barron(_Signature1):
    """A family of robust losses in `r / scale`: half the squared error at `alpha` 2,
    pseudo-Huber at 1, Cauchy at 0, Geman-McClure at -2 and Welsch at -∞.

    It lacks the normalising constant that learning `alpha` or `scale` would need.

    Source: Barron (2019).

    The declaration::

        Barron(pred, target) {
            param alpha = 1.0;
            param scale = 1.0;
            require alpha <= 2;
            require scale > 0 && scale < INFINITY;
            claim smooth, nonnegative;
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
    """

    def __init__(self, alpha: float = 1.0, scale: float = 1.0) -> None: ...
    @property
    def alpha(self) -> float:
        """The shape. The lower it is, the less outliers count."""
    @property
    def scale(self) -> float:
        """The width of the quadratic bowl."""

class BinaryCrossEntropy(_Signature3):
    """The cross-entropy of a logit against a target from 0 to 1.

    Source: Cox (1958).

    The declaration::

        BinaryCrossEntropy(logit, target) {
            param pos_weight = 1.0;
            require pos_weight > 0 && pos_weight < INFINITY;
            require target >= 0 && target <= 1;
            claim smooth, convex, nonnegative, accurate;
            claim estimates(mean, sigmoid(logit - ln(pos_weight)));
            let p = sigmoid(logit);
            -pos_weight * target * ln(p) - (1 - target) * ln(1 - p)
        }
    """

    def __init__(self, pos_weight: float = 1.0) -> None: ...
    @property
    def pos_weight(self) -> float:
        """The factor on the positive class's term. It does not enter the divisor of the mean."""

class Cauchy(_Signature1):
    """½r² near the target and logarithmic far from it, so that outliers lose their pull.

    Source: Holland and Welsch (1977).

    The declaration::

        Cauchy(pred, target) {
            param scale = 1.0;
            require scale > 0 && scale < INFINITY;
            claim smooth, nonnegative;
            let r = pred - target;
            curvature gradient / r;
            0.5 * scale.powi(2) * ln(1 + (r / scale).powi(2))
        }
    """

    def __init__(self, scale: float = 1.0) -> None: ...
    @property
    def scale(self) -> float:
        """The residual with the steepest slope."""

class ClippedPpo(_Signature4):
    """The clipped surrogate objective of proximal policy optimisation, negated to be minimised.

    Source: Schulman et al. (2017).

    The declaration::

        ClippedPpo(log_prob, old_log_prob, advantage) {
            param epsilon = 0.2;
            require epsilon > 0 && epsilon < 1;
            let ratio = exp(log_prob - old_log_prob);
            -min(ratio * advantage, clamp(ratio, 1 - epsilon, 1 + epsilon) * advantage)
        }
    """

    def __init__(self, epsilon: float = 0.2) -> None: ...
    @property
    def epsilon(self) -> float:
        """How far the ratio of probabilities may move from 1 and still gain."""

class Contrastive(_Signature5):
    """Half the squared distance between similar embeddings, and half the squared shortfall from
    `margin` between others.

    Source: Hadsell, Chopra and LeCun (2006), whose label is 0 where `similar` is true.

    The declaration::

        Contrastive((left: [_], right: [_]), similar: bool) {
            param margin = 1.0;
            require margin > 0 && margin < INFINITY;
            claim nonnegative;
            let gap = left - right;
            if similar {
                0.5 * sum(gap * gap)
            } else {
                0.5 * max(0, margin - norm(gap)).powi(2)
            }
        }
    """

    def __init__(self, margin: float = 1.0) -> None: ...
    @property
    def margin(self) -> float:
        """The distance beyond which a dissimilar pair costs nothing."""

class Cosine(_Signature1):
    """One less the cosine of the angle between two rows, from 0 to 2. A row of zeros has no
    direction and is refused.

    Source: Salton and McGill (1983).

    The declaration::

        Cosine(pred: [_], target: [_]) {
            require norm(pred) > 0 && norm(target) > 0;
            claim smooth, nonnegative;
            curvature 1 / dot(pred, pred);
            1 - dot(pred, target) / (norm(pred) * norm(target))
        }
    """

    def __init__(self) -> None: ...

class CrossEntropy(_Signature6):
    """The softmax cross-entropy of logits against a class index.

    A logit of -∞ masks its class. To ignore a sample, whatever its label, give it weight 0.

    Source: Bridle (1990).

    The declaration::

        CrossEntropy(logits: [_], label: usize) {
            claim smooth, convex, nonnegative, accurate, estimates(mean, softmax(logits));
            -log_softmax(logits)[label]
        }
    """

    def __init__(self) -> None: ...

class Dice(_Signature7):
    """One less the Dice overlap of two masks, each flattened to a row of probabilities.
    The sums in the divisor are not of squares.

    Source: Sudre et al. (2017), after Milletari et al. (2016).

    The declaration::

        Dice(prob: [_], target: [_]) {
            param smoothing = 1.0;
            require smoothing > 0 && smoothing < INFINITY;
            require prob >= 0 && prob <= 1 && target >= 0 && target <= 1;
            claim smooth, nonnegative;
            1 - (2 * dot(prob, target) + smoothing) / (sum(prob) + sum(target) + smoothing)
        }
    """

    def __init__(self, smoothing: float = 1.0) -> None: ...
    @property
    def smoothing(self) -> float:
        """Added above and below the fraction, so that two empty masks agree."""

class Distillation(_Signature8):
    """The divergence from a teacher's softened distribution to the student's, times the square
    of the temperature. Both rows are logits.

    Source: Hinton, Vinyals and Dean (2015), less the teacher's entropy.

    The declaration::

        Distillation(student: [_], teacher: [_]) {
            param temperature = 2.0;
            require temperature > 0 && temperature < INFINITY;
            claim smooth, convex, nonnegative;
            let taught = log_softmax(teacher / temperature);
            let learned = log_softmax(student / temperature);
            temperature.powi(2) * sum(exp(taught) * (taught - learned))
        }
    """

    def __init__(self, temperature: float = 2.0) -> None: ...
    @property
    def temperature(self) -> float:
        """What both rows are divided by."""

class Dpo(_Signature9):
    """Direct preference optimisation. Each input is the log-probability of a whole response,
    under the policy or under the reference model.

    Source: Rafailov et al. (2023).

    The declaration::

        Dpo((chosen, rejected), reference_chosen, reference_rejected) {
            param beta = 0.1;
            require beta > 0 && beta < INFINITY;
            claim smooth, convex, nonnegative;
            -ln(sigmoid(beta * ((chosen - reference_chosen) - (rejected - reference_rejected))))
        }
    """

    def __init__(self, beta: float = 0.1) -> None: ...
    @property
    def beta(self) -> float:
        """How closely the policy is held to the reference."""

class EpsilonInsensitive(_Signature1):
    """The absolute error beyond a tolerance, as in support vector regression.

    Source: Vapnik (1995).

    The declaration::

        fn toward_kink(slope, pred, target) {
            let distance = max(abs(pred - target), 1e-6 * (abs(pred) + abs(target)));
            if distance > 0 { slope / distance } else { 0 }
        }
        EpsilonInsensitive(pred, target) {
            param epsilon = 0.1;
            require epsilon >= 0 && epsilon < INFINITY;
            claim convex, nonnegative;
            let r = pred - target;
            curvature if abs(r) < epsilon { 1 / epsilon } else { toward_kink(1, pred, target) };
            max(abs(r) - epsilon, 0)
        }
    """

    def __init__(self, epsilon: float = 0.1) -> None: ...
    @property
    def epsilon(self) -> float:
        """The largest residual that costs nothing."""

class Expectile(_Signature1):
    """The squared error weighted by `tau` below the target and by `1 - tau` above it.

    Source: Newey and Powell (1987).

    The declaration::

        Expectile(pred, target) {
            param tau = 0.5;
            require tau > 0 && tau < 1;
            claim smooth, convex, nonnegative;
            let cost = if pred < target { tau } else { 1 - tau };
            cost * (pred - target).powi(2)
        }
    """

    def __init__(self, tau: float = 0.5) -> None: ...
    @property
    def tau(self) -> float:
        """The expectile to estimate. At 0.5 it is the mean."""

class Exponential(_Signature10):
    """AdaBoost's loss, for a label of -1 or 1. The best score is half the logit.

    Source: Friedman, Hastie and Tibshirani (2000).

    The declaration::

        Exponential(score, label) {
            require label == -1 || label == 1;
            claim smooth, convex, nonnegative;
            exp(-label * score)
        }
    """

    def __init__(self) -> None: ...

class Fair(_Signature1):
    """½r² near the target, approaching slope `scale` more slowly than `PseudoHuber`.

    Source: Fair (1974).

    The declaration::

        Fair(pred, target) {
            param scale = 1.0;
            require scale > 0 && scale < INFINITY;
            claim smooth, convex, nonnegative;
            let r = pred - target;
            curvature gradient / r;
            let z = abs(r) / scale;
            scale.powi(2) * (z - ln(1 + z))
        }
    """

    def __init__(self, scale: float = 1.0) -> None: ...
    @property
    def scale(self) -> float:
        """The scale of the residuals, and the slope of the tails."""

class Focal(_Signature3):
    """The cross-entropy of a logit, scaled down where the prediction is already right.

    Source: Lin et al. (2017).

    The declaration::

        Focal(logit, target) {
            param alpha = 0.25;
            param gamma = 2.0;
            require alpha >= 0 && alpha <= 1;
            require gamma >= 0 && gamma < INFINITY;
            require target >= 0 && target <= 1;
            claim smooth, nonnegative, accurate;
            curvature max(hessian, 0.5 * abs(gradient));
            let p = sigmoid(logit);
            let entropy = -target * ln(p) - (1 - target) * ln(1 - p);
            let right = target * p + (1 - target) * (1 - p);
            let balance = target * alpha + (1 - target) * (1 - alpha);
            balance * (1 - right).powf(gamma) * entropy
        }
    """

    def __init__(self, alpha: float = 0.25, gamma: float = 2.0) -> None: ...
    @property
    def alpha(self) -> float:
        """The weight of the positive class. The negative has `1 - alpha`, so 0.5 halves the loss."""
    @property
    def gamma(self) -> float:
        """The power of the probability of being wrong that scales the loss."""

class Gamma(_Signature11):
    """The gamma likelihood at shape 1, which has the same best mean as any other shape.

    Source: Nelder and Wedderburn (1972).

    The declaration::

        Gamma(log_mean, target) {
            require target > 0;
            claim smooth, convex, estimates(mean, exp(log_mean));
            log_mean + target / exp(log_mean)
        }
    """

    def __init__(self) -> None: ...

class GaussianCrps(_Signature12):
    """The continuous ranked probability score of a normal forecast, in the target's units.
    `log_scale` is the logarithm of the standard deviation.

    Source: Gneiting et al. (2005).

    The declaration::

        GaussianCrps((mean, log_scale), target) {
            claim smooth, nonnegative;
            let scale = exp(log_scale);
            let r = target - mean;
            let z = r / scale;
            curvature (gradient / -r, max(hessian, 0.5 * scale / sqrt(PI)));
            r * erf(z / sqrt(2)) + scale * (sqrt(2 / PI) * exp(-0.5 * z * z) - 1 / sqrt(PI))
        }
    """

    def __init__(self) -> None: ...

class GaussianNll(_Signature13):
    """The whole normal likelihood, of a predicted mean and the logarithm of a variance.

    Source: Nix and Weigend (1994).

    The declaration::

        GaussianNll((mean, log_var), target) {
            claim smooth;
            curvature (hessian, max(hessian, 0.5));
            0.5 * (ln(2 * PI) + log_var + (target - mean).powi(2) / exp(log_var))
        }
    """

    def __init__(self) -> None: ...

class Giou(_Signature14):
    """One less the generalised intersection over union of two boxes, from 0 to 2.

    A box is its lower corner and then its upper. The target must have an area.

    Source: Rezatofighi et al. (2019).

    The declaration::

        Giou([x1, y1, x2, y2], [a1, b1, a2, b2]) {
            require x2 >= x1 && y2 >= y1;
            require a2 > a1 && b2 > b1;
            claim nonnegative;
            let overlap = max(0, min(x2, a2) - max(x1, a1)) * max(0, min(y2, b2) - max(y1, b1));
            let union = (x2 - x1) * (y2 - y1) + (a2 - a1) * (b2 - b1) - overlap;
            let hull = (max(x2, a2) - min(x1, a1)) * (max(y2, b2) - min(y1, b1));
            1 - overlap / union + (hull - union) / hull
        }
    """

    def __init__(self) -> None: ...

class Hinge(_Signature10):
    """The shortfall from a margin of 1, for a label of -1 or 1.

    Source: Cortes and Vapnik (1995).

    The declaration::

        Hinge(score, label) {
            require label == -1 || label == 1;
            claim convex, nonnegative;
            curvature 1;
            max(0, 1 - label * score)
        }
    """

    def __init__(self) -> None: ...

class Huber(_Signature1):
    """Half the squared error within `delta` of the target, and linear beyond.

    Source: Huber (1964).

    The declaration::

        fn huber(r, delta) {
            if abs(r) <= delta { 0.5 * r * r } else { delta * (abs(r) - 0.5 * delta) }
        }
        Huber(pred, target) {
            param delta = 1.0;
            require delta > 0 && delta < INFINITY;
            claim smooth, convex, nonnegative;
            let r = pred - target;
            curvature gradient / r;
            huber(r, delta)
        }
    """

    def __init__(self, delta: float = 1.0) -> None: ...
    @property
    def delta(self) -> float:
        """The residual at which the loss turns linear, and its slope from there."""

class KlDivergence(_Signature15):
    """The divergence KL(`target` ‖ softmax(`logits`)), summed over the row.

    `target` holds probabilities and is not normalised. Log-probabilities serve as logits.

    Source: Kullback and Leibler (1951).

    The declaration::

        KlDivergence(logits: [_], target: [_]) {
            require target >= 0;
            claim smooth, convex;
            sum(target * (ln(target) - log_softmax(logits)))
        }
    """

    def __init__(self) -> None: ...

class LaplaceNll(_Signature16):
    """The whole Laplace likelihood, of a predicted median and the logarithm of a scale.

    Source: Laplace (1774).

    The declaration::

        LaplaceNll((location, log_scale), target) {
            curvature (exp(-2 * log_scale), max(hessian, 1));
            LN_2 + log_scale + abs(target - location) / exp(log_scale)
        }
    """

    def __init__(self) -> None: ...

class Linex(_Signature1):
    """Exponential on one side of the target and linear on the other.

    Source: Varian (1975), without a factor in front.

    The declaration::

        Linex(pred, target) {
            param asymmetry = 1.0;
            require asymmetry != 0 && abs(asymmetry) < INFINITY;
            claim smooth, convex, nonnegative;
            let r = pred - target;
            curvature max(hessian, gradient / r);
            exp(asymmetry * r) - 1 - asymmetry * r
        }
    """

    def __init__(self, asymmetry: float = 1.0) -> None: ...
    @property
    def asymmetry(self) -> float:
        """The rate of the exponential side: above the target if positive, below it if negative."""

class LogCosh(_Signature1):
    """The logarithm of the hyperbolic cosine: ½r² near the target, slope 1 far from it.

    Source: the negative log-likelihood of the hyperbolic secant distribution, less a constant.

    The declaration::

        LogCosh(pred, target) {
            claim smooth, convex, nonnegative, accurate;
            let r = pred - target;
            curvature gradient / r;
            ln(cosh(r))
        }
    """

    def __init__(self) -> None: ...

class LogLoss(_Signature7):
    """The cross-entropy of a probability against a target from 0 to 1.

    Nothing is clipped: certainty in the wrong class is an infinite loss, which a batch call
    refuses. Where there is a logit, `BinaryCrossEntropy` keeps the tails.

    Source: Good (1952).

    The declaration::

        LogLoss(prob, target) {
            require prob >= 0 && prob <= 1;
            require target >= 0 && target <= 1;
            claim smooth, convex, nonnegative, estimates(mean);
            -target * ln(prob) - (1 - target) * ln(1 - prob)
        }
    """

    def __init__(self) -> None: ...

class Mape(_Signature1):
    """The absolute error as a fraction of the target, not a percentage. A target of 0 is refused.

    Source: scikit-learn's `mean_absolute_percentage_error`.

    The declaration::

        fn toward_kink(slope, pred, target) {
            let distance = max(abs(pred - target), 1e-6 * (abs(pred) + abs(target)));
            if distance > 0 { slope / distance } else { 0 }
        }
        Mape(pred, target) {
            require target != 0;
            claim convex, nonnegative;
            curvature toward_kink(1 / abs(target), pred, target);
            abs(pred - target) / abs(target)
        }
    """

    def __init__(self) -> None: ...

class ModifiedHuber(_Signature10):
    """`SquaredHinge` down to a margin of -1 and linear below, for a label of -1 or 1.

    Source: Zhang (2004).

    The declaration::

        ModifiedHuber(score, label) {
            require label == -1 || label == 1;
            claim smooth, convex, nonnegative;
            let margin = label * score;
            curvature 4 / max(1 - margin, 2);
            if margin >= -1 { max(0, 1 - margin).powi(2) } else { -4 * margin }
        }
    """

    def __init__(self) -> None: ...

class MultiQuantile(_Signature17):
    """The mean of `Pinball` over several quantiles of one target. Pass `Shared(levels)`.

    Nothing keeps the predicted quantiles in order.

    Source: Koenker and Bassett (1978).

    The declaration::

        fn pinball(pred, target, tau) {
            if pred < target { tau * (target - pred) } else { (1 - tau) * (pred - target) }
        }

        fn toward_kink(slope, pred, target) {
            let distance = max(abs(pred - target), 1e-6 * (abs(pred) + abs(target)));
            if distance > 0 { slope / distance } else { 0 }
        }
        MultiQuantile(pred: [_], target, levels: [_]) {
            require levels > 0 && levels < 1;
            claim convex, nonnegative, estimates(quantile(levels));
            curvature toward_kink(0.5 / len(pred), pred, target);
            mean(pinball(pred, target, levels))
        }
    """

    def __init__(self) -> None: ...

class MulticlassHinge(_Signature18):
    """The shortfalls of the label's lead over each other class, summed and divided by the
    number of classes.

    Source: Weston and Watkins (1999), scaled as PyTorch's `MultiMarginLoss`.

    The declaration::

        MulticlassHinge(scores: [_], label: usize) {
            param margin = 1.0;
            require margin > 0 && margin < INFINITY;
            claim convex, nonnegative;
            curvature max(abs(gradient), 1 / len(scores)) / margin;
            (sum(max(0, scores - scores[label] + margin)) - margin) / len(scores)
        }
    """

    def __init__(self, margin: float = 1.0) -> None: ...
    @property
    def margin(self) -> float:
        """The lead that costs nothing."""

class NegativeBinomial(_Signature19):
    """The whole negative binomial likelihood of a count with variance
    `mean + mean² / dispersion`.

    Source: Cameron and Trivedi (1986), their NB2 with `dispersion` as 1/α.

    The declaration::

        NegativeBinomial(log_mean, count) {
            param dispersion = 1.0;
            require dispersion > 0 && dispersion < INFINITY;
            require count >= 0;
            claim smooth, convex, nonnegative, estimates(mean, exp(log_mean));
            let mean = exp(log_mean);
            curvature max(hessian, 0.5 * abs(gradient));
            ln_gamma(count + 1) - (ln_gamma(count + dispersion) - ln_gamma(dispersion)) - dispersion * ln(dispersion / (dispersion + mean)) - count * ln(mean / (dispersion + mean))
        }
    """

    def __init__(self, dispersion: float = 1.0) -> None: ...
    @property
    def dispersion(self) -> float:
        """As it grows, the distribution approaches Poisson's."""

class Pinball(_Signature1):
    """The quantile loss: slope `tau` below the target and `1 - tau` above it.

    Source: Koenker and Bassett (1978).

    The declaration::

        fn pinball(pred, target, tau) {
            if pred < target { tau * (target - pred) } else { (1 - tau) * (pred - target) }
        }

        fn toward_kink(slope, pred, target) {
            let distance = max(abs(pred - target), 1e-6 * (abs(pred) + abs(target)));
            if distance > 0 { slope / distance } else { 0 }
        }
        Pinball(pred, target) {
            param tau = 0.5;
            require tau > 0 && tau < 1;
            claim convex, nonnegative, estimates(quantile(tau));
            curvature toward_kink(0.5, pred, target);
            pinball(pred, target, tau)
        }
    """

    def __init__(self, tau: float = 0.5) -> None: ...
    @property
    def tau(self) -> float:
        """The quantile to estimate. At 0.5 the loss is half the absolute error."""

class Poisson(_Signature19):
    """The Poisson likelihood of a count, which need not be whole, without `ln(count!)`.

    Source: Nelder and Wedderburn (1972).

    The declaration::

        Poisson(log_mean, count) {
            require count >= 0;
            claim smooth, convex, estimates(mean, exp(log_mean));
            exp(log_mean) - count * log_mean
        }
    """

    def __init__(self) -> None: ...

class PseudoHuber(_Signature1):
    """A hyperbola with the limits of `Huber`: ½r² near the target, slope `delta` far from it.

    Source: Charbonnier et al. (1994).

    The declaration::

        PseudoHuber(pred, target) {
            param delta = 1.0;
            require delta > 0 && delta < INFINITY;
            claim smooth, convex, nonnegative, accurate;
            let r = pred - target;
            curvature gradient / r;
            delta.powi(2) * (sqrt(1 + (r / delta).powi(2)) - 1)
        }
    """

    def __init__(self, delta: float = 1.0) -> None: ...
    @property
    def delta(self) -> float:
        """The scale of the residuals, and the slope of the tails."""

class QuantileHuber(_Signature1):
    """`Pinball` with its kink rounded: `Huber` over `kappa`, weighted by side.

    Source: Dabney et al. (2018), implicit quantile networks.

    The declaration::

        fn huber(r, delta) {
            if abs(r) <= delta { 0.5 * r * r } else { delta * (abs(r) - 0.5 * delta) }
        }
        QuantileHuber(pred, target) {
            param tau = 0.5;
            param kappa = 1.0;
            require tau > 0 && tau < 1;
            require kappa > 0 && kappa < INFINITY;
            claim smooth, convex, nonnegative;
            let r = pred - target;
            curvature 0.5 / max(abs(r), kappa);
            let cost = if r < 0 { tau } else { 1 - tau };
            cost * huber(r, kappa) / kappa
        }
    """

    def __init__(self, tau: float = 0.5, kappa: float = 1.0) -> None: ...
    @property
    def tau(self) -> float:
        """The slope below the target. Above it the slope is `1 - tau`."""
    @property
    def kappa(self) -> float:
        """The residual at which the loss turns linear."""

class Smape(_Signature1):
    """The absolute error as a fraction of the mean size of prediction and target, from 0 to 2.

    It is flat at 2 where their signs differ, and refuses a sample in which both are 0.

    Source: Makridakis et al. (2020), the M4 competition, without the factor of 100.

    The declaration::

        fn toward_kink(slope, pred, target) {
            let distance = max(abs(pred - target), 1e-6 * (abs(pred) + abs(target)));
            if distance > 0 { slope / distance } else { 0 }
        }
        Smape(pred, target) {
            require pred != 0 || target != 0;
            claim nonnegative;
            let size = 0.5 * (abs(pred) + abs(target));
            curvature toward_kink(1 / size, pred, target);
            abs(pred - target) / size
        }
    """

    def __init__(self) -> None: ...

class SmoothL1(_Signature1):
    """`Huber` divided by its threshold, so that the tails have slope 1.

    Source: Girshick (2015), Fast R-CNN.

    The declaration::

        SmoothL1(pred, target) {
            param beta = 1.0;
            require beta > 0 && beta < INFINITY;
            claim smooth, convex, nonnegative;
            let r = pred - target;
            curvature gradient / r;
            if abs(r) < beta { 0.5 * r * r / beta } else { abs(r) - 0.5 * beta }
        }
    """

    def __init__(self, beta: float = 1.0) -> None: ...
    @property
    def beta(self) -> float:
        """The residual at which the loss turns linear."""

class SmoothedCrossEntropy(_Signature6):
    """`CrossEntropy` with part of the label's mass spread evenly over all classes, its own too.

    Source: Szegedy et al. (2016).

    The declaration::

        SmoothedCrossEntropy(logits: [_], label: usize) {
            param smoothing = 0.1;
            require smoothing >= 0 && smoothing <= 1;
            claim smooth, convex, nonnegative, accurate;
            let surprise = -log_softmax(logits);
            (1 - smoothing) * surprise[label] + smoothing * mean(surprise)
        }
    """

    def __init__(self, smoothing: float = 0.1) -> None: ...
    @property
    def smoothing(self) -> float:
        """The mass that is spread. Unless it is 0, no class can be masked."""

class SmoothedHinge(_Signature10):
    """`Hinge` with its kink rounded by a parabola, for a label of -1 or 1.

    Source: Rennie and Srebro (2005), with the width of Shalev-Shwartz and Zhang (2013).

    The declaration::

        SmoothedHinge(score, label) {
            param width = 1.0;
            require width > 0 && width < INFINITY;
            require label == -1 || label == 1;
            claim smooth, convex, nonnegative;
            let shortfall = max(0, 1 - label * score);
            curvature 1 / max(shortfall, width);
            if shortfall < width {
                0.5 * shortfall.powi(2) / width
            } else {
                shortfall - 0.5 * width
            }
        }
    """

    def __init__(self, width: float = 1.0) -> None: ...
    @property
    def width(self) -> float:
        """The shortfall at which the loss turns linear."""

class SoftCrossEntropy(_Signature15):
    """The softmax cross-entropy of logits against probabilities, which are not normalised.

    Source: Bridle (1990).

    The declaration::

        SoftCrossEntropy(logits: [_], target: [_]) {
            require target >= 0;
            claim smooth, convex, nonnegative, accurate;
            -sum(target * log_softmax(logits))
        }
    """

    def __init__(self) -> None: ...

class SoftmaxFocal(_Signature6):
    """`CrossEntropy`, scaled down where the prediction is already right.

    Source: Lin et al. (2017).

    The declaration::

        SoftmaxFocal(logits: [_], label: usize) {
            param gamma = 2.0;
            require gamma >= 0 && gamma < INFINITY;
            claim smooth, nonnegative, accurate;
            curvature max(hessian, 0.5 * abs(gradient));
            let right = softmax(logits)[label];
            -(1 - right).powf(gamma) * ln(right)
        }
    """

    def __init__(self, gamma: float = 2.0) -> None: ...
    @property
    def gamma(self) -> float:
        """The power of the probability of being wrong that scales the loss."""

class SquaredError(_Signature1):
    """The squared error, without a factor of ½.

    Source: Legendre (1805).

    The declaration::

        SquaredError(pred, target) {
            claim smooth, convex, nonnegative, accurate, estimates(mean);
            (pred - target).powi(2)
        }
    """

    def __init__(self) -> None: ...

class SquaredHinge(_Signature10):
    """The square of `Hinge`, without a factor of ½, for a label of -1 or 1.

    Source: Cortes and Vapnik (1995).

    The declaration::

        SquaredHinge(score, label) {
            require label == -1 || label == 1;
            claim smooth, convex, nonnegative;
            max(0, 1 - label * score).powi(2)
        }
    """

    def __init__(self) -> None: ...

class SquaredLogError(_Signature1):
    """The squared error between `ln(1 + pred)` and `ln(1 + target)`, without a factor of ½.

    Source: scikit-learn's `mean_squared_log_error`.

    The declaration::

        SquaredLogError(pred, target) {
            require pred > -1 && target > -1;
            claim smooth, nonnegative;
            curvature max(hessian, 2 / (1 + pred).powi(2));
            (ln(1 + pred) - ln(1 + target)).powi(2)
        }
    """

    def __init__(self) -> None: ...

class StudentT(_Signature16):
    """The whole likelihood of Student's t, of a predicted location and the logarithm of a scale.

    Source: Lange, Little and Taylor (1989).

    The declaration::

        StudentT((location, log_scale), target) {
            param dof = 4.0;
            require dof > 0 && dof < INFINITY;
            claim smooth;
            let z = (target - location) / exp(log_scale);
            curvature (gradient / (location - target), max(hessian, 2 * dof / (dof + 3)));
            let constant = 0.5 * ln(dof * PI) - (ln_gamma(0.5 * dof + 0.5) - ln_gamma(0.5 * dof));
            constant + log_scale + 0.5 * (dof + 1) * ln(1 + z * z / dof)
        }
    """

    def __init__(self, dof: float = 4.0) -> None: ...
    @property
    def dof(self) -> float:
        """The degrees of freedom. At 1 it is Cauchy's distribution, and it tends to the normal."""

class Triplet(_Signature20):
    """The shortfall from `margin` of how much nearer an anchor is to its positive than to its
    negative. Distances are Euclidean, not squared, and have no epsilon.

    Source: Balntas et al. (2016).

    The declaration::

        Triplet((anchor: [_], positive: [_], negative: [_])) {
            param margin = 1.0;
            require margin >= 0 && margin < INFINITY;
            claim nonnegative;
            max(0, norm(anchor - positive) - norm(anchor - negative) + margin)
        }
    """

    def __init__(self, margin: float = 1.0) -> None: ...
    @property
    def margin(self) -> float:
        """The lead that costs nothing."""

class Tukey(_Signature1):
    """The biweight: ½r² near the target and constant beyond `cutoff`, so that outliers have no
    pull at all. Start it from a robust fit.

    Source: Beaton and Tukey (1974).

    The declaration::

        Tukey(pred, target) {
            param cutoff = 4.685;
            require cutoff > 0 && cutoff < INFINITY;
            claim smooth, nonnegative;
            let r = pred - target;
            curvature gradient / r;
            let rest = if abs(r) <= cutoff { (1 - (r / cutoff).powi(2)).powi(3) } else { 0 };
            cutoff.powi(2) / 6 * (1 - rest)
        }
    """

    def __init__(self, cutoff: float = 4.685) -> None: ...
    @property
    def cutoff(self) -> float:
        """The residual beyond which a sample is ignored. The default is 95% efficient on unit
        normal noise."""

class Tversky(_Signature7):
    """`Dice` with separate costs for false positives and false negatives.

    Source: Salehi, Erdogmus and Gholipour (2017).

    The declaration::

        Tversky(prob: [_], target: [_]) {
            param alpha = 0.3;
            param beta = 0.7;
            param smoothing = 1.0;
            require alpha >= 0 && alpha < INFINITY && beta >= 0 && beta < INFINITY;
            require smoothing > 0 && smoothing < INFINITY;
            require prob >= 0 && prob <= 1 && target >= 0 && target <= 1;
            claim smooth, nonnegative;
            let hits = dot(prob, target) + smoothing;
            let false_positives = dot(prob, 1 - target);
            let false_negatives = dot(1 - prob, target);
            1 - hits / (hits + alpha * false_positives + beta * false_negatives)
        }
    """

    def __init__(self, alpha: float = 0.3, beta: float = 0.7, smoothing: float = 1.0) -> None: ...
    @property
    def alpha(self) -> float:
        """The cost of a false positive."""
    @property
    def beta(self) -> float:
        """The cost of a false negative."""
    @property
    def smoothing(self) -> float:
        """Added above and below the fraction, so that two empty masks agree."""

class Tweedie(_Signature11):
    """The Tweedie likelihood without the terms that the prediction does not change: `Poisson`
    at power 1, `Gamma` at 2, and between them for amounts that are often exactly 0.

    Those terms diverge towards 1 and 2, so values at different powers cannot be compared.

    Source: Jørgensen (1987).

    The declaration::

        Tweedie(log_mean, target) {
            param power = 1.5;
            require power >= 1 && power <= 2;
            require target > 0 || target == 0 && power < 2;
            claim smooth, convex, estimates(mean, exp(log_mean));
            if power == 1 {
                exp(log_mean) - target * log_mean
            } else if power == 2 {
                log_mean + target / exp(log_mean)
            } else {
                exp((2 - power) * log_mean) / (2 - power) - target * exp((1 - power) * log_mean) / (1 - power)
            }
        }
    """

    def __init__(self, power: float = 1.5) -> None: ...
    @property
    def power(self) -> float:
        """The power of the mean that the variance grows with."""

class TweedieIdentity(_Signature1):
    """`Tweedie` for a model that predicts the mean itself, which must be positive.

    Source: Jørgensen (1987).

    The declaration::

        TweedieIdentity(pred, target) {
            param power = 1.5;
            require power >= 1 && power <= 2;
            require pred > 0 && target >= 0;
            claim smooth, estimates(mean);
            curvature max(hessian, pred.powf(-power));
            if power == 1 {
                pred - target * ln(pred)
            } else if power == 2 {
                ln(pred) + target / pred
            } else {
                pred.powf(2 - power) / (2 - power) - target * pred.powf(1 - power) / (1 - power)
            }
        }
    """

    def __init__(self, power: float = 1.5) -> None: ...
    @property
    def power(self) -> float:
        """The power of the mean that the variance grows with."""

class WeightedCrossEntropy(_Signature21):
    """`SmoothedCrossEntropy` with a factor on each class's term. Pass `Shared(class_weights)`.

    The factors do not enter the divisor of the mean. To divide by those of the labels, as
    PyTorch does, pass their sum to `Reduction::SumOver`.

    Source: PyTorch's `CrossEntropyLoss`.

    The declaration::

        WeightedCrossEntropy(logits: [_], label: usize, class_weights: [_]) {
            param smoothing = 0.0;
            require smoothing >= 0 && smoothing <= 1;
            require class_weights >= 0;
            claim smooth, convex, nonnegative;
            let cost = -class_weights * log_softmax(logits);
            (1 - smoothing) * cost[label] + smoothing * mean(cost)
        }
    """

    def __init__(self, smoothing: float = 0.0) -> None: ...
    @property
    def smoothing(self) -> float:
        """The mass that is spread over all classes."""

class Wing(_Signature1):
    """Logarithmic within `width` of the target and linear beyond, which stresses small errors.

    Source: Feng et al. (2018), for facial landmarks, whose defaults are in pixels.

    The declaration::

        fn toward_kink(slope, pred, target) {
            let distance = max(abs(pred - target), 1e-6 * (abs(pred) + abs(target)));
            if distance > 0 { slope / distance } else { 0 }
        }
        Wing(pred, target) {
            param width = 10.0;
            param epsilon = 2.0;
            require width > 0 && width < INFINITY;
            require epsilon > 0 && epsilon < INFINITY;
            claim nonnegative;
            let size = abs(pred - target);
            let slope = if size < width { width / (epsilon + size) } else { 1 };
            curvature toward_kink(slope, pred, target);
            if size < width {
                width * ln(1 + size / epsilon)
            } else {
                size - width + width * ln(1 + width / epsilon)
            }
        }
    """

    def __init__(self, width: float = 10.0, epsilon: float = 2.0) -> None: ...
    @property
    def width(self) -> float:
        """The residual at which the loss turns linear."""
    @property
    def epsilon(self) -> float:
        """Limits the slope at the target to `width / epsilon`."""

class ZeroInflatedLogNormal(_Signature22):
    """The whole likelihood of an amount that is either 0 or log-normal. `logit` is that of its
    being positive; `mean` and `log_scale` describe its logarithm.

    Source: Wang, Liu and Miao (2019), who predict the scale through a softplus.

    The declaration::

        fn normal_nll(z) {
            0.5 * z * z + 0.5 * ln(2 * PI)
        }
        ZeroInflatedLogNormal((logit, mean, log_scale), target) {
            require target >= 0;
            claim smooth;
            curvature (hessian, hessian, if target > 0 { max(hessian, 2) } else { 0 });
            if target > 0 {
                let z = (ln(target) - mean) / exp(log_scale);
                -ln(sigmoid(logit)) + ln(target) + log_scale + normal_nll(z)
            } else {
                -ln(1 - sigmoid(logit))
            }
        }
    """

    def __init__(self) -> None: ...
