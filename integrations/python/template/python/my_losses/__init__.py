"""My losses."""

from .my_losses import *  # noqa: F403
