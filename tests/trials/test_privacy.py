import subprocess
import sys


def test_onnx_runtime_sends_no_telemetry_once_a_command_has_begun(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    script = (
        "import os, sys, nas.__main__, trials.privacy; trials.privacy.keep_ultralytics_private(); "
        "print('onnxruntime' in sys.modules, os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False 1\n"
