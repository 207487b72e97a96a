import os
import re
import shutil

import pytest

from nas.export import export
from nas.report import report
from nas.sources import open_source
from nas.store.folders import RunFolder
from nas.store.ledger import read_run
from nas.train import train
from search_spaces.blueprint import Blueprint
from search_spaces.errors import UserError
from search_spaces.shipped import SHIPPED
from trials.training import Training


@pytest.fixture
def design(tmp_path):
    return export("yolo11n", tmp_path / "d.yaml", fix=["width=0.125", "imgsz=32"])


def test_a_runs_pick_is_trained_as_the_search_trained_it(finished, copied, tmp_path):
    result = train(copied, pick="plain", epochs=25, test=True, teachers=False, device="cpu")
    assert result.folder == tmp_path / "copy-plain"
    assert result.validation == read_run(RunFolder(copied)).trials[0].score
    assert result.test and result.test != result.validation
    assert {"best.yaml", "best.pt", "best.onnx", "report.html"} <= {
        each.name for each in result.folder.iterdir()
    }
    page = (result.folder / "report.html").read_text(encoding="utf-8")
    assert "Test mAP@0.5" in page and report(result.folder).read_text(encoding="utf-8") == page
    exported = Blueprint.read(export(result.folder, tmp_path / "again.yaml"))
    assert exported.classes[3] == "<b>[red]=pit</b>"


def test_a_design_trains_without_ray_or_optuna(design, plates, tmp_path, run_command):
    arguments = [design, "--data", plates, "--epochs", 1, "--imgsz", 64]
    listing = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    ended = run_command("nas.train", *arguments, cwd=tmp_path, env=listing)
    assert ended.returncode == 0 and "val      mAP@0.5" in ended.stdout
    assert set(re.findall(r"\| +(torch|ray|optuna)$", ended.stderr, re.M)) == {"torch"}
    (written,) = tmp_path.glob("runs/plates-*/best.yaml")
    assert (Blueprint.read(written).shape, len(Blueprint.read(written).classes)) == ((64, 64), 6)


def test_an_interrupted_training_resumes_from_its_checkpoint(design, plates, tmp_path, monkeypatch):
    monkeypatch.setattr("trials.course._MOST_SECONDS", 0)
    advance, steps = Training.advance, []

    def interrupted_once(self, seconds, until):
        steps.append(self.step)
        if steps == [0, 1, 2]:
            raise KeyboardInterrupt
        return advance(self, 0, until)

    monkeypatch.setattr(Training, "advance", interrupted_once)
    settings = {"data": plates, "out": tmp_path / "model", "device": "cpu"}
    with pytest.raises(KeyboardInterrupt):
        train(design, epochs=2, **settings)
    with pytest.raises(UserError, match="--epochs was 2, and is now 3"):
        train(design, epochs=3, **settings)
    train(design, **settings)
    assert steps == [0, 1, 2, 2, 3, 4, 5]


def test_a_run_whose_data_has_changed_is_noticed(finished, copied, tmp_path):
    plates = finished.settings["data"]
    changed = shutil.copytree(plates, tmp_path / "changed")
    (changed / "labels/train/train0.txt").write_text("")
    record = copied / "run.json"
    record.write_text(record.read_text().replace(str(plates), str(changed)))
    with pytest.raises(UserError, match="have changed since"):
        train(copied)


def test_a_search_folder_is_not_overwritten(copied):
    with pytest.raises(UserError, match="left as it is"):
        train(copied, out=copied)


@pytest.mark.parametrize("name", ["neu-best", "neu-lean"])
def test_a_shipped_design_trains_by_name_at_a_size_that_suits_the_data(name, plates, tmp_path):
    exported = export(name, tmp_path / "d.yaml")
    assert Blueprint.read(exported) == Blueprint.read(SHIPPED[name])
    design = Blueprint.read(exported).design
    source = open_source(name, None)
    assert [source.sized(top).imgsz for top in (192, 576)] == [design.imgsz, 3 * design.imgsz]
    assert open_source(exported, None).sized(576) == design
    result = train(name, data=plates, out=tmp_path / "model", epochs=1, device="cpu")
    assert Blueprint.read(result.folder / "best.yaml").design == design.changed({"imgsz": 64})
