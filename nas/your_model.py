"""The model that the user already has, set against the one that we would have them ship."""

import time
from dataclasses import replace
from pathlib import Path

import torch

from nas.confirmation.intervals import Evidence
from nas.confirmation.pretrained import withheld
from nas.screen.text import say
from nas.sources import Source
from nas.store.records import BaselineRecord, FolderRecord, Meeting
from trials.baseline import Baseline
from trials.checkpoints import Checkpoint
from trials.data.dataset import Dataset, Split
from trials.detecting import detect_on_test
from trials.recipe import Recipe
from trials.records import Detections
from trials.scoring import score


class YourModel:
    """Making one scores it on validation data, so that a fault shows before any training."""

    def __init__(self, baseline: Baseline, recipe: Recipe, device: torch.device) -> None:
        self._baseline, self._recipe, self._device = baseline, recipe, device
        cost, start = baseline.cost(), time.monotonic()
        self._found = baseline.detect("val", recipe, device)
        self.seconds = time.monotonic() - start
        self.record = BaselineRecord(
            path=baseline.checkpoint.path,
            digest=baseline.checkpoint.digest,
            shape=baseline.shape,
            gflops=cost.gflops,
            params=cost.params,
            validation=score(self._found),
        )

    def meet(self, ours: Source, dataset: Dataset, judged: Split, searched: bool) -> BaselineRecord:
        """Compare on the judged split if it is the user's own, or else on validation data."""
        assert ours.record and ours.score and ours.blueprint and ours.weights and ours.detections
        split: Split = judged if judged in dataset.own_splits else "val"
        if split not in dataset.own_splits:
            return self.record
        found = {"ours": Detections.load(ours.detections), "yours": self._found}
        if split == "test":
            settings = self._recipe, self._device
            found["ours"] = detect_on_test(ours.blueprint, ours.weights, dataset, *settings)
            found["yours"] = self._baseline.detect("test", *settings)
        scores = {name: score(each) for name, each in found.items()}
        evidence = Evidence.of_models(found, ours.record.data.groups[split])
        comparison = evidence.between_models("ours", "yours")
        if withheld(ours.record, judged):
            comparison = replace(comparison, verdict="withheld")
        elif searched and split == "val" and comparison.verdict == "better":
            comparison = replace(comparison, verdict="no difference shown")  # It was picked there.
        meeting = Meeting(weights=ours.weights.name, split=split, **scores, comparison=comparison)
        return self.record.model_copy(update={"meeting": meeting})


def open_baseline(
    path: Path | None, earlier: FolderRecord | None, dataset: Dataset
) -> Baseline | None:
    """The file given, or else the one that the earlier record was compared with."""
    known = earlier.baseline if earlier else None
    if path is None and known and not known.path.is_file():
        say(f"{known.path} is gone, so only its earlier scores are kept.", "yellow")
        return None
    path = path or (known.path if known else None)
    return Baseline(Checkpoint.read(path, "--baseline"), dataset) if path else None
