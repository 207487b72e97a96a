import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import nas
from nas.data import data
from search_spaces.errors import UserError

NAME = "[bold]<script>pit\x1b"


@pytest.fixture
def root(tmp_path):
    random = np.random.default_rng(0)
    root = tmp_path / "plates"
    root.mkdir()
    (root / "classes.txt").write_text(f"{NAME}\nunused\n")
    for index in range(10):
        Image.fromarray(random.integers(0, 256, (40, 80), np.uint8)).save(root / f"{index}.png")
        (root / f"{index}.txt").write_text("0 0.25 0.5 0.25 0.5\n" * 2)
    return root


def run(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "nas.data", *map(str, arguments)]
    project = Path(nas.__file__).parents[1]
    return subprocess.run(command, capture_output=True, text=True, check=False, cwd=project)


def test_json_is_one_object_of_cleaned_counts_and_torch_is_not_imported(root):
    result = run(root, "--json", "--split", "6:2:2")
    summary = json.loads(result.stdout)
    assert (summary["format"], summary["images"], summary["boxes"]) == ("yolo", 10, {NAME: 10})
    assert summary["splits"] == {"train": 6, "val": 2, "test": 2}
    assert "repeated_box" in {finding["kind"] for finding in summary["findings"]}
    assert Path(summary["page"]).is_file()
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "cv2" in imported
    assert "torch" not in imported


def test_a_fault_is_one_message_with_status_2(root):
    (root / "3.txt").write_text("0 20 20 10 10")
    result = run(root)
    assert result.returncode == 2
    assert "3.txt, line 1" in result.stderr
    assert "Traceback" not in result.stderr


def test_class_names_stay_text_on_screen_and_on_the_page(root, tmp_path, capsys):
    data(root, page=tmp_path / "page.html")
    screen, page = capsys.readouterr().out, (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "[bold]<script>pit\\x1b" in screen
    assert "&lt;script&gt;" in page
    assert "<script>" not in page


def test_the_page_draws_boxes_on_all_but_test_images(root, tmp_path):
    data(root, page=tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert page.count("data:image/jpeg") == page.count("inset: 25.00% 62.50% 25.00% 12.50%") == 9


def test_a_page_replaces_only_an_earlier_page(root, tmp_path):
    page = tmp_path / "page.html"
    data(root, page=page)
    data(root, page=page)
    page.write_text("mine")
    with pytest.raises(UserError, match="already exists"):
        data(root, page=page)
    assert page.read_text() == "mine"


@pytest.mark.parametrize("option", ["page", "to_yolo"])
def test_nothing_is_written_into_the_dataset(root, option):
    before = set(root.iterdir())
    with pytest.raises(UserError, match="inside the dataset"):
        data(root, **{option: root / "out"})
    assert set(root.iterdir()) == before
