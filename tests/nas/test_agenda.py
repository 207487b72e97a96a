"""Whole searches, with a stand-in for Ray and for training."""

import pytest

from nas.export import export
from nas.strategy.controls import is_plain
from search_spaces.errors import UserError


def test_a_small_space_ends_the_search_and_says_why(search_with, capsys):
    trials = search_with(trials=10, fix=["aux_head=off"]).trials
    assert len({trial.design for trial in trials}) == len(trials) == 4
    assert "The space has no other design" in capsys.readouterr().out


def test_references_that_pins_make_equal_are_trained_once(search_with):
    trials = search_with(trials=2, fix=["aux_head=off", "layer4=C3k2"]).trials
    assert [trial.references for trial in trials] == [("plain", "paper"), ()]


def test_a_users_design_is_tried_first(search_with, tmp_path):
    start = export("yolo11n", tmp_path / "start.yaml", fix=["attention=off"])
    trials = search_with(trials=3, start=[start]).trials
    assert (trials[2].design.choices["attention"], trials[2].design.imgsz) == (False, 64)


def test_a_built_in_design_can_be_tried_first(search_with):
    design = search_with(trials=3, start=["odf"]).trials[2].design
    assert (design.choices["pooling"], design.imgsz) == ("ASSPPF", 64)


def test_an_earlier_runs_best_design_can_be_tried_first(search_with, tmp_path):
    start = export("yolo11n", tmp_path / "start.yaml", fix=["attention=off"])
    earlier = search_with(lambda trial: 0.9 if trial.number == 2 else 0.2, trials=3, start=[start])
    later = search_with(trials=3, start=[tmp_path / "run"], out=tmp_path / "later")
    assert later.trials[2].design == earlier.trials[2].design


def test_a_design_too_slow_for_the_time_waits_while_the_search_goes_on(search_with, tmp_path):
    start = export("yolo11n", tmp_path / "start.yaml", fix=["width=1"])
    trials = search_with(seconds=100, start=[start], time="6m").trials
    assert [trial.state for trial in trials[2:4]] == ["WAITING", "COMPLETE"]


def test_a_failed_reference_stays_off_the_front_and_is_retried_on_resume(search_with):
    result = search_with(lambda trial: "ValueError: no" if trial.name == "paper" else 0.5, trials=3)
    assert [(t.state, t.failure) for t in result.trials[1:]] == [
        ("FAIL", "ValueError: no"),
        ("COMPLETE", None),
    ]
    assert result.trials[1] not in result.front
    last = search_with(trials=3).trials[3]
    assert (last.name, last.state) == ("paper", "COMPLETE")


def test_a_search_whose_trials_all_fail_stops_with_the_remedy(search_with):
    with pytest.raises(UserError, match=r"CUDA out of memory.*--batch"):
        search_with(lambda trial: "OutOfMemoryError: CUDA out of memory.", trials=8)
    assert len(search_with.trained) == 5


def test_no_trial_starts_that_cannot_end_in_time(search_with, capsys):
    assert len(search_with(seconds=50_000, time="30m").trials) == 2
    assert "time is used up" in capsys.readouterr().out


def test_a_search_trains_a_few_plain_designs_along_the_range_of_cost(search_with):
    trials = search_with(space="steel", references="yolo11n", trials=11).trials
    plain = [trial.gflops for trial in trials[1:] if is_plain(trial.design)]
    assert len(plain) == 3 and max(plain) > 4 * min(plain)
