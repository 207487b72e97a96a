import os
import pickle
import subprocess
import sys
import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from PIL import Image
from ultralytics.nn.modules import Detect
from ultralytics.nn.tasks import DetectionModel
from ultralytics.utils.loss import v8DetectionLoss

import search_spaces
from search_spaces.blueprint import Blueprint
from search_spaces.choices import STAGES
from search_spaces.errors import UserError


def run_fresh(script, folder):
    """Run a user's script in `folder`, offline and with settings of its own."""
    settings = folder / "settings"
    (settings / "Ultralytics").mkdir(parents=True, exist_ok=True)
    (settings / "Ultralytics" / "Arial.ttf").touch()  # Or the trainer downloads it, even offline.
    environment = os.environ | {
        "YOLO_CONFIG_DIR": str(settings),
        "YOLO_OFFLINE": "true",
        "YOLO_AUTOINSTALL": "false",
        "PYTHONPATH": str(Path(search_spaces.__file__).parents[1]),
    }
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr.decode()


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def test_a_file_reads_back_as_its_blueprint(plan, every_block, tmp_path):
    names = ("划痕", "no", "1", "a: b # c", 'it\'s "x"', "💥", "a\x85b\x7f\u2028")
    blueprint = replace(plan((96, 64), **every_block), classes=names)
    assert Blueprint.read(write(tmp_path / "a.yaml", blueprint.to_yaml())) == blueprint


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("steelnas:\n", "other:\n", "no `steelnas:` key"),
        ("format: 1", "format: 2", "steelnas.format is 2"),
        ("[64, 64]", "64", "steelnas.input_size: expected [height, width]"),
        ("[64, 64]", "[64, 50]", "steelnas.input_size: expected a multiple of 32"),
        ("imgsz: 64", "imgsz: 96", "steelnas.choices.imgsz: it must be the longer side"),
        ('pooling: "SPPF"', "pooling: SPP", "steelnas.choices.pooling: unknown value"),
        ("nc: 6", "nc: 5", "names: expected a list of as many classes"),
        ('"C2PSA"', '"C2f"', "the rows under `backbone` and `head` differ"),
    ],
)
def test_an_edited_file_is_refused_by_key(old, new, message, plan, tmp_path):
    path = write(tmp_path / "edited.yaml", plan().to_yaml().replace(old, new))
    with pytest.raises(UserError, match=r"edited\.yaml") as error:
        Blueprint.read(path)
    assert message in str(error.value)


@pytest.mark.parametrize(
    "line", ["activation: open('ran', 'w')", "x: !!python/object/apply:open [ran, w]"]
)
def test_someone_elses_file_runs_no_code(line, plan, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = write(tmp_path / "theirs.yaml", f"{plan().to_yaml()}{line}\n")
    with suppress(UserError):
        Blueprint.read(path).build()
    assert not Path("ran").exists()


def test_a_file_saved_again_by_other_tools_still_reads(plan, tmp_path):
    text = plan().to_yaml().replace("format: 1", "format: '1'").replace('"', "")
    (tmp_path / "a.yaml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert Blueprint.read(tmp_path / "a.yaml") == plan()


def test_other_models_are_left_as_ultralytics_has_them():
    model = DetectionModel("yolo11n.yaml", verbose=False)
    model.args = None
    assert type(model.model[-1]) is Detect
    assert type(model.init_criterion()) is v8DetectionLoss


@pytest.mark.parametrize(
    "imports",
    [
        "import search_spaces; from ultralytics import YOLO",
        "from ultralytics import YOLO; import search_spaces",
    ],
)
def test_stock_ultralytics_builds_the_same_network_under_any_name(
    imports, plan, every_block, as_if_trained, tmp_path
):
    x = torch.rand(2, 3, 64, 64)
    blueprints = {
        "yolo11x-a.yaml": plan(**every_block),  # This name asks for other blocks,
        "yolov8n-seg.yaml": plan(**dict.fromkeys(STAGES, "OD_WT_Fuse")),  # and this for a mask.
        "my best.yml": plan(levels="P2-P5", towers="half", attention=False),
    }
    cases = {}
    for name, blueprint in blueprints.items():
        write(tmp_path / name, blueprint.to_yaml())
        model = as_if_trained(blueprint.build(), x)
        cases[name] = model.state_dict(), model(x)[0].detach()
    torch.save((x, cases), tmp_path / "cases.pt")
    script = f"""
{imports}
import torch
torch.set_num_threads(1)
x, cases = torch.load("cases.pt")
for name, (weights, expected) in cases.items():
    yolo = YOLO(name)
    assert yolo.task == "detect", yolo.task
    yolo.model.load_state_dict(weights)
    torch.testing.assert_close(yolo.model.eval()(x)[0], expected)
"""
    run_fresh(script, tmp_path)


def test_the_stock_trainer_uses_the_auxiliary_loss_and_its_weights_load(
    plan, every_block, tmp_path
):
    blueprint = plan(**every_block)
    write(tmp_path / "best.yaml", blueprint.to_yaml())
    write(tmp_path / "data.yaml", f"train: images\nval: images\nnames: {list(blueprint.classes)}")
    (tmp_path / "images").mkdir()
    for index in range(5):  # The last batch holds one image.
        pixels = torch.randint(256, (64, 64), dtype=torch.uint8).numpy()
        Image.fromarray(pixels).save(tmp_path / "images" / f"{index}.png")
        write(tmp_path / "labels" / f"{index}.txt", f"{index} 0.5 0.5 0.7 0.6")
    train = """
import os
import search_spaces
from ultralytics import YOLO

gradients = []

def watch(trainer):
    weight = trainer.model.model[-1].aux_cv3[0][-1].weight
    weight.register_hook(lambda gradient: gradients.append(gradient.abs().sum()))

yolo = YOLO("best.yaml")
yolo.add_callback("on_train_start", watch)
yolo.train(
    data="data.yaml", epochs=1, imgsz=64, batch=4, workers=0, device="cpu",
    amp=False, plots=False, project=os.getcwd(), name="run",
)
assert len(gradients) == 2 and all(gradients), gradients
"""
    run_fresh(train, tmp_path)
    predict = """
import search_spaces
from ultralytics import YOLO
from ultralytics.nn.tasks import torch_safe_load

torch_safe_load("run/weights/best.pt", safe_only=True)  # As under ULTRALYTICS_SAFE_LOAD=1.
(result,) = YOLO("run/weights/best.pt").predict("images/0.png", conf=1e-9, device="cpu")
assert len(result.boxes) and result.names[5] == "scratches"
"""
    run_fresh(predict, tmp_path)
    # Ultralytics would pip-install any other module that a checkpoint names and it cannot import.
    with zipfile.ZipFile(tmp_path / "run" / "weights" / "last.pt") as archive:
        (pickled,) = (archive.read(name) for name in archive.namelist() if name.endswith(".pkl"))
    assert b"ultralytics.steelnas" in pickled and b"search_spaces." not in pickled


def test_a_model_pickles_with_its_loss(plan, every_block, labels):
    model, x = plan(**every_block).build(), torch.rand(2, 3, 64, 64)
    expected = model.loss(labels, model(x))[0]
    pickled = pickle.dumps(model)
    assert b"search_spaces." not in pickled
    copy = pickle.loads(pickled)
    torch.testing.assert_close(copy.loss(labels, copy(x))[0], expected)
