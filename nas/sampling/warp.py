"""A scale for scores on which a Gaussian process fits them.

Good scores crowd below a ceiling, and designs that learn nothing crowd above a floor. The scale is
the logit of a score's place between the two. With both far away, it is nearly linear.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from nas.sampling.grid import Floats


@dataclass(frozen=True)
class Warp:
    floor: float
    span: float  # Up to the ceiling.
    mean: float
    scale: float
    values: Floats  # The scores that it was made for, warped and standardised.
    slopes: Floats  # Of each value by its score, which is how its noise is stretched.

    @classmethod
    def of(cls, scores: Floats, below: float, above: float) -> Warp:
        """With this much room beyond the worst score and the best."""
        floor, span = scores.min() - below, np.ptp(scores) + below + above
        places = (scores - floor) / span
        logits = logit(places)
        mean, scale = logits.mean(), logits.std() if np.ptp(logits) > 0 else 1.0
        slopes = 1 / (places * (1 - places) * span * scale)
        return cls(floor, span, mean, scale, (logits - mean) / scale, slopes)

    def scores(self, values: Floats) -> Floats:
        return np.asarray(self.floor + self.span * expit(self.mean + self.scale * values))
