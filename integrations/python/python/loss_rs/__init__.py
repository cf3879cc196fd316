"""The catalogue of losses declared with `loss!`, for NumPy, PyTorch, XGBoost and LightGBM."""

from .loss_rs import *  # noqa: F403
from .loss_rs import __all__ as __all__
from .loss_rs import __version__ as __version__
