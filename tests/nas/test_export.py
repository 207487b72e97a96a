import subprocess
import sys

import cv2
import numpy as np
import onnxruntime
import pytest
from ultralytics import YOLO

from nas.export import export
from nas.store.folders import RunFolder
from nas.store.ledger import read_run
from search_spaces.blueprint import Blueprint
from search_spaces.errors import UserError
from trials.records import Detections


@pytest.mark.parametrize("suffix", [".pt", ".onnx"])
def test_stock_ultralytics_predicts_what_we_scored(finished, dataset, tmp_path, suffix):
    model = YOLO(export(finished.path, tmp_path / f"m{suffix}", pick="paper"), task="detect")
    run = read_run(RunFolder(finished.path))
    ours = Detections.load(run.folder.detections(run.best_seed(run.trials[1])))
    surest = ours.confidence.argmax()
    image = cv2.imread(str(dataset.part("val")[ours.image[surest]].path))
    result = model.predict(image, conf=0.001, iou=0.5, device="cpu")[0]
    assert result.names[3] == "<b>[red]=pit</b>"
    assert int(result.boxes.cls[0]) == ours.label[surest]
    assert float(result.boxes.conf[0]) == pytest.approx(ours.confidence[surest], abs=1e-3)
    np.testing.assert_allclose(result.boxes.xyxyn[0], ours.corners[surest].clip(0, 1), atol=1e-3)


def test_only_the_yaml_keeps_the_auxiliary_head(finished, tmp_path):
    blueprint = Blueprint.read(export(finished.path, tmp_path / "m.yaml", pick="1"))
    assert blueprint.design.choices["aux_weight"] == 0.25
    model = YOLO(export(finished.path, tmp_path / "m.pt", pick="1")).model.fuse()
    counted = read_run(RunFolder(finished.path)).trials[1].params
    assert sum(parameter.numel() for parameter in model.parameters()) == counted


def test_weights_of_stock_blocks_need_nothing_of_ours(finished, tmp_path):
    path = export(finished.path, tmp_path / "m.pt", pick="plain")
    script = (
        "import sys, ultralytics; ultralytics.YOLO(sys.argv[1]); "
        "assert 'search_spaces' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script, path], cwd=tmp_path).returncode == 0


@pytest.mark.parametrize(("dynamic", "batch"), [(False, 1), (True, "batch")])
def test_onnx_is_static_unless_asked(finished, tmp_path, dynamic, batch):
    path = export(finished.path, tmp_path / "m.onnx", pick="plain", dynamic=dynamic)
    assert onnxruntime.InferenceSession(path).get_inputs()[0].shape[0] == batch


def test_a_reference_is_exported_and_changed_without_a_run(tmp_path):
    first = export("odf", tmp_path / "odf.yaml", classes=6)
    assert sum(p.numel() for p in YOLO(first).model.parameters()) == 3_473_485
    changed = Blueprint.read(export(first, tmp_path / "b.yaml", fix=["imgsz=320", "pooling=SPPF"]))
    assert (changed.shape, len(changed.classes)) == ((320, 320), 6)
    assert changed.design == Blueprint.read(first).design.changed({"imgsz": 320, "pooling": "SPPF"})


@pytest.mark.parametrize(
    ("source", "out", "settings", "message"),
    [
        ("RUN", "m.txt", {}, "ends in .yaml, .pt or .onnx"),
        ("RUN", "m.pt", {"pick": "99"}, "unknown pick '99'.*trials 0 to 2"),
        ("RUN", "m.pt", {"classes": 3}, "--classes is for a design that has no run"),
        ("RUN", "m.pt", {"fix": ["width=0.25"]}, "no weights"),
        ("RUN", "mine.pt", {}, "already exists"),
        ("odf", "m.onnx", {}, "untrained"),
        ("odf", "m.yaml", {"pick": "lean"}, "not a search"),
        ("odd", "m.yaml", {}, "not a run's folder"),
    ],
)
def test_a_mistake_writes_nothing(finished, tmp_path, source, out, settings, message):
    (tmp_path / "mine.pt").write_text("mine")
    with pytest.raises(UserError, match=message):
        export(finished.path if source == "RUN" else source, tmp_path / out, **settings)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["mine"]
