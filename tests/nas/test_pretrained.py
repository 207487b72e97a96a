import csv
import json
import shutil

import pytest
import torch

from nas import your_model
from nas.export import export
from nas.search import search
from nas.train import train
from search_spaces.errors import UserError
from trials.baseline import Baseline
from trials.checkpoints import Checkpoint
from trials.data.cache import cached
from trials.detecting import match
from trials.recipe import Recipe
from trials.scoring import score


@pytest.fixture
def mine(stock_checkpoint, dataset):
    return stock_checkpoint(names=dataset.classes, imgsz=96)


@pytest.fixture
def finding(monkeypatch, dataset):
    """Let the user's model, and ours on test data, find these shares of the defects."""

    def detections(split, share, data=dataset):
        images = cached(data, split, (64, 64))
        rows = [
            torch.tensor([[*box[1:], 0.9, box[0]] for box in boxes if i < share * len(images)])
            for i, boxes in enumerate(images.boxes)
        ]
        return match([each.float().reshape(-1, 6) for each in rows], images, 6)

    def set_up(yours, ours):
        monkeypatch.setattr(
            Baseline, "detect", lambda self, split, *_: detections(split, yours, self._dataset)
        )
        monkeypatch.setattr(
            your_model, "detect_on_test", lambda _, __, data, *___: detections("test", ours, data)
        )

    return set_up


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


@pytest.mark.parametrize(
    ("yours", "ours", "seeds", "opening"),
    [
        (1, 0.2, 2, "best.pt is worse than your model (model.pt)"),
        (1, 0.2, 0, "best.pt is worse than your model (model.pt)"),
        (0.2, 1, 2, "best.pt is better than your model"),
        (0.2, 1, 0, "best.pt scores above your model"),
        (1, 1, 2, "No difference is shown between best.pt and your model"),
    ],
)
def test_the_verdict_opens_with_the_users_model(
    search_with, finding, mine, capsys, yours, ours, seeds, opening
):
    finding(yours, ours)
    result = search_with(lambda _: ours, trials=2, seeds=seeds, baseline=mine)
    assert result.verdict[0].startswith(opening)
    assert ("test images" in result.verdict[0]) == bool(seeds)
    row = summary(result.folder)["designs"][-1]
    assert (row["name"], row["params"]) == ("your model", 2_583_322)
    assert (row["best_against_it"]["verdict"] == "better") == ("is better" in opening)
    assert "96×96" in capsys.readouterr().out
    assert "model.pt, as you trained it" in (result.folder / "report.html").read_text("utf-8")


def test_the_comparison_outlives_the_file_for_as_long_as_best_is_the_same(
    search_with, finding, mine, tmp_path
):
    finding(1, 0.2)
    copy = shutil.copy(mine, tmp_path / "model.pt")
    first = search_with(lambda _: 0.2, trials=2, baseline=copy)
    copy.unlink()
    assert search_with(trials=2).verdict == first.verdict
    assert search_with(lambda _: 0.9, trials=3).verdict[0].startswith("best.pt has not been comp")


def test_renamed_classes_are_still_known_to_the_checkpoint(search_with, mine, dataset):
    renames = [f"{name}=defect" for name in dataset.classes]
    result = search_with(trials=2, resplit=True, split="2:1:1", weights=[mine], rename=renames)
    assert result.verdict[0].startswith("The verdict is withheld")


def test_without_one_the_verdict_says_so(search_with):
    assert search_with(trials=2).verdict[-1].startswith("No pretrained model was compared")


@pytest.mark.parametrize("option", ["baseline", "weights"])
def test_a_checkpoint_that_knows_the_classes_withholds_the_verdict_on_our_split(
    search_with, finding, mine, option
):
    finding(0.2, 1)
    given = {option: [mine] if option == "weights" else mine}
    result = search_with(trials=2, seeds=2, resplit=True, split="2:1:1", **given)
    assert len(result.verdict) == 1
    assert result.verdict[0].startswith("The verdict is withheld: model.pt has this data's class")
    verdicts = {each["verdict"] for each in summary(result.folder)["comparisons"]}
    assert (verdicts == {"withheld"}) == (option == "weights")


def test_a_test_split_carved_from_their_training_images_is_not_used(
    search_with, finding, mine, plates, tmp_path
):
    data = shutil.copytree(plates, tmp_path / "plates", ignore=shutil.ignore_patterns("test*"))
    settings = (data / "data.yaml").read_text().splitlines()
    (data / "data.yaml").write_text("\n".join(x for x in settings if not x.startswith("test")))
    finding(1, 0.2)
    result = search_with(lambda _: 0.2, trials=2, seeds=1, baseline=mine, data=data)
    assert result.verdict[0].startswith("best.pt is worse") and "validation" in result.verdict[0]


def test_a_baseline_is_scored_as_our_models_are_whatever_its_order_of_classes(
    finished, tmp_path, dataset
):
    from trials.data.dataset import DataOptions
    from trials.data.loading import load_dataset

    data = load_dataset(
        DataOptions(finished.settings["data"], rename=(finished.settings["rename"],))
    )
    checkpoint = Checkpoint.read(finished.path / "best.pt", "--baseline")
    found = Baseline(checkpoint, data).detect("val", Recipe(), torch.device("cpu"))
    for tower in checkpoint.model.model[-1].cv3:
        for parameter in tower[-1].parameters():
            parameter.data = parameter.data.flip(0)
    turned = Checkpoint(**vars(checkpoint) | {"classes": checkpoint.classes[::-1]})
    again = Baseline(turned, data).detect("val", Recipe(), torch.device("cpu"))
    assert score(again).map50 == pytest.approx(score(found).map50, abs=1e-3)  # Ties may turn.
    assert score(found).map50 > 0.05
    with pytest.raises(UserError, match="it has no class 'pits'"):
        Baseline(checkpoint, dataset)


@pytest.mark.parametrize(("yaml", "channels"), [("yolov8n.yaml", 1), ("yolo26n.yaml", 3)])
def test_any_stock_detector_can_be_the_baseline(stock_checkpoint, dataset, yaml, channels):
    path = stock_checkpoint(yaml, ("other", *dataset.classes), channels)
    baseline = Baseline(Checkpoint.read(path, "--baseline"), dataset)
    found = baseline.detect("val", Recipe(least_confidence=0), torch.device("cpu"))
    assert set(found.label) <= set(range(6)) and len(found.label) and baseline.cost().flops > 1e7


def test_two_checkpoints_of_one_width_are_refused(stock_checkpoint, mine, plates):
    with pytest.raises(UserError, match=r"both have width 0\.25"):
        search(data=plates, weights=[stock_checkpoint(), mine], dry_run=True)


def test_a_search_from_weights_reports_the_shares_and_hands_them_on(
    stock_checkpoint, mine, plates, space_file, tmp_path, capsys
):
    weights = shutil.copy(stock_checkpoint(), tmp_path / "coco.pt")
    settings = {"space": space_file, "data": plates, "out": tmp_path / "run", "seeds": 0}
    found = search(**settings, trials=2, epochs=1, weights=[weights], baseline=mine)
    with (found.folder / "trials.csv").open() as file:
        plain, paper = (float(row["loaded"]) for row in csv.DictReader(file))
    assert 1 > plain > paper > 0.9
    assert "Loaded" in capsys.readouterr().out
    with pytest.raises(UserError, match="--weights was of digest"):
        search(**settings, weights=[mine])

    weights.unlink()
    trained = train(found.folder, pick="plain", epochs=1).folder
    record = json.loads((trained / "model.json").read_text())
    assert record["loaded"] == plain and record["recipe"]["muon_rate"] < Recipe().muon_rate
    page = (trained / "report.html").read_text("utf-8")
    assert "Trained from coco.pt (100% loaded)" in page and "your model (model.pt)" in page
    assert export(trained, tmp_path / "m.onnx").exists()
