"""Whole searches, with a stand-in for Ray and for training."""

import pytest

from nas import searching
from nas.search import search
from search_spaces.errors import UserError
from trials.records import Update


@pytest.fixture
def search_with(monkeypatch, plates, space_file, tmp_path):
    """Search, with each trial's update made by `outcome`."""

    def run(outcome, **settings):
        def run_trials(agenda, machine):
            while trial := agenda.start_next():
                agenda.hear(trial.number, outcome(trial))

        monkeypatch.setattr(searching, "run_trials", run_trials)
        monkeypatch.setattr(searching, "write_best", lambda *_: None)
        monkeypatch.setattr(searching, "write_search_report", lambda *_: None)
        fixed = {"space": space_file, "data": plates, "out": tmp_path / "run", "seeds": 0}
        return search(**fixed | {"epochs": 1} | settings)

    return run


@pytest.fixture
def success(finished):
    from nas.store.folders import RunFolder
    from nas.store.ledger import read_trials

    score = read_trials(RunFolder(finished.path))[0].score
    return lambda trial: Update(1, 1.0, 1.0, score)


def test_a_small_space_ends_the_search_and_says_why(search_with, success, capsys):
    trials = search_with(success, trials=10, fix=["aux_head=off"]).trials
    assert len({trial.design for trial in trials}) == len(trials) == 4
    assert "The space has no other design" in capsys.readouterr().out


def test_references_that_pins_make_equal_are_trained_once(search_with, success):
    trials = search_with(success, trials=2, fix=["aux_head=off", "layer4=C3k2"]).trials
    assert [trial.references for trial in trials] == [("plain", "paper"), ()]


def test_a_users_design_is_tried_first(search_with, success, tmp_path):
    from nas.export import export

    start = export("yolo11n", tmp_path / "start.yaml", fix=["imgsz=64", "attention=off"])
    trials = search_with(success, trials=3, start=[start]).trials
    assert trials[2].design.choices["attention"] is False


def test_a_failed_reference_stays_off_the_front_and_is_retried_on_resume(search_with, success):
    def paper_fails(trial):
        return Update(0, 1, failure="ValueError: no") if trial.name == "paper" else success(trial)

    result = search_with(paper_fails, trials=3)
    assert [(t.state, t.failure) for t in result.trials[1:]] == [
        ("FAIL", "ValueError: no"),
        ("COMPLETE", None),
    ]
    assert result.trials[1] not in result.front
    last = search_with(success, trials=3).trials[3]
    assert (last.name, last.state) == ("paper", "COMPLETE")


def test_a_search_whose_trials_all_fail_stops_with_the_remedy(search_with):
    tried = []

    def no_memory(trial):
        tried.append(trial)
        return Update(0, 1, failure="OutOfMemoryError: CUDA out of memory.")

    with pytest.raises(UserError, match=r"CUDA out of memory.*--batch"):
        search_with(no_memory, trials=8)
    assert len(tried) == 5


def test_no_trial_starts_that_cannot_end_in_time(search_with, success, capsys):
    def slow(trial):
        return Update(1, 5000.0, 1.0, success(trial).score)

    assert len(search_with(slow, time="30m").trials) == 2
    assert "The time is used up" in capsys.readouterr().out
