import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"


def output_of(name, folder, *arguments):
    command = [sys.executable, EXAMPLES / name, *arguments]
    ended = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=900)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout


def test_search_to_predictions(plates, tmp_path):
    image = plates / "images/test/test0.png"
    output = output_of("search_to_predictions.py", tmp_path, plates, image, "1", "1")
    assert "3 designs trained" in output and "On the front: " in output
    assert "Defects in test0.png: [" in output


def test_yaml_in_ultralytics(tmp_path):
    assert "9,208,632 parameters" in output_of("yaml_in_ultralytics.py", tmp_path)
