import json
import re
from dataclasses import replace
from unittest.mock import Mock

import pytest

from nas import training
from nas.store.folders import ModelFolder, RunFolder
from nas.store.ledger import read_run
from nas.teaching import teachers_in
from nas.train import train
from search_spaces.errors import UserError
from trials.lesson import Lesson
from trials.training import Training


@pytest.fixture
def all_good(monkeypatch):
    """The tiny search's scores lie too far apart."""
    monkeypatch.setattr("nas.teaching._LEAST_SHARE", 0)


def test_the_teachers_are_the_best_models_that_the_run_has_kept(copied):
    run = read_run(RunFolder(copied))
    kept = [trial for trial in run.trials + run.repeats if run.folder.weights(trial).exists()]

    def teachers(*scores):
        pairs = zip(kept, scores, strict=False)
        trials = [replace(trial, score=replace(trial.score, map50=map50)) for trial, map50 in pairs]
        found = teachers_in(replace(run, trials=trials, repeats=[]), run.record.data, None)
        return [each.weights for each in found]

    files = [run.folder.weights(trial) for trial in kept]
    assert teachers(0.7, 0.5, 0.75, 0.72) == [files[2], files[3], files[0]]
    assert teachers(0.7, 0.5, 0.5) == teachers(0, 0, 0) == []
    files[2].unlink()
    assert teachers(0.7, 0.5, 0.75, 0.72) == [files[3], files[0]]


def test_a_runs_models_teach_by_default_and_a_resume_needs_them_no_more(
    copied, all_good, tmp_path, monkeypatch, capsys
):
    settings = {"epochs": 3, "device": "cpu"}
    alone = train(copied, out=tmp_path / "alone", teachers=False, **settings)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Training, "advance", Mock(side_effect=KeyboardInterrupt))
        train(copied, out=tmp_path / "taught", **settings)
    with pytest.raises(UserError, match="--teachers was True, and is now False"):
        train(copied, out=tmp_path / "taught", teachers=False, **settings)
    monkeypatch.setattr(training, "lesson_of", None)
    train(copied, out=tmp_path / "taught", **settings)

    folder, run = ModelFolder(tmp_path / "taught"), read_run(RunFolder(copied))
    assert folder.weights.read_bytes() != ModelFolder(alone.folder).weights.read_bytes()
    assert not ModelFolder(alone.folder).read().teachers
    said = f"with {len(folder.read().teachers)} teachers"
    assert said in capsys.readouterr().out and said in folder.report.read_text(encoding="utf-8")
    lesson = Lesson.load(folder.lesson)
    assert len(lesson.boxes) == len(run.record.data.split["train"])
    assert lesson.map50 > 0.5 * run.picks["best"].map50 > 0


def test_models_of_another_split_do_not_teach(copied, all_good):
    settings = {"resplit": True, "epochs": 1, "device": "cpu"}
    with pytest.raises(UserError, match=r"--teachers: .* this data and split"):
        train(copied, teachers=True, **settings)
    assert not ModelFolder(train(copied, **settings).folder).read().teachers


def test_what_the_teachers_may_have_seen_is_held_against_their_pupil(copied, all_good):
    record = json.loads((copied / "run.json").read_bytes()) | {"familiar": ["line.pt"]}
    (copied / "run.json").write_text(json.dumps(record))
    trained = train(copied, epochs=1, device="cpu")
    assert ModelFolder(trained.folder).read().familiar == ("line.pt",)


def test_the_teachers_progress_is_shown(copied, all_good, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("nas.screen.progress._SECONDS_BETWEEN_LINES", 0)
    monkeypatch.setattr(Training, "advance", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        train(copied, out=tmp_path / "taught", device="cpu")
    shares = list(map(int, re.findall(r"  teachers (\d+)%", capsys.readouterr().out)))
    assert shares == sorted(shares) and shares[0] < 10 and shares[-1] == 100
