"""What a user does with an export, in stock Ultralytics."""

import shutil

import cv2
import pytest
from ultralytics import YOLO
from ultralytics.utils import USER_CONFIG_DIR

from nas.export import export
from nas.train import train
from trials.data.dataset import DataOptions
from trials.data.loading import load_dataset
from trials.data.yolo_copy import write_yolo


@pytest.fixture(scope="module", params=[(64, 64), (200, 90)], ids=["square", "wide"])
def trained(request, plates, tmp_path_factory):
    """A trained design with our blocks, its score, and its data for Ultralytics."""
    folder = tmp_path_factory.mktemp("shipped")
    data = shutil.copytree(plates, folder / "plates")
    for image in data.glob("images/*/*.png"):
        cv2.imwrite(str(image), cv2.resize(cv2.imread(str(image)), request.param))
    design = export("yolo11n", folder / "d.yaml", fix=["width=0.125", "layer4=OD_WT_Fuse"])
    imgsz = min(request.param[0], 128)
    result = train(design, data=data, out=folder / "model", epochs=50, imgsz=imgsz, device="cpu")
    (USER_CONFIG_DIR / "Arial.ttf").touch()  # Or the check of the data would download it.
    return result, write_yolo(load_dataset(DataOptions(data)), folder / "yolo")


def test_yolo_val_on_the_onnx_file_agrees_with_our_score(trained, tmp_path):
    result, data = trained
    model = YOLO(result.folder / "best.onnx", task="detect")
    metrics = model.val(data=data, iou=0.5, plots=False, project=tmp_path, device="cpu")
    assert result.validation.map50 > 0.2
    assert metrics.box.map50 == pytest.approx(result.validation.map50, abs=0.005)


@pytest.mark.filterwarnings("ignore")
def test_the_pt_file_validates_exports_and_fine_tunes(trained, tmp_path):
    result, data = trained
    model = YOLO(shutil.copy(result.folder / "best.pt", tmp_path))
    settings = {"data": data, "iou": 0.5, "plots": False, "project": tmp_path, "device": "cpu"}
    before = YOLO(tmp_path / "best.pt").val(**settings).box.map50
    assert before > result.validation.map50 / 2
    assert model.export(format="onnx", device="cpu") == str(tmp_path / "best.onnx")
    gently = {"optimizer": "SGD", "lr0": 1e-5, "warmup_epochs": 0, "mosaic": 0}
    tuned = model.train(**settings, **gently, epochs=1, amp=False)
    assert tuned.box.map50 > before / 2
