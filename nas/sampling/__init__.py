"""An Optuna sampler for noisy scores and known costs. It knows nothing of detectors."""

from nas.sampling.history import CURVE
from nas.sampling.quotes import Quote
from nas.sampling.sampler import FrontSampler

__all__ = ["CURVE", "FrontSampler", "Quote"]
