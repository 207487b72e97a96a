"""What each format's first version wrote, on generated images. Never write these files again.

For their size, the report, the ONNX file and the controls' weights are left out.
"""

import json
import shutil
from pathlib import Path

import cv2
import pytest
from ultralytics import YOLO

from nas.export import export
from nas.report import report
from search_spaces.blueprint import Blueprint
from trials.records import Detections


@pytest.fixture(params=sorted(Path(__file__).parent.glob("format-*")), ids=lambda path: path.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "moved")


def test_a_stored_run_reports_what_it_did(stored):
    before = json.loads((stored / "run/summary.json").read_text())["designs"]
    assert "Confirmation" in report(stored / "run").read_text("utf-8")
    after = json.loads((stored / "run/summary.json").read_text())["designs"]
    for old, new in zip(before, after, strict=True):
        assert all(old[key] == new[key] for key in ("name", "map50_val", "map50_test", "gflops"))


@pytest.mark.parametrize("model", ["run/best.pt", "m.pt", "m.onnx"])
def test_stored_weights_find_what_they_found(stored, model):
    if model != "run/best.pt":
        export(stored / "run", stored / model)
    images = json.loads((stored / "run/run.json").read_text())["data"]["split"]["val"]
    found = [Detections.load(path) for path in stored.glob("run/artifacts/*-val.npz")]
    image = cv2.imread(str(stored / "plates" / images[0]))
    boxes = YOLO(stored / model, task="detect").predict(image, conf=0.001, device="cpu")[0].boxes
    surest = [each.confidence[each.image == 0].max() for each in found]
    assert min(abs(float(boxes.conf[0]) / each - 1) for each in surest) < 1e-3


def test_a_stored_yaml_builds_the_same_network(stored):
    counted = json.loads((stored / "run/summary.json").read_text())["designs"][0]
    assert Blueprint.read(stored / "run/best.yaml").design.id == counted["design"]
    model = YOLO(stored / "run/best.yaml").model.fuse()
    assert sum(parameter.numel() for parameter in model.parameters()) == counted["params"]


def test_a_stored_run_resumes(stored, run_command):
    settings = ["--space", stored / "space.yaml", "--data", stored / "plates", "--seeds", 0]
    ended = run_command("nas.search", *settings, "--out", stored / "run", "--trials", 2)
    assert ended.returncode == 0, ended.stderr
    assert "2 designs trained, 0 failed" in ended.stdout and "trial 0 " not in ended.stdout
