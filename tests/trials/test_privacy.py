import os
import subprocess
import sys

import pytest

from nas import __main__ as commands
from search_spaces.errors import UserError


@pytest.mark.parametrize("name", ["data", "search", "train", "export", "report", "dashboard"])
def test_every_command_sets_the_guard_before_it_reads_its_input(name, tmp_path, monkeypatch):
    monkeypatch.delenv("YOLO_OFFLINE")
    rest = {"out": tmp_path / "best.yaml"} if name == "export" else {}
    with pytest.raises(UserError):
        getattr(commands, name)(tmp_path / "missing", **rest)
    assert os.environ["YOLO_OFFLINE"] == "true"


def test_onnx_runtime_sends_no_telemetry_once_a_command_has_begun(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    script = (
        "import os, sys, nas.__main__, trials.privacy; trials.privacy.keep_ultralytics_private(); "
        "print('onnxruntime' in sys.modules, os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False 1\n"
