import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"


def output_of(name, folder, *arguments, status=0):
    command = [sys.executable, name if name[0] == "-" else EXAMPLES / name, *arguments]
    ended = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=900)
    assert ended.returncode == status, ended.stdout + ended.stderr
    return ended.stdout + ended.stderr


def test_search_to_predictions(plates, tmp_path):
    image = plates / "images/test/test0.png"
    output = output_of("search_to_predictions.py", tmp_path, plates, image, "1", "1")
    assert "3 designs trained" in output and "On the front: " in output
    assert "Defects in test0.png: [" in output


def test_ablating_a_block_of_ones_own(plates, tmp_path):
    settings = ["--plugin", EXAMPLES / "my_blocks.py", "--space", EXAMPLES / "attention.yaml"]
    short = ["--data", plates, "--epochs", "1", "--seeds", "1", "--out", "run"]
    output = output_of("-mnas.search", tmp_path, *settings, "--grid", *short)
    assert "4 designs trained, 0 failed" in output
    assert "C3k2_ECA at 6, 8" in (tmp_path / "run/ablation.csv").read_text()
    # Its report needs no plugin, and its weights do.
    assert "Report" in output_of("-mnas.report", tmp_path, "run")
    exporting = ["-mnas.export", tmp_path, "run", "--pick", "attention", "--out", "a.pt"]
    assert "Name it with --plugin" in output_of(*exporting, status=2)
    output_of(*exporting, "--plugin", EXAMPLES / "my_blocks.py")
    script = (
        f"import sys; sys.path.append({str(EXAMPLES)!r}); import my_blocks, ultralytics; "
        "print(ultralytics.YOLO('a.pt').model.model[6].neighbours)"
    )
    assert "Conv1d" in output_of("-c", tmp_path, script)


def test_yaml_in_ultralytics(tmp_path):
    assert "9,208,632 parameters" in output_of("yaml_in_ultralytics.py", tmp_path)
