"""Run the model that the user already has on our images, as our own are run."""

from collections.abc import Sequence
from copy import deepcopy

import torch
from torch import Tensor, nn

from search_spaces.cost import Cost, measure
from search_spaces.errors import UserError
from trials.checkpoints import Checkpoint
from trials.data.cache import cached
from trials.data.dataset import Dataset, Split
from trials.data.names import folded
from trials.data.sizes import canvas
from trials.detecting import match, predict
from trials.recipe import Recipe
from trials.records import Detections

_LUMA = (0.299, 0.587, 0.114)


class Baseline(nn.Module):
    def __init__(self, checkpoint: Checkpoint, dataset: Dataset) -> None:
        super().__init__()
        if checkpoint.imgsz is None:
            raise UserError(f"--baseline {checkpoint.path}: it does not record its input size.")
        self.checkpoint, self.shape = checkpoint, canvas(dataset, checkpoint.imgsz)
        self._dataset, self._labels = dataset, _our_labels(checkpoint, dataset)
        self._model = deepcopy(checkpoint.model).fuse(verbose=False)
        self._grey = next(self._model.parameters()).shape[1] == 1

    def forward(self, images: Tensor) -> tuple[Tensor]:
        if self._grey:
            images = (images * images.new_tensor(_LUMA).view(3, 1, 1)).sum(1, keepdim=True)
        return (self._model(images)[0],)

    def cost(self) -> Cost:
        return measure(self.cpu(), torch.zeros(1, 3, *self.shape))[0]

    def detect(self, split: Split, recipe: Recipe, device: torch.device) -> Detections:
        images = cached(self._dataset, split, self.shape)
        found = predict(self.to(device), images, recipe)
        for rows in found:
            rows[:, 5] = self._labels[rows[:, 5].long()]
        return match([rows[rows[:, 5] >= 0] for rows in found], images, len(self._dataset.classes))


def shares_classes(classes: Sequence[str], dataset: Dataset, renames: Sequence[str]) -> bool:
    """Whether a checkpoint knows most of the data's classes, and so was probably trained on it."""
    wanted = _labelled(dataset)
    former = {folded(each.rpartition("=")[0].strip()) for each in renames}
    return 2 * len((wanted.keys() | former) & set(map(folded, classes))) > len(wanted)


def _labelled(dataset: Dataset) -> dict[str, str]:
    labels = sorted({box.label for image in dataset.images for box in image.boxes})
    return {folded(dataset.classes[label]): dataset.classes[label] for label in labels}


def _our_labels(checkpoint: Checkpoint, dataset: Dataset) -> Tensor:
    """For each of its classes, the data's of that name, or -1."""
    known = list(map(folded, checkpoint.classes))
    if missing := [name for key, name in _labelled(dataset).items() if key not in known]:
        raise UserError(
            f"--baseline {checkpoint.path}: it has no class {missing[0]!r}, so it cannot be scored "
            f"on this data. Its classes begin {', '.join(map(repr, checkpoint.classes[:8]))}. "
            "--rename can make the data's names match; to start from it, use --weights."
        )
    ours = {folded(name): label for label, name in enumerate(dataset.classes)}
    return torch.tensor([ours.get(name, -1) for name in known], dtype=torch.float32)
