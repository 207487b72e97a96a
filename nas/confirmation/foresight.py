"""Before any training: how small a difference the data will be able to show."""

from collections import Counter
from collections.abc import Sequence

from nas.confirmation.intervals import MAIN_ALPHA, t_margin
from trials.data.dataset import LabelledImage

# A class's AP varies about as the share of its boxes that are found does, and two models tend to
# find the same boxes. This is what remains of it in a difference, as measured on NEU-DET.
_VARIANCE_PER_BOX = 0.06
_SEED_NOISE = 0.013  # Published runs on NEU-DET differ by 1.1 to 1.6 points.
_BOXES_PER_GROUP = 3  # Further boxes from one source say little that is new.


def smallest_difference(images: Sequence[LabelledImage], seeds: int) -> float:
    """The margin to expect for the main comparison, on these images."""
    boxes = Counter((box.label, image.group) for image in images for box in image.boxes)
    telling: Counter[int] = Counter()
    for (label, _), count in boxes.items():
        telling[label] += min(count, _BOXES_PER_GROUP)
    from_images = _VARIANCE_PER_BOX * sum(1 / n for n in telling.values()) / len(telling) ** 2
    groups = len({image.group for image in images})
    from_seeds = 2 * _SEED_NOISE**2 / seeds
    return t_margin(
        MAIN_ALPHA, (from_images, max(groups - 1, 1)), (from_seeds, 6 * max(seeds - 1, 1))
    )
