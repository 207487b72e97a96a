from pathlib import Path

import pytest
import torch

from search_spaces.errors import UserError
from trials.checkpoints import Checkpoint


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_checkpoint_brings_its_classes_and_the_size_that_it_was_trained_at(stock_checkpoint):
    checkpoint = Checkpoint.read(stock_checkpoint(imgsz=200), "--baseline")
    assert (checkpoint.classes, checkpoint.imgsz) == (("cat", "dog"), 224)


def test_a_file_that_would_run_code_is_refused_unrun(tmp_path):
    torch.save({"model": Touches(tmp_path / "ran")}, tmp_path / "m.pt")
    with pytest.raises(UserError, match=r"--weights .*could run code"):
        Checkpoint.read(tmp_path / "m.pt", "--weights")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path, _: None, "no such file. steelnas downloads nothing"),
        (lambda path, _: path.write_text("version https://git-lfs"), "not an Ultralytics .pt"),
        (lambda path, stock: path.write_bytes(stock().read_bytes()[:9999]), "or damaged"),
        (lambda path, _: torch.save({"a": torch.ones(1)}, path), "no Ultralytics detector"),
        (lambda path, stock: path.symlink_to(stock("yolo11n-seg.yaml")), "detector of boxes"),
    ],
)
def test_any_other_file_gets_a_message(tmp_path, stock_checkpoint, write, message):
    write(tmp_path / "yolo11n.pt", stock_checkpoint)
    with pytest.raises(UserError, match=message):
        Checkpoint.read(tmp_path / "yolo11n.pt", "--weights")
